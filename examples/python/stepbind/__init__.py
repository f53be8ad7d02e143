"""Calls stepbind's C++ steps from Python, and reads and writes their stores."""

import importlib
from typing import TYPE_CHECKING, Any

from ._callee import checkpoint, restore, scratch, stop_requested
from ._errors import StepbindError
from ._parts import Parts
from ._program import Drawing, Program, Run
from ._secret import Secret
from ._store import load, locate, save

__all__ = [
    "Drawing",
    "Parts",
    "Program",
    "Run",
    "Secret",
    "StepbindError",
    "checkpoint",
    "load",
    "locate",
    "restore",
    "save",
    "scratch",
    "stop_requested",
]

if TYPE_CHECKING:
    from . import dask as dask
else:

    def __getattr__(name: str) -> Any:
        """`stepbind.dask` needs Dask, so it is imported only when it is used."""
        if name != "dask":
            raise AttributeError(f"module 'stepbind' has no attribute {name!r}")
        return importlib.import_module("stepbind.dask")
