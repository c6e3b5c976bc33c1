"""What a playground's script is given: the printed formulas, and the numbers and names."""

from typing import Any

import numpy as np

from derive.calculus.rule_letters import rule_letters
from derive.formula import tree
from derive.formula.updates import ALPHA, GRADIENT, HESSIAN, THETA, Rule
from derive.parts.update import board_lines
from derive.render.javascript import javascript
from derive.render.rule_javascript import rule_javascript
from derive.render.text import Text
from derive.site.playground.frames import frame, scaled_frame
from derive.site.playground.stage import MOST_ROWS, Stage
from numeric.data import Data
from numeric.figures.classes import class_names
from numeric.figures.marks import axis_names

_MOST_LISTED = 3


def names(stage: Stage) -> list[str]:
    return [Text(stage.spec).name(tree.name(name)) for name in stage.objective.names]


def slider_names(stage: Stage) -> list[str]:
    leaves = [tree.name(slider.name) for slider in stage.sliders]
    for k, slider in enumerate(stage.sliders):
        if slider.rule:
            leaves[k] = rule_letters(stage.spec, slider.rule)[leaves[k]]
    return [Text(stage.spec)(leaf) for leaf in leaves]


def _needs_hessian(stage: Stage) -> bool:
    """It is the longest formula by far. A minimum that cannot move is known without it."""
    can_move = stage.is_curve or stage.strengths or stage.data.m < stage.objective.data.m
    is_used = stage.descends and any(rule.uses(HESSIAN) or stage.is_linear(rule) for rule in stage.rules)
    return bool(stage.size <= 2 or is_used or (stage.seeks and can_move))


def source(stage: Stage) -> str:
    """Two expressions: the problem's formulas, and a list of the rules."""
    steps = []
    for rule in stage.rules:
        places = {slider.name: k for k, slider in enumerate(stage.sliders) if slider.rule is rule}
        steps.append(rule_javascript(rule, places))
    return f"{javascript(stage.scalar, _needs_hessian(stage))}, [{', '.join(steps)}]"


def _rule(stage: Stage, rule: Rule) -> dict[str, Any]:
    text, letters = Text(stage.spec), rule_letters(stage.spec, rule)
    listed = names(stage)[:_MOST_LISTED]
    if stage.size > _MOST_LISTED:
        listed.append("…")
    return {
        "plain": rule.is_plain,
        "linear": stage.descends and stage.is_linear(rule),
        "hessian": rule.uses(HESSIAN),
        "state": len(rule.state),
        "alpha": rule.numbers().get(ALPHA.text),
        "hasAlpha": ALPHA in rule.hyper,
        "theta": f"{text(letters[THETA])} = ({', '.join(listed)})",
        "gradient": f"{text(letters[GRADIENT])} = ∇J",
        "lines": [text(line) for line in board_lines(rule, letters)],
    }


def _rows(data: Data) -> list[list[float]]:
    """Each has the inputs, and then y or its entries."""
    return np.column_stack([*data.inputs, data.y]).tolist()


def settings(stage: Stage) -> dict[str, Any]:
    objective, data, spec = stage.objective, stage.data, stage.spec
    test = objective.data.test
    sliders = [
        {
            "name": name,
            "value": one.value,
            "stops": one.stops,
            "rule": one.rule and stage.rules.index(one.rule),
        }
        for name, one in zip(slider_names(stage), stage.sliders, strict=True)
    ]
    return {
        "names": names(stage),
        "columns": axis_names(data),
        "rows": _rows(data),
        "test": _rows(test.thinned(MOST_ROWS)) if test else [],
        "m": objective.data.m,
        "classes": spec.domain.values,
        "regions": {"names": class_names(data), "threshold": objective.threshold}
        if stage.has_regions
        else None,
        "signed": spec.target == "real",
        "quadratic": objective.quadratic,
        "convex": stage.is_convex,
        "kinked": objective.kinked,
        "sparse": stage.is_sparse,
        "seeks": stage.seeks,
        "descends": stage.descends,
        "follows": stage.follows,
        "sliders": sliders,
        "rules": [_rule(stage, rule) for rule in stage.rules],
        "raw": frame(objective, stage.start, stage.minimum),
        "scaled": scaled_frame(stage),
    }
