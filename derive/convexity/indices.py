"""Array formulas in index notation, where each is a scalar formula whatever the sizes.

An entry such as zₖ is a name of its own here, z[k], so that the rules for scalars can take it for a variable.
"""

from collections.abc import Collection

from derive.convexity.algebra import Budget
from derive.formula import tree
from derive.formula.arrays import is_call, shape, without_root
from derive.formula.names import fresh
from derive.formula.spec import Spec
from derive.formula.tree import Axes, Node

Position = tuple[Node, ...]
"""An index for each axis."""


def array_of(name: str) -> str:
    """W, for W[k,j] or W[1,2]. A scalar is its own."""
    return name.partition("[")[0]


def entry_of(array: Node, at: Position) -> Node:
    return Node(array.op, text=f"{array.text}[{','.join(index.text for index in at)}]")


def sums_in(node: Node) -> list[Node]:
    return [part for part in node.walk() if part.op == "over"]


def without_sums(node: Node) -> Node:
    """With each Σ replaced by its term, which has the same degree."""
    return without_sums(node.args[1]) if node.op == "over" else node.map(without_sums)


def _weighted_by(y: Node, term: Node) -> Node | None:
    """u, if the term is y·u."""
    if term == y:
        return tree.ONE
    if term.op == "mul" and y in term.args:
        k = term.args.index(y)
        return tree.mul(*term.args[:k], *term.args[k + 1 :])
    if term.op in ("neg", "div", "mul"):
        first = _weighted_by(y, term.args[0])
        return first and term._replace(args=(first, *term.args[1:]))
    return None


class Indices:
    """With `one_hot`, Σₖ yₖuₖ is read as uₜ, where t is the example's class.

    >>> from derive.formula.spec import specify
    >>> from derive.render.text import Text
    >>> spec = specify("softmax(W @ x)")
    >>> indices, z = Indices(spec, Budget(100)), tree.name("z", ("K",))
    >>> Text(spec)(indices.scalar(tree.call("norm", z)).substitute(indices.entries))
    'sqrt(Σₖ zₖ²)'
    """

    def __init__(self, spec: Spec, budget: Budget, one_hot: bool = False) -> None:
        self.spec, self.budget, self.one_hot = spec, budget, one_hot
        self.true_class = spec.fresh("t s r")
        self.entries: dict[Node, Node] = {}
        """Each entry's name, with the entry as it is printed."""

    def index(self, axis: str, bound: Collection[Node] = ()) -> Node:
        """j for the features and k for the rest, unless a Σ around it has that letter."""
        is_features = self.spec.x.axes == (axis,) != self.spec.leaf("y").axes
        taken = {*self.spec.order, self.true_class, *(index.text for index in bound)}
        return tree.index(fresh("j k l p h u" if is_features else "k j l p h u", taken), axis)

    def scalar(self, node: Node, at: Position = (), bound: Position = ()) -> Node:
        """One entry of `node`. The indices in `bound` belong to sums around it."""
        self.budget.spend(1)
        node, bound = without_root(node), (*bound, *at)
        if not node.args:
            return self._entry(node, at)
        if node.op == "transpose":
            return self.scalar(node.args[0], at[::-1], bound)
        if node.op == "matmul":
            return self._matmul(node, at, bound)
        if is_call(node, "outer"):
            left, right = node.args
            return tree.mul(self.scalar(left, at[:1], bound), self.scalar(right, at[1:], bound))
        if is_call(node, "sum"):
            return self._sum(node.args[0], shape(node.args[0]), (), bound)
        if is_call(node, "norm"):
            return tree.call("sqrt", self.scalar(tree.power(node, tree.TWO), (), bound))
        if is_call(node, "softmax"):
            powers = tree.call("exp", node.args[0])
            return self.scalar(tree.div(powers, tree.call("sum", powers)), at, bound)
        return node.map(lambda arg: self.scalar(arg, at if at and shape(arg) else (), bound))

    def _entry(self, leaf: Node, at: Position) -> Node:
        if not at:
            return leaf
        name = entry_of(leaf, at)
        self.entries[name] = tree.entry(leaf, *at)
        return name

    def _matmul(self, node: Node, at: Position, bound: Position) -> Node:
        left, right = node.args
        *rows, inner = shape(left)
        if not at:
            return self._sum(tree.mul(left, right), (inner,), (), bound)
        k, row, column = self.index(inner, bound), at[: len(rows)], at[len(rows) :]
        factors = self.scalar(left, (*row, k), bound), self.scalar(right, (k, *column), bound)
        return tree.over(k, tree.mul(*factors))

    def _sum(self, term: Node, axes: Axes, at: Position, bound: Position) -> Node:
        """Over the axes that `at` does not yet cover."""
        if len(at) == len(axes):
            return self.scalar(term, at, bound)
        y = self.spec.leaf("y")
        weighted = _weighted_by(y, term) if self.one_hot and axes == y.axes else None
        if weighted:
            at_class = (tree.index(self.true_class, axes[0]),)
            return self.scalar(weighted, at_class if shape(weighted) else (), bound)
        k = self.index(axes[len(at)], (*bound, *at))
        return tree.over(k, self._sum(term, axes, (*at, k), bound))
