"""What the figures show, and what their SVG promises a page."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from derive import Problem
from numeric import figures
from numeric.data import Data
from numeric.errors import InputError
from numeric.examples import example

X, Y = np.array([1.0, 2, 3]), np.array([2.0, 4, 7])
D = Data((X,), Y)
LINE = Problem("w*x + b").objective(D)
MINIMUM = [2.5, -2 / 3]


@np.errstate(all="ignore")
def descent(objective, alpha, steps=30, start=0.0):
    path = [np.zeros(len(objective.names)) + start]
    for _ in range(steps):
        path.append(path[-1] - alpha * objective.evaluate(path[-1])[1])
    return np.array(path)


def axes(panel):
    return figures.Figure([panel]).axes[0]


def labels(ax):
    return {text.get_text(): list(text.xy) for text in ax.texts}


def drawn(ax, concept):
    colour = figures.COLOURS[concept][0]
    return [line.get_xydata() for line in ax.lines if line.get_color() == colour and line.get_ls() != "None"]


def words(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_the_fit_has_the_line_and_a_residual_for_each_example():
    ax = axes(figures.fit(LINE, (1, 0.5)))
    x, y = drawn(ax, "model")[0].T
    assert y == pytest.approx(x + 0.5)
    assert np.array(ax.collections[0].get_segments()).tolist() == [
        [[1, 2], [1, 1.5]], [[2, 4], [2, 2.5]], [[3, 7], [3, 3.5]],
    ]  # fmt: skip


def test_contours_are_level_and_name_the_start_and_the_minimum():
    panel = figures.contours(LINE, [descent(LINE, 0.1)])
    ax = axes(panel)
    assert labels(ax) == {"start": [0, 0], "minimum": pytest.approx(MINIMUM)}
    assert drawn(ax, "path")[0][1] == pytest.approx([31 / 30, 13 / 30])
    w, b = ax.patches[0].get_path().vertices.T
    costs = ((np.outer(w, X) + b[:, None] - Y) ** 2).mean(axis=1) / 2
    assert costs == pytest.approx(np.full_like(costs, costs[0]), rel=0.02)
    assert "w = 2.5, b = −0.667" in panel.alt


@pytest.mark.parametrize(("index", "slope"), [(0, -17 / 3), (1, -7 / 3)])
def test_the_tangent_has_the_partial_derivative_as_its_slope(index, slope):
    (x0, y0), (x1, y1) = drawn(axes(figures.tangent_slice(LINE, (1, 0), index)[1]), "gradient")[0]
    assert (y1 - y0) / (x1 - x0) == pytest.approx(slope)
    assert (y0 + y1) / 2 == pytest.approx(3.5)


def test_arrows_point_against_the_gradient():
    arrows = axes(figures.gradients(LINE)).collections[0]
    errors = np.outer(arrows.X, X) + arrows.Y[:, None] - Y
    assert np.arctan2(arrows.V, arrows.U) == pytest.approx(np.arctan2(-errors.sum(axis=1), -errors @ X))


def test_turning_slices_run_from_the_steepest_to_the_gentlest():
    curves = drawn(axes(figures.turning_slices(LINE)[1]), "cost")
    rises = [curve[-1, 1] - 1 / 36 for curve in curves]
    low, high = np.linalg.eigvalsh([[14 / 3, 2], [2, 1]])
    assert rises == sorted(rises, reverse=True)
    assert rises[0] / rises[-1] == pytest.approx(high / low)


def test_learning_rates_share_a_window_that_divergence_does_not_stretch():
    panels = figures.learning_rates(LINE, {"slow": descent(LINE, 0.01), "divergent": descent(LINE, 0.5, 900)})
    slow, divergent = map(axes, panels)
    assert slow.get_xlim() == divergent.get_xlim()
    assert np.ptp(slow.get_xlim()) < 20
    assert "climbs away" in panels[1].alt and "climbs away" not in panels[0].alt


def test_a_round_bowl_is_round_and_a_trough_has_a_line_of_minima():
    inputs = {"round": (X - X.mean()) / X.std(), "flat": np.full(3, 2.0)}
    panels = figures.shapes({title: Problem().objective(Data((x,), Y)) for title, x in inputs.items()})
    bowl, trough = map(axes, panels)
    width, height = np.ptp(bowl.transData.transform(bowl.patches[0].get_path().vertices), axis=0)
    assert width == pytest.approx(height, rel=0.02)
    assert drawn(trough, "minimum")[0] @ [2, 1] == pytest.approx([13 / 3, 13 / 3])


def test_scaling_shows_both_descents():
    scaled = Problem().objective(Data(((X - X.mean()) / X.std(),), Y))
    before, after = figures.scaling(LINE, descent(LINE, 0.1), scaled, descent(scaled, 1, 1))
    assert labels(axes(before))["minimum"] == pytest.approx(MINIMUM)
    assert labels(axes(after))["minimum"] == pytest.approx([2.5 * X.std(), Y.mean()])


def test_two_starts_find_two_valleys():
    x = np.linspace(-2, 2, 9)
    network = Problem("v*tanh(w*x)").objective(Data((x,), 1.5 * np.tanh(1.2 * x)))
    panel = figures.valleys(network, [descent(network, 0.2, 99, start) for start in ([-1, 2], [0.5, -2])])
    assert "v = 1.5, w = 1.2." in panel.alt and "v = −1.5, w = −1.2." in panel.alt


def test_no_minimum_is_marked_for_separable_classes():
    separable = Problem("sigmoid(w*x + b)", loss="cross-entropy").objective(Data((X,), np.array([0.0, 0, 1])))
    assert "minimum" not in labels(axes(figures.contours(separable, [descent(separable, 1)])))


def test_curves_from_arrays_say_what_they_show():
    t = np.linspace(-1, 2, 301)
    assert figures.chord(t, t * (1 - t)).alt.endswith("above its chord, by 0.25.")
    assert "below" in figures.chord(t, t**2).alt
    slope = drawn(axes(figures.curve_and_slope(t, abs(t), np.where(t > 0, 1, -1), "abs", "r")), "gradient")[0]
    assert np.isnan(slope[:, 1]).sum() == 1
    panel = figures.difference_errors([1e-9, 1e-6, 1e-3, 1], {"central": [1e-7, 1e-10, 1e-6, 0]})
    assert "at h = 1e−6" in panel.alt and "central" in words(figures.svg(panel))


def test_the_vantage_is_off_both_axes_of_the_valley():
    away = (figures.vantage(LINE) - MINIMUM) @ np.linalg.eigh([[14 / 3, 2], [2, 1]])[1]
    assert np.abs(away).min() > 0.2 * np.abs(away).max()


RANDOM = np.random.default_rng(0).normal(size=(4, 50))
AWKWARD = {
    "overflow": (Problem(), example("houses-raw", ("x",)), 0.01, 0),
    "flat": (Problem(), Data((np.full(3, 2.0),), Y), 0.1, 0),
    "one example": (Problem(), Data((X[:1],), Y[:1]), 0.1, 0),
    "all zero": (Problem(), Data((0 * X,), 0 * Y), 0.1, 0),
    "exact fit": (Problem(), Data((X,), 2 * X), 0.3, 0),
    "years": (Problem(), Data((X + 2000,), Y * 1e-9), 1e-7, 0),
    "undefined": (Problem("log(w*x + b)"), D, 0.1, 1),
    "leaves the domain": (Problem("sqrt(w*x + b)"), Data((X,), -Y), 1, 1),
    "kinks": (Problem(loss="absolute"), D, 0.1, 0),
    "saddle": (Problem("v*tanh(w*x)"), D, 0.1, 0),
    "no floor": (Problem(loss="-(yhat - y)^2"), D, 0.01, 0),
    "one parameter": (Problem("w*x"), D, 0.1, 0),
    "no input": (Problem("b"), Data((), Y), 0.1, 0),
    "plane": (Problem("w1*x1 + w2*x2 + b"), Data(tuple(RANDOM[:2]), RANDOM[3]), 0.1, 0),
    "three inputs": (Problem("w1*x1 + w2*x2 + w3*x3"), Data(tuple(RANDOM[:3]), RANDOM[3]), 0.1, 0),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_every_kind_survives(case):
    problem, data, alpha, start = AWKWARD[case]
    objective = problem.objective(data)
    path = descent(objective, alpha, 100, start)
    kinds = ["residuals", "overview", "slice", "gradients"][: len(objective.names) + 2]
    for figure in [figures.plot(objective, path[:1]), *(figures.plot(objective, path, k) for k in kinds)]:
        svg = figures.svg(figure)
        assert words(svg) and not re.search(r"\b(nan|inf)\b", svg)


def test_a_million_rows_are_thinned_but_the_minimum_is_of_them_all():
    x, noise = np.random.default_rng(0).normal(size=(2, 10**6))
    figure = figures.plot(Problem().objective(Data((x,), 2 * x + noise)), [[0, 0], [1, 0]])
    assert "400 of 1,000,000" in figure.alt
    assert labels(figure.axes[1])["minimum"] == pytest.approx(np.polyfit(x, 2 * x + noise, 1))
    assert len(figures.svg(figure)) < 100_000


def test_bad_requests_say_what_is_possible():
    with pytest.raises(InputError, match="overview, fit, contours"):
        figures.plot(LINE, [MINIMUM], "pie")
    with pytest.raises(InputError, match="two parameters"):
        figures.plot(Problem("w*x").objective(D), [[1]], "surface")


def test_residuals_are_against_the_input_or_else_the_prediction():
    (ax,) = figures.plot(LINE, [1, 0.5], "residuals").axes
    assert ax.lines[1].get_xydata().tolist() == [[1, 0.5], [2, 1.5], [3, 3.5]]
    assert drawn(ax, "model")[0][:, 1].tolist() == [0, 0]
    plane = Problem("a*x1 + b*x2").objective(Data((X, X**2), Y))
    (ax,) = figures.plot(plane, [1, 1], "residuals").axes
    assert ax.lines[1].get_xydata().tolist() == [[2, 0], [6, -2], [12, -5]]
    assert ax.get_xlabel() == "predicted y"


def test_classes_and_plain_functions_have_no_residuals():
    logistic = Problem("sigmoid(w*x + b)", loss="cross-entropy").objective(X, [0, 1, 0])
    with pytest.raises(InputError, match="y is a class"):
        figures.plot(logistic, [0, 0], "residuals")
    with pytest.raises(InputError, match="no data"):
        figures.plot(Problem(cost="u^2").objective(), [1], "residuals")


def test_a_plot_draws_on_the_given_axes_and_changes_nothing_else():
    figure, style = Figure(), repr(matplotlib.rcParams.find_all("^(?!backend)"))
    left, middle, right = figure.subplots(1, 3)
    place = left.get_position().bounds
    assert figures.plot(LINE, MINIMUM, ax=left) is figure
    figures.plot(LINE, descent(LINE, 0.1), ax=right)
    assert (left.get_xlabel(), right.get_xlabel()) == ("x", "step")
    assert not middle.has_data() and not figure.texts and left.get_position().bounds == place
    assert repr(matplotlib.rcParams.find_all("^(?!backend)")) == style


def test_a_second_plot_on_the_same_axes_keeps_the_first_in_view():
    ax = Figure().subplots()
    for steps in (100, 10):
        figures.plot(LINE, descent(LINE, 0.1, steps), ax=ax)
    assert ax.get_xlim()[1] >= 100


def test_each_panel_takes_axes_of_its_own_sort(tmp_path):
    path, grid = descent(LINE, 0.1), Figure().subplots(2, 2)
    figures.plot(LINE, path, ax=grid)
    assert all(ax.has_data() for ax in grid.flat)
    solid = Figure().add_subplot(projection="3d")
    figures.plot(LINE, path, "surface", ax=solid).savefig(tmp_path / "surface.png")
    assert np.transpose(solid.lines[0].get_data_3d())[0] == pytest.approx([0, 0, 11.5])
    flat = Figure().subplots()
    refusals = [("surface", flat, "3-D"), ("slice", flat, "needs 2 axes"), ("fit", solid, "ordinary")]
    for kind, ax, words in [*refusals, ("fit", Figure(), "Matplotlib axes")]:
        with pytest.raises(InputError, match=words):
            figures.plot(LINE, path, kind, ax=ax)
    assert not flat.has_data()


@pytest.mark.parametrize("kind", ["cost", None])
def test_the_cost_on_held_out_rows_is_drawn_beside_that_in_training(kind):
    path = descent(LINE, 0.1)
    costs = LINE.costs(path)
    ax = figures.plot(LINE, path, kind, costs, test_costs=costs + 1).axes[-1]
    (training,), (test,) = drawn(ax, "path"), drawn(ax, "cost")
    assert training[:, 1] == pytest.approx(costs) and test[:, 1] == pytest.approx(costs + 1)
    assert set(labels(ax)) == {"training", "test"}


def test_column_names_are_plain_text(tmp_path):
    names = {"x": r"<b> $\oops$", "y": 'price ($) & "tax"'}
    figure = figures.plot(Problem().objective(Data((X,), Y, names)), [MINIMUM], "fit")
    svg = figures.svg(figure)
    assert set(names.values()) <= set(words(svg)) and "$" not in svg
    figure.savefig(tmp_path / "fit.png")


def test_svg_is_small_described_and_free_of_ids_and_fixed_colours():
    svg = figures.svg(figures.plot(LINE, descent(LINE, 0.3, 5000)))
    assert len(svg) < 60_000
    assert [len(panel.get("aria-label")) > 40 for panel in ElementTree.fromstring(svg)] == [True] * 4
    assert not re.search(r"\bid=|url\(|\n|:#", svg)
    assert all(f"{name}:" in figures.css() for name in re.findall("--dd-[a-z]+", svg))


def test_svg_is_the_same_in_another_process_and_under_other_settings():
    script = (
        "import derive, sys; from numeric import figures, examples;"
        "objective = derive.Problem().objective(examples.example('houses', ['x']));"
        "svg = figures.svg(figures.plot(objective, [[0, 0], [90, 40]]))"
    )
    check = "; assert 'matplotlib.pyplot' not in sys.modules; sys.stdout.buffer.write(svg.encode())"
    other = subprocess.run([sys.executable, "-c", script + check], capture_output=True, check=True)
    with matplotlib.rc_context({"font.size": 30, "axes.grid": True, "xtick.direction": "in"}):
        before = repr(matplotlib.rcParams.find_all("^(?!backend)"))
        exec(script, here := {})
        assert repr(matplotlib.rcParams.find_all("^(?!backend)")) == before
    assert here["svg"] == other.stdout.decode()


@pytest.mark.parametrize("scheme", [0, 1])
def test_every_colour_is_legible_as_text(scheme):
    def luminance(colour):
        rgb = np.array(to_rgb(colour))
        return np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]

    *inks, paper = (luminance(pair[scheme]) + 0.05 for pair in figures.COLOURS.values())
    assert all(max(ink / paper, paper / ink) >= 4.5 for ink in inks)
