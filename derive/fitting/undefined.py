"""Says where and why a cost is undefined."""

import numpy as np

from derive.convexity.intervals import Interval
from derive.convexity.ranges import bounds
from derive.formula.printing import formula_text
from derive.formula.spec import Spec
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import YHAT, Node
from derive.kernels.code import kernel
from derive.kernels.summed import Summed, quietly
from numeric.data import Array
from numeric.errors import InputError
from numeric.wording import option


def _first_undefined(objective: Summed, theta: Array) -> int | None:
    """By halving. None if no one example is to blame, as when the penalty is undefined."""
    rows = np.arange(objective.data.m)
    if not np.isfinite(objective.code.penalty_first(*theta, objective.m)).all():
        return None
    while len(rows) > 1:
        first, second = np.array_split(rows, 2)
        rows = second if objective.on(first).is_defined(theta) else first
    return None if objective.on(rows).is_defined(theta) else int(rows[0])


def _a_start(objective: Summed) -> str:
    return option("start", {objective.names[0]: 1})


@quietly
def missing_link(spec: Spec) -> str:
    """The cause and the cure, if the loss needs a probability or a positive ŷ and may not get one."""
    loss = to_sympy(spec.valued(spec.loss))
    others = sorted(loss.free_symbols - {symbol(YHAT)}, key=str)
    # A half is inside any domain that y, an input or a parameter is likely to need.
    values = kernel([symbol(YHAT), *others], [loss])(np.array([-1, 0.25, 2]), *np.full(len(others), 0.5))
    below, inside, above = np.isfinite(np.broadcast_to(values[0], 3))
    known: dict[Node, Interval] = {}
    for name, formula in spec.model.definitions.items():
        known[name] = bounds(spec.valued(formula), known)
    span, model = known[YHAT], formula_text(spec.model.definitions[YHAT])
    needs_link = inside and not below
    has_link = span.lo >= 0 and (above or span.hi <= 1)
    if has_link or not needs_link:
        return ""
    needed, link = ("above 0", "exp") if above else ("between 0 and 1", "sigmoid")
    return f"the loss needs a prediction {needed}, which the model does not ensure.\n  Try {link}({model})."


@quietly
def at_start(objective: Summed, theta: Array) -> InputError:
    point = ", ".join(f"{name} = {value:g}" for name, value in zip(objective.names[:8], theta, strict=False))
    row = _first_undefined(objective, theta)
    place = "" if row is None else f", in {objective.describe(row)}"
    where = f"the cost or its gradient is undefined, or overflows, at the start ({point}){place}"
    cause = missing_link(objective.code.spec)
    if cause:
        return InputError(f"{where}: {cause} Or give another start, as in {_a_start(objective)}.")
    return InputError(f"{where}.\n  Give another start, as in {_a_start(objective)}.")


@quietly
def everywhere(objective: Summed, points: Array) -> InputError:
    """For when none of the points will do. It names an example that fails at the best of them."""
    cause = missing_link(objective.code.spec)
    if cause:
        return InputError(cause)
    failures = np.count_nonzero(~np.isfinite(objective.thinned(200).linearised(points)[0]), axis=1)
    row = _first_undefined(objective, points[failures.argmin()])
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
