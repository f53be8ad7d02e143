"""Calling a stepbind program."""

import os
from typing import Any

from .._errors import USAGE, StepbindError
from .._process import ask
from .._store import URL, StrPath

VINEYARD = "vineyard://"


def absolute(path: StrPath) -> str:
    """Workers have working directories of their own."""
    text = os.fspath(path)
    if text.startswith(VINEYARD):
        return text
    if URL.match(text):
        raise StepbindError(f"{text!r} is a URL; give a path that the workers have", USAGE)
    return os.path.abspath(text)


def program_path(binary: StrPath) -> str:
    """A bare name is left for each worker's PATH."""
    return absolute(binary) if os.sep in os.fspath(binary) else os.fspath(binary)


def local_store(store: str) -> str:
    """On a worker: its own Vineyard daemon, if it names one, rather than the client's."""
    socket = os.environ.get("VINEYARD_IPC_SOCKET")
    return VINEYARD + socket if store.startswith(VINEYARD) and socket else store


def ask_here(binary: str, store: str, command: str, *arguments: str) -> Any:
    """On a worker: runs `task COMMAND` against its view of the store."""
    return ask(binary, "task", command, "--store", local_store(store), *arguments)
