"""The cost and its derivatives for all the examples at once."""

from collections.abc import Iterator
from dataclasses import replace

from derive.calculus.design import Design, design
from derive.calculus.forms import stacked_lines
from derive.calculus.linear_layer import linear_layer
from derive.calculus.matrix_form import Obstacle, in_arrays, stacked_cost
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import say
from derive.parts.array_hessian import caveat, summary
from derive.render import shapes
from derive.render.document import Item
from derive.render.matrix_form import block_matrix, matrix_name, translation
from derive.render.phrases import equations
from numeric.errors import InputError

_OBSTACLES = {
    Obstacle.NOT_ONE_INDEX: "the loss does not see the parameters through one linear part, such as w*x + b",
    Obstacle.PENALTY: "the penalty is not a sum of multiples of the parameters' squares",
}


def _hessian(spec: Spec, found: Design) -> Iterator[Item]:
    yield from caveat(found.spec)
    if found.names:
        yield say("The Hessian weighs the examples by ", *equations(found.names), ".")
    blocks = [found.block(*pair) for pair in found.hessian.blocks if found.stacked_block(*pair) != tree.ZERO]
    if not blocks:
        yield say(formula=tree.equal(matrix_name(spec), tree.ZERO))
    elif len(found.spec.parameters) == 1:
        yield replace(blocks[0], left=matrix_name(spec))
    else:
        yield from blocks
        yield summary(spec, block_matrix(found.hessian.parameters, found.stacked_block))


def items(spec: Spec) -> Iterator[Item]:
    if spec.is_plain:
        raise InputError("a matrix form stacks the examples, and a plain function has none.")
    same = spec
    if not spec.arrays:
        translated = in_arrays(spec)
        if isinstance(translated, Obstacle):
            raise InputError(f"this cost has no matrix form: {_OBSTACLES[translated]}.")
        same = translated.spec
        yield from translation(spec, translated)
    lines = list(stacked_lines(same))
    if not lines:
        raise InputError("this cost has no matrix form: each example has a matrix of its own.")
    if linear_layer(same):
        lines.insert(-len(same.parameters), stacked_cost(same))
    found = design(same)
    has_hessian = found and found.hessian.z and not found.hessian.z.axes
    shown = [tree.equal(chain.left, chain.result) for chain in lines]
    if not spec.arrays:
        yield from shapes.entry_by_entry(shown)
    else:
        yield shapes.stacking(spec, [*shown, *(found.columns.values() if found and has_hessian else ())])
    yield from lines
    if found and has_hessian:
        yield from _hessian(spec, found)
