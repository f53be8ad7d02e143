"""The commands, flags, protocols and stores of release 0.1.0. Never edit this.

It imports nothing of the other tests, so that no change to them can weaken it.
"""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml

HERE = Path(__file__).resolve().parent
PROGRAMS = Path(os.environ["STEPBIND_RELEASED"])


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def call(line, *more, code=0, program="manual", **options):
    words = [PROGRAMS / program, *shlex.split(line), *more]
    done = subprocess.run(words, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout if code == 0 else done.stderr


def ask(line, *more, **options):
    return json.loads(call(line, *more, **options))


def test_parameters_and_their_flags():
    assert call("run train") == "text: a-1\ntotal: 11.5\n"
    Path("p.json").write_text('{"epochs": 9, "mode": "b"}')
    flags = """--epochs 5 --learning-rate=1 --fit --window '{"from": 2}' --pod '{"A": "b"}'"""
    printed = call(f"run --quiet --no-sync --params p.json train --store s {flags} --google null")
    assert printed == "text: b+2\ntotal: 17.0\n"
    assert json.loads(Path("s/figures.json").read_text()) == {"total": 17}
    assert Path("stepbind-store/text.json").read_text() == '"a-1"\n'


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("train --epochs 13", 1),
        ("train --epochs 2", 2),
        ("train --learning_rate 2", 2),
        ("train --mode c", 2),
        ("""train --window '{"to": 0}'""", 2),
        ("""train --google '{"A": "b"}'""", 2),
        ("""train --any '{"a": "", "b": "", "c": ""}'""", 2),
        ("train --status gone", 3),
        ("verify", 3),
        ("train --out text=/dev/null/text", 4),
    ],
)
def test_exit_codes(flags, code):
    assert call(f"run {flags}", code=code).splitlines()[-1].startswith(flags.split()[0] + ": ")


def test_codecs_and_out():
    Path("rows.csv").write_text("01/02/2024:1,5\n")
    Path("note.markdown").write_text("Hello")
    call("run convert --store s --rows rows.csv --note note.markdown --out a=new/a.json")
    assert Path("new/a.json").read_text() == '[{"day":"2024-02-01","mass":1.5}]\n'
    assert Path("s/b.jsonl").read_text() == '{"day":"2024-02-01","mass":1.5}\n'
    assert Path("s/c.tsv").read_text() == "day\tmass\n2024-02-01\t1.5\n"
    assert np.load("s/d.dillpkl", allow_pickle=True)[0]["mass"] == 1.5
    assert Path("s/page.html").read_text() == "<h1>Hello"
    call("run archive --out tree=new", code=4)
    call("run archive --out tree=new --overwrite")
    assert os.listdir("new") == ["leaf.txt"]


def test_running_in_process():
    call("run in_process")


def test_pipelines_and_their_flags():
    assert "total: 10\n" in call("run simple")
    assert call("run wired --jobs 2 --label team=ml") == "total: 30\n"
    assert "count: cached" in call("run wired --dry-run")
    assert "count: would run" in call("run wired --dry-run --force")
    assert call("show wired/sum/total") == "20\n"
    assert "numbers" in call("show --store stepbind-store")


def test_help_and_version():
    assert "Trains" in call("--help")
    assert "passes" in call("run train --help")
    assert "how many" in call("run wired --help")
    assert call("--version").startswith("manual (stepbind ")


def assert_has(found, expected):
    """Later releases may add keys."""
    assert {key: found[key] for key in expected} == expected


def test_the_keys_of_describe():
    whole = ask("describe")
    assert (whole["version"], type(whole["stepbind"])) == (1, str)
    assert [one["name"] for one in whole["pipelines"]] == ["simple", "wired", "each"]
    train = whole["steps"][0]
    assert_has(train, {"name": "train", "doc": "Trains", "inputs": [], "version": "3"})
    assert train["cached"] is True
    epochs = {"name": "epochs", "type": "int", "doc": "passes", "required": False, "default": 3}
    assert_has(train["parameters"][0], epochs | {"allowed": "odd"})
    assert_has(train["outputs"][0], {"name": "text", "type": "string", "doc": ""})

    (wired,) = ask("describe wired")["pipelines"]
    assert_has(wired, {"name": "wired", "doc": "", "inputs": []})
    assert_has(wired["parameters"][0], {"name": "n", "doc": "how many", "default": 4})
    assert_has(wired["outputs"][0], {"name": "total", "type": "int"})
    names = ["count", "double", "sum", "inner.count", "inner.add", "scale-0", "scale-1", "all"]
    assert [task["name"] for task in wired["tasks"]] == names
    assert_has(wired["tasks"][1], {"step": "times", "map": True, "after": ["count"]})
    requests = {"retries": 2, "timeout": 60, "cpus": 0.5, "memory": 1 << 20, "gpus": 1}
    assert_has(wired["tasks"][2], requests)
    (each,) = ask("describe each")["pipelines"]
    parts = {"name": "x", "type": "partitioned<tensor<double>>", "required": True}
    assert_has(each["inputs"][0], parts)


def test_the_task_protocol():
    Path("p.json").write_text('{"n": 2}')
    flags = "--store s wired --params p.json --no-sync"
    for task in ask("describe wired")["pipelines"][0]["tasks"]:
        entries = ask(f"task plan --force --task {task['name']} {flags}")
        assert len(entries) == (2 if task["map"] else 1)
        for entry in entries:
            assert {type(entry[key]) for key in ("name", "location", "reason", "job")} == {str}
            call(f"task run --store s --parent {os.getpid()}", input=entry["job"])
    (output,) = ask(f"task publish {flags}")
    assert_has(output, {"name": "total", "where": "s/total.json", "value": 9})
    assert_has(ask(f"task plan --task count {flags}")[0], {"name": "count", "reason": None})

    ask("task put --store s mine p.json")
    assert Path(ask("task locate --store s mine")).read_text() == '{"n": 2}'
    assert ask("task location", env=os.environ | {"STEPBIND_LOCATION": "here"}) == "here"


def test_exports():
    assert call("export dot wired").startswith("digraph")
    assert call("export mermaid train").startswith("flowchart")
    text = call("export kfp wired --image i:1 --command /bin/manual --label team=ml")
    spec, platform = yaml.safe_load_all(text)
    for executor in spec["deploymentSpec"]["executors"].values():
        assert_has(executor["container"], {"image": "i:1", "command": ["/bin/manual"]})
    assert "team" in str(platform)
    assert yaml.safe_load(call("export kfp-v1 times --image i:1"))["name"] == "times"


def test_specs_that_were_exported_earlier_still_run():
    executor = {
        "inputs": {"parameterValues": {"x": 6, "by": 7}},
        "outputs": {"parameters": {"y": {"outputFile": "y"}}, "outputFile": "output.json"},
    }
    for words in ("times", "wired scale-1"):
        call(f"task kfp {words}", json.dumps(executor))
        assert json.loads(Path("output.json").read_text())["parameterValues"] == {"y": 42}
        Path("output.json").unlink()
    call("task kfp-v1 times --value x 2 --value by 4 --out y y")
    assert Path("y").read_text() == "8"


@pytest.mark.parametrize("writer", ["gcc", "clang"])
def test_a_stored_version_1_opens_whole_and_takes_new_values(writer):
    shutil.copytree(HERE.parent / f"0.1.0/store-{writer}", "s", symlinks=True)
    call("run verify --store s")
    assert call("show --store s wired/sum/total") == "20\n"
    assert call("run wired --store s") == "total: 30\n"
    call("run archive --store s")
    call("run verify --store s")


def test_the_opt_in_headers():
    call("run make", program="opt_in")
    assert call("run use --w stepbind-store/v.npy", program="opt_in") == "sum: 17.0\n"
    refusal = call("run make --store vineyard://absent.sock", program="opt_in", code=4)
    assert "Vineyard daemon" in refusal


def test_stepbind_dask():
    import dask.array as da
    import stepbind_dask
    from distributed import Client

    binary = PROGRAMS / "manual"
    with Client(host="127.0.0.1", n_workers=1, dashboard_address=None) as client:
        stepbind_dask.put(binary, "given", da.arange(4.0, chunks=2), client, store="s")
        options = {"params": {}, "inputs": {"x": "s/given.parts"}, "force": True, "sync": False}
        result = stepbind_dask.run(binary, "each", client, store="s", **options)
        assert isinstance(result, stepbind_dask.Result)
        assert list(result.outputs) == ["y"]
        assert [type(job) for job in result.jobs] == [stepbind_dask.JobReport] * 2
        assert sorted((job.name, job.attempts) for job in result.jobs) == [
            ("view[0]", 1),
            ("view[1]", 1),
        ]
        assert all(job.ran_at == job.part_location for job in result.jobs)
        assert stepbind_dask.get(binary, "y", client, store="s").sum().compute() == 6
        with pytest.raises(stepbind_dask.StepbindError) as refusal:
            stepbind_dask.run(binary, "wired", client, store="s", params={"n": -1})
        assert refusal.value.exit_code == 2
