"""One way to run a pipeline in each engine, which gives its outputs as plain data."""

import contextlib
import io
import json
import os
from pathlib import Path

import numpy as np
import stepbind.dask
import yaml
from engines import cwl_file, cwltool, snakemake, write_json
from kfp import components, local
from kfp.dsl.component_factory import EXECUTOR_MODULE
from kubeflow_walker import TaskFailed, Walker
from support import run


class Refused(Exception):
    """The pipeline was not exported, or its run failed. It has all that was said."""


class SecretFile:
    def __init__(self, name):
        self.name = name

    def __str__(self):
        return f"file:{Path(self.name).absolute()}"


def plain(path, suffix=None):
    """A stored value, whatever its format and its layout."""
    path = Path(path)
    if (path / "_manifest.json").exists():
        parts = json.loads((path / "_manifest.json").read_text())["parts"]
        return [plain(path / part["file"]) for part in parts]
    if (path / "_value.json").exists():
        return plain(path / "_value.json")
    if path.is_dir():
        return stored_in(path)
    suffix = path.suffix if suffix is None else suffix
    if suffix == ".npy":
        return np.load(path).tolist()
    return json.loads(path.read_text()) if suffix == ".json" else path.read_text()


def stored_in(store):
    named = (one for one in Path(store).iterdir() if not one.name.startswith("."))
    return {one.name.partition(".")[0]: plain(one) for one in named}


def succeeded(done):
    if done.returncode != 0:
        raise Refused(done.stdout + done.stderr)
    return done


def read_flags(read):
    return [f"--read={option}={value}" for option, value in read.items()]


def exported(program, language, name, read, *flags):
    words = ("export", language, name, "--command", program, *read_flags(read), *flags)
    return succeeded(run(program, *words, code=None)).stdout


def as_text(values):
    return json.loads(json.dumps(values, default=str))


class Local:
    name = "Local"
    flags = ()

    def run(self, program, name, values, read):
        words = ("--store=s", "--no-sync", "--params", write_json("params.json", values))
        succeeded(run(program, "run", name, *words, *self.flags, *read_flags(read), code=None))
        return stored_in("s")


class Slurm(Local):
    name = "Slurm"
    flags = ("--on=slurm",)


def move_here(folder, variables):
    os.chdir(folder)
    os.environ.pop("TEST_NAME", None)
    os.environ.update(variables)


class Dask:
    name = "Dask"

    def __init__(self, client):
        self.client = client

    def run(self, program, name, values, read):
        shared = {k: v for k, v in os.environ.items() if k.startswith(("TEST_", "STEPBIND_"))}
        self.client.run(move_here, os.getcwd(), shared)
        inputs = {k: v for k, v in values.items() if is_input(v)}
        params = as_text({k: v for k, v in values.items() if k not in inputs})
        given = {"params": params, "inputs": inputs, "read": read, "sync": False}
        try:
            stepbind.dask.run(program, name, self.client, store="s", **given)
        except stepbind.StepbindError as failure:
            raise Refused(str(failure)) from failure
        return stored_in("s")


def is_input(value):
    return isinstance(value[0] if isinstance(value, list) and value else value, Path)


class Cwl:
    name = "CWL"

    def run(self, program, name, values, read):
        Path("tool.cwl").write_text(exported(program, "cwl", name, read))
        job = write_json(
            "job.json", values, lambda one: cwl_file(Path(one if is_input(one) else one.name))
        )
        done = succeeded(cwltool("--outdir", "out", "tool.cwl", job, code=None))
        return {
            key: plain(value["path"]) if isinstance(value, dict) else value
            for key, value in json.loads(done.stdout).items()
            if value is not None
        }


class Snakemake:
    name = "Snakemake"

    def run(self, program, name, values, read):
        Path("Snakefile").write_text(exported(program, "snakemake", name, read))
        succeeded(snakemake(values=values, code=None))
        return stored_in("stepbind-store")


def members_of(artifact):
    uri, metadata = artifact["uri"], artifact["metadata"]
    if "stepbind_batch" not in metadata:
        return [plain(uri, Path(metadata["marshal_path"]).suffix)]
    members = json.loads(Path(uri, "_members.json").read_text())
    return [plain(f"{uri}/{i}", "." + one["format"]) for i, one in enumerate(members)]


def from_kubeflow(spec, outputs):
    """Each artifact is a list, of dicts with its `uri` and its `metadata`."""
    made = dict(outputs)
    for name, entry in spec["root"].get("outputDefinitions", {}).get("artifacts", {}).items():
        artifacts = made.pop(name, [])
        artifacts.sort(key=lambda one: one["metadata"].get("stepbind_position", 0))
        if artifacts and "stepbind_skipped" not in artifacts[0]["metadata"]:
            values = [value for one in artifacts for value in members_of(one)]
            made[name] = values if entry.get("isArtifactList") else values[0]
    return made


def kubeflow_spec(program, name, read):
    text = exported(program, "kfp", name, read, "--image=python", "--import-inputs")
    return next(yaml.safe_load_all(text))


class Kubeflow:
    """The stand-in for its back end."""

    name = "Kubeflow"

    def __init__(self):
        self.cache = {}

    def run(self, program, name, values, read):
        spec = kubeflow_spec(program, name, read)
        try:
            return from_kubeflow(spec, Walker(spec, self.cache).run(**as_text(values)))
        except TaskFailed as failure:
            raise Refused(str(failure)) from failure


class KfpLocal:
    name = "kfp.local"

    def run(self, program, name, values, read):
        spec = kubeflow_spec(program, name, read)
        # Without Docker, the SDK starts only a command that names its Python executor.
        for executor in spec["deploymentSpec"]["executors"].values():
            if container := executor.get("container"):
                container["command"][:0] = ["sh", "-c", 'exec "$@"', EXECUTOR_MODULE]
        runner = local.SubprocessRunner(use_venv=False)
        local.init(runner, pipeline_root=os.path.abspath("root"), enable_caching=True)
        said = io.StringIO()
        try:
            with contextlib.redirect_stdout(said):
                task = components.load_component_from_text(yaml.dump(spec))(**as_text(values))
        except Exception as failure:
            raise Refused(f"{said.getvalue()}{failure!r}") from failure
        finally:
            local.config.LocalExecutionConfig.instance = None
        outputs = dict(task.outputs)
        for key in spec["root"].get("outputDefinitions", {}).get("artifacts", {}):
            listed = outputs[key] if isinstance(outputs[key], list) else [outputs[key]]
            outputs[key] = [{"uri": one.uri, "metadata": one.metadata} for one in listed]
        return from_kubeflow(spec, outputs)
