"""The rules for stepping downhill. Each yields stretches of the path, without end."""

from collections.abc import Iterator
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from numeric.data import Array
from numeric.newton import line_search, survey
from numeric.objective import Objective


class Stretch(NamedTuple):
    """The parameters after each of some steps, the cost at each, and the last step size."""

    thetas: Array
    costs: Array
    alpha: float


def _one(theta: Array, cost: float, alpha: float) -> Stretch:
    return Stretch(theta[None], np.array([cost]), alpha)


def batches(objective: Objective, size: int | None, seed: int) -> Iterator[Objective | None]:
    """Each pass shuffles the examples and deals them out. None stands for all of them."""
    if size is None:
        yield from repeat(None)
        return
    generator, m = np.random.default_rng(seed), objective.data.m
    while True:
        order = generator.permutation(m)
        for start in range(0, m, size):
            yield objective.on(order[start : start + size])


def textbook(
    objective: Objective, theta: Array, alpha: float, parts: Iterator[Objective | None]
) -> Iterator[Stretch]:
    """θ ← θ − α∇J, with every parameter updated from the same old θ."""
    gradient, length = objective.evaluate(theta)[1], max(1, min(64, 20_000 // objective.data.m))
    while True:
        thetas, costs = [], []
        for part in islice(parts, length):
            theta = theta - alpha * (part.evaluate(theta)[1] if part else gradient)
            cost, gradient = objective.evaluate(theta)
            thetas.append(theta)
            costs.append(cost)
        yield Stretch(np.array(thetas), np.array(costs), alpha)


def textbook_quadratic(
    objective: Objective, theta: Array, alpha: float, hessian: Array, steps: int | None
) -> Iterator[Stretch]:
    """The same steps for a quadratic cost, many at a time.

    Here a step is the affine map δ ← (I − αH)δ − α∇J of the distance δ from where the stretch
    began. Applying its n-th power to the first n steps gives the next n.
    """
    p, taken = len(theta), 0
    step = np.eye(p + 1)
    step[:p, :p] -= alpha * hessian
    while True:
        n = min(4096, steps - taken if steps else max(8, taken // 8))
        step[:p, p] = -alpha * objective.evaluate(theta)[1]
        path, leap, known = np.empty((1 << (n - 1).bit_length(), p + 1)), step.T, 1
        path[0] = step[:, p]
        while known < n:
            np.dot(path[:known], leap, out=path[known : 2 * known])
            leap, known = leap.dot(leap), 2 * known
        thetas = (path[:n, :p].T + theta[:, None]).T
        costs = objective.costs(thetas)
        if not np.isfinite(costs[-1]):  # The power may overflow before the path does.
            n = max(1, int(np.isfinite(costs).argmin()))
        theta, taken = thetas[n - 1], taken + n
        yield Stretch(thetas[:n], costs[:n], alpha)


def searched(objective: Objective, theta: Array) -> Iterator[Stretch]:
    """Steepest descent in scaled parameters, with a line search.

    The scaling makes the cost round where it is measured. It is measured afresh every few steps.
    """
    cost, gradient = objective.evaluate(theta)
    alpha, idle = 1.0, 0
    while idle < 3:
        measured = survey(objective, theta)
        for k in range(3):
            slope = gradient @ measured.scaling
            direction = -measured.scaling @ slope
            if found := line_search(objective, theta, cost, direction, float(slope @ slope)):
                alpha, cost, gradient = found
                theta = theta + alpha * direction
            idle += k == 0 and (measured.settled or not found)
            yield _one(theta, cost, alpha)
    while True:  # Only rounding is left to chase.
        yield _one(theta, cost, alpha)


def shrinking(
    objective: Objective, theta: Array, parts: Iterator[Objective | None], size: int | None
) -> Iterator[Stretch]:
    """For kinks and mini-batches, where no fixed step settles.

    The step is halved after each stage that finds no lower cost, and the stages grow longer.
    """
    p = len(theta)
    cost, gradient = objective.evaluate(theta)
    scaling, alpha = objective.basis, 1.0
    if not objective.kinked:
        scaling = survey(objective, theta).scaling
    slope = gradient @ scaling
    if found := line_search(objective, theta, cost, -scaling @ slope, float(slope @ slope)):
        alpha = found[0]
    if objective.kinked and slope.any():  # A search that begins on a kink may go nowhere.
        alpha = max(found[0] if found else 0, abs(cost) / float(slope @ slope)) or 1.0
    alpha *= size / (size + p) if size else 1
    ceiling, record, stage = cost + 3 * abs(cost), cost, 20.0 + 10 * p
    while True:
        lowest = record
        for part in islice(parts, int(stage)):
            direction = scaling @ ((part.evaluate(theta)[1] if part else gradient) @ scaling)
            for _ in range(60):
                new, new_gradient = objective.evaluate(moved := theta - alpha * direction)
                if new <= ceiling and np.isfinite(new_gradient).all():
                    theta, cost, gradient = moved, new, new_gradient
                    break
                alpha /= 2
            lowest = min(lowest, cost)
            yield _one(theta, cost, alpha)
        if not lowest < record - 1e-3 * alpha * float(np.sum((gradient @ scaling) ** 2)):
            alpha, stage = alpha / 2, stage * (1.5 if size else 1.05)
        record = lowest
