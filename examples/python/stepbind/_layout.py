"""A directory store's files, its lock and its commits, as the C++ side has them in
`runtime/store/directory_layout.hpp` and `directory_commit.hpp`."""

import contextlib
import errno
import fcntl
import json
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ._errors import Misfit
from ._names import short_stem_of, stem_of
from ._ownership import Note, fingerprint_of, inherit_permissions, is_unsupported, status_of
from ._workspace import RETIRED, Workspace, remove, sweep, unique_name

VERSION = b"1\n"
# The extensions in the C++ table of formats. A second file with one of them is a conflict.
EXTENSIONS = (
    *("json", "jsonl", "ndjson", "csv", "tsv", "txt", "npy", "npz", "dillpkl", "pkl", "pickle"),
    *("parquet", "arrow", "feather", "bundle", "parts", "gz", "zip", "xlsx", "xls"),
    *("pdpkl", "joblib", "pyfn", "bst", "dmatrix", "pt", "keras", "tfkeras"),
)


def check_key(key: str) -> str:
    if any(not part or part.startswith(".") or "\0" in part for part in key.split("/")):
        raise Misfit(f"{key!r} is not a name in a store")
    return key


def _is_folder(path: Path) -> bool:
    return (status := status_of(path)) is not None and stat.S_ISDIR(status.st_mode)


def _names_in(folder: Path) -> list[str]:
    return sorted(os.listdir(folder)) if folder.is_dir() else []


def _target_name(key: str, staged: Path) -> str:
    return key.rpartition("/")[2] + "".join(staged.name.partition(".")[1:])


def _require_folder_renames(space: Workspace) -> None:
    (probe := space.path / "probe").mkdir()
    (probe / "file").touch()
    try:
        probe.rename(space.path / "probed")
    except OSError as cause:  # gcsfuse says EMFILE, and overlayfs EXDEV.
        if is_unsupported(cause) or cause.errno in (errno.EMFILE, errno.EXDEV, errno.EACCES):
            raise Misfit(
                "the store's file system cannot rename folders, so nothing was changed; keep the "
                "store elsewhere"
            ) from None
        raise


class Layout:
    def __init__(self, root: Path, durable: bool = True) -> None:
        self.root = root
        self.durable = durable
        self.own = root / ".stepbind"
        self.staging = self.own / "staging"
        self.record = self.own / "commit.json"

    def names(self) -> list[str]:
        return sorted({short_stem_of(name) for name in _names_in(self.root) if name[0] != "."})

    def locate(self, key: str) -> Path | None:
        """The caller holds the lock. An unfinished commit has been decided, so its values count."""
        unfinished = self._staged()
        if key in unfinished and ((staged := unfinished[key]) is None or status_of(staged)):
            return staged
        files = self._files_of(key) or self._any_files_of(key)
        if len(files) > 1:
            raise Misfit(f"{files[0]!r} and {files[1]!r} have one name; remove the older one")
        return self._folder_of(key) / files[0] if files else None

    def type_of(self, key: str, path: Path) -> dict[str, Any] | None:
        """What was recorded with the value at `path`."""
        return None if "/" in key else self._note_of(key).type_of(path)

    def is_from_earlier_release(self, key: str, path: Path) -> bool:
        """Releases before 0.3.0 left no note, and only the name shows that a file is theirs."""
        return self._recorded_file(key) == path.name and not self._note_of(key).path.exists()

    @contextlib.contextmanager
    def reading(self) -> Iterator[bool]:
        """Gives False for a folder that has no lock, since stepbind has never written to it."""
        if not (self.own / "version").exists():
            yield False
            return
        with open(self.own / "version", "rb", buffering=0) as version:
            fcntl.flock(version, fcntl.LOCK_SH)
            self._check_version(version.fileno())
            if self.record.exists():
                fcntl.flock(version, fcntl.LOCK_UN)
                with contextlib.suppress(OSError), self.writing():  # It may be read-only.
                    pass
                fcntl.flock(version, fcntl.LOCK_SH)
            yield True

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Creates the store if need be, and finishes any commit that was interrupted."""
        self._make_folders(self.own)
        with open(
            os.open(self.own / "version", os.O_RDWR | os.O_CREAT, 0o666), "r+b", 0
        ) as version:
            fcntl.flock(version, fcntl.LOCK_EX)
            if not self._check_version(version.fileno()):
                version.write(VERSION)
                version.truncate()
                self._sync(self.own / "version")
            self._make_folders(self.staging)
            if self.record.exists():
                Layout(self.root)._complete_commit()
            sweep(self.staging)
            yield

    def commit(
        self, space: Workspace, key: str, staged: Path, described: dict[str, Any] | None
    ) -> None:
        """Renaming the record into place decides it. Whoever next has the lock completes it."""
        target = self.root / _target_name(key, staged)
        old = target if status_of(target) else self.root / (self._recorded_file(key) or target.name)
        inherit_permissions(staged, old, space.usual_mode())
        draft = space.path / "commit.json"
        draft.write_text(json.dumps({"workspace": space.path.name, "values": {key: staged.name}}))
        self._sync(*space.path.rglob("*"), space.path, self.staging)
        fingerprint = fingerprint_of(staged, is_new=True)
        with self.writing():
            # A refused rename cannot be undone once the commit is decided.
            if folders := [*filter(_is_folder, [staged, *self._in_the_way(key, target)])]:
                _require_folder_renames(space)
            for folder in folders:
                if not os.access(folder, os.W_OK):
                    raise Misfit(f"{folder} is in the way, and is read-only; move it away")
            self._note_of(key).write(target, fingerprint, described)
            space.keep(True)
            try:
                draft.rename(self.record)
                self._complete_commit()
            finally:
                space.keep(self.record.exists())
            sweep(self.staging)

    def _check_version(self, file: int) -> bool:
        found = os.pread(file, 32, 0)
        number = found.partition(b"\n")[0].strip()
        if number.isdigit() and number != VERSION.strip():
            raise Misfit(f"the store has format version {int(number)}; upgrade stepbind")
        return found == VERSION

    def _sync(self, *paths: Path) -> None:
        for path in paths if self.durable else ():
            file = os.open(path, os.O_RDONLY)
            try:
                os.fsync(file)
            finally:
                os.close(file)

    def _make_folders(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make_folders(folder.parent)
            folder.mkdir(exist_ok=True)
            self._sync(folder.parent)

    def _folder_of(self, key: str) -> Path:
        return (self.own / "values" / key).parent if "/" in key else self.root

    def _recorded_file(self, key: str) -> str:
        note, link = self.own / "names" / f"{key}.txt", self.own / "names" / key
        if "/" not in key and note.is_file():
            return Path(os.fsdecode(note.read_bytes())).name
        return link.readlink().name if "/" not in key and link.is_symlink() else ""

    def _files_of(self, key: str) -> list[str]:
        folder, stem = self._folder_of(key), key.rpartition("/")[2]
        recorded = self._recorded_file(key)
        if short_stem_of(recorded) == stem and status_of(folder / recorded):
            names = dict.fromkeys([recorded, *(f"{stem}.{usual}" for usual in EXTENSIONS)])
            return [name for name in names if status_of(folder / name)]
        return [
            name
            for name in _names_in(folder)
            if stem_of(name) == stem or ("/" in key and short_stem_of(name) == stem)
        ]

    def _any_files_of(self, key: str) -> list[str]:
        stem = key.rpartition("/")[2]
        return [name for name in _names_in(self._folder_of(key)) if short_stem_of(name) == stem]

    def _in_the_way(self, key: str, target: Path) -> list[Path]:
        files = dict.fromkeys([*(target.parent / name for name in self._files_of(key)), target])
        return [file for file in files if status_of(file)]

    def _note_of(self, key: str) -> Note:
        return Note(self.own / "names" / f"{key}.json")

    def _is_own(self, key: str, path: Path, is_being_replaced: bool) -> bool:
        """Whether it may be destroyed. Only stepbind writes between tasks."""
        return "/" in key or self._note_of(key).vouches_for(path, is_being_replaced)

    def _staged(self) -> dict[str, Path | None]:
        """What an unfinished commit does to each key. None removes its value."""
        if not self.record.exists():
            return {}
        record = json.loads(self.record.read_bytes())
        for name in (record["workspace"], *filter(None, record["values"].values())):
            if "/" in check_key(name):
                raise Misfit(f"{self.record} names {name!r}, which is not a file's name")
        space = self.staging / record["workspace"]
        return {check_key(key): file and space / file for key, file in record["values"].items()}

    def _complete_commit(self) -> None:
        self._sync(self.own)
        staged_values = self._staged()
        for key, staged in staged_values.items():
            if staged is None:
                self._remove_value(key)
            else:
                self._move_in(key, staged)
        self._sync(*{self._folder_of(key) for key in staged_values})
        self.record.unlink()

    def _move_in(self, key: str, staged: Path) -> None:
        target = self._folder_of(key) / _target_name(key, staged)
        if fresh := status_of(staged):
            self._make_folders(target.parent)
            for old in self._in_the_way(key, target):
                is_own = os.path.samestat(fresh, old.lstat()) or self._is_own(key, old, True)
                if not is_own or old != target or _is_folder(staged) or _is_folder(old):
                    self._clear_away(old, is_own)
            staged.rename(target)
        if "/" not in key:
            self._record_name(key, target.name)

    def _remove_value(self, key: str) -> None:
        for old in (self._folder_of(key) / name for name in self._any_files_of(key)):
            self._clear_away(old, self._is_own(key, old, False))
        for suffix in (".txt", ".json", "") if "/" not in key else ():
            remove(self.own / "names" / f"{key}{suffix}")

    def _clear_away(self, old: Path, is_own: bool) -> None:
        if not is_own:
            self._make_folders(self.own / "displaced")
            aside = self.own / "displaced" / unique_name()
            aside.mkdir(stat.S_IMODE(old.parent.stat().st_mode) | stat.S_IRWXU)
            self._sync(aside.parent)
            old.rename(aside / old.name)
            self._sync(aside)
            notice = f"{old.name} has the name of a value, and was moved to {aside}"
            print(f"{notice}, since it is not as stepbind wrote it", file=sys.stderr)
        elif _is_folder(old):  # It is only set aside, since someone may be reading it.
            old.rename(self.staging / (unique_name() + RETIRED))
        else:
            old.unlink()

    def _record_name(self, key: str, file: str) -> None:
        """The record is only a shortcut, so failing to keep it fails nothing."""
        names = self.own / "names"
        with contextlib.suppress(OSError):
            if self._recorded_file(key) == file and (names / f"{key}.txt").exists():
                return
            names.mkdir(exist_ok=True)
            (names / f"{key}.txt").unlink(missing_ok=True)
            (names / f"{key}.txt").write_bytes(os.fsencode(file))
            (names / key).unlink(missing_ok=True)
