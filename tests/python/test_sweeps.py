"""--sweep, --check and --dry-run --json."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
import stepbind
from long_jobs import records
from support import LONG_JOBS, eventually, run, start, step, stored


@pytest.fixture(autouse=True)
def x():
    Path("s/x.json").write_text("9")


def sweep(name, *flags, **options):
    return json.loads(step(LONG_JOBS, name, "--json", *flags, **options).stdout)


@pytest.mark.parametrize("flags", [[], ["--force"], ["--cache=shared"]])
def test_each_combination_is_a_run_and_what_they_share_runs_once(flags, orders):
    flags = [
        *flags,
        "--sweep",
        "rate=[0.1,2]",
        "--sweep",
        "tuning.depth=[2, 4]",
        "--tuning.decay=1",
    ]
    table = step(LONG_JOBS, "tuned", *flags, "--jobs=3").stdout.splitlines()
    assert orders.take_ran() == ["extract", "fit2", "fit2", "fit4", "fit4"]
    assert table[1].split()[:6] == ["id", "seconds", "outcome", "rate", "tuning.depth", "loss"]
    rows = [line.split() for line in table[2:]]
    assert [[*map(float, row[3:6])] for row in rows] == [
        [0.1, 2, 3],
        [0.1, 4, 5],
        [2, 2, 22],
        [2, 4, 24],
    ]
    assert {row[0] for row in rows} == {record["id"] for record in records()}
    assert sorted(os.listdir("s")) == [".stepbind", "x.json"]

    run(LONG_JOBS, "gc", "--store=s")
    run(LONG_JOBS, "runs", "restore", rows[2][0], "--store=s")
    assert stored("figures") == {"loss": 22}


def test_the_combinations_run_side_by_side(orders):
    orders.give("fit1", "hang")
    running = start(LONG_JOBS, "run", "--store=s", "tuned", "--sweep=rate=[1,2,3]", "--jobs=2")
    eventually(lambda: len(orders.processes("fit1")) == 2)
    running.send_signal(signal.SIGINT)
    assert "interrupted" in running.communicate()[1] and running.returncode == 1
    assert len(orders.processes("fit1")) == 2
    assert {record["outcome"] for record in records()} == {"interrupted"}


def test_a_failure_stops_only_its_combination_and_resume_goes_on(orders):
    orders.give("fit2", "throw-once")
    flag = "--sweep=tuning.depth=[1,2,3]"
    done = step(LONG_JOBS, "tuned", flag, "--json", code=1)
    assert [one["outcome"] for one in json.loads(done.stdout)] == ["done", "failed", "done"]
    assert "task `fit` failed for tuning.depth=2" in done.stderr
    assert "--only fit" in done.stderr and "--tuning.depth=2\n" in done.stderr
    orders.take_ran()
    sweep("tuned", flag, "--resume")
    assert orders.take_ran() == ["fit2"]


def test_a_shared_task_that_fails_runs_once(orders):
    orders.give("extract", "throw")
    runs = sweep("tuned", "--sweep=solver=[adam,sgd]", code=1)
    assert ([one["outcome"] for one in runs], orders.take_ran()) == (["failed"] * 2, ["extract"])


def test_a_side_effect_that_a_task_waits_for_is_its_own_combinations():
    step(LONG_JOBS, "ordered", "--n=7")
    for flags in ([], ["--resume"]):
        runs = sweep("ordered", "--sweep=n=[1,2,3]", "--jobs=3", *flags)
        assert [one["outputs"]["seen"] for one in runs] == [1, 2, 3]
    assert stored("seen") == 7
    run(LONG_JOBS, "gc", "--store=s")
    run(LONG_JOBS, "runs", "restore", records()[-1]["id"], "--store=s")
    assert "a sweep has run its step" in step(LONG_JOBS, "ordered", "--n=7", "--resume").stderr
    step(LONG_JOBS, "ordered", "--n=7", "--resume", "--check")
    assert Path("n.txt").read_text() == "7"


def test_the_results_of_earlier_sweeps_do_not_pile_up():
    def lanes():
        return len(list(Path("s/.stepbind/values").glob("tuned@*/fit/_keys")))

    sweep("tuned", "--sweep=rate=[1,2,3]")
    sweep("tuned", "--sweep=rate=[3,4]")
    assert lanes() == 2 and "@" not in run(LONG_JOBS, "show", "--store=s").stdout
    run(LONG_JOBS, "gc", "--store=s", "--keep-runs=1")
    assert lanes() == 1
    run(LONG_JOBS, "runs", "restore", records()[0]["id"], "--store=s")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--sweep=rat=[1]", "did you mean rate?"),
        ("--sweep=x=[1]", "only a parameter can be swept"),
        ("--sweep=rate=1,2", "expected a list in brackets"),
        ("--sweep=rate=[]", "a value is missing"),
        ("--sweep=rate=[1,[2]", "do not match"),
        ("--sweep=rate=[1,fast]", "parameter `rate`"),
        ("--sweep=rate=[1,1.0]", "has rate=1.0 twice"),
        ("--sweep=rate=[1] --rate=2", "given twice"),
        ("--sweep=tuning.dept=[1]", "there is no field"),
        ("--sweep=tuning.token=[hunter2]", "is a secret, or is called like one"),
        ("--sweep=rate=[1] --out=figures=f.json", "do not go together"),
    ],
)
def test_a_slip_is_refused_before_anything_runs(flags, message, orders):
    assert message in step(LONG_JOBS, "tuned", *flags.split(), code=2).stderr
    assert orders.take_ran() == []


def test_a_whole_struct_is_swept_without_showing_its_secret():
    done = step(LONG_JOBS, "tuned", '--sweep=tuning=[{"depth": 3}, {"token": "hunter2"}]')
    assert "hunter2" not in done.stdout + done.stderr + json.dumps(records())
    assert [one["metrics"]["loss"] for one in records()] == [10.5, 11.5]


def test_python_gets_a_data_frame():
    program = stepbind.Program(LONG_JOBS, store="s", quiet=True)
    frame = program.sweep(
        "tuned", {"solver": ["adam", "sgd"], "tuning.depth": range(2)}, x=1, rate=3
    )
    assert list(frame) == ["id", "seconds", "outcome", "solver", "tuning.depth", "loss", "features"]
    assert frame["loss"].tolist() == [6, 6.5, 106, 106.5]
    assert set(frame["id"]) == set(program.runs()["id"])
    with pytest.raises(stepbind.StepbindError, match="both swept and given"):
        program.sweep("tuned", {"rate": [1]}, rate=2)


def test_check_says_whether_a_run_would_change_anything(orders):
    def check(*flags, code):
        return step(LONG_JOBS, "all_pure", "--check", *flags, code=code).stdout

    assert "extract: would run, as it has not run before" in check(code=5)
    assert os.listdir("s") == ["x.json"] and orders.take_ran() == []
    step(LONG_JOBS, "all_pure")
    assert check(code=0) == "extract: cached\nfit: cached\n"
    assert "parameter `rate` changed" in check("--rate=2", code=5)
    step(LONG_JOBS, "all_pure", "--rate=2")
    assert "output `figures` would be replaced" in check(code=5)
    check("--sweep=rate=[1,2]", code=0)
    check("--sweep=rate=[1,3]", code=5)


def test_check_in_a_new_checkout_goes_by_the_shared_cache_and_by_content():
    Path("s/texts.json").write_text('["a"]')
    Path("s/weights.json").write_text("[1]")
    step(LONG_JOBS, "gappy", "--cache=shared")
    shutil.rmtree("s/.stepbind")
    Path("s/total.json").unlink()
    said = step(LONG_JOBS, "gappy", "--cache=shared", "--check").stdout
    assert "output `total` would be published" in said
    Path("s/lengths.json").write_text("[2]\n")
    step(LONG_JOBS, "gappy", "--cache=shared", "--check", code=5)


def test_a_dry_run_as_json():
    step(LONG_JOBS, "tuned")
    forecast = json.loads(step(LONG_JOBS, "tuned", "--dry-run", "--json").stdout)
    assert not forecast["up_to_date"]
    assert [(task["name"], task["would_run"], task["jobs_due"]) for task in forecast["tasks"]] == [
        ("extract", False, 0),
        ("fit", True, 1),
    ]
    assert "not pure" in forecast["tasks"][1]["verdict"]
