"""What to say about a descent and a fit."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from derive.calculus.tidy import prune
from derive.formula import tree
from derive.formula.printing import formula_text
from derive.formula.spec import Spec
from derive.formula.tree import Node, say
from derive.kernels.summed import Summed
from derive.render.document import Item, Table
from derive.render.phrases import counted, joined
from numeric.data import Array, Data
from numeric.rounding import rounded_down

if TYPE_CHECKING:
    from derive.fitting.result import Fit, Run

_MOST_LISTED, _MOST_CLASSES = 10, 30
"""A longer list is abridged. A matrix with more rows or columns would not fit a screen, and is summarised."""
_MOST_IN_FULL = 7
"""So many numbers of seven digits fit on a line."""


def figure(value: float, digits: int = 7) -> str:
    return f"{value + 0.0:.{digits}g}".replace("e+", "e").replace("e0", "e").replace("e-0", "e-")


def decimal(value: float, digits: int = 7) -> Node:
    node = Node("number", text=figure(abs(value), digits))
    return tree.neg(node) if value < 0 else node


def fitted_formulas(spec: Spec, parameters: dict[str, float], digits: int = 7) -> list[Node]:
    """The model's definitions with numbers in them, and a minus in place of each "+ −"."""

    def signed(node: Node) -> Node:
        node = node.map(signed)
        if node.op in ("mul", "div") and node.args[0].op == "neg":
            node = tree.neg(node._replace(args=(node.args[0].args[0], *node.args[1:])))
        return node.args[0].args[0] if node.op == "neg" and node.args[0].op == "neg" else node

    numbers = {tree.name(name): decimal(value, digits) for name, value in parameters.items()}
    fitted = spec.model.map(lambda formula: prune(signed(spec.valued(formula).substitute(numbers))))
    return [tree.equal(name, formula) for name, formula in fitted.definitions.items()]


def _abridged(items: Sequence[str], most: int = _MOST_LISTED) -> list[str]:
    return list(items) if len(items) <= most else [*items[:3], "…", *items[-2:]]


def _classes(source: Data) -> str:
    labels = [f"“{label}”" if isinstance(label, str) else str(label) for label in source.classes]
    if source.y.ndim == 1:
        return f"y is 1 for {labels[1]}, and {source.y.min():g} for {labels[0]}."
    return f"The {len(labels):,} classes, in order: {', '.join(_abridged(labels, _MOST_CLASSES))}."


def data(source: Data) -> Iterator[Item]:
    if source.is_placeholder:
        return
    skipped = f", {source.skipped:,} skipped for a missing value" if source.skipped else ""
    roles = "; ".join(_abridged([f"{role} is “{column}”" for role, column in source.columns.items()]))
    origin = f" ({source.source})" if source.source else ""
    size = f"{counted(source.m, 'row')}{skipped}{origin}."
    yield say(f"{size} {roles}." if roles else size)
    if source.left_out:
        yield say(f"Left out of x: {', '.join(_abridged([f'“{name}”' for name in source.left_out]))}.")
    if source.classes:
        yield say(_classes(source))


def _is_small(array: Array) -> bool:
    return array.shape[-1] <= _MOST_LISTED and len(array) <= _MOST_LISTED


def _array_lines(array: Array) -> list[str]:
    """A vector on a line and a matrix in aligned rows, or else a summary."""
    if not _is_small(array):
        size = " × ".join(f"{count:,}" for count in array.shape)
        zeros = array.size - np.count_nonzero(array)
        summary = f"{size} entries, from {figure(array.min(), 4)} to {figure(array.max(), 4)}"
        return [f"{summary}; {zeros:,} of them 0" if zeros else summary]
    digits = 7 if array.shape[-1] <= _MOST_IN_FULL else 4
    rows = [[figure(value, digits) for value in row] for row in np.atleast_2d(array)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [f"[{'  '.join(map(str.rjust, row, widths))}]" for row in rows]


def _values(found: "Fit | Run", digits: int) -> Iterator[Item]:
    rows: list[tuple[str | Node, str]] = []
    parameters = found.parameters
    for name, value in parameters.items():
        first, *rest = _array_lines(value) if np.ndim(value) else [figure(value, digits)]
        rows += [(found.spec.leaf(name), first), *(("", line) for line in rest)]
    yield Table((), [*rows, ("cost", figure(found.cost, digits))])
    if not all(_is_small(value) for value in parameters.values() if np.ndim(value)):
        yield say("Every entry is in `parameters`: in Python, or in the JSON.")


def fitted(found: "Fit", digits: int = 7) -> list[Node]:
    """With numbers in it where that can be read, and else by the names that the table gives values for."""
    objective, spec = found.objective, found.spec
    if not spec.arrays:
        return fitted_formulas(spec, found.parameters, digits)
    if isinstance(objective, Summed) and len(found.theta) <= _MOST_IN_FULL:
        entries = dict(zip(objective.names, found.theta, strict=True))
        return fitted_formulas(objective.code.spec, entries, digits)
    return fitted_formulas(spec, {})


def _one_line(reason: str) -> str:
    return " ".join(reason.split())


def _rule_that_ran(found: "Run") -> str:
    if found.scaled:
        return f"The step was chosen: alpha = {figure(found.alpha, 4)} at the end, in scaled parameters."
    values = ", ".join(f"{name} = {figure(value)}" for name, value in sorted(found.hyper.items()))
    if found.rule.is_plain:
        return f"{values}."
    lines = "; ".join(f"{name.text} = {formula_text(formula)}" for name, formula in found.rule.lines)
    rule = f"Update rule: {found.rule.name or lines}"
    return f"{rule}, with {values}." if values else f"{rule}."


def run(found: "Run") -> Iterator[Item]:
    yield from data(found.objective.data)
    steps = counted(found.steps, "step")
    yield say(f"{found.status.capitalize()} after {steps}: {_one_line(found.reason)}")
    yield from _values(found, 7)
    words = [_rule_that_ran(found)]
    if found.alpha_max and found.status != "diverged":
        batch = "" if found.spec.is_plain else "batch "
        limit = rounded_down(found.alpha_max)
        words.append(f"In the original units, {batch}descent converges for alpha < {limit}.")
    yield say(" ".join(words))


def fit(found: "Fit") -> Iterator[Item]:
    yield from data(found.objective.data)
    if found.status == "converged" and not found.spec.is_plain:
        yield from (say(formula=line) for line in fitted(found))
    if found.status != "converged":
        yield say(f"{found.status.capitalize()}: {_one_line(found.reason)} The last point reached:")
    yield from _values(found, 12)
    if found.status == "converged":
        why = "" if found.spec.is_plain else ": the data does not pin down every parameter"
        kinds = {
            True: "The minimum is global and unique.",
            False: f"The minimum is global but not unique{why}.",
            None: "The minimum is global. Whether it is unique was not decided.",
        }
        local = "This is a local minimum. The cost is not proved convex, so a lower one may exist."
        yield say(kinds[found.unique] if found.is_global else local)
    if found.relations:
        yield say("Every point with ", *joined(found.relations, " and "), " is a minimum.")
    yield say(f"Method: {found.method}.")
