"""The rules for stepping downhill. Each yields stretches of the path."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from numeric.data import Array
from numeric.newton import Step, line_search
from numeric.objective import Objective
from numeric.survey import survey


class Stretch(NamedTuple):
    """The parameters after each of some steps, the cost at each, and the last step size."""

    thetas: Array
    costs: Array
    alpha: float


def _one(theta: Array, cost: float, alpha: float) -> Stretch:
    return Stretch(theta[None], np.array([cost]), alpha)


def batches(objective: Objective, size: int, seed: int) -> Iterator[Objective]:
    """Each pass shuffles the examples and deals them out."""
    generator, m = np.random.default_rng(seed), objective.data.m
    while True:
        order = generator.permutation(m)
        for start in range(0, m, size):
            yield objective.on(order[start : start + size])


def textbook(
    objective: Objective, theta: Array, alpha: float, parts: Iterator[Objective]
) -> Iterator[Stretch]:
    """θ ← θ − α∇J on each of the `parts` in turn, with every parameter updated from the same old θ."""
    gradient, length = objective.evaluate(theta)[1], max(1, min(64, 20_000 // objective.data.m))
    while True:
        thetas, costs = [], []
        for part in islice(parts, length):
            theta = theta - alpha * (gradient if part is objective else part.evaluate(theta)[1])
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


def chosen(steps: Iterator[Step], start: Step, endless: bool) -> Iterator[Stretch]:
    """A solver's steps. When they end, an `endless` run stays where it is."""
    step = start
    for step in steps:
        yield _one(*step)
    while endless:
        yield _one(*step)


def shrinking(objective: Objective, theta: Array, parts: Iterator[Objective], size: int) -> Iterator[Stretch]:
    """For mini-batches, where no fixed step settles.

    The step is halved after each stage that finds no lower cost, and the stages grow longer.
    """
    p = len(theta)
    cost, gradient = objective.evaluate(theta)
    scaling = objective.basis if objective.kinked else survey(objective, theta).scaling
    slope = gradient @ scaling
    found = line_search(objective, theta, cost, -scaling @ slope, float(slope @ slope))
    alpha = found.alpha if found else 1.0
    if objective.kinked and slope.any():  # A search that begins on a kink may go nowhere.
        alpha = max(found.alpha if found else 0, abs(cost) / float(slope @ slope)) or 1.0
    alpha *= size / (size + p)  # A small batch's gradient is mostly noise.
    ceiling, record, stage = cost + 3 * abs(cost), cost, 20.0 + 10 * p
    while True:
        lowest = record
        for part in islice(parts, int(stage)):
            direction = scaling @ (part.evaluate(theta)[1] @ scaling)
            for _ in range(60):  # A step that would leap above the ceiling is halved until it does not.
                moved = theta - alpha * direction
                new, new_gradient = objective.evaluate(moved)
                if new <= ceiling and np.isfinite(new_gradient).all():
                    theta, cost, gradient = moved, new, new_gradient
                    break
                alpha /= 2
            lowest = min(lowest, cost)
            yield _one(theta, cost, alpha)
        promised = alpha * float(np.sum((gradient @ scaling) ** 2))
        if not lowest < record - 1e-3 * promised:
            alpha, stage = alpha / 2, stage * 1.5
        record = lowest
