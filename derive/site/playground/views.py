"""The views that a playground can have."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from derive.site.playground.sliders import of_rule

if TYPE_CHECKING:
    from derive.site.playground.stage import Stage


class View(NamedTuple):
    title: str
    needs: str = ""
    applies: "Callable[[Stage], bool]" = lambda stage: True


_DRAWABLE = "one input and one output, or two inputs and classes"
_TWO = "two parameters"
VIEWS = {
    "model": View("The model and the data", _DRAWABLE, lambda stage: stage.is_curve or stage.has_regions),
    "fit": View("The fit", _DRAWABLE, lambda stage: stage.is_curve or stage.has_regions),
    "contours": View("The cost from above", _TWO, lambda stage: stage.size == 2),
    "surface": View("The cost as a surface", _TWO, lambda stage: stage.size == 2),
    "cost": View("The cost, step by step"),
    "slice": View("A slice along one parameter", "one or two parameters", lambda stage: stage.size <= 2),
    "turn": View("A slice in any direction", _TWO, lambda stage: stage.size == 2),
    "rule": View("The update rule"),
    "weights": View("The parameters"),
    "test": View(
        "Training and test cost",
        "rows that `test` holds out, and a convex cost whose penalty is multiplied by a constant",
        lambda stage: bool(stage.objective.data.test and stage.strengths and stage.is_convex),
    ),
    "stability": View(
        "Where descent converges",
        "a quadratic cost, and linear rules with one value beside α, such as momentum",
        lambda stage: all(stage.is_linear(rule) and len(of_rule(rule)) == 1 for rule in stage.rules),
    ),
}

USUAL = {1: ("fit", "slice", "cost", "rule"), 2: ("fit", "contours", "surface", "cost", "rule")}
"""By the number of parameters. Those that do not apply are left out."""
FOR_MANY = ("fit", "cost", "weights")
