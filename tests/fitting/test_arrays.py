"""`fit` and `descend` with vectors and matrices, on made-up data, against plain NumPy."""

import pickle

import numpy as np
import pytest

from derive import Problem
from derive.fitting.judge import judge_arrays
from derive.kernels.batched import Batched
from numeric import path
from numeric.blocks import serial_blas
from numeric.data import Data
from numeric.errors import InputError

SOFTMAX = Problem("softmax(W @ x + b)", "cross-entropy")
RIDGED = Problem("softmax(W @ x + b)", "cross-entropy", "0.01*sum(W^2)")
LINEAR = Problem("W @ x + b")
NETWORK = Problem("softmax(V @ tanh(W @ x + b) + c)", "cross-entropy", sizes={"W": 8})


def data(x, y, **more):
    return Data(tuple(x.T), y, **more)


def softmax(z):
    powers = np.exp(z - z.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def classes(m=120, n=4, count=3):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(m, n))
    return x, np.eye(count)[(x[:, :count] + rng.gumbel(size=(m, count))).argmax(axis=1)]


def outputs(m=60, n=4):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(m, n))
    return x, x[:, :4] @ rng.normal(size=(4, 2)) + rng.normal(size=(m, 2))


def with_ones(x):
    return np.c_[x, np.ones(len(x))]


def by_newton(x, y, ridge):
    """[W b]. The pseudoinverse keeps each column's sum at 0."""
    a, count = with_ones(x), y.shape[1]
    held = np.tile(np.r_[np.full(x.shape[1], 2 * ridge), 0], count)
    theta = np.zeros(len(held))
    for _ in range(20):
        p = softmax(a @ theta.reshape(count, -1).T)
        curvature = p[:, :, None] * (np.eye(count) - p[:, None, :])
        hessian = np.einsum("ikl,ij,ih->kjlh", curvature, a, a).reshape(len(held), -1) / len(x)
        gradient = ((p - y).T @ a).ravel() / len(x) + held * theta
        theta -= np.linalg.pinv(hessian + np.diag(held), 1e-10) @ gradient
    return theta.reshape(count, -1)


@pytest.mark.parametrize("start", [None, {"b": [1, 2, 6]}, {"W": 0.5}])
def test_penalised_softmax_has_many_minima_and_gives_the_smallest(start):
    x, y = classes()
    fit = RIDGED.fit(data(x, y), start=start)
    assert (fit.status, fit.is_global, fit.unique) == ("converged", True, False)
    assert np.c_[fit.parameters["W"], fit.parameters["b"]] == pytest.approx(by_newton(x, y, 0.01), abs=1e-9)


@pytest.mark.parametrize("offset", [1990, 1e7])
def test_any_units(offset):
    x, y = classes()
    scale = np.array([1e-6, 1, 1e6, 10])
    fit = SOFTMAX.fit(data(x * scale + [0, 2000, 0, offset], y))
    assert (fit.status, fit.unique) == ("converged", False)
    assert fit.parameters["W"] * scale == pytest.approx(by_newton(x, y, 0)[:, :-1], abs=1e-6)


@pytest.mark.parametrize("n", [4, 25])
@pytest.mark.parametrize("apart", [1, 3])
def test_separable_classes_have_no_minimum(n, apart):
    x, y = classes(300, n)
    x[:, :apart] += 20 * y[:, :apart]
    fit = SOFTMAX.fit(data(x, y))
    assert fit.status == SOFTMAX.descend(data(x, y)).status == "no minimum"
    assert "separable" in fit.reason


def test_the_judge_needs_no_help_to_doubt_a_tail_a_saddle_or_a_near_miss():
    x, y = classes()
    fit = RIDGED.fit(data(x, y))
    assert not judge_arrays(fit.objective, fit.theta).doubt
    assert judge_arrays(fit.objective, fit.theta * (1 + 1e-7)).doubt
    product = Problem("V @ (W @ x)", sizes={"W": 2}).objective(data(x, y))
    assert judge_arrays(product, np.zeros(14), densely=True).doubt
    x[:, 0] += 20 * y[:, 0]
    run = SOFTMAX.descend(data(x, y), steps=300)
    assert judge_arrays(run.objective, run.theta).doubt


@pytest.mark.parametrize("degree", [2, 7, 9, 14])
def test_nearly_dependent_features_are_right_or_unfinished(degree):
    x, y = outputs(150)
    t = np.tanh(x[:, 0])
    least = np.linalg.lstsq(np.polynomial.legendre.legvander(t, degree), y)[1].sum() / 300
    fit = LINEAR.fit(data(np.vander(6 + 2 * t, degree + 1)[:, :-1], y))
    if degree < 10 or fit.status == "converged":
        assert (fit.status, fit.cost) == ("converged", pytest.approx(least, rel=1e-8))


def test_more_features_than_examples(monkeypatch):
    monkeypatch.setattr(Batched, "whitening", None)  # Every p × p matrix begins there.
    x, y = outputs(40, 3000)
    y = y[:, 0]
    fit = Problem("w @ x + b", penalty="norm(w)^2/2").fit(data(x, y))
    centred = x - x.mean(axis=0)
    w = centred.T @ np.linalg.solve(centred @ centred.T + 40 * np.eye(40), y)
    assert (fit.status, fit.unique) == ("converged", True)
    assert fit.parameters["w"] == pytest.approx(w, abs=1e-12)
    assert Problem("w @ x + b").fit(data(x, y)).unique is False
    assert Problem("sigmoid(w @ x + b)", "cross-entropy").fit(data(x, 1.0 * (y > 0))).status == "no minimum"


def test_the_lasso_has_exact_zeros():
    x, y = outputs(80, 300)
    x, y = x + 2000, y[:, 0]
    fit = Problem("w @ x + b", penalty="0.2*sum(abs(w))").fit(data(x, y))
    w, b = fit.parameters.values()
    slope = (x - x.mean(axis=0)).T @ (x @ w + b - y) / 80
    assert fit.status == "converged"
    assert 0 < np.count_nonzero(w) < 80
    assert slope[w != 0] == pytest.approx(-0.2 * np.sign(w[w != 0]), abs=1e-8)
    assert np.abs(slope[w == 0]).max() < 0.2


def test_a_linear_loss_has_no_floor():
    assert Problem("W @ x + b", "-y*yhat").fit(data(*outputs())).status == "no minimum"


def test_a_kink_in_the_loss():
    x, y = outputs()
    together = Problem("W @ x + b", "absolute").fit(data(x, y))
    each = [Problem("w @ x + b", "absolute").fit(data(x, column)).cost for column in y.T]
    assert (together.status, together.cost) == ("converged", pytest.approx(sum(each), rel=1e-10))


@pytest.mark.parametrize("model", ["sigmoid(W @ x + b)", "W @ x + b"])
@pytest.mark.parametrize("method", ["fit", "descend"])
def test_cross_entropy_needs_a_softmax(model, method):
    with pytest.raises(InputError, match=r"Try softmax\(W @ x \+ b\)"):
        getattr(Problem(model, "cross-entropy"), method)(data(*classes()))


@pytest.mark.parametrize("size", [None, 50])
def test_a_given_alpha_is_the_textbook_loop(size):
    x, y = classes()
    rng, w, b, costs = np.random.default_rng(3), np.zeros((3, 4)), np.zeros(3), []
    for _ in range(10):
        for rows in np.split(rng.permutation(120), [50, 100]) if size else [slice(None)] * 3:
            error = softmax(x[rows] @ w.T + b) - y[rows]
            w, b = w - 0.3 * (error.T @ x[rows] / len(error) + 0.02 * w), b - 0.3 * error.mean(axis=0)
            costs.append(-np.sum(y * np.log(softmax(x @ w.T + b))) / 120 + 0.01 * np.sum(w**2))
    run = RIDGED.descend(data(x, y), alpha=0.3, steps=30, batch_size=size, seed=3)
    assert run.theta == pytest.approx(np.r_[w.ravel(), b], rel=1e-9)
    assert run.costs[1:] == pytest.approx(costs, rel=1e-9)


@pytest.mark.parametrize("n", [4, 70])
def test_the_limit_on_alpha(n):
    x, y = outputs(n=n)
    limit = 2 * len(x) / np.linalg.norm(with_ones(x), 2) ** 2
    run = LINEAR.descend(data(x, y), alpha=1.01 * limit, steps=5)
    assert (run.status, run.alpha_max) == ("diverged", pytest.approx(limit, rel=1e-9))


@pytest.mark.parametrize("settings", [{}, {"steps": 300}, {"batch_size": 32, "steps": 1500}])
def test_a_network_learns_a_ring_in_any_units(settings):
    points = np.random.default_rng(0).uniform(-1, 1, (900, 2))
    x, inside = points * [1e-5, 1e3] + [0, 1e5], 1 * (np.hypot(*points.T) < 0.7)
    run = NETWORK.descend(data(x[:600], np.eye(2)[inside[:600]]), **settings)
    assert np.mean(run.objective.predict(run.theta, x[600:]).argmax(axis=1) == inside[600:]) > 0.93


def test_a_network_starts_from_a_seeded_point():
    first, again, other = (NETWORK.descend(data(*classes()), steps=0, seed=s).theta for s in (0, 0, 1))
    assert first.all()
    assert first.tolist() == again.tolist() != other.tolist()
    partly = NETWORK.descend(data(*classes()), alpha=1, steps=0, start={"c": [1, 2, 3], "b": 0}).parameters
    assert (partly["c"].tolist(), partly["b"].any(), partly["W"].all()) == ([1, 2, 3], False, True)


@pytest.mark.parametrize(
    ("start", "words"),
    [
        ({"w": [1, 2]}, r"shape \(2,\), but w has the shape \(4,\)"),
        ({"w": [[1], [2, 3]]}, "rows differ"),
        ({"w": [1, 2, 3, np.nan]}, "finite"),
        ({"w": "1"}, "finite"),
        ({"b": [1, 2]}, "a finite number"),
        ({"v": 1}, "the parameters are w, b"),
    ],
)
def test_bad_starts_are_refused(start, words):
    x, y = outputs()
    with pytest.raises(InputError, match=words):
        Problem("w @ x + b").fit(data(x, y[:, 0]), start=start)


def test_a_long_path_is_thinned(monkeypatch):
    whole = RIDGED.descend(data(*classes()), alpha=0.1, steps=203)
    monkeypatch.setattr(path, "MAX_PATH", 15 * 20)
    thin = RIDGED.descend(data(*classes()), alpha=0.1, steps=203)
    assert 10 <= len(thin.path) <= 20
    assert thin.path.tolist() == whole.path[thin.path_steps].tolist()
    assert (thin.costs.tolist(), thin.theta.tolist()) == (whole.costs.tolist(), whole.theta.tolist())


def test_results_print_and_pickle():
    fit = RIDGED.fit(data(*classes(), classes=("ash", "elm", "oak")))
    assert "in order: “ash”, “elm”, “oak”" in repr(fit)
    assert repr(fit).count("[") == 4
    assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)
    run = NETWORK.descend(data(*classes(n=30)), steps=3)
    assert "8 × 30 entries" in repr(pickle.loads(pickle.dumps(run)))


@pytest.mark.parametrize("name", ["iris", "wine", "digits"])
def test_softmax_matches_scikit_learn(name):
    x, y = getattr(pytest.importorskip("sklearn.datasets"), f"load_{name}")(return_X_y=True)
    from sklearn.linear_model import LogisticRegression

    with serial_blas():
        theirs = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(x, y)
    problem = Problem("softmax(W @ x + b)", "cross-entropy", "sum(W^2)/(2*m)")
    ours = problem.fit(data(x, np.eye(y.max() + 1)[y])).parameters
    assert np.c_[ours["W"], ours["b"]] == pytest.approx(np.c_[theirs.coef_, theirs.intercept_], abs=1e-7)


def test_a_rare_feature_that_separates_is_found_though_a_sample_misses_it():
    generator = np.random.default_rng(0)
    x, y = generator.normal(size=(20_000, 3)), generator.integers(3, size=20_000)
    assert SOFTMAX.fit(x, y).status == "converged"
    x[:, 2] = 0
    x[[7, 12_002], 2], y[[7, 12_002]] = 1, 2
    assert SOFTMAX.fit(x, y).status == "no minimum"


def test_a_short_descent_does_not_wait_for_the_search_for_separation(monkeypatch):
    monkeypatch.setattr("derive.fitting.separable.separation", lambda _: pytest.fail("It was searched for."))
    generator = np.random.default_rng(0)
    x = generator.normal(size=(500, 4))
    labels = (x[:, :3] + generator.gumbel(size=(500, 3))).argmax(axis=1)
    assert SOFTMAX.descend(x, labels, alpha=0.1, steps=5).status == "unfinished"
