"""Two points between which the cost rises above its chord, and the rigorous check of that."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from math import inf, nan

from derive.convexity.intervals import Interval, point
from derive.convexity.ranges import bounds, doubts
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import YHAT, Node, Statement, say


@dataclass(frozen=True)
class Witness:
    """On the one `example`, J at the midpoint of `a` and `b` is above the mean of J(a) and J(b)."""

    example: dict[str, Fraction]
    a: dict[str, Fraction]
    b: dict[str, Fraction]
    m: int | None
    """How often the example is repeated, if the penalty holds m."""
    spec: Spec = field(repr=False)

    def as_json(self) -> dict[str, object]:
        parts = {"example": self.example, "a": self.a, "b": self.b}
        found = {key: {name: str(value) for name, value in part.items()} for key, part in parts.items()}
        return {**found, **({} if self.m is None else {"m": self.m})}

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
        known |= {tree.name(name): point(value) for name, value in self.at(t).items()}
        known[tree.name(spec.count)] = point(self.m or 1)
        values = []
        for part in (spec.model.written_out(tree.YHAT), spec.loss, spec.penalty or tree.ZERO):
            node = spec.valued(part)
            if any(doubts(node, known)):
                return None
            values.append(bounds(node, known))
            known[YHAT] = values[0]
        return values[1] + values[2]

    def _heights(self) -> list[Interval]:
        """J at a, at b and at the midpoint, then the chord's height there. Empty if J is undefined."""
        a, b, middle = (self.cost(Fraction(t, 2)) for t in (0, 2, 1))
        return [a, b, middle, (a + b) * point(Fraction(1, 2))] if a and b and middle else []

    def confirmed(self) -> bool:
        allowed = self.spec.domain.holds
        if allowed and not allowed(self.example["y"]):
            return False
        heights = self._heights()
        if not heights or any(h.lo == -inf or h.hi == inf for h in heights):
            return False
        gap = heights[2] - heights[3]
        return gap.positive and all(h.hi - h.lo < gap.lo / 1000 for h in heights)

    def explanation(self) -> tuple[Statement, ...]:
        heights = [Fraction(h.lo) for h in self._heights()]
        exact = [h.value is not None for h in self._heights()]
        places = 3
        while (heights[2] - heights[3]) * 10**places < 30:
            places += 1
        shown = [_decimal(h, places) for h in heights]
        about = [
            " is " if sure and (h * 10**places).denominator == 1 else " is about "
            for h, sure in zip(heights, exact, strict=True)
        ]
        cost = tree.name(self.spec.cost_name)
        repeated = f", repeated {self.m} times" if self.m and self.m > 1 else ""
        points = (("At ", self.a), ("At ", self.b), ("Halfway, at ", self.at(Fraction(1, 2))))
        return (
            say("Take the one example ", *_listed(self.example), f"{repeated}."),
            *(
                say(opening, *_listed(values), ", the cost ", cost, about[k], shown[k], ".")
                for k, (opening, values) in enumerate(points)
            ),
            say(
                "Halfway, the height of the chord between the two points", about[3], shown[3],
                ". The cost lies above its chord, which a convex function never does.",
            ),
        )  # fmt: skip


def _float(span: Interval | None) -> float:
    return float((span.lo + span.hi) / 2) if span and span.lo > -1e308 and span.hi < 1e308 else nan


def _decimal(value: Fraction, places: int) -> Node:
    whole, part = divmod(round(abs(value) * 10**places), 10**places)
    node = Node("number", text=f"{whole}.{part:0{places}}".rstrip("0").rstrip("."))
    return tree.neg(node) if value < 0 and (whole or part) else node


def _listed(values: dict[str, Fraction]) -> Iterator[str | Node]:
    """Each name with its value. A long run of zeros is summed up in words."""
    shown = {name: value for name, value in values.items() if value or name == "y"}
    shown = shown if len(values) - len(shown) > 4 and shown else values
    for k, (name, value) in enumerate(shown.items()):
        places = next((n for n in range(40) if 10**n % value.denominator == 0), None)
        yield from [", "] * bool(k)
        yield tree.equal(tree.name(name), _decimal(value, places + 1) if places else tree.number(value))
    yield from [" and the rest 0"] * (len(shown) < len(values))
