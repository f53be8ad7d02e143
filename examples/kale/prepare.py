"""The first step: makes up a year of sales, and saves it with Kale. Usage: prepare.py STORE"""

import sys

import numpy as np
import pandas as pd
import parquet_backend  # noqa: F401
from kale import marshal

random = np.random.default_rng(1)
features = np.column_stack([np.ones(365), random.normal(15, 8, 365), random.uniform(2, 4, 365)])
sales = features @ [100, 3, -20] + random.normal(0, 2, 365)
days = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=365), "sales": sales})

marshal.set_data_dir(sys.argv[1])
marshal.save(features, "features")
marshal.save(days, "days")
marshal.save({"ridge": 0.0}, "settings")
