"""The tests that a point must pass to be called a minimum. All use the true cost, and none has units."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from numeric.collapse import unit_rows
from numeric.data import Array
from numeric.dilation import Probe, dilation_steps
from numeric.objective import Objective
from numeric.survey import DIGITS, ROUNDING, Survey

HUGE = 1e250
"""Beyond this, the arithmetic of a test may overflow."""
COST_DIGITS = 1e-11
"""Two costs are the same if they differ by this share, or by what rounding can do."""
_CANCELLED = 1e-10
"""A sum of gradients is 0 if this share of its terms is left."""


def cost_tolerance(objective: Objective, theta: Array) -> float:
    """How much lower a cost must be than that at θ, for the difference to mean anything."""
    cost = objective.cost(theta)
    signs = np.random.default_rng(0).choice([-1, 1], (2, len(theta)))
    nudges = ROUNDING / 10 * np.concatenate([signs, -signs])
    changes = np.abs(objective.costs(theta * (1 + nudges)) - cost)
    return COST_DIGITS * abs(cost) + float(np.nan_to_num(changes, posinf=0).max())


def keeps_its_digits(objective: Objective, theta: Array) -> bool:
    """Whether the cost is known to six digits, or is all but 0. Huge terms that cancel may leave fewer."""
    at_zero = np.nan_to_num(objective.cost(0 * theta), posinf=0, neginf=0)
    return bool(cost_tolerance(objective, theta) <= 1e-6 * abs(objective.cost(theta)) + 1e-10 * abs(at_zero))


def plainly_falls(objective: Objective, theta: Array) -> bool:
    """Whether a step along the gradient takes a millionth off the cost, just as the slope promises.

    That settles most points that are no minimum, for one more pass over the data.
    """
    cost, gradient = objective.evaluate(theta)
    promised = 1e-6 * abs(cost)
    step = -promised / (gradient @ gradient) * gradient
    if not np.abs(step).max() > DIGITS * np.abs(theta).max():
        return False
    return bool(abs(cost - objective.cost(theta + step) - promised) < promised / 2)


def hessian_holds(objective: Objective, found: Survey) -> bool:
    """Whether the slope changes as the Hessian says, out to beyond Newton's step and beyond rounding.

    It does not on a tail that flattens for ever, or in a bend that is narrower than the step.
    """
    curved = found.curvature != 0
    if objective.quadratic or not curved.any():
        return objective.quadratic
    move = -np.copysign(np.abs(found.slope) + 100 * found.noise, found.slope) * curved
    for side in (1, -1) if objective.kinked else (1,):  # A kink at θ itself shows from one side only.
        slope = objective.evaluate(found.theta + found.scaling @ (side * move))[1] @ found.scaling
        surprise = (slope - found.slope - found.curvature * side * move) * curved
        if not np.abs(surprise).max() <= 0.1 * np.abs(move).max():
            return False
    return True


def row_evaluations(objective: Objective, theta: Array) -> list[tuple[float, Array]]:
    """The cost and gradient of a few single examples. They show the size of the terms that J adds up."""
    rows = objective.data.sample(min(20, objective.data.m))
    return [objective.on(np.array([row])).evaluate(theta) for row in rows]


def gradient_rounding(objective: Objective, theta: Array) -> Array:
    """For each entry of the gradient, what rounding leaves of a sum that should be 0."""
    terms = [gradient for _, gradient in row_evaluations(objective, theta)]
    return np.finfo(float).eps * np.abs(terms).mean(axis=0)


def zero_is_among(subgradients: Array) -> bool:
    """Whether 0 is a weighted mean of the rows.

    A convex cost lies above all its tangent planes. If some average to a level one, it is nowhere lower.
    """
    from scipy.optimize import nnls

    if not subgradients.any(axis=1).all():
        return True
    # Slopes along a kink are far smaller than across it, so the solver also gets them all at one size.
    evened, strengths, _ = np.linalg.svd(subgradients, full_matrices=False)
    for rows in (evened[:, strengths > ROUNDING * strengths[0]], subgradients):
        system = np.vstack([rows.T, np.ones(len(rows)) / len(rows) ** 0.5])
        weights = nnls(system, np.eye(len(system))[-1], maxiter=30 * len(rows))[0]
        if weights.any() and np.abs(weights @ subgradients).max() <= _CANCELLED * weights.sum():
            return True
    return False


def rank(rows: Array) -> int:
    """The number of independent rows, counting only what stands well clear of rounding."""
    return int(np.linalg.matrix_rank(unit_rows(rows), rtol=100 * _CANCELLED))


def _probes_around(objective: Objective, theta: Array) -> Iterator[Probe]:
    """The steps of a search that starts beside θ, then some points further out."""
    steps = []
    for probe in dilation_steps(objective, theta, reach=1e-6):
        steps.append(probe.theta)
        yield probe
    # Its last steps are long along the kinks and short across them. Stretched, they surround θ.
    for before, after in pairwise(steps[-3 * len(theta) - 10 :]):
        for stretch in (-1e4, -1e2, 1e2, 1e4):
            point = theta + stretch * (after - before)
            yield Probe(point, *objective.evaluate(point))


def subgradients(
    objective: Objective, theta: Array, tolerance: float, near: float
) -> tuple[Array, Array | None]:
    """The slopes of tangent planes that pass within `tolerance` of the cost at θ; and any lower point met.

    Each is taken where the parameters, zeros aside, differ from θ by at most the share `near`.
    The slopes are rows. Each column and row is brought to size 1, which takes out the units.
    """
    (cost, gradient), p = objective.evaluate(theta), len(theta)
    touching, rounding = [gradient], gradient_rounding(objective, theta)

    def table() -> Array:
        slopes = np.where(np.abs(touching) > rounding, touching, 0)
        return unit_rows(unit_rows(slopes.T).T)

    for probe in _probes_around(objective, theta):
        if probe.cost < cost - tolerance:
            return table(), probe.theta
        rise = probe.gradient @ (theta - probe.theta)
        touches = abs(cost - probe.cost - rise) <= tolerance + ROUNDING * abs(rise)
        far = (np.abs(probe.theta - theta) > near * np.abs(theta))[theta != 0].any()
        if touches and not far:
            touching.append(probe.gradient)
            if len(touching) % (2 * p + 2) == 0 and rank(table()) == p and zero_is_among(table()):
                break  # They surround 0 on every side, and more would add nothing.
    return table(), None


def _walks(found: Survey) -> Iterator[Iterator[Array]]:
    """Rays along the Hessian's axes, mixtures of those that do not curve up, and each parameter."""
    directions, doubtful = found.scaling.T, found.scaling.T[found.curvature <= 0]
    if len(doubtful) > 1:
        mixtures = np.random.default_rng(0).normal(size=(8, len(doubtful))) @ doubtful
        directions = np.concatenate([directions, mixtures])
    # A level direction has no scale of its own, so the distances span 24 digits.
    distances = (abs(found.cost) ** 0.5 or 1.0) * np.geomspace(1e-12, 1e12, 28)
    for direction in np.concatenate([directions, -directions]):
        yield (found.theta + distance * direction for distance in distances)
    for axis in np.diag(found.theta):
        for sign in (-1, 1):
            yield (
                found.theta + sign * share * axis for share in (1e-5, 1e-3, *1 - np.geomspace(0.9, 1e-5, 12))
            )


def lower_nearby(objective: Objective, found: Survey, tolerance: float) -> Array | None:
    """A lower point that is reached without climbing: the way off a saddle or a plateau."""
    for walk in _walks(found):
        best, lowest = None, found.cost - tolerance
        for point in walk:
            cost = objective.cost(point)
            if cost < lowest:
                best, lowest = point, cost
            elif best is not None or not cost <= found.cost + tolerance:
                break
        if best is not None and lowest < found.cost - cost_tolerance(objective, best):
            return best
    return None
