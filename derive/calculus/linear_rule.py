"""An update rule along one eigenvector of a quadratic cost's Hessian, where a linear rule is a matrix."""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp

from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.printing import formula_text
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import Node
from derive.formula.updates import GRADIENT, HESSIAN, STEP, THETA
from numeric.errors import InputError

Lines = tuple[tuple[Node, Node], ...]

DIGITS = 30
"""Irrational numbers are kept to about twice the digits of a float."""


def in_fractions(expr: sp.Expr) -> sp.Expr:
    """With a fraction in place of each irrational number."""
    numbers = (u for u in sp.preorder_traversal(expr) if u.is_number and u.is_real and not u.is_Rational)
    return expr.xreplace({u: sp.Rational(u.n(DIGITS)) for u in numbers})


def feeding_theta(lines: Lines) -> Lines:
    """Without the lines that θ never feels, such as a running total."""
    wanted = {THETA}
    for _ in lines:
        wanted |= {leaf for name, formula in lines if name in wanted for leaf in formula.leaves()}
    return tuple((name, formula) for name, formula in lines if name in wanted)


def along(formula: Node, eigenvalue: Node) -> Node:
    """H⁻¹u is u/λ there. Where λ is 0, the shortest solution has no part."""
    if formula.op == "call" and formula.text == "solve" and formula.args[0] == HESSIAN:
        if eigenvalue == tree.ZERO:
            return tree.ZERO
        return tree.div(along(formula.args[1], eigenvalue), eigenvalue)
    return formula.map(lambda arg: along(arg, eigenvalue))


@dataclass(frozen=True)
class LinearStep:
    """One step takes x to Mx + θ*·`per_minimum` + `constant`, where θ* is the minimum."""

    names: list[Node]
    """Those of x: θ, and then the state."""
    matrix: sp.Matrix
    per_minimum: sp.Matrix
    constant: sp.Matrix


def _acts_on_entries(formula: Node) -> bool:
    calls = (node.text for node in formula.walk() if node.op == "call")
    return HESSIAN not in formula.leaves() and all(name in FUNCTIONS for name in calls)


def _is_linear(expr: sp.Expr, variables: list[sp.Symbol]) -> bool:
    polynomial = expr.as_poly(*variables)
    return polynomial is not None and polynomial.total_degree() <= 1


def linear_step(lines: Lines, values: Mapping[Node, Node], eigenvalue: Node) -> LinearStep:
    """With g = λ(θ − θ*). Raises `InputError` at a line that is not linear, or that uses t.

    >>> from derive.formula.updates import update_rule
    >>> linear_step(update_rule("momentum").lines, {}, tree.name("lam")).matrix.tolist()
    [[-alpha*lam + 1, -alpha*beta], [lam, beta]]
    """
    lines = feeding_theta(lines)
    assigned = list(dict.fromkeys([THETA, *(name for name, _ in lines)]))
    g = symbol(GRADIENT)
    variables = [g, *map(symbol, assigned)]
    latest: dict[sp.Symbol, sp.Expr] = {}
    for name, written in lines:
        line = f"{name.text} = {formula_text(written)}"
        formula = along(written, eigenvalue).substitute(values)
        if STEP in formula.leaves():
            raise InputError(f"the line '{line}' uses t, so each step has a matrix of its own.")
        value = to_sympy(formula).xreplace(latest) if _acts_on_entries(formula) else None
        if value is None or not _is_linear(value, variables):
            raise InputError(f"the line '{line}' is not linear in g, θ and the state.")
        latest[symbol(name)] = value
    used = set().union(*(value.free_symbols for value in latest.values()))
    names = [name for name in assigned if name == THETA or symbol(name) in used]
    old = [symbol(name) for name in names]
    new = sp.Matrix([latest.get(x, x) for x in old])
    slope = to_sympy(eigenvalue)
    return LinearStep(
        names=names,
        matrix=new.xreplace({g: slope * old[0]}).jacobian(old),
        per_minimum=-slope * new.diff(g),
        constant=new.xreplace(dict.fromkeys(variables, sp.S.Zero)),
    )
