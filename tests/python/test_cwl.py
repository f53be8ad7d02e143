"""What is particular to `export cwl`. conformance.py has what every engine must do."""

import json
import math
import os
from pathlib import Path

import pytest
import yaml
from engines import TOOLS, cwl_outputs, cwltool, export, exportable, run_engine, write_json
from runners import plain
from support import (
    AWKWARD,
    DATA_STEPS,
    ECHOES,
    EXPORTED,
    FOREIGN,
    PENGUINS,
    PIPELINES,
    SHAPES,
    STEPS,
    run,
    write_files,
)

VALIDATE = """
import sys, cwltool.main
sys.exit(any([cwltool.main.main(["--validate", "--quiet", path]) for path in sys.argv[1:]]))
"""


def exported(name, *words):
    return yaml.safe_load(export(EXPORTED, "cwl", name, *words).read_text())


@pytest.mark.slow
def test_cwltool_validates_every_export():
    paths = []
    for program in (
        AWKWARD,
        EXPORTED,
        SHAPES,
        PIPELINES,
        STEPS,
        FOREIGN,
        ECHOES,
        DATA_STEPS,
        PENGUINS,
    ):
        written, refused = exportable(program, "cwl")
        assert all("g.finally" in why for why in refused.values()), refused
        paths += written
    assert len(paths) > 60
    assert not any("Javascript" in path.read_text() for path in paths)
    assert run(TOOLS / "python", "-c", VALIDATE, *paths).stderr == ""


def test_parameters_keep_their_types_defaults_and_docs():
    inputs = exported("typed")["inputs"]
    mode = {"type": "enum", "symbols": ["fast", "exact"]}
    assert inputs["mode"] == {"type": mode, "doc": "how to work", "default": "exact"}
    assert inputs["items"] == {"type": {"type": "array", "items": ["null", "int"]}}
    assert inputs["ratio"] == {"type": "double?"}
    assert inputs["id_"] == {"type": "long", "default": 2**53 + 1}
    fields = {field["name"]: field["type"] for field in inputs["window"]["type"][1]["fields"]}
    assert fields == {
        "width": "int?",
        "name": "string?",
        "mode": ["null", mode],
        "scale": "double?",
    }


def test_defaults_arrive_whether_or_not_cwl_can_hold_them():
    outputs = cwl_outputs(export(EXPORTED, "cwl", "typed"), {"items": []})
    window = {"width": 3, "name": "flat", "mode": "fast", "scale": None}
    expected = ["exact", window, [], None, {"$import": 1}, 2**53 + 1, False, "a/b"]
    assert plain(outputs["all"]["path"]) == expected
    assert outputs["limit"] == outputs["figures"]["loss"] == math.inf


def test_values_of_each_type_arrive_and_brief_outputs_are_values():
    window = {"width": 1, "name": "no", "mode": "exact", "scale": 1e-7}
    given = {"mode": "fast", "window": window, "items": [1, None], "ratio": 0.1 + 0.2}
    given |= {"weights": '{"path": 2}', "id_": -(2**63) + 1, "dry-run": True, "path_": "x"}
    outputs = cwl_outputs(export(EXPORTED, "cwl", "typed"), {**given, "lambda": 1e300})
    assert plain(outputs.pop("all")["path"]) == [*{**given, "weights": {"path": 2}}.values()]
    figures = {"loss": 1e300, "class": 2}
    assert outputs == {"limit": 1e300, "class_": "fast", "ratio_": 0.1 + 0.2, "figures": figures}


def test_a_tool_takes_flags_and_gives_files_under_their_names():
    done = cwltool(export(EXPORTED, "cwl", "count_up"), "--count", "2")
    assert json.loads(done.stdout)["numbers"]["basename"] == "numbers.npy"
    assert cwl_outputs(export(EXPORTED, "cwl", "sum"), {"all": Path("numbers.npy")}) == {"sum": 3}


def test_maps_conditions_resources_and_the_image_are_in_the_workflow():
    steps = exported("counted", "--image", "example/steps:1")["steps"]
    assert steps["times"]["scatter"] == "share"
    asked = steps["times"]["run"]["requirements"]
    assert asked["ResourceRequirement"] == {"coresMin": 2, "ramMin": 300}
    # A runner's limit would be for the whole batch, so the job times each element itself.
    assert "ToolTimeLimit" not in asked
    lone = exported("hasty")["steps"]["times"]["run"]["requirements"]
    assert lone["ToolTimeLimit"] == {"timelimit": 1}
    assert steps["sum_"]["run"]["requirements"]["ResourceRequirement"]["coresMin"] == 0.5
    for step in steps.values():
        assert step["run"]["hints"]["DockerRequirement"] == {"dockerPull": "example/steps:1"}
    steps = exported("gated_grid")["steps"]
    assert steps["grid_"]["when"] == "$(inputs.wanted)"
    assert steps["grid_"]["in"]["wanted"]["source"] == "gate/good"


def test_gpus_are_a_hint_that_cwltool_knows():
    steps = yaml.safe_load(export(SHAPES, "cwl", "on_gpus").read_text())["steps"]
    assert steps["work"]["run"]["hints"]["cwltool:CUDARequirement"]["cudaDeviceCountMin"] == 1


def test_the_runner_ends_a_job_at_its_time_limit(orders):
    orders.give("times1", "hang-long")
    done = cwltool(export(EXPORTED, "cwl", "hasty"), code=1)
    assert "exceeded time limit of 1 seconds" in done.stderr


def test_a_runners_cache_never_gives_a_stale_result():
    document = export(EXPORTED, "cwl", "echo")
    for text in ("a", "b"):
        done = cwltool("--cachedir", "cache", document, write_json("job.json", {"text": text}))
        assert json.loads(done.stdout) == {"text_": text}


def test_each_element_has_its_own_retries_and_time_limit_and_bad_input_has_none(orders):
    document = export(AWKWARD, "cwl", "retried")
    for name, order in [("add1", "throw-once"), ("add2", "hang-once"), ("add3", "throw-once")]:
        orders.give(name, order)
    assert plain(cwl_outputs(document, {})["sums"]["path"]) == [11, 12, 13]
    assert orders.take_ran() == ["add1", "add1", "add2", "add2", "add3", "add3"]
    orders.give("add1", "quit-once")
    assert plain(cwl_outputs(document, {})["sums"]["path"]) == [11, 12, 13]
    assert orders.take_ran() == ["add1", "add1", "add2", "add3"]
    orders.give("add2", "bad-input")
    assert "add[1]: ordered to refuse" in cwltool(document, code=1).stderr
    assert orders.take_ran() == ["add1", "add2"]


@pytest.mark.parametrize(
    ("name", "values", "told"),
    [
        ("maybe", {"count": "stepbind:null"}, "none none"),
        ("spell", {"count": 1, "note": "stepbind:null"}, "1 none"),
        ("spell", {"count": "stepbind:null", "note": "null"}, "none null"),
    ],
)
def test_an_optional_parameter_with_a_default_can_be_made_empty(name, values, told):
    assert cwl_outputs(export(AWKWARD, "cwl", name), values) == {"told": told}


def test_one_file_keeps_the_name_of_its_folder():
    write_files("it's 100%/1.txt")
    given = {"file": Path("it's 100%/1.txt")}
    assert cwl_outputs(export(AWKWARD, "cwl", "label"), given) == {"label": "it's 100%"}


def test_in_a_container_only_a_step_that_is_not_pure_has_the_network():
    """No container can run here, so this `docker` only notes what cwltool asks of it."""
    Path("bin").mkdir()
    note = f'echo "$@" >{Path("asked").absolute()}'
    Path("bin/docker").write_text(f'#!/bin/sh\ntest "$1" = run && {note} && exit 1\necho [{{}}]\n')
    Path("bin/docker").chmod(0o755)
    path = {"PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}"}
    for name, is_cut_off in [("say", False), ("free_form", True)]:
        document = export(AWKWARD, "cwl", name, "--image", "steps:1")
        job = write_json("job.json", {"text": ""} if name == "say" else {})
        run_engine("cwltool", "--disable-pull", document, job, env=path, code=1)
        assert ("--net=none" in Path("asked").read_text()) == is_cut_off


def test_the_command_stays_text():
    program = Path("it's $(x) {y}").absolute()
    program.symlink_to(EXPORTED)
    assert cwl_outputs(export(program, "cwl", "positive"), {"x": 2}) == {"y": 2}
