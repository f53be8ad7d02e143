"""CWL and Snakemake give the local runner's results."""

import shutil
from pathlib import Path

import pytest
from engines import export, in_cwltool, in_snakemake, locally
from support import (
    EXPORTED,
    FOREIGN,
    PENGUINS,
    SHAPES,
    penguins_csv,
    run,
    write_files,
    write_scripts,
)

TEXTS = ["it's", '"quoted"', "$(x)", "${x}", "{x}", "{{x}}", "a\nb", "1.10", "no", "", " ", "null"]
TEXTS += ["\\$(x) \\\\", "`x` $x", "--output", "é𝄞", "?x", "#x", "file:///x"]


@pytest.fixture(params=[in_cwltool, in_snakemake], ids=["cwl", "snakemake"])
def agreed(request):
    """Runs it in an engine and locally, and gives the results, which must be the same."""

    def compare(program, name, **values):
        results = request.param(program, name, values)
        assert results == locally(program, name, values)
        return results

    return compare


@pytest.mark.parametrize("name", ["simple", "tune"])
def test_penguins(agreed, name):
    results = agreed(PENGUINS, name, penguins=penguins_csv(), epochs=50)
    assert results["accuracy"] > 0.9


def test_a_map_over_a_folder_of_files(agreed):
    write_files("in/a 1.txt", "in/b.tar.gz", "in/it's {x}", "in/$(x).png")
    assert agreed(SHAPES, "sizes", files=Path("in")) == {"sizes": [4, 1, 2, 3], "total": 10}


def test_a_map_over_a_list_of_files(agreed):
    write_files("b.txt", "a.txt")
    assert agreed(SHAPES, "sizes", files=[Path("b.txt"), Path("a.txt")])["sizes"] == [1, 2]


@pytest.mark.parametrize("engine", [in_cwltool, in_snakemake])
def test_files_keep_their_names_through_maps(engine):
    write_files("in/a.txt", "in/b.tar.gz")
    results, local = (how(SHAPES, "copies", {"files": Path("in")}) for how in (engine, locally))
    names = [[Path(path).name for path in one.pop("paths")] for one in (results, local)]
    assert names == [["Copy of a.txt", "Copy of b.tar.gz"]] * 2
    assert results == local


@pytest.mark.parametrize("count", [0, 5])
def test_a_map_whose_size_a_task_decides(agreed, count):
    products = [3 * x for x in range(1, count + 1)]
    results = agreed(EXPORTED, "counted", count=count, factor=3)
    assert results == {"products": products, "sum": sum(products)}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"x": 1}, {"seen": -1}),
        ({"x": 11, "xs": [1]}, {"grid": [10, 100, 1000], "total": 1110, "seen": 1110}),
        (
            {"x": 11, "xs": [2, 3]},
            {"grid": [20, 200, 2000, 30, 300, 3000], "total": 5550, "doubled": 11100, "seen": 5550},
        ),
    ],
)
def test_a_gated_grid(agreed, values, expected):
    assert agreed(EXPORTED, "gated_grid", **values) == expected


def test_maps_of_pipelines(agreed):
    assert agreed(SHAPES, "nested", **{"as": [1, 2]})["mapped"] == [23, 34]


def test_maps_over_parts_and_over_the_elements_of_a_bundle(agreed):
    results = agreed(EXPORTED, "arrays")
    assert (results["weights"], results["total"]) == (["1:1", "2:2", "3:3"], -7)


def test_a_long_extension_and_nan_pass_between_tasks(agreed):
    assert agreed(SHAPES, "odd_values") == {"told": "file.tar.gz2"}


def test_python_and_commands_in_a_map(agreed):
    write_scripts()
    shutil.copy(FOREIGN, "program")  # It finds its scripts beside itself.
    assert agreed(Path("program").absolute(), "mapped", xs=[1, 2])["ys"]


def test_text_stays_text(agreed):
    results = agreed(EXPORTED, "echoes", text=" ".join(TEXTS), texts=TEXTS)
    assert (results["twice"], results["each"]) == (" ".join(TEXTS), TEXTS)
    assert '"$(x)"' in results["literal"]


@pytest.mark.parametrize("text", ["1.10", "no", "$(inputs.texts)"])
def test_text_stays_text_when_it_is_all_of_a_value(agreed, text):
    assert agreed(EXPORTED, "echoes", text=text, texts=[])["twice"] == text


@pytest.mark.parametrize("name", ["lists", "listed"])
def test_lists_of_records_and_enums_with_defaults(agreed, name):
    window = {"width": 1, "name": "no", "mode": "exact", "scale": None}
    assert agreed(EXPORTED, name, windows=[window]) == {"told": f"no1:{2**64 - 1}"}


def test_a_default_stays_text(agreed):
    results = agreed(EXPORTED, "echoes", texts=["x"])
    assert results["twice"] == results["literal"]


@pytest.mark.parametrize("engine", [in_cwltool, in_snakemake])
def test_tasks_keep_their_order_and_run_though_nothing_reads_them(engine):
    assert engine(EXPORTED, "ordered", {"log": str(Path("log").absolute())}) == {}
    assert Path("log").read_text() == "first\nsecond\n"


@pytest.mark.parametrize("engine", [in_cwltool, in_snakemake])
def test_a_failure_names_its_element(engine, orders):
    orders.give("times2", "throw")
    with pytest.raises(AssertionError, match=r"times\[1\]: ordered to fail"):
        engine(EXPORTED, "counted", {})


@pytest.mark.parametrize("engine", [in_cwltool, in_snakemake])
def test_an_output_is_held_to_its_rule(engine):
    with pytest.raises(AssertionError, match="positive: output `y`"):
        engine(EXPORTED, "positive", {"x": 0})


@pytest.mark.parametrize("language", ["cwl", "snakemake"])
def test_a_last_task_is_refused(language):
    said = run(SHAPES, "export", language, "gated", code=2).stderr
    assert "gated: task `notify`" in said
    assert "g.finally" in said


@pytest.mark.parametrize("language", ["cwl", "snakemake"])
def test_an_option_that_would_do_nothing_is_refused(language):
    said = run(EXPORTED, "export", language, "echo", "--secret", "a=/b", code=2).stderr
    assert "has no use for --secret" in said


@pytest.mark.parametrize("language", ["cwl", "snakemake"])
def test_an_export_of_other_ports_is_refused(language):
    assert "export it again" in run(EXPORTED, "task", language, "echo", "0", "run", code=2).stderr


def test_exports_that_people_have_kept_still_fit():
    assert '"counted", "35fc6b0b")' in export(EXPORTED, "snakemake", "counted").read_text()
