"""A file or a folder to a value: by its C++ type if that is known, and else by its extension."""

import dataclasses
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

from ._decode import Classes, Decoder, decode_array
from ._delimited import read_rows, read_with_pandas, type_of_earlier_table
from ._errors import Misfit
from ._names import child_of, suffix_of
from ._parts import MANIFEST, Parts
from ._pickles import read_pickle
from ._tables import LONGEST_NPY_HEADER, frame_of_dtypes, has_pandas, require, typed_frame
from ._types import ANY, PATH_KINDS, TIME_KINDS, Type
from ._writing import BUNDLE_FILE

SMALLEST_MAPPED = 1 << 16
_mapped: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def read_array(path: Path) -> Any:
    """Writing to it never reaches the file. Python holds a descriptor for each mapping."""
    has_room = len(_mapped) < resource.getrlimit(resource.RLIMIT_NOFILE)[0] % (1 << 31) // 2
    if not has_room or path.stat().st_size < SMALLEST_MAPPED:
        return np.load(path, max_header_size=LONGEST_NPY_HEADER)
    array = np.load(path, mmap_mode="c", max_header_size=LONGEST_NPY_HEADER)
    _mapped[id(array.base)] = array.base
    return array


def _read_data(path: Path) -> Any:
    """What a file of plain data holds, whatever its type."""
    match suffix_of(path.name):
        case ".json":
            return json.loads(path.read_bytes())
        case ".jsonl" | ".ndjson":
            return [json.loads(line) for line in path.read_bytes().split(b"\n") if line.strip()]
        case ".npz":
            with np.load(path) as archive:
                return dict(archive)
    return read_pickle(path)


class Reader:
    def __init__(self, classes: Classes = MappingProxyType({})) -> None:
        self.classes = classes
        self.paths_given: list[Path] = []
        self.frames: dict[Path, dict[str, Any]] = {}
        self.is_from_earlier_release = False

    def read(self, path: Path, declared: Type = ANY) -> Any:
        self.frames |= {path / below: dtypes for below, dtypes in declared.frames.items()}
        if path.suffix == ".stepbind-gap":
            return None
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
            decoder = Decoder(self.classes, lambda name, its: self._attached(path, name, its))
            return decoder.decode(json.loads((path / BUNDLE_FILE).read_bytes()), declared)
        if path.suffix in _ARROW:
            return self._arrow(_read_arrow(path), declared)
        if path.suffix == ".npz":
            return self._archive(_read_data(path), declared)
        return self._decode(
            read_rows(path, declared) if declared.csv else _read_data(path), declared
        )

    def _attached(self, bundle: Path, name: str, declared: Type) -> Any:
        """A vector inside another value is a plain list, whatever format its file has."""
        if declared.kind == "list":
            declared = dataclasses.replace(declared, table=False)
        return self.read(child_of(bundle, name), declared)

    def _decode(self, data: Any, declared: Type) -> Any:
        if data is not None and declared.is_array:
            return decode_array(data, declared)
        if (
            data is not None
            and is_frame_type(declared)
            and declared.element.name not in self.classes
        ):
            return typed_frame(lambda name, _: [row[name] for row in data], declared.element)
        return Decoder(self.classes).decode(data, declared)

    def _arrow(self, table: Any, declared: Type) -> Any:
        def cells_of(name: str, its: Type) -> Any:
            is_whole = its.inner.dtype and table[name].null_count == 0
            is_time = its.inner.kind in TIME_KINDS
            return table[name].to_numpy() if is_whole or is_time else table[name].to_pylist()

        if is_frame_type(declared):
            return typed_frame(cells_of, declared.element)
        return self._decode(table.to_pylist(), declared)

    def _archive(self, arrays: dict[str, Any], declared: Type) -> Any:
        """An archive leaves an empty optional out, and has a number as an array of no axes."""
        names = [name for name, _ in declared.members] or list(arrays)
        return {
            name: arrays.get(name)
            if declared.at(name).inner.kind == "tensor" or name not in arrays
            else arrays[name].tolist()
            for name in names
        }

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
            case ".json" if path in self.frames and has_pandas():
                return frame_of_dtypes(_read_data(path), self.frames[path])
            case ".json" | ".jsonl" | ".ndjson" | ".npz" | ".dillpkl" | ".pkl" | ".pickle":
                return _read_data(path)
            case ".npy":
                array = read_array(path)
                is_table = array.dtype.names and array.ndim == 1 and has_pandas()
                is_flat = is_table and all(array[name].ndim == 1 for name in array.dtype.names)
                return require("pandas").DataFrame(array) if is_flat else array
            case ".csv" | ".tsv":
                earlier = type_of_earlier_table(path) if self.is_from_earlier_release else None
                return read_with_pandas(path) if earlier is None else self.read(path, earlier)
            case _ if suffix in _ARROW:
                # By default, pandas would round whole numbers that have gaps to floats.
                table = _read_arrow(path)
                return table.to_pandas(integer_object_nulls=True) if has_pandas() else table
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

        return attach(_read_data(folder / BUNDLE_FILE))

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
        return _checked_parts(values, manifest)


def is_frame_type(declared: Type) -> bool:
    """Whether it is a vector of flat structs, and so a DataFrame if pandas is there."""
    row = declared.element
    is_flat = row.kind == "struct" and all(one.inner.look in _CELLS for _, one in row.members)
    is_table = declared.table or (declared.collected == "json" and is_flat and bool(row.members))
    return is_table and has_pandas()


_ARROW = (".parquet", ".arrow", ".feather")
_CELLS = ("boolean", "number", "real", "text")


def _checked_parts(values: list[Any], manifest: Mapping[str, Any]) -> Parts:
    dtype = manifest.get("dtype")
    for value, entry in zip(values, manifest["parts"], strict=True):
        shape = list(np.shape(value)) if dtype else [len(value)]
        if entry["shape"] not in ([], shape) or (dtype and np.asarray(value).dtype.name != dtype):
            raise Misfit(f"{entry['file']!r} has another shape or dtype than is recorded")
    arrays = [np.asanyarray(value) for value in values] if dtype else values
    parts = Parts(arrays, [entry["index"] for entry in manifest["parts"]])
    parts.if_empty = np.empty(0, dtype) if dtype else []
    has_sizes = all(entry["shape"] for entry in manifest["parts"])
    if has_sizes and manifest.get("shape") not in (None, [], list(parts.shape)):
        raise Misfit(f"a part is missing: the whole has the shape {tuple(manifest['shape'])}")
    return parts


def _read_arrow(path: Path) -> Any:
    if path.suffix != ".parquet":
        return require("pyarrow.feather").read_table(path)
    with require("pyarrow.parquet").ParquetFile(path) as file:
        return file.read()
