"""Powers of 0. At x = 0 the slope of xᵏ in k is 0, but its formula, xᵏ·log x, is 0·∞."""

from collections.abc import Mapping

import sympy as sp

from derive.formula.functions import Select
from derive.formula.symbolic import Datum


def _zero_test(base: sp.Expr, features: Mapping[sp.Symbol, list[sp.Expr]]) -> sp.Expr | None:
    """What is positive unless the base is 0 and stays 0 as the parameters move. None if it never does."""
    if base.has(Select):
        return base**2  # As with relu(x − c), which is 0 on a whole stretch.
    tests = []
    for factor in sp.Mul.make_args(base):
        if factor in features:
            if not any(feature.is_number for feature in features[factor]):
                tests.append(sp.Add(*(feature**2 for feature in features[factor])))
        elif factor.free_symbols and all(
            isinstance(s, Datum) and s not in features for s in factor.free_symbols
        ):
            tests.append(factor**2)
    return sp.Mul(*tests) if tests else None


def with_zero_powers(expr: sp.Expr, features: Mapping[sp.Symbol, list[sp.Expr]]) -> sp.Expr:
    """The same function, with a case of its own for a base that is 0. `features` are each index's."""

    def moves(part: sp.Expr) -> bool:
        return any(s in features or not isinstance(s, Datum) for s in part.free_symbols)

    def guarded(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        power = base**exponent
        if exponent.is_Integer or exponent.is_negative or not moves(power):
            return power
        test = _zero_test(base, features)
        if test is None or test.is_positive:
            return power
        return Select(test, power, Select(exponent, 0, Select(-exponent, sp.oo, 1)))

    return expr.replace(sp.Pow, guarded)
