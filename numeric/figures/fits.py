"""The data, the model through it, and the residuals between them."""

import numpy as np
from matplotlib.axes import Axes

from numeric.data import Array
from numeric.errors import InputError
from numeric.figures.classes import members, regions
from numeric.figures.landscape import mesh
from numeric.figures.marks import axis_names, drawable, label, padded
from numeric.figures.palette import COST, DATA, INK, MODEL, PAPER
from numeric.figures.panel import Panel, number, point
from numeric.figures.space import Space, strokes
from numeric.objective import Objective, Vector

_MOST_DOTS, _FEW, _MOST_NAMED = 400, 60, 6


def _examples(ax: Axes, dots: Array, feet: Array | None) -> None:
    few = len(dots) <= _FEW
    if feet is not None:
        opacity, width = (1, 1.6) if few else (0.25, 0.6)
        strokes(ax, np.stack([dots, feet], axis=1), COST, opacity, width)
    if few:
        ax.plot(*dots.T, "o", ms=7.5, mfc=DATA, mec=PAPER, mew=0.8, zorder=4)
    else:
        ax.plot(*dots.T, "o", ms=3.5, color=DATA, mew=0, alpha=0.55)


def fit(objective: Objective, theta: Vector, residuals: bool = True) -> Panel:
    """A curve for one input and a sheet for two; for more, predicted against observed. Or else regions."""
    threshold, count = objective.threshold, len(objective.data.inputs)
    several_outputs = objective.data.y.ndim > 1
    if threshold is not None and count and (count > 1 or several_outputs):
        return regions(objective, theta)
    data = objective.data.thinned(_MOST_DOTS)
    *inputs, target = axis_names(data)

    @np.errstate(all="ignore")
    def predict(*columns: Array) -> Array:
        shape = (*columns[0].shape, *data.y.shape[1:]) if columns else data.y.shape
        return drawable(np.broadcast_to(objective.predict(theta, columns), shape))

    predicted = predict(*data.inputs)
    # A model that is far off may leave the plot, so that the data stays readable.
    limits = padded([data.y, predicted.clip(*padded(data.y, 1.5))], 0.1)

    def curve(ax: Axes) -> None:
        x = data.inputs[0] if inputs else np.arange(1.0, data.m + 1)
        along = np.linspace(*padded(x), 200)
        line = predict(along) if inputs else np.full(200, predicted[0])
        ax.set(xlim=padded(x), ylim=limits)
        ax.plot(along, line.clip(*padded(limits, 50)), color=MODEL, zorder=3)
        feet = np.column_stack([x, predicted.clip(*padded(limits))])
        if threshold is not None and not residuals:
            for k in np.flatnonzero(np.diff(line > threshold))[:_FEW]:  # The decision boundary.
                ax.plot([along[k : k + 2].mean()] * 2, limits, color=INK, lw=1)
            members(ax, np.column_stack([x, data.y]), data)
        else:
            _examples(ax, np.column_stack([x, data.y]), feet if residuals else None)
        visible = np.flatnonzero((limits[0] < line) & (line < limits[1]))
        if len(visible):
            k = visible[len(visible) * 5 // 6]
            label(ax, (along[k], line[k]), "model", MODEL)
        gaps = np.nan_to_num(np.abs(feet[:, 1] - data.y))
        if residuals and data.m <= _FEW and gaps.max() > 0.04 * np.ptp(limits):
            k = gaps.argmax()
            label(ax, (x[k], (feet[k, 1] + data.y[k]) / 2), "residual", COST)

    def sheet(ax: Axes) -> None:
        floor = np.column_stack(data.inputs)
        points = mesh(np.transpose([padded(x) for x in data.inputs]), 13)
        heights = predict(*points.reshape(-1, 2).T).reshape(13, 13).clip(*padded(limits, 0.5))
        corners = np.column_stack([[points[0, 0], points[-1, -1]], padded([*limits, *heights.flat], 0.01)])
        space = Space(ax, corners, [*inputs, target])
        space.sheet(space(points, heights), MODEL, (2, 2))
        _examples(ax, space(floor, data.y), space(floor, predicted.clip(*limits)) if residuals else None)

    def agreement(ax: Axes) -> None:
        ax.set(xlim=limits, ylim=limits)
        ax.plot(limits, limits, color=MODEL, zorder=3)
        feet = np.column_stack([predicted.ravel(), predicted.ravel()])
        _examples(ax, np.column_stack([predicted.ravel(), data.y.ravel()]), feet if residuals else None)
        label(ax, [np.interp(0.85, [0, 1], limits)] * 2, "exact", MODEL)

    values = point(objective.names, list(theta), 4) if len(theta) <= _MOST_NAMED else ""
    shown = f"{data.m} of {objective.data.m:,}" if data.m < objective.data.m else str(data.m)
    title = values if 0 < len(values) <= 40 else "The model and the data"
    if data.m < objective.data.m:
        title += f" ({shown} shown)"
    against = ", ".join(inputs) if len(inputs) <= _MOST_NAMED else f"{count} inputs"
    alt = f"{shown} examples of {target} against {against or 'their number'}, and the model"
    alt += f" with {values}." if values else "."
    if residuals:
        alt += f" The residuals give the cost {number(objective.cost(theta))}."
    if count == 2 and not several_outputs:
        return Panel(title, alt, sheet)
    if count > 2 or several_outputs:
        return Panel(title, f"Observed against predicted: {alt}", agreement, f"predicted {target}", target)
    return Panel(title, alt, curve, inputs[0] if inputs else "example", target)


@np.errstate(all="ignore")
def residual_plot(objective: Objective, theta: Vector) -> Panel:
    """y − ŷ against the input, or against ŷ if there are several. A pattern is what the model misses."""
    if objective.data.is_placeholder:
        raise InputError("a plain function has no data, so there are no residuals to plot.")
    if objective.threshold is not None:
        raise InputError("y is a class, not a quantity, so there are no residuals to plot. Plot the fit.")
    data = objective.data.thinned(_MOST_DOTS)
    *inputs, target = axis_names(data)
    predicted = drawable(np.broadcast_to(objective.predict(theta, data.inputs), data.y.shape)).ravel()
    residuals = data.y.ravel() - predicted
    if len(inputs) > 1 or data.y.ndim > 1:
        along, name = predicted, f"predicted {target}"
    elif inputs:
        along, name = data.inputs[0], inputs[0]
    else:
        along, name = np.arange(1.0, data.m + 1), "example"
    largest = np.fmax.reduce(np.abs(residuals))
    # An exact fit leaves only rounding, which must not be magnified into a pattern.
    reach = np.fmax(largest, 1e-9 * np.abs(data.y).max())

    def draw(ax: Axes) -> None:
        ax.set(xlim=padded(along), ylim=padded([-reach, reach], 0.1))
        ax.plot(padded(along), [0, 0], color=MODEL, lw=1.4, zorder=3)
        _examples(ax, np.column_stack([along, residuals]), np.column_stack([along, np.zeros_like(along)]))

    title = "The residuals"
    if data.m < objective.data.m:
        title += f" ({data.m} of {objective.data.m:,} shown)"
    alt = f"The residuals y − ŷ of {data.m} examples against {name}, around a line at 0."
    if np.isfinite(largest):
        alt += f" The largest in size is {number(largest)}."
    return Panel(title, alt, draw, name, "y − ŷ")
