"""Compares two expressions at seeded random points, in exact and 60-digit arithmetic."""

import random
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import isqrt

import mpmath
import sympy as sp

from derive.calculus.exact import Values, value_of
from derive.formula.special import Select
from derive.formula.symbolic import Datum

_POINTS, _ATTEMPTS = 10, 400
_POINTS_WITH_CASES = 60
"""Enough to land on both sides of a border."""
_EXAMPLES = 3
_USUAL_SIZES = tuple(Fraction(4) ** k for k in range(-2, 3))
_MORE_BITS = 4000


class _Point(Values):
    """Draws a value for an input when it is first asked for. A mean is taken over a few more examples."""

    def __init__(
        self, sampler: "Sampler", sizes: Sequence[Fraction], seed: int, shared: "_Point | None"
    ) -> None:
        super().__init__({sampler.count: Fraction(_EXAMPLES)}, sampler.definitions)
        self.shared, self.seed = shared, seed
        self.sizes = sizes if seed % 4 > 1 else [Fraction(1, 2)]
        if shared is None:
            self.examples = [
                _Point(sampler, sizes, seed + k * _ATTEMPTS, self) for k in range(1, _EXAMPLES + 1)
            ]
            for example in self.examples:
                example.examples = self.examples

    def __missing__(self, name: sp.Symbol) -> Fraction:
        if name in self.definitions:
            return super().__missing__(name)
        if self.shared is not None and not isinstance(name, Datum):
            return self.shared[name]
        generator = random.Random(f"{name} {self.seed}")
        lowest = -2 * (self.seed % 2)  # Many logarithms and roots need every name to be positive.
        self[name] = Fraction(generator.uniform(lowest, 2)) * generator.choice(self.sizes)
        return self[name]


class Sampler:
    """For expressions in some `definitions`, whose values it keeps from one comparison to the next.

    >>> u = sp.Symbol("u")
    >>> Sampler({}).agree(sp.sin(u)**2, 1 - sp.cos(u)**2), Sampler({}).agree(sp.sin(u), u)
    (True, False)
    """

    def __init__(self, definitions: Mapping[sp.Symbol, sp.Expr], count: sp.Symbol | None = None) -> None:
        self.definitions, self.count = definitions, count
        self._numbers = sp.Tuple(*definitions.values()).atoms(sp.Rational)
        self._points: dict[tuple[tuple[Fraction, ...], int], _Point] = {}

    def _sizes(self, *exprs: sp.Expr) -> tuple[Fraction, ...]:
        """The formulas' own numbers say where their kinks and the edges of their domain are."""
        own = {Fraction(abs(n.p), n.q) for n in self._numbers | sp.Tuple(*exprs).atoms(sp.Rational) if n}
        own |= {Fraction(isqrt(n.numerator), isqrt(n.denominator)) for n in own}  # As in y² > 7000².
        return (*_USUAL_SIZES, *sorted(n for n in own if not _USUAL_SIZES[0] <= n <= _USUAL_SIZES[-1]))

    def _gaps(self, a: sp.Expr, b: sp.Expr, tolerance: Fraction) -> Iterator[bool]:
        """Whether the two are close, at each point where both are defined."""

        def close(point: _Point) -> bool:
            left, right = value_of(a, point), value_of(b, point)
            return abs(left - right) <= tolerance * (1 + abs(left))

        sizes = self._sizes(a, b)
        for seed in range(_ATTEMPTS):
            if (sizes, seed) not in self._points:
                self._points[sizes, seed] = _Point(self, sizes, seed, None)
            try:
                if close(self._points[sizes, seed]):
                    yield True
                    continue
                with mpmath.workprec(_MORE_BITS):  # Cancellation, as in 1 − tanh(60), may have parted them.
                    again = close(_Point(self, sizes, seed, None))
                yield again
            except ArithmeticError:
                continue

    def agree(self, a: sp.Expr, b: sp.Expr, digits: int = 30) -> bool | None:
        """None if no point was found at which both are defined."""
        tests = (select.args[0] for select in sp.Tuple(a, b).atoms(Select))
        # A test such as x² fails only on a border, where no point lands.
        has_cases = any(not test.is_nonnegative for test in tests)
        agreed, enough = 0, _POINTS_WITH_CASES if has_cases else _POINTS
        for close in self._gaps(a, b, Fraction(1, 10**digits)):
            if not close:
                return False
            agreed += 1
            if agreed == enough:
                break
        return True if agreed else None
