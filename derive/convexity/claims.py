"""When a convex cost has one minimum, and when it has any. Both depend on the data.

Existence follows from the directions in which the cost never rises: a minimum exists if the cost is
constant along each of them (Rockafellar, Convex Analysis, section 27).
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple

import sympy as sp

from derive.calculus.naming import is_quadratic, structure
from derive.convexity.algebra import OutOfBudget, TooHard, substitute
from derive.convexity.curve import Curve
from derive.convexity.frame import Frame
from derive.convexity.intervals import NONNEGATIVE, POSITIVE, REALS, ZERO, Interval, between, point
from derive.convexity.ranges import bounds
from derive.convexity.rules import CONVEX, Rules
from derive.convexity.signs import Signs
from derive.convexity.wording import Words, listed
from derive.formula import tree
from derive.formula.symbolic import symbol
from derive.formula.tree import Node, Statement, Y, say
from numeric.errors import InputError

NO_CLAIM_UNIQUE = (say("Nothing is claimed about whether a minimum is unique."),)
NO_CLAIM_EXISTS = (say("Nothing is claimed about whether a minimum exists."),)

_WORK = 20_000
"""A fifth of the prover's: the verdict stands without these claims."""
_FAR = between(10**30, inf)
"""A convex term that is higher anywhere out there than at 0 grows without bound."""
_DISTANCES = (1, 5)
"""How far out along a tail to look for a rising slope. By convexity, one such point is enough."""
ALWAYS = " So a minimum exists on every data set."

Tail = Literal["rises", "flat", "falls", "unknown"]
"""What one example's loss does as z runs off one way. One that "falls" does so all along the line."""


class Case(NamedTuple):
    """The loss as a curve in its one index, for one kind of y."""

    condition: Node | None
    frame: Frame
    curve: Curve


class Tails(NamedTuple):
    left: Tail
    right: Tail


_NEVER_RISES = {Tails("rises", "falls"): ">=", Tails("falls", "rises"): "<=", Tails("rises", "rises"): "="}
"""How a change of z must compare with 0, if an example's loss is never to rise along it."""


def _is_intercept(feature: sp.Expr) -> bool:
    return bool(feature.is_number and feature != 0)


def kinds_of_target(frame: Frame) -> list[tuple[Node | None, Interval]]:
    if frame.spec.domain.values:
        return [(tree.equal(Y, tree.number(y)), point(y)) for y in frame.spec.domain.values]
    if frame.known[Y] == NONNEGATIVE:
        return [(tree.equal(Y, tree.ZERO), ZERO), (tree.compare(Y, ">", tree.ZERO), POSITIVE)]
    return [(None, frame.known[Y])]


class Claims:
    """For a cost whose loss and penalty are each convex."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self.spec, self.signs = frame, frame.spec, Signs(_WORK)
        self.rules = Rules(frame, self.signs)
        self.penalty = frame.penalty or tree.ZERO
        self.penalised = set(self.parameters_in(self.penalty))

    def parameters_in(self, node: Node) -> list[str]:
        return self.frame.variables_in(node)

    def convex_terms(self, node: Node) -> list[Node]:
        """Without their factors. Empty unless each is a positive multiple of a convex term."""
        found = []
        for term in self.frame.terms(node):
            factor, rest = self.frame.scaled(term)
            if not self.frame.variables_in(rest):
                continue
            if not self.rules.sign(factor).positive or self.rules.prove(rest, CONVEX) is None:
                return []
            found.append(rest)
        return found

    @cached_property
    def strictly_penalised(self) -> set[str]:
        """The parameters in which the penalty is strictly convex."""
        found = set()
        u = tree.name("_p")  # One name for them all, so that terms of one form share a curve.
        for term in self.convex_terms(self.penalty):
            name, *others = self.frame.variables_in(term)
            with suppress(TooHard):
                if (
                    not others
                    and self.rules.curve(term.replace({tree.name(name): u}), u).is_strictly_convex()
                ):
                    found.update(self.parameters_in(term))
        return found

    def grows_with(self, term: Node) -> set[str]:
        """The variables that cannot run off without this convex term growing without bound."""
        known, names, found = self.frame.known, self.frame.variables_in(term), set()
        at_origin = bounds(term, {**known, **{tree.name(name): ZERO for name in names}}).hi
        for name in names:
            self.signs.budget.spend(term.size())
            if all(bounds(term, {**known, tree.name(name): far}).lo > at_origin for far in (_FAR, -_FAR)):
                found.update(self.parameters_in(tree.name(name)))
        return found

    def confined_by(self, node: Node) -> set[str]:
        """The same for a sum of terms, of which none may fall without bound."""
        terms = self.convex_terms(node)
        if any(bounds(term, self.frame.known).lo == -inf for term in terms):
            return set()
        return set().union(*map(self.grows_with, terms))

    @cached_property
    def confined(self) -> set[str]:
        return self.confined_by(self.penalty)

    @property
    def confinement(self) -> str:
        return "The penalty grows without bound with each parameter that it holds. " if self.confined else ""

    @cached_property
    def cases(self) -> list[Case]:
        self.frame.charge_for(self.frame.written_out(self.frame.loss), self.signs.budget)
        found = structure(self.spec)
        if len(found.indices) != 1:
            raise TooHard
        z, loss = found.indices[0].symbol, found.meaning(found.body, found.body.output)
        cases = []
        for condition, y in kinds_of_target(self.frame):
            frame = self.frame.given(y)
            expr = loss if y.value is None else loss.xreplace({symbol(Y): sp.Rational(y.value)})
            cases.append(Case(condition, frame, Curve(expr, z, REALS, frame.box, self.signs)))
        return cases

    def _features(self, leaving_out: set[str]) -> dict[str, sp.Expr]:
        features = structure(self.spec).indices[0].features
        return {p.name: features.get(p, sp.S.Zero) for p in self.spec.symbols if p.name not in leaving_out}

    def independent(self, leaving_out: set[str]) -> Words:
        """When the other parameters' columns are linearly independent; empty if they always are."""
        features = list(self._features(leaving_out).values())
        varying = [self.frame.shown(feature) for feature in features if not _is_intercept(feature)]
        if len(features) == 1:
            return ("the values of ", *varying, " are not all 0") if varying else ()
        if len(features) == 2 and len(varying) == 1:
            return "the values of ", *varying, " are not all the same"
        columns = [self.frame.shown(feature) for feature in features]
        return "the columns ", *listed(columns), " are linearly independent"

    def unique(self) -> Words:
        if self.strictly_penalised == set(self.spec.parameters):
            return ("The penalty is strictly convex, so on every data set there is at most one minimum.",)
        if all(case.curve.is_strictly_convex() for case in self.cases):
            return self._unique_with_strict_loss()
        if self.strictly_penalised:
            names = [tree.name(name) for name in self.spec.parameters if name in self.strictly_penalised]
            return "The penalty is strictly convex in ", *listed(names), ", so all minima agree there."
        condition = self.independent(leaving_out=set())
        if self.penalised or not condition:
            return ()
        return "A minimum can be unique only if ", *condition, ". The converse is not claimed."

    def _unique_with_strict_loss(self) -> Words:
        reason = "The loss is curved, with no straight stretch"
        if self.strictly_penalised:
            reason += ", and so is the penalty"
        condition = self.independent(leaving_out=self.strictly_penalised)
        if not condition:
            return (f"{reason}, so on every data set there is at most one minimum.",)
        when = "exactly when" if self.penalised <= self.strictly_penalised else "whenever"
        return f"{reason}, so a minimum, if there is one, is unique {when} ", *condition, "."

    def _tail(self, curve: Curve, side: int) -> Tail:
        k = -1 if side > 0 else 0
        piece, slope, y = curve.pieces[k], curve.slopes[k], symbol(Y)
        if curve.sign_on(piece, slope, strict=True).value == 0:
            return "flat"
        if len(curve.pieces) > 1:
            starts = [piece.lo if side > 0 else piece.hi]
        elif not slope.has(y):
            starts = [sp.S.Zero]
        elif curve.box[y].positive:  # A loss is usually least where z, or eᶻ, is y.
            starts = [sp.log(y), y, sp.S.Zero]
        else:
            starts = [y, sp.S.Zero]
        for start in starts:
            for distance in _DISTANCES:
                there = substitute(slope, curve.u, start + side * distance)
                if self.signs.of(there, curve.box, strict=True).has_sign(side, strict=True):
                    return "rises"
        return "falls" if curve.is_monotone(-side, strict=True) else "unknown"

    def _is_bounded_below(self, frame: Frame) -> bool:
        """A loss made of logs may show it only through its exponential."""
        if bounds(frame.loss, frame.known).lo != -inf:
            return True
        raised = frame.value(tree.call("exp", frame.loss), self.signs.budget)
        return self.signs.of(raised - 1, frame.box).lo >= 0

    def exists(self) -> Words:
        if self.penalised != self.confined:
            return ()
        reason = self.confinement
        all_confined = self.confined == set(self.spec.parameters)
        bounded = (f"{reason}The loss is bounded below.{ALWAYS}",)
        if all_confined and all(map(self._is_bounded_below, self.frame.for_each_target())):
            return bounded
        tails = [Tails(self._tail(case.curve, -1), self._tail(case.curve, 1)) for case in self.cases]
        kinds = {tail for pair in tails for tail in pair}
        if kinds <= {"rises", "flat"}:
            rises = "rises or becomes constant" if "flat" in kinds else "rises"
            return (f"{reason}Far out on either side, each example's loss {rises}.{ALWAYS}",)
        falling = [case.frame for case, pair in zip(self.cases, tails, strict=True) if "falls" in pair]
        if kinds != {"rises", "falls"} or not all(map(self._is_bounded_below, falling)):
            return ()
        if all_confined:
            return bounded
        return reason, *(self._stops_intercept(tails) or self._unless_separable(tails))

    def has_only_intercept(self) -> bool:
        """Among the parameters that the penalty does not confine."""
        free = list(self._features(leaving_out=self.confined).values())
        return len(free) == 1 and _is_intercept(free[0])

    def direction(self) -> tuple[list[Node], Node]:
        """Those parameters, and how the index changes with them."""
        free = {tree.name(name): feature for name, feature in self._features(self.confined).items()}
        return list(free), self.frame.shown(sp.Add(*(symbol(name) * f for name, f in free.items())))

    def for_each(self) -> Words:
        """What ends a condition on one entry of a vector."""
        return ()

    def _stops_intercept(self, tails: list[Tails]) -> Words:
        """If only an intercept is free: the kinds of example that keep it from running off each way."""
        if not self.has_only_intercept():
            return ()
        words: list[str | Node] = []
        for side in ([pair.right for pair in tails], [pair.left for pair in tails]):
            if "falls" not in side:
                continue
            if side.count("rises") != 1:
                return ()
            condition = self.cases[side.index("rises")].condition
            words += [
                " and " if words else "A minimum exists exactly when ",
                "some example has ",
                condition or Y,
            ]
        return *words, *self.for_each(), "."

    def _unless_separable(self, tails: list[Tails]) -> Iterator[str | Node]:
        """The change of parameters along which the cost would fall for ever."""
        free, z = self.direction()
        yield from ("A minimum exists unless some values of ", *listed(free), " make ")
        for k, (case, pair) in enumerate(zip(self.cases, tails, strict=True)):
            if k > 0:
                yield " and "
            yield from (tree.compare(z, _NEVER_RISES[pair], tree.ZERO), " on every example")
            if case.condition:
                yield from (" with ", case.condition)
        yield from self.for_each()
        yield ", without making it 0 on all of them. Then the cost falls for ever along those values"
        if set(tails) == {Tails("rises", "falls"), Tails("falls", "rises")}:
            yield ": the classes are separable"
        yield "."


def _tried(claim: Callable[[], Words]) -> Words:
    try:
        return claim()
    except (TooHard, OutOfBudget, InputError):  # The last is for a cost too large to write out in SymPy.
        return ()


def claims(
    frame: Frame, apart: bool, kind: type[Claims]
) -> tuple[tuple[Statement, ...], tuple[Statement, ...]]:
    """About uniqueness, then existence, for a cost that is proved convex."""
    unique: Words = ()
    exists: Words = ()
    if apart:
        found = kind(frame)
        unique, exists = _tried(found.unique), _tried(found.exists)
    if is_quadratic(frame.spec):
        where = "" if frame.spec.is_plain else " on the data"
        invertible = ("the Hessian ", tree.name(frame.spec.fresh("H K")), f" is invertible{where}.")
        unique = unique or ("The cost is quadratic, so a minimum is unique exactly when ", *invertible)
        exists = exists or ("The cost is quadratic, so a minimum exists whenever ", *invertible)
    about_unique = (say(*unique),) if unique else NO_CLAIM_UNIQUE
    about_exists = (say(*exists),) if exists else NO_CLAIM_EXISTS
    return about_unique, about_exists
