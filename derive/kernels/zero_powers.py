"""Powers of 0. At x = 0 the slope of xᵏ in k is 0, but its formula, xᵏ·log x, is 0·∞."""

from collections.abc import Mapping

import sympy as sp

from derive.formula.functions import Select
from derive.formula.symbolic import Datum

Features = Mapping[sp.Symbol, list[sp.Expr]]
"""Those of each index."""


def _is_data(expr: sp.Expr, features: Features) -> bool:
    return all(isinstance(name, Datum) and name not in features for name in expr.free_symbols)


def _zero_test(base: sp.Expr, features: Features) -> sp.Expr | None:
    """What is positive unless the base is 0 and stays 0 as the parameters move. None if it never does."""
    if base.has(Select):
        return base**2  # As with relu(x − c), which is 0 on a whole stretch.
    causes = set()
    for factor in sp.Mul.make_args(base):  # As with (x − 5)/k, or k·(x − 5).
        if factor.free_symbols and _is_data(factor, features):
            causes.add(factor)
        elif len(features.get(factor, ())) == 1 and not features[factor][0].is_number:
            causes.add(features[factor][0])
    everything = sp.Tuple(base, *(feature for own in features.values() for feature in own))
    for x in everything.free_symbols:  # As with 1 − exp(−kx).
        if _is_data(x, features):
            zeros = {z: 0 for z, own in features.items() if all(f.xreplace({x: 0}) == 0 for f in own)}
            if base.xreplace({x: 0, **zeros}) == 0:
                causes.add(x)
    return sp.Mul(*causes) ** 2 if causes else None


def with_zero_powers(expr: sp.Expr, features: Features) -> sp.Expr:
    """The same function, with a case of its own for a base that is 0."""

    def guarded(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        power = base**exponent
        if exponent.is_Integer or exponent.is_negative or _is_data(power, features):
            return power
        test = _zero_test(base, features)
        if test is None or test.is_positive:
            return power
        return Select(test, power, Select(exponent, 0, Select(-exponent, sp.oo, 1)))

    return expr.replace(sp.Pow, guarded)
