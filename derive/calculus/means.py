"""Σ over the examples in SymPy: the mean, which is linear."""

import sympy as sp

from derive.formula.symbolic import Datum


def varies(expr: sp.Expr) -> bool:
    """Whether it differs from example to example."""
    return not isinstance(expr, Mean) and (isinstance(expr, Datum) or any(map(varies, expr.args)))


class Mean(sp.Function):
    """The mean over the examples. Sums are split, and what is the same for every example moves out.

    >>> w, x = sp.Symbol("w"), Datum("x")
    >>> Mean(w*x + 1)
    w*Mean(x) + 1
    """

    @classmethod
    def eval(cls, term: sp.Expr) -> sp.Expr | None:
        if not varies(term):
            return term
        if term.is_Add:
            return sp.Add(*map(cls, term.args))
        factors = sp.Mul.make_args(term)
        fixed = sp.Mul(*(factor for factor in factors if not varies(factor)))
        if fixed == 1:
            return None
        return fixed * cls(sp.Mul(*filter(varies, factors)))


def without_means(expr: sp.Expr) -> sp.Expr:
    """An expression that is 0 for every example only if `expr` is 0, with fewer means in the way.

    A sum of multiples of means is itself one mean, and so is 0 if its term is. Means that are multiplied
    together, nested or mixed with one example's data stay, split as far as they go: Σx·Σy is not Σ(xy)·Σ1.
    """
    if _is_one_mean(expr):
        return expr.replace(Mean, lambda term: term)
    return expr.replace(Mean, lambda term: Mean(sp.expand(term)))


def _is_one_mean(expr: sp.Expr) -> bool:
    if isinstance(expr, Mean):
        return not expr.args[0].has(Mean)
    if not expr.has(Mean):
        return not varies(expr)
    if expr.is_Mul and sum(factor.has(Mean) for factor in expr.args) > 1:
        return False
    return bool(expr.is_Add or expr.is_Mul) and all(map(_is_one_mean, expr.args))
