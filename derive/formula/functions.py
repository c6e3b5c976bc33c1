"""The functions of the formula language. Adding one is one entry in `FUNCTIONS`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

import sympy as sp
from mpmath import libmp
from sympy.codegen.cfunctions import log1p

from derive.formula.arrays import ARRAY_FUNCTIONS
from derive.formula.special import LogPhi, Select, Softplus


class Graph(NamedTuple):
    """What interval arithmetic needs to know of a function that is smooth wherever it is defined."""

    shape: Literal["increasing", "even", "periodic"]
    """An even one increases from 0 on. Both do so strictly, and are exact in mpmath at 0."""
    routine: Callable[..., Any]
    """From `mpmath.libmp`: on intervals for a periodic function, and else on numbers."""
    lowest: Fraction | float = -math.inf
    highest: Fraction | float = math.inf
    """Bounds on its values. Only a periodic function, or an even one at 0, reaches them."""
    needs_positive: bool = False


class Lemma(NamedTuple):
    """A function of one variable whose second derivative does not show its curvature by algebra."""

    curve: Callable[[sp.Expr], sp.Expr]
    sign: int
    """1 if it is convex, −1 if it is concave."""
    reason: str


@dataclass(frozen=True)
class Function:
    """Only the first two fields are needed.

    >>> Function(lambda u: u / (1 + u**2), "(1 - u^2)/(1 + u^2)^2*du").template
    ((_u,), _u/(_u**2 + 1))
    """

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
    graph: Graph | None = None
    """For one of SymPy's own functions. Without it, the prover reads the function in exp and log."""
    in_graphs: Callable[[sp.Expr], sp.Expr] | None = None
    """The function in terms of those with a `graph`, for the prover, where exp and log will not do."""
    inverse: Callable[[sp.Expr], sp.Expr] | None = None
    """For finding where a kink such as that of |eᶻ − y| lies."""
    lemmas: tuple[Lemma, ...] = ()
    envelope: int = 0
    """1 if it is the largest of its arguments, and so keeps convexity; −1 if it is the smallest."""
    tex_name: str = ""
    """The TeX command that stands before the brackets, if there is one."""
    javascript: str = ""
    """What to call in JavaScript, if `Math` lacks it."""

    @cached_property
    def template(self) -> tuple[tuple[sp.Symbol, ...], sp.Expr]:
        """Symbols for the arguments, and the meaning in them."""
        symbols = tuple(sp.Symbol(f"_{letter}", real=True) for letter in self.arguments)
        return symbols, self.meaning(*symbols)

    @cached_property
    def copies(self) -> int:
        """How often `meaning` holds its most repeated argument."""
        symbols, meaning = self.template
        return max(map(meaning.count, symbols))


def entry_for(expr: sp.Expr) -> Function | None:
    """The entry whose meaning is the SymPy function at the top of `expr`."""
    for function in FUNCTIONS.values():
        if function.meaning is type(expr):
            return function
    return None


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


def _asin_by_atan(u: sp.Expr) -> sp.Expr:
    return sp.atan(u / sp.sqrt(1 - u**2))


EXP_GRAPH = Graph("increasing", libmp.mpf_exp, lowest=Fraction(0))
LOG_GRAPH = Graph("increasing", libmp.mpf_log, needs_positive=True)
"""These two have names because powers are worked out through them."""

_ONE = Fraction(1)
_ABOVE_HALF_PI = Fraction(math.nextafter(math.pi / 2, math.inf))

FUNCTIONS = {
    "exp": Function(sp.exp, "exp(u)*du", graph=EXP_GRAPH, inverse=sp.log, tex_name=r"\exp"),
    "log": Function(sp.log, "1/u*du", domain="u > 0", graph=LOG_GRAPH, tex_name=r"\log"),
    "sqrt": Function(sp.sqrt, "1/(2*sqrt(u))*du", r"\sqrt{#}", domain="u >= 0"),
    "sin": Function(
        sp.sin, "cos(u)*du", graph=Graph("periodic", libmp.mpi_sin, -_ONE, _ONE), tex_name=r"\sin"
    ),
    "cos": Function(
        sp.cos, "-sin(u)*du", graph=Graph("periodic", libmp.mpi_cos, -_ONE, _ONE), tex_name=r"\cos"
    ),
    "tanh": Function(
        sp.tanh,
        "(1 - tanh(u)^2)*du",
        in_exp=lambda u: 2 / (1 + sp.exp(-2 * u)) - 1,
        graph=Graph("increasing", libmp.mpf_tanh, -_ONE, _ONE),
        tex_name=r"\tanh",
    ),
    "cosh": Function(
        sp.cosh,
        "cosh(u)*tanh(u)*du",
        in_exp=lambda u: (sp.exp(u) + sp.exp(-u)) / 2,
        logarithm=_log_cosh,
        graph=Graph("even", libmp.mpf_cosh, lowest=_ONE),
        tex_name=r"\cosh",
    ),
    "atan": Function(
        sp.atan,
        "1/(1 + u^2)*du",
        graph=Graph("increasing", libmp.mpf_atan, -_ABOVE_HALF_PI, _ABOVE_HALF_PI),
        tex_name=r"\arctan",
    ),
    "tan": Function(
        sp.tan,
        "(1 + tan(u)^2)*du",
        domain="cos(u) != 0",
        in_graphs=lambda u: sp.sin(u) / sp.cos(u),
        tex_name=r"\tan",
    ),
    "asin": Function(
        sp.asin, "1/sqrt(1 - u^2)*du", domain="u^2 <= 1", in_graphs=_asin_by_atan, tex_name=r"\arcsin"
    ),
    "acos": Function(
        sp.acos,
        "-1/sqrt(1 - u^2)*du",
        domain="u^2 <= 1",
        in_graphs=lambda u: sp.pi / 2 - _asin_by_atan(u),
        tex_name=r"\arccos",
    ),
    "sinh": Function(
        sp.sinh,
        "cosh(u)*du",
        in_exp=lambda u: (sp.exp(u) - sp.exp(-u)) / 2,
        graph=Graph("increasing", libmp.mpf_sinh),
        inverse=sp.asinh,
        tex_name=r"\sinh",
    ),
    "asinh": Function(
        sp.asinh, "1/sqrt(1 + u^2)*du", graph=Graph("increasing", libmp.mpf_asinh), inverse=sp.sinh
    ),
    "acosh": Function(sp.acosh, "1/(sqrt(u - 1)*sqrt(u + 1))*du", domain="u >= 1"),
    "atanh": Function(sp.atanh, "1/(1 - u^2)*du", domain="u^2 < 1"),
    "log2": Function(
        lambda u: sp.log(u) / sp.log(2), "1/(u*log(2))*du", domain="u > 0", tex_name=r"\log_{2}"
    ),
    "log10": Function(
        lambda u: sp.log(u) / sp.log(10), "1/(u*log(10))*du", domain="u > 0", tex_name=r"\log_{10}"
    ),
    "erf": Function(
        sp.erf,
        "2/sqrt(pi)*exp(-u^2)*du",
        logarithm=_log_normal_tail,
        graph=Graph("increasing", libmp.mpf_erf, -_ONE, _ONE),
        lemmas=(
            Lemma(lambda u: sp.log(1 + sp.erf(u)), -1, "the normal distribution function is log-concave"),
            Lemma(lambda u: sp.log(1 - sp.erf(u)), -1, "the tail of the normal distribution is log-concave"),
        ),
        javascript="special.erf",
    ),
    "sigmoid": Function(lambda u: 1 / (1 + sp.exp(-u)), "sigmoid(u)*(1 - sigmoid(u))*du", tex_name=r"\sigma"),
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
        envelope=1,
        tex_name=r"\max",
    ),
    "min": Function(
        lambda u, v: Select(u - v, v, u),
        "where(u <= v, du, dv)",
        kink="Where the arguments of min tie, the slope of the first is used as the subgradient.",
        arguments="uv",
        envelope=-1,
        tex_name=r"\min",
    ),
    # A condition c means a number that is positive exactly where it holds.
    "where": Function(
        Select,
        "where(c != 0, du, dv)",
        kink="On the border between two cases, the slope of the case in force is used as the subgradient.",
        arguments="cuv",
    ),
}

RESERVED = [
    "exp",
    "log",
    "sqrt",
    "sin",
    "cos",
    "tanh",
    "cosh",
    "atan",
    "erf",
    "sigmoid",
    "softplus",
    "abs",
    "relu",
    "max",
    "min",
    "where",
]
"""These are functions wherever they stand. Any other name is one only before a bracket."""

SHORTHANDS = {
    "dot": "u @ v",
    "transpose": "u^T",
    "pow": "u^v",
    "square": "u^2",
    "log1p": "log(1 + u)",
    "expm1": "exp(u) - 1",
    "sign": "where(u > 0, 1, where(u < 0, -1, 0))",
}
"""Functions that are read as the formula that they stand for."""

NORMALISERS = {"factorial": 1, "Gamma": 1, "binomial": 2}
"""With the number of arguments of each. Only a likelihood has them, as positive factors to drop."""

IN_LIKELIHOODS = {name: name for name in (*NORMALISERS, "prod")} | {"gamma": "Gamma", "Γ": "Gamma"}
IN_LIKELIHOODS |= dict.fromkeys(("binom", "dbinom", "tbinom", "comb", "choose"), "binomial")
"""Our name for each word that is a function there, before a bracket. prod multiplies a vector's entries."""

_OTHER_NAMES = {"ln": "log", "maximum": "max", "minimum": "min", "fabs": "abs", "absolute": "abs"}
_OTHER_NAMES |= {"σ": "sigmoid", "expit": "sigmoid", "logistic": "sigmoid"}
_OTHER_NAMES |= {"matmul": "dot", "power": "pow", "sgn": "sign"}
_OTHER_NAMES |= {f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}


def function_named(word: str) -> str | None:
    """Our name for the function that people call `word`, if there is one.

    >>> function_named("ln"), function_named("ReLU"), function_named("g")
    ('log', 'relu', None)
    """
    if word in FUNCTIONS:
        return word
    name = word.lower() if word.isascii() else word  # Σ is not σ.
    name = _OTHER_NAMES.get(name, name)
    return name if name in FUNCTIONS or name in ARRAY_FUNCTIONS or name in SHORTHANDS else None
