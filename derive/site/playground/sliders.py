"""The numbers that a reader may slide, apart from α: a penalty's strength, and a rule's own values."""

from math import floor, log10
from typing import NamedTuple

from derive.calculus.tidy import factors
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.symbolic import to_sympy
from derive.formula.tree import Node
from derive.formula.updates import ALPHA, Rule

_SHARES = [*(k / 100 for k in range(100)), 0.995, 0.999]
_DECADES = 4
"""A strength can go from too weak to see, to so strong that it flattens the model."""
_ONLY_A_GUARD = 1e-6
"""A smaller value in a rule, such as Adam's ε, only keeps it from dividing by 0."""


class Slider(NamedTuple):
    name: str
    value: float
    stops: list[float]
    rule: Rule | None = None
    """None if it is the penalty's."""


def _by_ratios(value: float) -> list[float]:
    """
    >>> _by_ratios(300)[:6]
    [0.0, 0.01, 0.015, 0.02, 0.03, 0.05]
    """
    middle = floor(log10(value))
    powers = range(middle - _DECADES, middle + _DECADES)
    stops = [float(f"{lead}e{power}") for power in powers for lead in (1, 1.5, 2, 3, 5, 7)]
    return sorted({0.0, *stops, float(f"1e{middle + _DECADES}"), value})


def _only_multiplies(name: Node, penalty: Node) -> bool:
    terms = penalty.args if penalty.op == "add" else (penalty,)
    as_factor = sum(name in factors(term)[1] for term in terms)
    return 0 < as_factor == sum(part == name for part in penalty.walk())


def of_penalty(spec: Spec) -> list[Slider]:
    """For each positive constant that multiplies the penalty or some of its terms, and does nothing else."""
    elsewhere = {
        name for formula in (*spec.model.definitions.values(), spec.loss) for name in formula.names()
    }
    sliders = []
    for name, formula in spec.constants:
        value = float(to_sympy(formula))
        is_strength = spec.penalty is not None and _only_multiplies(tree.name(name), spec.penalty)
        if is_strength and value > 0 and name not in elsewhere:
            sliders.append(Slider(name, value, _by_ratios(value)))
    return sliders


def of_rule(rule: Rule) -> list[Slider]:
    sliders = []
    for name, value in rule.numbers().items():
        if name.startswith("beta") and 0 <= value < 1:
            sliders.append(Slider(name, value, sorted({*_SHARES, value}), rule))
        elif name != ALPHA.text and value >= _ONLY_A_GUARD:
            sliders.append(Slider(name, value, _by_ratios(value), rule))
    return sliders
