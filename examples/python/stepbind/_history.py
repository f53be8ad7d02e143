"""Listing, tracing, keeping and sharing runs, and the flags that ask for a sweep of them."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, Unpack

from ._encode import Encoder
from ._errors import FAILED, USAGE, Misfit, explaining
from ._interface import Interface, python_name
from ._process import ask, printed_by
from ._store import StrPath
from ._tables import NOT_FINITE, require, untyped_frame
from ._types import ANY


class Places(TypedDict, total=False):
    """The options `--store`, `--cache` and `--remote`."""

    store: StrPath | None
    cache: StrPath | None
    remote: StrPath | None


def spell_remote(remote: StrPath) -> str:
    """A `Path` is always a folder, though it drops its leading "./"."""
    is_folder = isinstance(remote, os.PathLike) or remote.startswith(".")
    return os.path.abspath(remote) if is_folder else os.fspath(remote)


class History:
    """The part of a `Program` that deals with past runs. A `run` is an id or a tag."""

    path: str
    store: StrPath

    def _flags(self, places: Places) -> list[str]:
        if unknown := sorted(places.keys() - Places.__annotations__):
            raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
        given: dict[str, Any] = {**places, "store": places.get("store") or self.store}
        if given.get("remote") is not None:
            given["remote"] = spell_remote(given["remote"])
        return [f"--{name}={os.fspath(at)}" for name, at in given.items() if at is not None]

    def runs(self, pipeline: str | None = None, **places: Unpack[Places]) -> Any:
        """A DataFrame of the recorded runs, newest first.

        Each label, parameter, metric and brief output is a column. If two share a name, the later
        ones in that order have their kind before it, as in "outputs.rate".
        """
        records = ask(self.path, "runs", "--json", *self._flags(places), *filter(None, [pipeline]))
        frame = frame_of(records, ["id", "pipeline", "started", "seconds", "outcome"])
        # A parameter or a label may have one of these names.
        for name in ("tags", "commits"):
            column = f"run.{name}" if name in frame else name
            frame[column] = require("pandas").Series([one[name] for one in records], dtype=object)
        return frame

    def why(self, what: StrPath, **places: Unpack[Places]) -> dict[str, Any]:
        """What `why --json` says of a file, a folder or a value's name."""
        is_path = isinstance(what, os.PathLike) or what.startswith("-")
        word = os.path.abspath(what) if is_path else os.fspath(what)
        answer: dict[str, Any] = ask(self.path, "why", word, "--json", *self._flags(places))
        return answer

    def tag(self, run: str, name: str, **places: Unpack[Places]) -> None:
        """Keeps a run and its results until the tag is removed."""
        printed_by(self.path, "runs", "tag", run, name, *self._flags(places))

    def untag(self, name: str, **places: Unpack[Places]) -> None:
        printed_by(self.path, "runs", "untag", name, *self._flags(places))

    def restore(
        self, run: str, *outputs: str, to: StrPath | None = None, **places: Unpack[Places]
    ) -> None:
        """Puts a run's outputs, or those named, back in the store or in the folder `to`."""
        folder = [] if to is None else [f"--to={os.fspath(to)}"]
        printed_by(self.path, "runs", "restore", run, *outputs, *folder, *self._flags(places))

    def push(self, run: str, **places: Unpack[Places]) -> None:
        """Sends a run, with its results and its tags, to the `remote`."""
        printed_by(self.path, "runs", "push", run, *self._flags(places))


def frame_of(records: Sequence[dict[str, Any]], fixed: Sequence[str]) -> Any:
    """`fixed` are the keys of a record that come first."""
    rows = [{name: record[name] for name in fixed} for record in records]
    columns = {("", name): name for name in fixed}
    for kind in ("labels", "parameters", "metrics", "outputs"):
        for row, record in zip(rows, records, strict=True):
            for name, value in record[kind].items():
                if kind == "outputs" and isinstance(value, dict):
                    continue  # Its figures are among the metrics.
                free = f"{kind}.{name}" if name in columns.values() else name
                is_number = kind == "metrics" and value in NOT_FINITE
                row[columns.setdefault((kind, name), free)] = float(value) if is_number else value
    with explaining("listing the runs", FAILED):
        frame = untyped_frame(rows, list(columns.values()))
        if "started" in fixed:
            frame["started"] = require("pandas").to_datetime(frame["started"], utc=True)
        return frame


def sweep_flag(interface: Interface, name: str, values: Iterable[Any]) -> str:
    first, *fields = name.split(".")
    with explaining(f"{interface.name}: the sweep of `{name}`", USAGE):
        if (port := interface.arguments.get(python_name(first))) is None:
            raise Misfit(f"there is no such parameter; it has {', '.join(interface.arguments)}")
        if port.type.inner.kind == "secret":
            raise Misfit("it is a secret, so no table may show it")
        if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
            raise Misfit(f"expected a list of values, found a {type(values).__name__}")
        declared = port.type
        for field in fields:
            declared = dict(declared.inner.members).get(field, ANY)
        encoded = [Encoder().encode(value, declared) for value in values]
    return f"--sweep={'.'.join([port.name, *fields])}={json.dumps(encoded)}"
