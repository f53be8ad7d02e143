"""What CWL and Snakemake share, beyond the table in conformance.py."""

from pathlib import Path

import pytest
from engines import export
from runners import Cwl, Local, Refused, Snakemake
from support import EXPORTED, LONG_JOBS, PENGUINS, SHAPES, penguins_csv, run

BOTH = pytest.mark.parametrize("engine", [Cwl, Snakemake])


@BOTH
@pytest.mark.parametrize("name", ["simple", "tune"])
def test_penguins(engine, name):
    asked = PENGUINS, name, {"penguins": penguins_csv(), "epochs": 50}, {}
    outputs = engine().run(*asked)
    assert outputs == Local().run(*asked) and outputs["accuracy"] > 0.9


@BOTH
@pytest.mark.parametrize("text", ["1.10", "no"])
def test_text_stays_text_when_it_is_all_of_a_value(engine, text):
    assert engine().run(EXPORTED, "echo", {"text": text}, {}).popitem()[1] == text


@BOTH
def test_tasks_keep_their_order_and_run_though_nothing_reads_them(engine):
    assert engine().run(EXPORTED, "ordered", {"log": str(Path("log").absolute())}, {}) == {}
    assert Path("log").read_text() == "first\nsecond\n"


@BOTH
def test_a_lone_step_has_lists_with_defaults_and_holds_an_output_to_its_rule(engine):
    assert engine().run(EXPORTED, "lists", {}, {}) == {"told": f"flat1:{2**64 - 1}"}
    with pytest.raises(Refused, match="positive: output `y`"):
        engine().run(EXPORTED, "positive", {"x": 0}, {})


@pytest.mark.parametrize("language", ["cwl", "snakemake"])
def test_an_option_that_would_do_nothing_is_refused(language):
    said = run(EXPORTED, "export", language, "echo", "--secret", "a=/b", code=2).stderr
    assert "has no use for --secret" in said


@pytest.mark.parametrize("language", ["cwl", "snakemake"])
def test_an_export_of_other_ports_is_refused(language):
    assert "export it again" in run(EXPORTED, "task", language, "echo", "0", "run", code=2).stderr


def test_exports_that_people_have_kept_still_fit():
    assert '"counted", "35fc6b0b",' in export(EXPORTED, "snakemake", "counted").read_text()


@pytest.mark.parametrize("words", [["kfp", "--image=x"], ["cwl"], ["snakemake"]])
def test_allowed_failures_are_refused_by_the_tasks_name(words):
    said = run(LONG_JOBS, "export", *words, "gappy", code=2).stderr
    assert "task `measure` has .allow_failures" in said


@pytest.mark.parametrize("language", ["cwl", "snakemake"])
def test_a_last_task_is_refused_by_its_name(language):
    said = run(SHAPES, "export", language, "gated", code=2).stderr
    assert "gated: task `notify`" in said
    assert "g.finally" in said
