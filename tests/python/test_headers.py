"""The headers' layers, and that each compiles alone."""

import re
import sys
from pathlib import Path

import pytest
from support import ROOT, run

INCLUDE = ROOT / "include/stepbind"
HEADERS = sorted(str(path.relative_to(INCLUDE)) for path in INCLUDE.rglob("*.hpp"))
LAYERS = ["core", "values", "formats", "store", "run", "pipeline", "kubeflow", "cli"]
OPT_IN = ["arrow", "eigen", "vineyard", "reflect"]
STRICT = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Wpedantic",
    "-Wconversion",
    "-Werror",
    f"-I{ROOT}/include",
]


def layer_of(header):
    return Path(header).parts[0].removesuffix(".hpp")


def included_by(header):
    return re.findall(r"#include <(.+)>", (INCLUDE / header).read_text())


def package_flags(kind):
    wheel = {"PKG_CONFIG_PATH": Path(sys.prefix, "pkgconfig")}
    flags = run("pkg-config", kind, "arrow", "parquet", "eigen3", env=wheel).stdout
    return flags.replace("-I", "-isystem ").split()


def test_a_header_includes_only_its_own_layer_and_earlier_ones():
    for header in HEADERS:
        layer = layer_of(header)
        allowed = LAYERS[: LAYERS.index(layer) + 1] if layer in LAYERS else [*LAYERS, layer]
        for name in included_by(header):
            if name.startswith("stepbind/"):
                assert layer_of(name.removeprefix("stepbind/")) in allowed, (header, name)
            assert layer in OPT_IN or not re.match("arrow|parquet|Eigen|meta$", name), header
            assert layer != "core" or not re.match(r"nlohmann|.*stream$|filesystem|.*\.h$", name), (
                header
            )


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


# reflect.hpp needs C++26; .ci/run compiles it.
@pytest.mark.parametrize("header", [header for header in HEADERS if header != "reflect.hpp"])
def test_a_header_compiles_alone(header):
    Path("alone.cpp").write_text(f"#include <stepbind/{header}>\n")
    flags = package_flags("--cflags") if layer_of(header) in OPT_IN else []
    run("ccache", "g++", *STRICT, *flags, "-c", "alone.cpp")


def test_two_translation_units_that_include_everything_link():
    everything = "".join(
        f"#include <stepbind/{name}>\n" for name in HEADERS if name != "reflect.hpp"
    )
    Path("a.cpp").write_text(everything + "int other(); int main() { return other(); }\n")
    Path("b.cpp").write_text(
        everything + "int other() { return stepbind::detail::signals.stop; }\n"
    )
    for name in "ab":
        run("ccache", "g++", *STRICT, *package_flags("--cflags"), "-c", f"{name}.cpp")
    run("g++", "a.o", "b.o", *package_flags("--libs"))
    run("./a.out")
