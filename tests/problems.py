"""Seeded problems in wild units, each with its answer from a solver that shares no code with the product."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares, linprog

from derive import Problem


class Case(NamedTuple):
    problem: Problem
    x: np.ndarray
    y: np.ndarray
    cost: float


def linear(n):
    return " + ".join(f"w{k}*x{k}" for k in range(1, n + 1)) + " + b"


def sizes(n):
    return " + ".join(f"abs(w{k})" for k in range(1, n + 1))


def _regression(rng, most=4):
    """Standard columns and targets, and the units that the product gets them in."""
    n, m = rng.integers(1, most + 1), rng.integers(8, 60)
    x = rng.normal(size=(m, n)) + rng.choice([0, 3, 100], n)
    if rng.random() < 0.3:
        x = x.round()  # Ties make minima that are not unique.
    y = (x - x.mean(axis=0)) @ rng.normal(size=n) + rng.standard_t(3, m) + rng.choice([0, 50])
    return x, y, 10.0 ** rng.integers(-6, 7, n), 10.0 ** rng.integers(-6, 7)


def least_sum(rows, bounds, weights):
    """min over θ of Σ weight·max(0, bound − row·θ), as a linear programme."""
    n, p = rows.shape
    free = [(None, None)] * p + [(0, None)] * n
    theta = linprog(np.r_[np.zeros(p), weights], np.c_[-rows, -np.eye(n)], -bounds, bounds=free).x[:p]
    return weights @ np.maximum(0, bounds - rows @ theta)


def lasso(seed):
    """The optimum is the best of the solutions for each pattern of signs."""
    rng = np.random.default_rng(seed)
    x, y, units, unit = _regression(rng)
    (m, n), lam = x.shape, rng.choice([0.001, 1, 100])
    centred, aim, prices = x - x.mean(axis=0), y - y.mean(), lam / units / unit
    costs = []
    for signs in map(np.array, product((-1, 0, 1), repeat=n)):
        used = centred[:, signs != 0]
        w = np.linalg.pinv(used.T @ used / m) @ (used.T @ aim / m - (prices * signs)[signs != 0])
        costs.append(np.mean((used @ w - aim) ** 2) / 2 + prices[signs != 0] @ np.abs(w))
    return Case(Problem(linear(n), penalty=f"{lam}*({sizes(n)})"), x * units, y * unit, min(costs) * unit**2)


def quantile(seed):
    rng = np.random.default_rng(seed)
    x, y, units, unit = _regression(rng)
    (m, n), tau = x.shape, rng.choice([0.1, 0.5, 0.75])
    rows = np.c_[x - x.mean(axis=0), np.ones(m)]
    cost = least_sum(np.r_[rows, -rows], np.r_[y, -y], np.repeat([tau, 1 - tau], m) / m)
    return Case(Problem(linear(n), "quantile", constants={"tau": tau}), x * units, y * unit, cost * unit)


def hinge(seed):
    rng = np.random.default_rng(seed)
    x, y, units, _ = _regression(rng)
    (m, n), signs = x.shape, np.where(y > np.median(y), 1, -1)
    rows = np.c_[x - x.mean(axis=0), np.ones(m)] * signs[:, None]
    return Case(Problem(linear(n), "hinge"), x * units, signs, least_sum(rows, np.ones(m), np.ones(m) / m))


def _between(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


CURVES = {
    "a*exp(-k*x) + c": lambda r, X, Y: {"a": Y, "k": _between(r, 1, 8) / X, "c": Y * r.normal()},
    "a*(1 - exp(-x/t))": lambda r, X, Y: {"a": Y, "t": X / _between(r, 1, 8)},
    "v*x/(k + x)": lambda r, X, Y: {"v": Y, "k": X * _between(r, 0.03, 0.7)},
    "a*x^k": lambda r, X, Y: {"a": Y / X ** (k := _between(r, 0.3, 3)), "k": k},
    "v*x^n/(K^n + x^n)": lambda r, X, Y: {"v": Y, "n": _between(r, 1, 5), "K": X * r.uniform(0.15, 0.5)},
    "a*(1 - exp(-(x/s)^k))": lambda r, X, Y: {"a": Y, "s": X * r.uniform(0.2, 0.5), "k": _between(r, 0.8, 4)},
    "L/(1 + exp(-k*(x - c)))": lambda r, X, Y: {
        "L": Y,
        "k": _between(r, 6, 20) / X,
        "c": X * r.uniform(0.3, 0.7),
    },
    "a*exp(-(x - mu)^2/(2*s^2)) + c": lambda r, X, Y: {
        "a": Y * r.choice([-1, 1]),
        "mu": X * r.uniform(0.2, 0.8),
        "s": X * _between(r, 0.04, 0.2),
        "c": 5 * Y * r.normal(),
    },
    "a*sin(w*x + p) + c": lambda r, X, Y: {
        "a": Y,
        "w": _between(r, 5, 50) / X,
        "p": r.normal(),
        "c": Y * r.normal(),
    },
    "a*cos(2*pi*(x - p)/P) + c": lambda r, X, Y: {
        "a": Y,
        "p": X * r.random(),
        "P": X / _between(r, 1, 8),
        "c": Y,
    },
}


def curve(model, seed):
    """Made-up data from x = 0 up. The answer is where SciPy goes from the parameters that made it."""
    rng = np.random.default_rng(seed)
    span, height = 10.0 ** rng.uniform(-6, 6, 2)
    truth, m = CURVES[model](rng, span, height), rng.integers(25, 70)
    x = span * (np.linspace(0, 1, m) if seed % 2 else np.r_[0, rng.random(m - 1)])
    names = {name: getattr(np, name) for name in ("exp", "sin", "cos", "pi")}

    def predict(shares):
        values = {name: value * share for (name, value), share in zip(truth.items(), shares, strict=True)}
        return eval(model.replace("^", "**"), names | values | {"x": x})

    y = predict(np.ones(len(truth))) + 0.02 * height * rng.normal(size=m)
    best = least_squares(lambda shares: (predict(shares) - y) / height, np.ones(len(truth)), xtol=1e-14)
    return Case(Problem(model), x, y, best.cost * height**2 / m)
