"""Chooses the method and the start for a fit or a descent."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from derive.convexity import proved_convex
from derive.fitting import direct, existence, kinks, starts
from derive.fitting.judge import Judge
from derive.fitting.result import Fit
from derive.kernels.collapsed import Collapsed
from derive.kernels.summed import Summed
from numeric import descent
from numeric.blocks import serial_blas
from numeric.newton import newton, survey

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


def descend(
    objective: Summed,
    start: starts.Start,
    settings: descent.Settings,
    progress: descent.Progress | None = None,
) -> descent.Run:
    values, judge = starts.given(objective, start), Judge(objective)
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
