"""Preparing a cluster for a store, and placing work where a part lives."""

import logging
import os
import shutil
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from distributed import Client, Future, Scheduler, SchedulerPlugin, Worker

from .._errors import USAGE, StepbindError
from .._store import StrPath
from ._deadlock import guard_the_profiler
from ._program import absolute, ask_here, program_path
from ._worker import Site, is_vineyard, resource_of

SILENT_SECONDS = 10

logger = logging.getLogger("stepbind.dask")


def _leave_mark(folder: str, dask_worker: Worker) -> None:
    os.makedirs(folder, exist_ok=True)
    Path(folder, str(dask_worker.id)).touch()


def _count_marks(folder: str) -> int:
    return len(os.listdir(folder)) if os.path.isdir(folder) else -1


def _resources(dask_worker: Worker) -> dict[str, float]:
    return dict(dask_worker.state.total_resources)


def _covers(has: dict[str, float], wanted: dict[str, float]) -> bool:
    return all(has.get(name, 0) >= count for name, count in wanted.items())


def _loosening_plugin() -> SchedulerPlugin:
    """Dask offers a new worker no waiting task that prefers another, even if that one is gone."""

    # A local class is sent whole, so the scheduler need not have this package.
    class Loosen(SchedulerPlugin):  # type: ignore[misc]
        name = "stepbind-loosen"
        idempotent = True

        def add_worker(self, scheduler: Scheduler, worker: str) -> None:
            for task in scheduler.unrunnable:
                if task.loose_restrictions:
                    task.worker_restrictions = task.host_restrictions = None

    return Loosen()


class Cluster:
    def __init__(self, binary: StrPath, client: Client, store: StrPath) -> None:
        guard_the_profiler()  # The scheduler, or a worker, may be in this process.
        self.binary = program_path(binary)
        self.client = client
        self.store = absolute(store)
        self.wait_for_a_worker()
        if not is_vineyard(self.store):
            self._check_shared_folder()
        client.register_plugin(Site(self.binary, self.store))
        client.register_plugin(_loosening_plugin())
        self.offered: dict[str, dict[str, float]] = {}
        self.refresh()

    def wait_for_a_worker(self) -> None:
        """A cluster may take long to start one, so this only says what it waits for."""
        next_warning = time.monotonic() + SILENT_SECONDS
        while not self.client.nthreads():
            if time.monotonic() >= next_warning:
                logger.warning("waiting for the Dask cluster to get a worker")
                next_warning += 10 * SILENT_SECONDS
            time.sleep(0.1)

    def refresh(self) -> None:
        """Learns which resources, and so which locations, each worker has now."""
        self.offered = self.client.run(_resources, on_error="ignore")

    def workers_at(self, location: str) -> list[str]:
        name = resource_of(self.store, location)
        return [address for address, has in self.offered.items() if name in has]

    def resources_for(self, job: str, location: str, wanted: dict[str, float]) -> dict[str, float]:
        """Only what one worker can give: Dask would wait for anything else for ever."""
        declared = {name for has in self.offered.values() for name in has}
        wanted = {name: count for name, count in wanted.items() if count and name in declared}
        for request in ({**wanted, resource_of(self.store, location): 1}, wanted):
            if not request or any(_covers(has, request) for has in self.offered.values()):
                return request
        most = {name: max(has.get(name, 0) for has in self.offered.values()) for name in wanted}
        raise StepbindError(
            f"task `{job}` asks for {wanted}, and no one worker has that; the most is {most}",
            USAGE,
        )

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
                USAGE,
            )
