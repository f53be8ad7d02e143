"""One `run` of a program: the arguments to files, and the outputs from those that it delivers."""

import contextlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _process
from ._decode import Classes
from ._encode import Encoder
from ._errors import BAD_INPUT, NOT_STORED, USAGE, Misfit, StepbindError, explaining
from ._interface import Interface, Port
from ._reading import Reader
from ._secret import Secret, hide, source_of, texts_at
from ._store import URL
from ._types import TEXT_KINDS, Type
from ._workspace import new_folder, remove, unique_name
from ._writing import copy, write_value


def _takes_text(declared: Type) -> bool:
    inner = declared.inner
    if inner.kind == "variant":
        return any(_takes_text(one) for _, one in inner.members)
    return inner.kind in (*TEXT_KINDS, "json")


def _absolute(path: Any) -> str:
    if URL.match(text := os.fsdecode(path)) or not text:
        raise Misfit(f"{text!r} is not a local path")
    return os.path.join(os.getcwd(), text)


def _path_of(value: Any, port: Port, folder: Path) -> str | list[str]:
    """What the program is to load an input from. A file that exists already is not copied."""
    if isinstance(value, os.PathLike) and port.type.inner.kind != "path":
        return _absolute(value)
    if isinstance(value, str) and not _takes_text(port.type):
        return _absolute(value)
    if port.described.get("files") and isinstance(value, list | tuple) and value:
        are_paths = all(isinstance(one, str | os.PathLike) for one in value)
        if are_paths and all(map(os.path.isfile, value)):
            return [_absolute(one) for one in value]
    return str(write_value(value, port.type, folder / port.name))


def _unshare(path: Path) -> None:
    """A delivered file may be a hard link to the store's, which an edit must not reach."""
    for file in [path, *path.rglob("*")] if path.is_dir() else [path]:
        if file.is_file() and file.stat().st_nlink > 1:
            copy(file, file.with_name(f".{unique_name()}")).replace(file)


def call(
    binary: str,
    interface: Interface,
    arguments: Mapping[str, Any],
    options: Sequence[str],
    classes: Classes,
    root: Path | None = None,
    has_outputs: bool = True,
) -> tuple[dict[str, Any], Any]:
    """Returns the outputs by their names, and the record of a pipeline's run."""
    folder = new_folder(root)
    given, delivered = folder / "given", folder / "delivered"
    reader = Reader(classes)
    unwanted = folder
    try:
        given.mkdir(0o700)
        flags: dict[str, Any] = {}
        variables: dict[str, str] = {}
        sources: list[str | None] = []
        for name, value in arguments.items():
            port = interface.arguments[name]
            is_input = port.role == "input"
            with explaining(f"{interface.name}: {port.label}", BAD_INPUT if is_input else USAGE):
                if is_input:
                    flags[port.name] = _path_of(value, port, given)
                elif port.type.inner.kind != "secret":
                    flags[port.name] = Encoder().encode(value, port.type)
                elif isinstance(value, Secret):
                    variables[variable := f"STEPBIND_SECRET_OF_{name}"] = value.reveal()
                    flags[port.name] = f"env:{variable}"
                else:
                    flags[port.name] = source_of(value)
                    sources.append(flags[port.name])
        (given / "_params.json").write_text(json.dumps(flags))
        ours = [
            f"--deliver={delivered}",
            f"--params={given}/_params.json",
            f"--parent={os.getpid()}",
        ]
        try:
            _process.run(
                [binary, "run", *options, *ours, interface.name], interface.name, variables
            )
        except StepbindError as failure:
            if root is not None:  # The message has a command for debugging, which needs the files.
                unwanted = delivered
            # The caller gave values, so the names of our temporary files would only confuse.
            message = re.sub(rf"(--params )?{re.escape(str(given))}/\S*: ", "", str(failure))
            secrets = [*variables.values(), *texts_at(filter(None, sources))]
            raise StepbindError(hide(message, secrets), failure.exit_code) from None
        files = {}
        with contextlib.suppress(FileNotFoundError):  # A step with no outputs makes no folder.
            files = {name.partition(".")[0]: delivered / name for name in os.listdir(delivered)}
        outputs = {}
        for port in interface.outputs if has_outputs else ():
            with explaining(f"{interface.name}: {port.label}", NOT_STORED):
                outputs[port.name] = reader.read(files[port.name], port.type)
        with explaining(interface.name, NOT_STORED):
            for path in reader.paths_given:
                _unshare(path)
                unwanted = given
        return outputs, json.loads(files["_run"].read_bytes()) if "_run" in files else None
    finally:
        remove(unwanted)
