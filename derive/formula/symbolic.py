"""Between trees and SymPy."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import sympy as sp

from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.special import Select
from derive.formula.tree import Node
from numeric.errors import InputError

MAX_EXPONENT = 200
_MAX_BITS = 20_000


class Datum(sp.Symbol):
    """A symbol that differs from example to example."""


def symbol(node: Node) -> sp.Symbol:
    return (Datum if node.op == "data" else sp.Symbol)(node.text, real=True)


def _guard(base: sp.Expr, exponent: sp.Expr) -> None:
    """SymPy works powers out as soon as they are written, so a huge one is refused before that."""
    if exponent.is_number:
        inner = max([1, *(abs(p.exp) for p in base.atoms(sp.Pow) if p.exp.is_Rational)])
        bits = max([1, *(max(abs(n.p), n.q).bit_length() for n in base.atoms(sp.Rational))])
        size = abs(sp.N(exponent, 5))
        large = size.is_comparable and (size * inner > MAX_EXPONENT or size * bits > _MAX_BITS)
    else:
        large = any(abs(n) > _MAX_BITS for n in exponent.atoms(sp.Rational))
    if large:
        raise InputError(
            f"a power is too large: exponents, multiplied through, may be at most {MAX_EXPONENT}."
        )


def combine(node: Node, args: Sequence[sp.Expr]) -> sp.Expr:
    """The meaning of one node, given the meanings of its arguments."""
    match node.op:
        case "number":
            return sp.Rational(Fraction(node.text))
        case "name" | "data":
            return sp.pi if node.text == "pi" else symbol(node)
        case "add":
            return sp.Add(*args)
        case "mul":
            return sp.Mul(*args)
        case "neg":
            return -args[0]
        case "div":
            return args[0] / args[1]
        case "pow":
            _guard(*args)
            return _without_abs(args[0] ** args[1])
        case "compare":
            gap = args[1] - args[0] if "<" in node.text else args[0] - args[1]
            if node.text in ("<", ">"):
                return gap
            apart = Select(gap, 1, Select(-gap, 1, 0))
            return {"=": Select(apart, 0, 1), "!=": apart}.get(node.text, Select(-gap, 0, 1))
        case "mark":
            return args[0]
    if node.text == "where" and isinstance(args[0], Select) and args[0].args[1:] == (0, 1):
        return Select(args[0].args[0], args[2], args[1])
    for arg in args:
        if arg.is_number and (size := abs(sp.N(arg, 5))).is_comparable and size > 1e301:
            raise InputError(f"the argument of {node.text} is a number beyond 1e300.")
        for term in sp.Add.make_args(arg):  # SymPy turns exp(n·log u) into a power.
            coefficient, rest = term.as_coeff_Mul()
            if isinstance(rest, sp.log) and FUNCTIONS[node.text].template[1].has(sp.exp):
                _guard(rest.args[0], coefficient)
    return _without_abs(FUNCTIONS[node.text].meaning(*args))


def _without_abs(expr: sp.Expr) -> sp.Expr:
    """SymPy turns sqrt(u²) into its own `Abs`, whose second derivative no code can evaluate."""
    return expr.replace(sp.Abs, FUNCTIONS["abs"].meaning) if expr.has(sp.Abs) else expr


def to_sympy(node: Node) -> sp.Expr:
    """In exp, log, `Select` and SymPy's other functions; all symbols are real."""
    return combine(node, [to_sympy(arg) for arg in node.args])


def spelled_kink(expr: sp.Expr) -> tuple[str, sp.Expr] | None:
    """The function of one argument that this `Select` spells, if there is one."""
    kinked = (name for name, function in FUNCTIONS.items() if function.kink and function.arguments == "u")
    return next(
        ((name, expr.args[0]) for name in kinked if FUNCTIONS[name].meaning(expr.args[0]) == expr), None
    )


def from_sympy(
    expr: sp.Expr, order: Sequence[str] = (), known: Callable[[sp.Expr], Node | None] | None = None
) -> Node:
    """A tree to show, with names in the given order. `known` may supply the tree of any part."""

    def rank(node: Node) -> list[int]:
        return [order.index(n) if n in order else len(order) for n in node.names()] or [len(order) + 1]

    def convert(e: sp.Expr) -> Node:
        if known and (node := known(e)):
            return node
        if e.is_Symbol:
            return tree.data(e.name) if isinstance(e, Datum) else tree.name(e.name)
        if e.is_Rational:
            return tree.number(Fraction(e.p, e.q))
        if e in (sp.pi, sp.E):
            return tree.name("pi") if e == sp.pi else tree.call("exp", tree.ONE)
        if e.is_Add:
            terms = sorted(map(convert, e.as_ordered_terms()), key=rank)
            lead = next((t for t in terms if t.op != "neg"), terms[0])
            return tree.add(lead, *(t for t in terms if t is not lead))
        if e.is_Mul and e.as_coeff_Mul()[0] < 0:
            return tree.neg(convert(-e))
        if e.is_Mul or e.is_Pow:
            return quotient(e)
        if isinstance(e, Select):
            t, a, b = map(convert, e.args)
            if kink := spelled_kink(e):
                return tree.call(kink[0], t)
            return tree.call("where", tree.compare(t, ">", tree.ZERO), a, b)
        return tree.call(type(e).__name__.lower(), *map(convert, e.args))

    def quotient(e: sp.Expr) -> Node:
        sides: tuple[list[Node], list[Node]] = ([], [])
        for factor in e.as_ordered_factors():
            if factor.is_Rational:
                for side, whole in zip(sides, (factor.p, factor.q), strict=True):
                    if whole != 1:
                        side.append(tree.number(whole))
                continue
            base, exponent = factor.args if factor.is_Pow else (factor, sp.S.One)
            node, size = convert(base), -exponent if exponent.is_negative else exponent
            if size != 1:
                node = tree.call("sqrt", node) if size == sp.S.Half else tree.power(node, convert(size))
            sides[bool(exponent.is_negative)].append(node)
        top, bottom = (tree.mul(*sorted(s, key=lambda n: rank(n) if n.names() else [-1])) for s in sides)
        return tree.div(top, bottom) if sides[1] else top

    return convert(sp.S(expr))
