"""An update rule along one eigenvector of a quadratic cost's Hessian, where a linear rule is a matrix."""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp

from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.printing import formula_text
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import Node
from derive.formula.updates import GRADIENT, HESSIAN, STEP, THETA
from numeric.errors import InputError

Lines = tuple[tuple[Node, Node], ...]

_MATRICES = (HESSIAN, tree.name("I"))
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


def _is_matrix(node: Node) -> bool:
    if node.op == "matmul" or is_call(node, "solve"):
        return False
    return node in _MATRICES or any(map(_is_matrix, node.args))


def along(formula: Node, eigenvalue: Node) -> Node:
    """There H is λ and I is 1. Where a matrix is 0, the shortest solution has no part."""
    if not formula.args:
        return formula.substitute(dict(zip(_MATRICES, (eigenvalue, tree.ONE), strict=True)))
    inside = formula.map(lambda arg: along(arg, eigenvalue))
    if is_call(formula, "solve"):
        matrix, vector = inside.args
        return tree.ZERO if to_sympy(matrix) == 0 else tree.div(vector, matrix)
    if formula.op == "matmul" and any(map(_is_matrix, formula.args)):
        return tree.mul(*inside.args)
    return inside


@dataclass(frozen=True)
class LinearStep:
    """One step takes x to Mx + θ*·`per_minimum` + `constant`, where θ* is the minimum."""

    names: list[Node]
    """Those of x: θ, and then the state."""
    matrix: sp.Matrix
    per_minimum: sp.Matrix
    constant: sp.Matrix


def _acts_on_entries(formula: Node) -> bool:
    """A sum, a norm or a dot product would mix the eigenvectors."""
    return not any(node.op == "matmul" or is_call(node, "sum", "norm") for node in formula.walk())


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
        formula = along(written.substitute(values), eigenvalue)
        if STEP in formula.leaves():
            raise InputError(f"the line '{line}' uses t, so no one matrix describes every step.")
        if not _acts_on_entries(formula):
            raise InputError(
                f"the line '{line}' mixes the entries, so no matrix describes a step along one eigenvector."
            )
        value = to_sympy(formula).xreplace(latest)
        if not _is_linear(value, variables):
            raise InputError(
                f"the line '{line}' is not linear in g, θ and the state, so no matrix describes a step."
            )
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
