"""Chooses the method for a fit, and judges where a descent has got to."""

from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property

import numpy as np

from derive.convexity import proved_convex
from derive.fitting import direct, existence, kinks, starts
from derive.fitting.result import Fit
from derive.kernels.collapsed import Collapsed
from derive.kernels.summed import Summed
from numeric import descent
from numeric.blocks import serial_blas
from numeric.data import Array
from numeric.newton import is_minimum, newton, survey

_STARTS = 12
_BOTTOMLESS, _FAR = 1e30, 1e6


def fit(objective: Summed, start: starts.Start = None) -> Fit:
    values = starts.given(objective, start)
    if isinstance(objective, Collapsed) and objective.quadratic:
        return direct.solve(objective)
    convex = proved_convex(objective.code.spec)
    if reason := existence.why_no_minimum(objective):
        theta = newton(objective, starts.choose(objective, values)[0], 8)[0]
        return Fit(objective, theta, objective.cost(theta), "no minimum", "a linear programme", reason=reason)
    points = starts.choose(objective, values, 1 if convex else _STARTS)
    if objective.kinked:
        found = kinks.solve(objective, points, convex)
    else:
        from derive.fitting import smooth  # SciPy takes longer to import than a direct solution takes.

        found = smooth.solve(objective, points, convex)
    if found.cost < 0 and found.cost < -_BOTTOMLESS * (1 + abs(objective.cost(points[0]))):
        cost = objective.cost(points[0])
        return Fit(objective, points[0], cost, "no minimum", found.method, reason=direct.BOTTOMLESS)
    # Far enough out, a cost that is still falling looks level.
    drifted = not convex and np.abs(found.theta).max() > _FAR * (1 + np.abs(points).max())
    if found.status == "unfinished" or (drifted and not survey(objective, found.theta).curvature.all()):
        advice = "Try another start with --start, or a small penalty if parameters are drifting off."
        return replace(found, status="unfinished", reason=f"no minimum was reached.\n  {advice}")
    return found


class _Judge:
    def __init__(self, objective: Summed) -> None:
        self.objective = objective
        self.floor: Fit | None = None
        self.last_cost = np.inf

    @cached_property
    def convex(self) -> bool:
        return self.objective.quadratic or proved_convex(self.objective.code.spec)

    @cached_property
    def solution(self) -> Fit:
        assert isinstance(self.objective, Collapsed)
        return direct.solve(self.objective, precise=False)

    @cached_property
    def _no_minimum(self) -> str:
        if self.objective.quadratic:
            return self.solution.reason
        return existence.why_no_minimum(self.objective)

    def why_no_minimum(self) -> str:
        return self._no_minimum

    def is_flat(self) -> bool:
        if self.objective.quadratic:
            return not self.solution.unique
        return self.objective.code.penalty == 0 and not self.objective.whitening[1].all()

    def at_minimum(self, theta: Array) -> bool:
        objective = self.objective
        if objective.kinked:
            return self._at_floor(theta)
        if isinstance(objective, Collapsed) and objective.quadratic and self.solution.unique:
            return direct.is_close(objective, theta, self.solution.theta)
        return (
            is_minimum(objective, theta, survey(objective, theta), lambda: self.convex)
            and not self._no_minimum
        )

    def _at_floor(self, theta: Array) -> bool:
        """A kink has no slope to test, so the cost is compared with what `fit` reaches from here."""
        cost = self.objective.cost(theta)
        resting, self.last_cost = abs(cost - self.last_cost) <= 1e-7 * abs(cost), cost
        slack = 1e-8 * abs(cost) + 1e-13 * abs(np.nan_to_num(self.objective.cost(0 * theta), posinf=0))
        if not self.floor or (not self.convex and (resting or cost <= self.floor.cost + slack)):
            self.floor = kinks.solve(self.objective, [theta], self.convex, None if self.convex else 1e-6)
        return self.floor.status == "converged" and cost <= self.floor.cost + slack


def descend(
    objective: Summed,
    start: starts.Start,
    settings: descent.Settings,
    progress: descent.Progress | None = None,
) -> descent.Run:
    values, judge = starts.given(objective, start), _Judge(objective)
    if settings.alpha is None:
        theta = starts.choose(objective, values)[0]
        if isinstance(objective, Collapsed) and objective.quadratic and objective.code.penalty == 0:
            objective = judge.objective = objective.anchored(judge.solution.theta, judge.solution.cost)
    elif not starts.is_defined(objective, theta := starts.from_zeros(objective, values)):
        raise starts.undefined(objective, theta)
    with nullcontext() if objective.quadratic else serial_blas():
        run = descent.descend(objective, theta, settings, judge, progress)
    if run.status == "converged" and not judge.convex:
        return replace(run, reason="the parameters are at a local minimum; a lower one may exist.")
    if run.status == "converged" and judge.is_flat():
        return replace(run, reason="the parameters are at a minimum, but on this data it is not unique.")
    return run
