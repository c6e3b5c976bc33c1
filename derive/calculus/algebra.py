"""The zero test that every check shares, and the way it hides what algebra cannot open."""

from collections import defaultdict
from contextlib import suppress
from fractions import Fraction
from math import prod

import sympy as sp

from derive.calculus.exact import value_of
from derive.formula.special import Select

_MAX_TERMS = 3000
_MAX_KINKS = 6
"""Each doubles or triples the cases."""
_MAX_POWER = 8
"""Up to this n, eⁿᵘ is read as a power of eᵘ."""


class Unknowns:
    """Puts a symbol in place of each function and root, which leaves a quotient of polynomials.

    >>> u, unknowns = sp.Symbol("u"), Unknowns()
    >>> hidden = unknowns.hide(sp.exp(2*u)/(1 + sp.exp(-u)))
    >>> len(hidden.free_symbols), unknowns.reveal(sp.cancel(hidden))
    (1, exp(3*u)/(exp(u) + 1))
    """

    def __init__(self) -> None:
        self.symbols: dict[sp.Expr, sp.Symbol] = {}

    def symbol(self, part: sp.Expr) -> sp.Symbol:
        if part not in self.symbols:
            self.symbols[part] = sp.Dummy()
        return self.symbols[part]

    def hide(self, part: sp.Expr) -> sp.Expr:
        if not part.args:
            return part
        if part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer):
            return part.func(*map(self.hide, part.args))
        if part.is_Pow:  # u^(n + 3/2) is u·u^(n + 1/2).
            whole = part.exp.as_coeff_Add()[0].floor()
            return self.hide(part.base) ** whole * self.symbol(part.base ** (part.exp - whole))
        if isinstance(part, sp.exp):
            n, u = part.args[0].as_content_primitive()
            if u.could_extract_minus_sign():
                n, u = -n, -u
            if n.is_Integer and abs(n) <= _MAX_POWER:
                return self.symbol(sp.exp(u)) ** n
            return self.symbol(sp.exp(abs(n) * u)) ** sp.sign(n)
        if isinstance(part, sp.sinh):  # SymPy's derivative of cosh, which the language writes so.
            return self.hide(sp.cosh(*part.args) * sp.tanh(*part.args))
        return self.symbol(part)

    def reveal(self, expr: sp.Expr) -> sp.Expr:
        return expr.xreplace({symbol: part for part, symbol in self.symbols.items()})


def terms_when_expanded(expr: sp.Expr) -> float:
    """A bound on the number of terms, to ask before multiplying out."""
    if expr.is_Add:
        return sum(map(terms_when_expanded, expr.args))
    if expr.is_Mul:
        return min(1e9, prod(map(terms_when_expanded, expr.args)))
    if expr.is_Pow and expr.exp.is_Integer:
        return min(1e9, terms_when_expanded(expr.base) ** min(abs(int(expr.exp)), 30))
    return 1.0


def _cancels(expr: sp.Expr) -> bool:
    hidden = Unknowns().hide(expr)
    point: dict[sp.Symbol, Fraction] = defaultdict(lambda: Fraction(2 * len(point) + 3))
    with suppress(ArithmeticError):
        if value_of(hidden, point) != 0:
            return False  # One point is enough to refute it, and far quicker than multiplying out.
    top = hidden.as_numer_denom()[0]
    if top.is_number or terms_when_expanded(top) > _MAX_TERMS:
        return top == 0
    return sp.expand(top) == 0


def in_case(expr: sp.Expr, holds: dict[sp.Expr, bool]) -> sp.Expr:
    """With each `Select` on one of these tests replaced by its branch in force."""

    def branch(test: sp.Expr, above: sp.Expr, below: sp.Expr) -> sp.Expr:
        if test not in holds:
            return Select(test, above, below)
        return above if holds[test] else below

    return expr.replace(Select, branch)


def _plain_test(test: sp.Expr, above: sp.Expr, below: sp.Expr) -> sp.Expr:
    """Multiplies out a short test, so that two spellings of it become one."""
    return Select(sp.expand_mul(test) if sp.count_ops(test) < 20 else test, above, below)


def is_zero(expr: sp.Expr) -> bool:
    """True only if algebra shows that `expr` is 0, in every case of its `Select`s.

    >>> u = sp.Symbol("u", real=True)
    >>> is_zero(Select(u, u, 0) * Select(-u, 1, 0)), is_zero(sp.sin(u) - u)
    (True, False)
    """
    if expr == 0:
        return True
    expr = expr.replace(Select, _plain_test)
    if _cancels(expr):
        return True
    tests = sorted({select.args[0] for select in expr.atoms(Select)}, key=sp.count_ops)
    if not tests or len(tests) > _MAX_KINKS:
        return False
    test = tests[0]
    cases = ((True, False), (False, True), (False, False))  # It is positive, negative or 0.
    return all(is_zero(in_case(expr, {test: positive, -test: negative})) for positive, negative in cases)
