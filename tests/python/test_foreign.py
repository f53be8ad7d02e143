"""Steps that are Python functions or commands."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from support import (
    FOREIGN,
    eventually,
    is_alive,
    result_files,
    run,
    start,
    step,
    stored,
    write_scripts,
)

HANG = """
import os, subprocess, time
def act():
    child = subprocess.Popen(["sleep", "600"])
    open("draft", "w").write(f"{os.getpid()} {child.pid}")
    os.rename("draft", "pids")
    time.sleep(600)
def notify(status):
    open("notified", "w").write(" ".join(status["failed_tasks"]))
"""


@pytest.fixture(autouse=True)
def scripts():
    write_scripts()


def failure(name, script, *words, **options):
    Path("steps.py").write_text(script)
    before = sorted(Path("s").glob("[!.]*"))
    errors = step(FOREIGN, name, *words, **{"code": 1, **options}).stderr
    assert sorted(Path("s").glob("[!.]*")) == before
    return errors


def ran(*words):
    step(FOREIGN, *words, "--resume")
    record = json.loads(run(FOREIGN, "runs", "--store", "s", "--json").stdout)[0]
    return [task["name"] for task in record["tasks"] if task["jobs_run"]]


def edit(name, old, new):
    """Keeps the size and the date, as an edit within one second does for Python's cache."""
    before = os.stat(name)
    Path(name).write_text(Path(name).read_text().replace(old, new))
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_output_never_takes_the_place_of_a_steps_script():
    write_scripts()
    Path("x.json").write_text("1")
    words = ("shift", "--x", "x.json", "--out", "y=shift.py")
    assert "the code of `shift`" in step(FOREIGN, *words, code=2).stderr


def test_an_edit_reruns_its_task_and_only_what_follows():
    run(sys.executable, "-m", "compileall", ".")
    assert (ran("chain"), stored("y")) == (["before", "script", "command", "after"], 60)
    assert ran("chain") == []
    edit("shift.py", "x + by", "x - by")
    assert (ran("chain"), stored("y")) == (["script", "command", "after"], 20)
    edit("helper.py", "0", "5")
    assert (ran("chain"), stored("y")) == (["script", "command", "after"], 120)
    edit("tool", "10", "20")
    assert (ran("chain"), stored("y")) == (["command", "after"], 240)
    edit("shift.py", "x - by", "-by + x")
    assert ran("chain") == ["script"]


def test_a_script_that_changes_while_it_runs_leaves_no_result():
    Path("shift.py").write_text(
        "def shift(x, by):\n    open(__file__, 'a').write('#')\n    return x\n"
    )
    assert "shift.py changed while the pipeline ran" in step(FOREIGN, "chain", code=3).stderr
    assert not result_files("chain/script", "_results")[0].exists()


def test_both_kinds_run_in_maps():
    step(FOREIGN, "mapped", "--xs", "[1, 2, 3]")
    assert (stored("ys"), stored("sum")) == ([20, 30, 40], 90)


@pytest.mark.parametrize(
    ("name", "body", "message"),
    [
        (
            "split",
            "return [{'x': 1, 'y': 'a'}], ''",
            "split: output `points`: at [0].y: expected a",
        ),
        ("split", "return [], 1", "split: output `name`: expected text"),
        ("split", "return [], object()", "split: output `name`: a object is not plain data"),
        ("split", "return []", "split: the outputs `points`, `name` need a tuple of 2"),
        ("fit", "return {'lost': 1}", "fit: output `loss`: the returned dict has no such field"),
        ("act", "return 1", "act: the function returned a int, and the step has no output"),
        ("draw", "return 'absent.png'", "draw: output `figure`: there is nothing at"),
        ("draw", "pass", "draw: output `figure`: the function gave None"),
        ("act", "raise SystemExit(0)", "act: SystemExit: 0"),
        ("act", "import os; os._exit(0)", "ended before the function returned"),
        ("act", "import os; os.abort()", "ended with signal 6"),
        ("act", "import absent", "No module named 'absent'; install it for"),
    ],
)
def test_a_result_is_checked_against_its_type(name, body, message):
    assert message in failure(name, f"def {name}():\n    {body}\n").splitlines()[-1]


def test_an_exception_leaves_its_traceback():
    errors = failure("act", "def act():\n    raise ValueError('no good')\n")
    assert errors.endswith("ValueError: no good\nact: ValueError: no good\n")
    assert 'steps.py", line 2, in act' in errors
    assert "_callee" not in errors


def test_what_is_missing_says_what_to_do():
    assert "has no function 'act'" in failure("act", "")
    assert "STEPBIND_PYTHON is" in failure("act", "", env={"STEPBIND_PYTHON": "absent"})
    assert "no python3 on the PATH" in failure("act", "", env={"STEPBIND_PYTHON": "", "PATH": "/0"})
    assert "install stepbind's examples/python" in failure("act", "", env={"PYTHONPATH": ""})
    assert '"sort" is not on the PATH' in failure("sort", "", "--lines", "tool", env={"PATH": "/0"})
    os.remove("helper.py")
    assert '"helper.py" is neither in the working folder' in step(FOREIGN, "chain", code=1).stderr


def test_a_script_is_found_beside_the_program_and_makes_files_in_scratch():
    Path("bin").mkdir()
    shutil.copy(FOREIGN, "bin")
    Path("bin/colours.py").write_text("RED = 'red'")
    Path("bin/steps.py").write_text(
        "import colours, stepbind\ndef draw():\n    path = stepbind.scratch() / 'a.svg'\n"
        "    path.write_text(colours.RED)\n    print(path)\n    return path\n"
    )
    Path("numpy.py").write_text("raise ImportError")
    done = step("bin/foreign", "draw")
    assert Path("s/figure.svg").read_text() == "red"
    assert not Path(done.stdout.splitlines()[0]).exists()


def test_a_script_beside_the_program_wins_over_a_strangers():
    Path("bin").mkdir()
    shutil.copy(FOREIGN, "bin")
    for name in ("shift.py", "helper.py", "tool"):
        shutil.move(name, "bin")
        Path(name).write_text("#!/bin/false\nraise SystemExit('a stranger')")
    Path("tool").chmod(0o755)
    step("bin/foreign", "chain")
    assert stored("y") == 60


def test_a_number_reaches_a_command_without_an_exponent():
    step(FOREIGN, "words", "--text=", "--rates=[1000000,-2.5e15,1e-7]")
    assert "<-r1000000><-r-2500000000000000><-r0.0000001>" in stored("printed")


@pytest.mark.parametrize(
    "fields", ["title point", "Name rest", "n p", "naming xy", "a keypointset"]
)
def test_a_named_tuple_whose_names_suggest_another_order_is_refused(fields):
    made = f"__import__('collections').namedtuple('R', '{fields}')"
    said = failure("split", f"def split():\n    return {made}([], 'a')\n")
    assert "split: " in said and "`points`, `name`" in said and "tuple(" in said


def test_a_value_stays_one_argument():
    text = "a 'b' $(c) *\n{text}; d"
    rest = '<{"x":0.0,"y":0.0}><{text} {"a":{}}>'
    step(FOREIGN, "words", "--text", text)
    assert stored("printed") == f"<{text}>{rest}"
    step(FOREIGN, "words", "--text=", "--limit=3", "--rates=[0.1,2]")
    assert stored("printed") == f"<><--limit=3><-r0.1><-r2.0>{rest}"
    Path("p.json").write_text('{"text": "a\\u0000"}')
    assert "parameter `text`: it holds a zero byte" in failure(
        "words", "", "--params=p.json", code=2
    )


def test_commands_take_and_give_files_lists_and_tables():
    Path("-a b.txt").write_text("x,y\n" + "".join(f"{i},0\n" for i in range(11)))
    step(FOREIGN, "sort", "--lines=-a b.txt")
    assert Path("s/sorted.txt").read_text().endswith("9,0\nx,y\n")
    step(FOREIGN, "cut", "--lines=-a b.txt")
    step(FOREIGN, "join")
    assert stored("points") == [{"x": i, "y": 0} for i in range(11)]
    step(FOREIGN, "count")
    assert stored("lines") == 12


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('#!/bin/sh\necho 1 >"$2"; exit 3', 'tool: "./tool" failed with exit status 3'),
        ("#!/bin/sh\ntrue", 'tool: output `y`: "./tool" made nothing'),
        ('#!/bin/sh\necho one >"$2"', 'tool: output `y`: expected a number, found "one"'),
        ('#!/bin/sh\necho 1 >"$2"; echo 2 >"$2.more"', 'tool: output `y`: both "y" and "y.more"'),
        ("#!/absent", "cannot start"),
    ],
)
def test_a_command_that_fails_or_makes_nothing_fails_the_step(script, message):
    Path("tool").write_text(script)
    Path("s/x.json").write_text("1")
    assert message in failure("tool", "")


@pytest.mark.parametrize("name", ["act", "watched"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, None])
def test_the_children_end_with_the_task(name, number):
    Path("steps.py").write_text(
        HANG.replace("time.sleep(600)", "time.sleep(600)" if number or name == "watched" else "")
    )
    program = start(FOREIGN, "run", "--store", "s", name)
    eventually(Path("pids").exists)
    if number:
        program.send_signal(number)
    program.communicate(timeout=30)
    assert (program.returncode == 0) == ((name, number) == ("act", None))
    eventually(lambda: not any(map(is_alive, Path("pids").read_text().split())), 10)
    if (name, number) == ("watched", None):
        assert Path("notified").read_text() == "act"


def test_an_ignored_sigchld_loses_no_exit_status():
    Path("s/x.json").write_text("1")
    step(FOREIGN, "tool", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert stored("y") == 10


def test_all_of_standard_output_is_taken():
    step(FOREIGN, "shell", "--script", "seq 500000; echo b >/dev/stdout; echo c")
    assert stored("printed").split() == [*map(str, range(1, 500_001)), "b", "c"]


def test_a_named_tuple_goes_by_its_names():
    Path("steps.py").write_text(
        "from collections import namedtuple\n"
        "def split():\n    return namedtuple('T', 'name points')('n', [])"
    )
    step(FOREIGN, "split")
    assert (stored("name"), stored("points")) == ("n", [])


def test_a_pipeline_shows_only_the_warnings_that_a_step_prints():
    Path("shift.py").write_text(
        "print('chatter\\nshift: warning: few rows')\ndef shift(x, by):\n    return x\n"
    )
    assert step(FOREIGN, "chain", "--quiet").stderr == "script | shift: warning: few rows\n"
