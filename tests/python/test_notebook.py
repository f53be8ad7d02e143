"""The example with C++, scikit-learn and matplotlib, through its notebook in a real kernel."""

import os
import shutil

import nbclient
import nbformat
import stepbind
from support import ROOT, built


def test_the_notebook_runs_the_mixed_pipeline(monkeypatch):
    shutil.copytree(ROOT / "examples/mixed", ".", dirs_exist_ok=True)
    monkeypatch.setenv("PATH", f"{built('examples/mixed').parent}:{os.environ['PATH']}")
    monkeypatch.delenv("STEPBIND_PYTHON")
    notebook = nbformat.read("springs.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=300).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = {kind for output in outputs for kind in output.get("data", {})}
    assert {"image/svg+xml", "image/png", "text/html"} <= shown
    printed = "".join(output.get("text", "") for output in outputs)
    assert "simulate(count: int = 300, noise: float = 0.02)" in printed
    assert "learn" in printed
    assert stepbind.load("stepbind-store", "score") > 0.95
    runs = stepbind.Program("mixed").runs("springs")
    assert runs.neighbours.tolist() == [10, 1]
    stepbind.Program("mixed").run("springs", neighbours=10).outputs["figure"].write_text("edited")
    assert stepbind.load("stepbind-store", "figure").read_bytes().startswith(b"\x89PNG")
