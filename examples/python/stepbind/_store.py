"""Reading and writing a directory store, without a program."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar

from ._errors import BAD_INPUT, NOT_STORED, Misfit, explaining
from ._layout import Layout, check_name
from ._parts import Parts
from ._reading import Reader
from ._types import ANY, parse_type
from ._workspace import Workspace
from ._writing import ARROW_FORMATS, Writing, write_value

StrPath = str | os.PathLike[str]
URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+:/")
T = TypeVar("T")


def _root_of(store: StrPath) -> Path:
    if URL.match(text := os.fspath(store)) or not text:
        raise Misfit(f"the store must be a folder, not {text!r}")
    return Path(store)


def _open(store: StrPath, name: str, use: Callable[[Path], T]) -> T:
    with explaining(f"loading {name!r}", BAD_INPUT):
        layout = Layout(_root_of(store))
        while True:
            with layout.reading() as is_locked:
                path = layout.locate(check_name(name))
                # A folder that had no lock may have gained one.
                if path is None and (is_locked or not (layout.own / "version").exists()):
                    held = ", ".join(layout.names()[:20]) or "nothing"
                    raise Misfit(f"there is no such value in {layout.root}, which holds {held}")
                value = None if path is None else [use(path)]
            if value and (is_locked or not (layout.own / "version").exists()):
                return value[0]


def load(store: StrPath, name: str, *, parts: bool = False) -> Any:
    """The value called `name`, by the type that was recorded with it, or else by its extension.

    A partitioned value is put together, unless `parts` asks for it as `Parts`.
    """

    def read(path: Path) -> Any:
        layout, reader = Layout(Path(store)), Reader()
        recorded = layout.type_of(name, path)
        reader.is_from_earlier_release = layout.is_from_earlier_release(name, path)
        value = reader.read(path, parse_type(recorded) if recorded else ANY)
        return value.whole() if isinstance(value, Parts) and not parts else value

    return _open(store, name, read)


def locate(store: StrPath, name: str) -> Path:
    """The file or folder that holds the value called `name`, until that is replaced."""
    return _open(store, name, lambda path: path)


def save(
    store: StrPath,
    name: str,
    value: Any,
    *,
    tables: Literal["parquet", "arrow"] | None = None,
    sync: bool = True,
) -> Path:
    """Stores `value` as `name`, whole or not at all, and returns where. A path is copied in.

    `tables` has DataFrames saved in that format. Without `sync`, it does not wait for the disk.
    """
    with explaining(f"saving {name!r}", NOT_STORED):
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,62}", name):
            raise Misfit("a name has up to 63 letters, digits, _ and -, and starts with a letter")
        if tables not in (None, *ARROW_FORMATS):
            raise Misfit(f"`tables` is one of {ARROW_FORMATS}, or None")
        layout = Layout(_root_of(store), sync)
        with layout.writing():
            space = Workspace(layout.staging)
        try:
            writing = Writing(tables or "")
            staged = write_value(value, ANY, space.path / "0", writing)
            frames = {str(at.relative_to(staged)): its for at, its in writing.frames.items()}
            layout.commit(
                space, name, staged, {"kind": "any", "frames": frames} if frames else None
            )
        finally:
            space.close()
        return layout.root / (name + staged.name.removeprefix("0"))
