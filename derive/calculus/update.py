"""The step of gradient descent, and the learning rates at which it converges on a quadratic cost."""

from dataclasses import dataclass
from itertools import chain, combinations
from typing import Any

import sympy as sp

from derive.calculus.hessian import check, hessian
from derive.calculus.linear_rule import in_fractions
from derive.calculus.means import Mean
from derive.calculus.naming import is_quadratic
from derive.formula import tree
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import symbol
from derive.formula.unrolled import unrolled
from numeric.errors import InputError
from numeric.step import gradient_step

_CURVES_DOWN = "the cost is not a bowl: it curves down in some direction, so it has no minimum."


def step_multiplier(alpha: Any, eigenvalue: Any) -> Any:
    """Along an eigenvector, the slope at a distance of 1 from the minimum is λ. This is the next distance."""
    return gradient_step(1, alpha, eigenvalue)


def learning_rate(spec: Spec) -> sp.Symbol:
    return symbol(tree.name(spec.fresh("alpha eta tau")))


@dataclass(frozen=True)
class LargerRoot:
    """The larger eigenvalue of a symmetric 2 × 2 matrix: (trace + √(difference² + coupling))/2."""

    trace: sp.Expr
    difference: sp.Expr
    coupling: sp.Expr


def _scalar_hessian(spec: Spec) -> sp.ImmutableMatrix:
    """For arrays, that of the smallest problem that has two entries along each axis."""
    return hessian(unrolled(spec, dict.fromkeys(spec.arrays.axes, 2)) if spec.arrays else spec).matrix


def require_no_downward_curve(spec: Spec) -> None:
    """Refuses a cost with a negative principal minor of one or two rows, on any data that is not all 0."""
    matrix = _scalar_hessian(spec).xreplace(spec.values)
    positive = [*(symbol(tree.name(name)) for name in spec.unvalued), spec.m]
    positive += [mean for mean in matrix.atoms(Mean) if mean.args[0].is_nonnegative]
    matrix = matrix.xreplace({part: sp.Dummy(positive=True) for part in positive})
    pairs = combinations(range(matrix.rows), 2)
    minors = (matrix[j, j] * matrix[k, k] - matrix[j, k] ** 2 for j, k in pairs)
    if any(minor.is_negative for minor in chain(matrix.diagonal(), minors)):
        raise InputError(_CURVES_DOWN)


@per_problem
def eigenvalues(spec: Spec) -> list[sp.Expr] | None:
    """The distinct ones of H in rising order, if it is a matrix of numbers.

    Raises `InputError` unless the cost is quadratic, and can be a bowl.

    >>> from derive.formula.plain import plain
    >>> eigenvalues(plain("a^2 + a*b + b^2"))
    [1, 3]
    """
    if not is_quadratic(spec):
        raise InputError(
            "the cost is not quadratic in its parameters, so its curvature changes from place to place, "
            "and no one bound on the learning rate is exact."
        )
    found = None
    matrix = None if spec.arrays else hessian(spec).matrix.xreplace(spec.values)
    if matrix is not None and not matrix.free_symbols:
        if matrix.is_diagonal():
            found = sorted(set(matrix.diagonal()))
        else:
            found = list(dict.fromkeys(matrix.applyfunc(in_fractions).charpoly().real_roots()))
    if found == [0]:
        raise InputError("the cost is not a bowl: it curves in no direction.")
    if found is None:
        require_no_downward_curve(spec)
    elif found[0] < 0:
        raise InputError(_CURVES_DOWN)
    return found


def largest_eigenvalue(spec: Spec) -> sp.Expr | LargerRoot | None:
    """As a formula, for one or two scalar parameters."""
    if spec.arrays or len(spec.parameters) > 2:
        return None
    matrix = hessian(spec).matrix
    return matrix[0] if matrix.rows == 1 else _larger_root(matrix)


def _larger_root(matrix: sp.ImmutableMatrix) -> LargerRoot:
    a, b, _, d = matrix
    root = LargerRoot(a + d, a - d, 4 * b**2)
    value = (root.trace + sp.sqrt(root.difference**2 + root.coupling)) / 2
    check((a - value) * (d - value), b**2)
    return root
