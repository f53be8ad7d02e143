"""A compiled program, whose steps are functions."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, TypeVar

from ._call import call
from ._errors import NOT_STORED, USAGE, StepbindError, explaining
from ._history import History, frame_of, spell_remote, sweep_flag
from ._interface import Interface, python_name
from ._layout import Layout
from ._process import ask, printed_by
from ._store import URL, StrPath

Outputs = TypeVar("Outputs")

# The keywords of `Program.run`, and their flags.
OPTIONS = {name: name for name in ("store", "force", "jobs", "cache", "read", "rehash", "verbose")}
OPTIONS |= {"resume": "resume", "cache_size": "cache-size", "labels": "label", "sync": "no-sync"}
OPTIONS |= {"on": "on", "remote": "remote"}


@dataclass(frozen=True)
class Run(Generic[Outputs]):
    """A pipeline's run. `record` is all that `runs show ID --json` says of it."""

    id: str
    outputs: Outputs
    record: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Drawing:
    """A graph that a notebook shows: by Graphviz if that is installed, and else by Mermaid."""

    dot: str
    mermaid: str

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        if shutil.which("dot") is None:
            return {"text/vnd.mermaid": self.mermaid, "text/plain": self.mermaid}
        drawn = subprocess.check_output(["dot", "-Tsvg"], input=self.dot, encoding="utf-8")
        return {"image/svg+xml": drawn[drawn.index("<svg") :], "text/plain": self.mermaid}


def _flags_for(name: str, value: Any) -> list[str]:
    flag = f"--{OPTIONS[name]}"
    if name in ("force", "resume", "rehash", "verbose", "sync"):
        if value not in (True, False):
            raise StepbindError(f"`{name}` is True or False, found {value!r}", USAGE)
        return [flag] if bool(value) != (name == "sync") else []
    if name == "remote" and value is not None:
        value = spell_remote(value)
    if isinstance(value, Mapping):
        return [f"{flag}={key}={text}" for key, text in value.items()]
    return [] if value is None else [f"{flag}={value}"]


class Program(History):
    """The program at `path`, or of that name on the PATH. It may be rebuilt while this is in use.

    Pipelines keep their values in `store`, and steps their checkpoints.
    With `quiet`, no progress is shown. A struct comes back
    as a dict, or as the one among `classes` that has its name.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        store: StrPath = "stepbind-store",
        quiet: bool = False,
        classes: Iterable[type] = (),
    ) -> None:
        text = os.fspath(path)
        self.path = os.path.abspath(text if os.sep in text else shutil.which(text) or text)
        self.store = store if URL.match(os.fspath(store)) else os.path.abspath(store)
        self._options = ["--quiet"] if quiet else []
        self._classes = {one.__name__: one for one in classes}
        self._seen: tuple[int, ...] = ()
        self._interfaces: dict[str, dict[str, Interface]] = {}
        self.steps: Any = ModuleType("steps")  # So that `help` lists its functions.
        self._describe()

    def __repr__(self) -> str:
        return f"Program({self.path!r})"

    def _describe(self) -> dict[str, dict[str, Interface]]:
        """The steps and the pipelines by their names, as the program is now."""
        with explaining(f"the program {self.path}", USAGE):
            now = os.stat(self.path)
            if (seen := (now.st_ino, now.st_size, now.st_ctime_ns)) == self._seen:
                return self._interfaces
            described = ask(self.path, "describe")
            self._interfaces = {
                kind: {one["name"]: Interface(one) for one in described[kind]}
                for kind in ("steps", "pipelines")
            }
        for name in getattr(self.steps, "__all__", ()):
            delattr(self.steps, name)
        steps = self._interfaces["steps"].values()
        functions = {python_name(one.name): self._function_for(one) for one in steps}
        vars(self.steps).update(functions, __all__=[*functions])
        self._seen = seen
        return self._interfaces

    def _find(self, kind: str, name: str) -> Interface:
        known = self._describe()[kind]
        if name not in known:
            has = ", ".join(known) or "none"
            raise StepbindError(f"{name!r} is none of the {kind}; the program has {has}", USAGE)
        return known[name]

    def _function_for(self, first: Interface) -> Callable[..., Any]:
        def step(*arguments: Any, **keywords: Any) -> Any:
            interface = self._find("steps", first.name)
            names = {"read", "resume", "force"}.intersection(keywords) - interface.arguments.keys()
            chosen = {"store": self.store} | {name: keywords.pop(name) for name in sorted(names)}
            try:
                given = interface.signature.bind(*arguments, **keywords).arguments
            except TypeError as cause:
                raise TypeError(f"{step.__name__}(): {cause}") from None
            options = ["--no-sync", *self._options]
            options += [flag for one in chosen.items() for flag in _flags_for(*one)]
            outputs = [*call(self.path, interface, given, options, self._classes)[0].values()]
            if len(outputs) > 1:
                return interface.result_class(*outputs)
            return outputs[0] if outputs else None

        step.__name__ = step.__qualname__ = python_name(first.name)
        step.__doc__ = first.docstring
        step.__signature__ = first.signature  # type: ignore[attr-defined]
        return step

    def run(self, pipeline: str, /, **arguments: Any) -> Run[dict[str, Any]]:
        """Runs what is not up to date, and gives the outputs their names in the store.

        The keywords are the pipeline's ports. An input that is left out is found in the store.
        Unless a port has their name, `store`, `force`, `resume`, `jobs`, `sync`, `cache`,
        `cache_size`, `rehash`, `verbose`, `labels`, `read`, `on` and `remote` are the options of
        the `run` command.
        """
        outputs, record = self._call(self._find("pipelines", pipeline), arguments, [])
        return Run(record["id"], outputs, record)

    def sweep(self, pipeline: str, values: Mapping[str, Iterable[Any]], /, **arguments: Any) -> Any:
        """Runs the pipeline for every combination of `values`, and publishes nothing.

        Each key is a parameter, or a field of one, as in "train.depth". The keywords are as for
        `run`. Returns a DataFrame of the runs, with their values, metrics and brief outputs.
        """
        interface = self._find("pipelines", pipeline)
        if not values:
            raise StepbindError(f"{pipeline}: the sweep names no parameter", USAGE)
        if twice := sorted({*map(python_name, values)} & arguments.keys()):
            raise StepbindError(f"{pipeline}: `{twice[0]}` is both swept and given", USAGE)
        flags = [sweep_flag(interface, name, its) for name, its in values.items()]
        records = self._call(interface, arguments, flags)[1]
        for record in records:
            record |= {"labels": {}, "parameters": record["sweep"]["values"]}
        return frame_of(records, ["id", "seconds", "outcome"])

    def _call(
        self, interface: Interface, arguments: Mapping[str, Any], sweeps: list[str]
    ) -> tuple[dict[str, Any], Any]:
        pipeline = interface.name
        ports = {name: value for name, value in arguments.items() if name in interface.arguments}
        options = {"store": self.store} | {
            name: value for name, value in arguments.items() if name not in ports
        }
        if unknown := sorted(options.keys() - OPTIONS):
            has = ", ".join(interface.arguments) or "none"
            raise StepbindError(f"{pipeline} has no port {unknown[0]!r}; it has {has}", USAGE)
        flags = [flag for name, value in options.items() for flag in _flags_for(name, value)]
        root = None
        if not URL.match(store := os.fspath(options["store"])):
            # Inside the store, the outputs are delivered without a copy.
            layout = Layout(Path(store).absolute(), durable=bool(options.get("sync", True)))
            with explaining(f"{pipeline}: the store {store}", NOT_STORED), layout.writing():
                root = layout.staging
        flags += self._options + sweeps
        return call(self.path, interface, ports, flags, self._classes, root, not sweeps)

    def graph(self, pipeline: str) -> Drawing:
        """The pipeline's tasks and wires."""
        forms = (printed_by(self.path, "export", form, pipeline) for form in ("dot", "mermaid"))
        return Drawing(*(text.decode() for text in forms))
