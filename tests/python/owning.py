"""What the tests of programs/ownership.cpp share."""

import os
import stat
from pathlib import Path

import pytest
from support import OWNERSHIP, step

BOTH = pytest.mark.parametrize("maker", ["make", "making"], ids=["step", "pipeline"])


def do(name, *words, **options):
    return step(OWNERSHIP, name, *words, **options)


def displaced(store="s"):
    """The text of each displaced file, by its name."""
    files = Path(store, ".stepbind/displaced").rglob("*")
    return {path.name: path.read_text(errors="replace") for path in files if path.is_file()}


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def write(path, text="mine", permissions=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    if permissions is not None:
        os.chmod(path, permissions)
