"""Maps with .allow_failures, and the names of a cross's elements."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
import stepbind
from long_jobs import give_texts, records
from support import LONG_JOBS, eventually, run, start, step, stored, write_files

BOTH = pytest.mark.parametrize("name", ["gappy", "gappy_batches"])


@pytest.fixture(autouse=True)
def texts():
    give_texts("a", "bb", "ccc", "dddd")


@BOTH
@pytest.mark.parametrize(
    ("order", "what"),
    [
        ("throw", "ordered to fail"),
        ("bad-input", "ordered to refuse"),
        ("crash", "was killed by signal 9 (Killed)"),
        ("exit", "failed with exit status 1"),
        ("hang", "timed out after 3.00 s"),
    ],
)
def test_a_failed_element_leaves_a_gap_and_is_tried_again(name, order, what, orders):
    orders.give("bb", order)
    assert f"  measure[1]: {what}\n" in step(LONG_JOBS, name, "--quiet").stderr
    assert (stored("lengths"), stored("negated")) == ([1, None, 3, 4], [-1, 0, -3, -4])
    assert (stored("total"), Path("orders/status.txt").read_text()) == (1008, "measure[1] 1")
    (record,) = records()
    assert (record["outcome"], record["tasks"][0]["outcome"]) == ("gaps", "gaps")
    assert record["tasks"][0]["failed_elements"] == {"measure[1]": what}

    orders.withdraw("bb")
    orders.take_ran()
    step(LONG_JOBS, name, "--check", code=5)
    step(LONG_JOBS, name)
    assert (orders.take_ran(), stored("total"), records()[0]["outcome"]) == (
        ["bb", "sum"],
        10,
        "done",
    )
    assert f"measure[1]: {what}" in run(LONG_JOBS, "runs", "show", record["id"], "--store=s").stdout
    run(LONG_JOBS, "runs", "restore", record["id"], "--store=s")
    assert (stored("lengths"), stored("total")) == ([1, None, 3, 4], 1008)


def test_an_element_that_fails_again_reruns_nothing_after_it(orders):
    orders.give("a", "throw")
    step(LONG_JOBS, "gappy")
    orders.take_ran()
    step(LONG_JOBS, "gappy")
    assert (orders.take_ran(), records()[0]["outcome"]) == (["a"], "gaps")
    shown = run(LONG_JOBS, "show", "gappy/measure/length", "--store=s").stdout
    assert shown.splitlines()[:2] == ["0: failed", "1: 2"]


@BOTH
def test_one_more_than_is_allowed_fails_the_run_and_equal_elements_each_count(name, orders):
    orders.give("a", "throw")
    give_texts("a", "bb", "a")
    step(LONG_JOBS, name)
    assert stored("lengths") == [None, 2, None]
    give_texts("a", "a", "bb", "a")
    said = step(LONG_JOBS, name, code=1).stderr
    assert "3 elements of `measure` have failed, and its .allow_failures is 2" in said
    assert stored("lengths") == [None, 2, None]


@BOTH
def test_a_bad_input_that_all_share_leaves_no_gaps(name):
    give_texts("a", "bb")
    Path("s/weights.json").write_text("[oops]")
    assert "input `weights`" in step(LONG_JOBS, name, code=3).stderr
    assert not Path("s/lengths.json").exists()


def test_a_shared_input_that_a_checkpoint_finds_changed_leaves_no_gaps(orders):
    Path("s/seed.json").write_text("7")
    orders.give("epoch2", "hang")
    running = start(LONG_JOBS, "run", "--store=s", "trainings", "--jobs=2")
    eventually(lambda: len(orders.processes("epoch2")) == 2)
    Path("s/seed.json").write_text("88")
    orders.withdraw("epoch2")
    running.communicate()
    assert running.returncode == 3 and not Path("s/weights.parts").exists()


def test_a_job_that_someone_ends_leaves_no_gap(orders):
    orders.give("bb", "hang")
    running = start(LONG_JOBS, "run", "--store", "s", "gappy")
    os.kill(eventually(lambda: orders.processes("bb"))[0], signal.SIGTERM)
    running.communicate()
    assert running.returncode == 1 and not Path("s/lengths.json").exists()


def test_only_keeps_the_other_gaps_and_allows_no_failure(orders):
    orders.give("a", "throw")
    orders.give("bb", "throw")
    step(LONG_JOBS, "gappy")
    step(LONG_JOBS, "gappy", "--only", "measure[1]", code=1)
    orders.withdraw("bb")
    step(LONG_JOBS, "gappy", "--only", "measure[1]")
    assert step(LONG_JOBS, "gappy", "--only", "sum").stdout.endswith("total: 1009\n")


def test_in_a_mapped_pipeline_a_failed_element_goes_no_further(orders):
    orders.give("twice1", "throw")
    orders.give("fill6", "crash")
    made = stepbind.Program(LONG_JOBS, store="s").run("chains")
    assert [name for name in orders.take_ran() if "fill" in name] == ["fill4", "fill6", "fill8"]
    for tensors in (made.outputs["tensors"], stepbind.load("s", "tensors")):
        assert [None if one is None else one[0] for one in tensors] == [None, 4, None, 8]
    assert [list(task["failed_elements"]) for task in made.record["tasks"]] == [
        ["each.twice[0]"],
        ["each.fill[2]"],
    ]
    orders.give("fill8", "throw")
    assert "3 elements" in step(LONG_JOBS, "chains", "--force", code=1).stderr


def test_a_file_that_cannot_be_read_leaves_a_gap():
    Path("arrays").mkdir()
    for name in "abcd":
        np.save(f"arrays/{name}.npy", np.array([1.0]))
    Path("arrays/b.npy").write_bytes(b"torn")
    Path("arrays/c.npy").chmod(0)
    # Root reads any file, unless it is in a user namespace that has no ids.
    words = ["unshare", "--user", LONG_JOBS, "run", "--store=s", "firsts", "--arrays=arrays/*"]
    said = run(*words).stderr
    assert "first[b.npy]: " in said and "Permission denied" in said
    assert stored("firsts") == [1, None, None, 1]


def test_a_gap_among_files_never_passes_for_a_file(orders):
    write_files("notes/a.txt", "notes/b.txt", "notes/c.txt")
    orders.give("b", "throw")
    step(LONG_JOBS, "copies", "--notes=notes")
    assert [one and one.name for one in stepbind.load("s", "copies")] == ["a.txt", None, "c.txt"]
    assert step(LONG_JOBS, "count_present").stdout == "count: 2\n"
    step(LONG_JOBS, "copies", "--notes=notes", "--out=copies=out")
    for flags in ([], ["--copies=out"], ["--copies=out/[a-c]*"]):
        assert "the gap that a failed" in step(LONG_JOBS, "count_files", *flags, code=3).stderr


def test_a_broken_link_in_a_folder_leaves_a_gap_and_a_mistyped_folder_does_not():
    write_files("notes/a.txt")
    Path("notes/b.txt").symlink_to("gone")
    assert "copy[b.txt]: " in step(LONG_JOBS, "copies", "--notes=notes").stderr
    for words in (["--notes=nots"], ["--notes=notes/b.txt"], ["--notes=notes/a*", "--notes=nots"]):
        step(LONG_JOBS, "copies", *words, code=3)


def test_the_elements_of_a_cross_go_by_their_values(orders):
    name = "cv[cost=10,solver=sgd,token#0,tuning#0]"
    orders.give("trial10", "throw")
    said = step(LONG_JOBS, "grid", "--costs", "[0.5, 10]", code=1).stderr
    assert f"task `{name}` failed" in said
    assert Path("s/.stepbind/logs/grid/cv.cost=0.5,solver=adam,token#0,tuning#0.log").exists()
    orders.withdraw("trial10")
    for element in (name, "cv[3]"):
        done = step(LONG_JOBS, "grid", "--costs", "[0.5, 10]", "--only", element)
        assert done.stdout.endswith("score: 18.0\n")
    step(LONG_JOBS, "grid", "--costs", "[10, 10]")
    shown = run(LONG_JOBS, "show", "grid/cv/score", "--store=s").stdout
    assert shown.splitlines()[2] == "cost=10#1,solver=adam,token#0,tuning#0: 17.0"
