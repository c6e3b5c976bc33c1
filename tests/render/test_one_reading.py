"""Printed formulas are read back, by readers who disagree wherever convention leaves room."""

import random
import re

import mpmath as mp
import pytest
from oracle import NAMES, evaluate

from derive import Problem
from derive.formula import tree
from derive.formula.parser import parse
from derive.render.tex import Tex
from derive.render.text import Text

SPEC = Problem("a*x + b + ab + e + sigma + p1").spec
VALUES = {"a": 0.7, "b": 1.3, "ab": 1.9, "e": 0.45, "sigma": 1.15, "p1": 0.85, "x": 1.6}
LETTERS = VALUES | {"σ": VALUES["sigma"], "p₁": VALUES["p1"], "ℯ": mp.e}
CALLS = {"sigmoid": NAMES["sigmoid"], "abs": abs, "exp": mp.exp, "sqrt": mp.sqrt, "atan": mp.atan}
NUMBER = r"[0-9.]+(?:e−?[0-9]+)?"

# What TeX looks like on the page: spaces and styles go, and ↑{…} is a raised exponent.
LOOKS = {
    r"\\,| |\\(left|right|bigg?[lr])": "",
    r"\\mathrm\{e\}": "ℯ",
    r"\\(mathit|operatorname)\{(\w+)\}": r"\2",
    r"\\sigma": "σ",
    r"\\arctan": "atan",
    r"\\sqrt\{": "sqrt({",
    r"\\exp": "exp",
    r"\\frac": "÷",
    r"\\cdot|\\times": "·",
    r"_\{1\}": "₁",
    r"\^": "↑",
    "(?<=[0-9])e": " e",
    "-": "−",
}


class Reader:
    """A greedy reader lets a caret or a slash take in all the factors that are written side by side."""

    def __init__(self, text, greedy):
        raised = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
        text = re.sub("[⁰¹²³⁴-⁹]+", lambda digits: f"↑{{{digits[0].translate(raised)}}}", text)
        text = text.replace("e-", "e−")
        self.tokens = [*re.findall(rf"{NUMBER}|(?:{'|'.join(CALLS)}) ?\(|ab|p₁|\S", text), "end"]
        self.greedy, self.in_bars = greedy, False

    def take(self, token):
        return self.tokens[0] == token and self.tokens.pop(0)

    def until(self, closing):
        outer, self.in_bars = self.in_bars, closing == "|"
        total = -self.product() if self.take("−") else self.product()
        while not self.take(closing):
            total += {"+": 1, "−": -1}[self.tokens.pop(0)] * self.product()
        self.in_bars = outer
        return abs(total) if closing == "|" else total

    def product(self):
        value = self.side_by_side()
        while self.tokens[0] in ("·", "/"):
            if self.take("·"):
                value *= self.side_by_side()
            else:
                self.take("/")
                value /= self.side_by_side() if self.greedy else self.power()
                value *= self.side_by_side() if self.factor_follows() else 1
        return value

    def factor_follows(self):
        return self.tokens[0] not in (*"+−·/)}", "end", "|" if self.in_bars else "")

    def side_by_side(self):
        value = self.power()
        while self.factor_follows():
            value *= self.power()
        return value

    def power(self):
        base = self.atom()
        if self.take("↑"):
            return base ** self.atom()
        if not self.take("^"):
            return base
        if not self.greedy:
            return base ** self.atom()
        exponent = self.side_by_side()
        return base ** (exponent / self.side_by_side() if self.take("/") else exponent)

    def atom(self):
        token = self.tokens.pop(0)
        if token in "({|":
            return self.until({"(": ")", "{": "}", "|": "|"}[token])
        if token == "÷":
            return self.atom() / self.atom()
        if token == "sqrt(" and self.tokens[0] == "{":
            return mp.sqrt(self.atom())
        if token.endswith("("):
            return CALLS[token.rstrip(" (")](self.until(")"))
        if token in LETTERS:
            return mp.mpf(LETTERS[token])
        number = mp.mpf(token.replace("−", "-"))
        assert not re.match(r"÷\{[0-9]+\}\{[0-9]+\}", "".join(self.tokens)), "a mixed number"
        return number


def looks(tex):
    for pattern, replacement in LOOKS.items():
        tex = re.sub(pattern, replacement, tex)
    return tex


def formula(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice([*VALUES, "2", "3", "1.5", "2e1", "3e-1"])
    shapes = ["({})*({})"] * 3 + ["{}*{}*{}", "({})/({})", "(1*{})^({})", "b^({})", "(a*{})^2", "{} + {}"]
    shapes += [
        "{} - ({})",
        "-({})",
        "x^({}/{})",
        *(f"{f}({{}})" for f in ("abs", "sigmoid", "sqrt", "exp", "atan")),
    ]
    return rng.choice(shapes).format(*(formula(rng, depth - 1) for _ in range(3))).replace("e^", "(1*e)^")


def assert_one_reading(source):
    node = parse(source)
    for printed in (Text(SPEC)(node), looks(Tex(SPEC).tex(node))):
        for greedy in (False, True):
            found = Reader(printed, greedy).until("end")
            assert mp.almosteq(found, evaluate(source, **VALUES), 1e-9, 1e-9), (source, printed)


@pytest.mark.parametrize(
    "source",
    [
        "b*x^p1*a^e",
        "b*3^a*x",
        "x^a*(b + 1)",
        "x^a/2",
        "sigma*(a + x)",
        "b*sigma*(x - a)^2",
        "a^(3/2e1)",
        "a*b + ab",
        "2*e - 3",
        "(a*2)*(1/3)",
        "abs(a*abs(b - 2)*x - 3)",
        "abs(a)*b*abs(x)",
    ],
)
def test_a_known_trap_reads_one_way(source):
    assert_one_reading(source)


def test_generated_formulas_read_one_way():
    rng, compared = random.Random(0), 0
    for _ in range(1500):
        source = formula(rng, rng.choice([2, 3]))
        try:
            value = evaluate(source, **VALUES)
        except (ArithmeticError, MemoryError):
            continue
        if value.imag == 0 and abs(value) < 1e9:
            assert_one_reading(source)
            compared += 1
    assert compared > 1000


def test_letters_do_not_run_together_into_the_name_of_a_function():
    assert Text(SPEC)(parse("m*a*x*(b + 1)")) == "m·a·x·(b + 1)"


@pytest.mark.parametrize("left", ["x", "x^2", "2*x", "sqrt(x)"])
def test_two_bars_in_a_row_are_kept_apart(left):
    product = tree.mul(parse(left), parse("y^2"))
    barred = product.replace({tree.data(name): tree.mean(tree.name(name)) for name in "xy"})
    assert r"\,\overline{y}" in Tex(SPEC).tex(barred).replace(" ", "")
