"""Derivations with vectors and matrices: the lines that courses end in, and the checks on each step."""

import pytest
import sympy as sp

from derive import Problem
from derive.calculus import array_backward, collecting, stacking
from derive.calculus.derivation import derivation
from derive.calculus.rules import MEANINGS
from derive.formula import tree
from derive.render.payloads import derivation_payload
from numeric.errors import CheckError

NETWORK = "z1 = W1 @ x + b1; h = tanh(z1); z2 = W2 @ h + b2; yhat = softmax(z2)"


def squeezed(text):
    return "".join(text.replace("⁽ⁱ⁾", "").split())


def layers(count):
    lines = [f"h{k} = relu(W{k} @ {f'h{k - 1}' if k > 1 else 'x'} + b{k})" for k in range(1, count)]
    return "; ".join([*lines, f"softmax(W{count} @ h{count - 1} + b{count})"])


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (("theta^T x",), ["(1/m) Σ (θᵀx − y) xⱼ", "∇J = (1/m) Σ (θᵀx − y) x", "∇J = (1/m) Xᵀ(Xθ − y)"]),
        (("w @ x + b", "squared", "λ*sum(abs(w))", None, {"λ": None}), ["(wᵀx + b − y) x + λ sign(w)"]),
        (("sigmoid(w^T x + b)", "cross-entropy"), ["= −y (1 − ŷ) + (1 − y) ŷ  cancel", "= ŷ − y"]),
        (("exp(w @ x + b)", "poisson"), ["∇_w J = (1/m) Σ (ŷ − y) x"]),
        (("w @ x + b", "hinge"), ["∇_w J = (1/m) Σ {−yx if yŷ < 1; 0 otherwise}"]),
        (("w @ x", "max(0, -y*yhat)"), ["∇J = (1/m) Σ {−yx if yŷ < 0; 0 otherwise}"]),
        (
            ("softmax(W @ x + b)", "cross-entropy"),
            ["= ŷₖ (δₖⱼ − ŷⱼ)", "(Σₖ yₖ) ŷⱼ", "∂L/∂z = ŷ − y", "∇_W J = (1/m) Σ (ŷ − y) xᵀ", "(Ŷ − Y)ᵀX"],
        ),
        (("z = W @ x; exp(z)/sum(exp(z))", "cross-entropy"), ["∂L/∂z = ŷ − y"]),
        (("W @ x + b",), ["∇_W J = (1/m) Σ (ŷ − y) xᵀ", "Ŷ = XWᵀ + 𝟏bᵀ", "∇_b J = (1/m) (Ŷ − Y)ᵀ𝟏"]),
        (("x @ W + b",), ["∇_W J = (1/m) Σ x (ŷ − y)ᵀ", "∇_W J = (1/m) Xᵀ(Ŷ − Y)", "W (n × K)"]),
        (
            (NETWORK, "cross-entropy"),
            ["∂L/∂z₂ = ŷ − y", "∂L/∂z₁ = (W₂ᵀ ∂L/∂z₂) ⊙ (1 − h²)", "∇_W₁ J = (1/m) Σ (∂L/∂z₁) xᵀ"],
        ),
        (("W^T tanh(W @ x)",), ["∇J = (1/m) Σ ((∂L/∂z) xᵀ + h (ŷ − y)ᵀ)"]),
        (("a*exp(-(x - mu)^2/(2*s^2))",), ["(x − μ)²/s³"]),
    ],
)
def test_the_lines_are_those_of_the_board(arguments, lines):
    shown = squeezed(Problem(*arguments).show(width=140))
    assert [line for line in lines if squeezed(line) not in shown] == []


def test_a_layer_adds_a_few_lines_whatever_its_width():
    def length(count, **options):
        return len(
            [line for line in Problem(layers(count), "cross-entropy", **options).show().splitlines() if line]
        )

    assert length(5) - length(4) <= 15
    assert length(3, sizes={"W1": 1000, "W2": 500}) <= length(3) + 1


def test_each_step_says_its_rule_and_how_it_was_checked():
    payload = derivation_payload(Problem(NETWORK, "cross-entropy").spec)
    assert payload["shapes"]["W2"] == ("K", "n1")
    assert [step["rule"] for step in payload["steps"]["W2"]][-3:] == ["one term", "collected", "stacked"]
    steps = [
        step for chains in (payload["steps"], payload["backward"]) for own in chains.values() for step in own
    ]
    assert {step["checked"] for step in steps} == {"at small sizes"}
    assert {step["rule"] for step in steps} <= set(MEANINGS)
    assert payload["steps"]["W1"][-1]["left"] == r"\nabla_{\mathbf{W}_{1}} J"


def test_a_forgotten_transpose_is_caught_even_in_a_square_matrix(monkeypatch):
    monkeypatch.setattr(collecting, "transposed", lambda matrix: matrix)
    with pytest.raises(CheckError, match="collected"):
        Problem("w @ tanh(W @ tanh(W @ x))").show()


def test_a_sum_that_keeps_the_wrong_term_is_caught(monkeypatch):
    right = array_backward.contracted
    monkeypatch.setattr(array_backward, "contracted", lambda line: right(line).replace({tree.ONE: tree.TWO}))
    with pytest.raises(CheckError, match="one term"):
        Problem("w @ x").show()


def test_a_wrong_stacked_form_is_caught(monkeypatch):
    right = stacking.all_at_once
    monkeypatch.setattr(stacking, "all_at_once", lambda spec, node: tree.neg(right(spec, node)))
    with pytest.raises(CheckError, match="stacked"):
        Problem("w @ x").show()


def test_the_entries_of_y_add_up_to_one_only_for_classes():
    loss = "-sum(y*log(yhat))"
    assert "sum(y) ŷ" in Problem("softmax(W @ x)", loss).show()
    assert "sum(y)" not in Problem("softmax(W @ x)", loss, target="class").show()


def test_a_matrix_for_each_example_has_no_stacked_form():
    assert "do not stack" in Problem("w @ (tanh(outer(u, x)) @ x)").show()


def test_the_sympy_gradient_is_one_partial_and_not_their_sum():
    x, y, w = map(sp.IndexedBase, "xyw")
    rows, targets = [[2, 1, 0], [1, 3, 5]], [1, 2]
    values = {x[i + 1, j + 1]: value for i, row in enumerate(rows) for j, value in enumerate(row)}
    values |= {y[1]: 1, y[2]: 2, w[1]: 0, w[2]: 0, w[3]: 0}
    slope = Problem("w @ x").gradient["w"].subs({"m": 2, "n": 3})
    found = [slope.subs(sp.Symbol("j", integer=True), j).doit().subs(values) for j in (1, 2, 3)]
    assert found == [-sp.Rational(targets[0] * a + targets[1] * b, 2) for a, b in zip(*rows, strict=True)]
    assert Problem("w @ x").cost.subs({"m": 2, "n": 3}).doit().subs(values) == sp.Rational(5, 4)


def test_the_work_does_not_depend_on_the_sizes():
    small, large = (Problem(NETWORK, "cross-entropy", sizes={"W1": size}).spec for size in (2, 10**6))
    assert derivation(small).gradient["W1"].result == derivation(large).gradient["W1"].result
