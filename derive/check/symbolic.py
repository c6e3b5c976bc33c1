"""The derivation's own formulas, evaluated exactly on data."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from derive.calculus.derivation import derivation
from derive.calculus.exact import Values, shortened, value_of
from derive.check.sizes import Sizes
from derive.check.whole_arrays import ArrayPoint
from derive.formula import tree
from derive.formula.spec import Spec, exact, per_problem
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import Node
from numeric.data import Array, Data


class _Meanings(dict[Node, sp.Expr]):
    """Each formula in SymPy, with values for the constants."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.definitions = {symbol(name): self[f] for name, f in derivation(spec).known.definitions.items()}

    def __missing__(self, node: Node) -> sp.Expr:
        self[node] = to_sympy(self.spec.valued(node))
        return self[node]


@per_problem
def _meanings(spec: Spec) -> _Meanings:
    return _Meanings(spec)


class Point:
    """Some data and parameters. With `smooth`, a kink raises `ArithmeticError` as a pole does."""

    def __init__(self, spec: Spec, data: Data, theta: Iterable[float], smooth: bool = False) -> None:
        self.spec, self.data, self.theta, self.smooth = spec, data, list(theta), smooth
        self.sizes: Sizes = {}
        self.shared = dict(zip((spec.m, *spec.symbols), map(exact, (data.m, *self.theta)), strict=True))

    def example(self, inputs_from: int, y_from: int) -> Values:
        row = [*(x[inputs_from] for x in self.data.inputs), self.data.y[y_from]]
        values = self.shared | dict(zip(self.spec.columns, map(exact, row), strict=True))
        return Values(values, _meanings(self.spec).definitions, self.smooth)

    @cached_property
    def examples(self) -> list[Values]:
        return [self.example(i, i) for i in range(self.data.m)]

    def terms(self, node: Node, examples: list[Values] | None = None) -> list[Fraction]:
        """The value on each example."""
        meaning = _meanings(self.spec)[node]
        return [shortened(value_of(meaning, values, self.smooth)) for values in examples or self.examples]

    def value(self, node: Node) -> tuple[Fraction, Fraction]:
        """A formula with at most one Σ in it, and the sum of the sizes of that Σ's terms."""
        sums = [part for part in node.walk() if part.op == "sum"]
        terms = self.terms(sums[0].args[0]) if sums else []
        total = tree.name("total'")
        meaning = _meanings(self.spec)[node.replace(dict.fromkeys(sums, total))]
        results = (sum(terms), sum(map(abs, terms)), 0)
        names = _meanings(self.spec).definitions  # A plain function uses them outside any Σ.
        value, spread, rest = (
            value_of(
                meaning, Values(self.shared | {symbol(total): Fraction(r)}, names, self.smooth), self.smooth
            )
            for r in results
        )
        return value, abs(spread - rest) + abs(rest)


AnyPoint = Point | ArrayPoint


def point_at(spec: Spec, sizes: Sizes, data: Data, theta: Array) -> AnyPoint:
    return ArrayPoint(spec, sizes, data, theta) if spec.arrays else Point(spec, data, theta)


def mean_of(term: Node, rows: slice = slice(None)) -> Callable[[AnyPoint], Any]:
    """(1/m) Σ of a term, over all the examples or some."""
    return lambda point: sum(point.terms(term)[rows]) / point.data.m


def flat(*values: Any) -> Array:
    """Fractions and arrays, as one vector of floats."""
    return np.concatenate([np.asarray(value, float).ravel() for value in values])
