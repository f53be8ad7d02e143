"""Real Vineyard daemons, in a network namespace that has only loopback."""

import contextlib
import os
import socket
import struct
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from support import eventually


def isolate(keeps_user=False):
    """Starts this process again in a namespace of its own, since a daemon's RPC binds every
    interface. Call it before anything else. Slurm, which takes root to be real, needs `keeps_user`.
    """
    if os.environ.get("STEPBIND_ISOLATED"):
        return
    user = ["--map-root-user"]
    if keeps_user:
        user = ["--map-current-user", "--keep-caps"] if os.getuid() != 0 else []
    script = 'PATH=$PATH:/usr/sbin ip link set lo up && hostname localhost && exec "$@"'
    command = ["unshare", *user, "--net", "--uts", "sh", "-c", script, "sh", sys.executable]
    os.execvpe("unshare", command + sys.orig_argv[1:], {**os.environ, "STEPBIND_ISOLATED": "1"})


def is_serving(path):
    """A daemon's socket accepts connections for a moment before the daemon is ready."""
    request = b'{"type": "register_request", "version": "0.24.2"}'
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(5)
        probe.connect(path)
        probe.sendall(struct.pack("Q", len(request)) + request)
        return b"register_reply" in probe.recv(4096)
    return False


def is_healthy(etcd):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError), direct.open(f"{etcd}/health", timeout=5) as answer:
        return b"true" in answer.read()
    return False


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
        words = [f"--socket={path}", f"--size={size}", *(flags or ["--meta=local", "--norpc"])]
        # One that joins a cluster sometimes exits while starting.
        for _ in range(3):
            with process(binary, *words) as child:
                eventually(lambda child=child: child.poll() is not None or is_serving(path))
                if child.poll() is None:
                    child.socket, child.store = path, f"vineyard://{path}"
                    yield child
                    return
        raise RuntimeError(f"vineyardd exited with {child.returncode}")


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
        eventually(lambda: is_healthy(url))
        with (
            daemon(*shared, "--rpc_socket_port=9601") as first,
            daemon(*shared, "--rpc_socket_port=9602") as second,
        ):
            yield first, second
