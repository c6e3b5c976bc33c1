"""Parameters outside the model, against closed forms and SciPy. The data is made up."""

import numpy as np
import pytest
from scipy import optimize, stats

from derive import Problem

RANDOM = np.random.default_rng(0)
X, TABLE, NOISE = RANDOM.uniform(0, 5, 60), RANDOM.normal(size=(60, 3)), RANDOM.normal(size=60)
UNITS = [1e-6, 1e6]
STUDENT = "gamma(2)/(gamma(3/2)*sqrt(3*pi)*s)*(1 + ((y - yhat)/s)^2/3)^(-2)"
WIDENING = "exp(-(y - yhat)^2/(2*(s0 + s1*x)^2))/((s0 + s1*x)*sqrt(2*pi))"


@pytest.mark.parametrize(
    ("model", "x", "y"),
    [
        ("w*x + b", X, 2 * X + NOISE),
        ("a*exp(-k*x)", X, 20 * np.exp(-X) + NOISE),
        ("w @ x + b", TABLE, TABLE @ [1, 2, 3] + NOISE),
        ("W @ x + b", TABLE, TABLE[:, :2] + np.c_[NOISE, NOISE[::-1]]),
    ],
)
def test_sigma_is_the_root_mean_squared_error(model, x, y):
    plain, noisy = Problem(model), Problem(model, likelihood="normal", parameters=["sigma"])
    for unit in UNITS:
        least, fit = plain.fit(x, y * unit), noisy.fit(x, y * unit)
        sigma = np.sqrt(np.mean((least.objective.predict(least.theta, x) - y * unit) ** 2))
        assert fit.status == "converged"
        np.testing.assert_allclose(fit.theta, [*least.theta, sigma], rtol=1e-8)


def test_laplaces_scale_is_the_mean_absolute_error():
    y = 1e-6 * (2 * X + NOISE)
    fit = Problem(likelihood="laplace", parameters=["scale"]).fit(X, y)
    assert fit.status == "converged"
    assert fit.parameters["scale"] == pytest.approx(Problem(loss="absolute").fit(X, y).cost, rel=1e-9)


@pytest.mark.parametrize(
    ("likelihood", "names", "log_p"),
    [
        (STUDENT, ["s"], lambda r, s: stats.t.logpdf(r, 3, scale=s)),
        (WIDENING, ["s0", "s1"], lambda r, s0, s1: stats.norm.logpdf(r, scale=s0 + s1 * X)),
    ],
)
def test_other_noise_agrees_with_scipy(likelihood, names, log_p):
    y, problem = 2 * X + 1 + NOISE * (1 + X / 2), Problem(likelihood=likelihood, parameters=names)
    best = optimize.minimize(
        lambda t: -log_p(y - t[0] * X - t[1], *t[2:]).mean(), [2, 1, *(1 for _ in names)], tol=1e-9
    )
    for unit in UNITS:
        fit = problem.fit(X, y * unit)
        assert fit.status == "converged"
        np.testing.assert_allclose(fit.theta / unit, best.x, rtol=1e-4)


@pytest.mark.parametrize(("likelihood", "name"), [("normal", "sigma"), ("laplace", "scale"), (STUDENT, "s")])
def test_a_perfect_fit_has_no_minimum(likelihood, name):
    problem = Problem(likelihood=likelihood, parameters=[name])
    assert problem.fit(X, 0.3 * X + 0.1).status == "no minimum"
    assert problem.fit([0, 1], [1, 3]).status == "no minimum"


@pytest.mark.parametrize(("model", "x"), [("w*x + b", X), ("w @ x + b", TABLE)])
def test_descend_and_check(model, x):
    problem, y = Problem(model, likelihood="normal", parameters=["sigma"]), 1e6 * (X + NOISE)
    run = problem.descend(x, y)
    assert run.status == "converged"
    assert run.parameters["sigma"] == pytest.approx(problem.fit(x, y).parameters["sigma"])
    assert problem.check().agrees
