"""Chains of plain algebra about an update rule: how their lines are written, and how they are checked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Context

import sympy as sp

from derive.calculus.differentiation import Chain, Line
from derive.calculus.verify import Checked, Checker
from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.symbolic import combine, from_sympy
from derive.formula.tree import Node

_MOST_PLACES = 12
"""A fraction that needs more decimal places stays a fraction."""


def meaning(node: Node) -> sp.Expr:
    """As `to_sympy`, with determinants and the least of several positive numbers."""
    if is_call(node, "det"):
        table = sp.Matrix([[meaning(entry) for entry in row.args] for row in node.args[0].args]).to_DM()
        return table.domain.to_sympy(table.det())
    args = [meaning(arg) for arg in node.args]
    if is_call(node, "min"):  # SymPy compares 2/λ with 3/λ only once their common factor is out.
        ratios = [sp.cancel(arg / args[0]) for arg in args]
        return args[0] * min(ratios) if all(ratio.is_number for ratio in ratios) else sp.Min(*args)
    return sp.sqrt(args[0]) if is_call(node, "sqrt") else combine(node, args)


@dataclass(frozen=True)
class Identities(Checker):
    """Lines must agree once the `given` names are put in. With an `equation`, a bare name is its unknown."""

    given: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)
    equation: sp.Expr | None = None

    def compare(self, before: Node, after: Node) -> Checked | None:
        if self.equation is not None and before.op == "name":
            gap = self.equation.xreplace({meaning(before): meaning(after)})
        else:
            gap = meaning(before) - meaning(after)
        gap = gap.xreplace(self.given)
        gap = gap.replace(sp.Abs, lambda u: sp.Abs(sp.factor(u)))
        return "proved" if sp.cancel(gap) == 0 or sp.simplify(gap) == 0 else None

    def chain(self, left: Node, start: Node, lines: Iterable[Line]) -> Chain:
        """Without the lines that change nothing."""
        kept: list[Line] = []
        for rule, line in lines:
            if not kept or _flat(line) != _flat(kept[-1][1]):
                kept.append((rule, _flat(line)))
        return Chain(left, start, kept, self)


def _flat(node: Node) -> Node:
    """a(bc) is abc."""
    node = node.map(_flat)
    if node.op != "mul":
        return node
    return tree.mul(*(part for arg in node.args for part in (arg.args if arg.op == "mul" else [arg])))


def _decimal(number: sp.Expr) -> Node | None:
    if not number.is_Rational or number < 0 or 10**_MOST_PLACES % number.q:
        return None
    digits = Context(prec=len(str(number.p)) + _MOST_PLACES)
    return Node("number", text=f"{digits.divide(number.p, number.q):f}")


def negated(node: Node) -> Node:
    return node.args[0] if node.op == "neg" else tree.neg(node)


def _sum(terms: Iterable[Node]) -> Node:
    return tree.add(*(part for term in terms for part in (term.args if term.op == "add" else [term])))


def times(coefficient: Node, factor: Node) -> Node:
    """With any minus sign in front, and no factor of 1."""
    if coefficient.op == "neg":
        return negated(times(coefficient.args[0], factor))
    if factor.op == "neg":
        return negated(times(coefficient, factor.args[0]))
    return _flat(tree.mul(*(part for part in (coefficient, factor) if part != tree.ONE)))


@dataclass(frozen=True)
class Forms:
    """Writes as a textbook does: 2(1 + β) − αλ, where SymPy has −αλ + 2β + 2."""

    order: Sequence[str]
    variables: Sequence[sp.Symbol]
    """Terms with the same powers of these are collected."""

    def plain(self, expr: sp.Expr) -> Node:
        """As it stands, with each sum in rising degree."""
        return from_sympy(expr, self.order, self._known)

    def _known(self, part: sp.Expr) -> Node | None:
        if part.is_Add:
            return _sum(map(self.plain, self._rising(part.args)))
        scale, rest = part.as_coeff_Mul()
        if scale < 0:
            return tree.neg(self.plain(-part))
        decimal = _decimal(scale)
        if decimal is None or scale.is_Integer:
            return None
        top, bottom = map(self.plain, sp.fraction(rest))
        return times(decimal, top) if bottom == tree.ONE else tree.div(times(decimal, top), bottom)

    def _rising(self, terms: Iterable[sp.Expr]) -> list[sp.Expr]:
        def rank(term: sp.Expr) -> tuple[bool, float, str]:
            powers = term.as_powers_dict().items()
            degree = sum(float(k) for base, k in powers if base.free_symbols and k.is_number)
            return term.has(*self.variables), degree, str(term.as_coeff_Mul()[1])

        return sorted(terms, key=rank)

    def _leads_with_minus(self, expr: sp.Expr) -> bool:
        return bool(self._rising(sp.Add.make_args(expr))[0].as_coeff_Mul()[0] < 0)

    def collected(self, expr: sp.Expr) -> Node:
        """A sum, with a factored coefficient for each product of the variables."""
        groups: dict[sp.Expr, sp.Expr] = {}
        for term in sp.Add.make_args(sp.expand(expr)):
            coefficient, product = term.as_independent(*self.variables, as_Add=False)
            groups[product] = groups.get(product, sp.S.Zero) + coefficient
        if list(groups) == [1]:
            return self.plain(groups[sp.S.One])
        return _sum(self.factored(groups[product] * product) for product in self._rising(groups))

    def factored(self, expr: sp.Expr) -> Node:
        """A product, with each bracket starting with a plus."""
        if expr.is_number:
            return self.plain(expr)
        scale, rest = sp.factor(expr).as_coeff_Mul()
        sides: tuple[list[Node], list[Node]] = ([], [])
        for factor in sorted(sp.Mul.make_args(rest), key=self._place):
            base, exponent = factor.as_base_exp()
            if base.is_Add and exponent.is_Integer:
                if self._leads_with_minus(base):
                    base, scale = -base, scale * (-1) ** exponent
                node = self.collected(base)
                node = node if abs(exponent) == 1 else tree.power(node, self.plain(abs(exponent)))
            else:
                node = self.plain(1 / factor if exponent.is_negative else factor)
            sides[1 if exponent.is_negative else 0].append(node)
        top, bottom = sides
        if _decimal(abs(scale)) is None:
            scale, bottom = scale.numerator, [tree.number(scale.denominator), *bottom]
        product = times(self.plain(sp.S(abs(scale))), tree.mul(*top))
        node = tree.div(product, tree.mul(*bottom)) if bottom else product
        return tree.neg(node) if scale < 0 else node

    def _place(self, factor: sp.Expr) -> tuple[bool, int, str]:
        """Brackets of hyperparameters go first, and other brackets last."""
        base = factor.as_base_exp()[0]
        if base.is_Add:
            return base.has(*self.variables), -1, str(base)
        name = str(base)
        return False, self.order.index(name) if name in self.order else -2, name

    def short(self, expr: sp.Expr) -> Node:
        """Factored or collected, whichever has fewer symbols."""
        forms = [self.factored(expr)]
        if sp.denom(sp.together(expr)).is_number:
            forms.insert(0, self.collected(expr))
        return min(forms, key=Node.size)

    def signed(self, expr: sp.Expr) -> Node:
        """For a term of a sum: −(1 − β), where `short` gives −1 + β."""
        if self._leads_with_minus(sp.expand(sp.numer(sp.together(expr)))):
            return negated(self.short(-expr))
        return self.short(expr)

    def combination(self, pairs: Iterable[tuple[sp.Expr, Node]]) -> Node:
        """The sum of each coefficient times its node."""
        terms = []
        for coefficient, node in pairs:
            if sp.cancel(coefficient) != 0:
                terms.append(
                    self.short(coefficient) if node == tree.ONE else times(self.signed(coefficient), node)
                )
        return _sum(terms)
