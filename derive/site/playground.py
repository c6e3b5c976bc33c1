"""The playground: linked views of a two-parameter problem, for a reader to work by hand."""

import json
import re
from collections.abc import Mapping, Sequence
from html import escape
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from derive.calculus.rule_letters import rule_letters
from derive.fitting.rescaling import rescaled
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.updates import ALPHA, GRADIENT, HESSIAN, THETA, Rule, update_rule
from derive.kernels.bind import bind
from derive.kernels.stepping import require_runnable
from derive.parts.update import board_lines
from derive.render.javascript import javascript, rule_javascript
from derive.render.text import Text
from numeric import figures
from numeric.data import Array, Data
from numeric.descent import Settings
from numeric.errors import InputError
from numeric.figures.landscape import Landscape
from numeric.figures.marks import axis_names
from numeric.limits import step_limit
from numeric.objective import Objective, Vector
from numeric.step import gradient_step

VIEWS = {
    "model": "The model and the data",
    "fit": "The fit",
    "contours": "The cost from above",
    "surface": "The cost as a surface",
    "cost": "The cost, step by step",
    "slice": "A slice along one parameter",
    "turn": "A slice in any direction",
    "rule": "The update rule",
}
"""With `cost` or `rule` the reader runs descent. Without them, sliders set the parameters."""
EVERYTHING = ("fit", "contours", "surface", "cost", "rule")

_MOST_ROWS = 300
_ASPECT = 274 / 204  # Of the plotting area in plot.js.
_ASSETS = Path(__file__).parent / "assets" / "playground"

_DESCENT = """<div class="dd-row"><button data-do="play">Play</button><button data-do="step">Step</button>
<button data-do="leap">100 steps</button><button data-do="reset">Reset</button>
<label><input type="checkbox" name="scaled"> Scale x</label></div>"""
_RATE = """<div class="dd-slider dd-rate"><span>α = <output name="alpha" aria-hidden="true"></output></span>
<span class="dd-track"><input type="range" name="alpha" aria-label="Learning rate α" min="1" max="250">
<button data-do="best" hidden>best <span></span></button>
<button data-do="limit" hidden>limit 2/λ<sub>max</sub> = <span></span></button></span></div>"""
_BY_HAND = """<div class="dd-row"><button data-do="solve">Best fit</button>
<button data-do="reset">Reset</button>{}</div>"""
_ALONG = '<span>Slice along <button data-do="along0">{}</button> <button data-do="along1">{}</button></span>'
_SLIDER = """<div class="dd-slider"><span>{1} = <output name="{0}" aria-hidden="true"></output></span>
<input type="range" name="{0}" aria-label="{1}"{2}></div>"""


def applies(spec: Spec) -> bool:
    return not spec.arrays and len(spec.parameters) == 2 and len(spec.inputs) == 1


def assets() -> str:
    """The style and script that a page needs once, before or after its playgrounds."""
    # The files are modules, which a page opened from disk may not load, so they become one function.
    files = sorted(_ASSETS.glob("*.js"), key=lambda file: (file.stem == "main", file.stem))
    script = "".join(file.read_text(encoding="utf-8") for file in files)
    script = re.sub(r"^import .*\n|^export |^ *//.*\n|^ +|^\n", "", script, flags=re.MULTILINE)
    style = figures.css() + (_ASSETS / "playground.css").read_text(encoding="utf-8").replace("\n\n", "\n")
    return f'<style>{style}</style><script>(() => {{\n"use strict";\n{script}}})();</script>'


def _frame(objective: Objective, start: Array, minimum: Vector | None) -> dict[str, Any]:
    points = [start]
    limit = step_limit(objective.hessian(start)) if objective.quadratic else None
    if limit:  # The longest step that does not diverge must land in view.
        points.append(gradient_step(start, limit, objective.evaluate(start)[1]))
    land = Landscape(objective, [np.array(points)], minimum)
    found = None if land.minimum is None else land.minimum.tolist()
    window = land.window(_ASPECT, margin=0.17).tolist()
    return {"start": start.tolist(), "minimum": found, "window": window, "rise": land.rise}


@np.errstate(all="ignore")
def _scaled(spec: Spec, data: Data, start: Array, minimum: Vector | None) -> dict[str, Any] | None:
    """The frame for a scaled input."""
    scaled_data, shift, scale, carrier = rescaled(spec, data)
    moved = start if carrier is None else carrier @ start
    try:
        objective = bind(spec, scaled_data)
    except InputError:
        return None
    if not np.isfinite(objective.cost(moved)):
        return None
    extra = {"shift": shift, "scale": scale, "carrier": None if carrier is None else carrier.tolist()}
    # A penalty sees the new parameters, and so moves the minimum.
    lowest = None if carrier is None or minimum is None or spec.penalty else carrier @ minimum
    return _frame(objective, moved, lowest) | extra


def _controls(views: Sequence[str], names: list[str], descends: bool, rule: Rule) -> str:
    turn = _SLIDER.format("angle", "direction", ' min="0" max="180"') if "turn" in views else ""
    along = _ALONG.format(*names) if "slice" in views else ""
    if descends:
        return (
            _DESCENT
            + (_RATE if ALPHA in rule.hyper else "")
            + turn
            + (along and f'<div class="dd-row">{along}</div>')
        )
    sliders = "".join(_SLIDER.format(f"theta{k}", name, "") for k, name in enumerate(names))
    return turn + sliders + _BY_HAND.format(along)


def _still(objective: Objective, start: Array, minimum: Vector | None, views: Sequence[str]) -> str:
    """What stands in without JavaScript."""
    if "slice" in views:
        return figures.svg(figures.tangent_slice(objective, start, minimum=minimum))
    if "turn" in views:
        return figures.svg(figures.turning_slices(objective, minimum))
    panels = [figures.fit(objective, start if minimum is None else minimum, "model" not in views)]
    if not set(views) <= {"model", "fit"}:
        panels.append(figures.contours(objective, minimum=minimum))
    return figures.svg(panels)


def _check(spec: Spec, views: Sequence[str], alpha: float | None) -> None:
    if not applies(spec):
        raise InputError(
            "the playground needs two parameters and one input, as in w*x + b. "
            f"This model has {len(spec.parameters)} and {len(spec.inputs)}."
        )
    if not views or not set(views) <= set(VIEWS):
        raise InputError(f"the playground cannot show {views!r}.\n  List some of: {', '.join(VIEWS)}.")
    Settings(alpha)


def _rule(spec: Spec, rule: Rule) -> dict[str, Any]:
    require_runnable(rule)
    text, letters = Text(spec), rule_letters(spec, rule)
    return {
        "plain": rule.is_plain,
        "hessian": rule.uses(HESSIAN),
        "state": len(rule.state),
        "theta": f"{text(letters[THETA])} = ({', '.join(text(tree.name(name)) for name in spec.parameters)})",
        "gradient": f"{text(letters[GRADIENT])} = ∇J",
        "lines": [text(line) for line in board_lines(rule, letters)],
    }


def _start(objective: Objective, minimum: Vector | None, start: Vector | None) -> Array:
    values = np.array(figures.vantage(objective, minimum) if start is None else start, object)
    numbers = values.shape == (2,) and all(isinstance(value, Real) for value in values)
    if not (numbers and np.isfinite(objective.cost(theta := values.astype(float)))):
        raise InputError("the playground's start must be two numbers at which the cost is defined.")
    return theta


def playground(
    spec: Spec,
    objective: Objective,
    minimum: Vector | None,
    *,
    views: Sequence[str] = EVERYTHING,
    start: Vector | None = None,
    alpha: float | None = None,
    update: str | None = None,
    hyper: Mapping[str, object] | None = None,
) -> str:
    """The HTML of one playground. `minimum` is None where there is none, or it is not known."""
    _check(spec, views, alpha)
    rule = update_rule(update, hyper, alpha)
    descends = "cost" in views or "rule" in views
    if start is None and "turn" in views and not descends:
        start = minimum
    theta = _start(objective, minimum, start)
    data, m = objective.data.thinned(_MOST_ROWS), objective.data.m
    names = [Text(spec).name(tree.name(name)) for name in spec.parameters]
    settings = {
        "names": names,
        "columns": axis_names(data),
        "x": data.inputs[0].tolist(),
        "y": data.y.tolist(),
        "m": m,
        "classes": spec.domain.values,
        "signed": spec.target == "real",
        "quadratic": objective.quadratic,
        "kinked": objective.kinked,
        "descends": descends,
        "alpha": Settings(rule.numbers().get(ALPHA.text)).alpha,
        "rule": _rule(spec, rule),
        "raw": _frame(objective, theta, minimum) | {"shift": 0, "scale": 1},
        "scaled": _scaled(spec, data, theta, minimum) if descends else None,
    }
    plots = "".join(
        f'<div class="dd-view" data-view="{view}"><b>{VIEWS[view]}</b></div>' for view in dict.fromkeys(views)
    )
    sample = f"These numbers are for a sample: {data.m} of the {m:,} examples. " if data.m < m else ""
    controls = _controls(views, [escape(name) for name in names], descends, rule).replace("\n", "")
    literal = re.sub("[<>&$]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(settings))
    return (
        f'<div class="dd-playground"><div class="dd-still">{_still(objective, theta, minimum, views)}</div>'
        f'<div class="dd-live" hidden><div class="dd-views">{plots}</div><div class="dd-controls">{controls}'
        f'<div class="dd-status"><span role="status"></span> {sample}'
        '<button data-do="restore" hidden>Restore the data</button></div></div></div>'
        "<script>(window.ddPlaygrounds ??= []).push("
        f"[document.currentScript.parentNode, {javascript(spec)}, {rule_javascript(rule)}, {literal}]);"
        "</script></div>"
    )
