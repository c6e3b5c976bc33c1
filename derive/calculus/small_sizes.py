"""Checks lines about arrays: written out at small, distinct sizes, they go to the scalar checker."""

from collections.abc import Iterator
from copy import copy
from itertools import cycle

from derive.calculus.entries import free_indices
from derive.calculus.verify import Checked, Checker, Verifier
from derive.formula import tree
from derive.formula.arrays import shape
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.tree import Axes, Node
from derive.formula.unrolled import Position, Unroller
from numeric.wording import entry_name

_SIZES = (3, 2, 4, 5, 6)
"""The outputs get the first, since two classes would hide mistakes. A deep network uses them again."""


def _small_sizes(spec: Spec) -> dict[str, int]:
    assert spec.arrays
    axes = dict.fromkeys([*spec.leaf("y").axes, *spec.arrays.axes])
    sizes = dict(zip(axes, cycle(_SIZES)))
    return sizes | {spec.count: max(sizes.values()) + 1}


def typical(axes: Axes) -> Iterator[Position]:
    """Numbering an axis another way changes no formula. So one entry stands for all, the diagonal aside."""
    yield tuple(k % 2 for k in range(len(axes)))
    if len(set(axes)) < len(axes):
        yield (0,) * len(axes)
        if len(axes) == 3:
            yield 0, 0, 1
        if len(axes) == 4:  # Two entries of a matrix may share a row, a column or neither.
            yield from ((0, 1, 0, 0), (0, 1, 1, 1), (0, 1, 1, 0))


def verdict(results: list[Checked | None]) -> Checked | None:
    if None in results:
        return None
    return "numerically" if "numerically" in results else "at small sizes"


class SmallSizes(Checker):
    """For lines about a program of arrays. Free indices may have any value."""

    in_scalars = Verifier

    def __init__(self, spec: Spec, program: Program) -> None:
        self.sizes = _small_sizes(spec)
        self.one_hot: dict[Node, Node] = {}
        """The entries of a class add up to 1, which gives the last from the others."""
        if spec.target == "class":
            *others, last = Unroller(self.sizes).entries(spec.leaf("y"))
            self.one_hot[last] = tree.add(tree.ONE, *map(tree.neg, others))
        scalars = Unroller(self.sizes).program(program)
        self.scalar = self.in_scalars(scalars.map(lambda f: f.substitute(self.one_hot)), spec.count)
        for name, formula in program.definitions.items():
            if formula.op != "call" and any(part.op == "matmul" for part in formula.walk()):
                self.forget(name)  # A layer is long written out, and no step needs its value.

    def copy(self) -> "SmallSizes":
        other = copy(self)
        other.scalar = self.scalar.copy()
        return other

    def forget(self, name: Node) -> None:
        for entry in Unroller(self.sizes).entries(name):
            self.scalar.forget(entry)

    def compare(self, before: Node, after: Node) -> Checked | None:
        if shape(before) != shape(after):
            return None
        free = free_indices(tree.add(before, after))
        results = []
        for at in typical(shape(before) or tuple(index.axes[0] for index in free)):
            unroller = Unroller(self.sizes, dict(zip(free, at, strict=False)))
            lines = [unroller.entry(line, at if shape(line) else ()) for line in (before, after)]
            results.append(self.scalar.compare(*(line.substitute(self.one_hot) for line in lines)))
        return verdict(results)

    def learn(self, v: Node, result: Node) -> None:
        unroller = Unroller(self.sizes)
        for entry, formula in zip(unroller.entries(v), unroller.entries(result), strict=True):
            self.scalar.learn(entry, formula.substitute(self.one_hot))


class Stacks(Checker):
    """Compares a formula in examples with its stacked form. Every name is an unknown."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.unroller = spec, Unroller(_small_sizes(spec))
        self.scalar, self.count = Verifier(Program({})), self.unroller.sizes[spec.count]

    def _on_example(self, node: Node, example: int) -> Node:
        """x[2] on example 1 is X[1,2]."""
        if node.op == "sum":
            return tree.add(*(self._on_example(node.args[0], k) for k in range(self.count)))
        if node.op == "data":
            name, _, position = node.text.partition("[")
            row = entry_name(name, (example,))
            return tree.data(f"{row[:-1]},{position}" if position else row)
        return node.map(lambda arg: self._on_example(arg, example))

    def compare(self, before: Node, after: Node) -> Checked | None:
        rows = () if any(part.op == "sum" for part in before.walk()) else (self.spec.count,)
        if shape(after) != rows + shape(before):
            return None
        count, results = {tree.name(self.spec.count): tree.number(self.count)}, []
        for at in typical(shape(before)):
            one = self._on_example(self.unroller.entry(before, at), example=2)
            row = self.unroller.entry(after, (2, *at) if rows else at)
            results.append(self.scalar.compare(one.substitute(count), row.substitute(count)))
        return verdict(results)
