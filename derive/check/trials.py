"""A user's gradient beside the derived one, on each data set that is a fair test."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from derive.calculus.derivation import derivation
from derive.check.cases import Cases, Mask
from derive.check.claims import Formulas
from derive.check.code import Code
from derive.check.coverage import samples
from derive.check.samples import made_up
from derive.check.search import Indices, inside
from derive.check.sizes import Sizes, at_sizes, completed, few_rows, known_sizes, seeded_points
from derive.check.symbolic import AnyPoint, Point, flat, mean_of, point_at
from derive.check.whole_arrays import ArrayPoint
from derive.formula import tree
from derive.formula.spec import Spec
from derive.kernels.layouts import layout
from numeric.data import Array, Data
from numeric.errors import InputError

FEWEST = 4
_MOST_SEARCHED = 200
"""With more entries than this, a search for each case of each kink would take too long."""
_SEEDED = 8
"""Data sets at larger sizes. With so many entries, each is in most cases at once."""

Claim = Formulas | Code


class Trial(NamedTuple):
    """Each array has all the entries of the derivatives that are claimed, one after another."""

    point: AnyPoint
    claimed: Array
    """NaN until a claim is compared."""
    derived: Array
    slack: Array
    owners: Indices
    """Which of the claim's names each entry belongs to."""
    reached: frozenset[str] = frozenset()
    is_own: bool = False
    is_strained: bool = False

    @property
    def matches(self) -> Mask:
        """For each entry."""
        return np.abs(self.claimed - self.derived) <= self.slack

    @property
    def agrees(self) -> Mask:
        """For each name."""
        return np.bincount(self.owners, ~self.matches) == 0


class Comparison(NamedTuple):
    trials: list[Trial]
    precision: np.finfo[Any]
    sought: tuple[str, ...] | None
    """The cases of the kinks. None if they were not sought."""

    @property
    def unreached(self) -> tuple[str, ...]:
        reached = set[str]().union(*(trial.reached for trial in self.trials))
        return tuple(case for case in self.sought or () if case not in reached)

    @property
    def failed(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.agrees.all()]


def _names(spec: Spec, formulas: Formulas | None) -> tuple[str, ...]:
    return formulas.names if formulas else spec.parameters


def _rounding(point: ArrayPoint, formulas: Formulas | None) -> Array:
    """Among arrays both sides are floats, so a formula's own rounding counts too."""
    gradient, bounds = derivation(point.spec).gradient, []
    for name in _names(point.spec, formulas):
        bounds.append(point.rounding(gradient[name].result))
        if formulas:
            with suppress(ArithmeticError):
                bounds[-1] += point.rounding(formulas.terms[name])
    return flat(*bounds)


def _trial(point: AnyPoint, formulas: Formulas | None, rounding: Array) -> Trial:
    gradient, names = derivation(point.spec).gradient, _names(point.spec, formulas)
    values, spreads = zip(*(point.value(gradient[name].result) for name in names), strict=True)
    # A function may be as rough as a finite difference. A formula is evaluated as ours is.
    tolerance = 1e-14 if formulas else 1e-6
    owners = np.repeat(np.arange(len(values)), list(map(np.size, values)))
    return Trial(
        point, np.full(len(owners), np.nan), flat(*values), tolerance * flat(*spreads) + rounding, owners
    )


def _confirm_borders(cases: Cases, point: Point, signs: Array) -> None:
    """A gap that is 0 in floats must be exactly 0 too."""
    for row, k in np.argwhere(signs == 0):
        left, right = cases.kinks[k].condition.args
        if point.terms(tree.add(left, tree.neg(right)), [point.examples[row]]) != [0]:
            raise ArithmeticError


def _in_each_case(cases: Cases, formulas: Formulas | None, data: Data | None) -> Iterator[Trial]:
    spec = cases.spec
    for rows, is_own in samples(cases, data):
        point = point_at(spec, cases.sizes, cases.data(rows), rows[0, cases.theta])
        survey = cases.survey(rows)
        if not survey.usable.all():
            continue
        with suppress(ArithmeticError):
            if isinstance(point, ArrayPoint):
                rounding = cases.eps * _rounding(point, formulas)
            else:
                _confirm_borders(cases, point, survey.signs)
                rounding = cases.rounding(rows)[
                    [spec.parameters.index(name) for name in _names(spec, formulas)]
                ]
            reached = frozenset(case.words for case in cases.all if inside(cases, survey, case).any())
            trial = _trial(point, formulas, rounding)
            yield trial._replace(reached=reached, is_own=is_own, is_strained=survey.strain.max() > 1)


def _seeded(
    spec: Spec, sizes: Sizes, formulas: Formulas | None, data: Data, seed: int, eps: float
) -> Iterator[Trial]:
    """One trial on arrays of any size, if some point suits the data."""
    for theta in seeded_points(spec, sizes, data, seed):
        point = ArrayPoint(spec, sizes, data, theta)
        with suppress(ArithmeticError):
            point.value(derivation(spec).cost)
            if not point.is_near_a_kink(100 * eps):  # Rounding must not take the function across one.
                yield _trial(point, formulas, eps * _rounding(point, formulas))
                return


def _on_own_arrays(spec: Spec, formulas: Formulas | None, data: Data, eps: float) -> Iterator[Trial]:
    sizes = completed(spec, known_sizes(spec, data))
    count = min(data.m, few_rows(spec, sizes))
    for seed in range(3):
        some = data.take(np.random.default_rng(seed).choice(data.m, count, replace=False))
        yield from (trial._replace(is_own=True) for trial in _seeded(spec, sizes, formulas, some, seed, eps))


def _without_penalty(spec: Spec, claim: Formulas, trials: list[Trial]) -> list[Trial]:
    """A formula may leave out the penalty, which stands outside the sum: in all of its cases, or in none."""
    terms = [mean_of(derivation(spec).example_term(name)) for name in claim.names]
    bare = [t._replace(derived=flat(*(term(t.point) for term in terms))) for t in trials]
    is_left_out = np.sum([t.agrees for t in bare], axis=0) >= np.sum([t.agrees for t in trials], axis=0)
    return [
        whole._replace(derived=np.where(is_left_out[whole.owners], loss.derived, whole.derived))
        for whole, loss in zip(trials, bare, strict=True)
    ]


def _fair(spec: Spec, claim: Claim, trials: list[Trial], precision: np.finfo[Any]) -> list[Trial]:
    """The trials that are a fair test at this precision."""
    if isinstance(claim, Formulas) and spec.penalty:
        trials = _without_penalty(spec, claim, trials)
    # Where the derivative is exactly 0, another right form may leave a trace of rounding.
    sizes = [np.bincount(t.owners, np.abs(t.derived)) / np.bincount(t.owners) for t in trials]
    trace = max(1e-12, float(precision.eps)) * np.median(sizes, axis=0)
    fair = []
    for trial in trials:
        floor = np.where(trial.derived == 0, trace[trial.owners], 0) + max(1e-40, float(precision.tiny))
        trial = trial._replace(slack=trial.slack + floor)
        if trial.is_strained and not trial.agrees.all():
            if not np.isfinite(trial.claimed).all():
                continue
            if isinstance(claim, Code) and claim.overflows(trial.point):
                continue
        fair.append(trial)
    if len(fair) < FEWEST:
        raise InputError("your gradient overflows at nearly every point tried, so nothing can be compared.")
    return fair


def prepare(
    spec: Spec, sizes: Sizes, data: Data | None, precision: np.finfo[Any], formulas: Formulas | None = None
) -> Comparison:
    """The derived side: on made-up data at these sizes, and on samples of the user's data at its own.

    It serves for these formulas, or without them for any function.
    """
    trials: list[Trial] = []
    eps = float(precision.eps)
    if spec.arrays and data is not None:
        trials += _on_own_arrays(spec, formulas, data, eps)
    if spec.arrays and sizes != completed(spec, {}) and layout(spec, sizes).size > _MOST_SEARCHED:
        for seed in range(_SEEDED):
            some = made_up(at_sizes(spec, sizes), 3 + seed % 4, seed, signed=seed % 3 > 0, digits=4)
            trials += _seeded(spec, sizes, formulas, some, seed, eps)
        sought = None
    else:
        cases = Cases(spec, sizes, precision, list(formulas.terms.values()) if formulas else [])
        trials += _in_each_case(cases, formulas, None if spec.arrays else data)
        sought = tuple(dict.fromkeys(case.words for case in cases.all))
    if len(trials) < FEWEST:
        raise InputError("the cost is undefined at nearly every point tried, so nothing can be compared.")
    return Comparison(trials, precision, sought)


def compare(spec: Spec, claim: Claim, prepared: Comparison) -> Comparison:
    """This alone decides whether a gradient agrees."""
    trials = [trial._replace(claimed=claim.at(trial.point)) for trial in prepared.trials]
    return prepared._replace(trials=_fair(spec, claim, trials, prepared.precision))
