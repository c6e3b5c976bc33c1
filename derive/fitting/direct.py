"""The minimum of a quadratic cost, without iterating."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sympy as sp
from sympy.polys.matrices import DomainMatrix

from derive.fitting.result import Fit
from derive.fitting.sums import mean_products
from derive.formula import tree
from derive.formula.symbolic import from_sympy
from derive.kernels.collapsed import Collapsed
from numeric.data import Array
from numeric.newton import survey

EXACT_ROWS, EXACT_PARAMETERS = 1000, 16
_ACCEPTED_ERROR = 1e-10


def float_error(objective: Collapsed, theta: Array) -> float:
    """The usual bound for least squares in floats: ε(κ + κ²·|residual|/|fitted|), with κ free of units."""
    strength = objective.whitening[1]
    condition = strength[0] / strength[strength > 0][-1] if strength[0] else 1.0
    fitted = objective.rows @ (theta - objective.anchor)
    terms = np.linalg.norm(np.abs(objective.rows) @ np.abs(theta))
    misfit = np.linalg.norm(fitted - objective.aims) / terms if terms else 0.0
    return float(np.finfo(float).eps * condition * (1 + condition * misfit))


def _in_floats(objective: Collapsed) -> Fit:
    theta = np.zeros(len(objective.names))
    for _ in range(2):
        found = survey(objective, theta)
        theta = theta + found.scaling @ (-found.slope * (found.curvature > 0))
    found, method = survey(objective, theta), "direct solution in floats"
    if (found.curvature < 0).any() or not (
        found.settled or found.curvature.all() or objective.code.penalty == 0
    ):
        return Fit(objective, theta, found.cost, "no minimum", method, reason="the cost falls without bound.")
    return Fit(objective, theta, found.cost, "converged", method, bool(found.curvature.all()), True)


def _rational(e: sp.Expr) -> sp.Rational:
    return e if e.is_Rational else sp.Rational(sp.N(e, 40))


def _precisely(objective: Collapsed, columns: Sequence[Array], exactly: bool) -> Fit:
    """Sets the gradient to zero, and solves in rationals."""
    code, p = objective.code, len(objective.names)
    at_zero = dict.fromkeys(code.spec.symbols, sp.S.Zero) | {code.spec.m: sp.Integer(objective.data.m)}
    level, *penalty = (
        _rational(e.xreplace(at_zero)) for e in (code.penalty, *code.penalty_gradient, *code.penalty_hessian)
    )
    pull, bend = sp.Matrix(penalty[:p]), sp.Matrix(p, p, penalty[p:])
    sums = sp.Matrix(mean_products(code, columns, exactly))
    system = (2 * sums[:p, :p] + bend).row_join(2 * sums[:p, p] - pull)
    reduced, pivots = DomainMatrix.from_Matrix(system).convert_to(sp.QQ).rref()
    reduced, theta = reduced.to_Matrix(), sp.zeros(p, 1)
    solved = [(row, pivot) for row, pivot in enumerate(pivots) if pivot < p]
    for row, pivot in solved:
        theta[pivot] = reduced[row, p]
    point = theta.col_join(sp.Matrix([-1]))
    cost = max(0, point.dot(sums * point)) + level + pull.dot(theta) + theta.dot(bend * theta) / 2
    relations = []
    for row, _ in solved if len(pivots) < p else ():
        equation = reduced[row, :] * sp.ilcm(1, *(c.q for c in reduced[row, :p]))
        sides = equation[:, :p].dot(code.spec.symbols), equation[p]
        relations.append(tree.equal(*(from_sympy(side, code.spec.order) for side in sides)))
    method = "direct solution in " + (
        "exact arithmetic" if exactly else "floats, refined in doubled precision"
    )
    values = np.array(theta, float).ravel()
    cost = float(cost) + objective.rest
    return Fit(
        objective, values, cost, "converged", method, len(solved) == p, True, relations=tuple(relations)
    )


def solve(objective: Collapsed, precise: bool = True) -> Fit:
    """Exact if the data is small and `precise`; otherwise in floats, unless they may not be enough."""
    rough = _in_floats(objective)
    small = objective.data.m <= EXACT_ROWS and len(objective.names) <= EXACT_PARAMETERS
    trusted = float_error(objective, rough.theta) < _ACCEPTED_ERROR
    # Dependent columns of the data are a fact. Powers of one column may only look dependent.
    if not rough.unique:
        trusted = all(feature.is_Atom for feature in objective.code.features)
    if rough.status != "converged" or (trusted and not (small and precise)):
        return rough
    columns = objective.columns(slice(None))
    fit = _precisely(objective, columns, small)
    if rough.unique or not fit.unique:
        return fit if fit.unique else replace(rough, unique=False, relations=fit.relations)
    signs = np.random.default_rng(0).choice([-np.inf, np.inf], (len(columns), objective.data.m))
    shaken = _precisely(objective, np.nextafter(np.nextafter(columns, signs), signs), small)
    size = np.abs(objective.rows).max(axis=0)
    steady = np.linalg.norm((shaken.theta - fit.theta) * size) < 1e-4 * np.linalg.norm(fit.theta * size)
    return fit if steady else rough
