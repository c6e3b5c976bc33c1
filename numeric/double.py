"""Arrays with about 32 digits: each number is the unevaluated sum of two floats."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

_SPLITTER = 2.0**27 + 1


def _halves(a: Any) -> tuple[Any, Any]:
    """Two floats of 26 bits, whose products are exact."""
    big = a * _SPLITTER
    high = big - (big - a)
    return high, a - high


class Double(NamedTuple):
    high: Any
    low: Any = 0.0

    @classmethod
    def of(cls, value: Fraction) -> "Double":
        return cls(float(value), float(value - Fraction(float(value))))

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
