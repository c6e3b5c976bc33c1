"""The symbolic sums, the lambdified kernels, finite differences and the closed form, side by side."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from derive.calculus import closed_form
from derive.calculus.derivation import derivation
from derive.check.result import Check, Row
from derive.check.samples import listed
from derive.check.symbolic import Point
from derive.fitting import direct, starts
from derive.formula import tree
from derive.formula.printing import formula_text
from derive.formula.spec import Spec, exact
from derive.kernels.bind import bind
from derive.kernels.collapsed import Collapsed
from derive.kernels.summed import Summed, quietly
from numeric.data import Array, Data
from numeric.differences import central_difference
from numeric.errors import InputError
from numeric.wording import option

MAX_ROWS = 300
WAYS = ("symbolic", "lambdified", "finite difference", "closed form")

_ATTEMPTS = 40
"""Points to try. The first half must be clear of every kink, so that finite differences apply."""
_CLOSE = 1e-9
"""Floats may be off by this share of the sizes of the terms that they add up."""
_ROUGH = 1e-6
"""The same for a finite difference, which loses about half the digits."""
_LAST_DIGITS = 1e-12
"""The share by which rounding inside a kernel may, in effect, move a parameter."""


def _points(objective: Summed, start: starts.Start) -> Iterator[Array]:
    """Short decimals of a sensible size. Zeros would hide a wrong term."""
    values, generator = starts.given(objective, start), np.random.default_rng(1)
    size = np.linalg.norm(objective.basis, axis=1)
    for attempt in range(_ATTEMPTS):
        if attempt == _ATTEMPTS - 1:
            theta = starts.in_best_valley(objective, values)
        elif attempt % 2:
            theta = objective.basis @ generator.normal(size=len(size))
        else:
            theta = generator.uniform(0.2, 1, len(size)) * size
        digits = 2 + attempt // 4  # Longer decimals are less likely to land on a kink or a pole.
        yield np.array([values.get(k, float(f"{value:.{digits}g}")) for k, value in enumerate(theta)])


def _slope_rows(objective: Summed, theta: Array, smooth: bool) -> Iterator[Row]:
    spec = objective.code.spec
    steps, point = derivation(spec), Point(spec, objective.data, theta, smooth)
    cost, gradient = objective.evaluate(theta)
    slopes = [tuple(map(float, point.value(chain.result))) for chain in steps.gradient.values()]
    # If the parameters move by a small share of themselves, each slope moves by that share of this.
    sensitivity = np.nan_to_num(np.abs(objective.hessian(theta)), posinf=0) @ np.abs(theta)

    value, size = map(float, point.value(steps.cost))
    # Rounding the parameters moves the cost too, to first and to second order. That is all of it near J = 0.
    size += 1e-4 * np.abs(theta) @ [spread for _, spread in slopes] + 1e-20 * sensitivity @ np.abs(theta)
    yield Row(tree.name(steps.label.text), (value, cost, None, None), abs(cost - value) <= _CLOSE * size)

    for k, (chain, (value, spread)) in enumerate(zip(steps.gradient.values(), slopes, strict=True)):
        agrees = abs(gradient[k] - value) <= _CLOSE * spread + _LAST_DIGITS * sensitivity[k]
        estimate = None
        if smooth:
            estimate, error = central_difference(objective, theta, k)
            agrees &= abs(estimate - value) <= _ROUGH * spread + _CLOSE * sensitivity[k] + 10 * error
        yield Row(chain.left, (value, float(gradient[k]), estimate, None), bool(agrees))


def _is_on_a_plateau(rows: list[Row]) -> bool:
    """Whether a slope is too slight to change the cost, as in a saturated unit. That tests little."""
    values = (row.values for row in rows)
    return any(symbolic != 0 and difference == 0 for symbolic, _, difference, _ in values)


def _has_roots(spec: Spec) -> bool:
    parts = (part for formula in (*spec.model.definitions.values(), spec.loss) for part in formula.walk())
    return any(
        part.text == "sqrt" or (part.op == "pow" and not part.args[1].text.isdigit()) for part in parts
    )


def _where_formulas_hold(objective: Summed, theta: Array) -> Summed:
    """Without examples such as x = 0 for xᵏ, where the slope is 0 but its formula, xᵏ·log x, is undefined."""
    spec, data = objective.code.spec, objective.data
    if not _has_roots(spec) or not objective.is_defined(theta):
        return objective
    terms, kept = [derivation(spec).example_term(name) for name in spec.parameters], []
    for row in range(data.m):
        with suppress(ArithmeticError):
            example = Point(spec, data.take(slice(row, row + 1)), theta)
            for term in terms:
                example.terms(term)
            kept.append(row)
    return bind(spec, data.take(np.array(kept))) if kept else objective


def _minimum_rows(objective: Summed) -> Iterator[Row]:
    small = len(objective.names) <= direct.EXACT_PARAMETERS
    if not (isinstance(objective, Collapsed) and objective.quadratic and small):
        return
    found = direct.solve(objective, precise=False)
    columns = [list(map(exact, column)) for column in objective.columns(slice(None))]
    if found.unique and (formula := closed_form.minimum(objective.code.spec, columns)):
        size = objective.sizes
        rounding = _CLOSE * np.linalg.norm([*found.theta * size, *objective.aims])
        for k, (name, value) in enumerate(zip(objective.names, found.theta.tolist(), strict=True)):
            agrees = abs(value - formula[name]) * size[k] <= 1e-8 * abs(value) * size[k] + rounding
            yield Row(
                tree.call("best", tree.name(name)), (None, value, None, float(formula[name])), bool(agrees)
            )


@quietly
def agreement(spec: Spec, data: Data, start: starts.Start = None) -> Check:
    bind(spec, data)
    objective = bind(spec, data.thinned(MAX_ROWS))
    pinned = len(starts.given(objective, start)) == len(spec.parameters)
    for attempt, theta in enumerate(_points(objective, start)):
        smooth = attempt < (1 if pinned else _ATTEMPTS // 2)
        try:
            compared = _where_formulas_hold(objective, theta)
            rows = list(_slope_rows(compared, theta, smooth))
        except ArithmeticError:
            continue
        if attempt < _ATTEMPTS // 4 and not pinned and _is_on_a_plateau(rows):
            continue
        rows += _minimum_rows(objective)
        diagnosis = [f"The ways of computing {_named(row)} disagree." for row in rows if not row.agrees]
        share = f"{compared.data.m} of the {data.m:,}" if compared.data.m < data.m else f"all {data.m}"
        setting = f"At {listed(spec.parameters, theta)}, on {share} rows."
        return Check(not diagnosis, diagnosis, setting, WAYS, tuple(rows), spec=spec)
    raise InputError(
        f"the cost is undefined at every point tried. Give one that suits it with {option('start')}."
    )


def _named(row: Row) -> str:
    if row.quantity.op == "partial":
        return "∂{}/∂{}".format(*map(formula_text, row.quantity.args))
    return formula_text(row.quantity)
