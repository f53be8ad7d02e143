"""Running pipelines with stepbind.dask, on a real cluster on loopback."""

import _thread
import gc
import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import stepbind.dask
from dask_values import array_in, npy_stack
from distributed import Client, Future
from long_jobs import EPOCHS, give_texts, records
from support import (
    FOREIGN,
    LONG_JOBS,
    PIPELINES,
    RESULTS,
    ROOT,
    SHAPES,
    STANDARDISE,
    eventually,
    is_alive,
    run,
    state_and_parent,
    stored,
    write_files,
    write_scripts,
)

pytest_plugins = ["dask_cluster"]


def in_background(function, *arguments, **options):
    """Unlike a pool that is used with `with`, it lets a test fail while the call hangs."""
    return ThreadPoolExecutor().submit(function, *arguments, **options)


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


def test_a_plan_that_is_lost_with_its_worker_is_not_made_again(monkeypatch, tmp_path):
    """Planning again would withdraw the results of the jobs that have run."""
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(processes=False, local_directory=str(tmp_path), **options) as client:
        array = array_in(((2, 2),))
        stepbind.dask.put(PIPELINES, "x", array, client, store="s")
        fetch, holders = Future.result, {}  # It keeps the futures, as a late collection would.

        def fetch_and_close_planner(future, **options):
            result = fetch(future, **options)
            (holders[future],) = client.who_has([future])[future.key]
            jobs = [one for one in holders if one.key.startswith("negate")]
            if len(jobs) == 2 and future is jobs[1]:
                plan = next(one for one in holders if one.key.startswith("_ask_about_run"))
                workers = client.cluster.workers.values()
                client.sync(next(one for one in workers if one.address == holders[plan]).close)
                eventually(lambda: len(client.nthreads()) == 1)
                eventually(lambda: not any(client.processing().values()))
            return result

        monkeypatch.setattr(Future, "result", fetch_and_close_planner)
        in_background(stepbind.dask.run, PIPELINES, "negated", client, store="s").result(120)
        assert len(client.nthreads()) == 1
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


@pytest.mark.parametrize("others", [["a.txt"], []])
def test_a_listed_path_that_is_not_utf8_is_refused_as_it_is_locally(client, others):
    files = [*others, os.fsdecode(b"caf\xe9.txt")]
    write_files(*files)
    with pytest.raises(stepbind.StepbindError, match="input `files`: .* is not UTF-8"):
        stepbind.dask.run(SHAPES, "copies", client, store="s", inputs={"files": files})


def test_a_python_step_is_planned_for_the_interpreter_that_runs_it(own_client):
    own_client.run(lambda: os.environ.pop("STEPBIND_PYTHON", None))
    write_scripts()
    Path("s/x.json").write_text("1")
    own_client.run(os.chdir, os.getcwd())
    assert stepbind.dask.run(FOREIGN, "chain", own_client, store="s").outputs
