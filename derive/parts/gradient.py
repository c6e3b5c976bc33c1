"""The first derivatives."""

from collections.abc import Iterator

from derive.calculus.derivation import derivation
from derive.formula.spec import Spec
from derive.formula.tree import say
from derive.render import document
from derive.render.document import Heading, Item


def items(spec: Spec) -> Iterator[Item]:
    steps = derivation(spec)
    if steps.backward:
        yield Heading("Back through the names" if spec.is_plain else "Back from the loss, on one example")
        yield from document.backward(spec)
    yield Heading("The partial derivatives")
    yield from document.partial_derivatives(spec)
    if not steps.backward:
        yield from map(say, steps.kinks)
    yield Heading("The gradient")
    yield from document.named_slopes(spec)
    yield from document.results(spec)
    if spec.arrays:
        yield Heading("All the examples at once")
        yield from document.stacked(spec)
