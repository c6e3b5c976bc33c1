"""A function is called as it was written, and no convention makes a wrong one right."""

import json
from collections import namedtuple
from functools import partial

import numpy as np
import pytest

from derive import InputError, Problem
from derive.render.checks import check_payload

LINE, PLANE = Problem(), Problem("w1*x1 + w2*x2 + b")
RIDGE = Problem(penalty="lam*w^2", constants={"lam": 0.25})
NET = Problem(penalty="l1*abs(w) + l2*w^2", constants={"l1": 0.5, "l2": 2})
Slopes = namedtuple("Slopes", "db dw")


def right(x, y, w, b):
    residual = w * x + b - y
    return np.mean(residual * x), np.mean(residual)


def bias_first(x, y, w, b):
    grad_w, grad_b = right(x, y, w, b)
    slopes = np.array([grad_b, grad_w])
    return slopes  # noqa: RET504


def slope_called_m(m, c, xs, ys, n):
    d_m, d_c = np.sum((m * xs + c - ys) * xs), np.sum(m * xs + c - ys)
    with np.errstate(all="ignore"):
        return d_c / n, d_m / n


def in_loops(X, y, w, b, lambda_=1):
    m, n = X.shape
    dj_dw, dj_db = np.zeros((n,)), 0.0
    for i in range(m):
        dj_dw += (np.dot(X[i], w) + b - y[i]) * X[i] / m
        dj_db += (np.dot(X[i], w) + b - y[i]) / m
    return dj_db, dj_dw + lambda_ * w


def ridge(x, y, w, b, lam=0.0):
    dw, db = right(x, y, w, b)
    return dw + 2 * lam * w, db


def net(x, y, w, b, l1, l2):
    return np.add(ridge(x, y, w, b, l2), [l1 * np.sign(w), 0])


def swapped(x, y, w, b):
    db, dw = right(x, y, w, b)
    return dw, db


def swapped_and_reversed(x, y, w, b):
    db, dw = right(x, y, w, b)
    return db, dw


def cost_in_the_wrong_place(x, y, w, b):
    cost, dw, db = *right(x, y, w, b), 1.0
    return cost, dw, db


@pytest.mark.parametrize(
    ("problem", "function"),
    [
        (LINE, lambda y, x, w, b: right(x, y, w, b)),
        (LINE, lambda p, q, r, s: right(s, r, p, q)),
        (LINE, lambda x, y, offset, gain: right(x, y, gain, offset)[::-1]),
        (LINE, lambda x, y, alpha, beta: right(x, y, alpha, beta)),
        (LINE, lambda x, y, theta: right(x, y, theta[1], theta[0])[::-1]),
        (LINE, lambda *, b, w, y, x, m: {"gb": sum(w * x + b - y) / m, "gw": right(x, y, w, b)[0]}),
        (LINE, lambda x, y, w, b: Slopes(*right(x, y, w, b)[::-1])),
        (LINE, lambda x, y, w, b: (1.0, right(x, y, w, b))),
        (LINE, lambda x, y, w, b: (*right(x, y, w, b), w * x + b - y)),
        (PLANE, lambda X, y, w, b, *unused: in_loops(X, y, w, b, 0)[::-1]),
        (LINE, lambda b, w, points: right(points[:, 0], points[:, 1], w, b)[::-1]),
        (LINE, bias_first),
        (LINE, slope_called_m),
        (LINE, in_loops),
        (PLANE, in_loops),
        (PLANE, lambda x2, x1, y, w, b: [np.mean((w @ [x1, x2] + b - y) * x) for x in (x1, x2, 1)]),
        (Problem("w @ x + b"), in_loops),
        (Problem("y0*t + x0", inputs=["t"]), lambda x, y, y0, x0: right(x, y, y0, x0)),
        (RIDGE, ridge),
        (RIDGE, partial(ridge, lam=0.25)),
        (RIDGE, lambda x, y, w, b, alpha=1: ridge(x, y, w, b, alpha)),
        (RIDGE, lambda x, y, w, b, shrink: ridge(x, y, w, b, shrink)),
        (NET, lambda l2, l1, x, y, w, b: net(x, y, w, b, l1, l2)),
        (Problem(cost="x^2*y"), lambda y, x: (x**2, 2 * x * y)),
        (Problem(cost="x1^2*x2"), lambda x: np.array([2 * x[0] * x[1], x[0] ** 2])),
    ],
)
def test_a_right_function_agrees(problem, function):
    assert problem.check(function).diagnosis == []


@pytest.mark.parametrize(
    ("problem", "function"),
    [
        (LINE, swapped),
        (LINE, lambda x, y, w, b: right(x, -y, w, b)),
        (LINE, swapped_and_reversed),
        (LINE, cost_in_the_wrong_place),
        (LINE, lambda x, y, w, b: Slopes(*right(x, y, w, b))),
        (LINE, lambda x, y, theta: right(x, y, *theta)[::-1]),
        (LINE, lambda p, q, r, s: right(p, q, r, s)[::-1]),
        (LINE, lambda x, y, w, b: right(y, x, w, b)),
        (LINE, lambda x, y, w, b: right(x, y, b, w)),
        (LINE, lambda x, y, w, b: np.divide(right(x, y, w, b), len(w * x))),
        (LINE, lambda X, y, w, b: np.divide(right(X, y, w, b), len(X))),
        (LINE, lambda x, y, w, b: right(x[0], y[0], w, b)),
        (LINE, lambda x, y, w, b: right(x[:, None], y, w, b)),
        (LINE, lambda x, y, w, b, tiny=1e-15, verbose=False: np.add(right(x, -y, w, b), tiny)),
        (RIDGE, lambda x, y, w, b, lam=0.5: ridge(x, y, w, b, lam / 2)),
        (RIDGE, partial(ridge, lam=0.5)),
        (NET, lambda x, y, w, b, l1, l2: net(x, y, w, b, l2, l1)),
        (Problem(cost="x^2*y"), lambda x, y: (x**2, 2 * x * y)),
        (Problem(cost="x1^2*x2"), lambda x: np.array([x[1] ** 2, 2 * x[0] * x[1]])),
        (PLANE, lambda X, y, w, b: (X.T @ (X @ w[::-1] + b - y) / len(y), np.mean(X @ w[::-1] + b - y))),
    ],
)
def test_no_convention_makes_a_wrong_function_right(problem, function):
    assert not problem.check(function)


def test_a_square_matrix_that_is_not_transposed_on_the_way_back():
    def gradient(x, y, V, W, back):
        hidden = np.tanh(x @ W.T)
        error = (hidden @ V.T - y.reshape(-1, 3)) / len(x)
        return error.T @ hidden, (error @ back(V) * (1 - hidden**2)).T @ x

    problem = Problem("V @ tanh(W @ x)", sizes={"V": 3, "W": 3})
    assert problem.check(partial(gradient, back=np.asarray))
    assert "a missing transpose of V" in problem.check(partial(gradient, back=np.transpose)).diagnosis[0]


def test_a_row_is_no_derivative_by_a_column():
    def gradient(X, Y, w):
        return (w[:, :1].T @ X - Y) @ X.T / X.shape[1]

    assert "missing transpose" in Problem("w @ x").check(gradient).diagnosis[0]


@pytest.mark.parametrize(
    ("problem", "function", "reason"),
    [
        (LINE, lambda x, y, w, b: {"first": 0, "second": 0}, "its keys are"),
        (LINE, lambda x, y, w, b: ("a", "b"), "cannot be read"),
        (LINE, lambda x, y, w, b: (x.missing, 0), "it was called with x of shape"),
        (LINE, lambda x, y_pred, w, b: right(x, y_pred, w, b), "cannot tell how to call"),
        (LINE, lambda X, Y, A, w: (X @ (A - Y) / len(Y), np.mean(A - Y)), "role of A had to be guessed"),
        (LINE, lambda theta, X, y: np.mean((X @ theta - y) ** 2), "one number"),
        (LINE, lambda x, y, w, b, rate: (0, 0), "cannot tell how to call"),
        (PLANE, lambda X, y, theta: X @ (X @ theta - y) / len(y), "a missing transpose"),
        (RIDGE, lambda x, y, w, b, shrink=1: ridge(x, y, w, b, shrink), "shrink is left at 1"),
        (LINE, lambda x, y, w, b, up=False: np.multiply(right(x, y, w, b), 2 * up - 1), "up is left at"),
        (Problem(penalty="w^2"), ridge, "lam is left at 0"),
    ],
)
def test_there_is_no_verdict_without_a_sure_way_to_call_it(problem, function, reason):
    with pytest.raises(InputError, match=reason):
        problem.check(function)


def test_the_result_says_how_it_was_called():
    def gradient(theta, X, y, reg, verbose=False):
        return 0.0, X.T @ (X @ theta - y) / len(y) + np.r_[0, 2 * reg * theta[1:]]

    check = RIDGE.check(gradient)
    assert "theta = [b, w] of shape (2,); X = [1, x] of shape (6, 2)" in " ".join(str(check).split())
    assert "reg = 0.25; verbose left at False" in str(check.call)
    call = json.loads(json.dumps(check_payload(check)))["call"]
    assert (call["ones"], call["extra"], call["returns"]) == ("first", "first", ["b", "w"])
    assert call["arguments"][0]["holds"] == ["b", "w"]
