"""The Python side of `sb::python`: loads the arguments, calls the function and saves its result.

`runtime/external/python.hpp` writes the call that this reads.
"""

import importlib.machinery
import importlib.util
import json
import os
import sys
import traceback
import uuid
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from ._checkpoints import Checkpoints, StopRequest
from ._copies import IS_IN_WHEEL
from ._encode import fields_of
from ._errors import FAILED, Misfit, StepbindError, explaining
from ._imports import Watch
from ._reading import Reader
from ._secret import Secret, hide
from ._types import parse_type
from ._workspace import new_folder
from ._writing import is_path_for, write_value

_root: Path | None = None
_checkpoints: Checkpoints | None = None
_stop = StopRequest()


def scratch() -> Path:
    """A new, empty folder for the files that a step makes. It goes when the step ends."""
    if _root is None:
        return new_folder()
    # Not by `mkdtemp`, whose private mode would pass to an output. `_root` is in a private folder.
    (folder := _root / "scratch" / uuid.uuid4().hex).mkdir(parents=True)
    return folder


def checkpoint(state: Any) -> None:
    """Pickles a step's state in place of its last checkpoint. Each path in it that leads into a
    `scratch()` folder takes its files along. Outside a step, it does nothing."""
    if _checkpoints is not None:
        _checkpoints.save(state)


def restore(default: Any = None) -> Any:
    """The step's latest checkpoint, if this call may go on from one, and else `default`."""
    return default if _checkpoints is None else _checkpoints.restore(default)


def stop_requested() -> bool:
    """Whether the step is to stop. Once it has asked, a signal no longer ends it at once."""
    return _root is not None and bool(_stop)


def _find_function(call: dict[str, Any]) -> Any:
    script = Path(call["script"])
    # Under its own name, what it pickles can be loaded by whoever imports it.
    name = script.stem if script.stem not in sys.modules else "__stepbind_script__"
    loader = importlib.machinery.SourceFileLoader(name, str(script))
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    if not callable(function := getattr(module, call["function"], None)):
        raise StepbindError(f"{script} has no function {call['function']!r}")
    return function


def _load(argument: dict[str, Any], secrets: dict[str, str]) -> Any:
    if "variable" in argument:
        return Secret(secrets[argument["variable"]])
    if "saved" not in argument:
        return Path(argument["file"]) if "file" in argument else [*map(Path, argument["files"])]
    with explaining(argument["label"], FAILED):
        return Reader().read(Path(argument["saved"]), parse_type(argument["schema"]))


def _suggests_another_order(fields: Sequence[str], outputs: Sequence[str]) -> bool:
    """Whether a field's name is more like another output's than like its own, as `acc` is like
    `accuracy`."""

    def likeness(field: str, output: str) -> int:
        short, long = sorted((field.lower(), output.lower()), key=len)
        is_word = {*short.split("_")} & {*long.split("_")}
        runs = SequenceMatcher(None, short.replace("_", ""), long.replace("_", ""))
        return (
            (short == long)
            + (long.startswith(short) or long.endswith(short) or bool(is_word))
            + sum(run.size for run in runs.get_matching_blocks() if run.size >= 3)
        )

    return any(
        likeness(field, other) > likeness(field, own)
        for field, own in zip(fields, outputs, strict=False)
        for other in outputs
    )


def _values_in(result: Any, call: dict[str, Any]) -> list[Any]:
    """One for each output."""
    outputs, found = call["outputs"], type(result).__name__
    if not outputs and result is not None:
        raise StepbindError(f"the function returned a {found}, and the step has no output for it")
    if call["returns_tuple"]:
        names = [output["name"].replace("-", "_") for output in outputs]
        if sorted(getattr(result, "_fields", ())) == sorted(names) and names:
            return [getattr(result, name) for name in names]
        listed = ", ".join(f"`{output['name']}`" for output in outputs)
        if _suggests_another_order(fields := getattr(result, "_fields", ()), names):
            raise StepbindError(
                f"the fields {', '.join(fields)} suggest another order than the outputs {listed}; "
                "give them the outputs' names, or return tuple(result) to go by position"
            )
        if isinstance(result, tuple | list) and len(result) == len(outputs):
            return list(result)
        found += f" of {len(result)}" if isinstance(result, tuple | list) else ""
        raise StepbindError(f"the outputs {listed} need a tuple of {len(outputs)}, found a {found}")
    named = fields_of(result) or {}
    for output in outputs:
        if output["is_field"] and output["name"] not in named:
            raise StepbindError(
                f"output `{output['name']}`: the returned {found} has no such field"
            )
    return [named[output["name"]] if output["is_field"] else result for output in outputs]


def _save(value: Any, output: dict[str, Any]) -> None:
    declared, folder = parse_type(output["schema"]), Path(output["folder"])
    with explaining(f"output `{output['name']}`", FAILED):
        if value is None and declared.kind not in ("optional", "variant", "json", "nothing"):
            raise Misfit(f"the function gave None, where its type is {declared.name}")
        if not is_path_for(value, declared):
            write_value(value, declared, folder / output["name"])
        elif (path := Path(os.path.abspath(value))).exists():
            (folder / path.name).symlink_to(path)
        else:
            raise Misfit(f"there is nothing at {path}")


def _explain(cause: BaseException, secrets: Collection[str]) -> str:
    """Prints the traceback without this package's frames, and returns one line."""
    frames = cause.__traceback__
    while frames is not None and frames.tb_frame.f_globals.get("__name__", "").startswith(
        (__name__, Watch.__module__, "importlib", "_frozen_importlib")
    ):
        frames = frames.tb_next
    if isinstance(cause, StepbindError) and frames is None:
        return str(cause)
    lines = traceback.format_exception(type(cause), cause, frames)
    print(hide("".join(lines), secrets), end="", file=sys.stderr)
    line = f"{type(cause).__name__}: {cause}".rstrip(": ")
    if isinstance(cause, ModuleNotFoundError):
        line += f"; install it for {sys.executable}, or "
        line += (
            "add it to the wheel's dependencies or FILES"
            if IS_IN_WHEEL
            else "set STEPBIND_PYTHON to a Python that has it"
        )
    return line


def main(call_file: str, failure_file: str) -> int:
    global _root, _checkpoints
    _root = Path(call_file).parent
    has_returned = False
    # Taken out of the environment, so that no process that the script starts inherits them.
    names = [name for name in os.environ if name.startswith("STEPBIND_SECRET_")]
    secrets = {name: os.environ.pop(name) for name in names}
    try:
        call = json.loads(Path(call_file).read_bytes())
        if call["version"] != 3:
            raise StepbindError(
                f"the package stepbind of {sys.executable} is not of the program's release; "
                "install that one"
            )
        sys.argv = [call["script"]]
        sys.path.insert(0, os.path.dirname(os.path.realpath(call["script"])))
        imports = Watch()
        _checkpoints = Checkpoints(_root, call["script"], imports)
        function = _find_function(call)
        status = [call["status"]] if "status" in call else []
        result = function(*status, *(_load(one, secrets) for one in call["arguments"]))
        has_returned = True
        if _stop.has_come:  # The result may be partial.
            raise StepbindError("stopped on request; nothing was stored")
        for value, output in zip(_values_in(result, call), call["outputs"], strict=True):
            _save(value, output)
        if call["reports_imports"]:
            (_root / "imports").write_bytes(imports.report(call["script"], str(_root)))
    except BaseException as cause:  # Even `sys.exit(0)` leaves the outputs unmade.
        is_ours = has_returned and isinstance(cause, StepbindError)
        message = str(cause) if is_ours else _explain(cause, secrets.values())
        message = hide(message, secrets.values())
        Path(failure_file).write_text(message, encoding="utf-8", errors="backslashreplace")
        return FAILED
    (_root / "returned").touch()
    return 0
