"""Slopes estimated from the cost alone."""

import numpy as np

from numeric.data import Array
from numeric.objective import Objective


def differences(objective: Objective, theta: Array, k: int, steps: Array) -> Array:
    """(J(θ + h) − J(θ − h))/2h along parameter k, for each step h."""
    nudges = np.outer(steps, np.arange(len(theta)) == k)
    return (objective.costs(theta + nudges) - objective.costs(theta - nudges)) / (2 * steps)
