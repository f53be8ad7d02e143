"""`python -m stepbind stubs PROGRAM`."""

import argparse
import re
import sys
from pathlib import Path

from ._errors import NOT_STORED, StepbindError, explaining
from ._program import Program
from ._stubs import write_stubs


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m stepbind")
    commands = parser.add_subparsers(required=True)
    stubs = commands.add_parser(
        "stubs", help="write type stubs for a program's steps and pipelines"
    )
    stubs.add_argument("program")
    stubs.add_argument("-o", "--output", type=Path, help="by default, PROGRAM_steps.pyi")
    given = parser.parse_args()
    stub = given.output or Path(re.sub(r"\W", "_", Path(given.program).name) + "_steps.pyi")
    try:
        with explaining("writing the stubs", NOT_STORED):
            write_stubs(Program(given.program), stub)
    except StepbindError as failure:
        print(failure, file=sys.stderr)
        return failure.exit_code
    print(stub.with_suffix(".pyi"))
    return 0


if __name__ == "__main__":
    sys.exit(main())
