"""A `--read` option can be set wherever a step runs."""

import json
from pathlib import Path

import pytest
import stepbind
import yaml
from engines import run_engine
from reading import READERS, loaded, plain, refused, write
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


def export(kind, name, *more):
    return run(READERS, "export", kind, name, "--command", READERS, *FLAGS, *more).stdout


@BOTH
def test_an_export_to_cwl_has_options(name):
    write("tool.cwl", export("cwl", name))
    write("job.json", json.dumps({"x": {"class": "File", "path": write("in.csv", CITIES)}}))
    run_engine("cwltool", "--no-container", "tool.cwl", "job.json")
    assert json.loads(Path("y.json").read_text()) == ROWS


@BOTH
def test_an_export_to_snakemake_has_options(name):
    write("Snakefile", export("snakemake", name))
    write("config.json", json.dumps({"store": "s", "x": write("in.csv", CITIES)}))
    run_engine("snakemake", "--cores", "1", "--configfile", "config.json")
    assert stored("y") == ROWS


@BOTH
def test_an_export_to_kubeflow_has_options(name):
    spec = next(yaml.safe_load_all(export("kfp", name, "--image", "i")))
    [container] = [one["container"] for one in spec["deploymentSpec"]["executors"].values()]
    given = {
        "inputs": {"artifacts": {"x": {"artifacts": [{"uri": write("in.csv", CITIES)}]}}},
        "outputs": {"artifacts": {"y": {"artifacts": [{"uri": "y"}]}}, "outputFile": "out.json"},
    }
    words = [word.replace("$$", "$") for word in container["args"][:-1]]  # As Kubernetes does.
    run(READERS, *words, json.dumps(given))
    assert json.loads(Path("y").read_text()) == ROWS
