"""Runs stepbind and its peers in turn, and prints medians, ratios and peak memory.

Arguments name the benchmarks to run; without any, all run. tests/benchmarks/run starts this.
"""

import contextlib
import json
import os
import shlex
import shutil
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import daemons

if __name__ == "__main__":
    daemons.isolate()

import numpy as np
import oversized
from support import BUILD, ROOT, run

HERE = Path(__file__).parent
PROGRAMS = BUILD / "tests/benchmarks"
WORK = PROGRAMS / "workloads"


class Sample(NamedTuple):
    seconds: float
    mib: float
    answer: str

    def __add__(self, other):
        return Sample(self.seconds + other.seconds, max(self.mib, other.mib), other.answer)


def timed(*words):
    """Runs a command whose last two lines are its answer and its seconds."""
    done = run("/usr/bin/time", "--format=%M", *words)
    *lines, seconds = done.stdout.splitlines()
    return Sample(float(seconds), int(done.stderr.splitlines()[-1]) / 1024, (lines or [""])[-1])


def whole(*words, repeats=1):
    """The mean time of a whole process."""
    return timed(PROGRAMS / "yardsticks", "spawn", repeats, *words)


def cpu_time(*words):
    """The user and system time of a command and its children."""
    user, system, peak = run("/usr/bin/time", "--format=%U %S %M", *words).stderr.split()[-3:]
    return Sample(float(user) + float(system), int(peak) / 1024, "")


def peer(*words):
    return timed(os.environ["STEPBIND_PEERS"] + "/bin/python", HERE / "peers.py", *words)


def older_peer(*words):
    """With this environment's pandas 2.2."""
    return timed(sys.executable, HERE / "peers.py", *words)


def ours(name, store, *flags):
    return [WORK, "run", "--no-sync", "--quiet", "--store", store, name, *flags]


def compare(title, contenders, *, rounds=7, before=None, answer=None, warm_up=True):
    """Interleaves the contenders after one round of warming up. Ratios are to the first.

    `answer` finds what a contender computed, if that is not the line that it printed.
    """
    samples = {name: [] for name in contenders}
    answers = set()
    for _ in range(rounds + warm_up):
        for name, contender in contenders.items():
            if before:
                before()
            samples[name].append(contender())
            answers.add(answer(name) if answer else samples[name][-1].answer)
    assert len(answers) == 1, f"{title}: the answers differ: {answers}"
    medians = {
        name: statistics.median(one.seconds for one in taken[-rounds:])
        for name, taken in samples.items()
    }
    print(f"\n{title}")
    for name, median in medians.items():
        peak = max(one.mib for one in samples[name])
        ratio = median / next(iter(medians.values()))
        print(f"  {name:44}{median * 1000:11.2f} ms{ratio:9.2f}x{peak:7.0f} MiB", flush=True)


@contextlib.contextmanager
def folder_on(medium):
    with tempfile.TemporaryDirectory(dir=BUILD if medium == "disk" else "/dev/shm") as path:
        yield Path(path)


def empty(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def not_compared(_):
    return None


def small_steps():
    python = os.environ["STEPBIND_PEERS"] + "/bin/python"
    with (
        folder_on("tmpfs") as memory,
        folder_on("tmpfs") as kale,
        folder_on("disk") as disk,
        folder_on("disk") as other,
    ):
        for folder in (memory, disk):
            (folder / "x.json").write_text("1")
        trivial = [PROGRAMS / "trivial", "run", "increment", "--store"]
        compare(
            "A trivial step, whole process, tmpfs",
            {
                "stepbind --no-sync": lambda: whole(*trivial, memory, "--no-sync", repeats=300),
                "an empty static program": lambda: whole(PROGRAMS / "empty", repeats=300),
                "Kale's load and save": lambda: whole(
                    python, HERE / "peers.py", "kale", kale, repeats=2
                ),
            },
            rounds=21,
            answer=not_compared,
        )
        assert (memory / "y.json").read_text() == "2\n"
        assert (kale / "y.dillpkl").read_bytes().endswith(b"K\x02.")
        compare(
            "A trivial step, whole process, disk",
            {
                "stepbind, durable": lambda: whole(*trivial, disk, repeats=100),
                "stepbind --no-sync": lambda: whole(*trivial, disk, "--no-sync", repeats=100),
            },
        )
        sixteen = {
            "stepbind": lambda: whole(WORK, "run", "sixteen", "--store", disk),
            "a sync pair for each": lambda: whole(PROGRAMS / "yardsticks", "sync-pairs", other),
        }

        def last_value(name):
            return ((disk if "stepbind" in name else other) / "p.json").read_text()

        def remove_values():
            for path in [*disk.glob("?.json"), *other.glob("?.json")]:
                path.unlink()
            os.sync()

        unsynced = {"stepbind --no-sync": lambda: whole(*ours("sixteen", disk))}
        compare(
            "16 durable outputs, replacing others",
            sixteen | unsynced,
            rounds=101,
            answer=last_value,
        )
        compare(
            "16 new durable outputs", sixteen, rounds=101, answer=last_value, before=remove_values
        )


def tensors():
    with folder_on("disk") as folder, folder_on("disk") as out:
        np.save(folder / "x.npy", np.arange(1 << 26, dtype=float) % 1000)
        os.sync()

        def checksum(path):
            return float(np.load(path, mmap_mode="r")[::4099].sum())

        compare(
            "Load and sum 512 MiB",
            {
                "stepbind": lambda: whole(*ours("sum", folder)),
                "np.load": lambda: peer("numpy_sum", folder),
            },
        )
        compare(
            "Load, transform and save 512 MiB",
            {
                "stepbind, one thread": lambda: whole(*ours("transform", folder)),
                "stepbind, two threads": lambda: whole(*ours("transform", folder, "--threads", 2)),
                "NumPy, in place": lambda: peer("numpy_transform", folder),
                "a hand-written mmap program": lambda: whole(
                    PROGRAMS / "yardsticks", "transform", folder / "x.npy", folder / "y.npy"
                ),
            },
            before=lambda: (folder / "y.npy").unlink(missing_ok=True),
            answer=lambda _: checksum(folder / "y.npy"),
        )
        for step, names in [("save", "x"), ("save_two", "xy")]:
            compare(
                f"Save {len(names)} x 512 MiB",
                {
                    "stepbind": lambda step=step: timed(WORK, "timed", *ours(step, out)[1:]),
                    "np.save": lambda names=names: peer("numpy_save", out, *names),
                },
                before=lambda: empty(out),
                answer=lambda _, names=names: checksum(out / f"{names[-1]}.npy"),
            )


def csv_files():
    """Our whole process, beside the peers' one call."""
    polars = [os.environ["STEPBIND_POLARS"] + "/bin/python", HERE / "peers.py", "polars_csv"]
    with folder_on("disk") as top:
        timed(PROGRAMS / "rows", "save", "csv", top, 1_000_000)
        run(
            os.environ["STEPBIND_PEERS"] + "/bin/python",
            HERE / "peers.py",
            "write_with_pandas",
            top,
        )

        def load(step, path):
            sample = whole(*ours(step, top / "store", "--x", path))
            return sample._replace(answer=json.loads((top / "store/last.json").read_text()))

        for title, step, path in [
            ("1M rows that stepbind wrote", "last_name", top / "rows.csv"),
            ("1M rows that pandas wrote", "last_name", top / "narrow.csv"),
            ("20,000 x 200 numbers that pandas wrote", "last_number", top / "wide.csv"),
        ]:
            contenders = {
                "stepbind, whole process": partial(load, step, path),
                "pandas 3.1": partial(peer, "pandas_csv", path),
                "Polars": partial(timed, *polars, path),
                "pyarrow": partial(peer, "pyarrow_csv", path),
            }
            compare(f"Load CSV: {title}", contenders, rounds=15)


def archives():
    with folder_on("disk") as top:
        np.save(top / "x.npy", np.ones(1 << 26))
        np.savez(top / "x.npz", x=np.ones(1 << 26))
        compare(
            "Load and sum 512 MiB from an .npz",
            {
                "stepbind": lambda: whole(*ours("sum_archived", top, "--x", top / "x.npz")),
                "the same from an .npy": lambda: whole(*ours("sum", top, "--x", top / "x.npy")),
                "np.load": lambda: peer("numpy_sum_archived", top / "x.npz"),
            },
            answer=not_compared,
        )
        assert json.loads((top / "sum.json").read_text()) == 1 << 26


def tables():
    with folder_on("disk") as top:

        def rows(action, kind, count=1_000_000):
            folder = top / f"{kind}{count}"
            if action == "save":
                empty(folder)
            return timed(PROGRAMS / "rows", action, kind, folder, count)

        def hand_over(kind):
            return lambda: rows("save", kind) + rows("load", kind)

        rows("save", "csv")
        csv = top / "csv1000000"
        compare(
            "Hand over 1M rows as structs",
            {"stepbind, Arrow": hand_over("arrow"), "cereal": hand_over("cereal")},
        )
        compare(
            "Hand over 1M rows as a table",
            {
                "stepbind, mapped Arrow": hand_over("mapped"),
                "pandas 3.1, CSV": lambda: peer("pandas_hand_over", csv),
                "pandas 2.2, CSV": lambda: older_peer("pandas_hand_over", csv),
            },
            rounds=3,
        )
        compare(
            "Save 1M rows as JSON",
            {
                "stepbind": lambda: rows("save", "json"),
                "nlohmann's DOM": lambda: rows("save", "dom"),
            },
            rounds=21,
            answer=lambda name: rows("load", "json" if name == "stepbind" else "dom").answer,
        )
        compare(
            "Load 1M rows from JSON",
            {
                "stepbind": lambda: rows("load", "json"),
                "nlohmann's DOM": lambda: rows("load", "dom"),
            },
            rounds=21,
        )
        compare(
            "Load 1M rows from JSON with simdjson",
            {
                name: lambda kind=kind: timed(
                    PROGRAMS / "rows", "load", kind, top / "json1000000", 0
                )
                for name, kind in [("sb::fast_json", "fast"), ("a loop by hand", "simdjson")]
            },
            rounds=21,
        )
        for kind in ("json", "csv"):
            rows("save", kind, 100_000)
            compare(
                f"Ten times the {kind} input",
                {
                    f"{n} rows": lambda kind=kind, n=n: rows("load", kind, n)
                    for n in (100_000, 1_000_000)
                },
                rounds=3,
                answer=not_compared,
            )


def streaming():
    with folder_on("disk") as top:
        timed(PROGRAMS / "rows", "save", "csv", top, 1_000_000)
        header, body = (top / "rows.csv").read_bytes().split(b"\n", 1)
        with (top / "large.csv").open("wb") as file:
            file.write(header + b"\n")
            while file.tell() < 2 << 30:
                file.write(body)
        compare(
            "Filter 2 GiB of CSV row by row",
            {
                "stepbind": lambda: timed(PROGRAMS / "rows", "load", "filter", top, 0),
                "awk": lambda: cpu_time(
                    "sh", "-c", 'awk -F, \'NR == 1 || $1 % 2\' "$0/large.csv" >"$0/awk.csv"', top
                ),
            },
            rounds=1,
            warm_up=False,
            answer=lambda name: run(
                "cksum", top / "awk.csv" if name == "awk" else top / "odd.csv"
            ).stdout.split()[0],
        )


def from_python():
    with folder_on("disk") as top:
        compare(
            "A trivial call from Python",
            {
                how: lambda how=how: peer("trivial_call", how, PROGRAMS / "trivial", top)
                for how in ("process", "package")
            },
        )
        compare(
            "512 MiB in and out from Python",
            {
                how: lambda how=how: peer("large_call", how, WORK, top)
                for how in ("by hand", "package")
            },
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
            for name in ("values", "cache"):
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


def vineyard_store():
    import vineyard

    with daemons.daemon(size="2Gi") as daemon, folder_on("tmpfs") as top:
        client = vineyard.connect(daemon.socket)

        def hand_over(store):
            return lambda: (
                timed(WORK, "timed", *ours("save", store)[1:]) + whole(*ours("sum", store))
            )

        def forget():
            empty(top / "s")
            for object_id in client.list_names("*").values():
                client.delete(object_id)

        compare(
            "Hand over 512 MiB, and sum it",
            {
                "stepbind, Vineyard": hand_over(daemon.store),
                "Vineyard's Python put and get": lambda: timed(
                    sys.executable, HERE / "peers.py", "vineyard_handover", daemon.socket
                ),
                "stepbind, directory on tmpfs": hand_over(top / "s"),
            },
            before=forget,
        )


def compiling():
    with folder_on("tmpfs") as folder:
        step = """namespace sb = stepbind;
            int f(int x) { return x; }
            constexpr auto s = sb::step<"s">(f, sb::in<"x">, sb::out<"x">);"""
        (folder / "declare.cpp").write_text("#include <stepbind/step.hpp>\n" + step)
        for count in (1, 50):
            tasks = "".join(
                f'x = g.add("t{i}", s, sb::arg<"x"> = x)[sb::out<"x">];\n' for i in range(count)
            )
            wiring = f"""constexpr auto p = sb::pipeline<"p">([](sb::graph& g) {{
                auto x = g.input<int>("x"); {tasks} }});"""
            (folder / f"{count}.cpp").write_text(
                "#include <stepbind/stepbind.hpp>\n" + step + wiring
            )

        def build(source, *flags):
            words = ["g++", "-std=c++20", *flags, f"-I{ROOT}/include", "-c", source]
            return lambda: cpu_time(*words, "-o", folder / "out.o")

        hello = ROOT / "examples/hello/hello.cpp"
        compiled = "-DSTEPBIND_COMPILED"
        for level, rounds in (("-O0", 9), ("-O2", 3)):
            compare(
                f"Compile at {level} with g++, CPU time",
                {
                    "a hand-written nlohmann_json step": build(HERE / "by_hand.cpp", level),
                    "hello, compiled mode": build(hello, level, compiled),
                    "hello, header-only": build(hello, level),
                    "a file that only declares a step": build(folder / "declare.cpp", level),
                },
                rounds=rounds,
            )
        compare(
            "Check a pipeline at -O0, compiled mode, CPU time",
            {f"{n} task(s)": build(folder / f"{n}.cpp", compiled) for n in (1, 50)},
            rounds=5,
        )


def refusals():
    with folder_on("tmpfs") as folder, contextlib.chdir(folder):
        slowest = []
        for name in oversized.CASES:
            words, _ = oversized.make(name)
            done = run("/usr/bin/time", "--quiet", "--format=%e", WORK, "run", *words, code=3)
            slowest.append((float(done.stderr.splitlines()[-1]), name))
        print("\nThe slowest refusal of oversized input: {} s, {}".format(*max(slowest)))


if __name__ == "__main__":
    benchmarks = [
        small_steps,
        tensors,
        tables,
        csv_files,
        archives,
        streaming,
        from_python,
        pipelines,
        resuming,
        images,
        snakemake,
        parts,
        vineyard_store,
        compiling,
        refusals,
    ]
    for name in sys.argv[1:] or [benchmark.__name__ for benchmark in benchmarks]:
        globals()[name]()
