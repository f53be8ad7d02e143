"""Data from JSON, a pickle or Arrow to the Python values that stand for a C++ type."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._times import parse_time
from ._types import ATTACHED_KINDS, TIME_KINDS, Type

Classes = Mapping[str, Callable[..., Any]]
_AS_IT_IS = ("nothing", "boolean", "number", "text", "secret", "enum", "json", "any")


def decode_array(data: Any, declared: Type) -> Any:
    """JSON has a complex number as two, and NaN as text."""
    if isinstance(data, np.ndarray) or not declared.dtype.startswith("complex"):
        return np.asarray(data, declared.dtype)
    pairs = np.array(data, np.finfo(declared.dtype).dtype)
    return pairs.view(declared.dtype)[..., 0] if pairs.size else pairs.astype(declared.dtype)


class Decoder:
    """`attached` loads a file that a bundle names. A struct is a dict, unless `classes` has it."""

    def __init__(
        self, classes: Classes, attached: Callable[[str, Type], Any] | None = None
    ) -> None:
        self.classes = classes
        self.attached = attached

    def decode(self, data: Any, declared: Type) -> Any:
        declared = declared.inner
        kind = declared.kind
        if data is None or (kind in _AS_IT_IS and not declared.is_real):
            return data
        if kind == "number":
            return float(data)
        if kind in TIME_KINDS:
            return parse_time(data, declared)
        if (kind in ATTACHED_KINDS or declared.format) and self.attached is not None:
            return self.attached(data, declared)
        match kind:
            case "path":
                return Path(data)
            case "complex":
                return complex(float(data[0]), float(data[1]))
            case "list":
                return [self.decode(item, declared.element) for item in data]
            case "tuple":
                pairs = zip(data, declared.members, strict=True)
                return tuple(self.decode(item, its) for item, (_, its) in pairs)
            case "map":
                return {
                    self._key(key, declared.key): self.decode(item, declared.element)
                    for key, item in dict(data).items()
                }
            case "struct":
                fields = {name: self.decode(data[name], its) for name, its in declared.members}
                return self.classes.get(declared.name, dict)(**fields)
            case "variant":
                return self._variant(data, declared)
        return decode_array(data, declared)

    @staticmethod
    def _key(key: Any, declared: Type) -> Any:
        if declared.kind == "boolean":
            return key in ("true", True)
        return int(key) if declared.dtype else key

    def _variant(self, data: Any, declared: Type) -> Any:
        if not declared.tagged and self.attached is None:
            # The text of NaN is a number if no alternative is text.
            found = declared.alternative_for(data) or declared.alternative_for(0.0)
            return data if found is None else self.decode(data, found[1])
        ((tag, held),) = data.items()
        value = self.decode(held, dict(declared.members)[tag])
        return {tag: value} if declared.tagged and tag not in self.classes else value
