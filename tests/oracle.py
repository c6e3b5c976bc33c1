"""Independent answers: Python's own parser and mpmath, sharing no code with the product."""

import json
import os
import random
from pathlib import Path

import mpmath as mp
import pytest

NAMES = {
    name: getattr(mp, name)
    for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "cosh", "atan", "erf", "pi", "tan", "asin")
}
NAMES |= {
    "sigmoid": lambda u: 1 / (1 + mp.exp(-u)),
    "softplus": lambda u: mp.log1p(mp.exp(u)),
    "relu": lambda u: max(u, 0 * u),
    **{name: getattr(mp, name) for name in ("acos", "sinh", "asinh", "acosh", "atanh", "log10")},
    "log2": lambda u: mp.log(u, 2),
    "where": lambda condition, a, b: a if condition else b,
}
LOSSES = {
    "squared": "(yhat - y)**2/2",
    "absolute": "abs(y - yhat)",
    "huber": "where(abs(yhat - y) < 1, (yhat - y)**2/2, abs(yhat - y) - 0.5)",
    "quantile": "abs(y - yhat)/2",
    "logcosh": "log(cosh(yhat - y))",
    "cross-entropy": "-log(where(y == 1, yhat, 1 - yhat))",
    "hinge": "relu(1 - y*yhat)",
    "poisson": "yhat - y*log(yhat)",
}


def evaluate(formula, **values):
    return eval(formula.replace("^", "**"), NAMES | {name: mp.mpf(value) for name, value in values.items()})


def loss_of(model, loss, **values):
    return evaluate(LOSSES.get(loss, loss), yhat=evaluate(model, **values), **values)


def cost_of(model, loss, x, y, penalty=None, **parameters):
    losses = [loss_of(model, loss, x=a, y=b, **parameters) for a, b in zip(x, y, strict=True)]
    return mp.fsum(losses) / len(y) + evaluate(penalty or "0", m=len(y), **parameters)


def slope(function, point, name, digits=80):
    """A central difference, at a precision that makes it exact to 20 digits."""
    with mp.workdps(digits):
        h = mp.mpf(10) ** -25
        up, down = (function(**(point | {name: mp.mpf(point[name]) + step})) for step in (h, -h))
        return float((up - down) / (2 * h))


def random_problem(seed):
    """A model in w, b and x, a loss and perhaps a penalty, defined everywhere."""
    rng = random.Random(seed)
    outer = [
        "sin({})",
        "cos({})",
        "tanh({})",
        "atan({})",
        "erf({})",
        "sigmoid({})",
        "softplus({})",
        "({})^2",
        "-({})",
    ]
    outer += [
        "exp(-({})^2)",
        "log(1 + ({})^2)",
        "sqrt(2 + ({})^2)",
        "log(cosh({}))",
        "abs({})",
        "relu({})",
        "({})/3",
    ]
    joins = [
        "{} + {}",
        "{} - ({})",
        "({})*({})",
        "({})/(1 + ({})^2)",
        "max({}, {})",
        "min({}, {})",
        "(2 + sin({}))^tanh({})",
    ]
    joins += ["where({0} >= 0.25, {1}, {0})"]

    def grow(leaves, depth):
        if len(leaves) > 1:
            cut = rng.randrange(1, len(leaves))
            return rng.choice(joins).format(grow(leaves[:cut], depth - 1), grow(leaves[cut:], depth - 1))
        return (
            rng.choice(outer).format(grow(leaves, depth - 1))
            if depth > 0 and rng.random() < 0.7
            else leaves[0]
        )

    model = grow(rng.choice([["w*x + b"], ["w*x", "b"], ["w", "x", "b"], ["w*x + b", "b*x"]]), 2)
    loss = rng.choice(
        ["squared", "huber", "logcosh", "absolute", grow(["yhat - y"], 2), grow(["yhat", "y"], 2)]
    )
    return model, loss, rng.choice([None, None, "w^2/(2*m)", "0.25*abs(w)", grow(["w", "b"], 2)])


def reference(folder):
    """The outside cases in a folder, as pytest parameters. Without them, one skip."""
    root = Path(os.environ.get("DERIVE_REFERENCE", "")) / folder
    if "DERIVE_REFERENCE" not in os.environ:
        return [pytest.param(None, marks=pytest.mark.skip(reason="DERIVE_REFERENCE is not set"))]
    cases = json.loads((root / "cases.json").read_text(encoding="utf-8"))
    return [
        pytest.param(case | {"file": root / case["file"]}, id=case.get("name", case["file"]))
        for case in cases
    ]
