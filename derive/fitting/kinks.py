"""Costs with kinks: round the kinks off by ε, minimise, and shrink ε until it no longer matters."""

import numpy as np

from derive.fitting.result import Fit
from derive.kernels.bind import bind
from derive.kernels.collapsed import Collapsed
from derive.kernels.smoothing import smoothed
from derive.kernels.summed import Summed, quietly
from numeric.blocks import serial_blas
from numeric.data import Array
from numeric.newton import lower_nearby, newton, survey

_GAP = 1e-10
"""The smoothed cost and the true one end this close, relative to their size."""


def _tighten(
    objective: Summed, smooth: Summed, theta: Array, epsilon: float, convex: bool
) -> tuple[Array, bool]:
    best, lowest = theta, objective.cost(theta)
    floor, last = 1e-15 * abs(lowest), theta
    for stage in range(40):
        smooth.epsilon = epsilon / 8**stage
        # The minimum moves almost linearly in ε, so the last two stages predict the next.
        guess = theta + (theta - last) / 8
        last, theta = theta, guess if stage > 1 and smooth.cost(guess) < smooth.cost(theta) else theta
        excess = abs(smooth.cost(theta) - objective.cost(theta))
        theta, found = newton(smooth, theta, 100 if convex else 40, 1e-4 * excess / objective.data.m)
        cost, gradient = objective.evaluate(theta)
        gain = lowest - cost
        if gain > 0:
            best, lowest = theta, cost
        if convex and not gradient.any():
            return theta, True
        close = _GAP * abs(cost) + floor
        if abs(found.cost - cost) <= close and abs(gain) <= 10 * close:
            return best, found.settled or float(found.slope @ found.slope) <= close
    return best, False


def _simplest(objective: Summed, theta: Array) -> Array:
    """Where it costs nothing, shrinks the parameters and puts exact zeros for the lasso's."""
    cost = objective.cost(theta)
    for _ in range(60):
        if not theta.any() or not objective.cost(theta / 2) <= cost:
            break
        theta = theta / 2
    for k in range(len(theta)):
        trial = theta * (np.arange(len(theta)) != k)
        if objective.cost(trial) <= cost + 1e-15 * abs(cost):
            theta = trial
    return theta


def _is_unique(objective: Summed, theta: Array) -> bool | None:
    """For a convex cost: it is enough to be strictly convex, or to curve alike on all sides."""
    live = objective.whitening[1] > 0
    if not live.all() and objective.code.penalty == 0:
        return False
    if live.all() and isinstance(objective, Collapsed):
        return True
    found = survey(objective, theta)
    if not (found.settled and (found.curvature > 0).all()):
        return None
    nudges = 1e-4 * abs(found.cost) ** 0.5 * np.concatenate([found.scaling.T, -found.scaling.T])
    alike = all((survey(objective, theta + nudge).curvature > 0).all() for nudge in nudges)
    return True if alike and found.cost else None


@quietly
@serial_blas()
def solve(objective: Summed, starts: list[Array], convex: bool, rounding: float | None = None) -> Fit:
    """`rounding` is the first ε, as a share of the size of y."""
    smooth = bind(smoothed(objective.code.spec), objective.data)
    epsilon = (float(np.abs(objective.data.y).mean()) or 1.0) * (rounding or (1 if convex else 0.03))
    few, theta = smooth.thinned(5000), starts[0]
    if len(starts) > 1 or few is not smooth:
        few.epsilon = epsilon
        reached = np.array([newton(few, start, 30)[0] for start in starts])
        theta = min([theta, reached[np.argsort(few.costs(reached), kind="stable")[0]]], key=objective.cost)
    theta, done = _tighten(objective, smooth, theta, epsilon, convex)
    for _ in range(0 if convex else 4):
        if (lower := lower_nearby(objective, theta, survey(smooth, theta))) is None:
            break
        theta, done = _tighten(objective, smooth, lower, epsilon * 1e-4, convex)
    else:
        done = done and convex
    if convex and done:
        polished, found = newton(objective, theta, 3)  # The minimum may lie on a smooth piece.
        theta = _simplest(objective, polished if found.settled else theta)
    method = "Newton's method on the smoothed cost, with the smoothing taken to zero"
    unique = _is_unique(objective, theta) if convex and done else None
    return Fit(
        objective,
        theta,
        objective.cost(theta),
        "converged" if done else "unfinished",
        method,
        unique,
        convex and done,
    )
