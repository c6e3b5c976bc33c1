"""J is convex for every data set exactly when loss + penalty is convex on one example, for every m."""

from collections.abc import Iterator
from typing import NamedTuple

from derive.convexity.algebra import Spent
from derive.convexity.domain import domain
from derive.convexity.frame import Frame, frames
from derive.convexity.intervals import point
from derive.convexity.rules import Proof, Rules
from derive.convexity.signs import Signs
from derive.convexity.wording import listed
from derive.formula import tree
from derive.formula.spec import MAX_SIZE, Spec, per_problem
from derive.formula.tree import Node, Statement, Y, say

_WORK = 100_000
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


def _by_cases(node: Node, frame: Frame, signs: Signs) -> Proof:
    """For all y at once, or else for each of its few values."""
    proof = Rules(frame, signs).shape(node, 1)
    if proof is not None or Y not in node.walk() or not frame.spec.domain.values:
        return proof and list(dict.fromkeys(proof))
    steps = []
    for y in frame.spec.domain.values:
        if (proof := Rules(frame.given(point(y)), signs).shape(node, 1)) is None:
            return None
        steps += [say("Take ", tree.equal(Y, tree.number(y)), "."), *dict.fromkeys(proof)]
    return steps


def _opening(frame: Frame) -> Iterator[Statement]:
    spec = frame.spec
    if frame.definitions:
        each, it = ("Each", "them") if frame.definitions[1:] else ("It", "it")
        yield say(
            "Write ", *listed([tree.equal(*pair) for pair in frame.definitions]),
            f". {each} is linear in the parameters, so convexity in {it} carries over to the parameters.",
        )  # fmt: skip
    facts = [tree.equal(tree.name(name), value) for name, value in spec.constants]
    if facts:
        yield say("The constants are " if facts[1:] else "The constant is ", *listed(facts), ".")
    limited = (", where ", Y, f" is {spec.domain.words},") if spec.domain.holds else ()
    yield say("On one example", *limited, " the loss is", formula=frame.loss)


def _about(shown: Node, steps: list[Statement]) -> list[Statement]:
    """The formula that was just shown is "it" in the next sentence."""
    first, *rest = steps
    return [first._replace(words=("It", *first.words[1:])), *rest] if first.words[0] == shown else steps


def _proved(frame: Frame, signs: Signs) -> tuple[list[Statement], bool] | Node:
    """The proof and whether the loss and penalty stood apart, or else the part that resisted."""
    penalty, cost = frame.spec.penalty, tree.name(frame.spec.cost_name)
    linear = [say("It is linear in the parameters, and so convex.")]
    loss = _by_cases(frame.loss, frame, signs)
    extra = _by_cases(penalty, frame, signs) if penalty and loss is not None else []
    if loss is not None and extra is not None:
        steps = [
            *_about(frame.loss, loss or linear),
            *([say("The penalty is", formula=penalty), *_about(penalty, extra or linear)] if penalty else []),
        ]
        ending = " is the mean of these convex losses" + ", plus a convex penalty" * bool(penalty)
        return [*steps, say(cost, ending, ", so it is convex for every data set.")], True
    whole = tree.add(frame.loss, penalty) if penalty and not frame.definitions else None
    if whole and (joint := _by_cases(whole, frame, signs)) is not None:
        ending = " is the mean of this sum over the examples, so it is convex for every data set."
        return [
            say("Take the loss and the penalty together:", formula=whole),
            *joint,
            say(cost, ending),
        ], False
    return frame.written_out(_culprit(frame.loss if loss is None or not penalty else penalty, frame, signs))


def _culprit(node: Node, frame: Frame, signs: Signs) -> Node:
    rules = Rules(frame, signs)
    return next((term for term in frame.terms(node) if rules.shape(term, 1) is None), node)


@per_problem
def attempt(spec: Spec) -> Attempt:
    signs, obstacle = Signs(_WORK), None
    if spec.model.size(tree.YHAT) > MAX_SIZE:
        return Attempt((say("Written out, the model is too long for the prover."),))
    needs: tuple[Node, ...] | None = None
    try:
        for frame in frames(spec):
            if needs is None:
                frame, needs, doubt = domain(frame, signs)
                if doubt:
                    part, condition = map(frame.written_out, doubt)
                    words = (part, " is defined only where ", condition, _UNDEFINED)
                    return Attempt((say(*words),))
            found = _proved(frame, signs)
            if not isinstance(found, Node):
                return Attempt((*_opening(frame), *found[0]), frame, found[1], needs)
            obstacle = obstacle or say("No rule shows that this part is convex:", formula=found)
    except Spent:
        pass
    whole = tree.add(spec.loss, *filter(None, [spec.penalty]))
    return Attempt((obstacle or say("With this model, the prover's work ran out on", formula=whole),))


def proved_convex(spec: Spec) -> bool:
    """Whether the prover alone shows J convex, on every data set on which it is defined."""
    return attempt(spec).frame is not None
