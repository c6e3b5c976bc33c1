"""A function that was called or read in a way that it did not expect is never called wrong."""

from collections import namedtuple
from functools import partial

import numpy as np
import pytest

from derive import InputError, Problem

LINE = Problem()
RIDGE = Problem(penalty="lam*w^2", constants={"lam": 0.25})


def right(x, y, w, b):
    residual = w * x + b - y
    return np.mean(residual * x), np.mean(residual)


def bias_first(x, y, w, b):
    grad_w, grad_b = right(x, y, w, b)
    return np.array([grad_b, grad_w])


def intercept_first(x, y, w, b):
    d_slope, d_intercept = right(x, y, w, b)
    return d_intercept, d_slope


def ridge(x, y, w, b, lam=0.0):
    dw, db = right(x, y, w, b)
    return dw + 2 * lam * w, db


@pytest.mark.parametrize(
    ("problem", "function", "reason"),
    [
        (LINE, lambda w, b, x, y: right(x, y, w, b), r"takes \(w, b, x, y\)"),
        (LINE, lambda y, x, w, b: right(x, y, w, b), r"takes \(y, x, w, b\)"),
        (LINE, lambda p, q, inputs, targets: right(inputs, targets, p, q), "agrees if it takes"),
        (LINE, lambda x, y, offset, gain: right(x, y, gain, offset)[::-1], "agrees if it takes"),
        (LINE, lambda x, y, theta: right(x, y, theta[1], theta[0])[::-1], r"holds \[b, w\]"),
        (LINE, bias_first, "grad_b, grad_w"),
        (LINE, intercept_first, "d_intercept, d_slope"),
        (LINE, lambda x, y, w, b: namedtuple("Slopes", "db dw")(*right(x, y, w, b)[::-1]), "db, dw"),
        (LINE, lambda x, y, w, b: (1.0, right(x, y, w, b)), "the cost too"),
        (LINE, lambda x, y, w, b: {"gw": 0, "gb": 0}, "its keys are"),
        (LINE, lambda x, y, w, b: ("a", [1, [2]]), "cannot be read"),
        (LINE, lambda x, y, w, b: (x.shape[1], 0), "It was called with"),
        (LINE, lambda x, y, w, b, rate: (0, 0), "It was called with"),
        (RIDGE, ridge, "lam is left at 0"),
    ],
)
def test_another_convention_gets_no_verdict(problem, function, reason):
    with pytest.raises(InputError, match=reason):
        problem.check(function)


def test_a_constant_that_is_settled_gets_a_verdict():
    assert RIDGE.check(partial(ridge, lam=0.25))
    assert not RIDGE.check(partial(ridge, lam=0.5))
    assert not RIDGE.check(lambda x, y, w, b, lam=0.25: ridge(x, y, w, b, lam / 2))
    assert not LINE.check(lambda x, y, w, b, tiny=1e-15, verbose=False: np.add(right(x, -y, w, b), tiny))


def test_values_under_each_others_names_are_swapped():
    def gradient(x, y, w, b):
        db, dw = right(x, y, w, b)
        return dw, db

    assert "swapped" in LINE.check(gradient).diagnosis[0]
