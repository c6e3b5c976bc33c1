import math

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import evaluate, random_problem

from derive import InputError, Problem
from derive.cli.options import as_flag
from derive.formula.functions import FUNCTIONS, Function
from derive.formula.losses import LOSSES, Loss
from derive.formula.parser import parse
from derive.formula.printing import formula_text
from derive.formula.symbolic import to_sympy
from numeric.wording import options_as


@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        ("w*x + b", ("w", "b")),
        ("b + w*x", ("b", "w")),
        ("m*x + b", ("m", "b")),
        ("I*I*R*x + E + S + N", ("I", "R", "E", "S", "N")),
        ("beta*x + gamma + lambda", ("beta", "gamma", "lambda")),
        ("vmax*x/(k + x)", ("vmax", "k")),
        ("a*e^(k*x) + e", ("a", "k", "e")),
        ("θ₀ − θ₁·x² × π", ("θ0", "θ1")),
        ("a*exp(-(x - x0)^2)", ("a", "x0")),
        ("b", ("b",)),
    ],
)
def test_parameters_are_the_other_names_in_order(model, parameters):
    assert Problem(model).parameters == parameters


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-1*4", 2),
        ("8/4/2", 1),
        ("1 - 2 - 3", -4),
        ("2*-3", -6),
        ("4⁻¹×8", 2),
        ("0.1*3 - 0.3", 0),
        ("max(1, 5, 3)", 5),
        ("where(1 >= 1, 2, 3)", 2),
        ("where(1 > 1, 2, 3)", 3),
        ("where(1 == 1, 2, 3)", 2),
        ("where(1 ≠ 1, 2, 3)", 3),
        ("log(e^2)", 2),
    ],
)
def test_arithmetic_is_exact_and_has_the_usual_precedence(text, value):
    assert to_sympy(parse(text)) == value


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "w*size + b"}, "no input"),
        ({"model": "w*x + v*x2"}, "both x and x2"),
        ({"model": "w*y"}, "cannot use y"),
        ({"model": "x + 1"}, "0 parameters"),
        ({"model": "w*x + where(0/0 == 1, 2, 3)"}, "undefined"),
        ({"model": "w*x/0"}, "undefined"),
        ({"model": "w*x + sqrt(-1)"}, "undefined"),
        ({"model": "__import__('os').system('true')"}, "character 1"),
        ({"loss": "hubber"}, "Did you mean huber"),
        ({"loss": "k*(yhat - y)^2"}, "--const k=1"),
        ({"loss": "y^2"}, "must use yhat"),
        ({"penalty": "lam*w^2"}, "--const lam=1"),
        ({"penalty": "x*w^2"}, "does not see the data"),
        ({"model": "w*x + e", "penalty": "e^2"}, "Euler"),
        ({"constants": {"K": 2}}, "constant K"),
        ({"penalty": "k*w^2", "constants": {"k": "nan"}}, "must be a number"),
        ({"target": "colour"}, "no target"),
        ({"model": 3}, "must be text"),
        ({"model": "w*x + 9**9**9"}, "too large"),
        ({"model": "w*((x^100)^100)^100"}, "too large"),
        ({"model": "w*exp(1e9*log(9*x))"}, "too large"),
        ({"model": "w*x + exp(exp(exp(exp(9))))"}, "1e300"),
        ({"model": "w*x + 1e999999999"}, "1e300"),
        ({"model": "(" * 500 + "w" + ")" * 500}, "nested"),
        ({"loss": "abs(" * 25 + "yhat" + " - y)" * 25}, "20,000 symbols"),
        ({"model": "-" * 500 + "w"}, "nested"),
        ({"model": "w" + "/x" * 500}, "nested"),
        ({"model": "w" + "+x" * 5000}, "limit is 5,000"),
        ({"model": "+".join(f"w{k}*x" for k in range(101))}, "1 to 100"),
    ],
)
@options_as(as_flag)
def test_mistakes_are_refused_with_a_hint(arguments, message):
    with pytest.raises(InputError, match=message):
        Problem(**arguments)


def refusal(**arguments):
    with pytest.raises(InputError) as error:
        Problem(**arguments)
    return str(error.value)


@pytest.mark.parametrize("exponent", ["Tc", "T2", "T_1", "(T + 1)", "t", "i", "(k)", "(i/2)"])
def test_other_exponents_are_powers(exponent):
    assert len(Problem(f"a*x^{exponent}").parameters) == 2


@pytest.mark.parametrize("name", ["erfc", "elu", "rrelu", "logit", "sqr", "sinc", "gamma", "sigma"])
def test_a_hint_never_leads_to_another_function_or_to_a_product(name):
    for model in (f"a*{name}(k*x)", f"{name}(x)"):
        message = refusal(model=model)
        assert "Did you mean" not in message
        assert f"{name}*" not in message


def test_a_function_that_a_hint_writes_out_is_the_same_function():
    written = refusal(model="a*erfc(x)").partition(", write ")[2].rstrip(".")
    assert evaluate(written, u=0.7) == pytest.approx(math.erfc(0.7))


@pytest.mark.parametrize("loss", ["squared-hinge", "pseudo-huber", "categorical-cross-entropy"])
def test_a_hint_never_leads_to_another_loss(loss):
    assert "Did you mean" not in refusal(loss=loss)


@pytest.mark.parametrize(
    ("model", "hint"),
    [("sigmiod(w*x)", "mean sigmoid"), ("w(x + 1)", "w*(...)"), ("a*e^-kx", "(k*x)"), ("a/2x", "(2*x)")],
)
def test_a_hint_keeps_what_was_meant(model, hint):
    assert hint in refusal(model=model)


def test_a_loss_that_is_defined_again_is_the_new_one(monkeypatch):
    for power in (2, 4):
        monkeypatch.setitem(LOSSES, "own", Loss(f"(yhat - y)^{power}"))
        assert Problem("c", "own").objective(None, [0.0]).cost([3.0]) == pytest.approx(3**power)


def test_a_function_that_is_defined_again_is_the_new_one(monkeypatch):
    for power, verdict in ((2, "convex"), (3, "not convex")):
        monkeypatch.setitem(FUNCTIONS, "own", Function(lambda u, n=power: u**n, f"{power}*u^{power - 1}*du"))
        problem = Problem("c", "own(yhat - y)")
        assert problem.objective(None, [0.0]).cost([3.0]) == pytest.approx(3**power)
        assert problem.check({"c": f"{power}*(c - y)^{power - 1}"})
        assert problem.convexity().verdict == verdict
    monkeypatch.setitem(FUNCTIONS, "own", Function(sp.atan2, "", arguments="uv"))
    assert "takes 2" in refusal(model="c", loss="own(yhat - y)")


def test_the_caret_points_at_the_mistake():
    with pytest.raises(ValueError) as error:
        Problem("w*x + * b")
    _, formula, caret = str(error.value).splitlines()
    assert formula[caret.index("^") :] == "* b"


def test_a_greek_constant_answers_to_its_spelled_name():
    assert Problem(penalty="λ*w²", constants={"lambda": 0.5}).cost == Problem(penalty="w^2/2").cost


@pytest.mark.parametrize("seed", range(40))
def test_printing_keeps_the_meaning(seed):
    model = random_problem(seed)[0]
    point = {"w": 0.3, "b": -0.7, "x": 1.9}
    assert evaluate(formula_text(parse(model)), **point) == pytest.approx(evaluate(model, **point), rel=1e-13)


PIECES = [
    *"wbxy01239.e+-*/^(),<>= ²ŷλ−_'\"[$\\\n\0",
    "**",
    "exp(",
    "log(",
    "max(",
    "where(",
    "abs(",
    "x1",
    "yhat",
    "1e30",
]


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join) | st.text(max_size=20), st.integers(0, 2))
def test_junk_gives_a_derivation_or_our_own_error(junk, role):
    arguments = [{"model": f"w*x + {junk}"}, {"loss": f"yhat {junk}"}, {"penalty": junk}][role]
    try:
        assert "The gradient" in Problem(**arguments).show()
    except InputError as error:
        assert str(error)
