import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from derive import InputError, Problem
from derive.site import folder
from derive.site.report import write_site
from numeric.data import from_arrays
from tests.site.building import ROOT
from tests.site.reading import Reading


def report(out, problem=None, x=(1, 2, 3), y=(2, 4, 7), start=None):
    problem = problem or Problem()
    page = write_site(problem, from_arrays(x, y, problem.spec.inputs), start or {}, out)
    return Reading(page.read_text(encoding="utf-8"))


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_report_holds_every_part(tmp_path):
    page = report(tmp_path / "new" / "folder")
    assert r"\hat{y}=2.5x-0.6666667" in page.tex
    parts = ("✓ proved", "Convex:", "Converged after", "def gradient", "Everything agrees", "Play")
    assert all(part in page.text for part in parts) and "Not shown" not in page.text


@pytest.mark.parametrize(
    ("problem", "x", "y", "words"),
    [
        (Problem("sigmoid(w*x + b)", "cross-entropy"), [1, 2, 3, 4], [0, 0, 1, 1], "No minimum"),
        (Problem("v*tanh(w*x)"), [1, 2, 3], [1, 1.5, 1.7], "The curve rises above its chord"),
        (Problem(), [2, 2, 2], [2, 4, 7], "not unique"),
        (Problem("b"), None, [2, 4, 9], "global and unique"),
        (
            Problem(" + ".join(f"w{j}*x{j}" for j in range(1, 9))),
            np.eye(8),
            range(8),
            "The others were checked",
        ),
    ],
)
def test_the_report_survives_any_problem(tmp_path, problem, x, y, words):
    assert words in report(tmp_path, problem, x, y).text


def test_large_data_is_thinned_for_drawing_only(tmp_path):
    x = np.linspace(0, 1, 10**6)
    y = 2 * x
    y[123_457] += 10**6  # Any sample is likely to miss it.
    page = report(tmp_path, x=x, y=y)
    fitted = [float(row[0].replace("−", "-")) for row in page.rows if len(row) == 1][:2]
    assert fitted == pytest.approx(np.polyfit(x, y, 1)) and len(page.html) < 10**6


def test_column_names_stay_text_and_no_path_is_left(tmp_path):
    (file := tmp_path / "t.csv").write_text("<u>$x$,</title></script>price ($)\n1,2\n2,4\n3,7\n")
    page = Reading(
        write_site(Problem(), Problem().read(file), {}, tmp_path / "out").read_text(encoding="utf-8")
    )
    assert "Predicting </title></script>price ($) from <u>$x$" in page.text and "u" not in page.tags
    assert str(tmp_path) not in page.html and str(ROOT) not in page.html


@pytest.mark.parametrize("name", ["notes.txt", "index.html", ".hidden"])
def test_a_folder_that_holds_other_files_is_refused_before_any_work(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="Nothing was changed"):
        write_site(None, None, {}, tmp_path)
    assert files(tmp_path) == {name: b"mine"}


@pytest.mark.parametrize("below", [".", "inner"])
def test_a_file_is_not_taken_for_a_folder(tmp_path, below):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="not a folder"):
        report(tmp_path / "file" / below)


def test_writing_again_keeps_what_the_user_added_and_gives_the_same_bytes(tmp_path):
    report(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = files(tmp_path)
    report(tmp_path, y=(5, 3, 2))
    assert files(tmp_path) != before
    report(tmp_path)
    assert files(tmp_path) == before


@contextmanager
def small_disk():
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize("old", [None, "An old report"])
def test_a_failed_write_changes_nothing(tmp_path, old):
    if old:
        folder.write(tmp_path, old)
    before = files(tmp_path)
    with pytest.raises(OSError, match=r"index\.html"), small_disk():
        folder.write(tmp_path, "Too long. " * 10_000)
    assert files(tmp_path) == before
    assert folder.write(tmp_path, "A new report").read_text().startswith("A new report")


def test_the_draft_of_a_killed_run_does_not_block_the_folder(tmp_path):
    killed = "import os, pathlib, sys; from derive.site import folder\n"
    killed += "pathlib.Path.replace = lambda *_: os._exit(9)\nfolder.write(pathlib.Path(sys.argv[1]), 'Lost')"
    assert subprocess.run([sys.executable, "-c", killed, tmp_path]).returncode == 9
    assert folder.write(tmp_path, "A new report").read_text().startswith("A new report")


def test_a_private_report_stays_private(tmp_path):
    page = folder.write(tmp_path, "First")
    page.chmod(0o600)
    mode = page.stat().st_mode
    assert folder.write(tmp_path, "Second").stat().st_mode == mode


def test_an_edited_report_is_not_overwritten(tmp_path):
    edited = report(tmp_path).html.replace("The fit", "My fit")
    (tmp_path / "index.html").write_text(edited, encoding="utf-8")
    with pytest.raises(InputError, match="edited"):
        report(tmp_path)


def test_a_mistake_leaves_no_folder(tmp_path):
    with pytest.raises(InputError, match="cannot start q"):
        report(tmp_path / "out", start={"q": 1.0})
    assert not files(tmp_path)
