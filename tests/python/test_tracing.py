"""What a run records of itself, `why`, and `runs diff`."""

import json
import os
import shutil
import socket
from pathlib import Path

import pytest
import stepbind
from study import (
    HISTORY,
    Person,
    commit,
    counting,
    in_checkout,
    take_calls,
    write_notes,
    write_site,
)
from support import RESULTS, run

me = Person()


def test_a_record_is_enough_to_repeat_its_run():
    me.study("--rate", 2, "--title", "it's")
    launch = me.runs()[0]["launch"]
    assert (launch["folder"], launch["host"]) == (os.getcwd(), socket.gethostname())
    assert Path(launch["program"]) == HISTORY.resolve() and len(launch["program_digest"]) == 32
    figure = Path("s/figure.svg").read_text()
    shutil.rmtree("s")
    run(*launch["command"])
    assert Path("s/figure.svg").read_text() == figure
    shown = me("runs", "show", me.ids()[0]).stdout
    shutil.rmtree("s")
    run("sh", "-c", shown.partition("  command: ")[2].partition("\n")[0])
    assert Path("s/figure.svg").read_text() == figure


def test_a_record_has_no_credentials_and_no_environment():
    Person("s", "--cache", "cache").run(
        "signing_in",
        *("--key", "env:KEY", "--api_token", "SECRET-1", "--label", "my_token=SECRET-2"),
        *("--login", '{"user": "ann", "password": "SECR\\u0045T-3"}'),
        "--url=postgres://ann:SECRET-4@db/x",
        *("--remote", f":local,description='SECRET-5:x',links=false:{Path('far').absolute()}"),
        env={"KEY": "SECRET-6", "UNRELATED": "SECRET-7"},
    )
    records = [*Path().rglob("runs/signing_in/*.*")]
    assert len(records) == 6
    assert [path for path in records if b"SECR" in path.read_bytes()] == []
    assert "--url=postgres://ann:***@db/x" in me.runs()[0]["launch"]["command"]


@pytest.mark.parametrize(
    "url",
    [
        "pg://ann:SECRET@db/x?token=SECRET",
        "pg://ann:SECRET/SECRET@db/x",
        "https://SECRET@host/x.git",
        "https://host/x?api_key=SECRET&a=1&X-Amz-Signature=SECRET",
    ],
)
def test_the_credentials_in_a_url_are_in_no_part_of_a_record(url):
    me.run("pings", "--urls", json.dumps([url]).replace("/", "\\/"))
    records = [path.read_text() for path in Path("s/.stepbind/runs/pings").glob("*.*")]
    assert any("cannot reach" in text for text in records)
    assert not any("SECRET" in text for text in records)


def test_a_url_without_credentials_is_recorded_whole():
    urls = ["ssh://git@host/x", "https://host:8080/pkg@1?page=2", "file:///a:b@c"]
    me.run("pings", "--urls", json.dumps(urls), code=1)
    assert me.runs()[0]["parameters"]["urls"] == urls


@pytest.mark.parametrize("hidden", ["--api_token=abcd", "--url=pg://ann:abcd@db"])
def test_a_recorded_command_does_not_run_with_its_stars(hidden):
    flags = {"--key": "env:HOME", "--api_token": "", "--url": "x", "--login": '{"user": "ann"}'}
    flags.pop(hidden.partition("=")[0])
    me.run("signing_in", hidden, *(word for pair in flags.items() for word in pair))
    assert "in place of ***" in run(*me.runs()[0]["launch"]["command"], code=2).stderr


def test_a_result_keeps_the_commit_that_made_it_and_a_new_commit_reruns_nothing(orders):
    ann, env = Person(program=in_checkout()), counting("git")
    first = commit("one")
    made = ann.study(env=env)
    assert (len(take_calls("git")), orders.take_ran()) == (1, ["draw", "fit"])
    second = commit("two")
    ann.study("--resume", env=env)
    assert (take_calls("git"), orders.take_ran()) == ([], [])
    assert (ann.runs()[0]["launch"]["commit"], ann.runs()[0]["commits"]) == ("", [first])

    Path("checkout/source.txt").write_text("edited")
    later = ann.study("--title", "new", env={"GIT_DIR": "/nowhere"})
    answer = ann.why("figure")
    assert (answer["run"], answer["commits"]) == (later, [second + "-dirty"])
    assert answer["tasks"][1]["made_in"] == [{"run": made, "commit": first}]
    run(HISTORY, "gc", "--store", "s", "--keep-runs", 1)
    answer = ann.why("scores")
    assert (answer["run"], answer["was_reused"], answer["commits"]) == (later, True, [first])


def test_outside_a_checkout_or_without_git_there_is_no_commit():
    Person(program=Path(shutil.copy(HISTORY, "prog")).absolute()).study()
    program = in_checkout()
    commit("one")
    Person(program=program).study(env={"PATH": "/nowhere"})
    assert [one["commits"] for one in me.runs()] == [[], []]


def test_a_copy_is_traced_to_the_users_files_whatever_it_is_called():
    first = me.study("--rate", 2)
    shutil.copy("s/figure.svg", "Figure 1 (final).XML")
    Path("Figure 1 (final).XML").chmod(0o755)
    me.study("--rate", 3)
    answer = me.why("Figure 1 (final).XML")
    assert (answer["run"], answer["task"], answer["output"]) == (first, "draw", "figure")
    assert answer["parameters"] == {"rate": 2, "title": "slope"}
    text = me("why", "Figure 1 (final).XML").stdout
    assert f"was made by run {first} of study" in text
    assert "    slope: fit/slope\n" in text and "    points: input points\n    rate: 2" in text
    assert text.endswith("  input points: points.json\n")


def test_the_chain_goes_on_through_another_pipelines_output():
    drawn = me.study()
    me.run("framing")
    (given,) = me.why("width")["inputs"]
    assert given["made_by"][0]["run"] == drawn
    assert given["made_by"][0]["inputs"][0]["where"] == "points.json"


def test_the_chain_follows_the_very_result_that_the_store_had():
    first = me.study("--rate", 2)
    me("runs", "tag", first, "first")
    Path("points.json").write_text("[12]")
    me.study("--rate", 1)
    me("runs", "restore", first)
    me.run("framing")
    assert me.why("width")["inputs"][0]["made_by"][0]["run"] == first
    Path("slope.json").write_text("12")
    me("run", "draw", "--slope", "slope.json")
    me.run("framing")
    assert me.why("width")["inputs"][0]["made_by"] == []


def test_values_between_tasks_and_converted_outputs_are_known():
    made = me.study("--out", "scores=scores.dillpkl")
    assert (me.why("study/fit/slope")["run"], me.why("study/fit/slope")["output"]) == (made, None)
    me.study("--out", "scores=scores.dillpkl")
    assert me.why("scores.dillpkl")["run"] == made


def test_what_no_run_made_is_unknown():
    me.study()
    Path("other.svg").write_text(Path("s/figure.svg").read_text() + " ")
    assert "no run in s made a file with this content" in me.refusal("why", "other.svg")
    assert "was given it as the input `points`" in me.refusal("why", "points.json")
    assert "no such file, and no value `absent`" in me.refusal("why", "absent")
    os.mkfifo("pipe")
    assert "neither a file nor a folder" in me.refusal("why", "pipe")
    Path("figure").touch()
    assert "both a path and a value" in me.refusal("why", "figure", code=2)


@pytest.mark.parametrize("asked", ["figure", "s/figure.svg"])
def test_no_run_is_credited_with_an_edited_value_or_a_lone_steps(asked):
    made = me.study()
    figure = Path("s/figure.svg").read_text()
    Path("s/figure.svg").write_text(figure + " ")
    assert f"edited since run {made} saved it" in me.refusal("why", asked)
    made = me.study()
    Path("slope.json").write_text("6")
    me("run", "draw", "--slope", "slope.json")
    assert Path("s/figure.svg").read_text() == figure
    assert "a lone step" in me.refusal("why", asked)
    me.study("--resume")
    assert me.why(asked)["run"] == made


def test_equal_bytes_from_other_work_are_told_apart_in_the_store_and_admitted_elsewhere():
    plus, minus = me.study("--rate", 2), me.study("--rate=-2")
    me("runs", "tag", minus, "minus")
    assert me.why("scores")["run"] == minus
    me.study("--rate", 2)
    assert me.why("scores")["run"] == plus
    me("runs", "restore", minus)
    assert (me.why("scores")["run"], me.why("figure")["run"]) == (minus, minus)
    text = me("why", shutil.copy("s/scores.json", "copy.json")).stdout
    assert f"made by run {plus}" in text and f"came of other work in: run {minus}" in text


def test_a_maps_file_is_traced_to_the_run_and_the_commit_of_its_own_element():
    ann = Person(program=in_checkout())
    made = {}
    for name in "abc":
        write_notes(name)
        made[name] = (commit(name), ann.run("cards", "--notes", "notes"))
    for name, (its_commit, its_run) in made.items():
        for path in (f"s/cards.parts/{name}.svg", shutil.copy(f"s/cards.parts/{name}.svg", "x")):
            answer = ann.why(path)
            assert (answer["commits"], answer["run"]) == ([its_commit], its_run)
            assert (answer["member"], answer["element"]) == (f"{name}.svg", f"{name}.txt")
    assert len(ann.why("cards")["commits"]) == 3


def test_equal_files_in_a_folder_are_not_taken_for_each_other():
    made = {}
    for name in "ab":
        write_notes(name)
        Path(f"notes/{name}.txt").write_text("same")
        made[name] = me.run("cards", "--notes", "notes")
    for name, its_run in made.items():
        answer = me.why(f"s/cards.parts/{name}.svg")
        assert [answer[key] for key in ("member", "element", "run")] == [
            f"{name}.svg",
            f"{name}.txt",
            its_run,
        ]
    assert me.why(shutil.copy("s/cards.parts/b.svg", "x"))["element"] == "a.txt or 1 more"


def test_a_folder_and_what_is_in_it_are_found_without_their_execute_bits():
    write_site()
    made = me.run("shipping", "--folder", "site")
    Path("site/bin/go").chmod(0o644)
    shutil.rmtree("site/empty")
    members = {"./site": None, "site/bin": "bin", "site/bin/go": "bin/go"}
    assert {path: me.why(path)["member"] for path in members} == members
    assert me.why("site/bin")["run"] == made
    Path("site/bin/added").touch()
    me.refusal("why", "site/bin")


@pytest.mark.parametrize("to", [[], ["--to", "plain"]])
def test_what_is_restored_from_a_sweep_names_its_combination(to):
    Path("s/xs.json").write_text("[1, 2]")
    ann = Person(program=RESULTS)
    ann("run", "pure_scaled", "--sweep", "by=[3,4]")
    for one in ann.runs():
        shutil.rmtree("plain", ignore_errors=True)
        ann("runs", "restore", one["id"], *to)
        assert ann.why("plain/ys.json" if to else "ys")["run"] == one["id"]


def test_what_a_port_with_a_codec_read_can_be_matched_with_what_was_made():
    ann = Person(program=RESULTS)
    record = json.loads(ann("runs", "show", ann.run("naming", "--name", "a.txt"), "--json").stdout)
    maker, reader = record["tasks"]
    (digest,) = maker["made"].values()
    assert digest in reader["read"].values()
    assert ann("runs", "show", record["id"]).stdout.count(digest[:12]) == 2


def test_a_diff_names_the_files_and_shows_no_digest():
    ann = Person(program=Path(shutil.copy(HISTORY, "prog")).absolute())
    write_notes("a", "b", "c")
    first = ann.run("cards", "--notes", "notes")
    write_notes("d")
    Path("notes/a.txt").unlink()
    Path("notes/b.txt").write_text("other")
    assert ann("runs", "diff", first, ann.run("cards", "--notes", "notes")).stdout.splitlines() == [
        "input notes: changed b.txt",
        "input notes: added d.txt",
        "input notes: removed a.txt",
        "task caption made card: changed",
        "output cards: changed b.svg",
        "output cards: added d.svg",
        "output cards: removed a.svg",
    ]
    write_site()
    first = ann.run("shipping", "--folder", "site")
    Path("site/bin/new").touch()
    text = ann("runs", "diff", first, ann.run("shipping", "--folder", "site")).stdout
    assert text.startswith("input folder: added bin/new\n")


def test_python_has_why_and_tags():
    Path("s/points.json").write_text("[1]")
    program = stepbind.Program(HISTORY, store="s", quiet=True)
    made = program.run("study", rate=2.0)
    assert program.why("figure")["run"] == program.why(Path("s/figure.svg"))["run"] == made.id
    program.tag(made.id, "paper")
    assert list(program.runs()["tags"]) == [["paper"]]
    program.restore("paper", "figure", to="out")
    assert os.listdir("out") == ["figure.svg"]
    program.untag("paper")
    assert list(program.runs()["tags"]) == [[]]
    with pytest.raises(stepbind.StepbindError, match="no such file"):
        program.why("--json")
