"""Two points between which the cost rises above its chord, and the rigorous check of that."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from math import inf, nan
from typing import NamedTuple

from derive.convexity.indices import array_of
from derive.convexity.intervals import Interval, point
from derive.convexity.ranges import Known, bounds, doubts
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import YHAT, Node, Statement, say

_HALF = Fraction(1, 2)
_SHARPNESS = 1000
"""Each height must be known this many times more closely than the gap, for its digits to be right."""
_FEWEST_PLACES = 3
_VISIBLE_UNITS = 30
"""Heights are printed to enough places that the gap is this many units of the last."""
_MOST_PLACES = 40
_MOST_ZEROS = 4
_LARGEST_FLOAT = 1e308
_UNDEFINED = tree.div(tree.ONE, tree.ZERO)


class _Heights(NamedTuple):
    at_a: Interval
    at_b: Interval
    at_midpoint: Interval
    of_chord: Interval
    """At the midpoint too."""


@dataclass(frozen=True)
class Witness:
    """On the one `example`, J at the midpoint of `a` and `b` is above the mean of J(a) and J(b)."""

    example: dict[str, Fraction]
    a: dict[str, Fraction]
    b: dict[str, Fraction]
    m: int | None
    """How often the example is repeated, if the penalty holds m."""
    spec: Spec = field(repr=False)
    constants: dict[str, Fraction] = field(default_factory=dict)
    """The value that it takes for each constant that has none."""

    def as_json(self) -> dict[str, object]:
        found: dict[str, object] = {}
        for key, values in (("example", self.example), ("a", self.a), ("b", self.b)):
            found[key] = self._in_json(values)
        if self.spec.is_plain:
            found["example"] = {}
        if self.m is not None:
            found["m"] = self.m
        if self.constants:
            found["constants"] = {name: str(value) for name, value in self.constants.items()}
        return found

    def _in_json(self, values: dict[str, Fraction]) -> dict[str, object]:
        return {name: str(value) for name, value in values.items()}

    def _in_words(self, values: dict[str, Fraction]) -> Iterator[str | Node]:
        return _equations(values)

    def chord(self, n: int = 101) -> tuple[list[float], list[float]]:
        """n values of t from 0 to 1, and J at a + t(b − a); nan where J is undefined."""
        ts = [Fraction(k, max(n - 1, 1)) for k in range(n)]
        return [float(t) for t in ts], [_float(self.cost(t)) for t in ts]

    def at(self, t: Fraction) -> dict[str, Fraction]:
        return {name: value + t * (self.b[name] - value) for name, value in self.a.items()}

    def cost(self, t: Fraction) -> Interval | None:
        """An interval around J at a + t(b − a), if J as written is certainly defined there."""
        spec = self.spec
        known = {tree.data(name): point(value) for name, value in self.example.items()}
        known |= {tree.name(name): point(value) for name, value in (self.at(t) | self.constants).items()}
        known[tree.name(spec.count)] = point(self.m or 1)
        undefined: dict[Node, Node] = {}  # Such a name does no harm in a case that is not in force.
        for name, formula in spec.model.definitions.items():
            value = _value(spec.valued(formula).substitute(undefined), known)
            if value is None:
                undefined[name] = _UNDEFINED
            else:
                known[name] = value
        if any(array_of(name.text) == YHAT.text for name in undefined):
            return None
        cost = tree.add(spec.loss, spec.penalty or tree.ZERO)
        return _value(spec.valued(cost).substitute(undefined), known)

    def _heights(self) -> _Heights | None:
        """None unless J is defined at all three points."""
        at_a, at_b, at_midpoint = self.cost(Fraction(0)), self.cost(Fraction(1)), self.cost(_HALF)
        if at_a is None or at_b is None or at_midpoint is None:
            return None
        return _Heights(at_a, at_b, at_midpoint, (at_a + at_b) * point(_HALF))

    def _is_allowed(self) -> bool:
        if any(self.constants[name] <= 0 for name in self.spec.unvalued):
            return False
        ys = [self.example[name] for name in target_names(self.spec)]
        if self.spec.target == "class":
            return [y for y in ys if y != 0] == [1]
        allowed = self.spec.domain.holds
        return not allowed or all(map(allowed, ys))

    def confirmed(self) -> bool:
        """Whether y is allowed, and interval arithmetic shows J defined and above its chord."""
        if not self._is_allowed():
            return False
        heights = self._heights()
        if heights is None or any(height.lo == -inf or height.hi == inf for height in heights):
            return False
        gap = heights.at_midpoint - heights.of_chord
        return gap.positive and all(height.hi - height.lo < gap.lo / _SHARPNESS for height in heights)

    def explanation(self) -> tuple[Statement, ...]:
        """Of a witness that is confirmed."""
        heights = self._heights()
        assert heights is not None
        places = _FEWEST_PLACES
        while (heights.at_midpoint.lo - heights.of_chord.lo) * 10**places < _VISIBLE_UNITS:
            places += 1

        def stated(height: Interval) -> tuple[str, Node]:
            is_exact = height.value is not None and (height.value * 10**places).denominator == 1
            return " is " if is_exact else " is about ", _decimal(Fraction(height.lo), places)

        cost = (", the cost ", tree.name(self.spec.cost_name))
        repeated = f", repeated {self.m} times" if self.m and self.m > 1 else ""
        conclusion = ". The cost lies above its chord, which a convex function never does."
        opening = []
        if self.constants:
            caveat = ". Nothing is claimed for other values, for which the cost may be convex."
            opening.append(say("Take ", *_equations(self.constants), caveat))
        if not self.spec.is_plain:
            opening.append(say("Take the one example ", *self._in_words(self.example), f"{repeated}."))
        return (
            *opening,
            say("At ", *self._in_words(self.a), *cost, *stated(heights.at_a), "."),
            say("At ", *self._in_words(self.b), *cost, *stated(heights.at_b), "."),
            say("Halfway, at ", *self._in_words(self.at(_HALF)), *cost, *stated(heights.at_midpoint), "."),
            say(
                "Halfway, the height of the chord between the two points",
                *stated(heights.of_chord),
                conclusion,
            ),
        )


def target_names(spec: Spec) -> list[str]:
    """y; or its entries, which an array problem that is written out has among its inputs."""
    return [name for name in spec.inputs if array_of(name) == "y"] or ["y"]


def _value(formula: Node, known: Known) -> Interval | None:
    return None if any(doubts(formula, known)) else bounds(formula, known)


def _float(span: Interval | None) -> float:
    if span is None or span.lo <= -_LARGEST_FLOAT or span.hi >= _LARGEST_FLOAT:
        return nan
    return float((span.lo + span.hi) / 2)


def _decimal(value: Fraction, places: int) -> Node:
    whole, part = divmod(round(abs(value) * 10**places), 10**places)
    node = Node("number", text=f"{whole}.{part:0{places}}".rstrip("0").rstrip("."))
    return tree.neg(node) if value < 0 and (whole or part) else node


def exactly(value: Fraction) -> Node:
    """As a decimal if it is one, and else as a fraction."""
    if 10**_MOST_PLACES % value.denominator == 0:
        return _decimal(value, _MOST_PLACES)
    return tree.number(value)


def _equations(values: dict[str, Fraction]) -> Iterator[str | Node]:
    """Each name with its value. A long run of zeros is summed up in words."""
    shown = {name: value for name, value in values.items() if value or name == "y"}
    if not shown or len(values) - len(shown) <= _MOST_ZEROS:
        shown = values
    for k, (name, value) in enumerate(shown.items()):
        if k > 0:
            yield ", "
        yield tree.equal(tree.name(name), exactly(value))
    if len(shown) < len(values):
        yield " and the rest 0"
