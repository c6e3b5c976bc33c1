"""Steps of the right size: the algebra has lines of its own, and the results are tidy."""

import random
from dataclasses import replace

import pytest
from oracle import evaluate, slope

from derive import Problem
from derive.calculus import rewrites
from derive.calculus.brief import brief
from derive.calculus.derivation import derivation
from derive.calculus.differentiation import Backward
from derive.calculus.rules import MEANINGS
from derive.calculus.tidy import cancels, prune, tidy
from derive.formula import tree
from derive.formula.parser import parse
from derive.formula.printing import formula_text
from derive.formula.program import Program
from derive.formula.spec import specify
from derive.render.text import Text
from numeric.errors import CheckError

PROBIT = "(1 + erf((w*x + b)/sqrt(2)))/2"
FOCAL = "-y*(1 - yhat)^2*log(yhat) - (1 - y)*yhat^2*log(1 - yhat)"


def lines(spec, chain):
    return [(step.rule, Text(spec)(step.formula).replace("⁽ⁱ⁾", "")) for step in chain.steps]


def chain_in(name, *problem):
    steps = derivation(specify(*problem))
    chains = {chain.left.args[1].text: chain for chain in steps.backward} | steps.gradient
    chain = chains[name]
    return steps.spec, steps.engine.entry_chains.get(chain.left, chain)


def plain(formula):
    z = tree.name("z")
    start = tree.partial(parse(formula), z)
    return Backward(specify(), Program({}), [z]).chain(tree.partial(tree.name("J"), z), start)


@pytest.mark.parametrize(
    "model", ["sigmoid(w*x + b)", "σ(w^T x + b)", "1/(1 + exp(-(w*x + b)))", "1 - 1/(1 + exp(w*x + b))"]
)
def test_logistic_regression_shows_its_cancellation(model):
    assert lines(*chain_in("z", model, "cross-entropy"))[-3:] == [
        ("cancel", "−y (1 − ŷ) + (1 − y) ŷ"),
        ("expand", "−y + yŷ + ŷ − yŷ"),
        ("collect", "ŷ − y"),
    ]


def test_probit_goes_over_a_common_denominator():
    found = lines(*chain_in("z", PROBIT, "cross-entropy"))
    assert [rule for rule, _ in found[-4:]] == ["powers", "common denominator", "expand", "collect"]
    assert found[-1][1] == "(ŷ − y) exp(−z²/2)/(ŷ (1 − ŷ) sqrt(2π))"


def test_softmax_reads_as_on_the_board():
    spec, chain = chain_in("z", "softmax(W @ x + b)", "cross-entropy")
    (jacobian,) = derivation(spec).engine.jacobians.values()
    assert lines(spec, jacobian)[-3:] == [
        ("expand", "(exp(zₖ)/(Σₗ exp(zₗ))) δₖⱼ − (exp(zₖ)/(Σₗ exp(zₗ))) (exp(zⱼ)/(Σₗ exp(zₗ)))"),
        ("by name", "ŷₖ δₖⱼ − ŷₖ ŷⱼ"),
        ("factor", "ŷₖ (δₖⱼ − ŷⱼ)"),
    ]
    assert lines(spec, chain)[-5:] == [
        ("cancel", "−Σₖ yₖ (δₖⱼ − ŷⱼ)"),
        ("expand", "−Σₖ yₖ δₖⱼ + (Σₖ yₖ) ŷⱼ"),
        ("one term", "−yⱼ + (Σₖ yₖ) ŷⱼ"),
        ("one-hot", "−yⱼ + ŷⱼ"),
        ("simplify", "ŷⱼ − yⱼ"),
    ]


RESULTS = [
    ("s", ["a*exp(-(x - mu)^2/(2*s^2))"], "(1/m) Σ (ŷ − y) ŷ (x − μ)²/s³"),
    ("s", ["exp(-(x - mu)^2/(2*s^2))/(s*sqrt(2*pi))"], "(1/m) Σ (ŷ − y) ŷ ((x − μ)² − s²)/s³"),
    ("z", ["1/(1 + exp(-(w*x + b)))"], "(ŷ − y) ŷ (1 − ŷ)"),
    ("K", ["V*x/(K + x)"], "−(1/m) Σ (ŷ − y) ŷ/(K + x)"),
    ("z", ["(1 + tanh(w*x + b))/2", "cross-entropy"], "2 (ŷ − y)"),
    ("z", ["1 - exp(-exp(w*x + b))", "cross-entropy"], "(ŷ − y) exp(z)/ŷ"),
    ("z", ["softplus(w*x + b)", "poisson"], "(1 − y/ŷ) σ(z)"),
    ("w", ["exp(w @ x + b)", "poisson"], "(1/m) Σ (ŷ − y) xⱼ"),
    ("b", ["a*exp(b*x)", "poisson"], "(1/m) Σ (ŷ − y) x"),
    ("yhat", ["w*x + b", "logcosh"], "tanh(ŷ − y)"),
    ("yhat", ["w*x + b", "log(1 + exp(yhat)) - y*yhat"], "σ(ŷ) − y"),
    ("yhat", ["w*x + b", "(yhat - y)^2/(1 + (yhat - y)^2)"], "2 (ŷ − y)/(1 + (ŷ − y)²)²"),
    ("yhat", ["w @ x + b", "max(0, -y*yhat)"], "{−y if yŷ < 0; 0 otherwise}"),
    ("w", ["w*x + b", "0.5*(yhat - y)^2"], "(1/m) Σ (wx + b − y) x"),
    ("w", ["w*x", "squared", "w^2 + 2*w^2"], "(1/m) Σ (wx − y) x + 6w"),
    (
        "z",
        ["sigmoid(w*x + b)", FOCAL],
        "−y (1 − ŷ)² (1 − ŷ − 2 log(ŷ) ŷ) − (1 − y) ŷ² (2 log(1 − ŷ) (1 − ŷ) − ŷ)",
    ),
]


@pytest.mark.parametrize(("name", "problem", "result"), RESULTS)
def test_results_are_tidy_and_simplify_hides_no_algebra(name, problem, result):
    spec, chain = chain_in(name, *problem)
    assert lines(spec, chain)[-1][1] == result
    assert {rule for rule, _ in chain.lines} <= set(MEANINGS)
    for (_, before), (rule, after) in zip(chain.lines, chain.lines[1:], strict=False):
        if rule == "simplify":
            assert not cancels(tree.unmarked(before))
            assert set(before.names()) == set(after.names())


@pytest.mark.parametrize(
    ("formula", "result"),
    [
        ("1/(1 + exp(-z))", "sigmoid(z)*(1 - sigmoid(z))"),
        ("exp(z)/(exp(z) + 1)", "sigmoid(z)*(1 - sigmoid(z))"),
        ("(1 + exp(-z))^-1", "sigmoid(z)*(1 - sigmoid(z))"),
        ("log(1 + exp(z))", "sigmoid(z)"),
        ("(exp(z) - exp(-z))/(exp(z) + exp(-z))", "1 - tanh(z)^2"),
        ("z/(1 + z^2)", "(1 - z^2)/(1 + z^2)^2"),
        ("z/sqrt(1 + z^2)", "1/(1 + z^2)^(3/2)"),
        ("log(z + sqrt(z^2 + 1))", "1/sqrt(z^2 + 1)"),
        ("log(z/(1 - z))", "1/(z*(1 - z))"),
        ("-z*log(z) - (1 - z)*log(1 - z)", "log(1 - z) - log(z)"),
        ("z*(z - 1)", "2*z - 1"),
        ("exp(z)*exp(-2*z)", "-exp(-z)"),
        ("(z - 1)/(1 - z)^3", "-2/(1 - z)^3"),
        ("0.1*z^2", "0.2*z"),
        ("z^4 - 3*z^2 + z", "4*z^3 - 6*z + 1"),
    ],
)
def test_plain_functions(formula, result):
    assert formula_text(plain(formula).steps[-1].formula) == result


def test_a_bracket_is_multiplied_only_where_it_is_a_factor():
    line = rewrites.cancelled(parse("(1 + 1/u)*u*log(1 + 1/u)"))
    assert formula_text(line) == "(u + 1)*log(1 + 1/u)"


def test_a_wrong_move_is_caught(monkeypatch):
    monkeypatch.setattr(rewrites, "plus_first", lambda node: tree.ONE)
    with pytest.raises(CheckError, match="'collect'"):
        assert plain("z/(1 + z^2)").result


def generated(rng, depth):
    if not depth:
        return rng.choice(["z", "z", "2", "0.5", "exp(z)", "(1 + exp(-z))", "sqrt(2)", "(1 + z)"])
    a, b = generated(rng, depth - 1), generated(rng, rng.randrange(depth))
    forms = [f"({a} + {b})", f"{a}*({a} + {b})", f"({a})/({b})", f"({a})/(1 + {a})", f"({a})^2", f"sqrt({a})"]
    return rng.choice(forms)


@pytest.mark.parametrize("seed", range(25))
def test_algebra_keeps_the_value(seed):
    formula = generated(random.Random(seed), 3)
    derived = evaluate(formula_text(plain(formula).steps[-1].formula), z=0.7)
    expected = slope(lambda z: evaluate(formula, z=z), {"z": 0.7}, "z")
    assert float(derived) == pytest.approx(expected, rel=1e-11, abs=1e-14)


def test_a_tail_does_not_become_zero_times_infinity():
    objective = Problem("1 - exp(-exp(w*x + b))", "cross-entropy").objective([1], [1])
    assert list(objective.evaluate([800, 0])[1]) == [0, 0]


def test_no_rule_drops_what_the_line_before_left():
    _, chain = chain_in("w", "w*x + b")
    for _, line in chain.lines[:-2]:
        assert len(prune(tree.unmarked(line)).leaves()) == len(line.leaves())
        assert tree.ZERO not in line.walk()


def test_numbers_in_a_product_become_one():
    products = ["2*0.25*w", "4*0.25*w", "0.1*w/3", "2*1e-8*w"]
    assert [formula_text(tidy(parse(p))) for p in products] == ["0.5*w", "w", "0.1*w/3", "2e-08*w"]


def test_brief_takes_four_lines_for_the_straight_line():
    spec, chain = chain_in("w", "f_{w,b}(x) = wx + b")
    assert lines(spec, brief(chain)) == [
        ("definition, linearity", "(1/(2m)) Σ ∂/∂w (wx + b − y)²"),
        ("chain", "(1/(2m)) Σ 2 (wx + b − y) ∂/∂w (wx + b − y)"),
        ("linearity", "(1/(2m)) Σ 2 (wx + b − y) x"),
        ("simplify", "(1/m) Σ (wx + b − y) x"),
    ]


def test_brief_keeps_the_cancellation_and_rules_that_it_does_not_know():
    spec, chain = chain_in("z", "sigmoid(w*x + b)", "cross-entropy")
    assert lines(spec, brief(chain))[-2:] == [
        ("cancel", "−y (1 − ŷ) + (1 − y) ŷ"),
        ("expand, collect", "ŷ − y"),
    ]
    unknown = replace(chain, lines=[("new rule", line) for _, line in chain.lines])
    assert brief(unknown).lines == unknown.lines
