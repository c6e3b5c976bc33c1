"""Figures of a likelihood."""

import numpy as np

from derive.formula.symbolic import to_sympy
from derive.kernels.code import kernel
from derive.site.scene import Scene
from derive.site.writer import Items
from numeric.data import Array
from numeric.errors import InputError
from numeric.figures.noise import Estimate, around_fit, certainty


def noise(scene: Scene) -> Items:
    """The fitted curve, with the likelihood's density of y standing on it."""
    spec = scene.spec
    scene.require_scalars()
    if spec.likelihood is None or len(spec.inputs) != 1 or spec.target not in ("real", "positive"):
        raise InputError("this needs one input, and a likelihood for a continuous y, such as normal.")
    formula = kernel([*spec.symbols, *spec.columns], [to_sympy(spec.written_out(spec.likelihood.density))])
    theta = scene.fit.theta
    yield around_fit(scene.objective, theta, lambda x, y: formula(*theta, np.float64(x), y)[0])


def _estimate(scene: Scene) -> Estimate:
    """The other parameters follow along the floor of the valley, which the covariance gives."""
    fit, objective, k = scene.fit, scene.objective, scene.position()
    if fit.covariance is None:
        raise InputError(f"there are no standard errors: {fit.standard_errors_reason}")
    error = float(np.sqrt(fit.covariance[k, k]))
    step = fit.covariance[k] / error  # It moves this parameter by one standard error.
    # The log-likelihood is m·J times the number that makes its curvature 1 over this step.
    scale = 1 / (step @ objective.hessian(fit.theta) @ step)

    def fall(values: Array) -> Array:
        return scale * (objective.costs(fit.theta + np.outer(values - fit.theta[k], step / error)) - fit.cost)

    return Estimate(float(fit.theta[k]), error, fall)


def standard_error(scene: Scene) -> Items:
    """The bowl along one parameter, and its standard error, with a curve for each of the `cases`."""
    name = scene.objective.names[scene.position()]
    yield certainty(name, {title: _estimate(case) for title, case in scene.compared.items()})
