"""A report's section on gradient descent: what was scaled, the steps, and where they end."""

import numpy as np

from derive.fitting.spectrum import bowl
from derive.formula import tree
from derive.formula.tree import Node, say
from derive.kernels.batched import MOST_FOR_HESSIAN
from derive.kernels.layers import centres
from derive.render import quadratic, reports
from derive.render.document import Heading, Table
from derive.render.phrases import counted
from derive.site import typeset
from derive.site.blocks import items
from derive.site.scene import Scene
from derive.site.shows.tables import steps_table
from derive.site.worked import MOST_LISTED, Columns, Worked
from derive.site.writer import Fold, Html, Items
from numeric import figures
from numeric.data import Array
from numeric.figures.marks import axis_names

_SCALED_RULE = (
    r"\mathbf{u} \leftarrow \mathbf{u} - \alpha \nabla_{\mathbf{u}} J",
    r"\nabla_{\mathbf{u}} J = T^\top \nabla J",
)


def _combination(row: Array, letter: str) -> Node:
    terms = []
    for k in np.flatnonzero(row):
        term = tree.name(f"{letter}{k + 1}")
        if abs(row[k]) != 1:
            term = tree.mul(reports.decimal(abs(row[k]), 15), term)
        terms.append(tree.neg(term) if row[k] < 0 else term)
    return tree.add(*terms) if terms[1:] else terms[0]


def _scaled_parameters(scene: Scene, scaling: Array) -> Items:
    letter = next(one for one in "uvsqrtz" if not any(name.startswith(one) for name in scene.spec.parameters))
    yield Heading("Scaling first")
    yield say(
        "In these units no one learning rate suits every parameter, so descent crawls. The steps are taken "
        "in scaled parameters, each of which moves the predictions about as much as any other. "
        "For a straight line, that is the same as standardising the input."
    )
    for name, row in zip(scene.objective.names, scaling, strict=True):
        yield say(formula=tree.equal(tree.name(name), _combination(row, letter)))
    yield say(
        "The cost and its minimum do not change, and the results below are in the original units. ",
        "With ",
        tree.name("T"),
        " for the matrix of these numbers, the rule and the chain rule give",
    )
    rules = [tex.replace("{u}", f"{{{letter}}}") for tex in _SCALED_RULE]
    yield Html(f"<p>{typeset.display(*(typeset.line([tex], tex) for tex in rules))}</p>")


def _changes_cost(scene: Scene, columns: Columns) -> bool:
    """Weights make up for the units of x, unless a penalty sees them."""
    return bool(columns.y_too or scene.spec.penalty or centres(scene.spec))


def _scaled_columns(scene: Scene, columns: Columns) -> Items:
    data = scene.study.data
    names = axis_names(data)
    scaled = list(zip(names, data.inputs[: columns.count], strict=False))[:MOST_LISTED]
    if columns.y_too:
        scaled += [(names[-1], y) for y in data.y.reshape(data.m, -1).T[:MOST_LISTED]]
    which = "x and y" if columns.y_too else "x"
    how = "has its mean taken off, and is divided" if columns.centred else "is divided"
    size = "standard deviation" if columns.centred else "root mean square"
    differs = "parameters and the cost" if _changes_cost(scene, columns) else "parameters"
    yield Heading("Scaling first")
    yield say(
        f"One learning rate needs numbers of a size near 1, so each column of {which} {how} by its {size}. "
        f"The {differs} below are for the scaled data, and so differ from those of the fit."
    )
    rows = []
    for name, column in scaled:
        mean = column.mean() if columns.centred else 0.0
        rows.append([name, scene.figure(mean), scene.figure(np.sqrt(np.mean((column - mean) ** 2)) or 1)])
    yield Table(["column", "less", "divided by"], rows)
    if columns.count > MOST_LISTED:
        yield say(f"These are the first {MOST_LISTED} of the {columns.count:,} columns of x.")


def _outcome(scene: Scene, found: Worked) -> Items:
    run, fit = found.run, scene.fit
    words: list[str | Node] = [
        "The learning rate is ",
        tree.equal(tree.name("alpha"), scene.number(run.alpha)),
    ]
    words.append(" at every step. ")
    if found.drawn:
        words.append("The arrays start at small random values, as the code shows. ")
    if found.near_fit:
        words.append("The start was chosen near the fit: from another, descent may end elsewhere. ")
    steps = counted(run.steps, "step")
    if run.status == "converged":
        words.append(f"Converged after {steps}: {run.reason}")
    elif fit.status == "no minimum":
        words.append(f"Stopped after {steps}. There is no minimum to reach.")
    elif run.objective.kinked:
        words.append(f"Stopped after {steps}. A fixed step hops across a kink, and need not settle on it.")
    else:
        words.append(f"Stopped after {steps}, with no minimum confirmed.")
    yield say(*words)
    points = {"start": (*run.path[0], run.costs[0]), f"after {steps}": (*run.theta, run.cost)}
    if scene.minimum is not None and not (found.columns and _changes_cost(scene, found.columns)):
        points["the minimum" if scene.spec.is_plain else "the fit"] = (*fit.theta, fit.cost)
    labels: list[str | Node] = [*map(tree.name, run.objective.names), "cost"]
    rows = [[label, *map(reports.figure, row)] for label, *row in zip(labels, *points.values(), strict=True)]
    is_long = scene.spec.arrays and len(run.theta) > MOST_LISTED
    yield Table(["", *points], rows[-1:] if is_long else rows)


def _figures(scene: Scene, found: Worked) -> Items:
    run = found.run
    if len(run.theta) == 1:
        yield figures.profile(run.objective, run.path)
    elif len(run.theta) == 2:
        yield figures.contours(run.objective, [run.path], scene.minimum)
    # The steps that make nearly all the gain, so that the curve is not a cliff.
    left = run.costs - run.costs.min()
    shown = max(20, 2 * int(np.argmax(left <= min(left[0] / 1000, abs(run.cost) / 100 + left[0] / 1e9)))) + 1
    if len(run.theta) > MOST_LISTED or scene.minimum is None:
        yield figures.recorded_costs({"": run.costs[:shown]})
    else:
        yield figures.cost_curve(run.objective, run.path[:shown], scene.minimum)


def descent(scene: Scene, found: Worked) -> Items:
    if found.scaling is not None:
        yield from _scaled_parameters(scene, found.scaling)
    if found.columns:
        yield from _scaled_columns(scene, found.columns)
    yield from _outcome(scene, found)
    yield from _figures(scene, found)
    yield Fold("The steps", [steps_table(scene, found.run)])
    if scene.objective.layout.size <= MOST_FOR_HESSIAN and bowl(scene.objective):
        is_scaled = found.scaling is not None or found.columns
        title = "The learning rate, without scaling" if is_scaled else "The learning rate"
        yield Fold(title, [*quadratic.step_bound(scene.spec), *items(scene, "eigenvalues")])
