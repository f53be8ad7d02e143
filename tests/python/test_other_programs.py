"""A result serves neither another program nor another build of a library."""

import shutil
from pathlib import Path

import pytest
import stepbind
from support import STALE, run, stored, unsanitized, why


@pytest.mark.parametrize(("name", "is_shared"), [("rate", False), ("shared_rate", True)])
@pytest.mark.parametrize("store", ["s", "another"])
def test_two_programs_share_a_versions_results_only_if_they_ask_to(
    name, is_shared, store, monkeypatch
):
    monkeypatch.delenv("SITE", raising=False)
    other = shutil.copy(STALE, "./other")
    Path("config.txt").write_text("one")
    why(name, "--cache", "cache")
    Path("config.txt").write_text("two")
    for _ in range(2):
        run(other, "run", name, "--store", store, "--cache", "cache")
        assert stepbind.load(store, "text") == ("onenowhere" if is_shared else "twonowhere")
    assert why(name, "--cache", "cache") is None
    assert stored("text") == "onenowhere"


@unsanitized
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_library_that_is_found_in_the_working_folder_counts(build_id):
    variables = {"LD_LIBRARY_PATH": ":", "LD_PRELOAD": "libnear.so"}
    for number in (1, 2):
        flags = ["-shared", f"-Wl,--build-id={build_id}", "-xc", "-", "-o", "libnear.so"]
        run("gcc", *flags, input=f"int number = {number};")
        reason = why("path", env=variables)
    assert reason == "the library `libnear.so` changed"
    assert why("path", env=variables) is None
