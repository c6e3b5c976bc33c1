"""From the likelihood to the loss."""

from collections.abc import Iterator
from contextlib import suppress

from derive.calculus.derivation import derivation
from derive.calculus.likelihood import cost, log_likelihood, on_the_board, probability, solved
from derive.calculus.tidy import tidy
from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.likelihoods import LIKELIHOODS
from derive.formula.logarithms import Likelihood
from derive.formula.losses import loss_called, same_loss
from derive.formula.parser import parse
from derive.formula.spec import Spec, specify
from derive.formula.tree import Node, say
from derive.render.document import Item
from derive.render.phrases import joined
from numeric.errors import InputError
from numeric.wording import option

_MEANS = {"(yhat - y)^2": "the mean squared error", "abs(yhat - y)": "the mean absolute error"}


def _refusal(spec: Spec) -> InputError:
    """It names the likelihood that would give this loss, if one would."""
    problem = "this problem has a loss, and no likelihood to derive it from."
    model = "W @ x" if spec.model.output.axes else "w*x"
    for name in LIKELIHOODS:
        with suppress(InputError):  # Classes need a vector.
            other = specify(model, likelihood=name)
            if same_loss(spec.valued(spec.loss), other.valued(other.loss)):
                return InputError(f"{problem}\n  {option('likelihood', name)} in its place gives this loss.")
    return InputError(
        f"{problem}\n  In its place, give {option('likelihood')}: "
        f"p(y | yhat) as a formula, or one of {', '.join(LIKELIHOODS)}."
    )


def _assumptions(spec: Spec, given: Likelihood) -> Iterator[Item]:
    first, *others = (tree.equal(*line) for line in spec.model.definitions.items())
    yield say("On one example, the model predicts", formula=first)
    yield from (say(formula=line) for line in others)
    words = "and the target has the likelihood"
    if is_call(given.density, "prod") and spec.target != "class":
        words = "and the target, whose entries are independent, has the likelihood"
    yield say(words, formula=tree.equal(probability(spec), on_the_board(spec, given.density)))
    if spec.target == "class":
        yield say("Here ", spec.leaf("y"), f" is {spec.domain.words}.")


def _what_is_left(spec: Spec, given: Likelihood) -> Iterator[Item]:
    """Dropping terms is no equality, so it is no line of a chain."""
    words: list[str | Node] = ["Every term holds a parameter, so this is the cost"]
    if given.dropped:
        terms = joined(on_the_board(spec, _at_an_index(spec, term)) for term in given.dropped)
        words = ["No parameter is in ", *terms, ". Dropping such a constant changes the value, "]
        words.append("but not where it is least. What is left is the cost")
    words.append(", once the penalty is added:" if spec.penalty else ":")
    yield say(*words, formula=tree.equal(derivation(spec).label, cost(spec)))

    values = [tree.equal(tree.name(name), v) for name, v in spec.constants if name in spec.loss.names()]
    known = loss_called(spec.valued(spec.loss))
    if known and values:
        yield say("With ", *joined(values), f", this is the {known[0]} loss.")
    elif known:
        yield say(f"This is the {known[0]} loss.")
    elif values:
        yield say("Here ", *joined(values), ".")


def _at_an_index(spec: Spec, term: Node) -> Node:
    """As it stands under its Σ, if it is an array."""
    summed = on_the_board(spec, tree.call("sum", term))
    return summed.args[1] if summed.op == "over" else term


def _best_value(spec: Spec, name: str) -> Iterator[Item]:
    found = solved(spec, name)
    if found is None:
        slope = tree.partial(tree.name(spec.cost_name), tree.name(name))
        yield say(
            "No closed form was found for ", tree.equal(slope, tree.ZERO), ", so it is solved numerically."
        )
        return
    yield say("The parameter ", tree.name(name), " is fitted too, and the prediction does not depend on it:")
    yield found.slope
    yield say("This is 0 where the last factor is:")
    yield found.value
    for formula, words in _MEANS.items():
        if same_loss(tidy(found.term), parse(formula)):
            yield say("So ", found.value.left, f" is {words}.")


def items(spec: Spec) -> Iterator[Item]:
    given = spec.likelihood
    if given is None:
        raise _refusal(spec)
    logarithm, mean = log_likelihood(spec, given)
    yield from _assumptions(spec, given)
    yield say(
        "The examples are independent, so the likelihood of the data is the product of theirs. "
        "Its logarithm is greatest at the same parameters:"
    )
    yield logarithm
    yield say("Dividing by ", tree.neg(tree.name(spec.count)), " turns that maximum into a minimum:")
    yield mean
    yield from _what_is_left(spec, given)
    for name in spec.outside:
        yield from _best_value(spec, name)
