"""The `solve` of an update rule. A script gets a copy of its source."""

import numpy as np

from numeric.data import Array


def solve(matrix: Array, vector: Array) -> Array:
    """H⁻¹g for a symmetric H. If H is singular, the step has no part along its level directions."""
    if not np.isfinite(matrix).all():
        return vector * np.nan
    scale = np.sqrt(np.abs(np.diag(matrix)))  # So that the units of the parameters do not matter.
    scale[scale == 0] = 1
    rounding = 1e-13  # An eigenvalue below this share of the largest counts as 0.
    inverse = np.linalg.pinv(matrix / np.outer(scale, scale), rounding, hermitian=True)
    return inverse @ (vector / scale) / scale


def has_solution(matrix: Array, vector: Array) -> bool:
    """
    >>> has_solution(np.diag([1.0, 0.0]), np.array([2.0, 3.0]))
    False
    """
    missed = np.linalg.norm(matrix @ solve(matrix, vector) - vector)
    return bool(missed <= 1e-3 * np.linalg.norm(vector))  # Far more than rounding leaves.
