"""`fit` and `descend` for a model with arrays: its steps, and the judge's word on them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from derive.convexity import proved_convex
from derive.fitting import effort, existence, separable, starts, undefined
from derive.fitting.judge import Finding, judge_arrays, not_reached
from derive.fitting.result import Fit
from derive.fitting.uniqueness import has_idle_line, idle_part
from derive.kernels.batched import Batched
from derive.kernels.centred import Centred
from derive.kernels.summed import quietly
from numeric.blocks import serial_blas
from numeric.data import Array
from numeric.downhill import downhill, method_name, patience
from numeric.evidence import plainly_falls
from numeric.newton import Step, last
from numeric.quasi_newton import cheap_steps
from numeric.survey import DIGITS

_STEPS_TO_A_BOUNDARY = 50
"""With no minimum to reach, so many go far enough to draw the boundary."""
_PASSES_IN_A_STEP = 20
"""A run of a set length is allowed so many for each step, which is more than a line search needs."""


class ArrayGuide:
    """The loop's `Guide`. `fit` follows it too."""

    def __init__(self, objective: Batched, steps: int | None = None) -> None:
        self.objective, self.steps = objective, steps
        self.verdict = Finding(not_reached())
        """The judge's latest word."""
        self.latest: Array | None = None
        """The latest chosen step, in the centred parameters."""
        self._accepted: Array | None = None
        """The point at which the steps ended, if the judge accepted it."""

    @cached_property
    def convex(self) -> bool:
        return proved_convex(self.objective.spec)

    @cached_property
    def most_steps(self) -> int:
        return effort.passes(self.objective)

    @cached_property
    def method(self) -> str:
        if not self.convex:
            return "gradient steps, then L-BFGS"
        if self.objective.has_cheap_hessian:
            return "Newton's method"
        return "L-BFGS, then Newton's method by conjugate gradients"

    @cached_property
    def centred(self) -> Centred:
        """The steps are chosen, and judged, in these parameters."""
        return Centred(self.objective)

    @cached_property
    def why_no_minimum(self) -> str:
        return separable.separation(self.objective)

    def _steps(self, theta: Array) -> Iterator[Step]:
        objective = self.centred.objective
        passes = max(self.most_steps, _PASSES_IN_A_STEP * (self.steps or 0))
        for step in cheap_steps(objective, theta, passes, self.convex):
            theta = step.theta
            yield step
        if not (self.convex and effort.may_be_dense(objective)) or self.why_no_minimum:
            return
        self.verdict = judge_arrays(objective, theta)
        if not self.verdict.doubt:
            self._accepted = theta
            return
        steps = list(downhill(objective, theta, patience(convex=True)))
        if not steps:
            return
        # Rounding can send a Newton step far along a level direction, and fake a gain there.
        verdict = judge_arrays(objective, steps[-1].theta, densely=True)
        if not verdict.doubt:
            self.verdict, self._accepted = verdict, steps[-1].theta
        if objective.kinked or not verdict.doubt:
            self.method = f"L-BFGS, then {method_name(objective)}"
            yield from steps

    def steps_from(self, theta: Array) -> Iterator[Step]:
        for step in self._steps(self.centred.own(theta)):
            self.latest = step.theta
            yield step._replace(theta=self.centred.original(step.theta))

    def own(self, theta: Array) -> Array:
        """Where a run that is at θ stands in the centred parameters, with all its digits."""
        return self.centred.own(theta) if self.latest is None else self.latest

    @quietly
    def at_minimum(self, theta: Array) -> bool:
        if plainly_falls(self.objective, theta) or self.why_no_minimum:
            self.verdict = Finding(not_reached())
            return False
        point = self.own(theta)
        if point is not self._accepted:
            self.verdict = judge_arrays(self.centred.objective, point, densely=True)
        return not self.verdict.doubt

    def has_idle_direction(self, theta: Array) -> bool:
        return self.verdict.is_idle or has_idle_line(self.centred.objective, self.own(theta))


def _why_unfinished(guide: ArrayGuide) -> str:
    if guide.verdict.doubt != not_reached():
        return guide.verdict.doubt
    if not guide.convex:
        return (
            "no minimum was reached, as is usual for a network. The parameters may still predict well.\n"
            "  A smooth model with a small penalty on its weights is likelier to settle."
        )
    if guide.objective.kinked:
        return (
            "the steps stopped short of a minimum that could be confirmed, as they may on a kink.\n"
            "  A smooth loss, such as huber or the square of hinge, settles with any number of features."
        )
    return guide.verdict.doubt


@quietly
@serial_blas()
def fit(objective: Batched, values: starts.Given) -> Fit:
    guide = ArrayGuide(objective)
    start = starts.for_arrays(objective, values, zeros=guide.convex)
    if guide.why_no_minimum:
        theta = last(islice(guide.steps_from(start), _STEPS_TO_A_BOUNDARY), start)
        reason = guide.why_no_minimum
        return Fit(objective, theta, objective.cost(theta), "no minimum", "L-BFGS", reason=reason)
    theta = last(guide.steps_from(start), start)
    if not guide.at_minimum(theta):
        reason = existence.bottomless(objective, start, theta)
        if reason:
            return Fit(objective, start, objective.cost(start), "no minimum", guide.method, reason=reason)
        reason = undefined.missing_link(objective.spec) or _why_unfinished(guide)
        return Fit(objective, theta, objective.cost(theta), "unfinished", guide.method, reason=reason)
    centred, point, unique = guide.centred, guide.own(theta), None
    if guide.convex and guide.verdict.strict:
        unique = True
    elif guide.convex and guide.has_idle_direction(theta):
        unique, idle = False, idle_part(centred.objective, point, theta)
        matters = np.abs(idle).max() > DIGITS * np.abs(theta).max()
        if matters and not judge_arrays(centred.objective, point - idle, densely=True).doubt:
            point = point - idle
    theta, cost = centred.original(point), centred.objective.cost(point)
    return Fit(objective, theta, cost, "converged", guide.method, unique, guide.convex)
