"""Runs stepbind pipelines on a Dask cluster, through the program's `describe` and `task`."""

from .._errors import StepbindError
from ._run import JobReport, Result, run
from ._values import get, put

__all__ = ["JobReport", "Result", "StepbindError", "get", "put", "run"]
