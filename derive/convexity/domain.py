"""Whether the cost, as written, is defined for all parameters and all allowed data."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from derive.convexity.algebra import Budget, TooHard
from derive.convexity.frame import Frame
from derive.convexity.indices import array_of
from derive.convexity.ranges import Requirement, assuming, holds, opposite, requirements, satisfies
from derive.convexity.signs import Signs
from derive.formula import tree
from derive.formula.symbolic import symbol
from derive.formula.tree import Node


class Domain(NamedTuple):
    frame: Frame
    """Knowing what the needs below say of the inputs."""
    needs: tuple[Node, ...]
    """Conditions on the inputs alone."""
    doubt: Requirement | None = None
    """A part that may be undefined whatever the inputs are."""


def _doubts(frame: Frame, budget: Budget) -> Iterator[tuple[Node, Requirement]]:
    """Each requirement that intervals cannot show to be met, with the formula that it comes from.

    Those on the parameters are read in the frame's names. A name hides the requirements inside it, as
    z = w·log(x) + b does. These hold no parameter, and are read from the formulas as they were written.
    """
    prediction, loss = frame.as_written
    for formula, as_written in (
        (prediction, True),
        (frame.loss, False),
        (frame.penalty or tree.ZERO, False),
        (loss, True),
    ):
        if not as_written:
            budget.spend(formula.size())
        for needed in requirements(formula, frame.known):
            if as_written and frame.variables_in(needed.condition):
                continue
            if not holds(needed.condition, needed.known):
                budget.spend(needed.part.size())
                yield formula, needed


def _proved(needed: Requirement, frame: Frame, signs: Signs) -> bool:
    left, right = needed.condition.args
    comparison = needed.condition.text
    box = {symbol(leaf): span for leaf, span in needed.known.items() if leaf.op in ("name", "data")}
    try:
        gap = frame.value(tree.add(left, tree.neg(right)), signs.budget)
        return satisfies(signs.of(gap, box, strict=comparison not in ("<=", ">=")), comparison)
    except TooHard:
        return False


def _rests_on_inputs(needed: Requirement, frame: Frame) -> bool:
    """Whether the inputs alone decide if the part is defined, and some inputs may do."""
    if needed.part.op != "div" and frame.variables_in(needed.part):
        return False  # With x < 0, the power xʷ is defined for some w and not for others.
    constants = {name for name, _ in frame.spec.constants} | {"pi", *frame.spec.unvalued}
    names = set(map(array_of, needed.condition.names())) - constants
    if not names or not names <= set(frame.spec.inputs):
        return False
    return not holds(opposite(needed.condition), needed.known)


def domain(frame: Frame, signs: Signs) -> Domain:
    needs: list[Node] = []
    known = frame.known
    for case in frame.for_each_target():
        for formula, needed in _doubts(case, signs.budget):
            if needed.condition in needs or _proved(needed, case, signs):
                continue
            if not _rests_on_inputs(needed, frame):
                return Domain(frame, (), needed)
            needs.append(needed.condition)
            has_cases = any(part.op == "compare" for part in formula.walk())
            if not has_cases:  # Otherwise it may be needed in one case only.
                known = assuming(needed.condition, known)
    return Domain(replace(frame, known=known), tuple(needs))
