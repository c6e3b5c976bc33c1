"""The rules for stepping downhill. Each yields stretches of the path."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from operator import mul, sub
from typing import Any, NamedTuple

import numpy as np

from numeric.data import Array
from numeric.newton import Step, line_search
from numeric.objective import Objective
from numeric.quadratic import Quadratic
from numeric.scaled import ArrayObjective
from numeric.step import gradient_step
from numeric.survey import survey

_LONGEST_STRETCH, _ROWS_IN_A_STRETCH = 64, 20_000
"""On small data, handing back each step alone would cost more than taking it."""
_LONGEST_QUADRATIC_STRETCH = 4096
"""Each stretch starts from a true gradient, so rounding in the powers does not pile up."""
_MOST_HALVINGS = 60
"""By then a step is below the last digit of the one that was first tried."""
_ENOUGH_FALL = 1e-3
"""The share of one step's promised fall that a stage of mini-batches must bring."""
_MOST_DIRECTIONS = 30
"""Arrays are scaled but not whitened, so their noise lies mostly in the few directions that curve most."""


class Rule(NamedTuple):
    """An update rule, with a value for each of its hyperparameters."""

    step: Callable[..., list[Any]]
    """From (t, g, H, θ, *state) to the next [θ, *state]."""
    state: Sequence[Any]
    """At the start."""
    alpha: float
    """NaN if the rule has none."""
    is_plain: bool
    """Whether it is gradient descent itself."""
    uses_hessian: bool
    limit: Callable[[Any], float | None]
    """The bound on α for a quadratic cost, from the eigenvalues of its Hessian."""
    is_entrywise: bool = False
    """Whether each entry's step needs only that entry of g, θ and the state."""


class Stretch(NamedTuple):
    """The parameters after each of some steps, the cost at each, and the last step size."""

    thetas: Array
    costs: Array
    alpha: float


def _single(step: Step) -> Stretch:
    return Stretch(step.theta[None], np.array([step.cost]), step.alpha)


def batches(objective: Objective, size: int, seed: int) -> Iterator[Objective]:
    """Each pass shuffles the examples and deals them out."""
    generator = np.random.default_rng(seed)
    m = objective.data.m
    while True:
        order = generator.permutation(m)
        for start in range(0, m, size):
            yield objective.on(order[start : start + size])


def _lengths(rule: Rule, longest: int, steps: int | None) -> Iterator[int]:
    """Of each stretch. They start short where the run may end within a few steps, as Newton's does."""
    taken = 0
    while True:
        if steps:
            length = min(longest, steps - taken)
        else:
            length = longest if rule.is_plain else min(longest, 1 + taken // 8)
        taken += length
        yield length


def textbook(
    objective: Objective, theta: Array, rule: Rule, parts: Iterator[Objective], steps: int | None
) -> Iterator[Stretch]:
    """A step of the rule on each of the `parts` in turn. A part is a mini-batch, or the whole cost."""
    longest = max(1, min(_LONGEST_STRETCH, _ROWS_IN_A_STRETCH // max(objective.data.m, len(theta))))
    _, gradient = objective.evaluate(theta)
    t, state, hessian = np.float64(0), rule.state, None
    for length in _lengths(rule, longest, steps):
        thetas, costs = [], []
        for part in islice(parts, length):
            if part is not objective:
                _, gradient = part.evaluate(theta)
            if rule.uses_hessian:
                hessian = part.hessian(theta)
            t += 1
            theta, *state = rule.step(t, gradient, hessian, theta, *state)
            if part is objective:
                cost, gradient = objective.evaluate_in_loop(theta)
            else:
                cost = objective.cost(theta)
            thetas.append(theta)
            costs.append(cost)
        yield Stretch(np.array(thetas), np.array(costs), rule.alpha)


def without_data(cost: Quadratic, theta: Array, rule: Rule, steps: int | None) -> Iterator[Stretch]:
    """The same steps for a quadratic cost. At a distance δ from where a stretch began, g is ∇J + Hδ."""
    t, state, hessian = np.float64(0), rule.state, cost.hessian(theta)
    for length in _lengths(rule, _LONGEST_STRETCH, steps):
        start, (_, gradient) = theta, cost.evaluate(theta)
        thetas = np.empty((length, len(theta)))
        for k in range(length):
            t += 1
            theta, *state = rule.step(t, gradient + hessian.dot(theta - start), hessian, theta, *state)
            thetas[k] = theta
        yield Stretch(thetas, cost.costs(thetas), rule.alpha)


def entry_by_entry(cost: Quadratic, theta: Array, rule: Rule, steps: int | None) -> Iterator[Stretch]:
    """`without_data` in single numbers. With a few entries, that is far quicker than NumPy's arrays."""
    t, step, hessian = np.float64(0), rule.step, cost.hessian(theta).tolist()
    entries = [[value, *(np.float64(0) for _ in rule.state)] for value in theta]
    for length in _lengths(rule, _LONGEST_QUADRATIC_STRETCH // 16, steps):
        start, slopes = theta.tolist(), cost.evaluate(theta)[1]
        rows, values = list(zip(slopes, hessian, strict=True)), start
        path = []
        for _ in range(length):
            t += 1
            moved = list(map(sub, values, start))
            values = []
            for k, (slope, row) in enumerate(rows):
                entries[k] = entry = step(t, slope + sum(map(mul, row, moved)), None, *entries[k])
                values.append(float(entry[0]))
            path += values
        thetas = np.reshape(path, (length, -1))
        theta = thetas[-1]
        yield Stretch(thetas, cost.costs(thetas), rule.alpha)


def _orbit(affine: Array, count: int) -> Array:
    """The first `count` images of 0 under an affine map, given as a matrix that acts on (δ, 1).

    Applying the map's n-th power to the first n images gives the next n.
    """
    room = 2 ** (count - 1).bit_length()  # The next power of two.
    images = np.empty((room, len(affine)))
    images[0] = affine[:, -1]
    power, known = affine.T, 1
    while known < count:
        np.dot(images[:known], power, out=images[known : 2 * known])
        power = power.dot(power)
        known *= 2
    return images[:count, :-1]


def by_powers(
    objective: Quadratic, theta: Array, rule: Rule, hessian: Array, steps: int | None
) -> Iterator[Stretch]:
    """The plain rule's steps on a quadratic cost, many at a time.

    At a distance δ from where the stretch began, the gradient is ∇J + Hδ. So a step is the affine
    map δ ← (I − αH)δ − α∇J, whose matrix is a gradient step from the identity.
    """
    p, taken = len(theta), 0
    identity = np.eye(p + 1)
    gradient_map = np.zeros((p + 1, p + 1))
    gradient_map[:p, :p] = hessian
    while True:
        # A run with no set length overshoots its minimum by an eighth at most.
        wanted = steps - taken if steps else max(8, taken // 8)
        count = min(wanted, _LONGEST_QUADRATIC_STRETCH)
        _, gradient_map[:p, p] = objective.evaluate(theta)
        (affine,) = rule.step(None, gradient_map, None, identity)
        distances = _orbit(affine, count)
        thetas = (distances.T + theta[:, None]).T  # NumPy adds faster along the long axis.
        costs = objective.costs(thetas)
        if not np.isfinite(costs[-1]):  # The power may overflow before the path does.
            first_overflow = int(np.isfinite(costs).argmin())
            count = max(1, first_overflow)
        theta = thetas[count - 1]
        taken += count
        yield Stretch(thetas[:count], costs[:count], rule.alpha)


def chosen(steps: Iterator[Step], start: Step, endless: bool) -> Iterator[Stretch]:
    """A solver's steps. When they end, an `endless` run stays where it is."""
    step = start
    for step in steps:
        yield _single(step)
    while endless:
        yield _single(step)


def _first_alpha(objective: Objective, theta: Array, cost: float, gradient: Array, scaling: Array) -> float:
    """A step size in the scaled parameters that suits the whole data."""
    scaled_gradient = gradient @ scaling
    rate = float(scaled_gradient @ scaled_gradient)
    found = line_search(objective, theta, cost, -scaling @ scaled_gradient, rate)
    alpha = found.alpha if found else 0.0
    if objective.kinked and scaled_gradient.any():
        # A search that begins on a kink may go nowhere. Polyak's step aims at a cost of 0.
        alpha = max(alpha, abs(cost) / rate)
    return alpha or 1.0


def shrinking(objective: Objective, theta: Array, parts: Iterator[Objective], size: int) -> Iterator[Stretch]:
    """For mini-batches, where no fixed step settles.

    The step is halved after each stage that finds no lower cost, and the stages grow longer.
    """
    p = len(theta)
    cost, gradient = objective.evaluate(theta)
    if isinstance(objective, ArrayObjective):
        scaling, p = objective.scaling.matrix, min(p, _MOST_DIRECTIONS)
    else:
        scaling = objective.basis if objective.kinked else survey(objective, theta).scaling
    alpha = _first_alpha(objective, theta, cost, gradient, scaling)
    alpha *= size / (size + p)  # A small batch's gradient is mostly noise.
    ceiling = cost + 3 * abs(cost)  # Noise may raise the cost, but not without bound.
    stage_length = 20.0 + 10 * p  # More parameters take more steps to show a gain.
    lowest = cost
    while True:
        lowest_before = lowest
        for part in islice(parts, int(stage_length)):
            _, batch_gradient = part.evaluate(theta)
            direction = scaling @ (batch_gradient @ scaling)
            for _ in range(_MOST_HALVINGS):
                trial = gradient_step(theta, alpha, direction)
                trial_cost, trial_gradient = objective.evaluate(trial)
                if trial_cost <= ceiling and np.isfinite(trial_gradient).all():
                    theta, cost, gradient = trial, trial_cost, trial_gradient
                    break
                alpha /= 2
            lowest = min(lowest, cost)
            yield _single(Step(theta, cost, alpha))
        promised_fall = alpha * float(np.sum((gradient @ scaling) ** 2))
        if not lowest < lowest_before - _ENOUGH_FALL * promised_fall:
            alpha /= 2
            stage_length *= 1.5
