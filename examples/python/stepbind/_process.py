"""Running a program, showing what it prints, and stopping it."""

import codecs
import contextlib
import json
import os
import re
import selectors
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ._copies import IS_IN_WHEEL
from ._errors import StepbindError

GRACE_SECONDS = 15  # A pipeline gives its own tasks 10.
_TAIL = 1 << 14
_PROGRESS = re.compile(r"^\S+: \d+% \(\d+/\d+\).*\n", re.MULTILINE)


def environment() -> dict[str, str]:
    """The program's Python steps use this interpreter, unless another is named. A wheel's always
    do, since their dependencies were installed for it."""
    ours = {"STEPBIND_PYTHON": sys.executable}
    return {**os.environ, **ours} if IS_IN_WHEEL else {**ours, **os.environ}


def printed_by(binary: str, *arguments: str) -> bytes:
    done = subprocess.run([binary, *arguments], capture_output=True, check=False, env=environment())
    if done.returncode != 0:
        raise StepbindError(done.stderr.decode(errors="replace").strip(), done.returncode)
    return done.stdout


def ask(binary: str, *arguments: str) -> Any:
    """Runs a command that answers in JSON."""
    return json.loads(printed_by(binary, *arguments))


def signal_group(child: subprocess.Popen[bytes], number: int) -> None:
    if child.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, number)


class _Relay:
    """Copies a child's output to `sys.stdout` and `sys.stderr`, which a notebook shows."""

    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        self.child = child
        self.tail = ""
        self.pipes = selectors.PollSelector()
        for name in ("stdout", "stderr"):
            decoder = codecs.getincrementaldecoder("utf-8")("replace")
            self.pipes.register(getattr(child, name), selectors.EVENT_READ, (name, decoder))

    def follow(self, patience: float | None = None) -> None:
        """Until the child ends. Something that it left running may still hold its pipes."""
        while self.pipes.get_map() and (patience is None or patience > 0):
            has_ended = self.child.poll() is not None
            ready = self.pipes.select(0 if has_ended else 0.1)
            if not ready and has_ended:
                return
            if patience is not None:
                patience -= 0.001 if ready else 0.1
            for key, _ in ready:
                self._copy(key)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.child.wait(patience)

    def _copy(self, key: selectors.SelectorKey) -> None:
        name, decoder = key.data
        if not (more := os.read(key.fd, 1 << 16)):
            self.pipes.unregister(key.fd)
            return
        text = decoder.decode(more)
        if name == "stderr":
            self.tail = (self.tail + text)[-_TAIL:]
        with contextlib.suppress(OSError, ValueError):  # Nobody may be listening.
            print(text, end="", file=getattr(sys, name), flush=True)


def run(words: Sequence[str], name: str, variables: Mapping[str, str]) -> None:
    """A process group of its own keeps a terminal's Ctrl-C from reaching the child twice."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        words,
        stdin=subprocess.DEVNULL,
        stdout=pipe,
        stderr=pipe,
        env={**environment(), **variables},
        process_group=0,
    ) as child:
        relay = _Relay(child)
        try:
            relay.follow()
        except BaseException:
            try:
                signal_group(child, signal.SIGTERM)
                relay.follow(GRACE_SECONDS)
            finally:
                signal_group(child, signal.SIGKILL)
                child.wait()
            raise
    if child.returncode != 0:
        lines = _PROGRESS.sub("", relay.tail).strip().splitlines()[-40:]
        if child.returncode < 0:
            lines.append(f"{name}: the program got signal {-child.returncode}")
        message = "\n".join(lines) or f"{name}: the program ended with {child.returncode}"
        raise StepbindError(message, max(child.returncode, 1))
