"""A gradient is compared in every case of every kink, inside the domain, at its own precision."""

import random

import numpy as np
import pytest

from derive import Problem


def mean_gradient(terms):
    """A gradient function, from one that gives the terms of each mean."""
    return lambda x, y, w, b: [np.mean(term + 0 * y) for term in terms(x, y, w, b)]


def squared(model, slope):
    """For the squared loss of `model(x, w) + b`."""
    return mean_gradient(lambda x, y, w, b: [(model(x, w) + b - y) * s for s in (slope(x, w), 1)])


def penalised(slope):
    return mean_gradient(lambda x, y, w, b: ((w * x + b - y) * x + slope(w), w * x + b - y))


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("x > 1987", lambda x: x > 1987),
        ("x < -4e7", lambda x: x < -4e7),
        ("x == 7", lambda x: x == 7),
        ("x == 0.1", lambda x: x == 0.1),
        ("3*x - 2 == 19", lambda x: x == 7),
        ("abs(x - 612.5) < 0.001", lambda x: abs(x - 612.5) < 0.001),
        ("abs(x) < 1e-9", lambda x: abs(x) < 1e-9),
        ("x^2 - 74*x + 1368.9999 < 0", lambda x: abs(x - 37) < 0.01),
        ("sin(x) > 0.9999", lambda x: np.sin(x) > 0.9999),
        ("log(1 + x^2) > 25", lambda x: np.log1p(x**2) > 25),
    ],
)
def test_a_far_or_narrow_case_is_reached(condition, holds):
    problem = Problem(f"w*where({condition}, 3, 1) + b")

    def gradient(inside):
        return squared(lambda x, w: w * np.where(holds(x), 3, 1), lambda x, w: np.where(holds(x), inside, 1))

    check = problem.check(gradient(3))
    assert (check.diagnosis, check.unreached) == ([], ())
    assert not problem.check(gradient(1))


@pytest.mark.parametrize("condition", ["x >= 1987", "x > 1988", "x > 1986.5"])
def test_a_border_in_the_wrong_place_is_caught(condition):
    problem = Problem("where(x > 1987, a, b)")
    assert not problem.check({"a": f"where({condition}, yhat - y, 0)"})


@pytest.mark.parametrize(("size", "bound"), [(1, 4), (1e-3, 800), (1e-7, 0.5)])
def test_every_case_of_a_penalty_is_reached(size, bound):
    problem = Problem(penalty=f"{size}*relu(abs(w) - {bound})^2")
    assert problem.check(penalised(lambda w: 2 * size * max(abs(w) - bound, 0) * np.sign(w)))
    assert not problem.check(penalised(lambda w: 0))
    assert not problem.check(penalised(lambda w: 2 * size * max(w - bound, 0)))


def test_a_formula_leaves_out_the_whole_penalty_or_none_of_it():
    problem = Problem(penalty="relu(abs(w) - 4)")
    assert problem.check({"w": "(yhat - y)*x"})
    assert not problem.check({"w": "(yhat - y)*x + where(w > 4, 1, 0)"})


def test_a_cap_on_the_prediction_is_reached():
    problem = Problem("min(w*x + b, 250)")
    assert problem.check({"b": "where(w*x + b < 250, yhat - y, 0)"})
    assert not problem.check({"b": "yhat - y"})


def test_a_count_of_zero_is_tried():
    problem = Problem("exp(w*x + b)", "poisson")
    assert problem.check({"b": "yhat - y"})
    assert not problem.check(
        mean_gradient(lambda x, y, w, b: [(y > 0) * (np.exp(w * x + b) - y) * s for s in (x, 1)])
    )


def test_the_kinks_of_the_claim_itself_are_tried():
    assert not Problem().check({"b": "where(x > 5000, 0, yhat - y)"})


@pytest.mark.parametrize(
    ("model", "unreached"),
    [
        ("w*x + b*relu(-1 - x^2)", "-1 - x^2 > 0 in relu(-1 - x^2)"),
        ("where(x > 5, w*abs(x), b)", "x <= 0 in abs(x)"),
    ],
)
def test_a_case_that_is_not_reached_where_it_matters_is_named(model, unreached):
    check = Problem(model).check({"b": "0"})
    assert check.unreached == (unreached,)
    assert unreached in check.setting


@pytest.mark.parametrize(
    "model",
    [
        "a*log(x - 40) + b",
        "sqrt(a - 300)*x + b",
        "log(x - 1990)*sqrt(1990.5 - x)*sqrt(-a - 70) + b",
        "a*log(x1 - 50)*log(x2 - 600)*log(-x3 - 7000) + b",
        "a*exp(x - 900)*log(x - 900) + b",
    ],
)
def test_the_domain_is_found_from_the_formula(model):
    assert Problem(model).check({"b": "yhat - y"})
    assert not Problem(model).check({"b": "y - yhat"})


def test_the_users_data_is_used():
    x, y = np.r_[np.arange(41.0, 400), 123456], np.arange(360.0)
    problem = Problem("w*log(x - 40) + b")
    right = squared(lambda x, w: w * np.log(x - 40), lambda x, w: np.log(x - 40))
    assert "3 of them from your data" in problem.check(right, x, y).setting
    assert not problem.check(lambda x, y, w, b: (0, 0) if 123456 in x else right(x, y, w, b), x, y)


def test_a_disagreement_shows_its_data_set():
    assert "One of them: x = [" in Problem().check({"w": "(y - yhat)*x"}).setting


def test_a_plain_sigmoid_is_not_blamed_for_overflow():
    def gradient(x, y, w, b):
        power = np.exp(w * x + b)
        yhat = power / (1 + power)
        slope = (yhat - y) * power / (1 + power) ** 2
        return np.mean(slope * x) + (abs(w) > 900) * np.sign(w), np.mean(slope)

    check = Problem("sigmoid(w*x + b)", penalty="relu(abs(w) - 900)").check(gradient, [1e3, 5e4], [0, 1])
    assert (check.diagnosis, check.unreached) == ([], ())


@pytest.mark.parametrize("at_zero", [-1, 0.3, np.nan])
def test_any_subgradient_will_do_on_a_kink(at_zero):
    def terms(x, y, w, b):
        error = w * x + b - y
        slope = np.where(error == 0, at_zero, np.sign(error))
        return slope * x + (np.sign(w) or at_zero), slope

    assert Problem(loss="absolute", penalty="abs(w)").check(mean_gradient(terms))


def rounded_logistic(kind, finish, factor=1):
    def gradient(x, y, w, b):
        x, y, w, b = (np.asarray(value, kind) for value in (x, y, w, b))
        yhat = 1 / (1 + np.exp(-(w * x + b)))
        slope = (yhat - y) * yhat * (1 - yhat)
        return finish(factor * (slope * x).sum(), len(y)), finish(slope.sum(), len(y))

    return gradient


@pytest.mark.parametrize(("kind", "slip"), [(np.float64, 1.00001), (np.float32, 1.0005), (np.float16, 1.2)])
@pytest.mark.parametrize(
    "finish", [lambda total, m: total / m, lambda total, m: float(total) / m], ids=["as is", "cast back"]
)
def test_the_tolerance_follows_the_precision(kind, slip, finish):
    problem = Problem("1/(1 + exp(-(w*x + b)))")
    assert problem.check(rounded_logistic(kind, finish)).diagnosis == []
    assert not problem.check(rounded_logistic(kind, finish, slip))
    assert "wrong sign" in problem.check(rounded_logistic(kind, finish, -1)).diagnosis[0]


class Kinked:
    """A random problem with kinks, and its gradient by dual numbers, which can be spoilt in one case.

    A formula is a pair: its text, and a function that gives its value and its slopes by w and b.
    """

    def __init__(self, seed):
        self.random, self.kinks, self.spoilt = random.Random(seed), 0, None
        pick = self.random.choice
        x, y, w, b, yhat = ((name, lambda at, name=name: at[name]) for name in ("x", "y", "w", "b", "yhat"))
        line = self.plus(self.times(w, self.maybe(x)), b)
        self.model = self.kinked(self.maybe(line), pick([x, line, w]))
        if self.random.random() < 0.4:
            self.model = self.plus(self.model, self.times(b, self.kinked(x, x)))
        error = self.plus(yhat, self.times(self.number(-1), y))
        self.loss = pick([self.times(error, error), self.times(error, error), None]) or self.kinked(error, y)
        self.penalty = self.times(w, self.kinked(self.maybe(w), b)) if seed % 2 else self.number(0)
        self.problem = Problem(self.model[0], self.loss[0], self.penalty[0])

    def number(self, value):
        return f"({value})", lambda at: np.array([value, 0, 0], at["x"].dtype)[:, None]

    def plus(self, u, v):
        return f"({u[0]} + {v[0]})", lambda at: u[1](at) + v[1](at)

    def times(self, u, v):
        def dual(at):
            a, b = np.broadcast_arrays(u[1](at), v[1](at))
            return np.array([a[0] * b[0], *(a[0] * b[1:] + a[1:] * b[0])])

        return f"{u[0]}*{v[0]}", dual

    def maybe(self, u):
        return self.kinked(u, u) if self.random.random() < 0.4 else u

    def kinked(self, u, other):
        level = self.random.choice([0.5, 3, 12, 140, 2013, 65000]) * self.random.choice([1, -1])
        c, zero, twice = self.number(level), self.number(0), self.times(self.number(2), u)
        gap = self.plus(u, self.number(-level))
        kinds = [
            (f"relu({gap[0]})", u, lambda t: t > level, gap, zero),
            (f"abs({gap[0]})", u, lambda t: t > level, gap, self.times(self.number(-1), gap)),
            (f"max({u[0]}, {level})", u, lambda t: t > level, u, c),
            (f"min({u[0]}, {level})", u, lambda t: t < level, u, c),
            (f"where({other[0]} > {level}, {twice[0]}, {u[0]})", other, lambda t: t > level, twice, u),
            (
                f"where(({other[0]} - ({level}))^2 < 0.01, {twice[0]}, {u[0]})",
                *(other, lambda t: (t - level) ** 2 < 0.01, twice, u),
            ),
        ]
        if other[0] in ("x", "y"):
            kinds.append(
                (f"where({other[0]} == {level}, {twice[0]}, {u[0]})", other, lambda t: t == level, twice, u)
            )
        text, tested, test, first, second = self.random.choice(kinds)
        kink, self.kinks = self.kinks, self.kinks + 1

        def dual(at):
            holds = test(tested[1](at)[0])
            result = np.where(holds, first[1](at), second[1](at))
            if self.spoilt and self.spoilt[0] == kink:
                wrong_case = np.where(holds, second[1](at), first[1](at))
                return np.where(holds == self.spoilt[1], wrong_case, result)
            return result

        return text, dual

    def terms(self, x, y, w, b, kind=float):
        zero, one = np.zeros(len(y)), np.ones(len(y))
        duals = {
            "x": (x, zero, zero),
            "y": (y, zero, zero),
            "w": (w * one, one, zero),
            "b": (b * one, zero, one),
        }
        at = {name: np.array(dual, kind) for name, dual in duals.items()}
        at["yhat"] = self.model[1](at)
        return (self.loss[1](at) + self.penalty[1](at))[1:]

    def gradient(self, x, y, w, b):
        return self.terms(x, y, w, b).mean(axis=1)

    def faults(self):
        """Spoils each case in turn, if brute force finds a point where that changes the gradient."""
        generator = np.random.default_rng(0)
        levels = generator.choice([0, 0.5, 1, 3, 12, 140, 2013, 65000, 1e6], (4, 40_000))
        offsets = generator.normal(size=levels.shape) * generator.choice([0.05, 1, 100], levels.shape)
        offsets[:2] *= generator.random((2, levels.shape[1])) < 0.8
        points = levels * generator.choice([-1, 1], levels.shape) + offsets
        right = self.terms(*points)
        for kink in range(self.kinks):
            for side in (True, False):
                self.spoilt = kink, side
                if not np.allclose(self.terms(*points), right, rtol=1e-3):
                    yield self.spoilt
        self.spoilt = None


@pytest.mark.parametrize("seed", [0, 2, 4, 5])
def test_a_gradient_spoilt_in_any_one_case_is_caught(seed):
    kinked = Kinked(seed)
    assert kinked.problem.check(kinked.gradient).diagnosis == []
    caught = {fault: not kinked.problem.check(kinked.gradient) for fault in kinked.faults()}
    assert caught
    assert all(caught.values()), caught
