"""A user's gradient against the derived one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from derive.calculus.derivation import derivation
from derive.check.cases import Case, Cases, Mask
from derive.check.claims import Formulas, from_formulas
from derive.check.code import Code, NotSummed
from derive.check.coverage import samples
from derive.check.doubts import Evidence, refuse_if_in_doubt
from derive.check.result import Check, Row
from derive.check.samples import listed
from derive.check.search import inside
from derive.check.slips import likely_slip, mean_of
from derive.check.symbolic import Point
from derive.formula import tree
from derive.formula.spec import Spec
from numeric.data import Array, Data
from numeric.errors import InputError

_FEWEST = 4


class _Trial(NamedTuple):
    """Each array has an entry for each derivative that is claimed."""

    point: Point
    claimed: Array
    derived: Array
    slack: Array
    reached: set[Case]
    is_own: bool
    is_strained: bool

    @property
    def agrees(self) -> Mask:
        return np.abs(self.claimed - self.derived) <= self.slack


def _confirm_borders(cases: Cases, point: Point, signs: Array) -> None:
    """A gap that is 0 in floats must be exactly 0 too."""
    for row, k in np.argwhere(signs == 0):
        left, right = cases.kinks[k].condition.args
        if point.terms(tree.add(left, tree.neg(right)), [point.examples[row]]) != [0]:
            raise ArithmeticError


def _trials(cases: Cases, claim: Formulas | Code, data: Data | None) -> Iterator[_Trial]:
    spec, steps = cases.spec, derivation(cases.spec)
    places = [spec.parameters.index(name) for name in claim.names]
    # A function may be as rough as a finite difference. A formula is evaluated exactly.
    tolerance = 1e-6 if isinstance(claim, Code) else 1e-14
    for rows, is_own in samples(cases, data):
        point = Point(spec, Data(tuple(rows.T[: cases.y]), rows[:, cases.y]), rows[0, cases.theta])
        survey = cases.survey(rows)
        if not survey.usable.all():
            continue
        with suppress(ArithmeticError):
            _confirm_borders(cases, point, survey.signs)
            derived, sizes = np.array([point.value(steps.gradient[n].result) for n in claim.names], float).T
            slack = tolerance * sizes + cases.rounding(rows)[places]
            reached = {case for case in cases.all if inside(cases, survey, case).any()}
            yield _Trial(point, claim.at(point), derived, slack, reached, is_own, survey.strain.max() > 1)


def _without_penalty(spec: Spec, claim: Formulas, trials: list[_Trial]) -> list[_Trial]:
    """A formula may leave out the penalty, which stands outside the sum: in all of its cases, or in none."""
    terms = [mean_of(derivation(spec).example_term(name)) for name in claim.names]
    bare = [t._replace(derived=np.array([float(term(t.point)) for term in terms])) for t in trials]
    is_left_out = np.sum([t.agrees for t in bare], axis=0) >= np.sum([t.agrees for t in trials], axis=0)
    return [
        whole._replace(derived=np.where(is_left_out, loss.derived, whole.derived))
        for whole, loss in zip(trials, bare, strict=True)
    ]


def _compare(cases: Cases, claim: Formulas | Code, data: Data | None) -> list[_Trial]:
    """The trials that are a fair test at this precision."""
    trials = list(_trials(cases, claim, data))
    if len(trials) < _FEWEST:
        raise InputError("the cost is undefined at nearly every point tried, so nothing can be compared.")
    if isinstance(claim, Formulas) and cases.spec.penalty:
        trials = _without_penalty(cases.spec, claim, trials)
    # Where the derivative is exactly 0, another right form may leave a trace of rounding.
    trace = max(1e-12, cases.eps) * np.median([np.abs(trial.derived) for trial in trials], axis=0)
    fair = []
    for trial in trials:
        floor = np.where(trial.derived == 0, trace, 0) + max(1e-40, float(cases.precision.tiny))
        trial = trial._replace(slack=trial.slack + floor)
        if trial.is_strained and not trial.agrees.all():
            if not np.isfinite(trial.claimed).all():
                continue
            if isinstance(claim, Code) and claim.overflows(trial.point):
                continue
        fair.append(trial)
    if len(fair) < _FEWEST:
        raise InputError("your gradient overflows at nearly every point tried, so nothing can be compared.")
    return fair


def _failed(trials: Sequence[_Trial]) -> list[_Trial]:
    return [trial for trial in trials if not trial.agrees.all()]


def _diagnosis(spec: Spec, claim: Formulas | Code, trials: list[_Trial]) -> Iterator[str]:
    wrong = np.flatnonzero(~np.all([trial.agrees for trial in trials], axis=0))
    small = [trial for trial in trials if not trial.is_own][:_FEWEST]
    for k in wrong:
        failed = [trial for trial in trials if not trial.agrees[k]]
        some = small + ([trial for trial in failed if not trial.is_own] or failed)[:2]
        slip = likely_slip(
            spec,
            claim.names[k],
            [trial.point for trial in some],
            np.array([trial.claimed[k] for trial in some]),
            np.array([trial.slack[k] for trial in some]),
            is_code=isinstance(claim, Code),
            alone=len(wrong) == 1,
        )
        told = f"Likely slip: {slip}." if slip else "It is none of the usual slips."
        yield f"∂{spec.cost_name}/∂{claim.names[k]} is wrong. {told}"


def _report(cases: Cases, claim: Formulas | Code, trials: list[_Trial], data: Data | None) -> Check:
    spec, failed = cases.spec, _failed(trials)
    shown = min(failed or trials, key=lambda trial: trial.point.data.m > 6)  # The first that is short.
    point = shown.point
    where = listed((*spec.inputs, "y", *spec.parameters), (*point.data.inputs, point.data.y, *point.theta))
    diagnosis = list(_diagnosis(spec, claim, trials))
    if failed:
        k = shown.agrees.argmin()
        diagnosis.append(
            f"With {where}, yours gives {shown.claimed[k]:.10g} for {claim.names[k]}, "
            f"and the derived one {shown.derived[k]:.10g}."
        )

    setting = f"Compared on {len(trials)} small data sets"
    if data is not None:
        setting += f", {sum(trial.is_own for trial in trials) or 'none'} of them from your data"
    if cases.precision.bits < 64:
        setting += f", in the {cases.precision.dtype} precision of your function"
    setting += f". One of them: {where}."
    reached = set[Case]().union(*(trial.reached for trial in trials))
    unreached = tuple(case.words for case in cases.all if case not in reached)
    if unreached:
        setting += f" Not reached, so not checked: {'; '.join(unreached)}."

    gradient = derivation(spec).gradient
    rows = tuple(
        Row(gradient[name].left, (float(shown.claimed[k]), float(shown.derived[k])), bool(shown.agrees[k]))
        for k, name in enumerate(claim.names)
    )
    return Check(not failed, diagnosis, setting, ("yours", "derived"), rows, unreached, spec=cases.spec)


@np.errstate(all="ignore")
def check_gradient(
    spec: Spec, gradient: Callable[..., Any] | Mapping[str, str], data: Data | None = None
) -> Check:
    double = np.finfo(np.float64)
    if isinstance(gradient, Mapping):
        formulas = from_formulas(spec, gradient)
        cases = Cases(spec, double, list(formulas.terms.values()))
        return _report(cases, formulas, _compare(cases, formulas, data), data)
    if not callable(gradient):
        raise InputError('give a function, or formulas by name, as in {"w": "(yhat - y)*x"}.')

    code, cases = Code(spec, gradient), Cases(spec, double)
    try:
        trials = _compare(cases, code, data)
    except NotSummed as wrong:
        refuse_if_in_doubt(code)
        return Check(False, [str(wrong)], "Your gradient could not be compared.", spec=spec)
    if _failed(trials):
        telling = [trial.point for trial in trials if trial.claimed.any() and not trial.is_strained]
        precision = code.precision(telling[:12] or [trial.point for trial in trials[:12]])
        if precision.bits < double.bits:
            cases = Cases(spec, precision)
            trials = _compare(cases, code, data)
    if _failed(trials):
        some = _failed(trials)[:_FEWEST] + trials[:_FEWEST]
        refuse_if_in_doubt(code, [Evidence(trial.point, trial.derived, trial.slack) for trial in some])
    return _report(cases, code, trials, data)
