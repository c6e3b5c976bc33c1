"""The step of gradient descent, and the learning rates at which it converges on a quadratic cost."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from derive.calculus.closed_form import normal_equations
from derive.calculus.hessian import check
from derive.formula import tree
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import symbol
from numeric.step import alpha_limit, gradient_step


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


@dataclass(frozen=True)
class StepBound:
    """Descent converges from every start exactly when 0 < alpha < limit."""

    alpha: sp.Symbol
    eigenvalue: sp.Symbol
    """The name of the largest eigenvalue of H."""
    multiplier: sp.Expr
    limit: sp.Expr
    largest: sp.Expr | LargerRoot | None
    """That eigenvalue, for one or two parameters."""


def _larger_root(matrix: sp.ImmutableMatrix) -> LargerRoot:
    a, b, _, d = matrix
    root = LargerRoot(a + d, a - d, 4 * b**2)
    value = (root.trace + sp.sqrt(root.difference**2 + root.coupling)) / 2
    check((a - value) * (d - value), b**2)
    return root


@per_problem
def step_bound(spec: Spec) -> StepBound | None:
    """None unless the cost is quadratic.

    >>> from derive.formula.spec import specify
    >>> found = step_bound(specify("w*x"))
    >>> found.limit, found.largest
    (2/lambda_max, Mean(x**2))
    """
    equations = normal_equations(spec)
    if equations is None:
        return None
    name = next(name for name in ("lambda_max", "mu_max", "kappa_max") if name not in spec.order)
    alpha, eigenvalue = learning_rate(spec), symbol(tree.name(name))
    multiplier, limit = step_multiplier(alpha, eigenvalue), alpha_limit(eigenvalue)
    check(multiplier.xreplace({alpha: limit}), sp.S.NegativeOne)  # There, steps stop getting closer.
    largest = None
    if len(spec.parameters) == 1:
        largest = equations.hessian.matrix[0]
    elif len(spec.parameters) == 2:
        largest = _larger_root(equations.hessian.matrix)
    return StepBound(alpha, eigenvalue, multiplier, limit, largest)
