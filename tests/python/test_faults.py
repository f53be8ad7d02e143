"""Fails every file-system call of a commit and of its recovery in turn, and runs many at once."""

import errno
import json
import os
import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from faults import FAULTS, calls_of, each_fault, injected
from long_jobs import trained
from support import LONG_JOBS, RESULTS, ROOT, STEPS, run, step, stored

OLD, NEW = "1\n", "2\n"
USED = ("", ".json", ".txt", ".md", ".npy", ".parts")  # The extensions of the values.


@pytest.fixture(autouse=True)
def in_memory(monkeypatch):
    """Thousands of runs are much quicker on tmpfs, and make the same calls."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        monkeypatch.chdir(folder)
        monkeypatch.setenv("TMPDIR", folder)
        write(1)
        yield


def write(generation, program=STEPS, **options):
    return run(
        program,
        "run",
        "write_set",
        "--store",
        Path("s").resolve(),
        "--generation",
        generation,
        **options,
    )


def read(**options):
    return run(STEPS, "run", "read_set", "--store", Path("s").resolve(), **options)


def assert_swept(call=("", "")):
    write(3)
    assert sorted(os.listdir("s")) == [
        ".stepbind",
        "array.npy",
        "note.md",
        "number.json",
        "parts.parts",
        "tree",
    ]
    if "/names" in call[1]:  # With no record of it, an old value may be someone's own file.
        shutil.rmtree("s/.stepbind/displaced", ignore_errors=True)
    assert sorted(os.listdir("s/.stepbind")) == ["names", "staging", "version"]
    assert os.listdir("s/.stepbind/staging") == []


def test_a_fault_at_any_call_of_a_commit_leaves_all_old_or_all_new(capsys):
    outcomes = {OLD: 0, NEW: 0}
    for call, fault, done in each_fault(lambda **options: write(2, **options)):
        seen = read().stdout
        assert seen in (OLD, NEW), (call, fault)
        assert done.returncode in ((-9,) if fault == "kill" else (0, 1, 4)), (call, fault)
        assert done.returncode != 0 or seen == NEW, (call, fault)
        # No kernel interrupts mmap, so that one is not retried.
        passes = fault in ("short", errno.EINTR) and call[0] != "mmap"
        assert done.returncode == 0 or not passes, (call, done.stderr)
        outcomes[seen] += 1
        assert_swept(call)
    assert min(outcomes.values()) > 100
    with capsys.disabled():
        print(f"\ncommit: {sum(outcomes.values())} faults")


@pytest.mark.parametrize("new_file", ["new.txt", "new.md"], ids=["same format", "another"])
def test_a_fault_at_any_call_of_a_lone_outputs_commit_leaves_it_old_or_new(new_file, capsys):
    def save(name, **options):
        return run(STEPS, "run", "file", "--store", Path("s").resolve(), "--x", name, **options)

    Path("old.txt").write_text(OLD)
    Path(new_file).write_text(NEW)
    save("old.txt")
    outcomes = {OLD: 0, NEW: 0}
    for call, fault, done in each_fault(lambda **options: save(new_file, **options)):
        seen = run(STEPS, "show", "--store", "s", "y").stdout
        assert seen == NEW or (seen == OLD and done.returncode != 0), (call, fault)
        outcomes[seen] += 1
    assert min(outcomes.values()) > 10
    with capsys.disabled():
        print(f"\none output: {sum(outcomes.values())} faults")


def test_a_lone_output_is_synced_and_then_renamed_and_then_its_folder_is_synced():
    Path("x.json").write_text(NEW)
    store = Path("s").resolve()
    run(STEPS, "run", "number", "--store", store, "--x", "x.json", env=injected(FAULT_LOG="calls"))
    calls = [line.split("\t") for line in Path("calls").read_text().splitlines()]
    staged = next(call[1] for call in calls if call[0] == "write")
    assert [call for call in calls if call[0] in ("fsync", "rename")] == [
        ["fsync", staged, ""],
        ["fsync", f"{store}/.stepbind", ""],
        ["rename", staged, f"{store}/y.json"],
        ["fsync", str(store), ""],
    ]


@pytest.mark.parametrize("renames_done", [1, 4])
def test_a_fault_at_any_call_of_a_recovery_loses_nothing(renames_done, capsys):
    calls = calls_of(lambda **options: write(2, **options))
    decided = next(i for i, call in enumerate(calls) if call[2].endswith("commit.json"))
    renames = [i for i in range(decided, len(calls)) if calls[i][0] == "rename"]
    write(2, code=-9, env=injected(FAULT_AT=renames[renames_done] + 1, FAULT="kill"))
    assert Path("s/.stepbind/commit.json").exists()
    count = 0

    def faults_at(call):
        """Nothing changes between the looks for each other format, so one fault will do."""
        is_a_look = call[0] == "stat" and Path(call[1]).parent.name == "s"
        return [errno.EIO] if is_a_look and Path(call[1]).suffix not in USED else FAULTS

    for call, fault, done in each_fault(read, faults_at):
        # The step's own std::ifstream reports a failed read as -1.
        assert done.returncode != 0 or done.stdout in (NEW, "-1\n" + NEW), (call, fault)
        assert read().stdout == NEW, (call, fault)
        assert_swept(call)
        count += 1
    with capsys.disabled():
        print(f"\nrecovery: {count} faults")


def check_order_of_syncs(calls):
    """Everything staged is synced before the record is published, the record before any value
    moves, and the values before the record goes."""
    root = str(Path("s").resolve())
    decided = next(i for i, call in enumerate(calls) if call[2].endswith(".stepbind/commit.json"))
    staging = os.path.dirname(calls[decided][1])
    moves = [i for i in range(decided + 1, len(calls)) if calls[i][0] == "rename"]
    forgotten = next(i for i, call in enumerate(calls) if call[:2] == ["unlink", calls[decided][2]])

    def synced(start, end):
        return {call[1] for call in calls[start:end] if call[0] == "fsync"}

    changed = {
        path: i
        for i, call in enumerate(calls[:decided])
        for path in call[1:]
        if call[0] in ("create", "write", "mkdir", "link", "rename")
    }
    needed = {staging, os.path.dirname(staging), calls[decided][1]}
    for _, staged, final in (calls[i] for i in moves):
        if staged.startswith(staging):
            needed |= {
                staged + str(path)[len(final) :] for path in [final, *Path(final).rglob("*")]
            }
    assert len(needed) > 14
    for path in needed:
        assert path in synced(changed.get(path, 0), decided), f"{path} is published unsynced"
    assert f"{root}/.stepbind" in synced(decided, moves[0]), (
        "values move before the record is synced"
    )
    assert root in synced(moves[-1], forgotten), "the record goes before the values are synced"


def logged_commit(program):
    write(2, program, env=injected(FAULT_LOG="calls"))
    return [line.split("\t") for line in Path("calls").read_text().splitlines()]


def test_data_is_synced_before_the_record_that_publishes_it():
    calls = logged_commit(STEPS)
    check_order_of_syncs(calls)
    # The check has teeth: it misses no sync that is left out.
    for i in [i for i, call in enumerate(calls) if call[0] == "fsync"]:
        with pytest.raises(AssertionError, match="synced"):
            check_order_of_syncs(calls[:i] + calls[i + 1 :])


def test_eight_writers_and_eight_readers_never_see_a_mixed_set():
    def keep_writing(writer):
        for i in range(25):
            write(100 * writer + i)

    def keep_reading():
        return [read().stdout for _ in range(50)]

    with ThreadPoolExecutor(16) as pool:
        writers = [pool.submit(keep_writing, writer) for writer in range(8)]
        readers = [pool.submit(keep_reading) for _ in range(8)]
    seen = [text for reader in readers for text in reader.result()]
    assert [writer.result() for writer in writers] == [None] * 8
    assert all(re.fullmatch(r"\d+\n", text) for text in seen)
    assert len(set(seen)) > 1
    assert_swept()


def test_a_read_only_store_can_be_read_even_with_a_commit_unfinished():
    script = 'mount --bind s s && mount -o remount,ro,bind s && exec "$0" run read_set --store s'
    read_only = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, STEPS]
    assert run(*read_only).stdout == OLD
    calls = calls_of(lambda **options: write(2, **options))
    last_move = max(i for i, call in enumerate(calls) if call[0] == "rename")
    write(2, code=-9, env=injected(FAULT_AT=last_move + 1, FAULT="kill"))
    assert run(*read_only).stdout == NEW
    assert Path("s/.stepbind/commit.json").exists()


@pytest.mark.parametrize("call", ["symlink", "link", "fchmod", "fallocate", "mmap"])
def test_a_file_system_that_refuses_a_call_still_holds_a_store(call):
    poor = {"env": injected(FAULT_REFUSE=call)}
    Path("tool.sh").write_text("true")
    os.chmod("tool.sh", 0o755)
    np.save("x.npy", np.ones(1 << 21))
    for generation in (2, 3):
        assert write(generation, **poor).stderr == ""
        assert read(**poor).stdout == f"{generation}\n"
    assert_swept()
    step(STEPS, "file", "--x", "tool.sh", **poor)
    assert os.stat("s/y.sh").st_mode & 0o100
    for by in (2, 3, 2):
        done = step(RESULTS, "training", "--x", "x.npy", "--by", by, **poor)
        assert np.load("s/model.npy")[-1] == by
    assert "train: cached" in done.stderr


@pytest.mark.parametrize("call", ["rename folder", "flock"])
def test_a_file_system_that_cannot_commit_is_refused_and_takes_out_paths(call):
    poor = {"env": injected(FAULT_REFUSE=call)}
    assert ("flock" if call == "flock" else "cannot rename folders") in write(
        2, code=4, **poor
    ).stderr
    assert read().stdout == OLD
    assert_swept()

    outs = [f"--out={port}=out/{port}" for port in ("number", "note", "array", "tree", "parts")]
    if call == "rename folder":
        assert (
            "add --overwrite"
            in step(STEPS, "write_set", "--generation=4", *outs, code=4, **poor).stderr
        )
        assert os.listdir("out") == []
    for generation in (5, 6):
        step(STEPS, "write_set", "--generation", generation, "--overwrite", *outs, **poor)
        assert Path("out/tree/deep/b").read_text() == str(generation)
    assert sorted(os.listdir("out")) == ["array", "note", "number", "parts", "tree"]


def test_a_commit_that_can_never_be_finished_here_says_what_to_do():
    shutil.rmtree("s")
    shutil.copytree(ROOT / "tests/runtime/store/version-1", "s", symlinks=True)
    refusal = write(3, code=4, env=injected(FAULT_REFUSE="rename folder")).stderr
    assert "copy the whole store to a file system that allows it" in refusal
    assert read().stdout == NEW


def test_a_retry_on_a_nearly_full_disk_sweeps_what_the_killed_attempt_left():
    fill = [STEPS, "run", "fill", "--store", "small/s", "--size", 10 << 20]
    os.mkdir("small")
    run(*fill, env=injected(FAULT_LOG="calls"))
    calls = Path("calls").read_text().splitlines()
    allocated = next(i for i, call in enumerate(calls, 1) if call.startswith("mmap"))
    script = f"""mount -t tmpfs -o size=16m tmpfs small
        LD_PRELOAD={injected()["LD_PRELOAD"]} FAULT_AT={allocated} FAULT=kill "$@"
        du -sm small && "$@" >/dev/null"""
    done = run("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *fill)
    assert int(done.stdout.split()[0]) >= 10


def test_out_reaches_another_file_system(tmp_path):
    assert os.stat(tmp_path).st_dev != os.stat(".").st_dev
    outs = [f"--out={port}={tmp_path}/new/{port}" for port in ("array", "parts", "tree")]
    step(STEPS, "write_set", "--generation", 5, *outs)
    assert np.load(tmp_path / "new/array")[-1] == np.load(tmp_path / "new/parts/1.npy")[0] == 5
    assert sorted(os.listdir(tmp_path / "new")) == ["array", "parts", "tree"]


def test_a_recorded_name_loads_without_listing_a_large_folder():
    for number in range(1000):
        Path(f"s/other-{number}").touch()
    assert not [
        call for call in calls_of(read) if call[:2] == ["opendir", str(Path("s").resolve())]
    ]


def test_a_commit_record_cannot_reach_outside_the_store():
    Path("outside.json").write_text("9")
    Path("s/.stepbind/commit.json").write_text(
        '{"workspace": "../../..", "values": {"number": "outside.json"}}'
    )
    assert "is not a file's name" in read(code=3).stderr
    assert Path("outside.json").exists()


def test_a_store_of_format_version_1_opens():
    shutil.rmtree("s")
    shutil.copytree(ROOT / "tests/runtime/store/version-1", "s", symlinks=True)
    assert Path("s/.stepbind/commit.json").exists()
    assert read().stdout == NEW
    step(STEPS, "rich", "--x", "s/rich.bundle", "--out", "y=s/y.json")
    assert stored("y") == {
        "names": {"1": "é"},
        "day": "2024-02-29",
        "at": "2024-01-02T03:04:05.678901Z",
        "took": "PT1.500S",
        "grid": [[1, 2]],
        "raw": [0, 255],
    }
    assert run(STEPS, "show", "--store", "s", "diamond/top/sum").stdout == "2\n"


@pytest.mark.parametrize("is_job", [False, True], ids=["lone step", "job"])
def test_after_a_kill_at_any_call_of_a_checkpoint_the_result_is_the_same(is_job, orders, capsys):
    """It starts from a checkpoint, so restoring one and replacing one are both covered."""
    store = Path("s").resolve()
    Path("s/seed.json").write_text("7")
    words = ["--store", store, "training" if is_job else "train", "--epochs", 3 if is_job else 2]
    # The library is part of the program's code, so every run needs it.
    program = partial(run, LONG_JOBS, env=injected())
    program("run", *words[2:], "--store=whole", "--seed=s/seed.json")
    orders.give("epoch1", "crash")
    program("run", *words, code=None)
    orders.withdraw("epoch1")
    if is_job:
        (job,) = json.loads(program("task", "plan", *words, "--task=train").stdout)

    def train(**options):
        orders.take_ran()
        # Sweeping what a killed step left would add calls.
        shutil.rmtree(f"stepbind-work-{os.geteuid()}", ignore_errors=True)
        if is_job:
            return program("task", "run", input=job["job"], **options)
        return program("run", *words, **options)

    def faults_at(call):
        is_of_a_checkpoint = "/checkpoints" in call[1] + call[2]
        return (["kill"] if is_job else ["kill", errno.ENOSPC]) * is_of_a_checkpoint

    kills = 0
    for call, fault, done in each_fault(train, faults_at):
        was_kept = "its checkpoint cannot be restored" in done.stderr
        assert done.returncode == (-9 if fault == "kill" else int(was_kept)), (call, done.stderr)
        if done.returncode != 0:
            kills += fault == "kill"
            ran_before, was_stored = orders.take_ran(), Path("s/weights.npy").exists()
            said = program("run", *words).stderr
            assert "warning" not in said, call
            lost = set(orders.take_ran()) & {"epoch0", *ran_before[:-1]}
            assert was_stored or not lost, call
        assert trained() == trained("whole"), (call, fault)
    assert kills > 100
    with capsys.disabled():
        print(f"\ncheckpoints: {kills} kills")


def test_a_full_disk_while_a_checkpoint_is_saved_keeps_the_one_before(orders):
    Path("s/seed.json").write_text("7")
    program = partial(run, LONG_JOBS, "run", "--store", Path("s").resolve(), "train", "--epochs", 3)
    orders.give("epoch1", "crash")
    program(code=None, env=injected())
    orders.withdraw("epoch1")

    def save_one_and_crash(**options):
        orders.give("epoch2", "crash")
        shutil.rmtree(f"stepbind-work-{os.geteuid()}", ignore_errors=True)
        return program(**{**options, "code": None})

    unsaved = 0
    for call, _, done in each_fault(
        save_one_and_crash, lambda call: [errno.ENOSPC] * ("/checkpoints" in call[1] + call[2])
    ):
        if "a checkpoint was not saved" in done.stderr:
            unsaved += 1
            orders.withdraw("epoch2")
            orders.take_ran()
            program(env=injected())
            assert "epoch0" not in orders.take_ran(), call
    assert unsaved > 20
