"""Evaluates expressions in rationals. Only a function such as exp is rounded, to 60 digits."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from fractions import Fraction
from math import prod

import mpmath
import sympy as sp

from derive.calculus.means import Mean
from derive.formula.special import Select, Stable

_BITS = 200
_LARGEST = 20_000
"""A number of more bits than this counts as an overflow, and its reciprocal as 0."""


class OnKink(ArithmeticError):
    """The point lies on the border between two cases."""


class Values(dict[sp.Symbol, Fraction]):
    """The values on one example. A name that has a definition is worked out when it is first asked for."""

    def __init__(
        self,
        known: Mapping[sp.Symbol, Fraction],
        definitions: Mapping[sp.Symbol, sp.Expr],
        smooth: bool = False,
    ) -> None:
        super().__init__(known)
        self.definitions, self.smooth = definitions, smooth
        self.examples: list[Values] = []
        """Those over which a mean is taken."""
        self.parts: dict[sp.Expr, Fraction] = {}
        """The parts worked out so far. Derivatives repeat them."""

    def __missing__(self, name: sp.Symbol) -> Fraction:
        self[name] = shortened(value_of(self.definitions[name], self, self.smooth))
        return self[name]


def _precision() -> AbstractContextManager[None]:
    """At least 60 digits, and more if the caller has asked mpmath for more."""
    return mpmath.workprec(max(_BITS, mpmath.mp.prec))


def _from_float(value: mpmath.mpf) -> Fraction:
    if not isinstance(value, mpmath.mpf) or not mpmath.isfinite(value) or mpmath.mag(value) > _LARGEST:
        raise ArithmeticError
    if mpmath.mag(value) < -_LARGEST:
        return Fraction(0)
    mantissa, exponent = value.man_exp
    return int(mpmath.sign(value)) * abs(int(mantissa)) * Fraction(2) ** int(exponent)


def _bits(value: Fraction) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()


def shortened(value: Fraction) -> Fraction:
    """Unchanged, unless it has grown too long to add to hundreds like it."""
    with _precision():
        return (
            value
            if value.denominator < 10**40
            else _from_float(mpmath.mpf(value.numerator) / value.denominator)
        )


def value_of(e: sp.Expr, values: Mapping[sp.Symbol, Fraction], smooth: bool = False) -> Fraction:
    """Raises `ArithmeticError` where `e` is undefined or, if it must be `smooth`, on a kink."""
    if e.is_Symbol:
        return values[e]
    if e.is_Rational:
        return Fraction(e.p, e.q)
    if e in (sp.nan, sp.zoo):
        raise ArithmeticError
    if isinstance(e, Select):
        gap = value_of(e.args[0], values, smooth)
        if smooth and gap == 0 and not isinstance(e.args[0], Select):
            raise OnKink
        return value_of(e.args[1 if gap > 0 else 2], values, smooth)
    if isinstance(e, Mean):
        assert isinstance(values, Values)
        return Fraction(
            sum(value_of(e.args[0], one, smooth) for one in values.examples), len(values.examples)
        )
    if isinstance(values, Values):
        if e not in values.parts:
            values.parts[e] = _applied(e, [value_of(arg, values, smooth) for arg in e.args])
        return values.parts[e]
    return _applied(e, [value_of(arg, values, smooth) for arg in e.args])


def _applied(e: sp.Expr, args: list[Fraction]) -> Fraction:
    """The value of `e`, given those of its arguments."""
    if e.is_Add or e.is_Mul:
        return Fraction(sum(args) if e.is_Add else prod(args))
    if e.is_Pow and args[1].denominator == 1 and abs(args[1]) * _bits(args[0]) < 10 * _LARGEST:
        return args[0] ** int(args[1])
    if args and abs(args[-1]) > 1e300 and not isinstance(e, sp.log):
        raise OverflowError
    with _precision():
        if not args:
            return _from_float(mpmath.mpmathify(sp.N(e, mpmath.mp.dps + 5)))
        if isinstance(e, sp.log) and abs(args[0] - 1) < 0.5:
            function, args = mpmath.log1p, [args[0] - 1]
        elif isinstance(e, Stable):
            function = e.precisely
        else:
            function = mpmath.power if e.is_Pow else getattr(mpmath, type(e).__name__)
        return _from_float(function(*(mpmath.mpf(arg.numerator) / arg.denominator for arg in args)))
