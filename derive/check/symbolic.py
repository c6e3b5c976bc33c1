"""The derivation's own formulas, evaluated exactly on data."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property, lru_cache

import sympy as sp

from derive.calculus.derivation import derivation
from derive.calculus.exact import shortened, value_of
from derive.formula import tree
from derive.formula.spec import Spec, exact
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import YHAT, Node
from numeric.data import Data

Values = dict[sp.Symbol, Fraction]


@lru_cache(maxsize=4096)
def _meaning(spec: Spec, node: Node) -> sp.Expr:
    return to_sympy(spec.valued(node))


class Point:
    """Some data and parameters. With `smooth`, a kink raises `ArithmeticError` as a pole does."""

    def __init__(self, spec: Spec, data: Data, theta: Iterable[float], smooth: bool = False) -> None:
        self.spec, self.data, self.theta, self.smooth = spec, data, list(theta), smooth
        self.shared: Values = dict(
            zip((spec.m, *spec.symbols), map(exact, (data.m, *self.theta)), strict=True)
        )

    def example(self, inputs_from: int, y_from: int) -> Values:
        row = [*(x[inputs_from] for x in self.data.inputs), self.data.y[y_from]]
        values = self.shared | dict(zip(self.spec.columns, map(exact, row), strict=True))
        named = list(derivation(self.spec).definitions.items())[:-1] or [(YHAT, self.spec.model)]
        for label, formula in named:
            values[symbol(label)] = value_of(_meaning(self.spec, formula), values, self.smooth)
        return values

    @cached_property
    def examples(self) -> list[Values]:
        return [self.example(i, i) for i in range(self.data.m)]

    def terms(self, node: Node, examples: list[Values] | None = None) -> list[Fraction]:
        """The value on each example."""
        *_, (label, loss) = (derivation(self.spec).definitions or {tree.ZERO: tree.ZERO}).items()
        meaning = _meaning(self.spec, node.replace({label: loss}))
        return [shortened(value_of(meaning, values, self.smooth)) for values in examples or self.examples]

    def value(self, node: Node) -> tuple[Fraction, Fraction]:
        """A formula with at most one Σ in it, and the sum of the sizes of that Σ's terms."""
        sums = [part for part in node.walk() if part.op == "sum"]
        terms = self.terms(sums[0].args[0]) if sums else []
        total = tree.name("total'")
        meaning = _meaning(self.spec, node.replace(dict.fromkeys(sums, total)))
        results = (sum(terms), sum(map(abs, terms)), 0)
        value, spread, rest = (
            value_of(meaning, self.shared | {symbol(total): Fraction(r)}, self.smooth) for r in results
        )
        return value, abs(spread - rest) + abs(rest)
