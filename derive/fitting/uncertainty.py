"""The covariance of fitted parameters: s²(JᵀJ)⁻¹ for least squares, and H⁻¹ for a likelihood.

Neither matrix is formed and inverted, which would square its condition number. Each is brought to the
identity by a change of parameters θ = Su, and the covariance is then SSᵀ.
"""

from contextlib import suppress
from copy import copy
from dataclasses import replace

import numpy as np

from derive.calculus.exact import Values, value_of
from derive.fitting.predictor import Predictor
from derive.formula import tree
from derive.formula.losses import loss_called
from derive.formula.spec import Spec, exact
from derive.formula.symbolic import symbol, to_sympy
from derive.kernels.batched import MOST_FOR_HESSIAN, Batched
from derive.kernels.shape import is_least_squares
from derive.kernels.summed import Summed, quietly
from numeric.collapse import collapse, triangular, whiten
from numeric.data import Array
from numeric.objective import Objective
from numeric.survey import survey
from numeric.wording import option

NOT_UNIQUE = "the data does not pin down every parameter."

_MOSTLY_ROUNDING = 1e-8
"""Residuals below this share of the model's terms keep fewer than 8 of a float's 16 digits."""
_EXACT_ROWS = 1000
"""Up to here, such residuals are taken again in exact arithmetic, within a second."""
_NOTHING_LEFT = 1e-12
"""If the parameters can make up for all but this share of the residuals, the fit is exact."""


class Unknown(Exception):
    """There is no covariance, and the text says why."""


def _noise_is_estimated(spec: Spec) -> bool:
    """Whether this is least squares, with nothing said of the size of the noise."""
    if spec.likelihood:
        return spec.likelihood.name == "normal" and bool(spec.likelihood.defaults)
    return is_least_squares(spec)


def _is_likelihood(spec: Spec) -> bool:
    """Whether the loss is −log p(y | ŷ), give or take terms in the data alone."""
    if spec.likelihood:
        return True
    known = loss_called(spec.valued(spec.loss))
    if known is None:
        return False
    name, loss = known
    return name == "poisson" or (name == "cross-entropy" and spec.target == loss.target)


def _inverse_root(objective: Objective, theta: Array) -> Array:
    """S for which SSᵀ is the inverse of the cost's Hessian."""
    if isinstance(objective, Summed):
        objective = copy(objective)
        objective.careful = True
    shape = survey(objective, theta)
    if not (shape.curvature > 0).all():
        raise Unknown("the Hessian at the minimum is singular, as far as floats can tell.")
    return shape.scaling


def _exact_residuals(objective: Summed, theta: Array) -> Array:
    """With each float read as the decimal that it was typed as."""
    spec = objective.code.spec
    definitions = {symbol(name): to_sympy(spec.valued(f)) for name, f in spec.model.definitions.items()}
    parameters = dict(zip(spec.symbols, map(exact, theta), strict=True))
    residual = symbol(tree.Y) - symbol(tree.YHAT)
    rows = zip(*objective.columns(slice(None)), strict=True)
    examples = (parameters | dict(zip(spec.columns, map(exact, row), strict=True)) for row in rows)
    return np.array([value_of(residual, Values(example, definitions)) for example in examples], float)


def _linearised(objective: Summed, point: Array) -> Array:
    """A row of the model's slopes for each parameter, and then a row of residuals."""
    (predictions,), (jacobian,) = objective.linearised(point[None])
    table = np.vstack([jacobian, objective.data.y - predictions])
    if not np.isfinite(table).all():
        raise Unknown("the model's slope is infinite or undefined on some example.")
    return table


def _few_rows(objective: Summed, point: Array) -> tuple[Array, Array]:
    """A few rows with the same sums of products as [J | residuals], and what each column was divided by."""
    m = objective.data.m
    table = _linearised(objective.on(objective.data.sample(min(m, _EXACT_ROWS))), point)
    *slopes, misfit = np.abs(table).max(axis=1)
    if m <= _EXACT_ROWS and misfit < _MOSTLY_ROUNDING * (np.abs(point) @ slopes):
        with suppress(ArithmeticError):  # Such as 0ᵏ, which only the kernels define.
            table[-1] = _exact_residuals(objective, objective.original(point))
    sizes = np.abs(table).max(axis=1, keepdims=True)
    sizes[sizes == 0] = 1
    if m <= _EXACT_ROWS:
        return triangular((table / sizes).T), sizes
    return m**0.5 * collapse(lambda rows: list(_linearised(objective.on(rows), point) / sizes), m), sizes


def _by_jacobian(objective: Summed, point: Array) -> Array:
    rows, sizes = _few_rows(objective, point)
    jacobian, left = rows[:, :-1], rows[:, -1]
    root, strength = whiten(jacobian)
    if not strength.all():
        raise Unknown(NOT_UNIQUE)
    orthonormal = jacobian @ root
    for _ in range(2):  # Take out what is due to the rounding of θ, and then to that of the first pass.
        left = left - orthonormal @ (orthonormal.T @ left)
    length = np.linalg.norm(left)
    if length < _NOTHING_LEFT * np.linalg.norm(rows[:, -1]):
        return np.zeros_like(root)
    s = sizes[-1] * length / (objective.data.m - len(point)) ** 0.5
    return s * root / sizes[:-1]


def _by_products(objective: Batched, theta: Array) -> Array:
    """Where y is the prediction itself, the Hessian of c·RSS/m is 2c·JᵀJ/m."""
    predictions = objective.values(objective.spec.model.output, theta)
    perfect = Batched(objective.spec, replace(objective.data, y=predictions))
    excess = objective.cost(theta) - perfect.cost(theta)
    return (2 * max(excess, 0) / (objective.data.m - len(theta))) ** 0.5 * _inverse_root(perfect, theta)


def _least_squares(objective: Summed | Batched, point: Array) -> Array:
    if objective.data.y.size > objective.data.m:
        raise Unknown("each output may have noise of its own size. Fit them one at a time.")
    if objective.data.m <= len(point):
        raise Unknown("the size of the noise shows only with more examples than parameters.")
    if isinstance(objective, Batched):
        return _by_products(objective, point)
    return _by_jacobian(objective, point)


@quietly
def covariance_root(fitted: Predictor) -> Array:
    """S for which SSᵀ is the covariance, at a minimum. Raises `Unknown`."""
    objective, point, spec = fitted.objective, fitted.point, fitted.objective.spec
    if len(point) > MOST_FOR_HESSIAN:
        raise Unknown(f"they are worked out for at most {MOST_FOR_HESSIAN:,} entries.")
    if _noise_is_estimated(spec):
        root = _least_squares(objective, point)
    elif not _is_likelihood(spec):
        raise Unknown(f"the loss is neither least squares nor a likelihood. See {option('likelihood')}.")
    elif objective.kinked:
        raise Unknown("the likelihood has a kink, of which its Hessian says nothing.")
    else:
        root = _inverse_root(objective, point) / objective.data.m**0.5
    return objective.original(root) if isinstance(objective, Summed) else root
