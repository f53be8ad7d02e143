"""--remote against a real S3 server, with Debian's rclone and with a recent one."""

import os
import random
import sys
from pathlib import Path

import pytest
import s3
from daemons import isolate
from study import HISTORY, Person, tree, write_notes, write_site
from support import eventually, is_alive, run, start

CARDS = ("cards", "--notes", "notes")


@pytest.fixture(scope="module", autouse=True)
def server():
    with s3.server():
        yield


@pytest.fixture(params=["debian", "recent"])
def remote(request, tmp_path, monkeypatch):
    if request.param == "recent":
        Path("bin").mkdir()
        Path("bin/rclone").symlink_to(s3.program("rclone"))
        monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    return f"lab:bucket/{tmp_path.name}"


def listed(remote):
    return run("rclone", "lsf", "-R", "--files-only", remote).stdout.split()


def test_a_second_store_runs_nothing_and_lists_the_first_ones_runs(remote, orders):
    ann, bob = Person("ann", "--remote", remote), Person("bob", "--remote", remote)
    write_site()
    write_notes(*range(20))
    made = [ann.run("shipping", "--folder", "site"), ann.run(*CARDS)]
    ann("runs", "tag", made[0], "site")
    orders.take_ran()
    assert [(one["id"], one["tags"]) for one in bob.runs()] == [(made[1], []), (made[0], ["site"])]
    bob.run("shipping", "--folder", "site")
    bob.run(*CARDS)
    assert orders.take_ran() == [] and "warning" not in bob.done.stderr
    assert tree("bob/site") == tree("site") and tree("bob/cards.parts") == tree("ann/cards.parts")
    assert bob.why("bob/cards.parts/7.svg")["run"] == made[1]
    ann("runs", "untag", "site")
    assert not any(one["tags"] for one in bob.runs())


def test_two_stores_push_other_results_for_the_same_keys_at_once(remote):
    Path("xs.json").write_text(str(list(range(50))))
    made = {name: Person(name).run("pure_rolls", "--xs", "xs.json") for name in ("ann", "bob")}
    pushes = [
        start(HISTORY, "runs", "push", id, "--store", name, "--remote", remote)
        for name, id in made.items()
    ]
    assert [("warning" in push.communicate()[1], push.returncode) for push in pushes] == [
        (0, 0)
    ] * 2
    eve = Person("eve", "--remote", remote)
    for name, id in made.items():
        eve("runs", "restore", id)
        assert tree("eve/ys.json") == tree(f"{name}/ys.json")
    eve.run("pure_rolls", "--xs", "xs.json")
    assert "roll: cached" in eve.done.stderr
    assert tree("eve/ys.json") in (tree("ann/ys.json"), tree("bob/ys.json"))


def test_a_push_that_is_killed_half_way_serves_nothing_and_can_be_repeated(remote, orders):
    Path("notes").mkdir()
    for i in range(3):
        Path(f"notes/{i}.txt").write_text(random.randbytes(2_200_000).hex())
    made = Person("ann").run(*CARDS)
    slowly = {"RCLONE_BWLIMIT": "3M", "RCLONE_TRANSFERS": 1}
    with start(
        HISTORY, "runs", "push", made, "--store=ann", "--remote", remote, env=slowly
    ) as push:
        eventually(lambda: any("archives" in name for name in listed(remote)))
        children = Path(f"/proc/{push.pid}/task/{push.pid}/children").read_text().split()
        push.kill()
    eventually(lambda: not any(map(is_alive, children)))
    assert 1 <= sum("archives" in name for name in listed(remote)) < 3

    bob = Person("bob", "--remote", remote)
    assert bob.runs() == [] and "would run 3 of 3" in bob("run", *CARDS, "--dry-run").stdout
    Person("ann", "--remote", remote)("runs", "push", made)
    orders.take_ran()
    bob.run(*CARDS)
    assert orders.take_ran() == [] and tree("bob/cards.parts") == tree("ann/cards.parts")


def test_a_wrong_key_is_reported_and_never_shown(remote):
    wrong = remote.replace("lab:", "lab,secret_access_key=WRONG-KEY:")
    ann = Person("ann", "--remote", wrong)
    made = ann.study()
    said = ann.done.stderr + ann.refusal("runs", "push", made)
    assert "403" in said and "WRONG-KEY" not in said


if __name__ == "__main__":
    isolate()
    sys.exit(pytest.main([__file__, *sys.argv[1:]]))
