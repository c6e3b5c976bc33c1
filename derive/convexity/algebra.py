"""SymPy's algebra, held to a budget of work so that the answer never depends on a clock."""

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from derive.convexity.ranges import enclose

_MAX_DIFFERENTIATED = 400
"""SymPy takes about a second over a larger expression."""
_MAX_POWER_BITS = 20_000


class TooHard(Exception):
    """One step is too large to try. Another rule may still succeed."""


class OutOfBudget(Exception):
    """The whole budget is used up."""


class Budget:
    """A unit is about the work of one interval operation. Other steps are charged in rough proportion."""

    def __init__(self, work: int) -> None:
        self.left = work
        self.factored: dict[sp.Expr, list[tuple[sp.Expr, int]]] = {}
        """What is paid for already. A cache shared between runs would let one change another."""

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise OutOfBudget


def size(expr: sp.Expr) -> int:
    return 1 + sum(map(size, expr.args))


def derivative(expr: sp.Expr, u: sp.Symbol, budget: Budget) -> sp.Expr:
    length = size(expr)
    if length > _MAX_DIFFERENTIATED:
        raise TooHard
    budget.spend(10 * length)
    result = expr.diff(u)
    budget.spend(3 * size(result))
    return result


def _require_small_power(exponent: sp.Expr, bits_in_base: int) -> None:
    for term in sp.Add.make_args(exponent):
        coefficient, _ = term.as_independent(*term.free_symbols, as_Add=False)
        if abs(enclose(coefficient, {})).hi > _MAX_POWER_BITS // bits_in_base:
            raise TooHard


def substitute(expr: sp.Expr, u: sp.Symbol, value: sp.Expr) -> sp.Expr:
    """`expr` with `value` for u. SymPy works out a power such as 3^(10^12) at once, so that is refused."""
    if expr == u:
        return value
    if not expr.has(u):
        return expr
    args = [substitute(arg, u, value) for arg in expr.args]
    if expr.is_Pow:
        base, exponent = args
        bits = [max(abs(n.p), n.q).bit_length() for n in base.atoms(sp.Rational)]
        _require_small_power(exponent, max(bits, default=1))
    elif isinstance(expr, sp.exp | HyperbolicFunction):
        _require_small_power(args[0], 1)
    return expr.func(*args)
