"""Interval arithmetic with exact rational ends, which may be open or infinite.

Every result holds all the values that the operation takes where it is defined. Open ends are what
let a proof say that eᶻ is positive, and not merely 0 or more.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import inf, isqrt
from typing import Any, NamedTuple

from mpmath import libmp

from derive.formula.functions import EXP_GRAPH, LOG_GRAPH, Graph

Number = Fraction | float
"""A float is always ±inf."""

_BITS = 192
_TRUSTED_BITS = _BITS - 16
"""mpmath is good to a few units in the last place."""
_MAX_BITS = 1500
"""A longer fraction is rounded outwards, or ends would grow with every operation."""
_HUGE = Fraction(2**3000)
_REACH = 2000
"""e²⁰⁰⁰ is just below `_HUGE`. Farther out, a function is only known to lie on the way to its limit."""
_MAX_EXACT_POWER = 1000
_DOWN, _UP = libmp.round_floor, libmp.round_ceiling


class End(NamedTuple):
    at: Number
    is_open: bool


@dataclass(frozen=True, slots=True)
class Interval:
    """
    >>> span = between(-1, 2) ** point(2)
    >>> str(span.lo), span.open_lo, str(span.hi), span.open_hi
    ('0', False, '4', True)
    """

    lo: Number
    hi: Number
    open_lo: bool = False
    open_hi: bool = False

    @property
    def positive(self) -> bool:
        return self.lo > 0 or (self.open_lo and self.lo == 0)

    @property
    def negative(self) -> bool:
        return self.hi < 0 or (self.open_hi and self.hi == 0)

    @property
    def nonzero(self) -> bool:
        return self.positive or self.negative

    @property
    def value(self) -> Fraction | None:
        """The one number in it, if there is only one."""
        if isinstance(self.lo, float) or self.lo != self.hi:
            return None
        return self.lo

    def has_sign(self, sign: int, strict: bool = False) -> bool:
        if sign > 0:
            return self.positive if strict else self.lo >= 0
        return self.negative if strict else self.hi <= 0

    def ends(self) -> tuple[End, End]:
        return End(self.lo, self.open_lo), End(self.hi, self.open_hi)

    def __neg__(self) -> "Interval":
        return Interval(-self.hi, -self.lo, self.open_hi, self.open_lo)

    def __add__(self, other: "Interval") -> "Interval":
        lower, upper = map(_plus, self.ends(), other.ends())
        return _shortened(lower, upper)

    def __sub__(self, other: "Interval") -> "Interval":
        return self + -other

    def __mul__(self, other: "Interval") -> "Interval":
        if self.lo >= 0 and other.lo >= 0:  # The usual case, in half the products.
            return _shortened(*map(_times, self.ends(), other.ends()))
        return _spanning([_times(a, b) for a in self.ends() for b in other.ends()])

    def __or__(self, other: "Interval") -> "Interval":
        """The smallest interval that holds both."""
        return _spanning([*self.ends(), *other.ends()])

    def meet(self, other: "Interval") -> "Interval | None":
        """The intersection, unless it is empty."""
        lo, open_lo = max((self.lo, self.open_lo), (other.lo, other.open_lo))
        hi, closed_hi = min((self.hi, not self.open_hi), (other.hi, not other.open_hi))
        if lo > hi or (lo == hi and (open_lo or not closed_hi)):
            return None
        return Interval(lo, hi, open_lo, not closed_hi)

    def inverse(self) -> "Interval":
        if self.lo < 0 < self.hi or self.value == 0:
            return REALS
        if self.lo < 0:
            return -(-self).inverse()
        return _spanning([_reciprocal(end) for end in self.ends()])

    def __abs__(self) -> "Interval":
        if self.lo < 0 < self.hi:
            return (self | -self).meet(NONNEGATIVE) or NONNEGATIVE
        return self if self.lo >= 0 else -self

    def __pow__(self, exponent: "Interval") -> "Interval":
        n = exponent.value
        if n is not None and n.denominator == 1 and abs(n) <= _MAX_EXACT_POWER:
            return self._whole_power(int(n))
        may_be_whole = n is None or n.denominator == 1
        if self.lo < 0 and may_be_whole:
            return REALS
        at_zero = point(0) if exponent.positive else point(0) | point(1)
        base = self.meet(POSITIVE)
        if base is None:
            return at_zero if exponent.positive else REALS
        result = image(EXP_GRAPH, exponent * image(LOG_GRAPH, base))
        if n is not None and 0 < n <= _MAX_EXACT_POWER and n.denominator == 2:
            pairs = zip(base.ends(), result.ends(), strict=True)
            result = _spanning([_exact_root(end, n) or rounded for end, rounded in pairs])
        return result if self.positive else result | at_zero

    def _whole_power(self, n: int) -> "Interval":
        if n == 0:
            return point(1)
        if n < 0:
            return self._whole_power(-n).inverse()
        base = self if n % 2 else abs(self)
        return _shortened(End(base.lo**n, base.open_lo), End(base.hi**n, base.open_hi))

    def inside(self) -> Fraction:
        """A simple number between the ends, at which to try a value or to split."""
        if self.lo < 0 < self.hi:
            return Fraction(0)
        if self.lo < 0:
            return -(-self).inside()
        if self.hi == inf:
            return Fraction(2 * self.lo + 1)
        return Fraction((self.lo + self.hi) / 2)

    def halves(self) -> tuple["Interval", "Interval"]:
        cut = self.inside()
        return Interval(self.lo, cut, self.open_lo), Interval(cut, self.hi, False, self.open_hi)


def point(value: int | Fraction) -> Interval:
    exact = Fraction(value)
    return Interval(exact, exact)


def between(lo: Number, hi: Number) -> Interval:
    """Without its ends."""
    lower = lo if lo == -inf else Fraction(lo)
    upper = hi if hi == inf else Fraction(hi)
    return Interval(lower, upper, open_lo=True, open_hi=True)


ZERO = point(0)
REALS, POSITIVE, NEGATIVE = between(-inf, inf), between(0, inf), between(-inf, 0)
NONNEGATIVE = Interval(Fraction(0), inf, False, True)
NONPOSITIVE = -NONNEGATIVE


def _plus(a: End, b: End) -> End:
    if isinstance(a.at, float):
        return a
    if isinstance(b.at, float):
        return b
    return End(a.at + b.at, a.is_open or b.is_open)


def _times(a: End, b: End) -> End:
    if not a.at or not b.at:
        reaches_zero = any(not end.at and not end.is_open for end in (a, b))
        return End(ZERO.lo, not reaches_zero)
    if isinstance(a.at, float) or isinstance(b.at, float):
        return End(inf if (a.at > 0) == (b.at > 0) else -inf, True)
    return End(a.at * b.at, a.is_open or b.is_open)


def _reciprocal(end: End) -> End:
    """Of an end that is not negative."""
    if end.at == 0:
        return End(inf, True)
    if end.at == inf:
        return End(Fraction(0), True)
    return End(1 / end.at, end.is_open)


def _exact_root(end: End, n: Fraction) -> End | None:
    """The end to the power n = k/2, if that is rational."""
    if isinstance(end.at, float):
        return None
    root = Fraction(isqrt(end.at.numerator), isqrt(end.at.denominator))
    return End(root**n.numerator, end.is_open) if root * root == end.at else None


def _to_mpmath(x: Fraction, rounding: str) -> Any:
    return libmp.from_rational(x.numerator, x.denominator, _BITS, rounding)


def _from_mpmath(x: Any) -> Fraction:
    return Fraction(*map(int, libmp.to_rational(x)))


def _rounded(end: End, rounding: str) -> End:
    """An end of bounded length, moved down or up if need be."""
    x = end.at
    if isinstance(x, float):
        return End(x, True)
    if x.numerator.bit_length() + x.denominator.bit_length() < _MAX_BITS:
        return end
    sign = 1 if x > 0 else -1
    towards_zero = (x > 0) == (rounding == _DOWN)
    if abs(x) > _HUGE:
        return End(sign * (_HUGE if towards_zero else inf), True)
    if abs(x) * _HUGE < 1:
        return End(Fraction(0) if towards_zero else sign / _HUGE, True)
    return End(_from_mpmath(_to_mpmath(x, rounding)), end.is_open)


def _shortened(lower: End, upper: End) -> Interval:
    lower, upper = _rounded(lower, _DOWN), _rounded(upper, _UP)
    return Interval(lower.at, upper.at, lower.is_open, upper.is_open)


def _spanning(ends: list[End]) -> Interval:
    """From the lowest to the highest. Where two ends tie, the closed one counts."""
    return _shortened(min(ends), max(ends, key=lambda end: (end.at, not end.is_open)))


def _padded(value: Any, rounding: str) -> Fraction:
    """A result of mpmath's, moved down or up by more than its error."""
    error = libmp.mpf_shift(libmp.mpf_abs(value), -_TRUSTED_BITS)
    move = libmp.mpf_add if rounding == _UP else libmp.mpf_sub
    return _from_mpmath(move(value, error, _BITS, rounding))


def image(graph: Graph, span: Interval) -> Interval:
    """The values that a function takes on the part of `span` where it is defined."""
    if graph.shape == "periodic":
        return _periodic_image(graph, span)
    if graph.shape == "even":
        return _increasing_image(graph, abs(span), Interval(graph.lowest, graph.highest, False, True))
    return _increasing_image(graph, span, Interval(graph.lowest, graph.highest, True, True))


def _increasing_image(graph: Graph, span: Interval, values: Interval) -> Interval:
    domain = POSITIVE if graph.needs_positive else REALS
    reach = inf if graph.needs_positive else _REACH  # A logarithm is cheap at any size.

    def value(end: End, rounding: str) -> End:
        near = max(-reach, min(end.at, reach))
        result = graph.routine(_to_mpmath(Fraction(near), rounding), _BITS, rounding)
        return End(_padded(result, rounding) if near else _from_mpmath(result), end.is_open)

    first, last = (span.meet(domain) or domain).ends()
    lower, upper = values.ends()
    if first.at != domain.lo and first.at >= -reach:
        lower = value(first, _DOWN)
    if last.at != domain.hi and last.at <= reach:
        upper = value(last, _UP)
    return _shortened(lower, upper).meet(values) or values


def _periodic_image(graph: Graph, span: Interval) -> Interval:
    values = Interval(graph.lowest, graph.highest)
    if isinstance(span.lo, float) or isinstance(span.hi, float):
        return values
    lo, hi = graph.routine((_to_mpmath(span.lo, _DOWN), _to_mpmath(span.hi, _UP)), _BITS)
    if span.value == 0:
        return point(_from_mpmath(lo))
    return Interval(_padded(lo, _DOWN), _padded(hi, _UP)).meet(values) or values


AT_LEAST_ONE = Interval(Fraction(1), inf, False, True)
PI = Interval(_padded(libmp.mpf_pi(_BITS), _DOWN), _padded(libmp.mpf_pi(_BITS), _UP))
E = image(EXP_GRAPH, point(1))
