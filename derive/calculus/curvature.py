"""Checks a claimed Hessian against the formula as it was typed, which is all that the two share."""

import random
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import islice

import sympy as sp

from derive.calculus.exact import value_of
from derive.calculus.verify import is_zero
from numeric.errors import CheckError, InputError

_POINTS = 20
"""Enough to land on both sides of a kink."""
_ATTEMPTS = 400
"""Most points may lie outside the domain."""
_TOLERANCE = Fraction(1, 10**30)
"""Half of the 60 digits to which `value_of` rounds a function."""

Definitions = Mapping[sp.Symbol, sp.Expr]


def _samples(truth: sp.Expr, claim: sp.Expr, definitions: Definitions) -> Iterator[tuple[Fraction, Fraction]]:
    """The values of the two at random points where both are defined."""
    everything = sp.Tuple(truth, claim, *definitions.values())
    free = sorted(everything.free_symbols - set(definitions), key=str)
    # The formula's own numbers say where its kinks and the edges of its domain are.
    sizes = sorted({Fraction(1)} | {Fraction(abs(n.p), n.q) for n in truth.atoms(sp.Rational) if n != 0})
    generator = random.Random(0)
    for attempt in range(_ATTEMPTS):
        lowest = -2 if attempt % 2 else 0  # Many logarithms and roots need every name to be positive.
        values = {name: Fraction(generator.uniform(lowest, 2)) * generator.choice(sizes) for name in free}
        try:
            values |= {name: value_of(formula, values) for name, formula in definitions.items()}
            yield value_of(truth, values), value_of(claim, values)
        except ArithmeticError:
            continue


def check_curvature(
    function: sp.Expr, direction: Mapping[sp.Symbol, sp.Symbol], claim: sp.Expr, definitions: Definitions
) -> None:
    """Raises unless `claim` is dᵀHd: the second derivative of f(θ + td) in t.

    `direction` maps each parameter to its entry of d, and `definitions` spells out the claim's other names.
    """
    t = sp.Dummy("t", real=True)
    moved = {parameter: parameter + t * step for parameter, step in direction.items()}
    truth = function.xreplace(moved).diff(t).diff(t).xreplace({t: sp.S.Zero})
    samples = list(islice(_samples(truth, claim, definitions), _POINTS))
    if samples and all(abs(true - claimed) <= _TOLERANCE * (1 + abs(true)) for true, claimed in samples):
        return
    # Rounding may have parted the two, or no point lay in the domain. Algebra has the last word.
    if is_zero(truth - claim.xreplace(definitions)):
        return
    if not samples:
        raise InputError("the cost is undefined at every point tried, so its Hessian cannot be checked.")
    raise CheckError("the Hessian is not the second derivative of the cost.")
