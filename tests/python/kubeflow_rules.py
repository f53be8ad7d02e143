"""What Kubeflow's 2.17 back end needs of a spec beyond what its SDK checks.

These come from its source, under backend/src/v2, and from one trial of its compiler, driver and
launcher with Argo 4.0.5's validation. The back end itself cannot run in these tests.
"""

import json
import re
from collections import Counter

EXIT = "ALL_UPSTREAM_TASKS_COMPLETED"
# Argo trims the spaces. It evaluates an expression, and rejects a variable that it lacks.
ARGO_TAG = re.compile(r"\{\{\s*(=|item|(steps|tasks|inputs|outputs|pod|workflow)\.)")


def as_in_a_container(text):
    """What Kubernetes makes of a container's argument."""
    return re.sub(
        r"\$\$|\$\(KFP_POD_NAME\)", lambda found: "$" if found[0] == "$$" else "pod", text
    )


def dags_of(spec):
    components = {"root": spec["root"], **spec["components"]}
    return {name: one["dag"]["tasks"] for name, one in components.items() if "dag" in one}


def repeated(items):
    return [item for item, count in Counter(items).items() if count > 1]


def faults_of(spec, is_pipeline=True):
    """One line for each rule that the spec breaks."""
    executors = spec["deploymentSpec"]["executors"]
    # compiler/argocompiler/argo.go keeps one component for each distinct container.
    containers = [json.dumps(one["container"]) for one in executors.values() if "container" in one]
    if repeated(containers):
        yield "two containers are equal"
    # The SDK loads only such a component.
    if is_pipeline and f"comp-{spec['pipelineInfo']['name']}" in spec["components"]:
        yield "a component has the pipeline's name"
    templates = list(dags_of(spec))
    for tasks in dags_of(spec).values():
        # compiler/argocompiler/dag.go adds these names.
        if repeated(name + suffix for name in tasks for suffix in ("", "-driver")):
            yield "Argo would have two tasks of one name"
        for name, task in tasks.items():
            component = task["componentRef"]["name"]
            if "parameterIterator" in task:
                templates += [f"{component}-{name}-iterator", f"{component}-iteration"]
            yield from faults_of_task(task, spec["components"][component], tasks)
    if repeated(templates):
        yield "Argo would have two templates of one name"
    if any(len(name) > 128 for name in templates):
        yield "Argo rejects a template's name"
    # All of it passes through Argo, and through the arguments of the drivers' containers.
    text = json.dumps([spec["root"], spec["components"], executors])
    if ARGO_TAG.search(text):
        yield "Argo would take some text for a tag of its own"
    if as_in_a_container(text) != text:
        yield "Kubernetes would change some text"


def faults_of_task(task, component, tasks):
    artifacts = task.get("inputs", {}).get("artifacts", {})
    if repeated(map(json.dumps, artifacts.values())):
        yield "ML Metadata refuses one artifact as two inputs"
    # GetInputArtifactsByExecutionID in metadata/client.go keeps one artifact for each name.
    taken = component.get("inputDefinitions", {}).get("artifacts", {})
    if "dag" in component and any(one.get("isArtifactList") for one in taken.values()):
        yield "a list of artifacts enters a DAG"
    # compiler/argocompiler/container.go takes zero for what is left out.
    if policy := task.get("retryPolicy"):
        fields = {"maxRetryCount", "backoffDuration", "backoffFactor", "backoffMaxDuration"}
        if policy.keys() != fields or int(policy["backoffMaxDuration"][:-1]) < 30 * 86_400:
            yield "a task would not be retried"
    waited = task.get("dependentTasks", [])
    if not set(waited) <= tasks.keys():
        yield "a task waits for one in another DAG"
    # driver/resolve.go gives the state of the first, and dag.go hooks only an ordinary task.
    is_exit = task.get("triggerPolicy", {}).get("strategy") == EXIT
    if is_exit and (not waited or "parameterIterator" in tasks[waited[0]]):
        yield "an exit task would never run"
