"""The ports of a step or a pipeline, as Python sees them."""

import inspect
import keyword
from collections import namedtuple
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ._decode import Decoder
from ._hints import Hints
from ._types import Type, parse_type


def python_name(name: str) -> str:
    """`max-depth` is `max_depth`, and `lambda` is `lambda_`."""
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)


@dataclass(frozen=True)
class Port:
    name: str
    role: str
    type: Type
    described: dict[str, Any]

    @property
    def label(self) -> str:
        return f"{self.role} `{self.name}`"

    @property
    def summary(self) -> str:
        allowed = self.described.get("allowed")
        head = (
            f"{python_name(self.name)} : {self.described['type']}{f', {allowed}' * bool(allowed)}"
        )
        return "\n    ".join(filter(None, [head, self.described["doc"]]))


class _Spelled(str):
    """An annotation that is shown without quotes."""

    __repr__ = str.__str__


class Interface:
    def __init__(self, described: dict[str, Any]) -> None:
        self.name: str = described["name"]
        self.doc: str = described["doc"]
        ports = []
        for role in ("input", "parameter", "output"):
            for port in described[f"{role}s"]:
                ports.append(Port(port["name"], role, parse_type(port["schema"]), port))
        ports.sort(key=lambda port: port.described["position"])
        self.arguments = {python_name(one.name): one for one in ports if one.role != "output"}
        self.outputs = [port for port in ports if port.role == "output"]

    @cached_property
    def result_class(self) -> Any:
        names = [python_name(port.name) for port in self.outputs]
        name = f"{python_name(self.name)}_outputs"
        # No module has the class, so it is pickled as a plain tuple.
        members = {"__slots__": (), "__reduce__": lambda outputs: (tuple, (tuple(outputs),))}
        return type(name, (namedtuple(name, names),), members)

    @cached_property
    def signature(self) -> inspect.Signature:
        """From a required port that follows one with a default, arguments go by keyword."""
        hints = Hints()
        kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters: list[inspect.Parameter] = []
        for name, port in self.arguments.items():
            default: Any = inspect.Parameter.empty
            if not port.described["required"]:
                default = self._default_of(port)
            elif any(earlier.default is not default for earlier in parameters):
                kind = inspect.Parameter.KEYWORD_ONLY
            hint = _Spelled(hints.returned(port.type, port.role == "input"))
            parameters.append(inspect.Parameter(name, kind, default=default, annotation=hint))
        results = [hints.returned(port.type) for port in self.outputs] or ["None"]
        result = results[0] if len(results) == 1 else f"tuple[{', '.join(results)}]"
        return inspect.Signature(parameters, return_annotation=_Spelled(result))

    @staticmethod
    def _default_of(port: Port) -> Any:
        return Decoder({}).decode(port.described.get("default"), port.type)

    @property
    def docstring(self) -> str:
        sections = [self.doc or f"Runs `{self.name}`."]
        for title, ports in (("Parameters", self.arguments.values()), ("Returns", self.outputs)):
            if ports:
                sections.append(
                    "\n".join([title, "-" * len(title), *(one.summary for one in ports)])
                )
        return "\n\n".join(sections)
