import random
from fractions import Fraction

import pytest
import sympy as sp

from derive.convexity.intervals import NONNEGATIVE, POSITIVE, REALS, Interval, point
from derive.convexity.ranges import bounds, doubts
from derive.convexity.signs import Signs
from derive.formula import tree
from derive.formula.parser import parse

u, y = sp.symbols("u y", real=True)


def test_an_interval_holds_every_value_of_a_random_formula(oracle):
    rng, tried = random.Random(0), 0
    for seed in range(300):
        text, values, known = oracle.problem(seed)[1], {}, {}
        for name in ("y", "yhat"):
            value = values[name] = Fraction(rng.randint(-12, 12), 4)
            around = Interval(value - rng.randint(0, 2), value + rng.randint(0, 2))
            known[tree.data(name)] = rng.choice([point(value), around, REALS, point(value) + NONNEGATIVE])
        if any(doubts(parse(text), known)):
            continue
        try:
            value = oracle.value(text, values)  # Raises if it is undefined after all.
        except OverflowError:
            continue
        span, slack = bounds(parse(text), known), (1 + abs(value)) / 10**100
        assert span.lo <= value + slack and value - slack <= span.hi, text
        tried += 1
    assert tried > 200


@pytest.mark.parametrize(
    ("text", "positive"),
    [("exp(x)", True), ("1 - sigmoid(x)", True), ("1 + erf(x)", True), ("x^2", False), ("1 + cos(x)", False)],
)
def test_an_end_that_is_never_reached_is_open(text, positive):
    span = bounds(parse(text), {})
    assert (span.lo, span.positive) == (0, positive)


@pytest.mark.parametrize(
    ("expr", "sign"),
    [
        (u**4 - 3 * u + 3, POSITIVE),
        (u**2 - 2 * u + 1, NONNEGATIVE),
        (u**2 - u * y + y**2 + 1, POSITIVE),
        (sp.log(1 + sp.exp(u)) - sp.exp(u), -POSITIVE),
        (u + sp.sqrt(1 + u**2), POSITIVE),
        (u**2 - 2 * u + 1 - sp.Rational(1, 10**30), REALS),
        (sp.exp(u) - u - 1 - sp.Rational(1, 10**30), REALS),
        (10**40 + u, REALS),
        (u**2 - 2 * u * y + y**2 * (1 - sp.Rational(1, 10**30)), REALS),
    ],
)
def test_a_sign_is_proved_only_if_it_holds(expr, sign):
    assert Signs(50_000).of(expr, {}, strict=True) == sign
