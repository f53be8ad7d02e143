"""C++ types, as a program's `describe` gives them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

PATH_KINDS = ("file", "directory")
TIME_KINDS = ("date", "month", "utc_time", "local_time", "duration")
TEXT_KINDS = ("text", "path", "enum", *TIME_KINDS)
# Inside another value, each of these is a file of its own.
ATTACHED_KINDS = ("tensor", "partitioned", "rows", "codec", *PATH_KINDS)


@dataclass(eq=False)
class Type:
    """The kind "any" stands for a type that is not known."""

    kind: str
    name: str = ""
    dtype: str = ""
    format: str = ""
    ticks: int = 1
    length: int | None = None
    table: bool = False
    tagged: bool = False
    collected: str = ""
    csv: dict[str, Any] = field(default_factory=dict)
    # For a value that Python saved: the dtypes of each DataFrame in it that is JSON, by its path.
    frames: dict[str, dict[str, Any]] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    members: list[tuple[str, Type]] = field(default_factory=list, repr=False)
    nested: dict[str, Type] = field(default_factory=dict, repr=False)

    @property
    def element(self) -> Type:
        """Whatever is inside an `nlohmann::json` is one too."""
        return self.nested.get("element", self if self.kind == "json" else ANY)

    @property
    def key(self) -> Type:
        return self.nested.get("key", ANY)

    @property
    def inner(self) -> Type:
        """What is inside any optionals."""
        return self.element.inner if self.kind == "optional" else self

    @property
    def is_array(self) -> bool:
        return self.kind in ("tensor", "list") and bool(self.dtype)

    @property
    def is_real(self) -> bool:
        return self.kind == "number" and self.dtype.startswith("float")

    @cached_property
    def makes_bundle(self) -> bool:
        seen, left = {self}, [self]
        while left:
            outer = left.pop()
            new = {*outer.nested.values(), *(inner for _, inner in outer.members)} - seen
            seen |= new
            left += new
        return any(one.kind in ATTACHED_KINDS for one in seen - {self})

    @cached_property
    def _fields(self) -> dict[str, Type]:
        return {**{_loosely(name): one for name, one in self.members}, **dict(self.members)}

    def at(self, key: str) -> Type:
        """The type of a struct's field or a map's value. The program matches fields loosely too."""
        if self.kind != "struct":
            return self.element
        return self._fields.get(key) or self._fields.get(_loosely(key), ANY)

    @property
    def look(self) -> str:
        """What tells it from a variant's other alternatives, if they need no tags."""
        if self.kind in TEXT_KINDS:
            return "text"
        looks = {"map": "object", "struct": "object", "tuple": "list", "complex": "list"}
        return "real" if self.is_real else looks.get(self.kind, self.kind)

    def alternative_for(self, data: Any) -> tuple[str, Type] | None:
        """Among a variant's alternatives, that for some JSON data without a tag."""
        wanted = {
            type(None): ["nothing"],
            bool: ["boolean"],
            int: ["number", "real"],
            float: ["real", "number"],
            str: ["text"],
            list: ["list"],
            dict: ["object"],
        }.get(type(data), ["text"])  # A pickle has times as they are.
        found = (one for look in wanted for one in self.members if one[1].look == look)
        return next(found, None)


ANY = Type("any")


def _loosely(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def parse_type(described: dict[str, Any], above: tuple[Type, ...] = ()) -> Type:
    if described["kind"] == "enclosing":
        return above[-int(described["up"])]
    plain = Type.__dataclass_fields__.keys() - {"members"}
    made = Type(**{key: value for key, value in described.items() if key in plain})
    above = (*above, made)
    for key in described.keys() & {"key", "element"}:
        made.nested[key] = parse_type(described[key], above)
    for member in described.get("members", []):
        made.members.append((member["name"], parse_type(member["type"], above)))
    return made
