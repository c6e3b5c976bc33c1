"""One problem's expressions and their NumPy functions, each made when it is first needed."""

from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

import sympy as sp

from derive.calculus.indices import indexed
from derive.formula.functions import Select
from derive.formula.spec import Spec
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import YHAT
from derive.kernels.code import Averaged, Kernel, derivative, kernel
from derive.kernels.precise import PreciseKernel
from derive.kernels.shape import has_kink, has_no_tails
from derive.kernels.stable import Softplus, by_class, joined, stable
from derive.kernels.zero_powers import with_zero_powers


class Square(NamedTuple):
    """A loss that is weight·(u − aim)² + rest, where all three hold only data."""

    weight: sp.Expr
    aim: sp.Expr
    rest: sp.Expr


def as_square(spec: Spec, loss: sp.Expr, u: sp.Symbol) -> Square | None:
    if (loss.free_symbols - {u, *spec.columns}) or not loss.is_polynomial(u):
        return None
    slope = loss.diff(u)
    weight = slope.diff(u) / 2
    if weight.has(u) and weight.diff(u) == 0:
        weight = weight.xreplace({u: 0})
    y = sp.Dummy(**{spec.domain.assumption: True})
    if weight.has(u) or not weight.xreplace({spec.columns[-1]: y}).is_positive:
        return None
    aim = sp.expand_mul(-slope.xreplace({u: 0}) / (2 * weight))
    return Square(weight, aim, sp.expand(loss.xreplace({u: aim})))


def _selector(places: list[int]) -> slice | list[int]:
    """A slice where there is one, since it is the quickest way into an array."""
    return slice(places[0], places[-1] + 1) if places[-1] - places[0] == len(places) - 1 else places


class Compiled:
    """The loss is φ(z₁, …, z_k; data), with z_j = features_j · θ[places_j]."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.form = indexed(spec)
        self.z = [index.symbol for index in self.form.indices]
        self.places = [[spec.symbols.index(p) for p in index.features] for index in self.form.indices]
        self.selectors = [_selector(places) for places in self.places]
        self.ends = [0, *accumulate(map(len, self.places))]
        """Where each index's features begin and end in `features`."""
        self.features = [stable(f) for index in self.form.indices for f in index.features.values()]
        self.penalty = stable(spec.meaning(spec.penalty))
        self.kinked = has_kink(spec)

    def __reduce__(self) -> tuple[object, ...]:
        """Generated functions cannot be pickled, but they can be made again."""
        return Compiled, (self.spec,)

    @cached_property
    def has_no_tails(self) -> bool:
        return has_no_tails(self.spec)

    @cached_property
    def least_squares(self) -> bool:
        """Whether the cost is a multiple of Σ (ŷ − y)²."""
        spec = self.spec
        square = as_square(spec, to_sympy(spec.valued(spec.loss)), symbol(YHAT))
        return bool(
            square and square.weight.is_number and square.aim == spec.columns[-1] and not spec.penalty
        )

    @cached_property
    def unpenalised(self) -> list[int]:
        return [k for k, p in enumerate(self.spec.symbols) if not self.penalty.has(p)]

    @cached_property
    def slopeless(self) -> list[str]:
        """The parameters that the loss holds but has no slope in, such as c in where(x > c, a, b)."""
        loss = self.form.loss
        held = {p for index in self.form.indices if loss.has(index.symbol) for p in index.features}
        for index in self.form.indices:
            if derivative(loss, index.symbol) != 0:
                held -= set(index.features)
        return [p.name for p in self.spec.symbols if p in held]

    @cached_property
    def falling(self) -> dict[int | None, int]:
        """For each y at which the loss falls for ever as the only index rises or falls: +1 or −1.

        The key None stands for any y.
        """
        if len(self.z) > 1 or self.square:
            return {}
        domain, y = self.spec.domain, self.spec.columns[-1]

        def way(value: sp.Expr) -> int:
            slope = stable(self.form.loss.xreplace({y: value})).diff(self.z[0])
            if slope.is_negative:
                return 1
            return -1 if slope.is_positive else 0

        if not domain.values and (always := way(sp.Dummy(**{domain.assumption: True}))):
            return {None: always}
        ways = {value: way(sp.S(value)) for value in (-1, 0, 1) if not domain.holds or domain.holds(value)}
        return {value: sign for value, sign in ways.items() if sign}

    @cached_property
    def has_zero_powers(self) -> bool:
        return self._guarded(self.form.loss) != self.form.loss

    def _guarded(self, expr: sp.Expr) -> sp.Expr:
        return with_zero_powers(expr, {i.symbol: list(i.features.values()) for i in self.form.indices})

    @cached_property
    def classes(self) -> list[sp.Expr]:
        return by_class(self.spec, self._guarded(self.form.loss))

    @cached_property
    def folded(self) -> tuple[sp.Expr, sp.Expr]:
        """A sign for the features and the loss to go with it.

        Where one class's loss is the other's mirror image, flipping that class's features once
        leaves a single loss with no y in it.
        """
        y, losses = self.spec.columns[-1], self.classes
        if len(losses) == 2 and losses[1].xreplace({z: -z for z in self.z}) == losses[0]:
            low, high = self.spec.domain.values
            return (low + high - 2 * y) / sp.S(high - low), losses[0]
        return sp.S.One, joined(self.spec, losses)

    @cached_property
    def linear(self) -> tuple[sp.Expr, sp.Expr]:
        """The loss as c·z₁ + rest, where c holds only data, so that Σ c·z₁ needs only one sum of the data."""
        z, terms = self.z[0], sp.Add.make_args(self.folded[1])
        straight = [t for t in terms if not (t / z).has(*self.z)]
        return sp.Add(*(t / z for t in straight)), sp.Add(*(t for t in terms if t not in straight))

    @cached_property
    def hoisted(self) -> tuple[sp.Expr, dict[sp.Expr, sp.Symbol]]:
        """The rest of the loss, with a symbol in place of each largest part that holds only data."""
        parts: dict[sp.Expr, sp.Symbol] = {}

        def hoist(e: sp.Expr) -> sp.Expr:
            if e.has(*self.z):
                return e.func(*map(hoist, e.args)) if e.args else e
            if e.is_Mul and (c := e.as_coeff_Mul()[0]) != 1:
                return c * hoist(e / c)
            return e if e.is_number else parts.setdefault(e, sp.Dummy(real=True))

        return hoist(self.linear[1]), parts

    @cached_property
    def prepare(self) -> Kernel:
        """Columns → the features' sign, the linear part's c, then the hoisted parts."""
        return kernel(self.spec.columns, [self.folded[0], self.linear[0], *self.hoisted[1]])

    def _loss_kernel(self, order: int) -> Kernel:
        loss, parts = self.hoisted
        slopes = [derivative(loss, z) for z in self.z]
        bends = [derivative(s, z) for j, s in enumerate(slopes) for z in self.z[: j + 1]] if order > 1 else []
        terms = (term.as_coeff_Mul() for term in sp.Add.make_args(loss))
        summed = sp.Add(*(c * (Averaged(*f.args) if isinstance(f, Softplus) else f) for c, f in terms))
        return kernel([*self.z, *parts.values()], [summed, *slopes, *bends])

    @cached_property
    def first(self) -> Kernel:
        """Indices, hoisted parts → φ and its derivatives."""
        return self._loss_kernel(1)

    @cached_property
    def second(self) -> Kernel:
        """As `first`, then the lower triangle of the second derivatives."""
        return self._loss_kernel(2)

    @cached_property
    def loss(self) -> Kernel:
        """Indices, columns → each example's loss."""
        return kernel([*self.z, *self.spec.columns], [joined(self.spec, self.classes)])

    @cached_property
    def plain_features(self) -> Kernel:
        """Columns → the features. One holds y if the loss multiplies a parameter by it."""
        return kernel(self.spec.columns, self.features)

    @cached_property
    def precise_features(self) -> PreciseKernel:
        """Columns → each parameter's feature, summed over the indices."""
        each = ((i.features.get(p, sp.S.Zero) for i in self.form.indices) for p in self.spec.symbols)
        return PreciseKernel(self.spec.columns, [sp.Add(*features) for features in each])

    @cached_property
    def precise_square(self) -> PreciseKernel:
        """Columns → the square's weight and aim."""
        assert self.square
        return PreciseKernel(self.spec.columns, [self.square.weight, self.square.aim])

    @cached_property
    def model(self) -> Kernel:
        """Indices, inputs → the model and its derivatives."""
        model = stable(self._guarded(self.form.model))
        return kernel([*self.z, *self.spec.columns[:-1]], [model, *(derivative(model, z) for z in self.z)])

    @cached_property
    def penalty_gradient(self) -> list[sp.Expr]:
        return [derivative(self.penalty, p) for p in self.spec.symbols]

    @cached_property
    def penalty_hessian(self) -> list[sp.Expr]:
        slopes, symbols = self.penalty_gradient, self.spec.symbols
        lower = [[derivative(slope, p) for p in symbols[: j + 1]] for j, slope in enumerate(slopes)]
        return [lower[max(j, k)][min(j, k)] for j in range(len(lower)) for k in range(len(lower))]

    @cached_property
    def penalty_first(self) -> Kernel:
        return kernel([*self.spec.symbols, self.spec.m], [self.penalty, *self.penalty_gradient])

    @cached_property
    def penalty_second(self) -> Kernel:
        return kernel([*self.spec.symbols, self.spec.m], self.penalty_hessian)

    @cached_property
    def square(self) -> Square | None:
        """The loss as a square in the only index, if it is one: then the data can be collapsed."""
        return as_square(self.spec, self.form.loss, self.z[0]) if len(self.z) == 1 else None

    @cached_property
    def square_columns(self) -> Kernel:
        """Columns → the weighted features and aim, then the rest."""
        assert self.square
        scale = sp.sqrt(self.square.weight.as_independent(*self.spec.columns, as_Add=False)[1])
        columns = [scale * stable(f) for f in (*self.features, self.square.aim)]
        return kernel(self.spec.columns, [*columns, stable(self.square.rest)])

    @cached_property
    def square_factor(self) -> float:
        """The part of the weight's root that `square_columns` leaves out."""
        assert self.square
        return float(self.square.weight.as_independent(*self.spec.columns, as_Add=False)[0]) ** 0.5

    @cached_property
    def quadratic(self) -> bool:
        if not self.square or self.penalty.has(Select) or not self.penalty.is_polynomial(*self.spec.symbols):
            return False
        return self.penalty == 0 or not any(e.has(*self.spec.symbols) for e in self.penalty_hessian)


compiled = lru_cache(maxsize=64)(Compiled)
