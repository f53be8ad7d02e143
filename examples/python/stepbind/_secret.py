"""Secrets, which pass between processes only as variables of the environment."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from ._copies import SameInEveryCopy
from ._errors import Misfit

_SOURCE = re.compile(r"(env|file):.+")
_SHORTEST = 4  # As in `runtime/run/redactor.hpp`.


class Secret(SameInEveryCopy):
    """The text of an `sb::secret`. It is never shown, saved or pickled."""

    __slots__ = ("_text",)

    def __init__(self, text: str) -> None:
        self._text = text

    def reveal(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return "Secret(***)"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Secret is never stored")


def source_of(value: Any) -> str | None:
    """Where a secret is kept, for a program that has another working folder. None stays None."""
    if value is None:
        return None
    if not isinstance(value, str) or not _SOURCE.fullmatch(value):
        raise Misfit("a secret is given as 'env:NAME' or 'file:PATH', and never as itself")
    return f"file:{os.path.abspath(value[5:])}" if value.startswith("file:") else value


def texts_at(sources: Iterable[str]) -> list[str]:
    """Those that can be read. Any other cannot be shown either."""
    texts = []
    for place, _, name in (source.partition(":") for source in sources):
        with contextlib.suppress(OSError, KeyError):
            if place == "file" and not os.path.isfile(name):
                continue  # A pipe can be read only once.
            text = os.environ[name] if place == "env" else os.fsdecode(Path(name).read_bytes())
            texts.append(text.removeprefix("\ufeff").strip())
    return texts


def hide(text: str, secrets: Iterable[str]) -> str:
    """A key may be printed line by line. Its braces give nothing away."""
    hidden = set()
    for secret in secrets:
        hidden |= {form for form in (secret, repr(secret)[1:-1]) if len(form) >= _SHORTEST}
        hidden |= {line for line in map(str.strip, secret.splitlines()) if len(line) >= 8}
    for one in sorted(hidden, key=len, reverse=True):
        text = text.replace(one, "***")
    return text
