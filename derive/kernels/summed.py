"""Any cost on bound data, summed over the examples a block at a time."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derive.kernels.code import Kernel
from derive.kernels.compiled import Compiled
from numeric.blocks import add_up, slices
from numeric.collapse import collapse, stack, whiten
from numeric.data import Array, Data
from numeric.objective import Local, Objective, Vector

quietly = np.errstate(all="ignore")
"""An undefined or overflowing cost is reported as NaN or infinity, for the solver to judge."""

_KEPT_BYTES = 16_000_000
"""For each parameter (at least four), this much of the prepared features is kept between passes."""

Block = tuple[list[Array], list[Array], Array | None]
"""The features of each index, the hoisted parts of the loss, and the gradient of its linear part."""


class Summed(Objective):
    def __init__(self, code: Compiled, data: Data, m: int | None = None) -> None:
        self.code, self.data, self.names = code, data, code.spec.parameters
        self.m = np.float64(m or data.m)
        self.kinked = code.kinked
        self.epsilon = 0.0
        """How far kinks are rounded off, if the problem is a smoothed one."""
        self._places, self._ends = code.selectors, code.ends
        self._kept: dict[int, Block] = {}

    @cached_property
    def _blocks(self) -> list[slice]:
        return slices(self.data.m, len(self.code.features))

    def columns(self, rows: slice) -> list[Array]:
        return [column[rows] for column in (*self.data.inputs, self.data.y)]

    def _split(self, features: Sequence[Any], rows: int) -> list[Array]:
        """A matrix for each index, with a row for each of its parameters."""
        table = stack(features[: len(self.code.features)], rows)
        return [table[a:b] for a, b in pairwise(self._ends)]

    def _block(self, k: int) -> Block:
        if k in self._kept:
            return self._kept[k]
        rows = self._blocks[k]
        *values, c = self.code.prepare(*self.columns(rows))
        features, pull = self._split(values, count := rows.stop - rows.start), None
        if self.code.linear[0] != 0:
            pull = np.zeros(len(self.names))
            pull[self._places[0]] = features[0].dot(np.full(count, c, float))
        block = features, values[len(self.code.features) :], pull
        if 8 * len(values) * rows.stop <= _KEPT_BYTES * max(4, len(self.names)):
            self._kept[k] = block
        return block

    def _part(self, kernel: Kernel, theta: Array, basis: Array | None, k: int) -> Array:
        """One block's sums of the loss and its gradient; then, given a basis, of the Hessian in it."""
        (features, hoisted, pull), p = self._block(k), len(theta)
        indices = [theta[at].dot(a) for at, a in zip(self._places, features, strict=True)]
        loss, *values = kernel(*indices, *hoisted, self.epsilon)
        rows = len(indices[0])
        values = [v if getattr(v, "ndim", 0) else np.full(rows, v, float) for v in values]
        sums = np.zeros(1 + p if basis is None else 1 + p + p * p)
        sums[0], gradient = np.add.reduce(loss) if getattr(loss, "ndim", 0) else rows * loss, sums[1:]
        for at, a, slope in zip(self._places, features, values, strict=False):
            gradient[at] += a.dot(slope)
        if pull is not None:
            sums[0] += pull.dot(theta)
            gradient[:p] += pull
        if basis is not None:
            sums[1 + p :] = self._curvature(features, values[len(features) :], basis).ravel()
        return sums

    def _sums(self, theta: Array, basis: Array | None = None) -> Array:
        kernel = self.code.first if basis is None else self.code.second
        if not self._kept:
            self._block(0)  # SymPy writes the code on first use, and must do so in this thread.
        return add_up(len(self._blocks), partial(self._part, kernel, theta, basis)) / self.data.m

    def _curvature(self, features: list[Array], bends: list[Array], basis: Array) -> Array:
        """Σ φ_jk a_j a_kᵀ, in the basis."""
        strength = self.whitening[1]
        if len(features) == 1 and strength[-1] < 0.01 * strength[0]:
            scaled = basis[self._places[0]].T @ features[0]  # Scaling first keeps years accurate.
            return (scaled * bends[0]) @ scaled.T
        bend, ends = iter(bends), self._ends
        lower = np.zeros((ends[-1], ends[-1]))
        for j, a in enumerate(features):
            for k in range(j + 1):
                block = (a * next(bend)) @ features[k].T
                lower[ends[j] : ends[j + 1], ends[k] : ends[k + 1]] = block / 2 if j == k else block
        spread = np.concatenate([basis[at] for at in self._places])
        return spread.T @ (lower + lower.T) @ spread

    def _loss(self, theta: Array) -> tuple[float, Array]:
        sums = self._sums(theta)
        return float(sums[0]), sums[1:]

    def _loss_local(self, theta: Array, basis: Array) -> Local:
        _ = self.whitening  # It is a sum over blocks itself, so it cannot wait until inside this one.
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
