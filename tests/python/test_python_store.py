"""`stepbind.load` and `stepbind.save`, beside programs that use the same store."""

import datetime as dt
import enum
import fcntl
import os
import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import stepbind
from random_values import assert_same
from support import ECHOES, ROOT, run, step

READINGS = pd.DataFrame(
    {"id": [1, 2**62], "value": [0.1, np.inf], "day": np.array(["2024-03-05"] * 2, "M8[s]")}
)
GRID = stepbind.Parts([np.ones((1, 2)), np.zeros((1, 3))], [(0, 0), (0, 1)])


def refusal(function, *arguments):
    with pytest.raises(stepbind.StepbindError) as caught:
        function(*arguments)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "value", "suffix"),
    [
        ("real", 0.1, ".json"),
        ("str", "NaN", ".json"),
        ("maybe", None, ".json"),
        ("tensor", np.arange(20_000.0), ".npy"),
        ("readings", READINGS, ".json"),
        ("grid", GRID, ".parts"),
        ("parts", stepbind.Parts([READINGS, READINGS[:1]]), ".parts"),
        ("pickle", {"a": [1.5]}, ".dillpkl"),
        ("npz", {"a": np.ones(2)}, ".npz"),
    ],
)
def test_what_python_saves_a_step_loads_and_python_loads_what_that_saves(name, value, suffix):
    stepbind.save("s", "x", value)
    step(ECHOES, name)
    assert stepbind.locate("s", "y").suffix == suffix
    for key in "xy":
        assert_same(stepbind.load("s", key, parts=True), value)


def test_bundles_keep_their_files_and_their_texts():
    Path("a.txt").write_text("text")
    Path("note.md").write_text("note")
    value = {"name": "0.npy", "weights": np.ones(2, "f4"), "masks": {}, "label": {"int": 1}}
    stepbind.save(
        "s", "x", value | {"readings": READINGS, "note": Path("note.md"), "file": Path("a.txt")}
    )
    assert stepbind.load("s", "x")["name"] == "0.npy"
    step(ECHOES, "rich")
    assert stepbind.load("s", "y")["name"] == "0.npy"
    Path("s/.stepbind/names/y.json").unlink()
    assert "both a text and a file" in refusal(stepbind.load, "s", "y")
    stepbind.save("s", "x", stepbind.load("s", "x") | {"name": "n"})
    step(ECHOES, "rich")
    got = stepbind.load("s", "y")
    assert_same(got["weights"], value["weights"])
    assert (got["file"].name, got["note"].read_text()) == ("a.txt", "note")


def test_tables_keep_their_gaps_their_large_numbers_and_their_text():
    frame = pd.DataFrame(
        {"n": pd.array([2**62 + 1, None]), "text": ["007", None], "x": [np.nan, 1]}
    )
    numbers = pd.DataFrame({"at": pd.date_range("2024", periods=2), "x": np.ones(2, "f4")})
    for one, options in [(frame, {}), (numbers, {}), (frame, {"tables": "parquet"})]:
        stepbind.save("s", "x", one, **options)
        assert_same(stepbind.load("s", "x"), one)
    Path("s/.stepbind/names/z.txt").write_text("z.csv")  # As release 0.2.0 saved it.
    Path("s/z.csv").write_text('n,text\n4611686018427387905,"NA"\nNA,\'=007\n')
    assert stepbind.load("s", "z").to_dict("list") == {
        "n": [2**62 + 1, None],
        "text": ["NA", "=007"],
    }
    stepbind.save("s", "x", READINGS.assign(day=dt.date(2024, 3, 5)))
    step(ECHOES, "parquet")
    assert stepbind.load("s", "y").id.tolist() == READINGS.id.tolist()


@pytest.mark.parametrize(
    ("count", "name", "suffix"),
    [(784, "pixel", ".npy"), (4000, "pixel", ".npy"), (4000, "pixel" * 60, ".json")],
    ids=["784", "4000", "too long for a header"],
)
def test_a_wide_frame_comes_back(count, name, suffix):
    frame = pd.DataFrame(np.ones((2, count), "f4"), columns=[f"{name}_{i}" for i in range(count)])
    frame = frame.assign(id=7, value=0.5, day=READINGS.day)
    assert stepbind.save("s", "x", frame).suffix == suffix
    assert_same(stepbind.load("s", "x"), frame)
    step(ECHOES, "readings")
    assert stepbind.load("s", "y").id.tolist() == [7, 7]


def test_a_frame_comes_back_wherever_it_is_saved():
    frame = READINGS.assign(
        text=["1.10", "12"],
        seen=pd.date_range("2024", periods=2, tz="Europe/Oslo"),
        span=pd.to_timedelta([-1.5, None], unit="s"),
        size=pd.Categorical(["small", None], ["tiny", "small", "large"], ordered=True),
        grade=pd.Categorical([2, 1], [3, 2, 1]),
        date=[dt.date(2024, 3, 5), None],
    )
    for value in (frame, frame[:0], {"a": frame, "b": [stepbind.Parts([frame, frame[:0]])]}):
        stepbind.save("s", "x", value)
        assert_same(stepbind.load("s", "x", parts=True), value)
    stepbind.save("s", "x", frame)
    pd.testing.assert_frame_equal(stepbind.load("s", "x"), frame)
    stepbind.save("s", "x", [{"a": "NaN"}, {"a": 1}])
    assert stepbind.load("s", "x") == [{"a": "NaN"}, {"a": 1}]


def test_a_file_with_no_record_is_read_by_stated_rules():
    Path("s/x.csv").write_text("name;n\na;3.400\n")
    assert stepbind.load("s", "x").to_dict("list") == {"name;n": ["a;3.400"]}
    Path("s/x.csv").write_text("name,n\nNA,0.30000000000000004\n,\n")
    assert repr(stepbind.load("s", "x").to_dict("list")) == repr(
        {"name": ["NA", np.nan], "n": [0.1 + 0.2, np.nan]}
    )
    for content in (b"", b"name;n\na;3,4\n", b"name\n\xe9\n"):
        Path("s/x.csv").write_bytes(content)
        said = refusal(stepbind.load, "s", "x")
        assert "pandas cannot read" in said and "stepbind.locate" in said


def test_a_recorded_type_holds_in_a_copied_store_and_not_for_an_edited_file():
    many = pd.concat([READINGS] * 10_000, ignore_index=True)
    stepbind.save("s", "x", many)
    step(ECHOES, "rows_headless")
    shutil.copytree("s", "copy")
    assert_same(stepbind.load("copy", "y"), many)
    with open("s/y.csv", "a") as table:
        table.write("3;0,5;2024-03-05\n")
    assert "has changed since" in refusal(stepbind.load, "s", "y")
    step(ECHOES, "readings")
    Path("s/y.json").write_text('[{"other": "NaN"}]')
    assert stepbind.load("s", "y") == [{"other": "NaN"}]


def test_an_enum_gives_text_its_value_and_an_enum_its_name():
    model = enum.StrEnum("Model", {"RESNET": "resnet-50"})
    plain = enum.Enum("Plain", {"RESNET": "resnet-50", "VGG": 2})
    colour = enum.StrEnum("Colour", {"DARK": "dark_green", "red": "r", "dark_green": "red"})
    steps = stepbind.Program(ECHOES).steps
    assert [*map(steps.str, (model.RESNET, plain.RESNET, plain.VGG))] == ["resnet-50"] * 2 + ["VGG"]
    assert [*map(steps.colour, (colour.DARK, colour.red))] == ["dark_green", "red"]
    assert "both" in refusal(steps.colour, colour.dark_green)
    stepbind.save("s", "x", {model.RESNET: [model.RESNET]})
    assert stepbind.load("s", "x") == {"resnet-50": ["resnet-50"]}


def test_parts_are_put_together_and_checked():
    stepbind.save("s", "x", GRID)
    assert stepbind.load("s", "x").tolist() == [[1, 1, 0, 0, 0]]
    assert da.from_npy_stack("s/x.parts").compute(scheduler="sync").tolist() == [[1, 1, 0, 0, 0]]
    np.save("s/x.parts/1.npy", np.zeros((1, 2)))
    assert "another shape" in refusal(stepbind.load, "s", "x")
    with pytest.raises(ValueError, match=r"part \(0, 0\) is missing"):
        stepbind.Parts([np.ones((1, 1))], [(0, 1)])


def test_a_name_has_one_file_and_a_strangers_is_kept():
    Path("s/x.py").write_text("precious")
    Path("scan.nii.gz").write_text("scan")
    for value, name in [
        (1, "x.json"),
        ({"a": np.ones(1)}, "x.bundle"),
        (Path("scan.nii.gz"), "x.nii.gz"),
        (2, "x.json"),
    ]:
        assert stepbind.save("s", "x", value) == stepbind.locate("s", "x") == Path("s", name)
        assert sorted(os.listdir("s")) == [".stepbind", name]
    assert [path.read_text() for path in Path("s").rglob("x.py")] == ["precious"]
    assert os.listdir("s/.stepbind/staging") == []
    assert "at .a: " in refusal(stepbind.save, "s", "x", {"a": object()})
    assert stepbind.load("s", "x") == 2


def test_what_cannot_be_loaded_is_refused():
    Path("s/code.pkl").write_bytes(pickle.dumps(os.getcwd))
    assert "only plain data" in refusal(stepbind.load, "s", "code")
    assert "which holds code" in refusal(stepbind.load, "s", "absent")
    assert "not a name" in refusal(stepbind.load, "s", "../x")
    assert "must be a folder" in refusal(stepbind.save, "gs://bucket", "x", 1)
    stepbind.save("s", "x", 1)
    Path("s/.stepbind/version").write_text("2\n")
    assert "format version 2" in refusal(stepbind.load, "s", "x")
    assert "format version 2" in refusal(stepbind.save, "s", "x", 1)


def test_the_released_store_with_its_unfinished_commit_opens_as_it_does_in_cpp():
    for name in ("python", "cpp"):
        shutil.copytree(ROOT / "tests/runtime/store/version-1", name, symlinks=True)
    assert Path("python/.stepbind/commit.json").exists()
    run(ECHOES, "show", "--store", "cpp")
    names = [name.partition(".")[0] for name in os.listdir("cpp") if name != ".stepbind"]
    for name in [*names, "diamond/join/sum"]:
        ours, theirs = stepbind.load("python", name), stepbind.load("cpp", name)
        assert repr(ours).replace("python", "cpp") == repr(theirs)
    run("diff", "-r", "-x", "names", "-x", "staging", "-x", "displaced", "python", "cpp")
    ours, theirs = (Path(name, ".stepbind/displaced").glob("*/*") for name in ("python", "cpp"))
    assert sorted(path.name for path in ours) == sorted(path.name for path in theirs) != []


@pytest.mark.parametrize(
    ("held", "use"), [(fcntl.LOCK_EX, stepbind.load), (fcntl.LOCK_SH, stepbind.save)]
)
def test_it_waits_for_the_stores_lock(held, use):
    stepbind.save("s", "x", 1)
    with ThreadPoolExecutor() as pool, open("s/.stepbind/version") as version:
        fcntl.flock(version, held)
        waiting = pool.submit(use, "s", "x", *([2] if use is stepbind.save else []))
        assert wait([waiting], 0.3).not_done
    waiting.result()


KILLED = """
import os, sys, numpy as np, stepbind
def kill_at(left):
    def count(event, _):
        nonlocal left
        if event.startswith(("open", "os.", "fcntl.", "shutil.")) and (left := left - 1) == 0:
            os._exit(9)
    sys.addaudithook(count)
for position in range(1, 1000):
    stepbind.save(f"s{position}", "x", {"a": np.zeros(1), "b": np.zeros(1)}, sync=False)
    if os.fork() == 0:
        kill_at(position)
        stepbind.save(f"s{position}", "x", {"a": np.ones(1), "b": np.ones(1)})
        os._exit(0)
    if os.wait()[1] == 0:
        break
print(position)
"""


def test_a_save_that_is_killed_at_any_call_leaves_the_old_value_or_the_new():
    sums = []
    for position in range(1, int(run(sys.executable, "-c", KILLED).stdout) + 1):
        store = f"s{position}"
        shutil.copytree(store, "s", dirs_exist_ok=True)
        step(ECHOES, "npz")
        seen = [stepbind.load(store, "x"), stepbind.load("s", "y")]
        (total,) = {float(sum(one.values())[0]) for one in seen}
        sums.append(total)
        shutil.rmtree("s")
    assert sums == sorted(sums)
    assert set(sums) == {0, 2}


def test_an_index_is_never_dropped_in_silence():
    counts = pd.DataFrame({"g": ["a", "a"]}).groupby("g").agg({"g": "count"})
    assert "both an index and other values" in refusal(stepbind.save, "s", "x", counts)
    assert "Series would be lost" in refusal(stepbind.save, "s", "x", {"a": pd.Series([1], ["a"])})
    stepbind.save("s", "x", READINGS.set_index("id", drop=False))
    assert_same(stepbind.load("s", "x"), READINGS)


@pytest.mark.parametrize("name", ["maybe", "maybe_text"])
@pytest.mark.parametrize("path", ["y.pkl", "y.dat"])
def test_an_empty_optional_comes_back_from_any_path(name, path):
    step(ECHOES, name, "--out", f"y={path}")
    step(ECHOES, name, "--x", path)
    assert stepbind.load("s", "y") is None


def test_empty_optional_text_is_not_saved_as_the_text_null():
    assert "the text null" in step(ECHOES, "maybe_text", "--out", "y=y.txt", code=4).stderr


def test_a_pickled_numpy_string_must_be_unicode():
    Path("x.pkl").write_bytes(pickle.dumps(np.str_("\ud800")))
    assert "not Unicode" in step(ECHOES, "str", "--x", "x.pkl", code=3).stderr


def test_a_frame_keeps_its_complex_numbers_and_its_dates_among_datetimes():
    days = pd.Series([dt.date(2024, 1, 2), dt.datetime(2024, 1, 2, 3)], dtype=object)
    frame = pd.DataFrame({"z": [1 + 2j, np.nan], "day": days, "text": ["a", "b"]})
    stepbind.save("s", "x", frame)
    pd.testing.assert_frame_equal(stepbind.load("s", "x"), frame)


def test_an_iterator_for_a_variant_keeps_its_elements():
    echo = stepbind.Program(ECHOES).steps.one_or_many
    assert [*echo(iter([1, 2, 3]))] == [1, 2, 3]
