"""From entries back to arrays: Σₖ Wₖⱼuₖ is (Wᵀu)ⱼ."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from derive.calculus.contraction import Term, nested, term, terms
from derive.calculus.entries import Indices, free_indices
from derive.formula import tree
from derive.formula.arrays import is_array_operation, shape, transposed
from derive.formula.tree import Node

EXAMPLE = "example'"
"""The index that runs over the examples, when they are stacked."""


def _own(node: Node, order: Indices) -> Indices:
    """The node's free indices, in this order."""
    free = free_indices(node)
    return tuple(index for index in order if index in free)


def _einsum(operands: Sequence[tuple[Node, Indices]], result: Indices) -> Node:
    used = dict.fromkeys(index for _, indices in operands for index in indices)
    letters = dict(zip(used, "abcdefgh", strict=False))

    def word(indices: Indices) -> str:
        return "".join(letters[index] for index in indices)

    text = f"{','.join(word(indices) for _, indices in operands)}->{word(result)}"
    return Node("einsum", tuple(array for array, _ in operands), text, tuple(i.axes[0] for i in result))


def _spread(node: Node, order: Indices) -> Node:
    """As an array over all these indices. Along one that the node lacks, it repeats. A scalar stays one."""
    if node.op == "neg":
        return tree.neg(_spread(node.args[0], order))
    own = _own(node, order)
    array = _array(node, own)
    if own == order or not own:
        return array
    lacking = [(tree.ones(index.axes[0]), (index,)) for index in order if index not in own]
    if len(order) > 2:
        return _einsum([(array, own), *lacking], order)
    ones = lacking[0][0]
    return tree.call("outer", array, ones) if own[0] == order[0] else tree.call("outer", ones, array)


def _by_indices(one: Term) -> dict[frozenset[Node], Node]:
    """The product of the factors that hold each set of indices."""
    groups: dict[frozenset[Node], Term] = {}
    for factor in (*one.above, *one.below):
        groups.setdefault(frozenset(free_indices(factor)), Term(Fraction(1), [], []))
    for factor in one.above:
        groups[frozenset(free_indices(factor))].above.append(factor)
    for factor in one.below:
        groups[frozenset(free_indices(factor))].below.append(factor)
    return {indices: group.node for indices, group in groups.items()}


def _dot(k: Node, one: Term) -> Node:
    if len(one.above) < 2:
        return tree.call("sum", collected(one.node, (k,)))
    rest = one._replace(above=one.above[1:]).node
    return tree.matmul(_array(one.above[0], (k,)), _array(rest, (k,)))


def _sum(node: Node, order: Indices) -> Node:
    """Σₖ, as a product of matrices wherever it is one."""
    k, body = node.args
    if not order and body.op == "over" and term(body.args[1]).above[1:] == []:  # All the entries of a matrix
        return tree.call("sum", collected(body.args[1], (k, body.args[0])))
    closer = nested(term(body)._replace(bound=(k,)))
    if closer.op != "over" or closer.args[0] != k or set(free_indices(closer)) != set(order):
        return _array(closer, order)
    one = term(closer.args[1])
    groups = _by_indices(one)
    if not order:
        return _dot(k, one)
    if len(order) > 2 or any(len(indices) > 2 for indices in groups):
        parts = terms(closer, lambda part: len(free_indices(part)) > 2 or part == closer)
        if len(parts) > 1:
            return _spread(tree.add(*map(nested, parts)), order)
        owns = [_own(group, (k, *order)) for group in groups.values()]
        return _einsum([(_array(g, own), own) for g, own in zip(groups.values(), owns, strict=True)], order)
    row, *column = order
    left = groups.pop(frozenset((row, k)))
    return tree.matmul(_array(left, (row, k)), collected(tree.mul(*groups.values()), (k, *column)))


def _natural(node: Node, order: Indices) -> Indices:
    """Examples are rows. Any other matrix lies as its first entry does, so that (A − B)ᵀ is not Aᵀ − Bᵀ."""
    if any(index.text == EXAMPLE for index in order):
        return tuple(sorted(order, key=lambda index: index.text != EXAMPLE))
    entries = (part.args[1:] for part in node.walk() if part.op == "entry")
    return next((indices for indices in entries if set(indices) == set(order)), order)


def _outer(node: Node, order: Indices) -> Node | None:
    """uⱼvₖ is (uvᵀ)ⱼₖ."""
    one = term(node)
    groups = _by_indices(one)
    if not all(frozenset([index]) in groups for index in order):
        return None
    vectors = [_array(groups.pop(frozenset([index])), (index,)) for index in order]
    scalar = one.holding(lambda factor: not free_indices(factor))._replace(coefficient=one.coefficient)
    above = [*(_array(factor, ()) for factor in scalar.above), tree.call("outer", *vectors)]
    if frozenset(order) in groups:
        above.append(_array(groups[frozenset(order)], order))
    return scalar._replace(above=above, below=[_array(factor, ()) for factor in scalar.below]).node


def _times(n: int, node: Node) -> Node:
    one = term(node)
    return tree.mul(tree.number(n), node) if one.below else one._replace(coefficient=n * one.coefficient).node


def _array(node: Node, order: Indices) -> Node:
    """For a node whose free indices are exactly these."""
    if is_array_operation(node):  # A scalar such as wᵀx, which was never written out.
        return node
    if node.op == "over":
        return _sum(node, order)
    if node.op == "entry":
        array, *indices = node.args
        if tuple(indices) == order:
            return array
        return transposed(array) if len(order) == 2 else _einsum([(array, tuple(indices))], order)
    if len(order) == 2:
        outer = _outer(node, order) if node.op in ("mul", "div") else None
        if outer:
            return outer
        if _natural(node, order) != order and all(part.op != "sum" for part in node.walk()):
            return transposed(_array(node, order[::-1]))
    array = node.map(lambda arg: _spread(arg, order))
    if array.op == "mul":  # Scalars go in front.
        return tree.mul(*sorted(array.args, key=lambda factor: bool(shape(factor))))
    if array.op == "add":
        return tree.add(*(part if n == 1 else _times(n, part) for part, n in Counter(array.args).items()))
    return array


def collected(node: Node, order: Indices) -> Node:
    """The array whose entry at these indices is `node`.

    >>> from derive.formula.printing import formula_text
    >>> j, k = tree.index("j", "n"), tree.index("k", "K")
    >>> W, u = tree.name("W", ("K", "n")), tree.name("u", ("K",))
    >>> formula_text(collected(tree.over(k, tree.mul(tree.entry(u, k), tree.entry(W, k, j))), (j,)))
    'W^T @ u'
    """
    array = _spread(node, order)
    if shape(array) or not order:
        return array
    ones = [(tree.ones(index.axes[0]), (index,)) for index in order]
    if len(order) > 2:
        filled = _einsum(ones, order)
    else:
        filled = tree.call("outer", ones[0][0], ones[1][0]) if order[1:] else ones[0][0]
    return filled if array == tree.ONE else tree.mul(array, filled)
