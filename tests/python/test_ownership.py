"""stepbind destroys only what it wrote itself, and only if nobody has changed it since."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest
from faults import each_fault, injected
from owning import BOTH, displaced, do, write
from support import OWNERSHIP, result_files, run, stored, unsanitized

SALES = "item,amount\ntea,2\n"


# ---- Inputs


@pytest.mark.parametrize("name", ["clean", "cleaning"])
@pytest.mark.parametrize("given", ["sales.csv", "./s/../sales.csv", "link.csv"])
def test_an_input_that_has_an_outputs_name_is_refused_before_the_step_runs(name, given):
    write("sales.csv", SALES)
    os.symlink("sales.csv", "link.csv")
    words = [OWNERSHIP, "run", "--store", ".", name, "--raw", given]
    refusal = run(*words, code=2).stderr
    assert all(word in refusal for word in (name, "`sales`", "`raw`", "sales.csv", "--overwrite"))
    assert Path("sales.csv").read_text() == SALES
    assert not Path(".stepbind/values").exists()
    run(*words, "--overwrite")
    assert displaced(".") == {"sales.csv": SALES}


@pytest.mark.parametrize("name", ["clean", "cleaning"])
def test_out_replaces_an_input_only_with_overwrite(name):
    write("in.csv", SALES + "\n")
    assert "--overwrite" in do(name, "--raw", "in.csv", "--out", "sales=in.csv", code=2).stderr
    assert Path("in.csv").read_text() == SALES + "\n"
    write("s/raw.csv", SALES + "\n")
    assert "`raw`" in do(name, "--out", "sales=s/raw.csv", code=2).stderr
    do(name, "--raw", "in.csv", "--out", "sales=in.csv", "--overwrite")
    assert Path("in.csv").read_text() == SALES


def test_an_input_inside_an_output_or_around_it_is_protected_even_if_it_is_our_own():
    write("tree/a")
    do("pass_folder", "--x", "tree")
    do("pass", "--x", "s/y/a", code=2)
    do("pass_folder", "--x", "s", code=2)
    do("pass_folder", "--x", "tree", "--out", "y=tree/a", code=2)
    do("pass_folder", "--x", "tree", "--out", "y=copy")
    do("pass", "--x", "copy/a", "--out", "y=copy", code=2)
    assert {Path(path).read_text() for path in ("s/y/a", "tree/a", "copy/a")} == {"mine"}


def test_a_file_of_parameters_and_a_tasks_own_result_are_inputs_too():
    write("s/total.json", '{"n": 2}')
    assert "--params" in do("make", "--params", "s/total.json", code=2).stderr
    do("passing", "--x", "s/total.json")
    assert "`x`" in do("passing", "--x", *result_files("passing/pass", "y.json"), code=2).stderr


def test_a_value_that_is_read_and_written_under_one_name_is_replaced():
    write("s/count.json", "1")
    do("bump")
    do("bump", "--count", "s/count.json")
    assert (stored("count"), displaced()) == (3, {"count.json": "1"})


@pytest.mark.parametrize("flags", [[], ["--best", "s/best.json"]])
def test_a_skipped_output_leaves_the_input_of_its_name(flags):
    write("s/best.json", "1")
    for better, best in [("true", 3), ("false", 3), ("true", 9)]:
        do("improving", "--better", better, *flags)
        assert stored("best") == best
    skipping = json.loads(run(OWNERSHIP, "runs", "--store", "s", "--json").stdout)[1]["id"]
    run(OWNERSHIP, "runs", "restore", skipping, "--store", "s")
    assert stored("best") == 9


# ---- The store


@pytest.mark.parametrize("file", ["model.pt", "model.md", "model.json", "model/weights"])
@pytest.mark.parametrize("n", [1, 2], ids=["made", "skipped"])
def test_a_users_file_with_an_outputs_name_is_displaced_with_a_notice(file, n):
    write(f"s/{file}")
    assert ".stepbind/displaced" in do("making", "--n", n, "--quiet").stderr
    assert displaced() == {Path(file).name: "mine"}
    assert Path("s/model.json").exists() == (n == 1)


@pytest.mark.parametrize("name", ["y.md", "y.nii.gz"])
def test_a_users_file_is_kept_when_an_output_changes_to_its_extension(name):
    write("in/first.txt")
    write(f"in/{name}", "new")
    do("pass", "--x", "in/first.txt")
    write(f"s/{name}")
    do("pass", "--x", f"s/{name}", code=2)
    do("pass", "--x", f"in/{name}")
    assert displaced() == {name: "mine"}


def test_no_file_passes_for_a_skipped_output():
    do("making", "--n", 1)
    write("s/model.md")
    do("making", "--n", 2)
    assert "no value" in run(OWNERSHIP, "show", "--store", "s", "model", code=3).stderr
    assert displaced() == {"model.md": "mine"}


@BOTH
def test_an_edited_output_and_a_file_added_to_a_folder_are_displaced(maker):
    do(maker)
    before = os.stat("s/total.json")
    write("s/total.json", "7\n")
    os.utime("s/total.json", ns=(before.st_atime_ns, before.st_mtime_ns))
    with open("s/large.npy", "r+b") as large:
        large.seek(1000)
        large.write(b"mine")
    write("s/tree/deep/notes.md")
    do(maker, "--n", 3)
    found = displaced()
    assert (found["total.json"], found["notes.md"], stored("total")) == ("7\n", "mine", 3)
    assert "mine" in found["large.npy"]
    assert "0.npy" not in found


@BOTH
def test_unchanged_outputs_are_never_displaced(maker):
    for n in (1, 2, 1, 3):
        assert do(maker, "--n", n, "--quiet").stderr == ""
        do("pass", "--x", "s/large.npy")
        os.chmod("s/large.npy", 0o640)
    assert not Path("s/.stepbind/displaced").exists()


@BOTH
@pytest.mark.parametrize("age", ["copied", "earlier release"])
def test_a_file_that_cannot_be_recognised_is_displaced_once(maker, age):
    do(maker)
    if age == "copied":
        os.rename("s", "original")
        shutil.copytree("original", "s")
    else:
        for note in Path("s/.stepbind/names").glob("*.json"):
            note.unlink()
    assert "large.npy" in do(maker, "--n", 3).stderr
    assert do(maker, "--n", 5, "--quiet").stderr == ""


@BOTH
def test_a_values_type_is_recorded_beside_its_name(maker):
    do(maker)
    described = json.loads(run(OWNERSHIP, "describe", maker).stdout)
    for output in (described["steps"] + described["pipelines"])[0]["outputs"]:
        note = json.loads(Path(f"s/.stepbind/names/{output['name']}.json").read_text())
        assert note["type"] == output["schema"]


@pytest.mark.parametrize("name", ["total.json", "large.npy", "tree/a"])
def test_an_output_that_was_moved_away_shares_nothing_with_the_next(name):
    top, _, inside = name.partition("/")
    do("making")
    os.rename(f"s/{top}", "baseline")
    before = Path("baseline", inside).read_bytes()
    for _ in range(2):  # The second time, only another output needs to be published.
        do("making")
        os.remove("s/model.json")
    with open(f"s/{name}", "r+b") as file:
        file.write(b"x")
    assert Path("baseline", inside).read_bytes() == before


def test_an_output_that_nobody_moved_is_published_without_a_copy():
    for n in (1, 3, 1, 1):
        do("making", "--n", n)
        os.remove("s/model.json")
        assert Path("s/large.npy").samefile(*result_files("making/make", "large.npy"))


def test_a_delivered_file_and_one_that_was_put_share_nothing_with_the_store():
    do("making", "--deliver", "mine")
    write("put.txt")
    run(OWNERSHIP, "task", "put", "--store", "s", "x", "s/../put.txt")
    assert [os.stat(path).st_nlink for path in ("mine/large.npy", "put.txt")] == [1, 1]


@unsanitized
@pytest.mark.parametrize("how", ["run", "restore"])
def test_publishing_with_a_skipped_output_is_all_or_nothing(how):
    do("making", "--n", 2)
    (skipping,) = json.loads(run(OWNERSHIP, "runs", "--store", "s", "--json").stdout)
    do("making", "--n", 1)
    words = ["runs", "restore", skipping["id"], "--no-sync"]
    if how == "run":
        for task in ("make", "triple"):  # The injected library counts as a part of the code.
            do("making", "--n", 2, "--until", task, env=injected())
        words = ["task", "publish", "making", "--n", 2, "--no-sync"]

    def publish(**options):
        return run(OWNERSHIP, *words, "--store", "s", **options)

    seen = set()
    changes = ("rename", "unlink", "link", "write")
    for call, fault, _ in each_fault(
        publish, lambda call: ["kill", errno.ENOSPC] * (call[0] in changes)
    ):
        run(OWNERSHIP, "show", "--store", "s", "total")
        seen.add(state := (stored("total"), Path("s/model.json").exists()))
        assert state in [(1, True), (2, False)], (call, fault)
    assert len(seen) == 2


# ---- --out


@BOTH
@pytest.mark.parametrize("port", ["files", "tree"])
def test_out_replaces_only_a_folder_that_is_as_it_was_written(maker, port):
    for n in (1, 3):
        do(maker, "--n", n, "--out", f"{port}=results")
    write("results/notes.md")
    write("results/.git/HEAD")
    write("other/_manifest.json", "{}")
    os.remove("ran")
    for folder in ("results", "other"):
        refusal = do(maker, "--n", 5, "--out", f"{port}={folder}", code=4).stderr
        assert all(word in refusal for word in (maker, f"`{port}`", folder, "--overwrite"))
    assert Path("results/.git/HEAD").exists()
    assert not Path("ran").exists()
    do(maker, "--n", 5, "--out", f"{port}=results", "--overwrite")
    do(maker, "--n", 7, "--out", f"{port}=results")
    assert not Path("results/notes.md").exists()
    assert displaced() == {}


@pytest.mark.parametrize("refused", [None, pytest.param("setxattr", marks=unsanitized)])
@pytest.mark.parametrize("path", ["out/total.json", "s/total.json", "/dev/shm"])
def test_out_displaces_a_users_file_and_not_its_own(refused, path, tmp_path):
    if path == "/dev/shm":
        path = f"/dev/shm/{tmp_path.name}-{os.getpid()}.json"
    write(path)
    try:
        words = ["--out", f"total={path}", "--quiet"]
        poor = {"env": refused and injected(FAULT_REFUSE=refused)}
        assert ".stepbind/displaced" in do("make", *words, **poor).stderr
        assert do("make", "--n", 2, *words, **poor).stderr == ""
        assert Path(path).read_text() == "2\n"
        do("make", "--n", 3)
    finally:
        os.remove(path)
    assert displaced() == {Path(path).name: "mine"}


def test_out_makes_no_store_and_knows_its_own_files_from_any_folder():
    write("in/a")
    for folder in (".", "s"):
        words = ["--x", Path("in").resolve(), "--out", f"y={Path('out').resolve()}"]
        run(OWNERSHIP, "run", "pass_folder", *words, cwd=folder)
    assert (sorted(os.listdir()), os.listdir("s")) == (["in", "out", "s"], [])


def test_out_is_refused_before_the_step_runs_if_a_users_file_cannot_be_kept():
    write("mine.json")
    outs = [f"--out={port}={port}" for port in ("large", "tree", "files")]
    words = ["run", "make", "--store", "/dev/null/s", "--out=total=mine.json", *outs]
    assert "--overwrite" in run(OWNERSHIP, *words, code=4).stderr
    assert not Path("ran").exists()


@unsanitized
@pytest.mark.parametrize("flags", [[], ["--out", "tree=t"]])
def test_a_file_system_that_cannot_rename_folders_is_refused_before_the_step_runs(flags):
    do("make", *flags, code=4, env=injected(FAULT_REFUSE="rename folder"))
    assert not Path("ran").exists()


def test_out_writes_through_a_link_even_to_nothing():
    os.symlink("target.json", "link.json")
    do("make", "--out", "total=link.json")
    assert (os.readlink("link.json"), Path("target.json").read_text()) == ("target.json", "1\n")


@pytest.mark.parametrize("path", ["mine.json", "link.json"])
def test_a_skipped_task_keeps_a_users_file_at_its_out_path(path):
    do("making", "--n", 1)
    write("mine.json")
    os.symlink("mine.json", "link.json")
    refusal = do("making", "--n", 2, "--out", f"model={path}", code=4).stderr
    assert all(word in refusal for word in ("`model`", "skipped", "--overwrite"))
    assert (Path("link.json").read_text(), stored("total")) == ("mine", 1)
    do("making", "--n", 2, "--out", f"model={path}", "--overwrite")
    assert not Path(path).exists()


def test_a_skipped_task_removes_its_own_file_and_keeps_what_cannot_pass_for_it():
    os.symlink("target.json", "link.json")
    os.symlink("/dev/null", "null.json")
    for n, path in [(1, "link.json"), (2, "link.json"), (2, "link.json"), (2, "null.json")]:
        do("making", "--n", n, "--out", f"model={path}")
    assert sorted(Path().glob("*.json")) == [Path("link.json"), Path("null.json")]


@BOTH
@pytest.mark.parametrize(
    "out",
    [
        "large=s/total.json",
        "large=s/total.npy",
        "total=s/files.parts/t.json",
        "total=s/.stepbind/version",
        "tree=s",
        "tree=.",
    ],
)
def test_out_is_refused_where_it_would_spoil_the_store(maker, out):
    do(maker)
    os.remove("ran")
    assert f"`{out.partition('=')[0]}`" in do(maker, "--out", out, "--overwrite", code=2).stderr
    assert (stored("total"), Path("ran").exists()) == (1, False)


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"])
def test_out_to_standard_output_shares_its_position(path):
    os.symlink("/dev/stdout", "link")
    script = f'{{ echo first; "$0" run make --out total={path}; echo done; }} > f'
    run("sh", "-c", script, OWNERSHIP)
    assert Path("f").read_text() == "first\n1\ndone\n"


def test_two_outputs_may_go_to_one_pipe():
    outs = ["--out=total=/dev/stdout", "--out=model=/dev/stdout"]
    assert do("making", *outs).stdout == "1\n3\n"


# ---- gc


def test_gc_removes_displaced_files_only_when_told_to():
    write("s/total.md")
    do("making")
    for flags in ([], ["--keep-runs", 0, "--max-size", 0]):
        assert "--displaced" in run(OWNERSHIP, "gc", "--store", "s", *flags).stdout
    for flags in (["--dry-run"], ["--older-than", "1h"]):
        run(OWNERSHIP, "gc", "--store", "s", "--displaced", *flags)
    assert displaced() == {"total.md": "mine"}
    assert "total.md" in run(OWNERSHIP, "gc", "--store", "s", "--displaced").stdout
    assert (displaced(), stored("total")) == ({}, 1)


def test_gc_frees_space_on_a_disk_that_has_no_room_for_a_folder():
    script = """mount -t tmpfs -o size=8m,nr_inodes=400 tmpfs s
        for n in 1 3 5; do "$0" run making --store s --n $n >/dev/null; done
        mkdir s/.full; head -c 8m /dev/zero > s/.full/zeros
        i=0; while touch s/.full/$((i += 1)); do :; done
        "$0" gc --store s --keep-runs 1 >/dev/null && df --output=avail s | tail -1"""
    done = run("unshare", "--map-root-user", "--mount", "sh", "-c", script, OWNERSHIP)
    assert int(done.stdout) >= 780


def test_an_empty_argument_hides_no_later_flag():
    write("s/model.json")
    do("making")
    said = run(OWNERSHIP, "gc", "--store", "s", "--displaced", "", "--dry-run", code=2).stderr
    assert "an argument is empty" in said
    assert displaced() == {"model.json": "mine"}
