"""The command line of a step."""

import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support import DATA, EXAMPLES, ROOT, STEPS, needs_data, run, start, step, stored


def given(*flags):
    step(STEPS, "params", *flags)
    return stored("given")


@pytest.mark.parametrize("text", ["3.10", "run#2", "a,b", '5" nail', "", "--x", "null", " é "])
def test_a_string_arrives_exactly(text):
    assert given("--text", text)["text"] == given(f"--text={text}")["text"] == text


@pytest.mark.parametrize(
    ("flags", "key", "value"),
    [
        (["--fit", "False"], "fit", False),
        (["--fit", "false"], "fit", False),
        (["--fit=0"], "fit", False),
        (["--fit"], "fit", True),
        (["--fit", "--epochs", "1"], "fit", True),
        ([], "epochs", 3),
        (["--epochs", "4"], "epochs", 4),
        (["--epochs", "4.0"], "epochs", 4),
        (["--epochs", "1.234567e+06"], "epochs", 1234567),
        (["--lists", '{"k":[4.0]}'], "lists", {"k": [4]}),
        (["--learning-rate", "-1e-3"], "rate", -0.001),
        (["--mode", "exact"], "mode", "exact"),
        (["--limit", "None"], "limit", None),
        (
            ["--tunings", '[{"n":2},{"layers":[1]}]'],
            "tunings",
            [{"n": 2, "layers": [8, 4]}, {"n": 1, "layers": [1]}],
        ),
    ],
)
def test_the_declared_type_decides(flags, key, value):
    assert given(*flags)[key] == value


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fit", "maybe"], 'parameter `fit`: expected true or false, found "maybe"'),
        (["--epochs", "4.5"], "parameter `epochs`: expected an integer"),
        (["--epochs", "true"], "`epochs`: expected an integer from -2147483648 to 2147483647"),
        (["--epochs", "-1"], "must be at least 0, found -1"),
        (["--small", "300"], "parameter `small`: expected an integer from 0 to 255, found 300"),
        (["--count", "-2"], "parameter `count`: expected an integer from 0 to 4294967295"),
        (["--names", "['a']"], 'write it as ["a"]'),
        (["--tunings", '["{\\"n\\":1}"]'], "encoded twice"),
        (["--tunings", '[{"m":1}]'], 'at [0]: unknown key "m"; the keys are n, layers'),
        (["--mode", "slow"], "expected one of fast, exact"),
        (["--epoch", "3"], "did you mean --epochs?"),
        (["--epochs"], "needs a value"),
        (["--epochs", "1", "--epochs", "2"], "given twice"),
        (["--text", "{{$.inputs.parameters['tag']}}"], "left unfilled"),
        (["--text", '{"IfPresent": {}}'], "left unfilled"),
        (["--out", "givn=x"], "did you mean given?"),
        (["--out", "given=x.npy"], "cannot be saved as"),
        (["--jobs", "2"], "is for pipelines"),
    ],
)
def test_a_bad_parameter_is_exit_2_and_nothing_runs(flags, message):
    error = step(STEPS, "params", *flags, code=2).stderr
    assert error.startswith("params: ")
    assert message in error
    assert os.listdir("s") == []


def test_parameters_are_checked_before_anything_is_loaded():
    assert "parameter `scale`" in step(STEPS, "total", "--scale", "x", code=2).stderr
    assert "input `arrays`" in step(STEPS, "total", code=3).stderr


def test_flags_win_over_a_parameter_file():
    Path("p.json").write_text('{"epochs": 7, "learning-rate": 1, "text": "3.10"}')
    values = given("--params", "p.json", "--epochs", "8")
    assert (values["epochs"], values["rate"], values["text"]) == (8, 1.0, "3.10")


def test_a_port_may_have_the_name_of_an_option():
    step(STEPS, "awkward", "--store", "mine")
    assert stored("text") == "mine\n"


def test_labels_are_checked_by_the_rules_of_their_type():
    step(STEPS, "labelled", "--pod", '{"v":"1.10","env":"Dev"}')
    assert stored("pod") == {"v": "1.10", "env": "Dev"}
    error = step(STEPS, "labelled", "--google", '{"v":"1.2"}', code=2).stderr
    assert 'parameter `google`: label "v": the value has "."; Google Cloud allows' in error


def test_out_writes_exactly_its_path_and_makes_the_parents():
    step(STEPS, "params", "--out", "given=new/sub/data")
    assert json.loads(Path("new/sub/data").read_text())["epochs"] == 3
    assert (os.listdir("new/sub"), os.listdir("s")) == (["data"], [])


def test_out_follows_the_extension_and_can_be_a_stream():
    Path("s/x.json").write_text('[{"id": 1, "name": "a"}]')
    step(STEPS, "table", "--out", "y=y.csv")
    assert Path("y.csv").read_text() == "id,mass,name\n1,NA,a\n"
    piped = step(STEPS, "number", "--x", "/dev/stdin", "--out", "y=/dev/stdout", input="0.5")
    assert piped.stdout == "0.5\n"


def test_out_does_not_replace_a_users_folder_unasked():
    for folder in ("source", "precious"):
        Path(folder).mkdir()
        Path(folder, folder).touch()
    flags = ["--x", "source", "--out", "y=precious"]
    assert "add --overwrite" in step(STEPS, "folder", *flags, code=4).stderr
    assert os.listdir("precious") == ["precious"]
    step(STEPS, "folder", *flags, "--overwrite")
    assert os.listdir("precious") == ["source"]


def test_two_spellings_of_one_path_cannot_take_two_outputs():
    for other in ("./o", "o/inside"):
        done = step(STEPS, "awkward", "--out=on=o", f"--out=sum={other}", code=2)
        assert "would overwrite each other" in done.stderr


def test_an_unrelated_file_with_an_outputs_stem_is_not_deleted():
    Path("s/given.py").write_text("mine")
    assert "given.py has the name of an output, and was moved to" in step(STEPS, "params").stderr
    assert [p.read_text() for p in Path("s/.stepbind/displaced").glob("*/given.py")] == ["mine"]


def test_task_put_copies_a_users_file():
    Path("mine.json").write_text("1")
    run(STEPS, "task", "put", "--store", "s", "x", "mine.json")
    Path("mine.json").write_text("2")
    assert stored("x") == 1


def test_numbers_ignore_a_german_locale(tmp_path):
    run("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8")
    german = {"LOCPATH": tmp_path, "TEST_LOCALE": "de_DE.UTF-8"}
    Path("x.json").write_text('[{"id": 1, "mass": 0.5}]')
    step(STEPS, "table", "--x", "x.json", "--out", "y=y.csv", env=german)
    step(STEPS, "table", "--x", "y.csv", env=german)
    step(STEPS, "params", "--learning_rate", "0.5", env=german)
    assert stored("y")[0]["mass"] == stored("given")["rate"] == 0.5


def test_help_and_describe_come_from_the_declaration():
    text = " ".join(run(STEPS, "run", "params", "--help").stdout.split())
    assert "--epochs int passes (at least 0, default 3)" in text
    assert '--mode Mode one of fast, exact, default "fast"' in text
    assert "Returns its parameters" in run(STEPS, "--help").stdout
    described = json.loads(run(STEPS, "describe", "params").stdout)
    assert described["version"] == 1
    assert described["steps"][0]["parameters"][2] == {
        "name": "epochs",
        "type": "int",
        "doc": "passes",
        "required": False,
        "default": 3,
        "allowed": "at least 0",
    }


def test_the_version_is_the_projects():
    version = run(STEPS, "--version").stdout.split()[-1].rstrip(")")
    assert f"version: '{version}'" in (ROOT / "meson.build").read_text()


def test_show_lists_and_prints_values():
    step(STEPS, "write_set", "--generation", "4")
    listing = " ".join(run(STEPS, "show", "--store", "s").stdout.split())
    assert "array tensor of int32 (20000)" in listing
    assert "parts 2 parts" in listing
    assert run(STEPS, "show", "--store", "s", "number").stdout == "4\n"
    assert "which holds array, note" in run(STEPS, "show", "--store", "s", "x", code=3).stderr


def test_users_text_cannot_drive_the_terminal():
    Path("s/x\x1b[2J.txt").write_text("\x1b[2J")
    outputs = [
        step(STEPS, "awkward", "--store", "\x1b[2J\u202e"),
        step(STEPS, "params", "--mode", "\x1b[2J", code=2),
        step(STEPS, "number", "--x", "\x1b[2J", code=3),
        run(STEPS, "show", "--store", "s"),
        run(STEPS, "show", "--store", "s", "x\x1b[2J"),
    ]
    for done in outputs:
        assert "\\x1b[2J" in done.stdout + done.stderr
        assert not {"\x1b", "\u202e"} & set(done.stdout + done.stderr)


@pytest.mark.parametrize(("listen", "code"), [("true", 1), ("false", -signal.SIGTERM)])
def test_progress_is_a_few_lines_in_a_log_and_a_stop_stores_nothing(listen, code):
    with start(STEPS, "run", "patient", "--store", "s", "--listen", listen) as child:
        lines = list(iter(child.stderr.readline, "waiting\n"))
        child.terminate()
        assert child.wait() == code
    assert lines[-1] == "patient: 100% (1000/1000) a\\x1b[31m\n"
    assert len(lines) < 5
    assert not Path("s/one.json").exists()


def test_progress_is_a_bar_on_a_terminal():
    ours, theirs = pty.openpty()
    command = [STEPS, "run", "patient", "--store", "s", "--listen"]
    with subprocess.Popen(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}) as child:
        seen = b""
        while b"waiting" not in seen:
            seen += os.read(ours, 4096)
        child.terminate()
    assert b"\rpatient [" + b"#" * 25 + b"] 100%" in seen


def test_hello_finds_the_hot_sensors():
    done = step(EXAMPLES / "hello", "screen", "--readings", ROOT / "examples/hello/readings.csv")
    assert done.stdout == "hot: s/hot.json\nmissing: 1\n"
    assert stored("hot") == ["boiler", "kitchen"]


@needs_data
def test_all_of_csv_spectrum_gives_its_expected_values():
    files = sorted((DATA / "csv-spectrum/csvs").glob("*.csv"))
    assert len(files) == 11
    for file in files:
        step(STEPS, "spectrum", "--x", file)
        found = [{k: v for k, v in row.items() if v is not None} for row in stored("y")]
        assert found == json.loads((DATA / f"csv-spectrum/json/{file.stem}.json").read_text())


def test_a_store_from_a_newer_version_is_refused_untouched():
    step(STEPS, "write_set", "--generation", "1")
    Path("s/.stepbind/version").write_text("2\n")
    shutil.copytree("s", "before", symlinks=True)
    assert "format version" in step(STEPS, "read_set", code=3).stderr
    assert "upgrade stepbind" in step(STEPS, "write_set", "--generation", "2", code=4).stderr
    run("diff", "-r", "s", "before")
