"""What runs on a worker: its location, and the child processes of its jobs."""

import hashlib
import json
import os
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from distributed import Status, Worker, WorkerPlugin, get_worker

from .._process import environment, signal_group
from ._deadlock import guard_the_profiler
from ._program import VINEYARD, ask_here, local_store


def site_name(store: str) -> str:
    """All directory stores agree on a worker's location. Each Vineyard cluster has its own."""
    digest = hashlib.sha256(store.encode()).hexdigest()[:8]
    return f"stepbind-{digest if is_vineyard(store) else 'directory'}"


def is_vineyard(store: str) -> bool:
    return store.startswith(VINEYARD)


def resource_of(store: str, location: str) -> str:
    return f"{site_name(store)}/{location}"


def stop(child: subprocess.Popen[bytes]) -> None:
    """The supervisor passes the request on, and kills a step that does not heed it."""
    signal_group(child, signal.SIGTERM)


class Site(WorkerPlugin):  # type: ignore[misc]
    """Offers a worker's location as a resource, and stops the children of cancelled tasks.

    A resource, because a task pinned to a worker's name hangs once that worker restarts.
    """

    idempotent = True

    def __init__(self, binary: str, store: str) -> None:
        self.name = site_name(store)
        self.binary = binary
        self.store = store
        self.location = ""
        self.children: dict[Any, subprocess.Popen[bytes]] = {}

    async def setup(self, worker: Worker) -> None:
        guard_the_profiler()
        if is_vineyard(self.store):
            self.location = ask_here(self.binary, self.store, "location")
        else:
            self.location = os.environ.get("STEPBIND_LOCATION", str(worker.name))
        await worker.set_resources(**{resource_of(self.store, self.location): 1 << 30})
        # The scheduler looks at work that waits for a resource only when a worker starts to run.
        if worker.status == Status.running:
            worker.status = Status.paused
            worker.status = Status.running

    def transition(self, key: Any, start: str, finish: str, **_: Any) -> None:
        if finish in ("cancelled", "released") and (child := self.children.get(key)):
            stop(child)


def site_of(store: str) -> Site:
    site: Site = get_worker().plugins[site_name(store)]
    return site


@dataclass(frozen=True)
class Ending:
    """How a job ended, after all its attempts. `failure` is None if it succeeded."""

    attempts: int
    exit_code: int
    failure: str | None
    log: str
    location: str
    gap: str | None = None


def run_jobs(binary: str, store: str, jobs: Sequence[str]) -> list[Ending]:
    """Runs a batch under the program's own supervisor, which applies timeouts and retries."""
    worker, site = get_worker(), site_of(store)
    key = worker.get_current_task()
    # With --parent, the child ends when this thread does, however the worker dies.
    words = ["task", "run", "--supervise", "--store", local_store(store), f"--parent={os.getpid()}"]
    with subprocess.Popen(
        [binary, *words],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**environment(), "STEPBIND_LOCATION": site.location},
        process_group=0,
    ) as child:
        site.children[key] = child
        try:
            if worker.state.tasks[key].state == "cancelled":
                stop(child)
            answer, said = child.communicate("\n".join(jobs).encode())
        finally:
            site.children.pop(key, None)
    if (code := child.returncode) != 0:
        how = f"exit status {code}" if code > 0 else f"signal {-code}"
        failure, log = f"lost its supervisor, which ended with {how}", said.decode(errors="replace")
        return [Ending(1, max(code, 1), failure, log, site.location)] * len(jobs)
    return [
        Ending(
            one["attempts"], one["exit_code"], one["failure"], one["log"], site.location, one["gap"]
        )
        for one in json.loads(answer)
    ]
