"""SymPy's algebra, held to a budget of work so that the answer never depends on a clock."""

from collections.abc import Iterator
from functools import lru_cache, reduce
from math import factorial, prod
from typing import Any

import sympy as sp
from sympy.polys.rings import ring

from derive.convexity.lemmas import EXPONENTIALS
from derive.convexity.ranges import enclose

_MAX_POWER, _MAX_DENSE = 20_000, 1500
_MAX_SIZE, _MAX_ATOMS, _MAX_TERMS, _MAX_DEGREE, _MAX_BITS = 400, 8, 120, 30, 400


class TooHard(Exception):
    """One step is too large to try. Another rule may still succeed."""


class Spent(Exception):
    """The whole budget is used up."""


class Budget:
    """A unit is about the work of one interval operation."""

    def __init__(self, work: int) -> None:
        self.left = work
        self.factored: dict[sp.Expr, list[tuple[sp.Expr, int]]] = {}
        """What is paid for already. A cache shared between runs would let one change another."""

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise Spent


@lru_cache(maxsize=4096)
def size(expr: sp.Expr) -> int:
    return 1 + sum(map(size, expr.args))


def derivative(expr: sp.Expr, u: sp.Symbol, budget: Budget) -> sp.Expr:
    if size(expr) > _MAX_SIZE:
        raise TooHard
    budget.spend(10 * size(expr))
    result = expr.diff(u)
    budget.spend(3 * size(result))
    return result


def put(expr: sp.Expr, u: sp.Symbol, value: sp.Expr) -> sp.Expr:
    """`expr` with `value` for u. SymPy works out a power such as 3^(10^12) at once, so that is refused."""
    if expr == u or not expr.has(u):
        return value if expr == u else expr
    args = [put(arg, u, value) for arg in expr.args]
    if expr.is_Pow or isinstance(expr, (sp.exp, *EXPONENTIALS)):
        bits = max([1, *(max(abs(n.p), n.q).bit_length() for n in args[0].atoms(sp.Rational))])
        for term in sp.Add.make_args(args[-1]):
            scale = term.as_independent(*term.free_symbols, as_Add=False)[0]
            if abs(enclose(scale, {})).hi > _MAX_POWER // (bits if expr.is_Pow else 1):
                raise TooHard
    return expr.func(*args)


def _powers(expr: sp.Expr) -> list[tuple[sp.Expr, sp.Rational]]:
    """e^(2a − b) as the rates of a and b."""
    return [term.as_coeff_Mul()[::-1] for term in sp.Add.make_args(expr.args[0])]


def _leaves(expr: sp.Expr) -> Iterator[sp.Expr]:
    if expr.is_Add or expr.is_Mul:
        for arg in expr.args:
            yield from _leaves(arg)
    elif expr.is_Pow and expr.exp.is_Rational:
        yield from _leaves(expr.base) if expr.exp >= 1 or expr.exp < 0 else ()
        yield from () if expr.exp.is_Integer else [sp.Pow(expr.base, expr.exp % 1)]
    elif not expr.is_Rational:
        yield expr


def _checked(poly: Any) -> Any:
    bits = max((max(abs(c.numerator), c.denominator).bit_length() for c in poly.values()), default=0)
    if len(poly) > _MAX_TERMS or max(map(sum, poly), default=0) > _MAX_DEGREE or bits > _MAX_BITS:
        raise TooHard
    return poly


def _dense(poly: Any) -> int:
    """The number of terms that it could have, which is what factoring and gcds pay for."""
    return prod(n + 1 for n in poly.degrees())


def _quotient(expr: sp.Expr, budget: Budget) -> tuple[list[sp.Expr], Any, Any]:
    """As a quotient of polynomials in atoms such as z, eᶻ and √(1 + z²)."""
    budget.spend(3 * size(expr))
    expr = expr.rewrite(EXPONENTIALS, sp.exp) if expr.has(*EXPONENTIALS) else expr
    leaves = list(dict.fromkeys(_leaves(expr)))
    rates: dict[sp.Expr, sp.Rational] = {}
    for rest, rate in (pair for leaf in leaves if isinstance(leaf, sp.exp) for pair in _powers(leaf)):
        rates[rest] = sp.gcd(rates.get(rest, rate), rate)
    atoms = [sp.exp(rate * rest) for rest, rate in rates.items()]
    atoms += [leaf for leaf in leaves if not isinstance(leaf, sp.exp) and leaf not in atoms]
    if len(atoms) > _MAX_ATOMS:
        raise TooHard
    polys, *gens = ring([f"a{k}" for k in range(max(1, len(atoms)))], sp.QQ)

    def times(a: Any, b: Any) -> Any:
        budget.spend(1 + len(a) * len(b) // 8)
        return _checked(a * b)

    def product(a: Any, b: Any) -> Any:
        return times(a[0], b[0]), times(a[1], b[1])

    def total(a: Any, b: Any) -> Any:
        left, right = (polys.one, polys.one) if a[1] == b[1] else (a[1], b[1])
        if (work := _dense(left) + _dense(right)) <= _MAX_DENSE:
            budget.spend(work // 4)
            _, left, right = left.cofactors(right)
        return _checked(times(a[0], right) + times(b[0], left)), times(a[1], right)

    def power(a: Any, n: int) -> Any:
        if abs(n) > _MAX_DEGREE or (n < 0 and not a[0]):
            raise TooHard
        return reduce(product, [a if n > 0 else a[::-1]] * abs(n), (polys.one, polys.one))

    def convert(e: sp.Expr) -> Any:
        if e.is_Rational:
            return _checked(polys(e)), polys.one
        if e.is_Add or e.is_Mul:
            return reduce(total if e.is_Add else product, map(convert, e.args))
        if isinstance(e, sp.exp):
            parts = (
                ((gens[list(rates).index(rest)], polys.one), rate / rates[rest]) for rest, rate in _powers(e)
            )
            return reduce(product, (power(gen, int(n)) for gen, n in parts))
        if e.is_Pow and e.exp.is_Rational and not 0 < e.exp < 1:
            whole = power(convert(e.base), int(e.exp // 1))
            root = sp.Pow(e.base, e.exp % 1)
            return product(whole, (gens[atoms.index(root)], polys.one)) if root != 1 else whole
        if e not in atoms:
            raise TooHard
        return gens[atoms.index(e)], polys.one

    top, bottom = convert(expr)
    return atoms or [sp.S.One], top, bottom


def factors(expr: sp.Expr, budget: Budget) -> list[tuple[sp.Expr, int]]:
    """Factors and their powers, which may be negative. One that is too large is its own factor."""
    if expr not in budget.factored:
        budget.factored[expr] = _factors(expr, budget)
    return budget.factored[expr]


def _factors(expr: sp.Expr, budget: Budget) -> list[tuple[sp.Expr, int]]:
    try:
        atoms, top, bottom = _quotient(expr, budget)
    except TooHard:
        parts = [
            part.as_base_exp() if part.is_Pow and part.exp.is_Integer else (part, 1)
            for part in sp.Mul.make_args(expr)
        ]
        return [(base, int(n)) for base, n in parts]
    if not top:
        return [(sp.S.Zero, 1)]
    scale = sp.S.One
    powers: dict[Any, int] = {}
    for poly, side in ((top, 1), (bottom, -1)):
        shared = poly.ring.term_new(tuple(map(min, zip(*poly, strict=True))), 1)
        rest = poly.exquo(shared)
        content, found = 1, [(rest, 1)]
        if _dense(rest) <= _MAX_DENSE:
            budget.spend(_dense(rest) + len(rest) * sum(rest.degrees()))
            content, found = rest.factor_list()
        found += zip(poly.ring.gens, shared.degrees(), strict=True)
        scale *= sp.Rational(content.numerator, content.denominator) ** side
        for factor, n in found:
            powers[factor] = powers.get(factor, 0) + side * n
    found = sorted(((f.as_expr(*atoms), n) for f, n in powers.items() if n), key=sp.default_sort_key)
    return [(scale, 1)] * (scale != 1 or not found) + found


def atoms_of(expr: sp.Expr, budget: Budget) -> tuple[list[sp.Expr], sp.Poly]:
    """Its atoms and the polynomial that it is in them. No atoms if it is not one."""
    try:
        atoms, top, bottom = _quotient(expr, budget)
    except TooHard:
        return [], None
    if not top or not bottom.is_ground:
        return [], None
    budget.spend(max(map(sum, top)) ** 2)
    return atoms, sp.Poly.from_dict(dict(top.quo_ground(bottom.LC)), *top.ring.symbols, domain=sp.QQ)


def coefficients(atoms: list[sp.Expr], poly: sp.Poly, k: int) -> list[sp.Expr]:
    """Of the powers of atom k, from the 0th up."""
    found = []
    for n in range(poly.degree(k) + 1):
        found.append(poly.as_expr(*atoms[:k], 0, *atoms[k + 1 :]) / factorial(n))
        poly = poly.diff(k)
    return found


def tidy(expr: sp.Expr, budget: Budget) -> sp.Expr:
    """Factored, unless that is longer."""
    return min(sp.Mul(*(base**n for base, n in factors(expr, budget))), expr, key=size)
