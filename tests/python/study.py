"""Driving programs/history.cpp."""

import json
import os
import shutil
from pathlib import Path

from support import built, run

HISTORY, HISTORY_LATER = built("tests/history"), built("tests/history_later")


class Person:
    """One store, with the flags that every command about it gets."""

    def __init__(self, store="s", *flags, program=HISTORY):
        self.store, self.flags, self.program = Path(store), flags, program

    def __call__(self, *words, **options):
        return run(self.program, *words, "--store", self.store, *self.flags, **options)

    def run(self, name, *flags, **options):
        """Returns the run's id."""
        self.done = self("run", name, "--no-sync", "--json", *flags, **options)
        return json.loads(self.done.stdout)["id"] if self.done.stdout else None

    def study(self, *flags, **options):
        if not Path("points.json").exists():
            Path("points.json").write_text("[1, 2, 3]")
        return self.run("study", "--points", "points.json", *flags, **options)

    def runs(self):
        return json.loads(self("runs", "--json").stdout)

    def ids(self):
        return [one["id"] for one in self.runs()]

    def why(self, what):
        return json.loads(self("why", what, "--json").stdout)

    def refusal(self, *words, code=3):
        return self(*words, code=code).stderr


def git(*words):
    who = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    return run("git", "-C", "checkout", *who, *words).stdout.strip()


def commit(text):
    Path("checkout/source.txt").write_text(text)
    git("add", "source.txt")
    git("commit", "--message", text)
    return git("rev-parse", "HEAD")


def in_checkout(program=HISTORY):
    """The path of a copy of the program, in the build folder of a repository."""
    Path("checkout/build").mkdir(parents=True, exist_ok=True)
    git("init")
    Path("checkout/build/prog").unlink(missing_ok=True)
    return Path(shutil.copy(program, "checkout/build/prog")).absolute()


def write_notes(*names, folder="notes"):
    Path(folder).mkdir(exist_ok=True)
    for name in names:
        Path(folder, f"{name}.txt").write_text(f"note {name}")


def write_site():
    """A folder with all that a bucket cannot hold as it is."""
    Path("site/empty/inner").mkdir(parents=True)
    Path("site/bin").mkdir()
    Path("site/bin/go").write_text("#!/bin/sh\n")
    Path("site/bin/go").chmod(0o755)
    Path("site/nothing").touch()
    Path("site/a b\né.txt").write_text("odd")


def tree(path):
    """Each entry's content, or None for a folder, and whether it is executable."""
    return {
        str(one.relative_to(path)): (one.read_bytes(), bool(one.stat().st_mode & 0o100))
        if one.is_file()
        else None
        for one in [Path(path), *Path(path).rglob("*")]
    }


def counting(tool):
    """An environment in which each call of the real tool adds a line to the file `TOOL.calls`."""
    wrapper = Path("wrappers", tool).absolute()
    wrapper.parent.mkdir(exist_ok=True)
    log = Path(f"{tool}.calls").absolute()
    wrapper.write_text(f'#!/bin/sh\necho "$*" >>{log}\nexec {shutil.which(tool)} "$@"\n')
    wrapper.chmod(0o755)
    return {"PATH": f"{wrapper.parent}:{os.environ['PATH']}"}


def take_calls(tool):
    log = Path(f"{tool}.calls")
    calls = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return calls
