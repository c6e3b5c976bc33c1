from fractions import Fraction

import numpy as np
import pandas
import pytest
import sympy as sp
from oracle import evaluate, reference
from scipy.optimize import linprog

from derive import Problem

D = [1, 2, 3], [2, 4, 7]
LOGISTIC = Problem("sigmoid(w*x + b)", "cross-entropy")


def polynomial(degree):
    return Problem("b0 + " + " + ".join(f"b{k}*x^{k}" for k in range(1, degree + 1)))


def exact_polynomial(x, y, degree):
    design = sp.Matrix([[Fraction(str(value)) ** k for k in range(degree + 1)] for value in x])
    return [float(v) for v in (design.T * design).solve(design.T * sp.Matrix([Fraction(str(v)) for v in y]))]


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ({}, [2.5, -2 / 3]),
        ({"model": "w*x"}, [31 / 14]),
        ({"penalty": "w^2/(2*m)"}, [5 / 3, 1]),
        ({"model": "b"}, [13 / 3]),
    ],
)
def test_small_quadratic_problems_are_solved_exactly(problem, expected):
    fit = Problem(**problem).fit(*D)
    assert (fit.theta.tolist(), fit.status, fit.unique) == (expected, "converged", True)
    assert "exact" in fit.method


def test_a_data_frames_columns_are_bound_by_name():
    table = pandas.DataFrame({"x2": [0, 1], "x1": [1, 0]})
    assert Problem("w1*x1 + w2*x2").fit(table, pandas.Series([5, 7])).parameters == {"w1": 5, "w2": 7}


def test_equal_inputs_give_a_line_of_minima():
    fit = Problem().fit([2, 2, 2], D[1])
    assert (fit.unique, fit.theta @ [2, 1]) == (False, pytest.approx(13 / 3))
    assert "Every point with 2w + b = 13/3 is a minimum" in repr(fit)
    assert Problem(penalty="w^2").fit([2, 2, 2], D[1]).unique


@pytest.mark.parametrize("m", [20, 5000])
def test_columns_that_differ_only_by_rounding_are_dependent(m):
    x, y = np.random.default_rng(0).normal(size=(2, m))
    fit = Problem("w1*x1 + w2*x2 + b").fit(np.c_[x, 0.1 * x + 0.3], y)
    assert (fit.unique, fit.cost) == (False, pytest.approx(Problem().fit(x, y).cost))
    assert np.abs(fit.theta).max() < 100


@pytest.mark.parametrize("copies", [1, 100])
@pytest.mark.parametrize(("low", "degree"), [(-9, 10), (2000, 5)])
def test_ill_conditioned_polynomials_keep_their_digits(copies, low, degree):
    rng = np.random.default_rng(degree)
    x, y = low + rng.permutation(48) / 8, rng.integers(0, 1000, 48) / 16
    fit = polynomial(degree).fit(np.tile(x, copies), np.tile(y, copies))
    assert (fit.unique, fit.theta) == (True, pytest.approx(exact_polynomial(x, y, degree), rel=1e-12))


def test_large_well_conditioned_data_stays_in_floats():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50_000, 3))
    y = x @ [1, 2, 3] + 4 + rng.normal(size=len(x))
    fit = Problem("w1*x1 + w2*x2 + w3*x3 + b").fit(x, y)
    assert fit.method == "direct solution in floats"
    assert fit.theta == pytest.approx(np.linalg.lstsq(np.c_[x, np.ones(len(x))], y)[0], rel=1e-12)


@pytest.mark.parametrize(
    ("problem", "x", "y"),
    [
        ({"model": "sigmoid(w*x + b)", "loss": "cross-entropy"}, [1, 2, 3, 4], [0, 0, 1, 1]),
        ({"model": "sigmoid(w*x + b)", "loss": "cross-entropy"}, [1, 2, 2, 3], [0, 0, 1, 1]),
        ({"model": "sigmoid(w*x + b)", "loss": "cross-entropy", "penalty": "w^2"}, [1, 2], [1, 1]),
        ({"model": "sigmoid(w*x + b)", "loss": "cross-entropy"}, np.arange(5000), np.arange(5000) > 1234),
        ({"model": "sigmoid(w*x + b)"}, [1, 2, 3, 4], [0, 0, 1, 1]),
        ({"loss": "exp(-y*yhat)", "target": "sign"}, [1, 2], [-1, 1]),
        ({"model": "exp(w*x + b)", "loss": "poisson"}, [0, 0, 1, 1], [0, 0, 2, 3]),
        ({"penalty": "-w^2"}, *D),
        ({"penalty": "w"}, [2, 2, 2], D[1]),
        ({"loss": "yhat - y"}, *D),
        ({"loss": "exp(yhat - y)"}, *D),
        ({"loss": "-(yhat - y)^2"}, *D),
    ],
)
def test_a_cost_with_no_minimum_says_so(problem, x, y):
    fit = Problem(**problem).fit(x, y)
    assert (fit.status, fit.unique) == ("no minimum", None)
    assert np.isfinite([*fit.theta, fit.cost]).all()


@pytest.mark.parametrize("m", [6, 5000, 60_000])
def test_one_overlapping_pair_is_enough_for_a_minimum(m):
    x, y = np.arange(m, dtype=float), np.arange(m) >= m // 2
    y[[m // 2 - 1, m // 2]] = True, False
    fit = LOGISTIC.fit(x, y)
    error = np.exp(-np.logaddexp(0, -(fit.theta[0] * x + fit.theta[1]))) - y
    assert (fit.status, fit.unique, fit.is_global) == ("converged", True, True)
    assert [error.sum(), error @ (x - m / 2)] == pytest.approx([0, 0], abs=1e-6)


def test_parameters_that_drift_off_for_ever_have_not_converged():
    assert Problem("w/(1 + (x/b)^2)").fit(*D, {"w": 1, "b": 1}).status == "unfinished"


def test_a_penalty_gives_separable_classes_a_minimum():
    assert Problem("sigmoid(w*x + b)", "cross-entropy", "w^2/100").fit([1, 2, 3, 4], [0, 0, 1, 1]).unique


def least_sum(rows, bounds, weights):
    """min over θ of Σ weight·max(0, bound − row·θ), as a linear programme."""
    n, p = rows.shape
    free = [(None, None)] * p + [(0, None)] * n
    return linprog(np.r_[np.zeros(p), weights], np.c_[-rows, -np.eye(n)], -bounds, bounds=free).fun


@pytest.mark.parametrize(("seed", "size"), [(0, 1), (1, 1e4), (2, 1e-3)])
def test_kinked_costs_reach_the_linear_programmes_optimum(seed, size):
    rng, model = np.random.default_rng(seed), "w1*x1 + w2*x2 + b"
    x = rng.normal(3, 1, (80, 2)) * size
    y = x @ [1, -2] + size * rng.standard_t(3, 80)
    rows, signs, each = np.c_[x, np.ones(80)], np.where(y > np.median(y), 1, -1), np.ones(80) / 80
    both = np.r_[rows, -rows], np.r_[y, -y]
    for problem, target, best in [
        (Problem(model, "absolute"), y, least_sum(*both, np.r_[each, each])),
        (
            Problem(model, "quantile", constants={"tau": 0.9}),
            y,
            least_sum(*both, np.r_[0.9 * each, 0.1 * each]),
        ),
        (
            Problem(model, "where(y > yhat, 3*(y - yhat), yhat - y)"),
            y,
            least_sum(*both, np.r_[3 * each, each]),
        ),
        (Problem(model, "hinge"), signs, least_sum(rows * signs[:, None], np.ones(80), each)),
    ]:
        fit = problem.fit(x, target)
        assert (fit.status, fit.is_global, fit.cost) == ("converged", True, pytest.approx(best, rel=1e-8))


def test_the_lasso_soft_thresholds_to_an_exact_zero():
    x = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    fit = Problem("w1*x1 + w2*x2 + b", penalty="0.5*(abs(w1) + abs(w2))").fit(x, x @ [2, 0.3] + 7)
    assert (fit.theta, fit.theta[1], fit.unique) == (pytest.approx([1.5, 0, 7]), 0, True)


def test_kinked_costs_that_reach_zero_converge_to_modest_parameters():
    for problem, y in ((Problem(loss="hinge"), [-1, -1, 1]), (Problem(loss="absolute"), [3, 5, 7])):
        fit = problem.fit(D[0], y)
        assert (fit.status, fit.cost) == ("converged", pytest.approx(0, abs=1e-12))
        assert np.abs(fit.theta).max() < 100


@pytest.mark.parametrize("loss", ["absolute", "huber"])
def test_a_stretch_of_minima_is_never_called_unique(loss):
    assert not Problem("b", loss).fit(None, [0, 10]).unique


@pytest.mark.parametrize(
    ("model", "truth", "start", "x"),
    [
        ("a*(1 - exp(-k*x))", {"a": 200, "k": 0.5}, {"a": 1, "k": 1}, (1, 10)),
        ("a*(1 - exp(-k*x))", {"a": 200, "k": 0.5}, {"a": 150, "k": 90}, (1, 10)),
        ("vmax*x/(k + x)", {"vmax": 210, "k": 0.06}, None, (0.02, 1)),
        ("a*exp(k*x)", {"a": 3, "k": 0.002}, None, (0, 2000)),
        ("a*exp(-((x - c)/s)^2)", {"a": 5, "c": 450, "s": 12}, {"s": 30}, (400, 500)),
        (
            "a/(1 + exp(c - k*x))^(1/n)",
            {"a": 500, "c": 4, "k": 0.6, "n": 1.5},
            {"a": 80, "c": 9, "k": 1, "n": 1},
            (1, 16),
        ),
        ("a*(c + x)^(-1/n)", {"a": -900, "c": 30, "n": 0.8}, {"a": -500, "c": 40, "n": 1}, (5, 15)),
        (
            "(a + b*x + c*x^2)/(1 + d*x + f*x^2)",
            {"a": 9, "b": 5, "c": 2, "d": 0.7, "f": 0.3},
            dict.fromkeys("abcdf", 1),
            (-2, 3),
        ),
    ],
)
def test_nonlinear_models_recover_the_parameters_that_made_the_data(model, truth, start, x):
    x = np.linspace(*x, 25)
    fit = Problem(model).fit(x, [float(evaluate(model, x=value, **truth)) for value in x], start)
    assert (fit.status, fit.is_global, fit.unique) == ("converged", False, None)
    assert fit.parameters == pytest.approx(truth, rel=1e-8)


@pytest.mark.parametrize("unit", ["tanh", "relu"])
def test_a_network_does_not_stay_at_its_saddle(unit):
    x = np.linspace(-2, 2, 40)
    fit = Problem(f"v1*{unit}(w1*x + b1) + v2*{unit}(w2*x + b2) + c").fit(x, np.abs(x))
    assert fit.cost < 0.01 * np.var(np.abs(x))


@pytest.mark.parametrize("case", reference("nist"))
def test_nist_certified_values_are_reached(case):
    problem, certified = (
        Problem(case["model"]),
        {name: float(value) for name, value in case["certified"].items()},
    )
    data = problem.read(case["file"], case["inputs"], case["target"])
    for start in case.get("starts", [None]):
        fit = problem.fit(data, start=start)
        assert fit.status == "converged"
        assert fit.parameters == pytest.approx(
            certified, rel=1e-13 if case["kind"] == "linear" else 1e-9, abs=0
        )
