"""The digits example, on scikit-learn's data."""

import json
import re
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
    said = step(DIGITS, "digits", "--images", "images", "--quiet").stderr
    assert "1 of 1799 elements failed" in said
    assert re.search(r"extract\[9_2002.png\]: .*the file is no image", said)
    assert jobs_run()["extract"] == ("gaps", 1) and stored("accuracy") > 0.95
    assert Path("journal.txt").read_text().endswith(", without extract[9_2002.png]\n")


def test_a_sweep_over_three_values_extracts_the_features_once():
    run(sys.executable, ROOT / "examples/digits/write_images.py", "images")
    flags = "--images images --least 1.1 --cs [10] --sweep gammas=[[0.001],[0.25],[5]] --json"
    runs = json.loads(step(DIGITS, "digits", *flags.split()).stdout)
    assert [one["sweep"]["values"]["gammas"] for one in runs] == [[0.001], [0.25], [5]]
    assert sorted(one["tasks"][0]["jobs_run"] for one in runs) == [0, 0, 1797]
    best = max(runs, key=lambda one: one["outputs"]["accuracy"])
    assert not Path("s/model.yml").exists()
    run(DIGITS, "runs", "restore", best["id"], "--store", "s")
    assert stored("settings") == {"c": 10, "gamma": 0.25}
