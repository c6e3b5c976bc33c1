"""Whether the cost, as written, is defined for all parameters and all allowed data."""

from dataclasses import replace
from typing import NamedTuple

from derive.convexity.algebra import TooHard
from derive.convexity.frame import Frame, linear_parts
from derive.convexity.intervals import point
from derive.convexity.ranges import Known, assuming, doubts, holds, opposite, satisfies
from derive.convexity.signs import Signs
from derive.formula import tree
from derive.formula.names import is_input
from derive.formula.symbolic import symbol
from derive.formula.tree import Node


class Domain(NamedTuple):
    frame: Frame
    """Knowing what the needs below say of the inputs."""
    needs: tuple[Node, ...]
    """Conditions on the inputs alone."""
    doubt: tuple[Node, Node] | None
    """A part that may be undefined whatever the inputs are, and the condition that it needs."""


def _proved(condition: Node, known: Known, frame: Frame, signs: Signs) -> bool:
    left, right = condition.args
    try:
        gap = frame.meaning(tree.add(left, tree.neg(right)), signs.budget)
        box = {symbol(leaf): span for leaf, span in known.items() if leaf.op in ("name", "data")}
        return satisfies(signs.of(gap, box, condition.text not in ("<=", ">=")), condition.text)
    except TooHard:
        return False


def domain(frame: Frame, signs: Signs) -> Domain:
    spec, needs, assumed = frame.spec, [], frame.known
    constants = {name for name, _ in spec.constants} | {"pi"}
    parts = (*linear_parts(spec.model.written_out(tree.YHAT), spec), frame.loss, spec.penalty or tree.ZERO)
    for case in [frame.given(point(y)) for y in spec.domain.values] or [frame]:
        for whole in parts:
            signs.budget.spend(whole.size())
            for part, condition, known in doubts(whole, case.known):
                signs.budget.spend(part.size())
                names = set(condition.names()) - constants
                if condition in needs or _proved(condition, known, case, signs):
                    continue
                fixed = not set(part.names()) & set(frame.variables) or part.op == "div"
                if not (fixed and names and all(map(is_input, names))) or holds(opposite(condition), known):
                    return Domain(frame, (), (part, condition))
                needs.append(condition)
                if not any(n.op == "compare" for n in whole.walk()):
                    assumed = assuming(condition, assumed)
    return Domain(replace(frame, known=assumed), tuple(needs), None)
