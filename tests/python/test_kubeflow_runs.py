"""What is particular to running an export on Kubeflow, with the stand-in for its back end.

conformance.py has what every engine must do.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from kubeflow_walker import TaskFailed, Walker, walk, walker_of
from runners import plain
from support import (
    AWKWARD,
    EXPORTED,
    PENGUINS,
    PIPELINES,
    SHAPES,
    penguins_csv,
    rebuilt,
    run,
    step,
    stored,
    write_files,
)


def test_the_exported_penguins_pipeline_gives_the_local_runners_result():
    step(PENGUINS, "tune", "--penguins", penguins_csv(), "--epochs", "50")
    outputs = walk(PENGUINS, "tune", penguins=str(penguins_csv()), epochs=50)
    assert (outputs["accuracy"], outputs["confusion"]) == (stored("accuracy"), stored("confusion"))
    assert Path(outputs["model"][0]["uri"]).read_bytes() == Path("s/model.json").read_bytes()


def test_nested_pipelines_and_gathered_handles_are_exported():
    assert walk(PIPELINES, "outer") == {"result": 326}
    assert walk(PIPELINES, "by_name", seed=3)["result"] == 136
    outputs = walk(PIPELINES, "spread", n=3)
    assert outputs["sum"] == 30
    assert [plain(one["uri"], ".json") for one in outputs["list"]] == [13, 10, 7]


def test_a_map_runs_over_the_parts_in_an_imported_folder():
    Path("x").mkdir()
    for i in range(3):
        np.save(f"x/{i}.npy", np.full((i + 1, 2), float(i)))
    (whole,) = walk(PIPELINES, "negated", x="x")["whole"]
    assert np.load(whole["uri"])[:, 0].tolist() == [0, -1, -1, -2, -2, -2]


def test_a_lone_step_takes_an_imported_folder_as_its_list_of_files():
    write_files("in/b2.txt", "in/b10.dat", "in/a")
    (paths,) = walk(SHAPES, "list", files="in")["paths"]
    assert [Path(one).name for one in plain(paths["uri"], ".json")] == ["a", "b2.txt", "b10.dat"]


def test_an_output_is_refused_if_no_task_could_be_given_it():
    assert walk(AWKWARD, "padded", size=100_000, unread=200_000)["said"] == "x" * 100_000
    for values in ({"size": 130_000}, {"size": 70_000, "letter": '"'}):
        with pytest.raises(TaskFailed, match=r"read: output `text`: .*\.as_artifact\(\)"):
            walk(AWKWARD, "padded", unread=0, **values)
    with pytest.raises(TaskFailed, match="pad: output `text`: .*command line"):
        walk(AWKWARD, "pad", size=130_000, letter="x")


def test_a_map_is_refused_before_it_runs_unless_its_results_fit_a_command_line(orders):
    with pytest.raises(TaskFailed, match=r"results of 200 iterations.*batch\(4\)"):
        walk(EXPORTED, "counted", count=400)
    assert orders.take_ran() == ["count_up"]
    assert walk(EXPORTED, "counted", count=250, factor=1)["sum"] == 250 * 251 / 2


def test_an_iteration_is_not_given_the_whole_of_a_list_that_is_one_file():
    def start(*words, **options):
        if "stepbind--position" in json.loads(words[-1])["inputs"].get("parameterValues", {}):
            Path("task0/numbers").unlink(missing_ok=True)
        return run(*words, **options)

    assert walker_of(EXPORTED, "counted", start=start).run(count=3)["sum"] == 60


def test_a_grid_copies_each_file_once():
    write_files("in/a.txt")
    sizes = walk(AWKWARD, "crossed", files="in")["sizes"]
    assert [plain(one["uri"], ".json") for one in sizes] == [3, 2, 1]
    assert len(list(Path().glob("task*/**/a.txt"))) == 1


def test_awkward_names_and_an_empty_folder_that_is_passed_twice():
    assert walk(SHAPES, "load") == {"both": True}


def test_a_literal_need_not_be_one_that_kubeflow_could_carry(orders):
    assert walk(PIPELINES, "uncarriable") == walk(SHAPES, "placeholder") == {}
    assert orders.take_ran() == ["{{$.pipeline_job_name}}"]


def test_kubeflow_skips_a_task_when_nothing_else_follows_it():
    walker = walker_of(SHAPES, "only_gated")
    assert (walker.run(x=3), walker.ran) == ({}, [["gate"]])


def test_a_last_task_hears_of_a_failure(orders):
    orders.give("deploy", "throw")
    with pytest.raises(TaskFailed, match="ordered to fail"):
        walk(SHAPES, "guarded", x=20)
    assert (orders.folder / "notified").read_text().startswith("guarded 00 20 Kubeflow gives")


def test_a_runs_text_may_have_a_dollar_if_it_is_written_as_the_refusal_says():
    with pytest.raises(TaskFailed, match=r'say: parameter `text`: .*stepbind:"TEXT"'):
        walk(AWKWARD, "say", text="$$x^2$$")
    assert walk(AWKWARD, "say", text=r'stepbind:"\u0024\u0024x"') == {"said": "$$x"}


def tasks_that_run(name, cache, *flags):
    walker = walker_of(Path("awkward").absolute(), name, *flags, cache=cache)
    walker.run()
    return [words[0] for words in walker.ran]


def test_only_pure_steps_are_cached_and_only_for_one_build():
    shutil.copy(AWKWARD, "awkward")
    cache = {}
    assert tasks_that_run("fresh", cache) == ["pure", "impure"]
    assert tasks_that_run("fresh", cache) == ["impure"]
    assert tasks_that_run("versioned", cache) == ["one"]
    shutil.copy(rebuilt(AWKWARD), "awkward")
    assert tasks_that_run("fresh", cache) == ["pure", "impure"]
    assert tasks_that_run("versioned", cache) == []


def test_a_version_does_not_hide_a_new_default_from_the_cache(monkeypatch):
    cache = {}
    assert walker_of(AWKWARD, "defaulted", cache=cache).run() == {"by": 1}
    monkeypatch.setenv("TEST_LATER", "1")
    assert walker_of(AWKWARD, "defaulted", cache=cache).run() == {"by": 2}


def test_no_result_is_cached_for_another_build_than_made_it():
    in_image = ("--command", rebuilt(AWKWARD).absolute())

    def walker(image):
        text = run(AWKWARD, "export", "kfp", "fresh", "--image", image, *in_image).stdout
        return Walker(yaml.safe_load(text))

    with pytest.raises(TaskFailed, match="pure: .*another build.*docker run"):
        walker("steps:1").run()
    assert walker("steps@sha256:" + "0" * 64).run() == {"sum": 3}


def test_a_large_real_may_come_with_zeros_for_its_last_digits():
    """That is how Go writes a double below 10^21."""

    def answer(narrow):
        values = {"narrow": narrow, "wide": 1234567890123456800}
        executor = {"inputs": {"parameterValues": values}, "outputs": {"outputFile": "out.json"}}
        return run(AWKWARD, "task", "kfp", "are_large", json.dumps(executor), code=None)

    assert answer(10**11).stderr == ""
    assert plain("out.json")["parameterValues"] == {"are": True}
    assert answer(123456790).stderr == ""  # 1.2345679e8, whose float is 123456792
    assert "cannot hold 16777217" in answer(2**24 + 1).stderr
