"""A project outside the checkout builds and runs hello, in each way of getting stepbind."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, run

BARE = ["-Dexamples=false", "-Dauto_features=disabled"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as it is now, committed in a repository of its own."""
    folder = tmp_path_factory.mktemp("stepbind")
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).stdout.split("\0"):
        if name and (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]):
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


def test_pkg_config(prefix):
    search = {"PKG_CONFIG_PATH": prefix / "share/pkgconfig"}
    flags = run("pkg-config", "--cflags", "--libs", "stepbind", env=search).stdout.split()
    run("g++", "-std=c++20", "hello.cpp", *flags, "-o", "hello")
    assert_runs("./hello")


def test_cmake(prefix):
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    assert_runs("build/hello")


def test_a_meson_subproject_builds_none_of_our_programs(repository):
    Path("subprojects").mkdir()
    Path("subprojects/stepbind.wrap").write_text(
        f"[wrap-git]\nurl = file://{repository}\nrevision = HEAD\n"
    )
    run("meson", "setup", "build", "--force-fallback-for=stepbind")
    run("meson", "compile", "-C", "build")
    assert_runs("build/hello")
    assert [path.name for path in Path("build").rglob("*.o")] == ["hello.cpp.o"]
