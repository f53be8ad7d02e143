"""The commands, flags and Python names in the manual of release 0.2.0, and the pinned stores.

Edit this only to apply an upgrade step from the changelog. It imports nothing of the other tests,
so that no change to them can weaken it.
"""

import gzip
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import stepbind
import yaml

HERE = Path(__file__).resolve().parent
PROGRAM = Path(os.environ["STEPBIND_RELEASED"], "manual")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def call(line, *more, code=0, **options):
    words = [PROGRAM, *shlex.split(line), *more]
    done = subprocess.run(words, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout if code == 0 else done.stderr


def ask(line, *more, **options):
    return json.loads(call(line, *more, **options))


def test_parameters_and_their_flags():
    assert call("run train") == "text: a-1\ntotal: 11.5\n"
    Path("p.json").write_text('{"epochs": 9, "mode": "b"}')
    flags = """--epochs 5 --learning-rate=1 --fit --window.from 2 --pod '{"A": "b"}'"""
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


def test_existing_code():
    assert call("run area --width 2000 --height 3") == "area: 6.0\n"
    Path("a.json").write_text('{"name": "me", "balance": 5}')
    assert "before: 5\n" in call("run deposit --account a.json --amount 7")
    assert ask("show account") == {"name": "me", "balance": 7}


@pytest.mark.parametrize(
    ("options", "text", "rows"),
    [
        ("separator=: header=false decimal=,", "a:1,500:\n", [["a", 1.5, None]]),
        ("dates=month_first years=1969", "$a,,01/02/70\n", [["a", None, "1970-01-02"]]),
        ("missing=? percent=fraction", "$a,?,\nb,50%,\n", [["a", None, None], ["b", 0.5, None]]),
        ("currency=€ comment=# skip=1 footer=1", "$u,,\n#\na,€2,\nend\n", [["a", 2, None]]),
        ("quotes=false trim=true raw=true", "$ '=\"a ,,\n", [["'=\"a", None, None]]),
        ("blank_rows=keep repeated_headers=keep", "$,,\n", [["", None, None]]),
    ],
)
def test_the_options_of_read(options, text, rows):
    Path("t.csv.gz").write_bytes(gzip.compress(text.replace("$", "city,km,day\n").encode()))
    flags = [f"--read=trips.{option}" for option in options.split()]
    call("run copy --trips t.csv.gz --out kept=k.json.gz", *flags)
    kept = json.loads(gzip.decompress(Path("k.json.gz").read_bytes()))
    assert [list(row.values()) for row in kept] == rows


def test_a_command_and_a_python_step():
    Path("fruit.txt").write_text("pear fig")
    Path("pick.py").write_text(
        "import stepbind\n"
        "def first(file):\n"
        "    word = stepbind.scratch() / 'w.txt'\n"
        "    word.write_text(file.read_text().split()[0])\n"
        "    return word\n"
    )
    call("run foreign --lines fruit.txt", env=os.environ | {"STEPBIND_PYTHON": sys.executable})
    assert Path("stepbind-store/word.txt").read_text() == "PEAR"


def test_running_in_process():
    call("run in_process")


def test_pipelines_and_their_flags():
    assert "total: 10\n" in call("run simple")
    assert call("run wired --jobs 2 --label team=ml") == "total: 30\n"
    assert "count: cached" in call("run wired --dry-run --resume")
    assert "count: would run" in call("run wired --dry-run --force")
    assert call("show wired/sum/total") == "20\n"
    assert "numbers" in call("show --store stepbind-store")
    assert call("run wired --only 'double[1]'") == "y: 4\n"
    assert call("run wired --until sum --verbose") == "total: 20\n"
    assert call("run wired --from sum --rehash") == "total: 30\n"
    assert call(f"run --deliver mine --parent {os.getpid()} wired") == ""
    assert (stepbind.load("mine", "total"), stepbind.load("mine", "_run")["outcome"]) == (
        30,
        "done",
    )


def test_conditions_grids_and_last_tasks():
    assert "y: 60\n" in call("run gated --x 20")
    assert Path("outcome.txt").read_text() == "gated 1001"
    call("run gated --x 2")
    assert Path("outcome.txt").read_text() == "gated 1000"
    assert ask("show grid") == [x * by for x in range(1, 5) for by in range(1, 5)]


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
    assert [one["name"] for one in whole["pipelines"]] == [
        "simple",
        "wired",
        "each",
        "gated",
        "weighed",
        "foreign",
    ]
    train = whole["steps"][0]
    assert_has(train, {"name": "train", "doc": "Trains", "inputs": [], "version": "3"})
    assert_has(train, {"cached": True, "pure": False})
    epochs = {"name": "epochs", "type": "int", "doc": "passes", "required": False, "default": 3}
    assert_has(train["parameters"][0], epochs | {"allowed": "odd", "position": 0})
    assert_has(train["parameters"][0]["schema"], {"kind": "number", "dtype": "int32"})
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
    assert ask("describe weighed")["pipelines"][0]["inputs"][0]["files"] is True
    (gated,) = ask("describe gated")["pipelines"]
    options = [[one[key] for key in ("conditional", "batch", "finally")] for one in gated["tasks"]]
    assert (options[1], *options[3:]) == ([True, 1, False], [False, 16, False], [False, 1, True])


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
    assert_has(
        ask(f"task plan --resume --task count {flags}")[0], {"name": "count", "reason": None}
    )

    ask("task put --store s mine p.json")
    assert Path(ask("task locate --store s mine")).read_text() == '{"n": 2}'
    assert ask("task location", env=os.environ | {"STEPBIND_LOCATION": "here"}) == "here"


def test_the_task_protocol_with_batches_conditions_and_last_tasks():
    def plan(task, *more):
        return ask(f"task plan --task {task}", *more, "gated", "--x=2")

    for task, count in {"gate": 1, "triple": 0, "count": 1, "grid": 16, "notify": 1}.items():
        jobs = [entry["job"] for entry in plan(task)]
        assert len(jobs) == count
        if jobs:
            words = [PROGRAM, "task", "run", "--marks", "T"]
            done = subprocess.run(words, input="\n".join(jobs), capture_output=True, text=True)
            assert (done.returncode, done.stderr.count("\x1eT end 0\n")) == (0, count - 1)
    assert_has(ask("task publish gated --x 2")[0], {"name": "y", "where": None})
    call("task run", input=plan("notify", "--failed", "grid=it broke")[0]["job"])
    assert Path("outcome.txt").read_text() == "gated 0010it broke"


def test_exports():
    assert call("export dot wired").startswith("digraph")
    assert call("export mermaid train").startswith("flowchart")
    text = call("export kfp wired --image i:1 --command /bin/manual --label team=ml")
    spec, platform = yaml.safe_load_all(text)
    for executor in spec["deploymentSpec"]["executors"].values():
        assert_has(executor["container"], {"image": "i:1", "command": ["/bin/manual"]})
    assert "team" in str(platform)
    assert yaml.safe_load(call("export kfp-v1 times --image i:1"))["name"] == "times"
    assert "importer" in call("export kfp weighed --image i:1 --import-inputs")
    assert "/run/key" in call("export kfp times --image i:1 --secret key=/run/key")
    assert "cwlVersion" in call("export cwl simple --image i:1 --command /bin/manual")
    assert "rule " in call("export snakemake simple --command /bin/manual")


def test_specs_that_were_exported_earlier_still_run():
    outputs = {"parameters": {"y": {"outputFile": "y"}}, "outputFile": "output.json"}
    # The task's spec had its literal, which is 1.
    for words, x, by in (("times", 6, 7), ("wired scale-1", 42, 1)):
        executor = {"inputs": {"parameterValues": {"x": x, "by": by}}, "outputs": outputs}
        call(f"task kfp {words}", json.dumps(executor))
        assert json.loads(Path("output.json").read_text())["parameterValues"] == {"y": 42}
        Path("output.json").unlink()
    call("task kfp-v1 times --value x 2 --value by 4 --out y y")
    assert Path("y").read_text() == "8"


def test_the_opt_in_headers():
    call("run make")
    assert {"j.jpg", "t.tiff", "z.npz", "a.arrow", "b.parquet"} < {*os.listdir("stepbind-store")}
    assert call("run use --w stepbind-store/v.npy") == "sum: 26.0\n"
    daemon = {"VINEYARD_IPC_SOCKET": "absent.sock", "STEPBIND_VINEYARD_TIMEOUT": "5min"}
    assert "absent.sock" in call("run make --store vineyard://", env=os.environ | daemon, code=4)


def test_the_python_package():
    program = stepbind.Program(PROGRAM, quiet=True, store="s", classes=[])
    assert program.steps.times(6, by=7) == 42
    assert program.steps.train(epochs=1).text == "a-1"
    with pytest.raises(stepbind.StepbindError) as refusal:
        program.steps.count(-1)
    assert refusal.value.exit_code == 2

    options = {"force": True, "jobs": 1, "sync": False, "rehash": True, "verbose": False}
    options |= {"cache": "c", "cache_size": "1M", "labels": {"k": "v"}, "read": {}, "store": "s"}
    run = program.run("each", x=[np.ones(2), np.ones(1)], **options)
    assert (type(run), run.record["labels"]) == (stepbind.Run, {"k": "v"})
    assert list(program.runs("each").id) == [run.id]
    assert "view" in str(program.graph("each"))
    for parts in (run.outputs["y"], stepbind.load("s", "y", parts=True)):
        assert (type(parts), len(parts.indices), parts.shape) == (stepbind.Parts, 2, (3,))
        assert parts.whole().tolist() == [1, 1, 1]

    stepbind.save("s", "table", program.runs("each")[["id"]], tables="parquet")
    assert stepbind.locate("s", "table").name == "table.parquet"
    subprocess.run([sys.executable, "-m", "stepbind", "stubs", PROGRAM], check=True)
    assert "def times(" in Path("manual_steps.pyi").read_text()


def test_dask():
    import dask.array as da
    import stepbind.dask
    from distributed import Client

    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        stepbind.dask.put(PROGRAM, "given", da.arange(4.0, chunks=2), client, store="s")
        options = {"params": {}, "inputs": {"x": "s/given.parts"}, "force": True, "sync": False}
        options |= {"read": {}, "cache": "c", "cache_size": "1M", "rehash": True, "labels": {}}
        assert list(stepbind.dask.run(PROGRAM, "each", client, store="s", **options).outputs) == [
            "y"
        ]
        assert stepbind.dask.get(PROGRAM, "y", client, store="s").sum().compute() == 6
        with pytest.raises(stepbind.StepbindError) as refusal:
            stepbind.dask.run(PROGRAM, "wired", client, store="s", params={"n": -1})
        assert refusal.value.exit_code == 2


# ---- The pinned stores

STORES = {
    "0.1.0/store-gcc": "3925fe9f81a0",
    "0.1.0/store-clang": "d825f3dfc8ca",
    "0.1.0-to_json/store": "f7c99f746825",
    "0.2.0/store": "b6d605abb85c",
    "0.2.0/shared-cache": "fb39a1261925",
}


def copy(pinned, to="s"):
    shutil.copytree(HERE.parent / pinned, to, symlinks=True)


@pytest.mark.parametrize("pinned", STORES)
def test_a_pinned_store_is_as_it_was_written(pinned):
    digest = hashlib.sha256()
    for path in sorted((HERE.parent / pinned).rglob("*")):
        if path.is_file():
            digest.update(bytes(path.relative_to(HERE.parent)) + path.read_bytes())
    assert digest.hexdigest()[:12] == STORES[pinned]


@pytest.mark.parametrize("pinned", ["0.1.0/store-gcc", "0.1.0/store-clang", "0.2.0/store"])
def test_a_store_opens_whole_and_takes_new_values(pinned):
    copy(pinned)
    call("run verify --store s")
    assert call("show --store s wired/sum/total") == "20\n"
    assert call("run wired --store s") == "total: 30\n"
    call("run archive --store s")
    call("run verify --store s")


def test_a_struct_with_a_to_json_keeps_its_stored_value():
    copy("0.1.0-to_json/store")
    before = Path("s/config.json").read_text()
    assert call("run check --store s") == "same: true\n"
    call("run configure --store s")
    assert Path("s/config.json").read_text() == before


def assert_weighed(by, store="s"):
    assert [stepbind.load(store, name) for name in ("bytes", "sizes")] == [3 * by, [by, 2 * by]]
    assert [span.tolist() for span in stepbind.load(store, "spans")] == [[0, by], [0, 2 * by]]
    copies = stepbind.locate(store, "copies")
    assert [(copies / name).read_text() for name in ("a.txt", "b.txt")] == ["x", "yy"]


def test_a_maps_results_and_the_run_records_open():
    copy("0.2.0/store")
    assert_weighed(3)
    assert call("show --store s weighed/weigh/size") == "a.txt: 3\nb.txt: 6\n"
    runs = ask("runs weighed --store s --json")
    assert [(run["parameters"], run["outputs"]["bytes"]) for run in runs] == [
        ({"by": by}, 3 * by) for by in (3, 2, 1)
    ]
    oldest = runs[-1]
    assert_has(oldest, {"pipeline": "weighed", "outcome": "done", "labels": {"who": "first"}})
    assert_has(oldest, {"metrics": {"score.half": 1.5}})
    assert {"started", "seconds", "inputs"} < oldest.keys()
    assert len(ask(f"runs show {oldest['id']} --store s --json")["tasks"]) == 3
    assert "by" in call(f"runs diff {oldest['id']} {runs[0]['id']} --store s")
    assert oldest["id"] in call("runs report weighed --store s")


@pytest.mark.parametrize(("by", "cache"), [(1, ""), (2, "--cache shared")])
def test_the_cached_results_are_reused_and_restored(by, cache):
    copy("0.2.0/store")
    copy("0.2.0/shared-cache", "shared")
    (run,) = (one for one in ask("runs weighed --store s --json") if one["parameters"]["by"] == by)
    call(f"runs restore {run['id']} --store s {cache}")
    assert_weighed(by)

    copy("0.2.0/store", "again")
    Path("a.txt").write_text("x")
    Path("b.txt").write_text("yy")
    call(f"run weighed --store again --notes '*.txt' --by {by} {cache} --cache-size 1G")
    assert_weighed(by, "again")
    tasks = ask("runs weighed --store again --json")[0]["tasks"]
    assert [task["outcome"] for task in tasks] == ["cached"] * 3


def weigh_again(by=3):
    """Returns the tasks' outcomes."""
    Path("a.txt").write_text("x")
    Path("b.txt").write_text("yy")
    call(f"run weighed --store s --notes '*.txt' --by {by}")
    assert_weighed(by)
    return [task["outcome"] for task in ask("runs weighed --store s --json")[0]["tasks"]]


def test_the_latest_results_move_to_packs_and_their_run_is_still_restored():
    copy("0.2.0/store")
    shutil.rmtree("s/.stepbind/cache")
    old = ask("runs weighed --store s --json")[0]["id"]
    assert weigh_again() == ["cached"] * 3
    assert [path.name for path in Path("s/.stepbind/values/weighed").glob("*/*")] == ["_keys"] * 3
    assert weigh_again(5) == ["done"] * 3
    call(f"runs restore {old} --store s")
    assert_weighed(3)


def test_a_task_that_release_0_1_0_has_run_since_runs_again():
    call("run wired --store s")
    task = ".stepbind/values/wired/count"
    shutil.copytree(HERE.parent / "0.1.0/store-gcc" / task, Path("s", task), dirs_exist_ok=True)
    assert "count: would run, as an earlier release" in call("run wired --store s --dry-run")


def test_a_result_that_was_made_with_a_warning_is_not_reused():
    copy("0.2.0/store")
    shutil.rmtree("s/.stepbind/cache")
    for path in Path("s/.stepbind/values/weighed/weigh").rglob("_receipt.json"):
        path.write_text(path.read_text().replace('"warnings":null', '"warnings":["no column"]'))
    assert weigh_again()[0] == "done"


def test_gc_removes_old_runs_and_no_value():
    copy("0.2.0/store")
    copy("0.2.0/shared-cache", "shared")
    call("gc --store s --dry-run --keep-runs 0 --cache shared")
    assert len(ask("runs weighed --store s --json")) == 3
    call("gc --store s --keep-runs 1 --older-than 1s --max-size 1G")
    assert len(ask("runs weighed --store s --json")) == 1
    assert_weighed(3)
    call("run verify --store s")
