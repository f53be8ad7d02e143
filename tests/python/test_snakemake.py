"""What is particular to `export snakemake`. conformance.py has what every engine must do."""

import functools
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import engines
import numpy as np
import pytest
from engines import export, exportable
from runners import plain, stored_in
from support import (
    AWKWARD,
    EXPORTED,
    FOREIGN,
    PIPELINES,
    SHAPES,
    STEPS,
    eventually,
    run,
    write_files,
    write_scripts,
)


def snakemake(*words, values=(), **options):
    """Few of these steps are pure, and most tests are about what does not run again."""
    return engines.snakemake(*words, values={"resume": True, **dict(values)}, **options)


def results(*words, **values):
    snakemake(*words, values=values)
    return stored_in(values.get("store", "stepbind-store"))


def printed(*words, code=0, **values):
    done = snakemake(*words, values=values, code=code)
    return done.stdout + done.stderr


refusal = functools.partial(printed, code=1)


@pytest.mark.parametrize("program", [EXPORTED, SHAPES, PIPELINES, STEPS], ids=lambda one: one.name)
def test_snakemake_reads_every_export(program):
    paths, refused = exportable(program, "snakemake")
    assert all("g.finally" in why or "`store`" in why for why in refused.values()), refused
    Path("Snakefile").write_text("".join(f'include: "{path}"\n' for path in paths))
    assert len(snakemake("--list-rules").stdout.splitlines()) >= len(paths) > 5


def displaced(pattern, store="s"):
    return [path.read_bytes() for path in Path(store, ".stepbind/displaced").rglob(pattern)]


@pytest.mark.parametrize("mine", ["y.json", "y.parts/notes.md"])
def test_a_users_file_is_kept_where_snakemake_would_delete_it(mine):
    export(STEPS, "snakemake", "number" if mine == "y.json" else "parts")
    np.save("x.npy", 1.0 if mine == "y.json" else np.ones(2))
    (path := Path("s", mine)).parent.mkdir(exist_ok=True)
    path.write_text("mine")
    snakemake("--dry-run", values={"store": "s", "x": "x.npy"})
    assert (path.read_text(), displaced(path.name)) == ("mine", [])
    snakemake(values={"store": "s", "x": "x.npy"})
    assert displaced(path.name) == [b"mine"]


@pytest.mark.parametrize(("name", "edited"), [("doubles", "y.npy"), ("parts", "y.parts/0.npy")])
def test_an_output_that_was_edited_in_place_is_kept_and_made_again(name, edited):
    export(STEPS, "snakemake", name)
    values = {"store": "s", "x": "x.npy"}
    for size in (100_000, 100_001):  # Snakemake's own changes to a large output are no edit.
        np.save("x.npy", np.ones(size))
        snakemake(values=values)
    with open(Path("s", edited), "r+b") as output:
        output.seek(500_000)
        output.write(b"mine")
    snakemake(values=values)
    assert [b"mine" in kept for kept in displaced("*.npy")] == [True]
    assert b"mine" not in Path("s", edited).read_bytes()


def test_a_file_that_comes_to_an_outputs_place_during_the_run_is_kept(orders):
    export(AWKWARD, "snakemake", "fresh")
    orders.give("add2", "hang")
    running = ThreadPoolExecutor().submit(results, store="s")
    eventually(lambda: orders.processes("add2"))
    Path("s/sum.json").write_text("mine")
    orders.withdraw("add2")
    assert (running.result(), displaced("sum.json")) == ({"sum": 3}, [b"mine"])


def test_an_edit_that_keeps_an_inputs_size_and_date_is_noticed():
    export(EXPORTED, "snakemake", "sum")
    for number in (1, 2):
        Path("a.json").write_text(f"[{number}]")
        os.utime("a.json", (1e9, 1e9))
        assert results(all="a.json")["sum"] == number


def test_only_what_depends_on_a_change_runs_again(orders):
    shutil.copy(EXPORTED, "program")
    export(Path("program").absolute(), "snakemake", "counted")
    everything = ["count_up", "sum", "times1", "times2", "times3"]
    assert (results()["sum"], orders.take_ran()) == (60, everything)
    assert (results()["sum"], orders.take_ran()) == (60, [])
    assert (results(factor=1)["sum"], orders.take_ran()) == (6, everything[1:])
    with open("program", "ab") as program:
        program.write(b"rebuilt")
    assert (results(factor=1)["sum"], orders.take_ran()) == (6, everything)


def test_resume_goes_on_from_what_the_last_run_finished(orders):
    export(EXPORTED, "snakemake", "counted")
    snakemake(values={"resume": False, "count": 1})
    orders.give("times1", "throw-once")
    refusal(resume=False, count=1)
    snakemake("--dry-run", values={"resume": False, "count": 1})
    orders.take_ran()
    assert results("--config", "resume=true", count=1)["sum"] == 10
    assert orders.take_ran() == ["sum", "times1"]
    assert "`resume` must be true or false" in refusal(resume="yes")


def test_an_edit_to_a_steps_script_is_noticed():
    write_scripts()
    export(FOREIGN, "snakemake", "chain")
    before = results()["y"]
    Path("helper.py").write_text("EXTRA = 100\n")
    assert results()["y"] == before + 2000


def test_a_map_grows_and_shrinks():
    export(EXPORTED, "snakemake", "counted")
    for count in (3, 7, 1, 0, 4):
        assert results(count=count, factor=1)["products"] == [*range(1, count + 1)]


def test_an_output_goes_and_comes_with_its_condition():
    export(EXPORTED, "snakemake", "gated_grid")
    opened = results(x=11)
    assert results(x=1) == {"seen": -1}
    Path("stepbind-store/total.json").write_text("0")
    assert results(x=1) == {"seen": -1}
    assert results(x=12) == opened
    Path("stepbind-store/total.json").unlink()
    assert results(x=12) == opened


@pytest.mark.parametrize("files", ["in", "in/*.txt", ["in/a*", "in/*b.txt"]])
def test_a_change_inside_a_folder_or_a_pattern_is_noticed(files):
    write_files("in/a.txt", "in/b.txt")
    export(SHAPES, "snakemake", "sizes")
    assert results(files=files)["sizes"] == [1, 2]
    Path("in/a.txt").write_text("xxxxx")
    assert results(files=files)["sizes"] == [5, 2]
    Path("in/ac.txt").write_text("xxx")
    assert results(files=files)["sizes"] == [5, 3, 2]


@pytest.mark.parametrize("other", ["b.json", "it's {a} $(b) [c].json"])
def test_another_input_or_an_edit_is_noticed(other):
    export(EXPORTED, "snakemake", "sum")
    Path("a.json").write_text("[1]")
    Path(other).write_text("[2]")
    assert results(all="a.json")["sum"] == 1
    assert results(all=other)["sum"] == 2
    Path(other).write_text("[3]")
    assert results(all=other)["sum"] == 3


def test_values_that_change_places_are_noticed():
    export(EXPORTED, "snakemake", "minus")
    assert [results(left=5, right=3)["y"], results(left=3, right=5)["y"]] == [2, -2]


def test_a_value_that_something_else_stored_is_not_taken_for_the_rules():
    export(EXPORTED, "snakemake", "counted")
    run(EXPORTED, "run", "counted", "--factor", "1")
    assert results()["sum"] == 60
    run(EXPORTED, "run", "counted", "--factor", "1")
    assert results()["sum"] == 60
    shutil.rmtree(".snakemake")
    assert results(factor=2)["sum"] == 12


@pytest.mark.parametrize("files", [["a.txt"], []], ids=["filled", "empty"])
def test_a_folder_that_something_else_stored_is_not_taken_for_the_rules(files):
    export(STEPS, "snakemake", "folder")
    Path("mine").mkdir()
    write_files(*(f"mine/{name}" for name in files), "other/b.txt")
    values = {"store": "s", "x": "mine"}
    snakemake(values=values)
    (output,) = Path("s").glob("y*")
    run(STEPS, "run", "folder", "--store", "s", "--x", "other")
    snakemake(values=values)
    assert [path.name for path in output.iterdir()] == files
    assert "Nothing to be done" in printed(**values)


@pytest.mark.parametrize(("name", "given"), [("file", "mine/a.txt"), ("folder", "mine")])
def test_an_edited_output_behind_a_marker_is_displaced_and_made_again(name, given):
    export(STEPS, "snakemake", name)
    write_files("mine/a.txt")
    values = {"store": "s", "x": given}
    snakemake(values=values)
    (output,) = Path("s").glob("y*")
    edited = output / "a.txt" if output.is_dir() else output
    edited.write_text("edited")
    snakemake(values=values)
    kept = [path.read_text() for path in Path("s/.stepbind/displaced").rglob("*.txt")]
    assert (edited.read_text(), kept) == ("x", ["edited"])


def test_an_older_file_and_a_file_behind_a_link_are_noticed():
    write_files("older", "real/a")
    Path("in").mkdir()
    Path("in/link").symlink_to("../real")
    export(EXPORTED, "snakemake", "bytes")
    Path("stepbind-store").mkdir()
    Path("stepbind-store/folder").symlink_to("../in")
    assert results()["bytes"] == 2
    Path("older").rename("real/a")
    assert results()["bytes"] == 1


def test_a_file_that_another_rule_makes_does_not_run_its_reader_twice(orders):
    export(EXPORTED, "snakemake", "sum", to="sum.smk")
    mine = 'rule mine:\n    output: "a.json"\n    shell: "echo [4] > {output}"\n'
    Path("Snakefile").write_text(f'include: "sum.smk"\n{mine}')
    assert results("sum", all="a.json") == results("sum", all="a.json") == {"sum": 4}
    assert orders.take_ran() == ["sum"]


def test_a_step_without_a_cache_always_runs():
    export(EXPORTED, "snakemake", "ordered")
    assert results(log="log") == results(log="log") == {}
    assert Path("log").read_text().split() == ["first", "second"] * 2


def test_rules_for_steps_join_someones_own_workflow():
    for name in ("count_up", "sum"):
        export(EXPORTED, "snakemake", name, to=f"{name}.smk")
    Path("Snakefile").write_text(
        'include: "sum.smk"\ninclude: "count_up.smk"\n'
        "use rule sum as sum_up with:\n"
        '    input: all=rules.count_up.output.numbers\n    output: sum="sums/{name}.json"\n'
        'rule mine:\n    input: "sums/a.json"\n    output: "mine"\n'
        '    shell: "cp {input} {output}"\n'
    )
    assert [*results("mine", count=4, store="it's here")] == ["numbers"]
    assert Path("mine").read_text().strip() == "10"


def test_a_rule_with_other_inputs_still_looks_after_its_output_in_the_store():
    export(EXPORTED, "snakemake", "sum", to="sum.smk")
    Path("Snakefile").write_text(
        'include: "sum.smk"\nuse rule sum as mine with:\n    input: all="all.json"\n'
        "ruleorder: mine > sum\n"
    )
    Path("all.json").write_text("[1, 2]")
    Path("other.json").write_text("[5]")
    assert results("mine")["sum"] == 3
    run(EXPORTED, "run", "sum", "--all", "other.json")
    assert results("mine")["sum"] == 3
    assert "Nothing to be done" in printed("mine")
    Path("stepbind-store/sum.json").write_text("7")
    assert results("mine")["sum"] == 3
    assert displaced("sum.json", "stepbind-store") == [b"7"]


def test_a_large_output_is_still_known_without_the_exports_working_folder():
    export(STEPS, "snakemake", "doubles")
    np.save("x.npy", np.ones(100_000))
    values = {"store": "s", "x": "x.npy"}
    snakemake(values=values)
    shutil.rmtree("s/.stepbind/snakemake/doubles")
    np.save("x.npy", np.ones(3))
    snakemake(values=values)
    assert np.load("s/y.npy").shape == (3,)


def test_included_steps_find_each_others_outputs_by_name():
    for name in ("repeat", "echo"):
        export(EXPORTED, "snakemake", name, to=f"{name}.smk")
    Path("Snakefile").write_text('include: "repeat.smk"\ninclude: "echo.smk"\n')
    assert results("repeat")["same"].startswith("it's")


def test_an_input_that_config_lacks_comes_from_the_store():
    export(EXPORTED, "snakemake", "sum")
    assert "s/all.npy" in refusal(store="s")
    Path("s/all.json").write_text("[1, 2]")
    assert results(store="s")["sum"] == 3
    assert "3" in run(EXPORTED, "show", "--store", "s", "sum").stdout


def test_a_step_reads_a_folder_that_snakemake_has_marked():
    export(EXPORTED, "snakemake", "arrays")
    snakemake()
    assert Path("stepbind-store/negated.parts/.snakemake_timestamp").exists()
    words = ("--values", "stepbind-store/negated.parts")
    assert run(EXPORTED, "run", "total", *words).stdout == "total: -7.0\n"


def test_an_input_that_snakemake_would_delete_is_refused():
    export(EXPORTED, "snakemake", "sum")
    Path("s/sum.json").write_text("[1]")
    assert "`all` is also an output" in refusal(store="s", all="s/sum.json")
    assert Path("s/sum.json").exists()


def test_config_flags_are_read_by_the_declared_types():
    export(EXPORTED, "snakemake", "typed")
    flags = ["items=[1, null]", "window={width: 5, name: 1.10}", "dry_run=true", "lambda=1e3"]
    made = results("--config", *flags, "weights={a: 2}", "mode=fast")
    window = {"width": 5, "name": "1.10", "mode": "fast", "scale": None}
    assert made["all"] == ["fast", window, [1, None], None, {"a": 2}, 2**53 + 1, True, "a/b"]
    assert made["limit"] == 1000


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("path: 1.10", "parameter `path`: Snakemake read it as 1.1, where text is wanted"),
        ("path: no", "parameter `path`: Snakemake read it as false, where text is wanted"),
        ("path: 2024-01-02", "`path` was read as datetime.date"),
        ("weights: {1.10: 1}", "put its keys and dates in quotes"),
        ("store: s3://bucket", "`store` must be a folder"),
    ],
)
def test_text_that_yaml_has_changed_is_refused(line, said):
    export(EXPORTED, "snakemake", "typed")
    Path("config.yaml").write_text(f"items: []\n{line}\n")
    done = engines.snakemake("--configfile", "config.yaml", code=1)
    assert said in done.stdout + done.stderr


def test_a_missing_parameter_is_refused_before_anything_runs(orders):
    export(EXPORTED, "snakemake", "gated_grid")
    assert "gated_grid: `x` has no default" in refusal()
    assert orders.take_ran() == []


def test_a_job_is_ended_at_its_time_limit_and_retried(orders):
    orders.give("times1", "throw-once")
    export(EXPORTED, "snakemake", "fragile")
    assert "gpu=1" in snakemake().stderr
    assert orders.take_ran() == ["times1"] * 2
    orders.give("times1", "hang-long")
    export(EXPORTED, "snakemake", "hasty")
    assert "timeout: sending signal TERM" in refusal()


def test_a_port_with_the_name_of_the_stores_key_is_refused():
    assert "shop: parameter `store`" in run(EXPORTED, "export", "snakemake", "shop", code=2).stderr


def test_a_pipelines_inputs_come_from_the_store_as_they_were_saved():
    export(AWKWARD, "snakemake", "stored")
    Path("s/x.json").write_text("3")
    Path("y.json").write_text("4")
    assert results(store="s", y="y.json")["sum"] == 7
    run(AWKWARD, "run", "--store=s", "remark")
    export(AWKWARD, "snakemake", "stored_remarks")
    assert results(store="s")["texts"] == ["=1+1", "NA", "é"]


def test_a_whole_snakefile_refuses_an_unknown_key_and_an_included_one_does_not(orders):
    export(EXPORTED, "snakemake", "counted")
    assert "`fatcor` is not one of its keys; did you mean `factor`?" in refusal(
        "--config", "fatcor=5"
    )
    assert orders.take_ran() == []
    Path("own.smk").write_text('include: "Snakefile"\n')
    assert results("--snakefile=own.smk", "counted", mine=1)["sum"] == 60


def test_config_flags_arrive_as_they_were_typed():
    export(AWKWARD, "snakemake", "free_form")
    for title in ["a #1 ", "1.10", "1.1", "nan", "", "k: v", 'say "hi"']:
        assert results("--config", f"title={title}")["told"] == "{}" + title
    options = '{"a":[1,2.5,"3",true,null],"b":"x #y"}'
    assert results("--config", f"options={options}")["told"] == options
    for options in ["true", "null", '"2"', '"[1]"']:
        assert results("--config", f"options={options}")["told"] == options
    merged = results("--config", 'options={"a": {"b": 1}}', options={"a": {"c": 2}})
    assert merged["told"] == '{"a":{"b":1,"c":2}}'
    for flag in ["options={a: 1}", "options=True", "title='quoted'"]:
        assert "put it in a config file" in refusal("--config", flag)
    export(EXPORTED, "snakemake", "sum")
    Path("a #1.json").write_text("[4]")
    assert results("--config", "all=a #1.json")["sum"] == 4


def test_an_edit_inside_a_folder_of_a_use_rule_is_noticed():
    export(AWKWARD, "snakemake", "entries", to="entries.smk")
    Path("Snakefile").write_text(
        'include: "entries.smk"\nuse rule entries as mine with:\n'
        '    input: folder="in/{name}"\n    output: entries="out/{name}.json"\n'
    )
    write_files("in/a/deep/x", "in/b/x")
    snakemake("out/a.json", "out/b.json")
    untouched = Path("out/b.json").stat().st_mtime_ns
    write_files("in/a/deep/y")
    snakemake("out/a.json", "out/b.json")
    assert plain("out/a.json") == ["deep/", "deep/x", "deep/y"]
    assert Path("out/b.json").stat().st_mtime_ns == untouched


@pytest.mark.parametrize("is_made", [False, True], ids=["unused-rule", "used-rule"])
def test_a_folder_that_a_rule_could_make_is_watched_and_shows_no_timestamp(is_made):
    export(AWKWARD, "snakemake", "entries", to="entries.smk")
    Path("Snakefile").write_text(
        'include: "entries.smk"\nrule fetch:\n    output: directory("data/{name}")\n'
        '    shell: "mkdir -p {output}/deep; touch {output}/deep/x"\n'
    )
    if not is_made:
        write_files("data/a/deep/x")
    assert results("entries", folder="data/a")["entries"] == ["deep/", "deep/x"]
    assert "Nothing to be done" in printed("entries", folder="data/a")
    write_files("data/a/deep/y")
    assert results("entries", folder="data/a")["entries"] == ["deep/", "deep/x", "deep/y"]


def test_the_command_stays_text():
    program = Path("it's $(x) {y}").absolute()
    program.symlink_to(EXPORTED)
    export(program, "snakemake", "positive")
    assert results(x=2) == {"y": 2}
