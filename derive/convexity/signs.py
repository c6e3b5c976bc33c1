"""Proofs that an expression keeps one sign while its symbols range over intervals."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from math import inf
from operator import mul, or_

import sympy as sp

from derive.convexity.algebra import Budget, TooHard, atoms_of, coefficients, derivative, factors, put, size
from derive.convexity.intervals import NONNEGATIVE, POSITIVE, REALS, End, Interval, point
from derive.convexity.lemmas import NEEDS_POSITIVE, RANGES
from derive.convexity.ranges import Box, enclose
from derive.formula.special import Select

STEP = sp.Symbol("_t", positive=True)
_DEPTH = 5
_TAIL = 15
"""Where halving an unbounded piece (at 0, 1, 3, 7, 15, …) stops to ask whether the rest just rises."""
_SHARE = 3000
"""The work after which one method is given up, so that the others get their turn."""


def number(end: End) -> sp.Expr:
    return sp.Rational(end) if isinstance(end, Fraction) else sp.oo if end > 0 else -sp.oo


def _sign(span: Interval) -> Interval:
    """Only what it says about the sign."""
    cones = (point(0), POSITIVE, -POSITIVE, NONNEGATIVE, -NONNEGATIVE, REALS)
    return next(cone for cone in cones if cone.meet(span) == span)


def singular(expr: sp.Expr, variables: set[sp.Symbol]) -> Iterator[tuple[sp.Expr, bool, bool]]:
    """Parts that must not be 0 for `expr` to be smooth in the variables, innermost first.

    With each: whether it must be positive, and whether `expr` is still continuous where it is 0.
    """
    if expr in (sp.zoo, sp.nan, sp.I, sp.oo, -sp.oo):
        yield sp.S.Zero, True, False
    for arg in expr.args:
        yield from singular(arg, variables)
    if not expr.args or expr.is_Add or expr.is_Mul or not expr.free_symbols & variables:
        return
    if expr.is_Pow:
        if not (expr.exp.is_Integer and expr.exp > 0):
            yield expr.base, not expr.exp.is_Integer, bool(expr.exp.is_number and expr.exp.is_positive)
    elif isinstance(expr, NEEDS_POSITIVE):
        yield expr.args[0], True, False
    elif type(expr) not in RANGES and not (isinstance(expr, Select) and not expr.args[0].has(*variables)):
        yield sp.S.Zero, True, False


class Signs:
    """Each answer is an interval that says only the sign: `REALS` if nothing was proved."""

    def __init__(self, work: int) -> None:
        self.budget = Budget(work)
        self.seen: dict[object, Interval] = {}
        self.floor: int | None = None

    def enclose(self, expr: sp.Expr, box: Box) -> Interval:
        self.budget.spend(size(expr))
        return _sign(enclose(expr, box))

    def of(self, expr: sp.Expr, box: Box, strict: bool = False, depth: int = _DEPTH) -> Interval:
        """With `strict`, a proof of ≥ 0 does not end the search for one of > 0."""
        box = {s: box.get(s, REALS) for s in sorted(expr.free_symbols, key=str)}
        key = (expr, *box.values(), strict)
        if key in self.seen:
            return self.seen[key]
        found, outermost = self.enclose(expr, box), self.floor is None
        for method in (
            self._shifted, self._factored, self._roots, self._ends,
            self._discriminant, self._conjugate, self._monotone, self._bisected,
        ):  # fmt: skip
            if found.nonzero or found.value == 0 or (found != REALS and not strict) or not depth:
                break
            if self._tired() or (method == self._roots and self._takes_both(expr, box)):
                break
            if outermost and method not in (self._shifted, self._factored):  # These only restate it.
                self.floor = self.budget.left - _SHARE
            with suppress(TooHard):
                found = found.meet(method(expr, box, strict, depth - 1)) or found
            self.floor = None if outermost else self.floor
        if outermost or found.nonzero:
            self.seen[key] = found
        return found

    def _tired(self) -> bool:
        return self.floor is not None and self.budget.left < self.floor

    def smooth(self, expr: sp.Expr, variables: set[sp.Symbol], box: Box, depth: int = _DEPTH) -> bool:
        signs = (
            (self.of(part, box, True, depth), positive) for part, positive, _ in singular(expr, variables)
        )
        return all(sign.positive if positive else sign.nonzero for sign, positive in signs)

    def limit(self, expr: sp.Expr, box: Box, depth: int = _DEPTH) -> sp.Expr | None:
        """The limit as `STEP` falls to 0, if it can be had by putting 0 in."""
        for part, positive, may_vanish in singular(expr, {STEP}):
            sign = self.of(put(part, STEP, sp.S.Zero), box, not may_vanish, depth)
            if not (sign.has_sign(1, not may_vanish) if positive else sign.nonzero):
                return None
        return put(expr, STEP, sp.S.Zero)

    def _samples(self, expr: sp.Expr, box: Box) -> Iterator[Interval]:
        """The sign at a few points, near and far. They often show that there is nothing to prove."""
        symbols = sorted(expr.free_symbols, key=str)
        for turn in range(8 if symbols else 0):
            trial = {}
            for k, s in enumerate(symbols):
                span = box.get(s, REALS)
                for _ in range((1, 2, 4, 6)[turn // 2]):
                    span = span.halves()[(turn + turn // 2 * k + k) % 2]
                trial[s] = point(span.inside())
            yield self.enclose(expr, trial)

    def _takes_both(self, expr: sp.Expr, box: Box) -> bool:
        signs = (sign for sign in self._samples(expr, box) if sign.nonzero)
        first = next(signs, None)
        return any(sign != first for sign in signs)

    def _shifted(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """A function of a − b is a function of one number."""
        for a in box if len(box) <= 3 else ():
            for b in box:
                if a != b and not (moved := expr.xreplace({a: a + b})).has(b):
                    return self.of(moved, {**box, a: box[a] - box[b]}, strict, depth + 1)
        return REALS

    def _factored(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        found = factors(expr, self.budget)
        if found == [(expr, 1)]:
            return REALS
        signs = [point(1)]
        for factor, power in found:
            needed = strict or power % 2
            sign = self.of(factor, box, strict or power < 0, depth) if needed else self.enclose(factor, box)
            if power % 2 and sign == REALS:
                return REALS
            signs.append(sign ** point(abs(power)))
        return _sign(reduce(mul, signs))

    def _roots(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """A polynomial in one quantity keeps its sign where Sturm's theorem finds no root."""
        atoms, poly = atoms_of(expr, self.budget)
        if len(atoms) != 1:
            return REALS
        span = enclose(atoms[0], box)
        ends = [(number(end), is_open) for end, is_open in span.ends()]
        roots = poly.count_roots(*(end if end.is_finite else None for end, _ in ends))
        at_ends = [is_open for end, is_open in ends if end.is_finite and poly.eval(end) == 0]
        if roots != len(at_ends):
            return REALS
        sign = self.enclose(poly.eval(number(span.inside())), {})
        return sign if all(at_ends) else sign | point(0)

    def _ends(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """What is linear in a quantity lies between its values at that quantity's ends."""
        atoms, poly = atoms_of(expr, self.budget)
        for k, atom in enumerate(atoms if len(atoms) > 1 else ()):
            span = enclose(atom, box)
            if poly.degree(k) != 1 or span == REALS or atom.is_number:
                continue
            slope = poly.diff(k).as_expr(*atoms)
            signs: list[Interval] = []
            for end, _ in span.ends():
                if isinstance(end, Fraction):
                    value = poly.as_expr(*atoms[:k], number(end), *atoms[k + 1 :])
                    signs.append(self.of(value, box, strict, min(depth, 3)))
                else:
                    signs.append(self.of(slope if end > 0 else -slope, box, False, min(depth, 3)))
                if reduce(or_, signs) == REALS:
                    break
            else:
                finite = [s for s, (end, _) in zip(signs, span.ends(), strict=True) if abs(end) != inf]
                return finite[0] if len(finite) == 1 and finite[0].nonzero else _sign(reduce(or_, signs))
        return REALS

    def _discriminant(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """at² + bt + c has the sign of a wherever 4ac ≥ b²."""
        atoms, poly = atoms_of(expr, self.budget)
        for k in range(len(atoms)) if len(atoms) > 1 else ():
            if poly.degree(k) == 2:
                c, b, a = coefficients(atoms, poly, k)
                if (lead := self.of(a, box, True, depth)).nonzero:
                    room = self.of(4 * a * c - b * b, box, strict, depth)
                    return REALS if room.lo < 0 else lead * (room if room.positive else NONNEGATIVE)
        return REALS

    def _conjugate(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """a + b√q has the sign of whichever term has the larger square."""
        atoms, poly = atoms_of(expr, self.budget)
        for k, atom in enumerate(atoms):
            if atom.is_Pow and atom.exp == sp.S.Half and poly.degree(k) == 1:
                a, b = coefficients(atoms, poly, k)
                lead = self.of(b * b * atom.base - a * a, box, strict, depth)
                if lead != REALS:
                    sign = self.of(b if lead.lo >= 0 else a, box, strict, depth)
                    return sign if lead.nonzero else sign | point(0)
        return REALS

    def _monotone(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """What starts at 0 or more and rises stays above 0."""
        if len(box) != 1 or depth < 1:
            return REALS
        ((u, span),) = box.items()
        if not self.smooth(expr, {u}, box, depth):
            return REALS
        slope = self.of(derivative(expr, u, self.budget), box, True, depth)
        found = REALS
        for (end, is_open), inward in zip(span.ends(), (1, -1), strict=True) if slope != REALS else ():
            near = inward * sp.log(STEP) if abs(end) == inf else number(end) + inward * STEP
            if (start := self.limit(put(expr, u, near), {}, depth)) is not None:
                rise = slope * point(inward)
                value = self.of(start, {}, True, 1) + (rise if is_open else rise | point(0))
                found = found.meet(_sign(value)) or found
        if found == REALS and span.lo < 0 < span.hi:
            left = self.of(expr, {u: span.halves()[0]}, strict, depth + 1)
            return (
                left
                if left == REALS
                else _sign(left | self.of(expr, {u: span.halves()[1]}, strict, depth + 1))
            )
        return found

    def _bisected(self, expr: sp.Expr, box: Box, strict: bool, depth: int) -> Interval:
        """Intervals are tighter on short pieces."""
        if len(box) != 1 or depth < _DEPTH - 3:
            return REALS
        ((u, span),) = box.items()
        pending, signs = [span], []
        for piece in pending:
            sign = self.enclose(expr, {u: piece})
            if sign == REALS and (piece.lo, piece.hi) in ((_TAIL, inf), (-inf, -_TAIL)):
                sign = self._monotone(expr, {u: piece}, strict, depth)
            if sign == REALS:
                pending += piece.halves()
            else:
                signs.append(sign)
            if self._tired() or len(pending) > 200 or (signs and signs[0] | signs[-1] == REALS):
                return REALS
        return _sign(reduce(or_, signs))
