"""Checks that two lines are equal, by SymPy's differentiation and never by our rules."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import sympy as sp

from derive.calculus.algebra import is_zero
from derive.calculus.means import Mean, without_means
from derive.calculus.sampling import Sampler
from derive.formula import tree
from derive.formula.program import Program
from derive.formula.symbolic import combine, symbol
from derive.formula.tree import Node
from numeric.errors import CheckError, InputError

Checked = Literal["proved", "at small sizes", "numerically"]

_MAX_UNFOLDED = 400
"""Once unfolding has added this many operations, algebra is given up for numbers."""


def _operations(expr: sp.Expr) -> int:
    """About what `count_ops` gives, in a fraction of its time."""
    return max(len(expr.args) - 1, bool(expr.args)) + sum(map(_operations, expr.args))


def _spelled(node: Node) -> str:
    """For a fault report. It takes any tree, however malformed."""
    head = node.text or node.op
    return f"{head}({', '.join(map(_spelled, node.args))})" if node.args else head


def _derivative(expr: sp.Expr, v: sp.Symbol) -> sp.Expr:
    """Quicker than `diff` on a long sum in which few terms hold v."""
    return sp.Add(*(term.diff(v) for term in sp.Add.make_args(expr) if term.has(v)))


class Checker(ABC):
    @abstractmethod
    def compare(self, before: Node, after: Node) -> Checked | None:
        """How the two lines were found equal, or None if they differ."""

    def check(self, before: Node, after: Node, rule: str) -> Checked:
        checked = self.compare(before, after)
        if checked is None:
            raise CheckError(f"the step '{rule}' is wrong: {_spelled(before)} is not {_spelled(after)}")
        return checked


class Verifier(Checker):
    """For lines about a program, with `count` as the number of examples.

    >>> from derive.formula.parser import parse
    >>> Verifier(Program({})).check(tree.partial(parse("w^2"), parse("w")), parse("2*w"), "power")
    'proved'
    """

    def __init__(self, program: Program, count: str = "m") -> None:
        self.program, self.m = program, symbol(tree.name(count))
        self._meanings: dict[Node, sp.Expr] = {}
        self.formulas = {name: self.meaning(formula) for name, formula in program.definitions.items()}
        self.definitions = {symbol(name): formula for name, formula in self.formulas.items()}
        """Each uses only those before it. The output's derivatives join them as they are needed."""
        self.unknowns: set[sp.Symbol] = set()
        """Names whose values do not matter: lines must agree whatever they are."""

    def copy(self) -> "Verifier":
        """One that goes on by itself from what is known now."""
        other = Verifier(Program({}), self.m.name)
        other.program, other.formulas = self.program, self.formulas
        other.definitions, other.unknowns = dict(self.definitions), set(self.unknowns)
        return other

    def forget(self, name: Node) -> None:
        self.definitions.pop(symbol(name), None)
        self.unknowns.add(symbol(name))

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self.definitions, self.m)

    def _output_slope(self, v: Node) -> sp.Expr:
        """∂L/∂v, for the output L. By the chain rule, the sum of ∂L/∂u·∂u/∂v over each u that uses v."""
        if v == self.program.output:
            return sp.S.One
        name = symbol(tree.slope_name(self.program.output, v))
        if name not in self.definitions and name not in self.unknowns:
            users = self.program.users.get(v, [])
            paths = (self._output_slope(u) * _derivative(self.formulas[u], symbol(v)) for u in users)
            self.definitions[name] = sp.Add(*paths)
        return name

    def _slope(self, expr: sp.Expr, v: Node) -> sp.Expr:
        """Every name but the output is held fixed. A mean's derivative is the mean of the derivatives."""
        if expr.has(Mean):
            means = {mean: sp.Dummy() for mean in expr.atoms(Mean)}
            outer = expr.xreplace(means)
            inner = (outer.diff(u) * Mean(self._slope(mean.args[0], v)) for mean, u in means.items())
            return sp.Add(self._slope(outer, v), *inner).xreplace({u: mean for mean, u in means.items()})
        slope = _derivative(expr, symbol(v))
        if self.program.definitions and v != self.program.output and expr.has(symbol(self.program.output)):
            slope += expr.diff(symbol(self.program.output)) * self._output_slope(v)
        return slope

    def meaning(self, node: Node) -> sp.Expr:
        if node not in self._meanings:
            self._meanings[node] = self._work_out(node)
        return self._meanings[node]

    def _work_out(self, node: Node) -> sp.Expr:
        if node.op == "partial":
            u, v = node.args
            return self._slope(self.formulas[u] if node.text else self.meaning(u), v)
        args = [self.meaning(arg) for arg in node.args]
        return self.m * Mean(args[0]) if node.op == "sum" else combine(node, args)

    def learn(self, v: Node, result: Node) -> None:
        """Takes a result for ∂L/∂v that has passed its check, in place of the longer chain rule."""
        self.definitions[symbol(tree.slope_name(self.program.output, v))] = self.meaning(result)

    def _unfolded(self, gap: sp.Expr) -> Iterator[sp.Expr]:
        """With more and more of the names written out, the latest first. The long sums come last."""
        yield gap
        most = _MAX_UNFOLDED + _operations(gap)
        for with_sums in (False, True):
            for name, formula in reversed(self.definitions.items()):
                is_slope = tree.is_slope_name(name.name)
                if (with_sums or is_slope or not formula.is_Add) and gap.has(name):
                    gap = gap.xreplace({name: formula})
                    if _operations(gap) > most + _operations(formula):
                        return
                    yield gap

    def equal(self, a: sp.Expr, b: sp.Expr) -> Checked | None:
        """How the two were found equal, or None if they differ."""
        gap = a - b
        if any(map(is_zero, self._unfolded(without_means(gap) if gap.has(Mean) else gap))):
            return "proved"
        agree = self._sampler.agree(a, b)
        if agree is None:
            raise InputError(
                "the cost is undefined at every point tried, so its derivation cannot be checked."
            )
        return "numerically" if agree else None

    def compare(self, before: Node, after: Node) -> Checked | None:
        return self.equal(self.meaning(before), self.meaning(after))
