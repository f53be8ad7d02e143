"""Whose file it is, and the permissions of one that replaces another. The C++ side has the same in
`runtime/store/ownership.hpp`, `fingerprint.hpp` and `runtime/os/permissions.hpp`."""

import contextlib
import errno
import json
import os
import re
import stat
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ._errors import Misfit

_COST_OF_OPENING = 1 << 10
_MOST_READ = 256 << 10
_CLOCK_TICK = 0.01  # Files get their times from a clock that may be this many seconds behind.
_ACCESS_LIST = "system.posix_acl_access"
_UNSUPPORTED = (errno.ENOTSUP, errno.ENOSYS, errno.EINVAL, errno.EPERM, errno.ENOLCK, errno.ENODEV)


def is_unsupported(cause: OSError) -> bool:
    return cause.errno in _UNSUPPORTED


def status_of(path: Path) -> os.stat_result | None:
    """Of a link, and not of what it leads to. None only if nothing is there."""
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _entries(root: Path, below: str = "") -> Iterator[tuple[str, os.stat_result]]:
    if (status := status_of(Path(f"{root}{below}"))) is None:
        return
    yield below, status
    if stat.S_ISDIR(status.st_mode):
        for name in sorted(os.listdir(f"{root}{below}"), key=os.fsencode):
            yield from _entries(root, f"{below}/{name}")


def fingerprint_of(path: Path, is_new: bool = False) -> str:
    """With `is_new`, it waits until a further write would give the files a later time."""
    left, size, checksum = _MOST_READ, 0, 0
    for below, status in _entries(path):
        file, content = Path(f"{path}{below}"), b""
        if not stat.S_ISREG(status.st_mode):
            link = os.readlink(file) if stat.S_ISLNK(status.st_mode) else ""
            line = "/" if stat.S_ISDIR(status.st_mode) else f" > {link}"
        elif status.st_size + _COST_OF_OPENING > left:
            line = f" {status.st_size} {status.st_ino} {status.st_mtime_ns}"
            if is_new and 0 < (wait := status.st_mtime + _CLOCK_TICK - time.time()) < 1:
                time.sleep(wait)
        else:
            line, content = f" {status.st_size}", file.read_bytes()
            left -= status.st_size + _COST_OF_OPENING
        size += status.st_size if stat.S_ISREG(status.st_mode) else 0
        checksum = zlib.crc32(os.fsencode(f"{below}{line}\n") + content, checksum)
    return f"{size}-{checksum}"


class Note:
    """What stepbind knows of the file that it last saved under a name, and of the one before."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            tree = json.loads(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError, PermissionError, ValueError):
            tree = None
        self.latest: dict[str, Any] = tree if isinstance(tree, dict) else {}
        previous = self.latest.pop("previous", None)
        self.previous: dict[str, Any] = previous if isinstance(previous, dict) else {}

    def vouches_for(self, path: Path, is_being_replaced: bool) -> bool:
        """Whether stepbind wrote what is at `path`, and nobody has changed it since. During the
        commit that this note is for, only the previous file can be ours, and it needs no inode."""
        entry = self.previous if is_being_replaced else self._entry_for(path)
        if entry is None or entry.get("file") != path.name:
            return False
        try:
            return entry.get("fingerprint") == fingerprint_of(path)
        except PermissionError:
            return False

    def type_of(self, path: Path) -> dict[str, Any] | None:
        """The type that was recorded for what is at `path`, unless that has changed."""
        entry = self._entry_for(path) or self.latest
        described: dict[str, Any] | None = entry.get("type")
        if not described or Path(str(entry.get("file"))).suffix != path.suffix:
            return None
        recorded, found = str(entry.get("fingerprint")), fingerprint_of(path)
        # A copy of a store changes the inodes and times by which large values are known.
        size = found.partition("-")[0]
        is_large = int(size) + _COST_OF_OPENING * len([*_entries(path)]) > _MOST_READ
        if found == recorded or (is_large and recorded.startswith(f"{size}-")):
            return described
        if re.search(r'"header": false|"decimal": ","', json.dumps(described)):
            raise Misfit(
                f"{path.name} has changed since it was saved with no header or decimal commas; "
                "give the path from stepbind.locate to pandas.read_csv, with those options"
            )
        return None

    def write(self, target: Path, fingerprint: str, described: dict[str, Any] | None) -> None:
        """Before the file moves to `target`. A note that is lost only has a file displaced."""
        tree: dict[str, Any] = {"file": target.name, "fingerprint": fingerprint, "type": described}
        for entry in (self.latest, self.previous):
            file = target.parent / str(entry.get("file"))
            if self._entry_for(file) is entry:
                tree["previous"] = entry | {"inode": str(file.lstat().st_ino)}
        if other := status_of(target):  # It is not the new file, even with the same content.
            tree["not_inode"] = str(other.st_ino)
        with contextlib.suppress(OSError):
            self.path.parent.mkdir(exist_ok=True)
            # It is never empty meanwhile.
            with open(os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as note:
                note.write(json.dumps(tree).encode().ljust(os.fstat(note.fileno()).st_size))

    def _entry_for(self, path: Path) -> dict[str, Any] | None:
        if (status := status_of(path)) is None:
            return None
        previous = (self.previous.get("file"), self.previous.get("inode"))
        if previous == (path.name, str(status.st_ino)):
            return self.previous
        is_other = self.latest.get("not_inode") == str(status.st_ino)
        return self.latest if self.latest.get("file") == path.name and not is_other else None


def _group_as_others(mode: int) -> int:
    return mode & (~0o070 | (mode & 0o007) << 3)


def _access_list_of(path: Path) -> bytes:
    try:
        return os.getxattr(path, _ACCESS_LIST)
    except (OSError, AttributeError):  # macOS has no such call.
        return b""


def mode_for_a_copy(source: Path) -> int:
    """With an access list, the group's bits are the most that anyone on it may do."""
    mode = source.stat().st_mode & 0o777
    return _group_as_others(mode) if _access_list_of(source) else mode


def _mode_for(fresh: int, old: int, usual: int) -> int:
    withheld = usual & ~fresh  # A copy of a private file stays private, whatever it replaces.
    access = old & 0o666 & ~withheld | stat.S_IRUSR
    readers, had = (access & 0o444) >> 2, old & 0o111 & ~((withheld & 0o444) >> 2)
    if stat.S_ISDIR(fresh):
        return access | (had if stat.S_ISDIR(old) else readers) | 0o700 | fresh & stat.S_ISGID
    if not fresh & 0o111:
        return access
    return access | (had if stat.S_ISREG(old) and had else readers)


def inherit_permissions(fresh: Path, old: Path, usual: int) -> None:
    """Gives `fresh`, and each file in it, the group and the permissions of its counterpart at
    `old`. `usual` is the mode that a new file gets here by default."""
    for below, status in _entries(fresh):
        before = status_of(Path(f"{old}{below}"))
        if before is None or not (stat.S_ISREG(before.st_mode) or stat.S_ISDIR(before.st_mode)):
            continue
        mode = _mode_for(status.st_mode, before.st_mode, usual)
        listed = _access_list_of(Path(f"{old}{below}"))
        try:
            if before.st_gid != status.st_gid:
                os.chown(f"{fresh}{below}", -1, before.st_gid)
            if listed:
                os.setxattr(f"{fresh}{below}", _ACCESS_LIST, listed)
        except OSError:  # What the old group or the list was allowed must not go to another group.
            mode = _group_as_others(mode)
        try:
            if mode != stat.S_IMODE(status.st_mode) or listed:
                os.chmod(f"{fresh}{below}", mode)
        except OSError as cause:
            if not is_unsupported(cause):
                raise
