"""The figures of a descent or a fit, by name."""

from collections.abc import Callable

import numpy as np

from numeric.data import Array
from numeric.errors import InputError
from numeric.figures.curves import cost_curve, recorded_costs
from numeric.figures.fits import fit
from numeric.figures.landscape import outcome
from numeric.figures.maps import contours, gradients
from numeric.figures.panel import Figure, Panel
from numeric.figures.slices import profile, tangent_slice
from numeric.figures.surfaces import surface
from numeric.objective import Objective, Vector


def _fit(objective: Objective, path: Array) -> list[Panel]:
    if objective.data.is_placeholder:
        return []
    return [fit(objective, outcome(objective, path), residuals=objective.threshold is None)]


def _overview(objective: Objective, path: Array) -> list[Panel]:
    moved = len(path) > 1
    panels = _fit(objective, path)
    if len(objective.names) == 1:
        panels.append(profile(objective, path))
    else:
        panels.append(contours(objective, [path]))
        if moved:
            panels.append(surface(objective, [path]))
    if moved:
        panels.append(cost_curve(objective, path))
    return panels


KINDS: dict[str, Callable[[Objective, Array], list[Panel]]] = {
    "overview": _overview,
    "fit": _fit,
    "contours": lambda objective, path: [contours(objective, [path])],
    "surface": lambda objective, path: [surface(objective, [path])],
    "cost": lambda objective, path: [cost_curve(objective, path)],
    "slice": lambda objective, path: tangent_slice(objective, path[0]),
    "gradients": lambda objective, path: [gradients(objective, [path])],
}


@np.errstate(all="ignore")
def plot(objective: Objective, path: Vector, kind: str | None = None, costs: Array | None = None) -> Figure:
    """A descent, as a row of parameters for each step with the `costs` on the way; or a fit, as one row."""
    kind = kind or "overview"
    if kind not in KINDS:
        raise InputError(f"there is no plot called {kind!r}.\n  Choose from: {', '.join(KINDS)}.")
    if kind == "fit" and objective.data.is_placeholder:
        raise InputError("a plain function has no data, so there is no fit to plot.")
    rows = np.array(path, float, ndmin=2, copy=None)
    if objective.layout.has_arrays and kind in ("overview", "cost"):  # Two entries of an array say little.
        curve = recorded_costs({"": objective.costs(rows) if costs is None else costs})
        if kind == "cost":
            return Figure([curve])
        return Figure(_fit(objective, rows) + ([curve] if len(rows) > 1 else []))
    return Figure(KINDS[kind](objective, rows))
