"""Loading and saving tensors and tables, and refusing those that are too large."""

import contextlib
import json
import os
from functools import partial

import numpy as np
import oversized
from support import run
from timing import (
    HERE,
    PROGRAMS,
    WORK,
    compare,
    cpu_time,
    empty,
    folder_on,
    not_compared,
    older_peer,
    ours,
    peer,
    timed,
    whole,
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


def refusals():
    with folder_on("tmpfs") as folder, contextlib.chdir(folder):
        slowest = []
        for name in oversized.CASES:
            words, _ = oversized.make(name)
            done = run("/usr/bin/time", "--quiet", "--format=%e", WORK, "run", *words, code=3)
            slowest.append((float(done.stderr.splitlines()[-1]), name))
        print("\nThe slowest refusal of oversized input: {} s, {}".format(*max(slowest)))
