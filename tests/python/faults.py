"""Making each file-system call of a command go wrong in turn, from one state of the store `s`."""

import errno
import os
import shutil
from pathlib import Path

from support import built

FAULTS = ["kill", errno.ENOSPC, errno.EIO, errno.EINTR, "short"]


def injected(**settings):
    return {"LD_PRELOAD": built("tests/libinject.so"), **settings}


def snapshot():
    """Returns a function that puts the store back. It writes from memory, since a sweep calls it
    thousands of times."""
    paths = sorted(Path("s").rglob("*"))
    folders = [str(path) for path in paths if path.is_dir()]
    files = [(str(path), path.read_bytes(), path.stat()) for path in paths if path.is_file()]
    assert not any(path.is_symlink() for path in paths)

    def restore():
        shutil.rmtree("s")
        for folder in ("s", *folders):
            os.mkdir(folder)
        for name, content, status in files:
            file = os.open(name, os.O_WRONLY | os.O_CREAT, status.st_mode)
            assert os.write(file, content) == len(content)
            os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
            os.close(file)

    return restore


def calls_of(action):
    restore = snapshot()
    action(env=injected(FAULT_LOG="calls"))
    restore()
    return [line.split("\t") for line in Path("calls").read_text().splitlines()]


def each_fault(action, faults_at=lambda call: FAULTS):
    """Yields the outcome of `action` for each call and fault, from the same starting state."""
    restore = snapshot()
    for position, call in enumerate(calls_of(action), 1):
        for fault in faults_at(call):
            if fault != "short" or call[0] in ("write", "pread"):
                yield call, fault, action(code=None, env=injected(FAULT_AT=position, FAULT=fault))
                restore()
