"""What runs on a worker: its location, and the child processes of its jobs."""

import contextlib
import hashlib
import os
import signal
import subprocess
import threading
from dataclasses import dataclass
from typing import Any

from distributed import Status, Worker, WorkerPlugin, get_worker

from ._program import VINEYARD, ask_here, local_store

LOG_TAIL_BYTES = 4096
GRACE_SECONDS = 10


def site_name(store: str) -> str:
    """All directory stores agree on a worker's location. Each Vineyard cluster has its own."""
    digest = hashlib.sha256(store.encode()).hexdigest()[:8]
    return f"stepbind-{digest if is_vineyard(store) else 'directory'}"


def is_vineyard(store: str) -> bool:
    return store.startswith(VINEYARD)


def resource_of(store: str, location: str) -> str:
    return f"{site_name(store)}/{location}"


def signal_group(child: subprocess.Popen[bytes], number: int) -> None:
    if child.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, number)


def stop(child: subprocess.Popen[bytes]) -> None:
    """Asks first, so that a step can cancel what it started elsewhere."""
    signal_group(child, signal.SIGTERM)
    last_resort = threading.Timer(GRACE_SECONDS, signal_group, (child, signal.SIGKILL))
    last_resort.daemon = True
    last_resort.start()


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
class Attempt:
    exit_code: int
    timed_out: bool
    log: str
    location: str


def keep_tail(pipe: int, tail: bytearray) -> None:
    with open(pipe, "rb", buffering=0) as printed:
        while more := printed.read(1 << 16):
            tail[:] = (tail + more)[-LOG_TAIL_BYTES:]


def run_job(binary: str, store: str, job: str, timeout: float) -> Attempt:
    worker, site = get_worker(), site_of(store)
    key = worker.get_current_task()
    # With --parent, the child ends when this thread does, however the worker dies.
    command = [binary, "task", "run", "--store", local_store(store), "--parent", str(os.getpid())]
    ours, theirs = os.pipe()
    tail = bytearray()
    reader = threading.Thread(target=keep_tail, args=(ours, tail), daemon=True)
    reader.start()
    with open(theirs, "wb") as log:
        child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env={**os.environ, "STEPBIND_LOCATION": site.location},
            process_group=0,
        )
    with child:
        site.children[key] = child
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            stop(child)

        alarm = threading.Timer(timeout, expire)
        try:
            if worker.state.tasks[key].state == "cancelled":
                stop(child)
            if timeout > 0:
                alarm.start()
            child.communicate(job.encode())
        finally:
            alarm.cancel()
            site.children.pop(key, None)
        reader.join(1)  # Something that the step left running may still hold the pipe.
        text = tail.decode(errors="replace").strip()
        return Attempt(child.returncode, expired.is_set(), text, site.location)
