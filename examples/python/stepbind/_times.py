"""Dates, times and durations to and from ISO 8601."""

import datetime as dt
import re
from typing import Any

import numpy as np

from ._errors import Misfit
from ._types import Type

TIME_CLASSES = (dt.date, dt.timedelta, np.datetime64, np.timedelta64)
SECOND = 10**9
_NANOS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": SECOND, "m": 60 * SECOND, "h": 3600 * SECOND}
_NANOS |= {"D": 24 * _NANOS["h"], "W": 7 * 24 * _NANOS["h"]}


def _nanos_in(span: dt.timedelta | np.timedelta64) -> int:
    if isinstance(span, dt.timedelta):
        micros = (span.days * 86_400 + span.seconds) * 10**6 + span.microseconds
        return micros * 1000 + int(getattr(span, "nanoseconds", 0))  # pandas has those.
    unit, count = np.datetime_data(span.dtype)
    if unit not in _NANOS:
        raise Misfit(f"a duration in the unit {unit!r} is not a whole number of nanoseconds")
    return int(span.astype(np.int64)) * count * _NANOS[unit]


def spell_time(value: Any, wanted: Type) -> str:
    if isinstance(value, dt.timedelta | np.timedelta64):
        nanos = _nanos_in(value)
        seconds, fraction = divmod(abs(nanos), SECOND)
        return f"{'-' * (nanos < 0)}PT{seconds}{f'.{fraction:09}'.rstrip('.0')}S"
    if isinstance(value, np.datetime64):
        unit = {"Y": "D", "M": "D", "h": "s", "m": "s"}.get(np.datetime_data(value.dtype)[0])
        text = str(value.astype(f"M8[{unit}]") if unit else value)
    elif isinstance(value, dt.datetime) and value.tzinfo is not None:
        text = value.astimezone(dt.UTC).isoformat()
    else:
        text = value.isoformat()
    is_first = re.fullmatch(r".{7}-01(T00:00:00(\.0*)?)?", text)
    return text[:7] if wanted.kind == "month" and is_first else text


def unit_of(declared: Type) -> str:
    """The coarsest of NumPy's units that holds all its values."""
    units = ("s", "ms", "us", "ns")
    return next(unit for unit in units if SECOND // _NANOS[unit] % declared.ticks == 0)


def _as_text(time: Any, declared: Type) -> str:
    return time if isinstance(time, str) else spell_time(time, declared)


def parse_as_numpy(time: Any, declared: Type) -> Any:
    text = _as_text(time, declared).removesuffix("+00:00")
    unit = unit_of(declared)
    whole, _, fraction = text.rstrip("SZ").partition(".")
    nanos = int(fraction.ljust(9, "0"))
    if declared.kind == "duration":
        nanos = (int(whole.lstrip("-PT")) * SECOND + nanos) * (-1 if text[0] == "-" else 1)
    else:
        nanos += int(np.datetime64(whole, "s").astype(np.int64)) * SECOND
    count = nanos // _NANOS[unit]
    if abs(count) >= 2**63:
        raise Misfit(f"{text} is beyond what NumPy holds in the unit {unit}")
    return np.int64(count).astype(f"{'m' if declared.kind == 'duration' else 'M'}8[{unit}]")


def parse_time(time: Any, declared: Type) -> Any:
    """A type that is finer than Python's microseconds gives NumPy's times."""
    text = _as_text(time, declared)
    if declared.kind in ("date", "month"):
        return dt.date.fromisoformat(text + "-01" * (declared.kind == "month"))
    if unit_of(declared) == "ns":
        return parse_as_numpy(text, declared)
    if declared.kind != "duration":
        return dt.datetime.fromisoformat(text)
    span = parse_as_numpy(text, declared)
    return span.item() if isinstance(span.item(), dt.timedelta) else span
