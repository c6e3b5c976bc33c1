"""Functions that SymPy lacks. Each carries its own value and its spelling in NumPy and JavaScript."""

import mpmath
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


class Stable(sp.Function):
    """A function whose plain formula would overflow or cancel. In a spelling, {} is its argument."""

    is_real = True
    numpy: str
    javascript: str

    @staticmethod
    def precisely(u: mpmath.mpf) -> mpmath.mpf:
        raise NotImplementedError


class Softplus(Stable):
    """log(1 + eᵘ)"""

    is_positive = True
    numpy, javascript = "numpy.logaddexp(0, {})", "special.softplus({})"

    @staticmethod
    def precisely(u: mpmath.mpf) -> mpmath.mpf:
        return mpmath.log1p(mpmath.exp(u))


class Sigmoid(Stable):
    """1/(1 + e⁻ᵘ)"""

    is_positive = True
    numpy, javascript = "numpy.exp(-numpy.logaddexp(0, -({})))", "special.sigmoid({})"

    @staticmethod
    def precisely(u: mpmath.mpf) -> mpmath.mpf:
        return 1 / (1 + mpmath.exp(-u))


class LogPhi(Stable):
    """The logarithm of the normal distribution function Φ."""

    is_negative = True
    numpy, javascript = "scipy.special.log_ndtr({})", "special.logphi({})"

    @staticmethod
    def precisely(u: mpmath.mpf) -> mpmath.mpf:
        return mpmath.log(mpmath.ncdf(u))
