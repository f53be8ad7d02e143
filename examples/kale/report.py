"""The last step: loads what the C++ step stored, with Kale. Usage: report.py STORE"""

import sys

import parquet_backend  # noqa: F401
from kale import marshal

marshal.set_data_dir(sys.argv[1])
residuals = marshal.load("residuals")
print("weights:", marshal.load("weights").round(1).tolist())
print(f"rmse: {marshal.load('rmse'):.2f}")
print("worst day:", residuals.date[residuals.residual.abs().idxmax()])
