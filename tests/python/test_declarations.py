"""A declaration does what it appears to say. test_refusals.py has those that do not compile."""

import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import stepbind
from engines import cwltool, export, write_json
from kubeflow_walker import walk
from runners import Cwl, Snakemake
from support import DECLARATIONS, step, stored

USUAL = {"rate": 0.5, "depth": 6}
SHALLOW = {"rate": 0.5, "depth": 3}


def given(name, *words, **options):
    return step(DECLARATIONS, name, *words, **options)


def result(name, *words):
    assert "warning" not in given(name, *words).stderr
    return stored("y")


# ---- Defaults


def by_flag(name, x):
    return result(name, "--x", json.dumps(x))


def by_file(name, x):
    return result(name, "--params", write_json("params.json", {"x": x}))


def by_field(name, x):
    return result(name, *(f"--x.{key}={value}" for key, value in x.items()))


def from_python(name, x):
    program = stepbind.Program(DECLARATIONS, quiet=True)
    return program.steps.train(x) if name == "train" else program.run(name, x=x).outputs["y"]


def from_cwl(name, x):
    return Cwl().run(DECLARATIONS, name, {"x": x}, {})["y"]


def from_snakemake(name, x):
    return Snakemake().run(DECLARATIONS, name, {"x": x}, {})["y"]


def from_kubeflow(name, x):
    return json.loads(Path(walk(DECLARATIONS, name, x=x)["y"][0]["uri"]).read_text())


@pytest.mark.parametrize(
    "way", [by_flag, by_file, by_field, from_python, from_cwl, from_snakemake, from_kubeflow]
)
@pytest.mark.parametrize(
    ("name", "rate"), [("train", 0.5), ("own_default", 0.25), ("no_default", 0.5)]
)
def test_a_field_that_is_left_out_keeps_its_default(way, name, rate):
    assert way(name, {"depth": 3}) == {"rate": rate, "depth": 3}


def test_so_does_one_that_is_nested():
    some = {"depth": 3}
    whole = {"train": some, "warm": some, "named": {"b": some}, "either": some, "pair": [2, some]}
    assert by_flag("plan", whole) == {
        **dict.fromkeys(["train", "warm", "either"], SHALLOW),
        "limit": 9,
        "named": {"b": SHALLOW},
        "later": [USUAL],
        "pair": [2, SHALLOW],
    }
    changed = by_flag("plan", {"warm": None, "limit": None, "later": [], "either": 1})
    assert [changed[key] for key in ("warm", "limit", "later", "either")] == [None, None, [], 1]
    mixed = result("plan", "--x", '{"limit": 1}', "--x.named.b.depth", "3")
    assert (mixed["limit"], mixed["named"]) == (1, {"a": USUAL, "b": SHALLOW})


def test_each_way_of_giving_a_struct_changes_only_the_fields_that_it_names():
    for file in ({"x.rate": 2}, {"x": {"rate": 2, "depth": 1}}):
        words = ["--params", write_json("params.json", file), "--x", '{"depth": 3}']
        assert result("train", *words) == result("no_default", *words) == {"rate": 2, "depth": 3}
    for first in (["--x", '{"train": {"rate": 2}}'], ["--x.train.rate=2"]):
        assert result("plan", *first, "--x.train", '{"depth":3}')["train"] == {
            "rate": 2,
            "depth": 3,
        }
    file = write_json("params.json", {"x": {"named": {"a": USUAL}}})
    assert result("plan", "--params", file, "--x", '{"named": {}}')["named"] == {}


@pytest.mark.parametrize(
    ("name", "partial", "whole"),
    [
        ("plan", {"later": [{"depth": 3}]}, {"later": [SHALLOW]}),
        ("plan", {"named": {"c": {"depth": 3}}}, {"named": {"c": SHALLOW}}),
        ("sweep", [{"depth": 3}], [SHALLOW]),
        ("two_defaults", {"depth": 3}, SHALLOW),
    ],
)
def test_a_field_that_could_have_two_defaults_is_refused(name, partial, whole):
    said = given(name, "--x", json.dumps(partial), code=2).stderr
    assert "parameter `x`" in said and "`rate`" in said and "give every field" in said
    by_flag(name, whole)


def test_steps_whose_defaults_differ_only_in_what_is_given_agree():
    assert by_field("two_defaults", {"rate": 2}) == {"rate": 2, "depth": 6}


def test_cwl_cannot_tell_an_empty_field_from_one_that_is_left_out():
    document = export(DECLARATIONS, "cwl", "schedule")
    job = write_json("job.json", {"x": {"train": {"depth": 3}}})
    assert "`limit`" in cwltool(document, job, code=1).stderr
    for x, limit in [({"limit": 1}, 1), ('{"limit": null}', None), ("{}", 9)]:
        assert from_cwl("schedule", x) == {"train": USUAL, "limit": limit}


@pytest.mark.parametrize("name", ["login", "logged_in"])
def test_a_default_keeps_what_its_json_leaves_out(name):
    assert result(name) == "ann:made-up:13"
    assert by_flag(name, {"user": "bo"}) == "bo:made-up:13"
    assert result(name, "--x.tries=4", "--listed.shown=2") == "ann:made-up:14"


def test_a_from_json_that_would_reset_such_a_field_is_refused():
    assert (result("commented"), by_flag("commented", {"comment": "ho"})) == ("hi", "ho")
    assert "resets `comment`" in given("commented", "--x.ms=1", code=2).stderr


def test_a_key_that_to_json_does_not_write_is_read_and_checked():
    assert by_flag("retry", {"seconds": 3}) == {"ms": 3000}
    assert by_flag("retry", {"times": 0.0, "comment": "a"}) == {"ms": 50}
    for times in (0.5, 2**32):
        said = given("retry", "--x", json.dumps({"times": times}), code=2).stderr
        assert f"{times} would load as 0" in said


def test_a_literal_that_would_lose_a_field_is_refused():
    said = given("literal_login", env={"VERSION": "literal"}, code=2).stderr
    assert "a literal Login would lose `password`" in said


@pytest.mark.parametrize("name", ["optimise", "optimised"])
def test_a_types_own_json_gets_only_the_keys_that_it_has_a_use_for(name):
    assert by_flag(name, {"rate": 2}) == {"kind": "sgd", "rate": 2, "momentum": 0.25}
    assert by_flag(name, {"kind": "adam"}) == {"kind": "adam", "rate": 0.5}


# ---- Pointers, and types with a to_json


def test_a_pointer_that_is_said_to_be_single_is_one_number():
    Path("s/count.json").write_text("2")
    assert (result("single", "--x", "1.5"), stored("count")) == (4.5, 3)


def test_what_was_stored_by_its_fields_loads_once_its_type_chooses_them():
    crate = {"mass": 2.0, "size": "large"}
    text = "mass,size\n2.0,large\n"
    for name, content in {"x.json": json.dumps([crate]), "x.csv": text}.items():
        Path(name).write_text(content)
        given("crates", "--x", name)
        assert Path("s/y.csv").read_text() == text
    stepbind.save("s", "x", {"crate": crate, "weights": np.array([10.0])})
    given("load", "--extra.mass=100")
    assert stored("y") == 113


def test_a_returned_error_shows_nothing_that_its_to_json_leaves_out():
    said = given("denied", code=1).stderr
    assert '"user":"ann"' in said and "made-up" not in said


# ---- Values that a step changes

SALES = pd.DataFrame({"city": ["Oslo"], "price": [2.0], "customer": ["ann"]})
RECORDS = np.array([("Oslo", 2.0, 7)], [("city", "U4"), ("price", "f8"), ("customer", "i4")])


def as_hive(_):
    Path("s/x/customer=ann").mkdir(parents=True)
    SALES.drop(columns="customer").to_csv("s/x/customer=ann/a.csv", index=False)


WRITERS = {
    "x.csv": lambda path: SALES.to_csv(path, index=False),
    "x.tsv": lambda path: SALES.set_index("customer").to_csv(path, sep="\t"),
    "x.json": lambda path: SALES.to_json(path, orient="records"),
    "x.jsonl": lambda path: SALES.to_json(path, orient="records", lines=True),
    "x.parquet": SALES.to_parquet,
    "x.npy": lambda path: np.save(path, RECORDS),
    "x.pkl": lambda path: path.write_bytes(pickle.dumps(SALES.to_dict("records"))),
    "x": as_hive,
}


def assert_would_be_lost(name, key, *words):
    before = sorted(os.listdir("s"))
    said = given(name, *words, code=3).stderr
    assert all(part in said for part in (f"{name}: input `x`", key, "lost", ".drop_unknown()"))
    assert [one for one in sorted(os.listdir("s")) if one != ".stepbind"] == [
        one for one in before if one != ".stepbind"
    ]


@pytest.mark.parametrize("file", WRITERS)
def test_a_column_that_the_type_lacks_is_not_dropped(file):
    WRITERS[file](Path("s", file))
    assert_would_be_lost("raise", "customer")
    if file != "x.parquet":
        assert_would_be_lost("touch_rows", "customer")
        given("raise_anyway")
        assert stored("x") == [{"city": "Oslo", "price": 4}]


@pytest.mark.parametrize(
    ("name", "value", "key"),
    [
        ("bump", {"count": 1, "name": "a"}, "name"),
        ("touch_schedule", {"train": USUAL | {"seed": 1}}, "seed"),
        ("touch_login", {"user": "ann", "tries": 1, "since": 2020}, "since"),
        ("touch_retry", {"ms": 1, "comment": "keep"}, "comment"),
        ("touch_arrays", {"a": np.ones(1), "b": np.ones(1)}, '"b"'),
    ],
)
def test_nor_is_a_key(name, value, key):
    stepbind.save("s", "x", value)
    assert_would_be_lost(name, key)


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("x.csv", ",city,price\nann,Oslo,2\n", "with no name"),
        ("x.csv", "city,price,\nOslo,2,ann\n", "3 cells"),
        ("x.json", '{"city": {"ann": "Oslo"}, "price": {"ann": 2}}', "index"),
    ],
)
def test_nor_is_a_column_with_no_name(file, text, cause):
    Path(file).write_text(text)
    assert cause in given("raise", "--x", file, code=3).stderr


def test_nor_is_an_array_of_an_archive():
    np.savez("s/x.npz", a=np.ones(1), b=np.ones(1))
    assert_would_be_lost("touch_arrays", '"b"')


@pytest.mark.parametrize("text", ["Price,City,\n2,Oslo,\n", "city,price\nOslo,2\n"])
def test_a_value_that_the_type_holds_whole_is_changed(text):
    Path("s/x.csv").write_text(text)
    given("raise")
    given("raise")
    assert stepbind.load("s", "x").to_dict("list") == {"city": ["Oslo"], "price": [8]}


def test_an_output_that_replaces_its_own_input_loses_no_column_either():
    SALES.to_csv("s/x.csv", index=False)
    assert_would_be_lost("replace", "customer")
    assert_would_be_lost("replace", "customer", "--x", "s/x.csv")
    given("replace", "--out", "x=copy.csv")
    shutil.copy("s/x.csv", "elsewhere.csv")
    given("replace_anyway")
    given("replace", "--x", "elsewhere.csv")


@pytest.mark.parametrize("name", ["replace_rows", "add_tax", "taxed", "gathered"])
@pytest.mark.parametrize("file", ["x.csv", "x.json"])
def test_nor_does_one_with_more_columns_or_a_pipelines(name, file):
    WRITERS[file](Path("s", file))
    assert_would_be_lost(name, "customer")
    given(name, "--out", "x=copy.csv")
    given("taxed_anyway")
    if "tax" in name:
        given(name)
        assert stored("x") == [{"city": "Oslo", "price": 2, "tax": 0.5}]


# ---- Old values in the store


def weigh(version, *words, **options):
    return given("weigh", *words, env={"VERSION": version}, **options)


def displaced():
    return {path.name: path.read_text() for path in Path("s/.stepbind/displaced").glob("*/*")}


def forget_notes():
    """As release 0.2.0 left a store."""
    for note in Path("s/.stepbind/names").glob("*.json"):
        note.unlink()


def forget_runs():
    shutil.rmtree("s/.stepbind/runs")


@pytest.mark.parametrize("forget", [list, forget_notes, forget_runs])
def test_a_pipeline_does_not_read_what_it_once_published(forget):
    weigh("first", "--n", "5")
    forget()
    for _ in range(2):
        said = weigh("renamed", code=3).stderr
        assert "weigh: input `weight`" in said and "--weight s/weight.json" in said
    weigh("renamed", "--weight", "s/weight.json")
    assert (stored("used"), stored("weight")) == (5, 5)


def test_nor_does_it_use_a_default_in_the_place_of_such_a_value():
    weigh("first", "--n", "5")
    assert "weigh: parameter `weight`" in (said := weigh("parameter", code=2).stderr)
    assert "--weight VALUE" in said
    weigh("parameter", "--weight=2")
    weigh("parameter")
    assert stored("used") == 0


def test_it_does_read_a_value_that_another_has_saved_under_that_name_since():
    for save in (
        lambda: given("other", env={"VERSION": "renamed"}),
        lambda: stepbind.save("s", "weight", 1),
        lambda: Path("s/weight.json").write_text("1"),
    ):
        weigh("first", "--force")
        save()
        weigh("renamed")
        weigh("alone")
        assert stored("weight") == 1


@pytest.mark.parametrize("forget", [list, forget_notes, forget_runs])
def test_an_output_that_a_pipeline_no_longer_has_is_displaced(forget):
    weigh("first", "--n", "5")
    Path("s/weight.py").write_text("mine")
    forget()
    assert "moved" not in weigh("alone", "--dry-run").stderr
    assert "weight.json is no longer an output of weigh" in weigh("alone").stderr
    assert sorted(os.listdir("s")) == [".stepbind", "mass.json", "weight.py"]
    assert displaced() == {"weight.json": "5\n", "used.json": "5\n"}
    assert "moved" not in weigh("alone").stderr


def test_a_lone_step_says_which_inputs_it_takes_from_the_store():
    assert given("use").stderr == ""
    Path("s/weight.json").write_text("5")
    assert given("use").stderr == "use: input `weight` is from the store, s/weight.json\n"
    assert given("use", "--quiet").stderr == given("use", "--weight", "s/weight.json").stderr == ""
