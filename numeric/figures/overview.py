"""The figures of a descent or a fit, by name."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, overload

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from numeric.data import Array
from numeric.errors import InputError
from numeric.figures.curves import cost_curve, recorded_costs
from numeric.figures.fits import fit, residual_plot
from numeric.figures.guest import draw_on, listed
from numeric.figures.landscape import outcome
from numeric.figures.maps import contours, gradients
from numeric.figures.panel import Figure, Panel
from numeric.figures.slices import profile, tangent_slice
from numeric.figures.surfaces import surface
from numeric.objective import Objective, Vector


class _Result(NamedTuple):
    objective: Objective
    path: Array
    costs: Array | None
    test_costs: Array | None

    @property
    def end(self) -> Array:
        return outcome(self.objective, self.path)


def _fit(result: _Result) -> Panel:
    if result.objective.data.is_placeholder:
        raise InputError("a plain function has no data, so there is no fit to plot.")
    return fit(result.objective, result.end, residuals=result.objective.threshold is None)


def _cost(result: _Result) -> Panel:
    objective, path, costs, test_costs = result
    if test_costs is None and not objective.layout.has_arrays:
        return cost_curve(objective, path)
    if costs is None:
        costs = objective.costs(path)
    if test_costs is None:
        return recorded_costs({"": costs})
    if len(test_costs) != len(costs):
        raise InputError(f"there are {len(costs):,} costs, but {len(test_costs):,} test costs.")
    return recorded_costs({"training": np.asarray(costs), "test": np.asarray(test_costs)})


def _map(result: _Result) -> Panel:
    if len(result.objective.names) == 1:
        return profile(result.objective, result.path)
    return contours(result.objective, [result.path])


def _overview(result: _Result) -> list[Panel]:
    objective, moved = result.objective, len(result.path) > 1
    panels = [] if objective.data.is_placeholder else [_fit(result)]
    if not objective.layout.has_arrays:  # Two entries of an array say little.
        panels.append(_map(result))
        if moved and len(objective.names) > 1:
            panels.append(surface(objective, [result.path]))
    if moved:
        panels.append(_cost(result))
    return panels


def _single(result: _Result) -> Panel:
    """The one panel that says most."""
    if len(result.path) > 1:
        return _cost(result)
    return _map(result) if result.objective.data.is_placeholder else _fit(result)


KINDS: dict[str, Callable[[_Result], list[Panel]]] = {
    "overview": _overview,
    "fit": lambda result: [_fit(result)],
    "contours": lambda result: [contours(result.objective, [result.path])],
    "surface": lambda result: [surface(result.objective, [result.path])],
    "cost": lambda result: [_cost(result)],
    "slice": lambda result: tangent_slice(result.objective, result.path[0]),
    "gradients": lambda result: [gradients(result.objective, [result.path])],
    "residuals": lambda result: [residual_plot(result.objective, result.end)],
}


OwnAxes = Axes | Sequence[Axes] | NDArray[np.object_]


@overload
def plot(objective: Objective, path: Vector, kind: str | None = ..., costs: Array | None = ...) -> Figure: ...
@overload
def plot(
    objective: Objective, path: Vector, kind: str | None = ..., costs: Array | None = ...,
    ax: OwnAxes | None = ..., test_costs: Array | None = ...,
) -> matplotlib.figure.Figure: ...  # fmt: skip
@np.errstate(all="ignore")
def plot(
    objective: Objective,
    path: Vector,
    kind: str | None = None,
    costs: Array | None = None,
    ax: OwnAxes | None = None,
    test_costs: Array | None = None,
) -> matplotlib.figure.Figure:
    """A descent, as a row of parameters for each step with the `costs` on the way; or a fit, as one row.

    `test_costs` are those on held-out rows. Given `ax`, with axes for each panel, it draws there.
    """
    if kind and kind not in KINDS:
        raise InputError(f"there is no plot called {kind!r}.\n  Choose from: {', '.join(KINDS)}.")
    result = _Result(objective, np.array(path, float, ndmin=2, copy=None), costs, test_costs)
    panels = KINDS[kind or "overview"]
    if ax is None:
        return Figure(panels(result))
    axes = listed(ax)
    if kind == "surface" and axes[0].name != "3d":
        raise InputError('a surface needs 3-D axes, as from: fig.add_subplot(projection="3d").')
    if not kind and len(axes) == 1:
        return draw_on(axes, [_single(result)])
    return draw_on(axes, panels(result))
