"""A quadratic cost's second derivative along any direction v, as a sum of squares."""

from dataclasses import dataclass

import sympy as sp

from derive.calculus.closed_form import normal_equations
from derive.calculus.hessian import check, in_penalty
from derive.formula import tree
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import symbol, to_sympy


@dataclass(frozen=True)
class SumOfSquares:
    """vᵀHv = mean(weight·(Σ vₖ·featureₖ)²) + Σ penalty_weightₖ·vₖ², and no weight is negative."""

    letter: str
    """The name of v."""
    direction: tuple[sp.Symbol, ...]
    """Its entries, one for each parameter."""
    weight: sp.Expr
    features: tuple[sp.Expr, ...]
    penalty_weights: tuple[sp.Expr, ...]


def _is_nonnegative(spec: Spec, weight: sp.Expr) -> bool:
    known = spec.values | {
        symbol(tree.name(n)): sp.Dummy(positive=True) for n in (spec.count, *spec.unvalued)
    }
    return bool(weight.xreplace(known).is_nonnegative)


def _check(spec: Spec, found: SumOfSquares) -> None:
    """Against SymPy's second derivative of the cost as it was written, along θ + tv."""
    t, v = sp.Dummy(real=True), found.direction
    cost = spec.meaning(spec.loss) + in_penalty(spec, to_sympy(spec.penalty or tree.ZERO))
    along = cost.xreplace({p: p + t * step for p, step in zip(spec.symbols, v, strict=True)})
    moved = sp.Add(*(step * feature for step, feature in zip(v, found.features, strict=True)))
    penalty = sp.Add(*(weight * step**2 for step, weight in zip(v, found.penalty_weights, strict=True)))
    check(along.diff(t).diff(t), found.weight * moved**2 + penalty)


@per_problem
def squares(spec: Spec) -> SumOfSquares | None:
    """None unless H is plainly such a sum: with one index, and a penalty that keeps the parameters apart.

    >>> from derive.formula.spec import specify
    >>> squares(specify("w*x + b", penalty="w^2"))
    SumOfSquares(letter='v', direction=(v1, v2), weight=1, features=(x, 1), penalty_weights=(2, 0))
    """
    equations = normal_equations(spec)
    if equations is None:
        return None
    hessian = equations.hessian
    if len(hessian.indices) != 1 or not hessian.penalty_hessian.is_diagonal():
        return None
    weight = hessian.columns.reveal(hessian.second_derivatives[0])
    penalty_weights = tuple(hessian.penalty_hessian.diagonal())
    if not all(_is_nonnegative(spec, one) for one in (weight, *penalty_weights)):
        return None

    letter, count = spec.fresh("v u d"), len(spec.parameters)
    names = [letter] if count == 1 else [f"{letter}{k + 1}" for k in range(count)]
    direction = tuple(symbol(tree.name(name)) for name in names)
    features = tuple(hessian.columns.reveal(hessian.features))
    found = SumOfSquares(letter, direction, weight, features, penalty_weights)
    _check(spec, found)
    return found
