"""A cost with arrays on bound data. Its kernels multiply matrices, a block of examples at a time."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from derive.calculus.array_backward import ArrayBackward
from derive.calculus.derivation import parameter_slopes, penalty_slopes
from derive.calculus.differentiation import Backward
from derive.calculus.linear_layer import linear_layer
from derive.calculus.naming import is_quadratic
from derive.calculus.textbook import textbook
from derive.formula import tree
from derive.formula.arrays import shape
from derive.formula.program import Program
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import symbol
from derive.formula.tree import Node
from derive.kernels import units
from derive.kernels.array_lowering import array_routine, size, unshifted
from derive.kernels.code import Kernel, kernel
from derive.kernels.decision import threshold
from derive.kernels.layouts import by_input, layout, roles_of, sizes_on
from derive.kernels.one_layer import only_layer, places, summed_products, unfolded
from derive.kernels.routine import Routine
from derive.kernels.shape import has_kink, has_only_corners
from derive.kernels.summed import quietly
from numeric.blocks import add_up, slices
from numeric.collapse import triangular, whiten
from numeric.data import Array, Data
from numeric.errors import InputError
from numeric.inputs import input_columns
from numeric.objective import Local, Vector
from numeric.products import TILE, each_example
from numeric.scaled import ArrayObjective, Mask, Scaling

MOST_FOR_HESSIAN = 3000
"""Entries of θ. A matrix with so many rows takes seconds to make and to factor."""
_MOST_IN_ONE_PASS = 1000
"""Entries of θ. Up to here one layer's whole Hessian costs less than a solver's products with it."""
_REMEMBERED, _SHORT = 16, 100_000
"""Results of each kind, unless they are longer than this. The judge comes back to about so many points."""
_MANY = 4000
"""Examples. On fewer, two more passes over the scores cost less than a second kernel takes to write."""
_CLEAR_OF_ROUNDING = 1e-3
"""A mean loss. A smaller one would lose digits that matter, as a score less the log of nearly its own exp."""
_JUST_ABOVE_ZERO = 1e-200
"""On the right of a corner, yet too near it for any smooth slope to have changed."""


class Part:
    """The kernels of the loss, summed over some examples, or of the penalty. Each is made when first needed.

    All take the inputs, y, the number of examples, the other sizes, and the parameters.
    """

    def __init__(self, slopes: Backward, totals: bool) -> None:
        self.spec, self.slopes, self.totals = slopes.spec, slopes, totals

    def compiled(self, program: Program, outputs: Sequence[Node], more: Sequence[Node] = ()) -> Kernel:
        return self._kernel(array_routine(self.spec, program, outputs, self.totals), more)

    def _kernel(self, routine: Routine, more: Sequence[Node] = ()) -> Kernel:
        spec = self.spec
        assert spec.arrays
        sizes = map(size, (spec.count, *spec.arrays.axes))
        arguments = [*spec.columns, *sizes, *map(symbol, (*self.slopes.variables, *more))]
        return kernel(arguments, routine, overwrites=self.totals)

    def _starting_with_value(self, program: Program, slopes: Sequence[Node]) -> Kernel:
        """On many examples, a softmax is first tried without taking off its largest score."""
        routine = array_routine(self.spec, program, [self.slopes.program.output, *slopes], self.totals)
        safe, plain = cache(lambda: self._kernel(routine)), unshifted(routine)
        if plain is None or not self.totals:
            return safe()
        quick = cache(lambda: np.errstate(over="raise", under="raise")(self._kernel(plain)))
        count = len(self.spec.columns)

        def either(*arguments: Any) -> list[Any]:
            if arguments[count] > _MANY:
                with suppress(FloatingPointError):
                    results = quick()(*arguments)
                    if results[0] > _CLEAR_OF_ROUNDING * arguments[count]:
                        return results
            return safe()(*arguments)

        return either

    @cached_property
    def value(self) -> Kernel:
        return self._starting_with_value(self.slopes.program, [])

    @cached_property
    def first(self) -> Kernel:
        """The value, then its slope in each parameter."""
        return self._starting_with_value(self.slopes.derivative, self.slopes.outputs)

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
def _in_z(spec: Spec) -> Part:
    """The loss on each example as a function of its linear layer."""
    z = linear_layer(spec)
    assert z
    return Part(ArrayBackward(spec, textbook(spec).without([z]), [z], "code"), totals=False)


@per_problem
def _quantities(spec: Spec) -> dict[Node, Kernel]:
    """A kernel for each formula whose values have been asked for."""
    return {}


def _quantity(spec: Spec, formula: Node) -> Kernel:
    known = _quantities(spec)
    if formula not in known:
        name = tree.data("value'", shape(formula))
        program = textbook(spec).then({name: formula})
        known[formula] = Part(parameter_slopes(spec), totals=False).compiled(program, [name])
    return known[formula]


def _flat(arrays: Sequence[Any]) -> Array:
    return np.concatenate([np.ravel(array) for array in arrays], dtype=float)


class Batched(ArrayObjective):
    def __init__(self, spec: Spec, data: Data, columns: list[Array] | None = None) -> None:
        assert spec.arrays
        self.spec, self.data, self.m = spec, data, np.float64(data.m)
        self.sizes = sizes_on(spec, data)
        self.layout = layout(spec, self.sizes)
        self.kinked, self.quadratic = has_kink(spec), is_quadratic(spec)
        self.one_index = linear_layer(spec) is not None
        self._sizes = [self.sizes[axis] for axis in spec.arrays.axes]
        self.columns = columns or [*by_input(spec, data.inputs), np.asfortranarray(data.y)]
        """Each input and y, with a row for each example."""
        self._latest: dict[str, dict[bytes, Array]] = {}
        """The last few results, by their kind and θ. The steps and the judge ask for the same ones."""

    @property
    def threshold(self) -> float | None:
        return threshold(self.spec)

    def _block(self, rows: slice) -> tuple[Any, ...]:
        """A kernel's first arguments, for these examples."""
        return *(column[rows] for column in self.columns), rows.stop - rows.start, *self._sizes

    @cached_property
    def _blocks(self) -> list[tuple[Any, ...]]:
        return list(map(self._block, slices(self.data.m, max(self._sizes), TILE)))

    def _arrays(self, *vectors: Vector) -> list[Array]:
        return [view for vector in vectors for view in self.layout.views(np.asarray(vector, float))]

    @quietly
    def _penalty(self, order: str, *vectors: Vector) -> Array:
        run = getattr(_parts(self.spec)[1], order)
        return _flat(run(*self.columns, self.m, *self._sizes, *self._arrays(*vectors)))

    @quietly
    def _sum(self, order: str, *vectors: Vector) -> Array:
        """The results of a kernel of `Part`, in one vector: the loss's mean, plus the penalty's."""
        run, blocks, arrays = getattr(_parts(self.spec)[0], order), self._blocks, self._arrays(*vectors)
        total = add_up(len(blocks), lambda k: _flat(run(*blocks[k], *arrays))) / self.data.m
        return total + self._penalty(order, *vectors) if self.spec.penalty else total

    def penalty_is_defined(self, theta: Array) -> bool:
        return not self.spec.penalty or bool(np.isfinite(self._penalty("first", theta)).all())

    def _remembered(self, name: str, theta: Vector, work: Callable[[], Array]) -> Array:
        key, known = np.asarray(theta, float).tobytes(), self._latest.get(name, {})
        found = known.get(key)
        if found is None:
            found = work()
            room = _REMEMBERED if found.size + len(theta) < _SHORT else 1
            results = [*known.items(), (key, found)]
            self._latest[name] = dict(results[-room:])
        return found

    def _at(self, order: str, theta: Vector) -> Array:
        return self._remembered(order, theta, lambda: self._sum(order, theta))

    def cost(self, theta: Vector) -> float:
        return float(self._at("value", theta)[0])

    def evaluate(self, theta: Vector) -> tuple[float, Array]:
        sums = self._at("first", theta)
        return float(sums[0]), sums[1:].copy()

    def hessian_times(self, theta: Vector, direction: Vector) -> Array:
        if self.has_cheap_hessian:
            return self._layer_hessian(theta) @ direction
        return self._sum("second", theta, direction)

    @cached_property
    def has_cheap_hessian(self) -> bool:
        return only_layer(self.spec) is not None and not self.kinked and self.layout.size <= _MOST_IN_ONE_PASS

    def _layer_hessian(self, theta: Vector) -> Array:
        return self._remembered("hessian", theta, lambda: self._in_one_pass(np.asarray(theta, float)))

    def _penalty_hessian(self, theta: Array) -> Array:
        return np.array([self._penalty("second", theta, axis) for axis in np.eye(len(theta))])

    @quietly
    def _in_one_pass(self, theta: Array) -> Array:
        layer, run = only_layer(self.spec), _in_z(self.spec).second
        assert layer and layer.features
        at = places(layer, self.layout)
        features_of = _quantity(self.spec, layer.features)
        blocks, arrays = slices(self.data.m, at.shape[1] * 3, TILE), self._arrays(theta)
        directions = np.eye(len(at)) if self.layout.shapes[layer.weights][1:] else [1.0]

        def part(k: int) -> Array:
            rows = blocks[k]
            block = self._block(rows)
            features = np.ones((rows.stop - rows.start, at.shape[1]), order="F")
            (given,) = features_of(*block, *arrays)
            features[:, : given.shape[1]] = given
            z = each_example(features, theta[at].T)
            z = z if np.ndim(directions[0]) else z[:, 0]
            return summed_products(features, [run(*block, z, direction)[0] for direction in directions])

        hessian = unfolded(add_up(len(blocks), part) / self.data.m, at)
        if self.spec.penalty:
            # A quadratic penalty has one Hessian everywhere.
            is_fixed = self.spec.model.degree(self.spec.penalty, self.spec.parameters) <= 2
            point = np.zeros(len(theta)) if is_fixed else theta
            hessian += self._remembered("penalty", point, lambda: self._penalty_hessian(point))
        return hessian

    @cached_property
    def penalised(self) -> Mask:
        """For each entry, whether the penalty holds its parameter."""
        mask = np.zeros(self.layout.size, bool)
        for name in (self.spec.penalty or tree.ZERO).names():
            if name in self.layout.places:
                mask[self.layout.places[name]] = True
        return mask

    def corners(self, theta: Array) -> Array:
        if not has_only_corners(self.spec):
            return np.zeros(len(theta))
        beside = np.where(theta == 0, _JUST_ABOVE_ZERO, theta)
        jumps = self._penalty("first", beside)[1:] - self._penalty("first", theta)[1:]
        return np.where((theta == 0) & (np.abs(jumps) > _JUST_ABOVE_ZERO**0.5), jumps, 0)

    @cached_property
    @quietly
    def scaling(self) -> Scaling:
        ones = np.ones(self.layout.size)
        curvature = np.zeros(len(ones))
        if self.spec.penalty:  # A secant, which is exact for a ridge and passes no corner.
            curvature = self._penalty("first", 2 * ones)[1:] - self._penalty("first", ones)[1:]
        return units.scaling(self, np.nan_to_num(curvature, posinf=0).clip(0))

    def moves(self, directions: Array, rows: slice) -> Array:
        """How far each direction moves the only index, on these examples. The directions' axis is last."""
        z, inputs = linear_layer(self.spec), [column[rows] for column in self.columns[:-1]]
        assert z
        offset = self.values(z, np.zeros(self.layout.size), inputs)
        return np.stack([self.values(z, direction, inputs) - offset for direction in directions], axis=-1)

    def _side(self) -> int:
        p = self.layout.size
        if p > MOST_FOR_HESSIAN:
            raise InputError(f"this needs the Hessian of {p:,} entries; the limit is {MOST_FOR_HESSIAN:,}.")
        return p

    @cached_property
    def whitening(self) -> tuple[Array, Array]:
        """As `Summed` has it. It is p × p, as is all that uses it."""
        p = self._side()
        scaling = self.scaling.matrix.toarray()
        if not self.one_index:
            return scaling, np.ones(p)
        moves = (self.moves(np.eye(p), rows).reshape(-1, p) for rows in slices(self.data.m, p))
        return whiten(np.nan_to_num(np.concatenate(list(map(triangular, moves)))) / self.data.m**0.5)

    @property
    def basis(self) -> Array:
        return self.whitening[0]

    def hessian(self, theta: Vector) -> Array:
        if self.has_cheap_hessian:
            return self._layer_hessian(theta).copy()
        return self.local(theta, np.eye(self._side())).hessian

    def local(self, theta: Vector, basis: Array | None = None) -> Local:
        if basis is None:
            basis, strength = self.whitening
            if not self.spec.penalty:  # What moves no index is exactly level, whatever rounding says.
                basis = basis * (strength > 0)
        cost, gradient = self.evaluate(theta)
        # Products along the basis keep digits that a Hessian in θ loses, if features are nearly dependent.
        hessian = np.array([self._sum("second", theta, direction) for direction in basis.T]) @ basis
        return Local(cost, gradient @ basis, (hessian + hessian.T) / 2)

    @property
    def least_squares(self) -> bool:
        return False

    @quietly
    def values(self, formula: Node, theta: Vector, inputs: Sequence[Array] | None = None) -> Array:
        """Of a formula in the model's names, with a row for each example: the data's, or these."""
        inputs = self.columns[:-1] if inputs is None else inputs
        count = len(inputs[0]) if inputs else self.data.m
        run = _quantity(self.spec, formula)
        return np.asarray(run(*inputs, None, count, *self._sizes, *self._arrays(theta))[0], float)

    def predict(self, theta: Vector, x: ArrayLike) -> Array:
        """A row for each example, with an entry for each output or class."""
        inputs = by_input(self.spec, input_columns(x, roles_of(self.spec), self.data))
        return self.values(self.spec.model.output, theta, inputs)

    def describe(self, row: int) -> str:
        return self.data.place(row)

    def on(self, rows: NDArray[np.intp]) -> "Batched":
        part = copy(self)
        part.data, part.columns = self.data.take(rows), [column[rows] for column in self.columns]
        part._latest = {}
        vars(part).pop("_blocks", None)
        return part
