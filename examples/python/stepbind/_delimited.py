"""CSV as stepbind writes it, without the type of its rows."""

import re
from pathlib import Path
from typing import Any

from ._errors import Misfit

_INTEGER = re.compile(r"-?(0|[1-9]\d*)")
_REAL = re.compile(r"-?((0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?|NaN|Infinity)")
_GUARDED = re.compile(r"'+[=+@\t\r-]")


def _split(text: str, separator: str) -> list[list[str]]:
    """Python's csv module would not tell which cells have quotes, which mark "NA" as text."""
    cell = re.compile(rf'("(?:[^"]|"")*+"|[^"{separator}\r\n]*+)({separator}|\r\n?|\n|\Z)')
    records: list[list[str]] = [[]]
    position = 0
    while position < len(text) or records[-1]:
        if (found := cell.match(text, position)) is None:
            raise Misfit(f"row {len(records)} has a stray quote; read the file with pandas")
        records[-1].append(found[1])
        position = found.end()
        if found[2] != separator[-1]:
            records.append([])
    return [record for record in records if record not in ([], [""])]


def _text_of(cell: str) -> str:
    text = cell[1:-1].replace('""', '"') if cell.startswith('"') else cell
    return text[1:] if _GUARDED.match(text) else text


def _column_of(cells: list[str]) -> list[Any]:
    present = [cell for cell in cells if cell not in ("", "NA")]
    convert: Any = _text_of
    if all(map(_INTEGER.fullmatch, present)):
        convert = int
    elif all(map(_REAL.fullmatch, present)):
        convert = float
    elif set(present) <= {"true", "false"}:
        convert = "true".__eq__
    return [None if cell in ("", "NA") else convert(cell) for cell in cells]


def read_delimited(path: Path) -> tuple[list[str], list[dict[str, Any]]]:
    """The names of the columns, and the rows. A column that is all plain numbers gives numbers."""
    text = path.read_bytes().decode("utf-8-sig")
    first = text.partition("\n")[0]
    usual = "\t" if path.suffix == ".tsv" else ","
    separator = max([usual, ",", ";", "\t", "|"], key=first.count)
    header, *records = _split(text, re.escape(separator))
    names = [_text_of(cell) for cell in header]
    if len(set(names)) < len(names) or any(len(one) != len(names) for one in records):
        raise Misfit(
            "two columns have one name, or its rows differ in length; read the file with pandas"
        )
    columns = [_column_of([one[i] for one in records]) for i in range(len(names))]
    return names, [dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True)]
