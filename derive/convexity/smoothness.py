"""Where a SymPy expression may fail to be smooth."""

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from derive.formula.functions import Graph, entry_for
from derive.formula.special import Select


class Singularity(NamedTuple):
    """A part that must not be 0."""

    part: sp.Expr
    needs_positive: bool
    continuous: bool = False
    """Whether the expression is still continuous where the part is 0, as a square root is."""


_NEVER_SMOOTH = Singularity(sp.S.Zero, needs_positive=True)
_NOT_REAL = frozenset([sp.zoo, sp.nan, sp.I, sp.oo, -sp.oo])


def graph_of(expr: sp.Expr) -> Graph | None:
    function = entry_for(expr)
    return function.graph if function else None


def in_exp_and_log(call: sp.Expr) -> sp.Expr | None:
    """A function that has no graph of its own, in terms of those that do.

    >>> in_exp_and_log(sp.asinh(sp.Symbol("u")))
    log(u + sqrt(u**2 + 1))
    """
    function = entry_for(call)
    if function and function.in_graphs:
        return function.in_graphs(*call.args)
    for target in (sp.exp, sp.log):
        form = call.rewrite(target, deep=False)
        brought_in = form.atoms(sp.Function) - call.atoms(sp.Function)
        if not form.has(call, sp.I) and all(map(graph_of, brought_in)):
            return form
    return None


def singularities(expr: sp.Expr, variables: set[sp.Symbol]) -> Iterator[Singularity]:
    """`expr` is smooth in the variables wherever it is clear of these. The innermost come first."""
    if expr in _NOT_REAL:
        yield _NEVER_SMOOTH
    for arg in expr.args:
        yield from singularities(arg, variables)
    if not expr.args or expr.is_Add or expr.is_Mul or not expr.free_symbols & variables:
        return
    if expr.is_Pow:
        base, exponent = expr.args
        if not (exponent.is_Integer and exponent > 0):
            continuous = bool(exponent.is_number and exponent.is_positive)
            yield Singularity(base, not exponent.is_Integer, continuous)
    elif isinstance(expr, Select):
        if expr.args[0].has(*variables):
            yield _NEVER_SMOOTH
    elif graph := graph_of(expr):
        if graph.needs_positive:
            yield Singularity(expr.args[0], needs_positive=True)
    elif (form := in_exp_and_log(expr)) is not None:
        yield from singularities(form, variables)
    else:
        yield _NEVER_SMOOTH
