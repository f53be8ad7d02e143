"""One set of cases for both writers of a directory store: the C++ one, and the Python package."""

import errno
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import stepbind
from faults import each_fault, injected
from support import ROOT, STEPS, checked, environment, run


@pytest.fixture(scope="module")
def python_server():
    words = [sys.executable, Path(__file__).with_name("python_writer.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, env=environment(injected()), **pipes) as server:
        yield server


@pytest.fixture
def writers(python_server, monkeypatch):
    """Each saves a copy of a file or a folder as `x` in the store `s`."""

    def in_cpp(source, **options):
        return run(STEPS, "task", "put", "--store", "s", "x", source, umask=0o022, **options)

    def in_python(source, code=0, env=None):
        env = {key: str(value) for key, value in (env or {}).items()}
        request = {"folder": os.getcwd(), "source": source, "env": env}
        print(json.dumps(request), file=python_server.stdin, flush=True)
        status = int(python_server.stdout.readline())
        return checked(
            subprocess.CompletedProcess([], status, "", Path("errors").read_text()), code
        )

    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        monkeypatch.chdir(folder)
        for age in ("old", "new"):
            for name in (f"{age}.dat", f"{age}.bin", f"{age}/a"):
                Path(name).parent.mkdir(exist_ok=True)
                Path(name).write_text(age)
        yield {"C++": in_cpp, "Python": in_python}


@pytest.fixture(params=["C++", "Python"])
def save(request, writers):
    return writers[request.param]


def value():
    path = stepbind.locate("s", "x")
    return (path / "a" if path.is_dir() else path).read_text()


def displaced():
    files = Path("s/.stepbind/displaced").rglob("*")
    return sorted(path.read_text() for path in files if path.is_file())


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("old.dat", "new.dat", None),
        ("old.dat", "new.dat", "s/x.dat"),
        ("old.dat", "new", None),
        ("old", "new.bin", "s/x/a"),
    ],
)
def test_a_fault_at_any_call_loses_nothing_of_the_users_and_displaces_nothing_else(
    save, old, new, edited
):
    save(old)
    if edited:
        Path(edited).write_text("own")

    def faults_at(call):
        # The calls that look for a file of each other format are all alike.
        looks = call[0] == "stat" and re.search(r"x\.(?!dat|bin|json$)\w+$", call[1])
        return [] if looks else ["kill", errno.ENOSPC, errno.EIO, "short"]

    seen = []
    for call, fault, done in each_fault(lambda **options: save(new, **options), faults_at):
        seen.append(value())
        assert seen[-1] == "new" or done.returncode != 0, (call, fault)
        stepbind.save("s", "x", 1, sync=False)
        # Without its note, a file of ours may be someone's own.
        is_lost = "/names" in call[1] and fault not in ("kill", "short")
        spared = {"new", "old"} if is_lost else set()
        assert {*displaced()} - spared == ({"own"} if edited else set()), (call, fault)
        assert sorted(os.listdir("s")) == [".stepbind", "x.json"], (call, fault)
    assert {*seen} == {"own" if edited else "old", "new"}
    assert len(seen) > 150


@pytest.mark.parametrize(("old", "new"), [("old", "new.dat"), ("old.dat", "new"), ("old", "new")])
def test_a_file_system_that_cannot_rename_folders_is_refused_and_not_jammed(save, old, new):
    save(old)
    poor = injected(FAULT_REFUSE="rename folder")
    assert "cannot rename folders" in save(new, code=4, env=poor).stderr
    assert not Path("s/.stepbind/commit.json").exists()
    assert value() == "old"


@pytest.mark.parametrize("call", ["link", "chmod"])
def test_a_file_system_that_refuses_a_call_still_holds_a_store(save, call):
    save("old.dat")
    os.chmod("s/x.dat", 0o666)
    save("new.dat", env=injected(FAULT_REFUSE=call))
    assert (value(), displaced()) == ("new", [])


def test_each_writer_recognises_what_the_other_wrote_until_it_is_edited(writers):
    for name in ("é", "Z", *(f"deep/{i}" for i in range(300))):
        Path("old", name).parent.mkdir(exist_ok=True)
        Path("old", name).write_text(name)
    Path("old/large").write_text("." * 300_000)
    for first in writers.values():
        for second in writers.values():
            first("old")
            assert second("old").stderr == ""
    assert displaced() == []
    for count, save in enumerate(writers.values(), 1):
        with open("s/x/large", "r+") as large:
            large.write("own")
        assert ".stepbind/displaced" in save("old").stderr
        assert sum(text.startswith("own") for text in displaced()) == count


def test_a_users_file_of_any_format_is_displaced(save):
    Path("s").mkdir()
    for name in ("x.pt", "x.dat", "x.md"):
        Path("s", name).write_text(name)
    save("new.bin")
    Path("s/x.dat").write_text("later")
    save("new.dat")
    assert displaced() == ["later", "x.dat", "x.md", "x.pt"]


def test_a_second_file_of_any_known_format_is_a_conflict_for_both_readers(writers):
    headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.hpp"))
    known = set(re.findall(r'"(\w+)"', "".join(re.findall(r"extension_list<(.*?)>", headers))))
    assert known == set(stepbind._layout.EXTENSIONS)
    writers["C++"]("old.dat")
    for extension in known:
        (other := Path(f"s/x.{extension}")).touch()
        assert "have one name" in run(STEPS, "show", "--store", "s", "x", code=3).stderr
        with pytest.raises(stepbind.StepbindError, match="have one name"):
            stepbind.load("s", "x")
        other.unlink()


def test_a_removal_that_was_decided_is_finished(save):
    save("old.dat")
    Path("s/y.md").write_text("own")
    Path("s/.stepbind/commit.json").write_text('{"workspace":"w","values":{"x":null,"y":null}}')
    save("new.bin")
    assert (sorted(os.listdir("s")), displaced()) == ([".stepbind", "x.bin"], ["own"])


def test_copies_and_replacements_keep_their_permissions(save):
    def saved(source, path):
        save(source)
        return os.stat(path).st_mode & 0o777

    for path, mode in [("old.dat", 0o640), ("new.dat", 0o644), ("new.bin", 0o600)]:
        os.chmod(path, mode)
    assert saved("old.dat", "s/x.dat") == saved("new.dat", "s/x.dat") == 0o640
    assert saved("old", "s/x") == 0o750
    os.chmod("s/x/a", 0o664)
    assert saved("new", "s/x/a") == 0o664
    assert saved("new.bin", "s/x.bin") == 0o600


def test_a_users_file_is_displaced_even_by_a_copy_of_itself(save):
    Path("s").mkdir()
    Path("s/x.dat").write_text("own")

    def faults_at(call):
        return ["kill"] * (call[0] == "rename")

    for _ in each_fault(lambda **options: save("s/x.dat", **options), faults_at):
        save("new.dat")
        assert displaced() == ["own"]
    save("s/x.dat")
    save("new.dat")
    assert displaced() == ["own"]


def test_an_access_list_never_becomes_the_permission_of_a_group(save):
    # The owner may write, and user 1234 may read. The mask shows as the group's permission.
    entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    listed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    save("old.dat")
    os.setxattr("s/x.dat", "system.posix_acl_access", listed)
    save("new.dat")
    assert os.getxattr("s/x.dat", "system.posix_acl_access") == listed
    shutil.rmtree("s")
    os.setxattr("old.dat", "system.posix_acl_access", listed)
    save("old.dat")
    assert os.stat("s/x.dat").st_mode & 0o777 == 0o600
