"""Examples in their class's colour, over the regions in which the model chooses each class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from numeric.data import Array, Data
from numeric.figures.marks import axis_names, label, padded
from numeric.figures.palette import COST, DATA, GRADIENT, INK, MINIMUM, MODEL, PAPER, PATH
from numeric.figures.panel import Panel, clipped
from numeric.objective import Objective, Vector

_COLOURS, _MARKERS = (COST, PATH, MINIMUM, MODEL, GRADIENT, DATA), "o^sDv"
"""Six and five, so that thirty classes each get their own pair."""
_MOST_DOTS, _FEW, _MOST_LABELS = 400, 60, 12
_GRID = 110
_RIDGE = 1e-3
"""Of an input's variance. It keeps an input that hardly varies within any class from taking over the view."""


class _Plane(NamedTuple):
    """The points origin + u·axes[0] + v·axes[1], and where on it each example is drawn."""

    origin: Array
    axes: Array
    dots: Array
    names: Sequence[str]


def numbers(data: Data) -> NDArray[np.intp]:
    """Each example's class, counted from 0."""
    return data.y.argmax(axis=1) if data.y.ndim > 1 else (data.y > 0).astype(np.intp)


def class_names(data: Data) -> list[str]:
    if data.classes:
        return list(map(str, data.classes))
    if data.y.ndim > 1:
        return [data.columns.get(f"y{k}", f"class {k}") for k in range(1, data.y.shape[1] + 1)]
    return ["y = −1" if data.y.min() < 0 else "y = 0", "y = 1"]


def _scores(objective: Objective, theta: Vector, points: Array) -> Array:
    """A column for each class. The model chooses the largest."""
    scores = objective.predict(theta, list(points.T))
    if scores.ndim == 1:
        scores = np.column_stack([np.full(len(points), objective.threshold), scores])
    if (scores >= 0).all():  # Probabilities saturate, and a boundary between their logs is smoother.
        return np.log(scores + np.finfo(float).tiny)
    return scores


def _discriminant_plane(x: Array, classes: NDArray[np.intp]) -> _Plane:
    """Fisher's: the plane in which the classes' means lie furthest apart, beside their own spread."""
    centre, scale = x.mean(axis=0), np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    table = (x - centre) / scale
    # Beyond the number of examples, further directions hold none of them.
    directions = np.linalg.svd(table, full_matrices=False)[2]
    table = table @ directions.T
    means = np.array([table[classes == k].mean(axis=0) for k in np.unique(classes)])
    between = means[np.unique(classes, return_inverse=True)[1]]
    within = table - between
    root = np.linalg.cholesky(within.T @ within / len(x) + _RIDGE * np.eye(table.shape[1]))
    between, table = (np.linalg.solve(root, rows.T).T for rows in (between, table))
    # Two classes give one direction. A little of the whole spread then chooses the second.
    best = np.linalg.svd(np.vstack([between, _RIDGE * table]), full_matrices=False)[2][:2]
    best *= np.sign(best[:, :1] + (best[:, :1] == 0))
    names = ("first discriminant", "second discriminant")
    return _Plane(centre, best @ root.T @ directions * scale, table @ best.T, names)


def _plane(data: Data) -> _Plane:
    x, names = np.column_stack(data.inputs), axis_names(data)
    if x.shape[1] == 1:  # Each class gets a row of its own.
        dots = np.column_stack([x, numbers(data) + 1])
        return _Plane(np.zeros(1), np.array([[1.0], [0.0]]), dots, (names[0], "class"))
    if x.shape[1] == 2 or len(x) < 2:
        return _Plane(np.r_[0, 0, x[0, 2:]], np.eye(2, x.shape[1]), x[:, :2], names[:2])
    return _discriminant_plane(x, numbers(data))


def members(ax: Axes, dots: Array, data: Data) -> None:
    """The examples, with each class's name beside the outermost of its own. The limits must be set."""
    classes, names = numbers(data), class_names(data)
    size = 7.5 if len(dots) <= _FEW else 4.5
    for k in np.unique(classes):
        colour, marker = _COLOURS[k % len(_COLOURS)], _MARKERS[k % len(_MARKERS)]
        ax.plot(*dots[classes == k].T, marker, ms=size, mfc=colour, mec=PAPER, mew=size / 12, zorder=4)
    axis_tells = len(data.inputs) == 1 and data.y.ndim == 1 and not data.classes
    for k in np.unique(classes) if len(names) <= _MOST_LABELS and not axis_tells else ():
        own = dots[classes == k]
        outward = (own.mean(axis=0) - dots.mean(axis=0)) / np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1) ** 2
        label(ax, own[(own @ outward).argmax()], clipped(names[k], 16), _COLOURS[k % len(_COLOURS)])


@np.errstate(all="ignore")
def regions(objective: Objective, theta: Vector) -> Panel:
    """For more than two inputs, the regions are those of one plane, onto which the examples are projected."""
    data = objective.data.thinned(_MOST_DOTS)
    plane = _plane(data)
    limits = [padded(along, 0.12) for along in plane.dots.T]
    u, v = np.meshgrid(*(np.linspace(*ends, _GRID) for ends in limits))
    scores = _scores(objective, theta, plane.origin + np.column_stack([u.ravel(), v.ravel()]) @ plane.axes)
    chosen = _scores(objective, theta, np.column_stack(objective.data.inputs)).argmax(axis=1)
    right = int(np.count_nonzero(chosen == numbers(objective.data)))

    def draw(ax: Axes) -> None:
        ax.set(xlim=limits[0], ylim=limits[1])
        if len(data.inputs) == 1:
            ax.set_yticks(np.unique(plane.dots[:, 1])[:_MOST_LABELS])
        for k in np.unique(scores.argmax(axis=1)):
            lead = scores[:, k] - np.delete(scores, k, axis=1).max(axis=1, initial=-np.inf)
            lead = np.nan_to_num(lead, nan=-1, posinf=1, neginf=-1).reshape(u.shape)
            if lead.max() > 0:
                ax.contourf(u, v, lead, [0, 2 * lead.max()], colors=_COLOURS[k % len(_COLOURS)], alpha=0.13)
            if lead.min() < 0 < lead.max():
                ax.contour(u, v, lead, [0], colors=INK, linewidths=1)
        members(ax, plane.dots, data)

    title = f"{right:,} of {objective.data.m:,} classified correctly"
    alt = f"{data.m} examples of the classes {', '.join(class_names(data)[:_MOST_LABELS])}, "
    alt += f"against {' and '.join(plane.names)}, over the regions in which the model chooses each. {title}."
    if len(data.inputs) > 2:
        title += f"; a slice of {len(data.inputs)} inputs"
        alt += " The regions are those of this plane, and the examples are projected onto it."
    return Panel(title, alt, draw, plane.names[0], plane.names[1])
