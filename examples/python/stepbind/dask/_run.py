"""Running a pipeline: one Dask task for each of its tasks, parts or batches."""

import json
import os
import queue
import re
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, Future

from .._encode import Encoder
from .._errors import USAGE, StepbindError, explaining
from .._history import spell_remote
from .._interface import python_name
from .._process import ask
from .._secret import source_of
from .._store import StrPath
from .._types import ANY, parse_type
from ._cluster import Cluster
from ._program import absolute, ask_here
from ._worker import Ending, run_jobs

# How long nothing may finish before we look for work that no worker can take.
PATIENCE_SECONDS = 5


@dataclass(frozen=True)
class JobReport:
    """A task, or one part of a map. `ran_at` is None if its stored result was used."""

    name: str
    part_location: str
    ran_at: str | None = None
    attempts: int = 0


@dataclass
class Result:
    """`outputs` has each output's value if it is a number or text, else where it is stored.

    That of a skipped task is None. `failed_elements` says what happened to those that left gaps.
    """

    outputs: dict[str, Any] = field(default_factory=dict)
    jobs: list[JobReport] = field(default_factory=list)
    failed_elements: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Job:
    text: str
    position: int
    report: JobReport


def _ask_about_run(
    binary: str, store: str, files: Mapping[str, str], arguments: tuple[str, ...]
) -> Any:
    """`files` has the JSON for each option that takes a file."""
    with tempfile.TemporaryDirectory() as folder:
        for option, text in files.items():
            Path(folder, f"{option}.json").write_text(text)
        options = [f"--{option}={folder}/{option}.json" for option in files]
        return ask_here(binary, store, arguments[0], *options, *arguments[1:])


class _Run:
    def __init__(
        self, cluster: Cluster, tasks: list[dict[str, Any]], parameters: str, words: list[str]
    ) -> None:
        self.cluster = cluster
        self.parameters = parameters
        self.words = words
        self.result = Result()
        self.failures: list[tuple[str, StepbindError]] = []
        self.tasks = {task["name"]: task for task in tasks}
        self.last = {task["name"] for task in tasks if task["finally"]}
        self.waits = dict.fromkeys(self.tasks, 0)
        self.dependents: dict[str, list[str]] = {name: [] for name in self.tasks}
        for name, task in self.tasks.items():
            for upstream in task["after"]:
                # One that runs last does so even if the others have failed.
                if (upstream in self.last) == (name in self.last):
                    self.dependents[upstream].append(name)
                    self.waits[name] += 1
        self.jobs_left: dict[str, int] = {}
        # The failures that may yet become gaps, by their tasks and their positions.
        self.gaps: dict[str, dict[int, tuple[str, StepbindError]]] = {}
        self.pending: dict[Future, tuple[str, Callable[[Any], None]]] = {}
        self.placed: dict[Future, Callable[[], None]] = {}
        self.finished: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self.fetcher = ThreadPoolExecutor()

    def execute(self) -> Result:
        try:
            first = [name for name, waits in self.waits.items() if waits == 0]
            for is_last in (False, True):
                for name in first:
                    if (name in self.last) == is_last:
                        self.plan(name)
                while self.pending:
                    self.take_next()
        finally:
            self.cluster.client.cancel(list(self.pending))
            self.fetcher.shutdown(wait=False)
        self.failures += [
            (task, failure) for task, gaps in self.gaps.items() for _, failure in gaps.values()
        ]
        if self.failures:
            message = "\n".join(str(failure) for _, failure in self.failures[:5])
            message += "\npass resume=True to go on from what succeeded"
            raise StepbindError(message, self.failures[0][1].exit_code)
        for output in self.ask("publish").result():
            value = output["value"]
            self.result.outputs[output["name"]] = output["where"] if value is None else value
        return self.result

    def ask(self, *command: str, **files: str) -> Future:
        cluster, words = self.cluster, (*command, *self.words)
        files["params"] = self.parameters
        question = partial(_ask_about_run, cluster.binary, cluster.store, files, words)
        return cluster.submit(question, priority=1)

    def watch(self, future: Future, task: str, then: Callable[[Any], None]) -> None:
        self.pending[future] = (task, then)
        future.add_done_callback(self.finished.put)

    def take_next(self) -> None:
        try:
            future = self.finished.get(timeout=PATIENCE_SECONDS)
        except queue.Empty:
            self.move_stranded_jobs()
            return
        # A result can go with its worker, and making it again can be stranded. The fetch has a
        # thread rather than a timeout, since cutting one short breaks the client for good.
        fetch = self.fetcher.submit(future.result)
        while future in self.pending and wait([fetch], PATIENCE_SECONDS).not_done:
            self.move_stranded_jobs()
        self.placed.pop(future, None)
        if future not in self.pending:
            return
        task, then = self.pending.pop(future)
        future.release()  # Or Dask would plan the task or run the job again if its worker went.
        try:
            then(fetch.result())
        except StepbindError as failure:
            self.failures.append((task, failure))

    def move_stranded_jobs(self) -> None:
        """Submits anew what no worker can take, since its location has vanished."""
        self.cluster.wait_for_a_worker()
        stranded = self.cluster.client.run_on_scheduler(
            lambda dask_scheduler: [task.key for task in dask_scheduler.unrunnable]
        )
        if stranded := set(stranded):
            self.cluster.refresh()
        for future, start_again in list(self.placed.items()):
            if future.key in stranded:
                del self.placed[future]
                task, _ = self.pending.pop(future)
                future.cancel()
                try:
                    start_again()
                except StepbindError as failure:
                    self.failures.append((task, failure))

    def plan(self, task: str) -> None:
        words = ["plan", "--task", task]
        if task in self.last:
            first_lines: dict[str, str] = {}
            for name, failure in self.failures:
                first_lines.setdefault(name, str(failure).partition("\n")[0].rstrip(":"))
            words += [f"--failed={name}={line}" for name, line in first_lines.items()]
        self.watch(self.ask(*words), task, partial(self.start_jobs, task))

    def start_jobs(self, task: str, jobs: list[dict[str, Any]]) -> None:
        self.jobs_left[task] = len(jobs) + 1
        by_location: dict[str, list[_Job]] = {}
        for position, job in enumerate(jobs):
            report = JobReport(job["name"], job["location"])
            if job["reason"] is None:
                self.finish_job(task, report)
            else:
                due_job = _Job(job["job"], position, report)
                by_location.setdefault(job["location"], []).append(due_job)
        size = self.tasks[task]["batch"]
        for due in by_location.values():
            for first in range(0, len(due), size):
                self.start(task, due[first : first + size])
        self.finish_job(task, None)

    def start(self, task: str, batch: list[_Job]) -> None:
        cluster, options, report = self.cluster, self.tasks[task], batch[0].report
        wanted = {"CPU": options["cpus"], "memory": options["memory"], "GPU": options["gpus"]}
        resources = cluster.resources_for(report.name, report.part_location, wanted)
        texts = [job.text for job in batch]
        future = cluster.submit(
            partial(run_jobs, cluster.binary, cluster.store, texts),
            key=f"{task}-{os.urandom(16).hex()}",
            resources=resources or None,
        )
        self.placed[future] = partial(self.start, task, batch)
        self.watch(future, task, partial(self.conclude, task, batch))

    def conclude(self, task: str, batch: list[_Job], endings: list[Ending]) -> None:
        for job, ended in zip(batch, endings, strict=True):
            report = replace(job.report, ran_at=ended.location, attempts=ended.attempts)
            if ended.failure is not None:
                message = f"task `{report.name}` {ended.failure}:\n{ended.log.rstrip()}"
                failure = StepbindError(message, ended.exit_code)
                if ended.gap is None:
                    self.failures.append((task, failure))
                    continue
                self.gaps.setdefault(task, {})[job.position] = ended.gap, failure
            self.finish_job(task, report)

    def finish_job(self, task: str, report: JobReport | None) -> None:
        if report is not None:
            self.result.jobs.append(report)
        self.jobs_left[task] -= 1
        if self.jobs_left[task] > 0:
            return
        if task not in self.gaps:
            self.go_on_from(task, {})
            return
        gaps = json.dumps({position: what for position, (what, _) in self.gaps[task].items()})
        self.watch(
            self.ask("gaps", "--task", task, gaps=gaps), task, partial(self.go_on_from, task)
        )

    def go_on_from(self, task: str, failed_elements: dict[str, str]) -> None:
        self.gaps.pop(task, None)
        self.result.failed_elements |= failed_elements
        for name, what in failed_elements.items():
            print(f"{name} failed, and left a gap: {what}", file=sys.stderr)
        for dependent in self.dependents[task]:
            self.waits[dependent] -= 1
            if self.waits[dependent] == 0:
                self.plan(dependent)


def _spell(params: Mapping[str, Any], pipeline: dict[str, Any]) -> str:
    """As JSON. A secret itself must not reach the scheduler, so each worker reads its own."""
    ports = {python_name(port["name"]): port for port in pipeline["parameters"]}
    spelled = dict(params)
    for name, value in params.items():
        port = ports.get(python_name(name))
        declared = ANY if port is None else parse_type(port["schema"])
        with explaining(f"{pipeline['name']}: parameter `{name}`", USAGE):
            is_secret = declared.inner.kind == "secret"
            spelled[name] = source_of(value) if is_secret else Encoder().encode(value, declared)
    return json.dumps(spelled)


def run(
    binary: StrPath,
    pipeline: str,
    client: Client,
    *,
    store: StrPath = "stepbind-store",
    params: Mapping[str, Any] | None = None,
    inputs: Mapping[str, StrPath | Sequence[StrPath]] | None = None,
    read: Mapping[str, str] | None = None,
    force: bool = False,
    resume: bool = False,
    sync: bool = True,
    cache: StrPath | None = None,
    cache_size: str | None = None,
    remote: StrPath | None = None,
    rehash: bool = False,
    labels: Mapping[str, str] | None = None,
) -> Result:
    """Runs what is not up to date, and publishes the pipeline's outputs in `store`.

    Every worker needs `binary` at the same path. An input that `inputs` gives no path for is found
    in the store by name. A list of files takes a folder, a pattern or a list of those.
    A failure stops only what depends on it, and then raises StepbindError.
    `force`, `resume`, `read`, `cache`, `cache_size`, `remote`, `rehash` and `labels` are the
    options of the program's `run` command, as in `read={"rows.missing": "?"}`.
    """
    cluster = Cluster(binary, client, store)
    description = cluster.submit(ask, cluster.binary, "describe", pipeline).result()
    if description["version"] != 1 or not description["pipelines"]:
        raise StepbindError(f"{pipeline} is not a pipeline that this package can run", USAGE)
    switches = {"--force": force, "--resume": resume, "--no-sync": not sync, "--rehash": rehash}
    words = [name for name, is_on in switches.items() if is_on]
    if cache is not None:
        words.append(f"--cache={absolute(cache)}")
    if cache_size is not None:
        words.append(f"--cache-size={cache_size}")
    if remote is not None:
        words.append(f"--remote={spell_remote(remote)}")
    words += [f"--read={option}={text}" for option, text in (read or {}).items()]
    words += [*(f"--label={key}={text}" for key, text in (labels or {}).items()), pipeline]
    described, filed = description["pipelines"][0], dict(params or {})
    lists = {python_name(port["name"]) for port in described["inputs"] if port.get("files")}
    for name, given in (inputs or {}).items():
        paths = [given] if isinstance(given, str | os.PathLike) else given
        if not paths:
            raise StepbindError(f"the input {name} is given no paths", USAGE)
        # JSON has only Unicode. As a flag, any other path gets the program's own refusal.
        is_unicode = not re.search("[\ud800-\udfff]", absolute(paths[0]))
        if paths is given and len(paths) == 1 and python_name(name) in lists and is_unicode:
            filed[name] = [absolute(paths[0])]  # A lone flag would mean the folders inside it.
        else:
            words += [f"--{name}={absolute(path)}" for path in paths]
    return _Run(cluster, described["tasks"], _spell(filed, described), words).execute()
