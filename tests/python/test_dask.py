"""Partitioned values and stepbind.dask, against a real Dask cluster on loopback."""

import _thread
import gc
import json
import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import stepbind.dask
from distributed import Client, Future
from long_jobs import EPOCHS, give_texts, records
from support import (
    LONG_JOBS,
    PIPELINES,
    RESULTS,
    ROOT,
    SHAPES,
    STANDARDISE,
    STEPS,
    TABLES,
    eventually,
    is_alive,
    run,
    state_and_parent,
    step,
    stored,
    write_files,
)

pytest_plugins = ["dask_cluster"]

CHUNKS = [((2, 1, 4),), ((2, 3), (1, 2, 1)), ((1, 2), (2,), (3, 1, 1))]


def in_background(function, *arguments, **options):
    """Unlike a pool that is used with `with`, it lets a test fail while the call hangs."""
    return ThreadPoolExecutor().submit(function, *arguments, **options)


def array_in(chunks):
    shape = [sum(axis) for axis in chunks]
    return da.from_array(np.arange(float(np.prod(shape))).reshape(shape), chunks)


def npy_stack(folder):
    """On one thread, since Python 3.11.2 can fail when two parse .npy headers at once."""
    return da.from_npy_stack(folder).persist(scheduler="sync")


def frame_of(parts):
    frame = pd.DataFrame({"id": range(2 * parts), "mass": 0.5, "name": ["a", None] * parts})
    return dd.from_pandas(frame, npartitions=parts)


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


def test_the_example_equals_the_local_runner_byte_for_byte(client):
    binary = STANDARDISE
    matrix = np.random.default_rng(1).normal(1e6, 5, (1000, 4))
    stepbind.dask.put(binary, "matrix", da.from_array(matrix, (90, 4)), client, store="s")
    stepbind.dask.run(binary, "standardise", client, store="s")
    run(binary, "run", "standardise", "--store", "local", "--matrix", "s/matrix.parts")
    run("diff", "-r", "-x", "_manifest.json", "s/scaled.parts", "local/scaled.parts")
    expected = (matrix - matrix.mean(0)) / matrix.std(0)
    np.testing.assert_allclose(npy_stack("s/scaled.parts"), expected, atol=1e-8)
    again = stepbind.dask.run(binary, "standardise", client, store="s")
    assert {job.ran_at for job in again.jobs} == {None}


def test_a_killed_worker_takes_its_child_along_and_the_result_is_the_same(own_client, orders):
    client = own_client
    array = array_in(((2, 2, 2, 2),))
    stepbind.dask.put(PIPELINES, "x", array, client, store="s")
    orders.give("4", "hang-once")
    running = in_background(stepbind.dask.run, PIPELINES, "negated", client, store="s")
    (child,) = eventually(lambda: orders.processes("4"))
    eventually(lambda: not (orders.folder / "4").exists())
    _, supervisor = state_and_parent(child)
    _, worker = state_and_parent(supervisor)
    assert worker in client.run(os.getpid).values()
    os.kill(worker, signal.SIGKILL)
    eventually(lambda: not is_alive(child) and not is_alive(supervisor), seconds=20)
    running.result(timeout=120)
    assert np.array_equal(np.load("s/whole.npy"), -array)


def test_a_result_that_is_lost_with_its_location_is_made_elsewhere(monkeypatch, tmp_path):
    """The worker goes for good, after its job has finished and before the result is fetched."""
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(processes=False, local_directory=str(tmp_path), **options) as client:
        array = array_in(((2, 2, 2, 2),))
        stepbind.dask.put(PIPELINES, "x", array, client, store="s")
        fetch, closed = Future.result, []

        def close_holder_and_fetch(future, **options):
            if future.key.startswith("negate") and not closed:
                (address,) = client.who_has([future])[future.key]
                closed.extend(w for w in client.cluster.workers.values() if w.address == address)
                client.sync(closed[0].close)
            return fetch(future, **options)

        monkeypatch.setattr(Future, "result", close_holder_and_fetch)
        in_background(stepbind.dask.run, PIPELINES, "negated", client, store="s").result(120)
        assert len(closed) == 1
        assert np.array_equal(np.load("s/whole.npy"), -array.compute(scheduler="sync"))


def test_a_result_that_is_slow_to_fetch_is_waited_for(client, monkeypatch):
    monkeypatch.setattr(stepbind.dask._run, "PATIENCE_SECONDS", 1e-4)
    Path("s/x.json").write_text("1")
    result = in_background(stepbind.dask.run, PIPELINES, "diamond", client, store="s").result(120)
    assert {job.attempts for job in result.jobs} == {1}


def test_what_get_returns_is_computed_by_a_worker_that_restarts_meanwhile(own_client):
    client = own_client
    array = array_in(((2, 2, 2, 2),))
    stepbind.dask.put(PIPELINES, "x", array, client, store="s")
    lazy = stepbind.dask.get(PIPELINES, "x", client, store="s")
    for worker in client.run(os.getpid).values():
        os.kill(worker, signal.SIGKILL)
    assert np.array_equal(client.compute(lazy, optimize_graph=False).result(120), array)


@pytest.mark.parametrize("make", [lambda: array_in(((2, 2),)), lambda: frame_of(2)[["id"]]])
def test_what_get_returned_never_has_the_values_of_a_later_put(client, make):
    stepbind.dask.put(PIPELINES, "m", make(), client, store="s")
    lazy = stepbind.dask.get(PIPELINES, "m", client, store="s")
    stepbind.dask.put(PIPELINES, "m", lazy * 10, client, store="s")
    with pytest.raises(stepbind.StepbindError, match="has changed since get was called"):
        client.compute(lazy).result()
    again = client.compute(stepbind.dask.get(PIPELINES, "m", client, store="s")).result()
    assert np.ravel(again).tolist() == [0, 10, 20, 30]


def test_the_elements_that_a_lost_worker_had_stored_do_not_run_again(own_client, orders):
    write_files(*(f"in/{name}" for name in "abc"))
    orders.give("c", "hang-once")
    given = {"store": "s", "inputs": {"files": "in"}}
    running = in_background(stepbind.dask.run, SHAPES, "retried", own_client, **given)
    (child,) = eventually(lambda: orders.processes("c"))
    eventually(lambda: not (orders.folder / "c").exists())
    os.kill(state_and_parent(state_and_parent(child)[1])[1], signal.SIGKILL)
    running.result(timeout=120)
    assert orders.take_ran() == list("abcc")


def test_a_cancelled_future_ends_its_child(client, orders):
    Path("s/x.json").write_text("1")
    orders.give("top", "hang")
    running = in_background(stepbind.dask.run, PIPELINES, "diamond", client, store="s")
    (child,) = eventually(lambda: orders.processes("top"))
    client.cancel(
        [Future(key, client) for key in list(client.futures) if str(key).startswith("top")]
    )
    eventually(lambda: not is_alive(child), seconds=20)
    assert running.exception(timeout=60) is not None


def test_retries_skip_bad_input_and_a_failure_shows_the_steps_message(client, orders):
    Path("x.json").write_text("1")
    options = {"store": "s", "inputs": {"x": "x.json"}}
    orders.give("left", "throw-once")
    result = stepbind.dask.run(PIPELINES, "diamond", client, params={"y": 20}, **options)
    assert result.outputs == {"result": 124, "left": 22}
    assert orders.take_ran() == ["left", "left", "right", "top"]
    orders.give("left", "bad-input")
    with pytest.raises(stepbind.dask.StepbindError, match="left: ordered to refuse") as caught:
        stepbind.dask.run(PIPELINES, "diamond", client, resume=True, **options)
    assert (caught.value.exit_code, orders.take_ran(), stored("result")) == (3, ["left"], 124)
    orders.give("first", "hang")
    with pytest.raises(stepbind.dask.StepbindError, match="task `first` timed out"):
        stepbind.dask.run(PIPELINES, "options", client, store="s")


def test_a_store_that_the_workers_do_not_share_is_refused(client, tmp_path):
    def move_apart(dask_worker):
        (tmp_path / dask_worker.id).mkdir()
        os.chdir(tmp_path / dask_worker.id)

    client.run(move_apart)
    with pytest.raises(stepbind.dask.StepbindError, match="needs a shared file system"):
        stepbind.dask.run(PIPELINES, "outer", client, store="/proc/self/cwd/s")


def test_the_package_installs_with_pip_and_runs_its_example():
    shutil.copytree(ROOT / "examples/python", "source")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    run(*pip, "--no-index", "--target", "site", "./source")
    shutil.copy(ROOT / "examples/dask/standardise.py", "example.py")
    done = run(
        sys.executable,
        "example.py",
        STANDARDISE,
        "s",
        env={"PYTHONPATH": Path("site").resolve()},
    )
    assert done.stdout == "deviation: 1.000\n"


def test_a_worker_refuses_a_job_that_the_program_planned_before_its_rebuild(client, orders):
    shutil.copy(RESULTS, "program")
    Path("s/xs.json").write_text("[1, 2, 3, 4]")
    for name in "1234":
        orders.give(name, "hang")
    running = in_background(stepbind.dask.run, "./program", "scaled", client, store="s")
    eventually(lambda: sum(len(orders.processes(name)) for name in "1234") == 2)
    Path("draft").write_bytes(RESULTS.read_bytes() + b"\0")
    os.chmod("draft", 0o755)
    os.replace("draft", "program")
    for name in "1234":
        orders.withdraw(name)
    with pytest.raises(stepbind.dask.StepbindError, match="planned by other code"):
        running.result(60)
    assert len(orders.take_ran()) == 2
    stepbind.dask.run("./program", "scaled", client, store="s")
    assert orders.take_ran() == list("1234")


def test_a_request_that_no_one_worker_can_meet_is_an_error_that_names_it(tmp_path):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(processes=False, local_directory=str(tmp_path), **options) as client:
        workers = list(client.cluster.workers.values())
        client.sync(workers[0].set_resources, CPU=8)
        client.sync(workers[1].set_resources, CPU=2, GPU=1)
        with pytest.raises(stepbind.dask.StepbindError, match="`make` asks for .*CPU.: 4.*GPU.: 1"):
            in_background(stepbind.dask.run, RESULTS, "greedy", client, store="s").result(60)
        client.sync(workers[0].set_resources, GPU=1)
        in_background(stepbind.dask.run, RESULTS, "greedy", client, store="s").result(60)


def test_a_cluster_without_workers_is_reported_and_a_lost_location_is_not_waited_for(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(stepbind.dask._cluster, "SILENT_SECONDS", 0.1)
    options = {"n_workers": 0, "threads_per_worker": 1, "dashboard_address": None}
    with Client(processes=False, local_directory=str(tmp_path), **options) as client:
        array = array_in(((2, 2),))
        putting = in_background(stepbind.dask.put, PIPELINES, "x", array, client, store="s")
        eventually(lambda: "waiting for the Dask cluster to get a worker" in caplog.text)
        client.cluster.scale(1)
        putting.result(60)
        lazy = stepbind.dask.get(PIPELINES, "x", client, store="s")
        (first,) = client.cluster.workers.values()
        client.cluster.scale(2)
        client.wait_for_workers(2)
        client.sync(first.close)
        assert client.compute(lazy, optimize_graph=False).result(60).tolist() == [0, 1, 2, 3]


def test_the_program_may_be_a_wrapper_script_without_exec(client):
    Path("wrapper").write_text(f'#!/bin/sh\n{PIPELINES} "$@"\nexit $?\n')
    os.chmod("wrapper", 0o755)
    assert stepbind.dask.run("./wrapper", "outer", client, store="s").outputs == {"result": 326}


def test_a_url_and_a_masked_array_are_refused(client):
    with pytest.raises(stepbind.dask.StepbindError, match="is a URL"):
        stepbind.dask.run(PIPELINES, "outer", client, store="gs://bucket/store")
    masked = da.ma.masked_greater(array_in(((2, 2),)), 2)
    with pytest.raises(stepbind.dask.StepbindError, match="mask"):
        stepbind.dask.put(PIPELINES, "x", masked, client, store="s")
    assert not {"gs:", "x.parts"} & {*os.listdir(), *os.listdir("s")}


@pytest.mark.parametrize(
    ("order", "what"),
    [
        ("throw", "failed with exit status 1"),
        ("crash", "was killed by signal 9 (Killed)"),
        ("hang-on", "timed out after 3.00 s"),
    ],
)
def test_a_batch_is_one_process_and_a_failure_loses_no_other_element(client, orders, order, what):
    write_files(*(f"in/{name}" for name in "abcde"))
    orders.give("b", order)
    options = {"store": "s", "inputs": {"files": ["in/[a-d]", "in/e"]}}
    with pytest.raises(stepbind.dask.StepbindError) as failure:
        stepbind.dask.run(SHAPES, "sizes", client, **options)
    assert str(failure.value).startswith(f"task `measure[b]` {what}:\na line from b")
    assert orders.processes("a") == orders.processes("b") != orders.processes("d")
    assert orders.take_ran() == list("abcde")
    orders.withdraw("b")
    assert "pass resume=True" in str(failure.value)
    resumed = stepbind.dask.run(SHAPES, "sizes", client, resume=True, **options)
    assert (resumed.outputs["total"], orders.take_ran()) == (15, ["b", "sum"])
    stepbind.dask.run(SHAPES, "sizes", client, **options)
    assert orders.take_ran() == [*"abcde", "sum"]


def test_a_garbage_collection_while_dask_samples_the_stacks_freezes_no_worker(client):
    """Chance does this once in many jobs. Here every collection meets a thread that is starting."""

    def sample():
        def start_thread(*_):
            _thread.start_new_thread(int, ())

        usual = gc.get_threshold()
        gc.callbacks.append(start_thread)
        gc.set_threshold(1)
        samples = [(lambda: sys._current_frames())() for _ in range(20)]
        gc.set_threshold(*usual)
        gc.callbacks.remove(start_thread)
        return all(_thread.get_ident() in one for one in samples) and gc.isenabled()

    stepbind.dask.run(SHAPES, "nested", client, store="s", params={"as": [1]})
    assert list(client.run(sample).values()) == [True, True]


def test_conditions_and_last_tasks_run_on_dask(client, orders):
    def gated(x):
        return stepbind.dask.run(SHAPES, "gated", client, store="s", params={"x": x}).outputs

    notified = orders.folder / "notified"
    assert gated(20) == {"version": 20, "twice": 20, "seen": 20}
    assert notified.read_text() == "gated 10 20 "
    assert gated(3) == {"version": None, "twice": None, "seen": -1}
    assert not Path("s/version.json").exists()
    orders.give("deploy", "throw")
    with pytest.raises(stepbind.dask.StepbindError, match="`deploy` failed"):
        gated(30)
    assert notified.read_text() == "gated 00 -1 deploy: task `deploy` failed with exit status 1"


@pytest.mark.parametrize("name", ["gappy", "gappy_batches"])
def test_a_map_may_leave_gaps(name, client, orders, capsys):
    give_texts("a", "bb", "ccc", "a")
    orders.give("a", "crash")
    made = stepbind.dask.run(LONG_JOBS, name, client, store="s")
    assert made.failed_elements.keys() == {"measure[0]", "measure[3]"}
    assert "measure[0] failed, and left a gap: was killed" in capsys.readouterr().err
    assert (stored("lengths"), stored("total")) == ([None, 2, 3, None], 2005)
    assert records()[0]["outcome"] == "gaps"
    assert records()[0]["tasks"][0]["failed_elements"] == made.failed_elements
    orders.give("bb", "throw")
    with pytest.raises(stepbind.StepbindError, match="3 elements of `measure` have failed"):
        stepbind.dask.run(LONG_JOBS, name, client, store="s", force=True)
    orders.withdraw("a")
    orders.withdraw("bb")
    assert stepbind.dask.run(LONG_JOBS, name, client, store="s").outputs["total"] == 7


def test_a_retry_goes_on_from_its_checkpoint(client, orders):
    Path("s/seed.json").write_text("7")
    orders.give("epoch2", "throw-once")
    stepbind.dask.run(LONG_JOBS, "impure_training", client, store="s")
    assert orders.take_ran() == sorted([*EPOCHS, "epoch2"])
