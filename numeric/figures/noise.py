"""The noise that a likelihood assumes, and how sure it makes the fit."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from numeric.data import Array
from numeric.figures.fits import fit
from numeric.figures.marks import DASHES, dot, label, padded
from numeric.figures.palette import COST, MINIMUM, MUTED
from numeric.figures.panel import Panel, number
from numeric.objective import Objective

_PLACES = (0.1, 0.42, 0.74)
"""Along the data, where a density stands. Each may be a fifth of the data's range wide."""


def around_fit(objective: Objective, theta: Array, density: Callable[[float, Array], Array]) -> Panel:
    """The model with p(y | ŷ) standing on it at three places. `density` takes one x and many y."""
    panel, x = fit(objective, theta, residuals=False), objective.data.inputs[0]

    def draw(ax: Axes) -> None:
        panel.draw(ax)
        y = np.linspace(*ax.get_ylim(), 400)
        for place in x.min() + np.ptp(x) * np.array(_PLACES):
            p = np.nan_to_num(density(float(place), y))
            shown = p > p.max() / 100
            reach = place + np.ptp(x) / 5 * p[shown] / p.max()
            ax.fill_betweenx(y[shown], place, reach, color=COST, alpha=0.18, lw=0)
            ax.plot(reach, y[shown], color=COST, lw=1.4)

    alt = f"{panel.alt} At three places, a curve shows how likely each value of the target is."
    return Panel("The noise around the model", alt, draw, panel.xlabel, panel.ylabel)


class Estimate(NamedTuple):
    value: float
    error: float
    fall: Callable[[Array], Array]
    """Of the log-likelihood, at other values."""


def certainty(name: str, estimates: Mapping[str, Estimate]) -> Panel:
    """For each estimate, the fall in log-likelihood around it, with a bar of one standard error each way."""
    ends = [one.value + side * 2 * one.error for one in estimates.values() for side in (-1, 1)]

    def draw(ax: Axes) -> None:
        ax.set(xlim=padded(ends), ylim=(-0.1, 2.1))
        ax.plot(padded(ends), [0.5, 0.5], color=MUTED, lw=0.6)
        for k, (value, error, fall) in enumerate(estimates.values()):
            values = value + error * np.linspace(-3, 3, 61)
            ax.plot(values, fall(values), color=COST, ls=DASHES[k % 4])
            ax.plot([value - error, value + error], [0.5, 0.5], color=MINIMUM, ls=DASHES[k % 4])
            dot(ax, (value, 0), MINIMUM)
        for k, (title, (value, error, fall)) in enumerate(estimates.items()):
            side = (-1) ** k  # Each is named on its own side.
            at = np.array([value + side * 1.6 * error])
            label(ax, (at[0], fall(at)[0]), title, COST)
            label(ax, (value + side * error, 0.5), f"± {number(error, 2)}", MINIMUM)

    alt = f"How far the log-likelihood falls as {name} leaves its best value."
    for title, one in estimates.items():
        alt += f" {title} {name} = {number(one.value)} ± {number(one.error, 2)}."
    return Panel(f"How sure is {name}?", alt, draw, name, "fall in log-likelihood")
