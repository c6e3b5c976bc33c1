"""The same contour map several times, with one thing changed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from numeric.data import Array
from numeric.figures.landscape import Landscape, lowest, saddle_between
from numeric.figures.maps import contour_map, ground, journey, landmarks
from numeric.figures.marks import label
from numeric.figures.palette import INK, PAPER
from numeric.figures.panel import Panel, number, point
from numeric.objective import Objective, Vector


def _titled(panel: Panel) -> Panel:
    return replace(panel, alt=f"{panel.title}. {panel.alt}")


def learning_rates(
    objective: Objective, paths: Mapping[str, Array], minimum: Vector | None = None
) -> list[Panel]:
    """One map for each titled descent, all in the same window."""
    land = Landscape(objective, list(paths.values()), minimum)
    contours = ground(land, land.window())

    def draw(path: Array, ax: Axes) -> None:
        contours(ax)
        landmarks(ax, land, [path])

    x, y = land.names
    return [
        _titled(Panel(title, f"Contours of J.{journey(land, [path])}", partial(draw, path), x, y))
        for title, path in zip(paths, land.routes, strict=True)
    ]


def scaling(raw: Objective, raw_path: Array, scaled: Objective, scaled_path: Array) -> list[Panel]:
    """Descent on the data as given, and on the same data with its inputs scaled."""
    sides = {"Before scaling": (raw, raw_path), "After scaling": (scaled, scaled_path)}
    return [
        _titled(contour_map(Landscape(objective, [path]), f"{title}: {len(path) - 1:,} steps"))
        for title, (objective, path) in sides.items()
    ]


def shapes(objectives: Mapping[str, Objective]) -> list[Panel]:
    """Small titled maps, each with one scale on both axes, so that a round bowl looks round."""
    return [
        _titled(contour_map(Landscape(objective), title, narrow=True, stretch=np.inf))
        for title, objective in objectives.items()
    ]


@np.errstate(all="ignore")
def valleys(objective: Objective, paths: Sequence[Array], pair: Sequence[int] = (0, 1)) -> Panel:
    """Descents from several starts, and the minimum that each ends in, and a saddle between two of them."""
    land = Landscape(objective, paths, None, pair)
    window = land.window(centred=False)
    contours = ground(land, window)
    minima: list[Array] = []
    for found in (lowest(objective, path[-1]) for path in land.paths):
        if found is not None and not any(np.allclose(found, known, rtol=1e-3, atol=1e-6) for known in minima):
            minima.append(found)

    saddle = saddle_between(objective, *minima[:2]) if len(minima) > 1 else None

    def draw(ax: Axes) -> None:
        contours(ax)
        if saddle is not None:
            ax.plot(*saddle[land.pair], "X", ms=9, mfc=INK, mec=PAPER, mew=0.9, zorder=6)
        landmarks(ax, land, land.routes, minima)
        if saddle is not None:
            label(ax, saddle[land.pair], "saddle", INK)

    alt = f"Contour map of the cost J over {' and '.join(land.names)}.{journey(land, land.paths)}"
    for minimum in minima:
        where = point(land.names, minimum[land.pair].tolist())
        alt += f" There is a minimum of {number(objective.cost(minimum))} at {where}."
    if saddle is not None:
        alt += f" Between them is a saddle, at {point(land.names, saddle[land.pair].tolist())}."
    title = "Different starts, different valleys" if len(minima) > 1 else "Descent from different starts"
    return Panel(title, alt, draw, land.names[0], land.names[1])
