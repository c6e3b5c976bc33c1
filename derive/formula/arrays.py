"""The operations on whole arrays, and the shape of a tree. Any other operation goes entry by entry."""

from derive.formula import tree
from derive.formula.tree import Axes, Node

ARRAY_FUNCTIONS = {"softmax": 1, "sum": 1, "norm": 1, "outer": 2}
"""With the number of arguments of each."""
BAR = "\N{COMBINING MACRON}"


def is_call(node: Node, *functions: str) -> bool:
    return node.op == "call" and node.text in functions


def is_array_operation(node: Node) -> bool:
    is_operator = node.op in ("matmul", "transpose", "einsum", "diag", "inverse")
    return is_operator or is_call(node, *ARRAY_FUNCTIONS, "prod")


def shape(node: Node) -> Axes:
    """
    >>> shape(tree.matmul(tree.name("W", ("K", "n")), tree.data("x", ("n",))))
    ('K',)
    """
    if node.op in ("index", "entry", "delta", "over") or is_call(node, "sum", "prod", "norm"):
        return ()
    if not node.args or node.op == "einsum":
        return node.axes
    shapes = [shape(arg) for arg in node.args]
    if node.op == "matmul":
        return shapes[0][:-1] + shapes[1][1:]
    if node.op == "transpose":
        return shapes[0][::-1]
    if is_call(node, "outer"):
        return shapes[0] + shapes[1]
    if node.op == "diag":
        return shapes[0] * 2
    if node.op == "partial" and len(shapes) > 2:  # A second derivative has the axes of both variables.
        return shapes[1] + shapes[2]
    return max(shapes, key=len)  # A scalar goes with every entry.


def transposed(matrix: Node) -> Node:
    return matrix.args[0] if matrix.op == "transpose" else tree.transpose(matrix)


def diag(vector: Node) -> Node:
    return Node("diag", (vector,))


def inverse(matrix: Node) -> Node:
    return Node("inverse", (matrix,))


def identity(axis: str, letter: str) -> Node:
    return Node("identity", (), letter, (axis, axis))


def barred(letter: str, axes: Axes = ()) -> Node:
    """The name of a mean, such as x̄. No author can spell it."""
    return tree.name(letter + BAR, axes)


def without_root(node: Node) -> Node:
    """‖u‖² as the sum of squares that it is. That has a slope at 0, where ‖u‖ has none."""
    if node.op != "pow" or not is_call(node.args[0], "norm"):
        return node
    norm, exponent = node.args
    if exponent.op != "number" or not exponent.text.isdigit() or int(exponent.text) % 2:
        return node
    squares = tree.call("sum", tree.power(norm.args[0], tree.TWO))
    return squares if exponent == tree.TWO else tree.power(squares, tree.number(int(exponent.text) // 2))


def varies(node: Node) -> bool:
    """Whether it differs from example to example."""
    return any(part.op == "data" for part in node.walk())
