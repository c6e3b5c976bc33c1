"""A user's gradient against the derived one."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from derive.calculus.derivation import derivation
from derive.check.claims import from_formulas
from derive.check.code import Code
from derive.check.doubts import Evidence, refuse_if_in_doubt
from derive.check.result import Check, Incomparable, Row, entry_row, telling_entry
from derive.check.samples import listed
from derive.check.sizes import Sizes, completed, known_sizes, shape_of, shapes_in_words, with_every_size
from derive.check.slips import likely_slip
from derive.check.symbolic import AnyPoint, flat
from derive.check.trials import FEWEST, Claim, Comparison, Trial, compare
from derive.formula.spec import Spec
from derive.kernels.bind import bind
from derive.kernels.layouts import layout
from numeric.data import Data
from numeric.errors import InputError

_DOUBLE = np.finfo(np.float64)
_MOST_LISTED = 100
"""An example with more entries than this in its parameters is told by its shapes alone."""


def _diagnosis(spec: Spec, claim: Claim, trials: list[Trial]) -> Iterator[str]:
    wrong = np.flatnonzero(~np.all([trial.agrees for trial in trials], axis=0))
    small = [trial for trial in trials if not trial.is_own][:FEWEST]
    for k in wrong:
        failed = [trial for trial in trials if not trial.agrees[k]]
        some = small + ([trial for trial in failed if not trial.is_own] or failed)[:2]
        slip = likely_slip(
            spec,
            claim.names[k],
            [trial.point for trial in some],
            flat(*(trial.claimed[trial.owners == k] for trial in some)),
            flat(*(trial.slack[trial.owners == k] for trial in some)),
            is_code=isinstance(claim, Code),
            alone=len(wrong) == 1,
        )
        told = f"Likely slip: {slip}." if slip else "It is none of the usual slips."
        yield f"∂{spec.cost_name}/∂{claim.names[k]} is wrong. {told}"


def _example(point: AnyPoint) -> str:
    spec, data = point.spec, point.data
    if spec.is_plain:
        return listed(spec.parameters, point.theta)
    if not spec.arrays:
        return listed((*spec.inputs, "y", *spec.parameters), (*data.inputs, data.y, *point.theta))
    if len(point.theta) > _MOST_LISTED:
        return f"{data.m} examples and {shapes_in_words(spec, point.sizes)}"
    parameters = layout(spec, point.sizes).parameters(np.asarray(point.theta))
    return listed(("x", "y", *parameters), (np.transpose(data.inputs), data.y, *parameters.values()))


def _rows(spec: Spec, claim: Claim, trial: Trial) -> Iterator[Row]:
    for k, name in enumerate(claim.names):
        own = trial.owners == k
        entry = telling_entry(trial.derived[own], trial.matches[own])
        values = float(trial.claimed[own][entry]), float(trial.derived[own][entry])
        slope, shape = derivation(spec).gradient[name].left, shape_of(spec, trial.point.sizes, name)
        yield entry_row(slope, shape, entry, values, bool(trial.agrees[k]))


def _setting(spec: Spec, found: Comparison, shown: Trial, data: Data | None) -> str:
    count = len(found.trials)
    setting = f"Compared at {count} points" if spec.is_plain else f"Compared on {count} small data sets"
    if data is not None and not spec.is_plain:
        setting += f", {sum(trial.is_own for trial in found.trials) or 'none'} of them from your data"
    if found.precision.bits < _DOUBLE.bits:
        setting += f", in the {found.precision.dtype} precision of your function"
    if spec.arrays:
        shapes = shapes_in_words(spec, found.trials[-1].point.sizes)
        setting += f". The made-up ones have {shapes}. Every entry was compared; one of each array is shown."
    else:
        setting += f". One of them: {_example(shown.point)}."
    if found.unreached is None:
        setting += " At these sizes the points are random, so a rare case of a kink may have been missed."
    if found.unreached:
        setting += f" Not reached, so not checked: {'; '.join(found.unreached)}."
    return setting


def _report(spec: Spec, claim: Claim, found: Comparison, data: Data | None) -> Check:
    def is_long(trial: Trial) -> bool:
        return trial.point.data.m > 6 or bool(spec.arrays and trial.is_own)

    shown = min(found.failed or found.trials, key=is_long)
    rows = tuple(_rows(spec, claim, shown))
    diagnosis = list(_diagnosis(spec, claim, found.trials))
    if found.failed:
        slope, (yours, derived), _ = rows[shown.agrees.argmin()]
        diagnosis.append(
            f"With {_example(shown.point)}, yours gives {yours:.10g} for {slope.args[1].text}, "
            f"and the derived one {derived:.10g}."
        )
    setting, ways = _setting(spec, found, shown, data), ("yours", "derived")
    return Check(not found.failed, diagnosis, setting, ways, rows, found.unreached or (), spec=spec)


def _no_comparison(spec: Spec, reason: Incomparable) -> Check:
    return Check(False, [str(reason)], "Your gradient could not be compared.", spec=spec)


def _check_code(code: Code, sizes: Sizes, data: Data | None) -> Check:
    spec = code.spec
    try:
        found = compare(spec, sizes, code, data, _DOUBLE)
    except Incomparable as reason:
        refuse_if_in_doubt(code)
        return _no_comparison(spec, reason)
    if found.failed:
        telling = [trial.point for trial in found.trials if trial.claimed.any() and not trial.is_strained]
        precision = code.precision(telling[:12] or [trial.point for trial in found.trials[:12]])
        if precision.bits < _DOUBLE.bits:
            found = compare(spec, sizes, code, data, precision)
    if found.failed:
        some = found.failed[:FEWEST] + found.trials[:FEWEST]
        refuse_if_in_doubt(code, [Evidence(trial.point, trial.derived, trial.slack) for trial in some])
    return _report(spec, code, found, data)


def _at_any_sizes(code: Code, data: Data | None) -> Check:
    """At small sizes. A function that fails there may have the given sizes written into it."""
    small, given = completed(code.spec, {}), completed(code.spec, known_sizes(code.spec, data))
    if small == given:
        return _check_code(code, small, data)
    try:
        first = _check_code(code, small, data)
    except InputError:
        return _check_code(code, given, data)
    if first.agrees:
        return first
    second = _check_code(code, given, data)
    return second if second.agrees or not first.rows else first


@np.errstate(all="ignore")
def check_gradient(
    spec: Spec, gradient: Callable[..., Any] | Mapping[str, str], data: Data | None = None
) -> Check:
    spec.require_values()
    if data is not None:
        bind(with_every_size(spec, data), data)  # It refuses data that the cost cannot take.
    if callable(gradient) and spec.is_plain:
        raise InputError("the gradient of a plain function is checked as a formula for each variable.")
    if callable(gradient):
        return _at_any_sizes(Code(spec, gradient), data)
    if not isinstance(gradient, Mapping):
        raise InputError('give a function, or formulas by name, as in {"w": "(yhat - y)*x"}.')
    try:
        formulas = from_formulas(spec, gradient)
    except Incomparable as reason:
        return _no_comparison(spec, reason)
    return _report(spec, formulas, compare(spec, completed(spec, {}), formulas, data, _DOUBLE), data)
