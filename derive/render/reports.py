"""Numbers and data sets in words."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from derive.calculus.tidy import prune
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node, say
from derive.render.document import Item
from derive.render.phrases import counted
from numeric.data import Data

_MOST_LISTED, _MOST_CLASSES = 10, 30
"""A longer list is abridged."""
_MOST_DIGITS = 12
"""The rest of a float's digits are rounding."""


def figure(value: float, digits: int = 7) -> str:
    return f"{value + 0.0:.{digits}g}".replace("e+", "e").replace("e0", "e").replace("e-0", "e-")


def plus_minus(value: float, error: float) -> str:
    """The error to two digits, and the value to the same decimal place.

    >>> plus_minus(199.7499, 15.62), plus_minus(-1e-15, 0.7246), plus_minus(5.50156e-7, 7.2669e-9)
    ('200 ± 16', '0.00 ± 0.72', '(5.502 ± 0.073)e-7')
    """
    if not error > abs(value) * 10.0**-_MOST_DIGITS:
        return f"{figure(value, _MOST_DIGITS)} ± {figure(error, 2)}"
    rounded = Decimal(f"{error:.1e}")
    centre = Decimal(value).quantize(rounded)
    pair = [centre or abs(centre), rounded]  # No −0.
    power = max(number.adjusted() for number in pair if number)
    if -4 <= power < 7:  # As `figure` has it.
        return "{:f} ± {:f}".format(*pair)
    return "({:f} ± {:f})e{}".format(*(number.scaleb(-power) for number in pair), power)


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
    held = source.test.m if source.test else 0
    size = f"{counted(source.m + held, 'row')}{skipped}{origin}."
    yield say(f"{size} {roles}." if roles else size)
    if held:
        yield say(f"Fitted on {source.m:,}, with {held:,} held out at random for the test.")
    if source.left_out:
        yield say(f"Left out of x: {', '.join(_abridged([f'“{name}”' for name in source.left_out]))}.")
    if source.classes:
        yield say(_classes(source))
