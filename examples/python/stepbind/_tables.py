"""Tables to and from pandas, which is imported only when there is a table to make."""

import datetime as dt
import importlib
import importlib.util
import sys
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from ._errors import Misfit
from ._times import parse_as_numpy, unit_of
from ._types import TIME_KINDS, Type

Row = dict[str, Any]
NOT_FINITE = ("NaN", "Infinity", "-Infinity")
# That of C++. NumPy's own is 10,000 bytes, which a few hundred columns pass.
LONGEST_NPY_HEADER = 1 << 20
_TIME_OBJECTS = ("date", "datetime")


def has_pandas() -> bool:
    return "pandas" in sys.modules or importlib.util.find_spec("pandas") is not None


def require(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as cause:
        raise Misfit(f"this needs {module.partition('.')[0]}; install it with pip") from cause


def is_frame(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def is_series(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "Series", ()))


def exact_array(value: Any) -> Any:
    """A Series or a DataFrame as an array: of objects, where pandas would round or fill gaps in."""
    columns = [value] if is_series(value) else [column for _, column in value.items()]
    array = np.asarray(value)
    for column in columns:
        is_nullable = not isinstance(column.dtype, np.dtype) and column.hasnans
        is_rounded = array.dtype.kind in "fc" and column.dtype.kind in "iu"
        if is_nullable or (is_rounded and not column.between(-(2**53), 2**53).all()):
            return value.astype(object).to_numpy()
    return array


def is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if value is None or (pandas is not None and (value is pandas.NA or value is pandas.NaT)):
        return True
    return isinstance(value, np.datetime64 | np.timedelta64) and bool(np.isnat(value))


def columns_of(frame: Any) -> dict[str, Any]:
    """An index is a column, unless it only numbers the rows or repeats a column."""
    columns = {str(name): column for name, column in frame.items()}
    if frame.columns.nlevels > 1 or len(columns) < frame.shape[1]:
        raise Misfit("each column of a DataFrame needs one name of its own")
    levels = {}
    for i, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(i)
        if name is not None or (level.dtype.kind not in "iu" and len(level) > 0):
            unnamed = "index" if frame.index.nlevels == 1 else f"level_{i}"
            name = unnamed if name is None else str(name)
            if name in levels or (
                name in columns and not level.equals(require("pandas").Index(columns[name]))
            ):
                raise Misfit(f"{name!r} names both an index and other values; rename one")
            if name not in columns:
                levels[name] = level.to_series()
    return levels | columns


def as_records(frame: Any) -> Any:
    """A structured array, if that holds the whole frame as it is; else None."""
    columns = columns_of(frame)
    for name, column in columns.items():
        is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufmM"
        if not (is_plain and name.isascii() and name.isidentifier()) or column.hasnans:
            return None
    records = np.empty(len(frame), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        records[name] = column.to_numpy()
    fits = len(repr(records.dtype.descr)) < LONGEST_NPY_HEADER - 200
    return records if columns and fits else None


def _typed_column(pandas: Any, cells: Any, declared: Type) -> Any:
    """`cells` is a list, or an array of numbers or times."""
    inner, is_array = declared.inner, isinstance(cells, np.ndarray)
    if inner.is_real and not is_array:
        return np.array([np.nan if cell is None else float(cell) for cell in cells], inner.dtype)
    if inner.is_real or (inner.dtype and declared is inner):
        return np.array(cells, inner.dtype)
    if inner.dtype:
        nullable = inner.dtype.capitalize().replace("Uint", "UInt").replace("Bool", "boolean")
        return pandas.array(cells, dtype=nullable)
    if inner.kind not in TIME_KINDS:
        return pandas.Series(cells)
    dtype = f"{'m' if inner.kind == 'duration' else 'M'}8[{unit_of(inner)}]"
    if not is_array:
        cells = [None if cell is None else parse_as_numpy(cell, inner) for cell in cells]
    column = pandas.Series(np.array(cells, dtype))
    return column.dt.tz_localize("UTC") if inner.kind == "utc_time" else column


def typed_frame(cells_of: Callable[[str, Type], Any], row: Type) -> Any:
    pandas = require("pandas")
    return pandas.DataFrame(
        {name: _typed_column(pandas, cells_of(name, its), its) for name, its in row.members}
    )


def describe_column(column: Any, encode: Callable[[Any], Any]) -> Any:
    """What JSON leaves out of a column: the name of its dtype, or else its categories."""
    if (dtype := str(column.dtype)) == "category":
        known = column.dtype.categories
        return {
            "categories": [*map(encode, known)],
            "dtype": describe_column(known, encode),
            "ordered": bool(column.dtype.ordered),
        }
    held = require("pandas").api.types.infer_dtype(column) if dtype == "object" else ""
    return held if held in _TIME_OBJECTS else dtype


def _restored_column(pandas: Any, cells: list[Any], dtype: Any) -> Any:
    if isinstance(dtype, dict):
        known = _restored_column(pandas, dtype["categories"], dtype["dtype"])
        places = {repr(cell): i for i, cell in enumerate(dtype["categories"])}
        codes = [-1 if cell is None else places[repr(cell)] for cell in cells]
        return pandas.Series(pandas.Categorical.from_codes(codes, known, dtype["ordered"]))
    if dtype in _TIME_OBJECTS:
        # To pandas, a column of dates may have datetimes among them.
        times = [
            cell and (dt.datetime if "T" in cell else dt.date).fromisoformat(cell) for cell in cells
        ]
        return pandas.Series(times, dtype=object)
    if dtype.startswith("complex"):
        cells = [np.nan if cell is None else complex(*map(float, cell)) for cell in cells]
    try:
        return pandas.Series(cells, dtype=dtype)
    except (TypeError, ValueError):  # An interval, for one, stays its text.
        return pandas.Series(cells, dtype=object)


def frame_of_dtypes(rows: Sequence[Row], dtypes: Mapping[str, Any]) -> Any:
    """A DataFrame that was saved as JSON."""
    pandas = require("pandas")
    return pandas.DataFrame(
        {
            name: _restored_column(pandas, [row[name] for row in rows], dtype)
            for name, dtype in dtypes.items()
        }
    )


def _untyped_column(pandas: Any, cells: list[Any]) -> Any:
    kinds = {type(cell) for cell in cells if cell not in NOT_FINITE}
    if float in kinds and kinds <= {int, float, type(None)}:
        cells = [float(cell) if cell in NOT_FINITE else cell for cell in cells]
    kinds = {type(cell) for cell in cells}
    if kinds == {bool, type(None)}:
        return pandas.array(cells, dtype="boolean")
    largest = max((abs(cell) for cell in cells if type(cell) is int), default=0)
    if kinds == {int, type(None)} and largest < 2**63:
        return pandas.array(cells, dtype="Int64")
    # pandas would round such numbers to floats.
    return pandas.Series(cells, dtype=object if largest > 2**53 and kinds != {int} else None)


def untyped_frame(rows: Sequence[Row], names: Sequence[str]) -> Any:
    """For the records of runs, whose values may be from other versions of a program."""
    pandas = require("pandas")
    columns = {name: _untyped_column(pandas, [one.get(name) for one in rows]) for name in names}
    return pandas.DataFrame(columns)
