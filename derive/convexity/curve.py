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

from derive.convexity.algebra import TooHard, atoms_of, coefficients, derivative, factors, put, size
from derive.convexity.intervals import POSITIVE, Interval, between
from derive.convexity.lemmas import INVERSES
from derive.convexity.ranges import Box
from derive.convexity.signs import STEP, Signs, number, singular
from derive.formula.special import Select


class Piece(NamedTuple):
    """The function between two breaks, which belong to no piece."""

    lo: sp.Expr
    hi: sp.Expr
    expr: sp.Expr


class Joint(NamedTuple):
    place: sp.Expr
    before: sp.Expr
    after: sp.Expr
    """The slopes on either side."""


class Curve:
    """`expr` for u in `span` and every other symbol in `box`. What cannot be shown raises `TooHard`."""

    def __init__(self, expr: sp.Expr, u: sp.Symbol, span: Interval, box: Box, signs: Signs) -> None:
        self.expr, self.u, self.span, self.box, self.signs = expr, u, span, box, signs
        self.pieces = self._split(expr, number(span.lo), number(span.hi))

    def sign(self, expr: sp.Expr, piece: Piece, strict: bool = False) -> Interval:
        (lo, hi, _), u = piece, self.u
        if all(end.is_Rational or end in (sp.oo, -sp.oo) for end in (lo, hi)):
            span = between(*(Fraction(e.p, e.q) if e.is_Rational else float(e) for e in (lo, hi)))
        elif hi == sp.oo or lo == -sp.oo:
            expr, span = put(expr, u, lo + u if hi == sp.oo else hi - u), POSITIVE
        else:
            expr, span = put(expr, u, lo + (hi - lo) * u), between(0, 1)
        return self.signs.of(expr, {**self.box, u: span}, strict)

    def _split(self, expr: sp.Expr, lo: sp.Expr, hi: sp.Expr) -> list[Piece]:
        self.signs.budget.spend(5 * size(expr))
        expr = expr.replace(sp.Abs, lambda v: Select(v, v, -v))
        piece = Piece(lo, hi, expr)
        if (kink := self._kink(expr)) is not None:
            test, a, b = kink.args
            if cut := self._cut(test, piece):
                return cut
            sign = self.sign(test, piece, True)
            if not (sign.positive or sign.hi <= 0):
                raise TooHard
            return self._split(expr.xreplace({kink: a if sign.positive else b}), lo, hi)
        for part, positive, _ in singular(expr, {self.u}):
            sign = self.sign(part, piece, True)
            if not (sign.positive if positive else sign.nonzero):
                if cut := self._cut(part, piece):
                    return cut
                raise TooHard
        return [piece]

    def _kink(self, expr: sp.Expr) -> Select | None:
        """The outermost one whose test holds no other."""
        for part in sp.preorder_traversal(expr):
            if isinstance(part, Select) and part.args[0].has(self.u):
                inner = self._kink(part.args[0])
                return part if inner is None else inner
        return None

    def _cut(self, test: sp.Expr, piece: Piece) -> list[Piece]:
        lo, hi, expr = piece
        for root in self._roots(test):
            gaps = [root - lo] * (lo != -sp.oo) + [hi - root] * (hi != sp.oo)
            real = not root.has(self.u) and self.signs.smooth(root, root.free_symbols, self.box)
            if real and all(self.signs.of(gap, self.box, True).positive for gap in gaps):
                return self._split(expr, lo, root) + self._split(expr, root, hi)
        return []

    def _roots(self, test: sp.Expr) -> Iterator[sp.Expr]:
        for factor, power in factors(test, self.signs.budget):
            if power < 0 or not factor.has(self.u):
                continue
            if not (slope := self._slope(factor)).has(self.u):
                yield -put(factor, self.u, sp.S.Zero) / slope
                continue
            atoms, poly = atoms_of(factor, self.signs.budget)
            moving = [k for k, atom in enumerate(atoms) if atom.has(self.u)]
            if atoms == [self.u] and poly.degree() == 2:
                a, b, c = poly.all_coeffs()
                if (gap := b * b - 4 * a * c) > 0 and max(gap.p, gap.q) < 10**24:
                    yield from ((side * sp.sqrt(gap) - b) / (2 * a) for side in (-1, 1))
            elif len(moving) == 1 and poly.degree(k := moving[0]) == 1 and type(atoms[k]) in INVERSES:
                c, b = coefficients(atoms, poly, k)
                yield from self._roots(atoms[k].args[0] - INVERSES[type(atoms[k])](-c / b))

    def _slope(self, expr: sp.Expr) -> sp.Expr:
        return derivative(expr, self.u, self.signs.budget)

    @cached_property
    def slopes(self) -> list[sp.Expr]:
        return [self._slope(piece.expr) for piece in self.pieces]

    @cached_property
    def bends(self) -> list[sp.Expr]:
        """The second derivative of each piece."""
        return [self._slope(slope) for slope in self.slopes]

    def _limit(self, expr: sp.Expr) -> sp.Expr:
        if (value := self.signs.limit(expr, self.box)) is None:
            raise TooHard
        return value

    def _leaving(self, piece: Piece, place: sp.Expr, side: int) -> sp.Expr:
        """The piece at a small step from one of its ends, where it must meet the function's value."""

        def chosen(test: sp.Expr, a: sp.Expr, b: sp.Expr) -> sp.Expr:
            sign = self.signs.of(test, self.box, True)
            return a if sign.positive else b if sign.hi <= 0 else Select(test, a, b)

        near = put(piece.expr, self.u, place + side * STEP)
        gap = self._limit(near) - put(self.expr, self.u, place)
        if self.signs.of(gap.replace(Select, chosen), self.box, True).value != 0:
            raise TooHard
        return near

    @cached_property
    def joints(self) -> list[Joint]:
        """The breaks. That this returns shows that the function is continuous."""
        first, last = self.pieces[0], self.pieces[-1]
        for (_, is_open), end in zip(
            self.span.ends(), ((first, first.lo, 1), (last, last.hi, -1)), strict=True
        ):
            if not is_open:
                self._leaving(*end)
        found = []
        for left, right in pairwise(self.pieces):
            before, after = (
                side * self._limit(derivative(self._leaving(piece, left.hi, side), STEP, self.signs.budget))
                for piece, side in ((left, -1), (right, 1))
            )
            found.append(Joint(left.hi, before, after))
        return found

    def _all(self, exprs: list[sp.Expr], sign: int, strict: bool = False) -> bool:
        pairs = zip(exprs, self.pieces, strict=True)
        return all(self.sign(expr, piece, strict).has_sign(sign, strict) for expr, piece in pairs)

    def curves(self, sign: int) -> bool:
        """Whether it is convex (1) or concave (−1)."""
        turns = (self.signs.of(joint.after - joint.before, self.box) for joint in self.joints)
        return all(turn.has_sign(sign) for turn in turns) and self._all(self.bends, sign)

    def moves(self, sign: int, strict: bool = False) -> bool:
        """Whether it never falls (1) or never rises (−1)."""
        return self.joints is not None and self._all(self.slopes, sign, strict)

    def _bent(self, bend: sp.Expr, piece: Piece) -> bool:
        """φ″ is analytic on a piece, so if it is positive somewhere its zeros are isolated."""
        lo, hi, _ = piece
        if (lo, hi) == (-sp.oo, sp.oo):
            inside = sp.Add(1, *(bend.free_symbols - {self.u}))
        else:
            inside = lo + 1 if hi == sp.oo else hi - 1 if lo == -sp.oo else (lo + 2 * hi) / 3
        return (
            self.sign(bend, piece, True).positive
            or self.signs.of(put(bend, self.u, inside), self.box, True).positive
        )

    def strictly_convex(self) -> bool:
        return self.curves(1) and all(map(self._bent, self.bends, self.pieces))
