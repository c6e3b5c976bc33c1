"""How update rules are read and shown."""

import re

import pytest

from derive import Problem
from derive.calculus.newton_step import landing
from derive.formula import tree
from derive.formula.printing import formula_text
from derive.formula.updates import update_rule
from numeric.errors import CheckError, InputError

PLAIN, MOMENTUM = "theta = theta - alpha*g", "v = beta*v + g; theta = theta - alpha*v"
NEWTON = "theta = theta - alpha*solve(H, g)"


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("θ ← θ − α∇J", PLAIN),
        ("θ := θ - αg", PLAIN),
        ("theta <- theta - alpha * dJ/dtheta", PLAIN),
        ("theta -= alpha*g", PLAIN),
        ("θₜ₊₁ = θₜ − α∇f(θₜ)", PLAIN),
        (r"$\theta \leftarrow \theta - \alpha \nabla_\theta J(\theta)$", PLAIN),
        (r"\theta_{t+1} = \theta_t - \alpha \nabla_{\theta} J(\theta_t)", PLAIN),
        (r"\theta_{k} \gets \theta_{k-1} - \alpha \frac{\partial J}{\partial \theta}", PLAIN),
        ("Momentum", MOMENTUM),
        ("v ← βv + ∇J(θ), θ ← θ − αv", MOMENTUM),
        ("v = beta*v + g\ntheta -= alpha*v\n", MOMENTUM),
        (r"v_t &= \beta v_{t-1} + g_t \\ \theta_{t+1} &= \theta_t - \alpha v_t", MOMENTUM),
        ("θ ← θ − α H⁻¹g", NEWTON),
        (r"\theta = \theta - \alpha H^{-1} \nabla J", NEWTON),
        ("theta = theta - alpha*np.linalg.inv(H) @ g", NEWTON),
        ("theta -= alpha*np.linalg.solve(H, g)", NEWTON),
        ("θ ← θ − α(g + λθ)", "theta = theta - alpha*(g + lambda*theta)"),
        (
            r"\alpha_t = \frac{\alpha}{\sqrt{t}}; \theta = \theta - \alpha_t g",
            "alpha_t = alpha/sqrt(t); theta = theta - alpha_t*g",
        ),
        ("s += g ⊙ g; θ -= x*g/s + m", "s = s + g*g; theta = theta - (x*g/s + m)"),
        (
            r"\hat{m}_t = g_t/(1 - \beta_1^t); \theta_t = \theta_{t-1} - \hat{m}_t",
            "mhat = g/(1 - beta1^t); theta = theta - mhat",
        ),
    ],
)
def test_a_rule_is_read_as_people_write_it(typed, read):
    assert "; ".join(f"{n.text} = {formula_text(f)}" for n, f in update_rule(typed).lines) == read


@pytest.mark.parametrize(
    ("typed", "place", "problem"),
    [
        ("w = w - alpha*g", 1, "no line gives theta"),
        ("theta - alpha*g", 1, "one name its new value"),
        ("g = 2*g; theta = theta - g", 1, "g is the gradient"),
        ("theta = theta - g/t; t = t + 1", 22, "cannot be assigned"),
        ("theta = theta - g/H", 19, "H is a matrix"),
        ("theta = theta - solve(H + 1, g)", 23, "H is a matrix"),
        ("theta = theta - solve(g, H)", 23, "a matrix and a vector"),
        ("theta = theta - rate*g", 17, "rate has no value"),
        ("theta = theta - alpha*grad", 1, "never uses the gradient"),
        ("v = 0; v = 0.9*v + g; theta = theta - v", 1, "starts at 0 by itself"),
        ("alpha = 0.9*alpha; theta = theta - alpha*g", 13, "would start at 0"),
        ("θ = θ − ∇J(θ − v); v = g", 10, "known only at theta"),
        ("θ = θ/2; θ = θ − ∇J(θ)", 18, "one gradient"),
        ("θ_{t+1} = θ_t − g + (θ_t − θ_{t-1})/2", 28, "only the latest value of theta"),
        ("v_{t+1} = v_t + g; θ_{t+1} = θ_t − v_t", 36, "only the latest value of v"),
    ],
)
def test_a_mistake_is_pointed_at(typed, place, problem):
    with pytest.raises(InputError, match=f"(?s)at character {place}: .*{problem}"):
        update_rule(typed).numbers()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("momentun",), "Did you mean momentum?"),
        (("sgd",), "gd with `batch_size=`"),
        (("adam", {"beta": 0.5}), "no hyperparameter beta. Did you mean beta"),
        (("adam", {"eps": "small"}), "eps must be a number"),
        (("adam", {"alpha": 0.1}, 0.2), "alpha is given twice"),
        (("theta = theta - g/t", None, 0.2), "no hyperparameter alpha"),
        (("theta = theta - g*log(0)",), "undefined"),
    ],
)
def test_other_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=re.escape(message)):
        update_rule(*arguments)


def test_hyperparameters_take_any_spelling():
    given = {"β₁": "4/5", "beta_2": 0.9, "epsilon": 0, "α": 0.5}
    assert update_rule("adam", given, 0.5).numbers() == {"beta1": 0.8, "beta2": 0.9, "eps": 0, "alpha": 0.5}


def shown(problem, rule):
    return " ".join(problem.show(part="update", update=rule).split())


def test_the_rule_is_shown_with_its_start_its_values_and_the_gradient():
    text = shown(Problem(), "momentum")
    assert "v ← βv + g θ ← θ − αv Before the first step, v is 0. Here β = 0.9." in text
    assert "∂J/∂b = (1/m) Σ (wx⁽ⁱ⁾ + b − y⁽ⁱ⁾)" in text
    assert "u ← γu + g θ ← θ − ηu" in shown(Problem("alpha + beta*x + v*x^2"), "momentum")


def test_one_newton_step_is_shown_to_land_on_the_minimum_of_a_quadratic():
    for problem in (Problem(), Problem("W @ x + b")):
        assert "= θ − (θ − θ_min) cancel = θ_min collect ✓ 4 of 4 steps proved" in shown(problem, "newton")
    assert "θ_min" not in shown(Problem("sigmoid(w*x + b)", loss="cross-entropy"), "newton")
    assert "θ_min" not in shown(Problem(), "theta = theta - alpha*solve(H, g)/2")


def test_the_check_of_newtons_step_can_fail():
    _, chain = landing(Problem().spec, update_rule("newton"), {})
    with pytest.raises(CheckError):
        chain.verifier.check(chain.start, tree.name("theta"), "cancel")
