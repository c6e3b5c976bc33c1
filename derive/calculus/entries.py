"""From arrays to their entries: (Wx)ⱼ is Σₖ Wⱼₖxₖ. The scalar rules then apply."""

from collections.abc import Iterable, Sequence
from itertools import chain, count

from derive.formula import tree
from derive.formula.arrays import is_array_operation, is_call, shape, without_root
from derive.formula.names import fresh
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.tree import Axes, Node

Indices = tuple[Node, ...]

_LETTERS = "jklprstuv"
"""Those that Unicode can lower, and that no course uses for a size."""


def free_indices(node: Node) -> Indices:
    """Those that no Σ binds, in order of first appearance."""
    if node.op == "index":
        return (node,)
    found = dict.fromkeys(index for arg in node.args for index in free_indices(arg))
    if node.op == "over":
        del found[node.args[0]]
    return tuple(found)


def reindexed(node: Node, old: Node, new: Node) -> Node:
    if node == old:
        return new
    if node.op == "over" and node.args[0] == old:
        return node
    return node.map(lambda arg: reindexed(arg, old, new))


def array_of(node: Node) -> Node:
    return node.args[0] if node.op == "entry" else node


def indices_of(node: Node) -> Indices:
    return node.args[1:] if node.op == "entry" else ()


def summed(indices: Sequence[Node], term: Node) -> Node:
    return tree.over(indices[0], summed(indices[1:], term)) if indices else term


def is_entrywise(formula: Node, v: Node) -> bool:
    """Whether each entry of the formula sees only the same entry of v."""
    products = (part for part in formula.walk() if is_array_operation(part))
    return shape(formula) == v.axes and not any(v in part.leaves() for part in products)


class Entries:
    """Writes formulas in entries, with a new letter for each Σ.

    >>> from derive.formula.spec import specify
    >>> from derive.render.text import Text
    >>> spec = specify("tanh(W @ x)")
    >>> entries = Entries(spec)
    >>> Text(spec)(entries.of(spec.model.definitions[spec.model.output], entries.indices(("K",))))
    'tanh(Σₖ Wⱼₖ xₖ)'
    """

    def __init__(self, spec: Spec, taken: Iterable[Node] = ()) -> None:
        self.spec = spec
        used = {*spec.order, fresh("i k j", spec.order), *(index.text for index in taken)}
        letters = chain(_LETTERS, (f"j{k}" for k in count(1)))
        self._letters = (letter for letter in letters if letter not in used)

    def indices(self, axes: Axes) -> Indices:
        return tuple(tree.index(next(self._letters), axis) for axis in axes)

    def of(self, node: Node, at: Indices = ()) -> Node:
        """A scalar such as wᵀx stays as it is written, until a derivative must look inside it."""
        return self.opened(node, at) if shape(node) else node

    def opened(self, node: Node, at: Indices = ()) -> Node:
        node = without_root(node)
        if node.op == "ones":
            return tree.ONE
        if not node.args:
            return tree.entry(node, *at)
        if node.op == "transpose":
            return self.of(node.args[0], at[::-1])
        if node.op == "matmul":
            left, right = node.args
            rows, (k,) = len(shape(left)) - 1, self.indices(shape(right)[:1])
            return tree.over(k, tree.mul(self.of(left, (*at[:rows], k)), self.of(right, (k, *at[rows:]))))
        if is_call(node, "outer"):
            return tree.mul(self.of(node.args[0], at[:1]), self.of(node.args[1], at[1:]))
        if is_call(node, "sum"):
            inner = self.indices(shape(node.args[0]))
            return summed(inner, self.of(node.args[0], inner))
        if is_call(node, "norm"):
            return tree.call("sqrt", self.opened(tree.power(node, tree.TWO)))
        if is_call(node, "softmax"):
            powers = tree.call("exp", node.args[0])
            return tree.div(self.of(powers, at), self.opened(tree.call("sum", powers)))
        return node.map(lambda arg: self.of(arg, at if shape(arg) else ()))

    def with_sigmas(self, node: Node) -> Node:
        """With Σₖ for each `sum`, as a loss or a penalty is written on the board."""
        if is_call(node, "sum"):
            return self.opened(node)
        return node if is_array_operation(node) else node.map(self.with_sigmas)


class AllEntries(Entries):
    """Writes out every product, scalar or not."""

    def of(self, node: Node, at: Indices = ()) -> Node:
        return self.opened(node, at)

    def written_out(self, node: Node, program: Program) -> Node:
        """A line that is in entries already, down to the inputs of the program."""
        if node.op == "entry" or not node.args or is_array_operation(node):
            return self.of(program.written_out(array_of(node)), indices_of(node))
        return node.map(lambda arg: self.written_out(arg, program))


def letters_in(*nodes: Node) -> list[Node]:
    """Every index, free or bound."""
    return [part for node in nodes for part in node.walk() if part.op == "index"]


def relettered(spec: Spec, node: Node, around: Indices) -> Node:
    """With the first free letter for each Σ. `around` has the letters in use outside it."""
    if node.op != "over":
        return node.map(lambda arg: relettered(spec, arg, around))
    old, term = node.args
    inside = (part for part in term.walk() if part.op == "index" and part != old)
    (new,) = Entries(spec, (*around, *inside)).indices(old.axes)
    return tree.over(new, relettered(spec, reindexed(term, old, new), (*around, new)))
