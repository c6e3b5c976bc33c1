"""Solvers see one vector θ. Authors see named numbers and arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.data import Array
from numeric.wording import entry_name


@dataclass(frozen=True)
class Layout:
    """θ lists the parameters in order, and a matrix row by row.

    >>> Layout({"w": (2,), "b": ()}).parameters(np.array([1.0, 2.0, 3.0]))
    {'w': array([1., 2.]), 'b': 3.0}
    """

    shapes: Mapping[str, tuple[int, ...]]

    @cached_property
    def places(self) -> dict[str, slice]:
        places, start = {}, 0
        for name, shape in self.shapes.items():
            places[name] = slice(start, start + prod(shape))
            start += prod(shape)
        return places

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Of each entry: b, or W[1,2], counted from 1."""
        entries = ((name, at) for name, shape in self.shapes.items() for at in np.ndindex(shape))
        return tuple(entry_name(name, at) for name, at in entries)

    @property
    def has_arrays(self) -> bool:
        return any(self.shapes.values())

    @property
    def size(self) -> int:
        return sum(map(prod, self.shapes.values()))

    def views(self, theta: Array) -> list[Array]:
        return [theta[self.places[name]].reshape(shape) for name, shape in self.shapes.items()]

    @property
    def positions(self) -> dict[str, NDArray[np.intp]]:
        """For each parameter, where in θ each of its entries is."""
        return {
            name: np.arange(at.start, at.stop).reshape(self.shapes[name]) for name, at in self.places.items()
        }

    def parameters(self, theta: Array) -> dict[str, Any]:
        """Floats, and copies of the arrays."""
        views = zip(self.shapes, self.views(theta), strict=True)
        return {name: view.copy() if view.ndim else float(view) for name, view in views}
