import random
from math import inf, sqrt

import numpy as np
import pytest
import sympy as sp

from derive import Problem
from derive.calculus import exact_run, thresholds
from derive.calculus.bound import Bound
from derive.calculus.identities import Identities, meaning
from derive.calculus.stability import alpha_max
from derive.formula import tree
from derive.formula.parser import parse
from derive.formula.spec import specify
from derive.formula.updates import update_rule
from numeric.errors import CheckError, InputError

BOWL = "0.1*x1^2 + 2*x2^2"
QHM = "v = beta*v + (1 - beta)*g; theta = theta - alpha*((1 - nu)*g + nu*v)"
PID = "i = i + g; d = b*d + (1 - b)*(g - p); p = g; theta = theta - alpha*(g + ki*i + kd*d)"


def shown(update=None, hyper=None, **problem):
    text = Problem(**problem).show(part="step-bound", update=update, hyper=hyper, width=1000)
    return " ".join(text.split())


def test_a_plain_function_ends_in_a_number():
    text = shown(cost=BOWL)
    assert "the eigenvalues of H are 0.2 and 4" in text
    assert text.endswith("0 < α < 0.5")


def test_a_flat_direction_may_leave_no_minimum():
    assert shown(cost="x^2 + y").endswith("if there is a minimum, the run converges exactly when 0 < α < 1")


def test_plain_descent_has_its_bound_and_its_best_rate():
    text = shown()
    assert "0 < α < 2/λ_max" in text
    assert "λ_max = (mean(x²) + 1 + sqrt((mean(x²) − 1)² + 4 mean(x)²))/2" in text
    assert "α = 2/(λ_max + λ_min)" in text and "= (κ − 1)/(κ + 1)" in text


def test_momentum_goes_from_the_matrix_to_the_best_rate():
    text = shown("momentum")
    lines = [
        "M = [1 − αλ, −αβ; λ, β]",
        "= z² − (1 + β − αλ) z + β",
        "Assume that −1 < β < 1.",
        "0 < α < 2 (1 + β)/λ_max",
        "= 3.8/λ_max",
        "β = ((sqrt(κ) − 1)/(sqrt(κ) + 1))²",
        "= 4/(sqrt(λ_max) + sqrt(λ_min))²",
        "= (sqrt(κ) − 1)/(sqrt(κ) + 1) substitute",
    ]
    places = [text.index(line) for line in lines]
    assert places == sorted(places)


def test_nesterov_has_a_tighter_bound_and_no_claim_about_the_best():
    text = shown("nesterov")
    assert "0 < α < 2 (1 + β)/((1 + 2β)·λ_max)" in text and "best" not in text


@pytest.mark.parametrize(
    ("update", "hyper", "line"),
    [
        ("v = mu*v - alpha*g; theta = theta + v", {"mu": 0.5}, "μ = ((sqrt(κ) − 1)/(sqrt(κ) + 1))²"),
        (
            "v = b*v + (1 - b)*g; theta = theta - alpha*v",
            {"b": 0.5},
            "4/((1 − b) (sqrt(λ_max) + sqrt(λ_min))²)",
        ),
        ("v = b*v + g; theta = theta - alpha*v", {}, "0 < α < 2 (1 + b)/λ_max"),
        ("theta = theta - alpha*(g + c*theta)", {"c": 0.1}, "0 < α < 2/(c + λ_max)"),
        ("theta = theta - alpha^2*g", {}, "0 < α < sqrt(2/λ_max)"),
        ("theta = theta - alpha*(2*g - p); p = g", {}, "0 < α < 2/(3·λ_max)"),
        ("i = i + g; theta = theta - alpha*(g + c*i)", {"c": 0}, "0 < α < 2/λ_max"),
        ("v = (1 - alpha)*v - alpha*g; theta = theta + alpha*v", {}, "α < (sqrt(1 + 4·λ_max) − 1)/λ_max"),
        ("nesterov", {"beta": -0.25}, "0 < α < min("),
        (PID, {"b": 0.5, "ki": 0.1, "kd": 0.3}, "= 1.6/λ_max"),
    ],
)
def test_other_rules_are_read_from_their_lines(update, hyper, line):
    assert line in shown(update, hyper)


def test_arrays_and_constants_with_no_value_have_a_bound():
    text = shown("momentum", model="theta^T x", penalty="lam*norm(theta)^2/(2*m)", constants={"lam": None})
    assert "0 < α < 2 (1 + β)/" in text


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"model": "exp(w*x)"}, "not quadratic"),
        ({"loss": "-(yhat - y)^2"}, "not a bowl"),
        ({"model": "w @ x", "loss": "-(yhat - y)^2"}, "not a bowl"),
        ({"cost": "a^2 + 3*a*b + b^2"}, "not a bowl"),
        ({"update": "s = s + g^2; theta = theta - alpha*g/s"}, r"'s = s \+ g\^2' is not linear"),
        ({"update": "theta = theta - alpha*g/t"}, "uses t"),
        ({"update": "theta = theta - 0.1*g"}, "no learning rate"),
        ({"update": "momentum", "hyper": {"beta": 1}}, "with beta = 1, the rule does not converge"),
    ],
)
def test_a_refusal_gives_its_reason(options, reason):
    with pytest.raises(InputError, match=reason):
        shown(**options)


@pytest.mark.parametrize(
    ("update", "hyper", "eigenvalues", "expected"),
    [
        ("gd", {}, [0, 1, 4], 0.5),
        ("gd", {}, [-1e-17, 4], 0.5),
        ("gd", {}, [-1, 4], None),
        ("momentum", {"beta": -0.5}, [0, 4], 0.25),
        ("momentum", {"beta": 1}, [1, 4], None),
        (QHM, {"beta": 0.9, "nu": 0.7}, [1, 4], 3.8 / 0.64 / 4),
        ("d = theta - p; p = theta; theta = theta - alpha*g + d/2", {}, [0, 4], 0.75),
        ("theta = theta - alpha*v; v = 0.9*v + g", {}, [1, 4], 0.025),
        ("s = s + g^2; theta = theta - alpha*g", {}, [4], 0.5),
        ("s = s + g; theta = -alpha*s", {}, [0, 4], 0.5),
        ("theta = theta - alpha*(g + 2*theta)", {}, [-1, 0, 3], 0.4),
        ("theta = theta - sqrt(alpha)*g", {}, [4], 0.25),
        ("theta = theta - alpha*g/sqrt(2)", {}, [4], sqrt(0.5)),
        ("theta = theta - alpha*g/(1 + 4*alpha)", {}, [4], inf),
        ("theta = theta - alpha*(g + 1)", {}, [0, 4], None),
        ("theta = theta - alpha*g/t", {}, [4], None),
        ("theta = theta - alpha*g*abs(g)", {}, [4], None),
        ("theta = theta - 0.1*g", {}, [4], None),
    ],
)
def test_the_bound_in_numbers(update, hyper, eigenvalues, expected):
    found = alpha_max(update_rule(update, hyper), eigenvalues)
    assert found is None if expected is None else found == pytest.approx(expected, rel=1e-12)


def generated_rule(rng):
    """Lines that are Python too. Each state is fed by g, and perhaps by α, θ or another state."""

    def number(low, high):
        return f"({rng.uniform(low, high):.2f})"

    states = ["u", "v", "w"][: rng.randint(1, 3)]
    lines, terms = [], [f"alpha*{number(0.1, 1)}*g"]
    for name in states:
        inside, outside = rng.choice([("alpha*", ""), ("", "alpha*")])
        more = rng.choice(["", "", f" + {number(-0.2, 0.2)}*{inside}{rng.choice([*states, 'theta'])}"])
        lines.append(f"{name} = {number(-0.7, 0.9)}*{name} + {inside}{number(0.2, 1)}*g{more}")
        terms.append(f"{outside}{number(-0.3, 2)}*{name}")
    lines.append(f"theta = theta - ({' + '.join(terms)})")
    rng.shuffle(lines)
    return "; ".join(lines)


def last_move(text, alphas, eigenvalues, steps=4000):
    """Of a plain loop, for each α."""
    code = compile(text, "rule", "exec")
    now = {"alpha": np.array(alphas)[:, None], "theta": 1.0, "u": 0.0, "v": 0.0, "w": 0.0}
    with np.errstate(all="ignore"):
        for _ in range(steps):
            before = now["theta"]
            now["g"] = np.array(eigenvalues) * (before - 3)
            exec(code, now)
        return np.nan_to_num(abs(now["theta"] - before), nan=inf).max(axis=1)


@pytest.mark.parametrize("seed", range(12))
def test_runs_converge_just_under_the_bound_and_diverge_just_over_it(seed):
    text, eigenvalues = generated_rule(random.Random(seed)), [0.2, 4]
    limit = alpha_max(update_rule(text), eigenvalues)
    if limit is None:
        assert last_move(text, [0.01], eigenvalues)[0] > 1
        return
    half, under, over = last_move(text, [limit / 2, 0.98 * limit, 1.02 * limit], eigenvalues)
    assert max(half, under) < 1e-2 and over > 1e2
    formula = Bound(specify(), update_rule(text)).formula
    if formula is not None:
        ends = {"lambda_min": 0.2, "lambda_max": 4}
        value = meaning(formula)
        assert float(value.subs({s: ends[s.name] for s in value.free_symbols})) == pytest.approx(limit)


@pytest.mark.parametrize("share", ["0.999999", "1.000001"])
def test_exact_runs_reject_a_bound_that_is_slightly_wrong(share):
    lines = update_rule("v = v/2 + g; theta = theta - alpha*v").lines
    exact_run.confirm(lines, [sp.S(1), sp.S(4)], sp.Rational(3, 4))
    with pytest.raises(CheckError):
        exact_run.confirm(lines, [sp.S(1), sp.S(4)], sp.Rational(3, 4) * sp.Rational(share))


def test_a_threshold_that_is_missed_is_never_shown(monkeypatch):
    solve = thresholds.Thresholds.solve
    monkeypatch.setattr(thresholds.Thresholds, "solve", lambda s, *args: bool(s.found) or solve(s, *args))
    with pytest.raises(CheckError, match="step bound"):
        shown("theta = theta - alpha*(0.6*g + v); v = 0.9*v + g")


def test_a_wrong_line_or_solution_is_caught():
    assert Identities().compare(parse("(1 + b)^2"), parse("1 + b^2")) is None
    assert Identities(equation=meaning(parse("2 - a*b"))).compare(tree.name("a"), parse("1/b")) is None
