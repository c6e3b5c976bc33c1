"""Interval arithmetic with exact rational ends, which may be open or infinite.

Every result holds all the values that the operation takes where it is defined. Open ends are what
let a proof say that eᶻ is positive, and not merely 0 or more.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import inf
from typing import Any

from mpmath import libmp

End = Fraction | float
"""A float is always ±inf."""

BITS = 192
_SLACK = Fraction(1, 2 ** (BITS - 16))  # mpmath is good to a few units in the last place.
_HUGE = Fraction(2**3000)


@dataclass(frozen=True, slots=True)
class Interval:
    lo: End
    hi: End
    open_lo: bool = False
    open_hi: bool = False

    @property
    def positive(self) -> bool:
        return self.lo > 0 or (self.lo == 0 and self.open_lo)

    @property
    def nonzero(self) -> bool:
        return self.positive or (-self).positive

    @property
    def value(self) -> Fraction | None:
        """The one number in it, if there is only one."""
        return self.lo if isinstance(self.lo, Fraction) and self.lo == self.hi else None

    def has_sign(self, sign: int, strict: bool = False) -> bool:
        side = self if sign > 0 else -self
        return side.positive if strict else side.lo >= 0

    def ends(self) -> tuple[tuple[End, bool], tuple[End, bool]]:
        return (self.lo, self.open_lo), (self.hi, self.open_hi)

    def __neg__(self) -> "Interval":
        return Interval(-self.hi, -self.lo, self.open_hi, self.open_lo)

    def __add__(self, other: "Interval") -> "Interval":
        pairs = zip(self.ends(), other.ends(), strict=True)
        return _spanning([(_plus(a, b), p or q) for (a, p), (b, q) in pairs])

    def __sub__(self, other: "Interval") -> "Interval":
        return self + -other

    def __mul__(self, other: "Interval") -> "Interval":
        return _spanning([_times(a, b) for a in self.ends() for b in other.ends()])

    def __or__(self, other: "Interval") -> "Interval":
        return _spanning([*self.ends(), *other.ends()])

    def meet(self, other: "Interval") -> "Interval | None":
        lo, open_lo = max((self.lo, self.open_lo), (other.lo, other.open_lo))
        hi, closed_hi = min((self.hi, not self.open_hi), (other.hi, not other.open_hi))
        empty = lo > hi or (lo == hi and (open_lo or not closed_hi))
        return None if empty else Interval(lo, hi, open_lo, not closed_hi)

    def inverse(self) -> "Interval":
        if self.lo < 0:
            return -(-self).inverse() if self.hi <= 0 else REALS
        if self.hi == 0:
            return REALS
        return _spanning([(Fraction(0) if e == inf else 1 / e if e else inf, o) for e, o in self.ends()])

    def __abs__(self) -> "Interval":
        if self.lo < 0 < self.hi:
            return (self | -self).meet(NONNEGATIVE) or NONNEGATIVE
        return self if self.lo >= 0 else -self

    def __pow__(self, exponent: "Interval") -> "Interval":
        n = exponent.value
        if n is not None and n.denominator == 1 and abs(n) <= 1000:
            if n <= 0:
                return (self**-exponent).inverse() if n else point(1)
            return _spanning([(e ** int(n), o) for e, o in (self if n % 2 else abs(self)).ends()])
        if self.lo < 0 and (n is None or n.denominator == 1):
            return REALS
        base = self.meet(POSITIVE)
        if base is None:
            return point(0) if exponent.positive else REALS
        result = EXP(exponent * LOG(base))
        if n is not None and 0 < n <= 1000 and n.denominator == 2:
            result = _spanning(
                [_exact_root(e, n) or r for e, r in zip(base.ends(), result.ends(), strict=True)]
            )
        return result if self.positive else result | point(0) | (result if exponent.positive else point(1))

    def inside(self) -> Fraction:
        """A simple number between the ends, at which to try a value or to split."""
        if self.lo < 0 < self.hi:
            return Fraction(0)
        if self.hi <= 0 and self.lo < 0:
            return -(-self).inside()
        return Fraction(2 * self.lo + 1 if self.hi == inf else (self.lo + self.hi) / 2)

    def halves(self) -> tuple["Interval", "Interval"]:
        cut = self.inside()
        return Interval(self.lo, cut, self.open_lo), Interval(cut, self.hi, False, self.open_hi)


def point(value: int | Fraction) -> Interval:
    return Interval(Fraction(value), Fraction(value))


def between(lo: End, hi: End) -> Interval:
    """Without its ends."""
    return Interval(lo if lo == -inf else Fraction(lo), hi if hi == inf else Fraction(hi), True, True)


REALS, POSITIVE = between(-inf, inf), between(0, inf)
NONNEGATIVE = Interval(Fraction(0), inf, False, True)


def _plus(a: End, b: End) -> End:
    return a if isinstance(a, float) else b if isinstance(b, float) else a + b


def _times(left: tuple[End, bool], right: tuple[End, bool]) -> tuple[End, bool]:
    (a, p), (b, q) = left, right
    if not (a and b):
        return Fraction(0), (p or bool(a)) and (q or bool(b))
    if isinstance(a, float) or isinstance(b, float):
        return inf if (a > 0) == (b > 0) else -inf, True
    return a * b, p or q


def _exact_root(end: tuple[End, bool], n: Fraction) -> tuple[End, bool] | None:
    if isinstance(end[0], float):
        return None
    root = Fraction(int(libmp.isqrt(end[0].numerator)), int(libmp.isqrt(end[0].denominator)))
    return (root**n.numerator, end[1]) if root * root == end[0] else None


def _float(x: Fraction, rounding: str) -> Any:
    return libmp.from_rational(x.numerator, x.denominator, BITS, rounding)


def _fraction(x: Any) -> Fraction:
    return Fraction(*map(int, libmp.to_rational(x)))


def _floor(x: End, is_open: bool) -> tuple[End, bool]:
    """A lower end of bounded length."""
    if isinstance(x, float):
        return x, True
    if x.numerator.bit_length() + x.denominator.bit_length() < 1500:
        return x, is_open
    if abs(x) > _HUGE:
        return _HUGE if x > 0 else -inf, True
    if abs(x) * _HUGE < 1:
        return Fraction(0) if x > 0 else -1 / _HUGE, True
    return _fraction(_float(x, "f")), is_open


def _spanning(ends: list[tuple[End, bool]]) -> Interval:
    lo, open_lo = _floor(*min(ends))
    hi, open_hi = _floor(*min((-e, o) for e, o in ends))
    return Interval(lo, -hi, open_lo, open_hi)


def _padded(lo: Any, hi: Any) -> Interval:
    a, b = _fraction(lo), _fraction(hi)
    return Interval(a - abs(a) * _SLACK, b + abs(b) * _SLACK)


def increasing(
    function: Callable[..., Any], values: Interval, domain: Interval = REALS, reach: End = 2000
) -> Callable[[Interval], Interval]:
    """A strictly increasing function of mpmath's, exact at 0. Past ±`reach` only its limit is used."""

    @lru_cache(maxsize=1024)
    def end(x: End, is_open: bool, side: int) -> tuple[End, bool]:
        if x == (domain.lo, domain.hi)[side] or (-x, x)[side] > reach:
            return values.ends()[side]
        near = Fraction(max(-reach, min(x, reach)))
        y = function(_float(near, "fc"[side]), BITS, "fc"[side])
        return _padded(y, y).ends()[side][0] if x else _fraction(y), is_open

    def apply(span: Interval) -> Interval:
        inside = span.meet(domain) or domain
        return _spanning([end(*e, side) for side, e in enumerate(inside.ends())]).meet(values) or values

    return apply


def periodic(function: Callable[..., Any]) -> Callable[[Interval], Interval]:
    """One of mpmath's interval functions with values from −1 to 1."""
    values = point(-1) | point(1)

    def apply(span: Interval) -> Interval:
        if isinstance(span.lo, float) or isinstance(span.hi, float):
            return values
        lo, hi = function((_float(span.lo, "f"), _float(span.hi, "c")), BITS)
        return point(_fraction(lo)) if span.value == 0 else _padded(lo, hi).meet(values) or values

    return apply


EXP = increasing(libmp.mpf_exp, POSITIVE)
LOG = increasing(libmp.mpf_log, REALS, POSITIVE, inf)
PI = _padded(libmp.mpf_pi(BITS), libmp.mpf_pi(BITS))
