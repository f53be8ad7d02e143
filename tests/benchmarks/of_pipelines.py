"""Chains, maps and the cache."""

import contextlib
import os
import shlex
import shutil
from pathlib import Path

import numpy as np
from support import PENGUINS, penguins_csv, run
from timing import (
    HERE,
    PROGRAMS,
    WORK,
    build_with_release,
    compare,
    empty,
    folder_on,
    not_compared,
    ours,
    peer,
    timed,
    whole,
)


def pipelines():
    with folder_on("tmpfs") as top:
        folder = top / "s"

        def spawn_loop():
            (folder / "x.json").write_text("0")
            mean = whole(*ours("increment", folder), repeats=20)
            return mean._replace(seconds=20 * mean.seconds)

        fresh = {"before": lambda: empty(folder)}
        runner = {"stepbind's runner": lambda: whole(*ours("chain20", folder))}
        compare(
            "A chain of 20 steps, tmpfs",
            {**runner, "a loop that spawns the same steps": spawn_loop},
            rounds=41,
            **fresh,
        )
        compare(
            "The same chain beside Dask distributed",
            {
                **runner,
                "Dask, with the cluster's start": lambda: peer("dask_chain", "counted"),
                "Dask, on a running cluster": lambda: peer("dask_chain", "apart"),
            },
            rounds=3,
            **fresh,
        )
        compare(
            "Ten times the tasks",
            {f"{n} tasks": lambda n=n: whole(*ours(f"chain{n}", folder)) for n in (100, 1000)},
            rounds=21,
            answer=not_compared,
            **fresh,
        )


def resuming():
    compare(
        "Hash 512 MiB in memory",
        {
            "stepbind": lambda: timed(PROGRAMS / "hashing"),
            "the reference XXH3-128": lambda: timed(PROGRAMS / "hashing", "reference"),
        },
    )
    with folder_on("disk") as folder, contextlib.chdir(folder):
        os.mkdir("s")
        np.save("s/x.npy", np.arange(1 << 26, dtype=float) % 1000)
        os.sync()

        def remove_results():
            Path("s/y.npy").unlink(missing_ok=True)
            for name in ("values", "results-v2"):
                shutil.rmtree(f"s/.stepbind/{name}", ignore_errors=True)

        compare(
            "Transform 512 MiB",
            {
                "the step alone": lambda: whole(*ours("transform", "s")),
                "as a pipeline's task": lambda: whole(*ours("transform_task", "s")),
            },
            rounds=15,
            before=remove_results,
            answer=lambda _: float(np.load("s/y.npy", mmap_mode="r")[::4099].sum()),
        )

        os.environ |= {"DVC_NO_ANALYTICS": "1", "DVC_SITE_CACHE_DIR": str(folder / "dvc-site")}
        dvc = os.environ["STEPBIND_DVC"] + "/bin/dvc"
        run(dvc, "init", "--no-scm")
        run(dvc, "config", "core.check_update", "false")
        step = ours("transform", "other", "--x", "s/x.npy", "--out", "y=y.npy")
        line = shlex.join(map(str, step))
        run(dvc, "stage", "add", "-n", "transform", "-d", "s/x.npy", "-o", "y.npy", line)
        run(dvc, "repro")
        os.sync()
        compare(
            "Resume with nothing to do, 512 MiB in and out",
            {
                "stepbind": lambda: whole(WORK, "run", "--store", "s", "transform_task"),
                "DVC": lambda: whole(dvc, "repro"),
            },
            answer=not_compared,
        )
        assert "didn't change" in run(dvc, "repro").stdout
        assert run(*ours("transform_task", "s", "--dry-run")).stdout == "transform: cached\n"

        def fresh_store():
            empty(folder / "list")
            os.sync()

        compare(
            "A map over a list of tensors",
            {
                f"{n} tensors": lambda n=n: whole(*ours("transform_list", "list", "--count", n))
                for n in (400, 4000)
            },
            rounds=3,
            before=fresh_store,
            answer=not_compared,
        )


def identities():
    release = build_with_release("examples/penguins/penguins.cpp")
    with folder_on("disk") as folder, contextlib.chdir(folder):

        def tune(program, store):
            words = ["run", "tune", "--quiet", "--store", store, "--penguins", penguins_csv()]
            return whole(program, *words)

        def after_a_rebuild():
            shutil.copy(PENGUINS, "rebuilt")
            shutil.rmtree("again/.stepbind/digests", ignore_errors=True)
            return tune("./rebuilt", "again")

        compare(
            "Resume the penguins' seven tasks with nothing to do",
            {
                "release 0.2.0": lambda: tune(release, "old"),
                "stepbind::incremental": lambda: tune(PENGUINS, "s"),
            },
            rounds=201,
        )
        compare(
            "The same, when no step's identity is known yet",
            {"a resume": lambda: tune(PENGUINS, "s"), "after a rebuild": after_a_rebuild},
            rounds=41,
        )
        assert run(PENGUINS, "run", "tune", "--penguins", penguins_csv(), "--dry-run").stderr == ""


def numbers():
    release = build_with_release(HERE / "numbers.cpp", "-static")
    programs = {"stepbind": PROGRAMS / "numbers", "release 0.2.0": release}
    with folder_on("disk") as folder, contextlib.chdir(folder):

        def doubled(program, store, first, end):
            Path("xs.json").write_text(str(list(range(first, end))))
            flags = ["--no-sync", "--quiet", "--store", store, "--xs", "xs.json"]
            return whole(program, "run", "doubled", *flags)

        def written(store):
            return hash(Path(store, "ys.json").read_text())

        for title, first in (("first run", 0), ("resume", 0), ("one element put in front", -1)):
            contenders = {
                name: lambda name=name, first=first: doubled(programs[name], name, first, 100_000)
                for name in programs
            }
            title = f"A pure, batched map over 100,000 numbers, and their sum: {title}"
            compare(title, contenders, rounds=1, warm_up=False, answer=written)
        for name in programs:
            print(f"  {name} left {len(list(Path(name).rglob('*')))} files and folders")
            shutil.rmtree(name)

        compare(
            "Ten times the numbers; the peak is of the largest process",
            {
                f"{n} numbers": lambda n=n: doubled(programs["stepbind"], "s", 0, n)
                for n in (100_000, 1_000_000)
            },
            rounds=3,
            warm_up=False,
            before=lambda: empty(folder / "s"),
            answer=not_compared,
        )


SNAKEFILE = """
rule all:
    input: expand("out/{{i}}.png", i=range(1000))
rule blur:
    input: "1000/{{i}}.png"
    output: "out/{{i}}.png"
    shell: "{program} one {{input}} {{output}}"
"""


def images(with_snakemake=False):
    program = PROGRAMS / "images"
    with folder_on("disk") as folder, contextlib.chdir(folder):
        for count in (1000, 10000):
            os.mkdir(str(count))
            peer("write_images", count, count)

        def batched(count):
            flags = ["--no-sync", "--quiet", "--store", "out", "--images", count]
            return lambda: whole(program, "run", "all", *flags)

        def written(_):
            files = sorted([*Path("out").glob("*.png"), *Path("out").glob("blurred.parts/*.png")])
            return hash(tuple((path.name, path.read_bytes()) for path in files))

        fresh = {"before": lambda: empty(Path("out"))}
        if with_snakemake:
            Path("Snakefile").write_text(SNAKEFILE.format(program=program))
            snakemake = [
                os.environ["STEPBIND_SNAKEMAKE"] + "/bin/snakemake",
                "--cores",
                2,
                "--quiet",
                "all",
            ]
            contenders = {
                "a batched map": batched(1000),
                "Snakemake, a job for each": lambda: whole(*snakemake),
            }
            compare(
                "Blur 1,000 images", contenders, rounds=1, warm_up=False, answer=written, **fresh
            )
            return
        loop = {"a plain C++ loop": lambda: whole(program, "loop", "1000", "out")}
        compare(
            "Blur 1,000 images of 64 x 64",
            {**loop, "a batched map": batched(1000)},
            answer=written,
            **fresh,
        )
        sizes = {f"{count} files": batched(count) for count in (1000, 10000)}
        compare("Ten times the files", sizes, rounds=3, answer=not_compared, **fresh)


def snakemake():
    images(with_snakemake=True)


def write_parts(folder, count, size):
    (folder / "x").mkdir(parents=True)
    for i in range(count):
        np.save(folder / f"x/{i}.npy", np.full(size, float(i)))
    return folder


def parts():
    with folder_on("tmpfs") as top:
        stores = {n: write_parts(top / str(n), n, 8) for n in (1000, 10_000)}
        compare(
            "Ten times the parts",
            {
                f"{n} parts": lambda n=n: whole(*ours("transform_each", stores[n], "--force"))
                for n in stores
            },
            rounds=1,
            answer=not_compared,
        )
        busy = write_parts(top / "busy", 16, 1)
        compare(
            "16 compute-bound parts on Dask",
            {
                f"{n} worker(s)": lambda n=n: peer("dask_run", WORK, "grind_each", busy, n)
                for n in (2, 1)
            },
            rounds=1,
            answer=lambda _: np.load(busy / "y.parts/15.npy")[0],
        )
    with folder_on("disk") as folder:
        write_parts(folder, 64, 1 << 23)
        compare(
            "4 GiB in 64 parts of 64 MiB; the peak is of the largest process",
            {"stepbind's runner": lambda: whole(*ours("transform_each", folder, "--force"))},
            rounds=1,
        )
        assert np.load(folder / "y.parts/63.npy")[-1] == 127
