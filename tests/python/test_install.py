"""A project outside the checkout builds and runs hello, in each way of getting stepbind."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import QUICK_COMPILER, ROOT, run

LEVELS = {"steps_runtime": "-O2", "pipelines_runtime": "-O1"}
BARE = ["-Dexamples=false", "-Dauto_features=disabled"]


@pytest.fixture(scope="module", autouse=True)
def quick_compiler():
    """The tests check that the runtime is to be optimised. Doing so fully would be slow."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CXX", str(QUICK_COMPILER))
        yield


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as it is now, committed in a repository of its own."""
    folder = tmp_path_factory.mktemp("stepbind")
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).stdout.split("\0"):
        if name and (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (
        ["init", "--initial-branch=main"],
        ["add", "."],
        [*identity, "commit", "-m", "Snapshot"],
    ):
        run("git", *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def prefix(repository, tmp_path_factory):
    """Installed from the `meson dist` archive."""
    folder = tmp_path_factory.mktemp("installed")
    run("meson", "setup", folder / "dist", repository, *BARE)
    run("meson", "dist", "-C", folder / "dist", "--no-tests")
    run("tar", "xf", *folder.glob("dist/meson-dist/*.tar.xz"), cwd=folder)
    run(
        "meson",
        "setup",
        folder / "build",
        *folder.glob("stepbind-*"),
        f"--prefix={folder}/prefix",
        *BARE,
    )
    run("meson", "install", "-C", folder / "build")
    return folder / "prefix"


@pytest.fixture(autouse=True)
def outside_project():
    shutil.copytree(ROOT / "tests/outside", ".", dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples/hello", ".", dirs_exist_ok=True)


def assert_runs(program):
    assert "missing: 1" in run(program, "run", "screen", "--readings", "readings.csv").stdout


def assert_built_apart(program):
    """It only calls the runtime, which is optimised though the build is for debugging."""
    assert_runs(program)
    commands = json.loads(Path("build/compile_commands.json").read_text())
    (ours,) = [one for one in commands if "hello-compiled" in one["command"]]
    assert "-DSTEPBIND_COMPILED" in ours["command"]
    assert "-O2" not in ours["command"].split()
    return {
        Path(one["file"]).stem: re.findall(r" (-O\w)", one["command"])[-1]
        for one in commands
        if one["file"].endswith("runtime.cpp")
    }


def assert_incremental(*build, program="build/pipeline"):
    for edit in ("x + 1", "x + 2"):
        Path("functions.cpp").write_text(Path("functions.cpp").read_text().replace("x + 1", edit))
        run(*build)
        done = run(program, "run", "both")
    assert ("twice: cached" in done.stderr, done.stdout) == (True, "y: 6\nz: 8\n")


def objects_built():
    return sorted(path.name for path in Path("build").rglob("*.cpp.o"))


def configure_cmake(*flags):
    debug = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    run("cmake", "-B", "build", "-G", "Ninja", *debug, *flags)


@pytest.mark.parametrize("package", ["stepbind", "stepbind-compiled"])
def test_pkg_config(prefix, package):
    search = {"PKG_CONFIG_PATH": prefix / "share/pkgconfig"}
    flags = run("pkg-config", "--cflags", "--libs", package, env=search).stdout.split()
    assert ("-DSTEPBIND_COMPILED" in flags) == (package == "stepbind-compiled")
    run(QUICK_COMPILER, "-std=c++20", "hello.cpp", *flags, "-o", "hello")
    assert_runs("./hello")


def test_pkg_config_gives_each_step_its_own_identity(prefix):
    flags = f"$(PKG_CONFIG_PATH={prefix}/share/pkgconfig pkg-config --cflags --libs $0)"
    line = f"$CXX -std=c++20 -c pipeline.cpp {flags} && g++ pipeline.o functions.cpp {flags}"
    assert_incremental("sh", "-c", line, "stepbind-incremental", program="./a.out")


def test_meson_with_it_installed(prefix):
    run("meson", "setup", "build", f"-Dpkg_config_path={prefix}/share/pkgconfig")
    run("meson", "compile", "-C", "build", "hello-compiled")
    assert assert_built_apart("build/hello-compiled") == {}
    assert_incremental("meson", "compile", "-C", "build", "pipeline")


def test_cmake_with_it_installed(prefix):
    configure_cmake(f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    assert_runs("build/hello")
    assert assert_built_apart("build/hello-compiled") == LEVELS
    assert_incremental("cmake", "--build", "build")


def test_an_installation_has_what_makes_a_python_package(prefix):
    search = {"PKG_CONFIG_PATH": prefix / "share/pkgconfig"}
    script = run("pkg-config", "--variable=make_package", "stepbind", env=search).stdout.strip()
    with open("CMakeLists.txt", "a") as file:
        file.write("stepbind_add_python_package(pipeline)\n")
    folders = [f"-DSKBUILD_{name}_DIR={Path(name).absolute()}" for name in ("PLATLIB", "SCRIPTS")]
    python = f"-DPython_EXECUTABLE={sys.executable}"
    configure_cmake(f"-DCMAKE_PREFIX_PATH={prefix}", "-DSKBUILD=2", python, *folders)
    assert os.path.realpath(script) in Path("build/cmake_install.cmake").read_text()
    run("cmake", "--build", "build", "--target", "pipeline")
    run("cmake", "--install", "build", env={"PYTHONPATH": ""})
    code = "import pipeline; print(pipeline.run('both').outputs['y'])"
    assert run(sys.executable, "-c", code, env={"PYTHONPATH": "PLATLIB"}).stdout == "6\n"


def test_cmake_from_a_git_url(repository):
    configure_cmake(f"-DSTEPBIND_GIT=file://{repository}")
    run("cmake", "--build", "build", "--target", "hello-compiled")
    assert assert_built_apart("build/hello-compiled") == LEVELS
    assert_incremental("cmake", "--build", "build", "--target", "pipeline")


def test_cmake_with_clang(repository):
    Path("unoptimised").write_text('exec "$@" -O0 -g0')
    compiler = [
        "-DCMAKE_CXX_COMPILER=clang++-19",
        f"-DCMAKE_CXX_COMPILER_LAUNCHER=sh;{Path.cwd()}/unoptimised",
    ]
    configure_cmake(f"-DSTEPBIND_FOLDER={repository}", *compiler)
    assert_incremental("cmake", "--build", "build", "--target", "pipeline")


def test_cmake_with_another_linker_falls_back_on_the_whole_executable(repository):
    configure_cmake(f"-DSTEPBIND_FOLDER={repository}", "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=gold")
    run("cmake", "--build", "build", "--target", "pipeline")
    assert "by GNU ld" in run("build/pipeline", "run", "both", "--dry-run").stderr


def test_cmake_as_a_subdirectory_builds_the_runtime_only_if_it_is_used(repository):
    configure_cmake(f"-DSTEPBIND_FOLDER={repository}")
    run("cmake", "--build", "build", "--target", "hello")
    assert_runs("build/hello")
    assert objects_built() == ["hello.cpp.o"]


def assert_opencv_target_works(*flags):
    configure_cmake(*flags)
    run("cmake", "--build", "build", "--target", "image")
    run("build/image")


def test_cmake_finds_opencv_as_a_component(prefix):
    assert_opencv_target_works(f"-DCMAKE_PREFIX_PATH={prefix}", "-DCOMPONENTS=opencv")


def test_cmake_as_a_subdirectory_finds_opencv_when_asked(repository):
    assert_opencv_target_works(f"-DSTEPBIND_FOLDER={repository}", "-DSTEPBIND_OPENCV=ON")


def test_the_digits_example_builds_with_its_own_cmake_file(repository):
    configure_cmake("-S", repository / "examples/digits")
    run("cmake", "--build", "build")
    assert "--images PATH" in run("build/digits", "run", "digits", "--help").stdout


def test_meson_from_a_git_url_builds_none_of_our_programs(repository):
    Path("subprojects").mkdir()
    wrap = Path("stepbind.wrap").read_text().replace("URL", f"file://{repository}")
    Path("subprojects/stepbind.wrap").write_text(wrap)
    run("meson", "setup", "build", "--force-fallback-for=stepbind")
    run("meson", "compile", "-C", "build")
    assert_runs("build/hello")
    assert assert_built_apart("build/hello-compiled") == LEVELS
    names = [
        "functions",
        "hello",
        "hello",
        *(f"include_stepbind_{name}" for name in sorted(LEVELS)),
        "pipeline",
    ]
    assert objects_built() == [f"{name}.cpp.o" for name in names]
    assert_incremental("meson", "compile", "-C", "build")


def test_the_unit_tests_are_configured_without_python(repository):
    run("meson", "setup", "build", repository, "-Dtests=true", "-Dauto_features=disabled")
    tests = json.loads(run("meson", "introspect", "--tests", "build").stdout)
    assert [test["name"] for test in tests] == ["unit"]
