"""The functions of the formula language. Adding one is one entry in `FUNCTIONS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from sympy.codegen.cfunctions import log1p

from derive.formula.special import LogPhi, Select, Softplus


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
    in_exp: Callable[[sp.Expr], sp.Expr] | None = None
    """The function in terms of exp, where SymPy has a name of its own for it."""
    logarithm: Callable[[sp.Expr], sp.Expr | None] | None = None
    """For an expression in this function whose log needs care in floats, that log. For any other, None."""

    @cached_property
    def copies(self) -> int:
        """How often `meaning` holds its most repeated argument."""
        symbols = sp.symbols(list(self.arguments), real=True)
        parts = list(sp.preorder_traversal(self.meaning(*symbols)))
        return max(map(parts.count, symbols))


def _log_cosh(expr: sp.Expr) -> sp.Expr | None:
    """Near 0 it is about u²/2, and far out about |u|."""
    if not isinstance(expr, sp.cosh):
        return None
    u = expr.args[0]
    return Select(1 - u**2, log1p(2 * sp.sinh(u / 2) ** 2), Softplus(2 * u) - u - sp.log(2))


def _log_normal_tail(expr: sp.Expr) -> sp.Expr | None:
    """1 ± erf(u) is 2Φ(±√2·u)."""
    constant, rest = expr.as_coeff_Add()
    scale, function = rest.as_coeff_Mul()
    if not isinstance(function, sp.erf) or constant != abs(scale):
        return None
    return sp.log(2 * constant) + LogPhi(sp.sign(scale) * sp.sqrt(2) * function.args[0])


FUNCTIONS = {
    "exp": Function(sp.exp, "exp(u)*du"),
    "log": Function(sp.log, "1/u*du", domain="u > 0"),
    "sqrt": Function(sp.sqrt, "1/(2*sqrt(u))*du", r"\sqrt{#}", domain="u >= 0"),
    "sin": Function(sp.sin, "cos(u)*du"),
    "cos": Function(sp.cos, "-sin(u)*du"),
    "tanh": Function(sp.tanh, "(1 - tanh(u)^2)*du", in_exp=lambda u: 2 / (1 + sp.exp(-2 * u)) - 1),
    "cosh": Function(
        sp.cosh, "cosh(u)*tanh(u)*du", in_exp=lambda u: (sp.exp(u) + sp.exp(-u)) / 2, logarithm=_log_cosh
    ),
    "atan": Function(sp.atan, "1/(1 + u^2)*du"),
    "erf": Function(sp.erf, "2/sqrt(pi)*exp(-u^2)*du", logarithm=_log_normal_tail),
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
