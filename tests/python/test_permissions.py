"""A private file stays private when it is copied or replaced."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from owning import BOTH, do, mode, write
from support import OWNERSHIP, run


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes_of_copies(name):
    """Of each file of that name, in the store and the caches too."""
    files = [path for path in Path().rglob(name) if path.is_file() and path.parts[0] != "in"]
    return {mode(path) for path in files}


@pytest.mark.parametrize("flags", [["pass"], ["passing"], ["passing", "--cache", "shared"]])
@pytest.mark.parametrize("permissions", [0o600, 0o750, 0o444])
def test_a_copy_keeps_the_permissions_of_its_source(flags, permissions):
    write("in/key.pem", "key", permissions)
    do(*flags, "--x", "in/key.pem")
    shutil.rmtree("s/.stepbind/values", ignore_errors=True)
    do(*flags, "--x", "in/key.pem", "--out", "y=y.pem")
    assert modes_of_copies("y.pem") == {permissions}


@pytest.mark.parametrize("name", ["pass_folder", "passing_folder"])
def test_a_copied_folder_keeps_its_permissions_and_those_of_its_files(name):
    write("in/private/key.pem", "key", 0o600)
    os.chmod("in/private", 0o700)
    do(name, "--x", "in")
    assert (modes_of_copies("key.pem"), mode("s/y/private")) == ({0o600}, 0o700)


@BOTH
def test_a_replacement_keeps_the_permissions_of_what_it_replaces(maker):
    wanted = {"s/total.json": 0o600, "s/large.npy": 0o664, "s/tree": 0o700, "s/tree/a": 0o640}
    do(maker)
    for path, permissions in wanted.items():
        os.chmod(path, permissions)
    for n in (3, 5, 1):
        do(maker, "--n", n)
        assert {path: mode(path) for path in wanted} == wanted
    assert {mode(path) for path in Path("s").rglob("total.json") if "names" not in path.parts} == {
        0o600
    }


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
@pytest.mark.parametrize("permissions", [0o600, 0o755])
def test_out_keeps_the_permissions_of_a_users_file(flags, permissions):
    write("mine.json", "mine", permissions)
    do("make", "--out", "total=mine.json", *flags)
    assert mode("mine.json") == permissions


def test_a_private_copy_stays_private_where_it_replaces_a_public_file():
    write("public.pem")
    write("in/key.pem", "key", 0o600)
    for flags in ([], ["--out", "y=y.pem"]):
        do("pass", "--x", "public.pem", *flags)
        do("pass", "--x", "in/key.pem", *flags)
    assert modes_of_copies("y.pem") == {0o600}


def test_a_result_that_is_made_again_keeps_its_permissions_in_a_shared_cache():
    do("making", "--cache", "shared")
    (kept,) = Path("shared").rglob("large.npy")
    kept.chmod(0o600)
    do("making", "--cache", "shared", "--force")
    assert (mode(kept), np.load(kept)[0]) == (0o600, 1)


@pytest.mark.parametrize("flags", [[], ["--force"], ["--store", "t"], ["--out", "y=y.pem"]])
def test_a_result_that_is_a_copy_becomes_private_when_its_source_does(flags):
    def attempt(*more):
        store = [] if "--store" in more else ["--store", "s"]
        words = ["run", "passing", "--x", "in/key.pem", "--cache", "in/cache", *store, *more]
        return run(OWNERSHIP, *words).stdout.split()[-1]

    write("in/key.pem", "key")
    attempt()
    os.chmod("in/key.pem", 0o600)
    assert mode(attempt(*flags)) == 0o600
    assert 0o600 in {mode(path) for path in Path("in/cache").rglob("y.pem")}


def test_a_published_copy_of_a_maps_result_becomes_private_when_its_source_does():
    write("in/key.pem", "key")
    do("passing_each", "--x", "in")
    shutil.copy("s/y.parts/key.pem", "copy")
    os.replace("copy", "s/y.parts/key.pem")
    os.chmod("in/key.pem", 0o600)
    do("passing_each", "--x", "in")
    assert mode("s/y.parts/key.pem") == 0o600
