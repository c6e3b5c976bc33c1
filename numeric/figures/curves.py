"""Plain curves: the cost step by step, a chord, a loss with its slope, and the error of differences."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from numeric.data import Array
from numeric.figures.landscape import Landscape
from numeric.figures.marks import DASHES, dot, drawable, label, padded, steps
from numeric.figures.palette import COST, GRADIENT, INK, MINIMUM, MUTED, PATH
from numeric.figures.panel import Panel, number
from numeric.objective import Objective, Vector


def _logarithmic(values: Array) -> Array:
    return np.exp(padded(np.log(values[values > 0])))


def _cost_axis(curves: list[Array], floor: float | None) -> tuple[Array, bool]:
    """The costs that must be in view, and whether they need a logarithmic scale."""
    values = np.concatenate(curves if floor is None else [*curves, [floor]])
    values = values[np.isfinite(values)]
    if not len(values) or not 0 < 30 * values.min() < values.max():  # A line shows a ratio of 30 well.
        return values, False
    start = np.fmax.reduce([curve[0] for curve in curves])
    headroom = 1e2 if len(curves) > 1 else 1e12  # One descent that diverges must not flatten the others.
    return values.clip(max(start * 1e-12, values.min()), start * headroom), True


def cost_curve(
    objective: Objective, paths: Array | Mapping[str, Array], minimum: Vector | None = None
) -> Panel:
    """J at each step of one descent, or of several that are named."""
    named = paths if isinstance(paths, Mapping) else {"": paths}
    land = Landscape(objective, list(named.values()), minimum)
    counts = [steps(len(path)) for path in named.values()]
    curves = [land.costs(path) for path in land.paths]
    floor = None if land.minimum is None else land.floor
    only_rounding = floor is not None and abs(floor) <= 1e-20 * land.rise
    return _cost_panel(list(named), counts, curves, floor, only_rounding)


def recorded_costs(costs: Mapping[str, Array]) -> Panel:
    """The same from the costs that each descent recorded, for a model too large to survey."""
    counts = [steps(len(curve)) for curve in costs.values()]
    curves = [drawable(curve[count]) for curve, count in zip(costs.values(), counts, strict=True)]
    return _cost_panel(list(costs), counts, curves, None, False)


def _cost_panel(
    named: list[str], counts: list[NDArray[np.intp]], curves: list[Array], floor: float | None, is_zero: bool
) -> Panel:
    if is_zero and all((curve > 0).all() for curve in curves):
        floor = None  # A logarithmic axis shows the way to 0 best, though it has no place for 0 itself.
    values, logarithmic = _cost_axis(curves, floor)
    # A test curve runs so close to its training curve that dashes alone would not tell whose label is whose.
    colours = [COST if name == "test" else PATH for name in named]
    last = 1
    for count, curve in zip(counts, curves, strict=True):  # Each is followed one step out of view.
        in_view = int((curve <= values.max(initial=0)).sum())
        last = max(last, count[min(in_view, len(count) - 1)])

    def draw(ax: Axes) -> None:
        ax.set(yscale="log" if logarithmic else "linear", xlim=(-0.03 * last, 1.03 * last))
        ax.set(ylim=_logarithmic(values) if logarithmic else padded(values, 0.1))
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
        if floor is not None:
            ax.plot([0, last], [floor, floor], color=MINIMUM, lw=1.2, ls=(0, (4, 3)))
        for k, (count, curve) in enumerate(zip(counts, curves, strict=True)):
            ax.plot(count, curve, color=colours[k], ls=DASHES[k % 4], lw=2)
            dot(ax, (0, curve[0]), colours[k], hollow=True)
        for name, count, curve, colour in zip(named, counts, curves, colours, strict=True):
            visible = np.flatnonzero(curve < ax.get_ylim()[1])
            if name and len(visible):
                k = visible[len(visible) // 2]
                label(ax, (count[k], curve[k]), name, colour)
        if floor is not None:
            label(ax, (0.75 * last, floor), f"minimum {number(0 if is_zero else floor)}", MINIMUM)

    alt = "The cost J at each step of descent."
    for name, count, curve in zip(named, counts, curves, strict=True):
        end = number(curve[-1]) if np.isfinite(curve[-1]) else "overflow"
        if name:
            alt += f" {name}:"
        alt += f" {number(curve[0])} at the start, {end} after {count[-1]} steps."
    return Panel("The cost, step by step", alt, draw, "step", "J (log scale)" if logarithmic else "J")


def chord(
    t: ArrayLike, values: ArrayLike, ends: Sequence[float] = (0, 1), xlabel: str = "t", ylabel: str = "J"
) -> Panel:
    """A curve over increasing t, the chord between two of its points, and the gap between them halfway."""
    x, y = np.asarray(t, float), np.asarray(values, float)
    heights = np.interp(ends, x, y)
    straight = np.interp(x, ends, heights, left=np.nan, right=np.nan)
    gaps = np.nan_to_num(y - straight)
    k = np.abs(x - np.mean(ends)).argmin()
    above = gaps[k] > 0

    def draw(ax: Axes) -> None:
        ax.set(xlim=padded(x, 0.04), ylim=padded(y, 0.14))
        ax.fill_between(x, straight, y, where=(gaps >= 0).tolist(), color=PATH, alpha=0.14, lw=0)
        ax.plot(x, y, color=COST)
        ax.plot(ends, heights, color=PATH)
        for end in zip(ends, heights, strict=True):
            dot(ax, end, PATH)
        if above:
            ax.plot([x[k], x[k]], [straight[k], y[k]], color=INK, lw=1, ls=(0, (2, 2)))
            dot(ax, (x[k], y[k]), COST)
            label(ax, (x[k], y[k]), f"{number(gaps[k])} above", COST)
        label(ax, (np.mean(ends), heights.mean()), "chord", PATH)

    title = "The curve rises above its chord" if above else "The curve stays below its chord"
    alt = f"{ylabel} against {xlabel}, with the chord from {number(ends[0])} to {number(ends[1])}. {title}"
    return Panel(title, alt + (f", by {number(gaps[k])}." if above else "."), draw, xlabel, ylabel)


def curve_and_slope(
    t: ArrayLike, values: ArrayLike, slopes: ArrayLike, title: str, xlabel: str, name: str = "loss"
) -> Panel:
    """A function of one variable and its derivative, on one scale. A jump in the slope is left open."""
    x, y, slope = np.broadcast_arrays(*(np.asarray(a, float) for a in (t, values, slopes)))
    change = np.pad(np.abs(np.diff(slope)), 2, mode="edge")
    # A jump is a change far larger than those two samples before and after it.
    jumps = np.flatnonzero(change[2:-2] > 8 * np.maximum(change[:-4], change[4:]) + 1e-9) + 1

    def draw(ax: Axes) -> None:
        ax.set(xlim=padded(x, 0.02), ylim=padded([*y, *slope.clip(-np.ptp(padded(y)), None), 0], 0.1))
        ax.plot(ax.get_xlim(), [0, 0], color=MUTED, lw=0.6)
        broken = (np.insert(a, jumps, np.nan) for a in (x, slope))
        ax.plot(*broken, color=GRADIENT, ls=DASHES[1], lw=2)
        ax.plot(x, y, color=COST)
        k = len(x) // 6
        label(ax, (x[k], y[k]), name, COST)
        label(ax, (x[-k], slope[-k]), "slope", GRADIENT)

    low, high = number(np.fmin.reduce(slope)), number(np.fmax.reduce(slope))
    alt = f"{title}: the {name} against {xlabel}, and its slope, which runs from {low} to {high}."
    return Panel(title, alt, draw, xlabel)


def difference_errors(sizes: ArrayLike, errors: Mapping[str, ArrayLike]) -> Panel:
    """The error of each named finite difference against its step size, on logarithmic axes."""
    h = np.asarray(sizes, float)
    curves = {name: np.where(np.greater(e, 0), e, np.nan) for name, e in errors.items()}
    best = {name: int(np.nan_to_num(curve, nan=np.inf).argmin()) for name, curve in curves.items()}

    def draw(ax: Axes) -> None:
        ax.set(xscale="log", yscale="log")
        ax.set(xlim=_logarithmic(h), ylim=_logarithmic(np.array(list(curves.values()))))
        for k, (name, curve) in enumerate(curves.items()):
            drawn = np.isfinite(curve)
            ax.plot(h[drawn], curve[drawn], color=GRADIENT, ls=DASHES[k % 4], lw=1.8)
            dot(ax, (h[best[name]], curve[best[name]]), GRADIENT)
        for name, curve in curves.items():
            halfway = np.sqrt(h[best[name]] * h.max())  # Up the rising branch, on a logarithmic axis.
            k = int(np.abs(np.log(h / halfway)).argmin())
            label(ax, (h[k], curve[k]), name, GRADIENT)

    alt = "The error of finite differences against the step size h, on logarithmic axes."
    for name, k in best.items():
        alt += f" {name}: least, {number(curves[name][k], 2)}, at h = {number(h[k], 2)}."
    return Panel("Error of finite differences", alt, draw, "step size h", "error")
