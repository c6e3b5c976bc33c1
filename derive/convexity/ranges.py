"""The values that a formula can take, and the conditions under which it is defined.

Trees are judged as written, because SymPy drops a domain as soon as it can cancel something.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache, reduce
from operator import add, mul, or_
from typing import TypeVar

import sympy as sp

from derive.convexity.intervals import EXP, NONNEGATIVE, PI, POSITIVE, REALS, Interval, point
from derive.convexity.lemmas import CASES, RANGES
from derive.formula import tree
from derive.formula.functions import FUNCTIONS, Function
from derive.formula.parser import fill
from derive.formula.special import Select
from derive.formula.tree import Node

Box = Mapping[sp.Expr, Interval]
Known = Mapping[Node, Interval]
"""What is known of some parts of a formula. A name that is left out may be any real number."""

_Key = TypeVar("_Key")
_GAPS = {">": POSITIVE, ">=": NONNEGATIVE, "<": -POSITIVE, "<=": -NONNEGATIVE, "=": point(0)}
_OPPOSITE = {">": "<=", "<=": ">", "<": ">=", ">=": "<", "=": "!=", "!=": "="}


def _narrowed(known: Mapping[_Key, Interval], key: _Key, span: Interval) -> dict[_Key, Interval]:
    return {**known, key: known.get(key, REALS).meet(span) or span}


def enclose(expr: sp.Expr, box: Box) -> Interval:
    """An interval around every value of a SymPy expression."""
    if expr in box:
        return box[expr]
    if expr.is_Rational:
        return point(Fraction(expr.p, expr.q))
    if isinstance(expr, Select):
        return _select(expr, box)
    args = [enclose(arg, box) for arg in expr.args]
    if expr.is_Add or expr.is_Mul:
        return reduce(add if expr.is_Add else mul, args)
    if expr.is_Pow:
        return args[0] ** args[1]
    if type(expr) in RANGES:
        return RANGES[type(expr)](*args)
    if isinstance(expr, sp.Abs):
        return abs(args[0])
    return PI if expr is sp.pi else EXP(point(1)) if expr is sp.E else REALS


def _select(expr: Select, box: Box) -> Interval:
    test, a, b = expr.args
    span, found = enclose(test, box), []
    for branch, other, side in ((a, b, POSITIVE), (b, a, -NONNEGATIVE)):
        if part := span.meet(side):
            value = enclose(branch, _narrowed(_narrowed(box, test, part), -test, -part))
            for sign, gap in ((1, part), (-1, -part)):
                if test.is_Add and branch - other == sign * test:
                    value = value.meet(enclose(other, box) + gap) or value
            found.append(value)
    return reduce(or_, found)


@cache
def template(function: Function) -> tuple[tuple[sp.Symbol, ...], sp.Expr]:
    """A function's arguments, and its meaning in them."""
    args = tuple(sp.Symbol(f"_{letter}", real=True) for letter in function.arguments)
    return args, function.meaning(*args)


def bounds(node: Node, known: Known) -> Interval:
    """An interval around every value of a tree."""
    if node in known:
        return known[node]
    if node.op == "number":
        return point(Fraction(node.text))
    if not node.args:
        return PI if node.text == "pi" else REALS
    if node.text == CASES:
        return reduce(or_, (bounds(branch, inner) for branch, inner in _branches(node, known)))
    if node.op == "mul":
        powers = ((bounds(factor, known), n) for factor, n in Counter(node.args).items())
        return reduce(mul, (span ** point(n) if n > 1 else span for span, n in powers))
    args = [bounds(arg, known) for arg in node.args]
    match node.op:
        case "add":
            return reduce(add, args)
        case "neg":
            return -args[0]
        case "div":
            return args[0] * args[1].inverse()
        case "pow":
            return args[0] ** args[1]
    symbols, meaning = template(FUNCTIONS[node.text])
    return enclose(meaning, dict(zip(symbols, args, strict=True)))


def satisfies(gap: Interval, sign: str) -> bool:
    """Whether every number in `gap` compares with 0 as `sign` says."""
    return gap.nonzero if sign == "!=" else gap.meet(_GAPS[sign]) == gap


def opposite(condition: Node) -> Node:
    return condition._replace(text=_OPPOSITE[condition.text])


def holds(condition: Node, known: Known) -> bool:
    left, right = (bounds(side, known) for side in condition.args)
    return satisfies(left - right, condition.text)


def _given(condition: Node, a: Interval, b: Interval, known: Known) -> Known:
    if condition.text == "!=":
        return known
    gap = _GAPS[condition.text]
    sides = zip(condition.args, (a.meet(b + gap), b.meet(a - gap)), strict=True)
    return {**known, **{side: span for side, span in sides if span and side.names()}}


def assuming(condition: Node, known: Known) -> Known:
    return _given(condition, bounds(condition.args[0], known), bounds(condition.args[1], known), known)


def _branches(node: Node, known: Known) -> list[tuple[Node, Known]]:
    """The branches of a `where` that may be in force, each with what is known there."""
    condition, first, second = node.args
    a, b = (bounds(side, known) for side in condition.args)
    cases = ((first, condition), (second, opposite(condition)))
    return [
        (part, _given(case, a, b, known))
        for part, case in cases
        if not satisfies(a - b, _OPPOSITE[case.text])
    ]


def requirement(node: Node, known: Known) -> Node | None:
    if node.op == "div":
        return tree.compare(node.args[1], "!=", tree.ZERO)
    if node.op == "pow":
        exponent = bounds(node.args[1], known)
        if exponent.value is not None and exponent.value.denominator == 1:
            return tree.compare(node.args[0], "!=", tree.ZERO) if exponent.value < 0 else None
        return tree.compare(node.args[0], ">=" if exponent.positive else ">", tree.ZERO)
    if node.op == "call" and (function := FUNCTIONS[node.text]).domain:
        parts = dict(zip(function.arguments, node.args, strict=True))
        return fill(f"{CASES}({function.domain}, 0, 0)", **parts).args[0]
    return None


def doubts(node: Node, known: Known) -> Iterator[tuple[Node, Node, Known]]:
    """Each part that intervals cannot show to be defined, innermost first.

    With it come the condition that it needs, and what is known where it stands.
    """
    parts = [(arg, known) for arg in node.args]
    for part, inner in [parts[0], *_branches(node, known)] if node.text == CASES and parts else parts:
        yield from doubts(part, inner)
    if (condition := requirement(node, known)) and not holds(condition, known):
        yield node, condition, known
