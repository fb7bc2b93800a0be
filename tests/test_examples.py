"""The files in docs/examples work as they stand."""

import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import draftjury

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"


def test_the_notebook_runs_and_each_result_is_a_table(tmp_path):
    notebook = nbformat.read(EXAMPLES / "notebook.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code"]
    assert all("<table" in each["text/html"] for each in shown)
    assert ["\n" not in each["text/plain"] for each in shown] == [True, False, True, True, True]


def test_names_stay_text_in_a_notebook():
    rows = [{"task": "t", "writer": name, "score": score} for name, score in (("<img>", 90), ("bo", 20))]
    board = draftjury.rank(rows)
    assert "&lt;img&gt;" in board._repr_html_()
    assert board.to_frame("pyarrow")["score"].to_pylist() == [90, 20]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflow_passes_actionlint():
    assert subprocess.run(["actionlint", EXAMPLES / "github-actions.yml"]).returncode == 0
