"""The functions of the formula language. Adding one is one entry in `FUNCTIONS`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

import sympy as sp


class Select(sp.Function):
    """Select(t, a, b) is a where t > 0 and b elsewhere: the one form of every kink and case.

    Its derivative is that of the branch in force, which fixes the subgradient at t = 0.
    SymPy's `Piecewise`, `Abs` and `Max` would each choose their own.
    """

    nargs = 3
    is_real = True

    @classmethod
    def eval(cls, t: sp.Expr, a: sp.Expr, b: sp.Expr) -> sp.Expr | None:
        if a == b:
            return a
        if t.is_number and t.is_comparable:
            return a if t > 0 else b
        return None

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        t, a, b = self.args
        return Select(t, a.diff(symbol), b.diff(symbol))


@dataclass(frozen=True)
class Function:
    meaning: Callable[..., sp.Expr]
    """The function in SymPy's terms. The numeric code is printed from this."""
    derivative: str
    """The rule for the board, in the arguments u, v and their derivatives du, dv."""
    tex: str = ""
    """How to typeset it, with # for the argument; the name and brackets by default."""
    domain: str = ""
    """The condition on u, if it is not defined everywhere."""
    kink: str = ""
    """Which subgradient is used where it has no derivative."""
    arguments: str = "u"
    serial: int = field(default_factory=count().__next__, init=False, repr=False, compare=False)
    """Tells this entry from any other that has had its name."""


FUNCTIONS = {
    "exp": Function(sp.exp, "exp(u)*du"),
    "log": Function(sp.log, "1/u*du", domain="u > 0"),
    "sqrt": Function(sp.sqrt, "1/(2*sqrt(u))*du", r"\sqrt{#}", domain="u >= 0"),
    "sin": Function(sp.sin, "cos(u)*du"),
    "cos": Function(sp.cos, "-sin(u)*du"),
    "tanh": Function(sp.tanh, "(1 - tanh(u)^2)*du"),
    "cosh": Function(sp.cosh, "cosh(u)*tanh(u)*du"),
    "atan": Function(sp.atan, "1/(1 + u^2)*du"),
    "erf": Function(sp.erf, "2/sqrt(pi)*exp(-u^2)*du"),
    "sigmoid": Function(lambda u: 1 / (1 + sp.exp(-u)), "sigmoid(u)*(1 - sigmoid(u))*du"),
    "softplus": Function(lambda u: sp.log(1 + sp.exp(u)), "sigmoid(u)*du"),
    "abs": Function(
        lambda u: Select(u, u, Select(-u, -u, 0)),
        "where(u > 0, 1, where(u < 0, -1, 0))*du",
        r"\left|#\right|",
        kink="abs has the slope sign(u), which is −1 or 1. At 0 it has none, and the subgradient 0 is used.",
    ),
    "relu": Function(
        lambda u: Select(u, u, 0),
        "where(u > 0, 1, 0)*du",
        kink="relu has no derivative at 0; the subgradient 0 is used there.",
    ),
    "max": Function(
        lambda u, v: Select(v - u, v, u),
        "where(v <= u, du, dv)",
        kink="Where the arguments of max tie, the slope of the first is used as the subgradient.",
        arguments="uv",
    ),
    "min": Function(
        lambda u, v: Select(u - v, v, u),
        "where(u <= v, du, dv)",
        kink="Where the arguments of min tie, the slope of the first is used as the subgradient.",
        arguments="uv",
    ),
    # A condition c means a number that is positive exactly where it holds.
    "where": Function(
        Select,
        "where(c != 0, du, dv)",
        kink="On the border between two cases, the slope of the case in force is used as the subgradient.",
        arguments="cuv",
    ),
}


def edition() -> tuple[tuple[str, int], ...]:
    """Changes whenever an entry is added or defined again, so that what is cached can depend on it."""
    return tuple((name, function.serial) for name, function in FUNCTIONS.items())
