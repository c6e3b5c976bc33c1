"""Costs that are quadratic in the parameters: ∇J = Hθ − c, with H and c means over the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import sympy as sp

from derive.calculus.derivation import loss_slopes, penalty_slopes
from derive.calculus.exact import Values, value_of
from derive.calculus.hessian import Hessian, check, hessian, in_parameters, in_penalty, loss_in_indices
from derive.calculus.means import Mean
from derive.calculus.naming import is_quadratic, structure
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import to_sympy

MOST_EXPLICIT = 2
"""The most parameters that get a formula each. Beyond that, the formulas are too long to read."""


@dataclass(frozen=True)
class NormalEquations:
    """Hθ = c, with c = mean(Aᵀt) + q."""

    hessian: Hessian
    targets: sp.ImmutableMatrix
    """t: minus the loss's slope in each index, where they are all 0. Under squared loss it is y."""
    penalty_part: sp.ImmutableMatrix
    """q: minus the penalty's gradient at 0."""

    @cached_property
    def right_side(self) -> sp.ImmutableMatrix:
        """c."""
        return (self.hessian.features.T * self.targets).applyfunc(Mean) + self.penalty_part


@dataclass(frozen=True)
class Unknown:
    """A parameter, from its own equation: slope = 0."""

    symbol: sp.Symbol
    slope: sp.Expr
    factor: sp.Expr
    rest: sp.Expr
    """With the earlier unknown's formula put in, the slope is symbol·factor − rest."""
    top: sp.Expr
    divisor: sp.Expr

    @property
    def formula(self) -> sp.Expr:
        return self.top / self.divisor


def _minus_at_zero(slopes: list[sp.Expr], variables: Sequence[sp.Symbol]) -> sp.ImmutableMatrix:
    return -sp.ImmutableMatrix(slopes).xreplace(dict.fromkeys(variables, sp.S.Zero))


@per_problem
def normal_equations(spec: Spec) -> NormalEquations | None:
    """None unless the cost is quadratic, with a loss that depends on the parameters."""
    if spec.arrays or not is_quadratic(spec) or not structure(spec).indices:
        return None
    check(in_parameters(spec, loss_in_indices(spec)), spec.meaning(spec.loss))
    second, loss, penalty = hessian(spec), loss_slopes(spec), penalty_slopes(spec)
    slopes = [structure(spec).meaning(loss.derivative, name) for name in loss.outputs]
    targets = _minus_at_zero(slopes, second.indices).applyfunc(second.columns.column)
    gradient = [in_penalty(spec, to_sympy(penalty.derivative.written_out(name))) for name in penalty.outputs]
    return NormalEquations(second, targets, _minus_at_zero(gradient, spec.symbols))


def _quotient(top: sp.Expr, bottom: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Without the factor that the loss brings to both, such as 2 or 1/σ²."""
    top, bottom = sp.expand(top), sp.expand(bottom)
    terms = sp.Add.make_args(bottom)
    scales = [term.as_independent(Mean)[0] for term in terms if term.has(Mean) or len(terms) == 1]
    scale = min(scales or [sp.S.One], key=lambda c: (c.could_extract_minus_sign(), sp.count_ops(c), str(c)))
    return sp.expand(top / scale), sp.expand(bottom / scale)


@per_problem
def closed_form(spec: Spec) -> tuple[Unknown, ...]:
    """Where the gradient is 0, for one or two parameters. The first one's formula may use the second.

    It is empty for more parameters, for a cost that is not quadratic, and if H is always singular.
    Nothing here is checked: `solving` does that, line by line.

    >>> from derive.formula.spec import specify
    >>> [unknown.formula for unknown in closed_form(specify("w*x"))]
    [Mean(x*y)/Mean(x**2)]
    """
    equations = normal_equations(spec) if len(spec.parameters) <= MOST_EXPLICIT else None
    if equations is None:
        return ()
    h, c, theta = equations.hessian.matrix, equations.right_side, spec.symbols
    if sp.expand(h.det(method="berkowitz")) == 0:  # This method never divides.
        return ()
    slopes = (h * sp.Matrix(theta) - c).applyfunc(sp.expand)

    # An intercept goes first, since its equation is solved without dividing by a mean.
    j, *others = sorted(range(len(theta)), key=lambda k: (h[k, k].has(Mean), -k))
    if h[j, j] == 0:
        return ()
    rest = -slopes[j].xreplace({theta[j]: sp.S.Zero})
    found = [Unknown(theta[j], slopes[j], h[j, j], rest, *_quotient(rest, h[j, j]))]
    for k in others:
        share = h[j, k] / h[j, j]
        quotient = _quotient(h[j, j] * c[k] - h[j, k] * c[j], h[j, j] * h[k, k] - h[j, k] ** 2)
        found.append(Unknown(theta[k], slopes[k], h[k, k] - share * h[j, k], c[k] - share * c[j], *quotient))
    return tuple(found)


def _on_data(spec: Spec, columns: Sequence[Sequence[Fraction]]) -> Values:
    """What `value_of` needs to take a mean over these rows."""
    values = Values({spec.m: Fraction(len(columns[0]))}, spec.values)
    for row in zip(*columns, strict=True):
        example = Values(values | dict(zip(spec.columns, row, strict=True)), {})
        for formula, column in hessian(spec).columns.symbols.items():
            example[column] = value_of(formula, example)
        values.examples.append(example)
    return values


def _solve_if_positive_definite(rows: list[list[Fraction]]) -> list[Fraction] | None:
    """Gauss–Jordan elimination on [H | c]. H is positive definite exactly when every pivot is positive."""
    for k in range(len(rows)):
        pivot = rows[k][k]
        if pivot <= 0:
            return None
        rows[k] = [entry / pivot for entry in rows[k]]
        for i, row in enumerate(rows):
            if i != k:
                rows[i] = [entry - row[k] * lead for entry, lead in zip(row, rows[k], strict=True)]
    return [row[-1] for row in rows]


def minimum(spec: Spec, columns: Sequence[Sequence[Fraction]]) -> dict[str, Fraction] | None:
    """The closed form on some rows (inputs, then y), or None if it gives no single minimum there.

    It is exact, except that an irrational feature such as sin(x) is first rounded to 60 digits.
    """
    equations = normal_equations(spec)
    if equations is None or not len(columns[0]):
        return None
    system = equations.hessian.matrix.row_join(equations.right_side)
    try:
        values = _on_data(spec, columns)
        numbers = {entry: value_of(entry, values) for entry in set(system)}
    except ArithmeticError:
        return None
    solution = _solve_if_positive_definite([[numbers[entry] for entry in row] for row in system.tolist()])
    if solution is None:
        return None
    values.update(zip(spec.symbols, solution, strict=True))
    for unknown in reversed(closed_form(spec)):  # Where formulas are shown, it is they that get compared.
        values[unknown.symbol] = value_of(unknown.formula, values)
    return {p.name: values[p] for p in spec.symbols}
