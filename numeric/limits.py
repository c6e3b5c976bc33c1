"""The largest α at which plain descent converges on a quadratic cost, in numbers."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.data import Array
from numeric.rounding import ROUNDED_ZERO
from numeric.scaled import ArrayObjective
from numeric.step import alpha_limit


def plain_limit(eigenvalues: NDArray[Any]) -> float | None:
    """2/λ_max: on a quadratic cost, descent converges from every start exactly when α is below it.

    On a saddle, no α does.
    """
    steepest = float(eigenvalues[-1])
    is_bowl = steepest > 0 and eigenvalues[0] >= -ROUNDED_ZERO * steepest
    return alpha_limit(steepest) if is_bowl else None


def step_limit(hessian: Array) -> float | None:
    """The same, from the Hessian. For J = w² + 4b²:

    >>> step_limit(np.diag([2.0, 8.0]))
    0.25
    """
    return plain_limit(np.linalg.eigvalsh(hessian))


def largest_eigenvalue(objective: ArrayObjective, theta: Array) -> Array:
    """Of the Hessian, by Lanczos' method. It is 0 if that cannot start."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    times, p = partial(objective.hessian_times, theta), len(theta)
    first = times(np.random.default_rng(0).normal(size=p))
    if not 0 < np.abs(first).max() < np.inf:
        return np.zeros(1)
    return np.asarray(eigsh(LinearOperator((p, p), times, dtype=float), 1, which="LA", v0=first)[0])
