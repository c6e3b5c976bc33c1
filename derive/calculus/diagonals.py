"""Collecting entries that hold a δ: uⱼδⱼₖ is diag(u), and δⱼₖ alone is I."""

from derive.calculus.collecting import collected
from derive.calculus.contraction import Term, has_delta, terms
from derive.calculus.entries import Indices, free_indices, reindexed
from derive.calculus.tidy import prune, tidy
from derive.formula import tree
from derive.formula.arrays import diag, identity
from derive.formula.spec import Spec
from derive.formula.tree import Node


def scaled(factor: Node, array: Node) -> Node:
    """With the scalar in front, and its sign in front of that."""
    factor = tidy(factor)
    if factor.op == "neg":
        return tree.neg(scaled(factor.args[0], array))
    return prune(tree.mul(factor, array))


def divided(node: Node, by: Node) -> Node:
    """Term by term. Dividing by 1/m puts m in front."""
    parts = terms(node, lambda part: part is node and part.op == "add")
    return added(*(tidy(tree.mul(tree.div(tree.ONE, by), one.node)) for one in parts))


def added(*parts: Node) -> Node:
    """One flat sum, with no term that is 0."""
    each = (term for part in parts for term in (part.args if part.op == "add" else [part]))
    return tree.add(*(term for term in each if term != tree.ZERO))


def _is_on_diagonal(one: Term) -> bool:
    return any(factor.op == "delta" for factor in one.above)


def split_diagonal(entry: Node, at: Indices) -> tuple[Node, Node]:
    """uⱼ and rⱼₖ, for an entry that is uⱼδⱼₖ + rⱼₖ."""
    j, k = at
    parts = terms(entry, lambda part: part.op != "over" and has_delta(part))
    ones = dict.fromkeys((tree.delta(j, k), tree.delta(k, j)), tree.ONE)
    diagonal = added(*(reindexed(one.node.replace(ones), k, j) for one in parts if _is_on_diagonal(one)))
    return tidy(diagonal), added(*(one.node for one in parts if not _is_on_diagonal(one)))


def with_diagonals(spec: Spec, entry: Node, at: Indices) -> Node:
    """The array with this entry.

    >>> from derive.formula.spec import specify
    >>> from derive.render.text import Text
    >>> spec, j, k = specify("w @ x"), tree.index("j", "n"), tree.index("k", "n")
    >>> Text(spec)(with_diagonals(spec, tree.mul(tree.entry(spec.leaf("w"), j), tree.delta(j, k)), (j, k)))
    'diag(w)'
    """
    if entry.op != "add" and not has_delta(entry):
        return collected(entry, at)
    if entry.op in ("add", "neg", "sum"):
        return entry.map(lambda arg: with_diagonals(spec, arg, at))
    if entry.op == "mul" and entry.args[-1].op == "sum":
        return tree.mul(*entry.args[:-1], with_diagonals(spec, entry.args[-1], at))
    diagonal, rest = split_diagonal(entry, at)
    if free_indices(diagonal):
        matrix = diag(collected(diagonal, at[:1]))
    else:
        matrix = scaled(collected(diagonal, ()), identity(at[0].axes[0], spec.fresh("I Id")))
    return matrix if rest == tree.ZERO else added(matrix, collected(rest, at))
