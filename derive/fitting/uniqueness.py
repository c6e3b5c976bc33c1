"""Whether the minimum of a convex cost is the only one. Without evidence, the answer is None."""

import numpy as np

from derive.fitting import effort
from derive.fitting.judge import Verdict
from derive.kernels.batched import Batched
from derive.kernels.summed import Summed, quietly
from numeric import conjugate
from numeric.collapse import whiten
from numeric.data import Array
from numeric.scaled import Point, Scaled
from numeric.survey import Survey

_NUDGE = 1e-4
"""In units of the cost's root: far enough to cross any kink at the point, but seldom another."""


def _unpenalised(objective: Batched, theta: Array) -> tuple[Scaled, Point, float, int]:
    """What the searches for a level direction take, if only the unpenalised entries may move."""
    scaled = Scaled(objective)
    point = scaled.at(scaled.own(theta))._replace(free=~objective.penalised)
    return scaled, point, conjugate.slope_noise(scaled, point), effort.passes(objective) // 2


@quietly
def has_idle_line(objective: Batched, theta: Array) -> bool:
    """Whether some change to the unpenalised entries leaves the cost as it is, however far it goes."""
    scaled, point, noise, most = _unpenalised(objective, theta)
    idle = conjugate.level_direction(scaled, point, noise, most)
    if idle is None or not idle.any():
        return False
    return conjugate.is_idle(scaled, point, idle, noise, most, convex=True)


@quietly
def idle_part(objective: Batched, theta: Array, vector: Array) -> Array:
    """A vector's part along the line or plane of minima through θ. For a softmax's b, that is its mean."""
    scaled, point, noise, most = _unpenalised(objective, theta)
    part = conjugate.level_part(scaled, point, scaled.own(vector * point.free), noise, most)
    return np.zeros(len(theta)) if part is None else scaled.original(part)


def has_idle_direction(objective: Summed) -> bool:
    """Whether some change of the parameters moves neither a prediction nor the penalty."""
    free = objective.code.unpenalised
    return bool(free) and not whiten(objective.feature_rows[:, free])[1].all()


def _curves_up_on_all_sides(objective: Summed, shape: Survey) -> bool:
    """At a kink each side has its own Hessian. If all are about the same, all are positive definite."""
    size = _NUDGE * (abs(shape.cost) ** 0.5) + 1000 * shape.noise
    for direction in np.concatenate([shape.scaling.T, -shape.scaling.T]):
        hessian = objective.local(shape.theta + size * direction, shape.scaling).hessian
        if not np.linalg.norm(hessian - np.eye(len(hessian))) < 1 / (2 * len(hessian)):
            return False
    return bool(size > 0)


@quietly
def is_unique(objective: Summed, verdict: Verdict) -> bool | None:
    """For a convex cost, at a point that the judge has accepted."""
    if verdict.strict or (objective.kinked and _curves_up_on_all_sides(objective, verdict.shape)):
        return True
    return False if has_idle_direction(objective) else None
