"""The learning rates at which a linear update rule converges on a quadratic cost.

Along an eigenvector, θ is a sum of powers of the roots of one polynomial. Jury's conditions say when those
roots are inside the unit circle, and the bound is the first α at which one of the conditions fails.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import isfinite, lcm
from typing import Any

import sympy as sp
from sympy.polys.matrices import DomainMatrix

from derive.calculus.linear_rule import DIGITS, LinearStep, Lines, in_fractions, linear_step
from derive.formula import tree
from derive.formula.symbolic import symbol
from derive.formula.tree import Node
from derive.formula.updates import ALPHA, Rule
from numeric.errors import InputError
from numeric.rounding import ROUNDED_ZERO

MOST_NAMES = 8
"""θ and its state. Past this, the determinants in Jury's conditions take many seconds."""

_EIGENVALUE = tree.name("λ'")  # No author can spell it.
_LAMBDA, _ROOT, _Z = symbol(_EIGENVALUE), sp.Dummy("a", positive=True), sp.Dummy("z")
_FIELD = sp.QQ.frac_field(_ROOT, _LAMBDA)


def inners(a: Sequence[Any]) -> list[list[list[Any]]]:
    """Jury's matrices X − Y and X + Y for Σ aₖzᵏ, and those nested inside them."""
    n = len(a) - 1

    def entry(j: int, k: int, sign: int) -> Any:
        x = a[n + j - k] if j <= k else 0
        y = a[j + k - n + 2] if j + k >= n - 2 else 0
        return x + sign * y

    signs = (-1,) if n == 2 else (-1, 1)  # For a quadratic, 1 + a₀ is the mean of p(1) and p(−1).
    spans = [range(edge, n - 1 - edge) for edge in range(n // 2)]
    return [[[entry(j, k, sign) for k in span] for j in span] for span in spans for sign in signs]


def _jury(a: Sequence[Any]) -> list[Any]:
    """All are positive exactly when every root of the monic Σ aₖzᵏ is inside the unit circle."""
    at_minus_one = sum((-1) ** k * coefficient for k, coefficient in enumerate(reversed(a)))
    matrices = (DomainMatrix(rows, (len(rows), len(rows)), _FIELD) for rows in inners(a))
    determinants = ((-1) ** matrix.shape[0] * matrix.charpoly()[-1] for matrix in matrices)
    return [sum(a), at_minus_one, *determinants]


def _poles(matrix: DomainMatrix, push: DomainMatrix) -> sp.Poly:
    """The part of the characteristic polynomial whose roots show in θ, after x is pushed this way."""
    whole = sp.Poly.from_list(matrix.charpoly(), _Z, domain=_FIELD)
    response = []
    for _ in range(whole.degree()):
        response.append(push[0, 0].element)
        push = matrix * push
    product = whole * sp.Poly.from_list(response, _Z, domain=_FIELD)
    numerator = product.quo(sp.Poly(_Z ** whole.degree(), _Z, domain=_FIELD))
    return _cleared(whole).cancel(_cleared(numerator), include=True)[0]


def _cleared(polynomial: sp.Poly) -> sp.Poly:
    """In z, α and λ with no denominators, where common factors are found far more quickly."""
    return polynomial.clear_denoms(convert=True)[1].inject()


def _in_field(table: sp.Matrix) -> DomainMatrix:
    table = table.applyfunc(in_fractions)
    if table.has(sp.nan, sp.zoo, sp.I):
        raise InputError("the rule is undefined at these values of its hyperparameters.")
    if unvalued := table.free_symbols - {_ROOT, _LAMBDA}:
        raise InputError(f"the hyperparameter {min(map(str, unvalued))} has no value.")
    if not all(entry.is_rational_function(_ROOT, _LAMBDA) is True for entry in table):
        raise InputError("the rule's coefficients must be made of α by arithmetic and roots alone.")
    return DomainMatrix.from_Matrix(table).convert_to(_FIELD).to_dense()


@dataclass(frozen=True)
class Conditions:
    """Polynomials in λ and a, where α = a^`power`. The run converges exactly when all are positive."""

    polynomials: list[sp.Poly]
    power: int
    poles: sp.Poly
    """The polynomial whose roots they are about."""

    @property
    def scale_with_eigenvalue(self) -> bool:
        """Whether each is a function of αλ, but for a positive factor."""
        return all(len({j - self.power * k for j, k in p.monoms()}) == 1 for p in self.polynomials)

    def poles_in(self, z: sp.Symbol, alpha: sp.Symbol, eigenvalue: sp.Symbol) -> sp.Poly:
        names = {_ROOT: sp.root(alpha, self.power), _LAMBDA: eigenvalue}
        return sp.Poly.from_list([a.xreplace(names) for a in self.poles.all_coeffs()], z)

    def limit(self, eigenvalue: float) -> float:
        """They hold for every α between 0 and this."""
        at = sp.Rational(eigenvalue)
        return min(float(first_failure(p.eval(_LAMBDA, at)) ** self.power) for p in self.polynomials)


def first_failure(polynomial: sp.Poly) -> sp.Expr:
    """The polynomial is positive from 0 to here. This is 0, ∞, or a fraction very near a root."""
    if polynomial.is_zero or polynomial.EC() < 0:
        return sp.S.Zero
    simple = polynomial.terms_gcd()[1].sqf_part()
    if simple.degree() == 1:
        root = -simple.TC() / simple.LC()
        return root if root > 0 else sp.oo
    intervals = simple.intervals(inf=0, sqf=True, fast=True)
    if not intervals:
        return sp.oo
    low, high = intervals[0]
    while high - low > low / 10**DIGITS:
        low, high = simple.refine_root(low, high, eps=high / 10**DIGITS, fast=True)
    return low


def _conditions(step: LinearStep, is_flat: bool) -> Conditions:
    """Where the cost is flat, θ may come to rest anywhere, so one root that the start excites may be 1."""
    n = len(step.names)
    if n > MOST_NAMES:
        raise InputError(f"the rule may carry at most {MOST_NAMES - 1} names of state, not {n - 1}.")
    table = sp.Matrix.hstack(step.matrix, sp.eye(n)[:, 0], step.per_minimum, step.constant)
    table = table.xreplace({symbol(ALPHA): _ROOT})
    power = lcm(*(u.exp.q for u in table.atoms(sp.Pow) if u.base == _ROOT and u.exp.is_Rational))
    entries = _in_field(table.xreplace({_ROOT: _ROOT**power}))
    poles, *forced = (_poles(entries[:, :n], entries[:, k]) for k in range(n, n + 3))
    if is_flat and poles.eval(_Z, 1).is_zero:
        poles = poles.quo(sp.Poly(_Z - 1, *poles.gens))
    for more in forced:
        poles = poles.lcm(more)
    monic = poles.eject(_ROOT, _LAMBDA).set_domain(_FIELD).monic()
    fractions = _jury(monic.rep.to_list()[::-1])
    polynomials = [
        sp.Poly.from_dict(dict(u.numer * u.denom), _ROOT, _LAMBDA, domain=sp.QQ) for u in fractions
    ]
    return Conditions(polynomials, power, monic)


class Stability:
    """Of one rule, with a value for every hyperparameter but α. Raises `InputError` if it is not linear."""

    def __init__(self, lines: Lines, values: Mapping[Node, Node]) -> None:
        self.curved = _conditions(linear_step(lines, values, _EIGENVALUE), is_flat=False)
        self.flat_limit = _conditions(linear_step(lines, values, tree.ZERO), is_flat=True).limit(0)
        self.product_limit = self.curved.limit(1) if self.curved.scale_with_eigenvalue else None
        """The bound on αλ, if nothing else matters."""

    def limit(self, eigenvalue: float) -> float:
        if eigenvalue == 0:
            return self.flat_limit
        if self.product_limit is not None and eigenvalue > 0:
            return self.product_limit / eigenvalue
        return self.curved.limit(eigenvalue)


@lru_cache(maxsize=32)  # A rule outlives any one problem, and a short run takes less time than this does.
def _stability(lines: Lines, values: Lines) -> Stability | None:
    try:
        return Stability(lines, dict(values))
    except InputError:
        return None


def hyper_values(rule: Rule) -> dict[Node, Node]:
    """Those that are given, apart from α."""
    return {name: value for name, value in rule.hyper.items() if name != ALPHA and value is not None}


def alpha_max(rule: Rule, eigenvalues: Sequence[float]) -> float | None:
    """The largest A such that every 0 < α < A converges from every start, if H has these eigenvalues.

    None if there is no such A, or if the rule has no α, is not linear or uses t.

    >>> from derive.formula.updates import update_rule
    >>> alpha_max(update_rule("momentum", {"beta": 0.5}), [1.0, 4.0])
    0.75
    """
    found = _stability(rule.lines, tuple(hyper_values(rule).items())) if ALPHA in rule.hyper else None
    if found is None or not all(map(isfinite, eigenvalues)):
        return None
    noise = ROUNDED_ZERO * max(eigenvalues)
    distinct = {0.0 if -noise < value < 0 else float(value) for value in eigenvalues}
    limit = min(map(found.limit, distinct))
    return limit if limit > 0 else None
