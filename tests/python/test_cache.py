"""The cache of pure steps' results, and `gc`."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import RESULTS, eventually, result_files, run, start, step, stored

OWN = Path("s/.stepbind/results-v2")


@pytest.fixture
def ran(ran):
    """With an array beside the store, and in it."""
    np.save("x.npy", np.ones(1 << 17))
    shutil.copy("x.npy", "s")
    return ran


def entries(folder=OWN):
    return sorted(Path(folder).glob("??/*"))


def gc(*flags, **options):
    return run(RESULTS, "gc", "--store", "s", *flags, **options)


def runs():
    return json.loads(run(RESULTS, "runs", "--store", "s", "--json").stdout)


@pytest.mark.parametrize(
    ("name", "third"), [("nested", []), ("deploying", ["deploy"]), ("uncached", ["deploy"])]
)
def test_earlier_parameters_run_nothing_only_for_a_pure_step(ran, name, third):
    assert [ran(name, "--v", v) for v in (1, 2)] == [["deploy"], ["deploy"]]
    assert ("cached" in step(RESULTS, name, "--v", 1, "--dry-run").stdout.split()[1]) == (not third)
    assert (ran(name, "--v", 1), stored("deployed")) == (third, 1)
    assert bool(entries()) == (not third)
    assert ran(name, "--v", 2, "--force") == ["deploy"]


def test_a_result_serves_another_pipeline_and_two_names_are_never_one_file(ran):
    ran("training")
    assert ran("again") == []
    np.save("s/copy.npy", np.zeros(3))
    assert np.load("s/model.npy")[-1] == 2


def test_steps_of_one_name_never_share_a_result(ran):
    ran("namesakes", "--jobs", 1)
    made = [result_files(f"namesakes/t-{i}", "y.json")[0].read_text() for i in range(1, 13)]
    assert [int(text) for text in made] == list(range(1, 13))
    assert "would run" not in step(RESULTS, "namesakes", "--dry-run").stdout


def test_stores_share_a_cache_and_none_of_its_files(ran):
    flags = ["--x", "x.npy", "--cache", "shared"]
    assert [ran("training", *flags, store=store) for store in "ab"] == [["train"], []]
    np.save("a/model.npy", np.zeros(3))
    assert ran("training", *flags, store="c") == []
    assert np.load("b/model.npy")[-1] == np.load("c/model.npy")[-1] == 2


def test_a_result_that_stands_already_is_added_to_a_shared_cache(ran):
    ran("training")
    ran("training", "--cache", "shared")
    assert ran("training", "--x", "x.npy", "--cache", "shared", store="other") == []


def test_another_user_reads_a_cache_that_they_cannot_write(ran):
    ran("training", "--cache", "shared")
    script = 'mount --bind shared shared && mount -o remount,ro,bind shared && exec "$@"'
    as_reader = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", RESULTS]
    words = [*as_reader, "run", "training", "--store", "b", "--x", "x.npy", "--cache", "shared"]
    assert "train: cached" in run(*words).stderr
    assert "no results will be added to the cache" in run(*words, "--by", 5).stderr
    assert np.load("b/model.npy")[-1] == 5


def test_a_cache_that_is_no_folder_costs_a_warning(ran):
    assert ran("training", "--cache", "x.npy") == ["train"]
    assert "no results will be added to the cache" in ran.done.stderr


@pytest.mark.parametrize(
    "damage",
    [
        "rm model.npy",
        "truncate -s 200 model.npy",
        "printf x | dd of=model.npy bs=1 seek=999 conv=notrunc",
        "chmod +x model.npy",
        "rm model.npy; mkdir model.npy",
        "rm model.npy; mkfifo model.npy",
        "rm model.npy; ln -s nowhere model.npy",
        "echo '\"other\"' > heading.json",
        "rm _results",
        "sed -i s/131072/131073/ _results",
        ": > _results",
        "rm _results; mkfifo _results",
        "cp $OTHER/* .",
        "rm -r $PWD; touch $PWD",
    ],
)
@pytest.mark.parametrize("cache", [[], ["--cache", "shared"]], ids=["own", "shared"])
def test_a_damaged_entry_is_a_miss_and_is_replaced(ran, damage, cache):
    folder = "shared/results-v2" if cache else OWN
    ran("training", *cache)
    (entry,) = entries(folder)
    ran("training", "--by", 3, *cache)
    (other,) = set(entries(folder)) - {entry}
    run("sh", "-c", damage, cwd=entry, env={"OTHER": other.resolve()})
    assert "would run" in step(RESULTS, "training", "--dry-run", *cache).stdout
    assert ran("training", *cache) == ["train"]
    assert (np.load("s/model.npy") == 2).all()
    assert ran("training", "--by", 3, *cache) + ran("training", *cache) == []


def test_an_edit_to_a_published_file_is_damage(ran):
    ran("training")
    np.save("s/model.npy", np.zeros(1 << 17))
    ran("training", "--by", 3)
    assert ran("training") == ["train"]
    assert np.load("s/model.npy")[-1] == 2


def test_the_cache_keeps_under_its_size_by_dropping_what_was_used_least_recently(ran):
    def train(by):
        return ran("training", "--by", by, "--cache-size", "3.5M")

    assert [len(train(by)) for by in (1, 2, 3, 1, 4)] == [1, 1, 1, 0, 1]
    assert int(run("du", "-sk", OWN).stdout.split()[0]) <= 3.5 * 1024
    assert [len(train(by)) for by in (1, 3, 4, 2)] == [0, 0, 0, 1]
    ran("training", "--by", 9, "--cache-size", "1K")
    assert (len(entries()), np.load("s/model.npy")[0]) == (1, 9)


def test_a_full_cache_is_not_listed_by_every_run_that_adds_to_it(ran):
    Path("s/xs.json").write_text(str(list(range(100))))
    step(RESULTS, "pure_scaled")
    listings = 0
    for v in range(6):
        step(RESULTS, "nested", "--v", v, "--cache-size", "1M")
        listings += OWN.joinpath(".usage").read_text().count("\n") == 1
    assert listings == 1


def test_many_processes_fill_and_empty_one_cache_at_once():
    Path("xs.json").write_text(str(list(range(12))))
    words = [RESULTS, "run", "pure_scaled", "--xs", "xs.json", "--no-sync", "--cache", "shared"]
    for turn in range(3):
        stores = {f"store-{i}": 2 + (i + turn) % 2 for i in range(6)}
        runners = [
            start(*words, "--store", store, "--by", by, "--cache-size", "150K")
            for store, by in stores.items()
        ]
        while any(runner.poll() is None for runner in runners):
            gc("--cache", "shared", "--max-size", "100K")
        for runner, (store, by) in zip(runners, stores.items(), strict=True):
            assert runner.wait() == 0, runner.communicate()
            assert json.loads(Path(store, "ys.json").read_text()) == [by * x for x in range(12)]


def test_gc_drops_old_runs_and_the_results_that_only_they_used(ran):
    for by in (1, 2, 3):
        ran("training", "--by", by)
    ran("nested", "--v", 1)
    assert "removed 0 results" in gc().stdout
    oldest = runs()[-1]["id"]
    said = gc("--keep-runs", 2, "--dry-run").stdout
    assert said.startswith(
        f"would remove run {oldest} of training\nwould remove 1 result (1.0 MiB)"
    )
    assert (len(runs()), len(entries())) == (4, 4)
    gc("--keep-runs", 2)
    assert (len(runs()), len(entries())) == (3, 3)
    assert [ran("training", "--by", by) for by in (2, 1)] == [[], ["train"]]


def test_gc_goes_by_age_and_keeps_the_newest_runs_whatever_their_age(ran):
    for by in (1, 2, 3):
        ran("training", "--by", by)
    for path in sorted(Path("s/.stepbind/runs/training").glob("*.json"))[:2]:
        record = json.loads(path.read_text())
        record["trace"]["ended"] -= 31 * 86400
        path.write_text(json.dumps(record))
    for flags, left in [(["32d"], [3, 2, 1]), (["30d", "--keep-runs", 2], [3, 2]), (["30d"], [3])]:
        gc("--older-than", *flags)
        assert [one["parameters"]["by"] for one in runs()] == left
        assert len(entries()) == len(left)


def test_gc_leaves_other_stores_results_in_a_shared_cache(ran):
    flags = ["--x", "x.npy", "--cache", "shared"]
    ran("training", *flags, "--by", 7, store="other")
    for by in (1, 2):
        ran("training", *flags, "--by", by)
    gc("--cache", "shared", "--keep-runs", 1)
    assert [ran("training", *flags, "--by", by) for by in (7, 1)] == [[], ["train"]]


def test_gc_never_removes_a_value_and_is_safe_beside_a_run(ran, orders):
    ran("training")
    Path("s/xs.json").write_text("[1, 2, 3]")
    before = run(RESULTS, "show", "--store", "s").stdout
    everything = ["--keep-runs", 0, "--max-size", 0]
    gc(*everything)
    assert (runs(), len(entries())) == ([], 1)
    assert run(RESULTS, "show", "--store", "s").stdout == before
    assert ran("training") == []

    orders.give("3", "hang")
    with start(RESULTS, "run", "pure_scaled", "--store", "s", "--jobs", 1) as runner:
        eventually(lambda: orders.processes("3"))
        assert "of pure_scaled" not in gc(*everything).stdout
        orders.withdraw("3")
        assert runner.wait() == 0
    assert (stored("ys"), runs()[0]["outcome"]) == ([2, 4, 6], "done")


@pytest.mark.parametrize(
    "flags", ["--keep-runs -1", "--older-than 30", "--older-than -1d", "--max-size big", "x"]
)
def test_gc_refuses_a_rule_that_it_cannot_read(ran, flags):
    ran("training")
    assert flags.split()[0] in gc(*flags.split(), code=2).stderr
    assert len(runs()) == 1


def test_gc_removes_the_results_of_tasks_whose_lists_are_gone(ran):
    ran("deploying", "--v", 1)
    shutil.rmtree("s/.stepbind/values")
    gc()
    assert not list(OWN.rglob("_results"))


def test_gc_creates_no_store():
    gc()
    assert os.listdir("s") == []
