"""The one exception of this package."""

import contextlib
import pickle
import zipfile
from collections.abc import Iterator

FAILED, USAGE, BAD_INPUT, NOT_STORED = 1, 2, 3, 4


class StepbindError(RuntimeError):
    """A program's failure, with its own message and its exit code.

    What fails in Python gets the code that the program would give for it.
    """

    def __init__(self, message: str, exit_code: int = FAILED) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class Misfit(ValueError):
    """A value that cannot be written or read. Whoever catches it says which one."""

    place = ""

    def within(self, step: str) -> "Misfit":
        self.place = step + self.place
        return self


@contextlib.contextmanager
def explaining(subject: str, exit_code: int) -> Iterator[None]:
    """Gives whatever a bad value or a bad file raises a message that opens with `subject`."""
    try:
        yield
    except Misfit as cause:
        where = f"at {cause.place[:200]}: " if cause.place else ""
        raise StepbindError(f"{subject}: {where}{cause}", exit_code) from None
    except (
        OSError,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        pickle.PickleError,
        zipfile.BadZipFile,
    ) as cause:
        raise StepbindError(f"{subject}: {type(cause).__name__}: {cause}", exit_code) from cause
