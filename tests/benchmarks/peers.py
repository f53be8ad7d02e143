"""The Python side of each benchmark. Usage: peers.py FUNCTION ARGUMENT...

Each prints its answer and then, unless the whole process is what counts, the seconds of its work
without start-up and imports.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
import timeit


@contextlib.contextmanager
def stopwatch():
    start = time.perf_counter()
    yield
    print(time.perf_counter() - start)


def kale(folder):
    # Without kale/__init__.py, whose imports of Jupyter and KFP take over a second.
    import importlib.util

    sys.modules["kale"] = importlib.util.module_from_spec(importlib.util.find_spec("kale"))
    from kale import marshal

    marshal.set_data_dir(folder)
    if not marshal.backend.os.listdir(folder):
        marshal.save(1, "x")
    marshal.save(marshal.load("x") + 1, "y")


def numpy_sum(folder):
    import numpy as np

    with stopwatch():
        print("sum:", np.load(f"{folder}/x.npy").sum())


def numpy_transform(folder):
    import numpy as np

    with stopwatch():
        x = np.load(f"{folder}/x.npy")
        x *= 2
        x += 1
        np.save(f"{folder}/y.npy", x)


def numpy_save(folder, *names):
    import numpy as np

    ones = np.ones(1 << 26)
    with stopwatch():
        for name in names:
            np.save(f"{folder}/{name}.npy", ones)


def numpy_sum_archived(path):
    import numpy as np

    with stopwatch():
        print("sum:", np.load(path)["x"].sum())


def pandas_hand_over(folder):
    import pandas as pd

    frame = pd.read_csv(f"{folder}/rows.csv")
    with stopwatch():
        frame.to_csv(f"{folder}/again.csv", index=False)
        frame = pd.read_csv(f"{folder}/again.csv")
        print(len(frame), frame.name.iloc[-1])


def write_with_pandas(folder):
    import numpy as np
    import pandas as pd

    random, count = np.random.default_rng(1), 1_000_000
    names = random.choice(list("abcdefgh"), count)
    narrow = pd.DataFrame({"id": range(count), "value": random.random(count), "name": names})
    narrow.to_csv(f"{folder}/narrow.csv", index=False)
    wide = pd.DataFrame(random.normal(size=(20_000, 200))).add_prefix("x")
    wide.to_csv(f"{folder}/wide.csv", index=False)


def print_last(count, cell):
    print(count, f"{cell:f}" if isinstance(cell, float) else cell)


def pandas_csv(path):
    import pandas as pd

    with stopwatch():
        frame = pd.read_csv(path)
        print_last(len(frame), frame.iloc[-1, -1])


def polars_csv(path):
    import polars as pl

    with stopwatch():
        frame = pl.read_csv(path)
        print_last(len(frame), frame[-1, -1])


def pyarrow_csv(path):
    from pyarrow import csv

    with stopwatch():
        table = csv.read_csv(path)
        print_last(len(table), table.columns[-1][-1].as_py())


def trivial_call(how, binary, folder, repeats=200):
    import stepbind

    tempfile.tempdir = folder
    increment = stepbind.Program(binary).steps.increment
    stepbind.save(folder, "x", 1)
    words = [binary, "run", "--no-sync", "--store", folder, "increment"]
    call = {
        "package": lambda: increment(1),
        "process": lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL),
    }[how]
    print(increment(1))
    print(timeit.timeit(call, number=repeats) / repeats)


def large_call(how, binary, folder):
    """Both sides read all of the result, and clear their files away."""
    import numpy as np
    import stepbind

    tempfile.tempdir = folder
    transform = stepbind.Program(binary).steps.transform
    x = np.ones(1 << 26)
    with stopwatch():
        if how == "package":
            y = transform(x)
        else:
            with tempfile.TemporaryDirectory() as store:
                np.save(f"{store}/x.npy", x)
                words = [binary, "run", "--no-sync", "--store", store, "transform"]
                subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
                y = np.load(f"{store}/y.npy")
        print(y.sum())


def write_images(folder, count):
    import cv2
    import numpy as np

    noise = np.random.default_rng(0)
    for i in range(int(count)):
        cv2.imwrite(f"{folder}/{i}.png", noise.integers(0, 256, (64, 64, 3), dtype="uint8"))
    print(0)


def cluster(workers):
    from distributed import Client

    return Client(
        n_workers=int(workers), threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    )


def dask_chain(start_up):
    """Twenty dependent tasks, with the cluster's start-up counted or not."""
    import operator

    import distributed  # noqa: F401

    with contextlib.ExitStack() as stack:
        client = None if start_up == "counted" else stack.enter_context(cluster(1))
        with stopwatch():
            client, value = client or stack.enter_context(cluster(1)), 0
            for _ in range(20):
                value = client.submit(operator.add, value, 1)
            print("x:", value.result())


def dask_run(binary, pipeline, folder, workers):
    import stepbind.dask

    with cluster(workers) as client:
        client.run(exec, "import stepbind.dask", {})
        with stopwatch():
            stepbind.dask.run(binary, pipeline, client, store=folder, force=True, sync=False)


def vineyard_handover(socket):
    import numpy as np
    import vineyard

    ones, giver, taker = np.ones(1 << 26), vineyard.connect(socket), vineyard.connect(socket)
    with stopwatch():
        giver.put(ones, name="x", persist=True)
        print("sum:", float(taker.get(taker.get_name("x")).sum()))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
