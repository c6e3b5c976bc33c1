"""Says where and why a cost is undefined."""

import numpy as np
import sympy as sp

from derive.convexity.intervals import Interval
from derive.convexity.ranges import bounds
from derive.formula.arrays import is_call
from derive.formula.printing import formula_text
from derive.formula.spec import Spec
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import YHAT, Node, Y
from derive.kernels.batched import Batched
from derive.kernels.code import kernel
from derive.kernels.shape import one_entry
from derive.kernels.summed import Summed, quietly
from numeric.data import Array
from numeric.errors import InputError
from numeric.wording import option

_ENOUGH_TO_TELL = 100
"""Examples, on which outputs will not add up to 1 by luck."""


def _first_undefined(objective: Summed | Batched, theta: Array) -> int | None:
    """By halving. None if no one example is to blame, as when the penalty is undefined."""
    rows = np.arange(objective.data.m)
    if objective.spec.is_plain or not objective.penalty_is_defined(theta):
        return None
    while len(rows) > 1:
        first, second = np.array_split(rows, 2)
        rows = second if objective.on(first).is_defined(theta) else first
    return None if objective.on(rows).is_defined(theta) else int(rows[0])


def _a_start(objective: Summed | Batched) -> str:
    return option("start", {objective.spec.parameters[0]: 1})


@quietly
def missing_link(spec: Spec) -> str:
    """The cause and the cure, if the loss needs a probability or a positive ŷ and may not get one."""
    loss = to_sympy(one_entry(spec.valued(spec.loss)))
    others = sorted(loss.free_symbols - {symbol(YHAT)}, key=str)
    # A half is inside any domain that y, an input or a parameter is likely to need.
    values = kernel([symbol(YHAT), *others], [loss])(np.array([-1, 0.25, 2]), *np.full(len(others), 0.5))
    below, inside, above = np.isfinite(np.broadcast_to(values[0], 3))
    known: dict[Node, Interval] = {}
    for name, formula in spec.model.definitions.items():
        known[one_entry(name)] = bounds(one_entry(spec.valued(formula)), known)
    span, model = known[YHAT], formula_text(spec.model.definitions[spec.model.output])
    needs_link = inside and not below
    has_link = span.lo >= 0 and (above or span.hi <= 1)
    if has_link or not needs_link:
        return ""
    needed, link = ("above 0", "exp") if above else ("between 0 and 1", "sigmoid")
    return f"the loss needs a prediction {needed}, which the model does not ensure.\n  Try {link}({model})."


def _rewards_only_the_true_class(spec: Spec) -> bool:
    """Whether the loss takes each entry of ŷ alone, and charges nothing for one whose y is 0."""
    parts, output = list(spec.loss.walk()), spec.model.output
    if spec.target != "class" or [part for part in parts if part in spec.model.definitions] != [output]:
        return False
    if any(is_call(part, "softmax", "norm") for part in parts):
        return False
    return not to_sympy(one_entry(spec.valued(spec.loss))).xreplace({symbol(Y): sp.S.Zero}).has(symbol(YHAT))


@quietly
def require_probabilities(objective: Batched) -> None:
    """Such a loss means nothing unless the classes compete: it is least when all of them are predicted."""
    spec, output = objective.spec, objective.spec.model.output
    if not _rewards_only_the_true_class(spec):
        return
    inputs = [column[:_ENOUGH_TO_TELL] for column in objective.columns[:-1]]
    # Small enough not to saturate, which could make any outputs add up to 1.
    size = 1 / (1 + max(np.abs(column).max() for column in inputs))
    theta = size * np.random.default_rng(0).uniform(0.1, 1, objective.layout.size)
    totals = objective.values(output, theta, inputs).sum(axis=1)
    if np.allclose(totals[np.isfinite(totals)], 1):
        return
    scores = spec.model.definitions[output]
    if is_call(scores, "sigmoid", "exp"):
        scores = scores.args[0]
    raise InputError(
        "the loss needs probabilities that add up to 1 over the classes, which the model does not ensure.\n"
        f"  Try softmax({formula_text(scores)}). For two classes and one output, use a vector of weights, "
        "as in sigmoid(w @ x + b).\n"
        f"  If each output is a yes or no of its own, say so with {option('target', 'binary')}."
    )


def _briefly(value: Array | float) -> str:
    """One number, if all the entries are the same."""
    entries = np.ravel(value)
    return f"{entries[0]:g}" if (entries == entries[0]).all() else f"[{entries[0]:g}, …]"


@quietly
def at_start(objective: Summed | Batched, theta: Array) -> InputError:
    parameters = list(objective.layout.parameters(theta).items())
    point = ", ".join(f"{name} = {_briefly(value)}" for name, value in parameters[:8])
    row = _first_undefined(objective, theta)
    place = "" if row is None else f", in {objective.describe(row)}"
    where = f"the cost or its gradient is undefined, or overflows, at the start ({point}){place}"
    cause = missing_link(objective.spec)
    if cause:
        return InputError(f"{where}: {cause} Or give another start, as in {_a_start(objective)}.")
    return InputError(f"{where}.\n  Give another start, as in {_a_start(objective)}.")


@quietly
def everywhere(objective: Summed | Batched, best: Array) -> InputError:
    """For when no point that was tried will do. It names an example that fails at the best of them."""
    cause = missing_link(objective.spec)
    if cause:
        return InputError(cause)
    row = _first_undefined(objective, best)
    if row is None:
        return InputError(
            f"the cost is undefined at every start tried.\n  Give one, as in {_a_start(objective)}."
        )
    return InputError(
        f"the cost is undefined at every start tried. At the best one, it fails in "
        f"{objective.describe(row)}.\n"
        "  Remove that example or change the formula. "
        f"If some parameters do suit it, give them with {option('start')}."
    )
