"""The descent that a report works through: θ ← θ − α∇J, with one round α, from a start that can be stated."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from derive.fitting import starts
from derive.kernels.layers import layers
from derive.kernels.units import spread
from derive.results import Run
from derive.site.scene import Scene
from derive.site.study import Study
from numeric.blocks import serial_blas
from numeric.data import Array
from numeric.errors import InputError
from numeric.objective import Objective
from numeric.step import gradient_step

MOST_LISTED = 8
"""Entries of θ. An array model with more has its data scaled, since its parameters cannot be listed."""
_WORK = 200_000_000
"""The most steps × examples × parameters to spend on one run."""
_LENGTHS = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)
_MOST_UNSETTLED = 2000
"""Steps, where a fixed α is not expected to settle: across kinks, in a network, or with no minimum."""


@dataclass(frozen=True)
class Columns:
    """The first `count` columns of x are scaled, and perhaps y."""

    count: int
    centred: bool
    y_too: bool


@dataclass(frozen=True)
class Worked:
    scene: Scene
    """Its data is what the descent saw."""
    run: Run
    scaling: Array | None = None
    """T, if the rule steps in u, where θ = Tu."""
    columns: Columns | None = None
    drawn: tuple[str, ...] = ()
    """The parameters whose start is drawn at random, in this order, with seed 0."""
    near_fit: bool = False
    """Whether the start was chosen with knowledge of the fit."""


def _rounded(values: Array, digits: int) -> Array:
    return np.array([float(f"{value:.{digits}g}") for value in values.flat]).reshape(values.shape)


def _is_convex(scene: Scene) -> bool:
    return scene.study.problem.convexity().verdict == "convex"


def _direction(gradient: Array, scaling: Array | None) -> Array:
    """In u the gradient is Tᵀ∇J, and T carries a step in u back to θ."""
    return gradient if scaling is None else scaling @ (scaling.T @ gradient)


def _rates(objective: Objective, start: Array, scaling: Array | None, height: float) -> Iterator[float]:
    """Ever smaller round values of α, from the largest whose first step is a step and not a jump."""
    cost, gradient = objective.evaluate(start)
    direction = _direction(gradient, scaling)
    slope = gradient @ direction
    if not 0 < height / slope < np.inf:
        return
    top = int(np.ceil(np.log10(height / slope)))  # A larger α would promise to fall by more than the height.
    for power in range(top, top - 20, -1):
        for alpha in (float(f"3e{power}"), float(f"1e{power}")):
            # On a parabola, this much of the promised fall takes the step 70% of the way down at most.
            if cost - objective.cost(gradient_step(start, alpha, direction)) >= 0.65 * alpha * slope:
                yield alpha


def _stepped(
    objective: Objective, start: Array, scaling: Array | None, alpha: float, most: int
) -> tuple[Array, Array] | None:
    """The path and its costs, or None if α is too large."""
    cost, gradient = objective.evaluate(start)
    path, costs, first_slope = [start], [cost], gradient @ _direction(gradient, scaling)
    for step in range(1, most + 1):
        path.append(gradient_step(path[-1], alpha, _direction(gradient, scaling)))
        cost, gradient = objective.evaluate(path[-1])
        # Steps hop to and fro across a kink. Elsewhere only rounding may raise the cost.
        ceiling = costs[0] if objective.kinked else costs[-1] + 1e-9 * abs(cost) + 1e-14 * abs(costs[0])
        if not -np.inf < cost <= ceiling:
            return None
        costs.append(cost)
        # The gradient has then shrunk by eleven digits, which is more than the report prints.
        if step in _LENGTHS and gradient @ _direction(gradient, scaling) <= 1e-22 * first_slope:
            break
    return np.array(path), np.array(costs)


def _run(scene: Scene, start: Array, scaling: Array | None, floor: float | None) -> Run | None:
    """The best that one α does from here. `floor` is the least cost, if that is known."""
    objective = scene.objective
    if not objective.is_defined(start):
        return None
    most = _WORK // (max(objective.data.m, 100) * objective.layout.size)
    if objective.kinked or floor is None or objective.layout.size > MOST_LISTED:
        most = min(most, _MOST_UNSETTLED)
    most = max((length for length in _LENGTHS if length <= most), default=_LENGTHS[0])
    cost = objective.cost(start)
    height = (abs(cost) or 1.0) if floor is None else cost - floor
    runs = (
        (alpha, *found)
        for alpha in _rates(objective, start, scaling, height)
        if (found := _stepped(objective, start, scaling, alpha, most))
    )
    # Across a kink a smaller α ends closer, so several are compared.
    tried = list(islice(runs, 6 if objective.kinked else 1))
    if not tried:
        return None
    alpha, path, costs = min(tried, key=lambda run: run[2][-1])
    # A descent of no steps from the end gives the judge's word on it.
    end = objective.layout.parameters(path[-1])
    judged = scene.study.problem.descend(objective.data, alpha=alpha, steps=0, start=end)
    return replace(judged, path=path, costs=costs, alpha_max=judged.alpha_max if scaling is None else None)


def _scaling(objective: Objective, theta: Array) -> Array | None:
    """A triangular T, in few digits, such that near θ each entry of u moves the predictions alike."""
    basis = objective.basis_at(theta)
    sizes = np.abs(basis).max(axis=1, keepdims=True)
    triangle = np.linalg.qr((basis / sizes).T).R.T
    exact = sizes * triangle * np.sign(np.diag(triangle))
    if not (np.isfinite(exact).all() and np.diag(exact).all()):
        return None
    if 0.5 < exact[-1, -1] < 2:  # A common factor changes only α, and an intercept reads best with 1.
        exact /= exact[-1, -1]
    exact[np.abs(exact) < 1e-3 * np.diag(exact)[:, None]] = 0  # Too small to change the descent.
    for digits in range(3, 17):
        short = _rounded(exact, digits)
        if np.abs(np.linalg.solve(exact / sizes, (short - exact) / sizes)).max() < 0.02:
            return short
    return exact


def _stated(objective: Objective, start: Array, floor: float) -> Array:
    """The start in as few digits as leave its height above the floor much the same."""
    cost = objective.cost(start)
    for digits in range(2, 17):
        short = _rounded(start, digits)
        if abs(objective.cost(short) - cost) <= 0.3 * (cost - floor):
            return short
    return start


def _starts(scene: Scene, scaling: Array | None) -> Iterator[tuple[Array, bool]]:
    """Zeros first. Each comes with whether it was chosen in the fit's valley, and keeps the user's values."""
    objective, fit = scene.objective, scene.fit
    given = starts.given(objective, scene.start)
    yield starts.from_zeros(objective, given), False
    if len(given) == len(fit.theta):
        return
    others = [(np.ones(len(fit.theta)), False)] if scene.spec.is_plain or scene.minimum is None else []
    if fit.status != "no minimum" and not objective.quadratic:
        others.append((fit.theta * np.resize([0.5, 1.5], len(fit.theta)), True))
        if scaling is not None:  # The predictions then move by a share of y's spread.
            away = scaling.sum(axis=1) * np.std(objective.data.y)
            others += [(fit.theta - share * away, True) for share in (0.3, 0.03, 0.003, 0.0003)]
    if scene.minimum is not None:
        others.append((fit.theta + 1, True))
    for start, near_fit in others:
        start = _stated(objective, start, fit.cost)
        start[list(given)] = list(given.values())
        yield start, near_fit


def _has_arrived(scene: Scene, run: Run) -> bool:
    if scene.fit.status == "no minimum":
        return run.cost <= run.costs[0] - abs(run.costs[0]) / 2
    left = run.cost - scene.fit.cost
    if scene.objective.kinked:  # A fixed step never settles on a kink.
        return bool(left <= 1e-3 * abs(scene.fit.cost) + 1e-6 * (run.costs[0] - run.cost))
    return run.status == "converged" and bool(left <= 1e-6 * (run.costs[0] - run.cost))


def _is_clearly_better(run: Run, plainer: Run, floor: float) -> bool:
    """Whether it leaves less than half as much to gain."""
    return run.cost - floor < abs(plainer.cost - floor) / 2 and run.cost < plainer.cost


def _in_parameters(scene: Scene) -> Worked | None:
    """The plainest descent that arrives, or else the one that gets furthest."""
    floor = None if scene.minimum is None else scene.fit.cost
    scaling = None if scene.spec.is_plain else _scaling(scene.objective, scene.fit.theta)
    best = None
    for start, near_fit in _starts(scene, scaling):
        for matrix in [None] if scaling is None else [None, scaling]:
            run = _run(scene, start, matrix, floor)
            if run is None:
                continue
            found = Worked(scene, run, matrix, near_fit=near_fit)
            if _has_arrived(scene, run):
                return found
            if best is None or _is_clearly_better(run, best.run, scene.fit.cost):
                best = found
        if best and (scene.spec.is_plain or _is_convex(scene)):  # Another start would only flatter it.
            break
    return best


def _columns(scene: Scene) -> Columns | None:
    """None if the data's numbers are of a size near 1 already."""
    spec, objective, data = scene.spec, scene.objective, scene.objective.data

    def is_awkward(table: Array) -> bool:
        return bool(spread(table).max() < 0.2 or spread(table, centred=False).max() > 3)

    if not (spec.arrays and spec.arrays.vector):
        return None
    first = [layer for layer in layers(spec) if layer.features]
    if any(layer.features != spec.leaf(spec.arrays.vector) for layer in first):
        return None  # Weights cannot make up for scaling x inside a function, such as log(x).
    count = len(data.inputs) - len(spec.inputs) + 1
    ends_linear = any(layer.is_last and layer.bias for layer in layers(spec))
    y_too = spec.target == "real" and ends_linear and not objective.one_index and is_awkward(data.y)
    if not (y_too or is_awkward(np.column_stack(data.inputs[:count]))):
        return None
    return Columns(count, all(layer.bias for layer in first), y_too)


def _on_scaled_data(scene: Scene, columns: Columns) -> Scene:
    def scaled(values: Array) -> Array:
        values = values - values.mean(axis=0) if columns.centred else values
        size = np.sqrt(np.mean(values**2, axis=0))
        return values / np.where(size > 0, size, 1)

    data = scene.study.data
    inputs = (*scaled(np.column_stack(data.inputs[: columns.count])).T, *data.inputs[columns.count :])
    moved = replace(data, inputs=inputs, y=scaled(data.y) if columns.y_too else data.y)
    return Scene(Study(scene.study.problem, lambda: moved), scene.settings)


def _in_arrays(scene: Scene) -> Worked | None:
    """From zeros if the cost is convex. Otherwise the weights are drawn, so that hidden units differ."""
    columns = _columns(scene)
    seen = _on_scaled_data(scene, columns) if columns else scene
    layout, given = seen.objective.layout, starts.given(seen.objective, scene.start)
    start, generator, drawn = starts.from_zeros(seen.objective, given), np.random.default_rng(0), []
    if not _is_convex(scene):
        for name, shape in layout.shapes.items():
            if layout.places[name].start in given:
                continue
            if shape:
                start[layout.places[name]] = generator.normal(size=shape).ravel() / np.sqrt(max(shape))
                drawn.append(name)
            elif name not in (layer.bias for layer in layers(scene.spec)):
                start[layout.places[name]] = 1  # A gain or a width.
    run = _run(seen, start, None, None)
    return Worked(seen, run, columns=columns, drawn=tuple(drawn)) if run else None


@serial_blas()
def worked(scene: Scene) -> Worked:
    is_large = scene.spec.arrays and scene.objective.layout.size > MOST_LISTED
    found = _in_arrays(scene) if is_large else _in_parameters(scene)
    if found is None:
        raise InputError("no step lowers the cost from the start. Give another start.")
    return found
