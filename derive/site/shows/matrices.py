"""Least squares for any number of features, by SymPy's matrix calculus, checked against the engine."""

from functools import cache

import sympy as sp

from derive.calculus.algebra import is_zero
from derive.formula import tree
from derive.formula.parser import parse
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy, to_sympy
from derive.formula.tree import Node, say
from derive.problem import Problem
from derive.site.scene import Scene
from derive.site.writer import Items
from numeric.errors import CheckError, InputError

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


def _difference(spec: Spec) -> str | None:
    """What sets this cost apart from the mean of (ŷ − y)²/2 with ŷ = Xθ, if anything does."""
    if spec.model.degree(tree.YHAT, spec.parameters) != 1:
        return "the model is not linear in its parameters"
    if not is_zero(spec.meaning(tree.YHAT).xreplace(dict.fromkeys(spec.symbols, sp.S.Zero))):
        return "the model has a term with no parameter in it"
    if not is_zero(to_sympy(spec.valued(spec.loss)) - to_sympy(parse("(yhat - y)^2/2"))):
        return "the loss does not multiply out to (yhat - y)^2/2"
    if not is_zero(spec.meaning(spec.penalty)):
        return "the cost has a penalty"
    return None


def matrix_form(scene: Scene) -> Items:
    """The cost, gradient and Hessian as matrices. Only for a linear model, squared loss and no penalty."""
    spec = scene.spec
    if difference := _difference(spec):
        raise InputError(
            f"matrix-form is derived only for plain least squares, and here {difference}.\n"
            "  show: [partials, hessian] gives this cost's own derivatives."
        )
    cost, hessian = tree.name(spec.cost_name), tree.name(spec.fresh("H K"))
    count = {tree.name("m"): tree.name(spec.count)}
    for left, right in zip((cost, tree.mul(tree.name("∇"), cost), hessian), _derived(), strict=True):
        yield say(formula=tree.equal(left, right.replace(count)))
    sizes = " and ".join(map(str, _CHECKED_AT))
    yield say(
        f"✓ Each entry equals the step-by-step derivation's, for {sizes} features and any {_ROWS} examples."
    )
