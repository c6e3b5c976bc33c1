"""Solvers only propose. Here they are broken on purpose, and the judge must not be fooled."""

import numpy as np
import pytest

from derive import Problem
from derive.fitting import descending, direct, methods
from derive.fitting.judge import judge
from numeric import separation
from numeric.newton import Step

X = np.array([1.0, 2, 3, 5, 7, 8, 11])
Y = np.array([2.0, 4.5, 5, 8, 8.5, 9.5, 9.7])
CLASSES = np.array([0, 1, 0, 0, 1, 1, 1])
PROBLEMS = [
    (Problem(penalty="abs(w)/3"), Y),
    (Problem(loss="absolute"), Y),
    (Problem(loss="huber"), Y),
    (Problem(loss="hinge", penalty="w^2/10"), 2 * CLASSES - 1),
    (Problem("sigmoid(w*x + b)", "cross-entropy"), CLASSES),
    (Problem("v*x/(k + x)"), Y),
    (Problem("v*x/(k + x)", "absolute"), Y),
]


@pytest.mark.parametrize(("problem", "y"), PROBLEMS, ids=repr)
@pytest.mark.parametrize("unit", [1, 1e6])
def test_a_solver_that_misses_by_a_little_is_not_believed(monkeypatch, problem, y, unit):
    right = problem.fit(X * unit, y)
    assert right.status == "converged"
    for miss in ([1 + 1e-4, 1], [1, 1 - 1e-4]):
        wrong = right.theta * miss

        def broken(objective, theta, patience, wrong=wrong):
            yield Step(wrong, objective.cost(wrong), 1.0)

        monkeypatch.setattr(methods, "downhill", broken)
        monkeypatch.setattr(descending, "downhill", broken)
        fit = problem.fit(X * unit, y)
        assert (fit.status, fit.is_global, fit.unique) == ("unfinished", False, None)
        assert problem.descend(X * unit, y).status == "unfinished"


@pytest.mark.parametrize("penalty", [None, "w^2"])
def test_a_broken_direct_solution_is_not_believed(monkeypatch, penalty):
    solve = direct.solve

    def broken(objective, precise=True):
        found = solve(objective, precise)
        return found._replace(theta=found.theta * (1 + 1e-7))

    monkeypatch.setattr(direct, "solve", broken)
    assert Problem(penalty=penalty).fit(X, Y).status == "unfinished"
    assert Problem().descend(X, Y).status == "unfinished"


def test_a_direction_that_does_not_separate_is_not_believed(monkeypatch):
    monkeypatch.setattr(separation, "_proposal", lambda *_: np.array([1.0, -6]))
    assert Problem("sigmoid(w*x + b)", "cross-entropy").fit(X, CLASSES).status == "converged"


@pytest.mark.parametrize(
    ("problem", "y", "theta"),
    [
        (Problem("v*x/(k + x)"), Y, [-3e15 * (X @ Y) / (X @ X), -3e15]),  # The best line through 0.
        (Problem("v*x/(k + x)"), 2 * X, [2e17, 1e17]),
        (Problem("a*exp(-k*x) + c"), Y, [0, 1e4, Y.mean()]),
        (Problem("a/(1 + (x/s)^2)"), Y, [Y.mean(), 1e13]),
        (Problem("sigmoid(w*x + b)", "cross-entropy"), X > 4, [1e4, -4e4]),
        (Problem("sigmoid(w*x + b)", "cross-entropy", "relu(-w)"), X > 4, [1e6, -4e6]),
        (Problem("v*tanh(w*x + b)", "log(1 + exp(-y*yhat))", target="sign"), np.sign(X - 4), [1e4, 1, -4]),
        (Problem("u*v*w*x"), Y, [0, 0, 0]),
        (Problem("v*relu(w*x)"), Y, [0, 0]),
        (Problem("b", penalty="-relu(b - 3)"), 0 * Y + 3, [3]),
    ],
    ids=repr,
)
def test_points_that_only_look_level_are_no_minimum(problem, y, theta):
    assert judge(problem.objective(X, y), np.array(theta, float)).doubt


def test_a_steep_bend_does_not_pass_for_the_bottom():
    objective = Problem("b", "abs(yhat - y)^1.5").objective(None, [1, 20, 30])
    assert judge(objective, np.array([1 + 1e-15])).doubt


def test_a_minimum_that_floats_cannot_place_is_not_called_unique():
    fit = Problem("b", "logcosh").fit(None, [0, 3000])
    assert (fit.cost, fit.unique) == (pytest.approx(1500 - np.log(2)), None)


def test_a_cost_that_falls_until_it_overflows_has_no_minimum():
    assert (
        Problem("where(w*x < 1, b*x, -w*x - b)", "yhat/(1 + y^2)", "w^2").descend(X - 4, Y).status
        != "converged"
    )


def test_a_parameter_that_no_longer_matters_stays_modest():
    fit = Problem("max(w*x, b)", "yhat - y", "w^2").fit(X, Y)
    assert (fit.status, fit.theta[0]) == ("converged", pytest.approx(-X.mean() / 2))
    assert abs(fit.theta[1]) < 1000
