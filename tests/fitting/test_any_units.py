"""Seeded problems in wild units, beside exact solvers and beside the same problems in plain units."""

import numpy as np
import problems
import pytest

from derive import Problem


@pytest.mark.parametrize("make", [problems.lasso, problems.quantile, problems.hinge])
@pytest.mark.parametrize(("method", "seeds"), [("fit", range(200)), ("descend", range(200, 230))])
def test_kinked_costs_match_exact_solvers(make, method, seeds):
    for seed in seeds:
        case = make(seed)
        found = getattr(case.problem, method)(case.x, case.y)
        zero = 1e-12 if make is problems.hinge else 0
        assert (found.status, found.cost) == ("converged", pytest.approx(case.cost, rel=1e-9, abs=zero)), seed


@pytest.mark.parametrize("model", problems.CURVES)
@pytest.mark.parametrize("method", ["fit", "descend"])
def test_everyday_curves_need_no_start(model, method):
    for seed in range(4):
        case = problems.curve(model, seed)
        found = getattr(case.problem, method)(case.x, case.y)
        assert (found.status, found.cost) == ("converged", pytest.approx(case.cost, rel=1e-7, abs=0)), seed


LINEAR = "w1*x1 + w2*x2 + b"
LOGISTIC = Problem(f"sigmoid({LINEAR})", "cross-entropy")
# The problem, its y from the columns and noise, and each parameter's powers of the units of x1, x2 and y.
OF_Y, OF_CLASSES = [[-1, 0, 1], [0, -1, 1], [0, 0, 1]], [[-1, 0, 0], [0, -1, 0], [0, 0, 0]]
KINDS = {
    "squared": (Problem(LINEAR), lambda a, b, e: a - b + e, OF_Y),
    "absolute": (Problem(LINEAR, "absolute"), lambda a, b, e: a - b + e, OF_Y),
    "quartic": (Problem(LINEAR, "(yhat - y)^4"), lambda a, b, e: a - b + e, OF_Y),
    "logistic": (LOGISTIC, lambda a, b, e: a - b + 2 * e > 0, OF_CLASSES),
    "separable": (LOGISTIC, lambda a, b, e: a > b, OF_CLASSES),
    "hinge": (Problem(LINEAR, "hinge"), lambda a, b, e: np.sign(a - b + 2 * e), OF_CLASSES),
    "decay": (
        Problem("a*exp(-k*x1) + w*x2"),
        lambda a, b, e: 9 * np.exp(-a) + b + e / 20,
        [[0, 0, 1], [-1, 0, 0], [0, -1, 1]],
    ),
    "broken stick": (
        Problem("a*relu(x1 - c) + w*x2"),
        lambda a, b, e: 3 * np.maximum(a - 2, 0) + b + e / 5,
        [[-1, 0, 1], [1, 0, 0], [0, -1, 1]],
    ),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["fit", "descend"])
def test_units_change_no_status_and_move_the_answer_as_algebra_says(kind, method):
    problem, target, powers = KINDS[kind]
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x = rng.uniform(0, 4, (41, 2))
        y = 1.0 * target(*x.T, rng.normal(size=41))
        units = 10.0 ** rng.choice([-6, -3, 3, 6], 3)
        units[2] = units[2] if np.any(powers, axis=0)[2] else 1
        plain, scaled = getattr(problem, method)(x, y), getattr(problem, method)(x * units[:2], y * units[2])
        assert plain.status == scaled.status == ("no minimum" if kind == "separable" else "converged")
        if kind != "separable":
            assert scaled.theta / np.prod(units ** np.array(powers), axis=1) == pytest.approx(
                plain.theta, rel=1e-6
            )


@pytest.mark.parametrize("loss", ["huber", "logcosh"])
def test_a_smooth_loss_that_is_nearly_a_kink_converges(loss):
    case = problems.quantile(1)
    y = case.y / np.abs(case.y).max() * 1e9
    model = problems.linear(case.x.shape[1])
    fit = Problem(model, loss).fit(case.x, y)
    assert (fit.status, fit.cost) == (
        "converged",
        pytest.approx(Problem(model, "absolute").fit(case.x, y).cost, abs=1),
    )
