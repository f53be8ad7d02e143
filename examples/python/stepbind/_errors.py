"""The one exception of this package."""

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

    def explained(self, subject: str, exit_code: int) -> StepbindError:
        where = f"at {self.place[:200]}: " if self.place else ""
        return StepbindError(f"{subject}: {where}{self}", exit_code)
