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
BOTTOMLESS = "the cost falls without bound."
NEGLIGIBLE = 1e-12
"""A parameter with a smaller share of the fitted values is 0, as far as floats can tell."""
_ACCEPTED_ERROR = 1e-9
_BEYOND_DOUBLED = 1e-10
_EPSILON = 2.0**-52


def shares(objective: Collapsed, theta: Array) -> Array:
    """How much of the fitted values each parameter makes, from 0 to 1."""
    terms = np.abs(objective.rows).max(axis=0) * np.abs(theta)
    return terms / (max(terms.max(), np.abs(objective.aims).max()) or 1)


def float_error(objective: Collapsed, theta: Array) -> float:
    """The usual bound for least squares in floats, ε(κ + κ²·misfit), for the least certain parameter."""
    strength, share = objective.whitening[1], shares(objective, theta)
    condition = strength[0] / strength[strength > 0][-1] if strength[0] else 1.0
    terms = (np.abs(objective.rows) @ np.abs(theta)).max()
    misfit = (
        np.abs(objective.rows @ (theta - objective.anchor) - objective.aims).max() / terms if terms else 0.0
    )
    return float(_EPSILON * condition * (1 + condition * misfit) / share[share > NEGLIGIBLE].min(initial=1))


def _in_floats(objective: Collapsed) -> Fit:
    theta = np.zeros(len(objective.names))
    for _ in range(2):
        found = survey(objective, theta)
        theta = theta + found.scaling @ (-found.slope * (found.curvature > 0))
    found, method = survey(objective, theta), "direct solution in floats"
    if (found.curvature < 0).any() or not (
        found.settled or found.curvature.all() or objective.code.penalty == 0
    ):
        return Fit(objective, theta, found.cost, "no minimum", method, reason=BOTTOMLESS)
    return Fit(objective, theta, found.cost, "converged", method, bool(found.curvature.all()), True)


def _rational(e: sp.Expr) -> sp.Rational:
    return e if e.is_Rational else sp.Rational(sp.N(e, 40))


def _precisely(objective: Collapsed, columns: Sequence[Array] | Array, exactly: bool) -> Fit:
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


def _is_steady(objective: Collapsed) -> bool:
    """Whether columns that floats find dependent still fix one minimum, whatever the data's last digit."""
    sample = objective.data.thinned(EXACT_ROWS)
    columns = np.array([*sample.inputs, sample.y])
    ends = np.random.default_rng(0).choice([-np.inf, np.inf], columns.shape)
    fit, shaken = (
        _precisely(objective, c, True) for c in (columns, np.nextafter(np.nextafter(columns, ends), ends))
    )
    size = np.abs(objective.rows).max(axis=0)
    change = np.linalg.norm((shaken.theta - fit.theta) * size)
    return bool(fit.unique and change < 1e-4 * np.linalg.norm(fit.theta * size))


def solve(objective: Collapsed, precise: bool = True) -> Fit:
    """Exact if the data is small and `precise`; otherwise in floats, unless they may not be enough."""
    rough, columns = _in_floats(objective), objective.columns(slice(None))
    small = objective.data.m <= EXACT_ROWS and len(objective.names) <= EXACT_PARAMETERS
    if rough.status != "converged":
        return rough
    if rough.unique:
        if float_error(objective, rough.theta) < _ACCEPTED_ERROR and not (small and precise):
            return rough
        strength = objective.whitening[1]
        return _precisely(objective, columns, small or 0 < strength[-1] < _BEYOND_DOUBLED * strength[0])
    # Dependent columns of the data are a fact. Powers of one column may only look dependent.
    if not all(feature.is_Atom for feature in objective.code.features) and _is_steady(objective):
        return _precisely(objective, columns, True)
    return replace(rough, relations=_precisely(objective, columns, True).relations) if small else rough
