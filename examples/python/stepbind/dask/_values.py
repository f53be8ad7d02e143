"""Dask collections to and from a store. Only workers touch the parts."""

import os
import uuid
from functools import partial
from types import ModuleType
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
from distributed import Client

from .._errors import BAD_INPUT, StepbindError
from .._store import StrPath
from . import _folder, _vineyard
from ._cluster import Cluster
from ._folder import Part
from ._worker import is_vineyard


def _backend(cluster: Cluster) -> ModuleType:
    return _vineyard if is_vineyard(cluster.store) else _folder


def put(
    binary: StrPath, name: str, value: Any, client: Client, *, store: StrPath = "stepbind-store"
) -> None:
    """Stores a Dask array or dataframe as the partitioned value `name`, once all is written."""
    cluster = Cluster(binary, client, store)
    backend = _backend(cluster)
    is_array = isinstance(value, da.Array)
    blocks = value.to_delayed().ravel() if is_array else value.to_delayed()
    indices = np.ndindex(*value.numblocks) if is_array else np.ndindex(len(blocks))
    draft = os.path.join(cluster.store, f".draft-{uuid.uuid4().hex}.parts")
    write = dask.delayed(partial(backend.write_part, cluster.store, draft), pure=False)
    try:
        writes = [write(i, list(index), blocks[i]) for i, index in enumerate(indices)]
        parts = client.gather(client.compute(writes))
        whole = (cluster.binary, cluster.store, draft, name, parts)
        cluster.submit(partial(backend.publish, *whole, value.dtype if is_array else None)).result()
    finally:
        cluster.submit(backend.discard, draft).result()


def _with_columns(part: Any, meta: Any) -> Any:
    return part if len(part) > 0 else meta


def _checked(part: Part, dtype: Any, array: Any) -> Any:
    if list(array.shape) != list(part["shape"]) or array.dtype != dtype:
        found = f"{array.dtype} {array.shape}"
        raise StepbindError(f"part {part['index']} is {found}, not as recorded", BAD_INPUT)
    return array


def get(binary: StrPath, name: str, client: Client, *, store: StrPath = "stepbind-store") -> Any:
    """The tensor or table `name` as a lazy Dask array or dataframe, one chunk for each part.

    If the value is replaced in a folder before it is computed, computing it raises StepbindError.
    """
    cluster = Cluster(binary, client, store)
    backend = _backend(cluster)
    parts, dtype = cluster.submit(backend.list_parts, cluster.binary, cluster.store, name).result()
    if not parts:
        if dtype is None:
            raise StepbindError(f"{name} has no parts, so its columns are unknown", BAD_INPUT)
        return da.empty(0, dtype=dtype)

    parts.sort(key=lambda part: part["index"])
    grid = [max(axis) + 1 for axis in zip(*(part["index"] for part in parts), strict=True)]
    if np.prod(grid) != len(parts) or len({tuple(part["index"]) for part in parts}) != len(parts):
        raise StepbindError(f"a part of {name} is missing, or is there twice", BAD_INPUT)
    loads = []
    for part in parts:
        # Only a preference: any worker can read a part, and its location may be gone by then.
        near = cluster.workers_at(part.get("location", ""))
        with dask.annotate(**({"workers": near, "allow_other_workers": True} if near else {})):
            loads.append(dask.delayed(partial(backend.read_part, cluster.store, part["file"]))())
    if dtype is None:
        # An empty part that is JSON has no columns.
        filled = [
            load
            for part, load in zip(parts, loads, strict=True)
            if part.get("shape", [])[:1] != [0]
        ]
        meta = client.compute((filled or loads)[0].head(0)).result()
        checked = [dask.delayed(_with_columns)(load, meta) for load in loads]
        return dd.from_delayed(
            checked if len(filled) < len(loads) else loads, meta=meta, verify_meta=False
        )

    blocks = np.empty(grid, dtype=object)
    for part, load in zip(parts, loads, strict=True):
        checked = dask.delayed(partial(_checked, part, dtype))(load)
        blocks[tuple(part["index"])] = da.from_delayed(checked, part["shape"], dtype)
    return da.block(blocks.tolist())
