"""A quadratic cost in a form that needs no data."""

from typing import Protocol

import numpy as np

from numeric.data import Array
from numeric.linear import solve
from numeric.objective import Objective


class Quadratic(Protocol):
    """None of these reads the data."""

    def evaluate(self, theta: Array) -> tuple[float, Array]: ...

    def costs(self, thetas: Array) -> Array: ...

    def hessian(self, theta: Array) -> Array: ...


class Expansion:
    """J(c + δ) = J(c) + ∇J(c)·δ + δᵀHδ/2, which is exact. With c at the minimum, no digits cancel."""

    def __init__(self, objective: Objective, theta: Array) -> None:
        self._hessian = objective.hessian(theta)
        self.centre = theta - solve(self._hessian, objective.evaluate(theta)[1])
        self.cost, self.gradient = objective.evaluate(self.centre)

    def evaluate(self, theta: Array) -> tuple[float, Array]:
        distance = theta - self.centre
        gradient = self.gradient + self._hessian.dot(distance)
        return self.cost + float((self.gradient + gradient).dot(distance)) / 2, gradient

    def costs(self, thetas: Array) -> Array:
        distances = thetas - self.centre
        return self.cost + np.einsum("ij,ij->i", self.gradient + distances @ self._hessian / 2, distances)

    def hessian(self, theta: Array) -> Array:
        return self._hessian
