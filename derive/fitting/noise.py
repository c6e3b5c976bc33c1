"""The parameters outside the model, such as the size of the noise, for given values of the model's own."""

from dataclasses import replace

import numpy as np

from derive.kernels.batched import Batched
from derive.kernels.bind import bind
from derive.kernels.summed import Summed, quietly
from numeric.data import Array
from numeric.objective import Objective
from numeric.survey import ROUNDING

NO_NOISE = (
    "the model fits the data exactly, so the cost falls without bound as the noise shrinks to 0.\n"
    "  Give the noise a fixed size, as a constant."
)
_SIZES = 10.0 ** np.arange(-60, 61)
"""Wide enough for a variance, or its reciprocal, in any units."""
_VALUES = np.r_[_SIZES, 0, -_SIZES]
"""Of two that cost the same, the first is taken: σ rather than −σ."""
_SAMPLE = 2000
_ROUNDS = 3
"""Of one parameter after another. Newton's method on them all does the rest."""
_NUDGE = 1e-6
"""As a share of y: noise that is far above rounding."""


def places(objective: Summed | Batched) -> list[int]:
    """In θ."""
    return [objective.layout.places[name].start for name in objective.spec.outside]


def _cheapest(objective: Objective, points: Array) -> Array:
    costs = objective.costs(points)
    return points[np.argmin(np.where(np.isfinite(costs), costs, np.inf))]


def _with(theta: Array, at: list[int], values: Array) -> Array:
    """A copy of θ for each value, which it has in all these places."""
    points = np.tile(theta, (len(values), 1))
    points[:, at] = values[:, None]
    return points


def _where_level(objective: Objective, theta: Array, k: int) -> Array:
    """With entry k moved, by up to a factor of 10, to where the cost turns from falling to rising."""
    from scipy.optimize import brentq  # SciPy takes longer to import than many fits take.

    def slope(value: float) -> float:
        return float(objective.evaluate(_with(theta, [k], np.array([value]))[0])[1][k])

    low, high = sorted((theta[k] / 10, theta[k] * 10))
    if not slope(low) < 0 < slope(high):
        return theta
    root = brentq(slope, low, high, xtol=np.finfo(float).tiny, disp=False)
    return _with(theta, [k], np.array([root]))[0]


@quietly
def best_for(objective: Summed | Batched, theta: Array, free: list[int]) -> Array:
    """θ with the `free` entries at the best values that a search through all sizes finds."""
    if not free:
        return theta
    sample = objective if objective.data.m <= _SAMPLE else objective.on(objective.data.sample(_SAMPLE))
    cleared = _with(theta, free, np.zeros(1))[0]
    # In s0 + s1·x, with x of both signs, only s0 alone may do.
    groups = [free, *([k] for k in free)] if free[1:] else [free]
    theta = _cheapest(sample, np.concatenate([_with(cleared, group, _VALUES) for group in groups]))
    for k in free * _ROUNDS if free[1:] else []:
        theta = _cheapest(sample, _with(theta, [k], np.r_[theta[k], _VALUES]))
        theta = _cheapest(sample, np.array([theta, _where_level(sample, theta, k)]))
    return theta if free[1:] else _where_level(objective, theta, free[0])


@quietly
def vanishes(objective: Summed | Batched, theta: Array) -> bool:
    """Whether the model fits exactly, and the cost then follows the noise down as log σ does."""
    data = objective.data
    size = np.abs(data.y).max() or 1.0
    if isinstance(objective, Batched):
        predictions = objective.values(objective.spec.model.output, theta)
    else:
        predictions = objective.linearised(theta[None])[0][0]
    if objective.spec.domain.values or not np.abs(predictions - data.y).max() <= 10 * ROUNDING * size:
        return False
    noisy = bind(objective.spec, replace(data, y=data.y + _NUDGE * size))
    exact_cost, noisy_cost = (one.cost(best_for(one, theta, places(one))) for one in (objective, noisy))
    return exact_cost < noisy_cost - 1  # A logarithm falls by a dozen, and a cost with a floor by about 0.
