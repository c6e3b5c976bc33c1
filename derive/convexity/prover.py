"""J is convex for every data set exactly when loss + penalty is convex on one example, for every m."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from derive.convexity.algebra import OutOfBudget
from derive.convexity.domain import domain
from derive.convexity.frame import Frame, frames
from derive.convexity.intervals import point
from derive.convexity.rules import CONVEX, Proof, Rules
from derive.convexity.signs import Signs
from derive.convexity.wording import listed
from derive.formula import tree
from derive.formula.spec import MAX_SIZE, Spec, per_problem
from derive.formula.tree import Node, Statement, Y, say

_WORK = 100_000
"""A few seconds."""
_UNDEFINED = (
    ", and that was not shown for all parameters and all allowed data."
    " A cost that may be undefined is never called convex."
)


class Attempt(NamedTuple):
    words: tuple[Statement, ...]
    """The proof, or what stood in its way."""
    frame: Frame | None = None
    """The names in which it was proved, if it was."""
    apart: bool = False
    """Whether the loss and the penalty are each convex."""
    needs: tuple[Node, ...] = ()
    """Conditions on the inputs, without which the cost is undefined."""


def _without_repeats(steps: list[Statement]) -> list[Statement]:
    return list(dict.fromkeys(steps))


def _convex(node: Node, frame: Frame, signs: Signs) -> Proof:
    """For all y at once, or else for each of its few values."""
    proof = Rules(frame, signs).prove(node, CONVEX)
    if proof is not None:
        return _without_repeats(proof)
    if Y not in node.walk() or not frame.spec.domain.values:
        return None
    steps = []
    for y in frame.spec.domain.values:
        proof = Rules(frame.given(point(y)), signs).prove(node, CONVEX)
        if proof is None:
            return None
        steps += [say("Take ", tree.equal(Y, tree.number(y)), "."), *_without_repeats(proof)]
    return steps


def _opening(frame: Frame) -> Iterator[Statement]:
    spec = frame.spec
    if frame.definitions:
        each, it = ("Each", "them") if len(frame.definitions) > 1 else ("It", "it")
        equations = [tree.equal(name, value) for name, value in frame.definitions]
        reason = f". {each} is linear in the parameters, so convexity in {it} carries over to the parameters."
        yield say("Write ", *listed(equations), reason)
    if spec.constants:
        equations = [tree.equal(tree.name(name), value) for name, value in spec.constants]
        yield say("The constants are " if len(equations) > 1 else "The constant is ", *listed(equations), ".")
    limited = (", where ", Y, f" is {spec.domain.words},") if spec.domain.holds else ()
    yield say("On one example", *limited, " the loss is", formula=frame.loss)


def _about(shown: Node, steps: list[Statement]) -> list[Statement]:
    """The formula that was just shown is "it" in the next sentence."""
    if not steps:
        return [say("It is linear in the parameters, and so convex.")]
    first, *rest = steps
    if first.words[0] != shown:
        return steps
    return [first._replace(words=("It", *first.words[1:])), *rest]


def _apart(frame: Frame, signs: Signs) -> list[Statement] | Node:
    """A proof that the loss and the penalty are each convex, or else the one that resisted."""
    of_loss = _convex(frame.loss, frame, signs)
    if of_loss is None:
        return frame.loss
    steps, ending = _about(frame.loss, of_loss), " is the mean of these convex losses"
    if penalty := frame.spec.penalty:
        of_penalty = _convex(penalty, frame, signs)
        if of_penalty is None:
            return penalty
        steps = [*steps, say("The penalty is", formula=penalty), *_about(penalty, of_penalty)]
        ending += ", plus a convex penalty"
    return [*steps, say(tree.name(frame.spec.cost_name), ending, ", so it is convex for every data set.")]


def _together(frame: Frame, signs: Signs) -> Proof:
    """One may make up for the other, which shows only when both are written in the parameters."""
    if not frame.spec.penalty or frame.definitions:
        return None
    whole = tree.add(frame.loss, frame.spec.penalty)
    proof = _convex(whole, frame, signs)
    if proof is None:
        return None
    ending = " is the mean of this sum over the examples, so it is convex for every data set."
    opening = say("Take the loss and the penalty together:", formula=whole)
    return [opening, *proof, say(tree.name(frame.spec.cost_name), ending)]


def _obstacle(node: Node, frame: Frame, signs: Signs) -> Statement:
    rules = Rules(frame, signs)
    term = next((term for term in frame.terms(node) if rules.prove(term, CONVEX) is None), node)
    return say("No rule shows that this part is convex:", formula=frame.written_out(term))


@per_problem
def attempt(spec: Spec) -> Attempt:
    if max(map(spec.model.size, (spec.loss, tree.YHAT))) > MAX_SIZE:
        return Attempt((say("Written out, the model is too long for the prover."),))
    signs, obstacle = Signs(_WORK), None
    with suppress(OutOfBudget):
        named, *unnamed = frames(spec)
        named, needs, doubt = domain(named, signs)
        if doubt:
            part, condition = named.written_out(doubt.part), named.written_out(doubt.condition)
            return Attempt((say(part, " is defined only where ", condition, _UNDEFINED),))
        for frame in (named, *unnamed):
            apart = _apart(frame, signs)
            if not isinstance(apart, Node):
                return Attempt((*_opening(frame), *apart), frame, True, needs)
            if together := _together(frame, signs):
                return Attempt((*_opening(frame), *together), frame, False, needs)
            obstacle = obstacle or _obstacle(apart, frame, signs)
    whole = tree.add(spec.loss, spec.penalty) if spec.penalty else spec.loss
    return Attempt((obstacle or say("With this model, the prover's work ran out on", formula=whole),))


def proved_convex(spec: Spec) -> bool:
    """Whether the prover alone shows J convex, on every data set on which it is defined.

    >>> from derive.formula.spec import specify
    >>> [proved_convex(specify("sigmoid(w*x + b)", loss)) for loss in ("cross-entropy", "squared")]
    [True, False]
    """
    return attempt(spec).frame is not None
