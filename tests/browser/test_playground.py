"""The playground in Chromium, against formulas written out here."""

import re

import numpy as np
import pytest

from derive import Problem
from numeric import figures
from numeric.data import Data
from numeric.errors import InputError
from tests.browser.playing import (
    EXAMS,
    HOUSES,
    LINE,
    LOGISTIC,
    RAW,
    D,
    centre,
    drag,
    html,
    press,
    read,
    status,
)


def descended(x, y, alpha, theta=(0, 0), link=lambda z: z):
    w, b = theta
    for _ in range(100):
        errors = link(w * x + b) - y
        w, b = w - alpha * np.mean(errors * x), b - alpha * np.mean(errors)
    return w, b


@pytest.mark.parametrize(
    ("problem", "data", "alpha", "link"),
    [
        (LINE, HOUSES, 0.1, lambda z: z),
        (LINE, RAW, 1e-7, lambda z: z),
        (LOGISTIC, EXAMS, 0.2, lambda z: 1 / (1 + np.exp(-z))),
    ],
    ids=["line", "raw", "logistic"],
)
def test_a_hundred_steps_equal_pythons(show, problem, data, alpha, link):
    page = show(html(problem, data, start=(0, 0), alpha=alpha))
    press(page, "100 steps")
    run = problem.descend(data, alpha=alpha, steps=100, start={"w": 0, "b": 0})
    assert read(page, "theta") == pytest.approx(run.path[-1], rel=1e-10)
    assert read(page, "cost") == pytest.approx(run.cost, rel=1e-10)
    assert read(page, "theta") == pytest.approx(
        descended(data.inputs[0], data.y, alpha, link=link), rel=1e-10
    )


@pytest.mark.parametrize(
    ("problem", "data", "start"),
    [
        (Problem("w*x + b", loss="huber", penalty="abs(w)/m"), D, (0.5, 0.3)),
        (Problem("w*x + b", loss="logcosh"), D, (0, 0)),
        (Problem("exp(w*x + b)", loss="poisson"), D, (0.1, 0.1)),
        (Problem("(1 + erf(w*x + b))/2", loss="cross-entropy"), EXAMS, (3, -1)),
        (Problem("Math*erf(special*x) + sqrt(x)"), D, (1, 1)),
        (LOGISTIC, EXAMS, (800, 0)),
    ],
    ids=["kinks", "logcosh", "poisson", "probit", "names", "overflow"],
)
def test_other_problems_descend_as_in_python(show, problem, data, start):
    page = show(html(problem, data, start=start, alpha=0.01))
    press(page, "100 steps")
    run = problem.descend(
        data, alpha=0.01, steps=100, start=dict(zip(problem.spec.parameters, start, strict=True))
    )
    assert read(page, "theta") == pytest.approx(run.path[-1], rel=1e-9)
    assert read(page, "cost") == pytest.approx(run.cost, rel=1e-9)


def test_the_rule_shows_the_step_that_is_then_taken(show):
    page = show(html(data=D, start=(0, 0), alpha=0.1))
    assert "= 0 − 0.1 × (−10.33) = 1.033" in page.locator(".dd-rule").inner_text()
    press(page, "Step")
    assert read(page, "theta") == pytest.approx([31 / 30, 13 / 30])
    press(page, "Reset")
    assert read(page, "theta") == [0, 0]
    assert status(page).startswith("Step 0: J = 11.5.")


def test_play_runs_pauses_and_stops_at_the_minimum(show):
    page = show(html())
    press(page, "Play")
    page.wait_for_function("document.querySelector('.dd-playground').dataset.steps > 1")
    press(page, "Pause")
    paused = read(page, "steps")
    page.wait_for_timeout(300)
    assert read(page, "steps") == paused
    for name in ("100 steps", "100 steps", "Play"):
        press(page, name)
    page.get_by_text("This is the minimum").wait_for()
    assert read(page, "theta") == pytest.approx(np.polyfit(HOUSES.inputs[0], HOUSES.y, 1), rel=1e-2)
    assert page.get_by_role("button", name="Play").is_visible()


def test_the_marks_set_the_best_alpha_and_the_bound(show):
    low, high = np.linalg.eigvalsh([[14 / 3, 2], [2, 1]])
    page = show(html(data=D))
    press(page, "best")
    assert read(page, "alpha") == pytest.approx(2 / (low + high))
    press(page, "limit")
    assert read(page, "alpha") == pytest.approx(2 / high)
    assert "0.3605" in page.locator("[data-do=limit]").inner_text()
    page.get_by_role("slider", name="Learning rate").press("End")
    assert "diverges" in status(page)


def test_a_cost_that_is_not_quadratic_has_no_marks(show):
    assert not show(html(LOGISTIC, EXAMS)).locator("[data-do=limit]").is_visible()


def test_overflow_ends_descent_with_a_word(show):
    page = show(html(data=RAW, alpha=0.01))
    press(page, "100 steps")
    assert "Diverged" in status(page)
    assert not re.search("NaN|Infinity", page.locator(".dd-live").inner_html())


def test_scaling_keeps_the_line_and_makes_one_step_enough(show):
    x, y = RAW.inputs[0], RAW.y
    page = show(html(data=RAW, start=(50, 1000)))
    cost = read(page, "cost")
    page.get_by_label("Scale x").check()
    assert read(page, "cost") == pytest.approx(cost)
    press(page, "best")
    press(page, "Step")
    assert read(page, "theta") == pytest.approx(np.polyfit((x - x.mean()) / x.std(), y, 1))
    page.get_by_label("Scale x").uncheck()
    assert read(page, "theta") == pytest.approx([50, 1000])


def test_the_start_moves_by_mouse_and_keys(show):
    page = show(html())
    start, (w, b) = page.locator(".dd-start"), read(page, "theta")
    x, y = centre(start)
    drag(page, start, 30, 40)
    assert centre(start) == pytest.approx((x + 30, y + 40), abs=1)
    dragged = read(page, "theta")
    assert dragged[0] > w and dragged[1] < b
    start.press("ArrowUp")
    assert read(page, "theta")[0] == pytest.approx(dragged[0]) and read(page, "theta")[1] > dragged[1]


def test_the_start_moves_by_touch_without_scrolling(show):
    page = show(html(), viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    x, y = centre(page.locator(".dd-start"))
    screen = page.context.new_cdp_session(page)
    for kind, dy in (("touchStart", 0), ("touchMove", 30), ("touchMove", 60)):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y + dy}]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert centre(page.locator(".dd-start")) == pytest.approx((x, y + 60), abs=1)


def test_moving_an_example_moves_the_minimum(show):
    page = show(html(data=D, views=["fit", "contours"]))
    last = page.locator(".dd-example").last
    drag(page, last, -10, 50)
    last.press("ArrowDown")
    x, y = map(float, re.findall(r"\d+(?:\.\d+)?", last.get_attribute("aria-label")))
    assert x < 3 and y < 6
    press(page, "Best fit")
    assert read(page, "theta") == pytest.approx(np.polyfit([1, 2, x], [2, 4, y], 1), abs=5e-3)
    press(page, "Restore the data")
    press(page, "Best fit")
    assert read(page, "theta") == pytest.approx([2.5, -2 / 3])


def test_a_class_flips_and_never_lies_between(show):
    first = show(html(LOGISTIC, EXAMS)).locator(".dd-example").first
    first.press("ArrowUp")
    assert "at 0.5, 1." in first.get_attribute("aria-label")


def test_the_surface_turns(show):
    page = show(html())
    floor, seen = page.locator(".dd-floor"), set()
    turner = page.locator(".dd-turner")
    for act in (lambda: None, lambda: drag(page, turner, 40, 0), lambda: turner.press("ArrowRight")):
        act()
        seen.add(floor.get_attribute("d"))
    assert len(seen) == 3


def test_slices_show_the_partial_derivatives(show):
    page = show(html(data=D, views=["contours", "slice"], start=(0, 0)))
    page.get_by_role("slider", name="w").fill("1")
    assert read(page, "cost") == pytest.approx(3.5)
    assert page.get_by_text("∂J/∂w = −5.667").is_visible()
    press(page, "b")
    assert page.get_by_text("∂J/∂b = −2.333").is_visible()


def test_a_turning_slice_shows_the_curvature(show):
    page = show(html(data=D, minimum=(2.5, -2 / 3), views=["contours", "turn"]))
    assert page.get_by_text("slope 0, curvature 4.67").is_visible()
    page.get_by_role("slider", name="direction").fill("90")
    assert page.locator("[data-view=turn] .dd-label").text_content() == "slope 0, curvature 1"


def test_it_says_when_the_minimum_is_a_line_or_missing(show):
    page = show(html(data=Data((np.full(3, 2.0),), D.y)))
    assert page.get_by_text("all minima").is_visible()
    page = show(html(LOGISTIC, Data(D.inputs, np.array([0.0, 0, 1]))))
    assert "No minimum" in status(page)


def test_large_data_is_sampled_and_says_so(show):
    x = np.random.default_rng(0).normal(size=100_000)
    source = html(data=Data((x,), 2 * x + np.sin(9 * x)))
    assert len(source) < 100_000
    assert show(source).get_by_text("300 of the 100,000 examples").is_visible()


def test_playgrounds_are_independent_and_fit_a_phone(show):
    parts = [html(), html(data=RAW), html(views=["model"]), html(views=["contours", "slice", "turn"])]
    page = show(*parts, viewport={"width": 390, "height": 800})
    press(page, "Step")
    assert [read(page, "steps", k) for k in range(4)] == [1, 0, 0, 0]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_column_names_stay_text(show):
    names = {"x": "</script><b>size", "y": "price ($) $&"}
    page = show(html(data=Data(D.inputs, D.y, names)))
    assert set(names.values()) <= set(page.locator("[data-view=fit] text").all_text_contents())


def test_a_figure_stands_in_without_javascript(show):
    page = show(html(), java_script_enabled=False)
    assert page.get_by_role("img", name="Contour map").is_visible()
    assert not page.locator(".dd-live").is_visible()


def test_figures_and_playground_share_colours_in_both_schemes(show):
    page = show(html(), figures.svg(figures.fit(LINE.objective(D), (1, 0))))
    seen = []
    for scheme in ("default", "slate"):
        page.evaluate("scheme => document.body.dataset.mdColorScheme = scheme", scheme)
        curves = page.locator(".dd-curve, .dd-panels [style*='stroke:var(--dd-model']")
        seen.append(set(curves.evaluate_all("all => all.map(e => getComputedStyle(e).stroke)")))
        assert curves.count() == 2 and len(seen[-1]) == 1
    assert seen[0] != seen[1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"problem": Problem("w*x"), "views": ["contours"]}, "needs two parameters"),
        ({"views": ["test"]}, "holds out"),
        ({"views": ["stability"]}, "such as momentum"),
        ({"views": ["map"]}, "contours"),
        ({"alpha": -1}, "positive"),
        ({"start": (1, 2, 3)}, "a number for each"),
        ({"start": ("a", 2)}, "a number for each"),
    ],
)
def test_bad_settings_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        html(**options)


@pytest.mark.parametrize(
    ("update", "alpha"),
    [
        ("nesterov", 0.05),
        ("adam", None),
        ("newton", 0.02),
        ("k = k + 1; theta -= alpha*solve(H + I/2, g)/max(1, norm(g)) + sum(g^2)/(g@H@g)*g/(50*k)", 0.02),
        ("theta -= clip(g, -0.1, 0.1)/sqrt(t) + sign(g)/1000", None),
    ],
)
def test_any_rule_descends_as_in_python(show, update, alpha):
    page = show(html(LOGISTIC, EXAMS, start=(0, 0), alpha=alpha, update=update))
    press(page, "100 steps")
    run = LOGISTIC.descend(EXAMS, alpha=alpha, steps=100, update=update)
    assert read(page, "theta") == pytest.approx(run.path[-1], rel=1e-9)


def test_another_rule_shows_its_own_lines_and_its_own_bound(show):
    page = show(html(data=D, start=(0, 0), alpha=0.5, update="momentum", hyper={"beta": 0.5}))
    assert "v ← βv + g = (−10.33, −4.333)" in " ".join(page.locator(".dd-rule").inner_text().split())
    press(page, "Step")
    assert page.locator("[data-do=limit]").inner_text() == "limit 0.5408"  # 2(1 + β)/λ
    assert "diverges" not in status(page)
    with pytest.raises(InputError, match="rate has no value"):
        html(update="theta = theta - rate*g")
