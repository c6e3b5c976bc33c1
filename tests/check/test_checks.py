import numpy as np
import pytest
from oracle import LOSSES, random_problem

from derive import InputError, Problem
from derive.kernels.collapsed import Collapsed
from derive.kernels.summed import Summed

LINE, LOGISTIC = Problem(), Problem("sigmoid(w*x + b)", "cross-entropy")


@pytest.mark.parametrize("seed", range(100, 130))
def test_symbolic_and_numeric_agree_on_generated_formulas_and_data(seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 7))
    check = Problem(*random_problem(seed)).check(x=x, y=y)
    assert check.agrees, check
    assert len(check.rows) >= 3


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("model", ["w*x + b", "sigmoid(w1*x1 + w2*x2 + b)", "b"])
def test_they_agree_for_every_named_loss_on_the_built_in_data(model, loss):
    assert Problem(model, loss).check()


@pytest.mark.parametrize("start", [None, {"w": 3, "b": -5000}, {"w": 0, "b": 0}])
def test_they_agree_on_raw_units_even_at_a_perfect_fit(start):
    years = np.arange(1000, 2000.0)
    check = LINE.check(x=years, y=3 * years - 5000, start=start)
    assert check.agrees, check
    assert [row.values[3] for row in check.rows[-2:]] == [3, -5000]


def test_they_agree_on_a_kink_itself():
    assert Problem(loss="absolute", penalty="abs(w)").check(x=[1, 2], y=[1, 3], start={"w": 0, "b": 1})


@pytest.mark.parametrize(("kind", "problem"), [(Collapsed, LINE), (Summed, LOGISTIC)])
@pytest.mark.parametrize("scale", [(1 + 1e-6, 1), (1, 1 + 1e-6)])
def test_a_slightly_corrupted_kernel_is_caught(monkeypatch, kind, problem, scale):
    right = kind._loss
    monkeypatch.setattr(
        kind, "_loss", lambda self, theta: [v * s for v, s in zip(right(self, theta), scale, strict=True)]
    )
    check = problem.check()
    assert not check.agrees
    assert "disagree" in check.diagnosis[0]


@pytest.mark.parametrize(
    ("problem", "formulas"),
    [
        (LINE, {"w": "(w*x + b - y)*x", "b": "w*x + b - y"}),
        (LINE, {"w": "w*x² + b·x − x*y"}),
        (LINE, {"w": "-x*(y - ŷ)*(sin(x)^2 + cos(x)^2)"}),
        (LOGISTIC, {"w": "x/(1 + exp(-w*x - b)) - x*y", "b": "sigmoid(z) - y"}),
        (Problem(loss="huber", constants={"delta": 2}), {"b": "max(-delta, min(delta, yhat - y))"}),
        (Problem(loss="absolute"), {"w": "x*(yhat - y)/abs(yhat - y)"}),
        (Problem(penalty="w^2/m"), {"w": "(yhat - y)*x"}),
        (Problem(penalty="w^2/m"), {"w": "(yhat - y)*x + 2*w/m"}),
    ],
)
def test_any_equivalent_formula_agrees(problem, formulas):
    assert problem.check(formulas).diagnosis == []


@pytest.mark.parametrize(
    ("problem", "formula", "slip"),
    [
        (LINE, "(y - yhat)*x", "wrong sign"),
        (LINE, "2*(yhat - y)*x", "too large by a factor of 2"),
        (LINE, "(yhat - y)*x/m", "divided by m once too often"),
        (LINE, "yhat - y", "missing inner derivative"),
        (LINE, "3*(yhat - y)*x", "3 times"),
        (LINE, "(yhat - y)*x + 1e-9", "wrong"),
        (LINE, "(yhat - y)*abs(x)", "none of the usual"),
        (LINE, "log(-1 - x^2)", "undefined"),
        (Problem("sigmoid(w*x + b)"), "(yhat - y)*x", "missing inner derivative"),
        (Problem(loss="huber", constants={"delta": 50}), "(yhat - y)*x", "wrong"),
    ],
)
def test_a_wrong_formula_is_diagnosed(problem, formula, slip):
    check = problem.check({"w": formula})
    assert not check.agrees
    assert slip in check.diagnosis[0]


def right(x, y, w, b):
    error = w * x + b - y
    return np.mean(error * x), np.mean(error)


@pytest.mark.parametrize(
    ("function", "slip"),
    [
        (lambda x, y, w, b: right(x, y, w, b)[::-1], "swapped parameters"),
        (lambda x, y, w, b: -np.array(right(x, y, w, b)), "wrong sign"),
        (lambda x, y, w, b: len(x) * np.array(right(x, y, w, b)), "missing 1/m"),
        (lambda x, y, w, b: np.array(right(x, y, w, b)) / 2, "too small by a factor of 2"),
        (
            lambda x, y, w, b: -2 * len(x) * np.array(right(x, y, w, b)),
            "wrong sign; too large by a factor of 2; missing 1/m",
        ),
        (lambda x, y, w, b: [right(x, y, w, b)[1]] * 2, "missing inner derivative"),
        (lambda x, y, w, b: right(x[1:], y[1:], w, b), "skipped example"),
        (lambda x, y, w, b: np.array(right(x[:-1], y[:-1], w, b)) * (1 - 1 / len(x)), "skipped example"),
        (lambda x, y, w, b: right(x, y[:, None], w, b), "broadcasting"),
        (lambda x, y, w, b: (np.sum((w * x[:, None] + b - y) * x) / len(x), 0), "broadcasting"),
        (lambda x, y, w, b: (x @ (w * x + b - y[:, None]) / len(x), 0), "broadcasting"),
    ],
)
def test_a_wrong_function_is_diagnosed(function, slip):
    check = LINE.check(function)
    assert not check
    assert slip in check.diagnosis[0]


def test_a_mismatch_comes_with_an_example_that_can_be_rerun():
    check = LINE.check(lambda x, y, w, b: (0, 0))
    example = check.diagnosis[-1].removeprefix("With ").partition(", yours")[0]
    values = {name: np.array(value) for name, value in eval(f"dict({example})").items()}
    assert check.rows[0].values == (0, pytest.approx(right(**values)[0]))


def test_the_usual_signatures_all_work():
    def vectors(X, y, w, b):
        error = 1 / (1 + np.exp(-(X @ w + b))) - y
        return X.T @ error / len(y), error.mean()

    two = Problem("sigmoid(w1*x1 + w2*x2 + b)", "cross-entropy")
    assert two.check(vectors)
    assert two.check(lambda X, y, w1, w2, b: np.r_[vectors(X, y, np.array([w1, w2]), b)])
    assert two.check(lambda X, y, theta: vectors(X, y, theta[:2], theta[2]))
    assert Problem("b + w*x").check(right)
    assert LINE.check(lambda x, y, w, b: dict(zip("wb", right(x, y, w, b), strict=True)))


def test_the_one_line_assertion_passes_or_gives_the_diagnosis():
    assert LINE.assert_gradient(right) is None
    with pytest.raises(AssertionError, match="penalty's derivative is missing"):
        Problem(penalty="w^2").assert_gradient(right)


@pytest.mark.parametrize(
    ("gradient", "message"),
    [
        ({"q": "x"}, "not a parameter"),
        ({"w": "k*x"}, "uses k"),
        ({"w": "(yhat - y) x^T"}, "the problem has none"),
        (lambda x, y, w, b: x[99], "raised IndexError"),
        (lambda x, y, w, b: None, "must return a number"),
        (3, "give a function"),
    ],
)
def test_what_cannot_be_compared_is_bad_input(gradient, message):
    with pytest.raises(InputError, match=message):
        LINE.check(gradient)


def test_a_constant_with_no_value_is_refused():
    with pytest.raises(InputError, match="lam has no value"):
        Problem(penalty="lam*w^2", constants={"lam": None}).check(right)


def test_a_parameter_that_was_left_out_is_named():
    assert "You gave no derivative in b." in str(Problem().check({"w": "(yhat - y)*x"}).setting)
    assert "You gave no" not in Problem().check({"w": "(yhat - y)*x", "b": "yhat - y"}).setting
