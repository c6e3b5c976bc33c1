"""What to say about a problem's arrays."""

from collections.abc import Iterator

from derive.calculus.derivation import derivation
from derive.calculus.stacking import stacked_name
from derive.formula import tree
from derive.formula.arrays import is_call, shape
from derive.formula.spec import Spec
from derive.formula.tree import Axes, Node, Statement, say
from derive.render.phrases import joined

_ENTRY_BY_ENTRY = "Scalar functions, powers, quotients and ⊙ go entry by entry."


def _size(axes: Axes) -> Node:
    first, *rest = map(tree.name, axes)
    return tree.compare(first, "×", rest[0]) if rest else first


def _listing(kind: str, names: list[Node]) -> Iterator[str | Node]:
    """Those of one shape together."""
    shapes = list(dict.fromkeys(name.axes for name in names))
    for axes in shapes:
        yield f"{kind}: " if axes == shapes[0] else "; "
        yield from joined(name for name in names if name.axes == axes)
        yield from (" (", _size(axes), ")")
    if names:
        yield ". "


def statements(spec: Spec) -> Iterator[Statement]:
    assert spec.arrays
    named = derivation(spec).definitions or spec.model.definitions
    names = [*map(spec.leaf, (*spec.inputs, *spec.parameters)), *named, spec.leaf("y")]
    vectors, matrices = ([name for name in names if len(name.axes) == rank] for rank in (1, 2))
    words = [*_listing("Vectors", vectors), *_listing("Matrices", matrices)]
    sizes = [tree.equal(tree.name(axis), tree.number(size)) for axis, size in spec.arrays.known().items()]
    if sizes:
        words += ["Here ", *joined(sizes), ". "]
    if spec.target == "class":
        words += ["The target ", spec.leaf("y"), " is 1 for the example's class, and 0 for the others. "]
    parts = (part for formula in (*named.values(), spec.penalty or tree.ZERO) for part in formula.walk())
    if any(shape(part) and part.op in ("call", "pow", "div", "mul") for part in parts):
        words.append(_ENTRY_BY_ENTRY)
    yield say(*words)


def entry_by_entry(lines: list[Node]) -> Iterator[Statement]:
    """For a problem in scalars, whose cost has not said so."""
    parts = (part for line in lines for part in line.walk())
    if any(shape(part) and part.op in ("call", "pow") for part in parts):
        yield say(_ENTRY_BY_ENTRY)


def stacking(spec: Spec, lines: list[Node]) -> Statement:
    """What the letters in the stacked lines mean."""
    parts = [part for line in lines for part in line.walk()]
    x = spec.leaf(spec.inputs[0]) if spec.inputs else spec.leaf("y")
    rows = stacked_name(spec, x)
    words: list[str | Node] = [
        "Each example is now a row, so ",
        rows,
        " has the shape ",
        _size(rows.axes),
        ".",
    ]
    if any(tree.is_slope_name(part.text) for part in parts):
        words.append(" A row of a derivative is that of its own example's loss.")
    if any(part.op == "call" and part.text == "softmax" for part in parts):
        words.append(" The softmax goes row by row.")
    if any(is_call(part, "norm", "sum") and len(shape(part.args[0])) == 2 for part in parts):
        words.append(" A matrix's sum or norm runs over all its entries.")
    ones = [part for part in parts if part.op == "ones"]
    if ones:
        words += [" ", ones[0], " is a vector of ones."]
    return say(*words)
