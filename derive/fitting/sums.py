"""The normal equations of a quadratic cost, in exact or doubled precision."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from math import lcm
from operator import add, mul
from typing import Any

import numpy as np
import sympy as sp

from derive.formula.spec import exact
from derive.kernels.code import kernel
from derive.kernels.compiled import Compiled
from derive.kernels.stable import stable
from numeric.blocks import slices
from numeric.collapse import stack
from numeric.data import Array
from numeric.double import Double

Sums = list[list[Fraction]]


def _is_power(e: sp.Expr) -> bool:
    return bool(e.is_Pow and e.exp.is_Integer and e.exp > 0)


def _leaves(e: sp.Expr) -> list[sp.Expr]:
    """The parts that sums, products and whole powers build `e` from."""
    if e.is_Add or e.is_Mul or _is_power(e):
        return [leaf for arg in e.args for leaf in _leaves(arg)]
    return [] if e.is_Rational else [e]


def _evaluate(e: sp.Expr, leaves: dict[sp.Expr, Any], number: Callable[[Fraction], Any]) -> Any:
    if e.is_Rational:
        return number(Fraction(e.p, e.q))
    if e in leaves:
        return leaves[e]
    if _is_power(e):
        return reduce(mul, [_evaluate(e.base, leaves, number)] * int(e.exp))
    return reduce(add if e.is_Add else mul, (_evaluate(arg, leaves, number) for arg in e.args))


def _exact_products(weighted: list[Any], plain: list[Any]) -> Sums:
    def whole(column: Any) -> tuple[Any, int]:
        scale = lcm(*(value.denominator for value in column))
        return np.array([value.numerator * (scale // value.denominator) for value in column], object), scale

    right = [whole(column) for column in plain]
    return [
        [Fraction(a @ b, s * t) for b, t in right[: j + 1]] for j, (a, s) in enumerate(map(whole, weighted))
    ]


def mean_products(code: Compiled, columns: Sequence[Array] | Array, exactly: bool) -> Sums:
    """The means of weight·c_j·c_k, where c is the features in the parameters' order, then the aim.

    Powers and products of the inputs are formed in the higher precision too. `exactly` reads
    each float as the decimal that it was typed as.
    """
    assert code.square
    features = code.form.indices[0].features
    exprs = [code.square.weight, *(features.get(p, sp.S.Zero) for p in code.spec.symbols), code.square.aim]
    leaves = list(dict.fromkeys(leaf for e in exprs for leaf in _leaves(e)))
    floats, m = kernel(code.spec.columns, [stable(leaf) for leaf in leaves]), len(columns[0])
    parts = []
    for rows in slices(m, 16):
        n = rows.stop - rows.start
        table = stack(floats(*(column[rows] for column in columns)), n)
        values: list[Any] = [np.array(list(map(exact, row))) if exactly else Double(row) for row in table]

        def number(value: Fraction, n: int = n) -> Any:
            return (
                np.full(n, value, object) if exactly else Double(*(np.full(n, v) for v in Double.of(value)))
            )

        weight, *plain = (_evaluate(e, dict(zip(leaves, values, strict=True)), number) for e in exprs)
        weighted = [weight * column for column in plain]
        if exactly:
            parts.append(_exact_products(weighted, plain))
        else:
            parts.append([[(a * b).sum() for b in plain[: j + 1]] for j, a in enumerate(weighted)])
    size = range(len(exprs) - 1)
    return [
        [sum((part[max(j, k)][min(j, k)] for part in parts), Fraction(0)) / m for k in size] for j in size
    ]
