"""Solves Jury's conditions for α, in the hyperparameters. Their values only say which signs to assume."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

import sympy as sp

from derive.calculus.differentiation import Chain
from derive.calculus.identities import Identities, meaning
from derive.calculus.linear_rule import in_fractions
from derive.calculus.step_matrix import StepMatrix
from derive.formula import tree
from derive.formula.tree import Node

End = Literal["min", "max", ""]


class Threshold(NamedTuple):
    """The α at which a condition reaches 0."""

    condition: Node
    alpha: Chain
    end: End
    """The eigenvalue at which it is least, or none if it does not depend on the eigenvalue."""
    least: Node


@dataclass
class Thresholds:
    """For conditions that are positive for small α, at these values of the hyperparameters."""

    step: StepMatrix
    values: Mapping[sp.Symbol, sp.Expr]
    found: list[Threshold] = field(default_factory=list)
    assumed: list[sp.Expr] = field(default_factory=list)
    """Each is positive."""
    is_complete: bool = True
    """Whether the least of those found is the bound, wherever what is assumed holds."""

    def assumptions(self) -> list[Node]:
        """Those that only bound one hyperparameter become its range."""
        ranges: dict[sp.Symbol, sp.Interval] = {}
        others = []
        for expr in self.assumed:
            name, *more = expr.free_symbols
            slope = expr.diff(name)
            if more or not slope.is_number:
                others.append(tree.compare(self.step.write.collected(expr), ">", tree.ZERO))
                continue
            edge = -expr.subs(name, 0) / slope
            side = sp.Interval.open(edge, sp.oo) if slope > 0 else sp.Interval.open(-sp.oo, edge)
            ranges[name] = ranges.get(name, side) & side
        return [*(self._range(name, interval) for name, interval in ranges.items()), *others]

    def _range(self, name: sp.Symbol, interval: sp.Interval) -> Node:
        write = self.step.write.plain
        if interval.end == sp.oo:
            return tree.compare(write(name), ">", write(interval.start))
        below = tree.compare(write(name), "<", write(interval.end))
        return below if interval.start == -sp.oo else tree.compare(write(interval.start), "<", below)

    def _sign(self, expr: sp.Expr) -> int:
        """The sign that it has for every λ > 0, which is then assumed. It is 0 if there is no one sign."""
        sign, eigenvalue = 1, self.step.eigenvalue
        for factor in sp.Mul.make_args(sp.factor(expr)):
            base, exponent = factor.as_base_exp() if factor.as_base_exp()[1].is_Integer else (factor, 1)
            polynomial = in_fractions(base.xreplace(self.values)).as_poly(eigenvalue)
            signs = set() if polynomial is None else set(map(sp.sign, polynomial.coeffs()))
            if signs not in ({1}, {-1}):
                return 0
            own = int(signs.pop())
            sign *= own ** abs(int(exponent))
            is_news = base.has(*self.values) and not (own * base).is_positive
            if is_news and own * base not in self.assumed:
                self.assumed.append(own * base)
        return sign

    def _root(self, polynomial: sp.Poly, signs: list[int]) -> Node | None:
        """The only positive one, of c + dαᵏ or of a quadratic whose ends differ in sign."""
        write, degree = self.step.write, polynomial.degree()
        if len(signs) == 2:
            power = write.factored(-polynomial.TC() / polynomial.LC())
            if degree == 1:
                return power
            return (
                tree.call("sqrt", power)
                if degree == 2
                else tree.power(power, tree.number(Fraction(1, degree)))
            )
        if degree != 2 or signs[0] == signs[-1]:
            return None
        a, b, c = (signs[0] * coefficient for coefficient in polynomial.all_coeffs())
        top = tree.add(tree.call("sqrt", write.short((b / 2) ** 2 - a * c)), write.signed(-b / 2))
        return top if a == 1 else tree.div(top, write.factored(a))

    def _tightest_end(self, polynomial: sp.Poly) -> End | None:
        """If the polynomial, scaled to start at 1, falls as λ grows, then its first root falls too."""
        slopes = (sp.cancel((a / polynomial.TC()).diff(self.step.eigenvalue)) for a in polynomial.coeffs())
        signs = {self._sign(slope) for slope in slopes if slope != 0}
        if not signs:
            return ""
        if signs == {-1}:
            return "max"
        return "min" if signs == {1} else None

    def solve(self, condition: Node, factor: sp.Expr) -> bool:
        """Whether it can be told where this factor is first 0, if it ever is."""
        letters, polynomial = self.step.letters, factor.as_poly(self.step.alpha)
        if polynomial is None:
            return False
        signs = [self._sign(coefficient) for coefficient in polynomial.coeffs()]
        if 0 in signs:
            return False
        if len(set(signs)) == 1:
            return True
        root, end = self._root(polynomial, signs), self._tightest_end(polynomial)
        if root is None or end is None:
            return False
        least = root.substitute({letters.eigenvalue(): letters.eigenvalue(end)})
        if all(least != other.least for other in self.found):
            chain = Identities(equation=factor).chain(letters.alpha, letters.alpha, [("solve", root)])
            self.found.append(Threshold(condition, chain, end, least))
        return True


def thresholds(
    step: StepMatrix, conditions: Sequence[Chain], values: Mapping[sp.Symbol, sp.Expr]
) -> Thresholds:
    """A condition stays positive until one of its factors is 0."""
    solved = Thresholds(step, values)
    for condition in conditions:
        for factor in sp.Mul.make_args(sp.factor(meaning(condition.result))):
            base, exponent = factor.as_base_exp()
            if not solved.solve(condition.left, base if exponent.is_Integer else factor):
                solved.is_complete = False
    return solved
