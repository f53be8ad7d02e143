"""A map knows each element by its content, and pays only for those that run."""

import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from results_program import MIB, ask, bytes_read, firsts, put, run_jobs, save_parts
from support import RESULTS, built, run, step, stored, unsanitized


@unsanitized
def test_each_tensor_of_a_list_is_read_by_its_own_job_only(ran):
    ran("filled", "--last", 0)
    assert bytes_read("filled", "--last", 400, "--size", 1000) < 40 * MIB
    assert firsts("s/y.parts") == [2 * i for i in range(1, 401)]


@unsanitized
def test_a_tensor_that_all_elements_share_is_hashed_once(ran):
    ran("filled", "--last", 0)
    np.save("s/table.npy", np.arange(8.0 * MIB))
    put("s/xs.json", list(range(100)))
    assert 64 * MIB < bytes_read("one_table") < 64 * MIB + 2 * RESULTS.stat().st_size
    assert stored("y") == list(range(100))


def test_the_plan_of_a_map_that_shares_a_whole_map_is_linear():
    sizes = []
    for count in (30, 120):
        put("s/xs.json", list(range(count)))
        run_jobs("scale", "ranked")
        sizes.append(len(json.dumps(ask("plan", "--task", "rank", "ranked"))))
    assert sizes[1] < 4.2 * sizes[0]
    step(RESULTS, "ranked")
    assert stored("y") == list(range(120))


@unsanitized
def test_a_resume_looks_at_each_file_of_a_folder_once_and_writes_only_its_record():
    count = 2000
    os.mkdir("in")
    for i in range(count):
        Path(f"in/{i}").write_text(str(i))
    logged = {"LD_PRELOAD": built("tests/libinject.so"), "FAULT_LOG": "calls"}
    for _ in range(2):
        run(RESULTS, "run", "passing", "--resume", "--store", "s", "--folder", "in", env=logged)
    calls = [line.split("\t") for line in Path("calls").read_text().splitlines()]
    assert [call[0] for call in calls if call[1].endswith("in/7")] == ["stat"]
    assert sum(call[0] in ("open", "pread") for call in calls) < 50
    changes = {"create", "write", "rename", "link", "unlink", "fsync"}
    assert all("/runs/passing/" in call[1] for call in calls if call[0] in changes)
    assert len(os.listdir("s/same")) == count


@pytest.mark.parametrize("name", ["scaled", "pure_scaled"])
def test_only_an_element_that_is_put_in_front_runs(ran, name):
    put("s/xs.json", [1, 2, 3])
    ran(name)
    put("s/xs.json", [9, 1, 2, 3])
    assert "would run 1 of 4 elements" in step(RESULTS, name, "--resume", "--dry-run").stdout
    assert ran(name) == ["9"]
    assert run(RESULTS, "show", "--store", "s", f"{name}/scale/1/y").stdout == "2\n"
    put("s/xs.json", [3, 9, 2])
    assert (ran(name), stored("ys")) == ([], [6, 18, 4])


def test_equal_elements_of_a_step_that_is_not_pure_each_have_their_effect(ran):
    put("s/xs.json", [1, 1])
    assert ran("scaled") == ["1", "1"]
    put("s/xs.json", [2, 1, 1, 1])
    assert ran("scaled") == ["1", "2"]


def test_a_tensor_that_is_put_in_front_of_a_tasks_list_is_the_only_one_to_run(ran):
    ran("filled")
    assert ran("filled", "--first", 0) == ["0", "fill"]
    assert firsts("s/y.parts") == [0, 2, 4, 6]


@pytest.mark.parametrize("form", ["x.pkl", "x.json", "x"])
def test_a_tensor_that_is_put_in_front_of_an_input_is_the_only_one_to_run(ran, form):
    for values, jobs in (([1, 2], ["1", "2"]), ([7, 1, 2], ["7"]), ([7, 1, 2], [])):
        arrays = [np.full(2, float(value)) for value in values]
        Path("x.pkl").write_bytes(pickle.dumps(arrays))
        put("x.json", [array.tolist() for array in arrays])
        shutil.rmtree("x", ignore_errors=True)
        save_parts("x", values)
        assert ran("tensors", "--x", form) == jobs
        assert firsts("s/y.parts") == [2 * value for value in values]


def save_samples(*samples):
    """A bundle with a struct for each (name, pixels, extra)."""
    shutil.rmtree("x.bundle", ignore_errors=True)
    os.mkdir("x.bundle")

    def attach(value):
        name = f"{len(os.listdir('x.bundle'))}.npy"
        np.save(f"x.bundle/{name}", np.array(value, dtype=float))
        return name

    data = [
        {
            "name": name,
            "pixels": pixels and attach(pixels),
            "extra": {"int": extra} if type(extra) is int else {"tensor<double>": attach(extra)},
        }
        for name, pixels, extra in samples
    ]
    put("x.bundle/_value.json", json.dumps(data))


def test_a_struct_in_a_bundle_is_known_by_its_data_and_its_own_files(ran):
    old = [("a", [1], 10), ("b", None, [20]), ("c", None, 30)]
    save_samples(*old)
    assert ran("samples", "--x", "x.bundle") == ["a", "b", "c"]
    save_samples(("new", [4], [40]), *old)
    assert ran("samples", "--x", "x.bundle") == ["new"]
    assert stored("y") == ["new=44", "a=11", "b=20", "c=30"]
    np.save("x.bundle/3.npy", np.array([25.0]))
    assert (ran("samples", "--x", "x.bundle"), stored("y")[2]) == (["b"], "b=25")


def test_text_in_a_bundle_is_not_taken_for_the_file_that_it_resembles(ran):
    for name in ("0.npy", "1.npy"):
        save_samples((name, [1], [1]))
        ran("samples", "--x", "x.bundle")
        assert stored("y") == [f"{name}=2"]


def test_a_map_that_shrinks_leaves_nothing_of_its_other_elements(ran):
    put("s/xs.json", list(range(50)))
    ran("scaled")
    put("s/xs.json", [0, 1, 49])
    assert ran("scaled") == []
    assert len(list(Path("s/.stepbind/results-v2").rglob("_results"))) == 3
    assert len(os.listdir("s/.stepbind/logs/scaled")) == 3
    assert run(RESULTS, "show", "--store", "s").stdout.count("scaled/scale/") == 3


def test_the_logs_of_elements_that_are_gone_are_removed(ran):
    logs = Path("s/.stepbind/logs/tensors")
    save_parts("x", [1, 2, 3])
    ran("tensors", "--x", "x/*")
    os.remove("x/1.npy")
    ran("tensors", "--x", "x/*")
    assert sorted(os.listdir(logs)) == ["times.0.npy.log", "times.2.npy.log"]
    (logs / "times.earlier.npy.log").touch()
    run(RESULTS, "gc", "--store", "s")
    assert len(os.listdir(logs)) == 2


def test_a_batch_shares_one_file_and_later_tasks_read_from_it(ran):
    put("s/xs.json", list(range(300)))
    ran("batched")
    assert (stored("ys"), stored("ranks")) == (list(range(0, 600, 2)), list(range(300)))
    assert len(list(Path("s/.stepbind/results-v2").rglob("_results"))) == 2 * 3
    assert not list(Path("s/.stepbind/results-v2").rglob("*.json"))


@unsanitized
def test_a_job_makes_the_same_calls_however_many_jobs_share_its_long_arguments():
    counts = []
    for count in (2000, 4000):
        put("s/xs.json", list(range(count)))
        logged = {"LD_PRELOAD": built("tests/libinject.so"), "FAULT_LOG": "calls"}
        flags = ["--task", "rank", "among", "--all", str(list(range(count)))]
        entry = ask("plan", *flags, env=logged)[-1]
        assert len(entry["job"]) < 4096
        run(RESULTS, "task", "run", input=entry["job"], env=logged)
        counts.append(Path("calls").read_text().count("readdir"))
    assert counts[0] == counts[1] < 20


def test_a_log_follows_its_element(ran):
    logs = Path("s/.stepbind/logs/scaled")
    for xs in ([1, 2, 3], [9, 3, 1], [1]):
        put("s/xs.json", xs)
        ran("scaled")
        assert [path.read_text() for path in sorted(logs.iterdir())] == [
            f"a line from {x}\n" for x in xs
        ]
