"""The numbers: examples, sums, descents and checks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from derive.calculus.derivation import derivation
from derive.check.symbolic import Point
from derive.fitting.spectrum import spectrum
from derive.formula import tree
from derive.formula.tree import YHAT, Node, say
from derive.kernels.layouts import roles_of
from derive.render import outcomes, reports
from derive.render.document import Table
from derive.results import Run
from derive.site.scene import Scene
from derive.site.writer import Items
from numeric.data import Array
from numeric.errors import InputError
from numeric.examples import EXAMPLES
from numeric.figures.classes import class_names
from numeric.rounding import rounded_down
from numeric.step import gradient_step

_MOST_ROWS, _MOST_COLUMNS = 12, 8


def _table(header: Sequence[str | Node], rows: Sequence[Sequence[str]]) -> Table:
    """The HTML writer can typeset a header, which the terminal's need not."""
    return Table(header, rows)


def _names(scene: Scene) -> list[Node]:
    """None for arrays with more entries than a table has room for."""
    if scene.spec.arrays and scene.objective.layout.size > _MOST_COLUMNS:
        return []
    return list(map(tree.name, scene.objective.names))


def _label(scene: Scene) -> Node:
    return tree.name(derivation(scene.spec).label.text)


def _by_example(
    scene: Scene, header: list[str | Node], columns: Sequence[Any], most: int = _MOST_ROWS
) -> Items:
    def cell(value: float | str) -> str:
        return value if isinstance(value, str) else scene.figure(value)

    first, m = scene.spec.first_index, scene.study.data.m
    rows = [[str(i + first), *(cell(c[i]) for c in columns)] for i in range(min(m, most))]
    yield _table(["example", *header], rows)
    if m > most:
        yield say(f"These are the first {most} of {m:,}.")


def _inputs(scene: Scene) -> dict[str, Any]:
    """Each column, by its role. Of a long vector, only the first few."""
    found = scene.study.data
    columns = list(zip(roles_of(scene.spec).inputs(len(found.inputs)), found.inputs, strict=True))
    return dict(columns[:_MOST_COLUMNS] if scene.spec.arrays else columns)


def _as_given(column: Array) -> list[str]:
    """The shortest text that reads back as each number."""
    return [
        repr(float(value) + 0.0).removesuffix(".0").replace("e+", "e").replace("e-0", "e-")
        for value in column
    ]


def data(scene: Scene, most: int = _MOST_ROWS) -> Items:
    """The first examples as they were given, and the credit for a built-in data set."""
    scene.require_data()
    found, roles, columns = scene.study.data, roles_of(scene.spec), _inputs(scene)
    shown, outputs = len(columns), found.y.reshape(found.m, -1).T
    if roles.classes:
        columns["y"] = np.take(class_names(found), found.y[:most].argmax(axis=1))
    else:
        columns |= zip(roles.targets(len(outputs)), outputs[:_MOST_COLUMNS], strict=False)
    header = [
        role if (name := found.columns.get(role, role)) == role else f"{role}: {name}" for role in columns
    ]
    if not (scene.settings.get("scale") or "digits" in scene.settings):
        columns |= {role: _as_given(c[:most]) for role, c in columns.items() if c.dtype == float}
    yield from _by_example(scene, list(header), list(columns.values()), most)
    if shown < len(found.inputs) or (not roles.classes and len(outputs) > _MOST_COLUMNS):
        yield say(f"Only the first {_MOST_COLUMNS} entries of a vector are shown.")
    yield from (say(e.credit) for e in EXAMPLES.values() if found.source == f"built-in example: {e.title}")


def errors(scene: Scene) -> Items:
    """Each example's prediction and error at the start."""
    scene.require_data()
    found, inputs = scene.objective.data, _inputs(scene)
    if found.y.ndim > 1:
        raise InputError("errors are listed only for a model with one output.")
    predicted = np.broadcast_to(scene.objective.predict(scene.point, found.inputs), found.y.shape)
    error = tree.add(YHAT, tree.neg(tree.Y))
    header: list[str | Node] = [*map(tree.data, inputs), YHAT, tree.Y, error]
    yield from _by_example(scene, header, [*inputs.values(), predicted, found.y, predicted - found.y])


def written_out(scene: Scene) -> Items:
    """The cost at the start, with every number of the sum in place."""
    scene.require_data()
    scene.require_scalars()
    spec, steps, found = scene.spec, derivation(scene.spec), scene.objective.data
    if found.m > _MOST_ROWS:
        raise InputError(
            f"a sum is written out for at most {_MOST_ROWS} examples, and there are {found.m:,}."
        )
    shared = dict(zip(_names(scene), map(scene.number, scene.point), strict=True))
    shared[tree.name(spec.count)] = tree.number(found.m)
    total = next(part for part in steps.cost.walk() if part.op == "sum")
    roles = [tree.data(role) for role in (*spec.inputs, "y")]
    spelled = [
        steps.spelled_out(total.args[0]).replace(dict(zip(roles, map(scene.number, row), strict=True)))
        for row in zip(*found.inputs, found.y, strict=True)
    ]
    worked = [scene.number(float(term)) for term in Point(spec, found, scene.point).terms(total.args[0])]
    lines = [spec.valued(steps.cost).replace({total: tree.add(*terms)}) for terms in (spelled, worked)]
    value = scene.number(scene.objective.cost(scene.point))
    yield say(formula=tree.equal(steps.label, *lines, value).replace(shared))


def fit(scene: Scene) -> Items:
    """The minimum, what kind it is, and how it was found."""
    yield from outcomes.fit(scene.fit, scene.digits if "digits" in scene.settings else 7)


def descent(scene: Scene) -> Items:
    """Where descent ended, and why."""
    yield from outcomes.run(scene.run, scene.digits if "digits" in scene.settings else 7)


def steps_table(scene: Scene, run: Run) -> Table:
    marks = {0, 1, 2, 3, run.steps, *(lead * 10**power for lead in (1, 3) for power in range(1, 8))}
    names, kept, rows = _names(scene), run.path_steps, []
    for row in np.flatnonzero(np.isin(kept, list(marks))):
        k = int(kept[row])
        length = ""
        if k and run.stride == 1:
            length = reports.figure(float(np.linalg.norm(run.path[row] - run.path[row - 1])), 3)
        rows.append([f"{k:,}", *map(scene.figure, (*run.path[row, : len(names)], run.costs[k])), length])
    return _table(["step", *names, _label(scene), "length"], rows)


def history(scene: Scene) -> Items:
    """The first steps of descent and some later ones, with the length of each."""
    yield steps_table(scene, scene.run)


def race(scene: Scene) -> Items:
    """How descent ends in each of the `cases`."""
    rows = [
        [title, scene.figure(run.alpha), f"{run.steps:,}", scene.figure(run.cost), run.status]
        for title, case in scene.compared.items()
        for run in [case.run]
    ]
    yield _table(["", tree.name("alpha"), "steps", _label(scene), "status"], rows)


def sequential(scene: Scene) -> Items:
    """One step with all parameters updated at once, beside one that updates them in turn."""
    scene.require_scalars()
    alpha = scene.alpha
    if not alpha:
        raise InputError("this needs the key alpha, above 0.")

    def stepped(theta: Array) -> Array:
        _, gradient = scene.objective.evaluate(theta)
        return gradient_step(theta, alpha, gradient)

    in_turn = scene.point.copy()
    for k in range(len(in_turn)):
        in_turn[k] = stepped(in_turn)[k]
    points = {"start": scene.point, "simultaneous": stepped(scene.point), "sequential": in_turn}
    rows = [[name, *map(scene.figure, theta)] for name, theta in points.items()]
    yield _table(["", *_names(scene)], rows)


def eigenvalues(scene: Scene) -> Items:
    """The extreme eigenvalues of a quadratic cost's Hessian, and the learning rates that they give."""
    found = spectrum(scene.objective)
    rows = [
        ("steepest curvature", scene.figure(found.steepest)),
        ("gentlest curvature", scene.figure(found.gentlest)),
        ("descent converges for α below", rounded_down(found.limit)),
    ]
    if found.gentlest:
        rows.insert(2, ("their ratio", scene.figure(found.condition)))
        rows.append(("best α", scene.figure(found.best)))
    yield Table((), rows)


def agreement(scene: Scene) -> Items:
    """Symbolic, compiled, finite-difference and closed-form values side by side, at the start."""
    found = scene.study.agreement_at(scene.start) if scene.start else scene.study.agreement
    for item in found.items():
        if isinstance(item, Table):  # The verdict comes second, where a phone still shows it.
            header, *rows = ([name, last, *values] for name, *values, last in (item.header, *item.rows))
            yield Table(header, rows)
        else:
            yield item
