"""Finds in a line the formulas that have a name: a named quantity's, or a known function's."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import sympy as sp

from derive.calculus.algebra import Unknowns, is_zero
from derive.calculus.rewrites import denominators, sign_inside, times_in
from derive.calculus.tidy import from_powers, powers, tidy
from derive.formula import tree
from derive.formula.arrays import is_array_operation, is_call
from derive.formula.functions import FUNCTIONS
from derive.formula.symbolic import combine, from_sympy, to_sympy
from derive.formula.tree import Node

_ARITHMETIC = ("add", "neg", "mul", "div", "number")


def by_name(line: Node, names: Mapping[Node, Node]) -> Node:
    """Each formula is found also where its factors stand apart, and as often as it is there.

    >>> from derive.formula.parser import parse
    >>> from derive.formula.printing import formula_text
    >>> formula_text(by_name(parse("r*V*x/(K + x)^2"), {parse("h"): parse("V*x/(K + x)")}))
    'r*h/(K + x)'
    """
    for name, formula in names.items():
        line = _named(line, name, formula)
    return line


def _named(node: Node, name: Node, formula: Node) -> Node:
    if node == formula:
        return name
    if node.op == "compare" or is_array_operation(node):
        return node
    if node.op in ("mul", "div"):
        (coefficient, own), (number, wanted) = powers(node), powers(formula)
        times = times_in(own, wanted)
        if times and number:
            first = next(base for base in own if base in wanted or (base.args and base in formula.walk()))
            left = {}
            for base, n in own.items():
                if base == first:
                    left[name] = own.get(name, 0) + times
                left.setdefault(base, n - times * wanted.get(base, 0))
            node = from_powers(coefficient / number**times, left)
    return node.map(lambda arg: _named(arg, name, formula))


def _unknowns(formula: Node) -> set[Node]:
    """What the formula does arithmetic on."""
    if formula.op not in _ARITHMETIC:
        return {formula}
    return {part for arg in formula.args for part in _unknowns(arg)}


def solved(name: Node, formula: Node, line: Node) -> dict[Node, Node]:
    """If the formula is arithmetic on one function in the line: that, and the brackets round it, by `name`.

    >>> from derive.formula.parser import parse
    >>> from derive.formula.printing import formula_text
    >>> found = solved(parse("h"), parse("1/(1 + exp(-z))"), parse("exp(-z)"))
    >>> [f"{formula_text(part)} = {formula_text(value)}" for part, value in found.items()]
    ['1 + exp(-z) = 1/h', 'exp(-z) = (1 - h)/h']
    """
    unknown, *others = _unknowns(formula) or [formula]
    if others or unknown.op != "call" or unknown == formula or unknown not in line.walk():
        return {}
    u, named = sp.Dummy(), sp.Dummy()

    def meaning(part: Node, value: sp.Expr) -> sp.Expr:
        return value if part == unknown else combine(part, [meaning(arg, value) for arg in part.args])

    with suppress(ValueError):
        found, value = sp.solve_linear(meaning(formula, u), named, [u])
        if found == u:
            brackets = (part for part in formula.walk() if part.op == "add" and part != formula)
            parts = [*(part for part in brackets if _unknowns(part) == {unknown}), unknown]
            values = {part: sp.factor(meaning(part, value)) for part in parts}
            return {part: sign_inside(from_sympy(v, known={named: name}.get)) for part, v in values.items()}
    return {}


def substituted(node: Node, values: Mapping[Node, Node]) -> Node:
    """With the values put in. A power of one is taken factor by factor, so that they can cancel."""
    if node.op == "pow" and node.args[0] in values and node.args[1].text.isdigit():
        (number, own), n = powers(values[node.args[0]]), int(node.args[1].text)
        return from_powers(number**n, {base: n * k for base, k in own.items()})
    return values[node] if node in values else node.map(lambda arg: substituted(arg, values))


def _quotients_of_exponentials() -> Iterator[tuple[str, sp.Symbol, sp.Expr]]:
    """The table's functions that are such a quotient: the name, the argument and the quotient."""
    for name, function in FUNCTIONS.items():
        (u, *_), meaning = function.template
        if function.in_exp:
            meaning = function.in_exp(u)
        unknowns = Unknowns()
        bottom = unknowns.hide(meaning).as_numer_denom()[1]
        if bottom.is_Add and all(isinstance(part, sp.exp) for part in unknowns.symbols):
            yield name, u, meaning


def _is_in_exponentials(node: Node) -> bool:
    unknowns = _unknowns(node)
    return bool(unknowns) and all(is_call(part, "exp") for part in unknowns)


def _spelled_by(quotient: Node) -> Iterator[Node]:
    """The calls that equal a quotient in eᵘ and e⁻ᵘ. SymPy gets a letter for u, which may hold arrays."""
    inner = next(part for part in quotient.walk() if is_call(part, "exp")).args[0]
    v = tree.name("v")
    arguments = {tidy(tree.neg(inner)): tree.neg(v), inner: v}
    plain = {tree.call("exp", u): tree.call("exp", letter) for u, letter in arguments.items()}
    if _unknowns(quotient) <= set(plain):
        written = to_sympy(quotient.replace(plain))
        for name, u, meaning in _quotients_of_exponentials():
            for argument, letter in arguments.items():
                if is_zero(written - meaning.xreplace({u: to_sympy(letter)})):
                    yield tree.call(name, argument)


def known_functions(line: Node) -> dict[Node, Node]:
    """The table's functions that a quotient of parts of the line spells out, each with that quotient.

    >>> from derive.formula.parser import parse
    >>> from derive.formula.printing import formula_text
    >>> [formula_text(call) for call in known_functions(parse("exp(-z)/(1 + exp(-z))^2"))]
    ['sigmoid(z)', 'sigmoid(-z)']
    """
    below = (base for part in line.walk() if part.op == "div" for base in denominators(part))
    found: dict[Node, Node] = {}
    for bottom in dict.fromkeys(base for base in below if base.op == "add" and _is_in_exponentials(base)):
        parts = (part for part in line.walk() if part.op in ("add", "call") and part != bottom)
        tops = (
            top for top in parts if top.size() <= bottom.size() + 1 and _unknowns(top) <= _unknowns(bottom)
        )
        for top in dict.fromkeys([tree.ONE, *tops]):
            found |= dict.fromkeys(_spelled_by(tree.div(top, bottom)), tree.div(top, bottom))
    return found
