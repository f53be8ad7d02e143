"""The step `plot` of mixed.cpp."""

from pathlib import Path

import pandas as pd
import stepbind
from matplotlib.figure import Figure


def plot(guesses: pd.DataFrame, dpi: int) -> Path:
    figure = Figure(figsize=(4, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="damping", ylabel="guess")
    axes.scatter(guesses.truth, guesses.guess, s=8)
    path = stepbind.scratch() / "guesses.png"
    figure.savefig(path, dpi=dpi)
    return path
