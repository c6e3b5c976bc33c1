"""Data and formulas that tempt a solver into a wrong claim, or a useless message."""

import pickle

import numpy as np
import pandas
import pytest
from scipy.optimize import minimize

from derive import InputError, Problem
from derive.cli.options import as_flag
from numeric.wording import options_as

LOGISTIC = "sigmoid(w*x + b)", "cross-entropy"
both = pytest.mark.parametrize("method", ["fit", "descend"])


@both
def test_a_penalty_that_dwarfs_the_data_still_leaves_the_intercept_to_it(method):
    found = getattr(Problem(penalty="abs(w)"), method)([2e-7, 3e-7, 7e-7], [1e-7, 5e-7, 6e-7])
    assert (found.status, found.theta.tolist()) == ("converged", [0, pytest.approx(4e-7, rel=1e-10)])


@both
@pytest.mark.parametrize(("degree", "loss"), [(5, "logcosh"), (6, "absolute"), (3, "huber")])
def test_a_polynomial_in_years_is_as_good_as_one_in_centred_years(method, degree, loss):
    problem = Problem(" + ".join(["c", *(f"b{k}*x^{k}" for k in range(1, degree + 1))]), loss)
    t = np.arange(-14, 15.0)
    found, centred = getattr(problem, method)(1975 + t, np.cos(t / 4 + 1)), problem.fit(t, np.cos(t / 4 + 1))
    assert (found.status, found.cost) == ("converged", pytest.approx(centred.cost, rel=1e-9))
    assert found.theta[-1] == pytest.approx(centred.theta[-1], rel=1e-7)
    assert getattr(found, "unique", centred.unique) == centred.unique


def test_features_beyond_any_precision_are_not_called_solved():
    x = np.arange(1960, 2000.0)
    fit = Problem(" + ".join(["c", *(f"b{k}*x^{k}" for k in range(1, 16))]), "logcosh").fit(x, np.sin(x))
    assert (fit.status, fit.is_global) == ("unfinished", False)


@pytest.mark.parametrize("loss", ["logcosh", "absolute"])
def test_features_that_cancel_exactly_give_many_minima_of_modest_size(loss):
    x = np.linspace(1, 4, 15)
    fit = Problem("a*x^2 + b*x*(2 - x) + c*x + d", loss).fit(x, np.log(x))
    assert (fit.unique, fit.cost) == (
        False,
        pytest.approx(Problem("a*x^2 + c*x + d", loss).fit(x, np.log(x)).cost),
    )
    assert np.abs(fit.theta).max() < 10


@both
def test_an_outlier_does_not_make_classes_look_separable(method):
    x, y = np.array([0.2, 0.3, 0.5, 0.6, 0.8]), np.array([0, 1, 0, 1, 1])
    best = minimize(lambda t: np.logaddexp(0, (1 - 2 * y) * (t[0] * x + t[1])).sum(), [0, 0], tol=1e-10).x
    solve = getattr(Problem(*LOGISTIC), method)
    found = solve([*x, 7e10], [*y, 1])
    assert (found.status, found.theta) == ("converged", pytest.approx(best, rel=1e-5))
    assert solve([*x, 7e10], [0, 0, 1, 1, 1, 1]).status == "no minimum"


@both
@pytest.mark.parametrize(
    ("penalty", "status"),
    [
        ("relu(-w)", "no minimum"),
        ("max(0, b)^2", "no minimum"),
        ("exp(-w)", "no minimum"),
        ("relu(w)", "converged"),
    ],
)
def test_a_penalty_stops_separable_classes_only_if_it_stands_in_their_way(method, penalty, status):
    assert getattr(Problem(*LOGISTIC, penalty), method)([2, 3, 5, 9], [0, 0, 1, 1]).status == status


@both
def test_an_escape_that_is_not_proved_is_not_called_a_minimum_either(method):
    problem = Problem("sigmoid(w1*x1 + w2*x2 + b)", "cross-entropy", "abs(w1 - w2)")
    assert getattr(problem, method)([[0, 1], [1, 1], [4, 2], [3, 5]], [0, 0, 1, 1]).status == "unfinished"


@pytest.mark.parametrize("loss", ["max(0, -y*yhat)", "max(-y*yhat, 0)", "relu(-y*yhat)"])
def test_the_perceptron_is_at_a_minimum_when_its_cost_is_zero(loss):
    run = Problem(loss=loss, target="sign").descend([1, 2, 3, 4], [1, -1, -1, 1])
    assert (run.status, run.cost) == ("converged", 0)


@both
@pytest.mark.parametrize(
    "model", ["a*x^k", "sqrt(k*x)", "(k*x)^n", "a*sqrt(x/k + x^2)", "8*(1 - exp(-k*x))^n"]
)
def test_a_row_at_zero_adds_nothing_to_a_power(method, model):
    x, y = np.array([0.5, 2, 3, 7, 12]), np.array([1.5, 2.7, 3.6, 5.2, 7.1])
    found = getattr(Problem(model), method)([0, *x], [0, *y])
    assert (found.status, found.cost) == ("converged", pytest.approx(Problem(model).fit(x, y).cost * 5 / 6))


def test_symbolic_and_numeric_are_compared_beside_a_row_at_zero():
    check = Problem("a*x^k").check(x=[0, 1, 4], y=[0, 2, 3])
    assert check.agrees
    assert "2 of the 3 rows" in check.setting


@both
@pytest.mark.parametrize(("model", "bad"), [("a*x^k", -2), ("a*log(k*x)", 0)])
def test_a_row_that_no_parameters_suit_is_named(method, model, bad):
    with pytest.raises(InputError, match=f"row 3, where x = {bad}"):
        getattr(Problem(model), method)([1, 2, bad, 5], [1, 2, 3, 4])


@both
def test_a_decay_over_calendar_years_is_found(method):
    years = np.arange(1980, 2000, 3)
    found = getattr(Problem("a*exp(-k*x)"), method)(years, 40 * np.exp(-0.11 * (years - 1980)))
    assert (found.status, found.theta[1]) == ("converged", pytest.approx(0.11, rel=1e-8))


def test_a_sine_on_even_steps_gets_its_lowest_frequency():
    x = np.arange(60) / 4
    fit = Problem("a*sin(w*x + p) + c").fit(x, 3 * np.sin(5 * x + 0.5) - 7)
    assert (abs(fit.theta[1]), fit.cost) == pytest.approx((5, 0))


def test_a_narrow_peak_among_many_rows_is_found():
    x = np.arange(1800.0)
    fit = Problem("a*exp(-(x - mu)^2/(2*s^2)) + c").fit(x, 4 * np.exp(-((x - 611) ** 2) / 32) + 1)
    assert fit.theta == pytest.approx([4, 611, 4, 1])


@both
@pytest.mark.parametrize("model", ["a*exp(k*x + b)", "a*b*x + c"])
def test_a_parameter_to_spare_does_not_prevent_convergence(method, model):
    assert getattr(Problem(model), method)([1, 2, 3, 4, 5], [1, 3, 4, 8, 13]).status == "converged"


@both
@pytest.mark.parametrize("model", ["v*x/(k + x)", "a*exp(-k*x) + c"])
def test_a_curve_that_only_tends_to_the_data_is_unfinished(method, model):
    assert getattr(Problem(model), method)([1, 2, 3, 4, 6], [2, 4, 6, 8, 12]).status == "unfinished"


@both
def test_a_step_is_said_to_have_no_slope(method):
    x = np.arange(1950, 1970)
    found = getattr(Problem("where(x < t, low, high)"), method)(x, np.where(x < 1957, 3, 8))
    assert found.status == "unfinished"
    assert "no slope in t" in found.reason


@both
@pytest.mark.parametrize(
    ("model", "loss"),
    [(LOGISTIC[0], "-y*log(yhat) - (1 - y)*log(1 - yhat)"), ("w*x + b", "softplus(yhat) - y*yhat")],
)
@options_as(as_flag)
def test_a_loss_for_classes_on_other_numbers_names_the_cause(method, model, loss):
    found = getattr(Problem(model, loss), method)([1, 2, 3], [40, 55, 90])
    assert found.status == "no minimum"
    assert "y is 40 in row 1" in found.reason
    assert "--target binary" in found.reason


@both
@pytest.mark.parametrize(("loss", "link"), [("cross-entropy", "sigmoid"), ("poisson", "exp")])
def test_a_loss_whose_model_lacks_its_link_names_the_cause(method, loss, link):
    x, y = [1, 2, 3, 4, 5], [0, 0, 1, 0, 1]
    assert f"Try {link}(w*x + b)" in getattr(Problem(loss=loss), method)(x, y).reason
    with pytest.raises(InputError, match=f"Try {link}"):
        Problem(loss=loss).descend(x, y, alpha=0.1)


def test_a_loss_may_multiply_a_parameter_by_y():
    x, y = np.array([1, 2, 4.0]), np.array([3, 9, 10.0])
    fit = Problem("w*x", "(yhat - y)^2 + where(y > 5, w, 0)").fit(x, y)
    assert fit.theta == pytest.approx([(x @ y - 1) / (x @ x)])
    assert fit.objective.predict([2], x) == pytest.approx(2 * x)


def test_predict_takes_a_row_for_each_example_or_an_array_for_each_input():
    table = np.array([[1.0, 2], [3, 5]])
    objective = Problem("w1*x1 + w2*x2").objective(table, [1, 2])
    frame = pandas.DataFrame({"x2": table[:, 1], "x1": table[:, 0]})
    for x in (table, frame, list(table.T)):
        assert objective.predict([1, 10], x).tolist() == [21, 53]
    assert objective.predict([1, 10], [[1, 2], [3, 5], [0, 1]]).tolist() == [21, 53, 10]
    with pytest.raises(InputError, match="examples or inputs"):
        objective.predict([1, 10], table.tolist())
    line = Problem().objective([1, 2], [1, 2])
    for x in ([4, 5], [[4, 5]], [[4], [5]], np.array([4, 5])):
        assert line.predict([2, 1], x).tolist() == [9, 11]


@pytest.mark.parametrize("problem", [Problem(), Problem(*LOGISTIC), Problem("a*exp(k*x)", "huber")], ids=repr)
def test_problems_and_results_survive_pickling(problem):
    data = problem.read()
    for result in (problem.fit(data), problem.descend(data)):
        copy = pickle.loads(pickle.dumps(result))
        assert repr(copy) == repr(result)
        assert copy.objective.cost(copy.theta) == pytest.approx(result.cost)
    for other in (problem, problem.convexity(), problem.check()):
        assert repr(pickle.loads(pickle.dumps(other))) == repr(other)


@pytest.mark.parametrize("m", [300, 5000])
@pytest.mark.parametrize("kinds", [2, 3])
def test_dummy_columns_beside_an_intercept(m, kinds):
    problem = Problem(" + ".join(f"w{j}*x{j}" for j in range(1, kinds + 1)) + " + b")
    for seed in range(10):
        generator = np.random.default_rng(seed)
        x = np.eye(kinds)[generator.integers(kinds, size=m)]
        y = x @ generator.normal(size=kinds) + generator.normal(size=m)
        group_means = x @ (y @ x / x.sum(axis=0))
        np.testing.assert_allclose(np.c_[x, np.ones(m)] @ problem.fit(x, y).theta, group_means, atol=1e-9)


def test_a_probability_of_zero_for_a_zero_leaves_the_hessian_defined():
    x, y, theta = [0, 0.5, 2, 3], [0, 1, 0, 1], [0.3, 1.1]
    problem = Problem("V*x/(K + x)", "cross-entropy")
    without = problem.objective(x[1:], y[1:]).hessian(theta)
    np.testing.assert_allclose(problem.objective(x, y).hessian(theta), without * 3 / 4)
