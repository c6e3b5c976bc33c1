"""Problems with arrays, and constants with no value, against costs written in plain NumPy."""

import random
from fractions import Fraction

import numpy as np
import pytest

from derive.convexity import convexity, proved_convex
from derive.formula.spec import specify
from derive.formula.unrolled import unrolled
from derive.render.text import Text

NUMPY = {name: getattr(np, name) for name in ("exp", "log", "tanh", "abs", "sum", "sqrt")}
NUMPY |= {"norm": np.linalg.norm, "max": np.maximum, "softmax": lambda z: np.exp(z) / np.exp(z).sum()}
SHAPES = {"x": "n", "y": "K", "W": "Kn", "b": "K"}
CLASSES = "-sum(y*log(yhat))"


def cost(problem, values):
    model, loss, penalty = (text.replace("^", "**") for text in problem[:3])
    names = NUMPY | values
    return eval(f"{loss} + {penalty}", names | {"yhat": eval(model, names)})


def gap(problem, example, a, b):
    ends = cost(problem, example | a) + cost(problem, example | b)
    return cost(problem, example | {name: (a[name] + b[name]) / 2 for name in a}) - ends / 2


def assert_refuted(problem, sizes=None):
    witness = convexity(specify(*problem, sizes=sizes)).witness
    found, floats = witness.as_json(), np.vectorize(lambda text: float(Fraction(text)))
    example, a, b = ({k: floats(v) for k, v in found[key].items()} for key in ("example", "a", "b"))
    assert gap(problem, example, a, b) > 0
    assert problem[3] != "class" or sorted(example["y"])[::-1][:2] == [1, 0]
    assert len(witness.chord(3)[1]) == 3
    return a


def generated(seed):
    rng = random.Random(seed)
    model = rng.choice(["W @ x + b"] * 3 + ["exp(W @ x + b)", "softmax(W @ x + b)"])
    u = rng.choice(["(yhat - y)", "yhat", "(y*yhat)", "abs(yhat)", "max(0, 1 - yhat)"])
    inner = [f"sum({u}^2)", f"norm({u})", f"log(sum(exp({u})))", f"(y @ {u})", f"sum(tanh({u}))"]
    loss = rng.choice(["{}", "{}", "({})^2", "max(1, {})", "{} - y @ yhat"]).format(rng.choice(inner))
    penalty = rng.choice(["0", "norm(W)", "sum(abs(W)) + b @ b", "sum(b)^2", "-norm(b)"])
    return model, loss, penalty, rng.choice(["real", "class"])


@pytest.mark.parametrize("seed", range(30))
def test_a_generated_cost_gets_a_verdict_that_numpy_bears_out(seed):
    problem, rng = generated(seed), np.random.default_rng(seed)
    verdict = convexity(specify(*problem)).verdict
    if verdict == "not convex":
        assert_refuted(problem)
    if verdict == "convex":
        for n, K in [(1, 1), (2, 3), (5, 4)] * 30:
            a, b, example = (
                {
                    name: rng.normal(size=[{"n": n, "K": K}[axis] for axis in SHAPES[name]]) / 2
                    for name in names
                }
                for names in ("Wb", "Wb", "xy")
            )
            if problem[3] == "class":
                example["y"] = np.eye(K)[rng.integers(K)]
            assert gap(problem, example, a, b) < 1e-9


@pytest.mark.parametrize(
    ("problem", "sizes"),
    [
        (("softmax(V @ max(0, U @ max(0, W @ x + b)))", CLASSES, "0", "class"), None),
        (("w @ tanh(W @ x)", "(yhat - y)^2", "0", "real"), {"W": 9}),
        (("U @ V @ x", "sum((yhat - y)^2)", "0", "real"), None),
        (("exp(-norm(x - mu)^2)", "(yhat - y)^2", "0", "real"), None),
    ],
)
def test_witnesses_hold_at_the_given_sizes(problem, sizes):
    a = assert_refuted(problem, sizes)
    assert all(len(a[name]) == size for name, size in (sizes or {}).items())


@pytest.mark.parametrize(
    ("problem", "unique", "exists"),
    [
        (("w @ x + b",), "a column of ones", "on every data set"),
        (("sigmoid(w @ x + b)", "cross-entropy"), "a column of ones", "separable"),
        (("softmax(W @ x + b)", "cross-entropy"), "never unique", "separable"),
        (("softmax(x @ W + b)", "cross-entropy", "norm(W)^2"), "entry of b", "every class"),
        (("softmax(W @ x)", "-log(y @ yhat)", "sum(W^2)", "class"), "at most one", "on every data set"),
        (("W @ x", "log(sum(exp(yhat))) - y @ yhat", "norm(W)", "class"), "whenever", "on every data set"),
        (("x^T A x + w @ x",), "every change of A and w", "on every data set"),
        (("W @ x + b", "norm(yhat - y)"), "Nothing is claimed", "on every data set"),
    ],
)
def test_claims(problem, unique, exists):
    found = convexity(specify(*problem))
    assert unique in Text(found.spec).sentence(found.unique[0])
    assert exists in Text(found.spec).sentence(found.exists[0])


def test_a_cost_that_may_be_undefined_is_not_proved():
    assert not proved_convex(specify("log(w @ x)", "-yhat"))


def test_a_problem_that_is_written_out_is_proved_too():
    assert proved_convex(unrolled(specify("sigmoid(w @ x + b)", "cross-entropy"), {"n": 5}))


def test_a_constant_with_no_value_is_any_positive_number():
    assert proved_convex(specify("w*x + b", "huber", "lam*w^2", constants={"lam": None, "delta": None}))
    found = convexity(specify("w*x + b", "abs(yhat - y)^p", constants={"p": None}))
    assert 0 < Fraction(found.witness.as_json()["constants"]["p"]) < 1
