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
from ._workspace import RETIRED, Workspace, remove, remove_abandoned, unique_name

VERSION = b"1\n"
# The extensions in the C++ table of formats. A second file with one of them is a conflict.
EXTENSIONS = (
    *("json", "jsonl", "ndjson", "csv", "tsv", "txt", "npy", "npz", "dillpkl", "pkl", "pickle"),
    *("parquet", "arrow", "feather", "bundle", "parts", "gz", "zip", "xlsx", "xls"),
    *("pdpkl", "joblib", "pyfn", "bst", "dmatrix", "pt", "keras", "tfkeras"),
)


def check_name(name: str) -> str:
    if any(not part or part.startswith(".") or "\0" in part for part in name.split("/")):
        raise Misfit(f"{name!r} is not a name in a store")
    return name


def _is_folder(path: Path) -> bool:
    return (status := status_of(path)) is not None and stat.S_ISDIR(status.st_mode)


def _files_in(folder: Path) -> list[str]:
    return sorted(os.listdir(folder)) if folder.is_dir() else []


def _target_file(name: str, staged: Path) -> str:
    return name.rpartition("/")[2] + "".join(staged.name.partition(".")[1:])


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
        return sorted({short_stem_of(file) for file in _files_in(self.root) if file[0] != "."})

    def locate(self, name: str) -> Path | None:
        """The caller holds the lock. An unfinished commit has been decided, so its values count."""
        unfinished = self._staged()
        if name in unfinished and ((staged := unfinished[name]) is None or status_of(staged)):
            return staged
        files = self._files_of(name) or self._any_files_of(name)
        if len(files) > 1:
            raise Misfit(f"{files[0]!r} and {files[1]!r} have one name; remove the older one")
        return self._folder_of(name) / files[0] if files else None

    def type_of(self, name: str, path: Path) -> dict[str, Any] | None:
        """What was recorded with the value at `path`."""
        return None if "/" in name else self._note_of(name).type_of(path)

    def is_from_earlier_release(self, name: str, path: Path) -> bool:
        """Releases before 0.3.0 left no note, and only the name shows that a file is theirs."""
        return self._recorded_file(name) == path.name and not self._note_of(name).path.exists()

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
            remove_abandoned(self.staging)
            yield

    def commit(
        self, space: Workspace, name: str, staged: Path, described: dict[str, Any] | None
    ) -> None:
        """Renaming the record into place decides it. Whoever next has the lock completes it."""
        target = self.root / _target_file(name, staged)
        old = (
            target if status_of(target) else self.root / (self._recorded_file(name) or target.name)
        )
        inherit_permissions(staged, old, space.usual_mode())
        draft = space.path / "commit.json"
        draft.write_text(json.dumps({"workspace": space.path.name, "values": {name: staged.name}}))
        self._sync(*space.path.rglob("*"), space.path, self.staging)
        fingerprint = fingerprint_of(staged, is_new=True)
        with self.writing():
            # A refused rename cannot be undone once the commit is decided.
            if folders := [*filter(_is_folder, [staged, *self._in_the_way(name, target)])]:
                _require_folder_renames(space)
            for folder in folders:
                if not os.access(folder, os.W_OK):
                    raise Misfit(f"{folder} is in the way, and is read-only; move it away")
            self._note_of(name).write(target, fingerprint, described)
            space.keep(True)
            try:
                draft.rename(self.record)
                self._complete_commit()
            finally:
                space.keep(self.record.exists())
            remove_abandoned(self.staging)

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

    def _folder_of(self, name: str) -> Path:
        return (self.own / "values" / name).parent if "/" in name else self.root

    def _recorded_file(self, name: str) -> str:
        note, link = self.own / "names" / f"{name}.txt", self.own / "names" / name
        if "/" not in name and note.is_file():
            return Path(os.fsdecode(note.read_bytes())).name
        return link.readlink().name if "/" not in name and link.is_symlink() else ""

    def _files_of(self, name: str) -> list[str]:
        folder, stem = self._folder_of(name), name.rpartition("/")[2]
        recorded = self._recorded_file(name)
        if short_stem_of(recorded) == stem and status_of(folder / recorded):
            files = dict.fromkeys([recorded, *(f"{stem}.{usual}" for usual in EXTENSIONS)])
            return [file for file in files if status_of(folder / file)]
        return [
            file
            for file in _files_in(folder)
            if stem_of(file) == stem or ("/" in name and short_stem_of(file) == stem)
        ]

    def _any_files_of(self, name: str) -> list[str]:
        stem = name.rpartition("/")[2]
        return [file for file in _files_in(self._folder_of(name)) if short_stem_of(file) == stem]

    def _in_the_way(self, name: str, target: Path) -> list[Path]:
        paths = dict.fromkeys([*(target.parent / file for file in self._files_of(name)), target])
        return [path for path in paths if status_of(path)]

    def _note_of(self, name: str) -> Note:
        return Note(self.own / "names" / f"{name}.json")

    def _is_own(self, name: str, path: Path, is_being_replaced: bool) -> bool:
        """Whether it may be destroyed. Only stepbind writes between tasks."""
        return "/" in name or self._note_of(name).vouches_for(path, is_being_replaced)

    def _staged(self) -> dict[str, Path | None]:
        """What an unfinished commit does to each name. None removes its value."""
        if not self.record.exists():
            return {}
        record = json.loads(self.record.read_bytes())
        for file in (record["workspace"], *filter(None, record["values"].values())):
            if "/" in check_name(file):
                raise Misfit(f"{self.record} names {file!r}, which is not a file's name")
        space = self.staging / record["workspace"]
        return {check_name(name): file and space / file for name, file in record["values"].items()}

    def _complete_commit(self) -> None:
        self._sync(self.own)
        staged_values = self._staged()
        for name, staged in staged_values.items():
            if staged is None:
                self._remove_value(name)
            else:
                self._move_in(name, staged)
        self._sync(*{self._folder_of(name) for name in staged_values})
        self.record.unlink()

    def _move_in(self, name: str, staged: Path) -> None:
        target = self._folder_of(name) / _target_file(name, staged)
        if fresh := status_of(staged):
            self._make_folders(target.parent)
            for old in self._in_the_way(name, target):
                is_own = os.path.samestat(fresh, old.lstat()) or self._is_own(name, old, True)
                if not is_own or old != target or _is_folder(staged) or _is_folder(old):
                    self._clear_away(old, is_own)
            staged.rename(target)
        if "/" not in name:
            self._record_name(name, target.name)

    def _remove_value(self, name: str) -> None:
        for old in (self._folder_of(name) / file for file in self._any_files_of(name)):
            self._clear_away(old, self._is_own(name, old, False))
        for suffix in (".txt", ".json", "") if "/" not in name else ():
            remove(self.own / "names" / f"{name}{suffix}")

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

    def _record_name(self, name: str, file: str) -> None:
        """The record is only a shortcut, so failing to keep it fails nothing."""
        names = self.own / "names"
        with contextlib.suppress(OSError):
            if self._recorded_file(name) == file and (names / f"{name}.txt").exists():
                return
            names.mkdir(exist_ok=True)
            (names / f"{name}.txt").unlink(missing_ok=True)
            (names / f"{name}.txt").write_bytes(os.fsencode(file))
            (names / name).unlink(missing_ok=True)
