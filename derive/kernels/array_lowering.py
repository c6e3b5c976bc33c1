"""A derived program of arrays as a routine on all the examples at once, a row each.

The kernels and the script both print this.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import sympy as sp

from derive.calculus.naming import Index
from derive.calculus.stacking import stacked
from derive.calculus.textbook import textbook
from derive.formula import tree
from derive.formula.arrays import is_call, shape, varies
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.symbolic import combine, symbol
from derive.formula.tree import Axes, Node
from derive.kernels.flattening import LARGEST, Flattened
from derive.kernels.lowering import Lowering
from derive.kernels.routine import Routine
from derive.kernels.spelled import Spelled, spelled

_FILLED = "numpy.broadcast_to({}"
_LARGEST = "{}.max(axis=-1)"


def is_zeros(expr: sp.Expr) -> bool:
    return expr == 0 or (
        isinstance(expr, Spelled) and expr.template.startswith(_FILLED) and expr.args[1] == 0
    )


def size(axis: str) -> sp.Symbol:
    """A routine takes the size of each axis that it needs, the number of its examples too."""
    return symbol(tree.name(axis))


def _transposed(matrix: sp.Expr) -> sp.Expr:
    if isinstance(matrix, Spelled) and matrix.template == "{}.T":
        return matrix.args[1]
    return spelled("{}.T", matrix)


class _Entrywise(Lowering):
    """For the lines in entries. To them, what comes from a whole array is an input."""

    def __init__(self, spec: Spec, readable: bool, flat: Flattened) -> None:
        super().__init__(spec, readable)
        self.flat = flat

    @cached_property
    def indices(self) -> Sequence[Index]:
        degrees = Program(self.flat.lines).degrees(self.spec.parameters)
        moving = [*map(self.spec.leaf, self.spec.parameters), *(n for n in self.flat.whole if degrees[n])]
        return [Index(name, {}, sp.S.Zero) for name in moving]

    @cached_property
    def loss(self) -> Node | None:
        """The line that holds the loss of one output."""
        loss = textbook(self.spec).output
        line = self.flat.lines.get(loss)
        if line in self.flat.whole and is_call(self.flat.lines[line], "sum"):
            return self.flat.lines[line].args[0]
        return loss


class _Arrays:
    def __init__(self, spec: Spec, program: Program, readable: bool) -> None:
        self.spec, self.readable, self.flat = spec, readable, Flattened(program)
        for name in program.definitions:
            self.flat.define(name)

    @cached_property
    def names(self) -> dict[sp.Symbol, Node]:
        return {symbol(name): name for name in (*self.flat.lines, *self.flat.program.users)}

    def axes(self, name: Node) -> Axes:
        return (self.spec.count, *name.axes) if name.op == "data" else name.axes

    def product(self, left: Node, right: Node) -> sp.Expr:
        if right.op == "ones" and left.op == "transpose":
            return spelled("{}.sum(axis=0)", self.code(left.args[0]))
        if right.op == "ones":
            return spelled("{}.sum(axis=-1)", self.code(left))
        a, b = self.code(left), self.code(right)
        if not self.readable and len(shape(left)) == len(shape(right)) == 2:
            if shape(left)[0] == self.spec.count:
                return spelled("each_example({}, {})", a, b)
            if shape(right)[0] == self.spec.count:
                return spelled("over_examples({}, {})", _transposed(a), b)
        return spelled("{} @ {}", a, b)

    def code(self, node: Node) -> sp.Expr:
        """For a formula in whole arrays, in which nothing is left to stack."""
        if node.op == "ones":
            return spelled("numpy.ones({})", size(node.axes[0]))
        if node.op == "matmul":
            return self.product(*node.args)
        args = [self.code(arg) for arg in node.args]
        if node.op == "transpose":
            return _transposed(*args)
        if node.op == "einsum":
            return spelled(f"numpy.einsum('{node.text}'{', {}' * len(args)})", *args)
        if is_call(node, "outer") and node.args[1].op == "ones" and not self.readable:
            return self.filled(spelled("{}[:, None]", args[0]), shape(node))
        if is_call(node, "outer"):
            return spelled("numpy.outer({}, {})", *args)
        if is_call(node, "sum"):
            return spelled("{}.sum()", *args)
        return combine(node, args)

    def whole(self, formula: Node) -> sp.Expr:
        if is_call(formula, LARGEST):
            return spelled(_LARGEST, symbol(formula.args[0]))
        if varies(formula) or formula.op == "sum":
            formula = stacked(self.spec, formula, formula).result
        expr = self.code(formula)
        return self.filled(expr, shape(formula)) if expr.is_number and shape(formula) else expr

    def filled(self, expr: sp.Expr, axes: Axes) -> sp.Expr:
        return spelled(f"{_FILLED}, [{', '.join(['{}'] * len(axes))}])", expr, *map(size, axes))

    def broadcast(self, name: Node, expr: sp.Expr) -> sp.Expr:
        """An example's scalar goes with each entry of its row, and the result has the name's full shape."""
        used = [self.names[s] for s in expr.free_symbols]
        scalars = [symbol(leaf) for leaf in used if leaf.op == "data" and not leaf.axes]
        if name.axes:
            column = "{}[:" + ", None" * len(name.axes) + "]"
            expr = expr.xreplace({scalar: spelled(column, scalar) for scalar in scalars})
        has_rows = name.op != "data" or any(leaf.op == "data" for leaf in used)
        if has_rows and (not name.axes or any(leaf.axes == name.axes for leaf in used)):
            return expr
        return self.filled(expr, self.axes(name))

    def routine(self, results: Sequence[Node]) -> Routine:
        lines = Program(self.flat.lines).needed_for(*results).definitions
        whole = {name: formula for name, formula in lines.items() if name in self.flat.whole}
        operands = {leaf for formula in (*whole.values(), *results) for leaf in formula.leaves()}
        entrywise = Program(lines).without(whole)
        needed = [name for name in entrywise.definitions if name in operands]
        lowered = _Entrywise(self.spec, self.readable, self.flat).routine(entrywise, needed)
        formulas = dict(zip(map(symbol, needed), lowered.results, strict=True)) | dict(lowered.steps)
        steps = {}
        for name in lines:
            if name in whole:
                steps[symbol(name)] = self.whole(whole[name])
            elif symbol(name) in formulas:
                steps[symbol(name)] = self.broadcast(name, formulas[symbol(name)])
        return Routine(steps, [self.whole(result) for result in results]).pruned()


def _is_total(expr: sp.Expr) -> bool:
    return isinstance(expr, Spelled) and expr.template == "{}.sum()"


def _total(routine: Routine, expr: sp.Expr) -> sp.Expr:
    """The sum of all its entries. A sum of products, as most losses are, needs no array of them."""
    number, rest = routine.steps.get(expr, expr).as_coeff_Mul()
    if rest in routine.steps:
        return number * _total(routine, rest)
    if isinstance(rest, Spelled) and rest.template == "{}.sum(axis=-1)":
        return number * _total(routine, rest.args[1])
    if rest.is_Mul:
        return number * spelled("sum_of_products({}, {})", *rest.as_two_terms())
    if rest.is_Pow and rest.exp == 2:
        return number * spelled("sum_of_products({}, {})", rest.base, rest.base)
    return spelled("{}.sum()", expr)


def unshifted(routine: Routine) -> Routine | None:
    """With 0 for the c in Σ exp(u) = exp(c) Σ exp(u − c), which holds for any c. None if it has no such c."""
    shifts = [name for name, e in routine.steps.items() if isinstance(e, Spelled) and e.template == _LARGEST]
    if not shifts:
        return None
    zeros = {part: sp.S.Zero for name in shifts for part in (name, spelled("{}[:, None]", name))}
    return routine.map(lambda expr: expr.xreplace(zeros)).pruned()


def _without_single_uses(routine: Routine, names: set[sp.Symbol]) -> Routine:
    """Each of these steps is written into the one place that uses it, if there is only one."""
    parts = (sp.preorder_traversal(e) for e in (*routine.steps.values(), *routine.results))
    uses = Counter(part for one in parts for part in one if part in names)
    inlined: dict[sp.Symbol, sp.Expr] = {}
    steps = {}
    for name, expr in routine.steps.items():
        if name in names and (uses[name] == 1 or expr.is_Atom):
            inlined[name] = expr.xreplace(inlined)
        else:
            steps[name] = expr.xreplace(inlined)
    return Routine(steps, [result.xreplace(inlined) for result in routine.results])


def array_routine(
    spec: Spec, program: Program, outputs: Sequence[Node], totals: bool, readable: bool = False
) -> Routine:
    """For these names of the program; with `totals`, for their sums over the examples.

    >>> from derive.calculus.derivation import parameter_slopes
    >>> from derive.formula.spec import specify
    >>> from derive.kernels.code import ArrayPrinter
    >>> spec = specify("W @ x")
    >>> slopes = parameter_slopes(spec)
    >>> routine = array_routine(spec, slopes.derivative, slopes.outputs, totals=True, readable=True)
    >>> ArrayPrinter().doprint(routine.results[0])
    '(-y + yhat).T @ x'
    """
    if not totals and not any(
        leaf.op == "data" and leaf not in program.definitions for leaf in program.users
    ):
        # This is about the penalty, so no name needs a row for each example.
        fixed = {name: name._replace(op="name") for name in program.definitions if name != spec.model.output}
        program, outputs = program.renamed(fixed), [fixed.get(name, name) for name in outputs]
    arrays = _Arrays(spec, program.needed_for(*outputs), readable)
    routine = arrays.routine([arrays.flat.total(name) for name in outputs] if totals else outputs)
    if not readable:
        return routine.map(
            lambda expr: expr.replace(_is_total, lambda total: _total(routine, total.args[1]))
        ).pruned()
    return _without_single_uses(
        routine, set(map(symbol, (*arrays.flat.added.values(), *([] if totals else outputs))))
    )
