"""A directory store's files, its lock and its commits, as the C++ side has them in
`runtime/store/directory_layout.hpp` and `directory_commit.hpp`."""

import contextlib
import fcntl
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from ._errors import Misfit
from ._names import short_stem_of, stem_of, suffix_of
from ._workspace import RETIRED, Workspace, sweep, unique_name

VERSION = b"1\n"
_USUAL = ("json", "jsonl", "csv", "tsv", "npy", "dillpkl", "pkl", "pdpkl", "parquet", "arrow")
_USUAL_FORMATS = (*_USUAL, "parts", "bundle", "joblib", "bst", "pt")


def check_key(key: str) -> str:
    if any(not part or part.startswith(".") or "\0" in part for part in key.split("/")):
        raise Misfit(f"{key!r} is not a name in a store")
    return key


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _names_in(folder: Path) -> list[str]:
    return sorted(os.listdir(folder)) if folder.is_dir() else []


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
        if (staged := self._staged().get(key)) is not None and os.path.lexists(staged):
            return staged
        files = self._files_of(key) or [
            name for name in _names_in(self.root) if short_stem_of(name) == key
        ]
        if len(files) > 1:
            raise Misfit(f"{files[0]!r} and {files[1]!r} have one name; remove the older one")
        return self._folder_of(key) / files[0] if files else None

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

    def commit(self, space: Workspace, key: str, staged: Path) -> None:
        """Renaming the record into place decides it. Whoever next has the lock completes it."""
        draft = space.path / "commit.json"
        draft.write_text(json.dumps({"workspace": space.path.name, "values": {key: staged.name}}))
        self._sync(*space.path.rglob("*"), space.path, self.staging)
        with self.writing():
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
        if short_stem_of(recorded) == stem and os.path.lexists(folder / recorded):
            names = dict.fromkeys([recorded, *(f"{stem}.{usual}" for usual in _USUAL_FORMATS)])
            return [name for name in names if os.path.lexists(folder / name)]
        return [
            name
            for name in _names_in(folder)
            if stem_of(name) == stem or ("/" in key and short_stem_of(name) == stem)
        ]

    def _staged(self) -> dict[str, Path]:
        if not self.record.exists():
            return {}
        record = json.loads(self.record.read_bytes())
        for name in (record["workspace"], *record["values"].values()):
            if "/" in check_key(name):
                raise Misfit(f"{self.record} names {name!r}, which is not a file's name")
        space = self.staging / record["workspace"]
        return {check_key(key): space / file for key, file in record["values"].items()}

    def _complete_commit(self) -> None:
        self._sync(self.own)
        staged_values = self._staged()
        for key, staged in staged_values.items():
            folder = self._folder_of(key)
            target = folder / (key.rpartition("/")[2] + "".join(staged.name.partition(".")[1:]))
            if os.path.lexists(staged):
                self._make_folders(folder)
                for old in self._files_of(key):
                    if old != target.name or _is_folder(staged) or _is_folder(target):
                        self._clear_away(key, folder / old)
                staged.rename(target)
            if "/" not in key:
                self._record_name(key, target.name)
        self._sync(*{self._folder_of(key) for key in staged_values})
        self.record.unlink()

    def _clear_away(self, key: str, old: Path) -> None:
        """A folder is only set aside, since someone may be reading it."""
        is_usual = suffix_of(old.name)[1:] in _USUAL_FORMATS
        if not ("/" in key or is_usual or old.name == self._recorded_file(key)):
            self._make_folders(aside := self.own / "displaced" / unique_name())
            old.rename(aside / old.name)
            self._sync(aside)
            print(f"{old.name} has the name of a value, and was moved to {aside}", file=sys.stderr)
        elif _is_folder(old):
            old.rename(self.staging / (unique_name() + RETIRED))
        else:
            old.unlink()

    def _record_name(self, key: str, file: str) -> None:
        """The record is only a shortcut, so failing to keep it fails nothing."""
        names = self.own / "names"
        with contextlib.suppress(OSError):
            names.mkdir(exist_ok=True)
            (names / f"{key}.txt").unlink(missing_ok=True)
            (names / f"{key}.txt").write_bytes(os.fsencode(file))
            (names / key).unlink(missing_ok=True)
