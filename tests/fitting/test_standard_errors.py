"""Against the textbook's formulas in 80-digit arithmetic, on numerical derivatives."""

import mpmath as mp
import numpy as np
import pytest
from oracle import evaluate, reference

from derive import Problem
from derive.render.reports import plus_minus

RNG = np.random.default_rng(0)
X = np.linspace(1, 6, 30).round(2)
NOISE = RNG.normal(size=30)
COUNTS = RNG.poisson(np.exp(0.4 * X))
PASSED = RNG.random(30) < 1 / (1 + np.exp(3 - X))
TABLE = RNG.normal(size=(400, 120)) * RNG.uniform(0.1, 100, 120) + 50


def decimals(values):
    return [mp.mpf(repr(float(value))) for value in values]


def roots(covariance, names):
    return {name: float(mp.sqrt(covariance[k, k])) for k, name in enumerate(names)}


@mp.workdps(80)
def least_squares_errors(model, examples, y, start):
    """Gauss and Newton's steps find the minimum's own digits first."""
    names, theta = list(start), mp.matrix(decimals(start.values()))

    def predictions(point):
        return mp.matrix([evaluate(model, **one, **dict(zip(names, point, strict=True))) for one in examples])

    for _ in range(3):
        here, columns = predictions(theta), []
        for k in range(len(names)):
            step = mp.mpf(10) ** -40 * (abs(theta[k]) or 1)
            columns.append(list((predictions(theta + step * mp.eye(len(names))[:, k]) - here) / step))
        jacobian, residuals = mp.matrix(columns).T, mp.matrix(decimals(y)) - here
        with mp.workdps(200):
            inverse = (jacobian.T * jacobian) ** -1
            theta += inverse * (jacobian.T * residuals)
    return roots(inverse * mp.norm(residuals) ** 2 / (len(y) - len(names)), names)


def test_a_line_through_four_points():
    fit = Problem().fit([1, 2, 3, 4], [2, 4, 7, 8])
    assert fit.covariance == pytest.approx(np.array([[0.07, -0.175], [-0.175, 0.525]]))
    assert fit.standard_errors == pytest.approx({"w": 0.07**0.5, "b": 0.525**0.5})
    assert "w = 2.10 ± 0.26\n" in str(fit)
    assert "R² = 0.9692\n" in str(fit)


@pytest.mark.parametrize(
    ("model", "x", "y"),
    [
        ("w*x + b", 1.7e9 + 60 * X, X + NOISE),
        ("w*x + b", X * 1e-90, (X + NOISE) * 1e-120),
        ("a*x^5 + b*x^4 + c*x^3 + d*x^2 + f*x + g", np.arange(1990, 2020), np.sin(X) + NOISE / 10),
        ("a*exp(-k*x) + c", X, 5 * np.exp(-X) + NOISE / 20),
        ("a*exp(-k*x)", X + 2000, 5 * np.exp(-X / 9) + NOISE / 200),
        ("a*exp(-k*x)", X, np.exp(-X).round(13)),
        ("v*x/(k + x)", X * 1e-6, 1e5 * X / (2 + X) + 999 * NOISE),
    ],
)
def test_least_squares_keeps_its_digits(model, x, y):
    fit = Problem(model).fit(x, y)
    expected = least_squares_errors(
        model, [{"x": value} for value in map(repr, x.tolist())], y, fit.parameters
    )
    assert fit.standard_errors == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize("case", reference("nist"))
def test_nist_sets_keep_their_digits(case):
    problem = Problem(case["model"])
    data = problem.read(case["file"], case["inputs"], case["target"])
    certified = {name: float(value) for name, value in case["certified"].items()}
    rows = zip(*(map(repr, column.tolist()) for column in data.inputs), strict=True)
    examples = [dict(zip(problem.spec.inputs, row, strict=True)) for row in rows]
    expected = least_squares_errors(case["model"], examples, data.y, certified)
    assert problem.fit(data, start=certified).standard_errors == pytest.approx(expected, rel=1e-8, abs=1e-40)


@pytest.mark.parametrize("keywords", [{"loss": "mse"}, {"loss": "7*(y - yhat)^2"}, {"likelihood": "normal"}])
def test_the_size_of_the_loss_does_not_matter(keywords):
    expected = Problem().fit(X, X + NOISE).standard_errors
    assert Problem(**keywords).fit(X, X + NOISE).standard_errors == pytest.approx(expected)


@pytest.mark.parametrize(
    ("keywords", "y", "minus_log_p"),
    [
        ({"model": "sigmoid(w*x + b)", "loss": "bce"}, PASSED, "softplus(w*x + b) - y*(w*x + b)"),
        ({"model": "sigmoid(w*x + b)", "likelihood": "bernoulli"}, PASSED, "softplus(w*x + b) - y*(w*x + b)"),
        ({"model": "exp(w*x + b)", "loss": "poisson"}, COUNTS, "exp(w*x + b) - y*(w*x + b)"),
        ({"model": "a*x^k", "likelihood": "poisson"}, COUNTS, "a*x^k - y*log(a*x^k)"),
        ({"likelihood": "normal", "constants": {"sigma": 3}}, X + NOISE, "(w*x + b - y)^2/18"),
        ({"likelihood": "normal", "constants": {"sigma": 1}}, X + NOISE, "(w*x + b - y)^2/2"),
        (
            {"likelihood": "normal", "parameters": ["sigma"]},
            X + NOISE,
            "(w*x + b - y)^2/(2*sigma^2) + log(sigma)",
        ),
    ],
)
def test_a_likelihood_gives_its_inverse_hessian(keywords, y, minus_log_p):
    fit = Problem(**keywords).fit(X, y)
    names, unit = list(fit.parameters), np.eye(len(fit.theta), dtype=int)

    def total(*theta):
        values = dict(zip(names, theta, strict=True))
        return mp.fsum(evaluate(minus_log_p, x=a, y=float(b), **values) for a, b in zip(X, y, strict=True))

    hessian = mp.matrix([[mp.diff(total, fit.theta.tolist(), (j + k).tolist()) for j in unit] for k in unit])
    assert fit.standard_errors == pytest.approx(roots(hessian**-1, names), rel=1e-7)


def test_moving_x_leaves_the_error_of_the_highest_power():
    for keywords, y in [
        ({"model": "sigmoid(a*x^3 + b*x^2 + c*x + d)", "loss": "cross-entropy"}, PASSED),
        ({"model": "a*x^3 + b*x^2 + c*x + d", "likelihood": "normal", "parameters": ["sigma"]}, X + NOISE),
    ]:
        near, far = (Problem(**keywords).fit(np.arange(30) + shift, y) for shift in (0, 1990))
        assert far.standard_errors["a"] == pytest.approx(near.standard_errors["a"], rel=1e-6)


@pytest.mark.parametrize("n", [3, 120])
def test_a_vector_has_an_error_for_each_entry(n):
    y = np.random.default_rng(1).normal(TABLE[:, 0])
    design = np.column_stack([TABLE[:, :n], np.ones(len(y))])
    variance = np.linalg.lstsq(design, y)[1] / (len(y) - n - 1)
    expected = np.linalg.norm(np.linalg.pinv(design), axis=1) * variance**0.5
    errors = Problem("w @ x + b").fit(TABLE[:, :n], y).standard_errors
    assert [*errors["w"], errors["b"]] == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(("shift", "unit"), [(0, 1), (1.7e9, 1e-120)])
def test_many_rows_give_the_straight_line_s_formula(shift, unit):
    x = np.arange(70_000.0)
    y = np.random.default_rng(0).normal(x / 1e4)
    variance = np.polyfit(x, y, 1, full=True)[1][0] / (len(x) - 2)
    error = Problem().fit(x + shift, y * unit).standard_errors["w"]
    assert error / unit == pytest.approx((variance / (len(x) * x.var())) ** 0.5, rel=1e-8)


def test_an_exact_fit_has_no_error():
    assert Problem().fit([3, 6, 9], [1, 2, 3]).standard_errors == {"w": 0, "b": 0}


@pytest.mark.parametrize(
    ("keywords", "x", "y", "reason"),
    [
        ({"loss": "huber"}, X, X + NOISE, "neither least squares"),
        ({"loss": "(yhat - y)^2/x"}, X, X + NOISE, "neither least squares"),
        ({"penalty": "w^2"}, X, X + NOISE, "penalty"),
        ({"likelihood": "laplace"}, X, X + NOISE, "kink"),
        ({"model": "a*b*x"}, X, X + NOISE, "pin down"),
        ({"model": "a*exp(k*x + c)"}, X, X + NOISE / 9, "pin down"),
        ({}, [2, 2, 2], [1, 2, 4], "pin down"),
        ({}, [1, 2], [1, 2], "more examples"),
        ({"model": "W @ x + b"}, X, np.column_stack([NOISE, COUNTS]), "one at a time"),
        ({"model": "softmax(W @ x + b)", "loss": "cross-entropy"}, X, COUNTS % 3, "pin down"),
        ({"model": "sigmoid(w*x + b)", "loss": "cross-entropy"}, X, X > 3, "no minimum"),
    ],
)
def test_errors_that_do_not_apply_are_absent_with_the_reason(keywords, x, y, reason):
    fit = Problem(**keywords).fit(x, y)
    assert fit.standard_errors is None is fit.covariance
    assert reason in fit.standard_errors_reason
    assert "±" not in str(fit)


@pytest.mark.parametrize(
    ("value", "error", "shown"),
    [
        (123456.7, 2345.6, "123500 ± 2300"),
        (1.23456, 0.0996, "1.23 ± 0.10"),
        (-3, 450, "0 ± 450"),
        (-2.5e12, 3.14e10, "(-2.500 ± 0.031)e12"),
        (2e-9, 6e-7, "(0.0 ± 6.0)e-7"),
        (200, 0, "200 ± 0"),
        (200, 3e-15, "200 ± 3e-15"),
    ],
)
def test_a_value_has_no_more_digits_than_its_error_allows(value, error, shown):
    assert plus_minus(value, error) == shown
