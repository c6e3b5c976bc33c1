"""Checks the lines of a likelihood, by SymPy's logarithms and at sample points, never by our rules."""

import random
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import sympy as sp

from derive.calculus.algebra import is_zero
from derive.calculus.exact import Values, value_of
from derive.calculus.verify import Checked, Checker, Verifier
from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.functions import NORMALISERS
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.symbolic import combine, symbol, to_sympy
from derive.formula.tree import Node
from derive.formula.unrolled import Unroller
from numeric.errors import InputError

_SIZE = 3
"""Of every axis. Two would hide mistakes."""
_POINTS = 40
"""Enough to meet each way in which the signs of two or three factors can fall."""


class Outputs(Checker):
    """For lines in the prediction's entries, which are written out. What the model is does not matter."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.scalar = spec, Verifier(Program({}), spec.count)
        self.sizes = dict.fromkeys(spec.arrays.axes if spec.arrays else (), _SIZE)

    def _with_products_out(self, node: Node) -> Node:
        if node.op != "over" or not node.text:
            return node.map(self._with_products_out)
        index, factor = node.args
        return tree.mul(*(Unroller(self.sizes, {index: k}).entry(factor) for k in range(_SIZE)))

    def in_scalars(self, line: Node) -> Node:
        counts = {tree.name(axis): tree.number(_SIZE) for axis in self.sizes if axis not in self.spec.order}
        return Unroller(self.sizes).entry(self._with_products_out(tree.unmarked(line))).substitute(counts)

    def label(self, checked: Checked | None, *lines: Node) -> Checked | None:
        has_arrays = any(part.axes for line in lines for part in line.walk())
        return "at small sizes" if checked == "proved" and has_arrays else checked

    def compare(self, before: Node, after: Node) -> Checked | None:
        return self.label(self.scalar.compare(self.in_scalars(before), self.in_scalars(after)), before, after)

    def where_zero(self, slope: Node, factor: Node) -> Checker:
        return _WhereZero(self, slope, factor)


class _WhereZero(Checker):
    """Two lines are equal just where a slope is 0, if it is their difference times a factor that is not."""

    def __init__(self, checker: Outputs, slope: Node, factor: Node) -> None:
        self.checker, self.slope, self.factor = checker, slope, factor

    def compare(self, before: Node, after: Node) -> Checked | None:
        return self.checker.compare(self.slope, tree.mul(self.factor, tree.add(before, tree.neg(after))))


class Logarithms(Outputs):
    """For lines that are a multiple of one Σ or Π over the examples. `p` stands for `density`.

    The laws of logarithms hold for log|u| whatever the signs. So lines that they make the same are equal
    wherever both are defined. That the second is defined wherever the first is, is tried at sample points.
    """

    def __init__(self, spec: Spec, p: Node, density: Node) -> None:
        super().__init__(spec)
        self.p, self.density = p, density
        model = Unroller(self.sizes).program(spec.model)
        self.definitions = {symbol(name): to_sympy(formula) for name, formula in model.definitions.items()}
        self.normalisers: dict[Node, Node] = {}
        """Each is some positive number."""

    def _on_examples(self, node: Node) -> sp.Expr:
        """In SymPy's own Σ and Π, for any number of examples."""
        i, m = sp.symbols("i m", integer=True, positive=True)
        if node == self.p:
            return sp.IndexedBase("p")[i]
        args = [self._on_examples(arg) for arg in node.args]
        if node.op != "sum":
            return combine(node, args)
        return (sp.Product if node.text else sp.Sum)(args[0], (i, 1, m))

    def _on_one_example(self, node: Node) -> Node:
        if is_call(node, *NORMALISERS):
            return self.normalisers.setdefault(node, tree.name(f"normaliser'{len(self.normalisers)}"))
        node = node.map(self._on_one_example)
        return tree.mul(tree.name(self.spec.count), *node.args) if node.op == "sum" else node

    def _points(self, *exprs: sp.Expr) -> Iterator[Values]:
        spec = self.spec
        names = sp.Tuple(*exprs, *self.definitions.values()).free_symbols - set(self.definitions)
        positive = {spec.count, *spec.unvalued, *(name.text for name in self.normalisers.values())}
        if spec.domain.assumption in ("nonnegative", "positive"):
            positive.add("y")
        for seed in range(_POINTS):
            generator, point = random.Random(seed), {}
            for name in sorted(names - set(spec.values), key=str):
                # Some formulas are defined only where every name is positive.
                is_positive = seed % 4 == 0 or name.name.partition("[")[0] in positive
                point[name] = Fraction(generator.uniform(0 if is_positive else -1, 1)) * 4 ** (seed % 3)
            yield Values(point, self.definitions | spec.values)

    def _agree(self, before: Node, after: Node) -> bool | None:
        """Whether `after` has the value of `before` wherever that has one. None if it nowhere has."""
        a, b, agree = to_sympy(before), to_sympy(after), None
        needed = [to_sympy(part) for part in before.walk() if is_call(part, "log") or part.op == "pow"]
        for point in self._points(a, b, *needed):
            with suppress(ArithmeticError):
                *_, value = (value_of(part, point) for part in (*needed, a))
                try:
                    agree = abs(value_of(b, point) - value) <= (1 + abs(value)) / 10**30
                except ArithmeticError:
                    agree = False
                if not agree:
                    return False
        return agree

    def _from_product(self, before: Node, after: Node) -> Checked | None:
        """By way of Σ log p, which is checked against both."""
        between = tree.total(tree.call("log", self.p))
        gap = self._on_examples(before) - self._on_examples(between)
        if sp.expand_log(gap, force=True) != 0:
            return None
        return "proved" if after == between else self.compare(between, after)

    def compare(self, before: Node, after: Node) -> Checked | None:
        if any(part.op == "sum" and part.text for part in before.walk()):
            return self._from_product(before, after)
        lines = [line.replace({self.p: self.density}) for line in (before, after)]
        first, second = (self._on_one_example(self.in_scalars(line)) for line in lines)
        agree = self._agree(first, second)
        if agree is False:
            return None
        if is_zero(sp.expand_log(to_sympy(first) - to_sympy(second), force=True, factor=True)):
            return self.label("proved", *lines)
        if agree is None:
            raise InputError("the likelihood is positive at no point tried, so its steps cannot be checked.")
        return "numerically"
