"""Least squares for any number of features, by SymPy's matrix calculus, checked against the derivation."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

import sympy as sp

from derive.calculus import sums
from derive.calculus.algebra import is_zero
from derive.formula.parser import parse
from derive.formula.spec import Spec, specify
from derive.formula.symbolic import to_sympy
from derive.formula.tree import YHAT
from numeric.errors import CheckError

CHECKED_FEATURES, CHECKED_ROWS = (2, 3), 3
_LOSS = "(yhat - y)^2/2"

_m, _p = sp.symbols("m p")
_X, _THETA, _Y = sp.MatrixSymbol("X", _m, _p), sp.MatrixSymbol("theta", _p, 1), sp.MatrixSymbol("y", _m, 1)


@dataclass(frozen=True)
class MatrixForm:
    """In X, θ, y and m."""

    cost: sp.MatrixExpr
    gradient: sp.MatrixExpr
    hessian: sp.MatrixExpr


class Obstacle(Enum):
    """What sets a cost apart from the mean of (ŷ − y)²/2 with ŷ = Xθ."""

    NOT_LINEAR = auto()
    OFFSET = auto()
    OTHER_LOSS = auto()
    PENALTY = auto()


def _obstacle(spec: Spec) -> Obstacle | None:
    if spec.model.degree(YHAT, spec.parameters) != 1:
        return Obstacle.NOT_LINEAR
    if not is_zero(spec.meaning(YHAT).xreplace(dict.fromkeys(spec.symbols, sp.S.Zero))):
        return Obstacle.OFFSET
    if not is_zero(to_sympy(spec.valued(spec.loss)) - to_sympy(parse(_LOSS))):
        return Obstacle.OTHER_LOSS
    if not is_zero(spec.meaning(spec.penalty)):
        return Obstacle.PENALTY
    return None


def _explicit(expr: sp.Expr, known: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    if expr in known or not expr.args:
        return known.get(expr, expr)
    return expr.func(*(_explicit(arg, known) for arg in expr.args)).doit()


def _check(form: MatrixForm, n: int) -> None:
    """Entry by entry for n features, with a symbol for every number in the data."""
    spec = specify(" + ".join(f"w{j}*x{j}" for j in range(1, n + 1)) + " + b", _LOSS)
    rows = range(1, CHECKED_ROWS + 1)
    known = {
        _m: sp.Integer(CHECKED_ROWS),
        _X: sp.ImmutableMatrix([[*(sp.IndexedBase(x)[i] for x in spec.inputs), 1] for i in rows]),
        _THETA: sp.ImmutableMatrix(sp.symbols(spec.parameters)),
        _Y: sp.ImmutableMatrix([sp.IndexedBase("y")[i] for i in rows]),
    }
    pairs = (
        (form.cost, [sums.cost(spec)]),
        (form.gradient, list(sums.gradient(spec).values())),
        (form.hessian, sums.hessian(spec)),
    )
    for formula, entries in pairs:
        gap = sp.ImmutableMatrix(entries).subs(_m, CHECKED_ROWS).doit() - _explicit(formula, known)
        if any(gap.expand()):
            raise CheckError(f"the matrix form {formula} disagrees with the derivation at n = {n}.")


@cache
def _least_squares() -> MatrixForm:
    """It is the same for every problem, and nothing that a user can redefine goes into it."""
    error = _X * _THETA - _Y
    cost = sp.MatMul(1 / (2 * _m), sp.Transpose(error), error)
    gradient = cost.doit().diff(_THETA)
    form = MatrixForm(cost, gradient, gradient.diff(_THETA))
    for n in CHECKED_FEATURES:
        _check(form, n)
    return form


def matrix_form(spec: Spec) -> MatrixForm | Obstacle:
    """
    >>> matrix_form(specify("w*x + b")).hessian
    1/m*X.T*X
    """
    return _obstacle(spec) or _least_squares()
