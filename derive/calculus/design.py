"""The design matrix of a model with one linear layer, and the Hessian's blocks as products of it."""

from dataclasses import dataclass
from functools import cached_property

from derive.calculus.array_hessian import Hessian, array_hessian, places
from derive.calculus.collecting import collected
from derive.calculus.contraction import term
from derive.calculus.diagonals import added, divided, scaled, split_diagonal, with_diagonals
from derive.calculus.differentiation import Chain
from derive.calculus.entries import Entries, free_indices
from derive.calculus.linear_layer import linear_layer
from derive.calculus.matrix_checks import AllExamples
from derive.calculus.stacking import all_at_once
from derive.calculus.tidy import tidy
from derive.formula import tree
from derive.formula.arrays import diag, shape, transposed, varies
from derive.formula.spec import Spec, TooLong, per_problem
from derive.formula.tree import Node


def across(left: Node, right: Node) -> Node:
    """AᵀB. A vector needs no transpose."""
    return tree.matmul(transposed(left) if len(shape(left)) == 2 else left, right)


def applied(array: Node, to: Node) -> Node:
    """Xw for a matrix X. For a column, such as 𝟏, it is b𝟏 or 𝟏bᵀ."""
    if len(shape(array)) == 2:
        return tree.matmul(array, to)
    if not shape(to):
        return tree.mul(to, array)
    return tree.call("outer", array, to.args[0] if to.op == "transpose" else to)


@dataclass(frozen=True)
class Design:
    """z is the sum of each parameter times its feature, and ∂²L/∂z² is one number on each example.

    >>> from derive.formula.spec import specify
    >>> from derive.render.text import Text
    >>> spec = specify("sigmoid(w @ x)", "cross-entropy")
    >>> Text(spec)(design(spec).block(spec.leaf("w"), spec.leaf("w")).result)
    '(1/m) XᵀDX'
    """

    hessian: Hessian
    features: dict[Node, Node]
    """On one example: x for the weights, and 1 for an intercept."""
    curvature: Node
    """If z is a vector, its Hessian is this times I."""

    @property
    def spec(self) -> Spec:
        return self.hessian.spec

    @cached_property
    def weight(self) -> Node:
        """The curvature's factors that differ from example to example."""
        return term(self.curvature).holding(varies).node

    @cached_property
    def scale(self) -> Node:
        """Its other factors, over m."""
        whole = term(self.curvature)
        fixed = whole.holding(lambda factor: not varies(factor))._replace(coefficient=whole.coefficient)
        return tidy(tree.div(fixed.node, tree.name(self.spec.count)))

    @cached_property
    def names(self) -> dict[Node, Node]:
        """D, if the examples weigh differently."""
        if self.weight == tree.ONE:
            return {}
        name = tree.name(self.spec.fresh("D S R"), (self.spec.count,) * 2)
        return {name: diag(all_at_once(self.spec, self.weight))}

    @cached_property
    def columns(self) -> dict[Node, Node]:
        return {p: all_at_once(self.spec, feature) for p, feature in self.features.items()}

    def gram(self, left: Node, right: Node) -> Node:
        """AᵀDB"""
        for name in self.names:
            return across(left, tree.matmul(name, right))
        return tree.name(self.spec.count) if left == right and left.op == "ones" else across(left, right)

    def of_penalty(self, p: Node, q: Node, over: Node = tree.ONE) -> Node:
        """The penalty's block, divided by a scalar."""
        if (p, q) not in self.hessian.blocks:
            mirror = self.of_penalty(q, p, over)
            return transposed(mirror) if len(shape(mirror)) == 2 else mirror
        entry = self.hessian.of_penalty(p, q)
        if entry == tree.ZERO:
            return entry
        return with_diagonals(self.spec, divided(entry, over), places(self.hessian.blocks[p, q].entry))

    def stacked_block(self, p: Node, q: Node) -> Node:
        gram = self.gram(self.columns[p], self.columns[q])
        of_loss = scaled(self.scale, gram) if gram.args else tidy(tree.mul(self.scale, gram))
        return added(of_loss, self.of_penalty(p, q))

    def block(self, p: Node, q: Node) -> Chain:
        summed = self.hessian.blocks[p, q].last
        lines = [("stacked", self.stacked_block(p, q))]
        return Chain(summed.left, summed.result, lines, AllExamples(self.spec, self.names))


def _feature(found: Hessian, z: Node, p: Node) -> Node | None:
    """If z is a vector, each entry must have its own row or column of p, and the same feature."""
    entries = Entries(found.spec)
    at, output = entries.indices(p.axes), entries.indices(z.axes)
    rate = found.rate(tree.entry(z, *output), tree.entry(p, *at))
    if rate == tree.ZERO:
        return None
    if output:
        own = [j for j in at if j.axes == z.axes]
        if len(own) != 1:
            return None
        rate, rest = split_diagonal(rate, (own[0], output[0]))
        at = tuple(j for j in at if j not in own)
        if rest != tree.ZERO or not set(free_indices(rate)) <= set(at):
            return None
    return collected(rate, at) if len(at) < 2 else None


def _curvature(second: Chain) -> Node | None:
    if not places(second):
        return second.result
    diagonal, rest = split_diagonal(second.result, places(second))
    return None if rest != tree.ZERO or free_indices(diagonal) else collected(diagonal, ())


@per_problem
def design(spec: Spec) -> Design | None:
    z = linear_layer(spec)
    if z is None:
        return None
    try:
        found = array_hessian(spec)
    except TooLong:
        return None
    features = {p: feature for p in found.parameters if (feature := _feature(found, z, p))}
    curvature = _curvature(found.in_z.entry)
    if curvature is None or len(features) < len(found.parameters):
        return None
    return Design(found, features, curvature if found.goes_through_z else found.in_parameters(curvature))
