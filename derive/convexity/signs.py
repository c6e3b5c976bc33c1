"""Proofs that an expression keeps one sign while its symbols range over intervals."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import permutations
from math import inf
from operator import or_

import sympy as sp

from derive.convexity.algebra import Budget, TooHard, derivative, size, substitute
from derive.convexity.intervals import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    REALS,
    ZERO,
    Interval,
    Number,
    point,
)
from derive.convexity.polynomials import as_polynomial, factors
from derive.convexity.ranges import Box, enclose
from derive.convexity.smoothness import singularities

STEP = sp.Symbol("_t", positive=True)
"""The distance from a point at which a limit is taken."""

_DEPTH = 5
"""How often one question may be reduced to another."""
_DEPTH_AT_ENDS = 3
"""Less, because each atom with two ends doubles the questions."""
_DEPTH_TO_BISECT = 2
"""Bisection is costly, so it is not tried with less depth left than this."""
_MAX_PIECES = 200
_MAX_SHIFTED = 3
"""Every pair of symbols is tried, so only among this many."""
_TAIL = 15
"""Where halving an unbounded piece (at 0, 1, 3, 7, 15, …) stops to ask whether the rest just rises."""
_SHARE = 3000
"""The work after which one method is given up, so that the others get their turn."""
_SAMPLE_HALVINGS = (1, 2, 4, 6)
"""How often the intervals are halved to reach a sample point: near first, then far."""


def in_sympy(end: Number) -> sp.Expr:
    if isinstance(end, Fraction):
        return sp.Rational(end)
    return sp.oo if end > 0 else -sp.oo


def _sign(span: Interval) -> Interval:
    """Only what it says about the sign."""
    if span.positive:
        return POSITIVE
    if span.negative:
        return NEGATIVE
    if span.lo >= 0:
        return ZERO if span.hi == 0 else NONNEGATIVE
    return NONPOSITIVE if span.hi <= 0 else REALS


def _is_settled(sign: Interval, strict: bool) -> bool:
    return (sign.nonzero or sign == ZERO) if strict else sign != REALS


class Signs:
    """Each answer is an interval that says only the sign: `REALS` if nothing was proved.

    >>> u = sp.Symbol("u", real=True)
    >>> Signs(10_000).of(u + sp.sqrt(1 + u**2), {}, strict=True).positive
    True
    """

    def __init__(self, work: int) -> None:
        self.budget = Budget(work)
        self._answers: dict[object, Interval] = {}
        self._share_ends_at: int | None = None
        """While a method runs on its share of the work: what is left of the budget once that is spent."""

    def by_intervals(self, expr: sp.Expr, box: Box) -> Interval:
        self.budget.spend(size(expr))
        return _sign(enclose(expr, box))

    def of(self, expr: sp.Expr, box: Box, strict: bool = False, depth: int = _DEPTH) -> Interval:
        """With `strict`, a proof of ≥ 0 does not end the search for one of > 0."""
        box = {symbol: box.get(symbol, REALS) for symbol in sorted(expr.free_symbols, key=str)}
        question = (expr, *box.values(), strict)
        if question in self._answers:
            return self._answers[question]
        found = self._search(expr, box, strict, depth)
        if self._share_ends_at is None or found.nonzero:  # Within a share, more work might show more.
            self._answers[question] = found
        return found

    def _search(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """Tries one method after another. Each may narrow the answer."""
        restatements = (self._in_difference, self._by_factors)
        arguments = (
            self._by_sturm,
            self._by_ends,
            self._by_discriminant,
            self._by_conjugate,
            self._by_slope,
            self._by_bisection,
        )
        found, is_outermost = self.by_intervals(expr, box), self._share_ends_at is None
        for method in (*restatements, *arguments):
            if _is_settled(found, strict) or depth == 0 or self._out_of_share():
                break
            if method == arguments[0] and self._takes_both_signs(expr, box):
                break
            if is_outermost and method in arguments:
                self._share_ends_at = self.budget.left - _SHARE
            with suppress(TooHard):
                found = found.meet(method(expr, box, strict, depth - 1)) or found
            if is_outermost:
                self._share_ends_at = None
        return found

    def _out_of_share(self) -> bool:
        return self._share_ends_at is not None and self.budget.left < self._share_ends_at

    def smooth(self, expr: sp.Expr, variables: set[sp.Symbol], box: Box, depth: int = _DEPTH) -> bool:
        for singularity in singularities(expr, variables):
            sign = self.of(singularity.part, box, True, depth)
            if not (sign.positive if singularity.needs_positive else sign.nonzero):
                return False
        return True

    def limit(self, expr: sp.Expr, box: Box, depth: int = _DEPTH) -> sp.Expr | None:
        """The limit as `STEP` falls to 0, if it can be had by putting 0 in."""
        for part, needs_positive, continuous in singularities(expr, {STEP}):
            strict = not continuous
            sign = self.of(substitute(part, STEP, sp.S.Zero), box, strict, depth)
            if not (sign.has_sign(1, strict) if needs_positive else sign.nonzero):
                return None
        return substitute(expr, STEP, sp.S.Zero)

    def _sample_points(self, box: Box) -> Iterator[Box]:
        """Pairs of opposite points. In every other pair, neighbouring symbols go different ways."""
        for pair, halvings in enumerate(_SAMPLE_HALVINGS):
            for side in (0, 1):
                sample = {}
                for k, (symbol, span) in enumerate(box.items()):
                    half = (side + k * (pair + 1)) % 2
                    for _ in range(halvings):
                        span = span.halves()[half]
                    sample[symbol] = point(span.inside())
                yield sample

    def _takes_both_signs(self, expr: sp.Expr, box: Box) -> bool:
        """A few points often show that there is nothing to prove."""
        seen = set()
        for sample in self._sample_points(box) if box else ():
            seen.add(self.by_intervals(expr, sample))
            if {POSITIVE, NEGATIVE} <= seen:
                return True
        return False

    def _in_difference(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """A function of a − b is a function of one number."""
        if len(box) > _MAX_SHIFTED:
            return REALS
        for a, b in permutations(box, 2):
            shifted = expr.xreplace({a: a + b})
            if not shifted.has(b):
                return self.of(shifted, {**box, a: box[a] - box[b]}, strict, depth + 1)
        return REALS

    def _by_factors(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        found = factors(expr, self.budget)
        if found == [(expr, 1)]:
            return REALS
        product = point(1)
        for factor, power in found:
            is_odd = power % 2 == 1
            if is_odd or strict:
                sign = self.of(factor, box, strict or power < 0, depth)
            else:
                sign = self.by_intervals(factor, box)
            if is_odd and sign == REALS:
                return REALS
            product *= sign ** point(abs(power))
        return _sign(product)

    def _by_sturm(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """A polynomial in one quantity keeps its sign where Sturm's theorem finds no root."""
        polynomial = as_polynomial(expr, self.budget)
        if polynomial is None or len(polynomial.atoms) != 1:
            return REALS
        poly, span = polynomial.poly, enclose(polynomial.atoms[0], box)
        lo, hi = (None if abs(end.at) == inf else in_sympy(end.at) for end in span.ends())
        roots_at_ends = [
            end for end in span.ends() if abs(end.at) != inf and poly.eval(in_sympy(end.at)) == 0
        ]
        if poly.count_roots(lo, hi) != len(roots_at_ends):
            return REALS
        sign = self.by_intervals(poly.eval(in_sympy(span.inside())), {})
        return sign if all(end.is_open for end in roots_at_ends) else sign | ZERO

    def _by_ends(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """What is linear in a quantity lies between its values at that quantity's ends.

        Towards an infinite end, the slope stands in for the value.
        """
        polynomial = as_polynomial(expr, self.budget)
        if polynomial is None or len(polynomial.atoms) < 2:
            return REALS
        depth = min(depth, _DEPTH_AT_ENDS)
        for atom in polynomial.atoms_of_degree(1):
            span = enclose(atom, box)
            if span == REALS or atom.is_number:
                continue
            _, slope = polynomial.coefficients(atom)
            values, slopes = [], []
            for end in (span.lo, span.hi):
                if isinstance(end, Fraction):
                    values.append(self.of(polynomial.at(atom, in_sympy(end)), box, strict, depth))
                else:
                    slopes.append(self.of(slope if end > 0 else -slope, box, False, depth))
                overall = reduce(or_, values + slopes)
                if overall == REALS:
                    break
            if overall != REALS:
                moves_away_from_zero = bool(slopes) and values[0].nonzero
                return values[0] if moves_away_from_zero else _sign(overall)
        return REALS

    def _by_discriminant(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """at² + bt + c has the sign of a wherever 4ac ≥ b²."""
        polynomial = as_polynomial(expr, self.budget)
        if polynomial is None or len(polynomial.atoms) < 2:
            return REALS
        for atom in polynomial.atoms_of_degree(2):
            c, b, a = polynomial.coefficients(atom)
            leading = self.of(a, box, True, depth)
            if leading.nonzero:
                margin = self.of(4 * a * c - b * b, box, strict, depth)
                if margin.lo < 0:
                    return REALS
                return leading if margin.positive else leading | ZERO
        return REALS

    def _by_conjugate(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """a + b√q has the sign of whichever term has the larger square."""
        polynomial = as_polynomial(expr, self.budget)
        if polynomial is None:
            return REALS
        for atom in polynomial.atoms_of_degree(1):
            if atom.is_Pow and atom.exp == sp.S.Half:
                a, b = polynomial.coefficients(atom)
                excess = self.of(b * b * atom.base - a * a, box, strict, depth)
                if excess != REALS:
                    sign = self.of(b if excess.lo >= 0 else a, box, strict, depth)
                    return sign if excess.nonzero else sign | ZERO
        return REALS

    def _by_slope(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """What starts at 0 or more and rises stays above 0. Failing that, each side of 0 is tried apart."""
        if len(box) != 1 or depth < 1:
            return REALS
        ((u, span),) = box.items()
        if not self.smooth(expr, {u}, box, depth):
            return REALS
        slope = self.of(derivative(expr, u, self.budget), box, True, depth)
        found = REALS if slope == REALS else self._from_either_end(expr, u, span, slope, depth)
        if found != REALS or not span.lo < 0 < span.hi:
            return found
        below, above = span.halves()
        left = self.of(expr, {u: below}, strict, depth + 1)
        if left == REALS:
            return REALS
        return _sign(left | self.of(expr, {u: above}, strict, depth + 1))

    def _from_either_end(
        self, expr: sp.Expr, u: sp.Symbol, span: Interval, slope: Interval, depth: int
    ) -> Interval:
        found = REALS
        for end, inward in zip(span.ends(), (1, -1), strict=True):
            # As the step falls to 0, this runs to the end.
            near = inward * sp.log(STEP) if abs(end.at) == inf else in_sympy(end.at) + inward * STEP
            start = self.limit(substitute(expr, u, near), {}, depth)
            if start is None:
                continue
            change = slope * point(inward)
            if not end.is_open:
                change |= ZERO
            found = found.meet(_sign(self.of(start, {}, True, 1) + change)) or found
        return found

    def _by_bisection(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """Intervals are tighter on short pieces."""
        if len(box) != 1 or depth < _DEPTH_TO_BISECT:
            return REALS
        ((u, span),) = box.items()
        pieces, signs = [span], []
        for piece in pieces:  # The list grows as pieces are halved.
            sign = self.by_intervals(expr, {u: piece})
            if sign == REALS and (piece.lo, piece.hi) in ((_TAIL, inf), (-inf, -_TAIL)):
                sign = self._by_slope(expr, {u: piece}, strict, depth)
            if sign == REALS:
                pieces += piece.halves()
            else:
                signs.append(sign)
            changes_sign = bool(signs) and signs[0] | signs[-1] == REALS
            if changes_sign or self._out_of_share() or len(pieces) > _MAX_PIECES:
                return REALS
        return _sign(reduce(or_, signs))
