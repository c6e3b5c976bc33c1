"""Smooth costs: SciPy's trust regions with the exact derivatives, then Newton's method."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np
from scipy.optimize import least_squares, minimize

from derive.fitting.result import Fit
from derive.formula.spec import Spec
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import YHAT
from derive.kernels.compiled import as_square
from derive.kernels.summed import Summed, quietly
from numeric.blocks import serial_blas
from numeric.data import Array
from numeric.newton import borrowed_steps, is_minimum, lower_nearby, newton, survey

_SAMPLE = 20_000
"""The search runs on this many rows; Newton's method then finishes on all of them."""
_WORK, _MOST_STEPS = 1e8, 3000
"""Each search may take about this many multiplications, and at most this many steps."""
_FEW_PARAMETERS = 12

Search = Callable[[Summed, Array], Array]


@lru_cache(maxsize=64)
def _is_least_squares(spec: Spec) -> bool:
    square = as_square(spec, to_sympy(spec.valued(spec.loss)), symbol(YHAT))
    return bool(square and square.weight.is_number and square.aim == spec.columns[-1] and not spec.penalty)


def _least_squares(by_jacobian: bool, effort: int) -> Search:
    def search(objective: Summed, theta: Array) -> Array:
        data = objective.data
        return least_squares(
            lambda t: objective.predict(t, data.inputs) - data.y,
            theta,
            lambda t: np.nan_to_num(objective.jacobian(t), posinf=0, neginf=0),
            x_scale="jac" if by_jacobian else 1.0,
            ftol=1e-13,
            xtol=1e-13,
            gtol=None,
            max_nfev=effort,
        ).x

    return search


def _trust_exact(objective: Summed, theta: Array) -> Array:
    found = survey(objective, theta)
    unit = abs(found.cost) or 1.0
    basis = objective.basis

    @lru_cache(maxsize=2)
    def at(u: tuple[float, ...]) -> tuple[float, Array, Array]:
        cost, gradient, hessian = objective.local(theta + basis @ u)
        if np.isfinite(cost + gradient.sum() + hessian.sum()):
            return cost / unit, gradient / unit, hessian / unit
        return np.inf, np.zeros(len(u)), np.eye(len(u))

    cost, gradient, hessian = (lambda u, k=k: at(tuple(u))[k] for k in range(3))
    options = {"maxiter": 300, "gtol": 1e-7 * np.linalg.norm(gradient(0 * theta)), "max_trust_radius": 1e30}
    best = minimize(cost, 0 * theta, jac=gradient, hess=hessian, method="trust-exact", options=options)
    return theta + basis @ best.x


def _searches(spec: Spec, effort: int) -> Iterator[tuple[str, Search]]:
    if _is_least_squares(spec):
        yield "trust-region least squares", _least_squares(True, effort)
        yield "trust-region least squares", _least_squares(False, effort)
    yield "trust region with the exact Hessian", _trust_exact


def _attempt(search: Search, objective: Summed, theta: Array) -> Array:
    """SciPy gives up with an error when a step's arithmetic overflows; the point then stands."""
    with suppress(ValueError, UnboundLocalError):
        if not survey(objective, theta).settled:
            return search(objective, theta)
    return theta


def _finish(objective: Summed, theta: Array, name: str, search: Search, convex: bool) -> Fit:
    for _ in range(4):
        theta, found = newton(objective, theta)
        if done := is_minimum(objective, theta, found, lambda: convex):
            break
        if convex or not found.settled or (lower := lower_nearby(objective, theta, found)) is None:
            break
        theta = _attempt(search, objective, lower)
    method = f"{name}, then Newton's method"
    if not (done and convex):
        return Fit(objective, theta, objective.cost(theta), "converged" if done else "unfinished", method)
    unique = bool(found.curvature.all()) or (None if objective.whitening[1].all() else False)
    return Fit(objective, theta, found.cost, "converged", method, unique, True)


@quietly
@serial_blas()
def solve(objective: Summed, starts: list[Array], convex: bool) -> Fit:
    sample, spec = objective.thinned(_SAMPLE), objective.code.spec
    effort = int(np.clip(_WORK / (sample.data.m * len(objective.names) ** 2), 300, _MOST_STEPS))
    if len(starts) > 1:
        few, (_, scout) = sample.thinned(2000), next(_searches(spec, min(100, effort // 10)))
        reached = np.array([_attempt(scout, few, start) for start in starts])
        ranked = reached[np.argsort(few.costs(reached), kind="stable")]
        starts = [next((theta for theta in ranked if np.isfinite(objective.cost(theta))), starts[0])]
    fits: list[Fit] = []
    for name, search in _searches(spec, effort):
        theta = _attempt(search, sample, starts[0])
        if sample is not objective and ((found := survey(sample, theta)).curvature > 0).all():
            theta = borrowed_steps(objective, theta, found.scaling)
        fit = _finish(objective, theta, name, search, convex)
        if not np.isfinite(fit.cost):  # The sample's minimum lies where some other row is undefined.
            fit = _finish(objective, starts[0], name, search, convex)
        fits.append(fit)
        if convex and fit.status == "converged":
            break
        # Two searches may end in two valleys, so a small problem gets a second opinion.
        enough = len(fits) > 1 or sample is not objective
        strict = enough and fit.status == "converged" and survey(objective, fit.theta).curvature.all()
        if strict or (len(objective.names) > _FEW_PARAMETERS and not convex):
            break
    lowest = min(fit.cost for fit in fits)
    return min(fits, key=lambda fit: (fit.cost > lowest + 1e-9 * abs(lowest), fit.status != "converged"))
