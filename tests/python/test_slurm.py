"""A mapped pipeline on a real Slurm, by --on slurm, through Snakemake and through dask-jobqueue."""

import signal
import sys
from pathlib import Path

import pytest
import slurm
from conformance import check, every_case
from daemons import isolate
from engines import export, snakemake
from runners import Local, Slurm, stored_in
from support import AWKWARD, EXPORTED, LONG_JOBS, ROOT, eventually, run, start, step, stored

MANUAL = """
snakemake --executor slurm --jobs 4
"""


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with slurm.one_node():
        yield


@every_case
def test_case_of_the_conformance_table(case, orders, monkeypatch):
    check(case, Slurm(), orders, monkeypatch)


def snakemake_on_slurm(*words, **options):
    done = snakemake(
        *MANUAL.split()[1:],
        "--slurm-no-account",
        *("--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "1"),
        *("--seconds-between-status-checks", "1"),
        *words,
        **options,
    )
    return done.stdout + done.stderr


def test_snakemake_asks_for_gpus_on_one_node():
    """This node has none, so Slurm refuses the request."""
    export(EXPORTED, "snakemake", "fragile")
    said = snakemake_on_slurm("--verbose", code=1)
    request = next(line for line in said.splitlines() if "sbatch call" in line)
    assert "--gpus=1" in request and "--nodes=1" in request


def test_snakemake_is_up_to_date_though_the_nodes_have_other_libraries():
    Path("program").write_text(
        f'#!/bin/sh\ntest -z "$SLURM_JOB_ID" || export LD_PRELOAD=libz.so.1\nexec {AWKWARD} "$@"\n'
    )
    Path("program").chmod(0o755)
    export(Path("program").absolute(), "snakemake", "free_form")
    config = ("--config", "title=5", 'options={"a": "1.10 #2"}')
    snakemake_on_slurm(*config)
    assert stored_in("stepbind-store") == {"told": '{"a":"1.10 #2"}5'}
    assert "Nothing to be done" in snakemake_on_slurm(*config)


def test_snakemake_asks_slurm_for_what_each_task_needs():
    export(EXPORTED, "snakemake", "counted")
    snakemake_on_slurm(values={"count": 4, "factor": 3})
    assert stored_in("stepbind-store") == Local().run(
        EXPORTED, "counted", {"count": 4, "factor": 3}, {}
    )
    jobs = slurm.jobs("%k", "%C", "%m", "%l", "%T")  # Comment, CPUs, memory, time limit, state.
    shares = [job[1:] for job in jobs if job[0].startswith("rule_counted_times_wildcards")]
    assert shares == [("2", "615M", "5:00", "COMPLETED")] * 2
    assert [job[1:3] for job in jobs if job[0] == "rule_counted_sum"] == [("1", "510M")]


def test_dask_workers_from_slurm_have_what_the_tasks_need():
    script = ROOT / "examples/dask/on_slurm.py"
    run(sys.executable, script, EXPORTED, "counted", "127.0.0.1")
    assert stored_in("stepbind-store") == Local().run(EXPORTED, "counted", {}, {})
    workers = [job[1:] for job in slurm.jobs("%j", "%C", "%m") if job[0] == "dask-worker"]
    assert workers == [("2", f"{300 + 512}M")] * 2


def last_job():
    return max((int(job[0]) for job in slurm.jobs("%i")), default=0)


def jobs_since(first, *columns, **options):
    return sorted(job[1:] for job in slurm.jobs("%i", *columns, **options) if int(job[0]) > first)


def unfinished():
    return slurm.jobs("%i", states="pending,running,completing")


def start_on_slurm(name):
    return start(LONG_JOBS, "run", "--store=s", "--on=slurm", name)


@pytest.fixture
def full_node():
    """Returns the id of a job that has every CPU."""
    words = ["--parsable", "--cpus-per-task=8", "--output=/dev/null", "--wrap=sleep 600"]
    blocker = run("sbatch", *words).stdout.strip()
    eventually(lambda: (blocker,) in slurm.jobs("%i", states="running"))
    yield blocker
    run("scancel", blocker)
    eventually(lambda: not unfinished())


def test_each_job_asks_for_its_tasks_resources_and_a_second_run_submits_nothing(orders):
    first = last_job()
    step(LONG_JOBS, "sized", "--on", "slurm", env={"SLURM_PARTITION": "main"})
    run(LONG_JOBS, "run", "sized", "--store=local")
    assert stored_in("s") == stored_in("local")
    assert jobs_since(first, "%j", "%C", "%m", "%l", "%D") == [
        ("sum", "1", "200M", "UNLIMITED", "1"),
        ("twice[0]", "2", "287M", "4:00", "1"),
        ("twice[2]", "2", "287M", "4:00", "1"),
    ]
    assert Path("s/.stepbind/logs/sized/twice.3.log").read_text() == "a line from twice4\n"
    first = last_job()
    step(LONG_JOBS, "sized", "--on", "slurm")
    assert last_job() == first


def test_a_crash_leaves_a_gap_and_the_rest_of_its_batch_runs(orders):
    orders.give("twice1", "crash")
    assert "twice[0]: was killed by signal 9" in step(LONG_JOBS, "sized", "--on=slurm").stderr
    assert stored("doubled") == [None, 4, 6, 8]


def test_inside_an_allocation_the_jobs_are_its_steps(orders):
    for launcher in (["salloc", "--quiet"], ["srun", "--ntasks=1"]):
        first = last_job()
        words = [LONG_JOBS, "run", "--store=s", "--on=slurm", "--force", "sized"]
        run(*launcher, "--cpus-per-task=4", "--mem=1000", *words, timeout=60)
        assert (stored("total"), last_job()) == (20, first + 1)


def test_a_cancelled_job_goes_on_from_its_checkpoint(orders):
    orders.give("pause", "")
    running = start_on_slurm("counting")
    eventually(lambda: orders.processes("began"))
    run("scancel", last_job())
    assert "CANCELLED" in running.communicate()[1] and running.returncode == 1
    step(LONG_JOBS, "counting", "--on=slurm")
    assert (orders.take_ran(), stored("total")) == (["began", "went_on"], 10)


def test_a_cancelled_job_leaves_no_gap(orders):
    orders.give("twice2", "hang")
    running = start_on_slurm("sized")
    eventually(Path("s/.stepbind/logs/sized/twice.1.log").exists)
    run("scancel", "--name=twice[0]")
    running.communicate()
    assert running.returncode == 1 and not Path("s/doubled.json").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_running_job_outlives_the_run(number, orders):
    orders.give("pause", "")
    running = start_on_slurm("counting")
    eventually(lambda: orders.processes("began"))
    running.send_signal(number)
    running.communicate()
    eventually(lambda: not unfinished())
    if number == signal.SIGINT:
        step(LONG_JOBS, "counting")
        assert orders.take_ran() == ["began", "went_on"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_queued_job_outlives_the_run(number, full_node):
    running = start_on_slurm("counting")
    eventually(lambda: slurm.jobs("%i", states="pending"))
    running.send_signal(number)
    running.communicate()
    eventually(lambda: unfinished() == [(full_node,)])


def test_time_in_the_queue_does_not_count_against_a_timeout(full_node, orders):
    orders.give("pause", "")
    running = start_on_slurm("hurried")
    eventually(lambda: any(int(job[0]) > 3 for job in seconds_in_queue()))
    run("scancel", full_node)
    assert running.communicate()[1].count("timed out") == 1 and running.returncode == 0
    assert orders.take_ran() == ["began", "went_on"]


def seconds_in_queue():
    listed = run("squeue", "--noheader", "--states=pending", "--Format=PendingTime").stdout
    return [line.split() for line in listed.splitlines()]


def test_slurms_own_refusal_is_shown():
    said = step(LONG_JOBS, "counting", "--on=slurm", env={"SLURM_PARTITION": "no"}, code=1).stderr
    assert "was refused or cancelled before it started" in said and "invalid partition" in said


if __name__ == "__main__":
    isolate(keeps_user=True)
    sys.exit(pytest.main([__file__, *sys.argv[1:]]))
