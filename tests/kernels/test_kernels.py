from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
from oracle import cost_of, random_problem, slope

from derive import InputError, Problem
from derive.kernels.collapsed import Collapsed

SIGMOIDS = [
    "sigmoid({z})",
    "1/(1 + exp(-{z}))",
    "exp({z})/(1 + exp({z}))",
    "1 - 1/(1 + exp({z}))",
    "1 - sigmoid(-{z})",
    "(1 + tanh({z}/2))/2",
    "exp(-softplus(-{z}))",
    "(1 + exp(-{z}))^-1",
    "exp({z}/2)/(exp({z}/2) + exp(-{z}/2))",
]
SOFTPLUSES = [
    "softplus(yhat)",
    "log(1 + exp(yhat))",
    "-log(sigmoid(-yhat))",
    "yhat + log(1 + exp(-yhat))",
    "-log(1 - sigmoid(yhat))",
    "max(yhat, 0) + log(1 + exp(-abs(yhat)))",
    "log(2 + 2*exp(yhat)) - log(2)",
]
LOGISTIC = [
    (s.format(z="(w*x + b)"), "cross-entropy", target) for s in SIGMOIDS for target in ("binary", "real")
]
LOGISTIC += [("w*x + b", f"{s} - y*yhat", target) for s in SOFTPLUSES for target in ("binary", "real")]


@pytest.mark.parametrize(("model", "loss", "target"), LOGISTIC)
def test_logistic_loss_neither_overflows_nor_cancels_however_it_is_spelled(model, loss, target):
    problem = Problem(model, loss, target=target)
    for z in (-800, -40, -1, 0, 1, 40, 800):
        for y in (0, 1):
            cost, gradient = problem.objective([1], [y]).evaluate([z, 0])
            t = mp.mpf(z * (1 - 2 * y))
            assert cost == pytest.approx(float(mp.log1p(mp.exp(t))), rel=1e-12, abs=1e-300)
            assert gradient == pytest.approx(
                [(1 - 2 * y) * float(1 / (1 + mp.exp(-t)))] * 2, rel=1e-12, abs=1e-300
            )


@pytest.mark.parametrize(
    ("model", "loss", "y"),
    [
        ("w*x + b", "logcosh", 0),
        ("softplus(w*x + b)", "poisson", 2),
        ("log(1 + exp(w*x + b))", "squared", 1),
        ("sigmoid(w*x + b)", "squared", 0),
        ("(1 + erf((w*x + b)/sqrt(2)))/2", "cross-entropy", 1),
        ("w*x + b", "log(1 + exp(-y*yhat))", -1),
        ("exp(w*x)/(exp(w*x) + exp(b) + 1)", "-y*log(yhat)", 1),
    ],
)
@pytest.mark.parametrize("z", [-800, -30, 1e-9, 30, 800])
def test_related_costs_stay_accurate_at_the_extremes(model, loss, y, z):
    cost, gradient = Problem(model, loss).objective([1], [y]).evaluate([z, 0])
    if "erf" in model:
        expected = -mp.log(mp.ncdf(z)), -mp.npdf(z) / mp.ncdf(z)
    else:
        with mp.workdps(500):
            expected = (
                cost_of(model, loss, [1], [y], w=z, b=0),
                slope(lambda **v: cost_of(model, loss, [1], [y], **v), {"w": z, "b": 0}, "w", 500),
            )
    assert (cost, gradient[0]) == pytest.approx(tuple(map(float, expected)), rel=1e-9, abs=1e-20)


@pytest.mark.parametrize("seed", range(60, 100))
def test_cost_gradient_and_hessian_match_high_precision_differences(seed):
    model, loss, penalty = random_problem(seed)
    x, y = np.random.default_rng(seed).normal(size=(2, 4))
    problem, point = Problem(model, loss, penalty), {"w": 0.37, "b": -0.81}
    objective, theta = problem.objective(x, y), [point[name] for name in problem.parameters]

    def cost(**values):
        return cost_of(model, loss, x, y, penalty, **values)

    assert objective.cost(theta) == pytest.approx(float(cost(**point)), rel=1e-11)
    assert objective.evaluate(theta)[1] == pytest.approx(
        [slope(cost, point, n) for n in problem.parameters], abs=1e-11
    )
    with mp.workdps(50):
        mixed = mp.diff(lambda w, b: cost(w=w, b=b), (point["w"], point["b"]), (1, 1))
    assert objective.hessian(theta)[0, 1] == pytest.approx(float(mixed), abs=1e-10)


def test_the_worked_example_has_its_cost_gradient_and_hessian():
    for y in ([2, 4, 7], [[2], [4], [7]]):
        objective = Problem().objective([1, 2, 3], y)
        assert objective.cost([1, 0]) == pytest.approx(3.5, rel=1e-15)
        assert objective.evaluate([1, 0])[1] == pytest.approx([-17 / 3, -7 / 3])
        assert objective.hessian([1, 0]) == pytest.approx(np.array([[14 / 3, 2], [2, 1]]))


def test_each_feature_has_its_own_partial_derivative():
    gradient = Problem("w1*x1 + w2*x2").objective([[1, 2], [3, 4]], [1, 2]).evaluate([0, 0])[1]
    assert gradient == pytest.approx([-3.5, -5])


@pytest.mark.parametrize("loss", ["absolute", "huber", "hinge", "quantile", "where(yhat > y, 1, 0)"])
def test_a_kink_does_not_hide_an_undefined_model(loss):
    assert np.isnan(Problem("sqrt(w*x + b)", loss).objective([1, 2], [1, 1]).cost([-1, 1.5]))


def test_cross_entropy_is_undefined_for_a_prediction_that_is_no_probability():
    objective = Problem("b", "cross-entropy").objective(None, [1])
    assert (objective.cost([0.5]), objective.cost([1])) == (pytest.approx(np.log(2)), 0)
    assert np.isnan(objective.cost([2]))


def test_small_integers_do_not_overflow():
    assert Problem("w*x^2").objective(np.array([50_000], np.int32), [0]).cost([1]) == pytest.approx(
        50_000**4 / 2
    )


@pytest.mark.parametrize("m", [50, 3000, 100_000])
@pytest.mark.parametrize("noise", [1.0, 1e-7, 0.0])
def test_collapsed_sums_keep_the_cost_of_a_near_perfect_fit_on_years(m, noise):
    rng = np.random.default_rng(m)
    x = rng.integers(1990, 2025, m).astype(float)
    y = 3 * x - 5000 + noise * rng.normal(size=m)
    objective = Problem().objective(x, y)
    assert isinstance(objective, Collapsed)
    assert objective.cost([3, -5000]) == pytest.approx(
        np.mean((3 * x - 5000 - y) ** 2) / 2, rel=1e-4, abs=1e-22
    )
    assert objective.cost([3, -5000]) >= 0


@pytest.mark.parametrize(
    ("model", "loss", "target"),
    [
        ("w*sin(x) + b*x^2 + x", "squared", None),
        ("w*x + b", "(yhat - y)^2/y", "positive"),
        ("w*x + b", "yhat^2/2 - y*yhat", None),
    ],
)
def test_any_square_in_a_linear_model_is_collapsed(model, loss, target):
    x, y = np.random.default_rng(0).uniform(1, 2, (2, 400))
    objective = Problem(model, loss, target=target).objective(x, y)
    assert isinstance(objective, Collapsed)
    assert objective.cost([0.5, 2]) == pytest.approx(float(cost_of(model, loss, x, y, w=0.5, b=2)), rel=1e-12)


def test_blocks_add_up_to_the_whole():
    x = np.random.default_rng(0).normal(size=150_001)
    y = (x > 0.3) * 1.0
    cost, gradient = Problem("sigmoid(w*x + b)", "cross-entropy").objective(x, y).evaluate([0.5, 0.25])
    p = 1 / (1 + np.exp(-(0.5 * x + 0.25)))
    assert cost == pytest.approx(-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)), rel=1e-12)
    assert gradient == pytest.approx([np.mean((p - y) * x), np.mean(p - y)], rel=1e-12)


@pytest.mark.parametrize("z", [-800, -40, -3, 40, 200, 800])
def test_the_logistic_cost_of_many_rows_is_as_accurate_as_that_of_one(z):
    objective = Problem("sigmoid(w*x)", "cross-entropy").objective(np.ones(10_003), np.zeros(10_003))
    assert objective.cost([z]) == pytest.approx(float(mp.log1p(mp.exp(z))), rel=1e-13, abs=0)


def test_a_decimal_constant_is_exact():
    assert Problem(penalty="k*w", constants={"k": 0.1}).gradient["w"].as_coeff_Add()[0] == Fraction(1, 10)


@pytest.mark.parametrize(
    ("problem", "x", "y", "message"),
    [
        ({"model": "sigmoid(w*x)", "loss": "cross-entropy"}, [1, 2, 3], [0, 1, 2], "y is 2 in row 3.*0 or 1"),
        ({"loss": "hinge"}, [1, 2], [1, 0], "y is 0 in row 2.*-1 or 1"),
        ({"model": "exp(w*x)", "loss": "poisson"}, [1, 2], [-1.5, 0], "y is -1.5 in row 1"),
        ({}, [1, np.nan], [1, 2], "x is nan in row 2"),
        ({}, np.arange(1e5), np.r_[np.ones(99_999), np.inf], "y is inf in row 100000"),
        ({"loss": "huber"}, [1, 2], [None, 2], "y is nan in row 1"),
        ({"model": "w*log(x)"}, [1, 0], [1, 2], "undefined or overflows in row 2"),
        ({}, [1, 2], [1e200, 2], "so large"),
        ({}, [1, 2, 3], [1, 2], r"x has shape \(3,\)"),
        ({}, [], [], "one number for each example"),
        ({}, ["a"], [1], "real numbers"),
        ({}, [1j], [1], "real numbers"),
        ({}, np.ma.array([1, 2], mask=[0, 1]), [1, 2], "x is nan in row 2"),
    ],
)
def test_data_that_the_cost_cannot_take_is_refused(problem, x, y, message):
    with pytest.raises(InputError, match=message):
        Problem(**problem).fit(x, y)


FOCAL = "-y*(1 - yhat)^2*log(yhat) - (1 - y)*yhat^2*log(1 - yhat)"


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        ("exp(w*x)/(exp(w*x) + exp(b))", "cross-entropy"),
        ("sigmoid(w*x + b)", FOCAL),
        ("sigmoid(w*x + b)", "poisson"),
        ("sigmoid(w*x)*sigmoid(b)", "cross-entropy"),
        ("exp(w*x + b)", "y/yhat + log(yhat)"),
    ],
)
def test_slope_and_curvature_hold_far_out_in_the_tails(model, loss):
    problem = Problem(model, loss, target="real")
    for y, w in [(0, 35), (0, 800), (1, -35), (1, -200), (1, 800)]:
        with mp.workdps(1500):
            step = mp.mpf(10) ** -100
            low, middle, high = (cost_of(model, loss, [1], [y], w=w + k * step, b=0.5) for k in (-1, 0, 1))
            expected = float((high - low) / (2 * step)), float((high - 2 * middle + low) / step**2)
        objective = problem.objective([1], [y])
        found = objective.evaluate([w, 0.5])[1][0], objective.hessian([w, 0.5])[0, 0]
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-12)
