"""In a real kernel."""

import copy
import json
import pickle

import nbformat
import pytest
from nbclient import NotebookClient

from derive import InputError, Problem

CELLS = {
    "setup": "import pandas as pd; from derive import Problem; problem = Problem()\n"
    "frame = pd.DataFrame({'size': [1, 2, 3, 4], 'price $': [2, 4, 7, 8]})",
    "show": "problem.show()",
    "latex": "problem.show('latex')",
    "fit": "problem.fit(frame, 'price $')",
    "check": "problem.check({'w': '(yhat - y)*x'})",
    "plot": "problem.fit(frame, 'price $').plot('residuals')",
    "playground": "problem.playground(frame, 'price $', alpha=0.1)",
}


def test_results_display_themselves():
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    NotebookClient(notebook, timeout=120).execute()
    shown = {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}
    assert not shown.pop("setup")
    shown = {name: output.data for name, (output,) in shown.items()}
    assert shown["show"]["text/markdown"] == Problem().show("markdown")
    assert shown["show"]["text/plain"] == Problem().show()
    assert shown["latex"]["text/markdown"].startswith("```latex\n\\subsection")
    assert "| = | 2.10 ± 0.26 |" in shown["fit"]["text/markdown"]
    assert "price <span>&#36;</span>" in shown["fit"]["text/markdown"]
    assert "| yes |" in shown["check"]["text/markdown"]
    assert any(kind.startswith("image/") for kind in shown["plot"])
    assert "dd-playground" in shown["playground"]["text/html"]


def test_a_derivation_is_still_a_string():
    shown = Problem().show()
    assert isinstance(shown, str)
    assert repr(shown) == repr(shown[:])
    assert json.loads(json.dumps(shown)) == pickle.loads(pickle.dumps(shown)) == copy.deepcopy(shown) == shown


def test_the_playground_refuses_an_unknown_keyword():
    with pytest.raises(InputError, match="Did you mean alpha"):
        Problem().playground(aplha=0.1)
