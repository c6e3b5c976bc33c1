import numpy as np
import pytest
import sympy as sp
from oracle import random_problem

from derive.calculus import hessian as module
from derive.calculus.derivation import derivation
from derive.calculus.hessian import Mean, check
from derive.calculus.second import second_derivatives
from derive.formula.spec import specify
from derive.formula.special import Select
from derive.formula.symbolic import Datum
from derive.render.hessian import statements as hessian
from derive.render.tex import Tex
from derive.render.text import Text
from numeric.errors import CheckError, InputError

X, Y = np.array([1.0, 2, 3]), np.array([0.0, 1, 1])


def read(*problem):
    spec = specify(*problem)
    for statement in hessian(spec):
        Tex(spec).tex(statement.formula or spec.loss)
    return [Text(spec)(s.formula) for s in hessian(spec) if s.formula]


def shown_matrix(spec, values):
    """The displayed formulas, evaluated as a reader would."""
    values = {**values, "x": X, "y": Y, "m": len(X)}
    functions = {"exp": np.exp, "log": np.log, "tanh": np.tanh, "sinh": np.sinh, "cosh": np.cosh}
    functions["sigmoid"] = lambda z: 1 / (1 + np.exp(-z))

    def value(node):
        if node.op == "partial":
            return values[frozenset(node.args[1:])]
        args = [value(arg) for arg in node.args]
        match node.op:
            case "number":
                return float(node.text)
            case "name" | "data":
                return values[node.text]
            case "call":
                return values[node.text] if node.text in values else functions[node.text](*args)
            case "sum":
                return np.sum(args[0] + 0 * X)
            case "add":
                return sum(args)
            case "mul":
                return np.prod(np.broadcast_arrays(*args), axis=0)
            case "neg":
                return -args[0]
            case "div" | "pow":
                return args[0] / args[1] if node.op == "div" else args[0] ** args[1]
        return args

    for name, formula in derivation(spec).definitions.items():
        values[name.text] = value(formula)
    for chain in second_derivatives(spec).entries.values():
        values[frozenset(chain.left.args[1:])] = value(chain.result)
    return np.array(value(hessian(spec)[-1].formula.args[1]))


@pytest.mark.parametrize(
    ("problem", "cost"),
    [
        (("w*x + b",), lambda w, b: np.mean((w * X + b - Y) ** 2) / 2),
        (("w*x + b", "logcosh", "w^4/m"), lambda w, b: np.mean(np.log(np.cosh(w * X + b - Y))) + w**4 / 3),
        (
            ("sigmoid(w*x + b)", "cross-entropy"),
            lambda w, b: np.mean(np.log1p(np.exp(w * X + b)) - Y * (w * X + b)),
        ),
        (("exp(2*w*x - b)", "3*(yhat - y)^2"), lambda w, b: 3 * np.mean((np.exp(2 * w * X - b) - Y) ** 2)),
        (("a*exp(k*x)",), lambda a, k: np.mean((a * np.exp(k * X) - Y) ** 2) / 2),
        (("a*tanh(w*x + b)",), lambda a, w, b: np.mean((a * np.tanh(w * X + b) - Y) ** 2) / 2),
        (
            ("z = w*x + b + 1; h = tanh(z); yhat = 2*h", "(yhat - y)^2 + z^2"),
            lambda w, b: np.mean((2 * np.tanh(w * X + b + 1) - Y) ** 2 + (w * X + b + 1) ** 2),
        ),
    ],
)
def test_the_displayed_hessian_matches_second_differences(problem, cost):
    spec = specify(*problem)
    at = np.array([0.3, -0.7, 0.4])[: len(spec.parameters)]
    steps = 1e-4 * np.eye(len(at))
    expected = [
        [sum(s * t * cost(*(at + s * p + t * q)) for s in (1, -1) for t in (1, -1)) / 4e-8 for q in steps]
        for p in steps
    ]
    shown = shown_matrix(spec, dict(zip(spec.parameters, at, strict=True)))
    np.testing.assert_allclose(shown, expected, rtol=1e-5, atol=1e-6)


def test_the_line_has_the_textbook_hessian():
    assert read() == ["H = [(1/m) Σ (x⁽ⁱ⁾)², (1/m) Σ x⁽ⁱ⁾; (1/m) Σ x⁽ⁱ⁾, 1]"]


def test_many_parameters_are_shown_compactly():
    assert read("sigmoid(w1*x1 + w2*x2 + w3*x3 + b)", "cross-entropy", "w1^2")[-3:] == [
        "a = [x₁, x₂, x₃, 1]ᵀ",
        "[2, 0, 0, 0]",
        "H = (1/m) Σ ŷ⁽ⁱ⁾ (1 − ŷ⁽ⁱ⁾) a⁽ⁱ⁾ (a⁽ⁱ⁾)ᵀ + P",
    ]
    network = " + ".join(f"v{k}*tanh(w{k}*x + b{k})" for k in range(1, 9))
    assert read(network)[-1] == "H = (1/m) Σ (A⁽ⁱ⁾)ᵀG⁽ⁱ⁾A⁽ⁱ⁾"


def test_new_letters_keep_clear_of_the_authors():
    assert read("H*x + b")[0].startswith("K = ")


def test_a_name_of_the_authors_is_not_given_another_meaning():
    assert read("z = w*x + b + 1; yhat = a*exp(z) + c")[0] == "φ(u, a, c) = (a exp(u + 1) + c − y)²/2"


@pytest.mark.parametrize(
    ("loss", "penalty", "ending"),
    [
        ("huber", None, "where |ŷ − y| = δ."),
        ("squared", "abs(w)", "where w = 0."),
        ("hinge", None, "where yŷ = 1."),
    ],
)
def test_the_kinks_are_named(loss, penalty, ending):
    spec = specify("w*x + b", loss, penalty)
    assert Text(spec).sentence(hessian(spec)[-1]) == f"This holds away from the kinks, which are {ending}"


def test_a_false_identity_raises():
    x = Datum("x", real=True)
    check(Mean((x - Mean(x)) ** 2), Mean(x**2) - Mean(x) ** 2)
    with pytest.raises(CheckError):
        check(Mean(x**2), Mean(x) ** 2)


def test_a_corrupted_entry_is_caught(monkeypatch):
    monkeypatch.setattr(module.Hessian, "entry", lambda self, j, k: sp.Integer(j + k))
    with pytest.raises(CheckError):
        _ = module.hessian(specify("p*x + q*x^5")).matrix


@pytest.mark.parametrize("seed", range(20))
def test_a_right_hessian_passes_its_check_and_a_slightly_wrong_one_does_not(seed, monkeypatch):
    spec = specify(*random_problem(seed))
    assert module.hessian(specify(*random_problem(seed))).matrix.shape == (2, 2)
    right = module._shortest
    monkeypatch.setattr(module, "_shortest", lambda *args: right(*args) + sp.Rational(1, 10**6))
    with pytest.raises(CheckError):
        _ = module.hessian(spec).matrix


@pytest.mark.parametrize("border", ["0.001", "1", "7000"])
@pytest.mark.parametrize("case", [(1, 0), (0, 1)])
def test_a_second_derivative_that_is_wrong_in_one_case_is_caught(border, case, monkeypatch):
    right = module._shortest

    def wrong(*args):
        (kink,) = right(*args).atoms(Select)
        return right(*args) + Select(kink.args[0], *case)

    monkeypatch.setattr(module, "_shortest", wrong)
    spec = specify("w*x + b", f"where(y^2 > {border}^2, (yhat - y)^4, (yhat - y)^2)")
    with pytest.raises(CheckError):
        _ = module.hessian(spec).matrix


@pytest.mark.parametrize("model", ["exp(w*log(x - 5000) + b)", "1e-40*sin(1e30*w*x)"])
def test_a_far_domain_and_extreme_numbers_raise_no_false_alarm(model):
    assert hessian(specify(model))


def test_a_hessian_that_cannot_be_checked_is_not_shown():
    with pytest.raises(InputError, match="undefined at every point"):
        hessian(specify("sqrt(w*x - x^2 - w^2)"))
