"""A Hessian in a few variables is semidefinite if elimination leaves pivots of one sign."""

import sympy as sp

from derive.convexity.algebra import derivative, tidy
from derive.convexity.intervals import point
from derive.convexity.ranges import Box
from derive.convexity.signs import Signs


def semidefinite(
    expr: sp.Expr, variables: list[sp.Symbol], sign: int, box: Box, signs: Signs
) -> tuple[list[list[sp.Expr]], list[sp.Expr]] | None:
    """The Hessian and its pivots, if `expr` is smooth and they all have the given sign."""

    def usable(pivot: sp.Expr, divided_by: bool) -> bool:
        """A polynomial that is not always 0 may be divided by: continuity covers its zeros."""
        somewhere = {**box, **{v: point(k + 1) for k, v in enumerate(variables)}}
        found = signs.of(pivot, box, divided_by)
        if not divided_by or found.nonzero:
            return found.has_sign(sign)
        polynomial = pivot.is_polynomial(*variables)
        return found.has_sign(sign) and bool(polynomial) and signs.enclose(pivot, somewhere).nonzero

    if not signs.smooth(expr, set(variables), box):
        return None
    budget = signs.budget
    slopes = [derivative(expr, v, budget) for v in variables]
    hessian = [[tidy(derivative(slope, v, budget), budget) for v in variables] for slope in slopes]
    rows, pivots = dict(enumerate(hessian)), []
    while rows:
        options = (k for k, row in rows.items() if usable(row[k], any(row[j] != 0 for j in rows if j != k)))
        if (k := next(options, None)) is None:
            return None
        row = rows.pop(k)
        pivots.append(row[k])
        for i, other in rows.items():
            if other[k] != 0:
                rows[i] = [tidy(a - other[k] * b / row[k], budget) for a, b in zip(other, row, strict=True)]
    return hessian, pivots
