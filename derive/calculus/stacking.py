"""A formula for all the examples at once: its entries get one more index, and are collected again."""

from derive.calculus.collecting import EXAMPLE, collected
from derive.calculus.differentiation import Chain
from derive.calculus.entries import Entries, Indices
from derive.calculus.small_sizes import Stacks
from derive.formula import tree
from derive.formula.arrays import is_call, shape, varies
from derive.formula.spec import Spec
from derive.formula.tree import Node


class _Stacking(Entries):
    """Gives whatever differs from example to example the index of the example, in front of its own."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.example = tree.index(EXAMPLE, spec.count)

    def of(self, node: Node, at: Indices = ()) -> Node:
        if node.op == "sum":
            return tree.over(self.example, self.of(node.args[0], at))
        if node.op not in ("ones", "neg") and not varies(node) and not tree.has_total(node):
            return tree.entry(node, *at)
        if node.op == "data":
            return tree.entry(stacked_name(self.spec, node), self.example, *at)
        if is_call(node, "softmax"):
            return tree.entry(node.map(lambda arg: all_at_once(self.spec, arg)), self.example, *at)
        return self.opened(node, at)


def stacked_name(spec: Spec, name: Node) -> Node:
    """It keeps its text, and has the examples as its first axis."""
    return name._replace(axes=(spec.count, *name.axes))


def all_at_once(spec: Spec, node: Node) -> Node:
    """Not yet checked, as the result of `stacked` is."""
    entries = _Stacking(spec)
    at = entries.indices(shape(node))
    array = collected(entries.of(node, at), at if tree.has_total(node) else (entries.example, *at))
    return array.replace({tree.call("sum", tree.ones(spec.count)): tree.name(spec.count)})


def stacked(spec: Spec, left: Node, formula: Node) -> Chain:
    """A formula about one example gets a row for each, and a Σ over the examples becomes a product.

    The softmax of a matrix goes row by row. Whatever needs more than two axes is an `einsum`.

    >>> from derive.formula.spec import specify
    >>> from derive.render.text import Text
    >>> spec = specify("tanh(W^T x)")
    >>> Text(spec)(stacked(spec, tree.YHAT, spec.model.definitions[spec.model.output]).result)
    'tanh(XW)'
    """
    return Chain(left, formula, [("stacked", all_at_once(spec, formula))], Stacks(spec))
