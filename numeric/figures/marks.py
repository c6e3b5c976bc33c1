"""The marks that panels share: dots, paths, and labels that keep out of the way."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike, NDArray

from numeric.data import Array, Data
from numeric.figures.palette import MINIMUM, PAPER, PATH
from numeric.figures.panel import FONT

DASHES = ["-", (0, (4, 1.5)), (0, (1, 1.3)), (0, (5, 1.5, 1, 1.5))]
_BEADED = 120
"""So many steps of a path are never thinned. Only they get beads, so that beads are one step apart."""
_ALIGNMENTS = ["right", "center", "left"]
_CLEARANCE = np.array([4, 5])
_SIDES = [(1, 1), (1, -1), (-1, 1), (-1, -1), (0, 1), (0, -1), (1, 0), (-1, 0)]


def steps(count: int, first: int = _BEADED) -> NDArray[np.intp]:
    """Which of so many rows to use: the `first` ones, then ever sparser pairs, so that a zigzag shows."""
    late = np.geomspace(1, count, 80).round().astype(np.intp) - 1
    return np.unique(np.concatenate([np.arange(min(count, first)), late, (late - 1).clip(0)]))


def axis_names(data: Data) -> list[str]:
    """The inputs' columns, then the target's; their roles where the columns have no names."""
    count = len(data.inputs)
    roles = list(data.columns)[:count]
    if len(data.columns) <= count:
        roles = ["x"] if count == 1 else [f"x{k + 1}" for k in range(count)]
    return [data.columns.get(role) or role for role in (*roles, "y")]


def drawable(values: Array) -> Array:
    """With NaN for each value so large that its square would overflow in Matplotlib."""
    return np.where(np.abs(values) < 1e150, values, np.nan)


def padded(values: ArrayLike, margin: float = 0.07) -> tuple[float, float]:
    """Limits that hold all the finite values."""
    finite = np.asarray(values, float)
    finite = finite[np.abs(finite) < 1e300]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    room = margin * (high - low)
    if high - low <= 1e-12 * abs(high):  # The values differ only by rounding.
        room = abs(high) / 2 or 1.0
    return low - room, high + room


def dot(ax: Axes, at: ArrayLike, colour: str, hollow: bool = False) -> None:
    face, edge = (PAPER, colour) if hollow else (colour, PAPER)
    ax.plot(*np.asarray(at), "o", ms=8.5, mfc=face, mec=edge, mew=2 if hollow else 1.2, zorder=5)


def star(ax: Axes, at: ArrayLike) -> None:
    ax.plot(*np.asarray(at), "*", ms=15, mfc=MINIMUM, mec=PAPER, mew=0.9, zorder=6)


@np.errstate(all="ignore")
def trace(ax: Axes, points: Array) -> None:
    """A descent, with a bead for each step until they crowd. The limits must be set."""
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    away = np.abs((points - points[0]) / (high - low)).max(axis=1)
    # A path may leave the plot and come back. The step with which it leaves for good ends the line.
    count = int(np.flatnonzero(away < 1.2).max(initial=0)) + 2
    points = (points[0] + (points - points[0]) / np.fmax(away / 100, 1)[:, None])[:count]
    strides = np.hypot(*(np.diff(points, axis=0) / (high - low)).T)
    ax.plot(*points.T, color=PATH, lw=1.5 if np.nansum(strides.clip(0, 1)) < 3 else 0.8, zorder=4)
    beads = points[1:_BEADED][strides[: _BEADED - 1] > 0.012][:60]
    ax.plot(*beads.T, "o", ms=4, mew=0, color=PATH, zorder=4)


def _obstacles(ax: Axes, scale: float) -> Array:
    """Points along everything drawn with `plot`, and across every label."""
    found = [np.empty((0, 2))]
    for line in ax.lines:
        points = line.get_transform().transform(line.get_xydata()) * scale
        if line.get_linestyle() != "None" and len(points) > 1:
            shares = np.linspace(0, 1, max(2, 900 // len(points)))[:, None, None]
            points = points[:-1] + shares * np.diff(points, axis=0)
        weight = 30 if len(points) == 1 else 1  # A lone dot counts as much as a stretch of line.
        found.append(points.reshape(-1, 2).repeat(weight, axis=0))
    for text in ax.texts:
        anchor = ax.transData.transform(getattr(text, "xy", text.get_position())) * scale
        across = np.linspace(-1, 1, 300) + _ALIGNMENTS.index(text.get_horizontalalignment()) - 1
        found.append(anchor + getattr(text, "xyann", 0) + np.outer(across, _half(text.get_text()) * [1, 0]))
    return np.concatenate(found)


def _half(text: str) -> Array:
    """Half of its width and height in points, roughly."""
    return np.array([0.29 * FONT * len(text), 0.55 * FONT])


def label(ax: Axes, at: ArrayLike, text: str, colour: str) -> None:
    """Name a point, on whichever side is inside the plot and clearest. Call it after all else is drawn."""
    scale = 72 / ax.figure.dpi
    x, y = np.asarray(at)
    anchor = ax.transData.transform((x, y)) * scale
    low, high = ax.bbox.get_points() * scale
    if not ((low <= anchor) & (anchor <= high)).all():
        return
    half, taken = _half(text), _obstacles(ax, scale)
    places, penalties = [], []
    for ring, gap in enumerate((5, 12, 22)):
        for across, up in _SIDES:
            distance = gap if across and up else 1.6 * gap  # About as far as a corner is.
            place = (anchor + (half + distance) * (across, up)).clip(low + half + 2, high - half)
            covered = (np.abs(taken - place) < half + _CLEARANCE).all(axis=1).sum()
            places.append(place)
            penalties.append(covered + 6 * ring)  # Moving out must clear more than a few points.
    offset = places[int(np.argmin(penalties))] - anchor
    side = int(np.sign(offset[0])) if abs(offset[0]) > half[0] else 0
    offset[0] -= side * half[0]
    ax.annotate(
        text, (x, y), tuple(offset), textcoords="offset points", ha=_ALIGNMENTS[side + 1], va="center",
        color=colour, zorder=7, path_effects=[withStroke(linewidth=3, foreground=PAPER)],
    )  # fmt: skip
