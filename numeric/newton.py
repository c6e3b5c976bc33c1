"""Newton's method, for smooth costs."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from numeric.data import Array
from numeric.objective import Objective
from numeric.survey import DIGITS, ROUNDING, Survey, survey

_HIDDEN = 1e-11
"""A change in the cost below this share of it may be rounding, so the slope decides instead."""
_ENOUGH_FALL, _ENOUGH_FLATTENING = 1e-4, 0.9
"""The usual constants of Wolfe's two conditions."""
_MOST_TRIALS = 200
"""Enough to shrink a step through the whole range of floats."""
_LONGEST_STEP = 1e12
"""In Newton steps. It ends the search on a cost that falls for ever."""
_REFINEMENTS = 2
"""Steps that are still taken once they are negligible, for the last digits."""


class Sloped(Protocol):
    def evaluate(self, theta: Array, /) -> tuple[float, Array]:
        """The cost and its gradient."""


class Step(NamedTuple):
    """Where a step ended, the cost there, and the multiple of the scaled gradient that it took."""

    theta: Array
    cost: float
    alpha: float


@np.errstate(all="ignore")
def line_search(objective: Sloped, theta: Array, cost: float, direction: Array, rate: float) -> Step | None:
    """A step along `direction` that lowers the cost enough. `rate` is how fast it falls at the start."""
    if not rate > 0:
        return None
    best, alpha = None, 1.0
    for _ in range(_MOST_TRIALS):
        trial = theta + alpha * direction
        if np.array_equal(trial, theta):
            break
        trial_cost, gradient = objective.evaluate(trial)
        slope = float(gradient @ direction)
        to_beat = best.cost if best else cost - _ENOUGH_FALL * alpha * rate
        lost_in_rounding = max(alpha * rate, trial_cost - cost) < _HIDDEN * abs(cost)
        flatter = abs(slope) < _ENOUGH_FLATTENING * rate
        better = trial_cost < to_beat or (lost_in_rounding and flatter)
        if better and np.isfinite(trial_cost + slope):
            best = Step(trial, trial_cost, alpha)
            still_steep = slope <= -_ENOUGH_FLATTENING * rate
            may_grow = 1 <= alpha < _LONGEST_STEP  # Below 1, a longer step has failed already.
            if not (still_steep and may_grow):
                break
            alpha *= 4
        elif best:
            break
        else:
            alpha /= 2 if alpha > 1e-3 else 64  # A step that is far too long is cut faster.
    return best


def _is_converging(before: Survey, after: Survey) -> bool:
    """Whether a full step did what it does near a minimum: halved the slope, and did not raise the cost."""
    highest = before.cost + _HIDDEN * abs(before.cost) + before.noise**2
    return -np.inf < after.cost <= highest and after.decrement < before.decrement / 4


def newton_steps(objective: Objective, theta: Array, free: NDArray[np.bool_] | None = None) -> Iterator[Step]:
    """Damped Newton steps, until they gain nothing. With `free`, only those parameters move."""
    here = survey(objective, theta, free)
    refinements_left = _REFINEMENTS
    while refinements_left and (np.abs(here.step) > ROUNDING * np.abs(here.theta)).any():
        # The full step is tried first, as one pass over the data both tests it and plans the next.
        alpha = 1.0
        after = survey(objective, here.theta + here.step, free)
        if not _is_converging(here, after):
            if here.settled:
                return
            found = line_search(objective, here.theta, here.cost, here.step, here.decrement)
            if found is None:
                return
            alpha = found.alpha
            if alpha != 1:
                after = survey(objective, found.theta, free)
        if here.settled:
            refinements_left -= 1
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
    best, best_decrement = None, np.inf
    while True:
        _, gradient = objective.evaluate(theta)
        slope = gradient @ scaling
        decrement = float(slope @ slope)
        if not decrement < best_decrement / 16:  # The slope must fall to a quarter, or the sample misleads.
            return best
        best, best_decrement = theta, decrement
        step = scaling @ slope
        theta = theta - step
        if (np.abs(step) <= 4 * DIGITS * np.abs(theta)).all():  # The next would be negligible.
            return theta
