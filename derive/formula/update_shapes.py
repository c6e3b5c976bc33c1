"""What is a number, a vector or a matrix in an update rule. θ is one vector, whatever the parameters are."""

from collections.abc import Collection

from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.source import Source
from derive.formula.tree import Node

THETA, ALPHA, GRADIENT, HESSIAN, IDENTITY, STEP = map(tree.name, ("theta", "alpha", "g", "H", "I", "t"))
NUMBER, VECTOR, MATRIX = range(3)
MINUS_ONE = tree.neg(tree.ONE)

Lines = tuple[tuple[Node, Node], ...]
"""Each name with its new value."""


def rank(node: Node, vectors: Collection[Node]) -> int:
    if node in (HESSIAN, IDENTITY):
        return MATRIX
    if not node.args:
        return VECTOR if node in vectors else NUMBER
    if is_call(node, "sum", "norm"):
        return NUMBER
    if is_call(node, "solve"):
        return VECTOR
    ranks = [rank(arg, vectors) for arg in node.args]
    if node.op == "matmul":
        return VECTOR if MATRIX in ranks else NUMBER
    return max(ranks)


def vector_names(lines: Lines) -> set[Node]:
    """The names that have an entry for each entry of θ.

    >>> a, b = tree.name("a"), tree.name("b")
    >>> sorted(name.text for name in vector_names(((a, tree.call("norm", b)), (b, GRADIENT))))
    ['b', 'g', 'theta']
    """
    vectors = {THETA, GRADIENT}
    while True:
        more = {name for name, formula in lines if rank(formula, vectors) == VECTOR} - vectors
        if not more:
            return vectors
        vectors |= more


def with_inverses(node: Node) -> Node:
    """With H⁻¹v for solve(H, v), as on the board."""
    node = node.map(with_inverses)
    if is_call(node, "solve"):
        return tree.mul(tree.power(node.args[0], MINUS_ONE), node.args[1])
    return node


def _misplaced_matrix(source: Source, node: Node) -> Exception:
    name = HESSIAN if HESSIAN in node.leaves() else IDENTITY
    hint = "Use it as in solve(H, g), solve(H + lam*I, g) or H @ v."
    return source.at_name(name.text, f"{name.text} is a matrix, and cannot stand here.", hint)


def _keeps_matrix(node: Node, ranks: list[int]) -> bool:
    """Matrices may be added, and multiplied or divided by a number."""
    if node.op in ("add", "neg"):
        return set(ranks) == {MATRIX}
    is_scaled = sum(ranks) == MATRIX
    return is_scaled and (node.op == "mul" or (node.op == "div" and ranks[0] == MATRIX))


def require_shapes(source: Source, formula: Node, vectors: Collection[Node]) -> None:
    for node in formula.walk():
        ranks = [rank(arg, vectors) for arg in node.args]
        if node.op == "transpose" or is_call(node, "softmax", "outer"):
            hint = "It works entry by entry, but for sum, norm, solve and @. Write u @ v for a dot product."
            raise source.refusal(node, 0, f"a rule has no {node.text or node.op}.", hint)
        if is_call(node, "solve"):
            if ranks != [MATRIX, VECTOR]:
                raise source.refusal(node, 0, "solve takes a matrix and a vector.", "Write solve(H, g).")
        elif node.op == "matmul":
            if NUMBER in ranks or VECTOR not in ranks:
                raise source.refusal(
                    node, 1, "@ joins two vectors, or H and a vector.", "Write * for a number."
                )
        elif MATRIX in ranks and not _keeps_matrix(node, ranks):
            raise _misplaced_matrix(source, node)
        elif is_call(node, "sum", "norm") and ranks != [VECTOR]:
            raise source.refusal(node, 0, f"{node.text} takes a vector, such as g.")
    if rank(formula, vectors) == MATRIX:
        raise _misplaced_matrix(source, formula)
