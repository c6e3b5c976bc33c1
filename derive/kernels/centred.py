"""The same cost on x less its mean. In Wx + b, an x such as a year cancels digits that W(x − μ) + c keeps."""

from dataclasses import replace

import numpy as np

from derive.calculus.textbook import textbook
from derive.kernels.batched import Batched
from derive.kernels.layers import Layer, layers
from numeric.data import Array


def _layers_on_x(plain: Batched) -> list[Layer]:
    """None, unless each use of x is in a layer with a bias of its own that is free to make up for μ."""
    spec, x = plain.spec, plain.spec.x
    formulas = [*textbook(spec).definitions.values(), *filter(None, [spec.penalty])]
    parts = [part for formula in formulas for part in formula.walk()]
    found = [
        one
        for one in layers(spec)
        if one.features == x and one.bias and parts.count(spec.leaf(one.bias)) == 1
    ]
    return found if len(found) == parts.count(x) else []


class Centred:
    """`objective` is the cost in the new parameters. If x cannot be moved, it is the plain one."""

    def __init__(self, plain: Batched) -> None:
        self.objective, self.layers = plain, _layers_on_x(plain)
        if self.layers:
            x = plain.columns[0]
            self.mean = x.mean(axis=0).clip(x.min(axis=0), x.max(axis=0))  # A constant becomes exactly 0.
            moved = x - self.mean
            data = replace(plain.data, inputs=(*moved.T, *plain.columns[1:-1]))
            self.objective = Batched(plain.spec, data, [moved, *plain.columns[1:]])
            self.objective.m = plain.m

    def _shifted(self, theta: Array, sign: int) -> Array:
        layout, shifted = self.objective.layout, theta.copy()
        for layer in self.layers:
            assert layer.bias
            weights = theta[layout.places[layer.weights]].reshape(layout.shapes[layer.weights])
            shifted[layout.places[layer.bias]] += sign * np.moveaxis(weights, layer.axis, -1) @ self.mean
        return shifted

    def original(self, theta: Array) -> Array:
        """The author's parameters: b = c − Wμ."""
        return self._shifted(theta, -1)

    def own(self, theta: Array) -> Array:
        return self._shifted(theta, 1)
