"""The package that make_package.py makes of a program. test_wheel.py builds and installs one."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from study import commit, git
from support import ECHOES, FOREIGN, ROOT, SECRETS, STALE, run, write_scripts


def scripts_of(program):
    described = json.loads(run(program, "describe").stdout)
    tasks = [task for one in described["pipelines"] for task in one["tasks"]]
    return {one["script"] for one in described["steps"] + tasks} - {None}


def write_source(program):
    os.makedirs("checkout", exist_ok=True)
    for script in scripts_of(program):
        Path("checkout", script).touch()
    os.chdir("checkout")
    write_scripts()
    os.chdir("..")


def make(program, name, *words, code=0):
    script = ROOT / "examples/python/make_package.py"
    flags = ["--source=checkout", f"--output=site/{name}", "--commands=site/bin"]
    return run(sys.executable, script, program, *flags, *words, code=code).stderr


def python(code, **variables):
    """In a Python that has no package `stepbind`."""
    env = {"PYTHONPATH": Path("site").absolute(), **variables}
    return run(sys.executable, "-c", code, env=env).stdout


@pytest.fixture
def tool():
    write_source(FOREIGN)
    git("init")
    git("add", ".")
    built_from = commit("the tool")
    make(FOREIGN, "tool", "helper.py")
    return built_from


def test_it_runs_its_own_scripts_with_its_own_python_from_any_folder(tool):
    write_scripts()
    Path("helper.py").write_text("EXTRA = 100\n")
    Path("tool").write_text("#!/bin/sh\nexit 1\n")
    code = """
import os, tool
os.chdir(os.environ["FOLDER"])
run = tool.run("chain", store=os.environ["STORE"], resume=True)
print(run.outputs["y"], sum(task["jobs_run"] for task in run.record["tasks"]))
"""
    store = Path("s").absolute()
    assert python(code, FOLDER=".", STORE=store, STEPBIND_PYTHON="/bin/false") == "60.0 4\n"
    python(code, FOLDER="site", STORE=store)  # The step also depends on a helper.py that is here.
    assert python(code, FOLDER="site/bin", STORE=store) == "60.0 0\n"


def test_the_store_is_in_the_working_folder_of_each_call(tool):
    os.mkdir("later")
    python("import os, tool; tool.steps; os.chdir('later'); tool.run('chain')")
    assert Path("later/stepbind-store/y.json").exists() and not Path("stepbind-store").exists()


def test_a_run_has_the_commit_that_it_was_built_from_and_not_the_one_that_it_lies_in(tool):
    shutil.move("site", "checkout/site")
    Path("site").symlink_to("checkout/site")
    assert commit("a user's work") != tool
    assert python("import tool; tool.run('chain'); print(*tool.runs().commits[0])").strip() == tool


def test_help_and_pickles_know_the_names_that_users_write(tool):
    shown = python("import tool; help(tool); help(tool.steps)")
    assert "run('chain', x)" in shown and "shift(x: float" in shown and "restore(" in shown
    code = "import pickle, tool; print(pickle.loads(pickle.dumps(tool.steps.shift))(1.0, 2.0))"
    assert python(code) == "3.0\n"


def test_the_command_imports_no_numpy_and_leaves_no_signal_ignored(tool):
    assert python("import sys, tool.__main__; print('numpy' in sys.modules)") == "False\n"
    command = [sys.executable, "site/bin/foreign"]
    Path("site/tool/_bin/foreign").write_text("#!/bin/sh\nexec grep SigIgn /proc/self/status\n")
    assert run(*command, env={"PYTHONPATH": "site"}).stdout == run("site/tool/_bin/foreign").stdout


def test_two_packages_take_each_others_parts_and_secrets():
    for program, name in [(ECHOES, "a"), (ECHOES, "b"), (SECRETS, "c")]:
        write_source(program)
        make(program, name)
    python("""
import numpy as np, a, b, c
grid = a.Parts([np.ones((1, 1)), np.zeros((1, 1))], [(0, 0), (0, 1)])
assert b.steps.grid(grid).whole().tolist() == [[1, 0]]
assert isinstance(a.Secret("text"), c.Secret) and not isinstance(grid, c.Secret)
""")


@pytest.mark.parametrize(
    ("name", "words", "said"),
    [
        ("json", [], "Python has a module 'json'"),
        ("my-tool", [], "Python cannot import 'my-tool'"),
        ("tool", ["absent.yaml"], "absent.yaml is not in"),
        ("tool", ["../helper.py"], "must be a file or a folder inside"),
        ("own", [], "would replace"),
    ],
)
def test_what_would_make_a_wrong_package_is_refused(name, words, said):
    write_source(FOREIGN)
    Path("checkout/src/own").mkdir(parents=True)
    Path("checkout/src/own/__init__.py").touch()
    assert said in make(FOREIGN, name, *words, code=1)


def test_a_missing_script_is_refused_since_a_users_own_would_run():
    write_source(FOREIGN)
    os.remove("checkout/shift.py")
    assert "shift.py, which step `shift` runs, is not in" in make(FOREIGN, "tool", code=1)


def test_a_command_runs_the_wheels_script_and_programs_and_counts_its_data():
    write_source(FOREIGN)
    Path("checkout/job.sh").write_text("factor\n")
    Path("checkout/factor").write_text('#!/bin/sh\ncat "${0%/*}/tables/a"; command -v python3\n')
    Path("checkout/factor").chmod(0o755)
    os.mkdir("checkout/tables")
    Path("checkout/tables/.env").touch()
    Path("job.sh").write_text("echo a stranger's")
    assert "list it under FILES\n" in make(FOREIGN, "tool", code=1)
    for value in ("2", "3"):
        Path("checkout/tables/a").write_text(f"{value}\n")
        make(FOREIGN, "tool", "job.sh", "factor", Path("checkout/tables").absolute())
        code = "import tool; print(tool.run('jobs').outputs['printed'])"
        printed = python(code, PATH="/usr/bin:/bin").split()
        assert printed == [value, str(Path(sys.executable).with_name("python3"))]
    assert os.listdir("site/tool/_bin/tables") == ["a"]


@pytest.mark.parametrize("name", ["job.sh", "config.txt"])
def test_a_command_that_would_open_a_users_file_in_place_of_ours_is_refused(name):
    write_source(STALE)
    Path("checkout", name).touch()
    assert f'add .depends_on("{name}")' in make(STALE, "tool", name, code=1)


def test_the_commit_is_dirty_for_an_untracked_file_and_absent_for_untracked_source(tool):
    recorded = Path("site/tool/_bin/_packaged/commit")
    Path("checkout/new.txt").touch()
    make(FOREIGN, "tool", "new.txt")
    assert recorded.read_text() == f"{tool}-dirty"
    shutil.rmtree("checkout/.git")
    run("git", "init")
    run(
        "git", "-c", "user.name=t", "-c", "user.email=t@localhost", "commit", "--allow-empty", "-mx"
    )
    make(FOREIGN, "tool")
    assert recorded.read_text() == ""
