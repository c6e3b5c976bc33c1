"""From a likelihood to its loss, against the named losses and SciPy's densities."""

import numpy as np
import pytest
from scipy import stats

from derive import Problem
from derive.calculus.likelihood import probability, solved
from derive.calculus.likelihood_checks import Logarithms
from derive.formula import tree
from derive.formula.parser import parse
from derive.formula.printing import formula_text
from derive.formula.spec import specify
from numeric.errors import InputError

LINE, LOGISTIC, RATE, CLASSES = "w*x + b", "sigmoid(w*x + b)", "exp(w*x + b)", "softmax(W @ x + b)"


@pytest.mark.parametrize(
    ("model", "likelihood", "loss"),
    [
        (LOGISTIC, "Bernoulli", "cross-entropy"),
        (RATE, "poisson", "poisson"),
        (CLASSES, "multinoulli", "cross-entropy"),
        ("sigmoid(W @ x)", "bernoulli", "bce"),
        ("h(x) = σ(wx + b)", r"p(y \mid x; \theta) = (h(x))^y (1 - h(x))^{1-y}", "cross-entropy"),
        (RATE, r"\frac{\hat{y}^y e^{-\hat{y}}}{y!}", "poisson"),
        (RATE, "yhat^y*exp(-yhat)/gamma(y + 1)", "poisson"),
        (CLASSES, r"\prod_{k=1}^{K} \hat{y}_k^{y_k}", "cross-entropy"),
        (CLASSES, "sum(y)!/prod(y!)*prod(yhat^y)", "cross-entropy"),
    ],
)
def test_the_named_loss_and_its_target_come_out(model, likelihood, loss):
    derived, named = specify(model, likelihood=likelihood), specify(model, loss)
    assert (derived.loss, derived.target) == (named.loss, named.target)


@pytest.mark.parametrize(
    ("model", "likelihood", "parameters", "ending"),
    [
        (LINE, "normal", [], "(1/m) Σ (ŷ⁽ⁱ⁾ − y⁽ⁱ⁾)²/(2σ²) With σ = 1, this is the squared loss."),
        (
            LINE,
            "normal",
            ["sigma"],
            "σ² = (1/m) Σ (ŷ⁽ⁱ⁾ − y⁽ⁱ⁾)² solve; ✓ proved So σ² is the mean squared error.",
        ),
        (LINE, "laplace", [], "With scale = 1, this is the absolute loss."),
        ("w @ x + b", "laplace", ["scale"], "So scale is the mean absolute error."),
        ("W @ x", "normal", ["σ"], "σ² = (1/(mK)) Σ Σⱼ (ŷⱼ⁽ⁱ⁾ − yⱼ⁽ⁱ⁾)² solve; ✓ checked at small sizes"),
        (LOGISTIC, "bernoulli", [], "This is the cross-entropy loss."),
        (RATE, "poisson", [], "(1/m) Σ (ŷ⁽ⁱ⁾ − y⁽ⁱ⁾ log(ŷ⁽ⁱ⁾)) This is the poisson loss."),
        (CLASSES, "categorical", [], "(−Σⱼ yⱼ⁽ⁱ⁾ log(ŷⱼ⁽ⁱ⁾)) This is the cross-entropy loss."),
    ],
)
def test_what_courses_derive(model, likelihood, parameters, ending):
    text = Problem(model, likelihood=likelihood, parameters=parameters).show(part="likelihood")
    assert ending in " ".join(text.split())
    assert "log of a product" in text
    assert "numerically" not in text


@pytest.mark.parametrize(
    ("model", "likelihood", "log_p"),
    [
        (LOGISTIC, r"\binom{9}{y} \hat{y}^y (1 - \hat{y})^{9 - y}", lambda y, p: stats.binom.logpmf(y, 9, p)),
        (
            RATE,
            "(y + 1)*(2/(2 + yhat))^2*(yhat/(2 + yhat))^y",
            lambda y, p: stats.nbinom.logpmf(y, 2, 2 / (2 + p)),
        ),
        (RATE, "(2/yhat)^2*y*exp(-2*y/yhat)/Gamma(2)", lambda y, p: stats.gamma.logpdf(y, 2, scale=p / 2)),
        (LINE, "1/(pi*(1 + (y - yhat)^2))", stats.cauchy.logpdf),
    ],
)
def test_the_cost_is_scipys_less_a_constant(model, likelihood, log_p):
    problem, x, y = Problem(model, likelihood=likelihood), np.arange(4.0), np.array([1.0, 4, 2, 7])
    objective = problem.objective(x, y)
    gaps = [objective.cost(t) + log_p(y, objective.predict(t, x)).mean() for t in ([0.3, -1], [-0.5, 0.2])]
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-12)
    assert "Dropping" in problem.show(part="likelihood")


@pytest.mark.parametrize(
    ("likelihood", "loss"),
    [
        ("2*y*yhat*exp(-yhat)", "yhat - log(y*yhat)"),
        ("yhat^2*exp(-yhat)", "yhat - log(yhat^2)"),
        ("y*exp(-yhat)/yhat", "yhat - log(y/yhat)"),
        ("exp(-(y^2 - 2*y*yhat + yhat^2)/2)", "-2*y*yhat/2 + yhat^2/2"),
    ],
)
def test_only_what_is_valid_is_split(likelihood, loss):
    problem = Problem(LINE, likelihood=likelihood)
    assert formula_text(problem.spec.loss) == loss
    assert problem.show(part="likelihood")


@pytest.mark.parametrize(
    ("before", "after"),
    [("log(y*yhat)", "log(y) + log(yhat)"), ("log(yhat^2)", "2*log(yhat)"), ("log(2*yhat)", "2*log(yhat)")],
)
def test_the_checker_refuses_a_wrong_law(before, after):
    spec = specify(LINE, likelihood="normal")
    checker = Logarithms(spec, probability(spec), spec.likelihood.density)
    assert checker.compare(tree.total(parse(before)), tree.total(parse(after))) is None


def test_the_checker_refuses_a_wrong_solution():
    value = solved(specify(LINE, likelihood="normal", parameters=["sigma"]), "sigma").value
    assert value.verifier.compare(tree.name("sigma"), value.result) is None


def test_the_models_sigma_is_not_the_noise():
    spec = specify("a*exp(-x^2/(2*σ^2))", likelihood="normal")
    assert (spec.parameters, spec.likelihood.defaults) == (("a", "σ"), ("sigma_y",))
    assert specify("σ(w*x)", likelihood="normal", parameters=["sigma"]).parameters == ("w", "sigma")


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"likelihood": "normal", "loss": "squared"}, "not both"),
        ({"likelihood": "student"}, "no likelihood called"),
        ({"likelihood": "exp(-abs(y - yhat)/b)/(2*b)"}, "b is a parameter of the model"),
        ({"likelihood": "laplace", "parameters": ["b"]}, "here scale"),
        ({"likelihood": "normal", "constants": {"sigma": -1}}, "must be positive"),
        ({"likelihood": "normal", "constants": {"sigma": 1}, "parameters": ["sigma"]}, "both a constant"),
        ({"likelihood": "yhat^y/gamma(yhat)"}, "would stay in the loss"),
        ({"model": "x/sigma", "likelihood": "normal", "constants": {"sigma": 2}}, "two readings"),
        ({"loss": "absolute"}, "likelihood='laplace'"),
    ],
)
def test_refusals(keywords, words):
    with pytest.raises(InputError, match=words):
        Problem(**keywords).show(part="likelihood")
