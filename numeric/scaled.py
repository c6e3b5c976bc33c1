"""A cost with arrays, in scaled parameters. Nothing here holds a p × p matrix."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.data import Array
from numeric.objective import Objective, Vector

Mask = NDArray[np.bool_]


class Scaling(NamedTuple):
    """T in θ = Tu, and its inverse, as SciPy's sparse arrays. A penalised entry is 0 in both or neither."""

    matrix: Any
    inverse: Any


class ArrayObjective(Objective):
    """It gives the Hessian one product at a time."""

    @property
    @abstractmethod
    def scaling(self) -> Scaling:
        """In u, the inputs are centred and of size 1."""

    @abstractmethod
    def hessian_times(self, theta: Vector, direction: Vector) -> Array:
        """Hd, for about the price of two gradients."""

    @property
    @abstractmethod
    def has_cheap_hessian(self) -> bool:
        """Whether the cost is smooth, and its whole Hessian takes just one pass over the data."""

    @abstractmethod
    def corners(self, theta: Array) -> Array:
        """For each entry that is 0, the c of a term c|θⱼ| that the cost has there. For any other, 0."""


class Point(NamedTuple):
    u: Array
    cost: float
    gradient: Array
    slope: Array
    """The shortest subgradient. It differs from the gradient only at a corner."""
    free: Mask
    """The entries that no corner holds at 0."""


class Scaled:
    """J(Tu). It counts the passes that it makes over the data."""

    def __init__(self, objective: ArrayObjective) -> None:
        self.objective, self.passes = objective, 0
        self.matrix, self.inverse = objective.scaling
        self.transposed = self.matrix.T.tocsr()
        self._latest: tuple[Array, float, Array] | None = None

    def original(self, u: Array) -> Array:
        return self.matrix @ u

    def own(self, theta: Array) -> Array:
        return self.inverse @ theta

    def cost(self, u: Array) -> float:
        return self.objective.cost(self.original(u))

    def evaluate(self, u: Array) -> tuple[float, Array]:
        """The latest answer is kept, as a step starts where its line search ended."""
        if self._latest is None or not np.array_equal(u, self._latest[0]):
            self.passes += 1
            cost, gradient = self.objective.evaluate(self.original(u))
            self._latest = u, cost, self.transposed @ gradient
        return self._latest[1:]

    def hessian_times(self, point: Point, direction: Array) -> Array:
        """In the entries that are free."""
        self.passes += 2
        product = self.objective.hessian_times(self.original(point.u), self.original(direction * point.free))
        return (self.transposed @ product) * point.free

    def corners(self, u: Array) -> Array:
        return self.transposed @ self.objective.corners(self.original(u))

    def at(self, u: Array) -> Point:
        cost, gradient = self.evaluate(u)
        corners = self.corners(u)
        held = np.abs(gradient) < corners
        slope = np.where(held, 0, gradient - np.copysign(corners, gradient))
        return Point(u, cost, gradient, slope, ~held)
