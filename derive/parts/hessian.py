"""The second derivatives."""

from collections.abc import Iterator

from derive.calculus.hessian import symbolic
from derive.calculus.second import MOST_SPELLED, second_derivatives
from derive.formula.spec import Spec
from derive.formula.tree import say
from derive.render import hessian
from derive.render.document import Item


def items(spec: Spec) -> Iterator[Item]:
    matrix = hessian.statements(spec)
    second = None if hessian.is_too_long(spec) else second_derivatives(symbolic(spec))
    if second:
        if second.named:
            yield say("First, the named parts:" if spec.is_plain else "First, on one example:")
            yield from second.named
        if len(spec.parameters) <= MOST_SPELLED:
            yield say("Differentiate the gradient again, by each parameter.")
        else:
            yield say("Differentiate the gradient again. One entry shows how they all go.")
        yield from second.entries.values()
        yield from second.mirrored
    yield from matrix
