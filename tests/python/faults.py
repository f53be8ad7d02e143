"""Making each file-system call of a command go wrong in turn, from one state of the store `s`."""

import errno
import shutil
from pathlib import Path

from support import built

FAULTS = ["kill", errno.ENOSPC, errno.EIO, errno.EINTR, "short"]


def injected(**settings):
    return {"LD_PRELOAD": built("tests/libinject.so"), **settings}


def snapshot():
    shutil.rmtree("saved", ignore_errors=True)
    shutil.copytree("s", "saved", symlinks=True)


def restore():
    shutil.rmtree("s")
    shutil.copytree("saved", "s", symlinks=True)


def calls_of(action):
    snapshot()
    action(env=injected(FAULT_LOG="calls"))
    restore()
    return [line.split("\t") for line in Path("calls").read_text().splitlines()]


def each_fault(action, faults_at=lambda call: FAULTS):
    """Yields the outcome of `action` for each call and fault, from the same starting state."""
    for position, call in enumerate(calls_of(action), 1):
        for fault in faults_at(call):
            if fault != "short" or call[0] in ("write", "pread"):
                yield call, fault, action(code=None, env=injected(FAULT_AT=position, FAULT=fault))
                restore()
