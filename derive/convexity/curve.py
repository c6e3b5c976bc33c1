"""A function of one variable, cut at its kinks into pieces that are proved smooth.

It is convex if every piece has φ″ ≥ 0 and, at every break, the pieces meet and the slope does not
drop. Roots only suggest where to cut: which case is in force on a piece is always proved.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from derive.convexity.algebra import TooHard, derivative, size, substitute
from derive.convexity.intervals import POSITIVE, Interval, Number, between
from derive.convexity.polynomials import as_polynomial, factors
from derive.convexity.ranges import Box
from derive.convexity.signs import STEP, Signs, in_sympy
from derive.convexity.smoothness import singularities
from derive.formula.functions import entry_for
from derive.formula.special import Select

_MAX_DISCRIMINANT = 10**24
"""SymPy factors a number to take its square root, which is slow for a longer one."""


class Piece(NamedTuple):
    """The function between two breaks, which belong to no piece."""

    lo: sp.Expr
    hi: sp.Expr
    expr: sp.Expr


class Joint(NamedTuple):
    place: sp.Expr
    slope_before: sp.Expr
    slope_after: sp.Expr


def _as_number(end: sp.Expr) -> Number | None:
    if end.is_Rational:
        return Fraction(end.p, end.q)
    return float(end) if end in (sp.oo, -sp.oo) else None


class Curve:
    """`expr` for u in `span` and every other symbol in `box`. What cannot be shown raises `TooHard`.

    >>> u = sp.Symbol("u", real=True)
    >>> curve = Curve(abs(u - 1), u, between(-9, 9), {}, Signs(10_000))
    >>> curve.joints, curve.has_curvature(1)
    ([Joint(place=1, slope_before=-1, slope_after=1)], True)
    """

    def __init__(self, expr: sp.Expr, u: sp.Symbol, span: Interval, box: Box, signs: Signs) -> None:
        self.expr, self.u, self.span, self.box, self.signs = expr, u, span, box, signs
        self.pieces = self._split(expr, in_sympy(span.lo), in_sympy(span.hi))

    def sign_on(self, piece: Piece, expr: sp.Expr, strict: bool = False) -> Interval:
        """Ends that are not plain numbers are first moved to 0, 1 or ∞ by a change of variable."""
        u, lo, hi = self.u, _as_number(piece.lo), _as_number(piece.hi)
        if lo is not None and hi is not None:
            span = between(lo, hi)
        elif piece.hi == sp.oo:
            expr, span = substitute(expr, u, piece.lo + u), POSITIVE
        elif piece.lo == -sp.oo:
            expr, span = substitute(expr, u, piece.hi - u), POSITIVE
        else:
            expr, span = substitute(expr, u, piece.lo + (piece.hi - piece.lo) * u), between(0, 1)
        return self.signs.of(expr, {**self.box, u: span}, strict)

    def _split(self, expr: sp.Expr, lo: sp.Expr, hi: sp.Expr) -> list[Piece]:
        self.signs.budget.spend(5 * size(expr))
        expr = expr.replace(sp.Abs, lambda v: Select(v, v, -v))
        piece, kink = Piece(lo, hi, expr), self._kink(expr)
        if kink is not None:
            return self._cut(piece, kink.args[0]) or self._in_one_case(piece, kink)
        for singularity in singularities(expr, {self.u}):
            sign = self.sign_on(piece, singularity.part, strict=True)
            if not (sign.positive if singularity.needs_positive else sign.nonzero):
                pieces = self._cut(piece, singularity.part)
                if not pieces:
                    raise TooHard
                return pieces
        return [piece]

    def _kink(self, expr: sp.Expr) -> Select | None:
        """The outermost one whose test holds no other."""
        for part in sp.preorder_traversal(expr):
            if isinstance(part, Select) and part.args[0].has(self.u):
                inner = self._kink(part.args[0])
                return part if inner is None else inner
        return None

    def _in_one_case(self, piece: Piece, kink: Select) -> list[Piece]:
        test, above, below = kink.args
        sign = self.sign_on(piece, test, strict=True)
        if not (sign.positive or sign.hi <= 0):
            raise TooHard
        in_force = above if sign.positive else below
        return self._split(piece.expr.xreplace({kink: in_force}), piece.lo, piece.hi)

    def _cut(self, piece: Piece, test: sp.Expr) -> list[Piece]:
        """At a root of the test, if one lies inside."""
        for root in self._roots(test):
            if self._is_inside(root, piece):
                return self._split(piece.expr, piece.lo, root) + self._split(piece.expr, root, piece.hi)
        return []

    def _is_inside(self, place: sp.Expr, piece: Piece) -> bool:
        if place.has(self.u) or not self.signs.smooth(place, place.free_symbols, self.box):
            return False
        if piece.lo != -sp.oo and not self._is_positive(place - piece.lo):
            return False
        return piece.hi == sp.oo or self._is_positive(piece.hi - place)

    def _is_positive(self, expr: sp.Expr) -> bool:
        return self.signs.of(expr, self.box, strict=True).positive

    def _roots(self, test: sp.Expr) -> Iterator[sp.Expr]:
        for factor, power in factors(test, self.signs.budget):
            if power > 0 and factor.has(self.u):
                yield from self._roots_of_factor(factor)

    def _roots_of_factor(self, factor: sp.Expr) -> Iterator[sp.Expr]:
        """If it is linear in u, quadratic in u, or linear in a function that has an inverse."""
        slope = self._derivative(factor)
        if not slope.has(self.u):
            yield -substitute(factor, self.u, sp.S.Zero) / slope
            return
        polynomial = as_polynomial(factor, self.signs.budget)
        if polynomial is None:
            return
        moving = [atom for atom in polynomial.atoms if atom.has(self.u)]
        if polynomial.atoms == polynomial.atoms_of_degree(2) == [self.u]:
            c, b, a = polynomial.coefficients(self.u)
            discriminant = b * b - 4 * a * c
            if discriminant > 0 and max(discriminant.p, discriminant.q) < _MAX_DISCRIMINANT:
                yield (-b - sp.sqrt(discriminant)) / (2 * a)
                yield (-b + sp.sqrt(discriminant)) / (2 * a)
        elif len(moving) == 1 and moving[0] in polynomial.atoms_of_degree(1):
            call, function = moving[0], entry_for(moving[0])
            if function and function.inverse:
                c, b = polynomial.coefficients(call)
                yield from self._roots(call.args[0] - function.inverse(-c / b))

    def _derivative(self, expr: sp.Expr) -> sp.Expr:
        return derivative(expr, self.u, self.signs.budget)

    @cached_property
    def slopes(self) -> list[sp.Expr]:
        return [self._derivative(piece.expr) for piece in self.pieces]

    @cached_property
    def second_derivatives(self) -> list[sp.Expr]:
        return [self._derivative(slope) for slope in self.slopes]

    def _limit(self, expr: sp.Expr) -> sp.Expr:
        value = self.signs.limit(expr, self.box)
        if value is None:
            raise TooHard
        return value

    def _branch_in_force(self, test: sp.Expr, above: sp.Expr, below: sp.Expr) -> sp.Expr:
        sign = self.signs.of(test, self.box, strict=True)
        if sign.positive:
            return above
        return below if sign.hi <= 0 else Select(test, above, below)

    def _near(self, piece: Piece, end: sp.Expr, inward: int) -> sp.Expr:
        return substitute(piece.expr, self.u, end + inward * STEP)

    def _require_no_jump(self, piece: Piece, end: sp.Expr, inward: int) -> None:
        jump = self._limit(self._near(piece, end, inward)) - substitute(self.expr, self.u, end)
        if self.signs.of(jump.replace(Select, self._branch_in_force), self.box, strict=True).value != 0:
            raise TooHard

    def _slope_at(self, piece: Piece, end: sp.Expr, inward: int) -> sp.Expr:
        return inward * self._limit(derivative(self._near(piece, end, inward), STEP, self.signs.budget))

    @cached_property
    def joints(self) -> list[Joint]:
        """The breaks. It raises `TooHard` unless the function is continuous, at closed ends too."""
        first, last = self.pieces[0], self.pieces[-1]
        if not self.span.open_lo:
            self._require_no_jump(first, first.lo, 1)
        if not self.span.open_hi:
            self._require_no_jump(last, last.hi, -1)
        found = []
        for left, right in pairwise(self.pieces):
            place = left.hi
            self._require_no_jump(left, place, -1)
            self._require_no_jump(right, place, 1)
            found.append(Joint(place, self._slope_at(left, place, -1), self._slope_at(right, place, 1)))
        return found

    def _on_every_piece(self, exprs: list[sp.Expr], sign: int, strict: bool = False) -> bool:
        pairs = zip(self.pieces, exprs, strict=True)
        return all(self.sign_on(piece, expr, strict).has_sign(sign, strict) for piece, expr in pairs)

    def has_curvature(self, sign: int) -> bool:
        """Whether it is convex (1) or concave (−1)."""
        for joint in self.joints:
            if not self.signs.of(joint.slope_after - joint.slope_before, self.box).has_sign(sign):
                return False
        return self._on_every_piece(self.second_derivatives, sign)

    def is_monotone(self, sign: int, strict: bool = False) -> bool:
        """Whether it never falls (1) or never rises (−1)."""
        is_continuous = len(self.joints) == len(self.pieces) - 1
        return is_continuous and self._on_every_piece(self.slopes, sign, strict)

    def _inner_point(self, piece: Piece, expr: sp.Expr) -> sp.Expr:
        """Off centre, and away from the other symbols, where a symmetric function would be flat."""
        if piece.lo == -sp.oo and piece.hi == sp.oo:
            return sp.Add(1, *(expr.free_symbols - {self.u}))
        if piece.hi == sp.oo:
            return piece.lo + 1
        if piece.lo == -sp.oo:
            return piece.hi - 1
        return (piece.lo + 2 * piece.hi) / 3

    def _is_curved(self, piece: Piece, second: sp.Expr) -> bool:
        """φ″ is analytic on a piece, so if it is positive somewhere its zeros are isolated."""
        if self.sign_on(piece, second, strict=True).positive:
            return True
        return self._is_positive(substitute(second, self.u, self._inner_point(piece, second)))

    def is_strictly_convex(self) -> bool:
        return self.has_curvature(1) and all(map(self._is_curved, self.pieces, self.second_derivatives))
