"""Least squares on a curved model: the searches that bring a start near a minimum.

Parameters that enter the model linearly, such as a and c in a·exp(−kx) + c, are never searched for:
for any values of the others they are solved for. That is variable projection (Golub and Pereyra).
"""

from collections.abc import Callable, Collection
from contextlib import suppress

import numpy as np
from scipy.optimize import least_squares

from derive.formula.tree import YHAT
from derive.kernels.summed import Summed
from numeric.data import Array

Linearised = tuple[Array, Array]
"""The residuals, and their derivatives with a row for each parameter."""


def linear_parameters(objective: Summed, kept: Collection[int] = ()) -> list[int]:
    """Parameters that the model is linear in, all at once. Those in `kept` are left out."""
    spec, found = objective.code.spec, list[int]()
    for k in range(len(spec.parameters)):
        if k not in kept and spec.model.degree(YHAT, [spec.parameters[j] for j in (*found, k)]) == 1:
            found.append(k)
    return found


def _regression(columns: Array, targets: Array) -> Array:
    """For each of many problems, the weights of the rows of `columns` that come closest to each target."""
    sizes = np.abs(columns).max(axis=-1, keepdims=True)
    sizes[sizes == 0] = 1
    columns = columns / sizes
    products = columns @ columns.mT
    ridge = 1e-14 * columns.shape[-1] * np.eye(columns.shape[-2])  # Just enough for dependent columns.
    return np.linalg.solve(products + ridge, columns @ targets.mT) / sizes


def projected(objective: Summed, thetas: Array, linear: list[int]) -> tuple[Array, Array]:
    """Each row with its linear parameters solved for, and the residuals then. Undefined ones are NaN."""
    thetas = thetas.copy()
    thetas[:, linear] = 0
    offsets, jacobians = objective.linearised(thetas)
    residuals, columns = offsets - objective.data.y, jacobians[:, linear]
    if linear:
        weights = _regression(np.where(np.isfinite(columns), columns, 0), -residuals[:, None])
        thetas[:, linear] = weights[..., 0]
        residuals = residuals + (weights * columns).sum(axis=1)
    return thetas, residuals


def _trust_region(at: Callable[[Array], Linearised], start: Array, scale: str | float, effort: int) -> Array:
    jacobians: dict[bytes, Array] = {}

    def residuals(theta: Array) -> Array:
        values, jacobian = at(theta)
        jacobians.clear()  # SciPy asks for the Jacobian only at the point that it has just tried.
        jacobians[theta.tobytes()] = np.nan_to_num(jacobian.T, posinf=0, neginf=0)
        return values

    with suppress(ValueError):  # SciPy gives up when its arithmetic overflows, and the start then stands.
        options = {"x_scale": scale, "ftol": 1e-13, "xtol": 1e-13, "gtol": None, "max_nfev": effort}
        return least_squares(residuals, start, lambda theta: jacobians[theta.tobytes()], **options).x
    return start


def search_all(objective: Summed, theta: Array, effort: int, scale: str | float = "jac") -> Array:
    """Moves every parameter, in at most `effort` steps. `scale` shapes the trust region, as in SciPy."""

    def at(theta: Array) -> Linearised:
        predictions, jacobians = objective.linearised(theta[None])
        return predictions[0] - objective.data.y, jacobians[0]

    return _trust_region(at, theta, scale, effort)


def search_projected(objective: Summed, theta: Array, effort: int) -> Array:
    """Moves the parameters that are not linear, and solves for the rest at every step."""
    linear = linear_parameters(objective)
    curved = [k for k in range(len(theta)) if k not in linear]

    def whole(values: Array) -> Array:
        point = theta.copy()
        point[curved] = values
        return projected(objective, point[None], linear)[0]

    def at(values: Array) -> Linearised:
        (predictions,), (jacobian,) = objective.linearised(whole(values))
        slopes, columns = np.nan_to_num(jacobian[curved]), np.nan_to_num(jacobian[linear])
        if linear:  # What the linear parameters can make up for is no change (Kaufman's Jacobian).
            left = slopes - _regression(columns, slopes).T @ columns
            only_rounding = np.abs(left).max(axis=1) < 1e-10 * np.abs(slopes).max(axis=1)
            slopes = np.where(only_rounding[:, None], 0, left)
        return predictions - objective.data.y, slopes

    return whole(_trust_region(at, theta[curved], "jac", effort) if curved else theta[curved])[0]
