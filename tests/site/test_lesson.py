"""What the lesson's sentences say of the numbers and figures beside them."""

import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

from derive import Problem
from derive.cli.reference import COMMANDS
from numeric import figures
from tests.site.building import built_site
from tests.site.reading import Reading, block, read


@pytest.fixture
def page(tmp_path_factory):
    return lambda name: Reading((built_site(tmp_path_factory) / f"{name}.html").read_text(encoding="utf-8"))


def test_the_printed_line_gives_the_printed_prediction(page):
    tex = " ".join(page("lesson/model").tex)
    w, b = map(float, re.search(r"\\hat\{y\}=([0-9.]+)x\+([0-9.]+)", tex).groups())
    assert 2 * w + b == pytest.approx(float(re.search(r"\\hat\{y\}\\approx([0-9.]+)", tex)[1]), abs=0.05)


def test_when_to_stop_reports_the_test_that_it_names(page):
    assert re.search(
        "30 steps it calls this run\\s+“unfinished”, and after 3,000 “converged”", page("lesson/descent").text
    )


def test_the_penalty_table_shows_overfitting_and_underfitting(page):
    _, training, test = np.array(
        [row for row in page("lesson/penalties").rows if row and row[0][0] in "01"], float
    ).T
    assert (np.diff(training) > 0).all() and test[1] < min(test[0], test[2]) / 3


def test_both_valleys_and_the_saddle_are_named(page):
    html = page("lesson/not-a-bowl").html
    assert all(f">{name}</text>" in html for name in ("local minimum", "lowest minimum", "saddle"))


def test_the_saddle_is_where_the_gradient_vanishes():
    problem = Problem(cost="(x^2 - 1)^2 + (y - x/2)^2 + x/5")
    paths = [problem.descend(start={"x": x, "y": 1}, alpha=0.05).path for x in (-1.5, 1.5)]
    x = min(np.roots([4, 0, -4, 0.2]), key=abs)
    assert f"saddle, at x = {x:.3g}, y = {x / 2:.3g}" in figures.valleys(problem.objective(), paths).alt


def test_a_long_path_is_drawn_in_real_steps():
    problem = Problem()
    run = problem.descend(problem.read(), alpha=0.05, steps=1500, batch_size=2)
    line, beads, *_ = figures.Figure([figures.contours(run.objective, [run.path])]).axes[0].lines
    assert line.get_xydata() == pytest.approx(run.path)
    assert all((run.path[:120] == bead).all(axis=1).any() for bead in beads.get_xydata())


def test_the_agreement_is_at_the_start_that_is_given():
    found = read(block("show: agreement", "data: {x: [1, 2, 3], y: [2, 4, 7]}", "start: {w: 1, b: 0}"))
    assert "w = 1, b = 0" in found.text and found.rows[1][:2] == ["yes", "3.5"]


def test_the_total_derivative_opens_with_its_own_rule():
    text = read(block("show: total-derivative", "tie: {b: 5 - 2*w}")).text
    assert "Add up the routes" in text and "outer derivative" not in text


@pytest.mark.parametrize("keys", [(), ("of: cost",)])
def test_a_listing_runs_as_it_stands(keys):
    variables = {}
    exec(read(block("show: code", *keys)).text, variables)
    assert variables["cost"](np.ones(2), np.zeros(2), 1, 1) == 2


def test_each_command_has_an_anchor(page):
    assert all(f'id="derive-{command.name}"' in page("manual/reference").html for command in COMMANDS)


def test_the_example_of_a_penalty_works_as_written():
    (words,) = (words for option, words in COMMANDS[0].options if option.startswith("--penalty"))
    penalty = shlex.split(words.partition("as in ")[2].removesuffix("."))
    subprocess.run([sys.executable, "-m", "derive", "fit", "--penalty", *penalty], check=True)


def test_a_recipes_line_is_a_block_that_gives_its_steps():
    recipe = read(block("show: recipe", "of: closed-form", "model: a*x + c"))
    line = recipe.text[: recipe.text.index("}") + 1]
    assert read(block(line)).tex[-1] in recipe.tex
    assert recipe.tex[0].startswith("c=") and recipe.tex[1].startswith("a=")


def test_the_standard_error_is_where_the_log_likelihood_has_fallen_by_a_half():
    html = read(block("show: standard-error", "data: {x: [1, 2, 3, 4], y: [2, 4, 7, 8]}")).html
    assert "w = 2.1 ± 0.26" in html


def test_the_theory_of_a_rule_is_derived():
    assert read("$`derive: theory.rate, update: momentum`$").tex == [
        r"\frac{\sqrt{\kappa}-1}{\sqrt{\kappa}+1}"
    ]
