"""The figures. Those that follow one another in a block share a row."""

from typing import Any

import numpy as np

from derive.calculus.derivation import derivation
from derive.calculus.naming import structure
from derive.check.symbolic import Point
from derive.convexity import proved_convex
from derive.formula import tree
from derive.kernels.sections import loss_section, penalty_section
from derive.site.playground import playground
from derive.site.playground.stage import require_small
from derive.site.scene import Scene, one_number
from derive.site.settings import unknown
from derive.site.writer import Html, Items
from numeric import figures
from numeric.data import Array
from numeric.differences import differences
from numeric.errors import InputError


def _rules(scene: Scene) -> dict[str, dict[str, Any]]:
    """From a list of rules, or from each with its values."""
    given = scene.settings.get("rules", {})
    if given and {"update", "hyper"} & set(scene.settings):
        raise InputError("give rules or update, not both. Under rules, each has its own values.")
    if isinstance(given, list):
        given = dict.fromkeys(map(str, given))
    rules = {name: values or {} for name, values in given.items()}
    if not all(isinstance(values, dict) for values in rules.values()):
        raise InputError("rules must be as in [gd, momentum], or as in {gd: {alpha: 0.1}, adam: {alpha: 1}}.")
    return rules


def _best_minimum(scene: Scene) -> Array | None:
    if scene.fit.is_global:
        return scene.minimum
    # The start may lead to a worse valley than the engine finds by itself.
    return min(scene, Scene(scene.study, {}), key=lambda one: (one.minimum is None, one.fit.cost)).minimum


def play(scene: Scene) -> Items:
    """Linked views to work by hand. `views` picks some, and `rules` offers several update rules."""
    objective, problem, settings = scene.objective, scene.study.problem, scene.settings
    require_small(objective)
    if objective.layout.size <= 2:
        start, minimum = scene.point if scene.start else None, _best_minimum(scene)
    else:
        start = problem.descend(
            objective.data, steps=0, start=scene.start, seed=settings.get("seed", 0)
        ).theta
        minimum = scene.minimum if objective.quadratic or proved_convex(scene.spec) else None
    views = list(map(str, settings["views"])) if "views" in settings else None
    rule: dict[str, Any]
    rule = {"alpha": scene.alpha, "update": settings.get("update"), "hyper": settings.get("hyper")}
    yield Html(
        playground(scene.spec, objective, minimum, views=views, start=start, rules=_rules(scene), **rule)
    )


def residuals(scene: Scene) -> Items:
    """The data, the model at the start, and the gaps between them."""
    scene.require_data()
    yield figures.fit(scene.objective, scene.point)


def fitted(scene: Scene) -> Items:
    """The data and the fitted model."""
    scene.require_data()
    yield figures.fit(scene.objective, scene.fit.theta, scene.objective.threshold is None)


def residual_plot(scene: Scene) -> Items:
    """What the fitted model leaves: y − ŷ against the input, or against ŷ if there are several."""
    yield figures.residual_plot(scene.objective, scene.fit.theta)


def profile(scene: Scene) -> Items:
    """The cost against one parameter, through the start if one is given, or else the minimum."""
    yield figures.profile(scene.objective, scene.point if scene.start else scene.fit.theta, scene.position())


def contours(scene: Scene) -> Items:
    """The cost from above."""
    yield figures.contours(scene.objective, minimum=scene.minimum)


def surface(scene: Scene) -> Items:
    """The cost in three dimensions, with the descent on it if alpha or steps is given."""
    paths = [scene.run.path] if {"alpha", "steps"} & set(scene.settings) else []
    yield figures.surface(scene.objective, paths, scene.minimum)


def tangent(scene: Scene) -> Items:
    """A slice along one parameter, with its tangent at the start."""
    yield from figures.tangent_slice(scene.objective, scene.point, scene.position(), scene.minimum)


def arrows(scene: Scene) -> Items:
    """Minus the gradient, as arrows across the contours."""
    yield figures.gradients(scene.objective, minimum=scene.minimum)


def shapes(scene: Scene) -> Items:
    """A small contour map for each of the `cases`, with one scale on both axes."""
    yield from figures.shapes({title: case.objective for title, case in scene.compared.items()})


def path(scene: Scene) -> Items:
    """The descent on the contours; with one parameter, on the curve."""
    if len(scene.objective.names) == 1:
        yield figures.profile(scene.objective, scene.run.path)
    else:
        yield figures.contours(scene.objective, [scene.run.path], scene.minimum)


def _paths(scene: Scene) -> dict[str, Array]:
    if any(case.study is not scene.study for case in scene.compared.values()):
        raise InputError("these cases share one figure, so they must share the formulas and the data.")
    return {title: case.run.path for title, case in scene.compared.items()}


def cost_curve(scene: Scene) -> Items:
    """The cost at each step, with a curve for each of the `cases`."""
    if scene.spec.arrays:
        yield figures.recorded_costs({title: case.run.costs for title, case in scene.compared.items()})
    else:
        yield figures.cost_curve(scene.objective, _paths(scene), scene.minimum)


def rates(scene: Scene) -> Items:
    """The same contour map for each of the `cases`, with its descent and its learning rate."""
    runs = zip(_paths(scene).items(), scene.compared.values(), strict=True)
    titled = {f"{title}: α = {case.run.alpha:.3g}".removeprefix(": "): path for (title, path), case in runs}
    yield from figures.learning_rates(scene.objective, titled, scene.minimum)


def valleys(scene: Scene) -> Items:
    """The descents of all the `cases` on one map, and the minimum that each ends in."""
    yield figures.valleys(scene.objective, list(_paths(scene).values()))


def chord(scene: Scene) -> Items:
    """The witness against convexity: the cost rising above a chord."""
    found = scene.study.problem.convexity()
    if not found.witness:
        raise InputError(f"there is no witness to draw: the verdict is {found.verdict!r}.")
    yield figures.chord(*found.witness.chord(), xlabel="from the first point to the second")


def _range(scene: Scene) -> Array:
    ends = [one_number("range", end) for end in scene.settings.get("range", (-3, 3))]
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError("range must be two numbers, the lower first.")
    return np.linspace(ends[0], ends[1], 240)


def _curve(values: Array, section: list[Array], title: str, variable: str, name: str) -> figures.Panel:
    heights, slopes = section
    slopes = np.where(np.isfinite(heights), slopes, np.nan)
    return figures.curve_and_slope(values, heights, slopes, title, variable.replace("yhat", "ŷ"), name)


def loss_curve(scene: Scene) -> Items:
    """The loss and its slope for the y that `at` gives, against yhat or the quantity that `of` names."""
    scene.require_data()
    scene.require_scalars()
    *named, _ = structure(scene.spec).textbook.definitions  # The last is the loss itself.
    quantity = tree.data(scene.settings.get("of", "yhat"))
    if quantity not in named:
        raise unknown("quantity", quantity.text, (name.text for name in named))
    y = one_number("at", scene.settings.get("at", 0 if scene.spec.target == "real" else 1))
    values = _range(scene)
    section = loss_section(scene.spec, quantity, y, values)
    yield _curve(values, section, f"The loss when y = {y:g}", quantity.text, "loss")


def penalty_curve(scene: Scene) -> Items:
    """The penalty and its slope against one parameter, with the others at 0 and m = 1."""
    if scene.spec.penalty is None:
        raise InputError("this needs the key penalty.")
    scene.require_scalars()
    k, values = scene.spec.parameters.index(scene.parameter()), _range(scene)
    section = penalty_section(scene.spec, k, values)
    yield _curve(values, section, "The penalty", scene.spec.parameters[k], "penalty")


def difference_errors(scene: Scene) -> Items:
    """The error of forward and central differences at the start, against their step size."""
    scene.require_scalars()
    objective, theta, k, sizes = scene.objective, scene.point, scene.position(), np.logspace(-14, 0, 57)
    chain = derivation(scene.spec).gradient[scene.spec.parameters[k]]
    exact = float(Point(scene.spec, objective.data, theta).value(chain.result)[0])
    ahead = objective.costs(theta + np.outer(sizes, np.eye(len(theta))[k]))
    estimates = {
        "forward": (ahead - objective.cost(theta)) / sizes,
        "central": differences(objective, theta, k, sizes),
    }
    yield figures.difference_errors(sizes, {name: abs(found - exact) for name, found in estimates.items()})
