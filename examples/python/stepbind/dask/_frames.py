"""Making a dataframe fit for Vineyard, whose client keeps only NumPy's own kinds of column."""

from typing import Any

import numpy as np
import pandas as pd

from .._errors import NOT_STORED, StepbindError

LARGEST_EXACT_FLOAT = 2**53


def _refusal(name: object, dtype: object, advice: str) -> StepbindError:
    message = f"Vineyard cannot hold the column {name!r} of type {dtype}; {advice}"
    return StepbindError(message, NOT_STORED)


def _plain_column(name: object, column: "pd.Series") -> Any:
    dtype, missing = column.dtype, column.isna().to_numpy()
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return column.to_numpy()
    present = column[~missing]
    is_numeric = pd.api.types.is_numeric_dtype(dtype)
    if not is_numeric and all(isinstance(cell, str) for cell in present):
        strings = column.astype(object).to_numpy(copy=True)
        strings[missing] = None
        return strings
    if isinstance(dtype, np.dtype):
        return column.to_numpy()

    held = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
    held = getattr(held, "numpy_dtype", held)
    if not isinstance(held, np.dtype) or held.kind not in "biuf":
        raise _refusal(name, dtype, "convert it to numbers or to strings")
    values = present.astype(held).to_numpy()
    if not missing.any():
        return values
    if (
        held.kind in "iu"
        and max(-int(values.min(initial=0)), int(values.max(initial=0))) > LARGEST_EXACT_FLOAT
    ):
        raise _refusal(name, dtype, "its gaps need floats, which would round it; fill them")
    if held.kind == "b":
        raise _refusal(name, dtype, "fill its gaps, or convert it to numbers")
    filled = np.full(len(column), np.nan, held if held.kind == "f" else np.float64)
    filled[~missing] = values
    return filled


def plain_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """The same values in NumPy columns. A gap is None among strings, and NaN among numbers."""
    plain = frame.copy(deep=False)
    for position, (name, column) in enumerate(frame.items()):
        values = _plain_column(name, column)
        plain.isetitem(position, pd.Series(values, frame.index, values.dtype))
    return plain
