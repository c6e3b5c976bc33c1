"""Right and wrong gradients, written out under seeded mixes of conventions, each get their verdict."""

import random
from functools import cache

import numpy as np
import pytest

from derive import Problem

LINKS = {"line": "{}", "logistic": "sigmoid({})", "softmax": "softmax({})"}
MODELS = {"one": "w*x + b", "two": "w1*x1 + w2*x2 + b", "vector": "w @ x + b", "matrix": "W @ x + b"}
SLIPS = {
    "sign": "wrong sign",
    "sum": "missing 1/m",
    "mean twice": "divided by m once too often",
    "intercept": "the intercept is penalised",
    "no penalty": "the penalty's derivative is missing",
    "swap": "swapped",
    "axis": "a softmax over the wrong axis",
}


@cache
def problem(model, link):
    squares = {"one": "w^2", "two": "(w1^2 + w2^2)", "vector": "sum(w^2)", "matrix": "sum(W^2)"}[model]
    loss = "squared" if link == "line" else "cross-entropy"
    return Problem(LINKS[link].format(MODELS[model]), loss, f"lam*{squares}/(2*m)", constants={"lam": 0.7})


def slopes(link, slip, X, Y, W, B, lam):
    """With X as (m, n), Y as (m, K), W as (K, n) and B as (K,)."""
    m, out = len(X), X @ W.T + B
    if link == "logistic":
        out = 1 / (1 + np.exp(-out))
    if link == "softmax":
        out = np.exp(out) / np.exp(out).sum(axis=0 if slip == "axis" else 1, keepdims=True)
    error = (out - Y) * {"sign": -1, "sum": m, "mean twice": 1 / m}.get(slip, 1) / m
    dW = error.T @ X + (slip != "no penalty") * lam * W / m
    dB = error.sum(axis=0) + (slip == "intercept") * lam * B / m
    return (dB[None], dW[0]) if slip == "swap" else (dW, dB)


def strictly(array, *shape):
    """The array as a table, if it has this shape, where None is any size."""
    assert np.ndim(array) == len(shape)
    assert all(size in (None, actual) for size, actual in zip(shape, np.shape(array), strict=True))
    return np.array(array, ndmin=2)


def written(seed, is_right):
    """A problem, the source of a function that works under one convention only, and its slip."""
    pick = random.Random(seed).choice
    model = pick(list(MODELS))
    link = "softmax" if model == "matrix" else pick(["line", "logistic"])
    packing = pick(["apart", "apart", "dictionary", "first", "last"])
    is_packed = packing in ("first", "last")
    has_ones, in_columns = is_packed and pick([True, False]), pick([True, False])
    slips = [*list(SLIPS)[:5], *["swap"] * 2 * (model == "one"), *["axis"] * 2 * (model == "matrix")]
    slip = None if is_right else pick(slips)

    x, y, w, b, theta, lam = map(pick, (
        ["X", "x_train", "features", "p"], ["y", "Y", "targets", "q"], ["w", "W", "weights"], ["b", "bias"],
        ["theta", "params"], ["lambda_", "lam", "reg", "lambd"],
    ))  # fmt: skip
    lines = [f"X_ = strictly({x}, None, None){'.T' * in_columns}"]
    if model == "one" and not has_ones and not in_columns and pick([True, False]):
        lines = [f"X_ = strictly({x}, None).T"]
    if has_ones:
        k = 0 if packing == "first" else -1
        lines += [f"assert (X_[:, {k}] == 1).all()", f"X_ = np.delete(X_, {k}, axis=1)"]
    shape = pick(["None", "1, None" if in_columns else "None, 1"])
    lines.append(f"Y_ = strictly({y}, {shape}).reshape(len(X_), 1)")
    if model == "matrix":
        one_hot = f"Y_ = strictly({y}, None, None){'.T' * in_columns}"
        lines[-1] = pick([one_hot, f"{lines[-1]}; Y_ = np.eye(3)[Y_[:, 0]]"])

    # How a table of shape (K, n) is taken, and given back.
    forms = [("strictly({}, None)", "{}[0]"), ("strictly({}, None, 1).T", "{}.T")]
    if model == "matrix":
        forms = [("strictly({}, 3, None)", "{}"), ("strictly({}, None, 3).T", "{}.T")]
    taken, given = pick(forms)
    if is_packed:
        k, parameters = 0 if packing == "first" else -1, [theta]
        lines += [f"T_ = {taken.format(theta)}", f"B_, W_ = T_[:, {k}], np.delete(T_, {k}, axis=1)"]
    else:
        parameters = [theta] if packing == "dictionary" else [w, b]
        values = [f"{theta}['{name}']" for name in (w, b)] if packing == "dictionary" else parameters
        lines += [f"W_ = {taken.format(values[0])}", f"B_ = np.ravel({values[1]})"]
    lines.append("assert W_.shape[1] == X_.shape[1]")
    lines.append(f"S_, C_ = slopes({link!r}, {slip!r}, X_, Y_, W_, B_, {lam})")
    if pick([True, False, False, False]):
        lines.append("S_, C_ = np.float32(S_), np.float32(C_)")

    if is_packed:
        lines.append(f"T_ = np.column_stack([C_, S_][::{1 if packing == 'first' else -1}])")
        results = {"grad": given.format("T_")}
    else:
        name = pick(["d{}", "dj_d{}", "grad_{}", "{}_gradient"]).format
        results = dict(pick([list, reversed])([(name(w), given.format("S_")), (name(b), "C_")]))
    lines += [*(f"{name} = {value}" for name, value in results.items()), "cost = 1.5"]
    result = pick([", ".join(results), f"dict({', '.join(f'{name}={name}' for name in results)})"])
    lines.append("return " + pick(["{}", "cost, ({})", "{}, cost"]).format(result))

    arguments = [x, y, *parameters]
    random.Random(seed).shuffle(arguments)
    arguments += [pick([lam, f"{lam}=1.0", f"*, {lam}=0"]), *pick([[], ["verbose=False", "eps=1e-8"]])]
    return problem(model, link), "\n    ".join([f"def gradient({', '.join(arguments)}):", *lines]), slip


@pytest.mark.parametrize("is_right", [True, False], ids=["right", "wrong"])
@pytest.mark.parametrize("seed", range(24))
def test_each_gets_its_verdict(seed, is_right):
    problem, source, slip = written(seed, is_right)
    namespace = {"np": np, "strictly": strictly, "slopes": slopes}
    exec(source, namespace)
    check = problem.check(namespace["gradient"])
    assert check.agrees == is_right, f"{source}\n{check}"
    if slip:
        assert SLIPS[slip] in check.diagnosis[0], f"{source}\n{check}"
