"""Writes scikit-learn's 1,797 handwritten digits to a folder, as DIGIT_NUMBER.png.

They are the test set of "Optical Recognition of Handwritten Digits", by E. Alpaydin and C. Kaynak
(1998), from the UCI Machine Learning Repository, under CC BY 4.0.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    digits = load_digits()
    for number, (cells, label) in enumerate(zip(digits.images, digits.target, strict=True)):
        grey = np.kron(cells * 255 / 16, np.ones((4, 4))).astype(np.uint8)
        Image.fromarray(grey).save(folder / f"{label}_{number:04}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
