"""A Python step's checkpoints. The program that called the step keeps them, as it does its own.

`runtime/external/python.hpp` answers what this asks.
"""

import contextlib
import fcntl
import os
import pickle
import shutil
import signal
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ._errors import FAILED, Misfit, explaining
from ._imports import Watch


class _Pickler(pickle.Pickler):
    """Takes along the files that the state names in the scratch folder, which the next attempt
    does not have."""

    def __init__(self, file: IO[bytes], scratch: Path, folder: Path) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.scratch, self.folder = scratch, folder

    def persistent_id(self, obj: Any) -> tuple[str, bool] | None:
        """Its place below the scratch folder, and whether it is text."""
        is_text = isinstance(obj, str)
        if not (obj.startswith(f"{self.scratch}/") if is_text else isinstance(obj, Path)):
            return None
        if not (path := Path(os.path.abspath(obj))).is_relative_to(self.scratch):
            return None
        for link in filter(os.path.islink, [path, *path.rglob("*")] if path.is_dir() else [path]):
            if link.resolve().is_relative_to(self.scratch.resolve()):
                raise Misfit(f"the link {link} would come back as a copy; name its target instead")
        inside = path.relative_to(self.scratch)
        (self.folder / inside).parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, self.folder / inside, dirs_exist_ok=True)
        elif path.exists():
            shutil.copy(path, self.folder / inside)
        return os.fspath(inside), is_text


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], scratch: Path) -> None:
        super().__init__(file)
        self.scratch = scratch

    def persistent_load(self, pid: tuple[str, bool]) -> Path | str:
        path = self.scratch / pid[0]
        return os.fspath(path) if pid[1] else path


class Checkpoints:
    def __init__(self, root: Path, script: str, imports: Watch) -> None:
        self.root, self.script, self.imports = root, script, imports
        self.folder = root / "checkpoint"

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """Threads and child processes ask one at a time."""
        with open(self.root / "turn", "w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            try:
                yield
            finally:
                if self.folder.is_symlink():
                    self.folder.unlink()
                shutil.rmtree(self.folder, ignore_errors=True)

    def _ask(self, request: bytes) -> None:
        with open(self.root / "answers", "rb", buffering=0) as answers:
            (self.root / "requests").write_bytes(request)
            answers.read(1)

    def save(self, state: Any) -> None:
        with self._turn():
            self.folder.mkdir()
            with explaining("its checkpoint", FAILED), open(self.folder / "state", "wb") as file:
                _Pickler(file, self.root / "scratch", self.folder / "scratch").dump(state)
            (self.root / "imports").write_bytes(self.imports.report(self.script, str(self.root)))
            (self.folder / "imported").write_bytes(pickle.dumps(self.imports.seen()))
            self._ask(b"s")

    def restore(self, default: Any) -> Any:
        with self._turn():
            self._ask(b"r")
            if not self.folder.exists():
                return default
            # The result depends on these too, though this attempt may never import them.
            self.imports.adopt(pickle.loads((self.folder / "imported").read_bytes()))
            scratch = self.root / "scratch" / uuid.uuid4().hex
            if (self.folder / "scratch").exists():
                shutil.copytree(self.folder / "scratch", scratch)
            with open(self.folder / "state", "rb") as file:
                return _Unpickler(file, scratch).load()


class StopRequest:
    """Notes SIGINT and SIGTERM, once the step has shown that it looks for them."""

    def __init__(self) -> None:
        self.is_listening = self.has_come = False

    def __bool__(self) -> bool:
        if not self.is_listening and threading.current_thread() is threading.main_thread():
            self.is_listening = True
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: setattr(self, "has_come", True))
        return self.has_come
