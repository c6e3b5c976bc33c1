"""Plain functions with no data."""

import numpy as np
import pytest
import sympy as sp

from derive import InputError, Problem
from tests.site.reading import block, read

BOWL = "0.1*x1^2 + 2*x2^2"


def test_every_name_is_a_variable_and_sympy_agrees():
    problem = Problem(cost="r = x - m; f(y, x) = xy*exp(k*r)", constants={"k": 3})
    assert problem.parameters == ("y", "x", "m")
    x, y, m = sp.symbols("x y m")
    f = x * y * sp.exp(3 * (x - m))
    assert sp.simplify(problem.cost - f) == 0
    assert all(sp.simplify(slope - f.diff(sp.Symbol(name))) == 0 for name, slope in problem.gradient.items())
    assert sp.simplify(problem.hessian - sp.hessian(f, (y, x, m))).is_zero_matrix
    assert problem.check().agrees


def test_descent_follows_the_textbook_loop():
    run = Problem(cost=BOWL).descend(alpha=0.4, steps=20, start={"x_1": -5, "x2": -2})
    expected = np.array([-5, -2]) * np.array([1 - 0.4 * 0.2, 1 - 0.4 * 4]) ** np.arange(21)[:, None]
    np.testing.assert_allclose(run.path, expected, atol=1e-12)
    assert run.alpha_max == pytest.approx(0.5)
    titles = [axes.get_label() for axes in run.plot().axes]
    assert titles == ["The cost from above", "The cost as a surface", "The cost, step by step"]


@pytest.mark.parametrize("cost", ["x^2 + y^2", "x^2 + x*y + y^2", "log(cosh(x)) + y^2"])
def test_a_minimum_at_the_origin_is_reached(cost):
    problem, start = Problem(cost=cost), {"x": 1, "y": -2}
    assert problem.fit(start=start).parameters == {"x": 0, "y": 0}
    for run in (problem.descend(start=start), problem.descend(start=start, alpha=0.1)):
        assert run.status == "converged" and run.steps < 500 and np.abs(run.theta).max() < 1e-8


def test_a_minimum_near_the_origin_is_not_rounded_to_it():
    assert Problem(cost="(x - 1e-12)^2").fit(start={"x": 1}).parameters["x"] == pytest.approx(1e-12, abs=0)


@pytest.mark.parametrize(
    ("cost", "minimum"), [("(1 - x)^2 + 100*(y - x^2)^2", [1, 1]), ("x*log(x)", [1 / np.e]), ("|x - 2|", [2])]
)
def test_known_minima(cost, minimum):
    found = Problem(cost=cost).fit()
    assert found.status == "converged"
    np.testing.assert_allclose(found.theta, minimum)


@pytest.mark.parametrize(
    "cost", ["x^2 + y", "(x + y)^2 + x", "(pi*x + y)^2 + x", "x^2 - y^2", "exp(x) + y^2", "x^3", "exp(x)"]
)
def test_a_function_with_no_minimum_never_converges(cost):
    problem = Problem(cost=cost)
    assert {problem.fit().status, problem.descend().status} <= {"no minimum", "unfinished"}


def test_nor_does_a_quadratic_cost_on_data_that_slopes_for_ever():
    assert Problem("a^2*x + b", "yhat").fit([1, 2], [1, 2]).status == "no minimum"


@pytest.mark.parametrize(
    ("cost", "verdict", "words"),
    [
        ("x^2 + xy + y^2", "convex", "at most one minimum"),
        ("(x + y - 1)^2", "convex", "never unique"),
        ("x^2 + y", "convex", "there is no minimum"),
        ("x^2 - y^2", "not convex", "above its chord"),
    ],
)
def test_verdicts_speak_of_no_data(cost, verdict, words):
    found = Problem(cost=cost).convexity()
    text = " ".join(repr(found).split())
    assert found.verdict == verdict and words in text
    assert "data" not in text and "example" not in text


def test_a_gradient_is_checked_as_formulas():
    problem = Problem(cost="x^2*y")
    assert problem.check({"x": "2xy", "y": "x^2"}).agrees
    assert problem.check({"x": "2xy", "y": "x"}).diagnosis[0].startswith("∂J/∂y is wrong")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Problem("w*x", cost="x^2"), "a model does not go with it"),
        (lambda: Problem(cost="x^2", penalty="x"), "does not go with it"),
        (lambda: Problem(cost="x^2").fit([1], [2]), "does not go with it"),
        (lambda: Problem(cost="3"), "0 variables"),
        (lambda: Problem(cost="w^T w"), "takes scalars"),
        (lambda: Problem(cost="y = x^2 + y"), "cannot be a variable"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_blocks_draw_the_path():
    page = read(block("show: [gradient, path, history]", f"cost: {BOWL}", "start: {x1: -5}", "alpha: 1/4"))
    assert "svg" in page.tags and page.rows[2][:2] == ["1", "−4.75"]


def test_three_variables_are_solved_for():
    shown = Problem(cost="x^2 + y^2 + z^2 + xy - z - 3x").show(part="closed-form")
    assert all(f"{line}  solve; ✓ proved" in shown for line in ("x = 2", "y = −1", "z = 1/2"))
