"""Runs as a DataFrame, and the flags that ask for a sweep of them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ._encode import Encoder
from ._errors import FAILED, USAGE, Misfit, explaining
from ._interface import Interface, python_name
from ._tables import NOT_FINITE, require, untyped_frame
from ._types import ANY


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
