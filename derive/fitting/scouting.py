"""The search for the best valley of a cost that may have many. It only suggests where to start."""

from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np

from derive.fitting import curves, noise
from derive.fitting.guesses import guesses
from derive.kernels.summed import Summed, quietly
from numeric.data import Array, Data
from numeric.downhill import downhill
from numeric.survey import ROUNDING

_GUESS_ROWS, _SCOUT_ROWS = 150, 2000
_WORK = 1_000_000
"""Guesses × examples × parameters in each round."""
_PARENTS, _SCOUTS = 20, 10
_FEW = 8
"""A model with more parameters is a network or the like, which no longer search would get right."""
_EFFORT = 40
"""The steps of a short search: enough to tell valleys apart."""
_SAME_COST = 1e-9


class Lead(NamedTuple):
    start: Array
    end: Array
    """Where a short search from the start ended."""
    cost: float


def _leverage(sample: Summed, thetas: Array) -> Array:
    """How far the predictions move when the parameters change by a share of themselves, for each row.

    A phase of 1,000π fits as well as one of 0, and only this tells them apart.
    """
    jacobians = sample.linearised(thetas)[1]
    return np.nan_to_num(np.abs(jacobians * thetas[..., None]).sum(axis=1).mean(axis=1), nan=np.inf)


def _with_points_between(sample: Summed) -> Summed:
    """Adds made-up examples on the lines between neighbours, so that a curve cannot wiggle unseen there.

    On evenly spaced x, countless frequencies fit alike. This makes the lowest rank first.
    """
    if len(sample.data.inputs) != 1 or sample.data.m < 2:
        return sample
    table = np.array(sample.columns(slice(None)))[:, np.argsort(sample.data.inputs[0])]
    between = table[:, :-1] + 0.382 * np.diff(table)  # The golden section is near no simple fraction.
    between = between[:, ::2]  # Half as many as the real ones, which must still decide.
    x, y = np.hstack([table, between])
    return Summed(sample.code, Data((x,), y))


def _offspring(parents: Array, fresh: Array, groups: list[list[int]], seed: int) -> Array:
    """Copies of the parents, each with one index's parameters drawn afresh or one parameter nudged."""
    generator = np.random.default_rng(seed)
    children = parents[generator.integers(len(parents), size=len(fresh))]
    changed = generator.integers(len(groups), size=len(fresh))
    nudged = generator.random(len(fresh)) < 0.25
    for k, group in enumerate(groups):
        redrawn = np.ix_((changed == k) & ~nudged, group)
        children[redrawn] = fresh[redrawn]
        scaled = np.ix_((changed == k) & nudged, group)
        children[scaled] *= np.exp(0.3 * generator.normal(size=(len(scaled[0]), 1)))
    return children


def _closest_guesses(sample: Summed, given: Mapping[int, float], rounds: int) -> Array:
    """The best of the first, blind guesses, and the best that breeding those gives, by squared error."""
    linear = curves.linear_parameters(sample, given)
    open_places = ([k for k in places if k not in linear and k not in given] for places in sample.code.places)
    groups = [places for places in open_places if places]
    ranker = _with_points_between(sample)
    count = int(np.clip(_WORK / (ranker.data.m * len(sample.names)), 200, 1500)) if groups else 1

    def best(points: Array) -> Array:
        points[:, list(given)] = list(given.values())
        points, residuals = curves.projected(ranker, points, linear)
        errors, order = np.unique((residuals**2).sum(axis=1), return_index=True)
        finite = np.count_nonzero(np.isfinite(errors[: 5 * _PARENTS]))
        errors, points = errors[:finite], points[order[:finite]]
        # Each tenfold of leverage counts as a fifth more error.
        return points[np.argsort(errors * _leverage(ranker, points) ** 0.08, kind="stable")[:_PARENTS]]

    blind = bred = best(guesses(sample, count))
    for seed in range(1, rounds if groups else 0):
        fresh = guesses(sample, count, seed)
        bred = best(np.concatenate([bred, _offspring(bred, fresh, groups, seed) if len(bred) else fresh]))
    return np.unique(np.concatenate([bred[: _SCOUTS // 2], blind[: _SCOUTS // 2]]), axis=0)


def _leaves_a_pattern(sample: Summed, theta: Array) -> bool:
    """Whether neighbouring residuals are far more alike than noise would be, and than rounding."""
    if len(sample.data.inputs) != 1:
        return False
    residuals = (sample.predict(theta, sample.data.inputs) - sample.data.y)[np.argsort(sample.data.inputs[0])]
    if np.mean(residuals**2) < 1e-3 * np.var(sample.data.y):
        return False
    correlation = residuals[1:] @ residuals[:-1] / (residuals @ residuals)
    return not abs(correlation) < 3 / len(residuals) ** 0.5  # Three standard errors.


def _cheapest_guesses(sample: Summed, given: Mapping[int, float]) -> Array:
    """By the cost itself, for a loss that does not just bring ŷ close to y."""
    points = guesses(sample, 300)
    points[:, list(given)] = list(given.values())
    return points[np.argsort(sample.costs(points), kind="stable")[: _SCOUTS // 2]]


def _short_descent(objective: Summed, theta: Array) -> Array:
    most_steps = _EFFORT
    if objective.kinked:
        most_steps += 10 * len(theta)  # Along a kink, a digit takes a few steps for each parameter.
    steps = islice(downhill(objective, theta, patience=_EFFORT), most_steps)
    lowest = min(steps, key=lambda step: step.cost, default=None)
    return theta if lowest is None else lowest.theta


@quietly
def leads(objective: Summed, given: Mapping[int, float], first: list[Array]) -> list[Lead]:
    """Starts that keep the `given` values, the best first. Those in `first` are tried too."""
    sample, scouted = objective.thinned(_GUESS_ROWS), objective.thinned(_SCOUT_ROWS)
    starts = [*first, *_closest_guesses(sample, given, rounds=4)]
    ends = [curves.search_projected(scouted, start, _EFFORT) for start in starts]
    if len(objective.names) <= _FEW and all(_leaves_a_pattern(scouted, end) for end in ends):
        # A narrow peak or a fast wave can slip between the few examples, so look again at more.
        more = list(_closest_guesses(scouted.thinned(1000), given, rounds=20))
        starts += more
        ends += [curves.search_projected(scouted, start, _EFFORT) for start in more]
    if not objective.least_squares:
        ends = [noise.best_for(sample, end, noise.places(sample)) for end in ends]
        closest = np.argsort(scouted.costs(np.array(ends)), kind="stable")[:3]
        others = [*first, *_cheapest_guesses(sample, given)]
        starts, ends = [*others, *(starts[k] for k in closest)], [*others, *(ends[k] for k in closest)]
        ends = [_short_descent(scouted, end) if scouted.is_defined(end) else end for end in ends]

    found = [Lead(start, end, scouted.cost(end)) for start, end in zip(starts, ends, strict=True)]
    found = [lead for lead in found if objective.is_defined(lead.end)]
    if not found:
        return []
    return _ranked(found, scouted)


def _ranked(found: list[Lead], sample: Summed) -> list[Lead]:
    """By cost. Among equals the plainest wins: the least leverage, then a width s rather than −s."""
    ends, costs = np.array([lead.end for lead in found]), np.array([lead.cost for lead in found])
    leverage = _leverage(sample, ends)
    if sample.least_squares:
        # Rounding in the predictions can fit the noise, so each is charged for what its own could gain.
        rounding = ROUNDING * leverage
        costs += rounding * (np.abs(costs) ** 0.5 + rounding)
    least = costs.min()
    costs = np.maximum(costs, least + _SAME_COST * abs(least) + _SAME_COST**2 * np.var(sample.data.y))
    plainness = np.floor(np.log2(leverage / leverage[costs == costs.min()].min()))
    return [found[k] for k in np.lexsort(((ends < 0).sum(axis=1), plainness, costs))]
