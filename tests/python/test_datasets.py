"""Parquet and Arrow data as pandas, pyarrow and Spark leave it."""

import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest
from support import DATA_STEPS, TABLES, peak_mib, step, stored, unsanitized

SALES = [
    {"id": 1, "year": 999, "city": "a/b =é"},
    {"id": 2, "year": 2024, "city": "Oslo"},
    {"id": 3, "year": 2024, "city": None},
]


def loaded(name, path):
    step(DATA_STEPS, name, "--x", path, "--out", "y=s/y.json")
    return stored("y")


@pytest.mark.parametrize("name", ["sales", "sale_rows", "each_part"])
def test_hives_folders_are_columns(name):
    pq.write_to_dataset(pa.Table.from_pylist(SALES), "x", ["year", "city"])
    assert loaded(name, "x") == SALES


def test_equal_files_in_different_folders_do_not_share_a_result():
    for year in (2023, 2024):
        Path(f"x/year={year}").mkdir(parents=True)
        Path(f"x/year={year}/0.csv").write_text("id\n1\n")
        assert [sale["year"] for sale in loaded("each_part", "x")] == list(range(2023, year + 1))
    Path("x/year=2023").rename("x/year=2025")
    assert [sale["year"] for sale in loaded("each_part", "x")] == [2024, 2025]
    Path("x/stray.csv").write_text("id,year\n1,1\n")
    assert "same columns" in step(DATA_STEPS, "sales", "--x", "x", code=3).stderr


def test_an_arrow_table_gets_hives_columns_as_text():
    pq.write_to_dataset(pa.Table.from_pylist(SALES), "x", ["city"])
    step(TABLES, "table", "--x", "x")
    assert feather.read_table("s/y.arrow").sort_by("id").to_pylist() == SALES


def test_a_dataset_without_keys_and_files_named_by_year_load():
    pq.write_to_dataset(pa.Table.from_pylist(SALES), "x")
    assert loaded("sales", "x") == SALES
    Path("years").mkdir()
    for sale in SALES[:2]:
        pd.DataFrame([sale]).to_csv(f"years/{sale['year']}.csv", index=False)
    assert loaded("sales", "years") == SALES[:2]


@pytest.mark.parametrize("masses", [[10, 20, 30], [30, 20, 10], [1, 2, 4]])
@pytest.mark.parametrize("name", ["table", "odd"])
def test_pandas_index_is_a_column(name, masses):
    frame = pd.DataFrame({"id": [1, 3, 5], "mass": masses}).set_index("mass")
    frame.to_parquet("x.parquet")
    assert [row["mass"] for row in loaded(name, "x.parquet")] == masses


def test_an_index_that_was_recorded_for_other_rows_is_refused():
    frame = pd.DataFrame({"id": [1, 3, 5]}, pd.RangeIndex(10, 40, 10, name="mass"))
    pq.write_table(pa.Table.from_pandas(frame).slice(1), "x.parquet")
    assert "reset_index()" in step(DATA_STEPS, "table", "--x", "x.parquet", code=3).stderr


def test_int96_times_keep_their_day_and_their_nanoseconds():
    def write(times):
        table = pa.table({"name": ["a"] * len(times), "at": times})
        pq.write_table(table, "x.parquet", use_deprecated_int96_timestamps=True, store_schema=False)

    write([dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1, 0, 0, 0, 5), None])
    assert [visit["at"] for visit in loaded("visits", "x.parquet")] == [
        "9999-12-31T00:00:00Z",
        "0001-01-01T00:00:00.000005Z",
        None,
    ]
    write(pa.array([1], pa.timestamp("ns")))
    step(TABLES, "table", "--x", "x.parquet")
    assert feather.read_table("s/y.arrow")["at"][0].value == 1


def test_parts_of_different_types_load_if_every_value_survives():
    def write(first):
        pq.write_table(pa.table({"id": [1], "mass": [first], "name": ["a"]}), "x/0.parquet")
        name = pa.array(["b"], pa.large_string())
        pq.write_table(pa.table({"id": [2], "mass": [0.5], "name": name}), "x/1.parquet")

    Path("x").mkdir()
    write(3)
    for program in (TABLES, DATA_STEPS):
        step(program, "table", "--x", "x")
        found = feather.read_table("s/y.arrow").to_pydict()
        assert found == {"id": [1, 2], "mass": [3, 0.5], "name": ["a", "b"]}
    write(2**53 + 1)
    for program in (TABLES, DATA_STEPS):
        assert str(2**53 + 1) in step(program, "table", "--x", "x", code=3).stderr


@pytest.mark.parametrize("path", ["x.arrows", "x.stream"])
def test_a_stream_with_a_null_in_its_dictionaries_loads_and_is_saved_again(path):
    names = [pa.DictionaryArray.from_arrays([1, 0], words) for words in (["a", None], [None, "b"])]
    table = pa.table({"id": [1, 3, 5, 7], "name": pa.chunked_array(names)})
    with pa.ipc.new_stream(path, table.schema) as stream:
        stream.write_table(table)
    assert [row["name"] for row in loaded("odd", path)] == [None, "a", "b", None]
    step(TABLES, "table", "--x", path)
    assert feather.read_table("s/y.arrow").to_pylist() == table.to_pylist()


@unsanitized
def test_a_column_that_the_struct_lacks_is_not_decoded():
    unused = pa.DictionaryArray.from_arrays(np.zeros(1000, "i4"), ["n" * 500_000])
    pq.write_table(pa.table({"unused": unused, "id": range(1000)}), "x.parquet", store_schema=False)
    flags = ["--x", "x.parquet", "--read", "x.absent=mass,name"]
    code, _, peak = peak_mib(DATA_STEPS, "run", "--store", "s", "table", *flags)
    assert code == 0
    assert peak < 100


def test_a_damaged_page_and_a_second_stream_are_refused():
    table = pa.table({"id": [0x1122334455]})
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    pq.write_table(table, "x.parquet", write_page_checksum=True, **options)
    whole = Path("x.parquet").read_bytes()
    Path("x.parquet").write_bytes(whole.replace(b"\x55\x44\x33", b"\x56\x44\x33"))
    assert "checksum" in step(DATA_STEPS, "table", "--x", "x.parquet", code=3).stderr
    with pa.ipc.new_stream("x.arrows", table.schema) as stream:
        stream.write_table(table)
    Path("x.arrows").write_bytes(Path("x.arrows").read_bytes() * 2)
    for name in ("table", "odd"):
        assert "more follows" in step(DATA_STEPS, name, "--x", "x.arrows", code=3).stderr


def test_a_file_with_no_column_for_any_field_is_refused():
    Path("x/id=1/year=2").mkdir(parents=True)
    pq.write_table(pa.table({"town": ["Oslo"]}), "x/id=1/year=2/0.parquet")
    assert "no column for `city`" in step(DATA_STEPS, "sales", "--x", "x", code=3).stderr
