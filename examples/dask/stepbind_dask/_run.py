"""Running a pipeline: one Dask task for each of its tasks or parts."""

import json
import os
import queue
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from distributed import Client, Future

from ._cluster import Cluster
from ._program import StepbindError, StrPath, absolute, ask, ask_here
from ._worker import Attempt, run_job

# Bad parameters and bad inputs fail the same way every time.
FINAL_EXIT_CODES = (2, 3)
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
    """`outputs` has each output's value if it is a number or text, else where it is stored."""

    outputs: dict[str, Any] = field(default_factory=dict)
    jobs: list[JobReport] = field(default_factory=list)


def _ask_about_run(binary: str, store: str, parameters: str, arguments: tuple[str, ...]) -> Any:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        file.write(parameters)
        file.flush()
        return ask_here(binary, store, arguments[0], "--params", file.name, *arguments[1:])


class _Run:
    def __init__(
        self, cluster: Cluster, tasks: list[dict[str, Any]], parameters: str, words: list[str]
    ) -> None:
        self.cluster = cluster
        self.parameters = parameters
        self.words = words
        self.result = Result()
        self.failures: list[StepbindError] = []
        self.tasks = {task["name"]: task for task in tasks}
        self.waits = {task["name"]: len(task["after"]) for task in tasks}
        self.dependents: dict[str, list[str]] = {name: [] for name in self.tasks}
        for task in tasks:
            for upstream in task["after"]:
                self.dependents[upstream].append(task["name"])
        self.jobs_left: dict[str, int] = {}
        self.pending: dict[Future, Callable[[Any], None]] = {}
        self.placed: dict[Future, Callable[[], None]] = {}
        self.finished: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self.fetcher = ThreadPoolExecutor()

    def execute(self) -> Result:
        try:
            for name in [name for name, waits in self.waits.items() if waits == 0]:
                self.plan(name)
            while self.pending:
                self.take_next()
        finally:
            self.cluster.client.cancel(list(self.pending))
            self.fetcher.shutdown(wait=False)
        if self.failures:
            message = "\n".join(str(failure) for failure in self.failures[:5])
            raise StepbindError(message, self.failures[0].exit_code)
        for output in self.ask("publish").result():
            value = output["value"]
            self.result.outputs[output["name"]] = output["where"] if value is None else value
        return self.result

    def ask(self, *command: str) -> Future:
        cluster, words = self.cluster, (*command, *self.words)
        question = partial(_ask_about_run, cluster.binary, cluster.store, self.parameters, words)
        return cluster.submit(question, priority=1)

    def watch(self, future: Future, then: Callable[[Any], None]) -> None:
        self.pending[future] = then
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
        if (then := self.pending.pop(future, None)) is None:
            return
        try:
            then(fetch.result())
        except StepbindError as failure:
            self.failures.append(failure)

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
                del self.placed[future], self.pending[future]
                future.cancel()
                try:
                    start_again()
                except StepbindError as failure:
                    self.failures.append(failure)

    def plan(self, task: str) -> None:
        self.watch(self.ask("plan", "--task", task), partial(self.start_jobs, task))

    def start_jobs(self, task: str, jobs: list[dict[str, Any]]) -> None:
        self.jobs_left[task] = len(jobs) + 1
        for job in jobs:
            report = JobReport(job["name"], job["location"])
            if job["reason"] is None:
                self.finish_job(task, report)
            else:
                self.start(task, job["job"], report)
        self.finish_job(task, None)

    def start(self, task: str, job: str, report: JobReport) -> None:
        cluster, options = self.cluster, self.tasks[task]
        wanted = {"CPU": options["cpus"], "memory": options["memory"], "GPU": options["gpus"]}
        resources = cluster.resources_for(report.name, report.part_location, wanted)
        future = cluster.submit(
            partial(run_job, cluster.binary, cluster.store, job, options["timeout"]),
            key=f"{task}-{os.urandom(16).hex()}",
            resources=resources or None,
        )
        self.placed[future] = partial(self.start, task, job, report)
        self.watch(future, partial(self.conclude, task, job, report))

    def conclude(self, task: str, job: str, report: JobReport, attempt: Attempt) -> None:
        report = replace(report, ran_at=attempt.location, attempts=report.attempts + 1)
        code = attempt.exit_code
        if code == 0:
            self.finish_job(task, report)
        elif code not in FINAL_EXIT_CODES and report.attempts <= self.tasks[task]["retries"]:
            self.start(task, job, report)
        else:
            how = f"failed with exit status {code}" if code > 0 else f"got signal {-code}"
            how = "timed out" if attempt.timed_out else how
            raise StepbindError(f"task `{report.name}` {how}:\n{attempt.log}", max(code, 1))

    def finish_job(self, task: str, report: JobReport | None) -> None:
        if report is not None:
            self.result.jobs.append(report)
        self.jobs_left[task] -= 1
        if self.jobs_left[task] > 0:
            return
        for dependent in self.dependents[task]:
            self.waits[dependent] -= 1
            if self.waits[dependent] == 0:
                self.plan(dependent)


def run(
    binary: StrPath,
    pipeline: str,
    client: Client,
    *,
    store: StrPath = "stepbind-store",
    params: Mapping[str, Any] | None = None,
    inputs: Mapping[str, StrPath] | None = None,
    force: bool = False,
    sync: bool = True,
    cache: StrPath | None = None,
    cache_size: str | None = None,
    rehash: bool = False,
    labels: Mapping[str, str] | None = None,
) -> Result:
    """Runs what is not up to date, and publishes the pipeline's outputs in `store`.

    Every worker needs `binary` at the same path. An input that `inputs` gives no path for is found
    in the store by name. A failure stops only what depends on it, and then raises StepbindError.
    `cache`, `cache_size`, `rehash` and `labels` are the options of the program's `run` command.
    """
    cluster = Cluster(binary, client, store)
    description = cluster.submit(ask, cluster.binary, "describe", pipeline).result()
    if description["version"] != 1 or not description["pipelines"]:
        raise StepbindError(f"{pipeline} is no pipeline that this package can run", exit_code=2)
    switches = {"--force": force, "--no-sync": not sync, "--rehash": rehash}
    words = [name for name, is_on in switches.items() if is_on]
    if cache is not None:
        words.append(f"--cache={absolute(cache)}")
    if cache_size is not None:
        words.append(f"--cache-size={cache_size}")
    words += [*(f"--label={key}={text}" for key, text in (labels or {}).items()), pipeline]
    words += [f"--{name}={absolute(path)}" for name, path in (inputs or {}).items()]
    tasks = description["pipelines"][0]["tasks"]
    return _Run(cluster, tasks, json.dumps(dict(params or {})), words).execute()
