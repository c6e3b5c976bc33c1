import numpy as np
import pytest
from oracle import reference

from derive import InputError, Problem

D = [1, 2, 3], [2, 4, 7]
HOUSES = [1000, 2000, 3000], [300, 500, 700]
LOGISTIC = Problem("sigmoid(w*x + b)", "cross-entropy")


def plain_loop(x, y, alpha, steps, ridge=0.0):
    w = b = 0.0
    rows = []
    for _ in range(steps + 1):
        error = w * x + b - y
        rows.append((w, b, np.mean(error**2) / 2 + ridge * w**2))
        w, b = w - alpha * (np.mean(error * x) + 2 * ridge * w), b - alpha * np.mean(error)
    return np.array(rows)


def test_the_two_house_run_gives_the_course_figures():
    run = Problem().descend([1, 2], [300, 500], alpha=0.01, steps=10_000)
    assert [round(value, 4) for value in run.parameters.values()] == [199.9929, 100.0116]
    assert (run.status, run.path.shape, run.costs.shape) == ("unfinished", (10_001, 2), (10_001,))


@pytest.mark.parametrize("steps", [None, 1, 10, 10_000])
def test_too_large_a_step_is_diverged_and_names_the_bound(steps):
    run = Problem().descend([1, 2], [300, 500], alpha=0.8, steps=steps)
    assert run.status == "diverged"
    assert "alpha < 0.583" in run.reason
    assert np.isfinite(run.costs).all()
    assert run.steps == steps if steps in (1, 10) else run.steps < 10_000


def test_updates_are_simultaneous_and_the_bound_rounds_down():
    run = Problem().descend(*D, alpha=0.1, steps=1)
    assert run.theta == pytest.approx([31 / 30, 13 / 30])
    assert 0.36058 < run.alpha_max < 0.36059
    assert "alpha < 0.3605." in repr(run)


def test_raw_units_diverge_or_crawl_and_a_chosen_step_converges():
    assert "alpha < 4.285e-7" in Problem().descend(*HOUSES, alpha=0.01).reason
    crawl = Problem().descend(*HOUSES, alpha=1e-7, steps=100_000)
    assert (crawl.status, crawl.theta.round(3).tolist()) == ("unfinished", [0.243, 0.143])
    assert Problem().descend(*HOUSES, alpha=1e-7).status == "unfinished"
    chosen = Problem().descend(*HOUSES)
    assert (chosen.status, chosen.theta) == ("converged", pytest.approx([0.2, 100], rel=1e-9))


@pytest.mark.parametrize(
    ("m", "ridge", "offset"), [(5, 0, 0), (2000, 0.3, 0), (70_000, 0, 0), (300, 0, 2000)]
)
def test_the_path_and_costs_match_a_plain_loop(m, ridge, offset):
    rng = np.random.default_rng(m)
    x = rng.normal(size=m) + offset
    y = 3 * x + 2 + rng.normal(size=m)
    steps, alpha = 5000 if m < 1000 else 200, 0.05 / (1 + offset**2)
    run = Problem(penalty=f"{ridge}*w^2" if ridge else None).descend(x, y, alpha=alpha, steps=steps)
    assert np.c_[run.path, run.costs] == pytest.approx(plain_loop(x, y, alpha, steps, ridge), rel=1e-9)


@pytest.mark.parametrize("alpha", [None, 0.01, 0.3])
@pytest.mark.parametrize(("y", "expected"), [(D[1], [2.5, -2 / 3]), ([2, 4, 6], [2, 0]), ([0, 0, 0], [0, 0])])
def test_converged_means_eight_digits(alpha, y, expected):
    run = Problem().descend(D[0], y, alpha=alpha)
    assert (run.status, run.theta) == ("converged", pytest.approx(expected, rel=1e-8, abs=1e-11))


def test_converged_means_eight_digits_when_floats_alone_would_not_do():
    x = np.arange(21.0)
    run = Problem("+".join(f"b{k}*x^{k}" for k in range(8))).descend(x, sum(x**k for k in range(8)))
    assert (run.status, run.theta) == ("converged", pytest.approx(np.ones(8), rel=1e-8))


def test_scaling_leaves_a_penalised_minimum_where_it_is():
    assert Problem(penalty="w^2/(2*m)").descend(*D).theta == pytest.approx([5 / 3, 1], rel=1e-8)


def test_a_flat_trough_is_reported():
    run = Problem().descend([2, 2, 2], D[1])
    assert (run.status, run.theta @ [2, 1]) == ("converged", pytest.approx(13 / 3))
    assert "not unique" in run.reason


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_logistic_descent_on_years_does_not_depend_on_the_units(unit):
    rng = np.random.default_rng(0)
    years = rng.uniform(1990, 2025, 200)
    y = years + 8 * rng.normal(size=200) > 2005
    run = LOGISTIC.descend(years * unit, y)
    error = 1 / (1 + np.exp(-(run.theta[0] * unit * years + run.theta[1]))) - y
    assert run.status == "converged"
    assert [error.mean(), np.mean(error * (years - 2005))] == pytest.approx([0, 0], abs=1e-7)
    assert (np.diff(run.costs) <= 1e-11).all()


def test_separable_classes_have_no_minimum_unless_steps_are_asked_for():
    assert LOGISTIC.descend([1, 2, 3, 4], [0, 0, 1, 1]).status == "no minimum"
    for alpha in (None, 0.5):
        run = LOGISTIC.descend([1, 2, 3, 4], [0, 0, 1, 1], alpha=alpha, steps=900)
        assert (run.status, run.steps) == ("unfinished", 900)


def test_bouncing_within_bounds_is_not_divergence_but_growth_is():
    x, y = [1, 2, 3, 4], [0, 1, 0, 1]
    runs = (
        LOGISTIC.descend(x, y, alpha=alpha, steps=steps)
        for alpha in (2, 5, 50, 1e4)
        for steps in (3, 7, 20, 500)
    )
    assert "diverged" not in {run.status for run in runs}
    assert (
        Problem("sigmoid(w*x + b)", "cross-entropy", "w^2").descend(x, y, alpha=1.5, steps=40).status
        == "diverged"
    )
    assert Problem("exp(w*x + b)").descend(*D, alpha=1e-2, start={"w": -400}, steps=5).status == "unfinished"
    assert Problem(loss="(yhat - y)^4").descend(*D, alpha=1).status == "diverged"


@pytest.mark.parametrize("model", ["w*v*x", "w*v*u*x", "v*tanh(w*x)"])
def test_a_saddle_is_not_a_minimum(model):
    assert Problem(model).descend(*D, alpha=0.01).status == "unfinished"
    assert Problem(model).descend([1, 2, 3], [1, 1.5, 1.7]).status == "converged"


@pytest.mark.parametrize(
    ("problem", "cost"),
    [({"loss": "absolute"}, 1 / 6), ({"penalty": "abs(w)"}, 16 / 9), ({"penalty": "9*abs(w)"}, 19 / 9)],
)
def test_a_shrinking_step_settles_on_a_kink(problem, cost):
    run = Problem(**problem).descend(*D)
    assert (run.status, run.cost) == ("converged", pytest.approx(cost, rel=1e-7))


@pytest.mark.parametrize("loss", ["yhat - y", "-abs(yhat - y - 9)", "(yhat - y)^3", "yhat*(y - 4)"])
@pytest.mark.parametrize("steps", [None, 10, 200])
def test_a_cost_that_falls_without_bound_never_converges(loss, steps):
    assert Problem(loss=loss).descend(*D, steps=steps).status != "converged"


def test_mini_batches_are_seeded_and_use_each_example_once_a_pass():
    y = [1.0, 10.0, 100.0, 1000.0]
    runs = [Problem("b").descend(None, y, alpha=1, steps=8, batch_size=1, seed=seed) for seed in (0, 0, 1)]
    assert sorted(runs[0].path[1:5, 0]) == pytest.approx(y)
    assert runs[0].costs == pytest.approx([np.mean((b - y) ** 2) / 2 for b in runs[0].path])
    assert runs[0].path.tolist() == runs[1].path.tolist() != runs[2].path.tolist()


def test_mini_batches_get_close_on_raw_units_without_claiming_more():
    rng = np.random.default_rng(0)
    x = rng.uniform(800, 4000, 200)
    y = 150 * x + 5e4 + 2e4 * rng.normal(size=200)
    run = Problem().descend(x, y, batch_size=16, steps=4000)
    assert (run.status, run.theta) == ("unfinished", pytest.approx(np.polyfit(x, y, 1), rel=0.02))


@pytest.mark.parametrize(
    "settings",
    [
        {"alpha": 0},
        {"alpha": np.nan},
        {"alpha": "1"},
        {"steps": -1},
        {"steps": 1.5},
        {"steps": 10**12},
        {"batch_size": 0},
        {"start": {"q": 1}},
        {"start": {"w": np.inf}},
        {"start": [1, 2]},
        {"seed": -1},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        Problem().descend(*D, **settings)


@pytest.mark.parametrize("case", reference("course"))
def test_course_runs_match(case):
    problem = Problem(case["model"], case["loss"])
    run = problem.descend(
        problem.read(case["file"]), alpha=case["alpha"], steps=case["steps"], start=case["start"]
    )
    assert run.parameters == pytest.approx(case["recomputed"], rel=1e-10)
    assert run.cost == pytest.approx(case["recomputed_cost"], rel=1e-8)
    assert (run.status == "diverged") == case["diverges"]


@pytest.mark.parametrize("update", ["gd", "momentum"])
def test_no_learning_rate_is_promised_on_a_saddle(update):
    run = Problem(cost="x^2 - y^2").descend(start={"x": 1, "y": 1}, alpha=0.1, steps=5, update=update)
    assert run.alpha_max is None


def test_a_run_that_cannot_leave_its_start_asks_for_another():
    run = Problem(cost="x^4 - 3*x^2").descend(alpha=0.01)
    assert run.status == "unfinished"
    assert "slope is 0 at the start" in run.reason and "`start=`" in run.reason


def test_a_run_that_crawls_to_its_cap_suggests_a_larger_step():
    assert "A larger `alpha=`" in Problem().descend(*D, alpha=1e-9).reason
    assert "larger" not in Problem().descend(*D, alpha=1e-9, steps=10).reason
    assert "larger" not in Problem().descend(*HOUSES, alpha=4e-7).reason  # It is near the bound.
