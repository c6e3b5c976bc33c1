"""J is convex for every data set exactly when loss + penalty is convex on one example, for every m."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from derive.convexity.algebra import OutOfBudget
from derive.convexity.array_frame import ArrayFrame, array_frames
from derive.convexity.domain import domain
from derive.convexity.frame import Frame, frames
from derive.convexity.ranges import Requirement
from derive.convexity.rules import CONVEX, Proof, Rules
from derive.convexity.signs import Signs
from derive.convexity.wording import Words, listed
from derive.formula import tree
from derive.formula.spec import MAX_SIZE, Spec, per_problem
from derive.formula.tree import Node, Statement, Y, say

_WORK = 100_000
"""A few seconds."""
_UNDEFINED = ", and that was not shown for {}. A cost that may be undefined is never called convex."


class Attempt(NamedTuple):
    words: tuple[Statement, ...]
    """The proof, or what stood in its way."""
    frame: Frame | None = None
    """The names in which it was proved, if it was."""
    apart: bool = False
    """Whether the loss and the penalty are each convex."""
    needs: tuple[Node, ...] = ()
    """Conditions on the inputs, without which the cost is undefined."""


def _convex(node: Node, frame: Frame, signs: Signs) -> Proof:
    return Rules(frame, signs).prove_for_every(Y, node, CONVEX)


def _names(frame: Frame) -> Iterator[Statement]:
    if frame.definitions:
        each, it = ("Each", "them") if len(frame.definitions) > 1 else ("It", "it")
        equations = [tree.equal(name, value) for name, value in frame.definitions]
        reason = f". {each} is linear in the parameters, so convexity in {it} carries over to the parameters."
        yield say("Write ", *listed(equations), reason)


def _opening(frame: Frame) -> Iterator[Statement]:
    spec = frame.spec
    yield from _names(frame)
    if spec.constants:
        equations = [tree.equal(tree.name(name), value) for name, value in spec.constants]
        yield say("The constants are " if len(equations) > 1 else "The constant is ", *listed(equations), ".")
    if spec.unvalued:
        verb = " stand for any positive numbers." if spec.unvalued[1:] else " stands for any positive number."
        yield say(*listed([tree.name(name) for name in spec.unvalued]), verb)
    if spec.is_plain:
        if frame.definitions:
            yield say("The function is", formula=frame.introduced(frame.loss))
        return
    limited: Words = ()
    if spec.target != "real":
        y = spec.leaf("y")
        limited = (", where each entry of " if y.axes else ", where ", y, f" is {spec.domain.words},")
    if isinstance(frame, ArrayFrame) and frame.indices.one_hot:
        limited = (", whose class is ", tree.name(frame.indices.true_class), ",")
    yield say("On one example", *limited, " the loss is", formula=frame.introduced(frame.loss))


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
    if frame.spec.is_plain:
        return steps
    if penalty := frame.penalty:
        of_penalty = _convex(penalty, frame, signs)
        if of_penalty is None:
            return penalty
        steps = [
            *steps,
            say("The penalty is", formula=frame.introduced(penalty)),
            *_about(penalty, of_penalty),
        ]
        ending += ", plus a convex penalty"
    scope = "every data set, and for all sizes" if frame.spec.arrays else "every data set"
    return [*steps, say(tree.name(frame.spec.cost_name), ending, f", so it is convex for {scope}.")]


def _together(frame: Frame, signs: Signs) -> Proof:
    """One may make up for the other, which shows only when both are written in the parameters."""
    if not frame.penalty or frame.definitions:
        return None
    whole = tree.add(frame.loss, frame.penalty)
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


def _undefined(doubt: Requirement, frame: Frame) -> Statement:
    part, condition = frame.written_out(doubt.part), frame.written_out(doubt.condition)
    scope = "all values" if frame.spec.is_plain else "all parameters and all allowed data"
    return say(part, " is defined only where ", condition, _UNDEFINED.format(scope))


def _proved_in(frame: Frame, signs: Signs, needs: tuple[Node, ...]) -> Attempt | Node:
    """A proof, or else the loss or the penalty, whichever resisted."""
    needs = tuple(map(frame.printable, needs))
    apart = _apart(frame, signs)
    if not isinstance(apart, Node):
        return Attempt(frame.told([*_opening(frame), *apart]), frame, True, needs)
    if together := _together(frame, signs):
        return Attempt(frame.told([*_opening(frame), *together]), frame, False, needs)
    return apart


def _scalar_attempts(spec: Spec, signs: Signs) -> Iterator[Attempt]:
    named, *unnamed = frames(spec)
    named, needs, doubt = domain(named, signs)
    if doubt:
        yield Attempt((_undefined(doubt, named),))
        return
    for frame in (named, *unnamed):
        found = _proved_in(frame, signs, needs)
        yield found if isinstance(found, Attempt) else Attempt((_obstacle(found, frame, signs),))


def _array_attempts(spec: Spec, signs: Signs) -> Iterator[Attempt]:
    for array_frame in array_frames(spec, signs.budget):
        frame, needs, doubt = domain(array_frame, signs)
        if doubt:
            yield Attempt(frame.told([*_names(frame), _undefined(doubt, frame)]))
            continue
        found = _proved_in(frame, signs, needs)
        if isinstance(found, Node):
            found = Attempt(frame.told([*_names(frame), _obstacle(found, frame, signs)]))
        yield found


@per_problem
def attempt(spec: Spec) -> Attempt:
    """The first that succeeds, or else the first that failed."""
    if max(map(spec.model.size, (spec.loss, spec.leaf("yhat")))) > MAX_SIZE:
        return Attempt((say("Written out, the model is too long for the prover."),))
    attempts = _array_attempts if spec.arrays else _scalar_attempts
    failure = None
    with suppress(OutOfBudget):
        for tried in attempts(spec, Signs(_WORK)):
            if tried.frame:
                return tried
            failure = failure or tried
    whole = tree.add(spec.loss, spec.penalty) if spec.penalty else spec.loss
    return failure or Attempt((say("With this model, the prover's work ran out on", formula=whole),))


def proved_convex(spec: Spec) -> bool:
    """Whether the prover alone shows J convex, on every data set on which it is defined.

    >>> from derive.formula.spec import specify
    >>> [proved_convex(specify("sigmoid(w*x + b)", loss)) for loss in ("cross-entropy", "squared")]
    [True, False]
    """
    return attempt(spec).frame is not None
