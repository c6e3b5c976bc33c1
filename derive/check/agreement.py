"""The symbolic sums, the lambdified kernels, finite differences and the closed form, side by side."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from derive.calculus import closed_form
from derive.calculus.derivation import derivation
from derive.check.result import Check, Row
from derive.check.samples import listed
from derive.check.sizes import ATTEMPTS, few_rows, seeded_points, shapes_in_words, with_every_size
from derive.check.symbolic import point_at
from derive.check.three_ways import CLOSE, array_rows, direction_name, scalar_rows
from derive.check.whole_arrays import ArrayPoint
from derive.fitting import direct, starts
from derive.formula import tree
from derive.formula.printing import formula_text
from derive.formula.spec import Spec, exact
from derive.kernels.bind import bind
from derive.kernels.collapsed import Collapsed
from derive.kernels.layouts import sizes_on
from derive.kernels.summed import Summed, quietly
from numeric.data import Array, Data
from numeric.errors import InputError
from numeric.objective import Objective
from numeric.wording import option

MAX_ROWS = 300
WAYS = ("symbolic", "lambdified", "finite difference", "closed form")


def _points(objective: Summed, start: starts.Start) -> Iterator[Array]:
    """Short decimals of a sensible size. Zeros would hide a wrong term."""
    values, generator = starts.given(objective, start), np.random.default_rng(1)
    size = np.linalg.norm(objective.basis, axis=1)
    for attempt in range(ATTEMPTS):
        if attempt == ATTEMPTS - 1:
            theta = starts.in_best_valley(objective, values)
        elif attempt % 2:
            theta = objective.basis @ generator.normal(size=len(size))
        else:
            theta = generator.uniform(0.2, 1, len(size)) * size
        digits = 2 + attempt // 4  # Longer decimals are less likely to land on a kink or a pole.
        yield np.array([values.get(k, float(f"{value:.{digits}g}")) for k, value in enumerate(theta)])


def _is_on_a_plateau(rows: list[Row]) -> bool:
    """Whether a slope is too slight to change the cost, as in a saturated unit. That tests little."""
    values = (row.values for row in rows)
    return any(symbolic != 0 and difference == 0 for symbolic, _, difference, _ in values)


def _has_roots(spec: Spec) -> bool:
    parts = (part for formula in (*spec.model.definitions.values(), spec.loss) for part in formula.walk())
    return any(
        part.text in ("sqrt", "norm") or (part.op == "pow" and not part.args[1].text.isdigit())
        for part in parts
    )


def _where_formulas_hold(spec: Spec, objective: Objective, theta: Array) -> Objective:
    """Without examples such as x = 0 for xᵏ, where the slope is 0 but its formula, xᵏ·log x, is undefined."""
    data, sizes = objective.data, sizes_on(spec, objective.data)
    if not _has_roots(spec) or not objective.is_defined(theta):
        return objective
    terms, kept = [derivation(spec).example_term(name) for name in spec.parameters], []
    for row in range(data.m):
        with suppress(ArithmeticError):
            example = point_at(spec, sizes, data.take(slice(row, row + 1)), theta)
            for term in terms:
                example.terms(term)
            kept.append(row)
    return bind(spec, data.take(np.array(kept))) if 0 < len(kept) < data.m else objective


def _minimum_rows(objective: Objective) -> Iterator[Row]:
    small = objective.layout.size <= direct.EXACT_PARAMETERS
    if not (isinstance(objective, Collapsed) and objective.quadratic and small):
        return
    found = direct.solve(objective, precise=False)
    columns = [list(map(exact, column)) for column in objective.columns(slice(None))]
    if found.unique and (formula := closed_form.minimum(objective.code.spec, columns)):
        size = objective.sizes
        rounding = CLOSE * np.linalg.norm([*found.theta * size, *objective.aims])
        for k, (name, value) in enumerate(zip(objective.names, found.theta.tolist(), strict=True)):
            agrees = abs(value - formula[name]) * size[k] <= 1e-8 * abs(value) * size[k] + rounding
            yield Row(
                tree.call("best", tree.name(name)), (None, value, None, float(formula[name])), bool(agrees)
            )


def _share(compared: Data, data: Data) -> str:
    return f"{compared.m} of the {data.m:,} rows" if compared.m < data.m else f"all {data.m} rows"


def _in_scalars(spec: Spec, data: Data, start: starts.Start) -> tuple[list[Row], str] | None:
    """The rows and their setting. The first half of the points must be clear of every kink."""
    objective = bind(spec, data.thinned(MAX_ROWS))
    assert isinstance(objective, Summed)
    pinned = len(starts.given(objective, start)) == len(spec.parameters)
    for attempt, theta in enumerate(_points(objective, start)):
        smooth = attempt < (1 if pinned else ATTEMPTS // 2)
        try:
            compared = _where_formulas_hold(spec, objective, theta)
            assert isinstance(compared, Summed)
            rows = list(scalar_rows(compared, theta, smooth))
        except ArithmeticError:
            continue
        if attempt < ATTEMPTS // 4 and not pinned and _is_on_a_plateau(rows):
            continue
        on_rows = "" if spec.is_plain else f", on {_share(compared.data, data)}"
        setting = f"At {listed(spec.parameters, theta)}{on_rows}."
        return [*rows, *_minimum_rows(objective)], setting
    return None


def _array_setting(point: ArrayPoint, data: Data, where: str) -> str:
    spec = point.spec
    return (
        f"{where}, with {shapes_in_words(spec, point.sizes)}, on {_share(point.data, data)}. "
        "Symbolic and lambdified were compared in every entry. Finite differences were taken in one "
        f"entry of each array, and along a seeded direction {direction_name(spec)} that moves all of them."
    )


def _at_array_points(
    spec: Spec, objective: Objective, data: Data, given: starts.Given
) -> Iterator[tuple[list[Row], str]]:
    """The rows and their setting, at each point where the gradient is defined and clear of every kink."""
    sizes, nudge = sizes_on(spec, data), 0.0
    where = "At the given start" if given else "At a seeded point"
    for theta in seeded_points(spec, sizes, objective.data):
        theta[list(given)] = np.array(list(given.values())) + nudge * theta[list(given)]
        try:
            compared = _where_formulas_hold(spec, objective, theta)
            point = ArrayPoint(spec, sizes, compared.data, theta)
            yield list(array_rows(compared, point)), _array_setting(point, data, where)
        except ArithmeticError:
            if given and objective.is_defined(theta):
                nudge, where = 0.01, "Near the given start, where the gradient may jump"


def _in_arrays(spec: Spec, data: Data, start: starts.Start) -> tuple[list[Row], str] | None:
    """At the arrays' full sizes, on a few rows."""
    objective = bind(spec, data.thinned(few_rows(spec, sizes_on(spec, data))))
    given = {} if start is None else starts.given(objective, start)
    tries = 1 if len(given) == objective.layout.size else ATTEMPTS // 4
    best = None
    for rows, setting in islice(_at_array_points(spec, objective, data, given), tries):
        is_dead = any(row.values[0] == 0 for row in rows)  # As behind a layer whose units are all off.
        if not (is_dead or _is_on_a_plateau(rows)):
            best = rows, setting
            break
        best = best or (rows, setting)  # If no point tests more, the first and plainest will do.
    return best and ([*best[0], *_minimum_rows(objective)], best[1])


@quietly
def agreement(spec: Spec, data: Data, start: starts.Start = None) -> Check:
    sized = with_every_size(spec, data)
    bind(sized, data)
    found = _in_arrays(sized, data, start) if spec.arrays else _in_scalars(spec, data, start)
    if not found:
        raise InputError(
            f"the cost is undefined at every point tried. Give one that suits it with {option('start')}."
        )
    rows, setting = found
    if sized is not spec:
        setting += " Small sizes were chosen where none is given."
    wrong = dict.fromkeys(_named(row) for row in rows if not row.agrees)
    diagnosis = [f"The ways of computing {name} disagree." for name in wrong]
    return Check(not diagnosis, diagnosis, setting, WAYS, tuple(rows), spec=spec)


def _named(row: Row) -> str:
    """A derivative by its parameter's name, even if the row is about one entry or direction."""
    for part in row.quantity.walk():
        if part.op == "partial":
            cost, parameter = part.args
            return f"∂{cost.text}/∂{parameter.text.partition('[')[0]}"
    return formula_text(row.quantity)
