"""The Hessian, the proof and the closed form of a problem in scalars, as chains."""

import numpy as np
import pytest
import sympy as sp
from oracle import random_problem

from derive import Problem
from derive.calculus import closed_form, hessian, rules, solving
from derive.calculus.differentiation import Chain
from derive.calculus.given import Given
from derive.formula import tree
from derive.formula.parser import parse
from derive.formula.plain import plain
from derive.formula.program import Program
from derive.formula.spec import specify
from derive.parts import part
from derive.render.text import Text
from numeric.errors import CheckError, InputError

LOGISTIC = ("sigmoid(w*x + b)", "cross-entropy")
RIDGE = ("w*x + b", "squared", "lam*w^2/(2*m)", None, {"lam": None})
WIDE = "w1*x1 + w2*x2 + w3*x3 + b"


def plainly(spec, node):
    """Without the marks of the example, and without spaces."""
    return (
        Text(spec)(node)
        .replace("log(x⁽ⁱ⁾)", "log(x)")
        .replace("(x⁽ⁱ⁾)", "x")
        .replace("⁽ⁱ⁾", "")
        .replace(" ", "")
    )


def chains(name, *problem):
    """Each chain's lines, by its left side. Every step must be proved."""
    spec = specify(*problem)
    found = [item for item in part(spec, name, None) if isinstance(item, Chain)]
    assert {step.checked for chain in found for step in chain.steps} <= {"proved"}
    return {plainly(spec, chain.left): [plainly(spec, s.formula) for s in chain.steps] for chain in found}


def words(name, *problem):
    spec = specify(*problem)
    return " ".join(Text(spec).sentence(s) for s in part(spec, name, None) if not isinstance(s, Chain))


def test_each_entry_is_differentiated_from_the_gradient():
    found = chains("hessian")
    assert [(left, lines[0], lines[-1]) for left, lines in found.items()] == [
        ("∂²J/∂w²", "∂/∂w((1/m)Σ(wx+b−y)x)", "(1/m)Σx²"),
        ("∂²J/∂w∂b", "∂/∂b((1/m)Σ(wx+b−y)x)", "(1/m)Σx"),
        ("∂²J/∂b²", "∂/∂b((1/m)Σ(wx+b−y))", "1"),
        ("∂²J/∂b∂w", "∂²J/∂w∂b", "∂²J/∂w∂b"),
    ]


@pytest.mark.parametrize(
    ("problem", "entry", "form"),
    [
        (LOGISTIC, "(1/m)Σŷ(1−ŷ)x²", "(1/m)Σŷ(1−ŷ)(v₁x+v₂)²"),
        (("exp(w*x + b)", "poisson"), "(1/m)Σŷx²", "(1/m)Σŷ(v₁x+v₂)²"),
        (RIDGE, "(1/m)Σx²+lam/m", "(1/m)Σ(v₁x+v₂)²+lam·v₁²/m"),
        (("w*x + b", "c*(yhat - y)^2", None, None, {"c": 3}), "(2/m)Σcx²", "(2/m)Σc(v₁x+v₂)²"),
        (("w*x + b", "y*(yhat - y)^2", None, "positive"), "(2/m)Σyx²", "(2/m)Σy(v₁x+v₂)²"),
        (("w*log(x) + b",), "(1/m)Σlog(x)²", "(1/m)Σ(v₁log(x)+v₂)²"),
        (("w*x",), "(1/m)Σx²", "(1/m)Σ(vx)²"),
        (("w*x^2 + b*x + c",), "(1/m)Σx⁴", "(1/m)Σ(v₁x²+v₂x+v₃)²"),
    ],
)
def test_the_entries_fold_into_squares(problem, entry, form):
    assert chains("hessian", *problem)["∂²J/∂w²"][-1] == entry
    assert chains("proof", *problem)["vᵀHv"][-1] == form


def test_the_line_is_a_bowl_and_its_determinant_is_the_variance():
    assert chains("proof") == {
        "vᵀHv": [
            "v₁²H₁₁+2v₁v₂H₁₂+v₂²H₂₂",
            "v₁²(1/m)Σx²+2v₁v₂(1/m)Σx+v₂²·1",
            "(1/m)Σ(v₁²x²+2v₁v₂x+v₂²)",
            "(1/m)Σ(v₁x+v₂)²",
        ],
        "det(H)": [
            "H₁₁H₂₂−H₁₂²",
            "((1/m)Σx²)·1−((1/m)Σx)²",
            "mean(x²)−mean(x)²",
            "mean(x²)−2mean(x)²+mean(x)²",
            "(1/m)Σ(x²−2mean(x)x+mean(x)²)",
            "(1/m)Σ(x−mean(x))²",
        ],
    }
    assert "≥ 0" in words("proof") and "This is the variance of x" in words("proof")


def test_the_line_is_solved_through_its_intercept():
    assert chains("closed-form") == {
        "∂J/∂b": ["(1/m)Σ(wx+b−y)", "wmean(x)+b−mean(y)"],
        "b": ["mean(y)−wmean(x)"],
        "∂J/∂w": [
            "(1/m)Σ(wx+b−y)x",
            "wmean(x²)+bmean(x)−mean(xy)",
            "wmean(x²)+(mean(y)−wmean(x))mean(x)−mean(xy)",
            "w(mean(x²)−mean(x)²)−(mean(xy)−mean(x)mean(y))",
        ],
        "w": ["(mean(xy)−mean(x)mean(y))/(mean(x²)−mean(x)²)", "Σ(x−mean(x))(y−mean(y))/(Σ(x−mean(x))²)"],
    }


def test_more_parameters_go_by_vectors():
    problem = (WIDE, "squared", "w1^2")
    assert len(chains("hessian", *problem)) == 1
    assert chains("proof", *problem)["vᵀHv"][-1] == "(1/m)Σ(v₁x₁+v₂x₂+v₃x₃+v₄)²+2v₁²"
    assert chains("closed-form", *problem)["∇J"][-1] == "((1/m)Σa(a)ᵀ+P)θ−(1/m)Σya"


@pytest.mark.parametrize(
    ("problem", "condition", "unique"),
    [
        ((), "if the values of x are not all the same", "exactly when the values of x are not all the same"),
        (("w*x",), "if the values of x are not all 0", "exactly when the values of x are not all 0"),
        (
            ("a + c*log(x)", "(y - yhat)^2"),
            "log(x) are not all the same",
            "multiple of the variance of log(x)",
        ),
        (RIDGE, "+ lam/m > 0", "positive on every data set"),
        ((*RIDGE[:-1], {"lam": 0}), "+ lam/m ≠ 0:", "exactly when this is not 0"),
        (("a*x + b*x^2",), "− mean(x³)² ≠ 0:", "exactly when this is not 0"),
    ],
)
def test_the_conditions_on_the_data(problem, condition, unique):
    assert condition in words("closed-form", *problem)
    assert unique in words("proof", *problem)


X, Y = np.array([1.0, 2, 3, 5, 8]), np.array([2.0, 4, 7, 6, 1])


def value(node, known):
    """As a reader would work it out."""
    args = [value(arg, known) for arg in node.args]
    if not args:
        return float(node.text) if node.op == "number" else known[node.text]
    operations = {"add": np.add, "mul": np.multiply, "div": np.divide, "pow": np.power}
    if node.op in operations:
        return operations[node.op].reduce(np.broadcast_arrays(*args))
    return {"neg": np.negative, "sum": np.sum, "mean": np.mean, "call": np.log}[node.op](args[0])


@pytest.mark.parametrize(
    ("problem", "rows", "targets"),
    [
        (("b - w*log(x)",), [X**0, -np.log(X)], Y),
        (("w*x + b*x^2",), [X, X**2], Y),
        (("w*(x + 1) + b + x^2", "yhat^2 - 2*y*yhat"), [X + 1, X**0], Y - X**2),
        (("w*x + b", "x^2*(y - yhat)^2"), [X**2, X], X * Y),
        (RIDGE, [[*X, 2], [*X**0, 0]], [*Y, 0]),
        (
            ("w*x + b", "(yhat - y)^p", "lam*(w^p + b^p)/m", None, {"p": 2, "lam": 4}),
            [[*X, 2, 0], [*X**0, 0, 2]],
            [*Y, 0, 0],
        ),
        (("w*x + b", "(yhat - y)^2", "(w - b - 1)^2/m"), [[*X, 1], [*X**0, -1]], [*Y, 1]),
    ],
)
def test_the_formulas_shown_match_least_squares(problem, rows, targets):
    spec, known = specify(*problem), {"x": X, "y": Y, "m": len(X), "lam": 4}
    assert chains("closed-form", *problem)
    for solved in reversed(solving.solution(spec)):
        known[solved.parameter.left.text] = value(solved.parameter.result, known)
    expected = np.linalg.lstsq(np.transpose(rows), targets)[0]
    np.testing.assert_allclose([known[name] for name in spec.parameters], expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        (LOGISTIC, "not quadratic"),
        (("w*x + b", "-(yhat - y)^2"), "not a bowl"),
        (("a*x + b*x",), "always singular"),
    ],
)
def test_a_cost_with_no_closed_form_is_refused(problem, reason):
    with pytest.raises(InputError, match=reason):
        chains("closed-form", *problem)


def test_where_the_data_decides_the_shape_the_closed_form_says_so():
    shown = Problem("w*x1 + b", "x2*(yhat - y)^2").show(part="closed-form")
    assert "If the Hessian is positive definite" in shown and "The cost is a bowl" not in shown


@pytest.mark.parametrize(
    "problem",
    [
        ("w*x + b", "squared", "-w^2"),
        ("w*x + b", "squared", "lam*w^2", None, {"lam": -1}),
        ("w*x + b", "y*yhat^2"),
        ("sigmoid(w*x + b)",),
        ("w*x + b", "huber"),  # Its second derivative is never negative, but that says nothing of the kinks.
        ("w*x + b", "sqrt((yhat - y)^2 + y^2)"),
    ],
)
def test_no_chain_claims_more_than_it_proves(problem):
    assert not chains("proof", *problem) and words("proof", *problem)


def test_a_parameter_inside_a_case_is_solved_for():
    assert chains("closed-form", "where(x > 1, a, b)").keys() == {"∂J/∂a", "∂J/∂b", "a", "b"}


def test_a_plain_function_is_solved_in_numbers():
    spec = plain("x^2 + xy + y^2 - 3*x")
    *_, x, _, y = part(spec, "closed-form", None)
    assert [plainly(spec, tree.equal(chain.left, chain.steps[-1].formula)) for chain in (x, y)] == [
        "x=2",
        "y=−1",
    ]


def test_no_formula_divides_by_a_constant_that_is_0():
    assert chains("closed-form", "c*w*x + b", "squared", "w^2", None, {"c": 0})["w"] == ["0"]


def test_the_verdict_says_each_thing_once():
    text = " ".join(repr(Problem().convexity()).split())
    assert [text.count(phrase) for phrase in ("not all the same", "H =", "≥ 0", "minimum exists")] == [1] * 4


def test_an_equation_is_used_only_where_it_is_given():
    b, half = parse("b"), parse("w/2")
    assert Given(Program({}), "m", {}).compare(b, half) is None
    assert Given(Program({}), "m", {}, [(parse("2*b - w"), b)]).compare(b, half) == "proved"
    with pytest.raises(CheckError):
        Given(Program({}), "m", {}, [(parse("b^2 - w"), b)]).compare(b, half)


@pytest.mark.parametrize("model", ["w*x + b", WIDE])
@pytest.mark.parametrize("name", ["proof", "closed-form"])
def test_a_wrong_feature_is_caught(name, model, monkeypatch):
    right = hessian.features
    monkeypatch.setattr(
        hessian, "features", lambda spec: right(spec) * sp.diag(2, *[1] * len(spec.symbols[1:]))
    )
    with pytest.raises(CheckError):
        chains(name, model)


def test_a_wrong_solution_is_caught(monkeypatch):
    right = closed_form._quotient
    monkeypatch.setattr(closed_form, "_quotient", lambda top, bottom: right(2 * top, bottom))
    with pytest.raises(CheckError, match=r"solve|substitute"):
        chains("closed-form")


def test_a_wrong_second_derivative_is_caught(monkeypatch):
    spec = specify(*LOGISTIC)
    list(part(spec, "gradient", None))
    monkeypatch.setitem(rules.RULES, "call", lambda u, v, board: ("chain", tree.partial(u.args[0], v)))
    with pytest.raises(CheckError):
        list(part(spec, "hessian", None))


@pytest.mark.parametrize("seed", range(10))
def test_every_step_of_a_random_hessian_passes_its_check(seed):
    items = list(part(specify(*random_problem(seed)), "hessian", None))
    assert items and all(item.steps for item in items if isinstance(item, Chain))
