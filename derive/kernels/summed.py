"""Any cost on bound data, summed over the examples a block at a time."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from derive.formula.spec import Spec
from derive.kernels.compiled import Compiled, Pass
from derive.kernels.decision import threshold
from derive.kernels.layouts import layout, roles_of, sizes_on
from derive.kernels.shape import is_least_squares
from numeric.blocks import add_up, slices
from numeric.collapse import collapse, stack, triangular, whiten
from numeric.data import Array, Data
from numeric.inputs import input_columns
from numeric.layout import Layout
from numeric.objective import Local, Objective, Vector

quietly = np.errstate(all="ignore")
"""An undefined or overflowing cost is reported as NaN or infinity, for the solver to judge."""

_KEPT_BYTES = 16_000_000
"""For each parameter (at least four), this much of the prepared features is kept between passes."""
_NEARLY_DEPENDENT = 0.01
"""Below this ratio of the features' singular values, products of features lose 4 digits or more."""
_SAMPLE = 500
"""Enough examples to tell the scale of each parameter."""
_FAINT = 1e-4
"""A direction that moves the predictions less than this, beside the strongest, is not scaled up."""


def _per_row(value: Array | float, rows: int) -> Array:
    """A kernel gives a plain number for what is the same in every row."""
    return value if isinstance(value, np.ndarray) and value.ndim else np.full(rows, value, float)


class Block(NamedTuple):
    """What is worked out once for some of the examples."""

    features: list[Array]
    """A matrix for each index, with a row for each of its parameters."""
    linear: Array | None
    """The gradient of the loss's linear part, if it has one."""
    hoisted: dict[Pass, list[Array]]


class Summed(Objective):
    careful = False
    """Whether a Hessian in several indices keeps the digits of nearly dependent features, which is slow."""

    def __init__(self, code: Compiled, data: Data, m: int | None = None) -> None:
        self.code, self.data = code, data
        self.m = np.float64(m or data.m)
        self._count = np.array(data.m, float)  # NumPy divides soonest by an array.
        self.kinked, self.quadratic, self.one_index = code.kinked, code.quadratic, len(code.z) == 1
        self._places, self._ends = code.selectors, code.ends
        self._kept: dict[int, Block] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}}

    @property
    def spec(self) -> Spec:
        """The problem as its author wrote it. `code.spec` may be that problem written out."""
        return self.code.spec.origin or self.code.spec

    @property
    def names(self) -> tuple[str, ...]:
        return self.code.spec.parameters

    @cached_property
    def layout(self) -> Layout:  # type: ignore[override]
        return layout(self.spec, sizes_on(self.spec, self.data))

    @property
    def threshold(self) -> float | None:
        return threshold(self.spec)

    @property
    def least_squares(self) -> bool:
        return is_least_squares(self.code.spec)

    def original(self, theta: Array) -> Array:
        """The author's parameters. They differ from θ only where the objective is rebased."""
        return theta

    def own(self, theta: Array) -> Array:
        """Undoes `original`."""
        return theta

    @cached_property
    def _blocks(self) -> list[slice]:
        return slices(self.data.m, len(self.code.features))

    def columns(self, rows: slice) -> list[Array]:
        return [column[rows] for column in (*self.data.inputs, self.data.y)]

    def describe(self, row: int) -> str:
        """For a message: where an example stands in the data, and its values."""
        if self.spec.arrays:  # There may be a hundred of them.
            return self.data.place(row)
        pairs = zip(self.code.spec.columns, self.columns(slice(row, row + 1)), strict=True)
        values = ", ".join(f"{name} = {column[0]:.15g}" for name, column in pairs)
        return f"{self.data.place(row)}, where {values}"

    def features(self, rows: slice) -> Sequence[Array]:
        """Those of the first index, then of the next. One that is the same in every row may be a number."""
        return self.code.plain_features(*self.columns(rows))

    def features_at(self, inputs: Sequence[Array], count: int) -> Sequence[Array]:
        """The same for so many new examples, which have no y."""
        return self.code.plain_features(*inputs, np.ones(count))

    def _split(self, features: Sequence[Any], rows: int) -> list[Array]:
        """A matrix for each index, with a row for each of its parameters."""
        table = stack(features, rows)
        return [table[a:b] for a, b in pairwise(self._ends)]

    def _block(self, k: int) -> Block:
        if k in self._kept:
            return self._kept[k]
        rows = self._blocks[k]
        count = rows.stop - rows.start
        sign, c = self.code.prepare(*self.columns(rows))
        features = self._split(self.features(rows), count)
        if self.code.sign != 1:
            for table in features:
                table *= sign
        linear = None
        if self.code.linear != 0:
            linear = np.zeros(len(self.names))
            linear[self._places[0]] = features[0].dot(_per_row(c, count))
        block = Block(features, linear, {})
        bytes_so_far = features[0].itemsize * self._ends[-1] * rows.stop
        if bytes_so_far <= _KEPT_BYTES * max(4, len(self.names)):
            self._kept[k] = block
        return block

    def _part(self, code: Pass, theta: Array, basis: Array | None, scale_first: bool, k: int) -> Array:
        """One block's sums of the loss and its gradient; then, given a basis, of the Hessian in it."""
        features, linear, hoisted = self._block(k)
        if code not in hoisted:
            hoisted[code] = code.prepare(*self.columns(self._blocks[k]))
        indices = []
        for j, at in enumerate(self._places):  # On few rows, `zip` and a comprehension would be felt.
            indices.append(theta[at].dot(features[j]))
        # Hd for a step of 1 in each index at once, as a row each, is the whole Hessian.
        steps = () if basis is None or self.one_index else np.eye(len(indices))[:, :, None]
        loss, *values = code.run(*indices, *hoisted[code], *steps)

        rows, p = len(indices[0]), len(theta)
        sums = np.zeros(1 + p if basis is None else 1 + p + basis.shape[1] ** 2)
        sums[0] = np.add.reduce(loss) if getattr(loss, "ndim", 0) else rows * loss
        gradient = sums[1 : 1 + p]
        for j, at in enumerate(self._places):
            gradient[at] += features[j].dot(_per_row(values[j], rows))
        if linear is not None:
            sums[0] += linear.dot(theta)
            gradient += linear
        if basis is not None:
            sums[1 + p :] = self._curvature(features, values[len(features) :], basis, scale_first).ravel()
        return sums

    def _sums(self, theta: Array, basis: Array | None = None) -> Array:
        code = self.code.first if basis is None else self.code.second
        # Scaling the features first keeps the digits of those that are nearly dependent, such as years and 1.
        scale_first = basis is not None and self.whitening[1][-1] < _NEARLY_DEPENDENT * self.whitening[1][0]
        if not self._kept:
            self._block(0)  # SymPy writes the code on first use, and must do so in this thread.
        return add_up(len(self._blocks), partial(self._part, code, theta, basis, scale_first)) / self._count

    def _curvature(
        self, features: list[Array], second_derivatives: list[Array], basis: Array, scale_first: bool
    ) -> Array:
        """Σ φ_jk a_j a_kᵀ, in the basis."""
        in_basis = np.concatenate([basis[at] for at in self._places])
        if self.one_index:
            a, weights = features[0], second_derivatives[0]
            if scale_first:
                scaled = in_basis.T @ a
                return (scaled * weights) @ scaled.T
            return in_basis.T @ ((a * weights) @ a.T) @ in_basis
        if scale_first and self.careful:
            moves = np.array([basis[at].T @ a for at, a in zip(self._places, features, strict=True)])
            weights = np.array([np.broadcast_to(row, moves[:, 0].shape) for row in second_derivatives])
            return np.einsum("jpi,jki,kqi->pq", moves, weights, moves, optimize=True)
        every = np.concatenate(features)
        index_of = np.repeat(np.arange(len(features)), np.diff(self._ends))  # For each row of `every`.
        bands = []
        for a, with_each_index in zip(features, second_derivatives, strict=True):
            weights = np.broadcast_to(with_each_index, (len(features), a.shape[1]))[index_of]
            bands.append(a @ (weights * every).T)
        hessian = np.concatenate(bands)
        return in_basis.T @ (hessian + hessian.T) @ in_basis / 2  # Symmetric, whatever the rounding.

    def _loss(self, theta: Array) -> tuple[float, Array]:
        sums = self._sums(theta)
        return float(sums[0]), sums[1:]

    def _loss_local(self, theta: Array, basis: Array) -> Local:
        sums, p = self._sums(theta, basis), len(theta)
        return Local(float(sums[0]), sums[1 : 1 + p] @ basis, sums[1 + p :].reshape(basis.shape[1], -1))

    def _penalty(self, theta: Array) -> tuple[float, Array]:
        value, *gradient = self.code.penalty_first(*theta, self.m)
        return float(value), np.array(gradient, float)

    def penalty_is_defined(self, theta: Array) -> bool:
        return bool(np.isfinite(self.code.penalty_first(*theta, self.m)).all())

    def _penalty_hessian(self, theta: Array) -> Array:
        return stack(self.code.penalty_second(*theta, self.m, *np.eye(len(theta))), len(theta))

    @cached_property
    @quietly
    def feature_rows(self) -> Array:
        """A few rows with the same sums of products as the features of all the indices."""
        rows = collapse(self.features, self.data.m)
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

    def basis_at(self, theta: Array) -> Array:
        if self.one_index:
            return self.basis
        jacobian = self.thinned(_SAMPLE).linearised(theta[None])[1][0]
        return whiten(triangular(np.nan_to_num(jacobian.T, posinf=0, neginf=0)), _FAINT)[0]

    @quietly
    def evaluate(self, theta: Vector) -> tuple[float, Array]:
        return self.evaluate_in_loop(np.asarray(theta, float))

    def evaluate_in_loop(self, theta: Array) -> tuple[float, Array]:
        cost, gradient = self._loss(theta)
        if self.code.spec.penalty is None:
            return cost, gradient
        penalty, penalty_gradient = self._penalty(theta)
        return cost + penalty, gradient + penalty_gradient

    @quietly
    def local(self, theta: Vector, basis: Array | None = None) -> Local:
        theta = np.asarray(theta, float)
        if basis is None:
            # Along a direction that changes no feature the loss is exactly level, whatever rounding says.
            basis, strength = self.whitening
            live = basis * (strength > 0)
        else:
            live = basis
        cost, gradient, hessian = self._loss_local(theta, live)
        if self.code.spec.penalty is None:
            return Local(cost, gradient, hessian)
        penalty, penalty_gradient = self._penalty(theta)
        return Local(
            cost + penalty,
            gradient + penalty_gradient @ basis,
            hessian + basis.T @ self._penalty_hessian(theta) @ basis,
        )

    @quietly
    def hessian(self, theta: Vector) -> Array:
        theta = np.asarray(theta, float)
        hessian = self._loss_local(theta, np.eye(len(theta))).hessian
        return hessian if self.code.spec.penalty is None else hessian + self._penalty_hessian(theta)

    @quietly
    def _model(self, thetas: Array, features: list[Array], inputs: Sequence[Array]) -> list[Array]:
        """The model, then its derivative in each index. Each has a row for each row of `thetas`."""
        indices = [thetas[:, at] @ a for at, a in zip(self._places, features, strict=True)]
        return [np.broadcast_to(v, indices[0].shape) for v in self.code.model(*indices, *inputs)]

    @quietly
    def predict(self, theta: Vector, x: ArrayLike) -> Array:
        inputs = np.broadcast_arrays(*input_columns(x, roles_of(self.spec), self.data))
        flat = [column.ravel() for column in inputs]
        count = len(flat[0]) if flat else 1
        features = self._split(self.features_at(flat, count), count)
        values = np.array(self._model(np.array([theta], float), features, flat)[0][0], float)
        return values.reshape(inputs[0].shape) if flat else values

    @cached_property
    def index_features(self) -> list[Array]:
        """For each index, a row for each of its parameters and a column for each example."""
        return self._split(self.features(slice(None)), self.data.m)

    @quietly
    def linearised(self, thetas: Array) -> tuple[Array, Array]:
        """For each row of `thetas`: the predictions, and their derivatives with a row for each parameter."""
        predictions, *slopes = self._model(thetas, self.index_features, self.data.inputs)
        jacobians = np.zeros((len(thetas), len(self.names), self.data.m))
        for at, a, slope in zip(self._places, self.index_features, slopes, strict=True):
            jacobians[:, at] += a * slope[:, None]
        return predictions, jacobians

    def on(self, rows: NDArray[np.intp] | slice) -> "Summed":
        return Summed(self.code, self.data.take(rows), int(self.m))

    def thinned(self, most: int) -> "Summed":
        """On at most `most` examples, the same ones each time."""
        return self if self.data.m <= most else self.on(self.data.sample(most))
