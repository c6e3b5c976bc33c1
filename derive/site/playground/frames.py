"""A frame is the problem on the raw input or on the scaled one, with the window and the α that suit it."""

from typing import Any

import numpy as np

from derive.fitting.rescaling import rescaled
from derive.fitting.spectrum import bowl
from derive.kernels.batched import Batched
from derive.kernels.bind import bind
from derive.kernels.summed import Summed
from derive.site.playground.stage import Stage
from numeric.data import Array
from numeric.figures.landscape import Landscape
from numeric.limits import step_limit
from numeric.step import gradient_step

_ASPECT = 274 / 204  # Of the plotting area in plot.js.


def _window(objective: Summed | Batched, start: Array, minimum: Array | None) -> tuple[Array, float]:
    """Its low and high corners, and how far above the floor the part of interest goes."""
    if len(start) > 2:  # It is not drawn, and only gives the parameters a scale.
        points = [start] if minimum is None else [start, minimum]
        reach = np.full(len(start), np.abs(points).max() or 1.0)
        floor = 0.0 if minimum is None else objective.cost(minimum)
        return np.array([-reach, reach]), abs(objective.cost(start) - floor) or 1.0
    points = [start]
    limit = step_limit(objective.hessian(start)) if objective.quadratic else None
    if limit:  # The longest step that does not diverge must land in view.
        points.append(gradient_step(start, limit, objective.evaluate(start)[1]))
    land = Landscape(objective, [np.array(points)], minimum)
    return land.window(_ASPECT, margin=0.17), land.rise


def _largest_alpha(objective: Summed | Batched, start: Array, minimum: Array | None, window: Array) -> float:
    """Roughly, for plain descent."""
    hessians = [objective.hessian(at) for at in (start, minimum) if at is not None]
    limits = [step_limit(hessian) for hessian in hessians if np.isfinite(hessian).all()]
    if any(limits) and not objective.kinked:
        return min(filter(None, limits))
    # Where curvature says nothing, it is a share of what would cross the window in one step.
    crossing = np.min((window[1] - window[0]) / np.abs(objective.evaluate(start)[1]))
    return float(crossing / 16) if 0 < crossing < np.inf else 1.0


@np.errstate(all="ignore")
def frame(objective: Summed | Batched, start: Array, minimum: Array | None) -> dict[str, Any]:
    window, rise = _window(objective, start, minimum)
    largest, spectrum = _largest_alpha(objective, start, minimum, window), bowl(objective)
    # A valley is shown with its zigzag, and a round bowl with steps that shrink.
    alpha = 0.85 * largest
    if spectrum and spectrum.best < alpha:
        alpha = 0.4 * spectrum.best
    return {
        "start": start.tolist(),
        "minimum": None if minimum is None else minimum.tolist(),
        "window": window.tolist(),
        "rise": rise,
        "largest": largest,
        "alpha": float(f"{alpha:.2g}"),
    }


def scaled_frame(stage: Stage) -> dict[str, Any] | None:
    """None unless scaling changes only the parameters: neither the curves nor their costs."""
    if not (stage.descends and stage.is_curve and stage.size <= 2) or stage.spec.arrays or stage.spec.penalty:
        return None
    found = rescaled(stage.spec, stage.data)
    if found is None:
        return None
    minimum = None if stage.minimum is None else found.carrier @ stage.minimum
    return frame(bind(stage.spec, found.data), found.carrier @ stage.start, minimum) | {
        "centred": found.centred
    }
