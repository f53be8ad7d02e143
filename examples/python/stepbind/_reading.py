"""A file or a folder to a value: by its C++ type if that is known, and else by its extension."""

import json
import re
import resource
import weakref
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from ._decode import Classes, Decoder
from ._delimited import read_delimited
from ._errors import Misfit
from ._names import child_of, suffix_of
from ._parts import MANIFEST, Parts
from ._pickles import read_pickle
from ._tables import (
    has_pandas,
    is_flat_table,
    require,
    typed_frame,
    untyped_frame,
    with_numbers_restored,
)
from ._types import ANY, PATH_KINDS, Type
from ._writing import BUNDLE_FILE

SMALLEST_MAPPED = 1 << 16
_mapped: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def read_array(path: Path) -> Any:
    """Writing to it never reaches the file. Python holds a descriptor for each mapping."""
    has_room = len(_mapped) < resource.getrlimit(resource.RLIMIT_NOFILE)[0] % (1 << 31) // 2
    if not has_room or path.stat().st_size < SMALLEST_MAPPED:
        return np.load(path)
    array = np.load(path, mmap_mode="c")
    _mapped[id(array.base)] = array.base
    return array


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(made := dict(pairs)) < len(pairs):
        raise Misfit("an object has one key twice")
    return made


def _restored(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _restored(item) for key, item in data.items()}
    return with_numbers_restored([*map(_restored, data)]) if isinstance(data, list) else data


def _parse(text: bytes) -> Any:
    data = json.loads(text, object_pairs_hook=_unique)
    return _restored(data) if b'NaN"' in text or b'Infinity"' in text else data


def _as_table(data: Any) -> Any:
    return untyped_frame(data, list(data[0])) if is_flat_table(data) and has_pandas() else data


class Reader:
    def __init__(self, classes: Classes = MappingProxyType({}), keeps_parts: bool = False) -> None:
        self.classes = classes
        self.keeps_parts = keeps_parts
        self.paths_given: list[Path] = []

    def read(self, path: Path, declared: Type = ANY) -> Any:
        if declared.kind == "optional":
            is_small_json = path.suffix == ".json" and path.is_file() and path.stat().st_size < 8
            is_null = is_small_json and path.read_bytes().strip() == b"null"
            return None if is_null else self.read(path, declared.element)
        if declared.kind == "rows":
            return self.read(path, declared.element)
        is_foreign = suffix_of(path.name) not in (".json", ".npy", ".arrow", ".parquet", ".bundle")
        if declared.kind in PATH_KINDS or (declared.kind == "codec" and is_foreign):
            return self._path(path)
        if declared.kind in ("any", "codec"):
            return self._untyped(path)
        if path.suffix == ".npy":
            return read_array(path)
        if path.suffix == ".parts":
            return self._parts(path, declared)
        if path.suffix == ".bundle":
            decoder = Decoder(self.classes, lambda name, its: self.read(child_of(path, name), its))
            return decoder.decode(json.loads((path / BUNDLE_FILE).read_bytes()), declared)
        data = json.loads(path.read_bytes())
        if is_frame_type(declared) and declared.element.name not in self.classes:
            return typed_frame(data, declared.element)
        return Decoder(self.classes).decode(data, declared)

    def _path(self, path: Path) -> Path:
        self.paths_given.append(path)
        path.stat()
        return path

    def _untyped(self, path: Path) -> Any:
        suffix = suffix_of(path.name)
        if path.is_dir():
            if suffix == ".parts" and (path / MANIFEST).exists():
                return self._parts(path, ANY)
            return self._bundle(path) if suffix == ".bundle" else self._path(path)
        match suffix:
            case ".json":
                return _as_table(_parse(path.read_bytes()))
            case ".jsonl" | ".ndjson":
                lines = [line for line in path.read_bytes().split(b"\n") if line.strip()]
                return _as_table(with_numbers_restored([*map(_parse, lines)]))
            case ".npy":
                array = read_array(path)
                is_table = array.dtype.names and array.ndim == 1 and has_pandas()
                is_flat = is_table and all(array[name].ndim == 1 for name in array.dtype.names)
                return require("pandas").DataFrame(array) if is_flat else array
            case ".npz":
                with np.load(path) as archive:
                    return dict(archive)
            case ".csv" | ".tsv":
                names, rows = read_delimited(path)
                return untyped_frame(rows, names) if has_pandas() else rows
            case ".parquet" | ".arrow" | ".feather":
                return _read_arrow(path)
            case ".dillpkl" | ".pkl" | ".pickle":
                return read_pickle(path)
        return self._path(path)

    def _bundle(self, folder: Path) -> Any:
        """Without a type, a text is an attached file if the folder has one of that name."""
        unused = {path.name for path in folder.iterdir()} - {BUNDLE_FILE}
        names = frozenset(unused)

        def attach(data: Any) -> Any:
            if isinstance(data, dict):
                return {key: attach(item) for key, item in data.items()}
            if isinstance(data, list):
                return [attach(item) for item in data]
            if not isinstance(data, str) or data not in names:
                return data
            if data not in unused:
                raise Misfit(
                    f"{data!r} is both a text and a file in it, which only its C++ type tells "
                    "apart; stepbind.locate gives its folder"
                )
            unused.remove(data)
            is_numbered = re.fullmatch(r"\d+(-\d+)?\.\w+", data)
            return (self._untyped if is_numbered else self._path)(child_of(folder, data))

        return attach(_parse((folder / BUNDLE_FILE).read_bytes()))

    def _parts(self, folder: Path, declared: Type) -> Any:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["version"] != 1:
            raise Misfit(f"its manifest has version {manifest['version']}; upgrade stepbind")
        entries = manifest["parts"]
        listed = {"info", *(entry["file"] for entry in entries)}
        for path in folder.iterdir():
            if path.name not in listed and path.name[0] not in "._":
                raise Misfit(f"{path.name!r} is not in the folder's manifest")
        are_paths = declared is ANY and manifest.get("type") in PATH_KINDS
        read = self._path if are_paths else partial(self.read, declared=declared.element)
        values = [read(child_of(folder, entry["file"])) for entry in entries]
        if manifest["kind"] == "list":
            return values
        parts = _checked_parts(values, manifest)
        if declared is not ANY or self.keeps_parts:
            return parts
        return (
            parts.whole() if parts or not manifest.get("dtype") else np.empty(0, manifest["dtype"])
        )


def is_frame_type(declared: Type) -> bool:
    """Whether it is a vector of flat structs, and so a DataFrame if pandas is there."""
    row = declared.element
    is_flat = row.kind == "struct" and all(one.inner.look in _CELLS for _, one in row.members)
    is_table = declared.table or (declared.collected == "json" and is_flat and bool(row.members))
    return is_table and has_pandas()


_CELLS = ("boolean", "number", "real", "text")


def _checked_parts(values: list[Any], manifest: Mapping[str, Any]) -> Parts:
    dtype = manifest.get("dtype")
    for value, entry in zip(values, manifest["parts"], strict=True):
        shape = list(np.shape(value)) if dtype else [len(value)]
        if entry["shape"] not in ([], shape) or (dtype and np.asarray(value).dtype.name != dtype):
            raise Misfit(f"{entry['file']!r} has another shape or dtype than is recorded")
    arrays = [np.asanyarray(value) for value in values] if dtype else values
    parts = Parts(arrays, [entry["index"] for entry in manifest["parts"]])
    has_sizes = all(entry["shape"] for entry in manifest["parts"])
    if has_sizes and manifest.get("shape") not in (None, [], list(parts.shape)):
        raise Misfit(f"a part is missing: the whole has the shape {tuple(manifest['shape'])}")
    return parts


def _read_arrow(path: Path) -> Any:
    if path.suffix == ".parquet":
        with require("pyarrow.parquet").ParquetFile(path) as file:
            table = file.read()
    else:
        table = require("pyarrow.feather").read_table(path)
    # By default, pandas would round whole numbers that have gaps to floats.
    return table.to_pandas(integer_object_nulls=True) if has_pandas() else table
