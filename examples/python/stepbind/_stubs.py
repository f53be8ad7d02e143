"""Type stubs for one program, with which mypy checks calls against the C++ types."""

import inspect
from pathlib import Path

from ._errors import NOT_STORED, StepbindError
from ._hints import PATH, Hints
from ._interface import Interface, python_name
from ._program import Program

MARK = "# Written by `python -m stepbind stubs`."
_OPENING = f"""{MARK}
# mypy: disable-error-code="assignment, override, import-untyped, import-not-found"
import datetime
import enum
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, NotRequired, Protocol, TypeAlias, overload

import numpy as np
import pandas
{{import_stepbind}}
from numpy.typing import NDArray
from typing_extensions import ReadOnly, TypedDict

class _Frame(Protocol):
    @property
    def columns(self) -> Any: ..."""
_OPTIONS = {"store": PATH, "cache": PATH, "cache_size": "str", "jobs": "int"}
_OPTIONS |= {"on": "Literal['slurm']", "remote": PATH}
_OPTIONS |= dict.fromkeys(("force", "resume", "sync", "rehash", "verbose"), "bool")
_OPTIONS |= dict.fromkeys(("labels", "read"), "Mapping[str, str]")


def _class_name(interface: Interface) -> str:
    return f"{python_name(interface.name)}_outputs"


def _step(interface: Interface, hints: Hints, steps: list[str]) -> str:
    words = ["_self", "/"]
    for name, parameter in interface.signature.parameters.items():
        if parameter.kind is inspect.Parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        port = interface.arguments[name]
        default = "" if port.described["required"] else " = ..."
        words.append(f"{name}: {hints.beside(steps, hints.taken(port.type, port.role))}{default}")
    has_inputs = any(port.role == "input" for port in interface.arguments.values())
    for name in ["read"] * has_inputs + ["resume", "force"]:
        if name not in interface.arguments:
            words += ["*"] * ("*" not in words)
            words.append(f"{name}: {hints.beside(steps, _OPTIONS[name])} = ...")
    outputs = {python_name(port.name): hints.returned(port.type) for port in interface.outputs}
    result = next(iter(outputs.values()), "None")
    if len(outputs) > 1:
        result = hints.claim(_class_name(interface))
        fields = "".join(
            f"\n    {name}: {hints.beside(outputs, hint)}" for name, hint in outputs.items()
        )
        hints.definitions[result] = f"class {result}(NamedTuple):{fields}"
    result = hints.beside(steps, result)
    head = f"    def {python_name(interface.name)}({', '.join(words)}) -> {result}:"
    return f"{head}\n        {interface.docstring!r}"


def _pipeline(interface: Interface, hints: Hints) -> str:
    keywords = {name: f"{hint} = ..." for name, hint in _OPTIONS.items()}
    for name, port in interface.arguments.items():
        is_needed = port.role == "parameter" and port.described["required"]
        keywords[name] = hints.taken(port.type, port.role) + " = ..." * (not is_needed)
    outputs = {port.name: hints.returned(port.type) for port in interface.outputs}
    result = hints.typed_dict(hints.claim(_class_name(interface)), outputs)
    words = ", ".join(f"{name}: {hint}" for name, hint in keywords.items())
    first = f"_self, _pipeline: Literal[{interface.name!r}], /, *"
    return f"    def run({first}, {words}) -> stepbind.Run[{result}]: ..."


def write_stubs(program: Program, stub: Path, import_stepbind: str = "import stepbind") -> None:
    """Beside the stub goes a module that gives the same names when the code runs."""
    hints, interfaces = Hints(), program._describe()
    names = [*map(python_name, interfaces["steps"])]
    steps = [_step(one, hints, names) for one in interfaces["steps"].values()]
    runs = [_pipeline(one, hints) for one in interfaces["pipelines"].values()]
    overload = "    @overload\n" * (len(runs) > 1)
    classes = [
        "\n".join(["class Steps:", *(steps or ["    ..."])]),
        "\n".join(
            [
                "class Program(stepbind.Program):",
                "    steps: Steps",
                *(overload + one for one in runs),
            ]
        ),
    ]
    stand_ins = "".join(f"{name} = dict\n" for name in hints.definitions)
    opening = _OPENING.format(import_stepbind=import_stepbind)
    declared = "\n\n".join([opening, *hints.definitions.values(), *classes])
    defined = f"{MARK}\n{import_stepbind}\n\nProgram = stepbind.Program\n{stand_ins}"
    texts = {stub.with_suffix(".pyi"): declared + "\n", stub.with_suffix(".py"): defined}
    for path in texts:
        if path.exists() and not path.read_bytes().startswith(MARK.encode()):
            raise StepbindError(f"{path} is someone else's; name another with --output", NOT_STORED)
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")
