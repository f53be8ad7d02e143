"""Timing contenders in turn, and printing their medians, ratios and peak memory."""

import contextlib
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from support import BUILD, ROOT, run

HERE = Path(__file__).parent
PROGRAMS = BUILD / "tests/benchmarks"
WORK = PROGRAMS / "workloads"


class Sample(NamedTuple):
    seconds: float
    mib: float
    answer: str

    def __add__(self, other):
        return Sample(self.seconds + other.seconds, max(self.mib, other.mib), other.answer)


def timed(*words):
    """Runs a command whose last two lines are its answer and its seconds."""
    done = run("/usr/bin/time", "--format=%M", *words)
    *lines, seconds = done.stdout.splitlines()
    return Sample(float(seconds), int(done.stderr.splitlines()[-1]) / 1024, (lines or [""])[-1])


def whole(*words, repeats=1):
    """The mean time of a whole process."""
    return timed(PROGRAMS / "yardsticks", "spawn", repeats, *words)


def cpu_time(*words):
    """The user and system time of a command and its children."""
    user, system, peak = run("/usr/bin/time", "--format=%U %S %M", *words).stderr.split()[-3:]
    return Sample(float(user) + float(system), int(peak) / 1024, "")


def peer(*words):
    return timed(os.environ["STEPBIND_PEERS"] + "/bin/python", HERE / "peers.py", *words)


def older_peer(*words):
    """With this environment's pandas 2.2."""
    return timed(sys.executable, HERE / "peers.py", *words)


def release_tree():
    """The sources of release 0.2.0, from this checkout's history."""
    folder = BUILD / "release"
    if not folder.exists():
        run("git", "archive", "--prefix=release/", "-o", BUILD / "release.tar", "15a3014", cwd=ROOT)
        run("tar", "-xf", "release.tar", cwd=BUILD)
    return folder


def build_with_release(source, *linking):
    """With the flags of tests/benchmarks/run."""
    tree, name = release_tree(), Path(source).stem
    tuning = os.environ["STEPBIND_TUNING"].split()
    flags = ["-std=c++20", "-O2", *tuning, "-DNDEBUG", "-DSTEPBIND_COMPILED", *linking]
    sources = [source, "include/stepbind/runtime.cpp"]
    if not (tree / name).exists():
        run("g++", *flags, "-Iinclude", *sources, "-o", name, cwd=tree)
    return tree / name


def ours(name, store, *flags):
    return [WORK, "run", "--no-sync", "--quiet", "--store", store, name, *flags]


def compare(title, contenders, *, rounds=7, before=None, answer=None, warm_up=True):
    """Interleaves the contenders after one round of warming up. Ratios are to the first.

    `answer` finds what a contender computed, if that is not the line that it printed.
    """
    samples = {name: [] for name in contenders}
    answers = set()
    for _ in range(rounds + warm_up):
        for name, contender in contenders.items():
            if before:
                before()
            samples[name].append(contender())
            answers.add(answer(name) if answer else samples[name][-1].answer)
    assert len(answers) == 1, f"{title}: the answers differ: {answers}"
    medians = {
        name: statistics.median(one.seconds for one in taken[-rounds:])
        for name, taken in samples.items()
    }
    print(f"\n{title}")
    for name, median in medians.items():
        peak = max(one.mib for one in samples[name])
        ratio = median / next(iter(medians.values()))
        print(f"  {name:44}{median * 1000:11.2f} ms{ratio:9.2f}x{peak:7.0f} MiB", flush=True)


@contextlib.contextmanager
def folder_on(medium):
    with tempfile.TemporaryDirectory(dir=BUILD if medium == "disk" else "/dev/shm") as path:
        yield Path(path)


def empty(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def not_compared(_):
    return None
