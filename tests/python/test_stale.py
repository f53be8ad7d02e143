"""Nothing stale by default: only pure steps are reused, and their keys have what they read."""

import json
import os
import shlex
import shutil
import signal
import sys
from pathlib import Path

import pytest
import stepbind
from support import STALE, eventually, run, start, step, stored, why


@pytest.fixture(autouse=True)
def config(monkeypatch):
    monkeypatch.delenv("SITE", raising=False)
    Path("config.txt").write_text("one")


def during(orders, name, act, *flags):
    """Runs a pipeline, and calls `act` while the step that obeys "read" waits."""
    orders.give("read", "hang")
    running = start(STALE, "run", "--store", "s", "--cache", "cache", name, *flags)
    eventually(lambda: orders.processes("read"))
    act(running)
    (orders.folder / "read").unlink(missing_ok=True)
    return running.communicate()[1], running.returncode


# ---- Only pure steps are reused


def test_a_step_that_is_not_pure_runs_in_every_run():
    assert why("unmarked") == "it has not run before"
    Path("config.txt").write_text("two")
    assert (
        "shout: would run, as its step is not pure" in step(STALE, "unmarked", "--dry-run").stdout
    )
    assert why("unmarked") == "its step is not pure; .pure() would skip it"
    assert stored("loud") == "twonowhere!"


def test_resume_keeps_the_latest_result_of_any_step():
    why("unmarked")
    assert why("unmarked", "--resume") is None
    assert "--force and --resume" in step(STALE, "unmarked", "--resume", "--force", code=2).stderr


def test_a_run_that_fails_prints_the_command_that_resumes_it(orders):
    orders.give("shout", "throw-once")
    failed = step(STALE, "unmarked", "--force", "--out", "loud=it's.json", code=1)
    assert orders.take_ran() == ["after", "read", "shout"]
    run(*shlex.split(failed.stderr.splitlines()[-1]))
    assert orders.take_ran() == ["shout"]
    assert json.loads(Path("it's.json").read_text()) == "onenowhere!"


def test_a_run_that_is_interrupted_prints_it_too(orders):
    log, _ = during(orders, "unmarked", lambda running: running.send_signal(signal.SIGINT))
    assert log.endswith(f"  {STALE} run --resume --store s --cache cache unmarked\n")


def test_python_resumes(orders):
    program = stepbind.Program(STALE, store="s", quiet=True)
    orders.give("shout", "throw-once")
    with pytest.raises(stepbind.StepbindError, match="pass resume=True"):
        program.run("unmarked")
    orders.take_ran()
    program.run("unmarked", resume=True)
    assert orders.take_ran() == ["shout"]
    program.run("unmarked")
    assert orders.take_ran() == ["after", "read", "shout"]


def plan(task, *flags):
    (entry,) = json.loads(run(STALE, "task", "plan", "--store=s", "--task", task, *flags).stdout)
    return entry


def test_the_task_protocol_resumes():
    why("unmarked")
    assert plan("settings", "--resume", "unmarked")["reason"] is None
    assert ".pure() would skip it" in plan("settings", "unmarked")["reason"]


def test_a_run_from_a_task_says_that_it_reused_what_other_code_made():
    Path("script.py").write_text("import helper\ndef main(n):\n    return helper.WORD\n")
    for word, flags in {"a": [], "b": ["--from", "shout"]}.items():
        Path("helper.py").write_text(f"WORD = '{word}'")
        step(STALE, "python", *flags)
    Path("script.py").write_text("def main(n):\n    return 'c'\n")
    step(STALE, "python", "--from", "shout")
    runs = json.loads(run(STALE, "runs", "--store", "s", "--json").stdout)
    assert [one["outcome"] for one in runs] == ["reused", "reused", "done"]
    run(STALE, "runs", "restore", runs[0]["id"], "--store", "s")
    assert stored("loud") == "a!"
    assert why("python") == "the file `script.py` changed"


# ---- Files and variables


@pytest.mark.parametrize("words", [["declared"], ["declared_unmarked", "--resume"]])
def test_a_declared_file_or_variable_is_part_of_the_key(words):
    why(*words)
    assert why(*words) is None
    Path("config.txt").write_text("two")
    assert why(*words) == "the file `config.txt` changed"
    for site in ("", "lab"):
        assert why(*words, env={"SITE": site}) == "the variable `SITE` changed"
        assert stored("text") == "two" + site


def test_a_declared_file_that_is_missing_is_refused():
    os.remove("config.txt")
    assert '"config.txt" is neither in the working' in step(STALE, "declared", code=1).stderr


def test_a_declared_file_counts_in_both_of_the_places_that_it_may_be():
    os.mkdir("bin")
    program = shutil.copy(STALE, "bin/stale")
    Path("bin/config.txt").write_text("beside")
    why("declared", program=program)
    Path("config.txt").write_text("two")
    assert why("declared", program=program) == "the file `config.txt` in the working folder changed"


def test_a_job_refuses_another_value_of_a_variable_and_shows_neither():
    job = plan("settings", "declared")["job"]
    refusal = run(STALE, "task", "run", input=job, env={"SITE": "hidden"}, code=3).stderr
    assert "the variable `SITE` is not as it was" in refusal
    assert "hidden" not in refusal
    step(STALE, "declared", env={"SITE": "hidden"})
    assert not any(
        b"hidden" in path.read_bytes() for path in Path("s/.stepbind/values").rglob("_keys")
    )


@pytest.mark.parametrize("name", ["path", "wired_path"])
def test_a_pure_steps_path_counts_by_its_content(name):
    why(name)
    assert why(name) is None
    Path("config.txt").write_text("two")
    assert why(name) == "a file that parameter `path` names changed"
    assert stored("text") == "two"
    Path("config.txt").write_text("one")
    assert why(name) is None
    assert stored("text") == "one"


def test_a_path_may_be_missing_or_a_folder():
    assert why("path", "--path", "later")
    assert why("path", "--path", "later") is None
    os.mkdir("later")
    for word in ("a", "b"):
        Path("later/a.txt").write_text(word)
        assert why("path", "--path", "later")
        assert stored("text") == word


@pytest.mark.parametrize(
    ("path", "cause"), [(".", "holds the store"), ("/dev/zero", "is not an ordinary file")]
)
def test_a_path_whose_content_cannot_be_known_is_refused(path, cause):
    refusal = step(STALE, "path", "--path", path, code=3).stderr
    assert f'parameter `path`: "{path}" {cause}' in refusal
    assert "make the parameter a std::string" in refusal


def test_the_path_of_a_step_that_is_not_pure_is_only_text():
    why("path_unmarked", "--path", ".")
    assert why("path_unmarked", "--path", ".", "--resume") is None


def test_paths_count_wherever_they_are_in_a_parameter():
    flags = ["--sources", '{"first": "config.txt", "others": {"k": ["x", "y"]}}']
    for name in ("x", "y", "config.txt"):
        Path(name).write_text(name)
        assert why("nested", *flags)
    assert stored("text") == "config.txtxy"


@pytest.mark.parametrize(
    ("words", "file"),
    [
        (["recipe", "--recipe", '{"paths": ["config.txt"]}'], "config.txt"),
        (["recipe", "--recipe", '{"paths": ["lib"], "note": "."}'], "lib/a.txt"),
        (["from_stem", "--named", '{"stem": "config"}'], "config.txt"),
        (["parcel", "--parcel", '{"sealed": "config.txt", "note": "."}'], "config.txt"),
        (["parcel", "--parcel", '{"sealed": "lib", "note": "lib"}'], "lib/a.txt"),
        (["wrapped", "--wrapping", '{"path_": "config.txt", "note_": "."}'], "config.txt"),
        (["parcel", "--parcel", '{"sealed": "", "note": "", "lining": {}}'], "config.txt"),
        (
            ["parcel", "--parcel", '{"sealed": "", "note": "config.txt", "lining": {}}'],
            "config.txt",
        ),
    ],
)
def test_a_path_counts_in_a_type_with_its_own_json(words, file):
    os.mkdir("lib")
    why(*words)
    assert why(*words) is None
    Path(file).write_text("two")
    assert why(*words) == f"a file that parameter `{words[1][2:]}` names changed"
    assert stored("text") == "two"


def test_hidden_text_that_may_be_the_stores_folder_is_refused():
    refusal = step(STALE, "parcel", "--parcel", '{"sealed": ".", "note": ""}', code=3).stderr
    assert 'parameter `parcel`: "." holds the store' in refusal
    assert "cannot see the fields of Sealed" in refusal


def test_only_the_element_whose_file_was_edited_runs(orders):
    for name in "xyz":
        Path(name).write_text(name)
    why("each", "--paths", '["x", "y", "z"]')
    orders.take_ran()
    Path("y").write_text("new")
    assert why("each", "--paths", '["x", "y", "z"]') == "a file that parameter `path` names changed"
    assert orders.take_ran() == ["after", "read"]
    assert stored("texts") == ["x", "new", "z"]


@pytest.mark.parametrize("words", [["shell"], ["shell_unmarked", "--resume"]])
def test_a_file_that_a_commands_argument_names_is_part_of_it(words):
    Path("job.sh").write_text("printf a; cat config.txt")
    why(*words)
    Path("unrelated").touch()
    assert why(*words) is None
    Path("job.sh").write_text("printf b; cat config.txt")
    assert why(*words) == "the file `job.sh` changed"
    Path("config.txt").write_text("two")
    assert why(*words) == "the file `config.txt` changed"
    assert stored("text") == "btwo"


@pytest.mark.parametrize(
    "words",
    [
        ["line", "--line", "cat config.txt 2>errors.log"],
        ["line", "--line", "true&&cat<'config.txt' 2> errors.log"],
        ["line", "--line", "echo one two | grep -o -fconfig.txt"],
        ["line", "--line", "grep -v '^>' config.txt"],
        ["line", "--line", 'grep -v ">" "config.txt" 2>"errors.log"'],
    ],
)
def test_text_that_may_be_a_path_counts_if_it_names_a_file(words):
    why(*words)
    assert why(*words) is None
    Path("config.txt").write_text("two")
    assert why(*words) == f"a file that parameter `{words[0]}` names changed"
    assert stored("text").strip() == "two"


@pytest.mark.parametrize(
    "words",
    [["shell"], ["shell_unmarked"], ["path", "--path", "job.sh"], ["path", "--params", "p.json"]],
)
def test_an_output_never_takes_the_place_of_a_file_that_is_named(words):
    Path("p.json").write_text('{"path": "job.sh"}')
    Path("job.sh").write_text("printf a")
    step(STALE, *words, "--out", "text=job.sh", code=2)
    assert Path("job.sh").read_text() == "printf a"


@pytest.mark.parametrize("script", ['mv "$1" "$2"', 'gzip "$1"; exit 1'])
def test_an_input_that_a_failed_job_took_away_is_kept(script):
    Path("job.sh").write_text(script)
    said = step(STALE, "on_file", "--given", "config.txt", code=None).stderr
    (kept,) = Path("s/.stepbind/displaced").glob("*/config.txt")
    assert kept.read_text() == "one"
    assert str(kept.parent) in said


def test_a_pure_command_that_makes_a_file_in_its_arguments_is_told_which():
    os.remove("config.txt")
    Path("job.sh").write_text("echo more >>config.txt")
    assert "the file `config.txt` has come or gone" in step(STALE, "shell", code=3).stderr


def test_only_a_command_that_is_not_pure_may_write_to_such_a_file():
    Path("job.sh").write_text("echo more >>config.txt")
    step(STALE, "shell_unmarked")
    assert "must not write to a file" in step(STALE, "shell", code=3).stderr


@pytest.mark.parametrize("words", [["declared"], ["path"], ["each", '--paths=["config.txt"]']])
def test_a_file_that_is_edited_and_restored_during_the_job_leaves_no_result(orders, words):
    def stash_and_pop(_):
        orders.give("after", "hang")
        Path("config.txt").write_text("two")
        orders.withdraw("read")
        eventually(lambda: orders.processes("after"))
        Path("config.txt").write_text("one")
        orders.withdraw("after")

    log, code = during(orders, words[0], stash_and_pop, *words[1:])
    assert code == 3
    assert "config.txt changed while the pipeline ran" in log
    assert why(*words, "--cache", "cache")


def test_a_file_that_comes_and_goes_in_a_declared_folder_leaves_no_result(orders):
    os.mkdir("lib")
    assert during(orders, "folder", lambda _: (Path("lib/x").touch(), os.remove("lib/x")))[1] == 3


def test_a_broken_link_in_a_declared_folder_counts_as_no_file():
    os.mkdir("lib")
    why("folder")
    os.symlink("me@host.123", "lib/.#a.txt")
    os.symlink("../later", "lib/a.txt")
    assert why("folder") is None
    Path("later").write_text("here")
    assert (why("folder"), stored("text")) == ("the folder `lib` changed", "here")


def test_bytecode_in_a_declared_folder_does_not_count(orders):
    os.mkdir("lib")
    Path("lib/module.py").touch()
    compile_all = [sys.executable, "-m", "compileall", "-f", "lib"]
    assert during(orders, "folder", lambda _: run(*compile_all))[1] == 0
    assert os.listdir("lib/__pycache__")
    shutil.rmtree("lib/__pycache__")
    assert why("folder", "--cache", "cache") is None


def test_a_run_that_waited_its_turn_reads_an_optional_input_that_has_appeared(orders):
    orders.give("count", "hang")
    with start(STALE, "run", "--store", "s", "counting") as first:
        eventually(lambda: orders.processes("count"))
        with start(STALE, "run", "--store", "s", "counting") as second:
            assert "waiting" in second.stderr.readline()
            orders.withdraw("count")
            first.communicate()
            second.communicate()
    assert stored("count") == 2
