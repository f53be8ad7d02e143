"""A value to one file or folder, in the format that a C++ step would choose."""

import dataclasses
import json
import os
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ._encode import Attachment, Encoder, as_array, is_array_like, refuse_lost_labels
from ._errors import Misfit
from ._names import short_stem_of, suffix_of
from ._ownership import mode_for_a_copy
from ._parts import Parts, write_manifest
from ._tables import as_records, columns_of, describe_column, is_frame, is_missing, require
from ._types import ANY, PATH_KINDS, Type

BUNDLE_FILE = "_value.json"
ARROW_FORMATS = ("parquet", "arrow")


@dataclasses.dataclass
class Writing:
    """`table_format` is one of Arrow's, or empty. `frames` gets the dtypes that JSON leaves out."""

    table_format: str = ""
    frames: dict[Path, dict[str, Any]] = dataclasses.field(default_factory=dict)

    def rename(self, old: Path, new: Path) -> None:
        old.rename(new)
        for path in [path for path in self.frames if path.is_relative_to(old)]:
            self.frames[new / path.relative_to(old)] = self.frames.pop(path)


def is_path_for(value: Any, declared: Type) -> bool:
    """Whether the value names a file that holds a `declared`, rather than being one itself."""
    if declared.inner.kind in PATH_KINDS:
        return isinstance(value, str | os.PathLike)
    return isinstance(value, os.PathLike) and declared.inner.kind not in ("text", "path")


def write_value(value: Any, declared: Type, stem: Path, writing: Writing | None = None) -> Path:
    """Returns `stem` with the format's extension."""
    inner, writing = declared.inner, writing or Writing()
    table_format = writing.table_format
    if is_missing(value) and (inner.kind != "variant" or declared is not inner):
        return _write_json(None, _with(stem, ".json"))
    if is_path_for(value, inner):
        return copy(Path(value), _with(stem, suffix_of(Path(value).name)))
    if inner.kind in PATH_KINDS:
        raise Misfit(f"expected the path of a {inner.kind}, found a {type(value).__name__}")
    if inner.kind == "rows":
        return write_value(value, inner.element, stem)
    if inner.kind == "partitioned" and not isinstance(value, Parts):
        are_parts = isinstance(value, list) and all(_is_part(one, inner.element) for one in value)
        if not are_parts:
            return write_value(value, inner.element, stem)
        value = Parts(value)
    if isinstance(value, Parts):
        return _write_parts(value, inner.element, _with(stem, ".parts"), writing)
    if inner.kind == "codec":
        if isinstance(value, bytes) and inner.format != "npy":
            _with(stem, f".{inner.format}").write_bytes(value)
            return _with(stem, f".{inner.format}")
        table_format = inner.format if inner.format in ARROW_FORMATS else ""
    if table_format and (is_frame(value) or hasattr(value, "to_pylist")):
        return _write_arrow(value, _with(stem, f".{table_format}"))
    refuse_lost_labels(value, inner)
    if (array := _array_for(value, inner)) is not None:
        # NumPy warns that a long header needs its release 1.9.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            np.save(path := _with(stem, ".npy"), array, allow_pickle=False)
        return path
    encoder = Encoder(in_bundle=inner.makes_bundle or inner.kind == "any")
    data = encoder.encode(value, inner)
    if inner.makes_bundle or encoder.attachments:
        return _write_bundle(data, encoder.attachments, _with(stem, ".bundle"), inner, writing)
    if is_frame(value):
        writing.frames[_with(stem, ".json")] = {
            name: describe_column(column, lambda cell: encoder.encode(cell, ANY))
            for name, column in columns_of(value).items()
        }
    return _write_json(data, _with(stem, ".json"))


def copy(source: Path, target: Path) -> Path:
    """The copy has the permissions of the original, less the umask, as with `cp`."""
    mode = mode_for_a_copy(source)
    if not source.is_dir():
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(source, "rb") as given, open(os.open(target, flags, mode | 0o400), "wb") as made:
            shutil.copyfileobj(given, made, 1 << 20)
        return target
    if target.resolve().is_relative_to(source.resolve()):
        raise Misfit(f"{source} holds the folder that it is to be copied to")
    target.mkdir(mode | 0o700)
    for name in os.listdir(source):
        copy(source / name, target / name)
    return target


def _with(stem: Path, suffix: str) -> Path:
    return stem.with_name(stem.name + suffix)


def _is_part(value: Any, declared: Type) -> bool:
    if declared.kind == "tensor":
        return isinstance(value, np.ndarray)
    return is_frame(value) or isinstance(value, list)


def _array_for(value: Any, declared: Type) -> Any:
    """None if the value is not to be saved as .npy."""
    is_open = declared.kind in ("any", "codec")
    if is_frame(value) and not (declared.is_array or declared.format == "npy"):
        has_months = any(one.inner.kind == "month" for _, one in declared.element.members)
        return as_records(value) if is_open or (declared.table and not has_months) else None
    if not is_array_like(value) or hasattr(value, "to_pylist"):
        return None
    array = as_array(value)
    if is_open:
        return None if array.dtype.hasobject else array
    return array if declared.is_array and array.dtype.kind in "biufc" else None


def _write_json(data: Any, path: Path) -> Path:
    text = json.dumps(data, separators=(",", ":"), default=lambda attached: attached.file)
    path.write_text(text + "\n")
    return path


def _write_arrow(value: Any, path: Path) -> Path:
    table = require("pyarrow").table(value)
    if path.suffix == ".parquet":
        require("pyarrow.parquet").write_table(table, path)
    else:
        require("pyarrow.feather").write_feather(table, path, compression="uncompressed")
    return path


def _texts_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, list | dict):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _texts_in(item)


def _write_bundle(
    data: Any, attachments: list[Attachment], folder: Path, declared: Type, writing: Writing
) -> Path:
    """A file keeps its name, unless another has it or a text would then pass for the file."""
    folder.mkdir()
    taken = {BUNDLE_FILE, *(map(str.lower, _texts_in(data)) if declared.kind == "any" else ())}
    for position, one in enumerate(attachments):
        draft = write_value(one.value, one.declared, folder / ".draft", writing)
        own = Path(one.value).absolute().name if is_path_for(one.value, one.declared) else ""
        name = own or f"{position}{draft.suffix}"
        stem, tried = short_stem_of(name), 1
        suffix = name.removeprefix(stem)
        while name.lower() in taken or name.startswith(".draft"):
            name = f"{stem.lstrip('.')}-{(tried := tried + 1)}{suffix}"
        taken.add(name.lower())
        writing.rename(draft, folder / name)
        one.file = name
    _write_json(data, folder / BUNDLE_FILE)
    return folder


def _write_parts(parts: Parts, declared: Type, folder: Path, writing: Writing) -> Path:
    folder.mkdir()
    dtypes = {as_array(part).dtype for part in parts} if parts.are_arrays else set()
    if len(dtypes) > 1 or any(dtype.kind not in "biufc" for dtype in dtypes):
        raise Misfit(f"the parts must hold one kind of number, and hold {sorted(map(str, dtypes))}")
    if not parts and declared.kind == "tensor":
        dtypes = {np.dtype(declared.dtype)}
    entries = []
    for i, (part, entry) in enumerate(zip(parts, parts.entries, strict=True)):
        if dtypes:
            path = write_value(as_array(part), ANY, folder / str(i))
        else:
            # JSON, since an .npy part is taken for a tensor.
            rows = Type("list", nested=declared.nested) if not writing.table_format else declared
            path = write_value(part, rows, folder / f"part.{i:06}", writing)
        entries.append({"file": path.name, **entry})
    write_manifest(folder, entries, next(iter(dtypes), None))
    return folder
