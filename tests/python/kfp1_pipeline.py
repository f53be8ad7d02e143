"""Compiles the component files in the working directory with the Kubeflow 1.8 SDK."""

from kfp import compiler, components, dsl


def load(name):
    return components.load_component_from_file(f"{name}.yaml")


@dsl.pipeline(name="mixed")
def pipeline(penguins: str):
    load("labelled")(pod={"v": "1.10"})
    load("labelled")(pod='{"v": "1.10"}')
    load("awkward")(y=True)
    load("params")(limit=5, lists={"k": [4.0]})
    load("train")(training=load("clean")(penguins="species").outputs["samples"], epochs=5)
    load("batch_predict")("p", "r", "m", ["gs://b/in"], "jsonl", penguins, labels={"a": "b"})


compiler.Compiler().compile(pipeline, "workflow.yaml")
