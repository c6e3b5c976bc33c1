"""How much work a problem with arrays is given. It is counted, not timed, so every machine agrees."""

from derive.convexity import proved_convex
from derive.kernels.batched import Batched
from derive.kernels.shape import has_only_corners

_DENSE, _DENSE_WITH_KINKS = 400, 200
"""The most entries for methods that need a p × p matrix. Along a kink their steps grow in number with p."""
_WORK = 1e10
"""Multiplications by a weight, in all the passes over the data together: a few seconds."""
_OVERHEAD = 400_000
"""What a pass costs on no data at all, in the same unit."""
_FEWEST_PASSES = 500
"""Fewer would get nowhere, however large the data."""
_FOR_CONVEX = 4
"""A convex cost gets so many times as much, since more work will surely reach its minimum."""


def passes(objective: Batched) -> int:
    """The most passes over the data, for one search or one test."""
    # An entry costs a step about as much as 50 examples do.
    one_pass = _OVERHEAD + (objective.data.m + 50) * objective.layout.size
    count = max(_FEWEST_PASSES, int(_WORK / one_pass))
    spec = objective.spec
    will_settle = proved_convex(spec) and (has_only_corners(spec) or not objective.kinked)
    return _FOR_CONVEX * count if will_settle else count


def may_be_dense(objective: Batched) -> bool:
    return objective.layout.size <= (_DENSE_WITH_KINKS if objective.kinked else _DENSE)
