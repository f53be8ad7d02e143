"""Preloaded into Dask workers. One whose event loop stands still saves every stack, and exits."""

import faulthandler
from pathlib import Path

from tornado.ioloop import PeriodicCallback

PATIENCE_SECONDS = 50


def dask_setup(worker):
    # Beside the worker's own folder, which Dask deletes.
    stacks = Path(f"{worker.local_directory}.stacks").open("w")  # noqa: SIM115

    def postpone():
        # Its thread is not Python's, so it fires even if the interpreter's lock is stuck.
        faulthandler.dump_traceback_later(PATIENCE_SECONDS, file=stacks, exit=True)

    postpone()
    worker.periodic_callbacks["watchdog"] = PeriodicCallback(postpone, 1000)


def take_stacks(folder):
    """What the workers that froze have saved since the last call."""
    found = ""
    for path in Path(folder).rglob("*.stacks"):
        if text := path.read_text():
            found += text
            path.unlink()
    return found
