"""Simplifies a tree as one does on the board: the order stays, and nothing is multiplied out."""

from fractions import Fraction
from math import prod

from derive.formula import tree
from derive.formula.arrays import is_array_operation
from derive.formula.tree import ONE, ZERO, Node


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
    if node.op not in ("neg", "mul", "div") or (node.op == "div" and node.args[1] == ZERO):
        return Fraction(1), [node], []
    coefficient, above, below = Fraction(-1 if node.op == "neg" else 1), [], []
    for k, (c, up, down) in enumerate(map(factors, node.args)):
        if node.op == "div" and k:
            c, up, down = _multiplied_out(c, up, down)
            c, up, down = 1 / c, down, up
        coefficient, above, below = coefficient * c, above + up, below + down
    return coefficient, *_cancelled(above, below)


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
    powers: dict[Node, int] = {}
    for factor in sorted(factors, key=lambda f: f.op != "number" and f.text != "pi"):
        base, n = _as_power(factor)
        powers[base] = powers.get(base, 0) + n
    return prune(
        tree.mul(tree.number(whole), *(tree.power(base, tree.number(n)) for base, n in powers.items()))
    )


def product(coefficient: Fraction, above: list[Node], below: list[Node]) -> Node:
    """Undoes `factors`. A Σ stays beside the fraction, never on top of it."""
    if coefficient <= 0:
        return tree.neg(product(-coefficient, above, below)) if coefficient else ZERO
    sums = [factor for factor in above if factor.op == "sum"]
    top = _gathered([factor for factor in above if factor.op != "sum"], coefficient.numerator)
    bottom = _gathered(below, coefficient.denominator)
    return prune(tree.mul(top if bottom == ONE else tree.div(top, bottom), *sums))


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
        terms[min(numbers)] = tree.number(sum(numbers.values(), Fraction(0)))
    return [term for k, term in enumerate(terms) if k not in numbers or k == min(numbers)]


def tidy(node: Node) -> Node:
    """Also gathers numbers and signs, and cancels equal factors."""
    if node.op == "compare" or is_array_operation(node):
        return node
    node = prune(node.map(tidy))
    if node.op == "add":
        return prune(tree.add(*_terms(node)))
    return product(*factors(node)) if node.op in ("neg", "mul", "div", "over") else node
