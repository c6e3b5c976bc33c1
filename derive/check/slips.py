"""Names the likely slip in a wrong gradient, by making each usual one and comparing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import numpy as np

from derive.calculus.derivation import derivation
from derive.calculus.tidy import factors
from derive.calculus.tidy import product as multiplied
from derive.check.code import Code
from derive.check.meanings import biases
from derive.check.symbolic import AnyPoint, Point, flat, mean_of, point_at
from derive.check.trials import FEWEST, Claim, Trial
from derive.check.whole_arrays import ArrayPoint
from derive.formula import tree
from derive.formula.arrays import is_call, shape
from derive.formula.printing import formula_text
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.tree import Node
from derive.kernels.layouts import layout
from numeric.data import Array

Variant = Callable[[AnyPoint], Any]
"""The loss's part of the derivative, as someone who made one slip would compute it."""

_SIGNS = {"": 1, "wrong sign": -1}
_FACTORS = {"": 1, "too large by a factor of 2": 2, "too small by a factor of 2": 0.5}
_COUNTS: dict[str, Callable[[Any], Any]] = {
    "": lambda m: 1,
    "missing 1/m: it is the sum, not the mean": lambda m: m,
    "divided by m once too often": lambda m: 1 / m,
    "divided by m − 1, not by m": lambda m: m / (m - 1),
}
_IN_THE_PENALTY: dict[str, Callable[[Any], Any]] = {
    "has the wrong sign": lambda m: -1,
    "is too large by a factor of 2": lambda m: 2,
    "is too small by a factor of 2": lambda m: 0.5,
    "is too large by a factor of m": lambda m: m,
    "is too small by a factor of m": lambda m: 1 / m,
}
_LONGEST = 3000
"""A term is searched for lost factors with its named slopes written out, up to this many symbols."""


def _all_pairs(error: Node, rest: Node, kind: int) -> Variant:
    """A column less a row pairs every prediction with every y; the feature follows either one."""

    def variant(point: AnyPoint) -> Fraction:
        assert isinstance(point, Point)
        m, features = point.data.m, point.terms(rest)
        if kind == 2:
            return Fraction(sum(point.terms(error)) * sum(features), m)
        pairs = list(product(range(m), repeat=2))
        errors = point.terms(error, [point.example(*pair) for pair in pairs])
        return Fraction(sum(e * features[pair[kind]] for e, pair in zip(errors, pairs, strict=True)), m)

    return variant


def _outer_and_inner(term: Node) -> tuple[list[Node], list[Node]]:
    """Of a product's factors above the line: the loss's own derivative, and those from the chain rule."""
    above = factors(term)[1]
    outer = [factor for factor in above if "y" in factor.names()][:1]
    return outer, [factor for factor in above if factor not in outer]


def _lost_factors(spec: Spec, term: Node) -> Iterator[tuple[str, Variant]]:
    products = [term]
    if spec.arrays:  # A factor that is lost in one layer is missing from all the layers before it.
        known = derivation(spec).known.definitions
        slopes = Program({name: known[name] for name in known if tree.is_slope_name(name.text)})
        if slopes.size(term) <= _LONGEST:
            term = slopes.written_out(term)
        products = list(dict.fromkeys(part for part in term.walk() if part.op in ("mul", "div")))
    for part in products:
        coefficient, above, below = factors(part)
        inner = _outer_and_inner(part)[1]
        for count in range(1, min(len(inner), 4) + 1):
            for lost in combinations(inner[:6], count):
                # u⁰ is 1, in the shape of u.
                kept = [tree.power(factor, tree.ZERO) if factor in lost else factor for factor in above]
                variant = mean_of(term.replace({part: multiplied(coefficient, kept, below)}))
                factor = formula_text(tree.mul(*lost))
                yield f"missing inner derivative: the chain rule also gives the factor {factor}", variant


def _softmaxes(spec: Spec) -> list[Node]:
    formulas = derivation(spec).known.definitions.values()
    return [part for formula in formulas for part in formula.walk() if is_call(part, "softmax")]


def _softmax_over(term: Node, axes: tuple[int, ...]) -> Variant:
    def variant(point: AnyPoint) -> Array:
        assert isinstance(point, ArrayPoint)
        changed = point.afresh()
        for softmax in _softmaxes(point.spec):
            powers = np.exp(changed.evaluated(softmax.args[0]))
            changed.assume(softmax, powers / powers.sum(axis=axes, keepdims=True))
        return mean_of(term)(changed)

    return variant


def _not_transposed(term: Node, matrix: Node) -> Variant:
    """Only a square matrix lets this slip run. The forward pass is right, and the way back uses W for Wᵀ."""

    def variant(point: AnyPoint) -> Array:
        assert isinstance(point, ArrayPoint)
        changed = point.afresh()
        value = changed.evaluated(matrix)
        if value.shape[0] != value.shape[1]:
            raise ArithmeticError
        changed.evaluated(point.spec.leaf("yhat"))
        changed.assume(matrix, value.swapaxes(0, 1))
        return mean_of(term)(changed)

    return variant


def _slips_in_arrays(spec: Spec, term: Node) -> Iterator[tuple[str, Variant]]:
    if len(shape(term)) == 2:  # If it is not square, its shape has told already.
        yield "a missing transpose: it is transposed", lambda point: mean_of(term)(point).T
    for matrix in spec.parameters:
        if len(spec.leaf(matrix).axes) == 2:
            yield f"a missing transpose of {matrix} on the way back", _not_transposed(term, spec.leaf(matrix))
    if _softmaxes(spec):
        yield "a softmax over the wrong axis: the examples, not the classes", _softmax_over(term, (-1,))
        yield "a softmax over the wrong axis: the whole table, not each example", _softmax_over(term, (0, -1))
    for axis in spec.leaf("y").axes:
        outputs = tree.call("sum", tree.ones(axis))
        yield (
            f"divided by {axis} too: the loss is a sum over the outputs, not a mean",
            mean_of(tree.div(term, outputs)),
        )


def _variants(spec: Spec, name: str, loops: bool, alone: bool) -> Iterator[tuple[str, Variant]]:
    steps = derivation(spec)
    term = steps.example_term(name)
    yield "", mean_of(term)
    swaps = [
        (f"swapped parameters: it is the derivative for {other}", mean_of(steps.example_term(other)))
        for other in spec.parameters
        if other != name and spec.leaf(other).axes == spec.leaf(name).axes
    ]
    # For the line, w's derivative without its inner factor is b's. Alone, that is the likelier slip.
    yield from () if alone else swaps
    yield from _lost_factors(spec, term)
    for chain in steps.backward:
        if chain.left.args[1].axes == spec.leaf(name).axes:
            yield f"missing inner derivative: it stops at {chain.left.args[1].text}", mean_of(chain.result)
    yield from _slips_in_arrays(spec, term)
    yield from swaps if alone else ()
    if loops:
        yield "a skipped example: the first is left out", mean_of(term, slice(1, None))
        yield "a skipped example: the last is left out", mean_of(term, slice(-1))
        yield "skipped examples: only the last counts, as with = for +=", mean_of(term, slice(-1, None))
        yield (
            "skipped examples: only the first counts, as with a return inside the loop",
            mean_of(term, slice(1)),
        )
    if loops and not spec.arrays:
        (coefficient, _, below), (outer, inner) = factors(term), _outer_and_inner(term)
        for kind in range(3):
            variant = _all_pairs(
                multiplied(coefficient, outer, []), multiplied(Fraction(1), inner, below), kind
            )
            yield "(m, 1) broadcasting: a column met a row, and made an m × m table", variant


def _same(a: Array, b: Array, slack: Array) -> bool:
    return bool(b.any() and np.allclose(a, b, rtol=1e-6, atol=slack + 1e-9 * np.abs(b).max()))


def _penalty_slope(point: AnyPoint, name: str) -> Array:
    steps = derivation(point.spec)
    loss = flat(mean_of(steps.example_term(name))(point))
    slope = flat(point.value(steps.gradient[name].result)[0]) - loss
    return slope * (np.abs(slope) > 1e-12 * np.abs(loss))  # Less than that is rounding.


def _as_if_penalised(point: AnyPoint, bias: str, weight: str) -> Array:
    """The penalty's derivative by the weight, where that has the value of each entry of the bias."""
    spec, theta = point.spec, np.array(point.theta)
    places, slopes = layout(spec, point.sizes).places, []
    for value in theta[places[bias]]:
        moved = theta.copy()
        moved[places[weight]] = value
        slopes.append(_penalty_slope(point_at(spec, point.sizes, point.data, moved), weight)[0])
    return np.array(slopes)


def _is_penalised(spec: Spec, name: str, points: Sequence[AnyPoint], excess: Array, slack: Array) -> bool:
    """Whether a bias's derivative is too large by just what a penalty on it would add."""
    penalised = spec.penalty.names() if spec.penalty else ()
    if name not in biases(spec) or name in penalised:
        return False
    for weight in (other for other in spec.parameters if other in penalised):
        with suppress(ArithmeticError):
            if _same(excess, flat(*(_as_if_penalised(point, name, weight) for point in points)), slack):
                return True
    return False


def _likely_slip(
    spec: Spec,
    name: str,
    points: Sequence[AnyPoint],
    claimed: Array,
    slack: Array,
    is_code: bool,
    alone: bool,
) -> str:
    """Empty if none of the usual slips gives the claimed values at all of the points.

    `claimed` has every entry at each point in turn, and `slack` the rounding allowed in each.
    `alone` says that no other derivative is wrong.
    """
    if not np.isfinite(claimed).all():
        return "it is undefined or overflows where the cost is fine"
    steps = derivation(spec)
    means = [mean_of(steps.example_term(name))(point) for point in points]
    right, counts = flat(*means), np.repeat([point.data.m for point in points], list(map(np.size, means)))
    pull = flat(*(_penalty_slope(point, name) for point in points))
    if is_code and pull.any() and _same(claimed, right, slack):
        return "the penalty's derivative is missing"
    if _is_penalised(spec, name, points, claimed - right, slack):
        return "the intercept is penalised"
    # A slip in the loop over the examples shows on any short data set, and is slow to make on a long one.
    loops = is_code and all(point.data.m < 10 for point in points)
    for words, variant in _variants(spec, name, loops, alone):
        with suppress(ArithmeticError):
            values = flat(*map(variant, points))
            for count, sign, factor in product(_COUNTS, _SIGNS, _FACTORS):
                scale = _SIGNS[sign] * _FACTORS[factor] * _COUNTS[count](counts)
                guesses = scale * values, scale * values + pull, scale * (values + pull)
                if any(_same(claimed, guess, slack * np.abs(scale)) for guess in guesses):
                    return "; ".join(filter(None, (words, sign, factor, "" if "m × m" in words else count)))
    for words, times in _IN_THE_PENALTY.items():
        if _same(claimed - right, times(counts) * pull, slack):
            return f"the penalty's derivative {words}"
    largest = np.abs(right).argmax()
    ratio = claimed[largest] / right[largest] if right.any() else 0
    if _same(claimed, ratio * right, abs(ratio) * slack):
        return f"a constant factor: it is {ratio:.6g} times the derivative"
    return ""


def likely_slips(spec: Spec, claim: Claim, trials: Sequence[Trial]) -> dict[str, str]:
    """For each parameter whose derivative is wrong."""
    wrong = np.flatnonzero(~np.all([trial.agrees for trial in trials], axis=0))
    small = [trial for trial in trials if not trial.is_own][:FEWEST]
    slips = {}
    for k in wrong:
        failed = [trial for trial in trials if not trial.agrees[k]]
        some = small + ([trial for trial in failed if not trial.is_own] or failed)[:2]
        slips[claim.names[k]] = _likely_slip(
            spec,
            claim.names[k],
            [trial.point for trial in some],
            flat(*(trial.claimed[trial.owners == k] for trial in some)),
            flat(*(trial.slack[trial.owners == k] for trial in some)),
            is_code=isinstance(claim, Code),
            alone=len(wrong) == 1,
        )
    return slips
