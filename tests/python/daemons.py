"""Real Vineyard daemons, in a network namespace that has only loopback."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from support import eventually


def isolate():
    """Starts this process again in a namespace of its own, since a daemon's RPC binds every
    interface. Call it before anything else."""
    if not os.environ.get("STEPBIND_ISOLATED"):
        script = 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"'
        command = ["unshare", "--map-root-user", "--net", "sh", "-c", script, "sh", sys.executable]
        os.execvpe("unshare", command + sys.orig_argv[1:], {**os.environ, "STEPBIND_ISOLATED": "1"})


def accepts(address, family):
    with socket.socket(family) as probe:
        return probe.connect_ex(address) == 0


@contextlib.contextmanager
def process(*words):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, **quiet) as child:
        try:
            yield child
        finally:
            child.kill()


@contextlib.contextmanager
def daemon(*flags, size="256Mi"):
    """Yields the process, with its `socket` and its `store` address."""
    import vineyard.bdist

    assert os.environ.get("STEPBIND_ISOLATED")
    binary = Path(vineyard.bdist.__file__).with_name("vineyardd")
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/v.sock"
        with process(
            binary, f"--socket={path}", f"--size={size}", *(flags or ["--meta=local", "--norpc"])
        ) as child:
            eventually(lambda: accepts(path, socket.AF_UNIX))
            child.socket, child.store = path, f"vineyard://{path}"
            yield child


@contextlib.contextmanager
def two_instances():
    url = "http://127.0.0.1:2379"
    shared = ["--meta=etcd", f"--etcd_endpoint={url}", "--etcd_prefix=test"]
    with (
        tempfile.TemporaryDirectory() as folder,
        process(
            "etcd",
            f"--data-dir={folder}/etcd",
            f"--listen-client-urls={url}",
            f"--advertise-client-urls={url}",
        ),
    ):
        eventually(lambda: accepts(("127.0.0.1", 2379), socket.AF_INET))
        with (
            daemon(*shared, "--rpc_socket_port=9601") as first,
            daemon(*shared, "--rpc_socket_port=9602") as second,
        ):
            yield first, second
