"""A result is used only for the code and the content that it was made from."""

import json
import mmap
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from results_program import MIB, ask, bytes_read, launch, put, run_jobs, save_parts
from support import RESULTS, ROOT, built, eventually, rebuilt, run, start, step, stored, unsanitized


def test_a_map_never_mixes_two_versions_of_its_list(ran, orders):
    put("s/xs.json", [1, 2, 3, 4, 5])
    ran("scaled", "--by", 1000)
    put("s/xs.json", [1, 2, 3])
    orders.give("3", "hang")
    with launch("scaled") as runner:
        eventually(lambda: orders.processes("3"))
        put("s/xs.json", [1, 2, 3, 7, 8])
        orders.withdraw("3")
        assert runner.wait() == 0
    assert stored("ys") == [2, 4, 6]


def test_two_maps_never_see_two_versions_of_one_input(orders):
    save_parts("s/x", [1, 2])
    orders.give("deploy", "hang")
    with launch("two_maps") as runner:
        eventually(lambda: orders.processes("deploy"))
        shutil.rmtree("s/x")
        save_parts("s/x", [5, 6])
        orders.withdraw("deploy")
        assert "input `x`: x changed while the pipeline ran" in runner.communicate()[1]
    assert runner.returncode == 3
    assert not Path("s/first.parts").exists()


def test_an_engine_is_given_no_job_on_results_of_another_version():
    save_parts("s/x", [1, 2])
    for task in ("first", "between"):
        run_jobs(task, "two_maps")
    np.save("s/x/1.npy", np.full(2, 9.0))
    for words in (["plan", "--task", "second"], ["publish"]):
        refusal = run(RESULTS, "task", *words, "--store", "s", "two_maps", code=3).stderr
        assert "task `first` is not this run's, as input `x` changed" in refusal


@pytest.mark.parametrize("size", [0, MIB], ids=["small", "large"])
@pytest.mark.parametrize("way", ["rename", "link", "in place"])
def test_a_file_that_is_swapped_and_put_back_leaves_no_result(ran, orders, way, size):
    for name in ("old", "new"):
        Path(name).write_text(f"{name}\n" + " " * size)

    def become(name):
        if way == "in place":
            shutil.copyfile(name, "note.txt")
        elif way == "link":
            os.symlink(name, "draft")
            os.replace("draft", "note.txt")
        else:
            if Path("note.txt").exists():
                os.rename("note.txt", "new" if name == "old" else "old")
            os.rename(name, "note.txt")

    become("old")
    orders.give("before", "hang")
    orders.give("after", "hang")
    with launch("peeking", "--note", "note.txt") as runner:
        for moment, name in (("before", "new"), ("after", "old")):
            eventually(lambda moment=moment: orders.processes(moment))
            become(name)
            orders.withdraw(moment)
        assert runner.wait() == 3
    ran("peeking", "--note", "note.txt")
    assert stored("seen") == "note.txt: old"


def test_a_job_does_not_start_on_another_value_than_its_key_names(orders):
    put("note.txt", "one")
    (entry,) = ask("plan", "--task", "peek", "peeking", "--note", "note.txt")
    put("note.txt", "two")
    refusal = run(RESULTS, "task", "run", "--store", "s", input=entry["job"], code=3).stderr
    assert refusal.startswith("peek: input `note`: note.txt changed while the pipeline ran")
    assert orders.take_ran() == []


def test_a_job_refuses_other_code_than_planned_it(orders):
    (entry,) = ask("plan", "--task", "deploy", "deploying", "--v", "1")
    refusal = run(
        rebuilt(RESULTS), "task", "run", "--store", "s", input=entry["job"], code=3
    ).stderr
    assert refusal.startswith("deploy: the job was planned by other code")
    assert orders.take_ran() == []
    shutil.copy(RESULTS, "copy")
    run("./copy", "task", "run", "--store", "s", input=entry["job"])
    run(rebuilt(RESULTS), "task", "publish", "--store", "s", "deploying", "--v", "1", code=3)


def test_a_dry_run_says_that_the_code_changed(ran):
    ran("filled")
    assert step(rebuilt(RESULTS), "filled", "--dry-run").stdout == (
        "fill: would run, as its code changed\ntimes: would run, as its code changed\n"
    )


def test_a_result_is_withdrawn_when_its_task_starts_again(ran, orders):
    ran("deploying", "--v", 1)
    orders.give("deploy", "hang-once")
    with launch("deploying", "--v", 2) as runner:
        eventually(lambda: not (orders.folder / "deploy").exists())
        runner.kill()
    orders.take_ran()
    assert ran("deploying", "--v", 1) == ["deploy"]


def test_the_name_of_a_file_counts_only_for_a_step_that_can_see_it(ran):
    for name in ("jan.txt", "feb.txt", "feb.TXT"):
        put(name, "same")
        ran("peeking", "--note", name)
        assert stored("seen") == f"{name}: same"
    for name, jobs in (("a.json", ["1"]), ("b.json", [])):
        put(name, [1])
        assert ran("scaled", "--xs", name) == jobs


@pytest.mark.parametrize(
    "change",
    ["chmod +x in/a", "mv in/a in/b", "mkdir in/empty", "touch in/.hidden", "rm in/a; mkdir in/a"],
)
def test_all_that_a_step_can_see_of_a_folder_counts(ran, change):
    os.mkdir("in")
    Path("in/a").touch()
    ran("passing", "--folder", "in")
    os.utime("in/a", (0, 0))
    assert ran("passing", "--folder", "in") == []
    run("sh", "-c", change)
    assert ran("passing", "--folder", "in") == ["pass_folder"]


def test_an_input_that_holds_the_store_is_refused(ran):
    assert ran("passing", "--folder", ".", code=3) == []
    assert "give --store a folder outside it" in ran.done.stderr


@pytest.mark.parametrize("file", ["x.npy", "model.npy"])
def test_an_edit_to_a_remembered_file_is_noticed_though_size_and_date_stay(ran, file):
    np.save("s/x.npy", np.ones(MIB))
    ran("training")
    before = os.stat(f"s/{file}")
    with open(f"s/{file}", "r+b") as edited:
        edited.seek(-8, os.SEEK_END)
        edited.write(np.float64(5).tobytes())
    os.utime(f"s/{file}", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ran("training") == ["train"]
    assert np.load("s/model.npy")[-1] == (10 if file == "x.npy" else 2)


@pytest.mark.parametrize("medium", ["disk", "tmpfs"])
@pytest.mark.parametrize("mapped", ["before", "after"])
def test_a_write_through_a_mapping_is_noticed(ran, medium, mapped, request):
    path = Path("x.npy" if medium == "disk" else f"/dev/shm/stepbind-test-{os.getpid()}.npy")
    path = path.resolve()
    request.addfinalizer(path.unlink)
    np.save(path, np.ones(MIB))
    if mapped == "after":
        ran("training", "--x", path)
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        for value in (3, 4):
            assert memory[-8:] != np.float64(value).tobytes()  # A read comes first, as in `+=`.
            memory[-8:] = np.float64(value).tobytes()
            ran("training", "--x", path)
            assert np.load("s/model.npy")[-1] == 2 * value


@unsanitized
def test_a_resume_reads_nothing_unless_told_to_rehash(ran):
    np.save("s/x.npy", np.ones(4 * MIB))
    ran("training")
    assert bytes_read("training") < MIB
    assert bytes_read("training", "--rehash") > 64 * MIB
    assert bytes_read("training") < MIB


def test_damage_to_the_remembered_digests_changes_no_result(ran):
    np.save("s/x.npy", np.ones(MIB))
    ran("training")
    path = Path("s/.stepbind/digests/training")
    lines = path.read_text().splitlines(keepends=True)
    swapped = [a[:33] + b[33:] for a, b in zip(lines, lines[1:] + lines[:1], strict=True)]
    for damaged in ("".join(swapped), "".join(lines)[5:-5], "\0" * 100):
        path.write_text(damaged)
        assert ran("training") == []


def test_a_job_of_an_outdated_plan_has_no_effect(ran, orders):
    (entry,) = ask("plan", "--task", "deploy", "deploying", "--v", "1")
    ran("deploying", "--v", 2)
    refusal = run(RESULTS, "task", "run", input=entry["job"], code=3).stderr
    assert "its task has been planned again" in refusal
    assert ran("deploying", "--v", 2) == []


def test_a_job_that_is_overtaken_by_a_later_run_withdraws_that_runs_result(ran, orders):
    (entry,) = ask("plan", "--task", "deploy", "deploying", "--v", "1")
    Path("job").write_text(entry["job"])
    orders.give("deploy", "hang")
    with start("sh", "-c", f"exec {RESULTS} task run <job") as late:
        eventually(lambda: orders.processes("deploy"))
        late.send_signal(signal.SIGSTOP)
        orders.withdraw("deploy")
        ran("deploying", "--v", 2)
        late.send_signal(signal.SIGCONT)
        assert late.wait() == 3
    assert ran("deploying", "--v", 2) == ["deploy"]


def test_a_supervisor_retries_times_out_and_reports(orders):
    put("s/xs.json", [1, 2, 3, 4])
    for name, order in (("1", "throw-once"), ("2", "hang"), ("3", "bad-input")):
        orders.give(name, order)
    jobs = "\n".join(entry["job"] for entry in ask("plan", "--task", "scale", "supervised"))
    reports = ask("run", "--supervise", input=jobs)
    assert [(one["attempts"], one["exit_code"], one["failure"]) for one in reports] == [
        (2, 0, None),
        (2, 1, "timed out after 2.00 s"),
        (1, 3, "failed with exit status 3"),
        (1, 0, None),
    ]
    assert "a line from 3" in reports[2]["log"]
    for name in "23":
        orders.withdraw(name)
    orders.take_ran()
    assert [one["failure"] for one in ask("run", "--supervise", input=jobs)] == [None] * 4
    assert orders.take_ran() == ["2", "3"]


@pytest.mark.parametrize("writer", ["gcc", "clang"])
def test_the_tasks_of_a_version_1_store_run_once_more(writer):
    shutil.copytree(ROOT / f"tests/released/0.1.0/store-{writer}", "old", symlinks=True)
    manual = [built("tests/released/manual")]
    (old,) = json.loads(run(*manual, "runs", "--store", "old", "--json").stdout)
    assert (old["parameters"], old["outputs"], len(old["tasks"])) == ({"n": 4}, {}, 8)
    assert "task sum: done" in run(*manual, "runs", "show", old["id"], "--store", "old").stdout
    run(*manual, "runs", "restore", old["id"], "--store", "old", code=3)
    wired = [*manual, "run", "wired", "--store", "old", "--resume"]
    assert "count: would run, as an earlier release" in run(*wired, "--dry-run").stdout
    run(*wired)
    assert "count: cached" in run(*wired, "--dry-run").stdout
