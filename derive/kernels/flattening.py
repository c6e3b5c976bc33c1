"""Splits a program of arrays into two kinds of line: one operation on whole arrays, or a formula in entries.

The second kind is a scalar program, and so gets the scalar rewrites for floats.
"""

from derive.calculus.tidy import factors, tidy
from derive.formula import tree
from derive.formula.arrays import is_array_operation, is_call, shape, varies, without_root
from derive.formula.program import Program
from derive.formula.tree import Node

PART = "part'"
"""In each name that is added here."""
LARGEST = "largest"
"""The function that gives a vector's largest entry. No author can call it."""


def _is_length(node: Node) -> bool:
    """‖u‖, however it is spelled."""
    if not is_call(node, "sqrt"):
        return is_call(node, "norm")
    square = without_root(node.args[0])
    if square.op == "matmul":
        return square.args[0] == square.args[1]
    return is_call(square, "sum") and square.args[0].op == "pow" and square.args[0].args[1] == tree.TWO


def _with_subgradient(slope: Node, below: bool = False) -> Node:
    """The slope of ‖u‖ is u/‖u‖. At u = 0 this divides by 1 instead, which gives the subgradient 0."""
    if below and _is_length(slope):
        return tree.call("where", tree.compare(slope, ">", tree.ZERO), slope, tree.ONE)
    if slope.op == "div":
        return tree.div(_with_subgradient(slope.args[0], below), _with_subgradient(slope.args[1], True))
    return slope.map(lambda arg: _with_subgradient(arg, below and slope.op in ("mul", "pow")))


class Flattened:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.lines: dict[Node, Node] = {}
        """In order. Each uses only names before it."""
        self.whole: set[Node] = set()
        """The names of the operations on whole arrays."""
        self.added: dict[Node, Node] = {}
        """The names that are not the program's, by their formulas."""
        self.in_slope = False
        self.normalised = {self._exponent(part) for f in program.definitions.values() for part in f.walk()}
        """Each u for which some line has Σ exp(u)."""

    def define(self, name: Node) -> None:
        self.in_slope = tree.is_slope_name(name.text)
        formula = self.program.definitions[name]
        self.lines[name] = self.entrywise(_with_subgradient(formula) if self.in_slope else formula)

    def _name(self, formula: Node, axes: tree.Axes, whole: bool = False) -> Node:
        if formula not in self.added:
            text = f"{'∂' if self.in_slope else ''}{PART}{len(self.added)}"
            name = self.added[formula] = Node("data" if varies(formula) else "name", (), text, axes)
            self.lines[name] = formula
            if whole:
                self.whole.add(name)
        return self.added[formula]

    def _exponent(self, node: Node) -> Node | None:
        """The u of softmax(u), or of sum(exp(u))."""
        if is_call(node, "softmax"):
            return node.args[0]
        if not is_call(node, "sum") or len(shape(node.args[0])) != 1:
            return None
        powers = self.program.definitions.get(node.args[0], node.args[0])
        return powers.args[0] if is_call(powers, "exp") else None

    def _shifted(self, u: Node) -> tuple[Node, Node, Node]:
        """exp(c), exp(u − c) and its sum, where c is u's largest entry. The last two cannot overflow."""
        name = self.operand(u)
        largest = self._name(tree.call(LARGEST, name), (), whole=True)
        powers = tree.call("exp", self._name(tree.add(name, tree.neg(largest)), shape(u)))
        return (
            tree.call("exp", largest),
            powers,
            self.entrywise(tree.call("sum", self._name(powers, shape(u)))),
        )

    def operand(self, node: Node) -> Node:
        """A name, or its transpose."""
        if node.op == "transpose":
            return node.map(self.operand)
        if not node.args and node.op != "number":
            return node
        formula = self.entrywise(node)
        is_name = formula.op in ("name", "data") and formula.axes == shape(node)
        return formula if is_name else self._name(formula, shape(node))

    def entrywise(self, node: Node) -> Node:
        """With a name for each operation on whole arrays."""
        node, exponent = without_root(node), self._exponent(node)
        if exponent:
            scale, powers, total = self._shifted(exponent)
            return tree.div(powers, total) if is_call(node, "softmax") else tree.mul(scale, total)
        meant = self.program.definitions.get(node, node)
        if is_call(meant, "exp") and meant.args[0] in self.normalised:
            scale, powers, _ = self._shifted(meant.args[0])
            return tree.mul(scale, powers)  # Where it is divided by its sum, exp(c) cancels.
        if is_call(node, "norm"):
            return tree.call("sqrt", self.entrywise(tree.power(node, tree.TWO)))
        if is_array_operation(node):
            return self._name(node.map(self.operand), shape(node), whole=True)
        return tree.ONE if node.op == "ones" else node.map(self.entrywise)

    def _skeleton(self, node: Node) -> Node:
        """Keeps the products whose sum over the examples is a product of matrices, and names the rest."""
        if not shape(node) or not varies(node):
            return self.operand(node)
        if is_call(node, "outer"):
            return node.map(self.operand)
        if node.op in ("neg", "transpose") or (node.op == "add" and all(map(shape, node.args))):
            return node.map(self._skeleton)
        if node.op not in ("mul", "div"):
            return self.operand(node)
        coefficient, above, below = factors(node)
        arrays = [factor for factor in above if shape(factor)]
        if not arrays or any(map(shape, below)):
            return self.operand(node)
        top = tree.mul(tree.number(coefficient), *(factor for factor in above if not shape(factor)))
        scalar = tree.div(top, tree.mul(*below))
        if len(shape(node)) == 1:
            kept = [self.operand(tree.mul(*arrays))]
        else:
            kept = [self._skeleton(array) for array in arrays]
        return tree.mul(*kept) if tidy(scalar) == tree.ONE else tree.mul(self.operand(scalar), *kept)

    def total(self, name: Node) -> Node:
        """Σ over the examples of a name of the program. No example gets a matrix that it can do without."""
        self.in_slope = tree.is_slope_name(name.text)
        skeleton = self._skeleton(_with_subgradient(self.program.definitions[name])) if name.axes else name
        if shape(skeleton) != name.axes:
            skeleton = name
        return tree.total(skeleton)
