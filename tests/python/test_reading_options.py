"""A `--read` option can be set wherever a step runs."""

import json
from pathlib import Path

import pytest
import stepbind
from reading import READERS, loaded, plain, refused, write
from runners import Cwl, Kubeflow, Snakemake
from support import run, step, stored

CITIES = "город,code\nМосква,-\n".encode("cp1251")
OPTIONS = {"x.encoding": "cp1251", "x.column.name": "город", "x.missing": "{a} $b 'c',-"}
FLAGS = [f"--read={option}={value}" for option, value in OPTIONS.items()]
ROWS = [{"name": "Москва", "code": None}]
BOTH = pytest.mark.parametrize("name", ["countries", "all_countries"], ids=["step", "pipeline"])


def test_a_port_has_the_options_that_it_was_declared_with_unless_a_flag_says_otherwise():
    assert loaded("russian", write("in.csv", CITIES)) == plain(ROWS)
    assert loaded("russian", "in.csv", "missing=") == [["Москва", "-"]]


def test_a_ports_options_for_text_leave_a_file_that_stepbind_wrote_alone():
    write("in.json", json.dumps([{"name": "Тверь"}]))
    step(READERS, "keep_as_csv", "--raw", "in.json")
    step(READERS, "russian", "--read", "x.column.name=name")
    assert plain(stored("y")) == [["Тверь", None]]


@BOTH
def test_a_file_of_parameters_has_options_and_a_flag_wins_over_them(name):
    write("in.csv", CITIES)
    write("p.json", json.dumps({"x": "in.csv", "read": {**OPTIONS, "x.skip": 0}}))
    step(READERS, name, "--params", "p.json")
    assert stored("y") == ROWS
    step(READERS, name, "--params", "p.json", "--read", "x.missing=")
    assert stored("y")[0]["code"] == "-"


def test_python_gives_options_to_a_step_and_to_a_pipeline():
    program, path = stepbind.Program(READERS, store="s"), Path(write("in.csv", CITIES))
    assert "Москва" in repr(program.steps.countries(path, read=OPTIONS))
    program.run("all_countries", x=path, read=OPTIONS)
    assert stored("y") == ROWS


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("column.nmae=a", "no field `nmae`"),
        ("absent=name", "no optional field `name`"),
        ("encoding=klingon", "iconv -l"),
        ("encoding=cp1251//IGNORE", "takes a name"),
        ("unpacked_limit=much", "takes a size"),
        ("dates=first", "day_first or month_first or year_first"),
    ],
)
def test_a_wrong_option_is_bad_usage(option, cause):
    for words in (["run", "countries"], ["export", "cwl", "countries"]):
        assert cause in run(READERS, *words, "--read", f"x.{option}", code=2).stderr


def test_an_option_that_could_have_no_effect_is_refused():
    write("in/a.json", '[{"name": "-"}]')
    for path in ("in", "in/a.json"):
        assert "`missing` has no effect" in refused("countries", path, "missing=-")


@pytest.mark.parametrize("engine", [Cwl, Snakemake, Kubeflow])
def test_an_export_of_a_step_has_options(engine):
    given = {"x": Path(write("in.csv", CITIES))}
    assert engine().run(READERS, "countries", given, OPTIONS) == {"y": ROWS}
