"""The cost and its gradient at one point: by the symbolic sums, by the kernels, and by finite differences."""

from collections.abc import Iterator

import numpy as np

from derive.calculus.derivation import derivation
from derive.calculus.exact import OnKink
from derive.check.result import Row, entry_row, telling_entry
from derive.check.symbolic import Point
from derive.check.whole_arrays import ArrayPoint
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node
from derive.kernels.summed import Summed
from numeric.data import Array
from numeric.objective import Objective

CLOSE = 1e-9
"""Floats may be off by this share of the sizes of the terms that they add up."""
_ROUGH = 1e-6
"""The same for a finite difference, which loses about half the digits."""
_LAST_DIGITS = 1e-12
"""The share by which rounding inside a kernel may, in effect, move a parameter."""
_STEPS = 0.1 ** np.arange(1, 10)
"""For finite differences, as shares of a parameter's size."""
_FEW_STEPS = np.array([1e-3, 1e-4, 1e-6, 1e-7])
"""For arrays, where each step is slow. The last must cross no kink."""


def _central_difference(
    objective: Objective, theta: Array, direction: Array, steps: Array
) -> tuple[float, float]:
    """The slope along a direction and its likely error, from the step at which shrinking it changes least."""
    ahead, behind = (
        np.array([objective.cost(theta + step * direction) for step in side]) for side in (steps, -steps)
    )
    estimates = (ahead - behind) / (2 * steps)
    errors = np.abs(np.diff(estimates)) + np.finfo(float).eps * np.abs(ahead[1:]) / steps[1:]
    best = int(np.nan_to_num(errors, nan=np.inf).argmin())
    return float(estimates[best + 1]), float(errors[best])


def _unit(theta: Array, k: int) -> Array:
    return np.eye(1, len(theta), k)[0]


def scalar_rows(objective: Summed, theta: Array, smooth: bool) -> Iterator[Row]:
    spec = objective.code.spec
    steps, point = derivation(spec), Point(spec, objective.data, theta, smooth)
    cost, gradient = objective.evaluate(theta)
    slopes = [tuple(map(float, point.value(chain.result))) for chain in steps.gradient.values()]
    # If the parameters move by a small share of themselves, each slope moves by that share of this.
    sensitivity = np.nan_to_num(np.abs(objective.hessian(theta)), posinf=0) @ np.abs(theta)

    value, size = map(float, point.value(steps.cost))
    # Rounding the parameters moves the cost too, to first and to second order. That is all of it near J = 0.
    size += 1e-4 * np.abs(theta) @ [spread for _, spread in slopes] + 1e-20 * sensitivity @ np.abs(theta)
    yield Row(tree.name(steps.label.text), (value, cost, None, None), abs(cost - value) <= CLOSE * size)

    for k, (chain, (value, spread)) in enumerate(zip(steps.gradient.values(), slopes, strict=True)):
        agrees = abs(gradient[k] - value) <= CLOSE * spread + _LAST_DIGITS * sensitivity[k]
        estimate = None
        if smooth:
            size = abs(theta[k]) or float(np.linalg.norm(objective.basis[k]))
            estimate, error = _central_difference(objective, theta, _unit(theta, k), size * _STEPS)
            agrees &= abs(estimate - value) <= _ROUGH * spread + CLOSE * sensitivity[k] + 10 * error
        yield Row(chain.left, (value, float(gradient[k]), estimate, None), bool(agrees))


def array_rows(objective: Objective, point: ArrayPoint) -> Iterator[Row]:
    """Every entry of the kernel is compared. Differences are slow: each array gets two."""
    steps, theta, random = derivation(point.spec), point.theta, np.random.default_rng(0)
    if point.is_near_a_kink(_FEW_STEPS[-1]):
        raise OnKink
    cost, gradient = objective.evaluate(theta)
    value, spread = point.value(steps.cost)
    slack = CLOSE * spread + _LAST_DIGITS * point.rounding(steps.cost)
    yield Row(tree.name(steps.label.text), (float(value), cost, None, None), bool(abs(cost - value) <= slack))

    for name, chain in steps.gradient.items():
        place = point.layout.places[name]
        value, spread = point.value(chain.result)
        slack = CLOSE * spread + _LAST_DIGITS * point.rounding(chain.result)
        rough = _ROUGH * spread + slack
        kernel = gradient[place].reshape(value.shape)
        same = np.abs(kernel - value) <= slack
        sizes = np.where(theta[place] == 0, 1, np.abs(theta[place]))

        k = telling_entry(value, same)
        estimate, error = _central_difference(
            objective, theta, _unit(theta, place.start + k), sizes[k] * _FEW_STEPS
        )
        agrees = same.all() and abs(estimate - value.flat[k]) <= rough.flat[k] + 10 * error
        values = (float(value.flat[k]), float(kernel.flat[k]), estimate, None)
        yield entry_row(chain.left, value.shape, k, values, bool(agrees))

        if value.size > 1:
            direction = np.zeros(len(theta))
            d = direction[place] = sizes * random.uniform(-1, 1, value.size)
            estimate, error = _central_difference(objective, theta, direction, _FEW_STEPS)
            along = float(value.ravel() @ d)
            agrees = abs(estimate - along) <= np.sum(rough.ravel() * np.abs(d)) + 10 * error
            yield Row(
                _along(point.spec, chain.left),
                (along, float(kernel.ravel() @ d), estimate, None),
                bool(agrees),
            )


def direction_name(spec: Spec) -> str:
    return spec.fresh("d v u")


def _along(spec: Spec, slope: Node) -> Node:
    """The derivative along a direction."""
    return tree.call("sum", tree.mul(slope, tree.name(direction_name(spec), slope.args[1].axes)))
