"""What the first weeks of a course derive: each exercise as it is typed, and the lines that it must reach."""

import json
from contextlib import suppress

import pytest

from derive import InputError, Problem
from derive.calculus.rules import MEANINGS
from derive.formula.updates import UPDATES, update_rule
from derive.parts import PARTS
from derive.parts.payload import payload
from tests.site.test_latex import assert_compiles
from tests.site.tools import require

LINE, THETA = {"model": "f_{w,b}(x) = wx + b"}, {"model": r"\theta^T x"}
RIDGE = THETA | {"penalty": "λ*norm(theta)^2/(2*m)", "constants": {"λ": None}}
LOGISTIC = {"model": "σ(w^T x + b)", "loss": "cross-entropy"}
SOFTMAX = {"model": "softmax(W @ x + b)", "loss": "cross-entropy"}
NETWORK = SOFTMAX | {"model": "z1 = W1 @ x + b1; h = tanh(z1); z2 = W2 @ h + b2; yhat = softmax(z2)"}
LASSO = {"model": "w @ x + b", "penalty": "λ*sum(abs(w))", "constants": {"λ": None}}

EXERCISES = [
    (LINE, "gradient", ["∂J/∂w = (1/m) Σ (wx + b − y) x"]),
    (LINE, "hessian", ["= ∂/∂w ((1/m) Σ (wx + b − y) x) from above", "H = [(1/m) Σ (x)², (1/m) Σ x;"]),
    (LINE, "proof", ["v₁²H₁₁ + 2v₁v₂H₁₂ + v₂²H₂₂", "(1/m) Σ (v₁x + v₂)² square", "Σ (x − mean(x))² square"]),
    (LINE, "closed-form", ["b = mean(y) − w mean(x)", "Σ (x − mean(x)) (y − mean(y))/(Σ (x − mean(x))²)"]),
    (THETA, "gradient", ["(1/m) Σ (θᵀx − y) xⱼ", "∇J = (1/m) Σ (θᵀx − y) x"]),
    (THETA, "matrix-form", ["∇J = (1/m) Xᵀ(Xθ − y)", "H = (1/m) XᵀX"]),
    (THETA, "closed-form", ["XᵀXθ = Xᵀy"]),
    (THETA, "proof", ["(1/m) ‖Xv‖²", "exactly when the columns of X", "linearly independent"]),
    (RIDGE, "closed-form", ["θ = (XᵀX + λI)⁻¹Xᵀy"]),
    (LASSO, "gradient", ["+ λ sign(w)"]),
    ({"cost": "1/(1 + exp(-z))"}, "gradient", ["quotient", "∂J/∂z = σ(z) (1 − σ(z))"]),
    (LOGISTIC, "gradient", ["−y (1 − ŷ) + (1 − y) ŷ cancel", "= ŷ − y collect"]),
    (LOGISTIC, "hessian", ["H = [(1/m) Σ ŷ (1 − ŷ) xxᵀ, (1/m) Σ ŷ (1 − ŷ) x;"]),
    (LOGISTIC, "matrix-form", ["H = [(1/m) XᵀDX, (1/m) XᵀD𝟏;"]),
    ({"model": "exp(w @ x + b)", "loss": "poisson"}, "gradient", ["∇_w J = (1/m) Σ (ŷ − y) x"]),
    ({"model": "w @ x + b", "loss": "hinge"}, "gradient", ["Σ {−yx if yŷ < 1; 0 otherwise}"]),
    ({"model": "w @ x + b", "loss": "max(0, -y*yhat)"}, "gradient", ["Σ {−yx if yŷ < 0; 0 otherwise}"]),
    (SOFTMAX, "gradient", ["ŷₖ (δₖⱼ − ŷⱼ)", "one-hot", "∂L/∂z = ŷ − y", "∇_W J = (1/m) Σ (ŷ − y) xᵀ"]),
    (SOFTMAX, "proof", ["vᵀ(diag(ŷ) − ŷŷᵀ) v", "Σⱼ ŷⱼ (vⱼ − v̄)²", "never unique"]),
    ({"model": "W @ x + b"}, "gradient", ["∇_W J = (1/m) Σ (ŷ − y) xᵀ"]),
    (NETWORK, "gradient", ["∂L/∂z₂ = ŷ − y", "∂L/∂z₁ = (W₂ᵀ ∂L/∂z₂) ⊙ (1 − h²)", "Σ (∂L/∂z₁) xᵀ"]),
    (NETWORK, "proof", ["Not convex", "Take the sizes n = 2"]),
    ({"likelihood": "normal"}, "likelihood", ["log of a product", "this is the squared loss"]),
    ({"likelihood": "normal", "parameters": ["sigma"]}, "likelihood", ["σ² = (1/m) Σ (ŷ − y)²"]),
    ({"model": "σ(wx + b)", "likelihood": "bernoulli"}, "likelihood", ["−y log(ŷ) − (1 − y) log(1 − ŷ)"]),
    ({"likelihood": "laplace"}, "likelihood", ["this is the absolute loss"]),
    ({"model": "exp(wx + b)", "likelihood": "poisson"}, "likelihood", ["J(w, b) = (1/m) Σ (ŷ − y log(ŷ))"]),
    ({"model": SOFTMAX["model"], "likelihood": "categorical"}, "likelihood", ["−Σⱼ yⱼ log(ŷⱼ)"]),
    ({"model": "a*exp(-(x - mu)^2/(2*s^2))"}, "gradient", ["∂J/∂s = (1/m) Σ (ŷ − y) ŷ (x − μ)²/s³"]),
    ({"cost": "0.1*x1^2 + 2*x2^2"}, "step-bound", ["0 < α < 0.5"]),
]
RULES = [
    ("momentum", "step-bound", ["[1 − αλ, −αβ; λ, β]", "2 (1 + β)/λ_max", "(sqrt(κ) − 1)/(sqrt(κ) + 1)"]),
    ("nesterov", "step-bound", ["0 < α < 2 (1 + β)/((1 + 2β)·λ_max)"]),
    ("newton", "update", ["one step with α = 1 lands on the minimum"]),
]


def on_one_line(shown):
    """Without the marks of an example, which courses often leave out."""
    return " ".join(shown.replace("⁽ⁱ⁾", "").split())


@pytest.mark.parametrize(("typed", "part", "lines"), EXERCISES)
def test_an_exercise_reaches_its_lines(typed, part, lines):
    problem = Problem(**typed)
    shown = on_one_line(problem.show(part=part))
    assert [line for line in lines if line not in shown] == []
    chains = json.loads(json.dumps(payload(problem.spec, [part], "full", update_rule())))["steps"].values()
    assert all(step["rule"] in MEANINGS and step["checked"] != "numerically" for c in chains for step in c)


@pytest.mark.parametrize(("rule", "part", "lines"), RULES)
def test_a_rule_reaches_its_lines(rule, part, lines):
    shown = on_one_line(Problem().show(part=part, update=rule))
    assert [line for line in lines if line not in shown] == []


def test_the_line_in_brief():
    steps = payload(Problem(**LINE).spec, None, "brief", update_rule())["steps"]
    assert [len(steps[name]) for name in "wb"] == [4, 4]


def test_newton_takes_one_step_on_a_quadratic_and_a_handful_on_logistic_regression():
    line, logistic = Problem(), Problem("sigmoid(w*x + b)", "cross-entropy")
    runs = [problem.descend(problem.read(), update="newton") for problem in (line, logistic)]
    assert [run.status for run in runs] == ["converged", "converged"]
    assert runs[0].steps == 1 and runs[1].steps <= 8


def test_every_part_of_every_exercise_compiles(tmp_path):
    require("pdflatex")
    documents, reached = [], set()
    for typed in {repr(typed): typed for typed, *_ in EXERCISES}.values():
        problem = Problem(**typed)
        for part in PARTS:
            with suppress(InputError):  # It does not apply.
                documents.append(problem.show("latex", part=part))
                reached.add(part)
    documents += [Problem().show("latex", part="update", update=rule) for rule in UPDATES]
    documents += [Problem().show("latex", part=part, update=rule, detail="brief") for rule, part, _ in RULES]
    assert reached == set(PARTS)
    assert_compiles(documents, tmp_path)
