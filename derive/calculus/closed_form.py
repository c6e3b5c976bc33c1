"""Costs that are quadratic in the parameters: ∇J = Hθ − c, with H and c means over the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement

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
class InMeans:
    """One quantity in two ways."""

    plain: sp.Expr
    centred: sp.Expr
    """In variances and covariances. It is `plain` again if those are not enough."""


@dataclass(frozen=True)
class Determinant:
    value: InMeans
    variance_of: sp.Expr | None
    """A feature u, if det H is a multiple of its variance and H is positive definite whenever u varies."""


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


def _in_means(expr: sp.Expr) -> InMeans:
    """Centres it by mean(uv) = mean((u − ū)(v − v̄)) + ū v̄, if every lone ū then cancels."""
    lone = sorted((mean for mean in expr.atoms(Mean) if mean.args[0].is_Symbol), key=str)
    covariances, products = {}, {}
    for u_bar, v_bar in combinations_with_replacement(lone, 2):
        u, v, covariance = u_bar.args[0], v_bar.args[0], sp.Dummy()
        covariances[covariance] = Mean((u - u_bar) * (v - v_bar))
        products[Mean(u * v)] = covariance + u_bar * v_bar
    top, bottom = sp.fraction(expr.xreplace(products))
    moved = sp.expand(top) / sp.expand(bottom)
    if moved.has(*lone):
        return InMeans(expr, expr)
    centred = moved.xreplace(covariances)
    check(centred, expr)
    return InMeans(expr, centred)


def _expanded_determinant(matrix: sp.ImmutableMatrix) -> sp.Expr:
    return sp.expand(matrix.det(method="berkowitz"))  # This method never divides.


@per_problem
def determinant(spec: Spec) -> Determinant | None:
    """det H, for one or two parameters.

    >>> from derive.formula.spec import specify
    >>> determinant(specify("w*x + b")).value.centred
    Mean((x - Mean(x))**2)
    """
    if len(spec.parameters) > MOST_EXPLICIT or normal_equations(spec) is None:
        return None
    matrix = hessian(spec).matrix
    value = _in_means(_expanded_determinant(matrix))
    scale, rest = value.centred.as_coeff_Mul()
    # Two negative eigenvalues have a positive product too. The number on the diagonal rules them out.
    if scale > 0 and matrix.trace().as_coeff_Add()[0] > 0:
        for mean in value.plain.atoms(Mean):
            if rest == Mean((mean.args[0] - mean) ** 2):
                return Determinant(value, mean.args[0])
    return Determinant(value, None)


@per_problem
def closed_form(spec: Spec) -> dict[sp.Symbol, InMeans]:
    """Where the gradient is 0: a formula for each of one or two parameters, which may use those before it.

    It is empty for more parameters, for a cost that is not quadratic, and if H is always singular.

    >>> from derive.formula.spec import specify
    >>> [formula.plain for formula in closed_form(specify("w*x")).values()]
    [Mean(x*y)/Mean(x**2)]
    """
    equations = normal_equations(spec) if len(spec.parameters) <= MOST_EXPLICIT else None
    if equations is None:
        return {}
    matrix, theta = equations.hessian.matrix, sp.Matrix(spec.symbols)
    det = _expanded_determinant(matrix)
    if det == 0:
        return {}

    # Cramer's rule, with the determinant's numerical factor moved to the top.
    scale = det.as_content_primitive()[0]
    tops = matrix.adjugate() * equations.right_side / scale
    formulas = {p: sp.expand(top) / sp.expand(det / scale) for p, top in zip(theta, tops, strict=True)}

    # An intercept is shorter in terms of the other parameter, from its own equation. So it comes last.
    gradient = matrix * theta - equations.right_side
    intercepts = [k for k in range(len(theta)) if matrix[k, k].is_number and matrix[k, k] != 0]
    if intercepts and len(theta) > 1:
        k = intercepts[-1]
        del formulas[theta[k]]
        formulas[theta[k]] = sp.expand(theta[k] - gradient[k] / matrix[k, k])

    for slope in gradient:
        check(slope.xreplace(formulas).xreplace(formulas), sp.S.Zero)  # Twice, for the intercept.
    return {p: _in_means(formula) for p, formula in formulas.items()}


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
    for p, formula in closed_form(spec).items():  # Where formulas are shown, it is they that get compared.
        values[p] = value_of(formula.plain, values)
    return {p.name: values[p] for p in spec.symbols}
