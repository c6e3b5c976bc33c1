"""Formulas as people write them, each beside its plain spelling."""

import math

import pytest

from derive import InputError, Problem
from derive.formula.spec import specify

SAME = {
    "w*x + b": [
        "y = wx + b",
        "f_{w,b}(x) = w x + b",
        "f(x, w, b) = w·X + b",
        r"$\hat{y}^{(i)} = wx^{(i)} + b$",
    ],
    "a*x^2 + b*x + c": ["ax^2 + bx + c", "ax² + bx⁽ⁱ⁾ + c", "a*x^(2) + b*x^(i) + c"],
    "w1*x1 + w2*x2": ["w1x1 + w2x2", "w₁x₁ + w₂X_2", "w^{[1]} x_1 + w^{(2)} x_{2}"],
    "a*exp(-k*x)": ["a exp(-kx)", r"a\,e^{-kx}", "a*np.exp(-k*x)", r"a \exp\left[-k \cdot x\right]"],
    "a*log(x)/b": ["a*ln(x)/b", r"\frac{a \ln x}{b}", "a math.log(x)/b"],
    "where(x > 0, a*x, abs(x))": [r"\begin{cases} ax & x > 0 \\ |x| & \text{otherwise} \end{cases}"],
    "sigmoid(w @ x + b)": ["σ(wᵀx + b)", r"\sigma(\mathbf{w}^\top \mathbf{x} + b)"],
    "softmax(W @ x + b)": ["softmax(Wx + b)", r"\operatorname{softmax}(\mathbf{W}\mathbf{x} + \mathbf{b})"],
    "v @ x": [
        *("v^T*x", "v**T*x", "v ^ T x", "v^Tx", "v^{T}*x", "v^(T)*x", "v^⊤*x", "v.T @ x", "np.dot(v, x)"),
        *(r"v^\top x", r"v^{\mathsf{T}}x", r"\vec{v} \cdot \vec{x}"),
    ],
}


@pytest.mark.parametrize(("plain", "typed"), [(plain, typed) for plain in SAME for typed in SAME[plain]])
def test_one_reading_is_accepted(plain, typed):
    assert specify(typed).model == specify(plain).model


@pytest.mark.parametrize(
    ("message", "models"),
    [
        (
            "two readings",
            ["g(w*x + b)", "a + 1/2x", "a^b c + x", "Ae^{-kx}", "a*ln x", "W^(2) @ x", "sum(wx)"],
        ),
        ("transpose", ["a*x^T", "a*x + 2^T", "a*e^T*x"]),
        ("both as a function", ["norm*norm(x)", "σ(x/σ)"]),
        ("left side", ["log(y) = ax", "logit(p) = ax", "y^2 = ax"]),
    ],
)
def test_the_rest_is_refused(message, models):
    for model in models:
        with pytest.raises(InputError, match=message):
            specify(model)


@pytest.mark.parametrize(
    ("arguments", "inputs"),
    [
        ({"model": "v(S) = a*S/(b + S)"}, ("S",)),
        ({"model": "a*t + b*u", "inputs": ["u", "t"]}, ("u", "t")),
        ({"model": "a*exp(-bt)", "columns": ["t", "y"]}, ("t",)),
        ({"model": "ax + b", "loss": "((yhat - y)/err)^2", "columns": ["b", "err"]}, ("x", "err")),
        ({"model": "f(u) = a @ u + b"}, ("u",)),
    ],
)
def test_inputs_may_be_named(arguments, inputs):
    spec = specify(**arguments)
    assert (spec.inputs, spec.parameters) == (inputs, ("a", "b"))


@pytest.mark.parametrize(
    "name", ["tan", "asin", "acos", "sinh", "asinh", "acosh", "atanh", "log2", "log10", "log1p", "expm1"]
)
def test_a_function_has_its_value_and_its_slope(name):
    function, w, h = getattr(math, name), 1.5 if name == "acosh" else 0.5, 1e-6
    objective = Problem(f"{name}(w*x)", "yhat - y").objective([1.0], [0.0])
    assert objective.cost([w]) == pytest.approx(function(w))
    assert objective.evaluate([w])[1][0] == pytest.approx((function(w + h) - function(w - h)) / (2 * h))


@pytest.mark.parametrize("name", ["tan", "asin", "acos", "sinh", "log2"])
def test_the_prover_can_use_a_function(name):
    assert Problem(f"{name}(w*x + b)").convexity().verdict == "not convex"


def test_a_curve_with_poles_is_not_proved_convex():
    assert Problem("c", "tan(yhat - y)^2").convexity().verdict != "convex"


def test_on_a_vector_bce_is_binary_and_log_loss_categorical():
    assert [specify("sigmoid(W @ x)", loss).target for loss in ("bce", "log-loss")] == ["binary", "class"]
