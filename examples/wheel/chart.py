"""The Python step. A value that has a codec of its own arrives as the path of its file."""

from pathlib import Path

import h5py
import numpy as np
import stepbind
from matplotlib.figure import Figure


def plot(power: Path, hertz: float) -> Path:
    with h5py.File(power) as file:
        values, spacing = file["values"][:], file["values"].attrs["spacing"]
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.semilogy(spacing * np.arange(len(values)), values)
    axes.axvline(hertz, color="grey", linestyle=":")
    axes.set(xlabel="Hz", ylabel="Power per Hz", title=f"Strongest at {hertz:g} Hz")
    figure.savefig(path := stepbind.scratch() / "spectrum.png")
    return path
