"""Where to begin."""

import reprlib
from collections.abc import Mapping
from itertools import islice
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from derive.fitting import noise, undefined
from derive.fitting.guesses import guesses
from derive.formula.lexer import name_in
from derive.formula.names import alike
from derive.kernels import units
from derive.kernels.batched import Batched
from derive.kernels.layers import centres, layers
from derive.kernels.summed import Summed, quietly
from numeric.data import Array
from numeric.downhill import downhill
from numeric.errors import InputError
from numeric.newton import last
from numeric.objective import Objective

Start = Mapping[str, ArrayLike] | None
Given = dict[int, float]
"""The user's values, by the entry's position in θ."""

_TRIAL_STEPS, _STEPS_ACROSS_KINKS = 50, 2000
"""A trial descent takes some Newton steps. On a kink it needs many more, of a cheaper kind."""


def _entries(name: str, value: object, shape: tuple[int, ...]) -> Array:
    """A number fills an array."""
    if isinstance(value, Real) and np.isfinite(float(value)):
        return np.full(shape, float(value))
    if not shape:
        raise InputError(f"the start of {name} must be a finite number, not {reprlib.repr(value)}.")
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(f"the start of {name} must have the shape {shape}, but its rows differ.") from None
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise InputError(f"the start of {name} must hold finite numbers, not {reprlib.repr(value)}.")
    if array.shape not in (shape, ()):
        raise InputError(
            f"the start of {name} has the shape {array.shape}, but {name} has the shape {shape}."
        )
    return np.broadcast_to(array, shape).astype(float)


def given(objective: Objective, start: Start) -> Given:
    layout = objective.layout
    values = Given()
    if start is not None and not isinstance(start, Mapping):
        raise InputError(f'start must map names to numbers, as in {{"{next(iter(layout.shapes))}": 1}}.')
    for name, value in (start or {}).items():
        parameter = next((known for known in layout.shapes if alike(known, name_in(str(name)))), None)
        if parameter is None:
            raise InputError(f"cannot start {name}: the parameters are {', '.join(layout.shapes)}.")
        entries = _entries(name, value, layout.shapes[parameter])
        values.update(enumerate(entries.ravel().tolist(), layout.places[parameter].start))
    return values


def _keeping(values: Given, theta: Array) -> Array:
    theta[list(values)] = list(values.values())
    return theta


def from_zeros(objective: Summed | Batched, values: Given) -> Array:
    """But a parameter outside the model starts at 1, since most are scales."""
    theta = np.zeros(objective.layout.size)
    theta[noise.places(objective)] = 1
    return _keeping(values, theta)


def _with_noise(objective: Summed | Batched, values: Given, theta: Array) -> Array:
    """With the parameters outside the model at their best for this point, unless they are given."""
    return noise.best_for(objective, theta, [k for k in noise.places(objective) if k not in values])


def _drawn(objective: Batched, generator: np.random.Generator) -> Array:
    """Random weights that keep each layer's output of size 1, in any units (LeCun's rule)."""
    spec, layout, scaling = objective.spec, objective.layout, units.scaling(objective).matrix
    normal = generator.normal(size=layout.size)
    u = 1 + normal / 10  # What is in no layer, such as a gain or a width, starts near 1.
    means = np.zeros(layout.size)
    for name in centres(spec):
        u[layout.places[name]] = normal[layout.places[name]] / 2
        means[layout.places[name]] = objective.columns[0].mean(axis=0)
    for layer in layers(spec):
        fan_in = layout.shapes[layer.weights][layer.axis]
        for name in filter(None, (layer.weights, layer.bias)):
            u[layout.places[name]] = normal[layout.places[name]] / fan_in**0.5
        if layer.bias and layer.is_last and spec.target == "real":
            means[layout.places[layer.bias]] = np.mean(objective.data.y, axis=0)
    return scaling @ u + means


@quietly
def for_arrays(objective: Batched, values: Given, zeros: bool, seed: int = 0) -> Array:
    """Zeros if they are asked for and the cost is defined there, and else a seeded point."""
    first, generator = from_zeros(objective, values), np.random.default_rng(seed)
    undefined.require_probabilities(objective)
    if (zeros or len(values) == len(first)) and objective.is_defined(first):
        return first
    drawn = _with_noise(objective, values, _drawn(objective, generator))
    # A smaller point cures an overflow, and a positive one a logarithm or a root.
    for point in (drawn, drawn / 1e3, drawn / 1e9, np.abs(drawn)):
        if objective.is_defined(_keeping(values, point.copy())):
            return _keeping(values, point)
    if values:
        raise undefined.at_start(objective, first if zeros else _keeping(values, drawn))
    raise undefined.everywhere(objective, drawn / 1e9)


@quietly
def anywhere(objective: Summed, values: Given) -> Array:
    """Zeros, or else a guess at which the cost is defined. It keeps the user's values."""
    zeros = from_zeros(objective, values)
    if objective.is_defined(zeros):
        return zeros
    if len(values) == len(zeros):
        raise undefined.at_start(objective, zeros)
    sample = objective.thinned(200)
    points = guesses(sample, 1000)
    points[:, list(values)] = list(values.values())
    costs = sample.costs(points)
    for point in points[np.argsort(costs, kind="stable")[:20]]:
        if objective.is_defined(point):
            return point
    failures = np.count_nonzero(~np.isfinite(sample.linearised(points)[0]), axis=1)
    raise undefined.everywhere(objective, points[failures.argmin()])


@quietly
def in_best_valley(objective: Summed, values: Given, on_the_slope: bool = False) -> Array:
    """For a cost that is not known to be convex: a point near the lowest minimum that a search finds.

    `on_the_slope` asks for one from which a descent still has a way to go, if that leads to the same place.
    """
    if len(values) == len(objective.names):
        return anywhere(objective, values)
    from derive.fitting.scouting import leads  # SciPy takes longer to import than many fits take.

    zeros = _with_noise(objective, values, from_zeros(objective, values))
    is_plain = objective.one_index or objective.spec.outside
    plain = [zeros] if is_plain and objective.is_defined(zeros) else []
    found = leads(objective, values, plain)
    if not found:
        return anywhere(objective, values)
    best, sample = found[0], objective.thinned(2000)
    if not on_the_slope:
        return best.end
    most_steps = _TRIAL_STEPS + _STEPS_ACROSS_KINKS if sample.kinked else _TRIAL_STEPS
    # The same valley has the same cost to six digits or, if the fit is perfect, to rounding.
    as_low = best.cost + 1e-6 * abs(best.cost) + 1e-16 * np.var(sample.data.y)
    for start in (*plain, best.start):
        if objective.is_defined(start):
            steps = islice(downhill(sample, start, patience=_TRIAL_STEPS), most_steps)
            if sample.cost(last(steps, start)) <= as_low:
                return start
    end = _keeping(values, best.end.copy())
    return end if objective.is_defined(end) else anywhere(objective, values)
