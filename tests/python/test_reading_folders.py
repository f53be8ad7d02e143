"""A folder of parts gives all of its rows once, to a step and to a map alike, or is refused."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading import loaded, refused, write

ALL_WAYS = pytest.mark.parametrize("name", ["sales", "sale_rows", "each_table", "each_part"])
BOTH_WAYS = pytest.mark.parametrize("name", ["sales", "sale_rows"])


def parts(*names):
    """Each has one row, whose id is its position from 1."""
    for number, name in enumerate(names, start=1):
        write(f"in/{name}", f"id\n{number}\n")


def ids(name, path="in"):
    return [row[0] for row in loaded(name, path)]


@ALL_WAYS
@pytest.mark.parametrize(
    "other", ["old/a.csv", "#a.csv#", "_b.csv", "_old/b.csv", "a - Copy.csv", "a.tsv", "c.csv.part"]
)
def test_what_may_or_may_not_be_a_part_is_refused_with_a_pattern(name, other):
    parts("a.csv", "b.csv", other)
    said = refused(name, "in")
    assert (other.split("/")[0] in said, "pattern" in said) == (True, True)
    found = loaded(name, "in/[ab].csv")
    assert found == [1, 1] if name.startswith("each") else [row[0] for row in found] == [1, 2]


def test_a_folder_with_an_underscore_among_folders_is_refused():
    parts("east/a.csv", "_other/a.csv")
    assert "_other" in refused("sales", "in")


def test_a_field_is_not_left_empty_beside_a_folder_that_could_hold_it():
    parts("city=Oslo/yr=-999/a.csv")
    for path in ("in/city=Oslo", "in/city=Oslo/*/*.csv"):
        assert 'from the folder "city=Oslo"' in refused("sales", path)
    assert "column.year=yr" in refused("sales", "in")
    assert loaded("sales", "in", "column.year=yr", "missing=-999") == [[1, None, "Oslo", None]]


@ALL_WAYS
def test_the_parts_that_a_pattern_chooses_are_read_with_the_flags(name):
    write("in/a.csv", "id\n1\n2\n")
    found = loaded(name, "in/*.csv", "footer=1")
    assert found == ([1] if name.startswith("each") else [[1, None, None, None]])


@BOTH_WAYS
def test_markers_and_hidden_files_are_no_parts(name):
    parts("b0.csv", "a1.csv", "_SUCCESS", ".a1.csv.crc", "_schema.json")
    assert ids(name) == [2, 1]


@BOTH_WAYS
def test_every_file_in_hives_folders_is_read(name):
    parts("city=Bergen/a.csv", "city=Oslo/info/a.csv")
    assert loaded(name, "in") == [[1, None, "Bergen", None], [2, None, "Oslo", None]]
    assert loaded(name, "in/*/info/*.csv") == [[2, None, "Oslo", None]]


@BOTH_WAYS
def test_a_column_of_hives_may_start_with_an_underscore(name):
    parts("_col=1/a.csv", "_col=2/a.csv")
    assert loaded(name, "in") == [[1, None, None, 1], [2, None, None, 2]]


@pytest.mark.parametrize(
    ("name", "file"),
    [(name, file) for name in ("sales", "sale_rows") for file in ("a.csv", "a.jsonl", "a.parquet")]
    + [("table", "a.parquet")],
)
def test_a_file_must_agree_with_the_name_of_its_folder(name, file):
    def save(year):
        path = write(f"in/year=2024/{file}", f"id,year\n1,{year}\n")
        if file == "a.jsonl":
            write(path, f'{{"id": 1, "year": {year}}}\n')
        if file == "a.parquet":
            pq.write_table(pa.table({"id": [1], "year": [year]}), path)

    save(1999)
    assert "2024" in refused(name, "in").split(file)[-1]
    save(2024)
    assert loaded(name, "in") == (1 if name == "table" else [[1, 2024, None, None]])


@pytest.mark.parametrize("name", ["sales", "sale_rows", "each_table", "each_part", "table"])
@pytest.mark.parametrize(
    ("marker", "words"),
    [
        ("_delta_log/0.json", "Delta Lake"),
        ("_temporary/0/a", "not finished"),
        (".hoodie/a", "Hudi"),
    ],
)
def test_a_folder_whose_files_are_not_its_rows_is_refused(name, marker, words):
    write(f"in/{marker}", "{}")
    pq.write_table(pa.table({"id": [1]}), "in/part-00000.parquet")
    assert words in refused(name, "in")
    assert name == "table" or words in refused(name, "in/*.parquet")


@ALL_WAYS
def test_a_gap_in_dasks_numbers_is_a_lost_part(name):
    parts("part.0.csv", "part.2.csv")
    assert "is missing" in refused(name, "in")


@BOTH_WAYS
@pytest.mark.parametrize("suffix", [".json", ""])
def test_sparks_parts_may_have_one_row_or_none(name, suffix):
    write(f"in/part-00000{suffix}", "")
    assert ids(name) == []
    write(f"in/part-00001{suffix}", '{"id":1}\n')
    write(f"in/part-00002{suffix}", '{"id":2}\n{"id":3}\n')
    assert ids(name) == [1, 2, 3]


def test_another_empty_file_may_have_been_cut_short():
    parts("a.csv")
    write("in/b.csv", "")
    assert "empty" in refused("sales", "in")


def test_a_hive_folder_inside_the_input_is_not_said_to_be_above_it():
    write("d/code=a/p.csv", "name\nb\n")
    assert "folder above" not in refused("countries", "d", "column.code=town")
