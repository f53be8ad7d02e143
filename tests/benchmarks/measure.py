"""Runs stepbind and its peers side by side.

Arguments name the benchmarks to run; without any, all run. tests/benchmarks/run starts this.
"""

import sys

import daemons

if __name__ == "__main__":
    daemons.isolate()

import of_formats
import of_history
import of_pipelines
import of_steps

BENCHMARKS = [
    of_steps.small_steps,
    of_formats.tensors,
    of_formats.tables,
    of_formats.csv_files,
    of_formats.archives,
    of_formats.streaming,
    of_steps.checkpoints,
    of_steps.from_python,
    of_pipelines.pipelines,
    of_pipelines.resuming,
    of_pipelines.identities,
    of_pipelines.numbers,
    of_pipelines.images,
    of_pipelines.snakemake,
    of_pipelines.parts,
    of_history.remotes,
    of_history.tracing,
    of_steps.vineyard_store,
    of_steps.compiling,
    of_formats.refusals,
]

if __name__ == "__main__":
    by_name = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
