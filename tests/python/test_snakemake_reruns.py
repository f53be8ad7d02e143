"""What an exported Snakefile runs again."""

import os
import shutil
from pathlib import Path

import pytest
from engines import export
from runners import plain
from snakefiles import printed, refusal, results, snakemake
from support import (
    AWKWARD,
    EXPORTED,
    FOREIGN,
    SHAPES,
    write_files,
    write_scripts,
)


def test_an_edit_that_keeps_an_inputs_size_and_date_is_noticed():
    export(EXPORTED, "snakemake", "sum")
    for number in (1, 2):
        Path("a.json").write_text(f"[{number}]")
        os.utime("a.json", (1e9, 1e9))
        assert results(all="a.json")["sum"] == number


def test_only_what_depends_on_a_change_runs_again(orders):
    shutil.copy(EXPORTED, "program")
    export(Path("program").absolute(), "snakemake", "counted")
    everything = ["count_up", "sum", "times1", "times2", "times3"]
    assert (results()["sum"], orders.take_ran()) == (60, everything)
    assert (results()["sum"], orders.take_ran()) == (60, [])
    assert (results(factor=1)["sum"], orders.take_ran()) == (6, everything[1:])
    with open("program", "ab") as program:
        program.write(b"rebuilt")
    assert (results(factor=1)["sum"], orders.take_ran()) == (6, everything)


def test_resume_goes_on_from_what_the_last_run_finished(orders):
    export(EXPORTED, "snakemake", "counted")
    snakemake(values={"resume": False, "count": 1})
    orders.give("times1", "throw-once")
    refusal(resume=False, count=1)
    snakemake("--dry-run", values={"resume": False, "count": 1})
    orders.take_ran()
    assert results("--config", "resume=true", count=1)["sum"] == 10
    assert orders.take_ran() == ["sum", "times1"]
    assert "`resume` must be true or false" in refusal(resume="yes")


def test_an_edit_to_a_steps_script_is_noticed():
    write_scripts()
    export(FOREIGN, "snakemake", "chain")
    before = results()["y"]
    Path("helper.py").write_text("EXTRA = 100\n")
    assert results()["y"] == before + 2000


def test_a_map_grows_and_shrinks():
    export(EXPORTED, "snakemake", "counted")
    for count in (3, 7, 1, 0, 4):
        assert results(count=count, factor=1)["products"] == [*range(1, count + 1)]


def test_an_output_goes_and_comes_with_its_condition():
    export(EXPORTED, "snakemake", "gated_grid")
    opened = results(x=11)
    assert results(x=1) == {"seen": -1}
    Path("stepbind-store/total.json").write_text("0")
    assert results(x=1) == {"seen": -1}
    assert results(x=12) == opened
    Path("stepbind-store/total.json").unlink()
    assert results(x=12) == opened


@pytest.mark.parametrize("files", ["in", "in/*.txt", ["in/a*", "in/*b.txt"]])
def test_a_change_inside_a_folder_or_a_pattern_is_noticed(files):
    write_files("in/a.txt", "in/b.txt")
    export(SHAPES, "snakemake", "sizes")
    assert results(files=files)["sizes"] == [1, 2]
    Path("in/a.txt").write_text("xxxxx")
    assert results(files=files)["sizes"] == [5, 2]
    Path("in/ac.txt").write_text("xxx")
    assert results(files=files)["sizes"] == [5, 3, 2]


@pytest.mark.parametrize("other", ["b.json", "it's {a} $(b) [c].json"])
def test_another_input_or_an_edit_is_noticed(other):
    export(EXPORTED, "snakemake", "sum")
    Path("a.json").write_text("[1]")
    Path(other).write_text("[2]")
    assert results(all="a.json")["sum"] == 1
    assert results(all=other)["sum"] == 2
    Path(other).write_text("[3]")
    assert results(all=other)["sum"] == 3


def test_values_that_change_places_are_noticed():
    export(EXPORTED, "snakemake", "minus")
    assert [results(left=5, right=3)["y"], results(left=3, right=5)["y"]] == [2, -2]


def test_an_older_file_and_a_file_behind_a_link_are_noticed():
    write_files("older", "real/a")
    Path("in").mkdir()
    Path("in/link").symlink_to("../real")
    export(EXPORTED, "snakemake", "bytes")
    Path("stepbind-store").mkdir()
    Path("stepbind-store/folder").symlink_to("../in")
    assert results()["bytes"] == 2
    Path("older").rename("real/a")
    assert results()["bytes"] == 1


def test_a_file_that_another_rule_makes_does_not_run_its_reader_twice(orders):
    export(EXPORTED, "snakemake", "sum", to="sum.smk")
    mine = 'rule mine:\n    output: "a.json"\n    shell: "echo [4] > {output}"\n'
    Path("Snakefile").write_text(f'include: "sum.smk"\n{mine}')
    assert results("sum", all="a.json") == results("sum", all="a.json") == {"sum": 4}
    assert orders.take_ran() == ["sum"]


def test_a_step_without_a_cache_always_runs():
    export(EXPORTED, "snakemake", "ordered")
    assert results(log="log") == results(log="log") == {}
    assert Path("log").read_text().split() == ["first", "second"] * 2


def test_an_edit_inside_a_folder_of_a_use_rule_is_noticed():
    export(AWKWARD, "snakemake", "entries", to="entries.smk")
    Path("Snakefile").write_text(
        'include: "entries.smk"\nuse rule entries as mine with:\n'
        '    input: folder="in/{name}"\n    output: entries="out/{name}.json"\n'
    )
    write_files("in/a/deep/x", "in/b/x")
    snakemake("out/a.json", "out/b.json")
    untouched = Path("out/b.json").stat().st_mtime_ns
    write_files("in/a/deep/y")
    snakemake("out/a.json", "out/b.json")
    assert plain("out/a.json") == ["deep/", "deep/x", "deep/y"]
    assert Path("out/b.json").stat().st_mtime_ns == untouched


@pytest.mark.parametrize("is_made", [False, True], ids=["unused-rule", "used-rule"])
def test_a_folder_that_a_rule_could_make_is_watched_and_shows_no_timestamp(is_made):
    export(AWKWARD, "snakemake", "entries", to="entries.smk")
    Path("Snakefile").write_text(
        'include: "entries.smk"\nrule fetch:\n    output: directory("data/{name}")\n'
        '    shell: "mkdir -p {output}/deep; touch {output}/deep/x"\n'
    )
    if not is_made:
        write_files("data/a/deep/x")
    assert results("entries", folder="data/a")["entries"] == ["deep/", "deep/x"]
    assert "Nothing to be done" in printed("entries", folder="data/a")
    write_files("data/a/deep/y")
    assert results("entries", folder="data/a")["entries"] == ["deep/", "deep/x", "deep/y"]
