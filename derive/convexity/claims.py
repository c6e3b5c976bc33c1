"""When a convex cost has one minimum, and when it has any. Both depend on the data.

Existence follows from the directions in which the cost never rises: a minimum exists if the cost is
constant along each of them (Rockafellar, Convex Analysis, section 27).
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from math import inf
from typing import Literal

import sympy as sp

from derive.calculus.closed_form import is_quadratic
from derive.calculus.naming import structure
from derive.convexity.algebra import Spent, TooHard, put
from derive.convexity.curve import Curve
from derive.convexity.frame import Frame
from derive.convexity.intervals import NONNEGATIVE, POSITIVE, REALS, Interval, between, point
from derive.convexity.lemmas import EXPONENTIAL
from derive.convexity.ranges import bounds
from derive.convexity.rules import Rules
from derive.convexity.signs import Signs
from derive.convexity.wording import listed
from derive.formula import tree
from derive.formula.symbolic import symbol
from derive.formula.tree import Node, Statement, Y, say

NO_CLAIM_UNIQUE = (say("Nothing is claimed about whether a minimum is unique."),)
NO_CLAIM_EXISTS = (say("Nothing is claimed about whether a minimum exists."),)

Words = tuple[str | Node, ...]
Tail = Literal["rises", "flat", "falls", "unknown"]
"""What one example's loss does as z runs off one way. One that "falls" does so all along the line."""

_WORK = 20_000
_FAR = 10**30


class _Claims:
    """For a cost whose loss and penalty are each convex."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self.spec, self.signs = frame, frame.spec, Signs(_WORK)
        self.rules = Rules(frame, self.signs)
        self.penalised = set(self.frame.names(self.spec.penalty)) if self.spec.penalty else set()

    @cached_property
    def terms(self) -> list[Node]:
        """The penalty's terms without their factors, if each is a positive multiple of a convex one."""
        scaled = [self.frame.scaled(term) for term in self.frame.terms(self.spec.penalty or tree.ZERO)]
        scaled = [(factor, rest) for factor, rest in scaled if self.frame.names(rest)]
        plain = all(
            self.rules.sign(f).positive and self.rules.shape(rest, 1) is not None for f, rest in scaled
        )
        return [rest for _, rest in scaled] if plain else []

    @cached_property
    def curved(self) -> set[str]:
        """The parameters in which the penalty is strictly convex."""
        found = set()
        for term in self.terms:
            (name, *others), u = self.frame.names(term), tree.name("_p")
            with suppress(TooHard):
                if not others and self.rules.curve(term.replace({tree.name(name): u}), u).strictly_convex():
                    found.add(name)
        return found

    @cached_property
    def held(self) -> set[str]:
        """The parameters that cannot run off without the penalty growing without bound."""
        known, found = self.frame.known, set()
        origin = {**known, **{tree.name(name): point(0) for name in self.penalised}}
        for term in self.terms:
            least = bounds(term, known).lo
            if least == -inf:
                return set()
            for name in self.frame.names(term):
                self.signs.budget.spend(term.size())
                far = (
                    bounds(term, {**known, tree.name(name): side * between(_FAR, inf)})
                    for side in (point(1), point(-1))
                )
                if all(span.lo > bounds(term, origin).hi for span in far):
                    found.add(name)
        return found

    @cached_property
    def cases(self) -> list[tuple[Node | None, Frame, Curve]]:
        """The loss as a curve in its one index, for each kind of y."""
        self.frame.meaning(self.frame.written_out(self.frame.loss), self.signs.budget)  # Is it small enough?
        found, y = structure(self.spec), symbol(Y)
        if len(found.indices) != 1:
            raise TooHard
        kinds: list[tuple[Node | None, Interval]] = [
            (tree.equal(Y, tree.number(value)), point(value)) for value in self.spec.domain.values
        ]
        if self.frame.known[Y] == NONNEGATIVE:
            kinds = [(tree.equal(Y, tree.ZERO), point(0)), (tree.compare(Y, ">", tree.ZERO), POSITIVE)]
        cases = []
        for name, span in kinds or [(None, self.frame.known[Y])]:
            frame = self.frame.given(span)
            loss = found.meaning(found.body, found.body.output)
            loss = loss if span.value is None else loss.xreplace({y: sp.Rational(span.value)})
            cases.append((name, frame, Curve(loss, found.indices[0].symbol, REALS, frame.box, self.signs)))
        return cases

    def _tail(self, curve: Curve, side: int) -> Tail:
        k = -1 if side > 0 else 0
        last, slope, y = curve.pieces[k], curve.slopes[k], symbol(Y)
        if curve.sign(slope, last, True).value == 0:
            return "flat"
        edge = last.lo if side > 0 else last.hi
        logs = [sp.log(y)] * curve.box[y].positive
        for start in [edge] if len(curve.pieces) > 1 else [*[*logs, y] * slope.has(y), sp.S.Zero]:
            for distance in (1, 5):
                there = put(slope, curve.u, start + side * distance)
                if self.signs.of(there, curve.box, True).has_sign(side, True):
                    return "rises"
        return "falls" if curve.moves(-side, True) else "unknown"

    def _features(self, fixed: set[str]) -> dict[str, sp.Expr]:
        features = structure(self.spec).indices[0].features
        return {p.name: features.get(p, sp.S.Zero) for p in self.spec.symbols if p.name not in fixed}

    def _independent(self, features: list[sp.Expr]) -> Words:
        """The condition for these columns to be linearly independent; empty if they always are."""
        varying = [self.frame.shown(f) for f in features if not (f.is_number and f != 0)]
        if len(features) == 1:
            return ("the values of ", *varying, " are not all 0") if varying else ()
        if len(features) == 2 and len(varying) == 1:
            return "the values of ", *varying, " are not all the same"
        return "the columns ", *listed([self.frame.shown(f) for f in features]), " are linearly independent"

    def unique(self) -> Words:
        if self.curved == set(self.spec.parameters):
            return ("The penalty is strictly convex, so on every data set there is at most one minimum.",)
        strict = all(curve.strictly_convex() for _, _, curve in self.cases)
        condition = self._independent(
            list(self._features(self.curved if strict else self.penalised).values())
        )
        if not strict and self.curved:
            names = [tree.name(name) for name in self.spec.parameters if name in self.curved]
            return "The penalty is strictly convex in ", *listed(names), ", so all minima agree there."
        if not strict:
            necessary = ("A minimum can be unique only if ", *condition, ". The converse is not claimed.")
            return necessary if condition and not self.penalised else ()
        reason = "The loss is curved, with no straight stretch" + (
            ", and so is the penalty" if self.curved else ""
        )
        if not condition:
            return (f"{reason}, so on every data set there is at most one minimum.",)
        when = "exactly when" if self.penalised <= self.curved else "whenever"
        return f"{reason}, so a minimum, if there is one, is unique {when} ", *condition, "."

    def _bounded(self, frame: Frame) -> bool:
        """Below. A loss made of logs may show it only through its exponential."""
        if bounds(frame.loss, frame.known).lo != -inf:
            return True
        raised = frame.meaning(tree.call(EXPONENTIAL, frame.loss), self.signs.budget)
        return self.signs.of(raised - 1, frame.box).lo >= 0

    def exists(self) -> Words:
        if self.penalised != self.held:
            return ()
        reason = "The penalty grows without bound with each parameter that it holds. " * bool(self.held)
        always = " So a minimum exists on every data set."
        frames = [self.frame.given(point(y)) for y in self.spec.domain.values] or [self.frame]
        if self.held == set(self.spec.parameters) and all(map(self._bounded, frames)):
            return (f"{reason}The loss is bounded below.{always}",)
        tails = [(self._tail(curve, -1), self._tail(curve, 1)) for _, _, curve in self.cases]
        kinds = {tail for pair in tails for tail in pair}
        if kinds <= {"rises", "flat"}:
            levels = " or becomes constant" * ("flat" in kinds)
            return (f"{reason}Far out on either side, each example's loss rises{levels}.{always}",)
        falling = [case for case, pair in zip(self.cases, tails, strict=True) if "falls" in pair]
        if kinds != {"rises", "falls"} or not all(self._bounded(frame) for _, frame, _ in falling):
            return ()
        if self.held == set(self.spec.parameters):
            return (f"{reason}The loss is bounded below.{always}",)
        return reason, *self._escape(tails)

    def _escape(self, tails: list[tuple[Tail, Tail]]) -> Iterator[str | Node]:
        """The change of parameters along which the cost would fall for ever."""
        free = self._features(self.held)
        z = self.frame.shown(sp.Add(*(symbol(tree.name(name)) * f for name, f in free.items())))
        names = [name for name, _, _ in self.cases]
        if len(free) == 1 and all(
            f.is_number and f != 0 for f in free.values()
        ):  # Only an intercept is free.
            sides = [side for side in (1, 0) if any(pair[side] == "falls" for pair in tails)]
            stops = [
                [n for n, pair in zip(names, tails, strict=True) if pair[side] == "rises"] for side in sides
            ]
            if all(len(stop) == 1 for stop in stops):
                yield "A minimum exists exactly when "
                for k, (stop,) in enumerate(stops):
                    yield from (" and " * bool(k), "some example has ", stop or Y)
                yield "."
                return
        yield from ("A minimum exists unless some values of ", *listed([*map(tree.name, free)]), " make ")
        signs = {("rises", "falls"): ">=", ("falls", "rises"): "<=", ("rises", "rises"): "="}
        for k, (name, pair) in enumerate(zip(names, tails, strict=True)):
            yield from (" and " * bool(k), tree.compare(z, signs[pair], tree.ZERO))
            yield from (" on every example", *((" with ", name) if name else ()))
        yield ", without making it 0 on all of them. Then the cost falls for ever along those values"
        if {*tails} == {("rises", "falls"), ("falls", "rises")}:
            yield ": the classes are separable"
        yield "."


def _tried(claim: Callable[[], Words]) -> Words:
    try:
        return claim()
    except (TooHard, Spent):
        return ()


def claims(frame: Frame, apart: bool) -> tuple[tuple[Statement, ...], tuple[Statement, ...]]:
    """About uniqueness, then existence, for a cost that is proved convex."""
    found = _Claims(frame)
    unique, exists = (_tried(claim) if apart else () for claim in (found.unique, found.exists))
    if is_quadratic(frame.spec):
        invertible = ("the Hessian ", tree.name(frame.spec.fresh("H K")), " is invertible on the data.")
        unique = unique or ("The cost is quadratic, so a minimum is unique exactly when ", *invertible)
        exists = exists or ("The cost is quadratic, so a minimum exists whenever ", *invertible)
    return (say(*unique),) if unique else NO_CLAIM_UNIQUE, (say(*exists),) if exists else NO_CLAIM_EXISTS
