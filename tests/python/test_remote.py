"""--remote, with the real rclone and a folder as its remote. test_s3.py has a real server."""

import os
import shutil
import socket
from pathlib import Path

import pytest
import stepbind
from study import HISTORY, Person, counting, take_calls, tree, write_notes, write_site
from support import RESULTS, stored

ann, bob = (Person(name, "--remote", "./far") for name in ("ann", "bob"))
CARDS = ("cards", "--notes", "notes")


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    monkeypatch.setenv("RCLONE_CONFIG", "/dev/null")


def archives():
    return sorted(path for path in Path("far").glob("archives-v1/*/*") if path.suffix != ".index")


def test_a_second_store_runs_nothing_in_a_few_calls_and_sends_only_what_it_made(orders):
    env = counting("rclone")
    write_notes(*range(40))
    first = ann.run(*CARDS, env=env)
    assert (len(take_calls("rclone")), len(orders.take_ran())) == (3, 40)
    assert bob("run", *CARDS, "--check").stdout.startswith("caption: cached")
    assert not Path("bob").exists()
    second = bob.run(*CARDS, env=env)
    assert (len(take_calls("rclone")), orders.take_ran(), len(archives())) == (5, [], 1)
    assert tree("bob/cards.parts") == tree("ann/cards.parts")
    assert ann.ids() == bob.ids() == [second, first] and bob.why("cards")["run"] == first

    (whole,) = archives()
    write_notes("new")
    bob.run(*CARDS)
    whole.write_bytes(bytes(whole.stat().st_size))  # Fetching it again would now warn.
    ann.run(*CARDS)
    assert (orders.take_ran(), len(archives())) == (["new"], 2) and "warning" not in ann.done.stderr


def test_a_batchs_results_and_a_sweeps_runs_travel_too(orders):
    Path("xs.json").write_text(str(list(range(250))))
    one, other = (Person(name, "--remote", "./far", program=RESULTS) for name in ("a", "s"))
    one("run", "batched", "--xs", "xs.json", "--sweep", "by=[2,3]")
    assert len(orders.take_ran()) == 500 and len(other.ids()) == 2
    other.run("batched", "--xs", "xs.json", "--by", 3)
    assert (orders.take_ran(), stored("ys")) == ([], [3 * x for x in range(250)])


def test_a_step_that_is_not_pure_runs_again_but_its_run_can_be_restored(orders):
    made = ann.study()
    orders.take_ran()
    bob("runs", "restore", made, "--to", "out")
    assert tree("out/figure.svg") == tree("ann/figure.svg") and not Path("bob").exists()
    bob.study("--resume")
    assert (orders.take_ran(), len(archives())) == (["draw"], 2)


def test_a_step_that_is_never_cached_is_sent_only_by_a_push():
    one = Person("s", "--remote", "./far", program=RESULTS)
    made = one.run("uncached", "--v", 1)
    assert archives() == [] and "with 1 result that" in one("runs", "push", made).stdout


def test_tags_are_pushed_kept_and_removed():
    write_site()
    made = Person("ann").run("shipping", "--folder", "site")
    Person("ann")("runs", "tag", made, "v1")
    assert "with 1 result that" in ann("runs", "push", "v1").stdout
    assert "with 0 results" in ann("runs", "push", "v1").stdout
    assert bob.why("site/bin/go")["tags"] == ["v1"]
    bob("runs", "tag", "v1", "mine")
    ann("runs", "untag", "v1")
    assert bob.runs()[0]["tags"] == ["mine"]

    eve = Person("eve")
    eve("runs", "tag", eve.study(), "mine")
    said = eve.refusal("runs", "push", eve.ids()[0], "--remote", "./far", code=2)
    assert f"is also that of run {made}" in said
    shutil.rmtree("far")
    Person("bob")("runs", "restore", "mine")
    assert tree("bob/site") == tree("site")


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("damage", [flip, Path.unlink, lambda path: os.truncate(path, 40)])
@pytest.mark.parametrize("pattern", ["*.index", "*[0-9]"])
def test_nothing_damaged_is_served_and_the_next_run_mends_it(damage, pattern, orders):
    write_notes("a", "b")
    made = ann.run(*CARDS)
    orders.take_ran()
    damage(next(Path("far/archives-v1").glob(f"*/{pattern}")))
    assert "no longer kept" in bob.refusal("runs", "restore", made)
    bob.run(*CARDS)
    assert orders.take_ran() == ["a", "b"]
    Person("eve", "--remote", "./far").run(*CARDS)
    assert orders.take_ran() == []
    assert tree("eve/cards.parts") == tree("bob/cards.parts") == tree("ann/cards.parts")


def test_a_remote_that_was_emptied_is_filled_again():
    write_notes("a")
    ann.run(*CARDS)
    ann.run(*CARDS)
    shutil.rmtree("far")
    ann.run(*CARDS)
    assert len(archives()) == 1 and len(bob.ids()) == 1


@pytest.mark.parametrize("listens", [False, True], ids=["refusing", "silent"])
def test_a_run_goes_on_without_its_remote_and_a_push_or_a_restore_fails(listens):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listens:
            server.listen(100)
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        eve = Person("eve", "--remote", f":webdav,url='{url}',bearer_token=SECRET-1:x")
        env = counting("rclone") | {"RCLONE_TIMEOUT": "200ms", "RCLONE_LOW_LEVEL_RETRIES": 1}
        made = eve.study(env=env)
        said = eve.done.stderr
        assert "going on without" in said and f"runs push {made}" in said and "SECRET" not in said
        assert Path("eve/figure.svg").exists() and len(take_calls("rclone")) == 1
        for verb in ("push", "restore"):
            assert "the remote :webdav,***:x" in eve("runs", verb, made, env=env, code=3).stderr


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--remote=s3://bucket", "rclone config"),
        ("--remote=lab", "NAME:PATH"),
        ("--cache=lab:bucket", "give --remote"),
        ("--cache=s3://bucket", "give --remote"),
    ],
)
def test_an_address_that_would_mean_something_else_is_refused(flag, message):
    assert message in Person().refusal("runs", flag, code=2)


def test_a_missing_rclone_gets_advice_before_anything_runs(orders):
    ann.study(env={"PATH": "/nowhere"}, code=2)
    assert "apt install rclone" in ann.done.stderr and orders.take_ran() == []


def test_python_passes_the_remote_on(orders):
    one, other = (stepbind.Program(HISTORY, store=name, quiet=True) for name in "ab")
    first = one.run("study", points=[1.0], remote="./far")
    orders.take_ran()
    other.run("study", points=[1.0], remote=Path("far"))
    assert orders.take_ran() == ["draw"]
    local = one.run("study", points=[2.0])
    one.push(local.id, remote=Path("far"))
    assert {first.id, local.id} < set(other.runs(remote="./far")["id"])
    assert other.why("a/figure.svg", remote="./far")["run"] == local.id
