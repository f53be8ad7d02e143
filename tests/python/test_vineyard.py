"""The Vineyard store, against vineyardd and its Python client. Run this file as a script."""

import contextlib
import io
import json
import socket
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import daemons

if __name__ == "__main__":
    daemons.isolate()

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import stepbind.dask
import vineyard
from distributed import Client, Nanny, Scheduler, SpecCluster
from reading import READERS
from support import (
    DATA_STEPS,
    LONG_JOBS,
    PIPELINES,
    RESULTS,
    STALE,
    STANDARDISE,
    STEPS,
    built,
    eventually,
    run,
    start,
)
from vineyard.contrib.dask.dask import dask_context

FRAME = pd.DataFrame({"id": [1, 2, 3, 4], "mass": [0.1, 2, 3, 4], "name": ["é", None, "", "d"]})


class Session:
    def __init__(self, daemon):
        self.daemon = daemon
        self.client = vineyard.connect(daemon.socket)

    def put(self, name, value, **options):
        self.client.put(value, name=name, persist=True, **options)

    def get(self, name, **options):
        self.client.sync_meta()
        return self.client.get(self.client.get_name(name), **options)

    def step(self, name, *flags, program=STEPS, **options):
        return run(program, "run", "--store", self.daemon.store, name, *flags, **options)


@pytest.fixture
def one():
    with daemons.daemon() as daemon:
        yield Session(daemon)


@pytest.fixture(scope="module")
def pair():
    """Two instances, and a Dask worker for each."""
    with daemons.two_instances() as instances, contextlib.ExitStack() as stack:
        workers = {
            f"w{i}": {
                "cls": Nanny,
                "options": {
                    "nthreads": 1,
                    "host": "127.0.0.1",
                    "env": {"VINEYARD_IPC_SOCKET": daemon.socket},
                },
            }
            for i, daemon in enumerate(instances)
        }
        scheduler = {"cls": Scheduler, "options": {"host": "127.0.0.1", "dashboard": False}}
        cluster = stack.enter_context(SpecCluster(workers, scheduler))
        yield [Session(daemon) for daemon in instances], stack.enter_context(Client(cluster))


def test_a_step_never_reads_the_outputs_of_two_runs(one):
    def write(generations):
        for generation in generations:
            one.step("write_set", "--generation", generation)

    write([0])
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, range(first, 120, 2)) for first in (0, 1)]
        seen = []
        while not all(writer.done() for writer in writers):
            seen.append(one.step("read_set").stdout.split())
        assert [writer.result() for writer in writers] == [None, None]
    seen.append(one.step("read_set").stdout.split())
    assert [found for found in seen if len(found) != 1] == []
    assert len({found[0] for found in seen}) > 1


def test_a_commit_that_was_cut_short_is_refused_until_the_step_runs_again(one):
    one.step("write_set", "--generation", 1)
    one.put("number", 2)
    number = one.client.get_name("number")
    one.client.put_name(number, f"_pending/number/{number!r}")
    impatient = {"STEPBIND_VINEYARD_TIMEOUT": "2s"}
    assert "`number` was saved together" in one.step("read_set", env=impatient, code=3).stderr
    one.step("write_set", "--generation", 3)
    assert one.step("read_set").stdout == "3\n"


def test_the_store_suite_passes_here_too(one):
    done = run(
        built("tests/unit"),
        "--test-suite=any store",
        env={"STEPBIND_TEST_SOCKET": one.daemon.socket},
    )
    assert "Status: SUCCESS" in done.stdout
    assert one.get("grid") is not None


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("bools", bool), ("ints", "i4"), ("longs", "i8"), ("floats", "f4"), ("complexes", "c16")],
)
def test_tensors_pass_both_ways(one, name, dtype):
    for array in (np.arange(6).reshape(2, 3).astype(dtype, order="F"), np.zeros((0, 2), dtype)):
        one.put("x", array)
        one.step(name)
        np.testing.assert_array_equal(np.asarray(one.get("y")), array, strict=True)


def test_dataframes_with_strings_pass_both_ways(one):
    one.put("x", FRAME.assign(unwanted=pd.Timestamp("2024-01-01")))
    one.step("table")
    pd.testing.assert_frame_equal(one.get("y"), FRAME)


def test_a_pandas_frame_loads_as_it_would_from_csv(one):
    one.put("x", pd.DataFrame({"ID": [1.0, 2.0], "Mass": [0.5, np.nan]}))
    one.step("table", "--out", "y=y.csv")
    assert Path("y.csv").read_text() == "id,mass,name\n1,0.5,\n2,NA,\n"


def test_a_field_without_a_column_beside_a_column_without_a_field_is_refused(one):
    one.put("x", FRAME.rename(columns={"mass": "weight"}))
    assert "--read x.column.mass=weight" in one.step("table", code=3).stderr
    one.step("table", "--read", "x.column.mass=weight", "--out", "y=y.csv")
    assert Path("y.csv").read_text().splitlines()[1].startswith("1,0.1,")


def test_options_for_other_programs_text_do_not_apply_to_what_a_step_saved(one):
    Path("raw.json").write_text('[{"name": "Тверь", "code": "-"}]', encoding="utf-8")
    one.step("keep_as_csv", "--raw", "raw.json", program=READERS)
    one.step("russian", "--read", "x.column.name=name", "--out", "y=y.json", program=READERS)
    assert json.loads(Path("y.json").read_bytes()) == [{"name": "Тверь", "code": "-"}]


def test_a_named_index_is_a_column(one):
    one.put("x", pd.DataFrame({"id": [1, 2], "mass": [10, 20]}).set_index("mass"))
    one.step("table", "--out", "y=y.csv")
    assert Path("y.csv").read_text() == "id,mass,name\n1,10.0,\n2,20.0,\n"


def test_rows_come_from_a_dataframe(one):
    one.put("x", FRAME)
    one.step("odd", program=DATA_STEPS)
    assert pd.read_parquet(io.BytesIO(one.get("y"))).id.tolist() == [i for i in FRAME.id if i % 2]


def test_scalars_and_plain_values_pass_both_ways(one):
    one.put("a", 7)
    one.put("b", 2.5)
    one.step("divide")
    assert (one.get("real"), one.get("whole")) == (2.8, 2)
    one.step("awkward")
    assert (one.get("text"), one.get("on")) == ("no\n", True)
    for value in ("é", {"k": [1, None]}, [1, "a", [True]]):
        one.put("x", value)
        one.step("any")
        assert json.loads(bytes(one.get("y"))) == value
    one.put("x", [1, "a"])
    one.step("mixed")
    assert one.get("y") == [1, "a"]
    assert run(STEPS, "show", "--store", one.daemon.store, "whole").stdout == "2\n"
    assert "whole" in run(STEPS, "show", "--store", one.daemon.store).stdout


def test_a_codec_teaches_it_a_type_of_ones_own(one):
    meta = vineyard.ObjectMeta()
    meta["typename"], meta["width"] = "demo::Image", 3
    meta.add_member("pixels", one.client.put(np.arange(3, dtype="u1")))
    made = one.client.create_metadata(meta)
    one.client.persist(made)
    one.client.put_name(made.id, "x")
    one.step("image")
    made = one.client.get_meta(one.client.get_name("y"))
    assert (made.typename, made["width"]) == ("demo::Image", 3)
    assert one.client.get(made["pixels"].id).tolist() == [0, 1, 2]
    assert "its format is demo::Image" in one.step("ints", code=3).stderr


def test_a_failed_step_frees_what_it_allocated_and_names_nothing(one):
    one.step("fill", "--size", 100 << 20, "--fail", code=1)
    assert one.client.status.memory_usage == 0
    assert one.client.list_names("*") == {}


def test_a_superseded_value_stays_whole_for_its_reader(one):
    one.step("fill", "--size", 1 << 20)
    old = one.get("x")
    one.step("fill", "--size", 2 << 20)
    assert (old.size, old.sum(), one.get("x").size) == (1 << 20, 7, 2 << 20)


def test_a_pipeline_resumes_here(one, orders):
    one.put("x", 1)
    for expected in (["left", "right", "top"], []):
        assert (
            one.step("diamond", "--resume", program=PIPELINES).stdout == "result: 114\nleft: 12\n"
        )
        assert orders.take_ran() == expected
    one.step("fan", "--n", 3, program=PIPELINES)
    assert json.loads(bytes(one.get("list"))) == [200, 205, 210]


def test_a_python_step_runs_again_here_when_its_import_changes(one):
    Path("script.py").write_text("import helper\ndef main(n):\n    return helper.WORD\n")
    for word, outcome in (("a", "running"), ("a", "cached"), ("b", "running")):
        Path("helper.py").write_text(f"WORD = '{word}'")
        done = one.step("python", program=STALE)
        assert f"script: {outcome}" in done.stderr
        assert f"loud: {word}!" in done.stdout


def test_each_failure_of_the_daemon_has_its_error(one):
    absent = run(STEPS, "run", "--store", "vineyard://absent.sock", "number", code=3)
    assert "cannot reach a Vineyard daemon at absent.sock" in absent.stderr
    assert (
        "output `x`: the Vineyard daemon is full"
        in one.step("fill", "--size", 1 << 30, code=4).stderr
    )


@pytest.mark.parametrize("answers", range(3))
def test_a_daemon_that_stalls_at_any_request_is_named_as_the_cause(one, answers):
    def pass_on(source, target):
        size = source.recv(8, socket.MSG_WAITALL)
        target.sendall(size + source.recv(*struct.unpack("Q", size), socket.MSG_WAITALL))

    with socket.socket(socket.AF_UNIX) as relay, socket.socket(socket.AF_UNIX) as daemon:
        relay.bind("relay.sock")
        relay.listen()
        daemon.connect(one.daemon.socket)
        words = [STEPS, "run", "--store", "vineyard://relay.sock", "number"]
        with (
            start(*words, env={"STEPBIND_VINEYARD_TIMEOUT": "1s"}) as step,
            relay.accept()[0] as client,
        ):
            for _ in range(answers):
                pass_on(client, daemon)
                pass_on(daemon, client)
            assert "did not answer within 1000 ms" in step.communicate()[1]
    assert step.returncode == 3


def test_a_daemon_that_dies_under_a_pipeline_is_an_error(one, orders):
    one.put("x", 1)
    orders.give("top", "hang")
    with start(PIPELINES, "run", "--store", one.daemon.store, "diamond") as runner:
        eventually(lambda: orders.processes("top"))
        one.daemon.kill()
        one.daemon.wait()
        orders.withdraw("top")
        assert "closed the connection; has it stopped?" in runner.communicate()[1]
    assert runner.returncode == 4


def test_vineyards_own_dask_builder_and_resolver_agree_with_us(pair):
    sessions, client = pair
    array = da.from_array(np.arange(30.0).reshape(5, 6), ((2, 3), (1, 2, 3)))
    options = {"dask_scheduler": client.scheduler.address}
    workers = {session.client.instance_id: f"w{i}" for i, session in enumerate(sessions)}
    # Vineyard would pickle the Arrow-backed strings that Dask otherwise converts to.
    with dask_context(), dask.config.set({"dataframe.convert-string": False}):
        sessions[0].put("x", array, **options)
        sessions[1].step("parts")
        assert np.array_equal(sessions[0].get("y", dask_workers=workers, **options), array)
        sessions[0].put("x", dd.from_pandas(FRAME, npartitions=2), **options)
        sessions[1].step("table_parts")
        back = sessions[0].get("y", dask_workers=workers, **options).compute()
    assert back[["id", "mass"]].values.tolist() == FRAME[["id", "mass"]].values.tolist()
    assert back.name.fillna("null").tolist() == ["é", "null", "", "d"]


def test_a_mapped_step_runs_each_part_on_its_own_instance(pair):
    sessions, client = pair
    matrix = np.random.default_rng(1).normal(50, 5, (60, 3))
    homes = [sessions[i // 2 % 2].client for i in range(6)]
    blocks = [
        home.put(block, partition_index=(i, 0), persist=True)
        for i, (home, block) in enumerate(zip(homes, np.split(matrix, 6), strict=True))
    ]
    first = sessions[0].client
    first.sync_meta()
    first.put_name(vineyard.data.tensor.make_global_tensor(first, blocks[::-1]).id, "matrix")

    binary = STANDARDISE
    result = stepbind.dask.run(binary, "standardise", client, store="vineyard://")
    ran_at = {job.name: job.ran_at for job in result.jobs}
    expected = [home.instance_id for home in homes]
    for task in ("moments", "scale"):
        assert [int(ran_at[f"{task}[{i}]"]) for i in range(6)] == expected
    first.sync_meta()
    made = first.get_meta(first.get_name("scaled"), True)
    assert [made[f"partitions_-{i}"].instance_id for i in range(6)] == expected
    scaled = stepbind.dask.get(binary, "scaled", client, store="vineyard://")
    np.testing.assert_allclose(scaled, (matrix - matrix.mean(0)) / matrix.std(0), atol=1e-12)
    assert list(Path("s").iterdir()) == []


@pytest.mark.parametrize("chunks", [((2, 1, 4),), ((1, 2), (2,), (3, 1))])
def test_dask_collections_round_trip(pair, chunks):
    _, client = pair
    array = da.random.random([sum(axis) for axis in chunks], chunks=chunks)
    stepbind.dask.put(PIPELINES, "x", array, client, store="vineyard://")
    stepbind.dask.run(PIPELINES, "negated", client, store="vineyard://")
    assert np.array_equal(stepbind.dask.get(PIPELINES, "y", client, store="vineyard://"), -array)
    stepbind.dask.put(STEPS, "x", dd.from_pandas(FRAME, npartitions=2), client, store="vineyard://")
    pair[0][0].step("table_parts")
    assert stepbind.dask.get(STEPS, "y", client, store="vineyard://").id.compute().tolist() == [
        1,
        2,
        3,
        4,
    ]


def test_pure_results_are_kept_in_the_daemon_and_restored(one, orders):
    def command(*words):
        return run(RESULTS, *words, "--store", one.daemon.store).stdout

    for v, ran in ((1, ["deploy"]), (2, ["deploy"]), (1, [])):
        one.step("nested", "--v", v, program=RESULTS)
        assert (orders.take_ran(), one.get("deployed")) == (ran, v)
    assert "_results" not in command("show")
    command("runs", "restore", json.loads(command("runs", "--json"))[1]["id"])
    assert one.get("deployed") == 2
    assert "removed 1 result" in command("gc", "--keep-runs", 1)
    assert one.get("deployed") == 2
    refusal = one.step("nested", "--v", 1, "--cache", "c", program=RESULTS, code=2).stderr
    assert "--cache is for a directory store" in refusal


def test_a_map_on_vineyard_follows_its_elements_and_drops_the_rest(one, orders):
    for xs, ran in (([1, 2, 3], ["1", "2", "3"]), ([9, 1, 2, 3], ["9"]), ([3], [])):
        one.put("xs", np.array(xs, dtype="int32"))
        one.step("scaled", "--resume", program=RESULTS)
        assert (orders.take_ran(), json.loads(bytes(one.get("ys")))) == (ran, [2 * x for x in xs])
    assert run(RESULTS, "show", "--store", one.daemon.store).stdout.count("scaled/scale/") == 1


def test_a_job_on_vineyard_gets_the_object_that_was_planned_or_fails(one):
    store = ["--store", one.daemon.store]
    one.put("x", np.ones(2))
    (entry,) = json.loads(run(RESULTS, "task", "plan", *store, "--task=train", "training").stdout)
    one.put("x", np.zeros(2))
    refusal = run(RESULTS, "task", "run", *store, input=entry["job"], code=3).stderr
    assert "x changed while the pipeline ran" in refusal


def test_the_elements_of_a_list_are_read_from_another_instance(pair):
    here, there = (["--store", session.daemon.store] for session in pair[0])
    for task, worker in (("fill", here), ("times", there)):
        for entry in json.loads(
            run(RESULTS, "task", "plan", *there, "--task", task, "filled").stdout
        ):
            run(RESULTS, "task", "run", *worker, input=entry["job"])
    run(RESULTS, "task", "publish", *here, "filled")
    assert "  part (2)" in run(RESULTS, "show", *here, "y").stdout


def test_a_lone_float_is_exact_as_an_array(one):
    one.put("x", np.array(16777217.0))
    assert one.step("number").stdout == "y: 16777217.0\n"


def test_nan_among_strings_is_an_absent_optional(one):
    one.put("x", pd.DataFrame({"id": [1, 2, 3], "name": ["a", np.nan, "NaN"]}))
    one.step("table", "--out", "y=y.json")
    assert [row.get("name") for row in json.loads(Path("y.json").read_text())] == ["a", None, "NaN"]
    one.put("x", pd.DataFrame({"id": [1, 2], "name": ["a", 2.5]}))
    assert 'the column "name" is a pickle' in one.step("table", code=3).stderr


def test_a_file_keeps_both_of_its_extensions_here(one):
    assert (
        "called: value.nii.gz" in one.step("naming", "--name", "a.nii.gz", program=RESULTS).stdout
    )


def test_pandas_own_kinds_of_column_are_converted_or_refused_before_the_name_changes(pair):
    sessions, client = pair

    def put(**columns):
        frame = dd.from_pandas(pd.DataFrame(columns), npartitions=2)
        stepbind.dask.put(STEPS, "x", frame, client, store="vineyard://")

    def rows():
        sessions[0].step("table", "--out", "y=y.json")
        return [list(row.values()) for row in json.loads(Path("y.json").read_text())]

    put(
        id=pd.array([2**62 + 1, 2, 3, 4], "Int64"),
        mass=pd.array([1, None, None, None], "Int64"),
        name=pd.Categorical(["a", None, "b", "a"]),
    )
    kept = [[2**62 + 1, 1, "a"], [2, None, None], [3, None, "b"], [4, None, "a"]]
    assert rows() == kept
    for column in (
        pd.array([2**62 + 1, None, 1, 2], "Int64"),
        pd.array([True, None, True, False], "boolean"),
        pd.date_range("2024-01-01", periods=4, tz="UTC"),
        pd.period_range("2024-01", periods=4, freq="M"),
    ):
        with pytest.raises(stepbind.dask.StepbindError, match="cannot hold the column 'id'"):
            put(id=column)
        assert rows() == kept
    put(id=pd.Categorical([5, 6, 5, 6]), mass=pd.array([0.5, None, 1, 2], "Float64"))
    assert rows() == [[5, 0.5, None], [6, None, None], [5, 1, None], [6, 2, None]]


def test_checkpoints_gaps_and_sweeps(one, orders):
    for name, value in {"seed": 7, "x": 9, "texts": ["a", "bb"], "weights": [1]}.items():
        Path(f"{name}.json").write_text(json.dumps(value))
    go = partial(one.step, program=LONG_JOBS)
    orders.give("epoch2", "throw-once")
    go("training", "--seed=seed.json")
    assert orders.take_ran() == ["epoch0", "epoch1", "epoch2", "epoch2", "epoch3"]
    assert one.get("weights").tolist() == [30, 34]

    orders.give("a", "throw")
    orders.give("fill2", "throw")
    Path("ws.json").write_text("[1]")
    assert "total: 1002" in go("gappy", "--texts=texts.json", "--weights=ws.json").stdout
    made = stepbind.Program(LONG_JOBS, store=one.daemon.store).run("chains").outputs["tensors"]
    assert [tensor is None for tensor in made] == [True, False, False, False]

    orders.take_ran()
    runs = json.loads(go("tuned", "--x=x.json", "--sweep=rate=[1,2]", "--json").stdout)
    assert orders.take_ran() == ["extract", "fit1", "fit1"]
    restored = run(LONG_JOBS, "runs", "restore", runs[1]["id"], "--store", one.daemon.store)
    assert "loss: 20.5" in restored.stdout


if __name__ == "__main__":
    sys.exit(pytest.main([__file__, *sys.argv[1:]]))
