"""Runs an exported spec's tasks with their own commands.

This is a stand-in for Kubeflow's back end, written from its source. It has only what our exports
use, and fails where the back end would: it shows that the containers fit the spec, and no more.
"""

import json
import os
import re
from pathlib import Path

import yaml
from google.protobuf import json_format
from kfp.pipeline_spec import pipeline_spec_pb2 as ir
from kubeflow_rules import EXIT, faults_of
from support import run


class TaskFailed(Exception):
    pass


class Walker:
    def __init__(self, spec):
        assert list(faults_of(spec)) == []
        self.spec = spec
        self.ran = []

    def component(self, component, values):
        for name, entry in component.get("inputDefinitions", {}).get("parameters", {}).items():
            if name not in values and "defaultValue" in entry:
                values[name] = entry["defaultValue"]
        if "dag" in component:
            return self.dag(component["dag"], values)
        executor = self.spec["deploymentSpec"]["executors"][component["executorLabel"]]
        if importer := executor.get("importer"):
            uri = values[importer["artifactUri"]["runtimeParameter"]]
            return {"artifact": [{"uri": uri, "metadata": importer["metadata"]}]}
        return self.container(executor["container"], component, values)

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
        for _ in range(task.get("retryPolicy", {}).get("maxRetryCount", 0)):
            try:
                return self.component(component, given)
            except TaskFailed:
                continue
        return self.component(component, given)

    def container(self, container, component, values):
        self.ran.append(container["args"][3:-1])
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
        text = json_format.MessageToJson(json_format.ParseDict(message, ir.ExecutorInput()))
        words = [text if word == "{{$}}" else word for word in container["args"]]
        if (done := run(*container["command"], *words, code=None)).returncode != 0:
            raise TaskFailed(done.returncode, done.stderr)
        # The launcher uploads only files.
        run("find", folder, "-type", "d", "-empty", "-delete")
        answer = json_format.Parse(Path(folder, "executor.json").read_text(), ir.ExecutorOutput())
        answer = json_format.MessageToDict(answer)
        artifacts = {
            key: listed["artifacts"] for key, listed in answer.get("artifacts", {}).items()
        }
        assert artifacts.keys() == made.keys()
        for (artifact,) in artifacts.values():  # The back end would wrap a list.
            assert list not in map(type, artifact["metadata"].values())
        return answer.get("parameterValues", {}) | artifacts


def walker_of(program, name):
    flags = ["--image", "i", "--command", program, "--import-inputs"]
    return Walker(next(yaml.safe_load_all(run(program, "export", "kfp", name, *flags).stdout)))


def walk(program, name, **values):
    walker = walker_of(program, name)
    return walker.component(walker.spec["root"], values)


def values_in(artifacts):
    """The JSON in each artifact, or in each member of a batch, in the order of the elements."""
    paths = []
    for one in sorted(artifacts, key=lambda one: one["metadata"].get("stepbind_position", 0)):
        is_batch = "stepbind_batch" in one["metadata"]
        paths += sorted(Path(one["uri"]).glob("[0-9]")) if is_batch else [Path(one["uri"])]
    return [json.loads(path.read_text()) for path in paths]
