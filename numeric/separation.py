"""Looks for a direction in which every example's loss falls for ever."""

from collections.abc import Callable

import numpy as np

from numeric.blocks import slices
from numeric.data import Array

_TOLERANCE = 1e-9
_ROWS = 200


def separating_direction(
    rows_of: Callable[[slice], tuple[Array, Array]], basis: Array, m: int
) -> Array | None:
    """A direction v with sign·(a·v) ≥ 0 on every example, and > 0 on some, or None.

    `rows_of` gives the features a (a column for each example) and the signs. Where the sign is 0,
    a·v must be 0. The linear programme starts from a few examples and takes in those it violates.
    """
    from scipy.optimize import linprog

    def constraints(rows: slice) -> Array:
        features, signs = rows_of(rows)
        scaled = features.T @ basis
        return np.concatenate([scaled * (signs + (signs == 0))[:, None], -scaled[signs == 0]])

    def solve(kept: Array, gain: Array) -> Array | None:
        options = {"primal_feasibility_tolerance": 1e-10, "presolve": False}
        found = linprog(-gain, -kept, np.zeros(len(kept)), bounds=(-1, 1), options=options)
        return found.x if found.success and -found.fun > 1e-6 else None

    kept = constraints(slice(0, m, m // _ROWS | 1))
    if solve(kept, kept.sum(axis=0)) is None and np.linalg.matrix_rank(kept, 1e-6) == basis.shape[1]:
        return None
    blocks = slices(m, len(basis))
    gain = np.sum([constraints(rows).sum(axis=0) for rows in blocks], axis=0)
    for _ in range(100):
        if (direction := solve(kept, gain)) is None:
            break
        broken = kept[:0]
        for rows in blocks:
            broken = np.concatenate([broken, constraints(rows)])
            margins = broken @ direction
            violated = np.flatnonzero(margins < -_TOLERANCE)
            broken = broken[violated[np.argsort(margins[violated])[:_ROWS]]]
        if not len(broken):
            return basis @ direction
        kept = np.concatenate([kept, broken])
    return None
