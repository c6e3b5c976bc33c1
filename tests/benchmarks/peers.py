"""What a user would write instead. Each does the same work in float64, and records the cost at every step."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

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


def softmax(xp, x, y, W, b):
    """Each of these gives the mean cost, and its slope in each parameter."""
    z = x @ W.T + b
    z = z - z.max(axis=1, keepdims=True)
    e = xp.exp(z)
    total = e.sum(axis=1, keepdims=True)
    error = (e / total - y) / len(y)
    return (xp.log(total).sum() - xp.vdot(y, z)) / len(y), [error.T @ x, error.sum(axis=0)], error


def _network(activation, slope):
    def network(xp, x, y, W1, b1, W2, b2):
        h = activation(xp, x @ W1.T + b1)
        cost, last, error = softmax(xp, h, y, W2, b2)
        back = (error @ W2) * slope(h)
        return cost, [back.T @ x, back.sum(axis=0), *last]

    return network


tanh_network = _network(lambda xp, z: xp.tanh(z), lambda h: 1 - h * h)
relu_network = _network(lambda xp, z: xp.maximum(z, 0), lambda h: h > 0)


def regression_network(xp, x, y, W, b, v, c):
    h = xp.tanh(x @ W.T + b)
    error = h @ v + c - y
    back = error[:, None] * v * (1 - h * h) / len(y)
    return error @ error / (2 * len(y)), [back.T @ x, back.sum(axis=0), error @ h / len(y), error.mean()]


def flat(arrays):
    return np.concatenate([np.ravel(array) for array in arrays])


def _array_step(xp, model, x, y, arrays, alpha):
    cost, slopes, *_ = model(xp, x, y, *arrays)
    return [array - alpha * slope for array, slope in zip(arrays, slopes, strict=True)], cost


def numpy_arrays(model, x, y, arrays, alpha, steps):
    costs = []
    for _ in range(steps):
        arrays, cost = _array_step(np, model, x, y, arrays, alpha)
        costs.append(cost)
    return flat(arrays)


def jax_arrays(model, x, y, arrays, alpha, steps):
    """What runs the compiled loop, with the data on its device already."""
    x, y, arrays = jnp.asarray(x), jnp.asarray(y), [jnp.asarray(array) for array in arrays]

    @jax.jit
    def run(x, y, arrays):
        return jax.lax.scan(lambda now, _: _array_step(jnp, model, x, y, now, alpha), arrays, length=steps)

    return lambda: flat(jax.block_until_ready(run(x, y, arrays))[0])


def optax_loop(optimiser, x, y, steps):
    """Least squares, compiled likewise."""
    x, y = jnp.asarray(x), jnp.asarray(y)

    @jax.jit
    def run(x, y):
        def step(now, _):
            theta, state = now
            total, error = squared(jnp, x, y, *theta)
            change, state = optimiser.update([error @ x / len(y), error.mean()], state)
            return (optax.apply_updates(theta, change), state), total / len(y)

        theta = [jnp.zeros(x.shape[1:]), jnp.zeros(())]
        return jax.lax.scan(step, (theta, optimiser.init(theta)), length=steps)

    return lambda: flat(jax.block_until_ready(run(x, y))[0][0])


JAX_SCRIPT = """
import json, sys
import jax, jax.numpy as jnp, numpy as np
jax.config.update("jax_enable_x64", True)
table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
x, y = table[:, :-1], np.eye(3)[table[:, -1].astype(int)]
def cost(p):
    z = jnp.tanh(x @ p["W1"].T + p["b1"]) @ p["W2"].T + p["b2"]
    return -jnp.mean(jnp.sum(y * jax.nn.log_softmax(z), axis=1))
def step(p, _):
    value, slopes = jax.value_and_grad(cost)(p)
    return jax.tree.map(lambda a, g: a - 0.5 * g, p, slopes), value
start = {name: jnp.array(value) for name, value in json.loads(sys.argv[2]).items()}
end, costs = jax.jit(lambda p: jax.lax.scan(step, p, length=int(sys.argv[3])))(start)
print(json.dumps({"parameters": {name: end[name].tolist() for name in start}}))
"""
