"""The same as `stepbind.dask`, under its earlier name."""

from stepbind.dask import JobReport, Result, StepbindError, get, put, run

__all__ = ["JobReport", "Result", "StepbindError", "get", "put", "run"]
