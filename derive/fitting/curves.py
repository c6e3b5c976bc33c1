"""Least squares on a curved model: the searches that bring a start near a minimum.

Parameters that enter the model linearly, such as a and c in a·exp(−kx) + c, are never searched for:
for any values of the others they are solved for. That is variable projection (Golub and Pereyra).
"""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
from scipy.optimize import least_squares

from derive.formula.tree import YHAT
from derive.kernels.summed import Summed
from numeric.data import Array

Linearised = tuple[Array, Array]
"""The residuals, and their derivatives with a row for each parameter."""

_RIDGE = 1e-14
"""For each example: just enough that dependent columns of size 1 can be solved for."""
_TOLERANCE = 1e-13
"""SciPy stops only near rounding, since a curved valley is crossed in small steps."""
_CANCELLED = 1e-10
"""What is left of a derivative below this share of it is rounding."""


def linear_parameters(objective: Summed, kept: Collection[int] = ()) -> list[int]:
    """Parameters that the model is linear in, all at once. Those in `kept` are left out."""
    spec = objective.code.spec
    found: list[int] = []
    for k in range(len(spec.parameters)):
        together = [spec.parameters[j] for j in (*found, k)]
        if k not in kept and spec.model.degree(YHAT, together) == 1:
            found.append(k)
    return found


def _regression(columns: Array, targets: Array) -> Array:
    """For each of many problems, the weights of the rows of `columns` that come closest to each target."""
    sizes = np.abs(columns).max(axis=-1, keepdims=True)
    sizes[sizes == 0] = 1
    columns = columns / sizes
    products = columns @ columns.mT
    count, m = columns.shape[-2:]
    ridge = _RIDGE * m * np.eye(count)
    return np.linalg.solve(products + ridge, columns @ targets.mT) / sizes


def projected(objective: Summed, thetas: Array, linear: list[int]) -> tuple[Array, Array]:
    """Each row with its linear parameters solved for, and the residuals then. Undefined ones are NaN."""
    thetas = thetas.copy()
    thetas[:, linear] = 0
    offsets, jacobians = objective.linearised(thetas)
    residuals = offsets - objective.data.y
    if linear:
        columns = jacobians[:, linear]
        weights = _regression(np.where(np.isfinite(columns), columns, 0), -residuals[:, None])
        thetas[:, linear] = weights[..., 0]
        residuals = residuals + (weights * columns).sum(axis=1)
    return thetas, residuals


def _linearised(objective: Summed, theta: Array) -> Linearised:
    predictions, jacobians = objective.linearised(theta[None])
    return predictions[0] - objective.data.y, jacobians[0]


def _trust_region(at: Callable[[Array], Linearised], start: Array, scale: str | float, effort: int) -> Array:
    jacobians: dict[bytes, Array] = {}

    def residuals(theta: Array) -> Array:
        values, jacobian = at(theta)
        jacobians.clear()  # SciPy asks for the Jacobian only at the point that it has just tried.
        jacobians[theta.tobytes()] = np.nan_to_num(jacobian.T, posinf=0, neginf=0)
        return values

    def jacobian(theta: Array) -> Array:
        return jacobians[theta.tobytes()]

    try:
        found = least_squares(
            residuals,
            start,
            jacobian,
            x_scale=scale,
            ftol=_TOLERANCE,
            xtol=_TOLERANCE,
            gtol=None,
            max_nfev=effort,
        )
    except ValueError:  # SciPy gives up when its arithmetic overflows.
        return start
    return found.x


def search_all(objective: Summed, theta: Array, effort: int, scale: str | float = "jac") -> Array:
    """Moves every parameter, in at most `effort` steps. `scale` shapes the trust region, as in SciPy."""
    return _trust_region(partial(_linearised, objective), theta, scale, effort)


def _orthogonal_part(slopes: Array, columns: Array) -> Array:
    """Kaufman's Jacobian: what the linear parameters' `columns` can make up for is no change."""
    rest = slopes - _regression(columns, slopes).T @ columns
    only_rounding = np.abs(rest).max(axis=1) < _CANCELLED * np.abs(slopes).max(axis=1)
    return np.where(only_rounding[:, None], 0, rest)


def search_projected(objective: Summed, theta: Array, effort: int) -> Array:
    """Moves the parameters that are not linear, and solves for the rest at every step."""
    linear = linear_parameters(objective)
    curved = [k for k in range(len(theta)) if k not in linear]

    def completed(values: Array) -> Array:
        """All the parameters, given the curved ones."""
        point = theta.copy()
        point[curved] = values
        points, _ = projected(objective, point[None], linear)
        return points[0]

    def at(values: Array) -> Linearised:
        residuals, jacobian = _linearised(objective, completed(values))
        slopes = np.nan_to_num(jacobian[curved])
        if linear:
            slopes = _orthogonal_part(slopes, np.nan_to_num(jacobian[linear]))
        return residuals, slopes

    if not curved:
        return completed(theta[curved])
    return completed(_trust_region(at, theta[curved], "jac", effort))
