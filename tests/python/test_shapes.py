"""Batches, grids, maps of pipelines, conditions, last tasks and resources."""

import json
import os
import signal
import time
from pathlib import Path

import pytest
from support import SHAPES, eventually, run, start, step, stored, write_files

NAMES = list("abcdefg")


@pytest.fixture
def sizes(orders):
    write_files(*(f"in/{name}" for name in NAMES))
    return lambda *flags, **options: step(SHAPES, "sizes", "--files", "in", *flags, **options)


def test_a_batch_is_one_process_and_each_element_has_its_own_result(sizes, orders):
    sizes()
    processes = [orders.processes(name)[0] for name in NAMES]
    assert [processes.count(one) for one in processes] == [3, 3, 3, 3, 3, 3, 1]
    assert stored("sizes") == [1, 2, 3, 4, 5, 6, 7]
    orders.take_ran()
    Path("in/e").write_text("")
    sizes("--resume")
    assert (orders.take_ran(), stored("total")) == (["e", "sum"], 23)


@pytest.mark.parametrize(
    ("order", "name", "what"),
    [
        ("throw", "b", "failed with exit status 1"),
        ("throw", "c", "failed with exit status 1"),
        ("crash", "b", "was killed by signal 9"),
        ("quit", "a", "exited without storing its outputs"),
        ("hang-for-ever", "b", "timed out after 3.00 s"),
    ],
)
def test_a_failing_element_loses_no_other(sizes, orders, order, name, what):
    orders.give(name, order)
    said = sizes(code=1).stderr
    assert f"task `measure[{name}]` {what}" in said
    assert said.count("| a line from") == 1
    assert (
        f"{name}: no result\n" in run(SHAPES, "show", "--store", "s", "sizes/measure/size").stdout
    )
    assert f"| a line from {name}\n" in said
    assert orders.take_ran() == NAMES
    orders.withdraw(name)
    sizes("--resume")
    assert (orders.take_ran(), stored("total")) == ([name, "sum"], 28)


def test_only_the_element_that_failed_is_tried_again(sizes, orders):
    orders.give("c", "throw-once")
    step(SHAPES, "retried", "--files", "in")
    assert orders.take_ran() == sorted([*NAMES, "c"])


def test_the_summary_suggests_batches_only_where_they_would_help():
    write_files(*(f"in/{i}" for i in range(12)))
    wrapper = Path("slow.so")
    Path("slow.c").write_text(
        "#include <unistd.h>\n__attribute__((constructor)) void f() { usleep(50000); }"
    )
    run("gcc", "-shared", "slow.c", "-o", wrapper)
    slow = {"LD_PRELOAD": wrapper.resolve(), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    assert "`measure`; add .batch(64)" in step(SHAPES, "singly", "--files", "in", env=slow).stderr
    assert ".batch" not in step(SHAPES, "sizes", "--files", "in", env=slow).stderr


def test_the_last_argument_of_a_cross_varies_fastest(orders):
    step(SHAPES, "grid", "--ones", "[4, 5]")
    assert stored("numbers") == [14, 24, 34, 15, 25, 35]
    orders.take_ran()
    step(SHAPES, "grid", "--ones", "[6, 5]", "--resume")
    assert orders.take_ran() == ["16", "26", "36", "sum"]
    step(SHAPES, "grid", "--ones", "[]")
    assert (stored("numbers"), stored("sum")) == ([], 0)


def test_every_task_of_a_mapped_pipeline_runs_for_each_element(orders):
    step(SHAPES, "nested", "--as", "[1, 3]")
    assert stored("mapped") == [15 + 7 + 1, 35 + 7 + 3]
    assert stored("crossed") == [10 + 8, 30 + 10, 11 + 8, 31 + 10]
    assert orders.take_ran().count("seven") == 6


def notified(orders):
    return (orders.folder / "notified").read_text()


def test_a_skipped_task_leaves_no_old_output(orders):
    assert step(SHAPES, "gated", "--x", 20).stdout == "version: 20\ntwice: 20\nseen: 20\n"
    assert notified(orders) == "gated 10 20 "
    orders.take_ran()
    assert "if its condition holds" in step(SHAPES, "gated", "--x", 3, "--dry-run").stdout
    step(SHAPES, "gated", "--x", 20, "--out", "twice=old.json")
    orders.take_ran()
    done = step(SHAPES, "gated", "--x", 3, "--out", "twice=old.json")
    assert (done.stdout, orders.take_ran()) == ("seen: -1\n", ["gate", "notify"])
    assert "deploy: skipped" in done.stderr
    assert "old.json was removed" in done.stderr
    assert not Path("old.json").exists()
    assert "version" not in run(SHAPES, "show", "--store", "s").stdout
    assert notified(orders) == "gated 10 -1 "
    skipping = json.loads(run(SHAPES, "runs", "--json", "--store", "s").stdout)[0]
    assert [task["outcome"] for task in skipping["tasks"]] == [
        "done",
        "skipped",
        "skipped",
        "done",
        "done",
    ]
    run(SHAPES, "runs", "restore", skipping["id"], "--store", "s")
    assert not Path("s/twice.json").exists()
    step(SHAPES, "gated", "--x", 20)
    assert "deploy" in orders.take_ran()


def test_the_last_task_runs_whatever_failed(orders):
    step(SHAPES, "gated", "--x", 20)
    orders.give("deploy", "bad-input")
    orders.give("notify", "throw")
    step(SHAPES, "gated", "--x", 30, code=3)
    assert notified(orders) == "gated 00 -1 deploy: task `deploy` failed with exit status 3"
    assert stored("version") == 20
    orders.withdraw("deploy")
    assert "task `notify` failed" in step(SHAPES, "gated", "--x", 30, code=1).stderr


def test_the_last_task_runs_after_an_interruption(orders):
    orders.give("deploy", "hang")
    running = start(SHAPES, "run", "gated", "--x", 20, "--store", "s")
    eventually(lambda: orders.processes("deploy"))
    running.send_signal(signal.SIGINT)
    assert "interrupted" in running.communicate()[1]
    assert (running.returncode, notified(orders)) == (1, "gated 01 -1 ")


def test_an_engine_may_run_a_batched_map_one_by_one(sizes):
    for task in ("measure", "sum"):
        for entry in json.loads(
            run(SHAPES, "task", "plan", "--task", task, "sizes", "--files=in").stdout
        ):
            run(SHAPES, "task", "run", input=entry["job"])
    assert (
        json.loads(run(SHAPES, "task", "publish", "sizes", "--files=in").stdout)[1]["value"] == 28
    )


@pytest.mark.parametrize("language", ["dot", "mermaid"])
def test_the_drawings_show_the_shapes(language):
    drawn = "".join(
        run(SHAPES, "export", language, name).stdout for name in ("gated", "grid", "nested")
    )
    for text in (
        "when good",
        "notify (finally)",
        "digits (cross, batches of 4)",
        "each.seven (map)",
    ):
        assert text in drawn
    if language == "dot":
        run("dot", "-Tsvg", input=drawn)


def running_together(orders, names, count):
    """Waits for `count` of the hanging tasks, sees that no other starts, and lets them go."""

    def started():
        return [name for name in names if orders.processes(name)]

    eventually(lambda: len(started()) >= count)
    time.sleep(0.3)
    together = started()
    for name in together:
        names.remove(name)
    for name in together:
        orders.withdraw(name)
    return together


def test_a_task_starts_only_when_its_resources_fit(orders):
    names = ["whole", "half", "rest", "huge", "plain"]
    for name in names:
        orders.give(name, "hang")
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    running = start(*one_core, SHAPES, "run", "sized", "--jobs", 4, "--store", "s")
    assert running_together(orders, names, 2) == ["whole", "plain"]
    assert running_together(orders, names, 2) == ["half", "rest"]
    assert running_together(orders, names, 1) == ["huge"]
    running.communicate()
    assert running.returncode == 0


def test_each_gpu_task_sees_a_device_of_its_own(orders):
    names = ["a", "b", "c"]
    flags = ["--names", json.dumps(names), "--jobs", 3, "--store", "s"]
    for name in names:
        orders.give(name, "hang")
    running = start(SHAPES, "run", "on_gpus", *flags, env={"CUDA_VISIBLE_DEVICES": "5,GPU-7"})
    assert running_together(orders, names, 2) == ["a", "b"]
    assert running_together(orders, names, 1) == ["c"]
    running.communicate()
    assert stored("gpus") in (["5", "GPU-7", "5"], ["5", "GPU-7", "GPU-7"])
