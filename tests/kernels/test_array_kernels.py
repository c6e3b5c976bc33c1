"""The code that runs for arrays, against plain NumPy and complex steps."""

import numpy as np
import pytest
from array_programs import generated, sizes_for

from derive import Problem
from derive.kernels.batched import Batched
from numeric.data import Data


def problem_for(case):
    texts = case.model, case.loss, case.penalty, case.target
    return Problem(*texts, sizes=sizes_for(case, Problem(*texts).spec))


def script_of(problem):
    names = {}
    exec(problem.show("python"), names)
    return names


def flat(problem, arrays):
    return np.concatenate([np.ravel(arrays[name]) for name in problem.parameters])


@pytest.mark.parametrize("seed", range(40))
def test_the_kernel_and_the_script_give_the_true_gradient_of_any_program(seed):
    case = generated(seed)
    problem, (x, y, values) = problem_for(case), case.sample(seed)
    cost, gradient = case.cost(x, y, values), case.gradient(x, y, values)

    objective = Batched(problem.spec, Data(tuple(x.T), y))
    found_cost, found_gradient = objective.evaluate(flat(problem, values))
    assert found_cost == pytest.approx(cost, rel=1e-11)
    assert found_gradient == pytest.approx(flat(problem, gradient), rel=1e-8, abs=1e-11)

    script, arguments = script_of(problem), [values[name] for name in problem.parameters]
    assert script["cost"](x, y, *arguments) == pytest.approx(cost, rel=1e-11)
    slopes = script["gradient"](x, y, *arguments)
    for name, slope in zip(problem.parameters, slopes if arguments[1:] else [slopes], strict=True):
        assert np.shape(slope) == case.shapes[name]
        assert slope == pytest.approx(gradient[name], rel=1e-8, abs=1e-11)


@pytest.mark.parametrize("seed", [1, 3, 4, 8, 10, 11])
def test_every_step_is_checked_and_the_hessian_is_the_slope_of_the_gradient(seed):
    case = generated(seed)
    problem, (x, y, values) = problem_for(case), case.sample(seed)
    assert "✓" in problem.show()
    generator, h = np.random.default_rng(seed), 1e-6
    step = {name: generator.normal(size=shape) for name, shape in case.shapes.items()}
    ends = ({name: values[name] + side * h * step[name] for name in values} for side in (1, -1))
    ahead, behind = (flat(problem, case.gradient(x, y, end)) for end in ends)
    product = Batched(problem.spec, Data(tuple(x.T), y)).hessian_times(
        flat(problem, values), flat(problem, step)
    )
    assert product == pytest.approx((ahead - behind) / (2 * h), rel=1e-5, abs=1e-7)


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        ("softmax(W @ x)", "cross-entropy"),
        ("exp(W @ x)/sum(exp(W @ x))", "cross-entropy"),
        ("W @ x", "log(sum(exp(yhat))) - y @ yhat"),
        ("W @ x", "-sum(y*log(softmax(yhat)))"),
        ("z = W @ x; exp(z - log(sum(exp(z))))", "cross-entropy"),
    ],
)
def test_a_softmax_does_not_overflow_however_it_is_spelled(model, loss):
    problem = Problem(model, loss, target="class")
    x, y, W = np.array([[1.0]]), np.array([[0.0, 1.0, 0.0]]), np.array([[2000.0], [-1000.0], [0.0]])
    cost, gradient = Batched(problem.spec, Data(tuple(x.T), y)).evaluate(W.ravel())
    assert (cost, gradient.tolist()) == (3000, [1, -1, 0])
    script = script_of(problem)
    assert (script["cost"](x, y, W), script["gradient"](x, y, W).ravel().tolist()) == (3000, [1, -1, 0])


def test_several_labels_at_once_do_not_overflow():
    problem = Problem("sigmoid(W @ x)", "cross-entropy", target="binary")
    objective = Batched(problem.spec, Data((np.ones(1),), np.array([[0.0, 1.0, 1.0]])))
    cost, gradient = objective.evaluate([900.0, -800.0, 900.0])
    assert (cost, gradient.tolist()) == (1700, [1, -1, 0])


@pytest.mark.parametrize("length", ["norm(W)", "sqrt(sum(W^2))", "norm(W)^3"])
def test_a_norm_has_the_subgradient_0_at_0(length):
    data = Data((np.array([1.0, 2.0]),), np.array([[1.0, 0.0], [3.0, 1.0]]))
    _, gradient = Batched(Problem("W @ x", penalty=length).spec, data).evaluate(np.zeros(2))
    assert gradient.tolist() == [-3.5, -1]


def test_blocks_of_examples_add_up():
    generator = np.random.default_rng(0)
    x, y, W = generator.normal(size=(150_001, 3)), generator.normal(size=(150_001, 2)), np.ones((2, 3))
    objective = Batched(Problem("W @ x", penalty="sum(W^2)/m").spec, Data(tuple(x.T), y))
    expected = ((x @ W.T - y).T @ x + 2 * W) / len(x)
    assert objective.evaluate(W.ravel())[1] == pytest.approx(expected.ravel(), rel=1e-11)
