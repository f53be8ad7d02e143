"""A format, an exporter and a command are each added by one entry in a table, and no other edit."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, run

TOYS = ROOT / "tests/seams"


def add_entry(table, header, entry):
    """Includes `header` in a table's file, and makes `entry` the table's last."""
    before = table.read_text()
    text = before.replace("#pragma once\n", f"#pragma once\n#include <stepbind/{header}>\n")
    end = text.index("\n};")
    table.write_text(f"{text[:end]}\n    {entry},{text[end:]}")
    assert len(table.read_text().splitlines()) == len(before.splitlines()) + 2


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Compiled against the library as it is, and linked with a runtime that has the toys."""
    folder = tmp_path_factory.mktemp("seams")
    runtime = shutil.copytree(ROOT / "include", folder / "include") / "stepbind/runtime"
    for toy, place, entry in [
        ("format.hpp", "formats/tally", "tally_format"),
        ("exporter.hpp", "export/outline", "outline_exporter"),
        ("count.hpp", "cli", '{"count", "", count_command, count_usage}'),
    ]:
        (runtime / place).mkdir(exist_ok=True)
        shutil.copy(TOYS / toy, runtime / place)
        add_entry(runtime / place.split("/")[0] / "table.hpp", f"runtime/{place}/{toy}", entry)
    flags = ["ccache", "g++", "-std=c++20", "-DSTEPBIND_COMPILED", "-c"]
    run(*flags, "-Iinclude", ROOT / "tests/support/runtime.cpp", cwd=folder)
    run(*flags, f"-I{ROOT}/include", TOYS / "program.cpp", cwd=folder)
    run("g++", "runtime.o", "program.o", "-o", "program", cwd=folder)
    return folder / "program"


def test_a_toy_format_is_read_written_recognised_shown_and_listed(program):
    Path("three.tally").write_text("tally |||")
    assert run(program, "run", "next", "--n", "three.tally").stdout == "n: 4\n"
    Path("unnamed").write_text("tally |")
    run(program, "run", "next", "--n", "unnamed", "--out", "n=s/two.tally")
    assert Path("s/two.tally").read_text() == "tally ||"
    assert run(program, "show", "--store", "s").stdout.split() == ["two", "2", "marks"]
    assert run(program, "run", "twice", "--n", "s/two.tally", "--quiet").stdout == "n: 4\n"

    Path("n.csv").touch()
    assert ", tally;" in run(program, "run", "next", "--n", "n.csv", code=3).stderr
    refusal = run(program, "run", "word", "--out", "word=a.tally", code=2).stderr
    assert 'string cannot be saved as "a.tally"' in refusal


def test_a_toy_exporter_takes_steps_and_pipelines_alike(program):
    assert run(program, "export", "outline", "next").stdout == "next: 1 input\n"
    assert run(program, "export", "outline", "twice").stdout == "a: 1 input\nb: 1 input\n"
    assert "export dot|mermaid|outline NAME" in run(program, "--help").stdout
    assert "did you mean outline?" in run(program, "export", "outlin", "next", code=2).stderr


def test_a_toy_command_is_run_listed_and_suggested(program):
    assert run(program, "count").stdout == "3\n"
    assert "program count\n" in run(program, "--help").stdout
    assert "did you mean count?" in run(program, "cuont", code=2).stderr
