"""Giving files to programs/readers.cpp, whose steps save what they loaded as JSON."""

import shlex
from pathlib import Path

from support import built, step, stored

READERS = built("tests/readers")


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def attempt(name, path, options, code):
    flags = [word for option in options for word in ("--read", f"x.{option}")]
    return step(READERS, name, "--x", path, *flags, code=code)


def plain(value):
    """Rows as lists, which are shorter to spell."""
    if isinstance(value, dict):
        return [plain(item) for item in value.values()]
    return [plain(item) for item in value] if isinstance(value, list) else value


def loaded(name, path, *options):
    assert "warning" not in attempt(name, path, options, 0).stderr
    return plain(stored("y"))


def refused(name, path, *options):
    return attempt(name, path, options, 3).stderr


def flag(option):
    return "--read " + shlex.quote(f"x.{option}")


def check_question(name, path, answers):
    """The file is refused, the message gives each answer's flags, and each loads its values."""
    said = refused(name, path)
    assert "input `x`" in said
    for options, values in answers.items():
        for option in options.split(" & "):
            assert flag(option) in said
        assert loaded(name, path, *options.split(" & ")) == values
