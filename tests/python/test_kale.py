"""Pickles and Kale's marshal directory, against Python and Kale themselves."""

import collections
import datetime as dt
import fractions
import pickle
import pickletools
import sys
from pathlib import Path

import dill
import numpy as np
import pandas as pd
import pytest
from kale import marshal
from support import DATA, ROOT, STEPS, built, needs_data, run, step, stored


@pytest.fixture(autouse=True)
def marshal_in_store(in_scratch_folder):
    marshal.set_data_dir("s")


def refusal(content):
    Path("x.pkl").write_bytes(content)
    return step(STEPS, "any", "--x", "x.pkl", code=3).stderr


@pytest.mark.parametrize("protocol", range(6))
def test_plain_data_loads_in_every_protocol(protocol):
    shared = [1.5, None]
    value = {
        "mixed": [1, "a", True, -(2**63), 2**64 - 1, 300, -70000, "é\n\\😀"],
        "shared": (shared, shared, {3}, frozenset(), 1 + 2j, collections.OrderedDict(k=1)),
        "numpy": [np.float64(0.1), np.int8(-3), np.bool_(True), np.str_("é")],
        "arrays": [np.arange(6).reshape(2, 3).astype(">i2", order="F"), np.ones((1, 0))],
        "day": dt.date(2024, 2, 29),
    }
    Path("s/x.pkl").write_bytes(pickle.dumps(value, protocol))
    step(STEPS, "any")
    assert stored("y") == {
        "mixed": value["mixed"],
        "shared": [shared, shared, [3], [], [1, 2], {"k": 1}],
        "numpy": [0.1, -3, True, "é"],
        "arrays": [[[0, 1, 2], [3, 4, 5]], [[]]],
        "day": "2024-02-29",
    }
    Path("s/x.pkl").write_bytes(pickle.dumps([1, "a"], protocol))
    step(STEPS, "mixed")
    assert marshal.load("y") == [1, "a"]
    assert '"fractions.Fraction"' in refusal(pickle.dumps(fractions.Fraction(1), protocol))


@pytest.mark.parametrize("protocol", [2, 4])
def test_dills_complex_and_bytearray_load(protocol):
    Path("s/x.dillpkl").write_bytes(dill.dumps([1 + 2j, bytearray(b"ab")], protocol))
    step(STEPS, "any")
    assert stored("y") == [[1, 2], "ab"]


@pytest.mark.parametrize("axes", [(1, 2, 0), (2, 0, 1), (0, 2, 1)])
def test_an_array_with_permuted_axes_loads(axes):
    array = np.arange(24.0).reshape(2, 3, 4).transpose(axes)
    Path("s/x.pkl").write_bytes(pickle.dumps(array, 5))
    step(STEPS, "doubles")
    np.testing.assert_array_equal(np.load("s/y.npy"), array, strict=True)


def test_a_pickle_executes_nothing():
    assert '"os.mkdir"' in refusal(b"cos\nmkdir\n(Vmade\ntR.")
    assert not Path("made").exists()


def test_values_pass_both_ways_through_kale():
    value = {
        "names": {1: "a", -2: "é"},
        "day": dt.date(1969, 7, 20),
        "at": dt.datetime(2024, 1, 2, 3, 4, 5, 678901, dt.timezone(dt.timedelta(hours=-5))),
        "took": dt.timedelta(milliseconds=-1500),
        "grid": np.arange(6, dtype="f4").reshape(3, 2),
        "raw": b"\x00\xff",
    }
    marshal.save(value, "x")
    step(STEPS, "rich")
    back = marshal.load("y")
    np.testing.assert_array_equal(back.pop("grid"), value.pop("grid"), strict=True)
    assert back == {**value, "raw": [0, 255]}


def test_a_pandas_pickle_gets_the_way_out():
    marshal.save(pd.DataFrame({"id": [1]}), "x")
    assert "register a Parquet backend" in step(STEPS, "table", code=3).stderr


def test_other_kale_files_pass_through():
    Path("s/x.joblib").write_bytes(b"\x80anything")
    step(STEPS, "file")
    assert Path("s/y.joblib").read_bytes() == b"\x80anything"


def test_the_kale_example_goes_from_python_to_cpp_and_back():
    run(sys.executable, ROOT / "examples/kale/prepare.py", "s")
    step(built("examples/regress"), "regress")
    report = run(sys.executable, ROOT / "examples/kale/report.py", "s").stdout
    expected = np.linalg.lstsq(np.load("s/features.npy"), pd.read_parquet("s/days.parquet").sales)
    assert f"weights: {expected[0].round(1).tolist()}" in report
    assert "worst day: 2024-" in report


@needs_data
def test_every_public_pickle_matches_python_or_is_refused_for_its_reason():
    files = sorted(DATA.glob("serde-pickle/*.pickle"))
    assert len(files) == 18
    for file in files:
        content = file.read_bytes()
        opcodes = {opcode.name for opcode, _, _ in pickletools.genops(content)}
        if "recursive" in file.name:
            assert "cycle" in refusal(content)
        elif opcodes & {"GLOBAL", "STACK_GLOBAL", "INST"}:
            message = refusal(content)
            assert "holds the class" in message or "does not fit in 64 bits" in message
        else:  # With no globals, loading it cannot run anything.
            step(STEPS, "any", "--x", file)
            assert stored("y") == pickle.loads(content)
