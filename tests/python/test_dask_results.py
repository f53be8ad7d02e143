"""Dask keeps, shares and records results as a local run does."""

import json
from pathlib import Path

import pytest
import stepbind.dask
from support import (
    RESULTS,
    run,
    stored,
)

pytest_plugins = ["dask_cluster"]


@pytest.mark.parametrize("order", ["crash", "throw"])
def test_a_result_does_not_stand_after_a_later_attempt_on_dask(client, orders, order):
    def deploy(v):
        return stepbind.dask.run(RESULTS, "deploying", client, store="s", params={"v": v})

    deploy(1)
    orders.give("deploy", order)
    with pytest.raises(stepbind.dask.StepbindError):
        deploy(2)
    orders.withdraw("deploy")
    assert [job.attempts for job in deploy(1).jobs] == [1]


def test_dask_fetches_from_a_remote_and_sends_its_run_there(client, orders):
    Path("xs.json").write_text("[1]")
    words = ["run", "pure_scaled", "--store=other", "--xs=xs.json", "--remote=./far"]
    run(RESULTS, *words)
    Path("xs.json").write_text("[1, 2]")
    given = {"store": "s", "inputs": {"xs": "xs.json"}, "remote": "./far"}
    stepbind.dask.run(RESULTS, "pure_scaled", client, **given)
    run(RESULTS, *words)
    assert orders.take_ran() == ["1", "2"]
    answer = json.loads(run(RESULTS, "why", "ys", "--store=s", "--remote=./far", "--json").stdout)
    assert len({one["run"] for one in answer["tasks"][0]["made_in"]} - {None}) == 2


def test_dask_shares_a_cache_with_the_local_runner_and_records_its_runs(client, orders):
    Path("xs.json").write_text("[1, 2]")
    run(RESULTS, "run", "pure_scaled", "--store", "other", "--xs", "xs.json", "--cache", "shared")
    orders.take_ran()
    options = {"inputs": {"xs": "xs.json"}, "cache": "shared", "cache_size": "1M", "rehash": True}
    for by, ran in ((2, []), (3, ["1", "2"]), (2, [])):
        given = {"params": {"by": by}, "labels": {"on": "dask"}, **options}
        stepbind.dask.run(RESULTS, "pure_scaled", client, store="s", **given)
        assert (orders.take_ran(), stored("ys")) == (ran, [by, 2 * by])
    runs = json.loads(run(RESULTS, "runs", "--store", "s", "--json").stdout)
    assert [one["tasks"][0]["reason"] for one in runs] == ["", "parameter `by` changed", ""]
    assert runs[0]["labels"] == {"on": "dask"}
    run(RESULTS, "runs", "restore", runs[1]["id"], "--store", "s")
    assert stored("ys") == [3, 6]
