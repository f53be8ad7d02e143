"""Exported pipelines give the local runner's results, when their tasks run as the spec says."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from kubeflow_walker import TaskFailed, values_in, walk, walker_of
from support import (
    FOREIGN,
    PENGUINS,
    PIPELINES,
    SHAPES,
    penguins_csv,
    step,
    stored,
    write_files,
    write_scripts,
)


def test_the_exported_penguins_pipeline_gives_the_local_runners_result():
    step(PENGUINS, "tune", "--penguins", penguins_csv(), "--epochs", "50")
    outputs = walk(PENGUINS, "tune", penguins=str(penguins_csv()), epochs=50)
    assert (outputs["accuracy"], outputs["confusion"]) == (stored("accuracy"), stored("confusion"))
    assert Path(outputs["model"][0]["uri"]).read_bytes() == Path("s/model.json").read_bytes()


def test_nested_pipelines_and_maps_over_lists_are_exported():
    assert walk(PIPELINES, "outer") == {"result": 326}
    assert walk(PIPELINES, "by_name", seed=3)["result"] == 136
    outputs = walk(PIPELINES, "spread", n=3)
    assert outputs["sum"] == 30
    assert [json.loads(Path(one["uri"]).read_text()) for one in outputs["list"]] == [13, 10, 7]


def test_python_steps_and_commands_are_exported():
    write_scripts()
    assert walk(FOREIGN, "chain", x=2.0) == {"y": 100}


def test_a_map_over_parts_is_exported():
    os.mkdir("x")
    for i in range(3):
        np.save(f"x/{i}.npy", np.full((i + 1, 2), float(i)))
    outputs = walk(PIPELINES, "negated", x="x")
    assert np.load(outputs["whole"][0]["uri"])[:, 0].tolist() == [0, -1, -1, -2, -2, -2]


def test_a_grid_in_batches_is_exported():
    assert walk(SHAPES, "grid", ones=[4, 5, 6])["sum"] == 225


def test_a_map_over_nothing_gives_nothing():
    outputs = walk(SHAPES, "grid", ones=[])
    assert (outputs["sum"], values_in(outputs["numbers"])) == (0, [])
    assert values_in(walk(PIPELINES, "fan", n=0)["list"]) == []


def test_a_map_too_long_to_collect_fails_before_any_element_runs(orders):
    with pytest.raises(TaskFailed, match=r"results of 225 iterations.*batch\(5\)"):
        walk(SHAPES, "grid", ones=[0] * 300)
    assert orders.take_ran() == []


@pytest.mark.parametrize(
    ("program", "name", "values", "outputs"),
    [
        (PIPELINES, "fan", {"n": 3}, ["list", "literal"]),
        (SHAPES, "nested", {"as": [1, 3]}, ["mapped", "crossed"]),
    ],
)
def test_maps_of_maps_and_of_pipelines_are_exported(program, name, values, outputs):
    step(program, name, *(f"--{key}={value}" for key, value in values.items()))
    made = walk(program, name, **values)
    assert [values_in(made[key]) for key in outputs] == [stored(key) for key in outputs]


def test_a_list_of_files_is_a_folder_and_its_files_keep_their_names():
    write_files("in/b2.txt", "in/b10.dat", "in/a")
    step(SHAPES, "sizes", "--files", "in")
    assert values_in(walk(SHAPES, "sizes", files="in")["sizes"]) == stored("sizes")
    step(SHAPES, "copies", "--files", "in")
    (paths,) = values_in(walk(SHAPES, "copies", files="in")["paths"])
    assert [Path(path).name for path in paths] == [Path(path).name for path in stored("paths")]
    (paths,) = values_in(walk(SHAPES, "list", files="in")["paths"])
    assert [Path(path).name for path in paths] == ["a", "b2.txt", "b10.dat"]


def test_awkward_names_and_an_empty_folder_that_is_passed_twice():
    assert walk(SHAPES, "load") == {"both": True}


def test_kubeflow_skips_a_task_when_nothing_else_follows_it():
    assert walk(SHAPES, "only_gated", x=20) == {"again": 20}
    walker = walker_of(SHAPES, "only_gated")
    assert (walker.component(walker.spec["root"], {"x": 3}), walker.ran) == ({}, [["gate"]])


@pytest.mark.parametrize("x", [3, 20])
def test_a_gated_pipeline_with_a_retry_and_a_last_task(orders, x):
    def outcome(action):
        orders.give("deploy", "throw-once")
        return action(), sorted(orders.take_ran()), (orders.folder / "notified").read_text()

    _, *local = outcome(lambda: step(SHAPES, "guarded", "--x", x))
    outputs, *exported = outcome(lambda: walk(SHAPES, "guarded", x=x))
    assert exported == local
    assert outputs["seen"] == stored("seen")
    assert values_in(outputs["sum"]) == [stored("sum") if x > 10 else None]


def test_a_last_task_hears_of_a_failure(orders):
    orders.give("deploy", "throw")
    with pytest.raises(TaskFailed, match="ordered to fail"):
        walk(SHAPES, "guarded", x=20)
    assert (orders.folder / "notified").read_text().startswith("guarded 00 20 Kubeflow gives")


def test_a_files_extension_odd_metrics_and_a_null_arrive_as_they_do_locally():
    step(SHAPES, "odd_values", "--n", "null")
    assert walk(SHAPES, "odd_values", n=None)["told"] == stored("told") == "file.tar.gz2!"
