"""examples/wheel, built as a user would, and installed in an empty environment.

pip sees only the pinned wheels of tests/requirements/wheel.txt, so it can find no `stepbind`.
"""

import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support import QUICK_COMPILER, ROOT, run

RECORD = """
import h5py, numpy as np
with h5py.File("tone.h5", "w") as file:
    file["values"] = np.sin(2 * np.pi * 64 * np.arange(4096) / 1024)
    file["values"].attrs["spacing"] = 1 / 1024
"""
USE = """
import spectra
power = spectra.steps.spectrum("tone.h5", window="rectangular")
hertz: float = spectra.steps.peak(power)
done = spectra.run("analyse", signal="tone.h5", segment=512)
assert hertz == done.outputs["hertz"] == spectra.runs("analyse").hertz[0] == 64
assert done.outputs["figure"].read_bytes().startswith(b"\\x89PNG")
assert spectra.why("figure")["run"] == done.id
"""


@pytest.fixture(scope="module", autouse=True)
def as_a_user():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
            patch.delenv(name, raising=False)
        patch.setenv("CXX", str(QUICK_COMPILER))
        patch.setenv("PIP_NO_INDEX", "1")
        patch.setenv("PIP_FIND_LINKS", os.environ["STEPBIND_WHEELS"])
        patch.setenv("PIP_NO_COMPILE", "0")  # To pip, this means --no-compile.
        yield


def new_environment(folder, *packages):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", *packages)
    return folder / "bin"


def copy_template(folder):
    shutil.copytree(ROOT / "examples/wheel", folder)
    edit(folder / "CMakeLists.txt", "../../.cmake", f"{ROOT}/.cmake")
    return folder


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def build_wheel(project):
    shutil.rmtree(project / "dist", ignore_errors=True)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", "dist", ".", cwd=project)
    (wheel,) = project.glob("dist/*.whl")
    return wheel


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("wheel")


@pytest.fixture(scope="module")
def installed(work):
    """The wheel as it was built is in `work`, and the repaired one is installed."""
    tools = new_environment(work / "tools", "auditwheel", "patchelf")
    wheel = shutil.copy(build_wheel(copy_template(work / "project")), work)
    path = f"{tools}:{os.environ['PATH']}"
    run(tools / "auditwheel", "repair", "-z1", wheel, cwd=work, env={"PATH": path})
    return new_environment(work / "an empty one", *work.glob("wheelhouse/*manylinux*.whl"), "mypy")


@pytest.fixture
def env(installed):
    """The programs of that environment, for use in a folder that has strangers' scripts."""
    for name in ("chart.py", "stepbind.py"):
        Path(name).write_text("raise SystemExit('the wrong script')\n")
    run(installed / "python", "-c", RECORD)
    return installed


def install(env, wheel):
    pip = [sys.executable, "-m", "pip", "--python", env / "python"]
    run(*pip, "install", "--no-deps", "--force-reinstall", wheel)


def test_steps_a_pipeline_and_mypy_work_from_python(env):
    Path("use.py").write_text(USE)
    run(env / "python", "use.py")
    run(env / "mypy", "--strict", "use.py")
    Path("wrong.py").write_text("""import spectra
spectra.steps.spectrum("tone.h5", window="round")
spectra.run("analyse", signal="tone.h5").outputs["hertz"].upper()
""")
    said = run(env / "mypy", "wrong.py", code=1).stdout
    assert "wrong.py:2: error" in said and "wrong.py:3: error" in said
    assert not [*env.parent.glob("lib/*/site-packages/stepbind*")]


def test_the_command_runs_it_and_loads_only_the_wheels_hdf5(env):
    assert "hertz: 64.0" in run(env / "spectra", "run", "analyse", "--signal", "tone.h5").stdout
    line = "spectra run analyse --window r\n"
    assert run(env / "spectra", "completion", "answer", input=line).stdout == "ectangular:\n"
    libraries = run("ldd", *env.parent.glob("lib/*/site-packages/spectra/_bin/spectra")).stdout
    assert "spectra.libs/libhdf5" in libraries and "/lib/x86_64-linux-gnu/libhdf5" not in libraries


def test_a_new_release_reruns_only_its_edited_step_unless_the_wheel_was_repaired(work, env):
    words = [env / "spectra", "run", "analyse", "--signal", "tone.h5"]
    assert "as by patchelf or auditwheel" in run(*words, "--dry-run").stderr
    install(env, *work.glob("*.whl"))
    run(*words)
    edit(work / "project/spectrum.cpp", "is shorter than one segment", "is too short")
    install(env, build_wheel(work / "project"))
    log = run(*words).stderr
    install(env, *work.glob("wheelhouse/*.whl"))
    # The others are skipped only if the codec saves equal data as equal bytes.
    assert "spectrum: running, as its code changed" in log
    assert "peak: cached" in log and "plot: cached" in log


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ("np.full(300, 2**53 + 1)", "cannot be read as doubles"),
        ("np.ones((300, 2))", "must have one axis"),
        ("h5py.ExternalLink('tone.h5', 'values')", "only refers to its data"),
    ],
)
def test_the_codec_refuses_what_it_would_change_or_could_not_follow(env, values, said):
    code = RECORD.replace("tone.h5", "odd.h5").replace("np.sin(", f"{values} # ")
    run(env / "python", "-c", code)
    assert said in run(env / "spectra", "run", "spectrum", "--signal", "odd.h5", code=3).stderr


def test_a_second_wheel_made_with_meson_installs_beside_it(work, env):
    project = copy_template(work / "second")
    shutil.move(project / "pyproject.meson.toml", project / "pyproject.toml")
    for name in ("pyproject.toml", "meson.build"):
        edit(project / name, "spectra", "second")
    edit(project / "chart.py", "spectrum.png", "spectrum.svg")
    (project / "subprojects").mkdir()
    (project / "subprojects/stepbind").symlink_to(ROOT)
    shutil.copy(ROOT / "tests/outside/stepbind.wrap", project / "subprojects")
    wheel = build_wheel(project)
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0] for name in names} == {"second", "second-1.0.0.dist-info"}
    install(env, wheel)
    code = """
import second, spectra
for tool, suffix in [(second, ".svg"), (spectra, ".png")]:
    assert tool.run("analyse", signal="tone.h5").outputs["figure"].suffix == suffix
assert second.steps.peak(spectra.steps.spectrum("tone.h5")) == 64
"""
    run(env / "python", "-c", code)
    assert "figure.svg" in run(env / "second", "run", "analyse", "--signal", "tone.h5").stdout


def test_its_unit_test_passes_in_a_plain_build():
    run("cmake", "-S", ROOT / "examples/wheel", "-B", "build", "-G", "Ninja")
    run("cmake", "--build", "build", "--target", "spectrum_test")
    assert "100% tests passed" in run("ctest", "--test-dir", "build").stdout


def test_a_projects_own_shared_library_and_another_name_for_the_package(work, env):
    project = copy_template(work / "third")
    edit(project / "pyproject.toml", 'name = "spectra"', 'name = "third"')
    edit(project / "pyproject.toml", 'scripts.spectra = "spectra.__main__:main"', "")
    (project / "rate.cpp").write_text("int rate() { return 7; }\n")
    (project / "main.cpp").write_text("""#include <stepbind/cli.hpp>
int rate();
constexpr auto step = stepbind::step<"rate">([] { return rate(); }, stepbind::out<"y">);
int main(int argc, char** argv) { return stepbind::run_cli(argc, argv, step); }
""")
    (project / "src/third").mkdir(parents=True)
    (project / "src/third/__init__.py").write_text(
        "from ._program import *\nfrom ._program import __doc__\n"
    )
    (project / "src/third/py.typed").touch()
    (project / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.20)
project(third CXX)
add_subdirectory({ROOT}/.cmake stepbind)
add_library(rate SHARED rate.cpp)
add_executable(third main.cpp)
target_link_libraries(third PRIVATE rate stepbind::incremental)
stepbind_add_python_package(third PACKAGE third._program)
""")
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "."]
    failed = run(*pip, cwd=project, code=1)
    assert "librate.so" in failed.stderr and "list it under LIBRARIES" in failed.stderr
    editable = [*pip[:3], "--python", env / "python", "install", "--no-deps", "-e", "."]
    assert "an editable install" in run(*editable, cwd=project, code=1).stderr
    edit(project / "CMakeLists.txt", "._program)", "._program LIBRARIES rate)")
    install(env, build_wheel(project))
    shutil.rmtree(project)
    assert run(env / "python", "-c", "import third; print(third.steps.rate())").stdout == "7\n"
    assert run(env / "python", env / "third", "run", "rate").stdout == "y: 7\n"
    assert "steps.rate()" in run(env / "python", "-m", "pydoc", "third").stdout
    said = run(env / "mypy", "-c", "import third; third.steps.rate().upper()", code=1).stdout
    assert '"int" has no attribute "upper"' in said
