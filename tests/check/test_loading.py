"""A function is taken from its file with what it needs, and nothing else is run."""

import json
import sys

import pytest

from derive import InputError
from derive.check.loading import load

CELLS = [
    "%matplotlib inline\n!pip install nothing\nimport numpy as np\nimport a_missing_package\nnp.mean?",
    "table = np.loadtxt('missing.csv')\nx, y = table.T\nSCALE = 1\nsettings = {}",
    "%%time\ndef twice(v: Missing):\n    return (2 * v\n        % 100)\nSCALE += 2\nsettings['add'] = 4",
    "def f(x):\n    return 0",
    "def f(x):\n    %time 1\n    return np.sum([SCALE * twice(v) for v in x]) + settings['add'] + LATE",
    "LATE = 100\nif __name__ == '__main__':\n    LATE = table[0]\nraise SystemExit\nf = f(undefined)",
]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def notebook(path, sources):
    cells = [{"cell_type": "code", "source": source.splitlines(keepends=True)} for source in sources]
    path.write_text(json.dumps({"cells": [{"cell_type": "markdown", "source": "def f(x): pass"}, *cells]}))
    return f"{path}:f"


def test_a_messy_script(tmp_path):
    (tmp_path / "work.py").write_text("\n".join(CELLS))
    assert load("work.py:f")([1, 2]) == 3 * (2 + 4) + 4 + 100


def test_a_notebook_with_a_broken_cell(tmp_path):
    assert load(notebook(tmp_path / "work.ipynb", [*CELLS, "print 'done'"]))([1, 2]) == 122


def test_an_older_definition_does_not_stand_in_for_a_broken_one(tmp_path):
    with pytest.raises(InputError, match=r"code cell 7, line 2 .* SyntaxError"):
        load(notebook(tmp_path / "work.ipynb", [*CELLS, "def twice(v):\n    return 2 *"]))


def test_imports_of_all_names_from_a_folder_on_the_path(tmp_path):
    (tmp_path / "shelf").mkdir()
    (tmp_path / "shelf" / "shelved_tools.py").write_text("def half(v):\n    return v / 2")
    text = "import sys\nsys.path.append('shelf')\nfrom shelved_tools import *\nf = lambda v: half(v)"
    (tmp_path / "work.py").write_text(text)
    assert load("work.py:f")(3) == 1.5


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("work.py", "m = len(open('missing.csv'))\ndef f(): return m", "needs line 1 .* FileNotFoundError"),
        ("work.py", "x = 1\ndef f(:", "not valid Python at line 2"),
        ("work.py", "f = 3", "no function f"),
        ("work.ipynb", "def f(): pass", "cannot be read"),
    ],
)
def test_a_refusal_names_the_place(tmp_path, file, text, message):
    (tmp_path / file).write_text(text)
    with pytest.raises(InputError, match=message):
        load(f"{file}:f")
