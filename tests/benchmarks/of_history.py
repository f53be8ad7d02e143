"""Sharing results beside DVC, and tracing a file among many runs."""

import contextlib
import hashlib
import itertools
import json
import os
import random
import shutil
from pathlib import Path

import s3
from support import run
from timing import PROGRAMS, compare, folder_on, not_compared, whole

FILES = PROGRAMS / "files"


def digest_of(folder):
    contents = sorted(path.read_bytes() for path in Path(folder).glob("*.bin"))
    assert len(contents) == 1000
    return hashlib.sha256(b"".join(contents)).hexdigest()


def remotes():
    os.environ |= {"DVC_NO_ANALYTICS": "1", "AWS_EC2_METADATA_DISABLED": "true"}
    os.environ |= {"AWS_ACCESS_KEY_ID": s3.KEY, "AWS_SECRET_ACCESS_KEY": s3.SECRET}
    dvc = os.environ["STEPBIND_DVC"] + "/bin/dvc"
    with folder_on("disk") as folder, contextlib.chdir(folder), s3.server():
        os.environ["DVC_SITE_CACHE_DIR"] = str(folder / "dvc-site")
        words = ["run", "noise", "--quiet", "--seeds", "seeds.json"]
        Path("seeds.json").write_text(str(list(range(1000))))
        made = json.loads(run(FILES, *words, "--store=s", "--json").stdout)["id"]
        shutil.copytree("s/files.parts", "data", ignore=lambda *_: ["_manifest.json"])
        run(dvc, "init", "--no-scm")
        run(dvc, "config", "core.check_update", "false")
        run(dvc, "remote", "add", "--default", "lab", "s3://bucket/dvc")
        run(dvc, "remote", "modify", "lab", "endpointurl", s3.ENDPOINT)
        run(dvc, "add", "data")
        places, last = itertools.count(), {}

        def our_push():
            last["remote"] = f"--remote=lab:bucket/ours-{next(places)}"
            return whole(FILES, "runs", "push", made, "--store=s", last["remote"])

        def their_push():
            run(dvc, "remote", "modify", "lab", "url", f"s3://bucket/dvc-{next(places)}")
            return whole(dvc, "push")

        compare(
            "Push 1,000 results of 16 KiB to an empty remote",
            {"stepbind": our_push, "DVC": their_push},
            rounds=5,
            answer=not_compared,
        )

        def forget():
            for path in ("fresh", "data", ".dvc/cache", "dvc-site"):
                shutil.rmtree(path, ignore_errors=True)
            os.sync()

        compare(
            "Fetch them into a fresh store, and save the output",
            {
                "stepbind run --remote": lambda: whole(
                    FILES, *words, "--store=fresh", last["remote"]
                ),
                "dvc pull": lambda: whole(dvc, "pull"),
            },
            rounds=5,
            before=forget,
            answer=lambda name: digest_of("data" if "dvc" in name else "fresh/files.parts"),
        )
        listed = json.loads(run(FILES, "runs", "--json", "--store=fresh", last["remote"]).stdout)
        assert [one["tasks"][0]["jobs_run"] for one in listed] == [0] * 6 + [1000]


def tracing():
    with folder_on("disk") as folder, contextlib.chdir(folder):
        for i in range(2000):
            Path("seeds.json").write_text(str([i, *random.Random(i).sample(range(-30, 0), 9)]))
            run(FILES, "run", "noise", "--no-sync", "--seeds", "seeds.json", "--store=s")
            if i == 0:
                shutil.copytree("s/files.parts", "oldest")
                shutil.copy("s/first.json", "first.json")
        member = "oldest/100.bin"

        def why(path):
            assert "was made by" in run(FILES, "why", path, "--store=s").stdout
            return lambda: whole(FILES, "why", path, "--store=s")

        compare(
            "Among 2,000 runs, each with another folder of ten files",
            {
                "runs": lambda: whole(FILES, "runs", "--store=s"),
                "why, for an output": why("first.json"),
                "why, for a file in the oldest run's folder": why(member),
            },
            rounds=21,
            answer=not_compared,
        )
