"""Checks lines about the whole cost, with second derivatives, bars, matrices and equations in them."""

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from operator import add, mul

import sympy as sp

from derive.calculus.means import Mean
from derive.calculus.verify import Checked, Verifier
from derive.formula import tree
from derive.formula.program import Program
from derive.formula.special import Select
from derive.formula.symbolic import symbol
from derive.formula.tree import Node
from numeric.errors import CheckError


def _along(expr: sp.Expr, rates: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """How fast it changes, when these names do so at these rates."""
    t = sp.Dummy(real=True)  # One derivative in t is much quicker than one in each name.
    return expr.xreplace({u: u + t * rate for u, rate in rates.items()}).diff(t).xreplace({t: sp.S.Zero})


def _as_sum(test: sp.Expr, above: sp.Expr, below: sp.Expr) -> sp.Expr:
    """With the cases' values outside, where they can leave a mean."""
    return above * Select(test, 1, 0) + below * (1 - Select(test, 1, 0))


class Given(Verifier):
    """Every named quantity follows the variables that it rests on.

    `stands_for` says what a part of a line means, as J means the cost. Each of the `zeros` is a linear
    formula that is taken to be 0, with the unknown that this fixes. In a derivative along one of the
    `directions`, each variable moves at the rate given.

    >>> from derive.formula.parser import parse
    >>> given = Given(Program({}), "m", {}, zeros=[(parse("2*b - w"), parse("b"))])
    >>> given.compare(parse("b"), parse("w/2")), given.compare(parse("b"), parse("w"))
    ('proved', None)
    """

    def __init__(
        self,
        program: Program,
        count: str,
        stands_for: Mapping[Node, Node],
        zeros: Sequence[tuple[Node, Node]] = (),
        directions: Mapping[Node, Mapping[Node, Node]] | None = None,
    ) -> None:
        self.stands_for, self.zeros, self.directions = stands_for, zeros, directions or {}
        super().__init__(program, count)

    def _slope(self, expr: sp.Expr, v: Node) -> sp.Expr:
        if expr.has(Mean):
            return super()._slope(expr, v)
        return _along(expr, {u: self._rate(u, v) for u in expr.free_symbols})

    def _rate(self, u: sp.Symbol, v: Node) -> sp.Expr:
        """How fast the name u changes with v. The output's derivatives are those that were learnt."""
        moving = self.directions.get(v, {v: tree.ONE})
        pace = {symbol(p): self.meaning(rate) for p, rate in moving.items()}
        if self.program.definitions and u == symbol(self.program.output):
            users = dict.fromkeys(user for p in moving for user in self.program.users.get(p, []))
            return sp.Add(*(self._output_slope(user) * _along(self.formulas[user], pace) for user in users))
        if u in self.definitions:
            return self._slope(self.definitions[u], v)
        return pace.get(u, sp.S.Zero)

    def _work_out(self, node: Node) -> sp.Expr:
        if node in self.stands_for:
            return self.meaning(self.stands_for[node])
        if node.op == "partial":
            return reduce(self._slope, node.args[1:], self.meaning(node.args[0]))
        if node.op == "matrix":
            return sp.ImmutableMatrix([[self.meaning(entry) for entry in row.args] for row in node.args])
        args = [self.meaning(arg) for arg in node.args]
        if any(arg.is_Matrix for arg in args):
            found = self._of_matrices(node, args)
            return found[0] if found.is_Matrix and found.shape == (1, 1) else found
        return Mean(args[0]) if node.op == "mean" else super()._work_out(node)

    def _of_matrices(self, node: Node, args: list[sp.Expr]) -> sp.Expr:
        match node.op, node.text:
            case "add", _:
                return reduce(add, args)
            case "mul", _:
                return reduce(mul, args)
            case "neg", _:
                return -args[0]
            case "transpose", _:
                return args[0].T
            case "sum", _:
                return self.m * args[0].applyfunc(Mean)
            case "call", "det":
                return args[0].det(method="berkowitz")  # This method never divides.
        raise CheckError(f"{node.text or node.op} has no meaning for a matrix")

    def _in_data(self, expr: sp.Expr) -> sp.Expr:
        """With no named quantities, which would hide the unknowns, and with each unknown outside its mean."""
        for name, formula in reversed(self.definitions.items()):
            expr = expr.xreplace({name: formula})
        return expr.replace(Select, _as_sum).replace(Mean, lambda term: Mean(sp.expand(term)))

    @cached_property
    def _solutions(self) -> list[dict[sp.Symbol, sp.Expr]]:
        """To be put in one after another."""
        found: list[dict[sp.Symbol, sp.Expr]] = []
        for formula, name in self.zeros:
            zero, unknown = (
                reduce(sp.Expr.xreplace, found, self._in_data(self.meaning(formula))),
                symbol(name),
            )
            factor = zero.diff(unknown)
            if factor == 0 or factor.has(unknown):
                raise CheckError(f"{zero} = 0 does not fix {unknown}")
            found.append({unknown: -zero.xreplace({unknown: sp.S.Zero}) / factor})
        return found

    def equal(self, a: sp.Expr, b: sp.Expr) -> Checked | None:
        if a.is_Matrix or b.is_Matrix:
            if getattr(a, "shape", ()) != getattr(b, "shape", ()):
                return None
            checks = set(map(self.equal, a, b))
            return next(worst for worst in (None, "numerically", "proved") if worst in checks)
        if self.zeros:
            a, b = (reduce(sp.Expr.xreplace, self._solutions, self._in_data(side)) for side in (a, b))
            if sp.cancel(a - b) == 0:  # Fractions within fractions are too much for `is_zero`.
                return "proved"
        return super().equal(a, b)
