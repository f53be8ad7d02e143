"""Partitioned values pass both ways between stepbind and Dask."""

import json
import os
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import stepbind.dask
from dask_values import array_in, frame_of, npy_stack
from support import (
    PIPELINES,
    STEPS,
    TABLES,
    step,
)

pytest_plugins = ["dask_cluster"]


CHUNKS = [((2, 1, 4),), ((2, 3), (1, 2, 1)), ((1, 2), (2,), (3, 1, 1))]


def test_an_npy_stack_loads_as_it_is_and_dask_opens_ours():
    for axis, chunks in [(0, ((1,) * 11, (2,))), (2, ((2,), (2,), (3, 1)))]:
        array = array_in(chunks)
        da.to_npy_stack("s/x", array, axis=axis)
        step(STEPS, "parts")
        ours = npy_stack("s/y.parts")
        assert ours.chunks == chunks
        assert np.array_equal(ours, array)
        step(STEPS, "doubles")
        assert np.array_equal(np.load("s/y.npy"), array)


def test_only_the_new_parts_are_read_after_dask_overwrites_a_folder():
    da.to_npy_stack("s/x", array_in(((2, 2),)))
    step(STEPS, "parts")
    for folder in ("s/x", "s/y.parts"):
        da.to_npy_stack(folder, array_in(((3,),)))
        step(STEPS, "doubles", "--x", folder, "--out", "y=y.npy")
        assert np.load("y.npy").tolist() == [0, 1, 2]


def test_a_parquet_folder_loads_as_it_is_and_dask_opens_ours():
    frame_of(11).to_parquet("s/x.parquet")
    step(TABLES, "each_part")
    assert dd.read_parquet("s/y.parts").compute().id.tolist() == list(range(22))
    assert pd.read_parquet("s/y.parts").id.tolist() == list(range(22))


def test_a_column_that_is_all_null_in_one_part_is_one_nullable_column():
    os.mkdir("s/x")
    pq.write_table(pa.table({"id": [1], "name": [None]}), "s/x/part.0.parquet")
    pq.write_table(pa.table({"id": [2], "name": ["a"]}), "s/x/part.1.parquet")
    step(TABLES, "rows")
    assert pq.read_table("s/y.parquet")["name"].to_pylist() == [None, "a"]
    step(TABLES, "table")
    assert pd.read_feather("s/y.arrow")["name"].isna().tolist() == [True, False]


def test_an_empty_folder_is_an_error_and_an_empty_set_keeps_its_type():
    os.mkdir("s/x")
    assert "holds no parts" in step(TABLES, "rows", code=3).stderr
    Path("s/x/_manifest.json").write_text('{"version": 1, "kind": "tensor", "parts": []}')
    step(PIPELINES, "negated")
    manifest = json.loads(Path("s/y.parts/_manifest.json").read_text())
    assert (manifest["dtype"], manifest["parts"]) == ("float64", [])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda parts: parts.reverse(), None),
        (
            lambda parts: [os.remove(f"s/x.parts/{parts.pop()['file']}") for _ in range(3)],
            "part (1, 0) is missing",
        ),
        (lambda parts: parts[1].update(index=[0, 0]), "is there twice"),
        (lambda parts: os.remove(f"s/x.parts/{parts.pop(4)['file']}"), "part (1, 1) is missing"),
        (lambda parts: os.remove("s/x.parts/5.npy"), 'the file "5.npy" is missing'),
        (
            lambda parts: np.save("s/x.parts/1.npy", np.ones((2, 9))),
            "part (0, 1) in 1.npy: its shape",
        ),
        (
            lambda parts: np.save("s/x.parts/1.npy", np.ones((2, 2), "f4")),
            "1.npy: it holds float32",
        ),
        (lambda parts: parts[0].update(file="../x.parts/0.npy"), "not the name of a file"),
    ],
)
def test_a_grid_is_placed_by_index_and_its_faults_name_the_part(client, edit, message):
    array = array_in(CHUNKS[1])
    stepbind.dask.put(STEPS, "x", array, client, store="s")
    manifest = json.loads(Path("s/x.parts/_manifest.json").read_text())
    edit(manifest["parts"])
    Path("s/x.parts/_manifest.json").write_text(json.dumps(manifest))
    if message is None:
        step(STEPS, "doubles")
        assert np.array_equal(np.load("s/y.npy"), array)
    else:
        for name in ("doubles", "parts"):
            assert message in step(STEPS, name, code=3).stderr


@pytest.mark.parametrize("chunks", CHUNKS)
def test_uneven_arrays_round_trip_and_each_part_runs_where_it_lives(client, chunks):
    array = array_in(chunks)
    stepbind.dask.put(PIPELINES, "x", array, client, store="s")
    # Alternating, so that no scheduler would arrive at this placement by chance.
    manifest = json.loads(Path("s/x.parts/_manifest.json").read_text())
    assert {part["location"] for part in manifest["parts"]} <= {"0", "1"}
    homes = [str(i // 2 % 2) for i in range(len(manifest["parts"]))]
    for part, home in zip(manifest["parts"], homes, strict=True):
        part["location"] = home
    Path("s/x.parts/_manifest.json").write_text(json.dumps(manifest))

    result = stepbind.dask.run(PIPELINES, "negated", client, store="s")
    ran_at = {job.name: job.ran_at for job in result.jobs}
    assert [ran_at[f"negate[{i}]"] for i in range(len(homes))] == homes
    made = json.loads(Path("s/y.parts/_manifest.json").read_text())
    assert [part["location"] for part in made["parts"]] == homes
    back = stepbind.dask.get(PIPELINES, "y", client, store="s")
    assert back.chunks == chunks
    assert np.array_equal(client.compute(back).result(), -array)


def test_dataframes_round_trip(client):
    frame = frame_of(11)
    stepbind.dask.put(TABLES, "x", frame, client, store="s")
    stepbind.dask.run(TABLES, "each_part", client, store="s")
    back = stepbind.dask.get(TABLES, "y", client, store="s")
    assert back.npartitions == 11
    found = client.compute(back).result().reset_index(drop=True)
    pd.testing.assert_frame_equal(found, frame.compute(), check_dtype=False)


@pytest.mark.parametrize("make", [lambda: array_in(((2, 2),)), lambda: frame_of(2)[["id"]]])
def test_what_get_returned_never_has_the_values_of_a_later_put(client, make):
    stepbind.dask.put(PIPELINES, "m", make(), client, store="s")
    lazy = stepbind.dask.get(PIPELINES, "m", client, store="s")
    stepbind.dask.put(PIPELINES, "m", lazy * 10, client, store="s")
    with pytest.raises(stepbind.StepbindError, match="has changed since get was called"):
        client.compute(lazy).result()
    again = client.compute(stepbind.dask.get(PIPELINES, "m", client, store="s")).result()
    assert np.ravel(again).tolist() == [0, 10, 20, 30]


def test_a_url_and_a_masked_array_are_refused(client):
    with pytest.raises(stepbind.dask.StepbindError, match="is a URL"):
        stepbind.dask.run(PIPELINES, "outer", client, store="gs://bucket/store")
    masked = da.ma.masked_greater(array_in(((2, 2),)), 2)
    with pytest.raises(stepbind.dask.StepbindError, match="mask"):
        stepbind.dask.put(PIPELINES, "x", masked, client, store="s")
    assert not {"gs:", "x.parts"} & {*os.listdir(), *os.listdir("s")}


def test_json_parts_keep_their_large_integers_and_their_columns_after_an_empty_one(client):
    rows = [{"id": 2**53 + 1, "count": 2**53 + 1}, {"id": 2, "count": None}]
    entries = [
        {"file": f"{i}.json", "index": [i], "shape": [len(part)]}
        for i, part in enumerate([[], rows])
    ]
    os.mkdir("s/x.parts")
    for entry, part in zip(entries, [[], rows], strict=True):
        Path("s/x.parts", entry["file"]).write_text(json.dumps(part))
    manifest = {"version": 1, "kind": "table", "shape": [2], "parts": entries}
    Path("s/x.parts/_manifest.json").write_text(json.dumps(manifest))
    frame = stepbind.dask.get(STEPS, "x", client, store="s")
    assert frame["id"].compute().tolist() == [2**53 + 1, 2]
    assert frame["count"].compute().tolist()[0] == 2**53 + 1
