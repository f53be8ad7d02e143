"""Ordinary slips that could give a wrong result with exit 0, and what stepbind says of them."""

import json
import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import DATA_STEPS, SHAPES, TABLES, step, stored, write_files

WRITERS = {
    "x.json": lambda path, rows: path.write_text(json.dumps(rows)),
    "x.jsonl": lambda path, rows: path.write_text("\n".join(map(json.dumps, rows))),
    "x.pkl": lambda path, rows: path.write_bytes(pickle.dumps(rows)),
    "x.parquet": lambda path, rows: pq.write_table(pa.Table.from_pylist(rows), path),
}


def write_table(path, rows, header="day,guests"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(header + "\n" + "1,2\n" * rows)


def test_a_list_of_tables_takes_a_pattern_several_files_or_one():
    for rows, name in enumerate(["a", "old/b", "c"], start=1):
        write_table(f"in/{name}.csv", rows)
    for flags, counts in [
        (["--tables", "in/*.csv"], [1, 3]),
        (["--tables", "in/**/*.csv"], [1, 3, 2]),
        (["--tables", "in/c.csv", "--tables", "in/a.csv"], [3, 1]),
        (["--tables", "in/c.csv"], [3]),
    ]:
        step(SHAPES, "tables", *flags)
        assert stored("counts") == counts


def test_a_folder_of_tables_warns_of_what_it_joins_or_leaves_out():
    write_table("in/a.csv", 1)
    write_files("in/_SUCCESS", "in/.a.csv")
    assert "warning" not in step(SHAPES, "tables", "--tables", "in").stderr
    write_table("in/_b.csv", 2)
    write_table("in/old/c.csv", 3)
    said = step(SHAPES, "tables", "--tables", "in").stderr
    assert 'warning: "in/_b.csv" is left out' in said
    assert 'warning: "in/old" is a folder among files' in said
    assert stored("counts") == [1, 3]


def test_a_map_warns_when_equal_names_are_not_paired(orders):
    write_files("l/a.png", "l/b.png", "r/a.txt", "r/b.txt", "other/x", "other/y")
    for right in ("r", "other"):
        assert "warning" not in step(SHAPES, "pairs", "--left", "l", "--right", right).stderr
    Path("r/b.txt").rename("r/B.txt")
    for _ in ("running", "cached"):
        said = step(SHAPES, "pairs", "--left", "l", "--right", "r", "--quiet").stderr
        assert said.count("warning") == 1
        assert '"a.png" is paired with "B.txt", not with "a.txt"' in said


def test_a_reused_result_repeats_the_warnings_from_loading_its_input():
    write_table("in/a.csv", 1, header="day,gests")
    warning = 'warning: there is no column for `guests`, and no field for "gests"'
    assert step(SHAPES, "tables", "--tables", "in").stderr.count(warning) == 1
    said = step(SHAPES, "tables", "--tables", "in").stderr
    assert ("count: cached" in said, said.count(warning)) == (True, 1)
    write_table("in/a.csv", 1)
    assert "warning" not in step(SHAPES, "tables", "--tables", "in").stderr
    write_table("in/a.csv", 1, header="day,gests")
    said = step(SHAPES, "tables", "--tables", "in").stderr
    assert ("count: cached" in said, said.count(warning)) == (True, 1)


def warnings_from(program, name, file):
    lines = step(program, name, "--x", file).stderr.splitlines()
    return [line for line in lines if "warning" in line]


@pytest.mark.parametrize("file", WRITERS)
@pytest.mark.parametrize("count", [2, 150_000], ids=["small", "in pieces"])
@pytest.mark.parametrize(
    ("program", "name"),
    [(TABLES, "rows"), (DATA_STEPS, "table"), (DATA_STEPS, "odd")],
    ids=["whole", "simdjson", "streamed"],
)
def test_a_misspelt_optional_field_gets_one_warning(program, name, count, file):
    WRITERS[file](Path(file), [{"id": i, "name": "a", "mas": 0.5} for i in range(count)])
    kind = "column" if file == "x.parquet" else "key"
    assert warnings_from(program, name, file) == [
        f'input `x`: {file}: warning: there is no {kind} for `mass`, and no field for "mas"'
    ]


@pytest.mark.parametrize(
    ("keys", "warns"),
    [
        (["masss"], True),
        (["mess"], True),
        (["msas"], True),
        (["ID2", "Nmae"], True),
        (["mas", "mass"], False),
        (["mass2"], False),
        (["colour"], False),
        ([], False),
    ],
)
def test_only_a_key_that_looks_like_a_slip_gets_a_warning(keys, warns):
    rows = [{"id": 1, "mass": 1}, {"id": 2, **dict.fromkeys(keys, 1)}]
    Path("x.json").write_text(json.dumps(rows))
    assert len(warnings_from(TABLES, "rows", "x.json")) == warns


def test_a_misspelt_array_in_an_archive_gets_a_warning():
    np.savez("x.npz", weights=[1.0], labels=[1], rate=0.5, bais=np.float32([1]))
    [warning] = warnings_from(DATA_STEPS, "model", "x.npz")
    assert warning.endswith('there is no key for `bias`, and no field for "bais"')


def test_a_misspelt_key_inside_a_parquet_column_gets_a_warning():
    pq.write_table(pa.Table.from_pylist([{"row": {"id": 1, "mas": 0.5}}] * 5000), "x.parquet")
    [warning] = warnings_from(DATA_STEPS, "nested", "x.parquet")
    assert warning.endswith('there is no key for `mass`, and no field for "mas"')


def test_a_pipeline_says_which_inputs_it_takes_from_the_store():
    write_table("in/a.csv", 1)
    assert "from the store" not in step(SHAPES, "tables", "--tables", "in").stderr
    Path("s/tables.json").write_text('[[{"day": 1}]]')
    said = step(SHAPES, "tables").stderr
    assert "tables: input `tables` is from the store, s/tables.json\n" in said
    assert "warning" not in said
    assert step(SHAPES, "tables", "--quiet").stderr == ""


def test_a_folder_from_the_store_keeps_its_name():
    write_files("s/folder/a")
    step(SHAPES, "name_folder")
    assert stored("name") == "folder"


def test_a_folder_from_the_store_loads_without_a_temporary_folder():
    write_files("s/folder/a", "file")
    step(SHAPES, "name_folder", env={"TMPDIR": Path("file").resolve()})
    assert stored("name").isdigit()
