"""What the tests share: where things are, and running a program."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STEPBIND_BUILD", ROOT / "build"))
SANITIZED = bool(os.environ.get("STEPBIND_SANITIZED"))
QUICK_COMPILER = ROOT / "tests/tools/quick_compiler.py"
DATA = ROOT.parent / "shared" / "data"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public test files are absent")
unsanitized = pytest.mark.skipif(SANITIZED, reason="a sanitizer changes what this measures")


def built(name):
    """A path in the build folder. One that the suite does not list could be stale, so it fails."""
    listed = os.environ.get("STEPBIND_PROGRAMS")
    if listed is None or str(BUILD / name) in listed.split(":"):
        return BUILD / name
    return BUILD / "not listed for this suite in meson.build" / name


STEPS, PIPELINES, TABLES = (built(f"tests/{name}") for name in ("steps", "pipelines", "tables"))
RESULTS, SHAPES, EXPORTED = (built(f"tests/{name}") for name in ("results", "shapes", "exported"))
DATA_STEPS, ECHOES, FOREIGN = (built(f"tests/{name}") for name in ("data", "echoes", "foreign"))
PENGUINS, STANDARDISE = built("examples/penguins"), built("examples/standardise")
CLOUD_JOBS = built("examples/cloud_jobs")
DECLARATIONS, STALE = built("tests/declarations"), built("tests/stale")
LONG_JOBS, AWKWARD = built("tests/long_jobs"), built("tests/awkward")
OWNERSHIP, SECRETS = built("tests/ownership"), built("tests/secrets")


def environment(changes):
    return {**os.environ, **{key: str(value) for key, value in (changes or {}).items()}}


def checked(done, code):
    assert code is None or done.returncode == code, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def run(*words, code=0, env=None, **options):
    """Runs a command, and checks its exit code unless `code` is None."""
    done = subprocess.run(
        [str(word) for word in words],
        capture_output=True,
        text=True,
        errors="replace",
        env=environment(env),
        check=False,
        **{"timeout": 600, **options},
    )
    return checked(done, code)


def step(program, name, *words, **options):
    """Runs a step or a pipeline on the store `s` in the working directory."""
    return run(program, "run", "--store", "s", "--no-sync", name, *words, **options)


def why(name, *flags, program=STALE, **options):
    """Why the pipeline's first task to run did; None if none ran."""
    log = step(program, name, *flags, **options).stderr
    return log.partition(": running, as ")[2].partition("\n")[0] or None


def rebuilt(program):
    """A copy with the same name and another digest."""
    copy = Path("rebuilt", Path(program).name)
    if not copy.exists():
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(program, copy)
        with copy.open("ab") as file:
            file.write(b"\0")
    return copy


def start(*words, env=None):
    return subprocess.Popen(
        [str(word) for word in words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=environment(env),
    )


def stored(name):
    return json.loads(Path("s", f"{name}.json").read_text())


def result_files(task, name, store="s"):
    """The files of that name among the latest results of PIPELINE/TASK, found by the manual."""
    work = Path(store, ".stepbind")
    _, heading, *jobs = (work / "values" / task / "_keys").read_text().splitlines()
    packs = [work / "results-v2" / pack["where"] for pack in json.loads(heading)["packs"]]
    places = [job.split()[1:3] for job in jobs]
    return [packs[int(pack)] / (slot if slot != "0" else "") / name for pack, slot in places]


def write_files(*names):
    """Each is one byte longer than the one before."""
    for size, name in enumerate(names, start=1):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("x" * size)


def write_scripts():
    """For programs/foreign.cpp: `shift` adds, and `tool` multiplies by 10."""
    Path("helper.py").write_text("EXTRA = 0\n")
    Path("shift.py").write_text(
        "from helper import EXTRA\ndef shift(x, by):\n    return x + by + EXTRA\n"
    )
    Path("tool").write_text('#!/bin/sh\necho $((${1%.0} * 10)) >"$2"\n')
    Path("tool").chmod(0o755)


def penguins_csv():
    return next(Path(os.environ["STEPBIND_PENGUINS"]).rglob("penguins.csv"))


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def state_and_parent(pid):
    state, parent, *_ = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return state, int(parent)


def is_alive(pid):
    try:
        return state_and_parent(pid)[0] != "Z"
    except OSError:
        return False


def peak_mib(*words):
    """The exit code, standard error and peak resident memory of a command.

    GNU time starts it, since a child of Python inherits Python's own peak.
    """
    done = run("/usr/bin/time", "--quiet", "--format=%M", *words, code=None)
    *message, peak = done.stderr.splitlines()
    return done.returncode, "\n".join(message), int(peak) / 1024


class Orders:
    """Tells the steps of programs/pipelines.cpp to misbehave, and sees which of them ran."""

    def __init__(self, folder):
        self.folder = folder

    def give(self, name, order):
        (self.folder / name).write_text(order)

    def withdraw(self, name):
        (self.folder / name).unlink()

    def processes(self, name):
        path = self.folder / f"{name}.ran"
        return [int(pid) for pid in path.read_text().split()] if path.exists() else []

    def take_ran(self):
        """The names that ran since the last call, once for each attempt."""
        names = []
        for path in sorted(self.folder.glob("*.ran")):
            names += [path.stem] * len(self.processes(path.stem))
            path.unlink()
        return names
