import dataclasses
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
import sympy as sp

from derive.convexity import Witness, convexity, proved_convex
from derive.convexity.intervals import REALS
from derive.convexity.ranges import bounds
from derive.formula.functions import FUNCTIONS, Function
from derive.formula.parser import parse
from derive.formula.spec import specify
from derive.render.javascript import javascript
from derive.render.tex import Tex
from derive.render.text import Text

LINEAR_30 = " + ".join(f"w{k}*x{k}" for k in range(1, 31)) + " + b"
NETWORK_25 = " + ".join(f"v{k}*tanh(w{k}*x + b{k})" for k in range(1, 9)) + " + c"
LOGISTIC = ("sigmoid(w*x + b)", "cross-entropy")


def read(problem, part="proof"):
    spec = specify(*problem)
    statements = getattr(convexity(spec), part)
    for statement in statements:  # Whatever is said can also be typeset.
        Tex(spec).sentence(statement)
        Tex(spec).tex(statement.formula or spec.loss)
    text = Text(spec)
    return " ".join(text.sentence(s) + (f" {text(s.formula)}" if s.formula else "") for s in statements)


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ((), "= (1/m) Σ (v₁x⁽ⁱ⁾ + v₂)² ≥ 0"),
        (LOGISTIC, "second derivative in z is exp(z)/(exp(z) + 1)² ≥ 0"),
        (("w*x + b", "absolute"), "At r = 0 the pieces meet, and the slope goes from −1 to 1."),
        (("w*x + b", "huber"), "For −1 < r < 1 it is r²/2"),
        (("w*x + b", "hinge"), "max(0, 1 − s) It is convex"),
        (("b", "log(1 + (yhat - y)^2)", "b^2/4"), "the loss and the penalty together"),
        (("w*log(x) + b",), "every data set on which it is defined: it needs x > 0."),
    ],
)
def test_a_proof_reads_like_the_textbook(problem, words):
    assert convexity(specify(*problem)).verdict == "convex"
    assert words in read(problem)


def test_terms_that_differ_only_in_name_share_one_proof():
    lasso = " + ".join(f"abs(w{k})" for k in range(1, 31))
    assert len(convexity(specify(LINEAR_30, "huber", lasso)).proof) < 25


@pytest.mark.parametrize(
    ("problem", "part"),
    [
        (("w*x + b", "exp(log(yhat))"), "log(ŷ)"),
        (("w*x + b", "yhat^3/yhat"), "ŷ³/ŷ"),
        (("w*x + b", "sqrt(yhat)^4"), "sqrt(ŷ)"),
        (("w*x + b", "(yhat - y)^2 + 0*log(yhat)"), "log(ŷ)"),
        (("w*x + b", "(yhat - log(y))^2", None, "nonnegative"), "log(y)"),
        (("w*x + b", "squared", "w^2/(m - 1)"), "m − 1 ≠ 0"),
        (("w*x + b", "squared", "-log(w)"), "log(w)"),
        (("w*log(-1 - x^2) + b",), "log("),
        (("exp(w*x + b)", "y*log(y/yhat) + yhat", None, "nonnegative"), "log(y/exp(wx + b))"),
    ],
)
def test_a_cost_that_may_be_undefined_is_never_called_convex(problem, part):
    assert convexity(specify(*problem)).verdict == "unknown"
    assert part in read(problem)


def test_a_part_need_only_be_defined_where_its_case_is_in_force():
    assert proved_convex(specify(loss="where(yhat > 1, -log(yhat), 1 - yhat)"))


@pytest.mark.parametrize(
    "loss",
    [
        "where(yhat == 1, 5, yhat^2)",
        "where(yhat == 1, 0, yhat^2)",
        "where(yhat > 0, yhat + 1e-40, -yhat)",
        "yhat^2 - 1e-200*abs(yhat)",
        "yhat^2 - 1e-200*(yhat^4 + yhat^2)^0.5",
        "yhat^2 - 1e-200*relu(yhat - 1e100)",
        "yhat^2 + (2 + 1e-30)*cos(yhat)",
        "exp(yhat) - 1e-200*yhat^2",
    ],
)
def test_a_flaw_too_small_to_see_still_stops_the_proof(loss):
    assert not proved_convex(specify(loss=loss))


def test_unknown_names_the_part_that_was_not_decided():
    problem = ("w1*x1 + w2*x2", "squared", "w1^2 + w2^2 + abs(w1*w2)")
    assert convexity(specify(*problem)).verdict == "unknown"
    assert "|w₁w₂|" in read(problem)


@pytest.mark.parametrize(
    "problem",
    [("sigmoid(w*x + b)", "squared"), ("vmax*x/(k + x)", "squared"), (NETWORK_25, "squared")],
    ids=["sigmoid", "pole", "network"],
)
def test_a_witness_is_simple_and_its_chord_lies_plainly_below_the_curve(problem, oracle):
    witness = convexity(specify(*problem)).witness
    assert oracle.witnessed((*problem, None, None, {}), witness.as_json())
    assert set(witness.as_json()) == {"example", "a", "b"}
    numbers = [value for part in (witness.example, witness.a, witness.b) for value in part.values()]
    assert all(abs(value) <= 20 and value.denominator <= 10 for value in numbers)
    ts, values = witness.chord(41)
    assert (ts[0], ts[20], ts[40]) == (0, 0.5, 1)
    assert all(map(math.isfinite, values))
    assert values[20] - (values[0] + values[40]) / 2 > 0.15 * (max(values) - min(values))
    assert "above its chord" in read(problem)


def test_a_witness_says_how_often_its_example_is_repeated():
    assert convexity(specify("b", "log(1 + (yhat - y)^2)", "b^2/(8*m)")).witness.as_json()["m"] >= 2


def test_a_false_witness_is_not_confirmed():
    def claim(loss, a, b, y=0, target=None):
        spec = specify("b", loss, None, target)
        return Witness({"y": Fraction(y)}, {"b": Fraction(a)}, {"b": Fraction(b)}, None, spec)

    assert claim("-abs(yhat)", -1, 1).confirmed()
    assert not claim("-abs(yhat)", 1, 3).confirmed()
    assert not claim("log(exp(yhat))", 1, 3).confirmed()
    assert not claim("-yhat^3/yhat", -1, 1).confirmed()
    assert not claim("-abs(yhat)", -1, 1, 2, "binary").confirmed()


@pytest.mark.parametrize(
    ("problem", "unique", "exists"),
    [
        ((), "exactly when the values of x are not all the same", "exists on every data set"),
        (("w*x",), "exactly when the values of x are not all 0", "exists on every data set"),
        (("a*x^2 + b*x + c",), "columns x², x and 1 are linearly independent", "on every data set"),
        (("w*x + b", "squared", "w^2/m"), "on every data set there is at most one", "on every data set"),
        (("w*x + b", "squared", "abs(w)"), "unique whenever the values of x", "on every data set"),
        (("w*x + b", "absolute"), "only if", "exists on every data set"),
        (("w*x + b", "hinge", "w^2"), "strictly convex in w", "exists on every data set"),
        (LOGISTIC, "exactly when the values of x", "wx + b ≥ 0 on every example with y = 1"),
        (("w*x + b", "softplus(yhat) - y*yhat", None, "binary"), "exactly when", "separable"),
        ((*LOGISTIC, "w^2"), "at most one", "some example has y = 0 and some example has y = 1"),
        ((*LOGISTIC, "w^2 + b^2"), "at most one", "exists on every data set"),
        (("exp(w*x + b)", "poisson"), "exactly when", "wx + b = 0 on every example with y > 0"),
        (("w*x + b", "squared", "w"), "whenever", "is invertible"),
        (("w*x + b", "-y*yhat", "abs(w) + abs(b)"), "Nothing is claimed", "Nothing is claimed"),
        (("sigmoid(w*x + b)",), "Nothing is claimed", "Nothing is claimed"),
    ],
)
def test_uniqueness_and_existence_are_separate_conditions_on_the_data(problem, unique, exists):
    assert unique in read(problem, "unique")
    assert exists in read(problem, "exists")


def test_a_new_function_works_through_its_meaning(monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "bent", Function(lambda u: (sp.sqrt(u**2 + 1) - 1) / 2 + u, ""))
    monkeypatch.setitem(FUNCTIONS, "airy", Function(sp.airyai, ""))
    assert convexity(specify(loss="bent(yhat - y)")).verdict == "convex"
    assert convexity(specify(loss="-bent(yhat - y)")).verdict == "not convex"
    assert convexity(specify(loss="airy(yhat - y)")).verdict == "unknown"


@pytest.fixture
def asinh(monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "asinh", Function(sp.asinh, "1/sqrt(1 + u^2)*du"))


def test_a_short_entry_gets_a_witness_and_a_proof(asinh, oracle):
    problem = ("asinh(w*x + b)", "squared", None, None, {})
    assert oracle.witnessed(problem, convexity(specify(*problem)).witness.as_json())
    assert proved_convex(specify(loss="(yhat - y)*asinh(yhat - y)"))


def test_a_short_entry_is_typeset_and_printed_to_javascript(asinh):
    spec = specify("asinh(w*x + b) + erf(c)")
    assert Tex(spec).tex(parse("asinh(w)")) == r"\operatorname{asinh}(w)"
    assert "Math.asinh(" in javascript(spec)
    assert "special.erf(" in javascript(spec)


def test_a_function_has_no_value_where_it_is_not_real(monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "acosh", Function(sp.acosh, ""))  # Its domain is left out.
    assert bounds(parse("acosh(1/2)"), {}) == REALS
    assert float(bounds(parse("acosh(2)"), {}).lo) == pytest.approx(math.acosh(2))


@pytest.mark.parametrize(
    ("program", "loss", "written_model", "written_loss", "verdict"),
    [
        ("z = w*x + b; yhat = sigmoid(z)", "cross-entropy", "sigmoid(w*x + b)", "cross-entropy", "convex"),
        ("z = w*x + b; yhat = sigmoid(z)", "squared", "sigmoid(w*x + b)", "squared", "not convex"),
        ("z = w*x + b; yhat = exp(z)", "yhat - y*z", "exp(w*x + b)", "yhat - y*(w*x + b)", "convex"),
        ("z = w*x; yhat = z + b", "yhat^2 - z^2", "w*x + b", "yhat^2 - (w*x)^2", "not convex"),
        ("a = log(w); yhat = where(w > 1, a, 0)", "yhat", "where(w > 1, log(w), 0)", "yhat", "not convex"),
        ("a = log(w); yhat = exp(a)", "yhat", "exp(log(w))", "yhat", "unknown"),
    ],
)
def test_a_program_gets_the_verdict_of_its_formula(program, loss, written_model, written_loss, verdict):
    assert convexity(specify(program, loss)).verdict == verdict
    assert convexity(specify(written_model, written_loss)).verdict == verdict


def test_naming_a_linear_part_does_not_lose_what_it_needs():
    assert "it needs x > 0" in read(("exp(w*x) + exp(2*w*x + 0*log(x))", "yhat"))
    assert not proved_convex(specify("w*x + b", "yhat^2 + abs(2*w*x + 2*b + 0*log(y))"))


def doubling(template):
    """30 lines, each of which uses the one before it twice."""
    lines = [f"h{k + 1} = " + template.replace("#", f"h{k}") for k in range(29)]
    return "; ".join(["h0 = w*x + b", *lines])


def nested(template, depth):
    return template.replace("#", nested(template, depth - 1)) if depth else "yhat"


@pytest.mark.parametrize(
    ("model", "loss", "verdict"),
    [
        (f"sigmoid({LINEAR_30})", "cross-entropy", "convex"),
        (f"sigmoid({LINEAR_30})", "squared", "not convex"),
        ("w*x + b", nested("2*exp(1 + #)", 25), "convex"),
        ("w*x + b", nested("where(# > 1, yhat, 2*yhat)", 12), "not convex"),
        ("w*x + b", "*".join(f"(yhat - {k})" for k in range(100)), "not convex"),
        ("w*x + b", "where(yhat < 1e12, 3^yhat, 3^yhat + yhat - 1e12)", "unknown"),
        (nested("tanh(#)", 14).replace("yhat", "w*x + b"), "squared", "not convex"),
        (nested("abs(#)", 25).replace("yhat", "w*x + b"), "yhat^2", "convex"),
        (f"max({', '.join(f'w{k}*x + b{k}' for k in range(24))})", "relu(yhat - y)", "convex"),
        (doubling("tanh(#) + #/2"), "squared", "not convex"),
        (doubling("# + #"), "squared", "unknown"),
    ],
    ids=[
        "logistic",
        "sigmoid",
        "tower",
        "conditions",
        "product",
        "power",
        "tanh",
        "abs",
        "max",
        "doubling",
        "linear",
    ],
)
def test_a_large_cost_gets_an_answer(model, loss, verdict):
    assert convexity(specify(model, loss)).verdict == verdict


def test_it_works_in_threads_and_the_result_is_frozen():
    specs = [specify(loss=f"{sign}log(cosh(yhat - y + 7))") for sign in ("", "-")]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(convexity, specs))
    assert [result.verdict for result in results] == ["convex", "not convex"]
    with pytest.raises(dataclasses.FrozenInstanceError):
        results[0].verdict = "unknown"


def test_the_answer_is_the_same_under_any_hash_seed_and_proving_needs_no_numpy():
    script = (
        "import sys; from derive.convexity import convexity; from derive.formula.spec import specify\n"
        "print(ascii(convexity(specify('sigmoid(w*x + b)', 'cross-entropy', 'abs(w - b) + w^2'))))\n"
        "assert 'numpy' not in sys.modules\n"
        "print(ascii(convexity(specify('a*exp(b*x)'))))"
    )
    outputs = {
        subprocess.run(
            [sys.executable, "-c", script],
            env={**os.environ, "PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        ).stdout
        for seed in ("1", "2")
    }
    assert len(outputs) == 1
