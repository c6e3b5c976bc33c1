"""Decides whether a bound on α is right, by running the rule's own lines in exact fractions.

It uses neither the matrix of a step nor Jury's conditions.
"""

from collections.abc import Sequence

import sympy as sp

from derive.calculus.linear_rule import Lines, along, feeding_theta, in_fractions
from derive.formula import tree
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.updates import ALPHA, GRADIENT, THETA
from numeric.errors import CheckError

_MARGIN = sp.Rational(1, 10**9)
_START, _MINIMUM = sp.Rational(101, 7), sp.Rational(13, 11)
"""Any two numbers that no rule treats specially."""


def _moves(lines: Lines, alpha: sp.Expr, eigenvalue: sp.Expr, steps: int) -> list[sp.Expr]:
    name, theta = tree.name("λ'"), symbol(THETA)
    given = {symbol(ALPHA): alpha, symbol(name): eigenvalue}
    formulas = [(symbol(v), to_sympy(along(formula, name)).xreplace(given)) for v, formula in lines]
    now = {v: sp.S.Zero for v, _ in formulas} | {theta: _START}
    moves = []
    for _ in range(steps):
        before = now[theta]
        now[symbol(GRADIENT)] = eigenvalue * (before - _MINIMUM)
        for v, formula in formulas:
            now[v] = in_fractions(in_fractions(formula).xreplace(now))
        moves.append(now[theta] - before)
    return moves


def _roots_are_inside(a: list[sp.Expr]) -> bool:
    """Schur and Cohn's test of Σ aₖzᵏ, which lowers the degree by one each time."""
    while len(a) > 1:
        if abs(a[0]) >= abs(a[-1]):
            return False
        a = [a[-1] * a[k] - a[0] * a[-1 - k] for k in range(1, len(a))]
    return True


def converges(lines: Lines, alpha: sp.Expr, eigenvalue: sp.Expr) -> bool:
    """Whether the moves die away, as the shortest recurrence that they obey tells.

    >>> from derive.formula.updates import update_rule
    >>> [converges(update_rule().lines, sp.Rational(alpha), sp.S(4)) for alpha in ("0.499", "0.5")]
    [True, False]
    """
    lines = feeding_theta(lines)
    order = len(lines) + 1  # No rule carries more names than this.
    moves = _moves(lines, alpha, eigenvalue, 2 * order + 1)
    if not all(move.is_Rational for move in moves):
        return False
    hankel = sp.Matrix(order + 1, order + 1, lambda j, k: moves[j + k]).to_DM().to_field()
    shortest = hankel[:, : hankel.rank() + 1].nullspace().to_Matrix()
    return _roots_are_inside(list(shortest))


def confirm(lines: Lines, eigenvalues: Sequence[sp.Expr], bound: sp.Expr) -> None:
    """Raises unless the run converges below the bound, and fails just above it or at it."""

    def holds(alpha: sp.Expr) -> bool:
        return all(converges(lines, in_fractions(alpha), in_fractions(value)) for value in eigenvalues)

    if bound == sp.oo:
        is_right = all(map(holds, (_MARGIN, sp.S.One, 1 / _MARGIN)))
    else:
        below = all(holds(bound * share) for share in (_MARGIN, sp.S.Half, 1 - _MARGIN))
        is_right = below and not (holds(bound * (1 + _MARGIN)) and holds(bound))
    if not is_right:
        raise CheckError(f"the step bound is wrong: exact runs do not stop converging at {bound}")
