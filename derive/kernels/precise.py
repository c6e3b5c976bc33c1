"""Formulas in the data, worked out in exact or doubled precision."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any, TypeVar

import sympy as sp

from derive.kernels.code import kernel
from derive.kernels.routine import safely
from numeric.collapse import stack
from numeric.data import Array
from numeric.precise import Double, Exact

Number = TypeVar("Number", Double, Exact)


def _is_power(e: sp.Expr) -> bool:
    return bool(e.is_Pow and e.exp.is_Integer and e.exp > 0)


def _leaves(e: sp.Expr) -> list[sp.Expr]:
    """The parts that sums, products and whole powers build `e` from."""
    if e.is_Add or e.is_Mul or _is_power(e):
        return [leaf for arg in e.args for leaf in _leaves(arg)]
    return [] if e.is_Rational else [e]


class PreciseKernel:
    """Sums, products and whole powers keep the higher precision. Any other function is a float first."""

    def __init__(self, columns: Sequence[sp.Symbol], exprs: Sequence[sp.Expr]) -> None:
        self.exprs = exprs
        self.leaves = list(dict.fromkeys(leaf for e in exprs for leaf in _leaves(e)))
        self.floats = kernel(columns, [safely(leaf) for leaf in self.leaves])

    def __call__(self, kind: type[Number], columns: Sequence[Array]) -> list[Number]:
        count = len(columns[0])
        known = dict(zip(self.leaves, map(kind.read, stack(self.floats(*columns), count)), strict=True))

        def value(e: sp.Expr) -> Any:
            if e.is_Rational:
                return kind.full(count, Fraction(e.p, e.q))
            if e in known:
                return known[e]
            if _is_power(e):
                return reduce(mul, [value(e.base)] * int(e.exp))
            return reduce(add if e.is_Add else mul, map(value, e.args))

        return [value(e) for e in self.exprs]
