"""What is particular to `export snakemake`. conformance.py has what every engine must do."""

from pathlib import Path

import engines
import pytest
from engines import export, exportable
from snakefiles import refusal, results, snakemake
from support import (
    AWKWARD,
    EXPORTED,
    PIPELINES,
    SHAPES,
    STEPS,
    run,
)


@pytest.mark.parametrize("program", [EXPORTED, SHAPES, PIPELINES, STEPS], ids=lambda one: one.name)
def test_snakemake_reads_every_export(program):
    paths, refused = exportable(program, "snakemake")
    assert all("g.finally" in why or "`store`" in why for why in refused.values()), refused
    Path("Snakefile").write_text("".join(f'include: "{path}"\n' for path in paths))
    assert len(snakemake("--list-rules").stdout.splitlines()) >= len(paths) > 5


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


def test_the_command_stays_text():
    program = Path("it's $(x) {y}").absolute()
    program.symlink_to(EXPORTED)
    export(program, "snakemake", "positive")
    assert results(x=2) == {"y": 2}
