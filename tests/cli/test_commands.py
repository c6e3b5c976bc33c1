import json
import os
import subprocess
import sys

import openpyxl
import pytest
from oracle import evaluate

from derive.cli import main


@pytest.fixture
def derive(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in a folder with a few files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "two.csv").write_text("Size,Price\n1,300\n2,500\n3,\n")
    (tmp_path / "apart.csv").write_text("x,y\n1,0\n2,0\n3,1\n")
    (tmp_path / "mine.py").write_text(
        "print('loading')\ndef good(x, y, w, b):\n    e = w*x + b - y\n    return (e*x).mean(), e.mean()\n"
        "def summed(x, y, w, b):\n    return [len(x)*g for g in good(x, y, w, b)]\n"
    )

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["derive", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        strict = "--json" in arguments and out
        return stop.value.code, json.loads(out, parse_constant=pytest.fail) if strict else out, err

    return run


def test_show_gives_gradients_in_the_formula_language(derive):
    code, shown, _ = derive("show", "--loss", "huber", "--const", "delta=2", "--json")
    assert (code, shown["parameters"]) == (0, ["w", "b"])
    assert evaluate(shown["gradient"]["w"], w=1, b=9, x=3, y=0) == 6
    assert {key for step in shown["steps"]["b"] for key in step} == {"rule", "left", "latex", "checked"}


def test_sums_can_start_at_zero(derive):
    assert r"\sum_{i=0}^{m - 1}" in derive("show", "--format", "latex", "--first-index", "0")[1]


def test_any_verdict_exits_zero(derive):
    code, found, _ = derive("convex", "--json")
    assert (code, found["verdict"], found["witness"]) == (0, "convex", None)
    assert "(v₁x⁽ⁱ⁾ + v₂)² ≥ 0" in " ".join(found["proof"])
    assert "variance" in derive("convex")[1]
    code, found, _ = derive("convex", "sin(w*x)", "--json")
    assert (code, found["verdict"], set(found["witness"])) == (0, "not convex", {"example", "a", "b"})


def test_descend_reports_the_run_and_the_columns(derive):
    code, run, _ = derive("descend", "--data", "two.csv", "--alpha", "0.01", "--steps", "10000", "--json")
    assert (code, run["status"], run["steps"], run["rows"], run["skipped"]) == (0, "unfinished", 10_000, 2, 1)
    assert run["parameters"] == pytest.approx({"w": 199.9929, "b": 100.0116}, abs=5e-5)
    assert "x is “Size”; y is “Price”" in derive("descend", "--data", "two.csv")[1]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["descend", "--data", "two.csv", "--alpha", "0.8", "--steps", "5000"], "diverged"),
        (["descend", "--data", "two.csv", "--alpha", "1e-9"], "unfinished"),
        (["descend", "sigmoid(w*x + b)", "--loss", "cross-entropy", "--data", "apart.csv"], "no minimum"),
        (["fit", "sigmoid(w*x + b)", "--loss", "cross-entropy", "--data", "apart.csv"], "no minimum"),
    ],
)
def test_a_run_that_reaches_no_minimum_exits_one_and_still_prints_json(derive, arguments, status):
    code, found, err = derive(*arguments, "--json")
    assert (code, found["status"]) == (1, status)
    assert err.startswith("error: ")


def test_fit_prints_the_formula_and_draws_it(derive, tmp_path):
    code, out, _ = derive("fit", "--data", "two.csv", "--x", "2", "--y", "size", "--plot", "fit.png")
    assert code == 0
    assert "ŷ = 0.005x − 0.5" in out
    assert "global and unique" in out
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("model", ["b", "w*x + b", "w1*x1 + w2*x2 + b", "w1*x1 + w2*x2 + w3*x3 + b"])
@pytest.mark.parametrize("loss", ["squared", "hinge"])
def test_every_shape_of_problem_has_example_data(derive, model, loss):
    code, out, _ = derive("fit", model, "--loss", loss)
    assert code == 0
    assert "made-up" in out


def test_a_built_in_example_can_be_named(derive):
    assert derive("fit", "--data", "engel", "--json")[1]["rows"] == 235


def test_check_exits_one_on_a_disagreement(derive):
    assert derive("check", "--json")[:2] == (0, {"agrees": True, "diagnosis": [], "unreached": []})
    assert derive("check", "--code", "mine.py:good", "--json")[1]["agrees"]
    code, found, _ = derive("check", "--code", "mine.py:summed", "--json")
    assert code == 1
    assert "missing 1/m" in found["diagnosis"][0]
    assert derive("check", "--grad", "w=(y - yhat)*x")[0] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "w(x + b)"], "w*("),
        (["show", "--format", "pdf"], "markdown"),
        (["show", "--const", "k="], "NAME=VALUE"),
        (["show", "--first-index", "2"], "0 or 1"),
        (["fit", "--data", "none.csv"], "none.csv"),
        (["fit", "--start", "w=big"], "must be a number"),
        (["fit", "--plot", "fit.txt"], "png"),
        (["fit", "--plot", "nowhere/fit.png"], "nowhere"),
        (["fit", "--loss", "hinge", "--data", "apart.csv"], "y is 0 in line 2"),
        (["descend", "--alpha", "fast"], "alpha"),
        (["descend", "log(w*x)", "--alpha", "1"], "--start"),
        (["check", "--code", "mine.py"], "FILE.py:FUNCTION"),
        (["check", "--code", "mine.py:other"], "no function other"),
        (["check", "--code", "none.py:f"], "none.py"),
    ],
)
def test_bad_input_exits_two_with_one_message(derive, arguments, message):
    code, out, err = derive(*arguments)
    assert (code, out) == (2, "")
    assert message in err


def test_a_formula_may_begin_with_a_minus(derive):
    assert derive("show", "-w*x + b", "--json")[1]["parameters"] == ["w", "b"]


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8", **options)


@pytest.mark.parametrize(
    ("arguments", "unwanted"), [(["--help"], "sympy"), (["show"], "numpy"), (["fit"], "scipy")]
)
def test_a_command_loads_only_what_it_needs(arguments, unwanted):
    done = python("-X", "importtime", "-m", "derive", *arguments)
    assert done.returncode == 0
    assert unwanted not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_data_can_be_piped_in_whatever_the_locale():
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert (
        "ŷ = 2x + 1"
        in python("-m", "derive", "fit", "--data", "-", input="1 3\n2 5\n3 7\n", env=environment).stdout
    )


def test_a_long_run_shows_progress_on_a_terminal(monkeypatch, derive):
    clock = iter(range(10**6))
    monkeypatch.setattr("derive.cli.output.monotonic", lambda: next(clock))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert "step 20, cost" in derive("descend", "--loss", "huber", "--steps", "20")[2]


@pytest.mark.parametrize("command", [["fit"], ["descend"], ["check"], ["site", "--out", "report"]])
def test_every_command_that_takes_data_names_the_sheet(derive, command):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Later")):
        for row in [["a", "b"], [1, 2], [2, 5], [4, 6]]:
            sheet.append(row)
    book.save("book.xlsx")
    code, out, _ = derive(*command, "--data", "book.xlsx", "--sheet", "later")
    assert (code, "sheet “Later”" in out) == (0, True)
    if command[0] != "site":
        assert derive(*command, "--data", "book.xlsx", "--json")[1]["sheet"] == "Sheet"


@pytest.mark.parametrize(
    ("text", "flags", "rows"),
    [
        ("2,6\n3,9\n5,15\n10,30\n", ["--keep-totals"], 4),
        ("0,1\n3,9\n5,14\n", ["--header"], 2),
        ("0,1\n3,9\n5,14\n", ["--no-header"], 3),
        ("1.200\t3\n1.450\t5\n", ["--decimal", "comma"], 2),
    ],
)
def test_the_flag_that_a_refusal_names_settles_it(derive, tmp_path, text, flags, rows):
    (tmp_path / "doubt.csv").write_text(text)
    code, _, error = derive("fit", "--data", "doubt.csv")
    assert (code, " ".join(flags) in error) == (2, True)
    assert derive("fit", "--data", "doubt.csv", *flags, "--json")[1]["rows"] == rows


@pytest.mark.parametrize("command", ["fit", "descend"])
def test_a_result_predicts_and_is_tested(derive, command):
    _, found, _ = derive(command, "--data", "two.csv", "--predict", "3", "--predict", "-1/2", "--json")
    assert found["predictions"] == pytest.approx([700, 0], abs=1e-9)
    assert (found["r2"], found["accuracy"], found["test_cost"]) == (pytest.approx(1), None, None)
    _, found, _ = derive(command, "b", "--data", "two.csv", "--y", "price", "--test", "0.5", "--json")
    assert (found["rows"], found["test_rows"], found["test_cost"]) == (1, 1, pytest.approx(200**2 / 2))
    code, _, error = derive(command, "w @ x + b", "--predict", "3")
    assert code == 2
    assert "the model reads size (1000 sq ft), bedrooms" in error


def test_json_has_standard_errors_or_the_reason(derive):
    _, found, _ = derive("fit", "w*x", "--data", "two.csv", "--json")
    assert found["standard_errors"] == {"w": pytest.approx(20)}  # s² = 40² + 20², and Σx² = 5.
    _, found, _ = derive("fit", "--data", "two.csv", "--json")
    assert found["standard_errors"] is None
    assert "more examples than parameters" in found["standard_errors_reason"]
