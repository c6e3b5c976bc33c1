"""A Hessian in a few variables is semidefinite if elimination leaves pivots of one sign."""

from typing import NamedTuple

import sympy as sp

from derive.convexity.algebra import derivative
from derive.convexity.intervals import point
from derive.convexity.polynomials import tidy
from derive.convexity.ranges import Box
from derive.convexity.signs import Signs


class Elimination(NamedTuple):
    variables: list[sp.Symbol]
    hessian: list[list[sp.Expr]]
    pivots: list[sp.Expr]


def semidefinite(
    expr: sp.Expr, variables: list[sp.Symbol], sign: int, box: Box, signs: Signs
) -> Elimination | None:
    """The Hessian and its pivots, if `expr` is smooth and they all have the given sign.

    >>> a, b = sp.symbols("a b", real=True)
    >>> semidefinite(a**2 + a*b + b**2, [a, b], 1, {}, Signs(10_000)).pivots
    [2, 3/2]
    """
    if not signs.smooth(expr, set(variables), box):
        return None
    budget = signs.budget
    slopes = [derivative(expr, v, budget) for v in variables]
    hessian = [[tidy(derivative(slope, v, budget), budget) for v in variables] for slope in slopes]
    rows = dict(enumerate(hessian))

    def can_pivot(k: int) -> bool:
        pivot = rows[k][k]
        is_divided_by = any(rows[k][j] != 0 for j in rows if j != k)
        found = signs.of(pivot, box, strict=is_divided_by)
        if not found.has_sign(sign):
            return False
        if found.nonzero or not is_divided_by:
            return True
        # A polynomial that is not always 0 may be divided by: continuity covers its zeros.
        somewhere = {**box, **{v: point(j + 1) for j, v in enumerate(variables)}}
        return bool(pivot.is_polynomial(*variables)) and signs.by_intervals(pivot, somewhere).nonzero

    pivots = []
    while rows:
        k = next(filter(can_pivot, rows), None)
        if k is None:
            return None
        row = rows.pop(k)
        pivots.append(row[k])
        for i, other in rows.items():
            if other[k] != 0:
                rows[i] = [tidy(a - other[k] * b / row[k], budget) for a, b in zip(other, row, strict=True)]
    return Elimination(variables, hessian, pivots)
