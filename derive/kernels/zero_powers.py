"""Powers of 0. At x = 0 the slope of xᵏ in k is 0, but its formula, xᵏ·log x, is 0·∞."""

from collections.abc import Mapping

import sympy as sp

from derive.formula.special import Select
from derive.formula.symbolic import Datum

Features = Mapping[sp.Symbol, list[sp.Expr]]
"""Those of each index. Any other name that is not data has none."""


def _is_data(expr: sp.Expr, moving: Features) -> bool:
    return all(isinstance(name, Datum) and name not in moving for name in expr.free_symbols)


def _zero_test(base: sp.Expr, moving: Features) -> sp.Expr:
    """What is positive unless the base is 0 at a point where its power has the slope 0."""
    if base.has(Select) or (base.is_nonnegative and not base.is_positive):
        return base**2  # As with relu(x − c), which is 0 on a whole stretch, or a norm at the origin.
    causes = set()
    for factor in sp.Mul.make_args(base):  # As with (x − 5)/k, or k·(x − 5).
        if factor.free_symbols and _is_data(factor, moving):
            causes.add(factor)
        elif len(moving.get(factor, ())) == 1 and not moving[factor][0].is_number:
            causes.add(moving[factor][0])
    everything = sp.Tuple(base, *(feature for own in moving.values() for feature in own))
    for x in everything.free_symbols:  # As with 1 − exp(−kx).
        if _is_data(x, moving):
            zeros = {z: 0 for z, own in moving.items() if own and all(f.xreplace({x: 0}) == 0 for f in own)}
            if base.xreplace({x: 0, **zeros}) == 0:
                causes.add(x)
    return sp.Mul(*causes) ** 2


def _zero_tests(term: sp.Expr, moving: Features) -> set[sp.Expr]:
    """The test of each power that is a factor of the term. In a sum, it must be a factor throughout."""
    if term.is_Mul:
        return set().union(*(_zero_tests(factor, moving) for factor in term.args))
    if term.is_Add:
        return set.intersection(*(_zero_tests(part, moving) for part in term.args))
    if term.is_Pow and not term.exp.is_Integer and not _is_data(term, moving):
        test = _zero_test(term.base, moving)
        return set() if test.is_positive else {test}
    return set()


def with_zero_powers(slope: sp.Expr, moving: Features, done: frozenset[sp.Expr] = frozenset()) -> sp.Expr:
    """A derivative in which each term that comes from a power of 0 is 0. Tests in `done` are made outside it.

    >>> x, k = Datum("x", real=True), sp.Symbol("k", real=True)
    >>> with_zero_powers(x**k * sp.log(x), {k: [sp.S.One]})
    Select(x**2, x**k*log(x), 0)
    """
    if not slope.args or (slope.is_Pow and slope.exp.is_negative and slope.exp.is_Integer):
        return slope
    tests = _zero_tests(slope, moving) - done
    guarded = slope.func(*(with_zero_powers(arg, moving, done | tests) for arg in slope.args))
    return Select(sp.Mul(*tests), guarded, 0) if tests else guarded
