"""Shor's r-algorithm, for costs with kinks.

Plain descent zigzags across a kink. After each step this method shrinks the parameters' scale along
the direction in which the gradient jumped, so later steps run along the kink instead. It needs only
subgradients, and it learns whatever units the data has.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numeric.data import Array
from numeric.objective import Objective

_SHRINK = 1 / 3
"""Of the scale across a jump. Shor's school advises a half to a quarter."""
_IDLE = 30
"""Steps with no gain before giving up. So many shrink the scale across a kink by 14 digits."""
_LAST_DIGIT = np.finfo(float).eps


class Probe(NamedTuple):
    theta: Array
    cost: float
    gradient: Array
    alpha: float = 0.0
    """The length of the step that led here, in scaled parameters."""


def _unit(vector: Array) -> Array:
    """Of length 1, even where the squares of the entries would underflow. NaN if it is 0."""
    vector = vector / np.abs(vector).max()
    return vector / np.sqrt(vector @ vector)


def _walk(objective: Objective, here: Probe, direction: Array, stride: float) -> tuple[Probe, float]:
    """Strides on until the cost turns up. Returns that point, and the stride to use next."""
    start, walked = here.theta, 0.0
    for strides in range(200):  # With doubling, enough to cross any units.
        theta = start + (walked + stride) * direction
        cost, gradient = objective.evaluate(theta)
        if not np.isfinite(cost + gradient.sum()):
            if walked:
                return here, stride / 4
            stride /= 4
            continue
        walked += stride
        here = Probe(theta, cost, gradient, walked)
        if gradient @ direction >= 0:
            # About two strides to a step works best: a first one that overshoots was too long.
            return here, stride if strides else 0.9 * stride
        if strides:
            stride *= 1.1 if strides < 4 else 2
    return here, stride


def dilation_steps(objective: Objective, theta: Array, reach: float = 1.0) -> Iterator[Probe]:
    """Steps that close in on a minimum, though not each one goes down.

    The first aims to lower the cost by the share `reach` of it. They end once they are lost in rounding.
    """
    p, scaling = len(theta), objective.basis_at(theta)
    here = Probe(theta, *objective.evaluate(theta))
    steepness = np.abs(here.gradient @ scaling).max()
    if not 0 < steepness < np.inf:
        return
    stride = reach * (abs(here.cost) / steepness or 1.0)
    lowest, idle = here.cost, 0
    for _ in range(500 + 150 * p):  # A digit takes some 2p steps, and units may add 30 digits to the 16.
        direction = -scaling @ _unit(here.gradient @ scaling)
        if idle > p + _IDLE or not np.isfinite(direction).all():
            return
        there, stride = _walk(objective, here, direction, stride)
        if there is here:
            return
        yield there
        across = _unit((there.gradient - here.gradient) @ scaling)
        if np.isfinite(across).all():
            scaling = scaling - (1 - _SHRINK) * np.outer(scaling @ across, across)
        gain = abs(here.gradient @ (there.theta - here.theta))
        slopes = np.abs(here.gradient) + np.abs(there.gradient)
        rounding = 4 * _LAST_DIGIT * (abs(here.cost) + slopes @ np.abs(here.theta))
        if there.cost < lowest - rounding:
            lowest, idle = there.cost, 0
        elif gain <= rounding:
            idle += 1
        here = there
