"""Every engine gives the local result, or refuses. test_slurm.py runs the same table on Slurm."""

import pytest
from conformance import CASES, check, every_case
from runners import Cwl, Dask, KfpLocal, Kubeflow, Local, Snakemake
from support import ROOT

pytest_plugins = ["dask_cluster"]


@every_case
@pytest.mark.parametrize("engine", [Local, Cwl, Snakemake, Kubeflow, KfpLocal])
@pytest.mark.filterwarnings("ignore:.*have no effect in the current local runner")
def test_case(engine, case, orders, monkeypatch):
    check(case, engine(), orders, monkeypatch)


@every_case
def test_case_on_dask(cluster_client, case, orders, monkeypatch):
    check(case, Dask(cluster_client), orders, monkeypatch)


def test_the_manuals_table_has_these_results():
    page = (ROOT / "docs/choosing-an-engine.md").read_text()
    lines = page.partition("| Feature |")[2].partition("\n\n")[0].splitlines()
    engines, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    assert engines == ["Local", "Slurm", "Dask", "CWL", "Snakemake", "Kubeflow", "kfp.local"]
    expected = {case.feature: ["yes"] * len(engines) for case in CASES.values()}
    for case in CASES.values():
        for engine, text in case.refusals.items():
            expected[case.feature][engines.index(engine)] = "refused"
            assert text in " ".join(page.split())
    assert {feature: cells for feature, *cells in rows} == expected
