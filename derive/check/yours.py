"""A user's gradient against the derived one."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from derive.calculus.derivation import derivation
from derive.check.calling import best_call
from derive.check.claims import from_formulas
from derive.check.code import Code
from derive.check.result import Check, Incomparable, Row, entry_row, telling_entry
from derive.check.samples import listed
from derive.check.sizes import Sizes, completed, known_sizes, shape_of, shapes_in_words, with_every_size
from derive.check.slips import likely_slips
from derive.check.symbolic import AnyPoint
from derive.check.trials import Claim, Comparison, Trial, compare, prepare
from derive.formula.spec import Spec
from derive.kernels.bind import bind
from derive.kernels.layouts import layout
from numeric.data import Data
from numeric.errors import InputError

_DOUBLE = np.finfo(np.float64)
_MOST_LISTED = 100
"""An example with more entries than this in its parameters is told by its shapes alone."""


def _diagnosis(spec: Spec, claim: Claim, found: Comparison) -> Iterator[str]:
    for name, slip in likely_slips(spec, claim, found.trials).items():
        told = f"Likely slip: {slip}." if slip else "It is none of the usual slips."
        yield f"∂{spec.cost_name}/∂{name} is wrong. {told}"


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
    if found.sought is None:
        setting += " At these sizes the points are random, so a rare case of a kink may have been missed."
    if found.unreached:
        setting += f" Not reached, so not checked: {'; '.join(found.unreached)}."
    return setting


def _report(spec: Spec, claim: Claim, found: Comparison, data: Data | None) -> Check:
    def is_long(trial: Trial) -> bool:
        return trial.point.data.m > 6 or bool(spec.arrays and trial.is_own)

    shown = min(found.failed or found.trials, key=is_long)
    rows = tuple(_rows(spec, claim, shown))
    diagnosis = list(_diagnosis(spec, claim, found))
    if found.failed:
        slope, (yours, derived), _ = rows[shown.agrees.argmin()]
        diagnosis.append(
            f"With {_example(shown.point)}, yours gives {yours:.10g} for {slope.args[1].text}, "
            f"and the derived one {derived:.10g}."
        )
    setting, ways = _setting(spec, found, shown, data), ("yours", "derived")
    if omitted := [name for name in spec.parameters if name not in claim.names]:
        setting += f" You gave no derivative in {', '.join(omitted)}."
    # With more examples than features, its shapes tell the two apart.
    longest = max(found.trials, key=lambda trial: (not is_long(trial), trial.point.data.m))
    call = claim.call(longest.point) if isinstance(claim, Code) else None
    return Check(not found.failed, diagnosis, setting, ways, rows, found.unreached, call, spec=spec)


def _no_comparison(spec: Spec, reason: Incomparable) -> Check:
    return Check(False, [str(reason)], "Your gradient could not be compared.", call=reason.call, spec=spec)


def _check_code(spec: Spec, function: Callable[..., Any], sizes: Sizes, data: Data | None) -> Check:
    @cache
    def prepared(kind: str) -> Comparison:
        return prepare(spec, sizes, data, np.finfo(np.dtype(kind)))

    try:
        code, found = best_call(spec, function, prepared)
    except Incomparable as reason:
        return _no_comparison(spec, reason)
    return _report(spec, code, found, data)


def _at_any_sizes(spec: Spec, function: Callable[..., Any], data: Data | None) -> Check:
    """At small sizes. A function that fails there may have the given sizes written into it."""
    small, given = completed(spec, {}), completed(spec, known_sizes(spec, data))
    if small == given:
        return _check_code(spec, function, small, data)
    try:
        first = _check_code(spec, function, small, data)
    except InputError:
        return _check_code(spec, function, given, data)
    if first.agrees:
        return first
    second = _check_code(spec, function, given, data)
    return second if second.agrees or not first.rows else first


@np.errstate(all="ignore")
def check_gradient(
    spec: Spec, gradient: Callable[..., Any] | Mapping[str, str], data: Data | None = None
) -> Check:
    spec.require_values()
    if data is not None:
        bind(with_every_size(spec, data), data)  # It refuses data that the cost cannot take.
    if callable(gradient):
        return _at_any_sizes(spec, gradient, data)
    if not isinstance(gradient, Mapping):
        raise InputError('give a function, or formulas by name, as in {"w": "(yhat - y)*x"}.')
    try:
        formulas = from_formulas(spec, gradient)
    except Incomparable as reason:
        return _no_comparison(spec, reason)
    prepared = prepare(spec, completed(spec, {}), data, _DOUBLE, formulas)
    return _report(spec, formulas, compare(spec, formulas, prepared), data)
