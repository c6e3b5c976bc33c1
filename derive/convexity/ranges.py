"""The values that a formula can take, and the conditions under which it is defined.

Trees are judged as written, because SymPy drops a domain as soon as it can cancel something.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import reduce
from operator import add, mul, or_
from typing import NamedTuple

import sympy as sp

from derive.convexity.intervals import (
    AT_LEAST_ONE,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    PI,
    POSITIVE,
    REALS,
    ZERO,
    E,
    Interval,
    image,
    point,
)
from derive.convexity.smoothness import graph_of, in_exp_and_log, singularities
from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.functions import FUNCTIONS
from derive.formula.parser import fill
from derive.formula.special import Select
from derive.formula.tree import Node

Box = Mapping[sp.Expr, Interval]
"""What is known of some parts of a SymPy expression. A symbol that is left out may be any real number."""
Known = Mapping[Node, Interval]
"""The same for a tree."""

_GAPS = {">": POSITIVE, ">=": NONNEGATIVE, "<": NEGATIVE, "<=": NONPOSITIVE, "=": ZERO}
"""The values of left − right for which each comparison holds."""
_OPPOSITE = {">": "<=", "<=": ">", "<": ">=", ">=": "<", "=": "!=", "!=": "="}


def enclose(expr: sp.Expr, box: Box) -> Interval:
    """An interval around every value of a SymPy expression."""
    if expr in box:
        return box[expr]
    if expr.is_Rational:
        return point(Fraction(expr.p, expr.q))
    if not expr.args:
        return {sp.pi: PI, sp.E: E}.get(expr, REALS)
    if isinstance(expr, Select):
        return _enclose_cases(expr, box)
    args = [enclose(arg, box) for arg in expr.args]
    if expr.is_Add:
        return reduce(add, args)
    if expr.is_Mul:
        return reduce(mul, args)
    if expr.is_Pow:
        return args[0] ** args[1]
    if isinstance(expr, sp.Abs):
        return abs(args[0])
    if graph := graph_of(expr):
        return image(graph, args[0])
    if isinstance(expr, sp.Function) and len(args) == 1:
        return _enclose_in_exp_and_log(expr.func, args[0])
    return REALS


def _enclose_in_exp_and_log(function: Callable[[sp.Expr], sp.Expr], span: Interval) -> Interval:
    """SymPy's identities are for complex numbers, so one is used only where all its parts are real."""
    u = sp.Symbol("_u", real=True)
    form = in_exp_and_log(function(u))
    if form is None:
        return REALS
    for singularity in singularities(form, {u}):
        values = enclose(singularity.part, {u: span})
        if not (values.positive if singularity.needs_positive else values.nonzero):
            return REALS
    return enclose(form, {u: span})


def _narrowed(box: Box, expr: sp.Expr, span: Interval) -> Box:
    return {**box, expr: box.get(expr, REALS).meet(span) or span}


def _enclose_cases(expr: Select, box: Box) -> Interval:
    test, above, below = expr.args
    span, found = enclose(test, box), []
    for branch, other, side in ((above, below, POSITIVE), (below, above, NONPOSITIVE)):
        in_force = span.meet(side)
        if in_force is None:
            continue
        values = enclose(branch, _narrowed(_narrowed(box, test, in_force), -test, -in_force))
        if test.is_Add:  # In max and min the branches differ by the test, so one bounds the other.
            difference = branch - other
            if difference == test:
                values = values.meet(enclose(other, box) + in_force) or values
            elif difference == -test:
                values = values.meet(enclose(other, box) - in_force) or values
        found.append(values)
    return reduce(or_, found)


def bounds(node: Node, known: Known) -> Interval:
    """An interval around every value of a tree.

    >>> from derive.formula.parser import parse
    >>> bounds(parse("1 - sigmoid(x)"), {}).positive
    True
    """
    if node in known:
        return known[node]
    if node.op == "number":
        return point(Fraction(node.text))
    if not node.args:
        return PI if node.text == "pi" else REALS
    if is_call(node, "where"):
        return reduce(or_, (bounds(branch, there) for branch, there in _branches(node, known)))
    if node.op == "over":
        return bounds(node.args[1], known) * AT_LEAST_ONE  # The number of terms, times their mean.
    if node.op == "mul":  # u·u is never negative, which a product of two intervals would not show.
        factors = [(bounds(factor, known), n) for factor, n in Counter(node.args).items()]
        return reduce(mul, (span ** point(n) if n > 1 else span for span, n in factors))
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
    symbols, meaning = FUNCTIONS[node.text].template
    return enclose(meaning, dict(zip(symbols, args, strict=True)))


def satisfies(gap: Interval, sign: str) -> bool:
    """Whether every number in `gap` compares with 0 as `sign` says."""
    return gap.nonzero if sign == "!=" else gap.meet(_GAPS[sign]) == gap


def opposite(condition: Node) -> Node:
    return condition._replace(text=_OPPOSITE[condition.text])


def holds(condition: Node, known: Known) -> bool:
    left, right = (bounds(side, known) for side in condition.args)
    return satisfies(left - right, condition.text)


def assuming(condition: Node, known: Known) -> Known:
    """What is known where the condition holds."""
    left, right = (bounds(side, known) for side in condition.args)
    return _with_sides_narrowed(condition, left, right, known)


def _with_sides_narrowed(condition: Node, left: Interval, right: Interval, known: Known) -> Known:
    if condition.text == "!=":
        return known
    gap, narrowed = _GAPS[condition.text], dict(known)
    for side, span in zip(condition.args, (left.meet(right + gap), right.meet(left - gap)), strict=True):
        if span and side.names():
            narrowed[side] = span
    return narrowed


def _branches(node: Node, known: Known) -> list[tuple[Node, Known]]:
    """The branches of a `where` that may be in force, each with what is known there."""
    condition, first, second = node.args
    left, right = (bounds(side, known) for side in condition.args)
    found = []
    for branch, case in ((first, condition), (second, opposite(condition))):
        if not satisfies(left - right, opposite(case).text):
            found.append((branch, _with_sides_narrowed(case, left, right, known)))
    return found


def requirement(node: Node, known: Known) -> Node | None:
    """The condition under which this one operation is defined, if it needs any."""
    if node.op == "div":
        return tree.compare(node.args[1], "!=", tree.ZERO)
    if node.op == "pow":
        exponent = bounds(node.args[1], known)
        if exponent.value is not None and exponent.value.denominator == 1:
            return tree.compare(node.args[0], "!=", tree.ZERO) if exponent.value < 0 else None
        return tree.compare(node.args[0], ">=" if exponent.positive else ">", tree.ZERO)
    if node.op == "call" and FUNCTIONS[node.text].domain:
        function = FUNCTIONS[node.text]
        parts = dict(zip(function.arguments, node.args, strict=True))
        return fill(f"where({function.domain}, 0, 0)", **parts).args[0]  # Conditions parse only in a where.
    return None


class Requirement(NamedTuple):
    part: Node
    condition: Node
    known: Known
    """What is known where the part stands."""


def requirements(node: Node, known: Known) -> Iterator[Requirement]:
    """Of every part that may be in force, innermost first."""
    if is_call(node, "where"):
        parts = [(node.args[0], known), *_branches(node, known)]
    else:
        parts = [(arg, known) for arg in node.args]
    for part, there in parts:
        yield from requirements(part, there)
    if condition := requirement(node, known):
        yield Requirement(node, condition, known)


def doubts(node: Node, known: Known) -> Iterator[Requirement]:
    """The requirements that intervals cannot show to be met."""
    return (found for found in requirements(node, known) if not holds(found.condition, found.known))
