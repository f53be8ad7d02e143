"""The digits example, on scikit-learn's data."""

import json
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
from sklearn.datasets import load_digits
from sklearn.svm import SVC
from support import ROOT, built, run, step, stored

DIGITS = built("examples/digits")


def jobs_run():
    last = json.loads(run(DIGITS, "runs", "--json", "--store", "s").stdout)[0]
    return {task["name"]: (task["outcome"], task["jobs_run"]) for task in last["tasks"]}


def test_it_learns_the_digits_and_extracts_only_a_new_image():
    run(sys.executable, ROOT / "examples/digits/write_images.py", "images")
    step(DIGITS, "digits", "--images", "images")
    assert stored("accuracy") > 0.95
    assert (jobs_run()["extract"], jobs_run()["trial"]) == (("done", 1797), ("done", 12))
    assert Path("deployed/digits.yml").read_text() == Path("s/model.yml").read_text()
    assert Path("journal.txt").read_text().startswith("done, with the accuracy 0.9")

    # scikit-learn's own machine, with the same settings and split, must score alike.
    digits, settings = load_digits(), stored("settings")
    held_out = np.arange(1797) % 5 == 0
    peer = SVC(C=settings["c"], gamma=settings["gamma"])
    peer.fit(digits.data[~held_out] / 16, digits.target[~held_out])
    assert (
        abs(peer.score(digits.data[held_out] / 16, digits.target[held_out]) - stored("accuracy"))
        < 0.01
    )

    shutil.rmtree("deployed")
    cv2.imwrite("images/9_2001.png", cv2.imread("images/9_0009.png")[::-1])
    step(DIGITS, "digits", "--images", "images", "--least", 1.1)
    assert (jobs_run()["extract"], jobs_run()["deploy"]) == (("done", 1), ("skipped", 0))
    assert not Path("deployed").exists()

    Path("images/9_2002.png").write_text("no image")
    assert "the file is no image" in step(DIGITS, "digits", "--images", "images", code=1).stderr
    assert (
        Path("journal.txt")
        .read_text()
        .splitlines()[-1]
        .startswith("not done: task `extract[9_2002.png]`")
    )
