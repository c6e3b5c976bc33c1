"""On many rows, kernels work in tiles and in place, and leave a softmax unshifted. No number may change."""

import numpy as np
import pytest
from array_programs import generated, sizes_for
from scipy.special import log_softmax, softmax

from derive import Problem
from derive.kernels.batched import Batched
from numeric.data import Data
from numeric.products import each_example, over_examples

SOFTMAX = Problem("softmax(W @ x + b)", "cross-entropy")


@pytest.mark.parametrize("m", [3999, 4000, 4001, 4499, 12_345])
def test_tiles_leave_no_example_out(m):
    generator = np.random.default_rng(m)
    left, right = (np.asfortranarray(generator.normal(size=(m, n))) for n in (5, 3))
    matrix = generator.normal(size=(5, 7))
    assert np.allclose(each_example(left, matrix), left @ matrix, rtol=0, atol=1e-12)
    assert np.allclose(over_examples(left, right), left.T @ right, rtol=0, atol=1e-10)


@pytest.mark.parametrize("seed", range(16))
def test_repeating_the_examples_changes_nothing_in_any_program(seed):
    case = generated(seed)
    texts = case.model, case.loss, None, case.target
    problem = Problem(*texts, sizes=sizes_for(case, Problem(*texts).spec))
    x, y, values = case.sample(seed)
    theta = np.concatenate([np.ravel(values[name]) for name in problem.parameters])
    few = Batched(problem.spec, Data(tuple(x.T), y))
    repeated = np.tile(np.arange(len(y)), 1543)
    many = Batched(problem.spec, Data(tuple(x[repeated].T), y[repeated]))
    for point in (theta, theta * 0.9, theta):  # A pass must not spoil what the next one reads.
        assert many.evaluate(point)[0] == pytest.approx(few.evaluate(point)[0], rel=1e-11)
        assert many.evaluate(point)[1] == pytest.approx(few.evaluate(point)[1], rel=1e-9, abs=1e-12)
        product = few.hessian_times(point, theta)
        assert many.hessian_times(point, theta) == pytest.approx(product, rel=1e-8, abs=1e-11)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (400, 0), (1, 800), (1, -730), (1, -800), (30, 0)])
def test_a_softmax_on_many_rows_neither_overflows_nor_fades(scale, offset):
    generator = np.random.default_rng(0)
    x, y = generator.normal(size=(9001, 2)), np.eye(3)[generator.integers(3, size=9001)]
    weights, bias = scale * generator.normal(size=(3, 2)), offset + generator.normal(size=3)
    z = x @ weights.T + bias
    error = (softmax(z, axis=1) - y) / len(y)
    cost, gradient = Batched(SOFTMAX.spec, Data(tuple(x.T), y)).evaluate(np.r_[weights.ravel(), bias])
    assert cost == pytest.approx(-np.mean((y * log_softmax(z, axis=1)).sum(axis=1)), rel=1e-11)
    assert gradient == pytest.approx(np.r_[(error.T @ x).ravel(), error.sum(axis=0)], abs=1e-12)


@pytest.mark.parametrize(
    ("model", "n"), [("softmax(W @ x + b)", 2), ("softmax(b + x @ W)", 14), ("softmax(W @ x)", 3)]
)
@pytest.mark.parametrize("m", [50, 4700])
def test_the_hessian_of_one_layer_is_the_slope_of_the_gradient(model, n, m):
    generator = np.random.default_rng(0)
    x, y = generator.normal(size=(m, n)), np.eye(3)[generator.integers(3, size=m)]
    objective = Batched(Problem(model, "cross-entropy", "sum(W^2)/m").spec, Data(tuple(x.T), y))
    theta = generator.normal(size=objective.layout.size) / 3
    steps = 1e-5 * np.eye(len(theta))
    slopes = [objective.evaluate(theta + step)[1] - objective.evaluate(theta - step)[1] for step in steps]
    assert objective.has_cheap_hessian
    assert objective.hessian(theta) == pytest.approx(np.array(slopes) / 2e-5, abs=1e-8)
