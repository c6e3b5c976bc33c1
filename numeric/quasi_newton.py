"""The way down for arrays: L-BFGS, then Newton's steps by conjugate gradients for the last digits.

Where the cost has corners at 0, as the lasso's does, each step stays in one orthant. An entry that
would change sign stops at exactly 0 (Andrew and Gao's OWL-QN).
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.linalg import LinAlgError, norm

from numeric import conjugate
from numeric.data import Array
from numeric.newton import Step, last, line_search
from numeric.scaled import ArrayObjective, Point, Scaled
from numeric.survey import DIGITS

_PLAIN_STEPS = 300
"""A network starts with so many. L-BFGS alone fits quirks early, and predicts new examples worse."""
_GROWTH = 1.1
"""Of a plain step, from one to the next. About one in seven then has to be halved."""
_MEMORY = 10
"""The steps that L-BFGS learns the curvature from. It is the usual number."""
_NO_GAIN = 1e-9
"""L-BFGS hands over once that many steps bring only this share of the fall so far."""
_MOST_NEWTON_STEPS = 30
"""Near a minimum a handful is enough. More would only run along a tail."""
_MOST_DENSE_STEPS = 60
"""Twice as many, since a step with an old Hessian gains less."""
_DAMPING = 1e-10
"""Of the largest curvature: far above rounding, and below what a model with a sound minimum has."""
_FAST = 6
"""A step that leaves so small a part of the slope costs less than a new Hessian would."""
_THINNING, _EXAMPLES_PER_ENTRY = 16, 20
"""A sample has one example in 16, so its passes cost little. With under 20 an entry, it would mislead."""
_MOST_ROUGH_STEPS = 6
"""A sample's minimum is only near the true one, if it has one at all."""
_WILD = 1000
"""A last step so many times the parameters' size is fitting the rounding in dependent features."""


class _Orthant:
    """The cost as a line search from one point sees it."""

    def __init__(self, scaled: Scaled, here: Point, cornered: Array) -> None:
        self.scaled = scaled
        sides = np.where(here.u == 0, -np.sign(here.slope), np.sign(here.u))  # From 0, the way downhill.
        self.signs = np.where(cornered > 0, sides, 0)
        """The side of 0 that each entry must keep to, or 0 if it has no corner there."""

    def inside(self, u: Array) -> Array:
        return np.where(u * self.signs < 0, 0, u)

    def evaluate(self, u: Array) -> tuple[float, Array]:
        there = self.scaled.at(self.inside(u))
        return there.cost, there.slope


def _first_rate(here: Point) -> float:
    """It aims to take a tenth off the cost, which is cautious in any units."""
    return float(0.1 * abs(here.cost) / (here.slope @ here.slope)) or 1.0


def _direction(here: Point, history: Iterable[tuple[Array, Array]]) -> Array:
    """−H⁻¹∇J in the free entries, for an H that explains how the gradient changed over each past step.

    Nocedal's two loops.
    """
    if not here.free.all():
        history = ((step * here.free, change * here.free) for step, change in history)
    pairs = [(step, change, curvature) for step, change in history if (curvature := step @ change) > 0]
    direction = -here.slope
    if not pairs:
        return direction * _first_rate(here)
    shares = []
    for step, change, curvature in reversed(pairs):
        shares.append(step @ direction / curvature)
        direction = direction - shares[-1] * change
    _, change, curvature = pairs[-1]
    direction = direction * curvature / (change @ change)
    for (step, change, curvature), share in zip(pairs, reversed(shares), strict=True):
        direction = direction + (share - change @ direction / curvature) * step
    return direction


class _Search:
    def __init__(self, objective: ArrayObjective, theta: Array, passes: int) -> None:
        self.scaled, self.most = Scaled(objective), passes
        self.here = self.scaled.at(self.scaled.own(theta))
        self.corners = self.scaled.corners(np.zeros(len(theta)))
        self.has_settled = False
        self.inverse: Callable[[Array], Array] | None = None
        """Of the last whole Hessian, if there has been one."""

    @property
    def passes_left(self) -> int:
        return max(0, self.most - self.scaled.passes)

    def move(self, direction: Array) -> Step | None:
        """Goes along the direction, if that leads down."""
        here, orthant = self.here, _Orthant(self.scaled, self.here, self.corners)
        direction = np.where(here.u == 0, orthant.inside(direction), direction)
        found = line_search(orthant, here.u, here.cost, direction, -float(here.slope @ direction))
        if found is None:
            return None
        self.here = self.scaled.at(orthant.inside(found.theta))
        return found._replace(theta=self.scaled.original(self.here.u))

    def smooth_gradient(self, point: Point) -> Array:
        """Less the jumps at the corners, which say nothing of the curvature."""
        return point.gradient - self.corners * np.sign(point.u)

    def gradient_steps(self) -> Iterator[Step]:
        """Each line search starts from a little more than the step that the last one took."""
        rate = _first_rate(self.here)
        while self.passes_left:
            step = self.move(-rate * self.here.slope)
            if step is None:
                return
            yield step._replace(alpha=rate * step.alpha)
            rate *= step.alpha * _GROWTH

    def quasi_newton_steps(self) -> Iterator[Step]:
        history: deque[tuple[Array, Array]] = deque(maxlen=_MEMORY)
        costs = [self.here.cost]
        while self.passes_left:
            before = self.here
            step = self.move(_direction(before, history))
            if step is None:
                if not history:
                    return
                history.clear()  # What was learnt misleads, as it may beside a kink.
                continue
            yield step
            history.append(
                (self.here.u - before.u, self.smooth_gradient(self.here) - self.smooth_gradient(before))
            )
            costs.append(step.cost)
            if len(costs) > _MEMORY and costs[-1 - _MEMORY] - step.cost <= _NO_GAIN * (costs[0] - step.cost):
                return

    def from_sample(self) -> Iterator[Step]:
        """To the minimum on a few of many examples, which is near that on all."""
        objective = self.scaled.objective
        count = objective.data.m // _THINNING
        if count < _EXAMPLES_PER_ENTRY * len(self.here.u):
            return
        sample, theta = objective.on(objective.data.sample(count)), self.scaled.original(self.here.u)
        assert isinstance(sample, ArrayObjective)
        search = _Search(sample, theta, self.passes_left)  # It keeps this one's scaling.
        end = last(islice(search.dense_newton_steps(), _MOST_ROUGH_STEPS), theta)
        step = self.move(self.scaled.own(end) - self.here.u)
        self.inverse = search.inverse
        if step:
            yield step

    def _inverse_hessian(self) -> Callable[[Array], Array]:
        """(H + λ)⁻¹ − λ(H + λ)⁻² for a tiny λ. That is H⁻¹ where the cost curves, and 0 where it is level."""
        from scipy.linalg import cho_factor, cho_solve

        scaled = self.scaled
        hessian = scaled.objective.hessian(scaled.original(self.here.u))
        hessian = scaled.transposed @ (scaled.transposed @ hessian).T
        damping = _DAMPING * hessian.diagonal().max()
        factors = cho_factor(hessian + damping * np.eye(len(hessian)))

        def inverse(slope: Array) -> Array:
            damped = cho_solve(factors, slope, check_finite=False)
            return damped - damping * cho_solve(factors, damped, check_finite=False)

        return inverse

    def dense_newton_steps(self) -> Iterator[Step]:
        """For a convex cost. A Hessian serves for as long as each step with it gains most of a digit."""
        first, before, noise = float(norm(self.here.slope)), np.inf, 0.0
        for _ in range(_MOST_DENSE_STEPS):
            slope = float(norm(self.here.slope))
            if not noise and slope <= DIGITS * first:  # By now θ has the size that it will keep.
                noise = conjugate.slope_noise(self.scaled, self.here)
            if slope <= noise / 10:
                self.has_settled = True
                return
            if self.inverse is None or slope > before / _FAST:
                try:
                    self.inverse = self._inverse_hessian()
                except (LinAlgError, ValueError):
                    return
            step = self.move(-self.inverse(self.here.slope))
            if step is None:
                return
            yield step
            before = slope

    def newton_steps(self, convex: bool) -> Iterator[Step]:
        for _ in range(_MOST_NEWTON_STEPS):
            slope = float(norm(self.here.slope))
            noise = conjugate.slope_noise(self.scaled, self.here)
            if not self.passes_left or not slope > noise / 10:
                return
            # Three digits a step: the Hessian is out of date before more would pay.
            tolerance = max(slope / 1000, noise / 20)
            found = conjugate.solve(
                self.scaled, self.here, -self.here.slope, tolerance, self.passes_left // 2
            )
            if norm(found.solution) > _WILD * norm(self.here.u):
                return
            step = self.move(found.solution)
            if step is None:
                return
            yield step
            # Near a minimum the slope falls much faster than this. On a tail it falls to 1/e.
            is_converging = norm(self.here.slope) < slope / 4
            if not is_converging and (slope < noise or not convex):
                return


def cheap_steps(objective: ArrayObjective, theta: Array, passes: int, convex: bool) -> Iterator[Step]:
    """Steps toward a minimum, until no more can be gained, or about so many passes over the data are made."""
    search = _Search(objective, theta, passes)
    if convex and objective.has_cheap_hessian:
        yield from search.from_sample()
        yield from search.dense_newton_steps()
        if search.has_settled:
            return
    if not convex:
        yield from islice(search.gradient_steps(), min(_PLAIN_STEPS, passes // 4))
    yield from search.quasi_newton_steps()
    yield from search.newton_steps(convex)
