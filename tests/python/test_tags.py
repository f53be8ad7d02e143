"""Keeping runs, restoring them, and sharing both through a cache."""

import os
import shutil
from pathlib import Path

import pytest
from study import (
    HISTORY_LATER,
    Person,
    commit,
    in_checkout,
    tree,
    write_notes,
    write_site,
)
from support import RESULTS, eventually, start, stored

me = Person()


def tagged_files(root="s"):
    return [path for path in Path(root).glob("**/*-0tagged.*/**/*") if path.is_file()]


@pytest.mark.parametrize("cache", [[], ["--cache", "cache"]], ids=["own", "shared"])
def test_a_month_later_the_papers_figure_is_traced_and_restored(cache, orders):
    ann = Person("s", *cache, program=in_checkout())
    then = commit("the paper")
    paper = ann.study("--rate", 0.5)
    shutil.copy("s/figure.svg", "attachment (2)")
    ann("runs", "tag", paper, "paper")

    in_checkout(HISTORY_LATER)
    commit("rename the figure")
    untagged, *_ = (ann.study("--rate", rate, "--cache-size", "30K") for rate in range(1, 12))
    assert "no longer kept" in ann.refusal("runs", "restore", untagged, "scores")
    ann("gc", "--keep-runs", 1, "--max-size", 0, "--displaced")
    assert len(ann.ids()) == 2 and not [*Path("s").glob("figure*")]

    answer = ann.why("attachment (2)")
    assert (answer["run"], answer["commits"], answer["tags"]) == (paper, [then], ["paper"])
    before = tree("s")
    ann("runs", "restore", "paper", "--to", "out")
    assert tree("s") == before and sorted(os.listdir("out")) == ["figure.svg", "scores.json"]
    assert Path("out/figure.svg").read_bytes() == Path("attachment (2)").read_bytes()

    shutil.rmtree("cache", ignore_errors=True)
    Person(program=RESULTS)("runs", "restore", "paper")
    assert Path("s/figure.svg").read_bytes() == Path("attachment (2)").read_bytes()
    assert ann.why("figure")["run"] == paper
    in_checkout()
    orders.take_ran()
    ann.study("--rate", 0.5)
    assert orders.take_ran() == ["draw"]


def test_an_untagged_run_is_restored_under_its_old_names():
    first = me.study()
    figure = Path("s/figure.svg").read_text()
    later = Person(program=HISTORY_LATER)
    Path("s/figure.svg").unlink()
    later("runs", "restore", first)
    assert Path("s/figure.svg").read_text() == figure


def test_no_edit_to_an_output_reaches_what_a_tag_keeps():
    write_site()
    me("runs", "tag", me.run("shipping", "--folder", "site"), "v1")
    for again in (["run", "shipping", "--folder", "site"], ["runs", "restore", "v1"]) * 2:
        Path("s/site/bin/go").write_text("edited in place")
        me(*again)
        assert tree("s/site") == tree("site")


def test_tags_share_their_equal_files_and_untagging_lets_go():
    write_site()
    for name in ("v1", "v2"):
        me("runs", "tag", me.run("shipping", "--folder", "site"), name)
    assert [path.stat().st_nlink for path in tagged_files() if path.name == "go"] == [2, 2]
    me("runs", "tag", "v1", "also")
    assert [one["tags"] for one in me.runs()] == [["v2"], ["also", "v1"]]
    assert "also,v1" in me("runs").stdout
    for name, left in (("v1", 2), ("v2", 1), ("also", 0)):
        me("runs", "untag", name)
        assert [path.name for path in tagged_files()].count("go") == left
    me("gc", "--keep-runs", 0)
    assert me.runs() == []


@pytest.mark.parametrize("is_tagged", [False, True])
def test_equal_elements_that_gave_different_results_are_restored_in_their_places(is_tagged):
    Path("s/xs.json").write_text("[1, 1, 2, 1]")
    first, ys = me.run("rolls"), stored("ys")
    assert len(set(ys)) == 4
    if is_tagged:
        me("runs", "tag", first, "kept")
        me.run("rolls")
    Path("s/ys.json").unlink()
    me("runs", "restore", first)
    assert stored("ys") == ys


def test_a_result_is_not_mistaken_for_a_later_one_with_its_key():
    Path("s/xs.json").write_text("[1, 2]")
    ann = Person("s", "--cache", "cache")
    first, ys = ann.run("pure_rolls"), stored("ys")
    ann.run("pure_rolls", "--force")
    ann("runs", "restore", first)
    assert stored("ys") == ys


def test_a_map_with_a_gap_is_restored_byte_for_byte(orders):
    write_notes("a", "b", "c")
    orders.give("b", "throw")
    me("runs", "tag", me.run("cards", "--notes", "notes"), "gaps")
    Person(program=HISTORY_LATER)("runs", "restore", "gaps", "--to", "out")
    assert tree("out/cards.parts") == tree("s/cards.parts")


def test_restoring_to_a_folder_replaces_nothing_and_does_all_or_nothing():
    made = me.study()
    Path("out").mkdir()
    Path("out/figure.svg").write_text("mine")
    said = me.refusal("runs", "restore", made, "--to", "out", code=4)
    assert "is there already" in said and tree("out").keys() == {".", "figure.svg"}
    assert Path("out/figure.svg").read_text() == "mine"
    Path("pipes").mkdir()
    os.mkfifo("pipes/figure.svg")
    assert (
        "is there already" in me("runs", "restore", made, "--to=pipes", code=4, timeout=20).stderr
    )
    assert "stepbind's own" in me.refusal("runs", "restore", made, "--to=s/.stepbind/x", code=2)
    for _ in range(2):
        me("runs", "restore", made, "scores", "--to", "out")
    assert sorted(os.listdir("out")) == ["figure.svg", "scores.json"]
    assert "did you mean scores" in me.refusal("runs", "restore", made, "score", code=2)


def test_a_tag_is_refused_if_it_would_mislead(orders):
    old, new = me.study(), me.study("--rate", 2)
    assert "its step is not pure" in me.refusal("runs", "tag", old, "late")
    assert tagged_files() == []
    me("runs", "tag", new, "paper")
    for name, why in (
        ("paper", f"tag of run {new}"),
        ("2024", "start of a run's id"),
        ("../x", "cannot be"),
    ):
        assert why in me.refusal("runs", "tag", me.study(), name, code=2)
    assert "has the tag" in me.refusal("runs", "untag", "late", code=2)
    orders.give("draw", "hang")
    orders.take_ran()
    with start(me.program, "run", "study", "--store=s", "--points=points.json") as running:
        eventually(lambda: orders.processes("draw"))
        assert "still going" in me.refusal("runs", "tag", me.ids()[0], "early")
        running.kill()


def test_a_teammate_sees_traces_and_restores_what_is_in_the_cache():
    ann, bob = Person("ann", "--cache", "cache"), Person("bob", "--cache", "cache")
    made = ann.study()
    assert bob.ids() == [made] and bob.why("ann/figure.svg")["run"] == made
    bob("runs", "restore", made, "scores", "--to", "out")
    assert not Path("bob").exists()
    Person("ann")("runs", "tag", made, "paper")
    shutil.move("ann", "gone")
    bob("gc", "--older-than", "0s", "--max-size", 0)
    bob("runs", "restore", "paper")
    assert tree("bob/figure.svg") == tree("gone/figure.svg")
    assert Person("bob").why("figure")["run"] == made
    assert "is the tag of run" in bob.refusal("runs", "tag", bob.study(), "paper", code=2)
    assert "another store's" in bob.refusal("runs", "untag", "paper", code=2)
    bob("runs", "tag", made, "paper")
    bob("runs", "untag", "paper")
    assert tagged_files("cache") == []


def test_gc_takes_a_stores_own_records_from_the_cache_and_spares_a_teammates():
    ann, bob = Person("ann", "--cache", "cache"), Person("bob", "--cache", "cache")
    ann.study()
    kept = bob.study()
    ann("runs", "restore", kept, "scores")
    ann("gc", "--keep-runs", 0)
    assert Person("eve", "--cache", "cache").ids() == [kept]
    Person("eve", "--cache", "cache")("runs", "restore", kept, "scores")


def test_gc_removes_old_listings_that_no_run_has_and_what_a_killed_tagging_left():
    write_site()
    me("runs", "tag", me.run("shipping", "--folder", "site"), "v1")
    Path("site/new").touch()
    last = me.run("shipping", "--folder", "site")
    next(Path("s/.stepbind/tags").iterdir()).unlink()
    for is_old in (False, True):
        for path in [*tagged_files(), *Path("s/.stepbind/listings").iterdir()] * is_old:
            os.utime(path, (0, 0))
        me("gc", "--keep-runs", 1)
        assert (len(os.listdir("s/.stepbind/listings")), not tagged_files()) == (2 - is_old, is_old)
    assert me.why("site/bin/go")["run"] == last


@pytest.mark.parametrize("cache", [[], ["--cache", "cache"]], ids=["own", "shared"])
def test_a_run_that_is_tagged_beside_a_gc_is_kept_or_the_tag_fails(cache):
    ann = Person("s", *cache)
    write_site()
    for i in range(15):
        Path("site/nothing").write_text(str(i))
        made = ann.run("shipping", "--folder", "site")
        ann.run("shipping", "--folder", "site/bin")
        with start(ann.program, "gc", "--keep-runs=1", "--store=s", *cache) as cleaning:
            is_tagged = ann("runs", "tag", made, f"v{i}", code=None).returncode == 0
            cleaning.communicate()
        assert cleaning.returncode == 0
        assert (ann("runs", "restore", f"v{i}", code=None).returncode == 0) == is_tagged


def test_another_runs_file_does_not_pass_for_a_skipped_output():
    with_it, without = (me.run("gated", "--wanted", one) for one in ("true", "false"))
    me("runs", "restore", with_it, "--to", "out")
    assert "was skipped" in me.refusal("runs", "restore", without, "y", "--to", "new")
    assert "is there already" in me.refusal("runs", "restore", without, "--to", "out", code=4)


def test_tagging_a_run_again_leaves_the_caches_copies_alone():
    ann = Person("s", "--cache", "cache")
    made = ann.study()
    ann("runs", "tag", made, "paper")
    before = {path: (path.stat().st_ino, path.read_bytes()) for path in tagged_files("cache")}
    ann("runs", "tag", made, "talk")
    assert before
    assert {path: (path.stat().st_ino, path.read_bytes()) for path in before} == before


def test_an_interrupted_map_is_recorded_with_the_results_that_it_had(orders):
    write_notes("a", "b", "c")
    orders.give("c", "hang")
    with start(me.program, "run", "cards", "--store=s", "--notes=notes", "--jobs=1") as running:
        eventually(lambda: orders.processes("c"))
        running.terminate()
        running.communicate()
    me("runs", "tag", me.ids()[0], "partial")
    assert len([path for path in tagged_files() if path.suffix == ".svg"]) == 2
