"""What a solver needs: a cost and its derivatives on bound data."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.data import Array, Data

Vector = Sequence[float] | Array


class Local(NamedTuple):
    """The cost at a point, with its gradient and Hessian in the scaled parameters."""

    cost: float
    gradient: Array
    hessian: Array


class Objective(ABC):
    """J(θ) on one data set. θ lists the parameters in the order of `names`."""

    names: tuple[str, ...]
    data: Data
    quadratic = False
    """Whether the Hessian is the same everywhere."""
    kinked = False
    """Whether the gradient may jump."""

    @property
    @abstractmethod
    def basis(self) -> Array:
        """T in θ = Tu. In the scaled parameters u, the features are uncorrelated and of size 1."""

    @abstractmethod
    def evaluate(self, theta: Vector) -> tuple[float, Array]:
        """The cost and its gradient. Where the cost is undefined it is NaN."""

    @abstractmethod
    def local(self, theta: Vector) -> Local: ...

    @abstractmethod
    def hessian(self, theta: Vector) -> Array:
        """In the original parameters."""

    @abstractmethod
    def predict(self, theta: Vector, inputs: Sequence[Array]) -> Array:
        """The model at these inputs, one array for each. With no inputs, a single value."""

    @abstractmethod
    def on(self, rows: NDArray[np.intp]) -> "Objective":
        """The same cost on some of the examples. A penalty still sees the full m."""

    def cost(self, theta: Vector) -> float:
        return self.evaluate(theta)[0]

    def costs(self, thetas: Array) -> Array:
        """The cost at each row."""
        return np.array([self.cost(theta) for theta in thetas])
