"""Each wheel that `make_package.py` makes has a copy of this package, as this one may be."""

from abc import ABC
from pathlib import Path
from typing import Any

IS_IN_WHEEL = Path(__file__).parents[1].name == "_packaged"


class SameInEveryCopy(ABC):  # noqa: B024
    """An object of another copy's class of this name counts as one of ours."""

    __slots__ = ()
    _is_from_stepbind = True

    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        is_twin = other.__name__ == cls.__name__ and hasattr(other, "_is_from_stepbind")
        return is_twin or NotImplemented
