"""Snakemake deletes a rule's outputs before it runs, and must lose no file of a user's."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from engines import export
from runners import stored_in
from snakefiles import printed, refusal, results, snakemake
from support import (
    AWKWARD,
    EXPORTED,
    SHAPES,
    STEPS,
    eventually,
    run,
    write_files,
)


def displaced(pattern, store="s"):
    return [path.read_bytes() for path in Path(store, ".stepbind/displaced").rglob(pattern)]


@pytest.mark.parametrize("mine", ["y.json", "y.parts/notes.md"])
def test_a_users_file_is_kept_where_snakemake_would_delete_it(mine):
    export(STEPS, "snakemake", "number" if mine == "y.json" else "parts")
    np.save("x.npy", 1.0 if mine == "y.json" else np.ones(2))
    (path := Path("s", mine)).parent.mkdir(exist_ok=True)
    path.write_text("mine")
    snakemake("--dry-run", values={"store": "s", "x": "x.npy"})
    assert (path.read_text(), displaced(path.name)) == ("mine", [])
    snakemake(values={"store": "s", "x": "x.npy"})
    assert displaced(path.name) == [b"mine"]


@pytest.mark.parametrize(("name", "edited"), [("doubles", "y.npy"), ("parts", "y.parts/0.npy")])
def test_an_output_that_was_edited_in_place_is_kept_and_made_again(name, edited):
    export(STEPS, "snakemake", name)
    values = {"store": "s", "x": "x.npy"}
    for size in (100_000, 100_001):  # Snakemake's own changes to a large output are no edit.
        np.save("x.npy", np.ones(size))
        snakemake(values=values)
    with open(Path("s", edited), "r+b") as output:
        output.seek(500_000)
        output.write(b"mine")
    snakemake(values=values)
    assert [b"mine" in kept for kept in displaced("*.npy")] == [True]
    assert b"mine" not in Path("s", edited).read_bytes()


def test_a_file_that_comes_to_an_outputs_place_during_the_run_is_kept(orders):
    export(AWKWARD, "snakemake", "fresh")
    orders.give("add2", "hang")
    running = ThreadPoolExecutor().submit(results, store="s")
    eventually(lambda: orders.processes("add2"))
    Path("s/sum.json").write_text("mine")
    orders.withdraw("add2")
    assert (running.result(), displaced("sum.json")) == ({"sum": 3}, [b"mine"])


def test_a_value_that_something_else_stored_is_not_taken_for_the_rules():
    export(EXPORTED, "snakemake", "counted")
    run(EXPORTED, "run", "counted", "--factor", "1")
    assert results()["sum"] == 60
    run(EXPORTED, "run", "counted", "--factor", "1")
    assert results()["sum"] == 60
    shutil.rmtree(".snakemake")
    assert results(factor=2)["sum"] == 12


@pytest.mark.parametrize("files", [["a.txt"], []], ids=["filled", "empty"])
def test_a_folder_that_something_else_stored_is_not_taken_for_the_rules(files):
    export(STEPS, "snakemake", "folder")
    Path("mine").mkdir()
    write_files(*(f"mine/{name}" for name in files), "other/b.txt")
    values = {"store": "s", "x": "mine"}
    snakemake(values=values)
    (output,) = Path("s").glob("y*")
    run(STEPS, "run", "folder", "--store", "s", "--x", "other")
    snakemake(values=values)
    assert [path.name for path in output.iterdir()] == files
    assert "Nothing to be done" in printed(**values)


@pytest.mark.parametrize(("name", "given"), [("file", "mine/a.txt"), ("folder", "mine")])
def test_an_edited_output_behind_a_marker_is_displaced_and_made_again(name, given):
    export(STEPS, "snakemake", name)
    write_files("mine/a.txt")
    values = {"store": "s", "x": given}
    snakemake(values=values)
    (output,) = Path("s").glob("y*")
    edited = output / "a.txt" if output.is_dir() else output
    edited.write_text("edited")
    snakemake(values=values)
    kept = [path.read_text() for path in Path("s/.stepbind/displaced").rglob("*.txt")]
    assert (edited.read_text(), kept) == ("x", ["edited"])


def test_a_rule_with_other_inputs_still_looks_after_its_output_in_the_store():
    export(EXPORTED, "snakemake", "sum", to="sum.smk")
    Path("Snakefile").write_text(
        'include: "sum.smk"\nuse rule sum as mine with:\n    input: all="all.json"\n'
        "ruleorder: mine > sum\n"
    )
    Path("all.json").write_text("[1, 2]")
    Path("other.json").write_text("[5]")
    assert results("mine")["sum"] == 3
    run(EXPORTED, "run", "sum", "--all", "other.json")
    assert results("mine")["sum"] == 3
    assert "Nothing to be done" in printed("mine")
    Path("stepbind-store/sum.json").write_text("7")
    assert results("mine")["sum"] == 3
    assert displaced("sum.json", "stepbind-store") == [b"7"]


def test_a_large_output_is_still_known_without_the_exports_working_folder():
    export(STEPS, "snakemake", "doubles")
    np.save("x.npy", np.ones(100_000))
    values = {"store": "s", "x": "x.npy"}
    snakemake(values=values)
    shutil.rmtree("s/.stepbind/snakemake/doubles")
    np.save("x.npy", np.ones(3))
    snakemake(values=values)
    assert np.load("s/y.npy").shape == (3,)


def test_an_input_that_snakemake_would_delete_is_refused():
    export(EXPORTED, "snakemake", "sum")
    Path("s/sum.json").write_text("[1]")
    assert "`all` overlaps the output" in refusal(store="s", all="s/sum.json")
    assert Path("s/sum.json").exists()


@pytest.mark.parametrize("given", ["s/copies.parts/{}", "s/copies.parts/*.txt", "link", "s"])
def test_an_input_inside_an_output_or_around_one_is_refused(given):
    write_files("in/a.txt", "in/b.txt")
    export(SHAPES, "snakemake", "copies")
    before = results(store="s", files="in")
    first = min(Path("s/copies.parts").glob("*.txt"))
    Path("link").symlink_to(first)
    assert "`files` overlaps the output" in refusal(store="s", files=given.format(first.name))
    assert stored_in("s") == before


def test_a_file_that_a_parameter_names_is_not_replaced():
    write_files("a.txt")
    export(AWKWARD, "snakemake", "looked_up")
    assert results(store="s", where="a.txt") == {"word": "x"}
    (word,) = Path("s").glob("word.*")
    assert "`where` overlaps the output" in refusal(store="s", where=str(word))


def test_a_folder_that_a_parameter_names_may_hold_the_store_but_not_lie_in_an_output():
    export(AWKWARD, "snakemake", "noted")
    for _ in range(2):
        before = results(store="s", where=".")
    (notes,) = Path("s").glob("notes*")
    assert "`where` overlaps the output" in refusal(store="s", where=str(notes))
    assert stored_in("s") == before


def test_an_input_of_a_use_rule_is_not_deleted_with_its_output():
    export(STEPS, "snakemake", "parts", to="parts.smk")
    Path("Snakefile").write_text(
        'include: "parts.smk"\nuse rule parts as mine with:\n'
        '    input: x="out/mine.npy"\n    output: y=directory("out")\n'
    )
    Path("out").mkdir()
    np.save("out/mine.npy", np.ones(2))
    assert "overlaps the output" in refusal("mine")
    assert Path("out/mine.npy").exists()
