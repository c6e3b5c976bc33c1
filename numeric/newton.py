"""Newton's method, for smooth costs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.data import Array
from numeric.objective import Objective
from numeric.survey import DIGITS, ROUNDING, survey

_HIDDEN = 1e-11
"""A change in the cost below this share of it may be rounding, so the slope decides instead."""
_ENOUGH_FALL, _ENOUGH_FLATTENING = 1e-4, 0.9
"""The usual constants of Wolfe's two conditions."""


class Step(NamedTuple):
    """Where a step ended, the cost there, and the multiple of the scaled gradient that it took."""

    theta: Array
    cost: float
    alpha: float


@np.errstate(all="ignore")
def line_search(
    objective: Objective, theta: Array, cost: float, direction: Array, rate: float
) -> Step | None:
    """A step along `direction` that lowers the cost enough. `rate` is how fast it falls at the start."""
    best, alpha = None, 1.0
    for _ in range(200):  # Enough to shrink through the whole range of floats.
        moved = theta + alpha * direction
        if not rate > 0 or np.array_equal(moved, theta):
            break
        new, gradient = objective.evaluate(moved)
        slope = float(gradient @ direction)
        lower = new < (best.cost if best else cost - _ENOUGH_FALL * alpha * rate)
        hidden = max(alpha * rate, new - cost) < _HIDDEN * abs(cost)
        flatter = abs(slope) < _ENOUGH_FLATTENING * rate
        if np.isfinite(new + slope) and (lower or (hidden and flatter)):
            best = Step(moved, new, alpha)
            still_steep = slope <= -_ENOUGH_FLATTENING * rate
            if not (still_steep and 1 <= alpha < 1e12):
                break
            alpha *= 4
        elif best:
            break
        else:
            alpha /= 2 if alpha > 1e-3 else 64  # A step that is far too long is cut faster.
    return best


def newton_steps(objective: Objective, theta: Array, free: NDArray[np.bool_] | None = None) -> Iterator[Step]:
    """Damped Newton steps, until they gain nothing. With `free`, only those parameters move."""
    here, refinements = survey(objective, theta, free), 2
    while refinements and (np.abs(here.step) > ROUNDING * np.abs(here.theta)).any():
        # Near a minimum the full step is taken, and one pass over the data both tests it and plans the next.
        after, alpha = survey(objective, here.theta + here.step, free), 1.0
        no_higher = -np.inf < after.cost <= here.cost + _HIDDEN * abs(here.cost) + here.noise**2
        if not (no_higher and after.decrement < here.decrement / 4):
            if here.settled:
                return
            found = line_search(objective, here.theta, here.cost, here.step, here.decrement)
            if found is None:
                return
            alpha = found.alpha
            if alpha != 1:
                after = survey(objective, found.theta, free)
        if here.settled:
            refinements -= 1
        here = after
        yield Step(here.theta, here.cost, alpha)


def last(steps: Iterator[Step], start: Array) -> Array:
    """Where the steps end."""
    with np.errstate(all="ignore"):
        for step in steps:
            start = step.theta
    return start


@np.errstate(all="ignore")
def borrowed_steps(objective: Objective, theta: Array, scaling: Array) -> Array | None:
    """Newton steps with a sample's Hessian. Each needs only a gradient, and gains a digit or two.

    None if the cost is undefined at θ, as it may be on an example outside the sample.
    """
    best, least = None, np.inf
    while True:
        slope = objective.evaluate(theta)[1] @ scaling
        if not slope @ slope < least / 16:  # The slope must fall to a quarter, or the sample misleads.
            return best
        best, least, step = theta, float(slope @ slope), scaling @ slope
        theta = theta - step
        if (np.abs(step) <= 4 * DIGITS * np.abs(theta)).all():  # The next would be negligible.
            return theta
