"""Parts in a directory store. These functions run on workers."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._errors import BAD_INPUT, NOT_STORED, StepbindError
from .._parts import MANIFEST, write_manifest
from .._tables import untyped_frame
from ._program import ask_here
from ._worker import site_of

Part = dict[str, Any]
Stamp = tuple[int, ...]


def plain_array(value: Any) -> Any:
    if np.ma.is_masked(value):
        raise StepbindError("a store would lose the array's mask; fill it first", NOT_STORED)
    return np.asarray(value, order="C")


def write_part(store: str, draft: str, position: int, index: list[int], value: Any) -> Part:
    os.makedirs(draft, exist_ok=True)
    if isinstance(value, pd.DataFrame):
        file, shape = f"part.{position:06}.parquet", [len(value)]
        value.to_parquet(Path(draft, file))
    else:
        file, shape = f"{position}.npy", list(value.shape)
        np.save(Path(draft, file), plain_array(value), allow_pickle=False)
    return {"file": file, "index": index, "shape": shape, "location": site_of(store).location}


def publish(binary: str, store: str, draft: str, name: str, parts: list[Part], dtype: Any) -> None:
    """`dtype` is None for a table."""
    write_manifest(Path(draft), parts, dtype)
    ask_here(binary, store, "put", name, draft)


def discard(draft: str) -> None:
    shutil.rmtree(draft, ignore_errors=True)


def _stamp_of(path: Path) -> Stamp:
    """It changes if the file or the folder is edited, replaced or removed."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _require_unchanged(path: Path, stamp: Stamp) -> None:
    if not stamp or _stamp_of(path) != stamp:
        raise StepbindError(
            f"{path} has changed since get was called; call get again for the new value, or "
            "persist the old one before you replace it",
            BAD_INPUT,
        )


def list_parts(binary: str, store: str, name: str) -> tuple[list[Part], Any]:
    """The parts, each with a `file` that `read_part` takes, and the dtype if they are tensors."""
    path = Path(ask_here(binary, store, "locate", name))
    whole = _stamp_of(path)
    parts, dtype = _parts_in(path)
    for part in parts:
        part["file"] = Path(part["file"]), _stamp_of(Path(part["file"]))
    _require_unchanged(path, whole)
    return parts, dtype


def _parts_in(path: Path) -> tuple[list[Part], Any]:
    if path.suffix == ".npy":
        array = np.load(path, mmap_mode="r")
        return [{"file": str(path), "index": [0] * array.ndim, "shape": array.shape}], array.dtype
    if not path.is_dir():
        return [{"file": str(path), "index": [0]}], None
    manifest_path = path / MANIFEST
    manifest = json.loads(manifest_path.read_text()) if manifest_path.exists() else {}
    if manifest.get("version") != 1 or manifest["kind"] == "list":
        raise StepbindError(f"{path} is not a partitioned tensor or table", BAD_INPUT)
    for part in manifest["parts"]:
        if part["file"] != Path(part["file"]).name or part["file"] == "..":
            raise StepbindError(f"the part {part['file']!r} is outside {path}", BAD_INPUT)
        part["file"] = str(path / part["file"])
    return manifest["parts"], np.dtype(manifest["dtype"]) if manifest.get("dtype") else None


def read_part(store: str, file: tuple[Path, Stamp]) -> Any:
    try:
        return _read(file[0])
    finally:
        _require_unchanged(*file)


def _read(file: Path) -> Any:
    suffix = file.suffix
    if suffix == ".npy":
        return np.load(file, allow_pickle=False)
    if suffix == ".json":
        rows = json.loads(file.read_bytes())
        return untyped_frame(rows, [*dict.fromkeys(name for row in rows for name in row)])
    if suffix not in (".parquet", ".arrow"):
        raise StepbindError(f"{file} is not .npy, .parquet, .arrow or .json", BAD_INPUT)
    return pd.read_parquet(file) if suffix == ".parquet" else pd.read_feather(file)
