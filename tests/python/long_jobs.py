"""For the tests of programs/long_jobs.cpp."""

import json
from pathlib import Path

from support import LONG_JOBS, run

EPOCHS = [f"epoch{i}" for i in range(4)]


def checkpoints():
    return [path.parent for path in Path("s/.stepbind/checkpoints").glob("*/*/_checkpoint.json")]


def trained(store="s"):
    """The bytes of every output of `train`."""
    names = ["weights.npy", "journal.txt", "rows.json"]
    files = [*(Path(store, name) for name in names), *sorted(Path(store).glob("parts.*/*.npy"))]
    return [file.read_bytes() for file in files]


def records(store="s"):
    return json.loads(run(LONG_JOBS, "runs", "--json", "--store", store).stdout)


def give_texts(*texts):
    Path("s/texts.json").write_text(json.dumps(texts))
    Path("s/weights.json").write_text("[1]")
