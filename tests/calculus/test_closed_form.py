from fractions import Fraction

import numpy as np
import pytest

from derive.calculus.closed_form import minimum
from derive.formula.spec import specify
from derive.render.bowl import by_variance
from derive.render.bowl import minimum as closed_form
from derive.render.quadratic import step_bound
from derive.render.tex import Tex
from derive.render.text import Text

D = [[Fraction(v) for v in column] for column in ([1, 2, 3], [2, 4, 7])]
SHOWN = (closed_form, by_variance, step_bound)


def read(function, *problem):
    spec = specify(*problem)
    text = Text(spec)
    for statement in function(spec):
        Tex(spec).tex(statement.formula or spec.loss)
    return " ".join(text.sentence(s) + (f" {text(s.formula)}" if s.formula else "") for s in function(spec))


def test_the_step_bound_spells_out_the_largest_eigenvalue():
    assert "0 < α < 2/λ_max" in read(step_bound)
    assert "(mean(x²) + 1 + sqrt((mean(x²) − 1)² + 4 mean(x)²))/2" in read(step_bound)
    assert "λ_max = (1/m) Σ (x⁽ⁱ⁾)²" in read(step_bound, "w*x")


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (("w*x + b",), {"w": Fraction(5, 2), "b": Fraction(-2, 3)}),
        (("w*x",), {"w": Fraction(31, 14)}),
        (("b",), {"b": Fraction(13, 3)}),
        (("w*x + b", "squared", "lam*w^2/(2*m)", None, {"lam": 1}), {"w": Fraction(5, 3), "b": 1}),
        (("w*x + b", "squared", "w^p/6", None, {"p": 2}), {"w": Fraction(5, 3), "b": 1}),
        (("z = w*x; yhat = z + b",), {"w": Fraction(5, 2), "b": Fraction(-2, 3)}),
        (("a*x^2 + b*x + c",), {"a": Fraction(1, 2), "b": Fraction(1, 2), "c": 1}),
        (("where(x > 1, a, b)",), {"a": Fraction(11, 2), "b": 2}),
    ],
)
def test_the_closed_form_is_exact(problem, expected):
    spec = specify(*problem)
    assert minimum(spec, D[-len(spec.columns) :]) == expected


X, Y = np.array([1.0, 2, 3, 5, 8]), np.array([2.0, 4, 7, 6, 1])


@pytest.mark.parametrize(
    ("problem", "rows", "targets"),
    [
        (("b - w*sin(x)",), [X**0, -np.sin(X)], Y),
        (("w*(x + 1) + b + x^2", "yhat^2 - 2*y*yhat"), [X + 1, X**0], Y - X**2),
        (("w*x + b", "x^2*(y - yhat)^2"), [X**2, X], X * Y),
        (("a*log(x) + b/x + c",), [np.log(X), 1 / X, X**0], Y),
        (("w*x + b", "(yhat - y)^2 + (w - 1)^2"), [[*X, *X**0], [*X**0, *0 * X]], [*Y, *X**0]),
        (("w*x + b", "(yhat - y)^2", "(w - b - 1)^2/m"), [[*X, 1], [*X**0, -1]], [*Y, 1]),
    ],
)
def test_the_closed_form_matches_least_squares(problem, rows, targets):
    spec = specify(*problem)
    found = minimum(spec, [list(map(Fraction, column)) for column in (X, Y)])
    expected = np.linalg.lstsq(np.transpose(rows), targets)[0]
    np.testing.assert_allclose([float(value) for value in found.values()], expected, rtol=1e-9)
    assert all(read(function, *problem) for function in (closed_form, step_bound))


@pytest.mark.parametrize(
    ("problem", "x"),
    [
        (("w*x + b",), [2, 2, 2]),
        (("w*sin(x) + b",), [2, 2, 2]),
        (("w*log(x) + b",), [0, 1, 2]),
        (("w*x + b", "-(yhat - y)^2"), [1, 2, 3]),
        (("a*x + b*x",), [1, 2, 3]),
    ],
)
def test_there_is_no_closed_form_without_a_single_minimum(problem, x):
    assert minimum(specify(*problem), [list(map(Fraction, x)), D[1]]) is None


@pytest.mark.parametrize(
    "problem",
    [("a*b*x",), ("w*x + b", "huber"), ("w*x + b", "squared", "abs(w)"), ("w*x + b", "yhat^3/yhat")],
)
def test_nothing_is_shown_for_a_cost_that_is_not_quadratic(problem):
    assert not any(function(specify(*problem)) for function in SHOWN)
    assert minimum(specify(*problem), D) is None
