from dataclasses import replace

import pytest
import sympy as sp
from oracle import LOSSES, cost_of, evaluate, loss_of, random_problem, slope

from derive import Problem
from derive.calculus import rules
from derive.calculus.derivation import derivation
from derive.calculus.verify import Verifier
from derive.formula import tree
from derive.formula.functions import FUNCTIONS, Function
from derive.formula.parser import parse
from derive.formula.printing import formula_text
from derive.formula.program import Program
from derive.render.text import Text
from numeric.errors import CheckError


def last_line(problem, name):
    return Text(problem.spec)(derivation(problem.spec).gradient[name].result)


def on_data(expression, x, y, **parameters):
    rows = {sp.IndexedBase(n)[i + 1]: v for n, column in (("x", x), ("y", y)) for i, v in enumerate(column)}
    return expression.subs("m", len(y)).doit().subs(rows).subs(parameters)


def test_the_line_reads_as_in_the_textbook_and_every_step_is_proved():
    chain = derivation(Problem().spec).gradient["w"]
    assert last_line(Problem(), "w") == "(1/m) Σ (wx⁽ⁱ⁾ + b − y⁽ⁱ⁾) x⁽ⁱ⁾"
    assert {step.checked for step in chain.steps} == {"proved"}
    assert {step.rule for step in chain.steps} >= {
        "constant factor",
        "sum",
        "chain",
        "identity",
        "held constant",
    }
    assert {step.rule for step in chain.steps} <= set(rules.MEANINGS)


def test_the_authors_order_is_kept():
    assert last_line(Problem("b + x*w"), "b") == "(1/m) Σ (b + x⁽ⁱ⁾w − y⁽ⁱ⁾)"


def test_a_parameter_called_m_does_not_count_the_examples():
    assert last_line(Problem("m*x + b"), "m") == "(1/n) Σ (mx⁽ⁱ⁾ + b − y⁽ⁱ⁾) x⁽ⁱ⁾"


def test_the_sympy_sums_give_the_worked_values():
    problem, data = Problem(), {"x": [1, 2, 3], "y": [2, 4, 7], "w": 1, "b": 0}
    third = sp.Rational(1, 3)
    assert on_data(problem.cost, **data) == sp.Rational(7, 2)
    assert [on_data(g, **data) for g in problem.gradient.values()] == [-17 * third, -7 * third]
    assert on_data(problem.hessian, **data) == sp.Matrix([[14 * third, 2], [2, 1]])


@pytest.mark.parametrize(
    "model", ["sigmoid(w*x + b)", "1/(1 + exp(-(w*x + b)))", "exp(w*x + b)/(1 + e^(w*x + b))"]
)
def test_cross_entropy_on_a_sigmoid_ends_in_the_residual(model):
    assert last_line(Problem(model, "cross-entropy"), "w") == "(1/m) Σ (ŷ⁽ⁱ⁾ − y⁽ⁱ⁾) x⁽ⁱ⁾"


def test_a_network_reads_as_backpropagation():
    problem = Problem("v1*tanh(w1*x + b1) + v2*tanh(w2*x + b2) + c")
    assert [chain.left.args[1].text for chain in derivation(problem.spec).backward] == ["yhat", "z2", "z1"]
    assert last_line(problem, "w1") == "(1/m) Σ (ŷ⁽ⁱ⁾ − y⁽ⁱ⁾) v₁ (1 − (h₁⁽ⁱ⁾)²) x⁽ⁱ⁾"


def test_layers_are_named_from_the_inside_out():
    problem = Problem("sigmoid(v*tanh(u*relu(w*x + a) + b) + c)", "cross-entropy")
    assert " ".join(label.text for label in derivation(problem.spec).definitions) == "z1 h1 z2 h2 z3 yhat L"
    assert last_line(problem, "b") == "(1/m) Σ (ŷ⁽ⁱ⁾ − y⁽ⁱ⁾) v (1 − (h₂⁽ⁱ⁾)²)"


@pytest.mark.parametrize("loss", ["absolute", "huber", "quantile", "hinge"])
def test_the_sympy_sums_of_kinked_losses_have_the_right_values(loss):
    problem, x, y, point = Problem("relu(w*x + b)", loss), [1, 2, 3], [1, -1, 1], {"w": 0.75, "b": -0.875}
    assert float(on_data(problem.cost, x, y, **point)) == pytest.approx(
        float(cost_of("relu(w*x + b)", loss, x, y, **point))
    )
    expected = slope(lambda **values: cost_of("relu(w*x + b)", loss, x, y, **values), point, "w")
    assert float(on_data(problem.gradient["w"], x, y, **point)) == pytest.approx(expected)


def test_a_kink_gives_cases_and_names_its_subgradient():
    assert "subgradient 0" in " ".join(Problem(loss="absolute").show().split())
    assert last_line(Problem(loss="hinge"), "b") == "(1/m) Σ {−y⁽ⁱ⁾ if y⁽ⁱ⁾ŷ⁽ⁱ⁾ < 1; 0 otherwise}"


CASES = [random_problem(seed) for seed in range(60)] + [("sigmoid(w*x + b)", loss, None) for loss in LOSSES]
CASES += [
    (f"w*{name}(b*x + {3 if name == 'acosh' else 2})", "squared", None)
    for name, f in FUNCTIONS.items()
    if f.arguments == "u"
]


@pytest.mark.parametrize(("model", "loss", "penalty"), CASES)
def test_gradients_match_high_precision_differences(model, loss, penalty):
    steps, point = derivation(Problem(model, loss, penalty).spec), {"w": 0.37, "b": -0.81, "x": 1.3, "y": 1}
    for name in "wb":
        derived = evaluate(formula_text(steps.example_gradient(name)), **point)
        expected = slope(lambda **values: loss_of(model, loss, **values), point, name)
        assert float(derived) == pytest.approx(expected, rel=1e-11, abs=1e-14)


def test_a_corrupted_rule_is_caught(monkeypatch):
    monkeypatch.setitem(rules.RULES, "pow", lambda u, v, board: ("power", tree.mul(u.args[1], u.args[0])))
    with pytest.raises(CheckError, match="'power'"):
        Problem("wrong*x + b").show()


def test_a_corrupted_table_entry_is_caught(monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "cos", replace(FUNCTIONS["cos"], derivative="sin(u)*du"))
    with pytest.raises(CheckError):
        Problem("cos(wrong*x)").show()


def test_data_cannot_be_moved_out_of_a_sum():
    with pytest.raises(CheckError):
        Verifier(Program({})).check(
            tree.total(parse("w*x")), tree.mul(parse("x"), tree.total(parse("w"))), "constant factor"
        )


def test_a_step_that_only_holds_numerically_is_not_called_proved():
    assert Verifier(Program({})).check(parse("sin(w)^2"), parse("1 - cos(w)^2"), "simplify") == "numerically"


def test_a_new_function_is_one_entry(monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "asinh", Function(sp.asinh, "1/sqrt(1 + u^2)*du"))
    problem = Problem("a*asinh(k*x)")
    assert problem.check()
    x = [0.5, 1, 2, 4]
    assert problem.fit(x, [3 * float(sp.asinh(2 * v)) for v in x], {"a": 1, "k": 1}).theta == pytest.approx(
        [3, 2]
    )


@pytest.mark.parametrize(
    ("model", "loss", "penalty"),
    [
        ("abs(w)", "squared", "abs(w)^3"),
        ("tanh(w + 1)*x", "huber", "tanh(w + 1)^2"),
        ("1/(1 + exp(-w))", "absolute", "log(1 + exp(-w))"),
    ],
)
def test_a_penalty_that_repeats_part_of_the_model_keeps_the_examples_names_out(model, loss, penalty):
    problem, data = Problem(model, loss, penalty), {"x": [1, 2], "y": [3, -1]}
    assert problem.show()
    expected = slope(lambda w: cost_of(model, loss, penalty=penalty, w=w, **data), {"w": 0.7}, "w")
    assert problem.check(start={"w": 0.7}, **data).rows[1].values[0] == pytest.approx(expected)


def test_a_slope_that_is_undefined_everywhere_is_bad_input():
    with pytest.raises(ValueError, match="undefined"):
        Problem(penalty="sqrt(w - w)").show()


def test_roots_of_numbers_in_a_linear_part():
    factor = 2**0.5 / (1 + 2**0.5)
    found = Problem("sqrt(2)/(1 + sqrt(2))*(sqrt(2)/(1 + sqrt(2)) + w)").fit(None, [1, 3])
    assert found.parameters["w"] == pytest.approx(2 / factor - factor)
