"""The minimum of a quadratic cost, without iterating: the solution of Hθ = c."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy.polys.matrices import DomainMatrix

from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy
from derive.formula.tree import Node
from derive.kernels.collapsed import Collapsed
from derive.kernels.rebased import dependence_is_real
from numeric.blocks import slices
from numeric.data import Array
from numeric.precise import Double, Exact
from numeric.survey import survey

EXACT_ROWS, EXACT_PARAMETERS = 1000, 16
_NEGLIGIBLE = 1e-12
"""A parameter with a smaller share of the fitted values is 0, as far as floats can tell."""
_ACCEPTED_ERROR = 1e-9
_BEYOND_DOUBLED = 1e-10
"""The normal equations square this ratio of singular values, which leaves 12 of 32 digits."""


class Solution(NamedTuple):
    theta: Array
    cost: float
    method: str
    unique: bool | None
    """None if the cost has no minimum."""
    relations: tuple[Node, ...] = ()
    """Equations that describe every minimum, where there are many."""


def _without_penalty(objective: Collapsed) -> Solution:
    """The Hessian is 2I in the scaled parameters. A second step takes out the first one's rounding."""
    basis, strength = objective.whitening
    live = basis * (strength > 0)
    inverse = live @ (objective.rows @ live).T
    theta = np.zeros(len(objective.names))
    for _ in range(2):
        theta -= inverse @ objective.residuals(theta)
    return Solution(theta, objective.cost(theta), "direct solution in floats", bool(strength[-1]))


def _with_penalty(objective: Collapsed) -> Solution | None:
    """By two Newton steps. None if the Hessian is not plainly positive definite."""
    theta = np.zeros(len(objective.names))
    for _ in range(2):
        shape = survey(objective, theta)
        theta = theta + shape.step
    if (shape.curvature > 0).all() and shape.conditioning > 1e-6:  # That leaves ten digits.
        return Solution(theta, objective.cost(theta), "direct solution in floats", True)
    return None


def _float_error(objective: Collapsed, theta: Array) -> float:
    """The usual bound for least squares in floats, ε(κ + κ²·misfit), for the least certain parameter."""
    strengths = [s for s in objective.whitening[1].tolist() if s] or [1.0]
    condition = strengths[0] / strengths[-1]
    terms = (objective.sizes * np.abs(theta)).tolist()  # What each parameter adds to the fitted values.
    whole = max(*terms, *map(abs, objective.aims.tolist()))
    least = min((term for term in terms if term > _NEGLIGIBLE * whole), default=whole or 1)
    misfit = max(map(abs, objective.residuals(theta).tolist()))
    return 2.0**-52 * condition * (whole + condition * misfit) / least


def _mean_products(objective: Collapsed, exactly: bool) -> NDArray[np.object_]:
    """The means of weight·cⱼ·cₖ, where c is the features in the parameters' order, then the aim."""
    code, m = objective.code, objective.data.m
    kind: Any = Exact if exactly else Double
    sums = np.zeros((len(objective.names) + 1,) * 2, object)
    for rows in slices(m, 16):
        weight, aim = code.precise_square(kind, objective.columns(rows))
        columns = [*code.precise_features(kind, objective.columns(rows)), aim]
        for j, column in enumerate(columns):
            weighted = weight * column
            for k in range(j + 1):
                sums[j, k] = sums[k, j] = sums[j, k] + (weighted * columns[k]).sum() / m
    return sums


def _fraction(e: sp.Expr) -> Fraction:
    e = e if e.is_Rational else sp.Rational(sp.N(e, 40))
    return Fraction(e.p, e.q)


def _relation(spec: Spec, row: Sequence[Fraction]) -> Node:
    """A row of the solved system, as an equation with whole numbers on its left."""
    scale = lcm(*(c.denominator for c in row[:-1]))
    *left, right = (sp.Rational(c * scale) for c in row)
    return tree.equal(from_sympy(sp.Matrix(left).dot(spec.symbols), spec.order), from_sympy(right))


def _is_semidefinite(matrix: NDArray[np.object_]) -> bool:
    """By elimination: no pivot is negative, and a pivot of 0 has only zeros beside it."""
    while len(matrix):
        pivot, beside, matrix = matrix[0, 0], matrix[0, 1:], matrix[1:, 1:]
        if pivot < 0 or (pivot == 0 and beside.any()):
            return False
        if pivot:
            matrix = matrix - np.outer(beside, beside) / pivot
    return True


def _precisely(objective: Collapsed, exactly: bool) -> Solution:
    """Sets the gradient to zero, and solves in rationals."""
    code, p = objective.code, len(objective.names)
    at_zero = dict.fromkeys(code.spec.symbols, sp.S.Zero) | {code.spec.m: sp.Integer(objective.data.m)}
    penalty, *rest = (
        _fraction(e.xreplace(at_zero)) for e in (code.penalty, *code.penalty_gradient, *code.penalty_hessian)
    )
    penalty_gradient, penalty_hessian = np.array(rest[:p]), np.array(rest[p:]).reshape(p, p)
    sums = _mean_products(objective, exactly)
    hessian = 2 * sums[:p, :p] + penalty_hessian
    system = np.column_stack([hessian, 2 * sums[:p, p] - penalty_gradient])
    ratios = [[c.as_integer_ratio() for c in row] for row in system]
    reduced, pivots = DomainMatrix.from_list(ratios, sp.QQ).rref()
    rows = [[Fraction(int(c.numerator), int(c.denominator)) for c in row] for row in reduced.to_list()]
    solved = {pivot: row for pivot, row in zip(pivots, rows, strict=False) if pivot < p}
    theta = np.array([solved[k][p] if k in solved else Fraction(0) for k in range(p)])

    point = np.append(theta, -1)
    penalty += penalty_gradient @ theta + theta @ penalty_hessian @ theta / 2
    cost = float(max(0, point @ sums @ point) + penalty) + objective.rest
    method = "direct solution in " + (
        "exact arithmetic" if exactly else "floats, refined in doubled precision"
    )
    contradictory = p in pivots
    if code.spec.penalty and (contradictory or not _is_semidefinite(hessian)):
        return Solution(theta.astype(float), cost, method, None)
    relations = tuple(_relation(code.spec, row) for row in solved.values()) if len(solved) < p else ()
    return Solution(theta.astype(float), cost, method, len(solved) == p, relations)


def solve(objective: Collapsed, precise: bool = True) -> Solution:
    """Exact if the data is small and `precise`; otherwise in floats, unless they may not be enough."""
    small = objective.data.m <= EXACT_ROWS and len(objective.names) <= EXACT_PARAMETERS
    rough = _with_penalty(objective) if objective.code.spec.penalty else _without_penalty(objective)
    if rough is None:
        return _precisely(objective, exactly=True)
    if rough.unique:
        if _float_error(objective, rough.theta) < _ACCEPTED_ERROR and not (small and precise):
            return rough
        strength = objective.whitening[1]
        return _precisely(objective, small or 0 < strength[-1] < _BEYOND_DOUBLED * strength[0])
    if not dependence_is_real(objective):
        return _precisely(objective, exactly=True)
    return rough._replace(relations=_precisely(objective, exactly=True).relations) if small else rough
