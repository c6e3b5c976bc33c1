"""What is derived is what runs: in the kernels, in the script and in the JavaScript."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sympy as sp

import derive
from derive import InputError, Problem
from derive.calculus import rules
from derive.calculus.sampling import Sampler
from derive.calculus.verify import Verifier
from derive.formula import tree
from derive.formula.parser import parse
from derive.formula.program import Program
from derive.formula.special import Softplus
from derive.kernels import hoisting, stable
from derive.render.javascript import javascript
from numeric.errors import CheckError

X, Y, W = 0.7, 1.0, 0.4
SPECIAL = Path(derive.__file__).parent / "site" / "assets" / "playground" / "special.js"


def in_kernel(problem):
    objective = problem.objective([X], [Y])
    cost, gradient = objective.evaluate([W])
    return [cost, gradient[0], objective.hessian([W])[0, 0]]


def script_of(problem):
    names = {}
    exec(problem.show("python"), names)
    return names


def in_script(problem):
    script, data = script_of(problem), (np.array([X]), np.array([Y]), W)
    return [script["cost"](*data), script["gradient"](*data)]


def in_javascript(problem):
    if not shutil.which("node") and not os.environ.get("DERIVE_REQUIRE_BROWSER"):
        pytest.skip("there is no node")
    source = f"""{SPECIAL.read_text(encoding="utf-8")}
        const {{ loss }} = ({javascript(problem.spec)})(special);
        console.log(JSON.stringify(loss.map((order) => order({W}, {X}, {Y})[0])));"""
    done = subprocess.run(
        ["node", "--input-type=module"], input=source, capture_output=True, encoding="utf-8", check=True
    )
    return json.loads(done.stdout)


@pytest.fixture
def unchecked(monkeypatch):
    monkeypatch.setattr(Verifier, "equal", lambda *args: "proved")
    monkeypatch.setattr(Sampler, "agree", lambda *args: True)


def double_the_rule_of(function, monkeypatch):
    right = rules.RULES["call"]

    def wrong(u, v, board):
        rule, result = right(u, v, board)
        return rule, tree.mul(tree.number(2), result) if u.text == function else result

    monkeypatch.setitem(rules.RULES, "call", wrong)


def sine():
    """The loss is sin(wx). Its slope needs the rule for sin, and only its curvature the rule for cos."""
    return Problem("w*x", "sin(yhat)")


SINE = np.array([np.sin(W * X), X * np.cos(W * X), -(X**2) * np.sin(W * X)])


def test_with_the_right_rules_all_three_are_right():
    assert in_kernel(sine()) == pytest.approx(SINE)
    assert in_script(sine()) == pytest.approx(SINE[:2])
    assert in_javascript(sine()) == pytest.approx(SINE)


def test_unchecked_a_wrong_rule_reaches_all_three(unchecked, monkeypatch):
    double_the_rule_of("sin", monkeypatch)
    wrong = SINE * [1, 2, 2]
    assert in_kernel(sine()) == pytest.approx(wrong)
    assert in_script(sine()) == pytest.approx(wrong[:2])
    assert in_javascript(sine()) == pytest.approx(wrong)


@pytest.mark.parametrize("run", [in_kernel, in_script, in_javascript, Problem.show])
def test_a_wrong_rule_stops_each(run, monkeypatch):
    double_the_rule_of("sin", monkeypatch)
    with pytest.raises(CheckError, match="the step"):
        run(sine())


def shown_hessian(problem):
    at = {"w": W, "m": 1}
    entry = problem.hessian[0, 0]
    entry = entry.xreplace({s: at[s.name] for s in entry.free_symbols if str(s) in at}).doit()
    return float(entry.xreplace(dict.fromkeys(entry.atoms(sp.Indexed), X)))


def test_unchecked_a_wrong_second_derivative_reaches_all_that_have_one(unchecked, monkeypatch):
    double_the_rule_of("cos", monkeypatch)
    wrong = SINE * [1, 1, 2]
    assert in_kernel(sine()) == pytest.approx(wrong)
    assert in_javascript(sine()) == pytest.approx(wrong)
    assert shown_hessian(sine()) == pytest.approx(wrong[2])


@pytest.mark.parametrize("run", [in_kernel, in_javascript, shown_hessian])
def test_a_wrong_second_derivative_stops_each(run, monkeypatch):
    double_the_rule_of("cos", monkeypatch)
    with pytest.raises(CheckError, match="the step"):
        run(sine())


def double_each_softplus(monkeypatch):
    right = stable._stable_log
    monkeypatch.setattr(
        stable, "_stable_log", lambda u: right(u).replace(Softplus, lambda z: 2 * Softplus(z))
    )


def logistic():
    return Problem("sigmoid(w*x)", "cross-entropy")


def test_unchecked_a_wrong_rewrite_reaches_all_three(unchecked, monkeypatch):
    double_each_softplus(monkeypatch)
    wrong = 2 * np.log(1 + np.exp(-W * X))
    assert [run(logistic())[0] for run in (in_kernel, in_script, in_javascript)] == pytest.approx([wrong] * 3)


@pytest.mark.parametrize("run", [in_kernel, in_script, in_javascript])
def test_a_wrong_rewrite_stops_each(run, monkeypatch):
    double_each_softplus(monkeypatch)
    with pytest.raises(CheckError, match="rewrite"):
        run(logistic())


def test_wrong_hoisting_is_caught(monkeypatch):
    right = hoisting.Hoister._hoist
    monkeypatch.setattr(
        hoisting.Hoister, "_hoist", lambda self, e: right(self, e) * (2 if e.is_Symbol else 1)
    )
    with pytest.raises(CheckError, match="rewrite"):
        in_kernel(Problem("w*x", "exp(yhat*y)"))


def total(text):
    return tree.total(parse(text))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (tree.mul(total("x"), total("y")), tree.mul(total("x*y"), total("1"))),
        (tree.mul(total("x"), total("x")), tree.mul(parse("m"), total("x^2"))),
        (tree.div(total("x*y"), total("x")), tree.div(total("y"), parse("m"))),
        (tree.call("exp", tree.div(total("x"), parse("m"))), tree.div(total("exp(x)"), parse("m"))),
    ],
)
def test_a_sum_is_not_a_factor(left, right):
    with pytest.raises(CheckError):
        Verifier(Program({})).check(left, right, "simplify")


def test_a_true_identity_in_products_of_sums_is_proved():
    left = tree.mul(total("x + w"), total("y"))
    right = tree.add(tree.mul(total("x"), total("y")), tree.mul(parse("m"), total("w*y")))
    assert Verifier(Program({})).check(left, right, "simplify") == "proved"


@pytest.mark.parametrize(
    "model", ["sigmoid(w*x + b)", "z = w*x + b; yhat = sigmoid(z)", "z = w*x + b\n1/(1 + exp(-z))"]
)
def test_the_logistic_script_reads_like_the_board_and_stays_finite(model):
    problem = Problem(model, "cross-entropy")
    assert "    z = w * x + b\n    yhat = sigmoid(z)\n    dL_dz = yhat - y\n" in problem.show("python")
    script, x, y = script_of(problem), np.array([1.0, 1, -1, -1]), np.array([0.0, 1, 0, 1])
    assert script["cost"](x, y, 800, 0) == pytest.approx(400)
    assert script["gradient"](x, y, 800, 0) == pytest.approx((0.5, 0))


@pytest.mark.parametrize(
    ("program", "loss", "formula", "plain_loss"),
    [
        ("z = w*x + b; yhat = sigmoid(z)", "squared", "sigmoid(w*x + b)", "squared"),
        ("u = x - c; g = exp(-u^2/s); a*g", "huber", "a*exp(-(x - c)^2/s)", "huber"),
        ("t = x^2; line = a*t + b; yhat = line", "squared", "a*x^2 + b", "squared"),
        ("h = tanh(w*x); h*h + b*h", "squared", "tanh(w*x)^2 + b*tanh(w*x)", "squared"),
        ("z = w*x + b; a = sigmoid(z)", "(a - y)^2", "sigmoid(w*x + b)", "(yhat - y)^2"),
        ("z = w*x + b; exp(z)", "yhat - y*z", "exp(w*x + b)", "yhat - y*log(yhat)"),
    ],
)
def test_a_program_means_its_formula_written_out(program, loss, formula, plain_loss):
    named, plain = Problem(program, loss), Problem(formula, plain_loss)
    point = dict(zip(sorted(named.parameters), [0.3, 0.8, 1.4], strict=False))
    x, y = [0.5, 1, 2, 3], [1, 0.4, 2, 1.5]
    order = [plain.parameters.index(name) for name in named.parameters]
    ours, theirs = named.objective(x, y), plain.objective(x, y)
    at, their_at = ([point[name] for name in problem.parameters] for problem in (named, plain))
    assert ours.evaluate(at)[0] == pytest.approx(theirs.evaluate(their_at)[0])
    assert ours.evaluate(at)[1] == pytest.approx(theirs.evaluate(their_at)[1][order])
    assert ours.hessian(at) == pytest.approx(theirs.hessian(their_at)[np.ix_(order, order)])
    assert named.check().agrees
    assert named.convexity().verdict == plain.convexity().verdict


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("z = w*x; z = z + b; z", "defined twice"),
        ("h = tanh(z); z = w*x; h + z", "used before it is defined"),
        ("z = w*x; w*x + b", "never used"),
        ("x = w; x + b", "has a meaning already"),
        ("e = w*x; e + e^2", "has a meaning already"),
        ("z = w*x, tanh(z)", "Put ; between"),
        ("yhat = w*x; yhat + b", "defined last"),
        ("w*x; b", "must define one name"),
    ],
)
def test_a_mistake_in_a_program_is_named(program, message):
    with pytest.raises(InputError, match=message):
        Problem(program)


def test_a_deep_model_is_fitted():
    x = np.linspace(-2, 2, 40)
    y = 1.5 * x + 0.3
    for _ in range(14):
        y = np.tanh(y)
    fit = Problem("tanh(" * 14 + "w*x + b" + ")" * 14).fit(x, y)
    assert fit.theta == pytest.approx([1.5, 0.3], rel=1e-6)


def test_nested_kinks_are_not_written_out():
    x = np.array([30.0, 40.0])
    cost, gradient = Problem("abs(" * 25 + "w*x" + " - 1)" * 25).objective(x, [0, 0]).evaluate([1])
    assert (cost, gradient[0]) == pytest.approx((np.mean((x - 25) ** 2) / 2, np.mean((x - 25) * x)))


def test_a_program_that_doubles_with_each_line_is_differentiated():
    lines = ["h0 = w*x", *(f"h{k + 1} = h{k} + sin(h{k})/4" for k in range(20))]
    h, slope = W * X, X
    for _ in range(20):
        h, slope = h + np.sin(h) / 4, slope * (1 + np.cos(h) / 4)
    cost, gradient = Problem("; ".join(lines)).objective([X], [0]).evaluate([W])
    assert (cost, gradient[0]) == pytest.approx((h**2 / 2, h * slope))


def test_a_linear_program_that_doubles_with_each_line_has_its_terms_collected():
    lines = ["h0 = w*x + b", *(f"h{k + 1} = h{k}/2 + h{k}/4 + x" for k in range(30))]
    x = np.array([1.0, 2, 4])
    h = 3 * x + 2
    for _ in range(30):
        h = 0.75 * h + x
    assert Problem("; ".join(lines)).fit(x, h).theta == pytest.approx([3, 2], rel=1e-9)


def test_a_loss_may_use_only_an_earlier_name():
    x, y = [1, 2, 3, 4, 5], [0, 1, 0, 1, 1]
    in_logits = Problem("z = w*x + b; yhat = sigmoid(z)", "softplus(z) - y*z", target="binary")
    fit, expected = in_logits.fit(x, y), Problem("sigmoid(w*x + b)", "cross-entropy").fit(x, y)
    assert fit.theta == pytest.approx(expected.theta)
    assert fit.objective.predict(fit.theta, [3]) == pytest.approx(expected.objective.predict(fit.theta, [3]))
    assert in_logits.convexity().verdict == "convex" and in_logits.check().agrees


def test_the_check_is_not_made_where_a_unit_is_saturated():
    assert Problem("z = w*x + b; a*tanh(z*z + c)").check().agrees
