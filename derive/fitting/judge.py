"""Solvers only propose a point. `judge` decides whether it is a minimum, on the true cost."""

from typing import NamedTuple

import numpy as np

from derive.convexity import proved_convex
from derive.fitting.guesses import guesses
from derive.kernels.rebased import dependence_is_real
from derive.kernels.shape import has_no_tails, slopeless
from derive.kernels.summed import Summed, quietly
from numeric import evidence
from numeric.data import Array
from numeric.survey import Survey, survey
from numeric.wording import option


class Verdict(NamedTuple):
    doubt: str
    """Why the point is not called a minimum. Empty if it is one."""
    shape: Survey
    lower: Array | None = None
    """A lower point that the tests came upon."""
    strict: bool = False
    """Whether it passed the second-derivative test, so that no other minimum is near."""


NO_SLOPE = (
    "the cost has no slope in {}: it only jumps, so no descent can tune that.\n  Use a sigmoid for the step."
)
UNRESOLVED = (
    "the features are too nearly dependent for floats to tell them apart.\n  Subtract a typical value from x."
)


def not_reached() -> str:
    return f"no minimum was reached.\n  Try another start with {option('start')}."


def _runs_off() -> str:
    return (
        "the data does not hold the parameters in place here, and they may be running off.\n"
        f"  Try a simpler model, a small penalty, or another start with {option('start')}."
    )


@quietly
def judge(objective: Summed, theta: Array) -> Verdict:
    """θ is a minimum if 0 is a subgradient there, no direction leads down, and it is not running off."""
    shape = survey(objective, theta)
    if not abs(shape.cost) < evidence.HUGE or not (shape.settled or objective.kinked):
        return Verdict(not_reached(), shape)
    stationary = shape.settled and evidence.hessian_holds(objective, shape)
    if stationary and (shape.curvature > 0).all():
        return Verdict("", shape, strict=True)  # The second-derivative test: all three hold at once.
    if objective.quadratic:
        return Verdict(not_reached() if (shape.curvature < 0).any() else "", shape)

    tolerance = evidence.cost_tolerance(objective, theta)
    held = len(theta) - shape.level  # The directions in which the cost holds the parameters in place.
    if not stationary:
        # Only for a convex cost does a tangent plane from far away say anything about this point.
        near = np.inf if proved_convex(objective.code.spec) else 0.01
        subgradients, lower = evidence.subgradients(objective, theta, tolerance, near)
        if lower is not None or not evidence.zero_is_among(subgradients):
            return Verdict(not_reached(), shape, lower)
        held = evidence.rank(subgradients)
    lower = evidence.lower_nearby(objective, shape, tolerance)
    if lower is not None:
        return Verdict(not_reached(), shape, lower)
    if slopeless(objective.code.spec):
        return Verdict(NO_SLOPE.format(", ".join(slopeless(objective.code.spec))), shape)
    if held < len(theta) and _may_run_off(objective, held):
        return Verdict(_runs_off(), shape)
    return Verdict("" if dependence_is_real(objective) else UNRESOLVED, shape)


def _may_run_off(objective: Summed, held: int) -> bool:
    """Far out, a cost that still falls looks level. So every level direction needs another explanation."""
    if has_no_tails(objective.code.spec):
        return False
    if not objective.one_index:
        # A model such as a·b·x has a parameter to spare everywhere. One that has it only here is saturated.
        sample = objective.thinned(500)
        jacobians = sample.linearised(guesses(sample, 100))[1]
        sizes = np.abs(jacobians).max(axis=2)
        fits_in_floats = (sizes == 0) | ((sizes > 1 / evidence.HUGE) & (sizes < evidence.HUGE))
        in_range = fits_in_floats.all(axis=1)
        return held < max(map(evidence.rank, jacobians[in_range]), default=len(objective.names))
    dependent_features_explain_it = held >= np.count_nonzero(objective.whitening[1])
    return not (dependent_features_explain_it or _every_loss_rises(objective))


def _every_loss_rises(objective: Summed) -> bool:
    """Whether each example's loss is huge far out on both sides of the only index, so none can run off."""
    losses = (objective.code.loss(np.float64(z), *objective.columns(slice(None)))[0] for z in (-1e100, 1e100))
    return all(np.all(loss > 1e50) for loss in losses)
