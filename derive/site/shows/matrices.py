"""Least squares for any number of features, by SymPy's matrix calculus, checked against the engine."""

from functools import cache

import sympy as sp

from derive.formula import tree
from derive.formula.symbolic import from_sympy
from derive.formula.tree import Node, say
from derive.problem import Problem
from derive.site.scene import Scene
from derive.site.writer import Items
from numeric.errors import CheckError

_m, _p = sp.symbols("m p")
_X, _THETA, _Y = sp.MatrixSymbol("X", _m, _p), sp.MatrixSymbol("theta", _p, 1), sp.MatrixSymbol("y", _m, 1)
_CHECKED_AT, _ROWS = (2, 3), 3


def _node(e: sp.Expr) -> Node:
    if isinstance(e, sp.MatrixSymbol):
        return tree.name(e.name)
    if isinstance(e, sp.Transpose):
        return tree.transpose(_node(e.arg))
    if isinstance(e, sp.MatAdd):
        return tree.add(*sorted(map(_node, e.args), key=lambda term: term.op == "neg"))
    scale, matrices = e.as_coeff_matrices()
    product = tree.mul(*[from_sympy(scale)] * (scale not in (1, -1)), *map(_node, matrices))
    return tree.neg(product) if scale == -1 else product


def _explicit(e: sp.Expr, known: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    if e in known or not e.args:
        return known.get(e, e)
    return e.func(*(_explicit(arg, known) for arg in e.args)).doit()


def _check(n: int, formulas: tuple[sp.Expr, ...]) -> None:
    """Entry by entry, with a symbol for every number in the data."""
    problem = Problem(" + ".join(f"w{j}*x{j}" for j in range(1, n + 1)) + " + b")
    *inputs, y = ([sp.IndexedBase(name)[i + 1] for i in range(_ROWS)] for name in (*problem.spec.inputs, "y"))
    known = {
        _m: sp.Integer(_ROWS),
        _X: sp.ImmutableMatrix([*inputs, [1] * _ROWS]).T,
        _THETA: sp.ImmutableMatrix(sp.symbols(problem.parameters)),
        _Y: sp.ImmutableMatrix(y),
    }
    derived = ([problem.cost], list(problem.gradient.values()), problem.hessian)
    for formula, entries in zip(formulas, derived, strict=True):
        gap = sp.ImmutableMatrix(entries).subs(_m, _ROWS).doit() - _explicit(formula, known)
        if any(gap.expand()):
            raise CheckError(f"the matrix form {formula} disagrees with the derivation at n = {n}.")


@cache
def _derived() -> tuple[Node, ...]:
    error = _X * _THETA - _Y
    cost = sp.MatMul(1 / (2 * _m), sp.Transpose(error), error)
    gradient = cost.doit().diff(_THETA)
    formulas = cost, gradient, gradient.diff(_THETA)
    for n in _CHECKED_AT:
        _check(n, formulas)
    return tuple(map(_node, formulas))


def matrix_form(scene: Scene) -> Items:
    """The cost, gradient and Hessian of least squares with any number of features, as matrices."""
    J = tree.name("J")
    for left, right in zip((J, tree.mul(tree.name("∇"), J), tree.name("H")), _derived(), strict=True):
        yield say(formula=tree.equal(left, right))
    sizes = " and ".join(map(str, _CHECKED_AT))
    yield say(
        f"✓ Each entry equals the step-by-step derivation's, for {sizes} features and any {_ROWS} examples."
    )
