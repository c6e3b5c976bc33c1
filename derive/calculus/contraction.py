"""Sums of products: a δ picks one term, and each Σ closes in on the factors that hold its index."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from derive.calculus.entries import Indices, free_indices, reindexed
from derive.calculus.tidy import factors, product
from derive.formula import tree
from derive.formula.tree import Node

Opens = Callable[[Node], bool]
"""Which parts must be multiplied out."""


class Term(NamedTuple):
    """Σ over `bound` of coefficient·above/below."""

    coefficient: Fraction
    above: list[Node]
    below: list[Node]
    bound: Indices = ()

    def times(self, other: "Term") -> "Term":
        above, below = self.above + other.above, self.below + other.below
        return Term(self.coefficient * other.coefficient, above, below, self.bound + other.bound)

    def holding(self, wanted: Callable[[Node], bool]) -> "Term":
        """Only some of the factors."""
        return Term(Fraction(1), list(filter(wanted, self.above)), list(filter(wanted, self.below)))

    @property
    def node(self) -> Node:
        """Without its sums."""
        return product(self.coefficient, self.above, self.below)


def term(node: Node) -> Term:
    return Term(*factors(node))


def _case_terms(node: Node, opens: Opens) -> list[Term]:
    """Each case by itself. What may be undefined outside a case stays in it, and δs and Σs come out."""
    condition, *cases = node.args
    found = []
    for k, case in enumerate(cases):
        for one in terms(case, opens):

            def stays(factor: Node) -> bool:
                return factor.op != "delta" and set(free_indices(factor)) <= set(free_indices(condition))

            values = [one.holding(stays).node, tree.ZERO]
            chosen = tree.call("where", condition, *(values[::-1] if k else values))
            rest = one.holding(lambda factor: not stays(factor))
            found.append(one._replace(above=[chosen, *rest.above], below=rest.below))
    return [one for one in found if one.coefficient]


def terms(node: Node, opens: Opens) -> list[Term]:
    if not opens(node):
        return [term(node)]
    if node.op == "add":
        return [one for arg in node.args for one in terms(arg, opens)]
    if node.op == "neg":
        return [one._replace(coefficient=-one.coefficient) for one in terms(node.args[0], opens)]
    if node.op == "mul":
        each = (terms(arg, opens) for arg in node.args)
        return reduce(lambda left, right: [a.times(b) for a in left for b in right], each)
    if node.op == "div":
        return [one.times(term(tree.div(tree.ONE, node.args[1]))) for one in terms(node.args[0], opens)]
    if node.op == "over":
        return [one._replace(bound=(node.args[0], *one.bound)) for one in terms(node.args[1], opens)]
    if node.op == "call" and node.text == "where":
        return _case_terms(node, opens)
    return [term(node)]


def nested(one: Term) -> Node:
    """Each Σ takes only the factors that hold its index. The one that leaves fewest indices goes first."""
    if not one.bound:
        return one.node

    def inside(index: Node) -> Term:
        return one.holding(lambda factor: index in free_indices(factor))

    index = min(one.bound, key=lambda index: len(free_indices(inside(index).node)))
    taken = inside(index)
    above = [factor for factor in one.above if factor not in taken.above]
    below = [factor for factor in one.below if factor not in taken.below]
    place = one.above.index(taken.above[0]) if taken.above else len(above)
    above.insert(place, tree.over(index, taken.node))
    return nested(Term(one.coefficient, above, below, tuple(i for i in one.bound if i != index)))


def has_delta(node: Node) -> bool:
    return any(part.op == "delta" for part in node.walk())


def _picked(one: Term) -> Term:
    """Σₖ δₖⱼuₖ is uⱼ."""
    for factor in one.above:
        if factor.op == "delta" and factor.args[0] in one.bound:
            k, j = factor.args
            above = [reindexed(other, k, j) for other in one.above if other != factor]
            below = [reindexed(other, k, j) for other in one.below]
            return _picked(Term(one.coefficient, above, below, tuple(i for i in one.bound if i != k)))
    return one


def _joined(parts: list[Term]) -> list[Term]:
    """Two terms that are the two cases of one condition become one again."""
    for a in parts:
        for b in parts:
            differences = [(u, v) for u, v in zip(a.above, b.above, strict=False) if u != v]
            if len(a.above) != len(b.above) or a[2:] != b[2:] or len(differences) != 1:
                continue
            ((u, v),) = differences
            if u.text == v.text == "where" and u.args[0] == v.args[0] and u.args[2] == v.args[1] == tree.ZERO:
                cases = (tree.mul(tree.number(t.coefficient), f) for t, f in ((a, u.args[1]), (b, v.args[2])))
                both = tree.call("where", u.args[0], *cases)
                one = a._replace(coefficient=Fraction(1), above=[both if f == u else f for f in a.above])
                return _joined([one if t is a else t for t in parts if t is not b])
    return parts


def multiplied_out(node: Node) -> Node:
    """Σₖ uₖ(δₖⱼ − v) is Σₖ uₖδₖⱼ − (Σₖ uₖ)v. Cases stay as they are."""
    inside = node.args[0] if node.op == "neg" else node
    if inside.op != "over" or not has_delta(node):
        return node.map(multiplied_out)
    parts = terms(node, lambda part: has_delta(part) and part.op != "call")
    return tree.add(*map(nested, parts)) if len(parts) > 1 else node


def contracted(node: Node) -> Node:
    """With no δ left under a Σ."""
    inside = node.args[0] if node.op == "neg" else node
    if inside.op != "over" or not has_delta(node):
        return node.map(contracted)
    return tree.add(*map(nested, _joined([_picked(one) for one in terms(node, has_delta)])))
