"""Calling a stepbind program."""

import json
import os
import re
import subprocess
from typing import Any

from .._errors import StepbindError

StrPath = str | os.PathLike[str]
VINEYARD = "vineyard://"


def ask(binary: str, *arguments: str) -> Any:
    """Runs a command that answers in JSON."""
    done = subprocess.run([binary, *arguments], capture_output=True, check=False)
    if done.returncode != 0:
        raise StepbindError(done.stderr.decode(errors="replace").strip(), done.returncode)
    return json.loads(done.stdout)


def absolute(path: StrPath) -> str:
    """Workers have working directories of their own."""
    text = os.fspath(path)
    if text.startswith(VINEYARD):
        return text
    if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+:/", text):
        raise StepbindError(f"{text!r} is a URL; give a path that the workers have", exit_code=2)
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
