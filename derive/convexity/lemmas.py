"""All that the prover knows about particular functions. The rest comes from their SymPy meaning."""

from collections.abc import Callable

import sympy as sp
from mpmath import libmp

from derive.convexity.intervals import EXP, LOG, PI, REALS, Interval, between, increasing, periodic, point

_COSH = increasing(libmp.mpf_cosh, point(1) | between(1, REALS.hi))

RANGES: dict[type, Callable[[Interval], Interval]] = {
    sp.exp: EXP,
    sp.log: LOG,
    sp.sin: periodic(libmp.mpi_sin),
    sp.cos: periodic(libmp.mpi_cos),
    sp.sinh: increasing(libmp.mpf_sinh, REALS),
    sp.cosh: lambda u: _COSH(abs(u)),
    sp.tanh: increasing(libmp.mpf_tanh, between(-1, 1)),
    sp.atan: increasing(libmp.mpf_atan, between(-PI.hi / 2, PI.hi / 2)),
    sp.erf: increasing(libmp.mpf_erf, between(-1, 1)),
}
"""The values that each takes on an interval. Each is smooth wherever it is defined."""

NEEDS_POSITIVE = (sp.log,)
"""Those of `RANGES` that are defined only above 0."""

INVERSES = {sp.exp: sp.log}
"""For finding where a kink such as that of |eᶻ − y| lies."""

EXPONENTIALS = (sp.sinh, sp.cosh, sp.tanh)
"""Written out in exp before factoring."""

U = sp.Symbol("_u", real=True)
KNOWN_CURVES: dict[sp.Expr, tuple[int, str]] = {
    sp.log(1 + sp.erf(U)): (-1, "the normal distribution function is log-concave"),
    sp.log(1 - sp.erf(U)): (-1, "the tail of the normal distribution is log-concave"),
}
"""Convex (1) or concave (−1) functions whose second derivative does not show it by algebra."""

BEYOND_ALGEBRA = (sp.erf,)
"""Where one of these appears, the curves above are looked for before any derivative is taken."""

ENVELOPES = {"max": (1, "the larger of convex functions"), "min": (-1, "the smaller of concave functions")}
"""Functions of several arguments that keep one curvature."""

LOGARITHM, EXPONENTIAL, ROOT, CASES = "log", "exp", "sqrt", "where"
"""The names in the rules for log-sum-exp, norms and cases."""
