"""The cost from above: contours, with paths or gradients on them."""

from collections.abc import Callable, Sequence

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from numeric.data import Array
from numeric.errors import InputError
from numeric.figures.landscape import Landscape, mesh
from numeric.figures.marks import dot, label, star, trace
from numeric.figures.palette import COST, GRADIENT, MINIMUM, MODEL, PATH
from numeric.figures.panel import ASPECT, Panel, point
from numeric.objective import Objective, Vector


def require_two(land: Landscape) -> None:
    if len(land.pair) < 2:
        raise InputError(f"this figure needs two parameters, and the model has only {land.names[0]}.")


def ground(land: Landscape, window: Array) -> Callable[[Axes], None]:
    """What draws the contours, deeper in colour where the cost is lower. It can be used many times."""
    require_two(land)
    wider = window + np.outer([-0.02, 0.02], window[1] - window[0])
    points = mesh(wider, 181 if land.objective.quadratic else 71)
    heights = np.ma.masked_invalid(land.heights(points))
    regions = []
    if heights.count():
        # Levels by area give evenly spaced rings in a bowl, and still spread out on cliffs and plateaus.
        levels = np.unique(np.quantile(heights.compressed(), np.linspace(0.1, 0.94, 9) ** 1.9))
        tracer = contour_generator(points[..., 0], points[..., 1], heights, fill_type="OuterCode")
        for level in levels:
            pieces = zip(*tracer.filled(-np.inf, level), strict=True)
            regions.append(Path.make_compound_path(*(Path(*piece) for piece in pieces)))

    def draw(ax: Axes) -> None:
        ax.set(xlim=window[:, 0], ylim=window[:, 1])
        for region in regions:
            region.should_simplify = True
            ax.add_artist(PathPatch(region, fc=to_rgba(COST, 0.045), ec=to_rgba(COST, 0.5), lw=0.8))

    return draw


def _kind_of(land: Landscape, minimum: Array, minima: Sequence[Array]) -> str:
    if len(minima) == 1:
        return "minimum"
    costs = land.costs(np.array([minimum, *minima]))
    is_lowest, all_tie = (cost <= costs.min() + 1e-8 * land.rise for cost in (costs[0], costs.max()))
    return "lowest minimum" if is_lowest and not all_tie else "local minimum"


def landmarks(ax: Axes, land: Landscape, paths: Sequence[Array] = (), minima: Sequence[Array] = ()) -> None:
    """The paths, their starts and the minima, each named on the plot."""
    names = []
    for k, path in enumerate(paths):
        if len(path) > 1:
            trace(ax, path[:, land.pair])
            dot(ax, path[0, land.pair], PATH, hollow=True)
            dot(ax, path[-1, land.pair].clip(-1e100, 1e100), PATH)
            shared = all(np.array_equal(path[0], other[0]) for other in paths)
            if not shared:
                names.append((path[0], f"start {k + 1}", PATH))
            elif k == 0:
                names.append((path[0], "start", PATH))
        elif land.minimum is None or not np.allclose(path[0], land.minimum, rtol=1e-3):
            dot(ax, path[0, land.pair], MODEL)
            names.append((path[0], "fit", MODEL))
    if not minima and land.minimum is not None:
        minima = [land.minimum]
    for minimum in minima:
        if land.trough is None:
            star(ax, minimum[land.pair])
            names.append((minimum, _kind_of(land, minimum, minima), MINIMUM))
        else:
            far = 2 * np.hypot(np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim())) / np.hypot(*land.trough)
            ax.plot(*(minimum + np.outer([-far, far], land.trough)).T, color=MINIMUM)
            names.append((minimum, "all minima", MINIMUM))
    for theta, name, colour in names:
        label(ax, theta[land.pair], name, colour)


def journey(land: Landscape, paths: Sequence[Array]) -> str:
    """For alt text: where each path starts and ends."""
    words = ""
    for path in (path[:, land.pair] for path in paths if len(path) > 1):
        start, end = (point(land.names, row.tolist()) for row in path[[0, -1]])
        first, last = land.heights(path[[0, -1]])
        ending = f"reaches {end}" if last <= first else "climbs away"
        words += f" Descent from {start} {ending}."
    return words


def contour_map(land: Landscape, title: str, narrow: bool = False, stretch: float = 3) -> Panel:
    contours = ground(land, land.window(1 if narrow else ASPECT, stretch))

    def draw(ax: Axes) -> None:
        contours(ax)
        landmarks(ax, land, land.routes)

    alt = f"Contour map of the cost J over {' and '.join(land.names)}.{land.describe()}"
    return Panel(title, alt + journey(land, land.paths), draw, land.names[0], land.names[1], narrow)


def contours(
    objective: Objective,
    paths: Sequence[Array] = (),
    minimum: Vector | None = None,
    pair: Sequence[int] = (0, 1),
) -> Panel:
    """The contour map, with any number of descents. The minimum is looked for if it is not given."""
    title = "The cost from above" if len(objective.names) == 2 else "A section of the cost, from above"
    return contour_map(Landscape(objective, paths, minimum, pair), title)


def gradients(
    objective: Objective,
    paths: Sequence[Array] = (),
    minimum: Vector | None = None,
    pair: Sequence[int] = (0, 1),
) -> Panel:
    """Arrows of −∇J across the contours, longer where the cost is steeper."""
    land = Landscape(objective, paths, minimum, pair)
    window = land.window(stretch=8)
    contours, span = ground(land, window), window[1] - window[0]
    tails = mesh(window + np.outer([0.08, -0.08], span), 8).reshape(-1, 2)
    with np.errstate(all="ignore"):
        arrows = -np.array([land.gradient(theta)[land.pair] for theta in land.lifted(tails)])
        lengths = np.hypot(*(arrows / span * [ASPECT, 1]).T)
        shown = np.isfinite(lengths) & (lengths > 0)
        # The longest arrow spans a ninth of the plot, and a root keeps the short ones visible.
        arrows *= (0.11 * (lengths / lengths[shown].max(initial=0)) ** 0.4 / lengths)[:, None]

    def draw(ax: Axes) -> None:
        contours(ax)
        ax.quiver(
            *tails[shown].T, *arrows[shown].T, color=GRADIENT, angles="xy", scale_units="xy", scale=1,
            width=0.006, headwidth=4, headlength=4, headaxislength=3.5, pivot="middle", zorder=3,
        )  # fmt: skip
        landmarks(ax, land, land.routes)

    alt = (
        "Arrows of minus the gradient point downhill across the contours of J, and shorten where it flattens."
    )
    return Panel("−∇J points downhill", alt + land.describe(), draw, land.names[0], land.names[1])
