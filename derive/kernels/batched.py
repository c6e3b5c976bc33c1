"""A cost with arrays on bound data. Its kernels multiply matrices, a block of examples at a time."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from derive.calculus.derivation import parameter_slopes, penalty_slopes
from derive.calculus.differentiation import Backward
from derive.calculus.textbook import textbook
from derive.formula.program import Program
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import symbol
from derive.formula.tree import Node
from derive.kernels.array_lowering import array_routine, size
from derive.kernels.code import Kernel, kernel
from derive.kernels.layouts import layout, sizes_on
from derive.kernels.summed import quietly
from numeric.blocks import add_up, slices
from numeric.data import Array, Data
from numeric.inputs import input_columns
from numeric.objective import Local, Objective, Vector


class Part:
    """The kernels of the loss, summed over some examples, or of the penalty. Each is made when first needed.

    All take the inputs, y, the number of examples, the other sizes, and the parameters.
    """

    def __init__(self, slopes: Backward, totals: bool) -> None:
        self.spec, self.slopes, self.totals = slopes.spec, slopes, totals

    def compiled(self, program: Program, outputs: Sequence[Node], more: Sequence[Node] = ()) -> Kernel:
        spec = self.spec
        assert spec.arrays
        sizes = map(size, (spec.count, *spec.arrays.axes))
        arguments = [*spec.columns, *sizes, *map(symbol, (*self.slopes.variables, *more))]
        return kernel(arguments, array_routine(spec, program, outputs, self.totals))

    @cached_property
    def value(self) -> Kernel:
        return self.compiled(self.slopes.program, [self.slopes.program.output])

    @cached_property
    def first(self) -> Kernel:
        """The value, then its slope in each parameter."""
        return self.compiled(self.slopes.derivative, [self.slopes.program.output, *self.slopes.outputs])

    @cached_property
    def second(self) -> Kernel:
        """It also takes a direction d, shaped like the parameters, and gives Hd."""
        again = self.slopes.second
        return self.compiled(again.derivative, again.outputs, self.slopes.direction)


@per_problem
def _parts(spec: Spec) -> tuple[Part, Part | None]:
    penalty = Part(penalty_slopes(spec), totals=False) if spec.penalty else None
    return Part(parameter_slopes(spec), totals=True), penalty


@per_problem
def _model(spec: Spec) -> Kernel:
    return Part(parameter_slopes(spec), totals=False).compiled(textbook(spec), [spec.model.output])


def _flat(arrays: Sequence[Any]) -> Array:
    return np.concatenate([np.ravel(array) for array in arrays], dtype=float)


class Batched(Objective):
    one_index = False

    def __init__(self, spec: Spec, data: Data) -> None:
        assert spec.arrays
        self.spec, self.data, self.m = spec, data, np.float64(data.m)
        self.sizes = sizes_on(spec, data)
        self.layout = layout(spec, self.sizes)
        self._sizes = [self.sizes[axis] for axis in spec.arrays.axes]
        self.columns = [*self._inputs(data.inputs), np.asfortranarray(data.y)]
        """Each input and y, with a row for each example."""

    def _inputs(self, columns: Sequence[Array]) -> list[Array]:
        assert self.spec.arrays
        if not self.spec.arrays.vector:
            return list(columns)
        n = len(columns) - len(self.spec.inputs) + 1
        return [np.stack(columns[:n]).T, *columns[n:]]

    @cached_property
    def _blocks(self) -> list[tuple[Any, ...]]:
        """A kernel's first arguments, for each block of examples."""
        blocks = slices(self.data.m, width=max(self._sizes))
        return [(*(c[rows] for c in self.columns), rows.stop - rows.start, *self._sizes) for rows in blocks]

    @quietly
    def _sum(self, order: str, *vectors: Vector) -> Array:
        """The results of a kernel of `Part`, in one vector: the loss's mean, plus the penalty's."""
        loss, penalty = _parts(self.spec)
        arrays = [view for vector in vectors for view in self.layout.views(np.asarray(vector, float))]
        run, blocks = getattr(loss, order), self._blocks
        total = add_up(len(blocks), lambda k: _flat(run(*blocks[k], *arrays))) / self.data.m
        if penalty:
            total += _flat(getattr(penalty, order)(*self.columns, self.m, *self._sizes, *arrays))
        return total

    def cost(self, theta: Vector) -> float:
        return float(self._sum("value", theta)[0])

    def evaluate(self, theta: Vector) -> tuple[float, Array]:
        sums = self._sum("first", theta)
        return float(sums[0]), sums[1:]

    def hessian_times(self, theta: Vector, direction: Vector) -> Array:
        """Hd, for about the price of two gradients."""
        return self._sum("second", theta, direction)

    def hessian(self, theta: Vector) -> Array:
        return self.local(theta, np.eye(self.layout.size)).hessian

    def local(self, theta: Vector, basis: Array | None = None) -> Local:
        basis = self.basis if basis is None else basis
        cost, gradient = self.evaluate(theta)
        hessian = np.array([self.hessian_times(theta, direction) for direction in basis.T]) @ basis
        return Local(cost, gradient @ basis, (hessian + hessian.T) / 2)

    @property
    def basis(self) -> Array:
        return np.eye(self.layout.size)

    @property
    def least_squares(self) -> bool:
        return False

    @quietly
    def predict(self, theta: Vector, x: ArrayLike) -> Array:
        """A row for each example, with an entry for each output or class."""
        inputs = self._inputs(input_columns(x, [f"x{k + 1}" for k in range(len(self.data.inputs))]))
        count = len(inputs[0]) if inputs else 1
        arrays = self.layout.views(np.asarray(theta, float))
        return np.array(_model(self.spec)(*inputs, None, count, *self._sizes, *arrays)[0], float)

    def on(self, rows: NDArray[np.intp]) -> "Batched":
        part = copy(self)
        part.data, part.columns = self.data.take(rows), [column[rows] for column in self.columns]
        vars(part).pop("_blocks", None)
        return part
