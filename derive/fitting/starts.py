"""Where to begin."""

from collections.abc import Mapping
from itertools import islice
from numbers import Real

import numpy as np

from derive.fitting import undefined
from derive.fitting.guesses import guesses
from derive.formula.names import spelled
from derive.kernels.summed import Summed, quietly
from numeric.data import Array
from numeric.downhill import downhill
from numeric.errors import InputError
from numeric.newton import last

Start = Mapping[str, float] | None
Given = dict[int, float]
"""The user's values, by the parameter's position."""

_TRIAL_STEPS, _STEPS_ACROSS_KINKS = 50, 2000
"""A trial descent takes some Newton steps. On a kink it needs many more, of a cheaper kind."""


def given(objective: Summed, start: Start) -> Given:
    if start is not None and not isinstance(start, Mapping):
        raise InputError(f'start must map names to numbers, as in {{"{objective.names[0]}": 1}}.')
    known, values = list(map(spelled, objective.names)), Given()
    for name, value in (start or {}).items():
        if spelled(str(name)) not in known:
            raise InputError(f"cannot start {name}: the parameters are {', '.join(objective.names)}.")
        if not (isinstance(value, Real) and np.isfinite(float(value))):
            raise InputError(f"the start of {name} must be a finite number, not {value!r}.")
        values[known.index(spelled(name))] = float(value)
    return values


def from_zeros(objective: Summed, values: Given) -> Array:
    return np.array([values.get(k, 0.0) for k in range(len(objective.names))])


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
    raise undefined.everywhere(objective, points)


@quietly
def in_best_valley(objective: Summed, values: Given, on_the_slope: bool = False) -> Array:
    """For a cost that is not known to be convex: a point near the lowest minimum that a search finds.

    `on_the_slope` asks for one from which a descent still has a way to go, if that leads to the same place.
    """
    if len(values) == len(objective.names):
        return anywhere(objective, values)
    from derive.fitting.scouting import leads  # SciPy takes longer to import than many fits take.

    zeros = from_zeros(objective, values)
    plain = [zeros] if objective.one_index and objective.is_defined(zeros) else []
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
    end = best.end.copy()
    end[list(values)] = list(values.values())
    return end if objective.is_defined(end) else anywhere(objective, values)
