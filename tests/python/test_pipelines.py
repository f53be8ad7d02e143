"""The local runner."""

import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import (
    PENGUINS,
    PIPELINES,
    eventually,
    is_alive,
    penguins_csv,
    rebuilt,
    result_files,
    run,
    start,
    step,
    stored,
)

ALL = ["left", "right", "top"]


@pytest.fixture
def diamond(orders):
    """Resumes the diamond pipeline, and returns the tasks that called their function."""
    Path("s/x.json").write_text("1")

    def go(*flags, program=PIPELINES, **options):
        flags += () if "--force" in flags else ("--resume",)
        go.done = step(program, "diamond", *flags, **options)
        return orders.take_ran()

    return go


def dry_run(*flags, **options):
    lines = step(
        PIPELINES, "diamond", "--resume", "--dry-run", *flags, **options
    ).stdout.splitlines()
    return dict(line.split(": ", 1) for line in lines)


def records(name):
    return [
        json.loads(p.read_text()) for p in sorted(Path("s/.stepbind/runs", name).glob("*.json"))
    ]


def test_a_second_run_executes_nothing_and_a_parameter_reruns_its_dependents(diamond):
    assert diamond() == ALL
    assert diamond.done.stdout == "result: 114\nleft: 12\n"
    assert diamond() == []
    assert diamond.done.stdout == "result: 114\nleft: 12\n"
    assert dry_run("--y", "20") == {
        "top": "cached",
        "left": "would run, as parameter `y` changed",
        "right": "cached",
        "join": "would run, unless `left` gives the same result as before",
    }
    assert diamond("--y", "20") == ["left"]
    assert stored("result") == 124
    assert diamond("--y", "20", "--force") == ALL


def test_a_dry_run_writes_nothing(diamond):
    assert dry_run()["top"] == "would run, as it has not run before"
    assert os.listdir("s") == ["x.json"]


def test_an_input_edited_to_the_same_size_and_date_is_noticed(diamond):
    diamond()
    before = os.stat("s/x.json")
    Path("s/x.json").write_text("2")
    os.utime("s/x.json", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert diamond() == ALL
    assert stored("result") == 116


def test_a_changed_default_is_noticed_even_under_a_declared_version(diamond):
    diamond()
    assert dry_run(env={"TEST_BONUS": 1})["top"] == "would run, as parameter `bonus` changed"
    assert diamond(env={"TEST_BONUS": 1}) == ALL


def test_a_rebuild_reruns_all_but_the_versioned_steps(diamond):
    diamond()
    assert diamond(program=rebuilt(PIPELINES)) == ["left", "right"]


def test_a_deleted_or_replaced_output_is_made_again(diamond):
    diamond()
    result_files("diamond/top", "sum.json")[0].unlink()
    assert dry_run()["top"] == "would run, as output `sum` is missing"
    assert diamond() == ["top"]
    result_files("diamond/top", "sum.json")[0].write_text("9\n")
    assert diamond() == ["top"]
    Path("s/left.json").write_text("99\n")
    Path("s/result.json").unlink()
    diamond()
    assert (stored("left"), stored("result")) == (12, 114)


@pytest.mark.parametrize("order", ["throw", "quit"])
def test_a_failed_run_is_not_taken_for_the_success_before_it(diamond, orders, order):
    diamond()
    orders.give("right", order)
    diamond("--force", code=1)
    orders.withdraw("right")
    assert dry_run()["right"] == "would run, as its last run left no result"
    assert diamond() == ["right"]


@pytest.mark.parametrize(
    ("order", "what"),
    [
        ("crash", "was killed by signal 9"),
        ("throw", "failed with exit status 1"),
        ("quit", "exited without storing its outputs"),
        ("exit", "failed with exit status 1"),
    ],
)
def test_a_failure_stops_only_what_depends_on_it(diamond, orders, order, what):
    orders.give("right", order)
    assert diamond(code=1) == ALL
    assert f"task `right` {what}" in diamond.done.stderr
    assert "  | a line from right\n" in diamond.done.stderr
    assert "the whole log is s/.stepbind/logs/diamond/right.log" in diamond.done.stderr
    outcomes = [task["outcome"] for task in records("diamond")[0]["tasks"]]
    assert outcomes == ["done", "done", "failed", "not run"]
    assert not Path("s/left.json").exists()
    orders.withdraw("right")
    assert diamond() == ["right"]


def test_retries_skip_bad_input(diamond, orders):
    orders.give("left", "throw-once")
    assert diamond() == ["left", *ALL]
    orders.give("left", "bad-input")
    assert diamond("--y", "1", code=3) == ["left"]


def test_parameters_and_inputs_are_checked_before_any_task_runs(diamond):
    assert diamond("--y", "-1", code=2) == []
    assert "task `left`: parameter `y`: must be at least 0" in diamond.done.stderr
    assert diamond("--x", "absent.json", code=3) == []


def test_a_timeout_ends_a_task_and_what_is_ordered_after_it(orders):
    orders.give("first", "hang")
    assert "task `first` timed out after 3.50 s" in step(PIPELINES, "options", code=1).stderr
    assert orders.take_ran() == ["first"]


def test_a_step_can_opt_out_of_caching(orders):
    step(PIPELINES, "options")
    orders.take_ran()
    step(PIPELINES, "options", "--resume")
    assert orders.take_ran() == ['second "<b>\\ #1']


def test_a_task_runs_again_when_the_one_that_it_is_ordered_after_has(orders):
    step(PIPELINES, "options")
    orders.take_ran()
    assert (
        "third: would run, if `first` does"
        in step(PIPELINES, "options", "--x=2", "--resume", "--dry-run").stdout
    )
    step(PIPELINES, "options", "--x=2", "--resume")
    assert "third" in orders.take_ran()


def test_a_function_may_change_its_working_folder(diamond, orders):
    orders.give("top", "wander")
    diamond()
    assert stored("result") == 114


def test_an_input_may_be_a_redirected_file_but_no_pipe(diamond):
    with open("s/x.json") as file:
        assert diamond("--x", "/dev/stdin", stdin=file) == ALL
    diamond("--x", "/dev/stdin", input="1", code=3)
    assert "input `x`" in diamond.done.stderr


def test_a_value_edited_before_it_is_published_is_not():
    step(PIPELINES, "outer")
    result_files("outer/again.join", "sum.json")[0].write_text("0")
    assert "changed" in run(PIPELINES, "task", "publish", "--store", "s", "outer", code=3).stderr


def test_one_parameter_cannot_have_two_defaults():
    step(PIPELINES, "two_defaults")
    assert (
        "different defaults"
        in step(PIPELINES, "two_defaults", code=2, env={"TEST_BONUS": 1}).stderr
    )


def test_the_results_of_a_map_do_not_go_under_a_misleading_extension():
    assert (
        "their format is json" in step(PIPELINES, "fan", "--n=1", "--out=list=a.txt", code=2).stderr
    )
    step(PIPELINES, "fan", "--n=1", "--out=list=a.json")
    assert Path("a.json").read_text() == "[200]\n"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_task_outlives_an_interrupted_runner(diamond, orders, how):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # An ignored one is inherited.
    for name in ("left", "right"):
        orders.give(name, "hang-once")
    with start(PIPELINES, "run", "diamond", "--store", "s", "--jobs", "2") as runner:
        children = [eventually(lambda n=name: orders.processes(n))[0] for name in ("left", "right")]
        eventually(lambda: not (orders.folder / "left").exists())
        eventually(lambda: not (orders.folder / "right").exists())
        runner.send_signal(how)
        assert runner.wait() == (-how if how == signal.SIGKILL else 1)
    eventually(lambda: not any(map(is_alive, children)), seconds=20)
    orders.take_ran()
    assert diamond() == ["left", "right"]


def test_an_input_edited_during_the_run_is_not_recorded(diamond, orders):
    orders.give("top", "hang")
    with start(PIPELINES, "run", "diamond", "--store", "s") as runner:
        eventually(lambda: orders.processes("top"))
        Path("s/x.json").write_text("5")
        orders.withdraw("top")
        assert "changed while the pipeline ran" in runner.communicate()[1]
    assert runner.returncode == 3


def test_two_runs_on_one_store_each_get_their_own_result(diamond):
    runs = {y: start(PIPELINES, "run", "diamond", "--store", "s", "--y", y) for y in range(4)}
    for y, runner in runs.items():
        assert runner.communicate()[0] == f"result: {104 + y}\nleft: {2 + y}\n"
    assert stored("result") == stored("left") + 102


def test_a_terminal_gets_a_live_status_line_and_a_closing_table(diamond):
    ours, theirs = pty.openpty()
    command = [PIPELINES, "run", "diamond", "--store", "s"]
    subprocess.run(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}, check=True)
    os.write(theirs, b"END")
    seen = b""
    while not seen.endswith(b"END"):
        seen += os.read(ours, 4096)
    assert b"\r[0/4] top (0 s)" in seen
    assert b"\njoin   done " in seen


def test_a_run_leaves_a_record(diamond):
    diamond("--label", "who=a b", "--y", "4.0")
    (record,) = records("diamond")
    assert (record["labels"], record["parameters"]) == ({"who": "a b"}, {"y": 4})
    assert record["outcome"] == "done"
    assert "diamond/top/sum" in run(PIPELINES, "show", "--store", "s").stdout


def test_a_pipeline_can_be_a_task():
    assert step(PIPELINES, "outer").stdout == "result: 326\n"


def test_steps_are_wired_by_their_names():
    step(PIPELINES, "by_name", "--seed", "3")
    assert (stored("x"), stored("result")) == (12, 136)
    assert "parameter `seed`: no value was given" in step(PIPELINES, "disagreeing", code=2).stderr


def test_two_hundred_tasks_run():
    assert step(PIPELINES, "long_chain").stdout == f"result: {sum(range(200))}\n"


@pytest.mark.parametrize("n", [0, 11])
def test_a_map_runs_over_a_list_known_only_at_run_time(n):
    step(PIPELINES, "fan", "--n", n)
    assert stored("list") == [5 * i + 200 for i in range(n)]
    assert stored("sum") == sum(2 * i + 100 for i in range(n))
    assert stored("literal") == [-2, -4]


@pytest.fixture
def four_parts():
    os.mkdir("s/x")
    for i in range(4):
        np.save(f"s/x/{i}.npy", np.full((i + 1, 2), float(i)))
    return np.concatenate([np.load(f"s/x/{i}.npy") for i in range(4)])


def test_a_map_redoes_only_the_missing_or_changed_parts(orders, four_parts):
    orders.give("2", "crash")
    assert "task `negate[2.npy]` was killed" in step(PIPELINES, "negated", code=1).stderr
    assert orders.take_ran() == ["0", "1", "2", "3"]
    orders.withdraw("2")
    step(PIPELINES, "negated", "--resume")
    assert orders.take_ran() == ["2"]
    assert np.array_equal(np.load("s/whole.npy"), -four_parts)
    np.save("s/x/1.npy", np.full((2, 2), 7.0))
    step(PIPELINES, "negated", "--resume")
    assert orders.take_ran() == ["7"]
    assert np.load("s/y.parts/1.npy")[0, 0] == -7


def test_a_map_runs_over_a_list_of_tensors(four_parts):
    step(PIPELINES, "listed")
    assert np.load("s/y.parts/part.000003.npy").tolist() == [[-3, -3]] * 4


def test_the_drawings_keep_users_text_as_text():
    svg = run("dot", "-Tsvg", input=run(PIPELINES, "export", "dot", "options").stdout).stdout
    assert r"second \&quot;&lt;b&gt;\\ #1" in svg
    mermaid = run(PIPELINES, "export", "mermaid", "options").stdout
    assert "#60;b#62;" in mermaid
    assert "t0 -.-> t1" in mermaid
    assert 't0 -> t2 [label="sum as y: int"]' in run(PIPELINES, "export", "dot", "diamond").stdout


def test_the_penguins_pipeline_learns_and_resumes():
    def ran(*flags):
        step(PENGUINS, "tune", "--penguins", penguins_csv(), *flags)
        return [task["name"] for task in records("tune")[-1]["tasks"] if task["outcome"] == "done"]

    assert len(ran()) == 7
    assert stored("accuracy") > 0.9
    assert ran() == []
    assert ran("--epochs", "50") == ["train-0", "train-1", "train-2", "choose", "evaluate"]
