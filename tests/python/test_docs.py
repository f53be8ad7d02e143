"""Every snippet in the README and the manual is compiled or run.

A page's `cpp` blocks, joined, are the program `prog`. Its `console` and `python` blocks then run
in order in one folder, and each line shown as output must appear, with `...` for anything.
A comment before a block changes that:

    <!-- from PATH -->      it is an excerpt of a file that another test builds or runs
    <!-- output of WORDS -->  it is all that the command prints
    <!-- run by .ci/run -->   its commands are lines of that script
"""

import os
import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT, penguins_csv, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:<!-- (.*) -->\n)?```(\w*)\n((?s:.*?))^```", re.MULTILINE)


def shell(command):
    path = f"{Path.cwd()}:{EXAMPLES}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    return run(
        "bash", "-c", f"exec 2>&1; {command}", code=None, env={"PATH": path, "LC_ALL": "C.UTF-8"}
    )


def check_console(text):
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
        done = shell(command)
        assert shown or done.returncode == 0, done.stdout
        for line in shown.splitlines():
            assert re.search(".*".join(map(re.escape, line.split("..."))), done.stdout), (
                line,
                done.stdout,
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_snippets_of(page):
    blocks = BLOCK.findall(page.read_text())
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy(penguins_csv(), "penguins.csv")
    Path("include").symlink_to(ROOT / "include")
    if program := "".join(text for note, kind, text in blocks if kind == "cpp" and not note):
        Path("prog.cpp").write_text(program)
        run("ccache", "g++", "-std=c++20", "-Wall", "-Werror", "-Iinclude", "-c", "prog.cpp")
        run("g++", "prog.o", "-o", "prog")
    for note, kind, text in blocks:
        if note.startswith("from "):
            whole = (ROOT / note.removeprefix("from ")).read_text()
            assert any(textwrap.indent(text, " " * width) in whole for width in (0, 4, 8))
        elif note.startswith("output of "):
            assert shell(note.removeprefix("output of ")).stdout == text
        elif note == "run by .ci/run":
            commands = {line.partition("#")[0].strip() for line in text.splitlines()}
            assert commands <= set((ROOT / ".ci/run").read_text().splitlines())
        elif kind == "console":
            check_console(text)
        elif kind == "python":
            Path("snippet.py").write_text(text)
            done = shell("python snippet.py")
            assert done.returncode == 0, done.stdout
        else:
            assert kind == "cpp", f"nothing checks this block:\n{text}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text())):
        assert (page.parent / target).exists(), target
