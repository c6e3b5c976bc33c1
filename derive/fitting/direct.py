"""The minimum of a quadratic cost, without iterating: the solution of Hθ = c."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from sys import float_info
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
"""Up to this size, exact arithmetic is quick enough to be the rule."""
_NEGLIGIBLE = 1e-12
"""A parameter with a smaller share of the fitted values is 0, as far as floats can tell."""
_ACCEPTED_ERROR = 1e-9
"""As a share of each parameter. The judge asks for as many digits."""
_WELL_CONDITIONED = 1e-6
"""A smallest eigenvalue of the scaled Hessian that leaves ten digits."""
_BEYOND_DOUBLED = 1e-10
"""The normal equations square this ratio of singular values, which leaves 12 of 32 digits."""

_IN_FLOATS = "direct solution in floats"
_IN_DOUBLED = "direct solution in floats, refined in doubled precision"
_IN_RATIONALS = "direct solution in exact arithmetic"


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
    independent = np.where(strength > 0, basis, 0)
    pseudoinverse = independent @ (objective.rows @ independent).T
    theta = np.zeros(len(objective.names))
    for _ in range(2):
        theta -= pseudoinverse @ objective.residuals(theta)
    full_rank = bool(strength[-1] > 0)
    return Solution(theta, objective.cost(theta), _IN_FLOATS, full_rank)


def _with_penalty(objective: Collapsed) -> Solution | None:
    """By two Newton steps. None if the Hessian is not plainly positive definite."""
    theta = np.zeros(len(objective.names))
    for _ in range(2):
        shape = survey(objective, theta)
        theta = theta + shape.step
    if (shape.curvature > 0).all() and shape.conditioning > _WELL_CONDITIONED:
        return Solution(theta, objective.cost(theta), _IN_FLOATS, True)
    return None


def _float_error(objective: Collapsed, theta: Array) -> float:
    """The usual bound for least squares in floats, ε(κ + κ²·misfit), for the least certain parameter."""
    _, strengths = objective.whitening
    nonzero = strengths[strengths > 0].tolist()
    condition = nonzero[0] / nonzero[-1] if nonzero else 1.0
    terms = (objective.sizes * np.abs(theta)).tolist()  # What each parameter adds to the fitted values.
    largest = max(*terms, float(np.abs(objective.aims).max()))
    smallest = min((term for term in terms if term > _NEGLIGIBLE * largest), default=largest or 1)
    misfit = float(np.abs(objective.residuals(theta)).max())
    return float_info.epsilon * condition * (largest + condition * misfit) / smallest


def _mean_products(objective: Collapsed, exactly: bool) -> NDArray[np.object_]:
    """The means of weight·cⱼ·cₖ, where c is the features in the parameters' order, then the aim."""
    code, m = objective.code, objective.data.m
    kind: Any = Exact if exactly else Double
    size = len(objective.names) + 1
    means = np.zeros((size, size), object)
    for rows in slices(m, width=16):  # A precise product needs many temporary columns.
        weight, aim = code.precise_square(kind, objective.columns(rows))
        columns = [*code.precise_features(kind, objective.columns(rows)), aim]
        for j, column in enumerate(columns):
            weighted = weight * column
            for k in range(j + 1):
                means[j, k] += (weighted * columns[k]).sum() / m
                means[k, j] = means[j, k]
    return means


def _fraction(e: sp.Expr) -> Fraction:
    if not e.is_Rational:
        e = sp.Rational(sp.N(e, 40))  # More digits than doubled precision has.
    return Fraction(e.p, e.q)


def _relation(spec: Spec, row: Sequence[Fraction]) -> Node:
    """A row of the solved system, as an equation with whole numbers on its left."""
    scale = lcm(*(c.denominator for c in row[:-1]))
    *left, right = (sp.Rational(c * scale) for c in row)
    return tree.equal(from_sympy(sp.Matrix(left).dot(spec.symbols), spec.order), from_sympy(right))


def _is_semidefinite(matrix: NDArray[np.object_]) -> bool:
    """By elimination: no pivot is negative, and a pivot of 0 has only zeros beside it."""
    while len(matrix):
        pivot, beside = matrix[0, 0], matrix[0, 1:]
        matrix = matrix[1:, 1:]
        if pivot < 0 or (pivot == 0 and beside.any()):
            return False
        if pivot:
            matrix = matrix - np.outer(beside, beside) / pivot
    return True


def _penalty_at_zero(objective: Collapsed) -> tuple[Fraction, NDArray[np.object_], NDArray[np.object_]]:
    """Its value, gradient and Hessian there, which are the whole of a quadratic."""
    code, p = objective.code, len(objective.names)
    zero = dict.fromkeys(code.spec.symbols, sp.S.Zero) | {code.spec.m: sp.Integer(objective.data.m)}
    value = _fraction(code.penalty.xreplace(zero))
    gradient = np.array([_fraction(e.xreplace(zero)) for e in code.penalty_gradient])
    hessian = np.array([_fraction(e.xreplace(zero)) for e in code.penalty_hessian])
    return value, gradient, hessian.reshape(p, p)


def _row_reduced(system: NDArray[np.object_]) -> dict[int, list[Fraction]]:
    """The rows of the reduced echelon form, each under the column of its pivot.

    2w + 4b = 6, written twice over, is w + 2b = 3:

    >>> _row_reduced(np.array([[2, 4, 6], [4, 8, 12]], object))
    {0: [Fraction(1, 1), Fraction(2, 1), Fraction(3, 1)]}
    """
    ratios = [[c.as_integer_ratio() for c in row] for row in system]
    reduced, pivots = DomainMatrix.from_list(ratios, sp.QQ).rref(method="GJ")
    rows = [[Fraction(int(c.numerator), int(c.denominator)) for c in row] for row in reduced.to_list()]
    return dict(zip(pivots, rows, strict=False))


def _precisely(objective: Collapsed, exactly: bool) -> Solution:
    """Sets the gradient to zero, and solves in rationals. The sums have 32 digits unless taken `exactly`."""
    spec, p = objective.code.spec, len(objective.names)
    penalty, penalty_gradient, penalty_hessian = _penalty_at_zero(objective)
    means = _mean_products(objective, exactly)
    hessian = 2 * means[:p, :p] + penalty_hessian
    right_side = 2 * means[:p, p] - penalty_gradient

    equations = _row_reduced(np.column_stack([hessian, right_side]))
    contradictory = p in equations  # A pivot on the right side says that 0 = 1.
    equations.pop(p, None)
    theta = np.array([equations[k][p] if k in equations else Fraction(0) for k in range(p)])

    coefficients = np.append(theta, -1)  # Of the features and the aim, in a residual.
    mean_square = max(0, coefficients @ means @ coefficients)
    penalty += penalty_gradient @ theta + theta @ penalty_hessian @ theta / 2
    cost = float(mean_square + penalty) + objective.rest

    method = _IN_RATIONALS if exactly else _IN_DOUBLED
    if spec.penalty and (contradictory or not _is_semidefinite(hessian)):
        return Solution(theta.astype(float), cost, method, unique=None)
    if len(equations) == p:
        return Solution(theta.astype(float), cost, method, unique=True)
    relations = tuple(_relation(spec, row) for row in equations.values())
    return Solution(theta.astype(float), cost, method, unique=False, relations=relations)


def solve(objective: Collapsed, precise: bool = True) -> Solution:
    """Exact if the data is small and `precise`; otherwise in floats, unless they may not be enough."""
    small = objective.data.m <= EXACT_ROWS and len(objective.names) <= EXACT_PARAMETERS
    rough = _with_penalty(objective) if objective.code.spec.penalty else _without_penalty(objective)
    if rough is None or (small and precise and rough.unique):
        return _precisely(objective, exactly=True)
    if rough.unique:
        if _float_error(objective, rough.theta) < _ACCEPTED_ERROR:
            return rough
        _, strengths = objective.whitening
        beyond_doubled = 0 < strengths[-1] < _BEYOND_DOUBLED * strengths[0]
        return _precisely(objective, exactly=small or beyond_doubled)
    if not dependence_is_real(objective):
        return _precisely(objective, exactly=True)
    if small:  # Floats give the minimum, and only exact arithmetic the equations of all the others.
        return rough._replace(relations=_precisely(objective, exactly=True).relations)
    return rough
