"""Fails every file-system call in turn, of a job that fills the cache, a batch, a plan that
draws on the cache, the move from the last release's layout, and `gc`."""

import errno
import json
import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from faults import each_fault, injected
from support import RESULTS, ROOT, built, result_files, run, stored

# Inside the store's folder, so that it is put back with the store after each fault.
CACHES = pytest.mark.parametrize("cache", [[], ["--cache", "s/.shared"]], ids=["own", "shared"])


@pytest.fixture(autouse=True)
def in_memory(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        monkeypatch.chdir(folder)
        os.mkdir("s")
        np.save("s/x.npy", np.ones(3))
        yield


def command(*words, env=None, **options):
    """The library is always loaded, since it counts as part of the program's code."""
    return run(RESULTS, *words, "--store", "s", env=env or injected(), **options)


def train(by, cache):
    """Checks the result, and returns whether the step ran."""
    done = command("run", "training", "--by", by, *cache)
    assert (np.load("s/model.npy").tolist(), stored("figures")["loss"]) == ([by] * 3, 1 / by)
    return "train: running" in done.stderr


def plan(by, cache, **options):
    return command("task", "plan", "--task", "train", "training", "--by", by, *cache, **options)


def is_about_cache(call):
    return "/.shared" in call[1] + call[2]


def faults_at(call):
    """A kill is tried only where it leaves a new state. The store's own calls have a suite too."""
    changes = call[0] in ("create", "write", "mkdir", "link", "rename", "unlink")
    is_ours = is_about_cache(call) or any(
        name in call[1] for name in ("/digests", "/runs", "/results-v2")
    )
    fails = is_ours or (call[0] in ("open", "link", "rename") and "version" not in call[1])
    return ["kill"] * changes + [errno.EIO] * fails + [errno.ENOSPC] * (changes and is_ours)


def faults_in(action):
    return each_fault(action, faults_at)


def is_stored_by_the_job():
    """If it is, then all its outputs are."""
    shown = command("show", "training/train/figures", code=None)
    if shown.returncode == 0:
        (model,) = result_files("training/train", "model.npy")
        assert (json.loads(shown.stdout)["loss"], np.load(model).tolist()) == (1 / 4, [4] * 3)
    return shown.returncode == 0


def exit_code_for(call):
    """Reading the program itself, reading the input, or else storing."""
    return {"exe": 1, "x.txt": 3, "x.npy": 3}.get(os.path.basename(call[1]), 4)


def report(capsys, what, outcomes):
    with capsys.disabled():
        print(f"\n{what}: {outcomes.total()} faults")


@CACHES
def test_a_fault_in_a_job_leaves_its_result_whole_or_absent(cache, capsys):
    train(2, cache)
    (entry,) = json.loads(plan(4, cache).stdout)
    outcomes = Counter()
    for call, fault, done in faults_in(
        lambda **rest: command("task", "run", input=entry["job"], **rest)
    ):
        assert is_stored_by_the_job() or done.returncode != 0, (call, fault)
        if fault == "kill":
            assert done.returncode == -9, call
        elif done.returncode != 0:
            assert not is_about_cache(call), (call, done.stderr)
            assert done.returncode == exit_code_for(call), (call, done.stderr)
            assert re.match(f"train: .*{os.strerror(fault)}", done.stderr), (call, done.stderr)
        # Going back first means that the new result can come only from the cache.
        assert not train(2, cache), (call, fault)
        outcomes[train(4, cache)] += 1
    assert min(outcomes[True], outcomes[False]) > 10
    report(capsys, "a job", outcomes)


@CACHES
def test_a_fault_in_a_batch_costs_only_the_element_in_progress(cache, capsys):
    Path("s/xs.json").write_text("[1, 2, 3]")
    entries = json.loads(command("task", "plan", "--task", "scale", "batched", *cache).stdout)
    jobs = "\n".join(entry["job"] for entry in entries)

    def faults_or_short_writes(call):
        return faults_at(call) + ["short"] * call[1].endswith("_results")

    outcomes = Counter()
    for call, fault, done in each_fault(
        lambda **rest: command("task", "run", "--marks", "T", input=jobs, **rest),
        faults_or_short_writes,
    ):
        shown = command("show", "batched/scale/y").stdout.splitlines()
        codes = [*map(int, re.findall(r"\x1eT end (\d)", done.stderr)), done.returncode]
        for i, code in enumerate(codes):
            assert shown[i] == f"{i}: {2 * i + 2}" or code != 0, (call, fault)
        command("run", "batched", "--quiet", *cache)
        assert (stored("ys"), stored("ranks")) == ([2, 4, 6], [0, 1, 2]), (call, fault)
        outcomes[sum("no result" in line for line in shown)] += 1
    assert outcomes.keys() == {0, 1, 2, 3}
    report(capsys, "a batch", outcomes)


def test_a_fault_in_migrating_a_map_loses_none_of_its_results(capsys):
    shutil.rmtree("s")
    shutil.copytree(ROOT / "tests/released/0.2.0/store", "s")
    shutil.rmtree("s/.stepbind/cache")  # So that the task's own are the only ones.
    Path("a.txt").write_text("x")
    Path("b.txt").write_text("yy")
    flags = ["--store", "s", "weighed", "--notes", "*.txt", "--by", 3]

    def plan_it(**rest):
        return run(built("tests/released/manual"), "task", "plan", "--task=weigh", *flags, **rest)

    def kills(call):
        return [fault for fault in faults_at(call) if fault == "kill"]

    outcomes = Counter()
    for call, fault, _ in each_fault(plan_it, kills):
        # Release 0.2.0 could not finish a commit that removes a name.
        assert not Path("s/.stepbind/commit.json").exists(), call
        outcomes[Path("s/.stepbind/values/weighed/weigh/1/_receipt.json").exists()] += 1
        assert [entry["reason"] for entry in json.loads(plan_it().stdout)] == [None] * 2, call
        sizes = [path.read_text() for path in result_files("weighed/weigh", "size.json")]
        assert sizes == ["3\n", "6\n"], (call, fault)
        assert not list(Path("s/.stepbind/values/weighed/weigh").rglob("_receipt.json")), call
    assert min(outcomes[True], outcomes[False]) > 2
    report(capsys, "a migration", outcomes)


@CACHES
def test_a_fault_in_taking_a_result_from_the_cache_loses_none(cache, capsys):
    for by in (2, 4):
        train(by, cache)
    outcomes = Counter()
    for call, fault, done in faults_in(lambda **rest: plan(2, cache, **rest)):
        assert done.returncode == 0 or fault == "kill" or not is_about_cache(call), (
            call,
            done.stderr,
        )
        assert not train(2, cache), (call, fault)
        outcomes[done.returncode == 0] += 1
    assert min(outcomes[True], outcomes[False]) > 10
    report(capsys, "a plan", outcomes)


def test_a_fault_in_gc_takes_nothing_that_it_should_keep(capsys):
    for by in (1, 2, 4):
        train(by, [])
    cache = Path("s/.stepbind/results-v2")
    outcomes = Counter()
    for call, fault, done in each_fault(
        lambda **rest: command("gc", "--keep-runs", 2, **rest),
        lambda call: faults_at(call) + [errno.ESTALE] * call[1].endswith("/_results"),
    ):
        assert np.load("s/model.npy").tolist() == [4] * 3
        outcomes[done.returncode == 0] += 1
        command("gc", "--keep-runs", 2)
        assert len(list(cache.glob("??/*"))) == 2, (call, fault)
        assert os.listdir(cache / ".staging") == [], (call, fault)
        assert not train(2, []), (call, fault)
    assert min(outcomes[True], outcomes[False]) > 10
    report(capsys, "gc", outcomes)
