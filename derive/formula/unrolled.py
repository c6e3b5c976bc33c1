"""Array formulas written out in scalars, for sizes that are numbers. The entries of W are W[1,1], W[1,2], …

This is what array formulas mean. Checks rest on it, so it shares nothing with the rules that derive them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

from derive.formula import tree
from derive.formula.arrays import is_call, shape, without_root
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.tree import Axes, Node
from numeric.wording import entry_name

Position = tuple[int, ...]
"""Counted from 0."""


@dataclass(frozen=True)
class Unroller:
    """
    >>> from derive.formula.printing import formula_text
    >>> w, x = tree.name("w", ("n",)), tree.data("x", ("n",))
    >>> formula_text(Unroller({"n": 2}).entry(tree.matmul(w, x)))
    'w[1]*x[1] + w[2]*x[2]'
    """

    sizes: Mapping[str, int]
    indices: Mapping[Node, int] = field(default_factory=dict)
    """The value of each index letter."""

    def positions(self, axes: Axes) -> Iterator[Position]:
        """Row by row."""
        return product(*(range(self.sizes[axis]) for axis in axes))

    def entries(self, node: Node) -> list[Node]:
        return [self.entry(node, at) for at in self.positions(shape(node))]

    def program(self, program: Program) -> Program:
        pairs = (zip(self.entries(n), self.entries(f), strict=True) for n, f in program.definitions.items())
        return Program({name: formula for lines in pairs for name, formula in lines})

    def entry(self, node: Node, at: Position = ()) -> Node:
        node = without_root(node)
        if node.op == "ones":
            return tree.ONE
        if node.op == "identity":
            return tree.ONE if at[0] == at[1] else tree.ZERO
        if node.op == "diag":
            return self.entry(node.args[0], at[:1]) if at[0] == at[1] else tree.ZERO
        if node.op == "partial" and len(node.args) > 2:
            u, first, second = node.args
            rank = len(shape(first))
            return tree.partial(self.entry(u), self.entry(first, at[:rank]), self.entry(second, at[rank:]))
        if not node.args:
            return Node(node.op, text=entry_name(node.text, at))
        if node.op in ("entry", "delta", "over"):
            return self._in_indices(node)
        if node.op == "transpose":
            return self.entry(node.args[0], at[::-1])
        if node.op == "matmul":
            return self._matmul(node, at)
        if node.op == "einsum":
            return self._einsum(node, at)
        if is_call(node, "outer"):
            return tree.mul(self.entry(node.args[0], at[:1]), self.entry(node.args[1], at[1:]))
        if is_call(node, "sum"):
            return tree.add(*self.entries(node.args[0]))
        if is_call(node, "norm"):
            return tree.call("sqrt", self.entry(tree.power(node, tree.TWO)))
        if is_call(node, "softmax"):  # Of a matrix, which only stacked examples give, row by row.
            powers = tree.call("exp", node.args[0])
            row = (self.entry(powers, at[:-1] + last) for last in self.positions(shape(node)[-1:]))
            return tree.div(self.entry(powers, at), tree.add(*row))
        return node.map(lambda arg: self.entry(arg, at if at and shape(arg) else ()))

    def _matmul(self, node: Node, at: Position) -> Node:
        left, right = node.args
        *rows, inner = shape(left)
        row, column = at[: len(rows)], at[len(rows) :]
        pairs = ((self.entry(left, row + k), self.entry(right, k + column)) for k in self.positions((inner,)))
        return tree.add(*(tree.mul(*pair) for pair in pairs))

    def _einsum(self, node: Node, at: Position) -> Node:
        operands, result = node.text.split("->")
        words = operands.split(",")
        axes = {
            c: axis
            for word, arg in zip(words, node.args, strict=True)
            for c, axis in zip(word, shape(arg), strict=True)
        }
        summed = [letter for letter in axes if letter not in result]
        terms = []
        for inner in self.positions(tuple(axes[letter] for letter in summed)):
            value = dict(zip([*result, *summed], at + inner, strict=True))
            places = (tuple(value[letter] for letter in word) for word in words)
            terms.append(tree.mul(*map(self.entry, node.args, places)))
        return tree.add(*terms)

    def _in_indices(self, node: Node) -> Node:
        first, *rest = node.args
        if node.op == "entry":
            return self.entry(first, tuple(self.indices[index] for index in rest))
        if node.op == "delta":
            return tree.ONE if self.indices[first] == self.indices[rest[0]] else tree.ZERO
        each = (replace(self, indices={**self.indices, first: k}) for (k,) in self.positions(first.axes))
        return tree.add(*(unroller.entry(rest[0]) for unroller in each))


def unrolled(spec: Spec, sizes: Mapping[str, int]) -> Spec:
    """The same problem in scalars, with the parameters' entries in order, row by row.

    If the prediction is a vector, its entries are named quantities, and those of y are the last inputs.
    """
    unroller = Unroller(sizes)

    def names(*arrays: str) -> tuple[str, ...]:
        return tuple(entry.text for name in arrays for entry in unroller.entries(spec.leaf(name)))

    return replace(
        spec,
        model=unroller.program(spec.model),
        loss=unroller.entry(spec.loss),
        penalty=spec.penalty and unroller.entry(spec.penalty),
        parameters=names(*spec.parameters),
        inputs=names(*spec.inputs, "y") if spec.leaf("y").axes else names(*spec.inputs),
        arrays=None,
        origin=spec,
    )
