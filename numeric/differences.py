"""Slopes estimated from the cost alone."""

import numpy as np

from numeric.data import Array
from numeric.objective import Objective


def differences(objective: Objective, theta: Array, k: int, steps: Array) -> Array:
    """(J(θ + h) − J(θ − h))/2h along parameter k, for each step h."""
    nudges = np.outer(steps, np.eye(len(theta))[k])
    return (objective.costs(theta + nudges) - objective.costs(theta - nudges)) / (2 * steps)


def central_difference(objective: Objective, theta: Array, k: int) -> tuple[float, float]:
    """The estimate and its likely error, from the step at which shrinking it changes least."""
    steps = (abs(theta[k]) or np.linalg.norm(objective.basis[k])) * 0.1 ** np.arange(1, 10)
    estimates = differences(objective, theta, k, steps)
    errors = np.abs(np.diff(estimates)) + np.finfo(float).eps * abs(objective.cost(theta)) / steps[1:]
    best = int(np.nan_to_num(errors, nan=np.inf).argmin())
    return float(estimates[best + 1]), float(errors[best])
