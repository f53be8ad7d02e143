"""A real S3 server, SeaweedFS, in a network namespace that has only loopback."""

import contextlib
import json
import os
import tempfile
from pathlib import Path

from daemons import process
from support import eventually, run

ENDPOINT, KEY, SECRET = "http://127.0.0.1:8333", "test-key", "test-secret"


def program(name):
    return Path(os.environ["STEPBIND_S3"], "bin", name)


@contextlib.contextmanager
def server():
    """While it serves, rclone knows it as `lab:`, and it has the bucket `bucket`."""
    assert os.environ.get("STEPBIND_ISOLATED")
    os.environ["RCLONE_CONFIG"] = "/dev/null"
    settings = {"type": "s3", "provider": "SeaweedFS", "endpoint": ENDPOINT, "env_auth": "false"}
    settings |= {"access_key_id": KEY, "secret_access_key": SECRET}
    os.environ |= {f"RCLONE_CONFIG_LAB_{name.upper()}": text for name, text in settings.items()}
    for name in [name for name in os.environ if name.lower().endswith("_proxy")] + [
        "AWS_CA_BUNDLE"
    ]:
        os.environ.pop(name, None)
    user = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    user["actions"] = ["Admin", "Read", "Write", "List"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "users.json").write_text(json.dumps({"identities": [user]}))
        flags = ["-ip=127.0.0.1", "-master.telemetry=false", f"-dir={folder}", "-volume.max=30"]
        flags += ["-master.volumeSizeLimitMB=500", "-master.peers=none", "-s3.port.iceberg=0"]
        flags += ["-s3", f"-s3.config={folder}/users.json", f"-s3.localSocket={folder}/s3.sock"]
        flags += [f"-filer.localSocket={folder}/filer.sock"]
        with process(program("weed"), f"-logdir={folder}", "server", *flags):
            touch = [program("rclone"), "copy", "--retries=1", "--low-level-retries=1"]
            words = [*touch, f"{folder}/users.json", "lab:bucket/ready"]
            eventually(lambda: run(*words, code=None).returncode == 0)
            yield
