"""What a user would write instead. Each does the same work in float64, and records the cost at every step."""

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)


def _linear(x, w):
    return x * w if x.ndim == 1 else x @ w


def squared(xp, x, y, w, b):
    error = _linear(x, w) + b - y
    return error @ error / 2, error


def logistic(xp, x, y, w, b):
    z = _linear(x, w) + b
    e = xp.exp(-xp.abs(z))
    return (xp.maximum(z, 0) + xp.log1p(e)).sum() - y @ z, xp.where(z > 0, 1, e) / (1 + e) - y


def poisson(xp, x, y, w, b):
    z = _linear(x, w) + b
    mean = xp.exp(z)
    return mean.sum() - y @ z, mean - y


def _step(xp, loss, x, y, w, b, alpha):
    m = len(y)
    total, slope = loss(xp, x, y, w, b)
    return w - alpha * (slope @ x) / m, b - alpha * slope.sum() / m, total / m


def numpy_loop(loss, x, y, alpha, steps):
    w, b, costs = np.zeros(x.shape[1]) if x.ndim > 1 else 0.0, 0.0, []
    for _ in range(steps):
        w, b, cost = _step(np, loss, x, y, w, b, alpha)
        costs.append(cost)
    return np.r_[w, b]


def jax_loop(loss, steps):
    """The whole loop compiled as one `scan`, with the gradient written by hand."""

    @jax.jit
    def run(x, y, alpha):
        def step(state, _):
            *state, cost = _step(jnp, loss, x, y, *state, alpha)
            return state, cost

        return jax.lax.scan(step, [jnp.zeros(x.shape[1:]), jnp.zeros(())], length=steps)

    def call(x, y, alpha):
        (w, b), costs = run(x, y, alpha)
        costs.block_until_ready()
        return np.r_[np.asarray(w), float(b)]

    return call


PANDAS_SCRIPT = """
import json, sys
import pandas as pd
from sklearn.linear_model import LinearRegression
table = pd.read_csv(sys.argv[1])
if table["y"].dtype != float:
    table["y"] = table["y"].str.replace(r"[$,]", "", regex=True).astype(float)
model = LinearRegression().fit(table[["x"]], table["y"])
print(json.dumps({"parameters": {"w": model.coef_[0], "b": model.intercept_}}))
"""
