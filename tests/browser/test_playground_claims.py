"""What the playground says about minima and limits, against NumPy and SciPy."""

import re

import numpy as np
import pytest
from scipy.optimize import minimize

from derive import InputError, Problem
from numeric.data import Data
from tests.browser.playing import D, html, press, read, status
from tests.site.reading import read as markdown

RAMPS = Problem("tanh(x - a) + 2*tanh(x - c)")
STAIRS = Data((np.arange(-4.0, 5),), np.array([-2.9, -2.5, -1, 0.5, 1, 1.2, 2, 2.8, 3]))
RANDOM = np.random.default_rng(1)
X = np.linspace(-1, 1, 15)
Y = (np.sin(3 * X) + RANDOM.normal(0, 0.2, 15)).round(2)
POWERS = np.vander(X, 7, increasing=True)[:, 1:]
WAVE = {"x": X.tolist(), "y": Y.tolist()}
POLYNOMIAL = " + ".join(f"w{k}*x^{k}" for k in range(1, 7))


def block(**keys):
    return markdown(f"```derive\n{ {'show': 'playground', **keys}!r}\n```").html


def run_out(page):
    while not re.search("This is|level|last step|Diverged", status(page)):
        press(page, "100 steps")
    return status(page)


def slide(page, name, value):
    slider = page.get_by_role("slider", name=name, exact=True)
    slider.press("Home")
    while float(slider.get_attribute("aria-valuetext").replace("−", "-")) < value:
        slider.press("ArrowRight")


def test_a_local_minimum_is_called_local_and_ends_the_run(show):
    page = show(html(RAMPS, STAIRS, start=(-1, 4), alpha=0.5))
    assert "only a local minimum" in run_out(page) and read(page, "steps") < 1000
    labels = page.locator("[data-view=contours] .dd-minimum").all_text_contents()
    assert sorted(labels) == ["local minimum", "lowest found"]
    assert not page.get_by_label("Scale x").count(), "no a and c would give the same curve"


@pytest.mark.parametrize(("k", "presses"), [(4, 22), (2, -25), (7, 30)])
def test_the_lowest_star_follows_a_dragged_point_into_the_better_valley(show, k, presses):
    page = show(html(RAMPS, STAIRS, minimum=RAMPS.fit(STAIRS).theta, start=(-1, 4), alpha=0.5))
    point = page.locator(".dd-example").nth(k)
    for _ in range(abs(presses)):
        point.press("ArrowDown" if presses > 0 else "ArrowUp")
    x, y = STAIRS.inputs[0], STAIRS.y.copy()
    y[k] = float(re.search(r", (\S+)\. Drag", point.get_attribute("aria-label"))[1].replace("−", "-"))

    def cost(p):
        return np.mean((np.tanh(x - p[0]) + 2 * np.tanh(x - p[1]) - y) ** 2) / 2

    lowest = min(minimize(cost, [a, c]).fun for a in (-3, 0, 3) for c in (-3, 0, 3))
    assert float(re.search(r"found is (\S+)\.", status(page))[1]) == pytest.approx(lowest, rel=1e-3)


@pytest.mark.parametrize(
    ("cost", "start", "words"),
    [
        ("x^2 - y^2", {"x": 1, "y": 0}, "level here. No minimum"),
        ("x^2 - y^2", {"x": 1, "y": 1}, "Diverged"),
        ("(x - 3)^2 + 2*y^2", {"x": 0, "y": 1}, "This is the minimum"),
        ("x^4 - 3*x^2 + x", {"x": 1.9}, "only a local minimum: another has −3.514"),
        ("x^4 - 3*x^2 + x", {"x": -0.2}, "This is the lowest local minimum found"),
        ("a^2 + (b - 1)^2 + c^4 + c^2", {"a": 1, "b": 0, "c": 1}, "This is the minimum"),
    ],
)
def test_a_plain_function(show, cost, start, words):
    page = show(block(cost=cost, start=start, alpha=0.2 if "- y" in cost else 0.05))
    assert words in run_out(page) and not page.locator("[data-view=fit]").count()


def test_a_ridge_slider_gives_the_normal_equations_solution(show):
    penalty = f"lam*({' + '.join(f'w{k}^2' for k in range(1, 7))})"
    page = show(block(model=POLYNOMIAL, penalty=penalty, constants={"lam": 0.01}, data=WAVE, views=["fit"]))
    for lam in (0, 2e-4, 3):
        slide(page, "lam", lam)
        expected = np.linalg.solve(POWERS.T @ POWERS / 15 + 2 * lam * np.eye(6), POWERS.T @ Y / 15)
        assert read(page, "theta") == pytest.approx(expected, rel=1e-6)


def test_a_lasso_slider_gives_exact_zeros(show):
    data = {f"x{k}": column.tolist() for k, column in enumerate(POWERS.T, 1)} | {"y": Y.tolist()}
    page = show(
        block(model="w @ x", penalty="s*sum(abs(w))", constants={"s": 0.01}, data=data, views=["weights"])
    )
    counts = []
    for strength in (1e-5, 1e-3, 0.03, 1):
        slide(page, "s", strength)
        w = np.array(read(page, "theta"))
        pull = POWERS.T @ (Y - POWERS @ w) / 15
        assert pull[w != 0] == pytest.approx(strength * np.sign(w[w != 0]), rel=1e-5)
        assert (abs(pull[w == 0]) <= strength).all()
        counts.append(np.count_nonzero(w))
    assert counts[0] == 6 and 0 < counts[2] < 6 and counts[3] == 0


def test_the_test_view_gives_the_fits_losses(show):
    keys = {"model": "a*x + b*x^3 + c", "penalty": "lam*b^2", "test": 0.4, "data": WAVE}
    page = show(block(**keys, constants={"lam": 0.01}, views=["model", "test"]))
    slide(page, "lam", 0.5)
    fit = Problem(keys["model"], penalty="0.5*b^2").fit(X, Y, test=0.4)
    expected = f"Training {np.mean(fit.residuals**2) / 2:.3g}, test {fit.test_cost:.3g}"
    assert page.locator("[data-view=test] b").inner_text() == expected


def test_a_constant_that_is_no_strength_gets_no_slider(show):
    page = show(block(penalty="s*(r*abs(w) + (1 - r)*w^2)", constants={"s": 0.1, "r": 0.5}))
    assert page.locator("input[name^=value]").evaluate_all("all => all.map(e => e.ariaLabel)") == ["s"]


@pytest.mark.parametrize(
    ("model", "data", "update"),
    [
        ("softmax(W @ x + b)", "fruit", "gd"),
        ("softmax(x @ W + b)", "fruit", "newton"),
        ("sigmoid(v @ relu(W @ x + b) + c)", "ring", "adam"),
        ("sigmoid(a*x1^2 + b*x2^2 + c)", "ring", "momentum"),
    ],
)
def test_classes_descend_as_in_python(show, model, data, update):
    keys = {"model": model, "loss": "cross-entropy"} | ({"sizes": {"W": 3}} if "relu" in model else {})
    page = show(block(**keys, data=data, update=update, alpha=0.02))
    press(page, "100 steps")
    problem = Problem(**keys)
    run = problem.descend(problem.read(f"numeric/examples/{data}.csv"), alpha=0.02, steps=100, update=update)
    assert read(page, "cost") == pytest.approx(run.cost, rel=1e-7)
    right = round(run.accuracy * run.objective.data.m)
    assert page.locator("[data-view=fit] b").inner_text().startswith(f"{right} of")
    assert page.locator(".dd-region").count() == len(run.objective.data.classes)


def test_each_rule_keeps_its_own_values(show):
    rules = {"gd": {"alpha": 0.1}, "nesterov": {"alpha": 0.05, "beta": 0.5}, "newton": {}}
    page = show(block(data={"x": [1, 2, 3], "y": [2, 4, 7]}, rules=rules, start={"w": 0, "b": 0}))
    press(page, "100 steps")
    press(page, "nesterov")
    slide(page, "β", 0.8)
    run = Problem().descend(D, alpha=0.05, steps=100, update="nesterov", hyper={"beta": 0.8})
    assert read(page, "theta") == pytest.approx(run.theta, rel=1e-9)
    press(page, "limit")
    steepest = np.linalg.eigvalsh([[14 / 3, 2], [2, 1]])[1]
    assert read(page, "alpha") == pytest.approx(2 * 1.8 / (2.6 * steepest))
    press(page, "gd")
    assert read(page, "alpha") == 0.1 and not page.get_by_role("slider", name="β").is_visible()


def test_the_stability_map_finds_momentums_best_settings(show):
    page = show(block(cost="(x^2 + 9*y^2)/2", update="momentum", alpha=0.1, views=["stability"]))
    press(page, "Fastest")
    assert [read(page, "alpha"), *read(page, "values")] == pytest.approx([0.25, 0.25], rel=2e-3)
    for _ in range(5):
        page.locator(".dd-settings").press("Shift+ArrowRight")
    assert "diverges" in status(page)


def test_separable_classes_get_no_minimum_even_with_a_slider_at_0(show):
    data = {"x1": [0, 1, 0, 4, 5, 1], "x2": [0, 1, 1, 4, 5, 0], "y": list("abbcca")}
    keys = {"model": "softmax(W @ x + b)", "loss": "cross-entropy", "penalty": "lam*sum(W^2)"}
    page = show(block(**keys, constants={"lam": 0.1}, data=data, views=["fit"]))
    assert "This is the minimum" in status(page)
    slide(page, "lam", 0)
    assert "No minimum was found" in status(page)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"model": "v @ tanh(W @ x)", "sizes": {"W": 40}, "data": "houses-rooms"}, "at most 60"),
        ({"model": "a*exp(k*x) + c", "views": ["fit"]}, "cannot follow"),
        ({"rules": ["gd"], "update": "adam"}, "not both"),
        ({"rules": {"gd": 3}}, "as in"),
    ],
)
def test_what_it_cannot_do_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        block(**keys)
