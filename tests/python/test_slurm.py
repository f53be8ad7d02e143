"""A mapped pipeline on a real Slurm, through Snakemake and through dask-jobqueue."""

import sys

import pytest
import slurm
from daemons import isolate
from engines import export, locally, snakemake, values_in
from support import EXPORTED, ROOT, run

MANUAL = """
snakemake --executor slurm --jobs 4
"""


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with slurm.one_node():
        yield


def test_snakemake_asks_slurm_for_what_each_task_needs():
    export(EXPORTED, "snakemake", "counted")
    snakemake(
        *MANUAL.split()[1:],
        "--slurm-no-account",
        *("--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "1"),
        *("--seconds-between-status-checks", "1"),
        values={"count": 4, "factor": 3},
    )
    assert values_in("stepbind-store") == locally(EXPORTED, "counted", {"count": 4, "factor": 3})
    jobs = slurm.jobs("%k", "%C", "%m", "%l", "%T")  # Comment, CPUs, memory, time limit, state.
    shares = [job[1:] for job in jobs if job[0].startswith("rule_counted_times_wildcards")]
    assert shares == [("2", "315M", "4:00", "COMPLETED")] * 2
    assert [job[1:3] for job in jobs if job[0] == "rule_counted_sum"] == [("1", "210M")]


def test_dask_workers_from_slurm_have_what_the_tasks_need():
    script = ROOT / "examples/dask/on_slurm.py"
    run(sys.executable, script, EXPORTED, "counted", "127.0.0.1")
    assert values_in("stepbind-store") == locally(EXPORTED, "counted", {})
    workers = [job[1:] for job in slurm.jobs("%j", "%C", "%m") if job[0] == "dask-worker"]
    assert workers == [("2", f"{300 + 512}M")] * 2


if __name__ == "__main__":
    isolate(keeps_user=True)
    sys.exit(pytest.main([__file__, *sys.argv[1:]]))
