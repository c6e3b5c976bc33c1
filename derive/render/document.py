"""What to say about each result, apart from any notation."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from derive.calculus.derivation import derivation
from derive.calculus.differentiation import Chain
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement, say

if TYPE_CHECKING:
    from derive.convexity import Convexity


class Heading(NamedTuple):
    text: str


class Table(NamedTuple):
    header: Sequence[str | Node]
    rows: Sequence[Sequence[str | Node]]


Item = Heading | Statement | Chain | Table

CHECKED = {"proved": "proved", "numerically": "checked numerically"}


def cost(spec: Spec) -> Iterator[Item]:
    steps = derivation(spec)
    for k, (label, formula) in enumerate(steps.definitions.items()):
        yield say(*["On one example:"] * (k == 0), formula=tree.equal(label, formula))
    yield say(
        *["Over all the examples:"] * bool(steps.definitions), formula=tree.equal(steps.label, steps.cost)
    )
    if spec.constants:
        values = [
            part for name, value in spec.constants for part in (", ", tree.equal(tree.name(name), value))
        ]
        yield say("Here ", *values[1:], ".")


def backward(spec: Spec) -> Iterator[Item]:
    yield from derivation(spec).backward
    yield from map(say, derivation(spec).kinks)


def results(spec: Spec) -> Iterator[Item]:
    for chain in derivation(spec).gradient.values():
        yield say(formula=tree.equal(chain.left, chain.result))


def whole_derivation(spec: Spec) -> Iterator[Item]:
    steps = derivation(spec)
    yield Heading("The cost")
    yield from cost(spec)
    if steps.backward:
        yield Heading("Back from the loss, on one example")
    yield from backward(spec) if steps.backward else ()
    yield Heading("The partial derivatives")
    yield from steps.gradient.values()
    yield from () if steps.backward else backward(spec)
    yield Heading("The gradient")
    yield from results(spec)


VERDICTS = {
    "convex": "Convex: the cost is a bowl for every data set",
    "not convex": "Not convex: here is a data set on which the cost is not a bowl",
    "unknown": "Unknown: neither a proof nor a counterexample was found",
}


def verdict(spec: Spec, found: "Convexity") -> Iterator[Item]:
    from derive.calculus import closed_form

    yield Heading(VERDICTS[found.verdict])
    yield from cost(spec)
    yield from found.proof
    if found.verdict == "convex":
        yield Heading("Is the minimum unique?")
        yield from closed_form.determinant(spec)
        yield from found.unique
        yield Heading("Is there a minimum?")
        yield from found.exists
        for title, part in (
            ("The minimum", closed_form.closed_form),
            ("The learning rate", closed_form.step_bound),
        ):
            if statements := part(spec):
                yield Heading(title)
                yield from statements
