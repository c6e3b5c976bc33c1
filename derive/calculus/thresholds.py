"""Solves Jury's conditions for α, in the hyperparameters. Their values only say which signs to assume."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import sympy as sp

from derive.calculus.differentiation import Chain
from derive.calculus.identities import Identities, meaning
from derive.calculus.linear_rule import in_fractions
from derive.calculus.step_matrix import StepMatrix
from derive.formula import tree
from derive.formula.tree import Node


class Threshold(NamedTuple):
    """The α at which a condition reaches 0."""

    condition: Node
    alpha: Chain
    end: Literal["min", "max", ""]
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
            if base.has(*self.values) and own * base not in self.assumed:
                self.assumed.append(own * base)
        return sign

    def solve(self, condition: Node, factor: sp.Expr) -> bool:
        """Whether the factor is c + dαᵏ, with signs and a worst eigenvalue that can be told."""
        alpha, letters = self.step.alpha, self.step.letters
        polynomial = factor.as_poly(alpha)
        if polynomial is None or len(polynomial.terms()) > 2:
            return False
        signs = [self._sign(coefficient) for coefficient in polynomial.coeffs()]
        if 0 in signs or len(set(signs)) == 1:
            return 0 not in signs
        power = sp.factor(-polynomial.TC() / polynomial.LC())
        root = self.step.write.factored(power)
        if polynomial.degree() == 2:
            root = tree.call("sqrt", root)
        elif polynomial.degree() > 2:
            root = tree.power(root, tree.div(tree.ONE, tree.number(polynomial.degree())))
        end: Literal["min", "max", ""] = ""
        if power.has(self.step.eigenvalue):
            slope = self._sign(power.diff(self.step.eigenvalue))
            if slope == 0:
                return False
            end = "min" if slope > 0 else "max"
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
