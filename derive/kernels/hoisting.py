"""Takes out of the loop whatever holds no parameter, so that it is worked out once."""

from collections.abc import Collection
from typing import NamedTuple

import sympy as sp

from derive.calculus.algebra import is_zero
from derive.kernels.routine import Routine, checked


class Square(NamedTuple):
    """A loss that is weight·(z − aim)² + rest, where all three hold only data."""

    weight: sp.Expr
    aim: sp.Expr
    rest: sp.Expr


def as_square(z: sp.Symbol, loss: sp.Expr, slope: sp.Expr, curvature: sp.Expr) -> Square:
    """For a loss of degree 2 in z, from its derived slope and curvature. Then the data can be collapsed."""
    aim = sp.expand_mul(-slope.xreplace({z: 0}) / curvature)
    square = Square(curvature / 2, aim, sp.expand(loss.xreplace({z: aim})))
    rebuilt = square.weight * (z - square.aim) ** 2 + square.rest
    if not is_zero(rebuilt - loss):
        checked(loss, rebuilt)
    return square


def linear_part(loss: sp.Expr, z: sp.Symbol, moving: Collection[sp.Symbol]) -> sp.Expr:
    """The c of the loss's terms c·z, where c holds only data. Σ c·z needs just one sum of the data."""
    return sp.Add(*(term / z for term in sp.Add.make_args(loss) if not (term / z).has(*moving)))


class Hoister:
    """Puts a symbol in place of each largest part that holds only the data."""

    def __init__(self, columns: Collection[sp.Symbol]) -> None:
        self.columns = set(columns)
        self.parts: dict[sp.Expr, sp.Symbol] = {}

    def _hoist(self, e: sp.Expr) -> sp.Expr:
        if e.is_number:
            return e
        if not e.free_symbols <= self.columns:
            return e.func(*map(self._hoist, e.args)) if e.args else e
        coefficient, rest = e.as_coeff_Mul()
        if rest not in self.parts:
            self.parts[rest] = sp.Dummy(real=True)
        return coefficient * self.parts[rest]

    def __call__(self, routine: Routine) -> Routine:
        def hoisted(e: sp.Expr) -> sp.Expr:
            after = self._hoist(e)
            checked(e, after.xreplace({name: part for part, name in self.parts.items()}))
            return after

        return routine.map(hoisted)
