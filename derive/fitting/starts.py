"""Where to begin."""

from collections.abc import Mapping
from numbers import Real

import numpy as np

from derive.formula.names import spelled
from derive.kernels.summed import Summed, quietly
from numeric.data import Array
from numeric.errors import InputError

Start = Mapping[str, float] | None


def given(objective: Summed, start: Start) -> dict[int, float]:
    """The user's values, by position."""
    if start is not None and not isinstance(start, Mapping):
        raise InputError(f'start must map names to numbers, as in {{"{objective.names[0]}": 1}}.')
    known, values = list(map(spelled, objective.names)), dict[int, float]()
    for name, value in (start or {}).items():
        if spelled(str(name)) not in known:
            raise InputError(f"cannot start {name}: the parameters are {', '.join(objective.names)}.")
        if not (isinstance(value, Real) and np.isfinite(float(value))):
            raise InputError(f"the start of {name} must be a finite number, not {value!r}.")
        values[known.index(spelled(name))] = float(value)
    return values


def is_defined(objective: Summed, theta: Array) -> bool:
    cost, gradient = objective.evaluate(theta)
    return bool(np.isfinite(cost) and np.isfinite(gradient).all())


def from_zeros(objective: Summed, values: dict[int, float]) -> Array:
    return np.array([values.get(k, 0.0) for k in range(len(objective.names))])


def undefined(objective: Summed, theta: Array) -> InputError:
    point = ", ".join(f"{name} = {value:g}" for name, value in zip(objective.names[:8], theta, strict=False))
    return InputError(
        f"the cost or its gradient is undefined, or overflows, at the start ({point}).\n"
        "  Give another start with --start NAME=VALUE, and check that the formula suits the data."
    )


@quietly
def choose(objective: Summed, values: dict[int, float], count: int = 1) -> list[Array]:
    """Up to `count` starts that keep the user's values.

    Zeros suit a model with one index. Any other is often at a saddle there, so seeded points are
    drawn: small ones in the scaled parameters, and ones of the sizes found in the data.
    """
    zeros, p = from_zeros(objective, values), len(objective.names)
    plain = len(values) == p or len(objective.code.z) == 1
    starts = [zeros] if plain and is_defined(objective, zeros) else []
    if len(values) < p and len(starts) < count:
        generator, sample = np.random.default_rng(0), objective.thinned(500)
        columns = sample.columns(slice(None))
        sizes = [float(f(c)) for c in columns for f in (np.median, np.std, np.max, np.min)]
        sizes = [1, *sizes, *(1 / s for s in sizes if s)]
        small = generator.normal(size=(4 * count, p)) @ objective.basis.T
        sized = generator.choice(sizes, (300, p)) * generator.choice([1, 1, 1, -1], (300, p))
        sized = np.where(generator.random((300, p)) < 0.25, generator.choice(small, 300), sized)
        sized *= generator.uniform(0.9, 1.1, sized.shape)
        ranked = []
        for points in (small, sized):
            points[:, list(values)] = list(values.values())
            ranked.append(points[np.argsort(sample.costs(points), kind="stable")[: 4 * count]])
        for point in np.stack(ranked, axis=1).reshape(-1, p):
            if len(starts) < count and is_defined(objective, point):
                starts.append(point)
    if not starts:
        raise undefined(objective, zeros)
    return starts
