"""Newton's step and the tests of a minimum, from products with the Hessian alone."""

from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from numeric.data import Array
from numeric.evidence import COST_DIGITS, cost_tolerance, gradient_rounding
from numeric.scaled import Point, Scaled
from numeric.survey import DIGITS, ROUNDING

_FAR_ABOVE_NOISE = 1e6
"""The noise is that of the parameters' 14th digit, so a slope this much larger is off in their 8th."""
_NO_PART = 1e-3
"""A random vector has a part of about 1 in every direction. One this small is the solver's error."""
_DISTANCES, _FAR_DISTANCES = np.geomspace(1e-6, 1e3, 10), np.array([1, 1e3])
"""Of a walk along a level direction, in multiples of the parameters' own size."""
_STILL_LEVEL, _EXACTLY_LEVEL = 1e-6, 1e-20
"""Shares of what the cost rises by on a walk as long in a random direction."""


class Solved(NamedTuple):
    solution: Array
    reached: bool
    """False if the products ran out, or a direction did not curve up."""


def solve(scaled: Scaled, point: Point, right: Array, tolerance: float, most: int) -> Solved:
    """Hd = right by conjugate gradients, in at most `most` products.

    SciPy's go on where the curvature is negative, and here that is the finding that matters.
    """
    solution, residual, direction = np.zeros(len(right)), right, right
    for _ in range(most):
        size = residual @ residual
        if size**0.5 <= tolerance:
            return Solved(solution, True)
        product = scaled.hessian_times(point, direction)
        curvature = direction @ product
        if not 0 < curvature < np.inf:
            break
        solution = solution + size / curvature * direction
        residual = residual - size / curvature * product
        direction = residual + residual @ residual / size * direction
    return Solved(solution, False)


def slope_noise(scaled: Scaled, point: Point) -> float:
    """The length of a slope that rounding could explain: in the parameters' last digits, and in the sum."""
    objective, theta = scaled.objective, scaled.original(point.u)
    signs = np.random.default_rng(0).choice([-1, 1], len(theta))
    change = objective.evaluate(theta * (1 + ROUNDING / 10 * signs))[1] - objective.evaluate(theta)[1]
    in_the_sum = abs(scaled.transposed) @ gradient_rounding(objective, theta)
    noise = norm((scaled.transposed @ change) * point.free) + 10 * norm(in_the_sum * point.free)
    if objective.kinked:  # A nudge across a kink changes the slope by far more, and that is no rounding.
        return float(min(noise, DIGITS * (abs(point.cost) ** 0.5 + norm(point.u))))
    return float(noise)


def is_stationary(scaled: Scaled, point: Point, noise: float, most: int) -> bool:
    """Whether Newton's step is negligible, and the slope is 0 where it ends, as the Hessian says."""
    if not norm(point.slope) <= _FAR_ABOVE_NOISE * noise:  # This spares the products.
        return False
    step, reached = solve(scaled, point, -point.slope, noise, most)
    if not reached or not np.abs(step).max() <= DIGITS * np.abs(point.u).max():
        return False
    return bool(norm(scaled.at(point.u + step).slope) <= 4 * noise)


def newton_gains(scaled: Scaled, point: Point, noise: float, most: int) -> bool:
    """Whether a slope below the noise still leads down. It can, where the cost curves little."""
    step = solve(scaled, point, -point.slope, noise / 1000, most).solution
    return scaled.cost(point.u + step) < point.cost - cost_tolerance(
        scaled.objective, scaled.original(point.u)
    )


def level_part(scaled: Scaled, point: Point, vector: Array, noise: float, most: int) -> Array | None:
    """The part v₀ of a vector v that the Hessian sends to 0. None if that was not found.

    Conjugate gradients solve Hd = Hv with d = v − v₀. For a random v they meet every eigenvalue, so
    they get there only if none is negative.
    """
    vector = vector * point.free
    product = scaled.hessian_times(point, vector)
    # A tail whose slope is lost in the noise has about as little curvature, and must count as level.
    faint = 100 * noise / (np.abs(point.u).max() or 1) * np.abs(vector).max()
    solution, reached = solve(scaled, point, product, max(faint, ROUNDING * float(norm(product))), most)
    return vector - solution if reached else None


def _random(point: Point) -> Array:
    return np.random.default_rng(0).normal(size=len(point.u))


def level_direction(scaled: Scaled, point: Point, noise: float, most: int) -> Array | None:
    """A random one; or zeros, if the Hessian is positive definite. None if neither was shown."""
    part = level_part(scaled, point, _random(point), noise, most)
    return part if part is None or norm(part) > _NO_PART else np.zeros(len(part))


def curves_up_both_ways(scaled: Scaled, point: Point) -> bool:
    """Whether the Hessian is the same on both sides of the point. At a kink, each side has its own."""
    direction = _random(point) * point.free
    nudge = DIGITS * np.abs(point.u).max() * direction
    ahead, behind = (scaled.hessian_times(point._replace(u=point.u + s * nudge), direction) for s in (1, -1))
    return bool(norm(ahead - behind) <= DIGITS**0.5 * norm(ahead))


def stays_level(scaled: Scaled, point: Point, direction: Array, convex: bool, exactly: bool = False) -> bool:
    """Whether the cost neither falls nor rises far out, both ways. On a tail, it rises on the way back."""
    share = _EXACTLY_LEVEL if exactly else _STILL_LEVEL
    at_zero = np.nan_to_num(scaled.cost(0 * point.u), posinf=0, neginf=0)
    negligible = COST_DIGITS * abs(point.cost) + _EXACTLY_LEVEL * abs(at_zero)  # The cost itself may be 0.
    distances = _FAR_DISTANCES if convex else _DISTANCES  # A convex cost has no bumps to step over.
    for distance in np.concatenate([distances, -distances]) * (norm(point.u) or 1):
        there = point.u + distance * direction
        rise = scaled.cost(there) - point.cost
        if abs(rise) <= negligible:
            continue
        usual = np.nan_to_num(abs(scaled.cost(point.u + distance * _random(point)) - point.cost), posinf=0)
        tolerance = cost_tolerance(scaled.objective, scaled.original(there))
        if not -tolerance - _EXACTLY_LEVEL * usual <= rise <= tolerance + share * usual:
            return False
    return True


def is_idle(scaled: Scaled, point: Point, level: Array, noise: float, most: int, convex: bool) -> bool:
    """Whether the cost stays exactly as it is along a level direction, the solver's error aside."""
    if stays_level(scaled, point, level, convex, exactly=True):
        return True
    refined = level_part(scaled, point, level, noise / 1000, most)
    if refined is None or norm(refined - level) > _NO_PART:  # Some of it was a faint curvature, not an error.
        return False
    return stays_level(scaled, point, refined, convex, exactly=True)
