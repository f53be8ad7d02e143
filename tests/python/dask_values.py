"""Small Dask collections for the tests."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd


def array_in(chunks):
    shape = [sum(axis) for axis in chunks]
    return da.from_array(np.arange(float(np.prod(shape))).reshape(shape), chunks)


def npy_stack(folder):
    """On one thread, since Python 3.11.2 can fail when two parse .npy headers at once."""
    return da.from_npy_stack(folder).persist(scheduler="sync")


def frame_of(parts):
    frame = pd.DataFrame({"id": range(2 * parts), "mass": 0.5, "name": ["a", None] * parts})
    return dd.from_pandas(frame, npartitions=parts)
