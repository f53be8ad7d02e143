"""Temporary folders that outlive no process. The owner holds a lock on a file beside each, and any
stepbind program may remove a folder whose lock is free."""

import contextlib
import fcntl
import itertools
import os
import shutil
import stat
import tempfile
import threading
import time
import weakref
from pathlib import Path

from ._errors import NOT_STORED, StepbindError

RETIRED = ".retired"


def unique_name() -> str:
    seconds, nanos = divmod(time.time_ns(), 10**9)
    return f"{seconds}-{nanos:09}-{os.getpid()}"


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _release(folder: Path, lock: int, owner: int, kept: list[bool]) -> None:
    if owner == os.getpid() and not kept[0]:
        remove(folder)
        remove(Path(f"{folder}.lock"))
    os.close(lock)


class Workspace:
    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self._owner = os.getpid()
        while not self._try_to_lock(root.absolute() / unique_name()):
            continue
        self.path.mkdir()
        self._kept = [False]
        self._count = itertools.count()
        self.close = weakref.finalize(
            self, _release, self.path, self._lock, self._owner, self._kept
        )

    def _try_to_lock(self, path: Path) -> bool:
        try:
            self._lock = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
        except FileExistsError:
            return False
        self.path = path
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        if not (is_held := self.is_alive()):  # It was taken for abandoned in between.
            os.close(self._lock)
        return is_held

    def is_alive(self) -> bool:
        return self._owner == os.getpid() and os.fstat(self._lock).st_nlink > 0

    def usual_mode(self) -> int:
        """The mode that a new file gets here."""
        return os.fstat(self._lock).st_mode & 0o666

    def keep(self, kept: bool) -> None:
        """While kept, the folder survives its owner, for a recovery to use."""
        self._kept[0] = kept

    def new_folder(self) -> Path:
        (folder := self.path / str(next(self._count))).mkdir(parents=True)
        return folder


def remove_abandoned(root: Path) -> None:
    """Removes what no living process uses."""
    for name in os.listdir(root) if root.is_dir() else []:
        folder = root / name.removesuffix(".lock")
        with contextlib.suppress(OSError):
            if name.endswith(RETIRED):
                guard = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
            else:
                guard = os.open(f"{folder}.lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
            try:
                fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
                remove(folder)
                remove(Path(f"{folder}.lock"))
            finally:
                os.close(guard)


_lasting: dict[Path, Workspace] = {}
_lasting_mutex = threading.Lock()


def new_folder(root: Path | None = None) -> Path:
    """An empty folder that goes when this process ends, in `root` or else under TMPDIR."""
    place = root or Path(tempfile.gettempdir(), f"stepbind-work-{os.geteuid()}")
    with _lasting_mutex:
        if place not in _lasting or not _lasting[place].is_alive():
            if root is None:
                place.mkdir(0o700, exist_ok=True)
                found = place.lstat()  # Others can write to its parent.
                if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
                    raise StepbindError(f"{place} belongs to someone else; set TMPDIR", NOT_STORED)
                remove_abandoned(place)
            _lasting[place] = Workspace(place)
        return _lasting[place].new_folder()
