"""The second derivatives of a problem with arrays."""

from collections.abc import Iterator
from dataclasses import replace

from derive.calculus.array_hessian import Hessian, Second, array_hessian
from derive.calculus.derivation import derivation, parameter_slopes
from derive.calculus.diagonals import with_diagonals
from derive.calculus.entries import indices_of
from derive.calculus.forms import slopes_in_use
from derive.formula import tree
from derive.formula.arrays import shape
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement, say
from derive.render.document import Item
from derive.render.matrix_form import block_matrix, matrix_name
from derive.render.phrases import equations, joined


def caveat(spec: Spec) -> Iterator[Statement]:
    if derivation(spec).kinks:
        yield say("The second derivatives hold away from the kinks.")


def summary(spec: Spec, matrix: Node) -> Statement:
    order = joined(map(spec.leaf, spec.parameters))
    return say(
        "The Hessian is symmetric, so in ", *order, " it is", formula=tree.equal(matrix_name(spec), matrix)
    )


def _in_full(second: Second) -> Iterator[Item]:
    yield second.entry
    if second.whole:
        yield second.whole


def _as_row(vector: Node) -> Node:
    """The transpose goes on the vector itself, past a Σ and past scalars."""
    if vector.op in ("add", "neg", "sum"):
        return vector.map(_as_row)
    if vector.op in ("mul", "div") and sum(bool(shape(factor)) for factor in vector.args) == 1:
        return vector.map(lambda factor: _as_row(factor) if shape(factor) else factor)
    return vector if vector == tree.ZERO else tree.transpose(vector)


def _block(found: Hessian, p: Node, q: Node) -> Node:
    second = found.blocks.get((p, q)) or found.blocks[q, p]
    if second.whole and (p, q) not in found.blocks and p.axes and q.axes:
        at = [indices_of(v)[0] for v in second.entry.left.args[1:]]
        return with_diagonals(found.spec, second.entry.result, (at[1], at[0]))
    return _as_row(second.last.result) if q.axes and not p.axes else second.last.result


def items(spec: Spec) -> Iterator[Item]:
    found = array_hessian(spec)
    yield from caveat(spec)
    if found.goes_through_z:
        known = (*slopes_in_use(spec), found.slope, *parameter_slopes(spec).jacobians.values())
        yield say(
            "On one example, the gradient's steps gave ", *equations({c.left: c.result for c in known}), "."
        )
        yield from _in_full(found.in_z)
    for second in found.blocks.values():
        if second.whole and len(spec.parameters) == 1:
            second = second._replace(whole=replace(second.whole, left=matrix_name(spec)))
        yield from _in_full(second)
    if found.is_matrix and spec.parameters[1:]:
        yield summary(spec, block_matrix(found.parameters, lambda p, q: _block(found, p, q)))
