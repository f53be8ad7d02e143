"""Every kind of type goes from Python to C++ and back unchanged."""

import json
from pathlib import Path

import pytest
import stepbind
from random_values import Maker, assert_same
from stepbind._encode import Encoder
from stepbind._types import parse_type
from stepbind._writing import write_value
from support import ECHOES, SANITIZED, run, step

TYPES = {
    one["name"]: parse_type(one["outputs"][0]["schema"])
    for one in json.loads(run(ECHOES, "describe").stdout)["steps"]
}


@pytest.mark.parametrize("name", TYPES)
def test_a_seeded_value_comes_back_from(name):
    Path("echo.py").write_text("def same(x):\n    return x\n")
    echo = getattr(stepbind.Program(ECHOES).steps, name)
    for seed in range(3 if name.startswith("python") else 25):
        given = Maker(seed).value(TYPES[name], alone=True)
        assert_same(echo(given), given)


@pytest.mark.parametrize("name", [name for name in TYPES if not name.startswith("python")])
def test_load_gives_the_seeded_value_that_was_saved_by(name):
    for seed in range(5 if SANITIZED else 25):  # The test above gives the sanitizers all of them.
        given = Maker(seed).value(TYPES[name], alone=True)
        if name == "npz":  # No archive can have such a name.
            given = {key: value for key, value in given.items() if "\0" not in key}
        if name == "parameter":
            Path("p.json").write_text(json.dumps({"x": Encoder().encode(given, TYPES[name])}))
            words = ["--params", "p.json"]
        else:
            Path(f"in/{seed}").mkdir(parents=True)
            words = ["--x", write_value(given, TYPES[name], Path(f"in/{seed}/x"))]
        step(ECHOES, name, *words)
        assert_same(stepbind.load("s", "y", parts=True), given)


def test_the_types_cover_every_kind():
    kinds, seen, left = set(), set(), list(TYPES.values())
    while left:
        if (one := left.pop()) not in seen:
            seen.add(one)
            kinds.add(one.kind)
            left += [*one.nested.values(), *(inner for _, inner in one.members)]
    page = (Path(__file__).parents[2] / "docs/engines.md").read_text()
    table = page.partition("| `kind` |")[2].partition("\n\n")[0]
    listed = {word for row in table.splitlines()[2:] for word in row.split("|")[1].split("`")[1::2]}
    assert kinds == listed - {"enclosing", "secret"}  # A secret is never stored.


@pytest.mark.parametrize("change", [-0.0, 1, [0.0], "0.0"])
def test_a_difference_is_noticed(change):
    with pytest.raises(AssertionError):
        assert_same({"a": [change]}, {"a": [0.0]})


def test_a_pipelines_outputs_come_back_whatever_format_it_stores_them_in():
    program = stepbind.Program(ECHOES, store="s", quiet=True)
    for seed in range(5):
        rows, parts = (Maker(seed).value(TYPES[name], alone=True) for name in ("table", "parts"))
        outputs = program.run("chosen", rows=rows, parts=parts).outputs
        assert_same(outputs, {"same_rows": rows, "same_parts": parts})
        assert_same({name: stepbind.load("s", name, parts=True) for name in outputs}, outputs)
    assert stepbind.locate("s", "same_rows") == Path("s/same_rows.csv")
