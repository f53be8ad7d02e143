"""Runs an exported spec's tasks with their own commands.

This is a stand-in for Kubeflow's back end, written from its source and from one trial of it. It has
only what our exports use, and fails or changes a value where the back end would. It shows that the
containers fit the spec, and no more.
"""

import json
import os
import re
import uuid
from pathlib import Path

import yaml
from google.protobuf import json_format
from kfp.pipeline_spec import pipeline_spec_pb2 as ir
from kubeflow_rules import ARGO_TAG, EXIT, as_in_a_container, faults_of
from support import run


class TaskFailed(Exception):
    pass


def through_a_pod(text):
    if tag := ARGO_TAG.search(text):
        raise TaskFailed(f"Argo takes {tag[0]} for its own")
    return as_in_a_container(text)


def as_uploaded(folder):
    """A bucket keeps only files, and not their modes."""
    for parent, folders, files in os.walk(folder, topdown=False):
        for name in files:
            os.chmod(Path(parent, name), 0o644)
        for name in folders:
            if not os.listdir(Path(parent, name)):
                os.rmdir(Path(parent, name))


class Walker:
    def __init__(self, spec, cache=None, start=run):
        """`start` runs a container's command."""
        assert list(faults_of(spec)) == []
        self.spec = spec
        self.cache = {} if cache is None else cache
        self.start = start
        self.ran = []

    def run(self, **values):
        declared = self.spec["root"].get("inputDefinitions", {}).get("parameters", {})
        for name, value in values.items():
            is_text = declared[name]["parameterType"] == "STRING"
            if value is None or is_text != isinstance(value, str):
                raise TaskFailed(f"the API server rejects the value of {name}")
        return self.component(self.spec["root"], json.loads(through_a_pod(json.dumps(values))))

    def component(self, component, values, is_cached=False):
        for name, entry in component.get("inputDefinitions", {}).get("parameters", {}).items():
            if name not in values and "defaultValue" in entry:
                values[name] = entry["defaultValue"]
        if "dag" in component:
            return self.dag(component["dag"], values)
        executor = self.spec["deploymentSpec"]["executors"][component["executorLabel"]]
        if importer := executor.get("importer"):
            uri = values[importer["artifactUri"]["runtimeParameter"]]
            imported = {"name": str(uuid.uuid4()), "uri": uri, "metadata": importer["metadata"]}
            return {"artifact": [imported]}
        container = executor["container"]
        key = json.dumps(
            [*map(container.get, ("image", "command", "args")), values], sort_keys=True
        )
        if not (is_cached and key in self.cache):
            self.cache[key] = self.container(container, component, values)
        return self.cache[key]

    def dag(self, dag, values):
        """A task that follows a skipped or a failed one is left out, unless it is an exit task."""
        done, ended, failures = {}, set(), []
        while len(ended) < len(dag["tasks"]):
            name, task = next(
                (name, task)
                for name, task in reversed(dag["tasks"].items())
                if name not in ended and set(task.get("dependentTasks", [])) <= ended
            )
            ended.add(name)
            is_exit = task.get("triggerPolicy", {}).get("strategy") == EXIT
            try:
                if is_exit or set(task.get("dependentTasks", [])) <= done.keys():
                    outputs = self.task(task, values, done)
                    done |= {} if outputs is None else {name: outputs}
            except TaskFailed as failure:
                failures.append(failure)
        if failures:
            raise failures[0]
        outputs = dag.get("outputs", {})
        sources = {k: v["valueFromParameter"] for k, v in outputs.get("parameters", {}).items()}
        sources |= {k: v["artifactSelectors"][0] for k, v in outputs.get("artifacts", {}).items()}
        pairs = {name: tuple(source.values()) for name, source in sources.items()}
        return {name: done[task][key] for name, (task, key) in pairs.items() if task in done}

    def task(self, task, values, done):
        given = {}
        for section in task.get("inputs", {}).values():
            for name, entry in section.items():
                ((how, source),) = entry.items()
                if how.startswith("taskOutput"):
                    producer, key = source.values()
                    given[name] = done[producer][key]
                elif how == "taskFinalStatus":
                    given[name] = {
                        "state": "COMPLETE" if source["producerTask"] in done else "FAILED"
                    }
                elif how == "runtimeValue":
                    given[name] = source["constant"]
                elif source in values:
                    given[name] = values[source]
        for term in filter(None, task.get("triggerPolicy", {}).get("condition", "").split(" && ")):
            if (
                given[re.fullmatch(r"inputs\.parameter_values\['(.+)'\] == true", term)[1]]
                is not True
            ):
                return None
        component = self.spec["components"][task["componentRef"]["name"]]
        if (loop := task.get("parameterIterator")) is None:
            return self.attempts(task, component, given)
        # Backwards, since a back end promises no order.
        items = given.pop(loop["items"]["inputParameter"])[::-1]
        assert items, "nothing can be collected from a loop with no iteration"
        runs = [self.component(component, {**given, loop["itemInput"]: item}) for item in items]
        keys = component.get("outputDefinitions", {}).get("artifacts", {})
        return {key: [one[key][0] for one in runs] for key in keys}

    def attempts(self, task, component, given):
        is_cached = task["cachingOptions"]["enableCache"]
        for _ in range(task.get("retryPolicy", {}).get("maxRetryCount", 0)):
            try:
                return self.component(component, given, is_cached)
            except TaskFailed:
                continue
        return self.component(component, given, is_cached)

    def container(self, container, component, values):
        self.ran.append([word for word in container["args"] if word[:2] != "--"][3:-1])
        folder = f"task{len(list(Path().glob('task*')))}"
        os.mkdir(folder)
        inputs, outputs = (component.get(f"{side}Definitions", {}) for side in ("input", "output"))
        parameters, artifacts = inputs.get("parameters", {}), inputs.get("artifacts", {})
        assert set(values) <= {*parameters, *artifacts}
        made = {k: {"artifacts": [{"uri": f"{folder}/{k}"}]} for k in outputs.get("artifacts", {})}
        message = {
            "inputs": {
                "parameterValues": {k: values[k] for k in parameters if k in values},
                "artifacts": {k: {"artifacts": values[k]} for k in artifacts if k in values},
            },
            "outputs": {
                "parameters": {
                    k: {"outputFile": f"{folder}/{k}"} for k in outputs.get("parameters", {})
                },
                "artifacts": made,
                "outputFile": f"{folder}/executor.json",
            },
        }
        text = json_format.MessageToJson(
            json_format.ParseDict(message, ir.ExecutorInput()), indent=None
        )
        words = [through_a_pod(text) if word == "{{$}}" else word for word in container["args"]]
        if (done := self.start(*container["command"], *words, code=None)).returncode != 0:
            raise TaskFailed(done.stderr)
        as_uploaded(folder)
        answer = json_format.Parse(Path(folder, "executor.json").read_text(), ir.ExecutorOutput())
        answer = json_format.MessageToDict(answer)
        artifacts = {
            key: listed["artifacts"] for key, listed in answer.get("artifacts", {}).items()
        }
        assert artifacts.keys() == made.keys()
        for (artifact,) in artifacts.values():  # The back end would wrap a list.
            assert list not in map(type, artifact["metadata"].values())
            # An artifact then takes about 660 bytes of a command line, as it did in the trial.
            artifact["metadata"]["store_session_info"] = "x" * 480
        return answer.get("parameterValues", {}) | artifacts


def walker_of(program, name, *flags, **options):
    flags = ["--image", "i", "--command", program, "--import-inputs", *flags]
    text = run(program, "export", "kfp", name, *flags).stdout
    return Walker(next(yaml.safe_load_all(text)), **options)


def walk(program, name, **values):
    return walker_of(program, name).run(**values)
