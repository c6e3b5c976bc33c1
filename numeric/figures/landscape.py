"""The cost around some descents: where its minimum is, which part to show, and its values there."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from numeric.data import Array
from numeric.errors import InputError
from numeric.figures.marks import drawable, steps
from numeric.figures.panel import ASPECT, point
from numeric.linear import solve
from numeric.newton import last, newton_steps
from numeric.objective import Objective, Vector
from numeric.step import gradient_step
from numeric.survey import snapped, survey

_MOST_ROWS, _MOST_DRAWN = 2000, 2000
_MOST_PARAMETERS = 100
"""Two of so many say little of the cost, and finding the minimum needs a Hessian at each step."""


def lowest(objective: Objective, theta: Array) -> Array | None:
    """The minimum that damped Newton steps settle in from here, if they do."""
    theta = snapped(objective, last(islice(newton_steps(objective, theta), 30), theta))
    found = survey(objective, theta)
    return theta if found.settled and found.curvature.any() and (found.curvature >= 0).all() else None


@np.errstate(all="ignore")
def saddle_between(objective: Objective, first: Array, second: Array) -> Array | None:
    """A pass between two minima, if Newton's method finds one from the highest point of the way across."""
    across = np.linspace(first, second, 41)
    theta = across[np.nan_to_num(objective.costs(across), nan=-np.inf).argmax()]
    for _ in range(30):
        hessian = objective.hessian(theta)
        if not np.isfinite(hessian).all():
            return None
        step = solve(hessian, objective.evaluate(theta)[1])
        theta = theta - step
    curvatures = np.linalg.eigvalsh(hessian)
    has_settled = np.linalg.norm(step) < 1e-9 * np.linalg.norm(second - first)
    return theta if has_settled and curvatures[0] < 0 < curvatures[-1] else None


def outcome(objective: Objective, path: Array) -> Array:
    """The last point of a descent, or its start if it ran away."""
    return path[-1] if objective.cost(path[-1]) <= objective.cost(path[0]) else path[0]


class Landscape:
    """J over the parameters `pair`, the others being held at the minimum, or the best point seen."""

    @np.errstate(all="ignore")
    def __init__(
        self,
        objective: Objective,
        paths: Sequence[Array] = (),
        minimum: Vector | None = None,
        pair: Sequence[int] = (0, 1),
    ) -> None:
        if objective.layout.size > _MOST_PARAMETERS:
            raise InputError(
                f"the cost's landscape is drawn for at most {_MOST_PARAMETERS} parameters, "
                f"and this model has {objective.layout.size:,}."
            )
        self.objective = objective
        self.pair = list(pair)[: len(objective.names)]
        self.names = [objective.names[k] for k in self.pair]
        self.paths = [path[steps(len(path))] for path in map(np.atleast_2d, paths)]
        self.routes = [path[steps(len(path), _MOST_DRAWN)] for path in map(np.atleast_2d, paths)]
        """The same with more of their steps, for a map, which needs no cost at each."""
        ends = [outcome(objective, path) for path in self.paths]
        ends = ends or [np.zeros(len(objective.names)), np.ones(len(objective.names))]
        best = np.array(min(ends, key=lambda end: np.nan_to_num(objective.cost(end), nan=np.inf)), float)
        self.minimum = lowest(objective, best) if minimum is None else np.array(minimum, float)
        self.centre = best if self.minimum is None else self.minimum
        self.floor, self._slope = objective.evaluate(self.centre)

    @cached_property
    def _sample(self) -> tuple[Objective, float, Array]:
        """The cost on fewer examples, and what its value and gradient lack of J's at the centre."""
        if self.objective.data.m <= _MOST_ROWS:
            return self.objective, 0.0, np.zeros_like(self.centre)
        sample = self.objective.on(self.objective.data.sample(_MOST_ROWS))
        cost, slope = sample.evaluate(self.centre)
        return sample, self.floor - cost, self._slope - slope

    @np.errstate(all="ignore")
    def costs(self, thetas: Array) -> Array:
        """J along the last axis, for drawing. It is NaN where undefined or too large to draw."""
        away = thetas - self.centre
        if self.objective.quadratic:
            curved = (away @ self.objective.hessian(self.centre) * away).sum(axis=-1)
            values = self.floor + away @ self._slope + curved / 2
        else:
            sample, cost_error, gradient_error = self._sample
            values = np.apply_along_axis(sample.cost, -1, thetas) + cost_error + away @ gradient_error
        return drawable(values)

    def gradient(self, theta: Array) -> Array:
        """∇J, for drawing."""
        sample, _, gradient_error = self._sample
        return sample.evaluate(theta)[1] + gradient_error

    def lifted(self, points: Array) -> Array:
        """Points of the section as whole parameter vectors."""
        thetas = np.tile(self.centre, (*points.shape[:-1], 1))
        thetas[..., self.pair] = points
        return thetas

    def heights(self, points: Array) -> Array:
        return self.costs(self.lifted(points))

    @cached_property
    def anchors(self) -> Array:
        """What must be in view: each path until it runs away, or else the origin."""
        kept = [self.centre[None]]
        for path in self.paths:
            rises = self.costs(path) - self.floor
            near = rises <= 2 * rises[0]
            near[0] = True
            kept.append(path[near])
        points = np.concatenate(kept)[:, self.pair]
        if np.allclose(points, points[0], rtol=1e-3, atol=1e-9):
            points = np.array([points[0], 0 * points[0]])
        return points

    @cached_property
    def rise(self) -> float:
        """How far above the floor the part of interest goes."""
        rise = np.nan_to_num(self.heights(self.anchors) - self.floor).max()
        size = abs(np.nan_to_num(self.floor))
        if rise > 1e-6 * size:
            return float(rise)
        return float(size or 1.0)  # The paths begin at the floor, so they give no scale.

    def reach(self, direction: Array, rise: float) -> float:
        """The multiple of `direction` at which J has risen by `rise` or ends; infinite if it never does."""

        def below(t: float) -> bool:
            return bool(self.heights(self.centre[self.pair] + t * direction) - self.floor < rise)

        low, high = -40.0, 40.0  # Exponents of 2. Halving this range 17 times gives three digits.
        if below(2**high):
            return np.inf
        for _ in range(17):
            middle = (low + high) / 2
            low, high = (middle, high) if below(2**middle) else (low, middle)
        return 2**low

    def _half_widths(self) -> Array:
        """Of the valley, along each parameter. Where it has no wall, the parameter's own size serves."""
        centre = self.centre[self.pair]
        axes = np.eye(len(centre))
        widths = np.array([min(self.reach(axis, self.rise), self.reach(-axis, self.rise)) for axis in axes])
        has_wall = (widths > 1e-11) & (widths < np.inf)  # `reach` looks no closer than 1e-12.
        return np.where(has_wall, widths, np.maximum(np.abs(centre), 1))

    def window(
        self, aspect: float = ASPECT, stretch: float = 3, centred: bool = True, margin: float = 0.1
    ) -> Array:
        """The low and high corners. Both axes get one scale if that stretches neither more than `stretch`."""
        centre = self.centre[self.pair]
        half = 0.6 * self._half_widths()
        if centred:  # Half as much is shown beyond the centre as the paths cover before it.
            half = np.maximum(half, 0.5 * np.abs(self.anchors - centre).max(axis=0))
        points = np.vstack([self.anchors, centre - half, centre + half])
        middle = (points.max(axis=0) + points.min(axis=0)) / 2
        half = (0.5 + margin) * np.ptp(points, axis=0)
        if len(half) == 2:
            even = max(half[0] / aspect, half[1]) * np.array([aspect, 1])
            half = even if (even / half).max() <= stretch else half
        return np.array([middle - half, middle + half])

    @cached_property
    def trough(self) -> Array | None:
        """The direction of the line of minima, if there is one."""
        if self.minimum is None or not self.objective.quadratic or len(self.centre) != 2:
            return None
        curvatures, axes = np.linalg.eigh(self.objective.local(self.centre).hessian)
        return self.objective.basis @ axes[:, 0] if curvatures[0] <= 1e-12 * curvatures[1] else None

    def describe(self) -> str:
        """For alt text: what is held, and where the minimum is."""
        words = " The other parameters are held fixed." if len(self.centre) > len(self.pair) else ""
        where = point(self.names, self.centre[self.pair].tolist())
        if self.trough is not None:
            return f" Every point of a line through {where} is a minimum."
        return words if self.minimum is None else f"{words} The minimum is at {where}."


def vantage(objective: Objective, minimum: Vector | None = None) -> Array:
    """A start from which descent shows its character: up one wall of the valley, and far along it.

    From zeros the path may run straight down the steepest wall, and hide its zigzag.
    """
    land = Landscape(objective, (), minimum)
    if land.minimum is None or len(land.centre) != 2:
        return _plain_start(land)
    if objective.quadratic:
        return _on_the_wall(land, 1 / 16)
    plain = _plain_start(land)
    if objective.kinked or _early_gain(land, plain) > 0.5:
        return plain
    # On a decay, say, the steepest wall allows so small an α that the way from zeros would take for ever.
    # So would the way along the valley, and the start is therefore nearly straight up the wall.
    return max(plain, _on_the_wall(land, 1 / 1000), key=lambda start: _early_gain(land, start))


def _plain_start(land: Landscape) -> Array:
    zeros = np.zeros(len(land.centre))
    # Zeros may be undefined, or a saddle that descent never leaves.
    for tried in (zeros, land.centre * np.resize([0.2, 1.6], len(zeros))):
        cost, gradient = land.objective.evaluate(tried)
        if np.isfinite(cost + gradient.sum()) and gradient.any():
            return tried
    return zeros + 1


@np.errstate(all="ignore")
def _early_gain(land: Landscape, start: Array) -> float:
    """The share of its height that descent loses in 100 steps, with an α that is safe at both ends."""
    curvature = max(np.linalg.norm(land.objective.hessian(at)) for at in (start, land.centre))
    theta = start
    for _ in range(100):
        theta = gradient_step(theta, 1 / curvature, land.gradient(theta))
    first, final = land.costs(np.array([start, theta])) - land.floor
    return float(np.nan_to_num(1 - final / first))


def _on_the_wall(land: Landscape, share: float) -> Array:
    """Half of the landscape's rise up the wall, and this share of it along the valley."""
    objective = land.objective
    gentle, steep = np.linalg.eigh(objective.hessian(land.centre))[1].T
    up = land.reach(steep, land.rise / 2)
    steep = steep * (up if steep @ land.centre <= 0 else -up)  # The wall on the origin's side.
    # Along a level valley `reach` is infinite, so the distance has a cap.
    along = min(land.reach(gentle, share * land.rise), 2e4 * np.hypot(*steep))
    gentle = gentle * (along if gentle[1] >= 0 else -along)
    if land.trough is not None:
        gentle *= np.hypot(*steep) / np.hypot(*gentle)
    return np.array([float(f"{value:.1e}") for value in land.centre + steep + gentle])  # Two digits.


def mesh(window: Array, count: int) -> Array:
    """Evenly spaced points of a window, as (count, count, 2)."""
    return np.stack(np.meshgrid(*np.linspace(window[0], window[1], count).T), axis=-1)
