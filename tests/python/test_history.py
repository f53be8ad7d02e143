"""The history of runs, and its report in a real browser."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from study import Person, commit, in_checkout, write_notes
from support import RESULTS, eventually, rebuilt, result_files, run, start, step, stored

HOSTILE = "</td><script>document.title='ran'</script><img src=x onerror=alert(1)> &amp; \"é'"


def runs(*words, **options):
    return run(RESULTS, "runs", "--store", "s", *words, **options)


def listed(*words):
    return json.loads(runs("--json", *words).stdout)


def train(*flags, **options):
    """Returns the run's id."""
    step(RESULTS, "training", *flags, **options)
    return listed()[0]["id"]


@pytest.fixture(autouse=True)
def inputs():
    np.save("s/x.npy", np.ones(3))


def test_runs_are_listed_newest_first_with_their_parameters_and_figures():
    first, second = train("--label", "who=a b"), train("--by", 4)
    step(RESULTS, "deploying", "--v", 1)
    assert [one["pipeline"] for one in listed()] == ["deploying", "training", "training"]
    new, old = listed("training")
    assert (new["id"], new["outcome"], old["labels"]) == (second, "done", {"who": "a b"})
    assert new["parameters"] == {"by": 4, "title": "plain"}
    assert new["outputs"] == {"figures": {"loss": 0.25, "plain": 1}, "heading": "plain"}
    title, header, *rows = (line.split() for line in runs("training").stdout.splitlines())
    assert (title, header[3:]) == (
        ["training"],
        ["outcome", "who", "by", "title", "loss", "plain", "heading"],
    )
    assert [[row[0], *row[3:]] for row in rows] == [
        [second, "done", "-", "4", "plain", "0.25", "1.0", "plain"],
        [first, "done", "a", "b", "2", "plain", "0.5", "1.0", "plain"],
    ]


def test_columns_of_one_name_say_their_kind_and_empty_text_is_not_absent():
    train("--label", "by=", "--title", "loss2")
    header, row = (line.split() for line in runs().stdout.splitlines()[1:])
    assert (header[4:6], row[4:6]) == (["label:by", "parameter:by"], ['""', "2"])


def test_a_run_shows_what_each_task_read_and_made_and_why_it_ran():
    train()
    changed, resumed = train("--by", 3), train("--by", 3)
    assert "task train: done in" in (text := runs("show", changed[:6]).stdout)
    assert "  ran, as parameter `by` changed\n" in text
    assert "task train: cached\n  code: " in runs("show", resumed).stdout
    record = json.loads(runs("show", changed, "--json").stdout)
    (task,) = record["tasks"]
    assert (set(task["read"]), set(task["made"])) == (
        {"x", "by", "title"},
        {"model", "figures", "heading"},
    )
    assert f"  made model: {task['made']['model'][:12]}\n" in text


def test_a_diff_names_just_what_differs():
    def differences(a, b):
        lines = runs("diff", a, b).stdout.splitlines()
        # The copy that stands for a rebuild is outside this checkout.
        return [line.split(":")[0] for line in lines if not line.startswith("commit")]

    first, same = train(), train()
    assert differences(first, same) == ["nothing differs"]
    other = train("--by", 4)
    assert "parameter by: 2 -> 4\nmetric loss: 0.5 -> 0.25\n" in runs("diff", first, other).stdout
    np.save("s/x.npy", np.ones(4))
    edited = train()
    assert differences(first, edited) == ["input x", "task train made model"]
    step(rebuilt(RESULTS), "training")
    assert differences(edited, listed()[0]["id"]) == ["task train code"]


@pytest.mark.parametrize("cache", [[], ["--cache", "shared"]], ids=["own", "shared"])
def test_restoring_gives_a_runs_outputs_their_names_again(cache):
    first = train("--title", "first", *cache)
    train("--by", 5, *cache)
    assert "heading: first\n" in runs("restore", first).stdout
    assert (np.load("s/model.npy")[0], stored("figures")["loss"]) == (2, 0.5)
    train("--by", 5, *cache)
    assert np.load("s/model.npy")[0] == 5


@pytest.mark.parametrize("xs", [[], [3, 1, 3]])
def test_the_results_of_a_map_are_restored_in_their_order(xs):
    for values in (xs, [1, 7]):
        Path("s/xs.json").write_text(str(values))
        step(RESULTS, "pure_scaled")
    runs("restore", listed()[1]["id"])
    assert stored("ys") == [2 * x for x in xs]


def test_a_run_whose_results_are_gone_restores_nothing(orders):
    for v in (1, 2):
        step(RESULTS, "deploying", "--v", v)
    latest, older = (one["id"] for one in listed())
    assert "its result is no longer kept" in runs("restore", older, code=3).stderr
    Path("s/deployed.json").unlink()
    runs("restore", latest)
    assert stored("deployed") == 2

    first = train()
    (model,) = result_files("training/train", "model.npy")
    train("--by", 5)
    np.save(model, np.zeros(3))
    assert 'output "model"' in runs("restore", first, code=3).stderr
    assert (np.load("s/model.npy")[0], stored("figures")["loss"]) == (5, 0.2)

    orders.give("train", "throw")
    assert "it published nothing" in runs("restore", train("--by", 6, code=1), code=3).stderr


def test_a_run_that_is_killed_is_listed_as_unfinished(orders):
    orders.give("train", "hang")
    with start(RESULTS, "run", "training", "--store", "s") as runner:
        eventually(lambda: orders.processes("train"))
        runner.kill()
    assert [(one["outcome"], one["parameters"]["by"]) for one in listed()] == [("unfinished", 2)]


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"version": 99}'])
def test_an_unreadable_record_is_left_out_with_a_warning_and_gc_leaves_it(damage):
    kept = train()
    Path("s/.stepbind/runs/training/1.json").write_text(damage)
    assert "left out the record" in runs().stderr
    assert [one["id"] for one in listed()] == [kept]
    run(RESULTS, "gc", "--store", "s", "--keep-runs", 0)
    assert Path("s/.stepbind/runs/training/1.json").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("show", "name a run by its id"),
        ("show zz", 'no run in s has the id or the tag "zz"'),
        ("trainig", "did you mean training"),
        ("../runs", "no step or pipeline"),
    ],
)
def test_a_mistake_is_refused(words, message):
    train()
    assert message in runs(*words.split(), code=2).stderr


def test_control_characters_do_not_reach_the_terminal():
    first, second = train(), train("--title", "a\x1b[2J\nb", "--label", "k\x1b=v\n")
    for words in ([], ["show", second], ["diff", first, second]):
        assert "\x1b" not in runs(*words).stdout
    assert len(runs().stdout.splitlines()) == 4


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        yield browser.new_page(offline=True)
        browser.close()


@pytest.mark.slow
def test_the_report_sorts_and_keeps_users_text_as_text(page, orders):
    for by in (9, 100, 20):
        train("--by", by)
    orders.give("train", "throw")
    train("--by", 3, code=1)
    orders.withdraw("train")
    train("--title", HOSTILE, "--label", f"<b>={HOSTILE}")
    Path("report.html").write_text(runs("report").stdout)
    events = []
    for kind in ("request", "dialog", "pageerror", "console"):
        page.on(kind, lambda _, kind=kind: events.append(kind))
    page.goto(f"file://{os.path.abspath('report.html')}")

    names = page.locator(".runs th button").all_text_contents()

    def column(name):
        return page.locator(f".runs td:nth-child({names.index(name) + 1})").all_text_contents()

    assert column("title")[0] == column("<b>")[0] == column("heading")[0] == HOSTILE
    assert HOSTILE in names
    assert (page.title(), page.locator("script").count()) == ("Runs", 1)
    assert page.locator("img, b").count() == 0
    assert HOSTILE in page.locator("option").all_text_contents()

    assert column("by") == ["2", "3", "20", "100", "9"]
    page.get_by_role("button", name="by").click()
    assert column("by") == ["2", "3", "9", "20", "100"]
    for order in (["100", "20", "9", "2", "3"], ["2", "9", "20", "100", "3"]):
        page.get_by_role("button", name="loss").click()
        assert column("by") == order

    assert (page.locator(".bar.done").count(), page.locator(".bar.failed").count()) == (4, 1)
    track = page.locator(".track").first.bounding_box()
    assert 0 < page.locator(".bar").first.bounding_box()["width"] <= track["width"]
    assert events == ["request"]


@pytest.mark.slow
def test_the_report_shows_tags_commits_a_plot_and_images_that_can_do_nothing(page):
    ann, its_commit = Person(program=in_checkout()), commit("one")
    trap = "<script>top.document.title='ran'</script><image href='http://127.0.0.1:9/x'/>"
    for rate in (0.5, 2, 1):
        ann("runs", "tag", ann.study("--rate", rate, "--title", trap), f"rate-{rate}")
    ann.study("--rate", 1, "--title", trap)
    write_notes('"><b>', *range(14))
    Path('notes/"><b>.txt').write_text("x")
    ann.run("cards", "--notes", "notes")
    Path("report.html").write_text(ann("runs", "report").stdout)
    events = []
    for kind in ("dialog", "pageerror", "console"):
        page.on(kind, lambda _, kind=kind: events.append(kind))
    page.on("request", lambda asked: asked.url.startswith("data:") or events.append("request"))
    page.goto(f"file://{os.path.abspath('report.html')}")

    assert page.locator("td", has_text="rate-2").count() == 1
    assert page.locator("td", has_text=its_commit[:12]).count() == 5
    widths = page.locator("img").evaluate_all("all => all.map(one => one.naturalWidth)")
    assert widths == [160] * (12 + 4) and page.locator("img[data-same]").count() == 1
    assert "any more are left out" in page.locator("figcaption").nth(12).text_content()

    def dots():
        places = "all => all.map(one => [one.cx.baseVal.value, -one.cy.baseVal.value])"
        return sorted(page.locator("circle").evaluate_all(places))

    (left, top), (middle, centre), _, (right, bottom) = dots()
    assert (middle - left) / (right - left) == pytest.approx((1 - 0.5) / (2 - 0.5), abs=0.01)
    assert (centre - bottom) / (top - bottom) == pytest.approx((0.5 - 0.2) / (0.8 - 0.2), abs=0.01)
    page.get_by_label("against").select_option("title")
    assert len({x for x, _ in dots()}) == 1
    assert (page.title(), page.locator("b").count(), events) == ("Runs", 0, ["request"])
