"""A direction in which the losses fall for ever. A linear programme looks; the raw data decides."""

from collections.abc import Callable, Iterator

import numpy as np

from numeric.blocks import slices, spread
from numeric.collapse import triangular, unit_rows
from numeric.data import Array

Constraints = Callable[[slice], Array]
"""For some examples, the rows c for which a direction v must have c·v ≥ 0."""

_ROWS = 200
"""The linear programme starts from about this many examples, and takes in as many more each round."""
_TOLERANCE = 1e-9
"""The programme's, on rows and directions of size 1."""
_ROUNDING = 1e-14
"""The check's, as a share of the terms of c·v: the rounding of the direction's last digits."""


def separates(constraints: Constraints, limits: Array, m: int, direction: Array) -> bool:
    """Whether c·v ≥ 0 on every example and on each row of `limits`, and c·v > 0 on some example."""
    if (limits @ direction < 0).any():
        return False
    strict = False
    for rows in slices(m, len(direction)):
        table = constraints(rows)
        margins, terms = table @ direction, np.abs(table) @ np.abs(direction)
        if not (margins >= -_ROUNDING * terms).all():
            return False
        strict = strict or bool((margins > 100 * _ROUNDING * terms).any())
    return strict


def _solve(kept: Array, gain: Array) -> Array | None:
    """The direction that gains most and breaks none of the rows, if any gains."""
    from scipy.optimize import linprog

    options = {"primal_feasibility_tolerance": _TOLERANCE / 10, "presolve": False}
    found = linprog(-gain, -kept, np.zeros(len(kept)), bounds=(-1, 1), options=options)
    return found.x if found.success and -found.fun > 1e-6 else None


def _proposal(constraints: Constraints, limits: Array, m: int, basis: Array) -> Array | None:
    def scaled(table: Array) -> Array:
        return unit_rows(table @ basis)

    sample = scaled(constraints(spread(m, _ROWS)))
    kept = np.concatenate([sample, scaled(limits)])
    if _solve(kept, sample.sum(axis=0)) is None and np.linalg.matrix_rank(sample, 1e-6) == basis.shape[1]:
        return None  # These examples alone block every direction.
    blocks = slices(m, len(basis))
    gain = np.sum([scaled(constraints(rows)).sum(axis=0) for rows in blocks], axis=0)
    for _ in range(100):
        direction = _solve(kept, gain)
        if direction is None:
            break
        broken = kept[:0]
        for rows in blocks:
            broken = np.concatenate([broken, scaled(constraints(rows))])
            margins = broken @ direction
            worst = np.flatnonzero(margins < -_TOLERANCE)
            broken = broken[worst[np.argsort(margins[worst])[:_ROWS]]]
        if not len(broken):
            return basis @ direction
        kept = np.concatenate([kept, broken])
    return None


def _refined(constraints: Constraints, m: int, direction: Array, sizes: Array) -> Array:
    """Takes the programme's error out of the margins, and the entries, that should be exactly 0."""
    terms, systems = direction * sizes, []
    for rows in slices(m, len(direction)):
        table = unit_rows(constraints(rows) / sizes)
        margins = table @ terms
        touching = np.abs(margins) < 100 * _TOLERANCE * np.abs(terms).max()
        systems.append(triangular(np.column_stack([table, margins])[touching]))
    system = np.concatenate(systems)
    terms = terms - np.linalg.lstsq(system[:, :-1], system[:, -1], rcond=_TOLERANCE)[0]
    return np.where(np.abs(terms) > _ROUNDING * np.abs(terms).max(), terms / sizes, 0)


def _proposals(constraints: Constraints, limits: Array, m: int, basis: Array) -> Iterator[Array | None]:
    first = _proposal(constraints, limits, m, basis)
    if first is None:
        return
    yield first
    columns = np.abs(constraints(spread(m, _ROWS))).T
    typical = np.array([np.median(column[column > 0]) if column.any() else 1.0 for column in columns])
    yield _refined(constraints, m, first, typical)
    # An outlier squeezes the other examples together in `basis`, and exact zeros get rounded in it.
    # Neither happens along the parameters' own axes, each scaled by its typical feature.
    yield _proposal(constraints, limits, m, np.diag(np.reciprocal(typical)))


def separating_direction(constraints: Constraints, limits: Array, m: int, basis: Array) -> Array | None:
    """A direction that `separates`, if one is found. In `basis`, the features have size 1."""
    for direction in _proposals(constraints, limits, m, basis):
        if direction is not None and separates(constraints, limits, m, direction):
            return direction
    return None
