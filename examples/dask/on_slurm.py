"""Runs a pipeline on Dask workers that Slurm starts. Usage: on_slurm.py BINARY PIPELINE HOST

HOST is this machine's address, as the cluster's nodes reach it.
"""

import json
import math
import subprocess
import sys

import stepbind.dask
from dask_jobqueue.slurm import SLURMCluster
from distributed import Client

WORKER_MEMORY = 512 << 20  # What Dask itself needs, beside the task.


def largest_requests(binary: str, pipeline: str) -> tuple[int, int]:
    """The cores and the bytes that a worker needs if it is to run any of the pipeline's tasks."""
    described = json.loads(subprocess.check_output([binary, "describe", pipeline]))
    tasks = described["pipelines"][0]["tasks"]
    cpus = max(math.ceil(task["cpus"]) for task in tasks)
    return max(cpus, 1), max(task["memory"] for task in tasks)


if __name__ == "__main__":
    binary, pipeline, host = sys.argv[1:]
    cpus, memory = largest_requests(binary, pipeline)
    with SLURMCluster(
        cores=cpus,
        processes=1,
        memory=memory + WORKER_MEMORY,
        worker_extra_args=["--resources", f"CPU={cpus},memory={memory}", "--no-dashboard"],
        scheduler_options={"host": host, "dashboard": False, "dashboard_address": f"{host}:0"},
    ) as cluster:
        cluster.scale(jobs=2)
        with Client(cluster) as client:
            stepbind.dask.run(binary, pipeline, client, store="stepbind-store")
