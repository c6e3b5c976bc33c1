"""The moves of school algebra. Each rewrites one sum or product, and gives it back if it does not apply."""

from collections.abc import Hashable
from fractions import Fraction
from itertools import combinations
from math import gcd, prod

from derive.calculus.contraction import terms
from derive.calculus.tidy import Powers, from_powers, powers, tidy
from derive.formula import tree
from derive.formula.arrays import is_array_operation, is_call
from derive.formula.tree import Node

_MOST_TERMS = 12
"""Nobody multiplies out more than this on a board."""
_RATIONAL = ("add", "neg", "mul", "div")


def _times(first: Powers, second: Powers, n: int = 1) -> Powers:
    """first·secondⁿ"""
    return {base: first.get(base, 0) + n * second.get(base, 0) for base in first | second}


def _swapped(own: Powers, old: Node, new: Node) -> Powers:
    """With another factor in the place of one."""
    found: Powers = {}
    for base, n in own.items():
        found = _times(found, {new if base == old else base: n})
    return found


def plus_first(node: Node) -> Node:
    """−y + ŷ is ŷ − y."""
    if node.op == "add" and len(node.args) == 2 and node.args[0].op == "neg" and node.args[1].op != "neg":
        return tree.add(*node.args[::-1])
    return node


def sign_inside(node: Node) -> Node:
    """Takes a sign into a difference that it multiplies or divides: −a(b − c) is a(c − b)."""
    coefficient, own = powers(node)
    for base, n in own.items() if coefficient < 0 else ():
        if n % 2 and base.op == "add" and len(base.args) == 2 and base.args[1].op == "neg":
            flipped = tree.add(base.args[1].args[0], tree.neg(base.args[0]))
            return from_powers(-coefficient, _swapped(own, base, flipped))
    return node


def denominators(node: Node) -> Powers:
    """What the node must be multiplied by to leave no fraction in it, nor in its brackets."""
    found: Powers = {}
    for term in node.args if node.op == "add" else [node]:
        own = powers(term)[1]
        needed = {base: -n for base, n in own.items() if n < 0}
        for base, n in own.items():
            if base.op == "add" and n == 1:
                needed = _times(needed, denominators(base))
        found |= {base: max(n, found.get(base, 0)) for base, n in needed.items()}
    return found


def has_fraction(node: Node) -> bool:
    return any(base.names() for base in denominators(node))


def _each_times(bracket: Node, multiplier: Powers) -> Node:
    parts = (from_powers(c, _times(own, multiplier)) for c, own in map(powers, bracket.args))
    return tree.add(*map(cancelled, parts))


def cancelled(node: Node) -> Node:
    """(a/u + b/v)·uv is av + bu."""
    coefficient, own = powers(node)
    for bracket, n in own.items():
        if bracket.op != "add" or n != 1:
            continue
        taken = {base: min(k, own[base]) for base, k in denominators(bracket).items() if own.get(base, 0) > 0}
        if taken:
            inside = _each_times(bracket, taken)
            rest = _times(own, taken, -1)
            return tidy(from_powers(coefficient, _swapped(rest, bracket, inside)))
    return node


def _ratio(first: Node, second: Node) -> Fraction | None:
    """The number by which one sum is a multiple of the other, if there is one."""
    if first.op != "add" or second.op != "add" or len(first.args) != len(second.args):
        return None
    top, bottom = ({frozenset(own.items()): c for c, own in map(powers, s.args)} for s in (first, second))
    if top.keys() != bottom.keys() or len(top) < len(first.args) or not all(bottom.values()):
        return None
    ratio, *others = {top[key] / bottom[key] for key in top}
    return None if others else ratio


def brackets_cancelled(node: Node) -> Node:
    """(2a − 2b)/(b − a) is −2."""
    coefficient, own = powers(node)
    for above in (base for base, n in own.items() if n > 0):
        for below in (base for base, n in own.items() if n < 0):
            ratio = _ratio(above, below)
            if ratio:
                return from_powers(coefficient * ratio ** own[above], _swapped(own, above, below))
    return node


def over_one_denominator(node: Node) -> Node:
    """a/u + b/v is (av + bu)/(uv)."""
    bottom = denominators(node)
    if node.op != "add" or not bottom:
        return node
    return tree.div(_each_times(node, bottom), from_powers(Fraction(1), bottom))


def split(node: Node) -> Node:
    """c(a + b)/u is c(a/u + b/u), for the last bracket above the line."""
    coefficient, own = powers(node)
    brackets = [base for base, n in own.items() if base.op == "add" and n == 1]
    below = {base: n for base, n in own.items() if n < 0}
    if not brackets or not below:
        return node
    apart = _each_times(brackets[-1], below)
    return from_powers(coefficient, _swapped(_times(own, below, -1), brackets[-1], apart))


def _count(node: Node) -> int:
    """Of the terms that multiplying out would give."""
    if node.op not in _RATIONAL:
        return 1
    if node.op == "add":
        return sum(map(_count, node.args))
    return prod(map(_count, node.args[:1] if node.op == "div" else node.args))


def expanded(node: Node) -> Node:
    """a(b + c) + d is ab + ac + d. Fractions first go over one denominator, where less cancels in floats."""
    if node.op != "add" or not len(node.args) < _count(node) <= _MOST_TERMS or has_fraction(node):
        return node
    return tree.add(*(tidy(term.node) for term in terms(node, lambda part: part.op in _RATIONAL)))


def _squares_as_products(node: Node) -> Node:
    if node.op == "pow" and node.args[0].op == "add" and node.args[1] == tree.TWO:
        return tree.mul(node.args[0], node.args[0])
    return node.map(_squares_as_products) if node.op in ("add", "neg", "mul") else node


def squares_expanded(node: Node) -> Node:
    """The same, with (a + b)² multiplied out too."""
    opened = _squares_as_products(node)
    return node if expanded(opened) == opened else expanded(opened)


def like_terms_added(node: Node) -> Node:
    """ab + c + ba is 2ab + c."""
    if node.op != "add":
        return node
    like: dict[Hashable, tuple[Fraction, Powers]] = {}
    for coefficient, own in map(powers, node.args):
        total, first = like.get(frozenset(own.items()), (Fraction(0), own))
        like[frozenset(own.items())] = total + coefficient, first
    if len(like) == len(node.args):
        return node
    return plus_first(tree.add(*(from_powers(total, own) for total, own in like.values() if total)))


def factored(node: Node) -> Node:
    """
    >>> from derive.formula.parser import parse
    >>> from derive.formula.printing import formula_text
    >>> formula_text(factored(parse("4*z*exp(z) - 2*z^2*exp(z)")))
    '2*z*exp(z)*(2 - z)'
    """
    if node.op != "add":
        return node
    coefficients, owns = zip(*map(powers, node.args), strict=True)
    shared = {}
    for base in owns[0]:
        exponents = [own.get(base, 0) for own in owns]
        if min(exponents) > 0 or len(set(exponents)) == 1:
            shared[base] = min(exponents)
    number = Fraction(gcd(*(c.numerator for c in coefficients)), gcd(*(c.denominator for c in coefficients)))
    shares_number = number != 1 and all(abs(c) == number for c in coefficients)
    if not number or not (shared or shares_number):
        return node
    if max(coefficients) < 0:
        number = -number
    rest = (
        from_powers(c / number, _times(own, shared, -1)) for c, own in zip(coefficients, owns, strict=True)
    )
    return tree.mul(from_powers(number, shared), plus_first(tree.add(*rest)))


def times_in(own: Powers, wanted: Powers) -> int:
    """How often one product holds all the factors of another."""
    return max(0, min((own.get(base, 0) // n for base, n in wanted.items()), default=0))


def powers_joined(node: Node) -> Node:
    """(a/b)ⁿ⁻¹·a/b is (a/b)ⁿ."""
    coefficient, own = powers(node)
    for factor, n in own.items():
        if factor.op == "pow" and n == 1:
            base, exponent = factor.args
            number, wanted = powers(base)
            if number and times_in(own, wanted):
                higher = tree.power(base, tree.add(exponent, tree.ONE))
                return from_powers(coefficient / number, _swapped(_times(own, wanted, -1), factor, higher))
    return node


def exponentials_joined(node: Node) -> Node:
    """eᵘ·e⁻²ᵘ is e⁻ᵘ. Exponents with no like terms stay apart."""
    coefficient, own = powers(node)
    for pair in combinations((base for base in own if is_call(base, "exp")), 2):
        total = tree.add(*(tidy(tree.mul(tree.number(own[base]), base.args[0])) for base in pair))
        exponent = like_terms_added(total)
        if exponent != total:
            joined = tree.ONE if exponent == tree.ZERO else tree.call("exp", exponent)
            return from_powers(coefficient, _swapped(own | {pair[0]: 1, pair[1]: 0}, pair[0], joined))
    return node


def _is_root_of_number(node: Node) -> bool:
    return is_call(node, "sqrt") and set(node.names()) <= {"pi"}


def _with_one_root(own: Powers, root: Node) -> Powers:
    """The powers of u and of √u, as one."""
    u = root.args[0]
    halves = own[root] + 2 * own.get(u, 0)
    side = 1 if halves > 0 else -1
    if halves % 2 == 0:
        return own | {root: 0, u: halves // 2}
    power = root if abs(halves) == 1 else tree.power(u, tree.number(Fraction(abs(halves), 2)))
    return _swapped(own | {root: side, u: 0}, root, power)


def roots_joined(node: Node) -> Node:
    """(√u)² is u, (z/√2)² is z²/2, u√u is u^(3/2), and √2·√π is √(2π)."""
    if is_array_operation(node) or not any(is_call(part, "sqrt") for part in node.walk()):
        return node
    node = node.map(roots_joined)
    if node.op not in ("mul", "div", "pow"):
        return node
    coefficient, before = powers(node)
    own = before
    for base, n in before.items():
        if base.op in ("mul", "div") and any(map(_is_root_of_number, base.args)):
            number, inner = powers(base)
            coefficient, own = coefficient * number**n, _times(own | {base: 0}, inner, n)
    for root in [base for base in own if is_call(base, "sqrt")]:
        own = _with_one_root(own, root) if own.get(root) else own
    for side in (1, -1):
        roots = [base for base, n in own.items() if n == side and _is_root_of_number(base)]
        if len(roots) > 1:
            joined = tree.call("sqrt", tidy(tree.mul(*(root.args[0] for root in roots))))
            own = _times(own | dict.fromkeys(roots, 0), {joined: side})
    own = {base: n for base, n in own.items() if n}
    return node if own == before else from_powers(coefficient, own)
