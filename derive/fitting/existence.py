"""Shows that a cost has no minimum on some data, as with separable classes."""

from functools import lru_cache

import numpy as np
import sympy as sp

from derive.kernels.compiled import Compiled
from derive.kernels.stable import stable
from derive.kernels.summed import Summed
from numeric.collapse import stack, whiten
from numeric.data import Array
from numeric.separation import separating_direction


@lru_cache(maxsize=64)
def _downhill(code: Compiled) -> dict[int | None, int]:
    """For each y at which the loss falls for ever as the index rises or falls: +1 or −1. None is any y."""
    if len(code.z) > 1 or code.square:
        return {}
    domain, y = code.spec.domain, code.spec.columns[-1]

    def way(value: sp.Expr) -> int:
        slope = stable(code.form.loss.xreplace({y: value})).diff(code.z[0])
        return 1 if slope.is_negative else -1 if slope.is_positive else 0

    if not domain.values and (always := way(sp.Dummy(**{domain.assumption: True}))):
        return {None: always}
    return {v: sign for v in (-1, 0, 1) if (not domain.holds or domain.holds(v)) and (sign := way(sp.S(v)))}


def why_no_minimum(objective: Summed) -> str:
    """Empty unless some direction, free of the penalty, lowers the cost from every point."""
    code, data = objective.code, objective.data
    if not (signs := _downhill(code)):
        return ""
    free = [k for k, p in enumerate(code.form.indices[0].features) if not code.penalty.has(p)]
    if not free or not (None in signs or any((data.y == value).any() for value in signs)):
        return ""

    def features(rows: slice) -> list[Array]:
        values = code.plain_features(*objective.columns(rows)[:-1])
        return [values[k] for k in free]

    def rows_of(rows: slice) -> tuple[Array, Array]:
        y = data.y[rows]
        ways = [(y == (y if value is None else value)) * sign for value, sign in signs.items()]
        return stack(features(rows), len(y)), np.sum(ways, axis=0)

    basis, strength = whiten(objective.feature_rows[:, [code.places[0][k] for k in free]])
    if not strength.any() or separating_direction(rows_of, basis[:, strength > 0], data.m) is None:
        return ""
    what = "the classes are separable" if len(signs) > 1 else "some losses can fall while none rises"
    return (
        f"{what}, so the cost keeps falling as the parameters grow.\n  A penalty on them gives it a minimum."
    )
