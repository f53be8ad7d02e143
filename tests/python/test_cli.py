"""What only a whole process shows of a step: its streams, signals, terminal and locale."""

import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support import DATA, ROOT, STEPS, built, needs_data, run, start, step, stored


def test_out_follows_the_extension_and_can_be_a_stream():
    Path("s/x.json").write_text('[{"id": 1, "name": "a"}]')
    step(STEPS, "table", "--out", "y=y.csv")
    assert Path("y.csv").read_text() == "id,mass,name\n1,NA,a\n"
    piped = step(STEPS, "number", "--x", "/dev/stdin", "--out", "y=/dev/stdout", input="0.5")
    assert piped.stdout == "0.5\n"


def test_numbers_ignore_a_german_locale(tmp_path):
    run("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8")
    german = {"LOCPATH": tmp_path, "TEST_LOCALE": "de_DE.UTF-8"}
    Path("x.json").write_text('[{"id": 1, "mass": 0.5}]')
    step(STEPS, "table", "--x", "x.json", "--out", "y=y.csv", env=german)
    step(STEPS, "table", "--x", "y.csv", env=german)
    step(STEPS, "params", "--learning_rate", "0.5", env=german)
    assert stored("y")[0]["mass"] == stored("given")["rate"] == 0.5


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
    done = step(
        built("examples/hello"), "screen", "--readings", ROOT / "examples/hello/readings.csv"
    )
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


def test_a_folder_for_a_stream_is_refused_before_the_step_runs():
    os.mkdir("d")
    said = step(STEPS, "folder", "--x", "d", "--out", "y=/dev/null", code=4).stderr
    assert 'output `y`: a folder cannot be written to "/dev/null"' in said


def test_a_drawing_takes_no_option_of_another_export():
    said = run(STEPS, "export", "dot", "number", "--image", "x", code=2).stderr
    assert "export dot has no use for --image" in said
