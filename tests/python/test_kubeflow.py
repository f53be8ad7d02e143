"""Exported specs and the executor protocol, against the real Kubeflow SDKs."""

import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from google.protobuf import json_format
from kfp import compiler, components, dsl, kubernetes
from kfp.pipeline_spec import pipeline_spec_pb2 as ir
from kubeflow_rules import faults_of
from support import (
    AWKWARD,
    CLOUD_JOBS,
    DATA,
    FOREIGN,
    PENGUINS,
    PIPELINES,
    SHAPES,
    STANDARDISE,
    STEPS,
    needs_data,
    run,
)

PROGRAMS = [
    AWKWARD,
    STEPS,
    PIPELINES,
    SHAPES,
    FOREIGN,
    PENGUINS,
    CLOUD_JOBS,
    STANDARDISE,
]
KFP1 = Path(os.environ["STEPBIND_KFP1"], "bin/python")
HERE = Path(__file__).parent


def export(program, name, *flags, kind="kfp", **options):
    return run(
        program, "export", kind, name, "--image", "img:1", "--command", program, *flags, **options
    )


def spec_of(program, name, *flags):
    return list(yaml.safe_load_all(export(program, name, *flags).stdout))


def execute(name, inputs, artifacts=(), parameters=(), program=STEPS, **options):
    """Runs a component's own command on an executor input, and returns the executor output."""
    outputs = {
        "artifacts": {
            key: {"artifacts": [{"name": key, "uri": f"out/{key}"}]} for key in artifacts
        },
        "parameters": {key: {"outputFile": f"out/{key}"} for key in parameters},
        "outputFile": "out/executor.json",
    }
    message = json_format.ParseDict({"inputs": inputs, "outputs": outputs}, ir.ExecutorInput())
    done = run(program, "task", "kfp", name, json_format.MessageToJson(message), **options)
    if done.returncode != 0:
        return done.stderr
    text = Path("out/executor.json").read_text()
    json_format.Parse(text, ir.ExecutorOutput())
    return json.loads(text)


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_the_sdk_loads_and_strictly_parses_every_export(program):
    described = json.loads(run(program, "describe").stdout)
    for entry in described["steps"] + described["pipelines"]:
        if entry["name"] in ("gated", "two_defaults"):
            continue
        text = export(program, entry["name"], "--label", "team=Data.1").stdout
        spec, platform = yaml.safe_load_all(text)
        json_format.ParseDict(spec, ir.PipelineSpec())
        json_format.ParseDict(platform, ir.PlatformSpec())
        assert list(faults_of(spec, "tasks" in entry)) == [], entry["name"]
        loaded = components.load_component_from_text(text).component_spec
        assert set(loaded.inputs or {}) == {
            p["name"] for p in entry["inputs"] + entry["parameters"]
        }
        assert set(loaded.outputs or {}) == {port["name"] for port in entry["outputs"]}


def test_names_and_defaults_keep_their_types_through_pyyaml():
    awkward = spec_of(STEPS, "awkward")[0]["root"]
    inputs = awkward["inputDefinitions"]["parameters"]
    assert list(inputs) == ["y", "n", "store", "Upper", "with-dash"]
    assert (inputs["y"]["defaultValue"], inputs["store"]["defaultValue"]) == (False, "no")
    assert awkward["outputDefinitions"]["parameters"]["on"] == {"parameterType": "BOOLEAN"}
    params = spec_of(STEPS, "params")[0]["root"]["inputDefinitions"]["parameters"]
    assert params["learning_rate"]["defaultValue"] == 3e-7
    assert params["text"]["defaultValue"] == r'stepbind:"a \"b\": \u0024(C) \u00e9\ud83d\ude00"'
    assert params["epochs"]["description"] == "passes"


def test_task_options_reach_the_spec():
    spec, platform = spec_of(PIPELINES, "options", "--label", "v=1.10")
    second = spec["root"]["dag"]["tasks"]["second"]
    assert second["dependentTasks"] == ["first"]
    assert second["retryPolicy"]["maxRetryCount"] == 2
    assert second["cachingOptions"] == {"enableCache": False}
    assert spec["deploymentSpec"]["executors"]["exec-first"]["container"]["resources"] == {
        "resourceCpuRequest": "500m",
        "resourceMemoryRequest": "1073741824",
        "accelerator": {"resourceType": "nvidia.com/gpu", "resourceCount": "1"},
    }
    pod = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]["exec-first"]
    assert pod == {"podMetadata": {"labels": {"v": "1.10"}}, "activeDeadlineSeconds": 4}


def test_what_kubeflow_cannot_express_is_refused_at_export():
    assert 'has " "' in export(STEPS, "params", "--label", "a=b c", code=2).stderr
    assert "would change" in export(AWKWARD, "label", "--secret=a=/$$", code=2).stderr
    assert "an output of another task" in export(SHAPES, "gated", code=2).stderr
    assert "holds one step" in export(PIPELINES, "diamond", kind="kfp-v1", code=2).stderr
    assert "no lists of artifacts" in export(STEPS, "total", kind="kfp-v1", code=2).stderr


def test_the_sdk_compiles_our_components_beside_python_ones():
    train, tune = (
        components.load_component_from_text(export(PENGUINS, name).stdout)
        for name in ("train", "tune")
    )
    awkward = components.load_component_from_text(export(STEPS, "awkward").stdout)
    fan = components.load_component_from_text(export(PIPELINES, "spread").stdout)

    @dsl.component(base_image="python")
    def fetch(data: dsl.Output[dsl.Dataset]) -> int:
        return 1

    @dsl.component(base_image="python")
    def deploy(model: dsl.Input[dsl.Model], accuracy: float):
        pass

    @dsl.pipeline
    def mixed():
        fetched = fetch()
        number, data = fetched.outputs["Output"], fetched.outputs["data"]
        awkward(y=True, n=number, Upper=2, **{"with-dash": 3})
        fan(n=number)
        scored = tune(penguins=data, epochs=number)
        deploy(model=train(training=data).outputs["model"], accuracy=scored.outputs["accuracy"])

    compiler.Compiler().compile(mixed, "mixed.yaml")
    tasks = next(yaml.safe_load_all(Path("mixed.yaml").read_text()))["root"]["dag"]["tasks"]
    assert set(tasks) == {"fetch", "awkward", "spread", "tune", "train", "deploy"}


def test_parameters_pass_in_and_out():
    values = {
        "y": True,
        "n": 1e6,
        "store": '3.10 "x"',
        "Upper": 2,
        "with-dash": 3,
        "pipelinechannel--z": 1,
    }
    output = execute("awkward", {"parameterValues": values}, parameters=["on", "text", "sum"])
    assert output["parameterValues"] == {"on": False, "text": '3.10 "x"\n', "sum": 1000005}
    files = [Path("out", name).read_text() for name in ("on", "text", "sum")]
    assert files == ["false", '3.10 "x"\n', "1000005"]


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (0, 0, "`real`: Kubeflow cannot carry NaN"),
        (2.0**60, 1, "`whole`: Kubeflow cannot carry 1152921504606846976"),
    ],
)
def test_a_value_that_kubeflow_cannot_carry_suggests_an_artifact(a, b, message):
    error = execute("divide", {"parameterValues": {"a": a, "b": b}}, code=4)
    assert message in error
    assert ".as_artifact()" in error
    assert "cannot carry" in execute(
        "params", {"parameterValues": {"limit": 2.0**60}}, ["given"], code=2
    )


def test_labels_as_a_dict_and_as_json_text_are_the_same_map():
    for labels in ({"v": "1.10"}, '{"v":"1.10"}'):
        execute("labelled", {"parameterValues": {"pod": labels}}, ["google", "pod"])
        assert json.loads(Path("out/pod").read_text()) == {"v": "1.10"}


def test_a_format_travels_in_kales_metadata_key_both_ways():
    Path("artifact").write_text("(lp0\nI1\naVa\na.")
    artifact = {
        "uri": "gs://elsewhere/x",
        "customPath": "artifact",
        "metadata": {"marshal_path": "/tmp/marshal/../x_artifact.dillpkl"},
    }
    output = execute("mixed", {"artifacts": {"x": {"artifacts": [artifact]}}}, ["y"])
    metadata = output["artifacts"]["y"]["artifacts"][0]["metadata"]
    assert metadata == {"marshal_path": "/tmp/marshal/y_artifact.dillpkl"}
    escaping = {"artifacts": {"x": {"artifacts": [{"uri": "s3://bucket/../../etc/x"}]}}}
    assert "leads out of its bucket" in execute("mixed", escaping, ["y"], code=3)


def test_a_kfp_local_pipeline_runs_the_binary_between_python_components():
    container = spec_of(STEPS, "total")[0]["deploymentSpec"]["executors"]["exec-total"]["container"]
    words = json.dumps(container["command"] + container["args"][:-1])
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    run(sys.executable, HERE / "kfp_local_pipeline.py", words, env={"PATH": path})
    result = json.loads(Path("result.json").read_text())
    assert result == {"sums": [0, 6, 12], "sum": 18, "metrics": {"count": 3}}


def test_the_v1_sdk_loads_and_compiles_our_components_and_their_commands_run():
    names = {
        STEPS: ["params", "awkward", "labelled"],
        PENGUINS: ["clean", "train"],
        CLOUD_JOBS: ["batch_predict"],
    }
    for program, steps in names.items():
        for name in steps:
            Path(f"{name}.yaml").write_text(export(program, name, kind="kfp-v1").stdout)
    run(KFP1, HERE / "kfp1_pipeline.py", env={"PYTHONPATH": ""})
    templates = yaml.safe_load(Path("workflow.yaml").read_text())["spec"]["templates"]
    containers = {one["name"]: one["container"] for one in templates if "container" in one}
    assert len(containers) == 7
    staleness = "pipelines.kubeflow.org/max_cache_staleness"
    (not_pure,) = (one for one in templates if one["name"] == "awkward")
    assert not_pure["metadata"]["annotations"][staleness] == "P0D"

    def start(name):
        words = containers[name]["command"] + containers[name]["args"]
        subprocess.run([word.replace("/tmp/outputs", name) for word in words], check=True)
        return {path.parent.name: path.read_text() for path in Path(name).glob("*/data")}

    assert start("labelled")["pod"] == start("labelled-2")["pod"] == '{"v":"1.10"}\n'
    assert start("awkward") == {"on": "false", "text": "no\n", "sum": "1"}
    given = json.loads(start("params")["given"])
    assert (given["rate"], given["limit"], given["lists"]) == (3e-7, 5, {"k": [4]})
    assert given["text"] == 'a "b": $(C) é😀'


@needs_data
def test_v1_specs_meet_the_published_schema():
    schema = json.loads((DATA / "kfp/components.json_schema.json").read_text())
    for program, name in [
        (STEPS, "params"),
        (STEPS, "awkward"),
        (CLOUD_JOBS, "train"),
    ]:
        spec = yaml.safe_load(export(program, name, kind="kfp-v1").stdout)
        del spec["metadata"]  # The SDK has had it since after this schema was written.
        jsonschema.validate(spec, schema)


@needs_data
def test_each_public_executor_input_parses(tmp_path):
    files = sorted(DATA.glob("kfp/executor-input/*.json"))
    assert len(files) == 29
    for file in files:
        sample = json.loads(file.read_text().replace("@TEST_DIR@", str(tmp_path)))
        # The step's own inputs are added, so that it runs among the sample's.
        sample.setdefault("inputs", {}).setdefault("parameterValues", {}).update(a=6, b=4)
        run(STEPS, "task", "kfp", "divide", json.dumps(sample))
        output = Path(sample["outputs"]["outputFile"])
        assert json.loads(output.read_text()) == {"parameterValues": {"real": 1.5, "whole": 1}}
        output.unlink()


def test_the_releases_export_of_a_map_breaks_the_back_ends_rules():
    spec = yaml.safe_load((HERE / "release_map.yaml").read_text())
    assert sorted(faults_of(spec)) == [
        "Argo would have two tasks of one name",
        "ML Metadata refuses one artifact as two inputs",
        "a component has the pipeline's name",
        "a task would not be retried",
        "two containers are equal",
    ]


def test_imported_inputs_are_uris_and_their_absence_is_pointed_out():
    penguins = PENGUINS
    assert "add --import-inputs" in export(penguins, "tune").stderr
    for name in ("tune", "clean"):
        done = export(penguins, name, "--import-inputs")
        spec = yaml.safe_load(done.stdout)
        json_format.ParseDict(spec, ir.PipelineSpec())
        json_format.ParseDict(spec["deploymentSpec"], ir.PipelineDeploymentConfig())
        assert (done.stderr, list(faults_of(spec))) == ("", [])
        assert list(spec["root"]["inputDefinitions"]) == ["parameters"]
        loaded = components.load_component_from_text(done.stdout).component_spec
        assert loaded.inputs["penguins"].type == "String"


def test_importers_conditions_exit_tasks_and_secrets_are_as_the_sdk_writes_them():
    @dsl.container_component
    def work(flag: dsl.OutputPath(bool)):
        return dsl.ContainerSpec("i", args=[flag])

    @dsl.container_component
    def tell(status: dsl.PipelineTaskFinalStatus):
        return dsl.ContainerSpec("i", args=[status])

    @dsl.pipeline
    def theirs(penguins: str):
        dsl.importer(penguins, dsl.Artifact, reimport=True)
        with dsl.ExitHandler(tell()):
            first = kubernetes.use_secret_as_volume(work(), "token", "/mnt/t")
            with dsl.If(first.output == True):  # noqa: E712
                work()

    compiler.Compiler().compile(theirs, "theirs.yaml")
    sdk, platform = yaml.safe_load_all(Path("theirs.yaml").read_text())
    tasks = sdk["root"]["dag"]["tasks"]

    (ours,) = spec_of(PENGUINS, "tune", "--import-inputs")
    assert ours["root"]["dag"]["tasks"]["import-penguins"]["inputs"] == tasks["importer"]["inputs"]
    importer = ours["deploymentSpec"]["executors"]["exec-import-penguins"]["importer"]
    del importer["metadata"]
    assert importer == sdk["deploymentSpec"]["executors"]["exec-importer"]["importer"]

    ours, pods = spec_of(SHAPES, "guarded", "--secret", "token=/mnt/t")
    last = ours["root"]["dag"]["tasks"]["finally"]
    assert last["triggerPolicy"] == tasks["tell"]["triggerPolicy"]
    assert list(last["inputs"]["parameters"]["stepbind--status"]) == ["taskFinalStatus"]
    pod, their_pod = (
        one["platforms"]["kubernetes"]["deploymentSpec"]["executors"][name]
        for one, name in ((pods, "exec-gate"), (platform, "exec-work"))
    )
    assert [{**pod["secretAsVolume"][0], "optional": False}] == their_pod["secretAsVolume"]

    inner = sdk["components"]["comp-exit-handler-1"]["dag"]["tasks"]["condition-2"]
    (name,) = inner["inputs"]["parameters"]
    deploy = spec_of(SHAPES, "only_gated")[0]["root"]["dag"]["tasks"]["deploy"]
    condition = inner["triggerPolicy"]["condition"].replace(name, "pipelinechannel--gate--good")
    assert deploy["triggerPolicy"]["condition"] == condition


def test_a_bool_may_come_as_a_number():
    def attempt(values):
        executor = {"inputs": {"parameterValues": values}, "outputs": {"outputFile": "out.json"}}
        return run(STEPS, "task", "kfp", "awkward", json.dumps(executor)).stderr

    assert attempt({"y": 0}) == ""
    answer = Path("out.json").read_text()
    attempt({"y": False})
    assert Path("out.json").read_text() == answer
    attempt({"y": 1.0})
    assert Path("out.json").read_text() != answer
