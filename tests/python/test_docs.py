"""Every snippet in the README and the manual is compiled or run.

A page's `cpp` blocks, joined, are the program `prog`. Its `console` and `python` blocks then run
in order in one folder. Each command must exit with 0, and each line shown below it must be a whole
line of its output, in that order, with `...` for anything. A comment before a block changes that:

    <!-- exit codes 0 2 -->   its commands end with these codes
    <!-- file NAME -->        it is saved under this name, for the commands after it
    <!-- from PATH -->        it is an excerpt of a file that another test builds or runs
    <!-- run by .ci/run -->   its commands are lines of that script
"""

import os
import re
import shutil
import sys
import textwrap
from pathlib import Path

import public_names
import pytest
from engines import TOOLS
from refusals import CASES
from support import QUICK_COMPILER, ROOT, built, penguins_csv, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:<!-- (.*) -->\n)?```(\w*)\n((?s:.*?))^```", re.MULTILINE)

PACKAGES = {
    "opencv.hpp": "opencv4 libjpeg libtiff-4",
    "google/protobuf": "protobuf",
    "zlib.hpp": "zlib",
}


def shell(command):
    folders = [Path.cwd(), Path("bin").absolute(), Path(sys.executable).parent]
    path = ":".join(map(str, [*folders, os.environ["PATH"], TOOLS]))
    return run(
        "bash",
        "-c",
        f"exec 2>&1; set -o pipefail; {command}",
        code=None,
        env={"PATH": path, "LC_ALL": "C.UTF-8"},
    )


def package_flags(kind, program):
    packages = [name for word, name in PACKAGES.items() if word in program]
    flags = run("pkg-config", kind, *" ".join(packages).split()).stdout if packages else ""
    return flags.replace("-I", "-isystem ").split()


def check_console(text, note=""):
    commands = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE)
    codes = note.removeprefix("exit codes ").split() or ["0"] * len(commands)
    for (command, shown), code in zip(commands, codes, strict=True):
        done = shell(command)
        assert done.returncode == int(code), (command, done.stdout)
        printed = iter(done.stdout.splitlines())
        for line in shown.splitlines():
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert any(re.fullmatch(pattern, one) for one in printed), (line, done.stdout)


@pytest.mark.parametrize(
    "text",
    [
        "$ echo 1; exit 3\n1\n",
        "$ false | cat\n",
        "$ echo 10\n1\n",
        "$ echo a; echo b\nb\na\n",
    ],
)
def test_a_wrong_exit_code_or_line_is_noticed(text):
    with pytest.raises(AssertionError):
        check_console(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_snippets_of(page):
    blocks = BLOCK.findall(page.read_text())
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy(penguins_csv(), "penguins.csv")
    Path("include").symlink_to(ROOT / "include")
    Path("bin").mkdir()
    for name in ("g++", "c++"):
        Path("bin", name).symlink_to(QUICK_COMPILER)
    for name in ("hello", "penguins", "regress", "cloud_jobs"):
        Path("bin", name).symlink_to(built(f"examples/{name}"))
    if page.name in ("README.md", "tutorial.md"):
        Path("stepbind").symlink_to(ROOT)
    if program := "".join(text for note, kind, text in blocks if kind == "cpp" and not note):
        Path("prog.cpp").write_text(program)
        flags = ["-std=c++20", "-Wall", "-Werror", "-DSTEPBIND_COMPILED", "-Iinclude"]
        run("ccache", "g++", *flags, *package_flags("--cflags", program), "-c", "prog.cpp")
        libraries = ["-Wl,--as-needed", *package_flags("--libs", program)]
        run("g++", "prog.o", built("libstepbind.a"), *libraries, "-o", "prog")
    for note, kind, text in blocks:
        if note.startswith("from "):
            whole = (ROOT / note.removeprefix("from ")).read_text()
            assert any(textwrap.indent(text, " " * width) in whole for width in (0, 4, 8))
        elif note.startswith("file "):
            Path(note.removeprefix("file ")).write_text(text)
        elif note == "run by .ci/run":
            commands = {line.partition("#")[0].strip() for line in text.splitlines()}
            assert commands <= set((ROOT / ".ci/run").read_text().splitlines())
        elif kind == "console":
            check_console(text, note)
        elif kind == "python":
            Path("snippet.py").write_text(text)
            done = shell("python snippet.py")
            assert done.returncode == 0, done.stdout
        else:
            assert kind == "cpp", f"nothing checks this block:\n{text}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", BLOCK.sub("", page.read_text()))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_reference_has_every_public_name():
    code = " ".join(re.findall("`(.*?)`", (ROOT / "docs/reference.md").read_text()))
    names, members = public_names.in_the_namespace(), public_names.member_functions()
    assert {"step", "in", "tensor", "csv", "step_like", "python", "version"} <= names
    assert {"via", "retries", "scratch", "put_tensor", "push_back"} <= members
    assert set(re.findall(r"sb::(\w+)", code)) == names
    for_the_library = {"wire_up", "extras"}
    assert members - set(re.findall(r"(\w+)(?:<[^>]+>)?\(", code)) - names == for_the_library


def test_the_errors_page_quotes_sentences_that_the_compiler_gives():
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/errors.md").read_text(), re.MULTILINE)
    assert cells
    for words in re.findall("`(.*?)`", " ".join(cells)):
        assert any(words in sentence for sentence, _ in CASES), words
