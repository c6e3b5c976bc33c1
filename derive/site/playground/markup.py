"""A playground's elements: its views and controls, and the figures that stand in for them."""

from derive.site.playground.setting import names, slider_names
from derive.site.playground.stage import Stage
from derive.site.playground.views import VIEWS
from derive.site.typeset import text
from numeric import figures

_RUNNING = {"play": "Play", "step": "Step", "leap": "100 steps", "reset": "Reset"}
# With autocomplete, a browser that comes back to the page would restore the controls, and nothing else.
_SCALING = '<label><input type="checkbox" name="scaled" autocomplete="off"> Scale x</label>'
_MARKS = '<button data-do="best" hidden></button><button data-do="limit" hidden></button>'


def _buttons(words: dict[str, str]) -> str:
    return "".join(f'<button data-do="{act}">{text(word)}</button>' for act, word in words.items())


def _row(content: str) -> str:
    return f'<div class="dd-row">{content}</div>'


def _slider(name: str, shown: str, spoken: str = "", marks: str = "") -> str:
    return (
        f'<div class="dd-slider"><span>{text(shown)} = '
        f'<output name="{name}" aria-hidden="true"></output></span>'
        f'<span class="dd-track"><input type="range" name="{name}" aria-label="{text(spoken or shown)}" '
        f'autocomplete="off">{marks}</span></div>'
    )


def _controls(stage: Stage) -> str:
    parameters, parts, along = names(stage), [], ""
    if "slice" in stage.views and stage.size == 2:
        along = (
            f"<span>Slice along {_buttons({f'along{k}': name for k, name in enumerate(parameters)})}</span>"
        )
    if stage.descends:
        parts.append(_row(_buttons(_RUNNING) + _SCALING))
        if len(stage.rules) > 1:
            titles = {f"rule{k}": rule.name or f"rule {k + 1}" for k, rule in enumerate(stage.rules)}
            parts.append(_row(_buttons(titles)))
        marks = _MARKS if any(map(stage.is_linear, stage.rules)) else ""
        parts.append(_slider("alpha", "α", "Learning rate α", marks))
    parts += [_slider(f"value{k}", name) for k, name in enumerate(slider_names(stage))]
    if "turn" in stage.views:
        parts.append(_slider("angle", "direction"))
    is_by_hand = not (stage.descends or stage.follows)
    if stage.descends and stage.size == 1:
        parts.append(_slider("theta0", "start"))
    if is_by_hand:
        parts += [_slider(f"theta{k}", name) for k, name in enumerate(parameters)]
        best = "Minimum" if stage.spec.is_plain else "Best fit"
        parts.append(_row(_buttons({"solve": best, "reset": "Reset"}) + along))
    elif along:
        parts.append(_row(along))
    return "".join(parts)


def live(stage: Stage) -> str:
    views = "".join(
        f'<div class="dd-view" data-view="{v}"><b>{VIEWS[v].title}</b></div>' for v in stage.views
    )
    shown, m = stage.data.m, stage.objective.data.m
    if shown < m:
        views += f'<p class="dd-sample">These numbers are for a sample: {shown} of the {m:,} examples.</p>'
    return (
        f'<div class="dd-live" hidden data-search-exclude><div class="dd-views">{views}</div>'
        f'<div class="dd-controls">{_controls(stage)}<div class="dd-status" role="status"></div></div></div>'
    )


def still(stage: Stage) -> str:
    """For paper, and for a browser with no JavaScript."""
    objective, start, minimum, views = stage.objective, stage.start, stage.minimum, set(stage.views)
    if "slice" in views and stage.size == 2:
        return figures.svg(figures.tangent_slice(objective, start, minimum=minimum))
    if "turn" in views:
        return figures.svg(figures.turning_slices(objective, minimum))
    theta, panels = start if minimum is None else minimum, []
    if not stage.spec.is_plain:
        panels.append(figures.fit(objective, theta, "model" not in views))
    if stage.size == 1:
        panels.append(figures.profile(objective, theta))
    elif (stage.size == 2 and not views <= {"model", "fit"}) or not panels:
        panels.append(figures.contours(objective, minimum=minimum))
    return figures.svg(panels)
