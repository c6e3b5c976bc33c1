"""`fit` with parameters outside the model: the model's and those are found in turn, and then together."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import sympy as sp

from derive.calculus.likelihood import solved
from derive.calculus.means import varies
from derive.fitting import noise, starts
from derive.fitting.result import Fit
from derive.formula import tree
from derive.formula.losses import LOSSES, on_one_output
from derive.formula.parser import parse
from derive.formula.reading import MAX_PARAMETERS
from derive.formula.spec import Spec, constant
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.unrolled import unrolled
from derive.kernels.batched import Batched
from derive.kernels.bind import bind
from derive.kernels.layouts import sizes_on
from derive.kernels.summed import Summed, quietly
from numeric.data import Array

Method = Callable[[Summed | Batched, starts.Given], Fit]
"""Fits all the parameters together."""


def _is_scale(spec: Spec) -> bool:
    """Whether the loss is sⁿ·f(ŷ, y) + h(s), as for a normal likelihood. Then s does not move the model."""
    loss = on_one_output(spec.loss)
    if spec.penalty or spec.outside[1:] or loss is None or solved(spec, spec.outside[0]) is None:
        return False
    s = symbol(tree.name(spec.outside[0]))
    terms = sp.Add.make_args(to_sympy(loss))
    moving = [term for term in terms if varies(term) or term.free_symbols & set(spec.symbols) - {s}]
    factors = {term.as_independent(s, as_Add=False)[1].as_base_exp() for term in moving}
    return len(factors) == 1 and factors.pop()[0] == s and all(map(varies, moving))


def _frozen(spec: Spec, values: Array) -> Spec:
    """With constants in place of the parameters outside the model."""
    fixed = ((name, constant(name, float(value))) for name, value in zip(spec.outside, values, strict=True))
    inside = spec.parameters[: -len(spec.outside)]
    return replace(spec, parameters=inside, outside=(), constants=(*spec.constants, *fixed))


def _least_squares(spec: Spec) -> Spec:
    loss = parse(LOSSES["squared"].formula).substitute({tree.YHAT: spec.model.output, tree.Y: spec.leaf("y")})
    loss = tree.call("sum", loss) if spec.model.output.axes else loss
    return replace(_frozen(spec, np.ones(len(spec.outside))), loss=loss, penalty=None, likelihood=None)


def _in_scalars(objective: Summed | Batched) -> Summed | Batched:
    """A small model such as w @ x + b, written out. Newton's method then needs no scale for the noise."""
    spec, data = objective.spec, objective.data
    if isinstance(objective, Summed) or data.y.ndim > 1 or objective.layout.size > MAX_PARAMETERS:
        return objective
    sizes = sizes_on(spec, data)
    return bind(unrolled(spec, sizes), data) if len(sizes) == 1 else objective


def _with_its_scale(objective: Summed | Batched, model: Fit, theta: Array) -> Fit | None:
    """What is known of the model's minimum holds for the whole, if the scale is at a minimum of its own."""
    cost, (k,) = objective.cost(theta), noise.places(objective)

    def scaled(factor: float) -> float:
        return objective.cost(np.r_[theta[:k], factor * theta[k]])

    if not (theta[k] > 0 and scaled(1 - 1e-6) > cost < scaled(1 + 1e-6)):
        return None
    mirrored = scaled(-1)
    if mirrored < cost:
        return None
    unique = False if mirrored == cost else model.unique
    return replace(model, objective=objective, theta=theta, cost=cost, unique=unique)


@quietly
def fit(objective: Summed | Batched, values: starts.Given, together: Method) -> Fit:
    spec, outside = objective.spec, noise.places(objective)
    inside = {k: value for k, value in values.items() if k not in outside}
    theta, is_scale = starts.from_zeros(objective, values), _is_scale(spec)
    free = outside if is_scale else [k for k in outside if k not in values]

    def after(model: Fit) -> Array:
        return noise.best_for(objective, np.r_[model.theta, theta[outside]], free)

    first = _frozen(spec, np.ones(1)) if is_scale else _least_squares(spec)
    model = together(bind(first, objective.data), inside)
    points = [after(model)]
    if noise.vanishes(objective, points[0]):
        reason = noise.NO_NOISE
        return Fit(objective, points[0], objective.cost(points[0]), "no minimum", model.method, reason=reason)
    if is_scale:
        found = _with_its_scale(objective, model, points[0])
        if found:
            return found
    elif len(values) == len(theta):
        points = [theta]
    elif objective.is_defined(points[0]):
        points.append(after(together(bind(_frozen(spec, points[0][outside]), objective.data), inside)))
    defined = [point for point in points if objective.is_defined(point)]
    start = dict(enumerate(min(defined, key=objective.cost).tolist())) if defined else values
    return replace(together(_in_scalars(objective), start), objective=objective)
