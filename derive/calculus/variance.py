"""The determinant of a quadratic cost's Hessian, down to a variance, and when such a quantity is not 0."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import sympy as sp

from derive.calculus.closed_form import MOST_EXPLICIT, normal_equations
from derive.calculus.differentiation import Chain, Line
from derive.calculus.forward import extended
from derive.calculus.hessian import hessian, symbolic
from derive.calculus.means import Mean
from derive.calculus.second import about_cost, second_derivatives
from derive.calculus.squares import entry_meanings, entry_names
from derive.calculus.tidy import tidy
from derive.calculus.written import Means, hessian_name
from derive.formula import tree
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import symbol
from derive.formula.tree import Node


def _lone_means(expr: sp.Expr) -> list[sp.Expr]:
    return sorted((mean for mean in expr.atoms(Mean) if mean.args[0].is_Symbol), key=str)


def in_covariances(quotient: sp.Expr) -> sp.Expr:
    """By mean(uv) = mean((u − ū)(v − v̄)) + ū v̄, if every lone ū then cancels. Otherwise it is unchanged."""
    lone = _lone_means(quotient)
    covariances, products = {}, {}
    for u_bar, v_bar in combinations_with_replacement(lone, 2):
        u, v, covariance = u_bar.args[0], v_bar.args[0], sp.Dummy()
        covariances[covariance] = Mean((u - u_bar) * (v - v_bar))
        products[Mean(u * v)] = covariance + u_bar * v_bar
    top, bottom = sp.fraction(quotient.xreplace(products))
    moved = sp.expand(top) / sp.expand(bottom)
    return quotient if moved.has(*lone) else moved.xreplace(covariances)


@dataclass(frozen=True)
class Spread:
    """scale·mean((u − ū)²) + rest."""

    u: sp.Expr
    scale: sp.Expr
    rest: sp.Expr


def _spread(expr: sp.Expr) -> Spread | None:
    """By ū² = mean(u²) − the variance, if no lone mean is left then."""
    lone, variance = _lone_means(expr), sp.Dummy()
    if len(lone) != 1:
        return None
    u = lone[0].args[0]
    moved = sp.expand(expr.xreplace({lone[0] ** 2: Mean(u**2) - variance}))
    if moved.has(*lone):
        return None
    return Spread(u, moved.coeff(variance), moved.xreplace({variance: sp.S.Zero}))


@dataclass(frozen=True)
class Divisor:
    """A polynomial in means, and what is known of where it is 0."""

    value: sp.Expr
    is_positive: bool
    """On every data set."""
    unless_constant: sp.Expr | None = None
    """A feature, if the value is 0 exactly when that is the same on every example."""
    unless_zero: sp.Expr | None = None
    """A feature, if the value is 0 exactly when that is 0 on every example."""
    is_variance: bool = False
    """Whether it is that first feature's variance, and no mere multiple."""


def _is_positive(spec: Spec, expr: sp.Expr) -> bool:
    known = {symbol(tree.name(name)): sp.Dummy(positive=True) for name in (spec.count, *spec.unvalued)}
    means = {mean: sp.Dummy(nonnegative=mean.args[0].is_nonnegative or None) for mean in expr.atoms(Mean)}
    return bool(expr.xreplace(known | spec.values | means).is_positive)


def divisor(spec: Spec, value: sp.Expr) -> Divisor:
    """The constants have the values that `spec` gives them."""
    spread = _spread(value)
    if spread and _is_positive(spec, spread.scale):
        if spread.rest == 0:
            return Divisor(value, False, unless_constant=spread.u, is_variance=spread.scale == 1)
        return Divisor(value, _is_positive(spec, spread.rest))
    scale, mean = value.as_independent(Mean, as_Add=False)
    if isinstance(mean, Mean) and _is_positive(spec, scale):
        u, exponent = hessian(symbolic(spec)).columns.reveal(mean.args[0]).as_base_exp()
        if exponent.is_even and exponent > 0:
            return Divisor(value, False, unless_zero=u)
    return Divisor(value, _is_positive(spec, value))


def _to_variance(show: Means, spread: Spread) -> list[Line]:
    u_bar = Mean(spread.u)
    u, bar, square, mean_square = map(show.with_bars, (spread.u, u_bar, spread.u**2, Mean(spread.u**2)))
    bar_square = tree.power(bar, tree.TWO)
    forms = {
        "collect": tree.add(mean_square, tree.neg(bar_square)),
        "add and subtract": tree.add(mean_square, tree.neg(tree.mul(tree.TWO, bar_square)), bar_square),
        "one sum": show.averaged(tree.add(square, tree.neg(tree.mul(tree.TWO, bar, u)), bar_square)),
        "square": show.averaged(tree.power(tree.add(u, tree.neg(bar)), tree.TWO)),
    }
    scale, rest = show.with_bars(spread.scale), show.with_bars(spread.rest)
    return [(rule, tidy(tree.add(tree.mul(scale, form), rest))) for rule, form in forms.items()]


@dataclass(frozen=True)
class Determinant:
    chain: Chain
    value: Divisor


@per_problem
def determinant(problem: Spec) -> Determinant | None:
    """det H, for a quadratic cost of one or two parameters.

    >>> from derive.formula.spec import specify
    >>> determinant(specify("w*x + b")).value.unless_constant
    x
    """
    if len(problem.parameters) > MOST_EXPLICIT or normal_equations(problem) is None:
        return None
    spec = symbolic(problem)
    show, matrix, names = Means(spec), hessian(spec).matrix, entry_names(spec)
    formula: Node = names[0, 0]
    if len(names) > 1:
        formula = tree.add(tree.mul(names[0, 0], names[1, 1]), tree.neg(tree.power(names[0, 1], tree.TWO)))
    lines: list[Line] = [("determinant" if len(names) > 1 else "definition", formula)]
    if second := second_derivatives(spec):
        entries = {name: second.entry(*place).result for place, name in names.items()}
        lines.append(("from above", formula.substitute(entries)))
    in_bars = {name: show.with_bars(matrix[place]) for place, name in names.items()}
    value = sp.expand(matrix.det(method="berkowitz"))  # This method never divides.
    lines = extended(lines, ("means" if matrix.has(Mean) else "simplify", tidy(formula.substitute(in_bars))))
    if spread := _spread(value):
        lines = extended(lines, *_to_variance(show, spread))
    elif show.with_bars(value).size() < lines[-1][1].size():
        lines.append(("collect", show.with_bars(value)))

    places = range(len(spec.parameters))
    start = tree.call("det", tree.matrix([[names[min(j, k), max(j, k)] for k in places] for j in places]))
    chain = Chain(tree.call("det", hessian_name(spec)), start, lines, about_cost(spec, entry_meanings(spec)))
    return Determinant(chain, divisor(problem, value))
