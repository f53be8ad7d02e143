"""Partitioned values, and the manifest of their folder."""

import itertools
import json
import pickle
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._copies import SameInEveryCopy
from ._errors import Misfit
from ._tables import is_frame, require

MANIFEST = "_manifest.json"
Entry = dict[str, Any]
Index = tuple[int, ...]


def chunks_of(entries: Sequence[Entry]) -> tuple[Index, ...]:
    """The sizes along each axis of parts in row-major order. They must tile a grid."""
    indices = [tuple(entry["index"]) for entry in entries]
    grid = [max(axis) + 1 for axis in zip(*indices, strict=True)]
    for found, wanted in itertools.zip_longest(indices, np.ndindex(*grid)):
        if found != wanted:
            raise Misfit(f"part {wanted or found} is missing, or another is there twice")
    sizes: list[dict[int, int]] = [{} for _ in grid]
    for entry in entries:
        for axis, at, size in zip(sizes, entry["index"], entry["shape"], strict=True):
            if axis.setdefault(at, size) != size:
                raise Misfit(f"part {tuple(entry['index'])} does not fit the parts beside it")
    return tuple(tuple(axis.values()) for axis in sizes)


def write_manifest(folder: Path, entries: Sequence[Entry], dtype: Any) -> None:
    """Each entry has a part's `file`, `index` and `shape`. `dtype` is None for a table."""
    chunks = chunks_of(entries) if entries else ((),)
    kind = {"kind": "table"} if dtype is None else {"kind": "tensor", "dtype": dtype.name}
    manifest = {"version": 1, **kind, "shape": [sum(axis) for axis in chunks], "parts": entries}
    (folder / MANIFEST).write_text(json.dumps(manifest))
    axes = [i for i, axis in enumerate(chunks) if len(axis) == len(entries) > 0]
    if dtype is not None and axes:  # For Dask's from_npy_stack.
        stack = {"chunks": chunks, "dtype": dtype, "axis": axes[0]}
        (folder / "info").write_bytes(pickle.dumps(stack))


class Parts(SameInEveryCopy, Sequence[Any]):
    """What an `sb::partitioned` holds: arrays on a grid, or tables in order.

    `indices` gives each part's place on the grid. Without it, they follow each other along the
    first axis.
    """

    def __init__(
        self, parts: Iterable[Any], indices: Iterable[Sequence[int]] | None = None
    ) -> None:
        given = list(parts)
        self.if_empty: Any = []  # What no parts come to.
        self.are_arrays = any(isinstance(part, np.ndarray) for part in given)
        shapes = [np.shape(part) if self.are_arrays else (len(part),) for part in given]
        if len({len(shape) for shape in shapes}) > 1:
            raise Misfit("the parts do not all have the same number of axes")
        rank = len(shapes[0]) if shapes else 1
        places = [[i] for i in range(len(given))] if indices is None else indices
        padded = [(*map(int, index), *[0] * rank)[: max(rank, len(index))] for index in places]
        ordered = sorted(zip(padded, shapes, given, strict=True), key=lambda one: one[0])
        self.indices: list[Index] = [
            one[0][:rank] if not any(one[0][rank:]) else one[0] for one in ordered
        ]
        self._parts = [one[2] for one in ordered]
        self.entries = [
            {"index": index, "shape": one[1]}
            for index, one in zip(self.indices, ordered, strict=True)
        ]
        self.shape: Index = tuple(map(sum, chunks_of(self.entries))) if given else (0,)

    def __len__(self) -> int:
        return len(self._parts)

    def __getitem__(self, position: Any) -> Any:
        return self._parts[position]

    def __repr__(self) -> str:
        return f"<{len(self)} parts, of the shape {self.shape} in all>"

    def whole(self) -> Any:
        """One array or table, as a copy."""
        if not self._parts:
            return self.if_empty.copy()
        if self.are_arrays:
            blocks = np.empty([at + 1 for at in self.indices[-1]], dtype=object)
            for index, part in zip(self.indices, self._parts, strict=True):
                blocks[index] = part
            return np.block(blocks.tolist())
        # An empty part that came from JSON has no columns.
        filled = [part for part in self._parts if len(part) > 0] or self._parts[:1]
        if any(map(is_frame, filled)):
            pandas = require("pandas")
            frames = [pandas.DataFrame(part) for part in filled]
            is_numbered = all(isinstance(one.index, pandas.RangeIndex) for one in frames)
            return pandas.concat(frames, ignore_index=is_numbered and not frames[0].index.name)
        return [row for part in filled for row in part]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.asarray(self.whole(), dtype)
