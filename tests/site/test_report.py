import re
import subprocess
import sys
from contextlib import contextmanager
from html import unescape

import numpy as np
import pytest

from derive import InputError, Problem
from derive.cli.commands import app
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
    parts += ("The residuals",)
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
    line = re.search(r"\\hat\{y\}=(-?[0-9.]+)x([-+][0-9.]+)", " ".join(page.tex))
    fitted = list(map(float, line.groups()))
    assert fitted == pytest.approx(np.polyfit(x, y, 1)) and len(page.html) < 10**6


def listed_code(page):
    """Runs the report's script, and gives its variables."""
    source = unescape(re.sub("<[^>]*>", "", re.search("<pre><code>(.*?)</code>", page.html, re.S)[1]))
    variables = {"__name__": "__main__"}
    exec(source, variables)
    return variables


def numbers_of(page):
    """The rows of the table under the learning rate: at the start, at the end, and perhaps as fitted."""
    table = Reading(re.search("The learning rate is.*?(<table.*?</table>)", page.html, re.S)[1])
    rows = [[cell.replace("−", "-") for cell in row if re.match("−?[0-9]", cell)] for row in table.rows]
    return np.array([row for row in rows if row], float)


RANDOM = np.random.default_rng(3)
FEET, ROOMS = RANDOM.integers(700, 3000, 16), RANDOM.integers(1, 6, 16)
HOMES, DOLLARS = np.column_stack([FEET, ROOMS]), (150 * FEET + RANDOM.normal(6e4, 4e4, 16)).round()
YEARS, HOURS = np.arange(1995, 2011), np.arange(16)
COOLING = (70 * np.exp(-0.2 * HOURS) + RANDOM.normal(20, 0.3, 16)).round(1)
WORKED = {
    "small units": (Problem(), [1, 2, 3], [7, 4, 2], 1e-6),
    "square feet": (Problem(), FEET, DOLLARS, 1e-6),
    "years": (Problem("a*x^2 + b*x + c"), YEARS, COOLING, 1e-6),
    "decay": (Problem("a*exp(-k*x) + c"), HOURS, COOLING, 1e-6),
    "logistic": (Problem("sigmoid(w*x + b)", "cross-entropy"), FEET, (DOLLARS > 3.5e5) ^ (HOURS < 2), 1e-6),
    "lasso": (Problem("w @ x + b", penalty="9000*sum(abs(w))"), HOMES, DOLLARS, 1e-2),
    "softmax": (Problem("softmax(W @ x + b)", "cross-entropy"), HOMES, HOURS % 3, 1e-6),
    "network": (Problem("v @ tanh(W @ x + b) + c", sizes={"W": 3}), HOMES, DOLLARS, None),
    "plain": (Problem(cost="(x - 3)^2 + 5*y^2 + y + 1"), None, None, 1e-6),
}


@pytest.mark.parametrize("case", WORKED)
def test_the_code_repeats_the_descent_of_the_report(tmp_path, case):
    problem, x, y, tolerance = WORKED[case]
    page = Reading(
        write_site(problem, problem.objective(x, y).data, {}, tmp_path).read_text(encoding="utf-8")
    )
    ran, (*parameters, costs) = listed_code(page), numbers_of(page)
    assert [ran["costs"][0], ran["costs"][-1]] == pytest.approx(costs[:2], rel=1e-6)
    if parameters:
        theta = np.concatenate([np.ravel(ran[name]) for name in problem.parameters])
        assert theta == pytest.approx([row[1] for row in parameters], rel=1e-6)
    if tolerance:
        assert costs[1] == pytest.approx(problem.fit(x, y).cost, rel=tolerance)
    gains = ran["costs"][0] - np.array(ran["costs"])
    assert 0 < gains[1] < 0.95 * gains[-1], "a descent, and not one jump"
    assert ("Scaling first" in page.text) == (case not in ("small units", "plain"))
    assert "Not shown" not in page.text


def test_the_first_step_in_raw_units_is_that_on_the_standardised_input(tmp_path):
    page = report(tmp_path, x=FEET, y=DOLLARS)
    alpha = float(re.search(r"\\alpha=([0-9.]+)", " ".join(page.tex))[1])
    z = (FEET - FEET.mean()) / FEET.std()
    predicted = alpha * (np.mean(DOLLARS * z) * z + DOLLARS.mean())
    assert listed_code(page)["costs"][1] == pytest.approx(np.mean((predicted - DOLLARS) ** 2) / 2, rel=0.01)


@pytest.mark.parametrize(("more", "rows_fitted"), [([], 2000), (["--test", "0.25", "--seed", "4"], 1500)])
def test_the_code_reads_large_data_from_the_file(tmp_path, monkeypatch, more, rows_fitted):
    size = np.linspace(500, 4000, 2000)
    rows = (f"{k};{s:.1f};{90 * s + 1e4 * np.sin(k):.2f}".replace(".", ",") for k, s in enumerate(size))
    (tmp_path / "homes.csv").write_text("id;size;price\n" + "\n".join(rows))
    words = ["price = w*size + b", "--data", str(tmp_path / "homes.csv"), "--out", str(tmp_path / "out")]
    app(["site", *words, *more], standalone_mode=False)
    page = Reading((tmp_path / "out" / "index.html").read_text(encoding="utf-8"))
    monkeypatch.chdir(tmp_path)
    ran = listed_code(page)
    assert [ran["w"], ran["b"], ran["costs"][-1]] == pytest.approx(numbers_of(page)[:, 1], rel=1e-6)
    assert len(ran["y"]) == rows_fitted and str(tmp_path) not in page.html
    assert ("test cost" in page.text) == bool(more)


def test_the_examples_keep_every_digit(tmp_path):
    page = report(tmp_path, x=[1.0001, 2, 123456789.25], y=[1e-7, -0.123456789, 7])
    assert page.rows[1:4] == [["1", "1.0001", "1e−7"], ["2", "2", "−0.123456789"], ["3", "123456789.25", "7"]]


def test_a_failed_fit_is_mentioned_in_the_terminal(tmp_path, capsys):
    for labels, warned in (("0011", True), ("0101", False)):
        (file := tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{k},{y}\n" for k, y in enumerate(labels)))
        words = ["sigmoid(w*x + b)", "--loss", "bce", "--data", str(file), "--out", str(tmp_path / "out")]
        app(["site", *words], standalone_mode=False)
        assert ("separable" in capsys.readouterr().err) == warned


def test_two_features_get_a_colour_for_each_class_and_a_boundary(tmp_path):
    page = report(tmp_path, Problem("sigmoid(a*x1 + b*x2 + c)", "cross-entropy"), HOMES, HOURS % 2)
    figure = re.search("<figure.*?</figure>", page.html)[0]
    assert "classified correctly" in figure and "stroke:currentColor" in figure
    assert "fill:var(--dd-cost" in figure and "fill:var(--dd-path" in figure
    assert "The residuals<" not in page.html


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
