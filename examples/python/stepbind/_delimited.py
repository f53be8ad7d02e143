"""CSV: stepbind's own by its recorded type, and any other by pandas."""

import re
import warnings
from pathlib import Path
from typing import Any

from ._errors import Misfit
from ._tables import require
from ._types import Type

_GUARDED = re.compile(r"'+[=+@\t\r-]")
_INTEGER = re.compile(r"-?(0|[1-9]\d*)")
_REAL = re.compile(r"-?((0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?|NaN|Infinity)")
_MISSING = ("", "NA")


def _split(text: str, separator: str) -> list[list[str]]:
    """Python's csv module would not tell which cells have quotes, which mark "NA" as text."""
    escaped = re.escape(separator)
    cell = re.compile(rf'("(?:[^"]|"")*+"|[^"{escaped}\r\n]*+)({escaped}|\r?\n)')
    records: list[list[str]] = [[]]
    position = 0
    while position < len(text):
        if (found := cell.match(text, position)) is None:
            raise Misfit(f"row {len(records)} is not as stepbind writes it")
        records[-1].append(found[1])
        position = found.end()
        if found[2] != separator:
            records.append([])
    return records[:-1]


def _value_of(cell: str, declared: Type, options: dict[str, Any]) -> Any:
    """As it would be in JSON."""
    if cell in _MISSING:
        return None
    text = cell[1:-1].replace('""', '"') if cell.startswith('"') else cell
    if declared.kind == "number":
        return float(text.replace(options["decimal"], ".")) if declared.is_real else int(text)
    if declared.kind == "boolean":
        return text == "true"
    is_guarded = declared.kind in ("text", "path") and not options["raw"] and _GUARDED.match(text)
    return text[1:] if is_guarded else text


def _rows(records: list[list[str]], row: Type, options: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            name: _value_of(cell, declared.inner, options)
            for cell, (name, declared) in zip(cells, row.members, strict=True)
        }
        for cells in records
    ]


def read_rows(path: Path, table: Type) -> list[dict[str, Any]]:
    records = _split(path.read_bytes().decode(), table.csv["separator"])
    return _rows(records[table.csv["header"] :], table.element, table.csv)


def _type_of_column(cells: list[str]) -> Type:
    present = [cell for cell in cells if cell not in _MISSING]
    if all(map(_INTEGER.fullmatch, present)):
        inner = Type("number", dtype="uint64" if max(map(int, ["0", *present])) >> 63 else "int64")
    elif all(map(_REAL.fullmatch, present)):
        inner = Type("number", dtype="float64")
    else:
        is_boolean = set(present) <= {"true", "false"}
        inner = Type("boolean", dtype="bool") if is_boolean else Type("text")
    return inner if len(present) == len(cells) else Type("optional", nested={"element": inner})


def type_of_earlier_table(path: Path) -> Type | None:
    """Release 0.2.0 recorded no type. pandas would keep the guards in its tables, and change text
    such as 007. None for a file that it only copied."""
    try:
        text = path.read_bytes().decode()
        usual = "\t" if path.suffix == ".tsv" else ","
        separator = max([usual, *",;\t|"], key=text.partition("\n")[0].count)
        names, *records = _split(text, separator)
    except ValueError:
        return None
    if any(map(_REAL.fullmatch, names)):
        raise Misfit("an earlier release saved it with no header and no type; run its step again")
    if not all(map(str.isidentifier, names)) or any(len(one) != len(names) for one in records):
        return None
    types = [_type_of_column([cells[i] for cells in records]) for i in range(len(names))]
    row = Type("struct", members=[*zip(names, types, strict=True)])
    options = {"separator": separator, "header": True, "decimal": ".", "raw": False}
    return Type("list", table=True, csv=options, nested={"element": row})


def read_with_pandas(path: Path) -> Any:
    pandas = require("pandas")
    try:
        with warnings.catch_warnings(action="error", category=pandas.errors.ParserWarning):
            return pandas.read_csv(
                path,
                sep="\t" if path.suffix.lower() == ".tsv" else ",",
                index_col=False,
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
            )
    except (ValueError, pandas.errors.ParserWarning) as cause:
        raise Misfit(
            f"pandas cannot read {path.name} as plain CSV ({str(cause).strip()}); give the path "
            "from stepbind.locate to pandas.read_csv, with the options that it needs"
        ) from None
