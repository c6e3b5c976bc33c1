"""Simplifies a tree as one does on the board: the order stays, and nothing is multiplied out."""

from collections.abc import Iterator
from fractions import Fraction
from math import prod

from derive.formula import tree
from derive.formula.arrays import is_array_operation
from derive.formula.tree import ONE, ZERO, Node

Powers = dict[Node, int]
"""A product, as each factor's exponent. One below the line has a negative exponent."""
_LARGE = 10**6
"""From here on, a number that was written as 1e8 is not spelled out in digits."""


def _bare(node: Node) -> bool:
    return node.op == "number" and node.text.isdigit()


def prune(node: Node) -> Node:
    """Drops terms that are 0 and factors that are 1."""
    if not node.args or is_array_operation(node):  # In there, 0·x is a vector and no mere 0.
        return node
    node = node.map(prune)
    if node.op == "add":
        first, *rest = node.args
        terms = (*first.args, *rest) if first.op == "add" else node.args
        return tree.add(*(term for term in terms if term != ZERO))
    if node.op == "mul":
        factors = [f for arg in node.args for f in (arg.args if arg.op == "mul" else [arg]) if f != ONE]
        return ZERO if ZERO in factors else tree.mul(*factors)
    if node.op in ("neg", "div", "sum") and node.args[0] == ZERO:
        return ZERO
    if node.op == "over" and node.args[1] == ZERO:
        return ZERO
    if node.op == "pow" and node.args[1] == ONE:
        return node.args[0]
    return node.args[1] if node.text == "where" and node.args[1] == node.args[2] else node


def factors(node: Node) -> tuple[Fraction, list[Node], list[Node]]:
    """A product as its whole-number coefficient, the factors above the line and those below."""
    if _bare(node):
        return Fraction(node.text), [], []
    if node.op in ("sum", "over"):
        inside, above, below = factors(node.args[-1])
        return inside, [node._replace(args=(*node.args[:-1], product(Fraction(1), above, below)))], []
    if node.op == "pow" and node.args[1].op == "neg" and _bare(node.args[1].args[0]):
        return factors(tree.div(ONE, prune(tree.power(node.args[0], node.args[1].args[0]))))
    if node.op not in ("neg", "mul", "div") or (node.op == "div" and node.args[1] == ZERO):
        return Fraction(1), [node], []
    coefficient, above, below = Fraction(-1 if node.op == "neg" else 1), [], []
    for k, (c, up, down) in enumerate(map(factors, node.args)):
        if node.op == "div" and k:
            c, up, down = _multiplied_out(c, up, down)
            c, up, down = 1 / c, down, up
        coefficient, above, below = coefficient * c, above + up, below + down
    return _with_one_number(coefficient, *_cancelled(above, below))


def _decimal(value: Fraction) -> Node | None:
    """The size of the value in decimals, if a float's digits spell it exactly."""
    if not 1e-300 < abs(value) < 1e300:
        return None
    text = repr(float(abs(value)))
    return Node("number", text=text) if Fraction(text) == abs(value) else None


def _with_one_number(
    coefficient: Fraction, above: list[Node], below: list[Node]
) -> tuple[Fraction, list[Node], list[Node]]:
    """2·0.1 is 0.2, and 2·0.5 is 1."""
    decimals = [Fraction(factor.text) for factor in above if factor.op == "number"]
    if not decimals or not all(decimals) or (len(decimals) == 1 and abs(coefficient) == 1):
        return coefficient, above, below
    value, rest = coefficient * prod(decimals), [factor for factor in above if factor.op != "number"]
    if value.denominator == 1 and abs(value) < _LARGE:
        return value, rest, below
    number = _decimal(value)
    if number is None:
        return coefficient, above, below
    return Fraction(1 if value > 0 else -1), [number, *rest], below


def _as_power(factor: Node) -> tuple[Node, int]:
    if factor.op == "pow" and _bare(factor.args[1]):
        return factor.args[0], int(factor.args[1].text)
    return factor, 1


def _raised(base: Node, n: int) -> Node:
    return base if n == 1 else tree.power(base, tree.number(n))


def _multiplied_out(
    c: Fraction, above: list[Node], below: list[Node]
) -> tuple[Fraction, list[Node], list[Node]]:
    """For a denominator: (2s²)² is 4s⁴, so that the quotient rule's square can cancel."""
    kept = []
    for factor in above:
        base, n = _as_power(factor)
        inner, ups, downs = factors(base) if n > 1 else (0, [], [])
        if inner and not downs:
            c *= inner**n
            kept += [_raised(part, n * k) for part, k in map(_as_power, ups)]
        else:
            kept.append(factor)
    return c, kept, below


def _cancelled(above: list[Node], below: list[Node]) -> tuple[list[Node], list[Node]]:
    """s/s⁴ is 1/s³."""
    for j, (base, up) in enumerate(map(_as_power, above)):
        for k, (other, down) in enumerate(map(_as_power, below)):
            if base == other:
                top = [_raised(base, up - down)] if up > down else []
                bottom = [_raised(base, down - up)] if down > up else []
                return _cancelled([*above[:j], *top, *above[j + 1 :]], [*below[:k], *bottom, *below[k + 1 :]])
    return above, below


def _gathered(factors: list[Node], whole: int) -> Node:
    """Numbers first, and equal factors as one power."""
    exponents: Powers = {}
    for factor in sorted(factors, key=lambda f: f.op != "number" and f.text != "pi"):
        base, n = _as_power(factor)
        exponents[base] = exponents.get(base, 0) + n
    return prune(
        tree.mul(tree.number(whole), *(tree.power(base, tree.number(n)) for base, n in exponents.items()))
    )


def product(coefficient: Fraction, above: list[Node], below: list[Node]) -> Node:
    """Undoes `factors`. A Σ stays beside the fraction, never on top of it."""
    if coefficient <= 0:
        return tree.neg(product(-coefficient, above, below)) if coefficient else ZERO
    sums = [factor for factor in above if factor.op == "sum"]
    top = _gathered([factor for factor in above if factor.op != "sum"], coefficient.numerator)
    bottom = _gathered(below, coefficient.denominator)
    return prune(tree.mul(top if bottom == ONE else tree.div(top, bottom), *sums))


def powers(node: Node) -> tuple[Fraction, Powers]:
    """`factors`, with equal ones counted."""
    coefficient, above, below = factors(node)
    found: Powers = {}
    for side, parts in ((1, above), (-1, below)):
        for base, n in map(_as_power, parts):
            found[base] = found.get(base, 0) + side * n
    return coefficient, {base: n for base, n in found.items() if n}


def from_powers(coefficient: Fraction, found: Powers) -> Node:
    """Undoes `powers`."""
    above = [_raised(base, n) for base, n in found.items() if n > 0]
    return product(coefficient, above, [_raised(base, -n) for base, n in found.items() if n < 0])


def _sides(node: Node, side: int) -> Iterator[tuple[Node, int]]:
    """Each factor that is no number, with 1 if it is above the line and −1 if it is below."""
    if node.op in ("neg", "mul", "div"):
        for k, arg in enumerate(node.args):
            yield from _sides(arg, -side if node.op == "div" and k else side)
    elif _as_power(node)[0] != node:
        yield from _sides(node.args[0], side)
    elif node.op != "number":
        yield node, side


def _has_both_sides(node: Node) -> bool:
    sides = set(_sides(node, 1))
    return any((factor, -side) in sides for factor, side in sides)


def cancels(node: Node) -> bool:
    """Whether `tidy` cancels more than numbers in it."""

    def count(line: Node) -> int:
        return sum(part.op in ("mul", "div") and _has_both_sides(part) for part in line.walk())

    before = count(node)
    return before > 0 and count(tidy(node)) < before


def _value(node: Node) -> Fraction | None:
    coefficient, above, below = factors(node)
    if below or any(factor.op != "number" for factor in above):
        return None
    return coefficient * prod(Fraction(factor.text) for factor in above)


def _terms(node: Node) -> list[Node]:
    """One flat sum, with its numbers added up."""
    terms = [t for term in node.args for t in (term.args if term.op == "add" else [term])]
    numbers = {k: value for k, term in enumerate(terms) if (value := _value(term)) is not None}
    if len(numbers) > 1:
        total = sum(numbers.values(), Fraction(0))
        number = tree.number(total)
        if total.denominator > 1 and any("." in part.text for k in numbers for part in terms[k].walk()):
            size = _decimal(total) or tree.number(abs(total))
            number = size if total > 0 else tree.neg(size)
        terms[min(numbers)] = number
    return [term for k, term in enumerate(terms) if k not in numbers or k == min(numbers)]


def tidy(node: Node) -> Node:
    """Also gathers numbers and signs, and cancels equal factors."""
    if node.op == "compare" or is_array_operation(node):
        return node
    node = prune(node.map(tidy))
    if node.op == "add":
        return prune(tree.add(*_terms(node)))
    return product(*factors(node)) if node.op in ("neg", "mul", "div", "over") else node
