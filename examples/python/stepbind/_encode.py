"""Python values to JSON data. It only spells them: the program decides what fits its types."""

import contextlib
import dataclasses
import enum
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ._errors import Misfit
from ._parts import Parts
from ._secret import Secret
from ._tables import columns_of, exact_array, is_frame, is_missing, is_series
from ._times import TIME_CLASSES, spell_time
from ._types import ANY, ATTACHED_KINDS, Type

NESTING_LIMIT = 256
_PLAIN = (bool, int, float, str)


@dataclasses.dataclass
class Attachment:
    """Stands in the data for a value that is a file of its own."""

    value: Any
    declared: Type
    file: str = ""


def as_array(value: Any) -> Any:
    if is_frame(value) or is_series(value):
        return exact_array(value)
    if isinstance(value, np.ma.MaskedArray) and any(np.ma.getmaskarray(value).tobytes()):
        raise Misfit("the array's mask would be lost; fill it first")
    if isinstance(value, bytes | bytearray):
        return np.frombuffer(value, np.uint8)
    return np.asarray(value)


def refuse_lost_labels(value: Any, declared: Type) -> None:
    if declared.kind == "any" and is_series(value) and len(columns_of(value.to_frame())) > 1:
        raise Misfit("the index of a Series would be lost; use its to_frame() or to_numpy()")


def is_array_like(value: Any) -> bool:
    is_scalar = isinstance(value, np.generic)
    return isinstance(value, bytes | bytearray) or (hasattr(value, "__array__") and not is_scalar)


def fields_of(value: Any, declared: Type = ANY) -> Mapping[Any, Any] | None:
    """What a dict, a dataclass or a named tuple holds; None for anything else."""
    if isinstance(value, Mapping):
        return value
    if is_series(value) and declared.look == "object" and value.index.is_unique:
        return dict(value.items())
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {one.name: getattr(value, one.name) for one in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields") and declared.look != "list":
        return dict(zip(value._fields, value, strict=True))
    if declared.kind == "struct" and not isinstance(value, (*_PLAIN, Iterable)):
        names = [name for name, _ in declared.members if hasattr(value, name)]
        return {name: getattr(value, name) for name in names} or None
    return None


def _spell(member: enum.Enum, declared: Type) -> str:
    """Its value if that is text, unless a C++ enum knows only its name."""
    if not isinstance(member.value, str):
        return member.name
    if member.name != member.value and {member.name, member.value} <= {*declared.names}:
        raise Misfit(f"{declared.name} has both the name and the value of {member!r}; pass one")
    is_by_value = declared.kind != "enum" or member.value in declared.names
    return member.value if is_by_value else member.name


class Encoder:
    """With `in_bundle`, arrays and files become attachments."""

    def __init__(self, in_bundle: bool = False) -> None:
        self.in_bundle = in_bundle
        self.attachments: list[Attachment] = []
        self.depth = 0

    def encode(self, value: Any, declared: Type) -> Any:
        if declared.kind == "optional" and is_missing(value):
            return None
        declared = declared.inner
        if declared.kind == "variant":
            return self._variant(value, declared)
        if is_missing(value):
            return None
        refuse_lost_labels(value, declared)
        if self.in_bundle and self.depth > 0 and self._is_attached(value, declared):
            self.attachments.append(Attachment(value, declared))
            return self.attachments[-1]
        if isinstance(value, Secret):
            raise Misfit("a Secret is never stored; it fits only a parameter of type sb::secret")
        if isinstance(value, enum.Enum):
            return self.encode(value.value, declared) if declared.dtype else _spell(value, declared)
        if isinstance(value, TIME_CLASSES):
            return spell_time(value, declared)
        if isinstance(value, np.generic) and value.dtype.kind != "V":
            value = value.item()
        if isinstance(value, complex) or (
            declared.kind == "complex" and type(value) in (int, float)
        ):
            return [value.real, value.imag]
        if isinstance(value, _PLAIN):
            return value
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, getattr(sys.modules.get("pandas"), "Period", ())):
            return str(value)
        return self._container(value, declared)

    @staticmethod
    def _is_attached(value: Any, declared: Type) -> bool:
        if declared.kind != "any":
            return declared.kind in ATTACHED_KINDS
        if isinstance(value, os.PathLike | Parts) or is_frame(value):
            return True
        return is_array_like(value) and as_array(value).dtype.kind in "biufc"

    def _container(self, value: Any, declared: Type) -> Any:
        if isinstance(value, Parts):
            value = value.whole()
        if isinstance(value, np.void) and value.dtype.names:
            value = {name: value[name] for name in value.dtype.names}
        if (fields := fields_of(value, declared)) is not None:
            return self._object(fields, declared)
        if is_frame(value) and not declared.is_array:
            return self._rows(value, declared.element.inner)
        if hasattr(value, "to_pylist"):  # pyarrow's tables
            value = value.to_pylist()
        elif is_array_like(value):
            array = as_array(value)
            if array.ndim == 0:
                return self.encode(array[()], declared)
            value = array.tolist() if array.dtype.kind in "biufU" else list(array)
        elif isinstance(value, set | frozenset):
            with contextlib.suppress(TypeError):  # A fixed order keeps its digest the same.
                value = sorted(value)
        if not isinstance(value, Iterable):
            raise Misfit(f"a {type(value).__name__} is not plain data; save it to a file")
        return self._list(list(value), declared)

    def _nested(self, value: Any, declared: Type, place: str) -> Any:
        if self.depth >= min(NESTING_LIMIT, sys.getrecursionlimit() // 6):
            raise Misfit("it is nested too deeply, or holds itself")
        self.depth += 1
        try:
            return self.encode(value, declared)
        except Misfit as cause:
            raise cause.within(place) from None
        finally:
            self.depth -= 1

    def _list(self, items: list[Any], declared: Type) -> list[Any]:
        element = declared.element
        is_simple = element.kind in ("number", "boolean", "text", "any") and not declared.members
        if is_simple and all(type(item) in _PLAIN for item in items):
            return items
        types = [one for _, one in declared.members] if declared.kind == "tuple" else []
        return [
            self._nested(item, types[i] if i < len(types) else element, f"[{i}]")
            for i, item in enumerate(items)
        ]

    def _object(self, fields: Mapping[Any, Any], declared: Type) -> dict[str, Any]:
        made = {}
        for given, value in fields.items():
            key = Encoder().encode(given, declared.key)
            if not isinstance(key, str | int):
                raise Misfit(f"the key {given!r} is neither text nor a whole number")
            key = key if isinstance(key, str) else str(key).lower()
            if key in made:
                raise Misfit(f"the key {key!r} would be there twice")
            made[key] = self._nested(value, declared.at(key), f".{key}")
        return made

    def _rows(self, frame: Any, row: Type) -> list[dict[str, Any]]:
        """A gap in a column is null, except that a field which needs a number gets its NaN."""
        columns = {}
        for name, column in columns_of(frame).items():
            cells, declared = column.tolist(), row.at(name)
            if column.hasnans and not declared.is_real:
                gaps = column.isna().tolist()
                cells = [None if gap else cell for cell, gap in zip(cells, gaps, strict=True)]
            columns[name] = self._nested(cells, Type("list", nested={"element": declared}), name)
        return [
            dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)
        ]

    def _variant(self, value: Any, declared: Type) -> Any:
        """If its alternatives look alike, it is {tag: value} or a dataclass called by the tag."""
        alternatives = dict(declared.members)
        if not declared.tagged:
            value = list(value) if isinstance(value, Iterator) else value  # It is read twice.
            data = Encoder().encode(value, ANY)
            if (found := declared.alternative_for(data)) is None:
                raise Misfit(f"a {type(value).__name__} is none of {', '.join(alternatives)}")
            data = self._nested(value, found[1], "")
            return {found[0]: data} if self.in_bundle else data
        if type(value).__name__ in alternatives and dataclasses.is_dataclass(value):
            value = {type(value).__name__: value}
        if not isinstance(value, Mapping) or len(value) != 1 or value.keys() - alternatives:
            raise Misfit(f"expected a dict with one key out of {', '.join(alternatives)}")
        return {tag: self._nested(held, alternatives[tag], "") for tag, held in value.items()}
