"""The step `learn` of mixed.cpp."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsRegressor


def learn(
    motion: NDArray[np.float64], damping: NDArray[np.float64], neighbours: int
) -> tuple[pd.DataFrame, float]:
    guesses = cross_val_predict(KNeighborsRegressor(neighbours), motion, damping)
    return pd.DataFrame({"truth": damping, "guess": guesses}), r2_score(damping, guesses)
