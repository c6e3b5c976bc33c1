"""What to say about each result, apart from any notation."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from derive.calculus.derivation import derivation
from derive.calculus.differentiation import Chain
from derive.calculus.entries import Entries
from derive.calculus.forms import leading_to, repeats, slopes_in_use, stacked_lines
from derive.calculus.update import learning_rate
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement, say
from derive.formula.updates import update_rule
from derive.render import bowl, hessian, quadratic, shapes
from derive.render.phrases import joined
from numeric.wording import option

if TYPE_CHECKING:
    from derive.convexity import Convexity


class Heading(NamedTuple):
    text: str


class Table(NamedTuple):
    header: Sequence[str | Node]
    rows: Sequence[Sequence[str | Node]]
    equations: bool = False
    """Whether each row is a name and its value, which are to have = between them."""

    def cells(self) -> Sequence[Sequence[str | Node]]:
        return [(name, "=", value) for name, value in self.rows] if self.equations else self.rows


Item = Heading | Statement | Chain | Table

CHECKED = {
    "proved": "proved",
    "at small sizes": "checked at small sizes",
    "numerically": "checked numerically",
}


def cost(spec: Spec) -> Iterator[Item]:
    steps = derivation(spec)
    total = tree.equal(steps.label, Entries(spec).with_sigmas(steps.cost))
    if spec.is_plain:
        yield from (say(formula=tree.equal(*line)) for line in list(steps.definitions.items())[:-1])
        yield say(formula=total)
    elif steps.definitions:
        *model, (name, loss) = steps.definitions.items()
        first, *others = (tree.equal(*line) for line in (*model, (name, Entries(spec).with_sigmas(loss))))
        yield say("On one example:", formula=first)
        yield from (say(formula=line) for line in others)
        yield say("Over all the examples:", formula=total)
    else:
        yield say(formula=total)
    if spec.arrays:
        yield from shapes.statements(spec)
    if spec.constants:
        values = (tree.equal(tree.name(name), value) for name, value in spec.constants)
        yield say("Here ", *joined(values), ".")
    if spec.unvalued:
        numbers = " are any positive numbers." if spec.unvalued[1:] else " is any positive number."
        yield say("Here ", *joined(map(tree.name, spec.unvalued)), numbers)


def in_full(spec: Spec, chain: Chain) -> Iterator[Item]:
    """A derivative with all its steps. One in an array is found entry by entry, and then collected."""
    yield from leading_to(spec, chain)
    yield chain


def _in_turn(spec: Spec, chains: Iterable[Chain]) -> Iterator[Item]:
    """Steps that differ only in their names are shown once, so that a layer adds a line or two."""
    for repeated, group in groupby(chains, key=lambda chain: chain.left.args[1] in repeats(spec)):
        if repeated:
            yield say("In the same way:")
            yield from group
        else:
            yield from (item for chain in group for item in in_full(spec, chain))


def backward(spec: Spec) -> Iterator[Item]:
    yield from _in_turn(spec, derivation(spec).backward)
    yield from map(say, derivation(spec).kinks)


def partial_derivatives(spec: Spec) -> Iterator[Item]:
    yield from _in_turn(spec, derivation(spec).gradient.values())


def named_slopes(spec: Spec) -> Iterator[Item]:
    """Those on one example that the results use by name."""
    for chain in slopes_in_use(spec):
        yield say(formula=tree.equal(chain.left, chain.result))


def results(spec: Spec) -> Iterator[Item]:
    for chain in derivation(spec).gradient.values():
        yield say(formula=tree.equal(chain.left, chain.result))


def stacked(spec: Spec) -> Iterator[Item]:
    lines = stacked_lines(spec)
    if lines:
        yield shapes.stacking(spec, [tree.equal(chain.left, chain.result) for chain in lines])
        yield from lines
    else:
        yield say("Each example has a matrix of its own here, so the examples do not stack into one.")


def update(spec: Spec) -> Iterator[Item]:
    """Each parameter's step, with the derivative by name and then worked out."""
    alpha, rule = tree.name(learning_rate(spec).name), update_rule("gd")
    for name, chain in derivation(spec).gradient.items():
        theta = spec.leaf(name)
        named, worked_out = (rule.next_theta(theta, alpha, slope) for slope in (chain.left, chain.result))
        yield say(formula=tree.compare(theta, "←", tree.equal(named, worked_out)))


def headline(found: "Convexity", place: str = "here") -> str:
    """The verdict's name, a colon, and what it means. `place` is "there" if no witness follows."""
    if found.verdict == "unknown":
        return "Unknown: neither a proof nor a counterexample was found"
    if found.verdict == "convex":
        return "Convex: the cost is a bowl" + ("" if found.spec.is_plain else " for every data set")
    where = "" if found.spec.is_plain else f"{place} is a data set on which "
    return f"Not convex: {where}the cost is not a bowl"


def proof(found: "Convexity") -> Iterator[Statement]:
    if found.squares:
        yield from hessian.statements(found.spec)
        yield from bowl.sum_of_squares(found.spec, found.squares)
    yield from found.argument


def verdict(found: "Convexity") -> Iterator[Item]:
    spec = found.spec
    yield Heading(headline(found))
    yield from cost(spec)
    yield from found.proof
    if found.verdict != "convex":
        return
    yield Heading("Is the minimum unique?")
    yield from bowl.by_variance(spec) or found.unique
    yield Heading("Is there a minimum?")
    yield from found.exists
    if solution := bowl.minimum(spec):
        yield Heading("The minimum")
        yield from solution
    if bound := quadratic.step_bound(spec):
        yield Heading("The learning rate")
        yield from bound
    if found.squares:
        parts = [option("part", name) for name in ("hessian", "proof", "closed-form", "step-bound")]
        yield say(f"For every step of this, use show with {', '.join(parts[:-1])} or {parts[-1]}.")
