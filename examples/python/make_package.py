"""Makes a Python package of a program, for a wheel. CMake and Meson run this at build time.

The package gets a copy of the folder `stepbind` beside this file, so that it depends on no package
of that name:

    __init__.py, __main__.py, types.py, and their stubs
    _bin/PROGRAM, with its scripts and other files
    _bin/_packaged/stepbind/    `runtime/external/finding.hpp` looks for this folder
    _bin/_packaged/commit and files
"""

import argparse
import inspect
import keyword
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

try:
    from stepbind import Program, StepbindError, _wheel
    from stepbind._interface import python_name
    from stepbind._process import ask
    from stepbind._stubs import write_stubs
except ModuleNotFoundError as absent:
    sys.exit(f"stepbind: add {absent.name} to `requires` under [build-system] in pyproject.toml")

MARK = "# Written by stepbind's make_package.py.\n"
COPY = "._bin._packaged.stepbind"

# It imports nothing until it is used, so that the command starts without NumPy.
INIT = """{doc!r}

__all__ = {names!r}


def __dir__():
    return __all__


def __getattr__(name):
    if name == "types":
        return __import__(__name__ + ".types", fromlist=["Program"])
    if name not in __all__:
        raise AttributeError(f"module {{__name__!r}} has no attribute {{name!r}}")
    from .__main__ import PROGRAM
    from {copy}._wheel import public_names

    globals().update(public_names(__name__, PROGRAM))
    return globals()[name]
"""

INIT_STUB = """from collections.abc import Iterable

from . import types as types
from {copy} import {imported}
from {copy}._store import StrPath

class Program(types.Program):
    def __init__(
        self, *, store: StrPath = ..., quiet: bool = ..., classes: Iterable[type] = ...
    ) -> None: ...

steps: types.Steps
_usual: Program
{methods}
"""

MAIN = """import os
import signal
import sys

PROGRAM = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_bin", {name!r})


def main(called_as: str = "") -> None:
    os.environ["STEPBIND_PYTHON"] = sys.executable
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python has set them to be ignored.
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, [called_as or sys.argv[0], *sys.argv[1:]])


if __name__ == "__main__":
    main({name!r})
"""

# An installer puts its own Python in the first line.
COMMAND = "#!python\n" + MARK + "from {package}.__main__ import main\n\nmain()\n"


def check_name(package: str, source: Path, output: Path) -> None:
    words = package.split(".")
    if not all(word.isidentifier() and not keyword.iskeyword(word) for word in words):
        raise StepbindError(f"Python cannot import {package!r}; give the package another name")
    if words[0] in (*sys.stdlib_module_names, "stepbind"):
        raise StepbindError(f"Python has a module {words[0]!r}; give the package another name")
    # The first three are where scikit-build-core looks for a project's own Python code.
    for folder in (*(source.joinpath(top, *words) for top in ("", "src", "python")), output):
        if (init := folder / "__init__.py").exists() and not is_ours(init):
            raise StepbindError(
                f"the package would replace {init}; call it {package}._program, and import from "
                "that in your own"
            )


def is_ours(path: Path) -> bool:
    return path.read_bytes().startswith(MARK.encode())


def steps_of(described: dict[str, Any]) -> list[dict[str, Any]]:
    tasks = [task for pipeline in described["pipelines"] for task in pipeline["tasks"]]
    return [*described["steps"], *(task | {"name": task["step"]} for task in tasks)]


def inside(source: Path, name: str, label: str) -> Path:
    """Its path from `source`, which it keeps, since that is how the program asks for it."""
    path = Path(os.path.relpath(source / name, source))
    if not path.parts or path.parts[0] == "..":
        raise StepbindError(f"{label} must be a file or a folder inside {source}")
    if not (source / path).exists():
        raise StepbindError(f"{label} is not in {source}")
    return path


def script_of(step: dict[str, Any], source: Path) -> Path | None:
    """A command that has an absolute path is the system's."""
    if (script := step["script"]) is None or (step["command"] and os.path.isabs(script)):
        return None
    label = f"{script}, which step `{step['name']}` runs,"
    if os.path.isabs(script):
        raise StepbindError(f"{label} would be missing on other machines; give it a relative path")
    return inside(source, script, label)


def check_command(step: dict[str, Any], source: Path, files: list[Path]) -> None:
    """A command opens a relative path in the user's working folder, where it is a stranger's."""
    for position, word in enumerate(step["command"]):
        pieces = re.findall(r"[^\s;&|<>()'\"`=@]+", word)
        for name in (word, *pieces, *(one[2:] for one in pieces if one.startswith("-"))):
            if os.path.isabs(name) or not os.path.isfile(source / name):
                continue
            is_found = name == word and (position == 0 or word in step["depends_on"])
            if not (is_found and any(Path(name).is_relative_to(one) for one in files)):
                declare = f', make it an argument by itself, and add .depends_on("{name}")'
                raise StepbindError(
                    f"step `{step['name']}` names {name}, so the installed tool would take a "
                    f"user's file of that name; list it under FILES{declare * (not is_found)}"
                )


def copy_files(files: list[Path], source: Path, program: Path) -> None:
    for path in files:
        if path.parts[0] in (program.name, "_packaged"):
            raise StepbindError(f"{path} would take the place of the program; rename it")
        (target := program.parent / path).parent.mkdir(parents=True, exist_ok=True)
        if (source / path).is_dir():
            skipped = shutil.ignore_patterns("__pycache__", ".*")  # Such as a `.env` of secrets.
            shutil.copytree(source / path, target, ignore=skipped, dirs_exist_ok=True)
        else:
            shutil.copy(source / path, target)


def commit_of(source: Path, shipped: set[str]) -> str:
    """As a run's record has it. Empty unless a checkout tracks `source`, and not just holds it."""

    def git(*words: str) -> str:
        done = subprocess.run(["git", *words], cwd=source, capture_output=True, check=False)
        return os.fsdecode(done.stdout)

    if shutil.which("git") is None or not (tracked := git("ls-files", "-z").split("\0")[:-1]):
        return ""
    commit = git("describe", "--always", "--dirty", "--abbrev=64", "--exclude=*").strip()
    is_dirty = commit.endswith("-dirty") or shipped.difference(tracked)
    return commit and commit.removesuffix("-dirty") + "-dirty" * bool(is_dirty)


def describe(program: Path) -> Any:
    """It runs from its new place, so a library that stayed behind fails the build."""
    try:
        return ask(str(program), "describe")
    except StepbindError as failure:
        advice = "; if your project builds that library, list it under LIBRARIES"
        raise StepbindError(f"{failure}{advice * (failure.exit_code == 127)}") from None


def doc_of(name: str, program: Program) -> str:
    lines = [f"The steps and pipelines of the program `{name}`."]
    for kind, form in (("steps", "steps.{0}({1})"), ("pipelines", "run({2!r}, {1})")):
        for interface in program._describe()[kind].values():
            ports = ", ".join(interface.arguments)
            lines += ["", form.format(python_name(interface.name), ports, interface.name)]
            doc = interface.doc if kind == "steps" else interface.docstring
            lines += [textwrap.indent(inspect.cleandoc(doc), "    ")] * bool(doc)
    return "\n".join(lines)


def make(given: argparse.Namespace) -> None:
    source, output = given.source.absolute(), given.output.absolute()
    package, name = given.package or output.name, given.name or given.program.name
    check_name(package, source, output)
    program = output / "_bin" / name
    (packaged := program.parent / "_packaged").mkdir(parents=True, exist_ok=True)
    if given.program.absolute() != program:
        shutil.copy(given.program, program)
    steps = steps_of(describe(program))
    files = [inside(source, file, file) for file in given.files]
    scripts = [*filter(None, (script_of(step, source) for step in steps))]
    for step in steps:
        check_command(step, source, files + scripts)
    copy_files(files + scripts, source, program)
    (packaged / "files").write_bytes(b"".join(os.fsencode(file) + b"\0" for file in files))
    copies = [program.parent / path for path in files + scripts]
    copies += [one for folder in copies for one in folder.rglob("*")]
    shipped = {str(one.relative_to(program.parent)) for one in copies if one.is_file()}
    (packaged / "commit").write_text(commit_of(source, shipped))
    skipped = shutil.ignore_patterns("__pycache__", "dask", "__main__.py")
    library = Path(__file__).with_name("stepbind")
    shutil.copytree(library, packaged / "stepbind", ignore=skipped, dirs_exist_ok=True)

    opened = Program(program)
    write_stubs(opened, output / "types.pyi", "from ._bin._packaged import stepbind")
    imported = [one.__name__ for one in (*_wheel.CLASSES, *_wheel.FUNCTIONS)]
    texts = {
        "__init__.py": INIT.format(
            doc=doc_of(name, opened),
            names=sorted(["Program", "steps", "types", *imported, *_wheel.METHODS]),
            copy=COPY,
        ),
        "__init__.pyi": INIT_STUB.format(
            imported=", ".join(f"{one} as {one}" for one in imported),
            methods="\n".join(f"{one} = _usual.{one}" for one in _wheel.METHODS),
            copy=COPY,
        ),
        "__main__.py": MAIN.format(name=name),
        "py.typed": "",
    }
    for file, text in texts.items():
        (output / file).write_text(MARK + text, encoding="utf-8")
    if given.commands is not None:
        given.commands.mkdir(parents=True, exist_ok=True)
        (given.commands / name).write_text(COMMAND.format(package=package))
        (given.commands / name).chmod(0o755)


def main() -> None:
    parser = argparse.ArgumentParser(description="Makes a Python package of a stepbind program.")
    parser.add_argument("program", type=Path)
    parser.add_argument("files", nargs="*", help="other files and folders to put beside it")
    parser.add_argument("--source", type=Path, required=True, help="where its scripts are")
    parser.add_argument("--output", type=Path, required=True, help="the package's folder")
    parser.add_argument("--name", help="the program's name in the package")
    parser.add_argument("--package", help="by default, the name of the output folder")
    parser.add_argument("--commands", type=Path, help="a folder to write the command in")
    try:
        make(parser.parse_intermixed_args())
    except (StepbindError, OSError) as failure:
        sys.exit(f"stepbind: {failure}")


if __name__ == "__main__":
    main()
