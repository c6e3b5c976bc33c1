"""The normal equations of a quadratic cost, in exact or doubled precision."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, partial, reduce
from operator import add, mul
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from derive.kernels.code import Kernel, kernel
from derive.kernels.compiled import Compiled
from derive.kernels.stable import stable
from numeric.blocks import slices
from numeric.collapse import stack
from numeric.data import Array
from numeric.precise import Double, Exact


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


@lru_cache(maxsize=64)
def _recipe(code: Compiled) -> tuple[list[sp.Expr], list[sp.Expr], Kernel]:
    assert code.square
    features = code.form.indices[0].features
    exprs = [code.square.weight, *(features.get(p, sp.S.Zero) for p in code.spec.symbols), code.square.aim]
    leaves = list(dict.fromkeys(leaf for e in exprs for leaf in _leaves(e)))
    return exprs, leaves, kernel(code.spec.columns, [stable(leaf) for leaf in leaves])


def mean_products(code: Compiled, columns: Sequence[Array] | Array, exactly: bool) -> NDArray[np.object_]:
    """The means of weight·c_j·c_k, where c is the features in the parameters' order, then the aim.

    Powers and products of the inputs are formed in the higher precision too.
    """
    exprs, leaves, floats = _recipe(code)
    kind, m = Exact if exactly else Double, len(columns[0])
    sums = np.zeros((len(exprs) - 1,) * 2, object)
    for rows in slices(m, 16):
        count = rows.stop - rows.start
        table = stack(floats(*(column[rows] for column in columns)), count)
        values = dict(zip(leaves, map(kind.read, table), strict=True))
        weight, *plain = (_evaluate(e, values, partial(kind.full, count)) for e in exprs)
        for j, weighted in enumerate(weight * column for column in plain):
            for k in range(j + 1):
                sums[j, k] = sums[k, j] = sums[j, k] + (weighted * plain[k]).sum() / m
    return sums
