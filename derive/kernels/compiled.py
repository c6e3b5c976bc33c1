"""One problem's derived programs as NumPy functions, each made when it is first needed."""

from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import sympy as sp

from derive.calculus.derivation import (
    loss_hessian,
    loss_slopes,
    model_slopes,
    penalty_hessian,
    penalty_slopes,
)
from derive.calculus.naming import is_quadratic, structure
from derive.formula.spec import Spec, per_problem
from derive.formula.special import Softplus
from derive.formula.symbolic import symbol
from derive.kernels import shape
from derive.kernels.code import Averaged, Kernel, kernel
from derive.kernels.hoisting import Hoister, Square, as_square, linear_part
from derive.kernels.lowering import Lowering
from derive.kernels.precise import PreciseKernel
from derive.kernels.routine import Routine, safely


class Pass(NamedTuple):
    """How to go over a block of examples."""

    prepare: Kernel
    """Columns → the hoisted parts. This runs once."""
    run: Kernel
    """Indices, hoisted parts → the results. This runs at every step."""


def _selector(places: list[int]) -> slice | list[int]:
    """A slice where there is one, since it is the quickest way into an array."""
    return slice(places[0], places[-1] + 1) if places[-1] - places[0] == len(places) - 1 else places


def _averaged(loss: sp.Expr) -> sp.Expr:
    terms = (term.as_coeff_Mul() for term in sp.Add.make_args(loss))
    return sp.Add(*(c * (Averaged(*f.args) if isinstance(f, Softplus) else f) for c, f in terms))


class Compiled:
    """The loss is φ(z₁, …, z_k; data), with z_j = features_j · θ[places_j]."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.structure, self.lowering = spec, structure(spec), Lowering(spec)
        self.indices = self.structure.indices
        self.z = [index.symbol for index in self.indices]
        self.places = [[spec.symbols.index(p) for p in index.features] for index in self.indices]
        self.selectors = [_selector(places) for places in self.places]
        self.ends = [0, *accumulate(map(len, self.places))]
        """Where each index's features begin and end in `features`."""
        self.features = [safely(f) for index in self.indices for f in index.features.values()]
        self.penalty = spec.meaning(spec.penalty)
        self.kinked, self.quadratic = shape.has_kink(spec), is_quadratic(spec)

    def __reduce__(self) -> tuple[object, ...]:
        """Generated functions cannot be pickled, but they can be made again."""
        return compiled, (self.spec,)

    # The loss and its derivatives in the indices

    @cached_property
    def _first(self) -> Routine:
        slopes = loss_slopes(self.spec)
        outputs = [slopes.program.output, *slopes.outputs]
        return self.lowering.routine(slopes.derivative, outputs, self.mirrored)

    @cached_property
    def mirrored(self) -> int | None:
        """The first class, if the other's loss is its mirror image, as with cross-entropy on a sigmoid.

        Flipping the other class's features once then leaves a single loss with no y in it.
        """
        if not self.spec.domain.values:
            return None
        body = self.structure.body
        low, high = (self.lowering.routine(body, [body.output], y) for y in self.spec.domain.values)
        flipped = high.results[0].xreplace({z: -z for z in self.z})
        return self.spec.domain.values[0] if not low.steps and flipped == low.results[0] else None

    @cached_property
    def sign(self) -> sp.Expr:
        """What each example's features are multiplied by."""
        if self.mirrored is None:
            return sp.S.One
        low, high = self.spec.domain.values
        return (low + high - 2 * self.spec.columns[-1]) / sp.S(high - low)

    @cached_property
    def linear(self) -> sp.Expr:
        """The c of a term c·z₁ in the loss. It is summed apart from the rest."""
        routine = self._first
        return linear_part(routine.results[0], self.z[0], [*self.z, *routine.steps])

    @cached_property
    def prepare(self) -> Kernel:
        return kernel(self.spec.columns, [self.sign, self.linear])

    def _pass(self, routine: Routine, more: list[sp.Symbol]) -> Pass:
        """`routine` gives the loss, then its slopes. Its linear part is taken out."""
        loss, slope, *rest = routine.results
        loss = sp.Add(*(t for t in sp.Add.make_args(loss) if (t / self.z[0]).has(*self.z, *routine.steps)))
        hoister = Hoister(self.spec.columns)
        hoisted = hoister(Routine(routine.steps, [loss, slope - self.linear, *rest]))
        hoisted = Routine(hoisted.steps, [_averaged(hoisted.results[0]), *hoisted.results[1:]])
        run = kernel([*self.z, *hoister.parts.values(), *more], hoisted)
        return Pass(kernel(self.spec.columns, list(hoister.parts)), run)

    @cached_property
    def first(self) -> Pass:
        """φ and its slope in each index."""
        return self._pass(self._first, [])

    @cached_property
    def second(self) -> Pass:
        """As `first`, then the entries of Hd. With several indices, `run` takes the entries of d last."""
        slopes = loss_slopes(self.spec)
        first, second = self._first, self.lowering.second(slopes, self.mirrored)
        direction = [symbol(name) for name in slopes.direction]
        if len(direction) == 1:
            second, direction = second.map(lambda e: e.xreplace({symbol(slopes.direction[0]): sp.S.One})), []
        return self._pass(
            Routine({**second.steps, **first.steps}, [*first.results, *second.results]), direction
        )

    @cached_property
    def loss(self) -> Kernel:
        """Indices, columns → each example's loss."""
        body = self.structure.body
        return kernel([*self.z, *self.spec.columns], self.lowering.routine(body, [body.output]))

    # The model

    @cached_property
    def plain_features(self) -> Kernel:
        """Columns → the features. One holds y if the loss multiplies a parameter by it."""
        return kernel(self.spec.columns, self.features)

    @cached_property
    def precise_features(self) -> PreciseKernel:
        """Columns → each parameter's feature, summed over the indices."""
        each = ((index.features.get(p, sp.S.Zero) for index in self.indices) for p in self.spec.symbols)
        return PreciseKernel(self.spec.columns, [sp.Add(*features) for features in each])

    @cached_property
    def model(self) -> Kernel:
        """Indices, inputs → the prediction and its slope in each index."""
        slopes = model_slopes(self.spec)
        routine = self.lowering.routine(slopes.derivative, [slopes.program.output, *slopes.outputs])
        return kernel([*self.z, *self.spec.columns[:-1]], routine)

    # The penalty

    @cached_property
    def unpenalised(self) -> list[int]:
        return [k for k, p in enumerate(self.spec.symbols) if not self.penalty.has(p)]

    @cached_property
    def penalty_gradient(self) -> list[sp.Expr]:
        slopes = penalty_slopes(self.spec)
        return [self.spec.meaning(name, slopes.derivative) for name in slopes.outputs]

    @cached_property
    def penalty_hessian(self) -> list[sp.Expr]:
        """Row by row."""
        return list(penalty_hessian(self.spec).xreplace(self.spec.values))

    @cached_property
    def penalty_first(self) -> Kernel:
        """Parameters, m → the penalty and its gradient."""
        slopes = penalty_slopes(self.spec)
        routine = Lowering(self.spec, of_penalty=True).routine(
            slopes.derivative, [slopes.program.output, *slopes.outputs]
        )
        return kernel([*self.spec.symbols, self.spec.m], routine)

    @cached_property
    def penalty_second(self) -> Kernel:
        """Parameters, m, d → the entries of Hd."""
        slopes = penalty_slopes(self.spec)
        routine = Lowering(self.spec, of_penalty=True).second(slopes)
        return kernel([*self.spec.symbols, self.spec.m, *map(symbol, slopes.direction)], routine)

    # A square in one index

    @cached_property
    def square(self) -> Square | None:
        """The loss as a square in the only index, with a weight that is positive, if it is one."""
        body, (*_, y) = self.structure.body.map(self.spec.valued), self.spec.columns
        if len(self.z) != 1 or body.degree(body.output, [self.z[0].name]) != 2:
            return None
        curvature = loss_hessian(self.spec)[0, 0]
        if not curvature.xreplace({y: sp.Dummy(**{self.spec.domain.assumption: True})}).is_positive:
            return None
        slopes = loss_slopes(self.spec)
        loss, slope = (self.structure.meaning(slopes.derivative, n) for n in (body.output, *slopes.outputs))
        return as_square(self.z[0], loss, slope, curvature)

    @cached_property
    def square_factor(self) -> float:
        """The root of the weight's constant factor, which `square_columns` leaves out."""
        assert self.square
        return float(self.square.weight.as_independent(*self.spec.columns, as_Add=False)[0]) ** 0.5

    @cached_property
    def square_columns(self) -> Kernel:
        """Columns → the weighted features and aim, then the rest."""
        assert self.square
        scale = sp.sqrt(self.square.weight.as_independent(*self.spec.columns, as_Add=False)[1])
        columns = [scale * f for f in (*self.features, safely(self.square.aim))]
        return kernel(self.spec.columns, [*columns, safely(self.square.rest)])

    @cached_property
    def precise_square(self) -> PreciseKernel:
        """Columns → the square's weight and aim."""
        assert self.square
        return PreciseKernel(self.spec.columns, [self.square.weight, self.square.aim])


@per_problem
def compiled(spec: Spec) -> Compiled:
    return Compiled(spec)
