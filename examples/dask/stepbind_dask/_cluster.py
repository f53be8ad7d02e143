"""Preparing a cluster for a store, and placing work where a part lives."""

import os
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from distributed import Client, Future, Worker

from ._program import StepbindError, StrPath, absolute, ask_here, program_path
from ._worker import Site, is_vineyard, resource_of


def _leave_mark(folder: str, dask_worker: Worker) -> None:
    os.makedirs(folder, exist_ok=True)
    Path(folder, str(dask_worker.id)).touch()


def _count_marks(folder: str) -> int:
    return len(os.listdir(folder)) if os.path.isdir(folder) else -1


def _resources(dask_worker: Worker) -> list[str]:
    return list(dask_worker.state.total_resources)


class Cluster:
    def __init__(self, binary: StrPath, client: Client, store: StrPath) -> None:
        self.binary = program_path(binary)
        self.client = client
        self.store = absolute(store)
        client.wait_for_workers(1)
        if not is_vineyard(self.store):
            self._check_shared_folder()
        client.register_plugin(Site(self.binary, self.store))
        self.offered: set[str] = set()
        self.refresh()

    def refresh(self) -> None:
        """Learns which resources, and so which locations, the workers have now."""
        answers = self.client.run(_resources, on_error="ignore")
        self.offered = {name for names in answers.values() for name in names}

    def resources_for(self, location: str, wanted: dict[str, float]) -> dict[str, float]:
        """Only those that a worker offers: Dask would wait for any other for ever."""
        wanted = {**wanted, resource_of(self.store, location): 1}
        return {name: count for name, count in wanted.items() if count and name in self.offered}

    def submit(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Future:
        return self.client.submit(function, *arguments, pure=False, **options)

    def ask(self, command: str, *arguments: str) -> Future:
        """Runs `task COMMAND` on a worker, since the client may have no way to the store."""
        return self.submit(ask_here, self.binary, self.store, command, *arguments, priority=1)

    def _check_shared_folder(self) -> None:
        folder = os.path.join(self.store, f".probe-{uuid.uuid4().hex}")
        try:
            workers = list(self.client.run(_leave_mark, folder))
            seen = self.client.run(_count_marks, folder, workers=workers)
        finally:
            self.client.run(shutil.rmtree, folder, True)
        if any(count < len(workers) for count in seen.values()):
            raise StepbindError(
                f"the workers do not all see the same {self.store}; a directory store needs a "
                "shared file system. Without one, use a vineyard:// store",
                exit_code=2,
            )
