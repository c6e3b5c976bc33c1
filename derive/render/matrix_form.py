"""What to say about matrices in blocks, and about the letters that stand for them."""

from collections.abc import Callable, Iterator, Sequence

from derive.calculus.matrix_form import InArrays
from derive.calculus.written import hessian_name
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement, say
from derive.render.phrases import equations


def matrix_name(spec: Spec) -> Node:
    """H, in bold like the matrices beside it."""
    return hessian_name(spec)._replace(axes=("parameters", "parameters"))


def column(entries: Sequence[Node]) -> Node:
    return tree.matrix([[entry] for entry in entries]) if entries[1:] else entries[0]


def in_blocks(rows: list[list[Node]]) -> Node:
    return tree.matrix(rows) if rows[1:] else rows[0][0]


def block_matrix(parameters: Sequence[Node], block: Callable[[Node, Node], Node]) -> Node:
    return in_blocks([[block(p, q) for q in parameters] for p in parameters])


def translation(spec: Spec, found: InArrays) -> Iterator[Statement]:
    """What θ and X are, for a problem in scalars."""
    rows = tree.data("x", (spec.count, *found.theta.axes))
    theta = tree.equal(found.theta, tree.matrix([[tree.name(name)] for name in spec.parameters]))
    row = tree.matrix([found.features])
    targets = tree.data("y", (spec.count,))
    yield say("Write ", theta, ". Each example gives ", rows, " a row ", row, ", and ", targets, " an entry.")
    if found.offset:
        yield say("The term with no parameter is ", *equations(found.offset), ".")
    for name, shares in found.shares.items():
        yield say("The parameters' shares in the penalty are ", tree.equal(name, column(shares)), ".")
