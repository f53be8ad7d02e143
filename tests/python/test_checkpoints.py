"""Checkpoints: who goes on from one, and that the result is that of a run which never stopped."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
import stepbind
from long_jobs import EPOCHS, checkpoints, trained
from support import LONG_JOBS, eventually, rebuilt, run, start, step, stored

PURE, IMPURE = ["train", "training"], ["impure_train", "impure_training"]


@pytest.fixture(autouse=True)
def seed():
    Path("s/seed.json").write_text("7")


@pytest.fixture
def expected(orders):
    Path("seed.json").write_text("7")
    run(LONG_JOBS, "run", "train", "--store", "whole", "--seed", "seed.json")
    orders.take_ran()
    return trained("whole")


def stop_at_the_third_epoch(name, orders, *flags, how="crash"):
    orders.give("epoch2", how)
    done = step(LONG_JOBS, name, *flags, code=None)
    assert done.returncode != 0 and len(checkpoints()) == 1
    orders.withdraw("epoch2")
    orders.take_ran()
    return done.stderr


@pytest.mark.parametrize("name", PURE + IMPURE)
def test_the_next_run_goes_on_and_success_removes_the_checkpoint(name, orders, expected):
    stop_at_the_third_epoch(name, orders)
    done = step(LONG_JOBS, name, *["--resume"] * (name in IMPURE))
    assert "going on from its checkpoint" in done.stderr
    assert orders.take_ran() == EPOCHS[2:]
    assert trained() == expected
    assert os.listdir("s/.stepbind/checkpoints") == []


@pytest.mark.parametrize("name", IMPURE)
def test_a_step_that_is_not_pure_starts_anew_unless_it_is_resumed(name, orders, expected):
    assert "--resume" in stop_at_the_third_epoch(name, orders, how="throw")
    assert "only --resume goes on" in step(LONG_JOBS, name).stderr
    assert (orders.take_ran(), trained(), checkpoints()) == (EPOCHS, expected, [])


@pytest.mark.parametrize("flags", [[], ["--force"]])
@pytest.mark.parametrize("name", ["training", "impure_training"])
def test_a_retry_goes_on(name, flags, orders, expected):
    orders.give("epoch2", "throw-once")
    step(LONG_JOBS, name, *flags)
    assert (orders.take_ran(), trained()) == (sorted([*EPOCHS, "epoch2"]), expected)


@pytest.mark.parametrize("name", PURE)
@pytest.mark.parametrize("change", ["--force", "parameter", "input", "code"])
def test_nothing_else_sees_a_checkpoint(name, change, orders):
    stop_at_the_third_epoch(name, orders)
    Path("s/seed.json").write_text("8" if change == "input" else "7")
    flags = {"--force": ["--force"], "parameter": ["--epochs", 3]}.get(change, [])
    step(rebuilt_code() if change == "code" else LONG_JOBS, name, *flags)
    assert orders.take_ran()[0] == "epoch0"


def rebuilt_code():
    copy = rebuilt(LONG_JOBS)
    copy.write_bytes(copy.read_bytes().replace(b"ordered to refuse", b"ordered to reject"))
    return copy


def test_the_same_value_in_another_file_or_spelling_goes_on(orders):
    stop_at_the_third_epoch("train", orders)
    Path("elsewhere.json").write_text("7")
    step(LONG_JOBS, "train", "--seed", "elsewhere.json", "--epochs", "4")
    assert orders.take_ran() == EPOCHS[2:]


@pytest.mark.parametrize("name", PURE)
def test_none_is_saved_once_an_input_has_changed(name, orders):
    orders.give("epoch2", "hang")
    orders.give("epoch3", "crash")
    running = start(LONG_JOBS, "run", "--store", "s", name)
    eventually(lambda: orders.processes("epoch2"))
    Path("s/seed.json").write_text("88")
    orders.withdraw("epoch2")
    said = running.communicate()[1]
    assert "a checkpoint was not saved" in said if name == "train" else running.returncode == 3
    (kept,) = checkpoints()
    assert json.loads(next(kept.glob("*/_value.json")).read_text())["epoch"] == 2


@pytest.mark.parametrize("damaged", ["0.npy", "_value.json", "_checkpoint.json"])
def test_a_damaged_checkpoint_is_not_used(damaged, orders, expected):
    stop_at_the_third_epoch("train", orders)
    file = next(checkpoints()[0].rglob(damaged))
    file.write_bytes(file.read_bytes()[:-2] + b"1\n")
    assert "a checkpoint is not used" in step(LONG_JOBS, "train").stderr
    assert (orders.take_ran(), trained(), checkpoints()) == (EPOCHS, expected, [])


def test_writing_to_a_restored_file_leaves_the_checkpoint_whole(orders, expected):
    stop_at_the_third_epoch("train", orders)
    orders.give("epoch2", "throw-once")
    step(LONG_JOBS, "train", code=1)
    step(LONG_JOBS, "train")
    assert (orders.take_ran(), trained()) == (["epoch2", *EPOCHS[2:]], expected)


def test_equal_elements_of_a_step_that_is_not_pure_each_have_their_own(orders):
    orders.give("epoch2", "crash")
    step(LONG_JOBS, "twins", "--jobs", 1, code=1)
    assert len(checkpoints()) == 2 and orders.take_ran() == sorted(2 * EPOCHS[:3])


@pytest.mark.parametrize("name", ["count", "counting"])
def test_a_step_may_save_one_after_it_is_asked_to_stop(name, orders):
    orders.give("pause", "")
    running = start(LONG_JOBS, "run", "--store", "s", name)
    eventually(lambda: orders.processes("began"))
    running.send_signal(signal.SIGINT)
    running.communicate()
    assert running.returncode == 1 and not Path("s/total.json").exists()
    step(LONG_JOBS, name)
    assert (orders.take_ran(), stored("total")) == (["began", "went_on"], 10)


def test_the_retry_after_a_timeout_goes_on(orders):
    orders.give("pause", "")
    assert "timed out" in step(LONG_JOBS, "hurried").stderr
    assert (orders.take_ran(), stored("total")) == (["began", "went_on"], 10)


def test_two_types_in_one_step_are_refused():
    assert "give ctx.checkpoint and ctx.restore one type" in step(LONG_JOBS, "mixed", code=2).stderr


def test_a_step_that_reads_a_pipe_gets_none(expected):
    done = step(LONG_JOBS, "train", "--seed", "/dev/stdin", input="7")
    assert done.stderr.count("can be read only once") == 1 and trained() == expected


def test_gc_removes_only_abandoned_ones(orders):
    def gc(*flags):
        return run(LONG_JOBS, "gc", "--store", "s", *flags).stdout

    stop_at_the_third_epoch("training", orders)
    assert "checkpoint" not in gc()
    step(LONG_JOBS, "training", "--epochs", 1)
    assert "would remove 1 abandoned checkpoint" in gc("--dry-run") and checkpoints()
    assert "removed 1 abandoned checkpoint" in gc() and not checkpoints()

    orders.give("epoch2", "hang")
    running = start(LONG_JOBS, "run", "--store", "s", "train")
    eventually(lambda: orders.processes("epoch2"))
    assert "checkpoint" not in gc("--older-than", "0s")
    running.kill()
    running.communicate()
    assert "checkpoint" not in gc()
    os.utime(checkpoints()[0].parent, (0, 0))
    assert "removed 1" in gc() and os.listdir("s/.stepbind/checkpoints") == []


def test_a_call_from_python_goes_on_too(orders):
    program = stepbind.Program(LONG_JOBS, store="s")
    orders.give("epoch2", "throw-once")
    with pytest.raises(stepbind.StepbindError, match="ordered to fail"):
        program.steps.impure_train(7)
    orders.take_ran()
    assert program.steps.impure_train(7, resume=True).weights.tolist() == [30, 34]
    assert orders.take_ran() == EPOCHS[2:]


SCRIPT = """
import os, pathlib, time, stepbind
def train(epochs):
    state = stepbind.restore()
    if state is None:
        from helper import START
        state = {"epoch": 0, "total": START, "log": stepbind.scratch() / "log"}
    while state["epoch"] < epochs:
        with open("epochs", "a") as file, state["log"].open("a") as log:
            file.write(str(state["epoch"]))
            log.write("x")
        state["epoch"] += 1
        while os.path.exists("pause") and not stepbind.stop_requested():
            pathlib.Path("paused").touch()
            time.sleep(0.01)
        stepbind.checkpoint(state)
        if stepbind.stop_requested():
            return 0
        if state["epoch"] == 2 and os.path.exists("crash"):
            os.remove("crash")
            os._exit(9)
    return state["total"] + len(state["log"].read_text())
"""


@pytest.fixture
def script():
    Path("train.py").write_text(SCRIPT)
    Path("helper.py").write_text("START = 100")


@pytest.mark.parametrize("name", ["python_train", "python_training"])
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_python_step_goes_on_unless_what_it_imported_changed(name, is_edited, script):
    Path("crash").touch()
    step(LONG_JOBS, name, code=1)
    if is_edited:
        Path("helper.py").write_text("START = 200")
    step(LONG_JOBS, name)
    assert Path("epochs").read_text() == ("010123" if is_edited else "0123")
    assert (stored("total"), checkpoints()) == (204 if is_edited else 104, [])


def test_a_result_depends_on_what_was_imported_before_its_checkpoint(script):
    Path("crash").touch()
    step(LONG_JOBS, "python_training", code=1)
    step(LONG_JOBS, "python_training")
    step(LONG_JOBS, "python_training", "--check")
    Path("helper.py").write_text("START = 200")
    step(LONG_JOBS, "python_training")
    assert stored("total") == 204


def test_a_python_step_may_save_one_after_it_is_asked_to_stop(script):
    Path("pause").touch()
    running = subprocess.Popen([LONG_JOBS, "run", "--store", "s", "python_training"])
    eventually(Path("paused").exists)
    running.terminate()
    assert running.wait() == 1
    Path("pause").unlink()
    step(LONG_JOBS, "python_training")
    assert (Path("epochs").read_text(), stored("total")) == ("0123", 104)


def test_a_python_state_keeps_a_scratch_path_that_is_text_and_refuses_a_link(script):
    Path("train.py").write_text(
        "import os, stepbind\ndef train(epochs):\n"
        "    if state := stepbind.restore():\n        return os.path.getsize(state + '/a')\n"
        "    (folder := stepbind.scratch()).joinpath('a').write_text('abc')\n"
        "    if epochs == 0:\n        (folder / 'b').symlink_to('a')\n"
        "    stepbind.checkpoint(str(folder))\n    os._exit(9)\n"
    )
    step(LONG_JOBS, "python_train", code=1)
    assert step(LONG_JOBS, "python_train").stdout == "total: 3\n"
    assert "come back as a copy" in step(LONG_JOBS, "python_train", "--epochs=0", code=1).stderr


def test_outside_a_step_python_keeps_none():
    stepbind.checkpoint(1)
    assert (stepbind.restore(), stepbind.restore(5), stepbind.stop_requested()) == (None, 5, False)


def test_a_python_step_that_alone_was_asked_to_stop_stores_nothing():
    Path("train.py").write_text(
        "import os, stepbind\ndef train(epochs):\n    stepbind.stop_requested()\n"
        "    os.kill(os.getpid(), 15)\n    return 0 if stepbind.stop_requested() else epochs\n"
    )
    assert "stopped on request" in step(LONG_JOBS, "python_train", code=1).stderr


def test_one_that_cannot_be_restored_for_now_is_kept(orders):
    stop_at_the_third_epoch("train", orders)
    Path("file").touch()
    said = step(LONG_JOBS, "train", env={"TMPDIR": Path("file").resolve()}, code=1).stderr
    assert "its checkpoint cannot be restored" in said and "--force" in said
    step(LONG_JOBS, "train")
    assert orders.take_ran() == EPOCHS[2:]


@pytest.mark.parametrize("second", [signal.SIGTERM, signal.SIGINT])
def test_only_a_second_ctrl_c_keeps_a_step_from_tidying_up(orders, second):
    """A scheduler sends SIGTERM to every process of a job, and a wrapper passes on its own."""
    orders.give("pause", "")
    with start("env", "--default-signal=INT", LONG_JOBS, "run", "--store=s", "count") as child:
        eventually(lambda: orders.processes("began"))
        while child.poll() is None:
            child.send_signal(second)
            time.sleep(0.01)
    # Its exit status says nothing, since a signal may also come after it has tidied up.
    assert len(checkpoints()) == (second == signal.SIGTERM)


def test_a_run_whose_every_process_gets_sigterm_twice_keeps_its_checkpoint(orders):
    orders.give("pause", "")
    with start(LONG_JOBS, "run", "--store=s", "counting") as runner:
        (job,) = eventually(lambda: orders.processes("began"))
        for pid in (job, runner.pid, runner.pid):
            os.kill(pid, signal.SIGTERM)
            time.sleep(0.02)
    assert len(checkpoints()) == 1
