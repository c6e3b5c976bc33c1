"""The cost as a surface over two parameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from numeric.data import Array
from numeric.figures.landscape import Landscape, mesh
from numeric.figures.maps import journey, require_two
from numeric.figures.marks import dot, label, padded, star, trace
from numeric.figures.palette import COST, MINIMUM, PATH
from numeric.figures.panel import Panel
from numeric.figures.space import Space, strokes
from numeric.objective import Objective, Vector


def _bowl(land: Landscape) -> Array | None:
    """Rings around the minimum up to a level rim, if the cost does rise to one on all sides."""
    if land.minimum is None or land.trough is not None:
        return None
    hessian = land.objective.hessian(land.centre)[np.ix_(land.pair, land.pair)]
    try:
        stretch = np.linalg.inv(np.linalg.cholesky(hessian))
    except np.linalg.LinAlgError:
        return None
    angles = np.linspace(0, 2 * np.pi, 49)
    directions = np.column_stack([np.cos(angles), np.sin(angles)]) @ stretch
    reaches = np.array([land.reach(direction, 1.15 * land.rise) for direction in directions])
    if not reaches.max() < 8 * reaches.min():
        return None
    rings = land.centre[land.pair] + np.linspace(0, 1, 11)[:, None, None] * reaches[:, None] * directions
    return rings if (np.diff(land.heights(rings), axis=0) > 0).all() else None


def surface(
    objective: Objective,
    paths: Sequence[Array] = (),
    minimum: Vector | None = None,
    pair: Sequence[int] = (0, 1),
) -> Panel:
    """J in three dimensions, with any descents running down it."""
    land = Landscape(objective, paths, minimum, pair)
    require_two(land)
    rings = _bowl(land)
    points = mesh(land.window(stretch=1), 25) if rings is None else rings
    heights = land.heights(points)
    if rings is None and not objective.quadratic:
        heights = np.minimum(heights, land.floor + 3 * land.rise)
    corners = np.transpose(
        [padded(points[..., 0], 0.02), padded(points[..., 1], 0.02), padded(heights, 0.01)]
    )

    descents = []
    for path in (path[:, land.pair] for path in land.paths if len(path) > 1):
        levels = land.heights(path)
        inside = np.logical_and.accumulate(levels <= corners[1, 2])
        if inside.any():
            descents.append((path[inside], levels[inside]))

    def draw(ax: Axes) -> None:
        space = Space(ax, corners, [*land.names, "J"])
        if rings is not None:
            strokes(ax, space(rings[2::2], corners[0, 2]), COST, 0.25)
        space.sheet(space(points, heights), COST, (2, 2) if rings is None else (1, 3))
        names = []
        for path, levels in descents:
            line = space(path, levels)
            trace(ax, line)
            dot(ax, line[0], PATH, hollow=True)
            names.append((line[0], "start", PATH))
        if land.minimum is not None:
            bottom = space(land.centre[land.pair], land.floor)
            star(ax, bottom)
            names.append((bottom, "minimum", MINIMUM))
        for name in names:
            label(ax, *name)

    def draw_3d(ax: Any) -> None:
        ax.plot_surface(points[..., 0], points[..., 1], heights, color=COST, alpha=0.25)
        for path, levels in descents:
            ax.plot(*path.T, levels, ".-", color=PATH)
        if land.minimum is not None:
            ax.plot(*land.centre[land.pair], land.floor, "*", ms=12, color=MINIMUM)
        ax.set(xlabel=land.names[0], ylabel=land.names[1], zlabel="J")

    shape = "a surface" if rings is None else "a bowl"
    alt = (
        f"The cost J as {shape} over {' and '.join(land.names)}.{land.describe()}{journey(land, land.paths)}"
    )
    title = "The cost as a surface" if len(land.centre) == 2 else "A section of the cost"
    return Panel(title, alt, draw, draw_3d=draw_3d)
