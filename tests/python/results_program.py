"""Running the program `results`, and giving it inputs."""

import json
import os
from pathlib import Path

import numpy as np
from support import RESULTS, run, start

MIB = 1 << 20


def launch(name, *flags):
    return start(RESULTS, "run", "--store", "s", "--no-sync", "--resume", name, *flags)


def put(path, text):
    """Replaces a file by a rename."""
    Path("draft").write_text(str(text))
    os.replace("draft", path)


def save_parts(folder, values):
    os.mkdir(folder)
    for i, value in enumerate(values):
        np.save(f"{folder}/{i}.npy", np.full(2, float(value)))


def firsts(folder):
    return [np.load(path)[0] for path in sorted(Path(folder).glob("*.npy"))]


def bytes_read(name, *flags):
    """By the runner and all its jobs, less what starting a process takes. Mappings do not count."""
    script = '"$@" >/dev/null && cat /proc/$$/io'
    words = [RESULTS, "run", "--store", "s", "--no-sync", "--quiet", "--resume", name, *flags]
    return int(run("sh", "-c", script, "sh", *words).stdout.split()[1])


def ask(*words, program=RESULTS, **options):
    return json.loads(run(program, "task", *words, "--store", "s", **options).stdout)


def run_jobs(task, *flags):
    for entry in ask("plan", "--no-sync", "--resume", "--task", task, *flags):
        if entry["reason"]:
            run(RESULTS, "task", "run", "--store", "s", input=entry["job"])
