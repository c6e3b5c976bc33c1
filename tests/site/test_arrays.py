"""Blocks, values, figures and reports for models with arrays."""

import numpy as np
import pytest

from derive import Problem
from derive.markdown import BlockError
from derive.site.report import write_site
from derive.site.shows import SHOWS
from tests.site.reading import Reading, block, read

PLANE = "model: w @ x + b", "data: {x1: [0, 1, 0, 1], x2: [0, 0, 1, 1], y: [1, 3, -2, 0]}"
SOFTMAX = "model: softmax(W @ x + b)", "loss: cross-entropy", "penalty: 0.01*norm(W)^2", "steps: 5"
SYMBOLIC = "penalty: lam*w^2", "loss: c*(yhat - y)^2", "constants: {lam: null, c: null}"


def value(name, *keys):
    return read(block("page:", *(f"  {key}" for key in keys)) + f"\n`derive: {name}`").text.strip()


@pytest.mark.parametrize("keys", [PLANE, SOFTMAX, SYMBOLIC])
def test_every_show_works_or_says_why_not(keys):
    shown = set()
    for name in set(SHOWS) - {"commands", "api", "index"}:
        try:
            assert "dd-block" in read(block(f"show: {name}", *keys)).html
            shown.add(name)
        except BlockError as error:
            assert f"show: {name}" in str(error)
    assert {"gradient", "update", "proof", "code", "data"} <= shown
    assert ({"fit", "history", "fitted", "cost-curve", "agreement"} <= shown) == (keys != SYMBOLIC)
    assert not {"loss-curve", "penalty-curve"} & shown


def test_values_are_whole_arrays_or_entries():
    assert value("fit.w", *PLANE) == "[2, −3]"
    assert value("fit.b", *PLANE) == "1"
    assert value('"fit.w[2]"', *PLANE) == "−3"
    assert value("prediction, at: [10, 1]", *PLANE) == "18"
    assert value("start.w, start: {w: [1, 1/2]}", *PLANE) == "[1, 0.5]"
    with pytest.raises(BlockError, match=r"Name an entry, counting from 1, as in w\[1\]"):
        value('"fit.w[0]"', *PLANE)


def test_the_examples_are_listed_with_their_labels():
    rows = read(block("show: data", *SOFTMAX)).rows
    assert {row[-1] for row in rows if row} <= {"apple", "lemon", "pear"}


def test_a_figure_counts_what_the_model_gets_right():
    x = np.array([[0, 0], [0, 1], [4, 0], [4, 1], [2, 5], [2, 6], [0, 0.5]])
    problem = Problem("softmax(W @ x + b)", "cross-entropy", "0.01*norm(W)^2")
    (axes,) = problem.fit(x, list("aabbccb")).plot().axes
    assert axes.get_label() == "6 of 7 classified correctly"
    assert {"a", "b", "c"} <= {text.get_text() for text in axes.texts}
    dots = [line for line in axes.lines if line.get_linestyle() == "None"]
    assert [len(line.get_xdata()) for line in dots] == [2, 3, 2]
    assert len({line.get_markerfacecolor() for line in dots}) == 3


def test_a_report_on_a_network(tmp_path):
    problem = Problem("softmax(V @ tanh(W @ x + b))", "cross-entropy", "0.01*norm(V)^2", sizes={"W": 2})
    page = Reading(write_site(problem, problem.read(), {}, tmp_path / "out").read_text(encoding="utf-8"))
    for words in ("Predicting fruit", "All the examples at once", "Not convex", "Everything agrees"):
        assert words in page.text
    assert "Not shown" not in page.text
