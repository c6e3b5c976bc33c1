"""The way down from a point, with steps that are chosen: what `fit` and `descend` both run."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from numeric.data import Array
from numeric.dilation import dilation_steps
from numeric.evidence import hessian_holds
from numeric.newton import Step, last, newton_steps
from numeric.objective import Objective
from numeric.survey import ROUNDING, survey

_NO_CHANGE = 4 * np.finfo(float).eps
_KINKED_PATIENCE = 8
"""Newton steps on a cost with kinks. If the minimum is on one, they would never settle."""


def patience(convex: bool) -> int:
    """Newton steps. A convex cost that needs more than a few dozen is nearly kinked, not hard."""
    return 60 if convex else 300


def method_name(objective: Objective) -> str:
    return "subgradient steps with space dilation" if objective.kinked else "Newton's method"


def _simplest(objective: Objective, theta: Array) -> Array:
    """Where it costs nothing, shrinks the parameters, and puts exact zeros such as the lasso's."""
    cost = objective.cost(theta)
    for _ in range(60):
        if not theta.any() or not objective.cost(theta / 2) <= cost:
            break
        theta = theta / 2
    for k in range(len(theta)):
        for share in (0, *[1 / 8] * 20):  # Zero at once, or else ever smaller, through 18 digits.
            trial = theta.copy()
            trial[k] *= share
            if theta[k] and objective.cost(trial) <= cost + _NO_CHANGE * abs(cost):
                theta = trial
            elif share:
                break
    return theta


def _polished(objective: Objective, theta: Array) -> Array:
    """Newton's method gives the last digits, if the cost is smooth in the parameters that are not 0."""
    free = theta != 0
    if not free.any() or not survey(objective, theta, free).curvature.any():
        return theta
    patience = _KINKED_PATIENCE if objective.kinked else 100
    polished = last(islice(newton_steps(objective, theta, free), patience), theta)
    return polished if survey(objective, polished, free).settled else theta


def _across_kinks(objective: Objective, theta: Array) -> Iterator[Step]:
    best = Step(theta, objective.cost(theta), 0.0)
    # With several indices a long step may leave the valley, and a bent kink outdates the scales that
    # were learnt. So the search begins gently, and afresh for as long as that helps.
    for reach in [1.0] if objective.one_index else [1e-2, *[1e-5] * 8]:
        before = best.cost
        for probe in dilation_steps(objective, best.theta, reach):
            step = Step(probe.theta, probe.cost, probe.alpha)
            if step.cost <= best.cost:
                best = step
            yield step
        if reach < 1e-2 and before - best.cost <= ROUNDING * abs(before):
            break
    final = _polished(objective, _simplest(objective, best.theta))
    yield Step(final, objective.cost(final), best.alpha)


def downhill(objective: Objective, theta: Array, patience: int) -> Iterator[Step]:
    """Steps toward a minimum, until no more can be gained.

    Up to `patience` Newton steps come first. They settle unless the minimum lies on a kink, or on what
    looks like one, as the bottom of log(cosh(r)) does when r is in the millions.
    """
    if objective.kinked:
        patience = 0 if survey(objective, theta).level else _KINKED_PATIENCE
    for step in islice(newton_steps(objective, theta), patience):
        theta = step.theta
        yield step
    if objective.quadratic or (objective.least_squares and not objective.kinked):
        return
    shape = survey(objective, theta)
    if not (shape.settled and hessian_holds(objective, shape)):
        yield from _across_kinks(objective, theta)
