"""Checks of problems in vectors and matrices."""

import numpy as np
import pytest
from array_programs import generated

from derive import InputError, Problem
from derive.calculus.differentiation import Chain
from derive.check.whole_arrays import ArrayPoint
from derive.formula import tree
from derive.kernels.batched import Batched
from numeric.data import Data

LAYERS = "z1 = W1 @ x + b1; h = relu(z1); z2 = W2 @ h + b2; yhat = softmax(z2)"
NETWORK, LINEAR = Problem(LAYERS, "cross-entropy"), Problem("w @ x + b")
SOFTMAX = Problem("softmax(W @ x + b)", "cross-entropy")


def classes(m, n, K):
    x = np.random.default_rng(0).integers(0, 17, (m, n)).astype(float)
    return Data(tuple(x.T), np.eye(K)[np.arange(m) % K])


def generated_problem(seed):
    case = generated(seed)
    return case, Problem(case.model, case.loss, case.penalty, case.target)


def backpropagation(x, y, W1, b1, W2, b2, slope=lambda z: z > 0, back=lambda W: W):
    z1 = x @ W1.T + b1
    h = np.maximum(z1, 0)
    powers = np.exp(h @ W2.T + b2)
    d2 = (powers / powers.sum(axis=1, keepdims=True) - y) / len(x)
    d1 = d2 @ back(W2) * slope(z1)
    return d1.T @ x, d1.sum(axis=0), d2.T @ h, d2.sum(axis=0)


def changed(k, change):
    def gradient(x, y, W1, b1, W2, b2):
        slopes = list(backpropagation(x, y, W1, b1, W2, b2))
        slopes[k] = change(slopes[k], len(x))
        return slopes

    return gradient


def linear(x, y, w, b):
    error = x @ w + b - y
    return x.T @ error / len(y), error.mean()


@pytest.mark.parametrize("seed", range(7, 19))
def test_symbolic_and_numeric_agree_on_generated_programs(seed):
    case, problem = generated_problem(seed)
    x, y, _ = case.sample(seed)
    check = problem.check(x=Data(tuple(x.T), y))
    assert check.agrees, check
    assert all(row.values[2] is not None for row in check.rows[1:])


@pytest.mark.parametrize(("n", "hidden"), [(64, 32), (1000, 1000)])
def test_a_wide_network_is_compared_at_its_full_sizes(n, hidden):
    check = Problem(LAYERS, "cross-entropy", sizes={"W1": hidden}).check(x=classes(100, n, 10))
    assert check.agrees, check
    assert f"W1 of shape ({hidden}, {n})" in check.setting
    assert "of the 100 rows" in check.setting


def test_neither_data_nor_sizes_are_needed():
    assert NETWORK.check().agrees


def test_a_start_is_used_unless_it_lies_on_a_kink():
    data = Data((np.array([1.0, 3]), np.array([2.0, 4])), np.array([1.0, 2]))
    check = Problem("w @ x").check(x=data, start={"w": [0, 0]})
    assert check.agrees
    assert check.rows[1].values[:3] == pytest.approx((-5, -5, -5))
    check = Problem("w @ x", penalty="sum(abs(w))").check(x=data, start={"w": [0, 0]})
    assert check.agrees
    assert "Near the given start" in check.setting


@pytest.mark.parametrize("entry", [0, 7, -1])
def test_a_kernel_that_is_slightly_off_in_one_entry_is_caught(monkeypatch, entry):
    right = Batched.evaluate

    def evaluate(self, theta):
        cost, gradient = right(self, theta)
        gradient[entry] += 1e-7
        return cost, gradient

    monkeypatch.setattr(Batched, "evaluate", evaluate)
    name = "b2" if entry < 0 else "W1"
    assert NETWORK.check(x=classes(20, 5, 3)).diagnosis == [f"The ways of computing ∂J/∂{name} disagree."]


@pytest.mark.parametrize("variable", ["z1", "W2"])
def test_a_wrong_formula_is_caught_though_the_kernel_is_made_from_it(monkeypatch, variable):
    def result(chain):
        last = tree.unmarked(chain.lines[-1][1])
        return (
            tree.mul(tree.TWO, last)
            if chain.left.op == "partial" and chain.left.args[1].text == variable
            else last
        )

    monkeypatch.setattr(Chain, "result", property(result))
    check = Problem(LAYERS, "cross-entropy").check(x=classes(20, 5, 3))
    assert not check.agrees
    assert all(row.values[0] == pytest.approx(row.values[1]) for row in check.rows)


@pytest.mark.parametrize("seed", [3, 4, 5, 7, 11, 12])
def test_the_script_of_a_generated_program_passes(seed):
    problem, script = generated_problem(seed)[1], {"__name__": "script"}
    exec(problem.show("python"), script)
    problem.assert_gradient(script["gradient"])


def test_a_point_where_rounding_decides_the_value_is_no_evidence():
    problem = Problem("sin(w @ x)")
    point = ArrayPoint(
        problem.spec, {"n": 2}, Data((np.arange(9.0), np.ones(9)), np.zeros(9)), np.array([1e20, 3e20])
    )
    assert point.rounding(problem.spec.model.output) * np.finfo(float).eps > 0.5


def test_the_usual_results_all_work():
    assert NETWORK.check(backpropagation, classes(100, 64, 10))
    assert LINEAR.check(lambda x, y, w, b: dict(zip("wb", linear(x, y, w, b), strict=True)))
    assert LINEAR.check(lambda x, y, w, b: linear(*map(np.float32, (x, y, w, b))))
    assert Problem("w @ x").check(lambda x, y, w: linear(x, y, w, 0)[0])
    assert Problem("w @ x").check(lambda x, y, w: linear(x, y, w, 0)[0].tolist())


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (changed(0, lambda slope, m: -slope), "W1 is wrong. Likely slip: wrong sign"),
        (changed(1, lambda slope, m: m * slope), "b1 is wrong. Likely slip: missing 1/m"),
        (changed(2, lambda slope, m: slope / len(slope)), "W2 is wrong. Likely slip: divided by K too"),
        (changed(3, lambda slope, m: slope * np.r_[1, 1.001, 1]), "b2 is wrong"),
        (changed(0, lambda slope, m: slope.T), "yours has (2, 4), and W1 has (4, 2)"),
        (lambda *args: backpropagation(*args, slope=lambda z: 1), "the factor where(z1 > 0, 1, 0)"),
        (lambda *args: backpropagation(*args, slope=lambda z: np.where(z > 0, 1, 1e-3)), "W1 is wrong"),
    ],
)
def test_a_wrong_function_is_diagnosed(function, words):
    check = NETWORK.check(function)
    assert not check
    assert words in check.diagnosis[0]


def test_a_forgotten_penalty_or_a_far_case_is_found():
    assert (
        "penalty's derivative is missing" in Problem("w @ x + b", penalty="w @ w").check(linear).diagnosis[0]
    )
    assert not Problem("w @ x + b", "huber", constants={"delta": 5000}).check(linear)


def test_a_mismatch_comes_with_an_example_that_can_be_rerun():
    check = LINEAR.check(lambda x, y, w, b: (0 * w, 0))
    example = check.diagnosis[-1].removeprefix("With ").partition(", yours")[0]
    values = {name: np.array(value) for name, value in eval(f"dict({example})").items()}
    assert check.rows[0].values == (0, pytest.approx(linear(**values)[0][0]))


def test_a_function_with_its_sizes_written_in_is_checked_at_those():
    def gradient(x, y, W1, b1, W2, b2, **slips):
        return backpropagation(x.reshape(len(y), 64), y, W1, b1.reshape(10), W2, b2, **slips)

    problem, data = Problem(LAYERS, "cross-entropy", sizes={"W1": 10}), classes(50, 64, 10)
    check = problem.check(gradient, data)
    assert check.agrees
    assert "W1 of shape (10, 64)" in check.setting
    assert not problem.check(lambda *args: gradient(*args, back=np.transpose), data)


@pytest.mark.parametrize(
    ("problem", "formulas"),
    [
        (LINEAR, {"w": "(yhat - y)*x", "b": "w^T x + b - y"}),
        (SOFTMAX, {"W": "outer(yhat - y, x)", "b": "exp(z)/sum(exp(z)) - y"}),
        (SOFTMAX, {"W": "(yhat - y) x^T"}),
        (NETWORK, {"W1": "outer((W2^T @ (yhat - y))*where(z1 > 0, 1, 0), x)"}),
        (Problem("W @ x", penalty="norm(W)^2"), {"W": "outer(yhat - y, x)"}),
        (Problem("W @ x", penalty="norm(W)^2"), {"W": "outer(yhat - y, x) + 2*W"}),
    ],
)
def test_any_equivalent_formula_agrees(problem, formulas):
    assert problem.check(formulas).diagnosis == []


@pytest.mark.parametrize(
    ("problem", "formulas", "words"),
    [
        (LINEAR, {"w": "(y - yhat)*x"}, "wrong sign"),
        (LINEAR, {"w": "(yhat - y)*x + 1e-9"}, "wrong"),
        (LINEAR, {"w": "yhat - y"}, "yours has (), and w has (n,)"),
        (SOFTMAX, {"W": "outer(x, yhat - y)"}, "yours has (n, K), and W has (K, n)"),
        (Problem("w @ tanh(W @ x)"), {"W": "(yhat - y)*outer(w, x)"}, "the factor 1 - h^2"),
    ],
)
def test_a_wrong_formula_is_diagnosed(problem, formulas, words):
    assert words in problem.check(formulas).diagnosis[0]


@pytest.mark.parametrize(
    ("gradient", "message"),
    [
        ({"b1": "W2 @ (yhat - y)"}, r"W2 is a matrix of shape \(K, n1\)"),
        (lambda x, y, W1, b1, W2, b2: (W1, W2), "holds 2 array"),
        (lambda *args: backpropagation(*args, back=np.transpose), "raised ValueError"),
    ],
)
def test_what_cannot_be_compared_is_bad_input(gradient, message):
    with pytest.raises(InputError, match=message):
        NETWORK.check(gradient)
