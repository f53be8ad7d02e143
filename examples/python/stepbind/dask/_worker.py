"""What runs on a worker: its location, and the child processes of its jobs."""

import hashlib
import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from distributed import Status, Worker, WorkerPlugin, get_worker

from .._process import environment, signal_group
from .._secret import hide, texts_at
from ._deadlock import guard_the_profiler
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
class Attempt:
    exit_code: int
    timed_out: bool
    log: str
    location: str


class Watcher:
    """Follows what a child prints: the end of each job's log, and the marks between the jobs."""

    def __init__(self, location: str, secrets: Sequence[str]) -> None:
        self.secrets = secrets
        self.first_texts = texts_at(secrets)  # They may be renewed while a job runs.
        # More is kept than is shown, so that no secret is cut in two before it is hidden.
        self.kept = LOG_TAIL_BYTES + sum(len(os.fsencode(one)) for one in self.first_texts)
        self.token = os.urandom(8).hex()
        self.mark = re.compile(b"\x1e" + self.token.encode() + rb" (?:end (\d+)|progress .*)\n")
        self.location = location
        self.tail = b""
        self.ended: list[Attempt] = []
        self.job_started = time.monotonic()

    def follow(self, pipe: int) -> None:
        with open(pipe, "rb", buffering=0) as printed:
            while more := printed.read(1 << 16):
                self.tail += more
                while found := self.mark.search(self.tail):
                    rest, self.tail = self.tail[found.end() :], self.tail[: found.start()]
                    if found[1] is not None:
                        self.end_job(int(found[1]), timed_out=False)
                    self.tail += rest
                self.tail = self.tail[-self.kept :]

    def end_job(self, exit_code: int, timed_out: bool) -> None:
        whole = self.tail[-self.kept :].decode(errors="replace")
        # What is left of a secret that was cut is before this.
        start = self.kept - LOG_TAIL_BYTES if len(self.tail) >= self.kept else 0
        text = hide(whole, self.first_texts + texts_at(self.secrets))[start:].strip()
        self.ended.append(Attempt(exit_code, timed_out, text, self.location))
        self.tail = b""
        self.job_started = time.monotonic()


def run_jobs(
    binary: str, store: str, jobs: Sequence[str], timeout: float, secrets: Sequence[str]
) -> list[Attempt]:
    """Runs the jobs in one process. If that ends early, there are fewer attempts than jobs."""
    worker, site = get_worker(), site_of(store)
    key = worker.get_current_task()
    watcher = Watcher(site.location, secrets)
    # With --parent, the child ends when this thread does, however the worker dies.
    command = [binary, "task", "run", "--store", local_store(store), "--parent", str(os.getpid())]
    if len(jobs) > 1:
        command += ["--marks", watcher.token]
    ours, theirs = os.pipe()
    reader = threading.Thread(target=watcher.follow, args=(ours,), daemon=True)
    reader.start()
    with open(theirs, "wb") as log:
        child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env={**environment(), "STEPBIND_LOCATION": site.location},
            process_group=0,
        )
    with child:
        site.children[key] = child
        exited = threading.Event()
        overdue: list[int] = []

        def keep_time() -> None:
            while not exited.wait(watcher.job_started + timeout - time.monotonic()):
                if time.monotonic() >= watcher.job_started + timeout:
                    overdue.append(len(watcher.ended))
                    stop(child)
                    return

        try:
            if worker.state.tasks[key].state == "cancelled":
                stop(child)
            if timeout > 0:
                threading.Thread(target=keep_time, daemon=True).start()
            child.communicate("\n".join(jobs).encode())
        finally:
            exited.set()
            site.children.pop(key, None)
        reader.join(1)  # Something that the step left running may still hold the pipe.
        # If the overdue job ended after all, the signal is not the next one's fault.
        if overdue in ([], [len(watcher.ended)]):
            watcher.end_job(child.returncode, timed_out=bool(overdue))
        return watcher.ended
