"""Everyday events from outside: copied stores, what a process inherits, limits and odd paths."""

import json
import os
import select
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import (
    PIPELINES,
    RESULTS,
    ROOT,
    STEPS,
    built,
    eventually,
    is_alive,
    run,
    start,
    step,
    stored,
    unsanitized,
)

GIT = "git -c user.name=t -c user.email=t@example.invalid"
COPIES = {
    "cp": "cp -rL from s",
    "zip": "(cd from && zip -qr ../s.zip .) && unzip -q s.zip -d s",
    "tar": "mkdir s && tar -ch -C from . | tar -x -C s",
    "rsync": "rsync -rq from/ s",
    "copytree": 'python3 -c \'import shutil; shutil.copytree("from", "s")\'',
    "git": f"cd from && git init -q && git add . && {GIT} commit -qm s && {GIT} clone -q . ../s",
}


def shell(script, *words, **options):
    """Runs `script` with a step or a pipeline on the store `s` as "$@"."""
    program, *rest = words
    command = [program, "run", "--store", "s", "--no-sync", *rest]
    return run("bash", "-c", script, "bash", *command, **options)


def runs():
    return json.loads(run(PIPELINES, "runs", "--store", "s", "--json").stdout)


def copy_store(how):
    os.rename("s", "from")
    run("sh", "-c", COPIES[how])


@pytest.mark.parametrize("how", COPIES)
def test_a_copy_of_a_store_reads_and_writes_as_before(how):
    step(STEPS, "write_set", "--generation", 1)
    copy_store(how)
    assert step(STEPS, "read_set").stdout == "1\n"
    for generation in (2, 3):
        assert step(STEPS, "write_set", "--generation", generation).stderr == ""
        assert step(STEPS, "read_set").stdout == f"{generation}\n"
    assert Path("s/.stepbind/version").read_bytes() == b"1\n"


@pytest.mark.parametrize("how", ["cp", "zip"])
def test_a_copy_of_a_store_of_release_0_1_0_takes_new_values(how):
    shutil.copytree(ROOT / "tests/released/0.1.0/store-gcc", "s", symlinks=True, dirs_exist_ok=True)
    copy_store(how)
    assert not Path("s/.stepbind/names/tree").is_symlink()
    for name in ("archive", "verify", "archive"):
        done = step(built("tests/released/manual"), name)
    assert done.stderr == ""


def test_a_store_that_a_copied_link_has_jammed_is_repaired():
    shutil.copytree(ROOT / "tests/runtime/store/version-1", "s", symlinks=True, dirs_exist_ok=True)
    Path("s/.stepbind/names/parts").unlink()
    shutil.copytree("s/parts.parts", "s/.stepbind/names/parts")
    step(STEPS, "write_set", "--generation", 5)
    assert step(STEPS, "read_set").stdout == "5\n"


@pytest.mark.parametrize("text", ["1\nfill: 50% (1/2)\n", "note.py has the name of an output\n"])
def test_a_stray_line_in_the_version_file_is_repaired(text):
    step(STEPS, "write_set", "--generation", 1)
    Path("s/.stepbind/version").write_text(text)
    assert step(STEPS, "read_set").stdout == "1\n"
    step(STEPS, "write_set", "--generation", 2)
    assert Path("s/.stepbind/version").read_text() == "1\n"


def test_a_stray_number_in_the_version_file_gets_advice():
    step(STEPS, "write_set", "--generation", 1)
    Path("s/.stepbind/version").write_text("42\n")
    assert "put 1 back in s/.stepbind/version" in step(STEPS, "read_set", code=3).stderr


@pytest.mark.parametrize("closed", [">&- 2>&-", "<&- >&- 2>&-", "2>&-", ""])
def test_nothing_printed_lands_in_a_file_when_streams_are_closed(orders, closed):
    orders.give("paint", "" if closed else "close")
    Path("s/note.py").write_text("moved, with a message")
    shell(f'"$@" {closed}', RESULTS, "paint")
    assert Path("s/image.png").read_text() == str(orders.processes("paint")[0])
    assert Path("s/.stepbind/version").read_text() == "1\n"


def test_an_element_that_closes_its_streams_leaves_the_next_its_log(orders):
    Path("s/xs.json").write_text("[1, 2]")
    orders.give("1", "close")
    step(RESULTS, "batched")
    assert Path("s/.stepbind/logs/batched/scale.1.log").read_text() == "a line from 2\n"


def test_a_pipeline_runs_with_its_streams_closed():
    shell('"$@" <&- >&- 2>&-', PIPELINES, "outer")
    assert stored("result") == 326


def test_an_output_to_a_closed_stream_is_not_taken_for_stored():
    Path("s/x.json").write_text("1")
    shell('"$@" >&-', STEPS, "number", "--out", "y=/dev/stdout", code=4)
    shell('"$@" <&-', STEPS, "file", "--x", "/dev/stdin", code=3)


def test_an_output_waits_for_a_stream_that_does_not_block():
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    Path("s/y.txt").write_text("text\n" * 100_000)
    with subprocess.Popen([STEPS, "show", "--store", "s", "y"], stdout=writing) as child:
        eventually(lambda: not select.select([], [writing], [], 0)[1])
        os.close(writing)
        with open(reading) as printed:
            assert len(printed.read()) == 500_000
    assert child.returncode == 0


@pytest.mark.parametrize("how", ["block", "ignore"])
def test_a_pipeline_runs_and_stops_whatever_signals_it_inherits(orders, how):
    inherited = ["env", f"--{how}-signal"]
    run(*inherited, PIPELINES, "run", "outer", "--store", "s", timeout=60)
    Path("s/x.json").write_text("1")
    for ending, code in ((signal.SIGTERM, 1), (signal.SIGKILL, -9)):
        orders.take_ran()
        orders.give("top", "hang")
        with start(*inherited, PIPELINES, "run", "diamond", "--store", "s") as runner:
            (child,) = eventually(lambda: orders.processes("top"))
            runner.send_signal(ending)
            assert runner.wait(9) == code
        eventually(lambda child=child: not is_alive(child), seconds=9)


def test_a_run_is_published_and_recorded_after_its_reader_has_gone():
    shell('set -o pipefail; "$@" 2>&1 | head -1', PIPELINES, "outer")
    assert (stored("result"), runs()[0]["outcome"]) == (326, "done")


def test_results_that_cannot_be_printed_for_want_of_space_are_an_error():
    shell('"$@" >/dev/full', PIPELINES, "outer", code=4)


@pytest.mark.parametrize("words", [["add_late"], ["add_late", "--x", "s/x"], ["late"]])
def test_a_part_loads_after_the_step_has_changed_its_working_folder(orders, words):
    os.mkdir("s/x")
    for i in range(3):
        np.save(f"s/x/{i}.npy", np.full(2, float(i)))
    orders.give("add_late", "wander")
    assert step(RESULTS, *words).stdout.endswith("total: 6.0\n")


def test_an_output_stays_private_when_the_step_has_changed_its_working_folder(orders):
    os.mkdir("s/x")
    np.save("s/x/0.npy", np.ones(2))
    step(RESULTS, "add_late")
    os.chmod("s/total.json", 0o600)
    orders.give("add_late", "wander")
    step(RESULTS, "add_late")
    assert os.stat("s/total.json").st_mode & 0o777 == 0o600


def test_more_folders_load_than_there_are_descriptors():
    Path("s/xs.json").write_text(str(list(range(150))))
    shell('ulimit -n 64; "$@"', RESULTS, "folders")
    assert stored("total") == sum(range(150))

    for i in range(1100):
        os.makedirs(f"s/all.bundle/{i}")
        Path(f"s/all.bundle/{i}/x").write_text("1")
    Path("s/all.bundle/_value.json").write_text(json.dumps([str(i) for i in range(1100)]))
    assert shell('ulimit -n 1024; "$@"', RESULTS, "add_folders").stdout == "total: 1100\n"


@unsanitized
def test_more_tensors_load_than_there_are_mappings():
    os.mkdir("s/arrays.bundle")
    np.save("s/arrays.bundle/0.npy", np.ones(8192))
    Path("s/arrays.bundle/_value.json").write_text(json.dumps(["0.npy"] * 70_000))
    step(STEPS, "total")
    assert stored("sum") == 70_000 * 8192


@unsanitized
@pytest.mark.parametrize("name", ["doubles", "any"])
def test_running_out_of_memory_while_loading_is_worth_a_retry(name):
    if name == "doubles":
        np.lib.format.open_memmap("s/x.npy", "w+", float, (1 << 26,))
    else:
        Path("s/x.json").write_text("[" + "[0]," * 3_000_000 + "0]")
    done = shell('ulimit -v 100000; "$@"', STEPS, name, code=1)
    assert f"{name}: input `x`: " in done.stderr
    assert "not enough memory" in done.stderr


@pytest.mark.parametrize("order", ["fork-throw", "fork-return"])
def test_a_child_that_a_step_forks_leaves_its_parents_work_alone(orders, order):
    orders.give("paint", order)
    done = step(RESULTS, "paint")
    assert done.stdout.count("saving") == 1
    assert ("in a child process: the child's own" in done.stderr) == (order == "fork-throw")
    assert Path("s/image.png").read_text() == str(orders.processes("paint")[0])
    assert (np.load("s/zeros.npy").size, Path("s/note.txt").read_text()) == (10_000, "kept")


def test_a_log_keeps_its_start_and_its_end(orders):
    orders.give("deploy", "flood")
    assert "  | the last line\n" in step(RESULTS, "deploying", "--v", 1, code=1).stderr
    log = Path("s/.stepbind/logs/deploying/deploy.log").read_text()
    assert 8 << 20 < len(log) < (8 << 20) + 100
    assert log.startswith("a line from deploy\n")
    assert log.endswith("x\nthe last line\ndeploy: ordered to fail\n")
    assert " bytes of this log were left out]\n" in log


def test_a_log_has_every_attempt(orders):
    Path("s/x.json").write_text("1")
    orders.give("left", "throw-once")
    step(PIPELINES, "diamond")
    assert Path("s/.stepbind/logs/diamond/left.log").read_text() == (
        "a line from left\nleft: ordered to fail\na line from left\n"
    )


@pytest.mark.parametrize(
    "url", ["gs://bucket/a", "gs:/bucket/a", "https://x.invalid/a", "file:///a"]
)
def test_a_url_is_never_a_local_path(url):
    Path("s/x.json").write_text("1")
    for words in (
        [STEPS, "run", "number", "--store", "s", "--out", f"y={url}"],
        [STEPS, "run", "number", "--x", url],
        [STEPS, "run", "params", "--params", url],
        [STEPS, "run", "params", "--store", url],
        [STEPS, "task", "put", "--store", "s", "x", url],
        [PIPELINES, "run", "outer", "--store", "s", "--out", f"result={url}"],
        [PIPELINES, "run", "outer", "--store", "s", "--cache", url],
    ):
        run(*words, code=2)
    assert os.listdir() == ["s"]
    step(STEPS, "number", "--out", "y=./gs:/a.json")


@pytest.mark.parametrize(
    ("words", "refused", "allowed"),
    [
        (["paint", "--out", "image=a{}"], [".jpg", ".JPEG", ".pic", ".pdf"], [".png", ".dat", ""]),
        (["paint", "--out", "zeros=a{}"], [".png", ".h5"], [".npy", ".bin"]),
        (["make_file", "--name", "x.jpg", "--out", "f=a{}"], [".png", ".txt"], [".jpeg", ".dat"]),
        (
            ["make_file", "--name", "x.txt", "--out", "f=a{}"],
            [".jpg", ".7z", ".d/"],
            [".csv", ".log"],
        ),
        (["make_file", "--name", "x.tar.gz", "--out", "f=a{}"], [".csv.gz"], [".tgz", ".tar.gz"]),
        (["naming", "--name", "x.csv", "--out", "f=a{}"], [".json"], [".csv", ".out"]),
    ],
)
def test_an_extension_never_promises_another_format(words, refused, allowed):
    for extension in refused + allowed:
        code = 2 if extension in refused else 0
        done = step(RESULTS, *(word.format(extension) for word in words), code=code)
        assert ("cannot be saved as" in done.stderr) == (code == 2)
        assert Path(f"a{extension}").exists() == (code == 0)


def test_a_folder_never_takes_the_place_of_an_archive():
    Path("folder").mkdir()
    Path("keep.zip").write_text("mine")
    copy = ["folder", "--x", "folder", "--out"]
    assert "cannot be saved as" in step(STEPS, *copy, "y=keep.zip", code=2).stderr
    assert Path("keep.zip").read_text() == "mine"
    step(STEPS, *copy, "y=data.parquet/")


@pytest.mark.parametrize("way", ["steps", "pipeline"])
def test_a_file_keeps_both_of_its_extensions(way):
    names = {"scan.nii.gz": "f.nii.gz", "a.tar.xz": "f.tar.xz", "v1.2.gz": "f.gz", "a.b.c": "f.c"}
    for name, kept in [*names.items(), ("scan.nii.gz", "f.nii.gz")]:
        for entry in (["make_file", "--name", name], ["name_file"]):
            step(RESULTS, *(entry if way == "steps" else ["naming", "--name", name]))
        assert (stored("called"), sorted(os.listdir("s"))) == (
            kept,
            [".stepbind", "called.json", kept],
        )
    assert run(RESULTS, "show", "--store", "s").stdout.splitlines()[1].split()[0] == "f"
    shutil.rmtree("s/.stepbind")
    assert step(RESULTS, "name_file").stdout == "called: f.nii.gz\n"


def test_a_users_archive_beside_a_value_is_left_alone():
    Path("s/f.tar.gz").write_text("mine")
    for name in ("a.txt", "a.md"):
        step(RESULTS, "make_file", "--name", name)
    assert step(RESULTS, "name_file").stdout == "called: f.md\n"
    assert Path("s/f.tar.gz").read_text() == "mine"


def test_jobs_are_counted_by_the_cores_that_the_runner_may_use():
    Path("s/x.json").write_text("1")
    said = shell(f'taskset -c {min(os.sched_getaffinity(0))} "$@"', PIPELINES, "diamond")
    assert said.stderr.index("left: done") < said.stderr.index("right: running")


def test_a_job_behind_a_wrapper_runs_and_ends_with_the_engine(orders):
    Path("wrapper").write_text(f'#!/bin/sh\n{RESULTS} "$@"\nexit $?\n')
    os.chmod("wrapper", 0o755)

    def plan(v):
        words = ["task", "plan", "--store", "s", "--task", "deploy", "deploying", "--v", v]
        Path("job").write_text(json.loads(run("./wrapper", *words).stdout)[0]["job"])

    plan(1)
    engine = ["sh", "-c", "setsid ./wrapper task run --store s --parent $$ <job; exit $?"]
    run(*engine)
    plan(2)
    orders.take_ran()
    orders.give("deploy", "hang")
    with subprocess.Popen(engine) as running:
        (child,) = eventually(lambda: orders.processes("deploy"))
        running.kill()
    eventually(lambda: not is_alive(child), seconds=20)
    gone = run(
        RESULTS, "task", "run", "--parent", running.pid, input=Path("job").read_text(), code=1
    )
    assert "that started this job is gone, or cannot be seen from here" in gone.stderr
