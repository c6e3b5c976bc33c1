"""The numbers that blocks show, against values worked out by hand on x = [1, 2, 3], y = [2, 4, 7]."""

from math import sqrt

import pytest

from derive.site.shows import SHOWS
from tests.site.reading import block, read

D = block("page: {data: {x: [1, 2, 3], y: [2, 4, 7]}, digits: 6}")
# The roots of λ² − (17/3)λ + 2/3, for H = [[14/3, 2], [2, 1]].
STEEPEST, GENTLEST = (17 + sqrt(265)) / 6, (17 - sqrt(265)) / 6


def number(text):
    return float(text.replace("−", "-"))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("m", 3),
        ("start.cost, start: {w: 1}", 3.5),
        ("slope.w, start: {w: 1}", -17 / 3),
        ("fit.b", -2 / 3),
        ("fit.cost", 1 / 36),
        ("prediction, at: 4", 28 / 3),
        ("error.w", sqrt(1 / 12)),
        ("r2", 75 / 76),
        ("test.cost, test: 1/2, data: {y: [1, 5]}, model: b", 8),
        ("run.w, alpha: 1e-1, steps: 1", 31 / 30),
        ("steepest", STEEPEST),
        ("condition", STEEPEST / GENTLEST),
        ("condition, scale: true", 1),
        ("best", 6 / 17),
        ("rate", sqrt(265) / 17),
        ("alpha, alpha: limit/2", 1 / STEEPEST),
    ],
)
def test_values_in_a_sentence(value, expected):
    assert number(read(f"{D}`derive: {value}`").text) == pytest.approx(expected, rel=1e-5)


def test_a_printed_limit_rounds_down():
    assert read(f"{D}`derive: limit, digits: 3`").text.strip() == "0.36"


def test_a_value_can_stand_inside_maths():
    assert read(f"{D}$w = `derive: fit.w`$").tex == ["w=2.5"]


def test_the_sum_is_written_out():
    (tex,) = read(D + block("show: sum", "start: {w: 1}")).tex
    assert r"(1\cdot3+0-7)^{2}" in tex and tex.endswith(r"\frac{1}{2\cdot3}(1+4+16)=3.5")


def test_a_sequential_update_differs_in_b():
    *_, together, in_turn = read(D + block("show: sequential", "alpha: 0.1")).rows
    assert list(map(number, together[1:] + in_turn[1:])) == pytest.approx(
        [31 / 30, 13 / 30, 31 / 30, 17 / 75], 1e-5
    )


def test_the_total_derivative_adds_the_route_through_b():
    tex = read(block("show: total-derivative", "tie: {b: 1 - w^2}")).tex[-1]
    assert tex.endswith(r"\bigl(wx^{(i)}+b-y^{(i)}\bigr)\bigl(x^{(i)}-2w\bigr)")


@pytest.mark.parametrize(
    "keys", ["penalty: w^2", "loss: logcosh", "model: sigmoid(w*x + b)\nloss: cross-entropy"]
)
def test_the_total_derivative_is_proved_for_other_costs(keys):
    assert read(block("show: total-derivative", "tie: {w: 3*b}", keys)).text.count("✓ proved") >= 3


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        (["model: a*b*x"], "one linear part"),
        (["loss: (yhat - y)^2/2 + w^2"], "one linear part"),
        (["penalty: abs(w)"], "penalty"),
    ],
)
def test_the_matrix_form_is_refused_with_the_reason(keys, reason):
    with pytest.raises(ValueError, match=f"no matrix form.*{reason}"):
        read(block("show: matrix-form", *keys))


def test_the_matrix_form_goes_by_the_cost_and_not_by_its_spelling():
    keys = ["model: c + m*x + k*sin(x)", "loss: h*(y - yhat)*(y - yhat)", "constants: {h: 0.5}"]
    assert r"\frac{2h}{n}\mathbf{X}^{\top}\mathbf{X}" in "".join(read(block("show: matrix-form", *keys)).tex)


def test_the_matrix_form_is_the_textbook_one():
    tex = "".join(read(block("show: matrix-form")).tex)
    assert r"\frac{1}{m}\mathbf{X}^{\top}(\mathbf{X}\boldsymbol{\theta}-\mathbf{y})" in tex
    assert r"\frac{1}{m}\mathbf{X}^{\top}\mathbf{X}" in tex


def test_a_case_keeps_the_default_that_its_block_restored():
    source = block("page: {start: {w: 9}}") + block("show: history", "start: null", "cases: {a: {steps: 1}}")
    assert read(source).rows[1][:2] == ["0", "0"]


def test_the_listing_runs():
    names = {}
    exec(read(block("show: code")).text, names)
    assert names["cost"](names["np"].array([1, 2, 3]), [2, 4, 7], 1, 0) == 3.5


def test_the_reference_comes_from_the_source():
    text = read(block("show: [commands, api]")).text
    assert all(
        part in text for part in ("derive descend", "--batch-size N", "fit(x=None, y=None, start=None,")
    )


NEEDS = {
    "total-derivative": "tie: {b: w}",
    "chord": "model: tanh(w*x + b)",
    "penalty-curve": "penalty: abs(w)",
    "index": "of: shows",
    "likelihood": "likelihood: normal",
    "stacked": "model: w @ x",
    "noise": "likelihood: laplace",
    "recipe": "of: hessian",
}


@pytest.mark.parametrize("name", SHOWS)
def test_everything_can_be_shown_and_is_documented(name):
    page = read(D + block(f"show: {name}", "alpha: 0.1", "steps: 5", NEEDS.get(name, "loss: squared")))
    assert SHOWS[name].__doc__ and "\\" not in page.text
    assert page.text.strip() or name == "backward"  # The straight line needs no named quantities.


TWO_LAYERS = "model: z1 = w*x + b; h = tanh(z1); z2 = v*h + c; yhat = sigmoid(z2)"
DOUBLING = (
    "model: h0 = w*x + b; " + "".join(f"h{k + 1} = sin(h{k}) + h{k}/2; " for k in range(20)) + "yhat = h20"
)
LINES = "model: max(" + ", ".join(f"{k}*w*x + b - {k * k}" for k in range(1, 13)) + ")"


@pytest.mark.parametrize("model", [TWO_LAYERS, DOUBLING])
def test_the_total_derivative_and_the_loss_curve_follow_a_program(model):
    page = read(block("show: [total-derivative, loss-curve]", "tie: {b: 1 - w^2}", model))
    assert page.text.count("✓") >= 3 and "svg" in page.tags


@pytest.mark.parametrize("model", [DOUBLING, LINES])
def test_a_hessian_too_long_to_read_is_shown_in_outline(model):
    page = read(block("show: hessian", model))
    assert "too long to write out" in page.text and page.tex[-1].startswith("H=")


def test_a_model_too_long_for_a_sentence_is_refused():
    with pytest.raises(ValueError, match="too long to write out"):
        read(block("page:", f"  {DOUBLING}") + "`derive: model`")


def test_a_loss_is_drawn_only_against_a_quantity_that_determines_it():
    keys = "show: loss-curve", "model: z = w*x + b; yhat = 2*z", "loss: (yhat - y)^2 + z^2"
    assert "runs from −30 to 30" in read(block(*keys, "of: z")).html.replace("-", "−")  # The slope is 10z.
    with pytest.raises(ValueError, match="the loss uses z"):
        read(block(*keys))
