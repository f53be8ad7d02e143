"""Arrow, Parquet and Eigen, against pyarrow, pandas and NumPy."""

import datetime as dt
import decimal
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest
from support import DATA, STEPS, TABLES, needs_data, step, stored

WIDE = [
    {
        "id": 1,
        "ok": True,
        "mass": 0.1,
        "size": "large",
        "nested": [[1, None], []],
        "point": {"x": 0.5, "tag": None},
        "counts": [("a", 1)],
        "day": dt.date(1969, 1, 2),
        "at": dt.datetime(2024, 1, 2, 3, 4, 5, 6, dt.UTC),
        "local": dt.datetime(2024, 1, 2, 3, 4, 5),
        "took": dt.timedelta(milliseconds=-1),
    },
    {
        "id": -2,
        "ok": False,
        "mass": None,
        "size": "small",
        "nested": [],
        "point": None,
        "counts": [],
        "day": dt.date(2024, 2, 29),
        "at": dt.datetime(1960, 1, 1, tzinfo=dt.UTC),
        "local": None,
        "took": dt.timedelta(days=2),
    },
]


def wide_table(copies=1):
    types = {
        "counts": pa.map_(pa.string(), pa.int64()),
        "size": pa.dictionary(pa.int8(), pa.string()),
    }
    return pa.table(
        {key: pa.array([row[key] for row in WIDE] * copies, types.get(key)) for key in WIDE[0]}
    )


@pytest.mark.parametrize("copies", [1, 10_000])
def test_structs_pass_both_ways_in_both_formats(copies):
    pq.write_table(wide_table(copies), "x")
    step(TABLES, "to_arrow", "--x", "x")
    assert feather.read_table("s/y.arrow").to_pylist() == WIDE * copies
    feather.write_feather(wide_table(copies), "x.feather")
    step(TABLES, "to_parquet", "--x", "x.feather")
    assert pq.read_table("s/y.parquet").to_pylist() == WIDE * copies
    assert pq.read_schema("s/y.parquet").field("id").type == pa.int16()


def test_a_pandas_frame_passes_both_ways():
    frame = pd.DataFrame({"ID": [1, 2], "extra": [1, 1], "name": pd.Categorical(["a", None])})
    frame.to_parquet("s/x.parquet")
    step(TABLES, "rows", "--read", "x.absent=mass")
    assert pd.read_parquet("s/y.parquet").id.tolist() == [1, 2]
    assert pq.read_table("s/y.parquet")["name"].to_pylist() == ["a", None]


def test_a_cell_that_does_not_fit_is_named():
    for values, message in [([1, None], "found null"), ([1, 2.5], "found 2.5")]:
        pq.write_table(pa.table({"id": values}), "s/x.parquet")
        error = step(TABLES, "rows", code=3).stderr
        assert "row 1, column `id`: expected an integer" in error
        assert message in error


def test_including_the_header_changes_no_other_step():
    pq.write_table(pa.table({"id": [1]}), "s/x.parquet")
    for program, name in [(TABLES, "plain"), (STEPS, "table")]:
        assert ".with(sb::parquet{})" in step(program, name, code=3).stderr


def test_eigen_and_arrow_inputs_are_views_of_their_files():
    a = np.arange(30_000.0).reshape(100, 300)
    for name, array in [("a", a), ("b", 2 * a), ("v", a.ravel())]:
        np.save(f"s/{name}.npy", array)
    feather.write_feather(pa.table({"c": a.ravel()}), "s/t.arrow", compression="uncompressed")
    step(TABLES, "views")
    np.testing.assert_array_equal(np.load("s/sum.npy"), 3 * a, strict=True)
    assert stored("total") == a.sum()
    assert stored("backing") == ["a.npy", "v.npy", "t.arrow"]


@pytest.mark.parametrize(
    ("offsets", "text", "message"),
    [([0, 9000, 4], b"abcd", "ffset"), ([0, 1, 4], "é!!".encode(), "UTF8")],
    ids=["past its data", "inside a character"],
)
def test_an_arrow_string_that_ends_in_the_wrong_place_is_refused(offsets, text, message):
    buffers = [None, pa.py_buffer(np.array(offsets, "i4")), pa.py_buffer(text)]
    table = pa.table({"id": [1, 2], "name": pa.Array.from_buffers(pa.string(), 2, buffers)})
    feather.write_feather(table, "s/x.arrow", compression="uncompressed")
    complaint = step(TABLES, "rows", code=3).stderr
    assert "column `name`" in complaint
    assert message in complaint


def test_a_matrix_in_a_struct_is_a_file_of_its_bundle():
    np.save("s/x.npy", np.eye(2, 3))
    step(TABLES, "layer")
    np.testing.assert_array_equal(np.load("s/y.bundle/0.npy"), np.eye(2, 3), strict=True)


def test_a_fixed_matrix_checks_its_shape_and_feeds_a_view():
    np.save("s/x.npy", np.ones((3, 2), "f4"))
    assert "the shape (3, 2) does not fit" in step(TABLES, "fixed", code=3).stderr
    np.save("s/x.npy", np.arange(6).reshape(2, 3))
    step(TABLES, "matrices")
    assert stored("trace") == 4


def comparable(value):
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, dict):
        return {str(key): comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if isinstance(value, dt.datetime):
        return value.isoformat()
    return "NaN" if value != value else value


@needs_data
def test_every_public_parquet_file_gives_the_values_that_pyarrow_sees():
    files = sorted(DATA.glob("parquet-testing/*.parquet"))
    assert len(files) == 28
    for file in files:
        table = pq.read_table(file)
        step(TABLES, "table", "--x", file)
        assert repr(feather.read_table("s/y.arrow").to_pylist()) == repr(table.to_pylist()), file
        for name in table.column_names:
            done = step(TABLES, "cells", "--x", file, "--column", name, code=None)
            try:
                expected = comparable(table[name].to_pylist(maps_as_pydicts="strict"))
            except UnicodeDecodeError:
                assert "not UTF-8" in done.stderr
                continue
            assert done.returncode == 0, done.stderr
            found = pickle.loads(Path("s/y.dillpkl").read_bytes())
            if table[name].type in (
                pa.float32(),
                pa.float16(),
            ):  # JSON has their shortest spelling.
                found = pa.array(found, pa.float32()).to_pylist()
            assert comparable(found) == expected, file


@needs_data
def test_the_public_csv_files_name_the_columns_that_they_have():
    for file in DATA.glob("parquet-testing/*.csv"):
        error = step(TABLES, "plain", "--x", file, code=3).stderr
        assert 'no column for `id`; line 1 has "c_customer_sk"' in error
