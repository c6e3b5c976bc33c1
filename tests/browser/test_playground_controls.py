"""The playground's handles and sliders, as hands and keys meet them."""

import re

import numpy as np
import pytest

from derive import Problem
from tests.browser.playing import EXAMS, HOUSES, LOGISTIC, RAW, centre, drag, html, press, read


def examples(page):
    labels = page.locator(".dd-example").evaluate_all("all => all.map((e) => e.ariaLabel)")
    return np.array([re.findall(r"\d+(?:\.\d+)?", label) for label in labels], float)


@pytest.mark.parametrize("width", [390, 800])
def test_pressing_a_dot_moves_that_dot(show, width):
    page = show(html(LOGISTIC, EXAMS, views=["fit"]), viewport={"width": width, "height": 900})
    before = examples(page)
    for k in range(EXAMS.m):
        drag(page, page.locator(".dd-example").nth(k), 6, 0)
        assert np.flatnonzero((examples(page) != before).any(axis=1)).tolist() == [k]
        press(page, "Restore the data")


@pytest.mark.parametrize(("problem", "data"), [(LOGISTIC, EXAMS), (Problem(), HOUSES)])
def test_every_arrow_key_moves_alpha_and_it_lands_on_round_numbers(show, problem, data):
    page = show(html(problem, data))
    slider, seen = page.get_by_role("slider", name="Learning rate"), []
    slider.press("Home")
    for _ in range(int(slider.get_attribute("max")) + 1):
        seen.append(read(page, "alpha"))
        assert float(slider.get_attribute("aria-valuetext").replace("−", "-")) == seen[-1]
        slider.press("ArrowRight")
    assert (np.diff(seen) > 0).all() and {0.01, 0.1} <= set(seen)


def test_the_start_holds_no_digit_that_is_not_shown(show):
    page = show(html(data=RAW))
    for act in (lambda: drag(page, page.locator(".dd-start"), 13, 27), page.get_by_label("Scale x").check):
        act()
        title = page.locator("[data-view=fit] b").inner_text().replace("−", "-")
        shown = [float(part.split(" = ")[1].replace(",", "")) for part in title.split(", ")]
        assert shown == read(page, "theta")


def test_scaling_follows_a_dragged_point_and_keeps_alpha(show):
    page = show(html(alpha=0.1))
    drag(page, page.locator(".dd-example").last, -60, 0)
    cost = read(page, "cost")
    page.get_by_label("Scale x").check()
    assert read(page, "alpha") == 0.1 and read(page, "cost") == pytest.approx(cost, rel=1e-5)
    drag(page, page.locator(".dd-example").first, 40, 0)
    press(page, "best")
    press(page, "Step")
    x, y = examples(page).T
    assert read(page, "theta") == pytest.approx(np.polyfit((x - x.mean()) / x.std(), y, 1))


def test_raw_units_get_their_alpha_back(show):
    page = show(html(data=RAW, alpha=1e-7))
    page.get_by_label("Scale x").check()
    assert read(page, "alpha") > 0.1
    page.get_by_label("Scale x").uncheck()
    assert read(page, "alpha") == 1e-7


def test_scaling_a_decay_keeps_its_curve(show):
    page = show(html(Problem("a*exp(-k*x)"), start=(300, 0.1)))
    cost = read(page, "cost")
    page.get_by_label("Scale x").check()
    assert read(page, "cost") == pytest.approx(cost, rel=1e-5) and read(page, "theta")[1] > 0.2


def test_a_run_that_leaves_the_map_is_drawn_when_it_returns(show):
    page = show(
        html(Problem(cost="sqrt(1 + x^2) + y^2"), None, start=(1, 1), update="theta -= g*(0.4 + 30/t^9)")
    )
    press(page, "Step")
    assert read(page, "theta")[1] < -50
    press(page, "100 steps")
    contours = page.locator("[data-view=contours]")
    assert centre(contours.locator(".dd-here")) == pytest.approx(centre(contours.locator(".dd-star")), abs=3)


def test_after_back_the_controls_agree_with_the_widget(show, tmp_path):
    page = show(html(alpha=0.1))
    slider = page.get_by_role("slider", name="Learning rate")
    place = slider.input_value()
    slider.press("End")
    page.get_by_label("Scale x").check()
    (tmp_path / "other.html").write_text("<p>Another page")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    assert read(page, "alpha") == 0.1
    assert slider.input_value() == place and not page.get_by_label("Scale x").is_checked()


def test_on_a_phone_nothing_moves_in_a_drag_and_the_focus_is_kept(show):
    page = show(html(), viewport={"width": 390, "height": 800})
    plot = page.locator("[data-view=fit] svg").first
    before = plot.bounding_box()
    drag(page, page.locator(".dd-example").first, 0, -60)
    assert plot.bounding_box() == before
    page.get_by_role("button", name="Restore the data").press("Enter")
    assert page.evaluate("document.activeElement.className") == "dd-handle dd-example"


def test_in_landscape_play_and_the_plots_are_in_view_together(show):
    page = show(html(), viewport={"width": 844, "height": 340})
    for part in ("[data-do=play]", "[data-view=fit]", "[data-view=contours]"):
        box = page.locator(part).bounding_box()
        assert box["y"] >= 0 and box["y"] + box["height"] <= 340
