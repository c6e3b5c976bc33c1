"""Evidence that a cost has no minimum on some data: a direction in which it falls for ever."""

from dataclasses import replace

import numpy as np
import sympy as sp

from derive.convexity.intervals import POSITIVE
from derive.convexity.plain_claims import is_nowhere_level
from derive.convexity.ranges import enclose
from derive.formula import tree
from derive.kernels.batched import Batched
from derive.kernels.compiled import Compiled
from derive.kernels.shape import falling
from derive.kernels.summed import Summed, quietly
from numeric.collapse import stack, whiten
from numeric.data import Array
from numeric.evidence import HUGE, row_evaluations
from numeric.separation import separating_direction
from numeric.survey import survey
from numeric.wording import option

BOTTOMLESS = "the cost falls without bound."
_FLOOR = -HUGE
"""Near the end of what floats can hold. A cost that passes it has no minimum that could be reported."""


def _penalty_allows(code: Compiled, parameter: sp.Symbol) -> set[int]:
    """The ways, +1 or −1, in which the parameter can move without ever raising the penalty."""
    if not code.penalty.has(parameter):
        return {1, -1}
    conditions = (node for node in (code.spec.penalty or tree.ZERO).walk() if node.op == "compare")
    if any(parameter.name in condition.names() for condition in conditions):
        return set()  # It may jump, which no slope shows.
    slope = enclose(code.penalty_gradient[code.spec.symbols.index(parameter)], {code.spec.m: POSITIVE})
    return {way for way in (1, -1) if slope.has_sign(-way)}


def signed_rows(features: Array, y: Array, ways: dict[int | None, int]) -> Array:
    """The rows c for which c·v ≥ 0 means that no loss rises along v. `ways` is from `falling`."""
    way = np.full(len(y), ways.get(None, 0))
    for value in ways.keys() - {None}:
        way[y == value] = ways[value]
    fixed = features[way == 0]  # These losses may rise either way, so their index must not move.
    return np.concatenate([features[way != 0] * way[way != 0, None], fixed, -fixed])


def separated(of_classes: bool) -> str:
    what = "the classes are separable" if of_classes else "some losses can fall while none rises"
    cure = "A penalty that grows with them gives it a minimum."
    return f"{what}, so the cost keeps falling as the parameters grow.\n  {cure}"


def _of_quadratic(objective: Summed) -> str:
    """Tries each direction that does not curve up."""
    if objective.spec.is_plain and is_nowhere_level(objective.spec):
        return BOTTOMLESS
    origin = np.zeros(objective.layout.size)
    shape = survey(objective, origin)
    downhill = shape.scaling * np.where(shape.slope > 0, -1, 1)
    reasons = (bottomless(objective, origin, direction) for direction in downhill.T[shape.curvature <= 0])
    return next(filter(None, reasons), "")


def separation(objective: Summed) -> str:
    """Why there is no minimum, if in some direction some losses fall and nothing rises."""
    if objective.quadratic:
        return _of_quadratic(objective)
    code, data, ways = objective.code, objective.data, falling(objective.code.spec)
    if not ways or not (None in ways or any((data.y == value).any() for value in ways)):
        return ""
    allowed = [_penalty_allows(code, p) for p in code.indices[0].features]
    free = [k for k, ways_open in enumerate(allowed) if ways_open]
    if not free:
        return ""
    one_way = np.diag([sum(allowed[k]) for k in free])
    one_way = one_way[one_way.any(axis=1)]

    def constraints(rows: slice) -> Array:
        y = data.y[rows]
        features = stack(objective.features(rows), len(y))[free].T
        return signed_rows(features, y, ways)

    basis, strength = whiten(objective.feature_rows[:, [code.places[0][k] for k in free]])
    if not strength.any():
        return ""
    if separating_direction(constraints, one_way, data.m, basis[:, strength > 0]) is None:
        return ""
    if objective.spec.is_plain:
        return "in one direction, the cost keeps falling for ever."
    return separated(of_classes=len(ways) > 1)


def _wrong_target(objective: Summed, theta: Array) -> str:
    """Advice, if an example's loss has no floor at this far point but would with a label for its y."""
    code, sample = objective.code, objective.thinned(20)
    for target, labels in (("binary", (0, 1)), ("sign", (-1, 1))):
        relabelled = (Summed(code, replace(sample.data, y=0 * sample.data.y + label)) for label in labels)
        if code.spec.target == "real" and all(other.cost(theta) > _FLOOR / 1e100 for other in relabelled):
            odd = np.flatnonzero(~np.isin(objective.data.y, labels))
            if len(odd):
                return (
                    f"\n  This loss has a floor when y is {labels[0]} or {labels[1]}, but y is "
                    f"{objective.data.y[odd[0]]:.15g} in {objective.data.place(odd[0])}. "
                    f"If it is meant for classes, say so with {option('target', target)}."
                )
    return ""


@quietly
def bottomless(objective: Summed | Batched, start: Array, end: Array) -> str:
    """Why there is no minimum, if the cost passes every floor on the ray from `start` through `end`."""
    theta, cost, stride = end, objective.cost(end), end - start
    while cost > _FLOOR:
        stride = 16 * stride
        further = objective.cost(end + stride)
        if not further < cost:
            return ""
        theta, cost = end + stride, further
    # Losses that cancel exactly leave rounding, which would fall for ever too.
    largest = max(abs(term) for term, _ in row_evaluations(objective, theta))
    if abs(cost) < 1e-9 * largest:
        return ""
    if isinstance(objective, Batched) or objective.spec.is_plain:
        return BOTTOMLESS
    return BOTTOMLESS + _wrong_target(objective, theta)
