"""A quadratic cost in a form that needs no data."""

from typing import Protocol

import numpy as np

from numeric.data import Array
from numeric.linear import has_solution, solve
from numeric.objective import Objective

_ROUNDING = 1e-13
"""A negative eigenvalue within this share of the largest is a 0 that has been rounded."""


class Quadratic(Protocol):
    """None of these reads the data."""

    def evaluate(self, theta: Array) -> tuple[float, Array]: ...

    def costs(self, thetas: Array) -> Array: ...

    def hessian(self, theta: Array) -> Array: ...


class Expansion:
    """J(c + δ) = J(c) + ∇J(c)·δ + δᵀHδ/2, which is exact. With c at the minimum, no digits cancel."""

    def __init__(self, objective: Objective, theta: Array) -> None:
        self._hessian = objective.hessian(theta)
        _, gradient = objective.evaluate(theta)
        self.centre = theta - solve(self._hessian, gradient)
        self.cost, self.gradient = objective.evaluate(self.centre)
        eigenvalues = np.linalg.eigvalsh(self._hessian) if np.isfinite(self._hessian).all() else [np.nan]
        is_lowest = eigenvalues[0] >= -_ROUNDING * eigenvalues[-1] and has_solution(self._hessian, gradient)
        self.floor = 0 if is_lowest and self.cost >= 0 else -np.inf
        """Rounding must not take the cost of a perfect fit below 0."""

    def evaluate(self, theta: Array) -> tuple[float, Array]:
        distance = theta - self.centre
        gradient = self.gradient + self._hessian.dot(distance)
        return self.cost + float((self.gradient + gradient).dot(distance)) / 2, gradient

    def costs(self, thetas: Array) -> Array:
        distances = thetas - self.centre
        rises = np.einsum("ij,ij->i", self.gradient + distances @ self._hessian / 2, distances)
        return np.maximum(self.cost + rises, self.floor)

    def hessian(self, theta: Array) -> Array:
        return self._hessian
