"""What a solver needs: a cost and its derivatives on bound data."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numeric.data import Array, Data
from numeric.layout import Layout

Vector = Sequence[float] | Array


class Local(NamedTuple):
    """The cost at a point, with its gradient and Hessian in some basis."""

    cost: float
    gradient: Array
    hessian: Array


class Objective(ABC):
    """J(θ) on one data set. `layout` says how the parameters lie in θ."""

    layout: Layout
    data: Data
    quadratic = False
    """Whether the Hessian is the same everywhere."""
    kinked = False
    """Whether the gradient may jump."""
    one_index = True
    """Whether the loss sees the parameters only through one quantity that is linear in them."""

    @property
    def threshold(self) -> float | None:
        """None unless y is a class. With one output, a prediction above this means the second class."""
        return None

    @property
    def names(self) -> tuple[str, ...]:
        """Of each entry of θ."""
        return self.layout.names

    @property
    @abstractmethod
    def least_squares(self) -> bool:
        """Whether the cost is a multiple of Σ (ŷ − y)²."""

    @property
    @abstractmethod
    def basis(self) -> Array:
        """T in θ = Tu. In the scaled parameters u, the features are uncorrelated and of size 1."""

    def basis_at(self, theta: Array) -> Array:
        """Like `basis`, but each scaled parameter moves the predictions alike, near θ."""
        return self.basis

    @cached_property
    def inverse_basis(self) -> Array:
        sizes = np.abs(self.basis).max(axis=1)  # Rows of very different sizes would mislead the pivoting.
        return np.linalg.inv(self.basis / sizes[:, None]) / sizes

    @abstractmethod
    def evaluate(self, theta: Vector) -> tuple[float, Array]:
        """The cost and its gradient. Where the cost is undefined it is NaN."""

    def evaluate_in_loop(self, theta: Array) -> tuple[float, Array]:
        """The same, for a caller that has turned NumPy's warnings off. On few rows that takes a tenth."""
        return self.evaluate(theta)

    @abstractmethod
    def local(self, theta: Vector, basis: Array | None = None) -> Local:
        """Along the columns of `basis`, or else in the scaled parameters."""

    @abstractmethod
    def hessian(self, theta: Vector) -> Array:
        """In the original parameters."""

    @abstractmethod
    def predict(self, theta: Vector, x: ArrayLike) -> Array:
        """The model at x: a row for each example, or a list of arrays, one for each input."""

    @abstractmethod
    def on(self, rows: NDArray[np.intp]) -> "Objective":
        """The same cost on some of the examples. A penalty still sees the full m."""

    def cost(self, theta: Vector) -> float:
        return self.evaluate(theta)[0]

    def is_defined(self, theta: Vector) -> bool:
        cost, gradient = self.evaluate(theta)
        return bool(np.isfinite(cost) and np.isfinite(gradient).all())

    def costs(self, thetas: Array) -> Array:
        """The cost at each row."""
        return np.array([self.cost(theta) for theta in thetas])
