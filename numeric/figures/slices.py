"""The cost along a line: one parameter at a time, or in a direction that turns."""

import numpy as np
from matplotlib.axes import Axes

from numeric.data import Array
from numeric.figures.landscape import Landscape, outcome
from numeric.figures.maps import ground, landmarks
from numeric.figures.marks import DASHES, dot, label, padded, star, trace
from numeric.figures.palette import COST, GRADIENT, INK, MINIMUM, PATH
from numeric.figures.panel import ASPECT, Panel, number, point
from numeric.objective import Objective, Vector


def _along(land: Landscape, theta: Array, index: int, span: Array, tangent: bool) -> Panel:
    names, alone = land.objective.names, len(theta) == 1
    name, values = names[index], np.linspace(span[0], span[1], 161)
    costs = land.costs(np.where(np.arange(len(theta)) == index, values[:, None], theta))
    cost, gradient = land.objective.evaluate(theta)
    at_minimum = land.minimum is not None and np.allclose(theta, land.minimum, rtol=1e-5)
    d = "d" if alone else "∂"
    slope = f"{d}J/{d}{name} = {number(0 if at_minimum else gradient[index])}"
    descents = [path for path in land.paths if alone and len(path) > 1]

    def draw(ax: Axes) -> None:
        top = np.fmax(land.floor + 6 * land.rise, cost + land.rise)
        ax.set(xlim=span, ylim=padded(np.minimum(costs, top), 0.1))
        ax.plot(values, costs.clip(max=padded(ax.get_ylim(), 50)[1]), color=COST)
        marks = []
        if tangent:
            steepness = gradient[index] * np.ptp(span) / np.ptp(ax.get_ylim())
            run = np.array([-0.3, 0.3]) * np.ptp(span) / np.hypot(1, steepness / ASPECT)
            ax.plot(theta[index] + run, cost + gradient[index] * run, color=GRADIENT, zorder=3)
            marks.append(((theta[index], cost), slope, GRADIENT))
        for path in descents:
            line = np.column_stack([path, land.costs(path)])
            trace(ax, line)
            dot(ax, line[0], PATH, hollow=True)
            marks.append((tuple(line[0]), "start", PATH))
        if not at_minimum:
            dot(ax, (theta[index], cost), PATH)
        if land.minimum is not None and (alone or at_minimum):
            bottom = land.centre[index], land.floor
            star(ax, bottom)
            marks.append((bottom, "minimum", MINIMUM))
        for mark in marks:
            label(ax, *mark)

    held = point([n for n in names if n != name], np.delete(theta, index).tolist())
    title = f"J against {name}"
    if not alone:
        title += f", holding {held if len(theta) == 2 else 'the rest'}"
    alt = f"The curve of {title}. At {name} = {number(theta[index])} the cost is {number(cost)}"
    alt += f" and the tangent has slope {slope}." if tangent else "."
    if alone:
        alt += land.describe()
    return Panel(title, alt, draw, name, "J")


def profile(objective: Objective, path: Vector, index: int = 0, tangent: bool = False) -> Panel:
    """J against one parameter, through a point or the end of a descent."""
    land = Landscape(objective, [np.array(path, float, ndmin=2)], None, [index])
    return _along(land, outcome(objective, land.paths[0]), index, land.window()[:, 0], tangent)


def tangent_slice(
    objective: Objective, theta: Vector, index: int = 0, minimum: Vector | None = None
) -> list[Panel]:
    """The contour map with a cut along one parameter, and that slice with its tangent at θ."""
    at = np.array(theta, float)
    if len(at) == 1:
        return [profile(objective, at, tangent=True)]
    land = Landscape(objective, [at], minimum, (0, max(index, 1)))
    window, side = land.window(), min(index, 1)
    contours = ground(land, window)
    held = point([land.names[1 - side]], [at[land.pair[1 - side]]])

    def draw(ax: Axes) -> None:
        contours(ax)
        cut = np.where(np.arange(2) == side, window, at[land.pair])
        ax.plot(*cut.T, color=COST)
        dot(ax, at[land.pair], PATH)
        landmarks(ax, land)
        label(ax, 0.15 * cut[0] + 0.85 * cut[1], held, COST)

    alt = f"Contour map of J, cut along the line {held}.{land.describe()}"
    where = Panel("Where the slice is cut", alt, draw, land.names[0], land.names[1])
    return [where, _along(land, at, index, window[:, side], tangent=True)]


def turning_slices(objective: Objective, minimum: Vector | None = None) -> list[Panel]:
    """Four cuts through the minimum, turning from the steepest to the gentlest, and J along each."""
    land = Landscape(objective, (), minimum)
    window = land.window()
    contours, centre = ground(land, window), land.centre[land.pair]
    unit = (window[1] - window[0]) / [ASPECT, 1]
    radius = 0.9 * (np.abs(window - centre) / unit).min()
    t = np.linspace(-1, 1, 81)
    hessian = np.nan_to_num(objective.hessian(land.centre)[np.ix_(land.pair, land.pair)])
    steepest = np.linalg.eigh(hessian * np.outer(unit, unit))[1][:, 1]
    angles = np.arctan(steepest[1] / (steepest[0] or 1e-9)) + np.radians([0, 30, 60, 90])
    cuts = [centre + np.outer(t, radius * unit * [np.cos(a), np.sin(a)]) for a in angles]
    curves = [land.heights(cut) for cut in cuts]

    def above(ax: Axes) -> None:
        contours(ax)
        for cut, dashes in zip(cuts, DASHES, strict=True):
            ax.plot(*cut[[0, -1]].T, color=COST, ls=dashes, lw=1.8)
        for cut, letter in zip(cuts, "ABCD", strict=True):
            label(ax, cut[-1], letter, INK)
        landmarks(ax, land)

    def beside(ax: Axes) -> None:
        ax.set(xlim=(-1.05, 1.25), ylim=padded(curves, 0.1), xticks=[-1, 0, 1])
        for curve, dashes in zip(curves, DASHES, strict=True):
            ax.plot(t, curve, color=COST, ls=dashes, lw=1.8)
        if land.minimum is not None:
            star(ax, (0, land.floor))
        for curve, letter in zip(curves, "ABCD", strict=True):
            label(ax, (1, curve[-1]), letter, INK)

    upward = np.diff(curves, 2) >= -1e-9 * land.rise  # Second differences, with room for rounding.
    shape = "Every one curves upward or is flat." if upward.all() else "Not all of them curve upward."
    alt = f"Contour map of J with four cuts, A to D, through one point.{land.describe()}"
    return [
        Panel("Four cuts through one point", alt, above, land.names[0], land.names[1]),
        Panel("J along each cut", f"The cost along each cut. {shape}", beside, "position along the cut", "J"),
    ]
