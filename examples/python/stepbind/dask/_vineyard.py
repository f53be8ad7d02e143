"""Parts in Vineyard. These functions run on workers, and match those of _folder.py."""

import json
from typing import Any

import numpy as np
import pandas as pd

from .._errors import NOT_STORED, StepbindError
from .._parts import chunks_of
from ._folder import Part, plain_array
from ._frames import plain_frame
from ._program import VINEYARD, ask_here, local_store


def _connect(store: str) -> tuple[Any, Any]:
    import vineyard  # Only this kind of store needs it.

    return vineyard, vineyard.connect(local_store(store).removeprefix(VINEYARD))


def write_part(store: str, draft: str, position: int, index: list[int], value: Any) -> Part:
    _, daemon = _connect(store)
    if isinstance(value, pd.DataFrame):
        value = plain_frame(value)
        made = daemon.put(value, partition_index=[position, 0], row_batch_index=position)
        if not daemon.get(made).equals(value):
            daemon.delete(made)
            kinds = ", ".join(sorted({str(dtype) for dtype in (*value.dtypes, value.index.dtype)}))
            raise StepbindError(f"Vineyard did not keep a dataframe of {kinds} whole", NOT_STORED)
    else:
        made = daemon.put(plain_array(value), partition_index=index)
    daemon.persist(made)
    return {"file": int(made), "index": index, "shape": list(value.shape)}


def publish(binary: str, store: str, draft: str, name: str, parts: list[Part], dtype: Any) -> None:
    vineyard, daemon = _connect(store)
    daemon.sync_meta()
    data, members = vineyard.data, [part["file"] for part in parts]
    if dtype is None:
        whole = data.dataframe.make_global_dataframe(daemon, members)
    else:
        shape = [sum(axis) for axis in chunks_of(parts)]
        whole = data.tensor.make_global_tensor(daemon, members, shape=shape)
    daemon.put_name(whole.id, name)


def discard(draft: str) -> None:
    """The parts are objects already, and have no draft."""


def list_parts(binary: str, store: str, name: str) -> tuple[list[Part], Any]:
    vineyard, daemon = _connect(store)
    whole = daemon.get_meta(vineyard.ObjectID(ask_here(binary, store, "locate", name)), True)
    members = [whole]
    if "partitions_-size" in whole:
        members = [whole[f"partitions_-{i}"] for i in range(int(whole["partitions_-size"]))]
    parts, dtype = [], None
    for position, member in enumerate(members):
        part = {"file": int(member.id), "location": str(member["instance_id"]), "index": [position]}
        if member.typename.startswith("vineyard::Tensor"):
            dtype = np.dtype(member["value_type_"])
            shape = part["shape"] = json.loads(member["shape_"])
            stacked = [position, *[0] * len(shape)][: len(shape)]
            part["index"] = json.loads(member["partition_index_"]) or stacked
        elif member.typename != "vineyard::DataFrame":
            raise StepbindError(f"{name} holds a {member.typename}, not a tensor or dataframe", 3)
        elif int(member["partition_index_row_"]) >= 0:
            part["index"] = [int(member["partition_index_row_"])]
        parts.append(part)
    return parts, dtype


def read_part(store: str, file: int) -> Any:
    vineyard, daemon = _connect(store)
    daemon.sync_meta()
    value = daemon.get(vineyard.ObjectID(file), fetch=True)
    return value if isinstance(value, pd.DataFrame) else np.asarray(value)
