"""Every format matches its columns or keys to fields in the same way."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from reading import check_question, flag, loaded, refused, write
from support import DATA_STEPS, step

KEYED = {
    "x.json": lambda path, rows: write(path, json.dumps(rows)),
    "x.jsonl": lambda path, rows: write(path, "\n".join(map(json.dumps, rows))),
    "x.pkl": lambda path, rows: write(path, pickle.dumps(rows)),
}
COLUMNAR = {
    "x.parquet": lambda path, rows: pq.write_table(pa.Table.from_pylist(rows), path),
    "x.arrow": lambda path, rows: pyarrow.feather.write_feather(pa.Table.from_pylist(rows), path),
    "x.npy": lambda path, rows: np.save(path, pd.DataFrame(rows).to_records(index=False)),
    "columns.json": lambda path, rows: pd.DataFrame(rows).to_json(path),
}
BOTH_WAYS = pytest.mark.parametrize("name", ["prices", "price_rows"])


@BOTH_WAYS
@pytest.mark.parametrize("file", COLUMNAR)
def test_a_field_without_a_column_beside_a_column_without_a_field_is_refused(name, file):
    COLUMNAR[file](file, [{"price": 100, "rebate": 30, "tax": 1}])
    answers = {"column.discount=rebate": [[100, 30, 1]], "absent=discount": [[100, None, 1]]}
    check_question(name, file, answers)


@BOTH_WAYS
@pytest.mark.parametrize("file", KEYED)
@pytest.mark.parametrize("count", [1, 100_000], ids=["small", "in pieces"])
def test_a_key_that_resembles_a_field_without_one_is_refused(name, file, count):
    KEYED[file](file, [{"price": 1}] * count + [{"price": 100, "discount_eur": 30}])
    first = [[1, None, None]] * count
    answers = {
        "column.discount=discount_eur": [*first, [100, 30, None]],
        "absent=discount": [*first, [100, None, None]],
    }
    check_question(name, file, answers)


@pytest.mark.parametrize(
    ("key", "field"),
    [
        *(
            (key, "discount")
            for key in ("discont", "discounts", "disc", "totalDiscount", "dicsont")
        ),
        *((key, "tax") for key in ("txa", "tax2", "Tax (EUR)", "tx")),
    ],
)
def test_a_slip_an_abbreviation_or_a_longer_name_resembles_a_field(key, field):
    said = refused("price", write("x.json", json.dumps({"price": 1, key: 2})))
    assert flag(f"column.{field}={key}") in said


@pytest.mark.parametrize("key", ["colour", "syntax", "max", "count", "price_eur"])
def test_an_unrelated_key_is_ignored(key):
    assert loaded("price", write("x.json", json.dumps({"price": 1, key: 2}))) == [1, None, None]


def test_an_object_with_no_key_for_any_field_is_refused():
    write("x.json", '[{"east": 1}]')
    check_question("points", "x.json", {"absent=x,y": [[None, None]]})


def test_pandas_periods_are_not_taken_for_numbers():
    years = pd.period_range("2024", periods=1, freq="Y")
    pd.DataFrame({"id": [1], "year": years}).to_parquet("x.parquet")
    assert "periods" in refused("sales", "x.parquet")


def test_a_key_that_the_flag_names_and_the_file_lacks_is_refused():
    write("x.json", '{"price": 1, "rebate": 2}')
    assert 'no key for `discount` ("rabatt")' in refused(
        "price", "x.json", "column.discount=rabatt"
    )


@pytest.mark.parametrize(
    "row",
    [
        {"Change %": 0.1, "Change": 5},
        {"Change": 5, "Change %": "1%"},
        {"_change": {"id": 1}, "change": 5, "CoteSainteCatherine": None},
    ],
)
def test_the_closest_key_wins(row):
    assert loaded("quote", write("x.json", json.dumps(row))) == [5, None]


def test_each_row_has_its_own_closest_key():
    rows = [{"Change %": 0.1, "Change": 5}, {"Change %": 0.2}, {"Change": 6, "Change %": 0.3}]
    assert loaded("quotes", write("x.json", json.dumps(rows))) == [
        [5, None],
        [0.2, None],
        [6, None],
    ]


def test_two_keys_that_are_as_close_are_refused():
    write("x.json", '{"CHANGE": 1, "Change": 2}')
    check_question("quote", "x.json", {"column.change=CHANGE": [1, None]})


def test_keys_inside_a_parquet_column_are_matched_too():
    pq.write_table(pa.Table.from_pylist([{"item": {"Price": 1, "txa": 2}}] * 5000), "x.parquet")
    check_question("orders", "x.parquet", {"column.tax=txa": [[[1, None, 2]]] * 5000})


def test_the_arrays_of_an_archive_are_matched_too():
    np.savez("x.npz", weights=[1.0], labels=[1], rate=0.5, bais=np.float32([7]))
    words = ["model", "--x", "x.npz"]
    assert flag("column.bias=bais") in step(DATA_STEPS, *words, code=3).stderr
    step(DATA_STEPS, *words, "--read", "x.column.bias=bais")
    assert np.load(Path("s/y.npz"))["bias"] == [7]


def test_the_index_that_pandas_stores_is_no_column_without_a_field():
    pd.DataFrame({"price": [1.0, 2.0]}, index=["a", "b"]).to_parquet("x.parquet")
    assert loaded("prices", "x.parquet") == [[1, None, None], [2, None, None]]


@pytest.mark.parametrize(
    ("text", "value"), [("3000000000", 3e9), ("3", 3), ("-2147483649", -2147483649.0)]
)
def test_a_variant_takes_the_alternative_that_holds_the_number(text, value):
    found = loaded("either", write("x.json", text))
    assert (found, type(found)) == (value, type(value))
