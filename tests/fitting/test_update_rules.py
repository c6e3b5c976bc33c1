"""Each rule against a loop that is written out here as its authors give it."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from derive import Problem
from derive.cli.commands import app
from derive.kernels.batched import Batched
from derive.kernels.summed import Summed
from numeric.errors import InputError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 3)) + 0.5
Y = X @ RNG.normal(size=(3, 2)) + RNG.normal(size=(400, 2))
CLASSES = (X[:, 0] + RNG.normal(size=400) > 0).astype(float)
LINE, LOGISTIC = Problem("w*x + b"), Problem("sigmoid(w*x + b)", loss="cross-entropy")
OUTPUTS = Problem("W @ x + b", penalty="5*sum(W^2)/m")
CURVED = Problem("W @ tanh(x) + b")
STEPS, ALPHA = 30, 0.05


def derivatives(problem, rows):
    """The gradient and the Hessian on these rows, as a function of θ."""
    if problem in (LINE, LOGISTIC):
        a = np.column_stack([X[rows, 0], np.ones(len(rows))])
        y = Y[rows, 0] if problem is LINE else CLASSES[rows]

        def on_line(theta):
            p = a @ theta if problem is LINE else 1 / (1 + np.exp(-a @ theta))
            weights = 1 if problem is LINE else p * (1 - p)
            return a.T @ (p - y) / len(y), (a.T * weights) @ a / len(y)

        return on_line
    x = X[rows] if problem is OUTPUTS else np.tanh(X[rows])
    a = np.hstack([np.kron(np.eye(2), x), np.kron(np.eye(2), np.ones((len(x), 1)))])
    hessian = a.T @ a / len(x) + np.diag([10 / len(X) * (problem is OUTPUTS)] * 6 + [0, 0])
    return lambda theta: (hessian @ theta - a.T @ Y[rows].T.ravel() / len(x), hessian)


def data(problem):
    return {LINE: (X[:, 0], Y[:, 0]), LOGISTIC: (X[:, 0], CLASSES)}.get(problem, (X, Y))


DAMPED = "θ ← θ − α (H + 0.5*I)⁻¹ g/max(1, ‖g‖)"
SEARCH = "k = k + 1; theta -= alpha*(g@g)/(g@H@g)*g/sqrt(k) + alpha*clip(g, -0.1, 0.1)/t"
RULES = ["gd", "momentum", "nesterov", "adagrad", "rmsprop", "adam", "newton", DAMPED, SEARCH]


def published(rule, problem, size=400):
    theta = np.zeros(2 if problem in (LINE, LOGISTIC) else 8)
    path, first, second, generator, left = [theta], 0, 0, np.random.default_rng(0), []
    for t in range(1, STEPS + 1):
        left = left if len(left) else generator.permutation(400)
        rows, left = left[:size], left[size:]
        g, hessian = derivatives(problem, rows)(theta)
        if rule in ("momentum", "nesterov"):
            first = 0.9 * first + g
            direction = first if rule == "momentum" else g + 0.9 * first
        elif rule in ("adagrad", "rmsprop"):
            second = second + g * g if rule == "adagrad" else 0.99 * second + 0.01 * g * g
            direction = g / (np.sqrt(second) + 1e-8)
        elif rule == "adam":
            first, second = 0.9 * first + 0.1 * g, 0.999 * second + 0.001 * g * g
            direction = first / (1 - 0.9**t) / (np.sqrt(second / (1 - 0.999**t)) + 1e-8)
        elif rule == "newton":
            direction = np.linalg.solve(hessian, g)
        elif rule == DAMPED:
            direction = np.linalg.solve(hessian + np.eye(len(g)) / 2, g) / max(1, np.linalg.norm(g))
        elif rule == SEARCH:
            direction = g.dot(g) / g.dot(hessian.dot(g)) * g / t**0.5 + g.clip(-0.1, 0.1) / t
        else:
            direction = g
        theta = theta - ALPHA * direction
        path.append(theta)
    return np.array(path)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("size", [400, 64])
@pytest.mark.parametrize("problem", [LINE, LOGISTIC, OUTPUTS, CURVED], ids=repr)
def test_paths_are_the_published_ones(problem, size, rule):
    run = problem.descend(*data(problem), ALPHA, STEPS, batch_size=size, update=rule)
    assert run.path == pytest.approx(published(rule, problem, size), rel=1e-9, abs=1e-12)
    assert run.costs == pytest.approx([run.objective.cost(theta) for theta in run.path], rel=1e-10)
    assert run.objective.data.m == 400


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("problem", [LOGISTIC, OUTPUTS], ids=repr)
def test_the_script_takes_the_same_steps(problem, rule):
    script = {}
    exec(problem.show("python", update=rule), script)
    start = (0.0, 0.0) if problem is LOGISTIC else (np.zeros((2, 3)), np.zeros(2))
    *ends, costs = script["descend"](*data(problem), *start, ALPHA, STEPS)
    assert np.concatenate([np.ravel(end) for end in ends]) == pytest.approx(
        published(rule, problem)[-1], rel=1e-9
    )
    assert len(costs) == STEPS + 1


@pytest.mark.parametrize(
    ("problem", "start"),
    [
        (Problem("theta*x + g*x^2 + H", penalty="theta^4/m"), (0.1, 0.2, 0.3)),
        (Problem("t*exp(state*x)"), (0.1, 0.2)),
        (Problem("tanh(w @ x)"), (np.full(3, 0.1),)),
        (Problem(cost="(1 - x)^2 + 10*(y - x^2)^2"), (0.1, 0.2)),
    ],
    ids=repr,
)
def test_a_script_keeps_the_rules_names_apart_from_the_problems(problem, start):
    rule, hyper = "m = x*m + solve(H, g); theta = theta - alpha*m/t + lambda*theta", {"x": 0.5, "λ": 0.01}
    script = {"__name__": "__main__"}
    exec(problem.show("python", update=rule, hyper=hyper).replace("steps=1000", "steps=2"), script)
    given = () if problem.spec.is_plain else (X if problem.spec.arrays else X[:, 0], Y[:, 0])
    *_, costs = script["descend"](*given, *start, 0.1, 5)
    start = dict(zip(problem.parameters, start, strict=True))
    run = problem.descend(*given, alpha=0.1, steps=5, start=start, update=rule, hyper=hyper)
    assert costs == pytest.approx(run.costs, rel=1e-9)


def test_newton_takes_one_step_on_a_quadratic_and_a_handful_on_logistic_regression():
    for problem, most in ((LINE, 1), (OUTPUTS, 1), (LOGISTIC, 7)):
        run = problem.descend(*data(problem), update="newton")
        assert run.status == "converged"
        assert 1 <= run.steps <= most
        assert run.theta == pytest.approx(problem.fit(*data(problem)).theta, rel=1e-8)


def test_a_singular_hessian_is_handled_honestly():
    twice = Problem("a*x + c*x + b").descend(*data(LINE), update="newton")
    assert (twice.status, twice.steps) == ("converged", 1)
    assert "not unique" in twice.reason
    flat = Problem("w*x + b", loss="huber").descend([1, 2, 3], [50, 70, 95], update="newton")
    assert flat.status == "unfinished"
    assert "singular" in flat.reason
    assert LOGISTIC.descend(*data(LOGISTIC), start={"w": 8, "b": 8}, update="newton").status == "diverged"


def test_dummy_columns_that_add_up_to_one_keep_their_cost():
    x, problem = np.eye(3)[X.argmax(axis=1)], Problem("W @ x + b")
    run = problem.descend(x, Y, update="newton")
    residuals = Y - x @ np.linalg.lstsq(x, Y)[0]
    assert (run.status, run.cost) == ("converged", pytest.approx(np.sum(residuals**2) / 800, rel=1e-12))


def test_a_perfect_fit_has_no_negative_cost():
    x = np.column_stack([X, X[:, 0]])
    run = Problem("W @ x + b").descend(x, x[:, :2] + 1, 0.1, 2000, {"W": 3}, update="momentum")
    assert run.status == "converged"
    assert 0 <= run.costs.min() < 1e-12


def test_newton_is_not_converged_at_a_saddle():
    run = Problem(cost="x^4 - x^2 + y^2").descend(start={"x": 0.1, "y": 1}, update="newton")
    assert run.status == "unfinished"
    assert run.steps < 100


@pytest.mark.parametrize("problem", [LINE, OUTPUTS, CURVED, Problem("w*x + b", loss="yhat^2 - y*yhat*x^2")])
@pytest.mark.parametrize("rule", ["gd", "momentum", "adam", "newton"])
def test_on_a_quadratic_more_steps_read_no_more_data(problem, rule, monkeypatch):
    passes = []

    def counted(method):
        def count(self, *args):
            passes.append(self.data.m)
            return method(self, *args)

        return count

    monkeypatch.setattr(Summed, "_sums", counted(Summed._sums))
    monkeypatch.setattr(Batched, "_sum", counted(Batched._sum))
    given = data(problem if problem.spec.arrays else LINE)
    counts = []
    for steps in (10, 500):
        passes.clear()
        problem.descend(*given, 1e-5, steps, update=rule)
        counts.append(passes.count(400))
    assert counts[1] <= counts[0] + 5  # The judge may look a little longer.


def test_the_bound_is_that_of_the_rule():
    steepest = np.linalg.eigvalsh(derivatives(LINE, np.arange(400))(np.zeros(2))[1])[-1]
    limit = 2 * 1.9 / steepest
    under, over = (LINE.descend(*data(LINE), share * limit, update="momentum") for share in (0.99, 1.01))
    assert under.alpha_max == pytest.approx(limit)
    assert (np.diff(under.costs) > 0).any()
    assert (under.status, over.status) == ("converged", "diverged")
    assert f"alpha < {str(limit)[:5]}" in over.reason
    assert "Leave" not in over.reason
    assert LINE.descend(*data(LINE), steps=1, update="adam").alpha_max is None
    assert LOGISTIC.descend(*data(LOGISTIC), 0.1, 1, update="momentum").alpha_max is None


def test_statuses_are_truthful():
    circling = LINE.descend(*data(LINE), update="theta = theta - 0.01*sign(g)")
    assert (circling.status, circling.alpha_max) == ("unfinished", None)
    assert circling.steps < 5000
    decayed = LINE.descend(*data(LINE), 0.1, update="theta -= alpha*(g + lam*theta)", hyper={"lam": 0.1})
    assert decayed.status == "unfinished"
    assert Problem().descend([1, 2], [1, 2], 1, 6, {"w": 1.001}, update="adagrad").status == "unfinished"
    assert LINE.descend(*data(LINE), update="theta = theta + g/2 + g/t").status == "diverged"
    undefined = LINE.descend(*data(LINE), update="theta = theta - g/(t - 1)")
    assert (undefined.status, undefined.steps) == ("diverged", 0)
    assert LINE.descend([1, 2], [0, 0], update="theta = theta - g/norm(g)").status == "converged"


def test_alpha_is_usual_or_asked_for():
    usual = {"adam": 0.001, "rmsprop": 0.01, "adagrad": 0.01, "newton": 1}
    assert {name: LINE.descend(*data(LINE), steps=1, update=name).alpha for name in usual} == usual
    assert LINE.descend(*data(LINE), update="gd").scaled
    assert LINE.descend(*data(LINE), steps=1, hyper={"alpha": "1/10"}).alpha == 0.1
    with pytest.raises(InputError, match="momentum has no usual learning rate"):
        LINE.descend(*data(LINE), update="momentum")
    with pytest.raises(InputError, match="alpha must be a positive"):
        LINE.descend(*data(LINE), update="adam", hyper={"alpha": -1})


def test_the_report_and_the_json_name_the_rule():
    command = ["descend", "--update", "momentum", "--hyper", "alpha=0.01", "--steps", "3"]
    assert "Update rule: momentum, with alpha = 0.01, beta = 0.9." in CliRunner().invoke(app, command).stdout
    found = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert (found["update"], found["hyper"], found["alpha"]) == (
        "momentum",
        {"beta": 0.9, "alpha": 0.01},
        0.01,
    )
