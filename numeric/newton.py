"""Second-order knowledge of a point: whether it is a minimum, and Newton's way to one."""

from collections.abc import Callable, Iterator
from math import hypot
from typing import NamedTuple

import numpy as np

from numeric.data import Array
from numeric.objective import Objective

_DIGITS = 1e-9
_NOISE = 4e-15
"""The relative change in a cost that rounding can explain."""
_FLAT = 1e-13


class Survey(NamedTuple):
    cost: float
    scaling: Array
    """S in θ = Su, for which the Hessian in u is diagonal with the entries `curvature`."""
    slope: Array
    """The gradient in u. Its squared length is the Newton decrement."""
    curvature: Array
    """−1, 0 or 1 for each direction."""
    settled: bool
    """The Newton step changes no parameter in its first nine digits, or by more than rounding."""

    @property
    def step(self) -> Array:
        return -self.scaling @ self.slope


def _length(objective: Objective, theta: Array) -> float:
    return hypot(*np.linalg.solve(objective.basis, theta))


@np.errstate(all="ignore")
def survey(objective: Objective, theta: Array) -> Survey:
    """No test here depends on the units of the data or the parameters."""
    cost, gradient, hessian = objective.local(theta)
    if not np.isfinite(cost + gradient.sum() + hessian.sum()):
        return Survey(cost, objective.basis, gradient, np.zeros(len(theta)), False)
    size = np.sqrt(np.abs(hessian.diagonal()))
    if not size.all():
        size[size == 0] = size.max() or abs(cost) ** 0.5 / (_length(objective, theta) or 1) or 1
    values, vectors = np.linalg.eigh(np.nan_to_num(hessian / size / size[:, None]))
    bent = np.abs(values) > _FLAT * max(1, values[-1])
    turn = vectors / size[:, None] / np.sqrt(np.where(bent, np.abs(values), 1))
    scaling, slope = objective.basis @ turn, gradient @ turn
    spread = np.sqrt(np.vecdot(scaling, scaling))
    reach = np.abs(np.linalg.solve(objective.basis, np.diag(theta)) * size[:, None]).sum()
    rounding = _FLAT * (reach + abs(cost) ** 0.5) * spread
    settled = (np.abs(scaling @ slope) <= _DIGITS * np.abs(theta) + rounding).all()
    return Survey(cost, scaling, slope, np.sign(values) * bent, bool(settled))


@np.errstate(all="ignore")
def line_search(
    objective: Objective, theta: Array, cost: float, direction: Array, drop: float, alpha: float = 1.0
) -> tuple[float, float, Array] | None:
    """A step length that lowers the cost enough, with the cost and gradient there.

    `drop` is the cost's rate of fall along `direction`. When the fall is too small to show in
    the cost, a step is accepted if it flattens the slope.
    """
    best = None
    for _ in range(200):
        moved = theta + alpha * direction
        if not drop > 0 or np.array_equal(moved, theta):
            break
        new, gradient = objective.evaluate(moved)
        slope = float(gradient @ direction)
        hidden = (
            alpha * drop < 1e-11 * abs(cost) and new <= cost + 1e-11 * abs(cost) and abs(slope) < 0.9 * drop
        )
        if np.isfinite(new + slope) and (new < (best[1] if best else cost - 1e-4 * alpha * drop) or hidden):
            best = alpha, new, gradient
            if slope > -0.9 * drop or not 1 <= alpha < 1e12:
                break
            alpha *= 4
        elif best:
            break
        else:
            alpha /= 2 if alpha > 1e-3 else 64
    return best


def _walks(objective: Objective, theta: Array, found: Survey) -> Iterator[Iterator[Array]]:
    length = _length(objective, theta) or 1
    axes = [
        axis * length / _length(objective, axis) for axis in (found.scaling / np.abs(found.scaling).max(0)).T
    ]
    level = [axis for axis, bend in zip(axes, found.curvature, strict=True) if bend <= 0]
    mixed = (
        np.random.default_rng(0).normal(size=(8 * (len(level) > 1), len(level))) @ np.array(level)
        if level
        else []
    )
    for axis in (*axes, *mixed):
        for sign in (1, -1):
            yield (theta + sign * axis * 4.0**k for k in range(-9, 3))
    for axis in np.diag(theta):
        yield (theta - axis * (1 - 0.9**k) for k in (1e-4, 1e-2, *np.geomspace(1, 100, 12)))


@np.errstate(all="ignore")
def lower_nearby(objective: Objective, theta: Array, found: Survey) -> Array | None:
    """A lower point that is reached without climbing: the way off a saddle or a plateau."""
    noise = 1e-10 * abs(found.cost) + _NOISE**2
    for walk in _walks(objective, theta, found):
        best, lowest = None, found.cost - noise
        for point in walk:
            cost = objective.cost(point)
            if cost < lowest:
                best, lowest = point, cost
            elif best is not None or not cost <= found.cost + noise:
                break
        if best is not None:
            return best
    return None


def is_minimum(objective: Objective, theta: Array, found: Survey, convex: Callable[[], bool]) -> bool:
    if not found.settled or (found.curvature < 0).any():
        return False
    if objective.quadratic:
        return True
    # Where the cost has all but stopped changing, rounding would excuse any step.
    if _length(objective, found.step) > 1e-6 * (_length(objective, theta) + 1):
        return False
    return convex() or lower_nearby(objective, theta, found) is None


@np.errstate(all="ignore")
def borrowed_steps(objective: Objective, theta: Array, scaling: Array) -> Array:
    """Newton steps with a sample's Hessian. Each needs only a gradient, and gains a digit or so."""
    best, least = theta, np.inf
    while True:
        slope = objective.evaluate(theta)[1] @ scaling
        if not slope @ slope < least / 16:
            return best
        best, least, step = theta, float(slope @ slope), scaling @ slope
        theta = theta - step
        if (np.abs(step) <= 4 * _DIGITS * np.abs(theta)).all():
            return theta


@np.errstate(all="ignore")
def newton(objective: Objective, theta: Array, steps: int = 100, enough: float = 0) -> tuple[Array, Survey]:
    """Damped Newton steps, until the point is settled or the decrement is below `enough`."""
    found = survey(objective, theta)
    for _ in range(steps):
        decrement = float(found.slope @ found.slope)
        if found.settled or decrement <= enough:
            break
        # Near a minimum the full step is taken, and one pass over the data both tests it and plans the next.
        after = survey(objective, moved := theta + found.step)
        if not (
            -np.inf < after.cost <= found.cost + 1e-11 * abs(found.cost)
            and after.slope @ after.slope < decrement / 4
        ):
            if not (searched := line_search(objective, theta, found.cost, found.step, decrement)):
                break
            moved = theta + searched[0] * found.step
            after = after if searched[0] == 1 else survey(objective, moved)
        theta, found = moved, after
    return (theta + found.step if found.settled else theta), found
