"""Calling a program from Python: signatures, failures, pipelines, stubs and installing."""

import dataclasses
import inspect
import os
import pydoc
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import stepbind
from support import (
    ECHOES,
    FOREIGN,
    PENGUINS,
    PIPELINES,
    ROOT,
    SHAPES,
    eventually,
    is_alive,
    penguins_csv,
    run,
    start,
)


def refusal(code, function, *arguments, **keywords):
    with pytest.raises(stepbind.StepbindError) as caught:
        function(*arguments, **keywords)
    assert caught.value.exit_code == code, str(caught.value)
    return str(caught.value)


def test_a_step_has_a_signature_a_docstring_and_a_named_result():
    steps = stepbind.Program(FOREIGN).steps
    assert "lambda_" in dir(steps)
    assert str(inspect.signature(steps.lambda_)) == (
        "(max_depth: int = 3, *, in_: int, store: int | None = None) -> tuple[int, int]"
    )
    assert "max_depth : int\n        of the tree" in pydoc.render_doc(steps.lambda_)
    assert steps.lambda_(in_=1)._asdict() == {"class_": 2, "count": -1}
    assert steps.lambda_(5, in_=1, store=7) == (4, 7)
    with pytest.raises(TypeError, match=r"lambda_\(\): missing a required .*'in_'"):
        steps.lambda_()


def test_steps_take_frames_paths_and_dataclasses(capsys):
    steps = stepbind.Program(PENGUINS).steps
    samples = steps.clean(penguins_csv())
    assert steps.clean(str(penguins_csv())) == steps.clean(pd.read_csv(penguins_csv())) == samples
    training, _, test = steps.split(samples)
    model = steps.train(training, epochs=50)
    assert "train: 100% (50/50)" in capsys.readouterr().err
    model_class = dataclasses.make_dataclass("Model", model)
    assert steps.evaluate(model_class(**model), test).accuracy > 0.9
    quiet = stepbind.Program(PENGUINS, classes=[model_class], quiet=True)
    assert quiet.steps.train(training, epochs=50) == model_class(**model)
    assert capsys.readouterr() == ("", "")


def test_a_failure_has_the_steps_message_and_exit_code():
    steps = stepbind.Program(ECHOES).steps
    message = refusal(3, steps.readings, [{"id": 1.5}])
    assert message.startswith("readings: input `x`: at [0].id: expected a")
    assert "parameter `x`: at .tree" in refusal(2, steps.parameter, {"tree": {"value": object()}})
    assert "mask" in refusal(3, steps.tensor, np.ma.masked_equal([1.0], 1))
    assert "bytes: input `x`" in refusal(3, steps.bytes, np.array([300]))
    for rounded in (
        pd.DataFrame({"a": [2**53 + 1], "b": [0.5]}),
        pd.Series([1, None], dtype="Int64"),
    ):
        assert "tensor: input `x`" in refusal(3, steps.tensor, rounded)
    assert "is not a local path" in refusal(3, steps.file, "gs://bucket/x")
    assert "one key out of Circle, Square" in refusal(2, steps.parameter, {"shape": {"side": 1}})
    assert "No such file" in refusal(2, stepbind.Program, "./absent")


def test_a_large_result_is_mapped_and_leaves_no_file(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    given = np.arange(100_000.0).reshape(1000, 100).T
    got = stepbind.Program(ECHOES).steps.tensor(given)
    assert isinstance(got, np.memmap)
    got[0, 0] += 0
    assert np.array_equal(got, given)
    assert [path for path in tmp_path.rglob("*") if path.suffix == ".npy"] == []


def test_a_named_index_is_a_column_and_a_gap_is_absent():
    frame = pd.DataFrame({"value": [np.nan], "day": ["2024-03-05"]}, pd.Index([7], name="id"))
    got = stepbind.Program(ECHOES).steps.readings(frame)
    assert (got.id.tolist(), got.value.isna().all()) == ([7], True)


def test_a_rebuilt_program_is_described_again():
    shutil.copy(FOREIGN, "program")
    program = stepbind.Program("./program")
    held = program.steps.lambda_
    os.remove("program")
    shutil.copy(PENGUINS, "program")
    assert "none of the steps" in refusal(2, held, in_=1)
    assert "clean" in dir(program.steps)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_child_ends_with_ctrl_c_or_with_python(orders, number):
    orders.give("left", "hang-long")
    python = start(
        sys.executable,
        "-c",
        f"import stepbind\nstepbind.Program('{PIPELINES}').run('diamond', x=1)",
    )
    (task,) = eventually(lambda: orders.processes("left"))
    python.send_signal(number)
    errors = python.communicate(timeout=30)[1]
    assert ("KeyboardInterrupt" in errors) == (number == signal.SIGINT)
    eventually(lambda: not is_alive(task), 10)


def test_a_pipeline_resumes_and_its_runs_are_a_frame():
    program = stepbind.Program(PENGUINS, store="s")
    frame = pd.read_csv(penguins_csv())
    first = program.run("tune", penguins=frame, epochs=20, labels={"epochs": "few"})
    again = program.run("tune", penguins=frame, epochs=20)
    assert first.outputs == again.outputs
    assert first.outputs["model"] == stepbind.load("s", "model")
    assert [sum(t["jobs_run"] for t in one.record["tasks"]) for one in (first, again)] == [7, 0]
    runs = program.runs("tune")
    assert runs.id.tolist() == [again.id, first.id]
    assert runs["parameters.epochs"].tolist() == [20, 20]
    assert runs.accuracy.tolist() == [first.outputs["accuracy"]] * 2
    assert program.runs("simple").empty
    assert "<svg" in program.graph("tune")._repr_mimebundle_()["image/svg+xml"]
    assert "no port 'epoch'" in refusal(2, program.run, "tune", epoch=1)
    message = refusal(3, program.run, "tune", penguins=[{"a": 1}])
    (alone,) = [line for line in message.splitlines() if " --only clean " in line]
    assert "clean: input `penguins`" in run("sh", "-c", alone, code=3).stderr


def test_runs_that_share_a_store_each_get_their_own_outputs(orders):
    program = stepbind.Program(SHAPES, store="s", quiet=True)
    xs = [20, 3, 30, 4, 40, 50] * 2
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda x: program.run("gated", x=x, sync=False), xs))
    assert [one.outputs["version"] for one in runs] == [x if x > 10 else None for x in xs]


RIGHT = """
from dataclasses import dataclass
import numpy as np
import echoes_steps, foreign_steps
from penguins_steps import Model, Program

@dataclass
class Point:
    x: float
    y: float

program = Program("penguins")
training, _, test = program.steps.split(program.steps.clean("penguins.csv"))
model: Model = program.steps.train(training, epochs=3)
accuracy: float = program.steps.evaluate(model, test).accuracy
accuracy = program.run("tune", penguins="penguins.csv", force=True).outputs["accuracy"]
foreign = foreign_steps.Program("foreign").steps
foreign.words("a", point=Point(1, 2))
foreign.words("a", point={"x": 1})
echoes = echoes_steps.Program("echoes").steps
echoes.plain(echoes.plain("x.json"))
echoes.rich(echoes.rich("x.bundle"))
echoes.tensor(np.zeros(3)).sum()
"""
WRONG = [
    'program.steps.train(training, epochs="3")',
    "program.steps.train(training, epoch=3)",
    "program.steps.trian(training)",
    "program.steps.evaluate(test, model)",
    "text: str = program.steps.evaluate(model, test).accuracy",
    'model["bais"]',
    'program.run("tune", epochs=1.5)',
    'program.run("tune").outputs["loss"]',
    'foreign.words("a", point={"z": 1})',
    "echoes.bytes(np.zeros(3))",
]


def test_mypy_checks_calls_through_the_stubs():
    for program in (PENGUINS, FOREIGN, ECHOES):
        run(sys.executable, "-m", "stepbind", "stubs", program)
    Path("calls.py").write_text(RIGHT + "\n".join(WRONG))
    Path("mypy.ini").write_text(
        "[mypy]\n[mypy-stepbind.*]\nignore_errors = True\n"
        "[mypy-dask.*,distributed.*,pandas.*,pyarrow.*]\nfollow_imports = skip\n"
    )
    checked = run(
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "calls.py",
        code=1,
        env={"MYPYPATH": ROOT / "examples/python"},
    ).stdout
    places = {line.partition(": ")[0] for line in checked.splitlines() if ": error:" in line}
    first = RIGHT.count("\n") + 1
    assert places == {f"calls.py:{first + i}" for i in range(len(WRONG))}, checked
    run(sys.executable, "-c", "from penguins_steps import Model, Program")
    Path("mine.py").write_text("precious")
    run(sys.executable, "-m", "stepbind", "stubs", PENGUINS, "-o", "mine.pyi", code=4)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_outside_the_checkout_and_needs_only_numpy(source):
    shutil.copytree(ROOT / "examples", "repo/examples")
    pip = [sys.executable, "-m", "pip"]
    options = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        run(*pip, "wheel", *options, "./repo/examples/python")
        (wanted,) = Path().glob("stepbind-*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        for words in (["init"], ["add", "."], [*identity, "commit", "-m", "A test"]):
            run("git", *words, cwd="repo")
        wanted = f"git+{Path('repo').resolve().as_uri()}#subdirectory=examples/python"
    run(*pip, "install", *options, "--target", "site", wanted)
    shutil.rmtree("repo")
    for path in Path(np.__file__).parents[1].glob("numpy*"):
        Path("site", path.name).symlink_to(path)
    code = f"import stepbind\nprint(stepbind.Program('{ECHOES}').steps.readings([]))"
    assert run(sys.executable, "-S", "-c", code, env={"PYTHONPATH": "site"}).stdout == "[]\n"
    assert Path("site/stepbind/py.typed").exists()
