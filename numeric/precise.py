"""Columns of numbers beyond float64. Both kinds add and multiply, and sum to a fraction."""

from decimal import Decimal
from fractions import Fraction
from math import lcm
from typing import Any, NamedTuple

import numpy as np

from numeric.data import Array

_SPLITTER = 2.0**27 + 1
"""Veltkamp's constant, which cuts the 53 bits of a float in half."""


class Exact(NamedTuple):
    """Whole numbers over one denominator.

    >>> Exact.read(np.array([0.1, 0.2])).sum()
    Fraction(3, 10)
    """

    tops: Any
    """The numerators, as an array of Python's unbounded integers."""
    bottom: int

    @classmethod
    def read(cls, column: Array) -> "Exact":
        """Each float as the decimal that it was typed as: 0.1 is 1/10."""
        ratios = [Decimal(repr(value)).as_integer_ratio() for value in column.tolist()]
        bottom = lcm(*{below for _, below in ratios})
        return cls(np.array([top * (bottom // below) for top, below in ratios], object), bottom)

    @classmethod
    def full(cls, count: int, value: Fraction) -> "Exact":
        return cls(np.full(count, value.numerator, object), value.denominator)

    def __add__(self, other: Any) -> "Exact":
        bottom = lcm(self.bottom, other.bottom)
        return Exact(self.tops * (bottom // self.bottom) + other.tops * (bottom // other.bottom), bottom)

    def __mul__(self, other: Any) -> "Exact":
        return Exact(self.tops * other.tops, self.bottom * other.bottom)

    def sum(self) -> Fraction:
        return Fraction(self.tops.sum(), self.bottom)


def _halves(a: Any) -> tuple[Any, Any]:
    """Two floats of 26 bits, whose products are exact."""
    big = a * _SPLITTER
    high = big - (big - a)
    return high, a - high


def _two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """a + b in floats, and exactly what rounding took from it (Knuth)."""
    total = a + b
    b_rounded = total - a
    a_rounded = total - b_rounded
    return total, (a - a_rounded) + (b - b_rounded)


def _two_product(a: Any, b: Any) -> tuple[Any, Any]:
    """a·b in floats, and exactly what rounding took from it (Dekker)."""
    product = a * b
    a_high, a_low = _halves(a)
    b_high, b_low = _halves(b)
    return product, (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low


class Double(NamedTuple):
    """About 32 digits: each number is the unevaluated sum of two floats.

    >>> Double.read(np.array([1e20, 1.0, -1e20])).sum()
    Fraction(1, 1)
    """

    high: Any
    low: Any

    @classmethod
    def read(cls, column: Array) -> "Double":
        return cls(column, 0.0)

    @classmethod
    def full(cls, count: int, value: Fraction) -> "Double":
        high = float(value)
        return cls(np.full(count, high), float(value - Fraction(high)))

    def __add__(self, other: Any) -> "Double":
        total, error = _two_sum(self.high, other.high)
        low = error + self.low + other.low
        high = total + low  # What fits of the low part moves into the high one.
        return Double(high, low - (high - total))

    def __mul__(self, other: Any) -> "Double":
        product, error = _two_product(self.high, other.high)
        return Double(product, error + (self.high * other.low + self.low * other.high))

    def sum(self) -> Fraction:
        """Adding and removing a number far above the sum cuts out leading bits that add up exactly."""
        rest, total = self.high, Fraction(0)
        for _ in range(2):  # After two cuts, the rest is as small as the low parts.
            _, exponent = np.frexp(np.abs(rest).max())
            large = np.ldexp(4.0 * len(rest), exponent + 1)
            leading = (rest + large) - large
            total += Fraction(leading.sum())
            rest = rest - leading
        return total + Fraction((rest + self.low).sum())
