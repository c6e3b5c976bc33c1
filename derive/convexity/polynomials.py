"""An expression as a quotient of polynomials in *atoms*, such as z, eᶻ and √(1 + z²), and its factors.

The arithmetic is done term by term in SymPy's polynomial rings, so that every product is charged to the
budget and checked for size before the next.
"""

from collections.abc import Iterator
from functools import reduce
from math import factorial, prod
from typing import NamedTuple

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.polys.rings import PolyElement, ring

from derive.convexity.algebra import Budget, TooHard, size

# SymPy's factoring and gcds cannot be interrupted. Within these limits each takes a fraction of a second.
_MAX_ATOMS = 8
_MAX_TERMS = 120
_MAX_DEGREE = 30
_MAX_BITS = 400
_MAX_DENSE = 1500


def _rates(exponential: sp.Expr) -> dict[sp.Expr, sp.Rational]:
    """e^(2a − b) as {a: 2, b: −1}."""
    terms = (term.as_coeff_Mul() for term in sp.Add.make_args(exponential.args[0]))
    return {quantity: rate for rate, quantity in terms}


def _leaves(expr: sp.Expr) -> Iterator[sp.Expr]:
    """The parts that arithmetic cannot open. u^(5/2) has those of u, and √u."""
    if expr.is_Add or expr.is_Mul:
        for arg in expr.args:
            yield from _leaves(arg)
    elif expr.is_Pow and expr.exp.is_Rational:
        if not 0 < expr.exp < 1:
            yield from _leaves(expr.base)
        if not expr.exp.is_Integer:
            yield sp.Pow(expr.base, expr.exp % 1)
    elif not expr.is_Rational:
        yield expr


def _checked(poly: PolyElement) -> PolyElement:
    bits = max((max(abs(c.numerator), c.denominator).bit_length() for c in poly.values()), default=0)
    if len(poly) > _MAX_TERMS or _total_degree(poly) > _MAX_DEGREE or bits > _MAX_BITS:
        raise TooHard
    return poly


def _total_degree(poly: PolyElement) -> int:
    return max(map(sum, poly.itermonoms()), default=0)


def _dense_size(poly: PolyElement) -> int:
    """The number of terms that it could have, which is what factoring and gcds pay for."""
    return prod(n + 1 for n in poly.degrees())


class _Quotient(NamedTuple):
    top: PolyElement
    bottom: PolyElement


class _Field:
    """The quotients of polynomials in the atoms of one expression."""

    def __init__(self, expr: sp.Expr, budget: Budget) -> None:
        self.budget = budget
        leaves = list(dict.fromkeys(_leaves(expr)))
        self.rates: dict[sp.Expr, sp.Rational] = {}
        """For each u, the r that makes every exponential of u a whole power of eʳᵘ."""
        for leaf in leaves:
            if isinstance(leaf, sp.exp):
                for quantity, rate in _rates(leaf).items():
                    self.rates[quantity] = sp.gcd(self.rates.get(quantity, rate), rate)
        self.atoms = [sp.exp(rate * quantity) for quantity, rate in self.rates.items()]
        self.atoms += [leaf for leaf in leaves if not isinstance(leaf, sp.exp) and leaf not in self.atoms]
        if len(self.atoms) > _MAX_ATOMS:
            raise TooHard
        self.atoms = self.atoms or [sp.S.One]  # A ring needs a generator.
        self.ring, *_ = ring([f"a{k}" for k in range(len(self.atoms))], sp.QQ)

    def _atom(self, k: int) -> _Quotient:
        return _Quotient(self.ring.gens[k], self.ring.one)

    def _times(self, a: PolyElement, b: PolyElement) -> PolyElement:
        self.budget.spend(1 + len(a) * len(b) // 8)
        return _checked(a * b)

    def _product(self, a: _Quotient, b: _Quotient) -> _Quotient:
        return _Quotient(self._times(a.top, b.top), self._times(a.bottom, b.bottom))

    def _sum(self, a: _Quotient, b: _Quotient) -> _Quotient:
        """Over the lowest common denominator, if that is cheap to find."""
        only_a, only_b = a.bottom, b.bottom
        if only_a == only_b:
            only_a = only_b = self.ring.one
        work = _dense_size(only_a) + _dense_size(only_b)
        if work <= _MAX_DENSE:
            self.budget.spend(work // 4)
            _, only_a, only_b = only_a.cofactors(only_b)
        top = self._times(a.top, only_b) + self._times(b.top, only_a)
        return _Quotient(_checked(top), self._times(a.bottom, only_b))

    def _power(self, base: _Quotient, n: int) -> _Quotient:
        if abs(n) > _MAX_DEGREE or (n < 0 and not base.top):
            raise TooHard
        if n < 0:
            base = _Quotient(base.bottom, base.top)
        return reduce(self._product, [base] * abs(n), _Quotient(self.ring.one, self.ring.one))

    def convert(self, expr: sp.Expr) -> _Quotient:
        if expr.is_Rational:
            return _Quotient(_checked(self.ring(expr)), self.ring.one)
        if expr.is_Add:
            return reduce(self._sum, map(self.convert, expr.args))
        if expr.is_Mul:
            return reduce(self._product, map(self.convert, expr.args))
        if isinstance(expr, sp.exp):
            powers = []
            for quantity, rate in _rates(expr).items():
                atom = self._atom(list(self.rates).index(quantity))
                powers.append(self._power(atom, int(rate / self.rates[quantity])))
            return reduce(self._product, powers)
        if expr.is_Pow and expr.exp.is_Rational and not 0 < expr.exp < 1:
            whole = self._power(self.convert(expr.base), int(expr.exp // 1))
            root = sp.Pow(expr.base, expr.exp % 1)
            return whole if root == 1 else self._product(whole, self._atom(self.atoms.index(root)))
        if expr not in self.atoms:
            raise TooHard
        return self._atom(self.atoms.index(expr))


def _as_quotient(expr: sp.Expr, budget: Budget) -> tuple[list[sp.Expr], _Quotient]:
    budget.spend(3 * size(expr))
    if expr.has(HyperbolicFunction):
        expr = expr.rewrite(HyperbolicFunction, sp.exp)
    field = _Field(expr, budget)
    return field.atoms, field.convert(expr)


def _factor_list(poly: PolyElement, budget: Budget) -> tuple[sp.Rational, list[tuple[PolyElement, int]]]:
    """Powers of single atoms always come out. The rest is factored only if it is small."""
    lowest_powers = tuple(map(min, zip(*poly.itermonoms(), strict=True)))
    rest = poly.exquo(poly.ring.term_new(lowest_powers, 1))
    content, found = 1, [(rest, 1)]
    if _dense_size(rest) <= _MAX_DENSE:
        budget.spend(_dense_size(rest) + len(rest) * sum(rest.degrees()))
        content, found = rest.factor_list()
    found += zip(poly.ring.gens, lowest_powers, strict=True)
    return sp.Rational(content.numerator, content.denominator), found


def _written_factors(expr: sp.Expr) -> Iterator[tuple[sp.Expr, int]]:
    for part in sp.Mul.make_args(expr):
        if part.is_Pow and part.exp.is_Integer:
            yield part.base, int(part.exp)
        else:
            yield part, 1


def _factors(expr: sp.Expr, budget: Budget) -> list[tuple[sp.Expr, int]]:
    try:
        atoms, quotient = _as_quotient(expr, budget)
    except TooHard:
        return list(_written_factors(expr))
    if not quotient.top:
        return [(sp.S.Zero, 1)]
    scale = sp.S.One
    powers: dict[PolyElement, int] = {}
    for poly, side in ((quotient.top, 1), (quotient.bottom, -1)):
        content, listed = _factor_list(poly, budget)
        scale *= content**side
        for factor, n in listed:
            powers[factor] = powers.get(factor, 0) + side * n
    found = sorted(
        ((factor.as_expr(*atoms), n) for factor, n in powers.items() if n), key=sp.default_sort_key
    )
    if scale == 1 and found:
        return found
    return [(scale, 1), *found]


def factors(expr: sp.Expr, budget: Budget) -> list[tuple[sp.Expr, int]]:
    """Factors and their powers, which may be negative. One that is too large is its own factor.

    >>> z = sp.Symbol("z")
    >>> factors(sp.diff(sp.log(1 + sp.exp(z)), z, 2), Budget(1000))
    [(exp(z) + 1, -2), (exp(z), 1)]
    """
    if expr not in budget.factored:
        budget.factored[expr] = _factors(expr, budget)
    return budget.factored[expr]


def tidy(expr: sp.Expr, budget: Budget) -> sp.Expr:
    """Factored, unless that is longer."""
    return min(sp.Mul(*(base**n for base, n in factors(expr, budget))), expr, key=size)


class Polynomial(NamedTuple):
    atoms: list[sp.Expr]
    poly: sp.Poly
    """Its k-th generator stands for the k-th atom."""

    def atoms_of_degree(self, n: int) -> list[sp.Expr]:
        return [atom for k, atom in enumerate(self.atoms) if self.poly.degree(k) == n]

    def at(self, atom: sp.Expr, value: sp.Expr) -> sp.Expr:
        return self.poly.as_expr(*(value if other == atom else other for other in self.atoms))

    def coefficients(self, atom: sp.Expr) -> list[sp.Expr]:
        """Of the powers of one atom, from the 0th up, by Taylor's formula."""
        k, poly, found = self.atoms.index(atom), self.poly, []
        for n in range(poly.degree(k) + 1):
            found.append(Polynomial(self.atoms, poly).at(atom, sp.S.Zero) / factorial(n))
            poly = poly.diff(k)
        return found


def as_polynomial(expr: sp.Expr, budget: Budget) -> Polynomial | None:
    """None if it is 0, has a denominator, or is too large."""
    try:
        atoms, (top, bottom) = _as_quotient(expr, budget)
    except TooHard:
        return None
    if not top or not bottom.is_ground:
        return None
    budget.spend(_total_degree(top) ** 2)
    return Polynomial(
        atoms, sp.Poly.from_dict(dict(top.quo_ground(bottom.LC)), *top.ring.symbols, domain=sp.QQ)
    )
