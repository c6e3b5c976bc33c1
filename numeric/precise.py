"""Columns of numbers beyond float64. Both kinds add and multiply, and sum to a fraction."""

from decimal import Decimal
from fractions import Fraction
from math import lcm
from typing import Any, NamedTuple

import numpy as np

from numeric.data import Array

_SPLITTER = 2.0**27 + 1


class Exact(NamedTuple):
    """Whole numbers over one denominator."""

    tops: Any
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


class Double(NamedTuple):
    """About 32 digits: each number is the unevaluated sum of two floats."""

    high: Any
    low: Any

    @classmethod
    def read(cls, column: Array) -> "Double":
        return cls(column, 0.0)

    @classmethod
    def full(cls, count: int, value: Fraction) -> "Double":
        return cls(np.full(count, float(value)), float(value - Fraction(float(value))))

    def __add__(self, other: Any) -> "Double":
        total = self.high + other.high
        part = total - self.high
        low = (self.high - (total - part)) + (other.high - part) + self.low + other.low
        high = total + low
        return Double(high, low - (high - total))

    def __mul__(self, other: Any) -> "Double":
        product = self.high * other.high
        (a, b), (c, d) = _halves(self.high), _halves(other.high)
        lost = ((a * c - product) + a * d + b * c) + b * d
        return Double(product, lost + (self.high * other.low + self.low * other.high))

    def sum(self) -> Fraction:
        """Adding and removing a large power of two cuts out leading bits that add up exactly."""
        rest, total = self.high, Fraction(0)
        for _ in range(2):
            large = np.ldexp(4.0 * len(rest), np.frexp(np.abs(rest).max())[1] + 1)
            leading = (rest + large) - large
            rest, total = rest - leading, total + Fraction(leading.sum())
        return total + Fraction((rest + self.low).sum())
