"""Pickles of plain data, as Kale and `sb::kale` write them. No other code is run."""

import pickle
from pathlib import Path
from typing import Any

from ._errors import Misfit

_NUMPY = ("dtype", "ndarray", "scalar", "_reconstruct", "_frombuffer")
_ALLOWED = {
    "builtins": ("set", "frozenset", "bytes", "bytearray", "complex"),
    "_codecs": ("encode",),
    "collections": ("OrderedDict",),
    "datetime": ("date", "datetime", "timedelta", "timezone"),
    "numpy": _NUMPY,
    **{
        f"numpy.{core}.{part}": _NUMPY
        for core in ("core", "_core")
        for part in ("multiarray", "numeric")
    },
}


def _dills_array(make: Any, arguments: Any, state: Any, _: Any = None) -> Any:
    array = make(*arguments)
    array.__setstate__(state)
    return array


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("dill._dill", "_load_type"):
            return lambda builtin: self.find_class("builtins", builtin)
        if (module, name) == ("dill._dill", "_create_array"):
            return _dills_array
        module = "builtins" if module == "__builtin__" else module
        if name not in _ALLOWED.get(module, ()):
            raise Misfit(
                f"the pickle holds the class {module}.{name}, and only plain data is read; if you "
                "trust it, unpickle the file that stepbind.locate gives"
            )
        return super().find_class(module, name)


def read_pickle(path: Path) -> Any:
    with path.open("rb") as file:
        return _PlainUnpickler(file).load()
