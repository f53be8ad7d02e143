"""Runs standardise.cpp on a local Dask cluster. Usage: standardise.py BINARY STORE"""

import sys

import dask.array as da
import stepbind.dask
from distributed import Client

if __name__ == "__main__":
    binary, store = sys.argv[1:]
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        matrix = da.random.default_rng(1).normal(50, 5, size=(100_000, 8), chunks=(10_000, 8))
        stepbind.dask.put(binary, "matrix", matrix, client, store=store)
        stepbind.dask.run(binary, "standardise", client, store=store)
        scaled = stepbind.dask.get(binary, "scaled", client, store=store)
        print(f"deviation: {scaled.std().compute():.3f}")
