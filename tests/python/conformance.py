"""One table of small pipelines and awkward values, for every engine.

An engine gives what the case expects, or is among its `refusals` and says that. The manual's table
of features by engine is held to this one.
"""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from reading import READERS
from runners import Refused, SecretFile
from support import (
    AWKWARD,
    DECLARATIONS,
    EXPORTED,
    FOREIGN,
    LONG_JOBS,
    SECRETS,
    SHAPES,
    write_scripts,
)

KUBEFLOW = ("Kubeflow", "kfp.local")
EXPORTS = ("CWL", "Snakemake", *KUBEFLOW)


@dataclass
class Case:
    feature: str
    program: Path
    name: str
    values: dict = field(default_factory=dict)  # An input is a `Path`, or a list of them.
    gives: dict | str = field(default_factory=dict)  # Its outputs, or a part of its failure.
    files: dict = field(default_factory=dict)
    orders: dict = field(default_factory=dict)
    ran: str | None = None  # The steps that called `obey`.
    read: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)
    prepare: Callable = lambda: None
    view: Callable = lambda outputs: outputs
    # The same again, after these changes to the case.
    then: dict | None = None
    refusals: dict = field(default_factory=dict)


def each(engines, text):
    return dict.fromkeys(engines, text)


def copy_program():
    """It then finds its files beside itself."""
    shutil.copy(AWKWARD, "awkward")


def consulted(changed, gives):
    """A step that reads one file that it declares and one that it is told of, and a change."""
    return Case(
        "`.depends_on`, and path parameters",
        Path("awkward"),
        "consulted",
        {"file": "{here}/named.txt"},
        {"declared": "a", "named": "b"},
        files={"word.txt": "a", "named.txt": "b"},
        prepare=copy_program,
        then={"files": changed, "gives": gives},
    )


def copy_with_scripts():
    write_scripts()
    shutil.copy(FOREIGN, "foreign")


def file_names(outputs):
    return {**outputs, "paths": [Path(path).name for path in outputs["paths"]]}


HAZARDS = (
    'it\'s "$(x)" ${y} {x} `z` \\$(w) \\\\\n  é𝄞 #1: no $$x^2$$ $(KFP_POD_NAME) {{ item.name }} '
    "{{steps.total}} {{=1+1}} {{$.pipeline_job_name}}\r\n"
)
TEXTS = ["it's", '"quoted"', "{x}", "{{x}}", "a\nb", "1.10", "no", "", " ", "null", "--output"]
TEXTS += ["`x` \\", "é𝄞", "?x", "#x", "file:///x"]
DOLLARS = ["$(x)", "${x}", "\\$(x) \\\\", "$$x^2$$"]
ODD_NAMES = {"in/a 1.txt": "x", "in/b.tar.gz": "xx", "in/it's {x}": "xxx", "in/$$(x).png": "xxxx"}
PETS = {"in/cats/1.txt": "a", "in/dogs/1.txt": "b"}
PAIRS = {"l/cat.png": "cat", "l/cat2.png": "cat2", "r/cat_m.png": "cat_m"}
SIDES = {"left": Path("l"), "right": Path("r")}
WINDOW = {"width": 1, "name": "no", "mode": "exact", "scale": None}
NO_LISTS = {"Kubeflow": "rejects", "kfp.local": "Incompatible argument"}
NO_VALUE = "CWL does not tell whether it is empty or keeps its default"

CASES = {
    "text": Case(
        "Any text",
        EXPORTED,
        "echoes",
        {"texts": TEXTS},
        {"twice": HAZARDS, "each": TEXTS, "literal": HAZARDS},
    ),
    "dollars": Case(
        "`$` in a run's text",
        EXPORTED,
        "echoes",
        {"text": "$(inputs.texts)", "texts": DOLLARS},
        {"twice": "$(inputs.texts)", "each": DOLLARS, "literal": HAZARDS},
        refusals=each(KUBEFLOW, "Kubernetes changes some text that has a $"),
    ),
    "relayed": Case(
        "`$$` in an output that a task reads too",
        AWKWARD,
        "relayed",
        gives={"first": "$$x$$", "second": "$$x$$"},
        refusals=each(KUBEFLOW, "would change on its way to the next task"),
    ),
    "records": Case(
        "Parameters of 2^53 or more",
        EXPORTED,
        "listed",
        {"windows": [WINDOW]},
        {"told": f"no1:{2**64 - 1}"},
        refusals=each(KUBEFLOW, "Kubeflow cannot carry"),
    ),
    "large-reals": Case(
        "A large `float` or `double` between tasks",
        AWKWARD,
        "large",
        gives={"are": True},
        view=lambda outputs: {"are": outputs["are"]},
    ),
    "null": Case(
        "An optional parameter with a default",
        AWKWARD,
        "maybe",
        {"count": None},
        {"told": "none none"},
        refusals={"CWL": NO_VALUE, "Kubeflow": "rejects", "kfp.local": "NoneType"},
    ),
    "left-out": Case(
        "An optional parameter with a default",
        AWKWARD,
        "maybe",
        gives={"told": "9 none"},
        refusals={"CWL": NO_VALUE},
    ),
    "optional-in-map": Case(
        "Maps, batches and grids",
        AWKWARD,
        "maybe_each",
        {"count": 3},
        {"told": ["3 a", "3 b"]},
    ),
    "map": Case(
        "Maps, batches and grids",
        AWKWARD,
        "shifted",
        {"xs": [1, 2]},
        {"sums": [101, 102]},
        ran="add1 add100 add2",
    ),
    "empty-map": Case(
        "Maps, batches and grids", EXPORTED, "counted", {"count": 0}, {"products": [], "sum": 0}
    ),
    "mapped-pipelines": Case(
        "Maps, batches and grids",
        SHAPES,
        "nested",
        {"as": [1]},
        {"mapped": [23], "crossed": [18, 19]},
    ),
    "arrays": Case(
        "Maps, batches and grids",
        EXPORTED,
        "arrays",
        gives={
            "weights": ["1:1", "2:2", "3:3"],
            "negated": [[-0.5], [-0.5, -1.5], [-0.5, -1.5, -2.5]],
            "total": -7,
            "kept": ["1", "2", "3"],
        },
        view=lambda outputs: {**outputs, "kept": [one["label"] for one in outputs["kept"]]},
    ),
    "failed-element": Case(
        "Maps, batches and grids",
        SHAPES,
        "singly",
        {"files": Path("in")},
        "measure[b]: ordered to fail",
        files={"in/b": "x"},
        orders={"b": "throw"},
    ),
    "file-names": Case(
        "Files keep their names and modes",
        SHAPES,
        "copies",
        {"files": Path("in")},
        {
            "copies": ["xxxx", "x", "xx", "xxx"],
            "notes": ["$$(x).png", "a 1.txt", "b.tar.gz", "it's {x}"],
            "paths": [f"Copy of {one[3:]}" for one in sorted(ODD_NAMES)],
        },
        files=ODD_NAMES,
        view=file_names,
    ),
    "modes": Case(
        "Files keep their names and modes",
        AWKWARD,
        "tools",
        gives={"seen": ["empty/", "notes", "tool*", "$$ {{=1+1}}.sh*"]},
    ),
    "extension-and-nan": Case(
        "Files keep their names and modes", SHAPES, "odd_values", {"n": 1}, {"told": "file.tar.gz2"}
    ),
    "folders-as-labels": Case(
        "Files given one by one",
        AWKWARD,
        "labelled",
        {"files": [Path("in/dogs/1.txt"), Path("in/cats/1.txt")]},
        {"each": ["dogs", "cats"], "all": ["dogs", "cats"]},
        files=PETS,
        refusals=NO_LISTS,
    ),
    "several-folders": Case(
        "Files given one by one",
        AWKWARD,
        "labelled",
        {"files": [Path("in/dogs"), Path("in/cats")]},
        {"each": ["dogs", "cats"], "all": ["dogs", "cats"]},
        files=PETS,
        refusals=NO_LISTS,
    ),
    "list-of-one-folder": Case(
        "Files given one by one",
        AWKWARD,
        "folders_named",
        {"folders": [Path("in")]},
        {"names": ["in"]},
        files=PETS,
        refusals=NO_LISTS,
    ),
    "pairing": Case(
        "Pairing by name",
        DECLARATIONS,
        "batched_pairs",
        SIDES,
        {"pairs": ["cat+cat_m", "cat2+cat2_m"]},
        files={**PAIRS, "r/cat2_m.png": "cat2_m"},
    ),
    "unpaired": Case(
        "Pairing by name",
        DECLARATIONS,
        "pairs",
        SIDES,
        'no partner for "cat2.png"',
        files={**PAIRS, "r/cat3_m.png": "cat3_m"},
    ),
    "own-csv": Case(
        "Any text",
        AWKWARD,
        "remarked",
        gives={"texts": ["=1+1", "NA", "é"]},
        view=lambda outputs: {"texts": outputs["texts"]},
    ),
    "read": Case(
        "`--read` options",
        READERS,
        "all_countries",
        {"x": Path("in.csv")},
        {"y": [{"name": "Москва", "code": None}]},
        files={"in.csv": "город,code\nМосква,-\n".encode("cp1251")},
        read={"x.encoding": "cp1251", "x.column.name": "город", "x.missing": "{a} $b 'c',-"},
    ),
    "secret": Case(
        "Secrets",
        SECRETS,
        "native",
        {"key": SecretFile("key")},
        {"y": 14},
        files={"key": "made-up"},
    ),
    "foreign": Case(
        "Python steps and commands",
        Path("foreign"),
        "mapped",
        {"xs": [1]},
        {"sum": 20},
        prepare=copy_with_scripts,
        view=lambda outputs: {"sum": outputs["sum"]},
    ),
    "when": Case(
        "`.when`", AWKWARD, "gated", {"x": 1, "wanted": True}, {"odd": True}, ran="add1 add2"
    ),
    "when-not": Case(
        "`.when`", AWKWARD, "gated", {"x": 2, "wanted": False}, {"odd": False}, ran=""
    ),
    "skipped-grid": Case(
        "An output of a skipped task",
        EXPORTED,
        "gated_grid",
        {"x": 1},
        {"seen": -1},
        refusals={"kfp.local": "Tried to get output"},
    ),
    "gated-grid": Case(
        "`.when`",
        EXPORTED,
        "gated_grid",
        {"x": 11, "xs": [2, 3]},
        {"grid": [20, 200, 2000, 30, 300, 3000], "total": 5550, "doubled": 11100, "seen": 5550},
    ),
    "finally": Case(
        "`g.finally`",
        SHAPES,
        "guarded",
        {"x": 20},
        {"sum": 70, "seen": 20},
        ran="30 40 deploy gate notify sum",
        refusals=each(("CWL", "Snakemake"), "cannot run a job after another has failed"),
    ),
    "skipped-map": Case(
        "`g.finally`",
        SHAPES,
        "guarded",
        {"x": 3},
        {"seen": -1},
        ran="gate notify",
        refusals=each(("CWL", "Snakemake"), "cannot run a job after another has failed"),
    ),
    "retries": Case(
        "`.retries`",
        AWKWARD,
        "retried",
        gives={"sums": [11, 12, 13]},
        orders={"add2": "throw-once"},
    ),
    "timeout": Case(
        "`.timeout`",
        AWKWARD,
        "timed",
        gives="timed out after 2.00 s",
        orders={"add2": "hang-long"},
    ),
    "early-exit": Case(
        "A step that ends its process has failed",
        AWKWARD,
        "timed",
        gives="exited without storing its outputs",
        orders={"add3": "quit"},
    ),
    "gaps": Case(
        "`.allow_failures`",
        LONG_JOBS,
        "gappy",
        {"texts": Path("texts.json"), "weights": Path("weights.json")},
        {"lengths": [None, 2], "total": 1002},
        files={"texts.json": '["a", "bb"]', "weights.json": "[1]"},
        orders={"a": "throw"},
        view=lambda outputs: {key: outputs[key] for key in ("lengths", "total")},
        refusals=each(EXPORTS, "has .allow_failures"),
    ),
    "not-pure": Case(
        "A step that is not pure runs each time",
        AWKWARD,
        "fresh",
        gives={"sum": 3},
        then={"orders": {"add2": "throw"}, "gives": "ordered to fail"},
    ),
    "variable": Case(
        "`.env`",
        AWKWARD,
        "greeted",
        gives={"name": "a"},
        variables={"TEST_NAME": "a"},
        then={"variables": {"TEST_NAME": "b"}, "gives": {"name": "b"}},
    ),
    "unset-variable": Case(
        "`.env`, with the variable unset",
        AWKWARD,
        "greeted",
        gives={"name": "unset"},
        refusals=each(("CWL", *KUBEFLOW), "is not set where the job runs"),
    ),
    "dependencies": consulted({"word.txt": "c"}, {"declared": "c", "named": "b"}),
    "missing-dependency": Case(
        "`.depends_on`, and path parameters",
        AWKWARD,
        "consulted",
        {"file": "/dev/null"},
        '"word.txt" is neither in the working folder',
    ),
    "relative-path": Case(
        "A relative path as a parameter",
        AWKWARD,
        "looked_up",
        {"where": "named.txt"},
        {"word": "b"},
        files={"named.txt": "b"},
        refusals={"CWL": "a job runs in a folder of its own"},
    ),
    "path-parameter": consulted({"named.txt": "d"}, {"declared": "a", "named": "d"}),
}

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def check(case, engine, orders, monkeypatch):
    """`engine` is one of those in runners.py."""
    case.prepare()
    for stage in [case] + ([replace(case, **case.then)] if case.then else []):
        for name, content in stage.files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        for name, order in stage.orders.items():
            orders.give(name, order)
        for name, value in stage.variables.items():
            monkeypatch.setenv(name, value)
        values = {
            key: value.replace("{here}", os.getcwd()) if isinstance(value, str) else value
            for key, value in stage.values.items()
        }
        expected = stage.refusals.get(engine.name, stage.gives)
        try:
            outputs = engine.run(stage.program.absolute(), stage.name, values, stage.read)
        except Refused as refusal:
            assert isinstance(expected, str) and expected in str(refusal), str(refusal)
        else:
            assert stage.view(outputs) == expected
            assert stage.ran in (None, " ".join(orders.take_ran()))
