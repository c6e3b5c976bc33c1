"""`fit`: proposes points by the methods that suit the cost, and reports what the judge says of them."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from derive.convexity import proved_convex
from derive.fitting import arrays, direct, existence, in_turn, starts, undefined
from derive.fitting.judge import Verdict, judge
from derive.fitting.result import Fit
from derive.fitting.uniqueness import is_unique
from derive.kernels.batched import Batched
from derive.kernels.collapsed import Collapsed
from derive.kernels.rebased import well_conditioned
from derive.kernels.summed import Summed, quietly
from numeric.blocks import serial_blas
from numeric.data import Array
from numeric.downhill import downhill, method_name, patience
from numeric.newton import borrowed_steps, last, newton_steps
from numeric.survey import survey

_SAMPLE = 20_000
"""A search runs on this many rows. Its last steps are taken on all of them."""
_WORK = 1e8
"""About how many multiplications one least-squares search may take."""
_FEW_PARAMETERS = 12
"""With more, a second or third search takes too long."""
_STEPS_AFTER_A_SEARCH = 40
"""Newton's, with many parameters. Near a minimum they settle in under 20, and elsewhere they only drift."""
_MOST_RESTARTS = 4
"""From lower points that the judge comes upon."""
_SAME_COST = 1e-9
"""Two costs that differ by a smaller share belong to equally good minima."""


class _Proposal(NamedTuple):
    verdict: Verdict
    method: str


def _quadratic(objective: Collapsed) -> Fit:
    found = direct.solve(objective)
    if found.unique is None:
        return Fit(
            objective, found.theta, found.cost, "no minimum", found.method, reason=existence.BOTTOMLESS
        )
    doubt = judge(objective, found.theta).doubt
    if doubt:
        return Fit(objective, found.theta, found.cost, "unfinished", found.method, reason=doubt)
    return Fit(
        objective, found.theta, found.cost, "converged", found.method, found.unique, True, "", found.relations
    )


def _from_sample(objective: Summed, theta: Array, convex: bool) -> tuple[Array, bool]:
    """A point that a sample of the data leads to, and whether steps on all of it have refined that."""
    sample = objective.thinned(_SAMPLE)
    if sample is objective:
        return theta, False
    steps = downhill(sample, theta, patience(convex))
    if not objective.kinked:
        steps = islice(steps, 25)  # More would mean that the sample, unlike the whole, has no minimum.
    shape = survey(sample, last(steps, theta))
    if shape.settled and (shape.curvature > 0).all():
        refined = borrowed_steps(objective, shape.theta, shape.scaling)
        return (theta, False) if refined is None else (refined, True)
    if objective.kinked and objective.is_defined(shape.theta):
        return shape.theta, False
    return theta, False


def _finish(objective: Summed, theta: Array, convex: bool, newton: int) -> Verdict:
    """Goes downhill from θ, and on from any lower point that the judge comes upon."""
    theta, refined = _from_sample(objective, theta, convex)
    if refined:
        verdict = judge(objective, theta)
        if not verdict.doubt:
            return verdict
    for _ in range(_MOST_RESTARTS):
        theta = last(downhill(objective, theta, newton), theta)
        verdict = judge(objective, theta)
        if verdict.lower is None:
            break
        theta = verdict.lower
    return verdict


def _proposals(objective: Summed, start: Array, convex: bool) -> Iterator[_Proposal]:
    local = method_name(objective)
    if convex or not objective.least_squares:
        yield _Proposal(_finish(objective, start, convex, patience(convex)), local)
        return
    from derive.fitting import curves  # SciPy takes longer to import than many fits take.

    sample, p = objective.thinned(_SAMPLE), len(start)
    effort = int(np.clip(_WORK / (sample.data.m * p**2), 300, 3000))
    searches = [
        lambda: curves.search_all(sample, start, effort),
        lambda: curves.search_all(sample, start, effort, scale=1.0),
        lambda: curves.search_projected(sample, start, effort),
    ]
    newton = patience(convex)
    if p > _FEW_PARAMETERS:
        searches, newton = searches[:1], _STEPS_AFTER_A_SEARCH
    for search in searches:
        theta = search()
        verdict = _finish(objective, theta if objective.is_defined(theta) else start, convex, newton)
        yield _Proposal(verdict, f"trust-region least squares, then {local}")


def _best(proposals: Iterator[_Proposal], opinions: int) -> _Proposal:
    """The lowest, once `opinions` are in and one is a minimum. Two searches may end in two valleys."""
    made = []
    for proposal in proposals:
        made.append(proposal)
        if len(made) >= opinions and not all(one.verdict.doubt for one in made):
            break
    lowest = min(one.verdict.shape.cost for one in made)
    noise = max(one.verdict.shape.noise for one in made)
    as_low = lowest + _SAME_COST * abs(lowest) + noise**2
    # Among those that are as low as any, the first that is a minimum.
    return min(made, key=lambda one: (one.verdict.shape.cost > as_low, bool(one.verdict.doubt)))


@quietly
@serial_blas()
def _iterative(plain: Summed, values: starts.Given) -> Fit:
    convex = proved_convex(plain.code.spec)
    reason = existence.separation(plain)
    if reason:
        start = starts.anywhere(plain, values)
        steps = 0 if plain.quadratic or plain.spec.is_plain else 8  # Far enough to draw the boundary.
        theta = last(islice(newton_steps(plain, start), steps), start)
        method = "the Hessian's directions" if plain.quadratic else "a linear programme"
        return Fit(plain, theta, plain.cost(theta), "no minimum", method, reason=reason)

    start = starts.anywhere(plain, values) if convex else starts.in_best_valley(plain, values)
    objective = well_conditioned(plain)
    scouted = len(values) < len(start)
    proposals = _proposals(objective, objective.own(start), convex)
    verdict, method = _best(proposals, opinions=1 if scouted else 2)
    theta, cost = objective.original(verdict.shape.theta), verdict.shape.cost
    if not verdict.doubt:
        unique = is_unique(objective, verdict) if convex else None
        return Fit(plain, theta, cost, "converged", method, unique, convex)
    near = starts.anywhere(plain, values)
    reason = existence.bottomless(plain, near, theta)
    if reason:
        return Fit(plain, near, plain.cost(near), "no minimum", method, reason=reason)
    reason = undefined.missing_link(plain.spec) or verdict.doubt
    return Fit(plain, theta, cost, "unfinished", method, reason=reason)


def fit(objective: Summed | Batched, start: starts.Start = None) -> Fit:
    values = starts.given(objective, start)
    if objective.spec.outside:
        return in_turn.fit(objective, values, _together)
    return _together(objective, values)


def _together(objective: Summed | Batched, values: starts.Given) -> Fit:
    if isinstance(objective, Batched):
        return arrays.fit(objective, values)
    if isinstance(objective, Collapsed) and objective.quadratic:
        return _quadratic(objective)
    return _iterative(objective, values)
