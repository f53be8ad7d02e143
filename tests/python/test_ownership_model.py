"""A user and stepbind take random turns in one folder. Whatever the user wrote is never lost."""

import json
import os
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest
import stepbind
from faults import injected
from support import OWNERSHIP, run

PORTS = {"total": ".json", "large": ".npy", "tree": "", "files": ".parts", "model": ".json"}
NAMES = [*PORTS, "y", "other"]
EXTENSIONS = ["", ".json", ".npy", ".md", ".pt", ".nii.gz", ".parts"]


class World:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.seed = seed
        self.store = self.random.choice(["s", "."])
        self.written = set()  # Each text is unique, and must stay somewhere.
        self.count = 0
        self.outcomes = Counter()
        os.mkdir("out")

    def files(self, *roots):
        """Those that a user would touch."""
        paths = (path for root in roots or ["."] for path in sorted(Path(root).rglob("*")))
        return [
            path
            for path in paths
            if path.is_file() and not any(part.startswith(".") for part in path.parts[:-1])
        ]

    def found(self):
        files = (path for path in Path().rglob("*") if path.is_file())
        # stepbind's own copies do not count, as it may drop them.
        kept = (one for one in files if ".stepbind" not in str(one) or "displaced" in one.parts)
        return {one.read_bytes()[-24:] for one in kept}

    def text(self):
        self.count += 1
        self.written.add(text := f"user {self.seed:04} {self.count:014}".encode())
        return text

    def place(self, extensions=EXTENSIONS):
        folder = self.random.choice([self.store, "out"])
        return Path(folder, self.random.choice(NAMES) + self.random.choice(extensions))

    # ---- The user

    def scatter(self):
        path = self.place()
        if path.is_dir() or self.random.random() < 0.2:
            path /= self.random.choice(["notes.md", ".git", "_manifest.json", "a"])
        if not os.path.lexists(path) and (path.parent.is_dir() or not os.path.lexists(path.parent)):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(self.text())

    def edit(self):
        """In place, at the end. Half the time a small file keeps its date, and a large its size."""
        if not (files := [one for one in self.files() if one.name != "ran"]):
            return
        path = self.random.choice(files)
        before = path.stat()
        with open(path, "r+b") as file:
            self.written.discard(file.read()[-24:])
            file.seek(max(before.st_size - 24, 0))
            file.write(self.text())
        if before.st_size < 1000 and self.random.random() < 0.5:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def move(self):
        source, target = self.place(), self.place()
        if source.exists() and not os.path.lexists(target):
            source.rename(target)

    def link(self):
        source, target = self.place(), self.place()
        if source.exists() and not os.path.lexists(target):
            target.symlink_to(source.absolute())

    def tidy(self):
        """Makes way, so that not every run is refused."""
        for path in Path("out").iterdir():
            self.count += 1
            path.rename(f"kept-{self.count}")

    # ---- stepbind

    def call(self, *words):
        is_killed = self.random.random() < 0.25
        faults = {"FAULT": "kill", "FAULT_AT": self.random.randrange(1, 700)} if is_killed else {}
        done = run(OWNERSHIP, *words, "--store", self.store, code=None, env=injected(**faults))
        self.outcomes[done.returncode] += 1
        return done

    def outs(self, ports):
        chosen = [port for port in ports if self.random.random() < 0.2]
        return [f"--out={port}={self.place([PORTS.get(port, '')])}" for port in chosen]

    def make(self):
        name, ports = self.random.choice([("make", [*PORTS][:-1]), ("making", PORTS)])
        self.call("run", name, "--no-sync", "--n", self.random.randrange(4), *self.outs(ports))

    def copy(self):
        if files := self.files(self.store, "out"):
            name = self.random.choice(["pass", "passing"])
            self.call("run", name, "--no-sync", "--x", self.random.choice(files), *self.outs("y"))

    def restore(self):
        listed = run(OWNERSHIP, "runs", "--json", "--store", self.store).stdout
        if runs := json.loads(listed):
            self.call("runs", "restore", self.random.choice(runs)["id"], "--no-sync")

    def gc(self):
        self.call("gc", "--keep-runs", self.random.randrange(3), "--max-size", "1M")

    def save(self):
        stepbind.save(self.store, self.random.choice(NAMES), self.count, sync=False)


@pytest.mark.parametrize("seed", range(12))
def test_every_byte_that_the_user_wrote_can_still_be_found(seed):
    world = World(seed)
    weights = {"scatter": 5, "edit": 4, "move": 2, "link": 1, "tidy": 1}
    weights |= {"make": 8, "copy": 3, "restore": 2, "gc": 1, "save": 1}
    for turn, action in enumerate(world.random.choices([*weights], [*weights.values()], k=100)):
        getattr(world, action)()
        assert world.written <= world.found(), (turn, action)
    assert world.outcomes[0] > 10
    assert world.outcomes[-9] > 0
    assert len(world.written) > 10

    # The check has teeth: some of it is only among the displaced files.
    shutil.rmtree(Path(world.store, ".stepbind/displaced"))
    assert not world.written <= world.found()
