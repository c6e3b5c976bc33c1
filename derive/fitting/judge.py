"""Solvers only propose a point. `judge` decides whether it is a minimum, on the true cost."""

from typing import NamedTuple

import numpy as np

from derive.convexity import proved_convex
from derive.fitting import effort
from derive.fitting.guesses import guesses
from derive.kernels.batched import Batched
from derive.kernels.collapsed import Collapsed
from derive.kernels.rebased import dependence_is_real
from derive.kernels.shape import has_no_tails, has_only_corners, slopeless
from derive.kernels.summed import Summed, quietly
from numeric import conjugate, evidence
from numeric.data import Array
from numeric.scaled import Scaled
from numeric.survey import Survey, snapped, survey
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
_FAINT_SLOPE = 1e-10
"""As a share of the cost's root, which is the slope that an unused feature of size 1 might have."""


def not_reached() -> str:
    return f"no minimum was reached.\n  Try another start with {option('start')}."


def _runs_off() -> str:
    return (
        "nothing holds the parameters in place here, and they may be running off.\n"
        f"  Try a simpler model, a small penalty, or another start with {option('start')}."
    )


def _is_convex(objective: Summed | Batched) -> bool:
    return proved_convex(objective.code.spec if isinstance(objective, Summed) else objective.spec)


@quietly
def judge(objective: Summed | Batched, theta: Array) -> Verdict:
    """θ is a minimum if 0 is a subgradient there, no direction leads down, and it is not running off."""
    theta = snapped(objective, theta)
    shape = survey(objective, theta)
    if not abs(shape.cost) < evidence.HUGE or not (shape.settled or objective.kinked):
        return Verdict(not_reached(), shape)
    stationary = shape.settled and evidence.hessian_holds(objective, shape)
    if stationary and (shape.curvature > 0).all():
        return Verdict("", shape, strict=True)  # The second-derivative test: all three hold at once.
    if objective.quadratic and isinstance(objective, Summed):
        falls = (shape.curvature < 0).any() or _slopes_for_ever(objective)
        return Verdict(not_reached() if falls else "", shape)

    tolerance = evidence.cost_tolerance(objective, theta)
    held = len(theta) - shape.level  # The directions in which the cost holds the parameters in place.
    if not stationary:
        # Only for a convex cost does a tangent plane from far away say anything about this point.
        near = np.inf if _is_convex(objective) else 0.01
        subgradients, lower = evidence.subgradients(objective, theta, tolerance, near)
        if lower is not None or not evidence.zero_is_among(subgradients):
            return Verdict(not_reached(), shape, lower)
        held = evidence.rank(subgradients)
    lower = evidence.lower_nearby(objective, shape, tolerance)
    if lower is not None:
        return Verdict(not_reached(), shape, lower)
    if isinstance(objective, Batched):
        is_held = held == len(theta) or has_no_tails(objective.spec) or _stays_level(objective, shape)
        return Verdict("" if is_held else _runs_off(), shape)
    if slopeless(objective.code.spec):
        return Verdict(NO_SLOPE.format(", ".join(slopeless(objective.code.spec))), shape)
    if held < len(theta) and _may_run_off(objective, held):
        return Verdict(_runs_off(), shape)
    return Verdict("" if dependence_is_real(objective) else UNRESOLVED, shape)


def _slopes_for_ever(objective: Summed) -> bool:
    """A quadratic has one slope all along a straight direction. Far out, rounding hides it; at 0, not."""
    if isinstance(objective, Collapsed):  # A sum of squares, whose penalty the direct solution judges.
        return False
    origin = survey(objective, np.zeros(objective.layout.size))
    return bool((np.abs(origin.slope[origin.curvature == 0]) > origin.noise).any())


def _stays_level(objective: Batched, shape: Survey) -> bool:
    """Along a mixture of the level directions. A tail on which the cost still falls does not."""
    level = shape.scaling[:, shape.curvature == 0]
    mixture = level @ np.random.default_rng(0).normal(size=level.shape[1])
    scaled = Scaled(objective)
    point = scaled.at(scaled.own(shape.theta))
    return conjugate.stays_level(scaled, point, scaled.own(mixture), _is_convex(objective))


class Finding(NamedTuple):
    """A verdict that needs no survey."""

    doubt: str
    strict: bool = False
    is_idle: bool = False
    """Whether the cost was found to stay exactly the same along some line."""


@quietly
def judge_arrays(objective: Batched, theta: Array, densely: bool = False) -> Finding:
    """The same questions, put to products with the Hessian. A kink passes only if it is a corner at 0.

    `densely` hands a doubt on to `judge`, where the problem is small and that may settle it.
    """
    if evidence.plainly_falls(objective, theta):
        return Finding(not_reached())
    finding = _by_products(objective, theta)
    if not evidence.keeps_its_digits(objective, theta):
        return Finding(finding.doubt or _unresolved(objective))
    spare_parameters = finding.doubt == _runs_off() and has_no_tails(objective.spec) and not objective.kinked
    may_be_settled = spare_parameters or _is_convex(objective)
    if finding.doubt and densely and may_be_settled and effort.may_be_dense(objective):
        verdict = judge(objective, theta)
        return Finding(verdict.doubt, verdict.strict)
    return finding


def _unresolved(objective: Batched) -> str:
    """In a network, digits are lost to large weights, and the features are not to blame."""
    return UNRESOLVED if _is_convex(objective) else not_reached()


def _by_products(objective: Batched, theta: Array) -> Finding:
    scaled, most, convex = Scaled(objective), effort.passes(objective) // 2, _is_convex(objective)
    point = scaled.at(scaled.own(theta))
    if not abs(point.cost) < evidence.HUGE:
        return Finding(not_reached())
    noise = conjugate.slope_noise(scaled, point)
    if not conjugate.is_stationary(scaled, point, noise, most):
        return Finding(not_reached())

    barely_held = np.abs(point.gradient) + 100 * noise >= scaled.corners(point.u)
    level = conjugate.level_direction(scaled, point._replace(free=barely_held), noise, most)
    if level is not None and not level.any():
        if conjugate.newton_gains(scaled, point, noise, most):
            return Finding(not_reached())
        return Finding("", strict=not objective.kinked or conjugate.curves_up_both_ways(scaled, point))
    if level is not None and conjugate.is_idle(scaled, point, level, noise, most, convex):
        return Finding("", is_idle=True)
    # What is left curves faintly, as nearly dependent features do. Rounding must not hide a slope there.
    if noise > _FAINT_SLOPE * abs(point.cost) ** 0.5:
        return Finding(_unresolved(objective))
    if convex and has_only_corners(objective.spec):  # A term c|θⱼ| keeps θⱼ from running off.
        cornerless = scaled.corners(np.zeros(len(theta))) == 0
        level = conjugate.level_direction(scaled, point._replace(free=cornerless), noise, most)
    if level is None:
        return Finding(not_reached())
    if conjugate.stays_level(scaled, point, level, convex):
        return Finding("")
    return Finding(UNRESOLVED if convex and has_no_tails(objective.spec) else _runs_off())


def _may_run_off(objective: Summed, held: int) -> bool:
    """Far out, a cost that still falls looks level. So every level direction needs another explanation."""
    if has_no_tails(objective.code.spec):
        return False
    if objective.spec.is_plain:  # The directions that matter anywhere are those that its gradients span.
        gradients = np.array([objective.evaluate(point)[1] for point in guesses(objective, 200)])
        sizes = np.abs(gradients).max(axis=1, keepdims=True)
        usable = ((sizes > 1 / evidence.HUGE) & (sizes < evidence.HUGE)).ravel()
        return not usable.any() or held < evidence.rank((gradients / sizes)[usable])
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
