"""Random changes, damage, kills and `gc`, before and during runs, never give a wrong result."""

import os
import random
import signal
import threading
import time
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from results_program import launch
from support import RESULTS, run, stored


class Inputs:
    """The inputs of the pipeline `everything`, and every version that each has had."""

    def __init__(self, chance):
        self.chance = chance
        self.now = {"xs": (1, 2), "parts": (3, 4), "note": "n0"}
        self.had = {}
        os.mkdir("s/parts")
        for name in self.now:
            self.write(name, self.now[name], in_place=False)
        self.forget()

    def forget(self):
        self.had = {name: {value} for name, value in self.now.items()}

    def write(self, name, value, in_place):
        # Padding makes a file large enough for its digest to be remembered.
        padding = " " * self.chance.choice([0, 300_000])
        if name == "parts":
            for i, number in enumerate(value):
                if number != self.now[name][i] or not Path(f"s/parts/{i}.npy").exists():
                    np.save("draft.npy", np.full(2, float(number)))
                    self.replace(f"s/parts/{i}.npy", Path("draft.npy").read_bytes(), in_place)
        elif name == "xs":
            self.replace("s/xs.json", f"{list(value)}{padding}".encode(), in_place)
        else:
            self.replace("note.txt", f"{value}\n{padding}".encode(), in_place)
        self.now[name] = value

    def replace(self, path, content, in_place):
        if not in_place or len(content) != os.path.getsize(path):
            Path("draft").write_bytes(content)
            return os.replace("draft", path)
        before = os.stat(path)
        with open(path, "r+b", buffering=0) as file:
            file.write(content[:200])
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return None

    def change(self):
        chance, parts = self.chance, list(self.now["parts"])
        parts[chance.randrange(2)] = chance.randrange(1, 5)
        name, value = chance.choice(
            [
                ("xs", tuple(chance.choices(range(1, 5), k=chance.choice([0, 2, 2, 2, 5])))),
                ("parts", tuple(parts)),
                ("note", f"n{chance.randrange(3)}"),
            ]
        )
        self.had[name].add(value)
        self.write(name, value, in_place=chance.random() < 0.5)

    def summaries(self, by):
        """What a fresh run gives, for each choice of one version of each input."""
        for xs, parts, note in product(*self.had.values()):
            whole = [number for number in parts for _ in range(2)]
            ranks = [sum(y < x for y in xs) for x in xs]
            scaled = [by * number for number in whole]
            yield [[by * x for x in xs], ranks, scaled, whole, f"note.txt: {note}", note]


@pytest.mark.parametrize("seed", range(int(os.environ.get("STEPBIND_MODEL_SEEDS", "3"))))
def test_every_success_is_that_of_a_fresh_run_on_one_version_of_the_inputs(seed):
    chance = random.Random(seed)
    inputs = Inputs(chance)
    shared = ["--cache", "shared"] if seed % 2 else []

    def collect():
        rule = chance.choice([[], ["--keep-runs", "0"], ["--max-size", "0"], ["--max-size", "60K"]])
        run(RESULTS, "gc", "--store", "s", *shared, *rule)

    def damage():
        kept = sorted([*Path("s/.stepbind").glob("[rv][ea]*/**/*"), *Path("shared").rglob("*")])
        if kept := [path for path in kept if path.is_file()]:
            path = chance.choice(kept)
            content = path.read_bytes()
            at = chance.randrange(len(content) + 1)
            changed = content[:at] + content[at:].replace(b"2", b"3", 1)
            path.write_bytes(chance.choice([changed, content[:at]]))

    took, codes = 0.1, []
    for _ in range(60):
        for action in chance.choices([inputs.change, inputs.change, collect, damage], k=2):
            action()
        inputs.forget()
        by = chance.randrange(2, 4)
        during = chance.choices(["change", "change", "gc", "kill"], k=chance.choice([0, 1, 1, 2]))
        began = time.monotonic()
        with launch("everything", "--note", "note.txt", "--by", by, *shared) as runner:
            reader = threading.Thread(target=runner.communicate)
            reader.start()
            for what in during:
                time.sleep(chance.random() * took / 2)
                kill = runner.kill if chance.random() < 0.5 else runner.terminate
                {"change": inputs.change, "gc": collect, "kill": kill}[what]()
            reader.join()
        if not during:
            took = time.monotonic() - began
        allowed = {0} | ({3} if "change" in during else set())
        allowed |= {1, -signal.SIGKILL, -signal.SIGTERM} if "kill" in during else set()
        assert runner.returncode in allowed, during
        if runner.returncode == 0:
            assert stored("summary") in list(inputs.summaries(by)), during
        codes.append(runner.returncode)
    assert 20 < codes.count(0) < len(codes)
