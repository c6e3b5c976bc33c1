"""What to say about a descent and a fit."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from derive.formula import tree
from derive.formula.printing import formula_text
from derive.formula.tree import Node, say
from derive.kernels.summed import Summed
from derive.render import reports
from derive.render.document import Item, Table
from derive.render.phrases import counted, joined
from derive.render.reports import figure
from numeric.data import Array
from numeric.rounding import rounded_down

if TYPE_CHECKING:
    from derive.fitting.result import Fit, Run

Row = tuple[str | Node, str | Node]

_MOST_SIDE = 10
"""A matrix with more rows or columns would not fit a screen, and is summarised."""
_MOST_IN_FULL = 7
"""So many numbers of seven digits fit on a line."""
_MOST_ESTIMATES = 100
"""Each takes a line."""
_FLOAT_DIGITS = 17


def _is_small(array: Array) -> bool:
    return array.shape[-1] <= _MOST_SIDE and len(array) <= _MOST_SIDE


def _array(array: Array) -> Node | str:
    """A matrix, with a vector as one row; or else a summary."""
    if not _is_small(array):
        size = " × ".join(f"{count:,}" for count in array.shape)
        zeros = array.size - np.count_nonzero(array)
        summary = f"{size} entries, from {figure(array.min(), 4)} to {figure(array.max(), 4)}"
        return f"{summary}; {zeros:,} of them 0" if zeros else summary
    digits = 7 if array.shape[-1] <= _MOST_IN_FULL else 4
    return tree.matrix([[reports.decimal(value, digits) for value in row] for row in np.atleast_2d(array)])


def _digits_to_predict(found: "Fit | Run", least: int) -> int:
    """Weights that cancel, such as those of a year's powers, need more digits than others."""
    objective = found.objective
    if not isinstance(objective, Summed) or objective.data.is_placeholder:
        return least
    choices = range(least, _FLOAT_DIGITS + 1)
    rounded = np.array([[float(figure(value, digits)) for value in found.theta] for digits in choices])
    predictions, _ = objective.on(objective.data.sample(min(objective.data.m, 50))).linearised(rounded)
    tolerance = np.ptp(predictions[-1]) * 10.0 ** (2 - least)
    is_off = (np.abs(predictions - predictions[-1]) > tolerance).any(axis=1)
    return choices[int(is_off.argmin())] if tolerance else least


def _parameters(found: "Fit | Run", digits: int) -> Iterator[Row]:
    for name, value in found.parameters.items():
        yield found.spec.leaf(name), _array(value) if np.ndim(value) else figure(value, digits)


def in_one_vector(errors: Mapping[str, Any]) -> Array:
    """Standard errors, in the order of θ."""
    return np.concatenate([np.ravel(error) for error in errors.values()])


def _estimates(found: "Fit", errors: Array) -> Iterator[Row]:
    for name, value, error in zip(found.objective.layout.names, found.theta, errors, strict=True):
        yield tree.name(name), reports.plus_minus(value, error)


def _share(value: float) -> str:
    """Four digits, or as many more as tell it from 1.

    >>> _share(0.969231), _share(0.99999872), _share(1 - 1e-15)
    ('0.9692', '0.9999987', '1')
    """
    nines = -np.log10(max(1 - value, 1e-13))
    return figure(value, min(12, max(4, int(nines) + 2)))


def _scores(found: "Fit | Run", digits: int) -> Iterator[Row]:
    if found.status == "diverged":
        yield "cost", figure(found.cost, digits)
        return
    sets = [("", found.cost, found.r2, found.accuracy)]
    if found.test_cost is not None:
        sets.append(("test ", found.test_cost, found.test_r2, found.test_accuracy))
    for prefix, cost, r2, accuracy in sets:
        yield f"{prefix}cost", figure(cost, digits)
        if r2 is not None:
            yield f"{prefix}R²", _share(r2)
        if accuracy is not None:
            yield f"{prefix}accuracy", f"{figure(100 * accuracy, 3 if accuracy < 0.999 else 7)}%"


def _values(found: "Fit | Run", digits: int) -> Iterator[Item]:
    parameters = _parameters(found, _digits_to_predict(found, digits))
    yield Table((), [*parameters, *_scores(found, digits)], equations=True)
    if not all(_is_small(value) for value in found.parameters.values() if np.ndim(value)):
        yield say("Every entry is in `parameters`: in Python, or in the JSON.")


def _values_with_errors(found: "Fit", digits: int) -> Iterator[Item]:
    if found.status != "converged" or found.spec.is_plain or len(found.theta) > _MOST_ESTIMATES:
        yield from _values(found, digits)
    elif found.standard_errors is None:
        yield from _values(found, digits)
        yield say(f"No standard errors: {found.standard_errors_reason}")
    else:
        errors = in_one_vector(found.standard_errors)
        yield Table((), [*_estimates(found, errors), *_scores(found, digits)], equations=True)
        yield say("Each ± is one standard error.")


def fitted(found: "Fit", digits: int = 7) -> list[Node]:
    """With numbers in it where that can be read, and else by the names that the table gives values for."""
    objective, spec = found.objective, found.spec
    digits = _digits_to_predict(found, digits)
    if not spec.arrays:
        return reports.fitted_formulas(spec, found.parameters, digits)
    if isinstance(objective, Summed) and len(found.theta) <= _MOST_IN_FULL:
        entries = dict(zip(objective.names, found.theta, strict=True))
        return reports.fitted_formulas(objective.code.spec, entries, digits)
    return reports.fitted_formulas(spec, {})


def _one_line(reason: str) -> str:
    return " ".join(reason.split())


def _rule_that_ran(found: "Run") -> str:
    if found.scaled:
        return f"The step was chosen: alpha = {figure(found.alpha, 4)} at the end, in scaled parameters."
    values = ", ".join(f"{name} = {figure(value)}" for name, value in sorted(found.hyper.items()))
    if found.rule.is_plain:
        return f"{values}."
    lines = "; ".join(f"{name.text} = {formula_text(formula)}" for name, formula in found.rule.lines)
    rule = f"Update rule: {found.rule.name or lines}"
    return f"{rule}, with {values}." if values else f"{rule}."


def run(found: "Run", digits: int = 7) -> Iterator[Item]:
    yield from reports.data(found.objective.data)
    steps = counted(found.steps, "step")
    yield say(f"{found.status.capitalize()} after {steps}: {_one_line(found.reason)}")
    yield from _values(found, digits)
    words = [_rule_that_ran(found)]
    if found.alpha_max and found.status != "diverged":
        batch = "" if found.spec.is_plain else "batch "
        limit = rounded_down(found.alpha_max)
        words.append(f"In the original units, {batch}descent converges for alpha < {limit}.")
    yield say(" ".join(words))


def fit(found: "Fit", digits: int = 7) -> Iterator[Item]:
    yield from reports.data(found.objective.data)
    if found.status == "converged" and not found.spec.is_plain:
        yield from (say(formula=line) for line in fitted(found, digits))
    if found.status != "converged":
        yield say(f"{found.status.capitalize()}: {_one_line(found.reason)} The last point reached:")
    yield from _values_with_errors(found, digits)
    if found.status == "converged":
        why = "" if found.spec.is_plain else ": the data does not pin down every parameter"
        kinds = {
            True: "The minimum is global and unique.",
            False: f"The minimum is global but not unique{why}.",
            None: "The minimum is global. Whether it is unique was not decided.",
        }
        local = "This is a local minimum. The cost is not proved convex, so a lower one may exist."
        yield say(kinds[found.unique] if found.is_global else local)
    if found.relations:
        yield say("Every point with ", *joined(found.relations, " and "), " is a minimum.")
    yield say(f"Method: {found.method}.")


def predictions(found: "Fit | Run", examples: list[list[float]]) -> Iterator[Item]:
    """A row for each new example, with its class if y is one."""
    header = ["at", "ŷ"]
    rows = []
    for example, values in zip(examples, found.predict(examples), strict=True):
        entries = np.ravel(values)
        rows.append([", ".join(figure(value, 15) for value in example), ", ".join(map(figure, entries))])
    if found.objective.threshold is not None:
        header.append("class")
        for row, label in zip(rows, found.classify(examples), strict=True):
            row.append(str(label))
    yield Table(header, rows)
