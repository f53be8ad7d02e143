"""What a package that `make_package.py` has made gives its users."""

import os
from collections.abc import Iterable
from typing import Any

from . import _program
from ._errors import StepbindError
from ._parts import Parts
from ._secret import Secret
from ._store import StrPath, load, locate, save

METHODS = ("run", "sweep", "graph", "runs", "why", "tag", "untag", "restore", "push")
CLASSES = (_program.Drawing, Parts, _program.Run, Secret, StepbindError)
FUNCTIONS = (load, locate, save)


def public_names(package: str, path: str) -> dict[str, Any]:
    """`path` is the package's program."""

    class Program(_program.Program):
        """The same steps and pipelines, with another store, no progress or your own classes."""

        def __init__(
            self,
            *,
            store: StrPath = "stepbind-store",
            quiet: bool = False,
            classes: Iterable[type] = (),
        ) -> None:
            super().__init__(path, store=store, quiet=quiet, classes=classes)

    usual = Program()
    # As for the command, it is in the working folder of each call, not in that of the import.
    usual.store = os.path.basename(usual.store)
    names: dict[str, Any] = {one.__name__: one for one in (Program, *CLASSES, *FUNCTIONS)}
    steps = {f"steps.{name}": getattr(usual.steps, name) for name in usual.steps.__all__}
    # Tracebacks and pickles then use the names that users know.
    for name, one in (names | steps).items():
        one.__module__, one.__qualname__ = package, name
    return names | {name: getattr(usual, name) for name in ("steps", *METHODS)}
