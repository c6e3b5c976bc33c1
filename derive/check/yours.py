"""A user's gradient against the derived one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from derive.calculus.derivation import derivation
from derive.check.claims import Claim, WrongShape, from_code, from_formulas
from derive.check.result import Check, Row
from derive.check.samples import listed, made_up
from derive.check.slips import likely_slip, mean_of
from derive.check.symbolic import Point
from derive.formula.spec import Spec
from numeric.data import Data
from numeric.errors import InputError

_TRIALS = 36


class _Trial(NamedTuple):
    point: Point
    claimed: list[float]
    derived: list[float]
    agrees: list[bool]


def _points(spec: Spec, is_code: bool, data: Data | None) -> Iterator[Point]:
    """Readable examples first. Then both signs and many sizes, to reach every case of the formula."""
    generator, p = np.random.default_rng(0), len(spec.parameters)
    for k in range(12 * _TRIALS):
        plain, signed = k < 6, k >= 6 and k % 3 > 0
        spread = 1 if plain else 10.0 ** (k % 7 - 2)
        sample = made_up(spec, 3 + k % 4, k, signed, spread, 1 if plain else 4)
        theta = generator.uniform(-1, 1, p) if signed or k % 2 else generator.uniform(0.1, 1, p)
        # Code is spared the sizes at which a correct but plain sigmoid would overflow.
        theta *= 1 if plain else min(spread, 2 / p**0.5 if is_code or k % 2 else 100)
        yield Point(spec, sample, theta.round(1 if plain else 6), smooth=True)
        if data and k in (6, 7, 8):
            size = max([1, *(np.abs(x).max() for x in data.inputs)])
            yield Point(spec, data.thinned(50), theta / size, smooth=True)


def _trials(spec: Spec, claim: Claim, data: Data | None) -> Iterator[_Trial]:
    steps = derivation(spec)
    for point in _points(spec, claim.is_code, data):
        with suppress(ArithmeticError):
            point.value(steps.cost)
            exact = [point.value(steps.gradient[name].result) for name in claim.names]
            whole, sizes = np.array(exact, float).T
            losses = [float(mean_of(steps.example_term(name))(point)) for name in claim.names]
            claimed = claim.at(point)
            slack = 1e-6 * sizes + 1e-12 if claim.is_code else 1e-14 * sizes + 1e-40
            # A formula may leave out the penalty, which stands outside the sum.
            derived = whole if claim.is_code else np.array(losses)
            agrees = (np.abs(claimed - whole) <= slack) | (np.abs(claimed - derived) <= slack)
            yield _Trial(point, claimed, derived.tolist(), agrees.tolist())


def check_gradient(
    spec: Spec, gradient: Callable[..., Any] | Mapping[str, str], data: Data | None = None
) -> Check:
    if not isinstance(gradient, Mapping) and not callable(gradient):
        raise InputError('give a function, or formulas by name, as in {"w": "(yhat - y)*x"}.')
    claim = from_formulas(spec, gradient) if isinstance(gradient, Mapping) else from_code(spec, gradient)
    try:
        trials = list(islice(_trials(spec, claim, data), _TRIALS))
    except WrongShape as wrong:
        return Check(False, [str(wrong)], "Your gradient could not be compared.")
    if len(trials) < 4:
        raise InputError("the cost is undefined at nearly every point tried, so nothing can be compared.")
    failed = [trial for trial in trials if not all(trial.agrees)]
    shown, steps = (failed or trials)[0], derivation(spec)
    where = listed(
        (*spec.inputs, "y", *spec.parameters),
        (*shown.point.data.inputs, shown.point.data.y, *shown.point.theta),
    )
    alone = sum(not all(column) for column in zip(*(trial.agrees for trial in trials), strict=True)) == 1
    diagnosis, rows = [], []
    for k, name in enumerate(claim.names):
        wrong_at = [trial for trial in failed if not trial.agrees[k]]
        rows.append(Row(steps.gradient[name].left, (shown.claimed[k], shown.derived[k]), shown.agrees[k]))
        if wrong_at:
            some = [trial for trial in trials[:4] if trial not in wrong_at[:2]] + wrong_at[:2]
            slip = likely_slip(
                spec,
                name,
                [t.point for t in some],
                np.array([t.claimed[k] for t in some]),
                claim.is_code,
                alone,
            )
            told = f"Likely slip: {slip}." if slip else "It is none of the usual slips."
            diagnosis.append(f"∂{steps.label.text}/∂{name} is wrong. {told}")
    if failed:
        k = shown.agrees.index(False)
        yours, derived = shown.claimed[k], shown.derived[k]
        values = f"yours gives {yours:.10g} for {claim.names[k]}, and the derived one {derived:.10g}"
        diagnosis.append(f"With {where}, {values}.")
    setting = f"Compared on {len(trials)} small data sets. One of them:" + ("" if failed else f" {where}.")
    return Check(not failed, diagnosis, setting, ("yours", "derived"), tuple(rows))
