"""The minimum of a quadratic cost, without iterating."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import lcm

import numpy as np
import sympy as sp
from sympy.polys.matrices import DomainMatrix

from derive.fitting.result import Fit
from derive.fitting.sums import mean_products
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy
from derive.formula.tree import Node
from derive.kernels.collapsed import Collapsed
from numeric.data import Array
from numeric.newton import survey

EXACT_ROWS, EXACT_PARAMETERS = 1000, 16
BOTTOMLESS = "the cost falls without bound."
_NEGLIGIBLE = 1e-12
"""A parameter with a smaller share of the fitted values is 0, as far as floats can tell."""
_ACCEPTED_ERROR = 1e-9
_BEYOND_DOUBLED = 1e-10
_EPSILON = 2.0**-52


def _terms(objective: Collapsed, theta: Array) -> tuple[list[float], float]:
    """How much each parameter adds to the fitted values, and how large those and the aims are."""
    terms = (objective.sizes * np.abs(theta)).tolist()
    return terms, max(*terms, *map(abs, objective.aims.tolist()))


def _float_error(objective: Collapsed, theta: Array) -> float:
    """The usual bound for least squares in floats, ε(κ + κ²·misfit), for the least certain parameter."""
    strengths = [s for s in objective.whitening[1].tolist() if s] or [1.0]
    condition, (terms, whole) = strengths[0] / strengths[-1], _terms(objective, theta)
    misfit = max(map(abs, objective.residuals(theta).tolist()))
    least = min((term for term in terms if term > _NEGLIGIBLE * whole), default=whole or 1)
    return _EPSILON * condition * (whole + condition * misfit) / least


def is_close(objective: Collapsed, theta: Array, best: Array) -> bool:
    """Whether each parameter has more than eight of the best one's digits."""
    (errors, _), (terms, whole) = _terms(objective, theta - best), _terms(objective, best)
    zero = _NEGLIGIBLE * whole
    return all(
        e <= (4 * _ACCEPTED_ERROR * t if t > zero else zero) for e, t in zip(errors, terms, strict=True)
    )


def _in_floats(objective: Collapsed) -> Fit:
    """A Newton step lands on the minimum, and a second takes out the first one's rounding."""
    theta, method = np.zeros(len(objective.names)), "direct solution in floats"
    if objective.code.spec.penalty is None:  # The Hessian is then 2I in the scaled parameters.
        basis, strength = objective.whitening
        live = basis * (strength > 0)
        inverse = live @ (objective.rows @ live).T
        for _ in range(2):
            theta -= inverse @ objective.residuals(theta)
        return Fit(objective, theta, objective.cost(theta), "converged", method, bool(strength[-1]), True)
    for _ in range(2):
        found = survey(objective, theta)
        theta -= found.scaling @ (found.slope * (found.curvature > 0))
    cost, strict = objective.cost(theta), bool(found.curvature.all())
    if (found.curvature < 0).any() or not (found.settled or strict):
        return Fit(objective, theta, cost, "no minimum", method, reason=BOTTOMLESS)
    return Fit(objective, theta, cost, "converged", method, strict, True)


def _fraction(e: sp.Expr) -> Fraction:
    e = e if e.is_Rational else sp.Rational(sp.N(e, 40))
    return Fraction(e.p, e.q)


def _relation(spec: Spec, row: Sequence[Fraction]) -> Node:
    *left, right = (sp.Rational(c * lcm(*(c.denominator for c in row[:-1]))) for c in row)
    return tree.equal(from_sympy(sp.Matrix(left).dot(spec.symbols), spec.order), from_sympy(right))


def _precisely(objective: Collapsed, columns: Sequence[Array] | Array, exactly: bool) -> Fit:
    """Sets the gradient to zero, and solves in rationals."""
    code, p = objective.code, len(objective.names)
    at_zero = dict.fromkeys(code.spec.symbols, sp.S.Zero) | {code.spec.m: sp.Integer(objective.data.m)}
    parts = code.penalty, *code.penalty_gradient, *code.penalty_hessian
    level, *penalty = (_fraction(e.xreplace(at_zero)) for e in parts)
    pull, bend = np.array(penalty[:p]), np.array(penalty[p:]).reshape(p, p)
    sums = mean_products(code, columns, exactly)
    system = np.column_stack([2 * sums[:p, :p] + bend, 2 * sums[:p, p] - pull])
    reduced, pivots = DomainMatrix.from_list(
        [[c.as_integer_ratio() for c in row] for row in system], sp.QQ
    ).rref()
    rows = [[Fraction(int(c.numerator), int(c.denominator)) for c in row] for row in reduced.to_list()]
    solved = {pivot: row for pivot, row in zip(pivots, rows, strict=False) if pivot < p}
    theta = np.array([solved[k][p] if k in solved else Fraction(0) for k in range(p)])
    point = np.append(theta, -1)
    cost = (
        float(max(0, point @ sums @ point) + level + pull @ theta + theta @ bend @ theta / 2) + objective.rest
    )
    relations = tuple(_relation(code.spec, row) for row in solved.values()) if len(pivots) < p else ()
    method = "direct solution in " + (
        "exact arithmetic" if exactly else "floats, refined in doubled precision"
    )
    return Fit(
        objective, theta.astype(float), cost, "converged", method, len(solved) == p, True, relations=relations
    )


def _is_steady(objective: Collapsed) -> bool:
    """Whether columns that floats find dependent still fix one minimum, whatever the data's last digit."""
    sample = objective.data.thinned(EXACT_ROWS)
    columns = np.array([*sample.inputs, sample.y])
    ends = np.random.default_rng(0).choice([-np.inf, np.inf], columns.shape)
    fit, shaken = (
        _precisely(objective, c, True) for c in (columns, np.nextafter(np.nextafter(columns, ends), ends))
    )
    change, size = (max(_terms(objective, theta)[0]) for theta in (shaken.theta - fit.theta, fit.theta))
    return bool(fit.unique and change < 1e-4 * size)


def solve(objective: Collapsed, precise: bool = True) -> Fit:
    """Exact if the data is small and `precise`; otherwise in floats, unless they may not be enough."""
    rough, columns = _in_floats(objective), objective.columns(slice(None))
    small = objective.data.m <= EXACT_ROWS and len(objective.names) <= EXACT_PARAMETERS
    if rough.status != "converged":
        return rough
    if rough.unique:
        if _float_error(objective, rough.theta) < _ACCEPTED_ERROR and not (small and precise):
            return rough
        strength = objective.whitening[1]
        return _precisely(objective, columns, small or 0 < strength[-1] < _BEYOND_DOUBLED * strength[0])
    # Dependent columns of the data are a fact. Powers of one column may only look dependent.
    if not all(feature.is_Atom for feature in objective.code.features) and _is_steady(objective):
        return _precisely(objective, columns, True)
    return replace(rough, relations=_precisely(objective, columns, True).relations) if small else rough
