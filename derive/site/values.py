"""The values that a sentence can hold."""

from collections.abc import Callable
from typing import Any

import numpy as np

from derive.calculus.best_step import Damped, best_settings
from derive.calculus.bound import Bound
from derive.calculus.derivation import derivation
from derive.choosing import real
from derive.fitting.spectrum import spectrum
from derive.fitting.testing import mean_loss
from derive.formula.program import Program
from derive.formula.spec import MAX_SIZE, TooLong
from derive.formula.tree import Node
from derive.kernels.layouts import model_inputs
from derive.render import outcomes, reports
from derive.site.scene import Scene
from derive.site.settings import unknown
from numeric.data import Array
from numeric.errors import InputError
from numeric.rounding import rounded_down

_MOST_ENTRIES = 30


def _minimum(scene: Scene) -> Array:
    if scene.minimum is None:
        raise InputError(f"the fit has no value to show: {scene.fit.status}: {scene.fit.reason}")
    return scene.minimum


def _prediction(scene: Scene) -> Array:
    scene.require_data()
    at = np.array(real("at", scene["at"], depth=1), ndmin=1)
    count = len(model_inputs(scene.spec, scene.objective.data))
    if len(at) != count:
        raise InputError(f"at must give one number for each input, and there are {count}.")
    _minimum(scene)
    return np.asarray(scene.fit.predict(at[None])[0])


def _part(scene: Scene, theta: Array, name: str) -> Array:
    """A whole parameter, or one entry."""
    found = scene.objective.layout.parameters(theta)
    return np.asarray(found[name] if name in found else theta[scene.position(name)])


def _array(scene: Scene, array: Array) -> str:
    if array.size > _MOST_ENTRIES:
        raise InputError(f"{array.size:,} numbers do not fit a sentence. Name an entry, or show the fit.")
    entries = (_array(scene, entry) if entry.ndim else scene.figure(entry) for entry in array)
    return f"[{', '.join(entries)}]".replace("-", "−")


def _on_one_line(program: Program, node: Node) -> Node:
    if program.size(node) > MAX_SIZE:
        raise TooLong("the model is too long to write out as one formula. A block shows it line by line.")
    return program.written_out(node)


def _fitted(scene: Scene) -> Node:
    _minimum(scene)
    *lines, last = outcomes.fitted(scene.fit, scene.digits)
    return _on_one_line(Program({line.args[0]: line.args[1] for line in lines}), last)


def _error(scene: Scene, name: str) -> Array:
    errors = scene.fit.standard_errors
    if errors is None:
        raise InputError(f"there are no standard errors: {scene.fit.standard_errors_reason}")
    return _part(scene, outcomes.in_one_vector(errors), name)


def _estimate(scene: Scene, name: str) -> str:
    entry = scene.objective.names[scene.position(name)]
    fitted, error = _part(scene, _minimum(scene), entry), _error(scene, entry)
    return reports.plus_minus(float(fitted), float(error)).replace("-", "−")


def _score(scene: Scene, name: str) -> float:
    _minimum(scene)
    found = getattr(scene.fit, name)
    if found is None:
        raise InputError(f"this fit has no {name.replace('_', ' ')}.")
    return float(found)


def _limit(scene: Scene) -> float:
    return float(rounded_down(spectrum(scene.objective, scene.rule).limit, scene.digits))


def _rate(scene: Scene) -> float:
    found = spectrum(scene.objective)
    return found.rate(scene.alpha or found.best)


def _theory(scene: Scene, name: str) -> Node:
    bound = Bound(scene.spec, scene.rule)
    best = best_settings(bound.step)
    found = {"limit": bound.formula}
    if best:
        found |= {"alpha": best.alpha.result, "rate": best.rate.result}
    if isinstance(best, Damped):
        found["beta"] = best.beta.result
    formula = found.get(name)
    if formula is None:
        raise unknown("formula for this rule's", name, (key for key in found if found[key]))
    return formula


VALUES: dict[str, tuple[Callable[..., Any], str]] = {
    "model": (lambda s: _on_one_line(s.spec.model, s.spec.model.output), "The model's formula."),
    "loss": (lambda s: s.spec.loss, "The loss's formula."),
    "verdict": (lambda s: s.study.problem.convexity().verdict, "convex, not convex or unknown."),
    "term.NAME": (
        lambda s, name: derivation(s.spec).example_term(s.parameter(name)),
        "The loss's derivative by that parameter, on one example.",
    ),
    "m": (lambda s: s.study.data.m, "The number of examples."),
    "start.NAME": (lambda s, name: _part(s, s.point, name), "A parameter at the start."),
    "start.cost": (lambda s: s.objective.cost(s.point), "The cost at the start."),
    "slope.NAME": (
        lambda s, name: _part(s, s.objective.evaluate(s.point)[1], name),
        "A partial derivative at the start.",
    ),
    "fit.NAME": (lambda s, name: _part(s, _minimum(s), name), "A parameter at the minimum."),
    "fit.cost": (lambda s: s.objective.cost(_minimum(s)), "The cost at the minimum."),
    "fit.loss": (
        lambda s: mean_loss(s.spec, s.objective.data).cost(_minimum(s)),
        "The mean loss there, without the penalty.",
    ),
    "fit.formula": (_fitted, "The model with the fitted numbers in it."),
    "fit.status": (lambda s: s.fit.status, "How the fit ended."),
    "error.NAME": (_error, "The standard error of a fitted parameter."),
    "estimate.NAME": (_estimate, "The parameter with its standard error, as in 200 ± 16."),
    "r2": (lambda s: _score(s, "r2"), "The fit's R²."),
    "accuracy": (lambda s: _score(s, "accuracy"), "The share of the examples whose class it predicts."),
    "test.cost": (lambda s: _score(s, "test_cost"), "Its mean loss on the rows that `test` holds out."),
    "test.r2": (lambda s: _score(s, "test_r2"), "Its R² there."),
    "test.accuracy": (lambda s: _score(s, "test_accuracy"), "Its accuracy there."),
    "prediction": (_prediction, "The fitted model at the input, or list of inputs, that `at` gives."),
    "run.NAME": (lambda s, name: _part(s, s.run.theta, name), "A parameter after descent."),
    "run.cost": (lambda s: s.run.cost, "The cost after descent."),
    "run.steps": (lambda s: s.run.steps, "The steps that descent took."),
    "run.status": (lambda s: s.run.status, "How descent ended."),
    "alpha": (lambda s: s.alpha or s.run.alpha, "The learning rate."),
    "best": (lambda s: spectrum(s.objective).best, "The best learning rate for a quadratic cost."),
    "limit": (_limit, "The learning rate from which it no longer converges, rounded down."),
    "rate": (_rate, "The most that a step multiplies the distance to the minimum by, at alpha or the best."),
    "theory.NAME": (
        _theory,
        "For the update rule, as a formula in the eigenvalues: its limit, or the best alpha, beta or rate.",
    ),
    "steepest": (lambda s: spectrum(s.objective).steepest, "The Hessian's largest eigenvalue."),
    "gentlest": (lambda s: spectrum(s.objective).gentlest, "Its smallest."),
    "condition": (lambda s: spectrum(s.objective).condition, "Their ratio."),
}


def value(scene: Scene, name: str) -> Node | str:
    """A formula or a number as a tree; a count or a word as text."""
    family, _, parameter = name.partition(".")
    if name in VALUES and parameter != "NAME":
        found = VALUES[name][0](scene)
    elif f"{family}.NAME" in VALUES and parameter:
        found = VALUES[f"{family}.NAME"][0](scene, parameter)
    else:
        raise unknown("value", name, VALUES)
    if isinstance(found, np.ndarray):
        found = _array(scene, found) if found.ndim else float(found)
    if isinstance(found, float):
        return scene.number(found)
    return f"{found:,}" if isinstance(found, int) else found
