"""Runs the `total` step between Python components under kfp.local. Usage: SCRIPT COMMAND_JSON

kfp.local's SubprocessRunner refuses container components, so a Python one with the same ports
passes its executor input to the binary, and the binary's executor output back.
"""

import json
import sys
from pathlib import Path
from typing import List  # noqa: UP035 (KFP reads these annotations)

from kfp import dsl, local

local.init(runner=local.SubprocessRunner(use_venv=False), pipeline_root="root")
component = dsl.component(base_image="python", install_kfp_package=False)


@component
def make(n: int, array: dsl.Output[dsl.Artifact]):
    import numpy as np

    with open(array.path, "wb") as file:
        np.save(file, np.arange(n))


@component
def total(
    command: list,
    scale: float,
    arrays: dsl.Input[List[dsl.Artifact]],  # noqa: UP006
    sums: dsl.Output[dsl.Dataset],
    figures: dsl.Output[dsl.Metrics],
    sum: dsl.OutputPath(float),
):
    import os
    import sys

    os.execv(command[0], [*command, sys.argv[sys.argv.index("--executor_input") + 1]])


@component
def gather(sums: dsl.Input[dsl.Dataset], figures: dsl.Input[dsl.Metrics], sum: float) -> dict:
    import numpy as np

    return {"sums": sorted(np.load(sums.path).tolist()), "sum": sum, "metrics": figures.metadata}


@dsl.pipeline
def pipeline(command: list) -> dict:
    with dsl.ParallelFor([1, 3, 4]) as n:
        made = make(n=n)
    summed = total(command=command, scale=2.0, arrays=dsl.Collected(made.outputs["array"]))
    return gather(**summed.outputs).output


Path("result.json").write_text(json.dumps(pipeline(command=json.loads(sys.argv[1])).output))
