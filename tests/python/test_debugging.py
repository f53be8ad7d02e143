"""Watching a pipeline, and running a part of it."""

import json
import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

from support import PIPELINES, SHAPES, rebuilt, run, step, stored, unsanitized, write_files


def last_run():
    return json.loads(run(PIPELINES, "runs", "--json", "--store", "s").stdout)[0]


@unsanitized
def test_the_printed_command_shows_a_crash_to_gdb():
    write_files("my files/a.png", "my files/z.png")
    Path("my files/it's bad.png").write_text("x" * 13)
    said = step(SHAPES, "sizes", "--files", "my files", "--force", code=1).stderr
    assert "task `measure[it's bad.png]` was killed by signal 11" in said
    assert "  input `file`: my files/it's bad.png\n" in said
    command = said.partition("in a debugger if you like:\n")[2].splitlines()[0]
    gdb = ["gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-ex", "run", "-ex", "bt"]
    trace = run(*gdb, "--args", *shlex.split(command), code=None).stdout
    assert "SIGSEGV" in trace
    assert any(line.startswith("#") and "measure_file" in line for line in trace.splitlines())


def test_only_runs_one_element_in_this_process(orders):
    write_files("in/a", "in/b", "in/0")
    sizes = [SHAPES, "run", "sizes", "--files", "in", "--store", "s", "--only"]
    assert "run with --until measure first" in run(*sizes, "sum", code=3).stderr
    with subprocess.Popen([*sizes, "measure[b]"], stdout=subprocess.PIPE, text=True) as alone:
        assert alone.stdout.read() == "a line from b\nsize: 2\n"
    assert orders.processes("b") == [alone.pid]
    assert run(*sizes, "measure[1]").stdout == "a line from a\nsize: 1\n"
    assert orders.take_ran() == ["a", "b"]
    assert 'has no element "c"' in run(*sizes, "measure[c]", code=2).stderr
    assert "did you mean measure?" in run(*sizes, "measur", code=2).stderr
    assert not Path("s/total.json").exists()
    run(*sizes[:-1], "--resume")
    assert orders.take_ran() == ["0", "sum"]


def test_until_stops_after_a_task_and_publishes_nothing(orders):
    Path("s/x.json").write_text("1")
    assert step(PIPELINES, "diamond", "--until", "left").stdout == "sum: 12\n"
    assert (orders.take_ran(), last_run()["outcome"]) == (["left", "top"], "partial")
    assert not Path("s/left.json").exists()
    step(PIPELINES, "outer", "--until", "once")
    assert [task["outcome"] for task in last_run()["tasks"]] == ["done"] * 4 + ["not run"] * 4


def test_from_reuses_other_codes_results_and_never_passes_them_for_new(orders):
    Path("s/x.json").write_text("1")
    step(PIPELINES, "diamond")
    orders.take_ran()
    assert (
        "right: reused" in step(rebuilt(PIPELINES), "diamond", "--from", "left", "--dry-run").stdout
    )
    step(rebuilt(PIPELINES), "diamond", "--from", "left", "--y", 20)
    assert (orders.take_ran(), stored("result")) == (["left"], 124)
    outcomes = {task["name"]: task["outcome"] for task in last_run()["tasks"]}
    assert outcomes == {"top": "cached", "left": "done", "right": "reused", "join": "done"}
    assert step(rebuilt(PIPELINES), "diamond", "--only", "join", "--y", 20).stdout == "sum: 124\n"
    assert (
        "right: running, as its code changed"
        in step(rebuilt(PIPELINES), "diamond", "--y=20", "--resume").stderr
    )
    assert orders.take_ran() == ["right"]


def test_from_never_reuses_a_result_for_other_inputs(orders):
    Path("s/x.json").write_text("1")
    step(PIPELINES, "diamond")
    Path("s/x.json").write_text("2")
    step(rebuilt(PIPELINES), "diamond", "--from", "left")
    assert stored("result") == 116


def test_verbose_shows_each_line_under_its_elements_name(orders):
    write_files("in/a", "in/b")
    said = step(SHAPES, "sizes", "--files", "in", "--verbose").stderr
    assert "measure[a] | a line from a\nmeasure[b] | a line from b\n" in said
    assert "a line from" not in step(SHAPES, "sizes", "--files", "in", "--force").stderr


def test_a_terminal_shows_progress_a_maps_count_and_the_time_left(orders):
    orders.give("b", "hang")
    ours, theirs = pty.openpty()
    command = [SHAPES, "run", "on_gpus", "--names", '["a", "b"]', "--jobs", "1", "--store", "s"]
    with subprocess.Popen(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}) as running:
        os.close(theirs)
        seen = b""
        while not re.search(rb"\r\[0/1\] work 1/2 40% warming up \(\d s, \d+ s left\)", seen):
            assert b"(9 s" not in seen, seen
            seen += os.read(ours, 4096)
        orders.withdraw("b")
    assert running.returncode == 0
