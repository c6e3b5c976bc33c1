"""Any cost on bound data, summed over the examples a block at a time."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derive.kernels.compiled import Compiled
from numeric.blocks import add_up, slices
from numeric.collapse import collapse, stack, whiten
from numeric.data import Array, Data
from numeric.objective import Local, Objective, Vector

quietly = np.errstate(all="ignore")
"""An undefined or overflowing cost is reported as NaN or infinity, for the solver to judge."""

_KEPT_BYTES = 16_000_000
"""For each parameter (at least four), this much of the prepared features is kept between passes."""

Block = tuple[list[Array], list[Array]]


class Summed(Objective):
    def __init__(self, code: Compiled, data: Data, m: int | None = None) -> None:
        self.code, self.data, self.names = code, data, code.spec.parameters
        self.m = np.float64(m or data.m)
        self.kinked = code.kinked
        self.epsilon = 0.0
        """How far kinks are rounded off, if the problem is a smoothed one."""
        self._kept: dict[int, Block] = {}

    @cached_property
    def _blocks(self) -> list[slice]:
        return slices(self.data.m, len(self.code.features))

    @cached_property
    def _places(self) -> list[NDArray[np.intp]]:
        return [np.array(places) for places in self.code.places]

    def columns(self, rows: slice) -> list[Array]:
        return [column[rows] for column in (*self.data.inputs, self.data.y)]

    def _split(self, features: Sequence[Any], rows: int) -> list[Array]:
        """A matrix for each index, with a row for each of its parameters."""
        table = stack(features[: len(self.code.features)], rows)
        return [table[a:b] for a, b in pairwise([0, *accumulate(map(len, self._places))])]

    def _block(self, k: int) -> Block:
        if k in self._kept:
            return self._kept[k]
        rows = self._blocks[k]
        values = self.code.prepare(*self.columns(rows))
        block = self._split(values, rows.stop - rows.start), values[len(self.code.features) :]
        if 8 * len(values) * rows.stop <= _KEPT_BYTES * max(4, len(self.names)):
            self._kept[k] = block
        return block

    def _sums(self, theta: Array, basis: Array | None = None) -> Array:
        """The means of the loss and its gradient; then, given a basis, of the Hessian in it."""
        kernel = self.code.first if basis is None else self.code.second
        p, count = len(theta), len(self._places)

        def part(k: int) -> Array:
            features, hoisted = self._block(k)
            indices = [theta[at] @ a for at, a in zip(self._places, features, strict=True)]
            values = kernel(*indices, *hoisted, self.epsilon)
            values = [v if getattr(v, "ndim", 0) else np.full(len(indices[0]), v, float) for v in values]
            sums = np.zeros(1 + p if basis is None else 1 + p + p * p)
            sums[0] = np.add.reduce(values[0])
            for at, a, slope in zip(self._places, features, values[1:], strict=False):
                sums[1:][at] += a @ slope
            if basis is not None:
                sums[1 + p :] = self._curvature(features, values[1 + count :], basis).ravel()
            return sums

        return add_up(len(self._blocks), part) / self.data.m

    def _curvature(self, features: list[Array], bends: list[Array], basis: Array) -> Array:
        """Σ φ_jk a_j a_kᵀ. Scaling the features before they are multiplied keeps years accurate."""
        hessian, bend = np.zeros(basis.shape), iter(bends)
        if len(features) == 1:
            scaled = basis[self._places[0]].T @ features[0]
            return (scaled * bends[0]) @ scaled.T
        for j, (at, a) in enumerate(zip(self._places, features, strict=True)):
            for k in range(j + 1):
                block = (a * next(bend)) @ features[k].T
                hessian[np.ix_(at, self._places[k])] += block / 2 if j == k else block
        return basis.T @ (hessian + hessian.T) @ basis

    def _loss(self, theta: Array) -> tuple[float, Array]:
        sums = self._sums(theta)
        return float(sums[0]), sums[1:]

    def _loss_local(self, theta: Array, basis: Array) -> Local:
        sums, p = self._sums(theta, basis), len(theta)
        return Local(float(sums[0]), sums[1 : 1 + p] @ basis, sums[1 + p :].reshape(p, p))

    def _penalty(self, theta: Array) -> tuple[float, Array]:
        value, *gradient = self.code.penalty_first(*theta, self.m, self.epsilon)
        return float(value), np.array(gradient, float)

    def _penalty_hessian(self, theta: Array) -> Array:
        return np.array(self.code.penalty_second(*theta, self.m, self.epsilon), float).reshape(len(theta), -1)

    @cached_property
    @quietly
    def feature_rows(self) -> Array:
        """A few rows with the same sums of products as the features of all the indices."""
        rows = collapse(lambda rows: self.code.plain_features(*self.columns(rows)[:-1]), self.data.m)
        spread = np.zeros((len(self._places), len(rows), len(self.names)))
        for layer, at, columns in zip(
            spread, self._places, self._split(list(rows.T), len(rows)), strict=True
        ):
            layer[:, at] = columns.T
        return np.nan_to_num(spread.reshape(-1, len(self.names)), posinf=0, neginf=0)

    @cached_property
    def whitening(self) -> tuple[Array, Array]:
        return whiten(self.feature_rows)

    @property
    def basis(self) -> Array:
        return self.whitening[0]

    @quietly
    def evaluate(self, theta: Vector) -> tuple[float, Array]:
        theta = np.asarray(theta, float)
        cost, gradient = self._loss(theta)
        if self.code.spec.penalty is None:
            return cost, gradient
        penalty, pull = self._penalty(theta)
        return cost + penalty, gradient + pull

    @quietly
    def local(self, theta: Vector) -> Local:
        theta = np.asarray(theta, float)
        basis, strength = self.whitening
        # Along a direction that changes no feature the loss is exactly level, whatever rounding says.
        cost, gradient, hessian = self._loss_local(theta, basis * (strength > 0))
        if self.code.spec.penalty is None:
            return Local(cost, gradient, hessian)
        penalty, pull = self._penalty(theta)
        return Local(
            cost + penalty, gradient + pull @ basis, hessian + basis.T @ self._penalty_hessian(theta) @ basis
        )

    @quietly
    def hessian(self, theta: Vector) -> Array:
        theta = np.asarray(theta, float)
        hessian = self._loss_local(theta, np.eye(len(theta))).hessian
        return hessian if self.code.spec.penalty is None else hessian + self._penalty_hessian(theta)

    @quietly
    def _model(self, theta: Vector, inputs: Sequence[Array]) -> tuple[list[Array], Array]:
        rows = len(inputs[0]) if len(inputs) else 1
        features = self._split(self.code.plain_features(*inputs), rows)
        indices = [np.asarray(theta, float)[at] @ a for at, a in zip(self._places, features, strict=True)]
        return features, stack(self.code.model(*indices, *inputs, self.epsilon), rows)

    def predict(self, theta: Vector, inputs: Sequence[Array]) -> Array:
        inputs = np.broadcast_arrays(*(np.asarray(x, float) for x in inputs))
        values = self._model(theta, [x.ravel() for x in inputs])[1][0]
        return values.reshape(inputs[0].shape) if inputs else values

    @quietly
    def jacobian(self, theta: Vector) -> Array:
        """The model's derivatives: a row for each example."""
        features, (_, *slopes) = self._model(theta, self.data.inputs)
        jacobian = np.zeros((len(self.names), self.data.m))
        for at, a, slope in zip(self._places, features, slopes, strict=True):
            jacobian[at] += a * slope
        return jacobian.T

    def on(self, rows: NDArray[np.intp]) -> "Summed":
        part = Summed(self.code, self.data.take(rows), int(self.m))
        part.epsilon = self.epsilon
        return part

    def thinned(self, most: int) -> "Summed":
        """On at most `most` examples, the same ones each time."""
        return self if self.data.m <= most else self.on(self.data.sample(most))
