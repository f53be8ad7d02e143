"""The headers' layers, and that each compiles alone."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, run

INCLUDE = ROOT / "include/stepbind"
HEADERS = sorted(str(path.relative_to(INCLUDE)) for path in INCLUDE.rglob("*.hpp"))
FRONT_END = ["core", "types", "values", "step", "graph", "program"]
RUNTIME = [
    "text",
    "os",
    "formats",
    "store",
    "run",
    "external",
    "digests",
    "checkpoints",
    "results",
    "records",
    "cache",
    "remote",
    "engine",
    "export",
    "cli",
]
LAYERS = FRONT_END + [f"runtime/{folder}" for folder in RUNTIME]
OPT_IN = ["arrow", "eigen", "opencv", "simdjson", "vineyard", "zlib", "reflect"]
# The headers that gather whole layers.
UMBRELLAS = ["cli.hpp", "stepbind.hpp", "runtime.hpp", "runtime/definitions.hpp"]
UMBRELLAS += ["runtime/pipeline_definitions.hpp", "vineyard/definitions.hpp"]
STRICT = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Wpedantic",
    "-Wconversion",
    "-Werror",
    f"-I{ROOT}/include",
]
# reflect.hpp needs C++26; .ci/run compiles it.
CXX20_HEADERS = [header for header in HEADERS if header != "reflect.hpp"]
INNER = [header for header in HEADERS if "/" in header]
# Among modules, clang 19 fails to merge what these libraries include of the standard library.
NOT_AS_MODULES = [header for header in INNER if header.startswith(("arrow/", "opencv/"))]


def layer_of(header):
    parts = Path(header).parts
    return "/".join(parts[: 2 if parts[0] == "runtime" else 1]).removesuffix(".hpp")


def included_by(header):
    return re.findall(r"#include <(.+)>", (INCLUDE / header).read_text())


def package_flags(kind):
    wheel = {"PKG_CONFIG_PATH": Path(sys.prefix, "pkgconfig")}
    flags = run(
        "pkg-config",
        kind,
        "arrow",
        "parquet",
        "eigen3",
        "opencv4",
        "libjpeg",
        "libtiff-4",
        env=wheel,
    ).stdout
    return flags.replace("-I", "-isystem ").split()


def all_read_for(header, *flags):
    Path("reads.cpp").write_text(f"#include <stepbind/{header}>\n")
    return run("g++", *STRICT, *flags, "-M", "reads.cpp").stdout.split()


def test_every_header_is_in_a_layer_that_the_architecture_page_shows():
    page = (ROOT / "docs/architecture.md").read_text()
    assert {layer_of(header) for header in HEADERS if header not in UMBRELLAS} == {*LAYERS, *OPT_IN}
    assert re.findall(r"^\| `([\w/]+)/` \|", page, re.MULTILINE) == LAYERS


def test_a_header_includes_only_its_own_layer_and_earlier_ones():
    for header in set(HEADERS) - set(UMBRELLAS):
        layer = layer_of(header)
        allowed = (
            LAYERS[: LAYERS.index(layer) + 1] if layer in LAYERS else [*LAYERS, layer, "stepbind"]
        )
        for name in included_by(header):
            if name.startswith("stepbind/"):
                assert layer_of(name.removeprefix("stepbind/")) in allowed, (header, name)
            assert layer in OPT_IN or not re.match(
                "arrow|parquet|Eigen|opencv2|tiffio|jpeglib|simdjson|zlib|meta$", name
            ), header
            if layer in ("core", "types"):
                assert not re.match(r".*stream$|filesystem|.*\.h$", name), header


def test_the_checks_of_a_graph_use_no_hana():
    for name in ("wire", "wiring", "handles", "graph", "name_wiring", "access"):
        assert "hana" not in (INCLUDE / f"graph/{name}.hpp").read_text(), name


@pytest.mark.parametrize(
    ("header", "flags"),
    [("step.hpp", []), ("stepbind.hpp", ["-DSTEPBIND_COMPILED"])],
)
def test_the_front_end_reads_neither_the_runtime_nor_a_json_parser(header, flags):
    def is_heavy(path):
        return "/stepbind/runtime" in path or path.endswith("nlohmann/json.hpp")

    assert [path for path in all_read_for(header, *flags) if is_heavy(path)] == []
    assert any(map(is_heavy, all_read_for("stepbind.hpp")))


def test_a_program_of_steps_includes_no_engine():
    def is_for_pipelines(path):
        return re.search(
            r"/stepbind/(runtime/(engine|records|cache|remote|cli/pipelines)/|graph/wiring)", path
        )

    assert [path for path in all_read_for("cli.hpp") if is_for_pipelines(path)] == []
    assert any(map(is_for_pipelines, all_read_for("stepbind.hpp")))


def test_no_header_uses_what_another_library_keeps_private():
    foreign = re.compile(
        r"(?:nlohmann|boost|describe|hana|arrow|parquet|Eigen|cv)::(?:detail|internal)|std::__"
    )
    users = [header for header in HEADERS if foreign.search((INCLUDE / header).read_text())]
    assert users == []


def test_the_top_level_is_as_designed():
    tracked = {name.split("/")[0] for name in run("git", "ls-files", cwd=ROOT).stdout.split()}
    assert {name for name in tracked if not name.startswith(".")} == {
        "LICENSE",
        "README.md",
        "docs",
        "examples",
        "include",
        "meson.build",
        "meson_options.txt",
        "tests",
    }


def compile_alone(header, compiler):
    Path("alone.cpp").write_text(f"#include <stepbind/{header}>\n")
    flags = package_flags("--cflags") if layer_of(header) in OPT_IN else []
    run(compiler, *STRICT, *flags, "-fsyntax-only", "alone.cpp")


@pytest.mark.parametrize("header", [header for header in CXX20_HEADERS if "/" not in header])
def test_a_public_header_compiles_alone(header):
    compile_alone(header, "g++")


@pytest.mark.slow
@pytest.mark.parametrize("header", NOT_AS_MODULES)
def test_an_inner_header_of_a_large_library_compiles_alone(header):
    compile_alone(header, "clang++-19")


def compile_as_modules(headers, **options):
    """clang reads each header once, and hides from it whatever it does not include."""
    # Read as text, these would be seen by only their first reader, or be declared twice.
    foreign = ["nlohmann/detail/abi_macros.hpp", "nlohmann/json_fwd.hpp", "nlohmann/json.hpp"]
    paths = [Path("/usr/include", name) for name in [*foreign, "unistd.h"]] + headers
    modules = "".join(f'module m{i} {{ header "{one}" export * }}\n' for i, one in enumerate(paths))
    Path("all.modulemap").write_text(f"module all {{\n{modules}}}")
    flags = ["-fmodules", "-fno-implicit-module-maps", "-fmodule-name=all"]
    flags += ["-Xclang", "-emit-module", "-Xclang", "-fmodules-local-submodule-visibility"]
    return run("clang++-19", *STRICT, *flags, "-xc++", "-c", "all.modulemap", **options)


def test_each_inner_header_includes_all_that_it_uses():
    compile_as_modules([INCLUDE / header for header in INNER if header not in NOT_AS_MODULES])


@pytest.mark.parametrize("use", ["int b = a;", "std::string b;", "int b = A;"])
def test_a_header_that_relies_on_an_earlier_one_is_found(use):
    Path("a.hpp").write_text("#pragma once\n#include <string>\n#define A 1\ninline int a;\n")
    Path("b.hpp").write_text(f"inline {use}\n")
    assert "b.hpp:1" in compile_as_modules(["a.hpp", "b.hpp"], code=1).stderr
    Path("b.hpp").write_text(f'#include "a.hpp"\ninline {use}\n')
    compile_as_modules(["a.hpp", "b.hpp"])


def test_two_translation_units_that_include_everything_link():
    Path("everything.cpp").write_text(
        "".join(f"#include <stepbind/{name}>\n" for name in CXX20_HEADERS if name != "runtime.hpp")
        + "inline int stop() { return stepbind::detail::signal_flags.stop; }\n"
        + "[[gnu::weak]] int main() { return stop(); }\n"
    )
    run("ccache", "g++", *STRICT, *package_flags("--cflags"), "-c", "everything.cpp")
    shutil.copy("everything.o", "again.o")
    run("g++", "everything.o", "again.o", *package_flags("--libs"))
    run("./a.out")


def test_a_file_of_steps_links_to_nothing():
    Path("steps.cpp").write_text("""
        #include <stepbind/step.hpp>
        namespace sb = stepbind;
        struct Note { int size = 0; };
        template <> struct sb::codec<Note> {
            static constexpr std::string_view format = "note";
            void save(const Note& note, sb::sink& out) const { out.put(note.size); }
            Note load(sb::source& in) const { return {in.as<int>()}; }
        };
        auto save = &sb::codec<Note>::save;
        auto load = &sb::codec<Note>::load;
        auto zeros(sb::context& ctx) { return ctx.allocate<int>({2}); }
        constexpr auto step = sb::step<"s">(zeros, sb::out<"y">);
        int main() { sb::context alone; return step(alone).at(1); }""")
    run("g++", *STRICT, "steps.cpp")
    run("./a.out")


def test_the_macros_of_qt_may_come_first():
    # As qobjectdefs.h and qglobal.h define them.
    macros = ["emit", "signals public", "slots", "foreach Q_FOREACH", "forever Q_FOREVER"]
    Path("qt.cpp").write_text(
        "".join(f"#define {macro}\n" for macro in macros)
        + "".join(
            f"#include <stepbind/{name}.hpp>\n"
            for name in ("runtime", "stepbind", "vineyard", "eigen", "opencv", "simdjson", "zlib")
        )
    )
    run("ccache", "g++", *STRICT, *package_flags("--cflags"), "-fsyntax-only", "qt.cpp")
    # Arrow's own headers are not ours to test, so the rest is checked by reading.
    for header in HEADERS:
        code = re.sub(r'//.*|"(?:\\.|[^"\\\n])*"|#include.*', "", (INCLUDE / header).read_text())
        assert not re.search(r"\b(emit|signals|slots|foreach|forever)\b", code), header
