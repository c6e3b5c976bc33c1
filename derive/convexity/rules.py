"""The rules that prove a tree convex (sign 1) or concave (sign −1) in a frame's variables.

A rule returns the sentences of a proof, or None for "not by this rule".
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction

from derive.convexity import wording
from derive.convexity.algebra import TooHard
from derive.convexity.curve import Curve
from derive.convexity.elimination import semidefinite
from derive.convexity.frame import Frame
from derive.convexity.intervals import REALS, Interval
from derive.convexity.lemmas import (
    BEYOND_ALGEBRA,
    CASES,
    ENVELOPES,
    EXPONENTIAL,
    KNOWN_CURVES,
    LOGARITHM,
    ROOT,
    U,
)
from derive.convexity.ranges import bounds, opposite
from derive.convexity.rewriting import rewritten
from derive.convexity.signs import Signs
from derive.convexity.wording import SHAPE
from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.program import degree
from derive.formula.special import Select
from derive.formula.symbolic import symbol
from derive.formula.tree import Node, Statement, say

Proof = list[Statement] | None


def _every(proofs: Iterable[Proof], *conclusion: str | Node) -> Proof:
    steps: list[Statement] = []
    for proof in proofs:
        if proof is None:
            return None
        steps += proof
    return steps + [say(*conclusion)] * bool(conclusion)


class Rules:
    def __init__(self, frame: Frame, signs: Signs) -> None:
        self.frame, self.signs, self.budget = frame, signs, signs.budget
        self.variables = frame.variables
        self.proofs: dict[tuple[Node, int], Proof] = {}
        self.curves: dict[tuple[Node, Node, Interval], Curve] = {}

    def sign(self, node: Node) -> Interval:
        span = bounds(node, self.frame.known)
        if span.lo < 0 < span.hi and node.args:
            return self.signs.of(self.frame.meaning(node, self.budget), self.frame.box)
        return span

    def shape(self, node: Node, sign: int) -> Proof:
        self.budget.spend(node.size() // 2)
        if degree(node, self.variables) < 2:
            return []
        if (node, sign) not in self.proofs:
            self.proofs[node, sign] = None
            for rule in (
                self._multiple, self._smooth, self._sum, self._envelope, self._norm, self._log_sum_exp,
                self._split_log, self._composition, self._rewritten, self._hessian,
            ):  # fmt: skip
                try:
                    if (proof := rule(node, sign)) is not None:
                        self.proofs[node, sign] = proof
                        break
                except TooHard:
                    continue
        return self.proofs[node, sign]

    def _multiple(self, node: Node, sign: int) -> Proof:
        factor, rest = self.frame.scaled(node)
        if rest == node:
            return None
        span = self.sign(factor)
        if span.value == 0:
            return [say(node, " is 0.")]
        for side, word in ((1, "negative"), (-1, "positive")):
            if span.has_sign(side):
                reason = (", because its factor ", factor, f" is never {word}.") if factor.names() else (".",)
                return _every([self.shape(rest, side * sign)], "So ", node, f" is {SHAPE[sign]}", *reason)
        return None

    def _sum(self, node: Node, sign: int) -> Proof:
        """Term by term. A term that fails is tried with the others in the same variables."""
        if node.op != "add":
            return None
        terms = list(node.args)
        if any(self.shape(term, sign) is None for term in terms):
            terms, pending = [], self.frame.terms(node)
            while failed := [term for term in pending if self.shape(term, sign) is None]:
                names = max((set(self.frame.names(term)) for term in failed), key=len)
                group = [term for term in pending if names.issuperset(self.frame.names(term))]
                pending = [term for term in pending if term not in group]
                terms.append(tree.add(*group))
                if not (pending or terms[1:]) or self.shape(terms[-1], sign) is None:
                    return None
            terms += pending
        return _every(
            [self._each(terms, sign)], node, f" is a sum of {SHAPE[sign]} terms, so it is {SHAPE[sign]}."
        )

    def _each(self, nodes: Iterable[Node], sign: int) -> Proof:
        """Parts that differ only in their variables' names share one proof."""
        alike: dict[Node, list[Node]] = {}
        for node in nodes:
            renamed = {tree.name(name): tree.name(f"_{k}") for k, name in enumerate(self.frame.names(node))}
            alike.setdefault(node.replace(renamed), []).append(node)
        return _every(
            proof and [*proof, *[say("The same holds for ", *wording.listed(rest), ".")] * bool(rest)]
            for first, *rest in alike.values()
            for proof in [self.shape(first, sign)]
        )

    def _envelope(self, node: Node, sign: int) -> Proof:
        if node.op == "call" and node.text == CASES and not self.frame.names(node.args[0]):
            reason = f" is {SHAPE[sign]} in both cases, and the parameters do not choose the case."
            cases = zip(node.args[1:], (node.args[0], opposite(node.args[0])), strict=True)
            proofs = (Rules(self.frame.assuming(case), self.signs).shape(part, sign) for part, case in cases)
            return _every(proofs, node, reason)
        if node.op == "call" and ENVELOPES.get(node.text, (0,))[0] == sign:
            reason = f" is {SHAPE[sign]}, as {ENVELOPES[node.text][1]} always is."
            return _every([self._each(node.args, sign)], node, reason)
        return None

    def _power(self, node: Node) -> tuple[Node, Fraction | None]:
        if node.op == "mul" and len(set(node.args)) == 1:
            return node.args[0], Fraction(len(node.args))
        if node.op == "pow":
            return node.args[0], bounds(node.args[1], self.frame.known).value
        return (node.args[0], Fraction(1, 2)) if node.op == "call" and node.text == ROOT else (node, None)

    def _positive_sum(self, node: Node, part: Callable[[Node], Proof]) -> Proof:
        """Every term is a constant or a multiple of something that passes `part`, and none is negative."""

        def term(node: Node) -> Proof:
            factor, rest = self.frame.scaled(node) if self.frame.names(node) else (node, None)
            return None if self.sign(factor).lo < 0 else [] if rest is None else part(rest)

        return _every(map(term, self.frame.terms(node)))

    def _norm(self, node: Node, sign: int) -> Proof:
        """(Σ |u|^q)^(1/p) is convex for q ≥ p ≥ 1, by Minkowski's inequality."""
        base, root = self._power(node)
        if sign < 0 or root is None or not 0 < root < 1:
            return None

        def entry(term: Node) -> Proof:
            u, power = self._power(term)
            if power is None or power * root < 1:
                return (
                    self.shape(tree.power(term, tree.number(root)), 1)
                    if bounds(term, self.frame.known).lo >= 0
                    else None
                )
            if degree(u, self.variables) < 2 and power % 2 == 0:
                return []
            return self.shape(u, 1) if bounds(u, self.frame.known).lo >= 0 else None

        if 2 * root >= 1 and degree(base, self.variables) == 2 and self.sign(base).lo >= 0:
            return [
                say(base, " is quadratic and never negative, so it is a sum of squares of linear functions."),
                say("Its square root is a norm of those functions, so ", node, " is convex."),
            ]
        reason = " is convex by the triangle inequality: it is a norm of parts whose sizes are convex."
        return _every([self._positive_sum(base, entry)], node, reason)

    def _log_sum_exp(self, node: Node, sign: int) -> Proof:
        if sign < 0 or node.op != "call" or node.text != LOGARITHM or len(self.frame.terms(node.args[0])) < 2:
            return None

        def exponent(term: Node) -> Proof:
            if term.op == "call" and term.text == EXPONENTIAL:
                return self.shape(term.args[0], 1)
            return (
                self.shape(tree.call(LOGARITHM, term), 1) if bounds(term, self.frame.known).positive else None
            )

        reason = " is the log of a sum of exponentials of convex functions, so it is convex (log-sum-exp)."
        return _every([self._positive_sum(node.args[0], exponent)], node, reason)

    def _cuts(self, node: Node) -> Iterator[tuple[Node, Node, Node]]:
        """Ways to read it as outer(inner), with the inner part's letter. The last inner may be linear."""
        inner, letter = node, tree.name(self.frame.spec.fresh("v p g h"))
        while degree(inner, self.variables) > 1 or inner.args:
            inner = next(arg for arg in inner.args if self.frame.names(arg))
            self.budget.spend(node.size() // 2)
            u = letter if inner.args else inner
            outer = node.replace({inner: u})
            if inner.op not in ("compare", "neg") and set(self.frame.names(outer)) <= {u.text}:
                yield outer, u, inner
                if degree(inner, self.variables) < 2:
                    return
                if (
                    inner.op == "add"
                    and self.frame.names(inner)[1:]
                    and bounds(inner, self.frame.known).lo >= 0
                ):
                    yield outer.replace({u: tree.power(u, tree.number(2))}), u, tree.call(ROOT, inner)

    def curve(self, outer: Node, u: Node, span: Interval = REALS) -> Curve:
        if (outer, u, span) not in self.curves:
            expr = self.frame.meaning(outer, self.budget)
            self.curves[outer, u, span] = Curve(expr, symbol(u), span, self.frame.box, self.signs)
        return self.curves[outer, u, span]

    def _bends(self, outer: Node, curve: Curve, sign: int) -> Proof:
        side, reason = KNOWN_CURVES.get(curve.expr.xreplace({curve.u: U}), (0, ""))
        if side == sign:
            return [say(outer, f" is {SHAPE[sign]}, because {reason}.")]
        return wording.curvature(outer, curve, sign, self.frame) if curve.curves(sign) else None

    def _of_linear(self, outer: Node, u: Node, inner: Node, sign: int) -> Proof:
        if (proof := self._bends(outer, self.curve(outer, u), sign)) is None:
            return None
        ending = ("Put in ", tree.equal(u, inner), ", which is linear: ", outer.replace({u: inner}))
        return proof + [say(*ending, f" is {SHAPE[sign]}.")] * (u != inner)

    def _smooth(self, node: Node, sign: int) -> Proof:
        """The textbook's proof, by one second derivative, comes first where algebra can finish it."""
        cuts = list(self._cuts(node))
        if not cuts or degree(cuts[-1][2], self.variables) > 1 or self.frame.scaled(node)[1] != node:
            return None
        if self.frame.meaning(cuts[-1][0], self.budget).has(Select, *BEYOND_ALGEBRA):
            return None
        return self._of_linear(*cuts[-1], sign)

    def _of_curved(self, outer: Node, u: Node, inner: Node, sign: int) -> Proof:
        """A convex function that never falls, of a convex one, is convex; and the mirror images of that."""
        span = bounds(inner, self.frame.known)
        if span.value is not None:
            return [say(inner, " does not depend on the parameters.")]
        curve = self.curve(outer, u, span)
        for way, word in ((1, "falls"), (-1, "rises")):
            if curve.moves(way) and (bends := self._bends(outer, curve, sign)):
                given = (*wording.where(curve, self.frame), ", and ", tree.equal(u, inner))
                ending = (f" is {SHAPE[way * sign]}, so ", outer.replace({u: inner}), f" is {SHAPE[sign]}.")
                return _every([self.shape(inner, way * sign), bends], f"It never {word}", *given, *ending)
        return None

    def _composition(self, node: Node, sign: int) -> Proof:
        for outer, u, inner in self._cuts(node):
            rule = self._of_linear if degree(inner, self.variables) < 2 else self._of_curved
            with suppress(TooHard):
                if proof := rule(outer, u, inner, sign):
                    return proof
        return None

    def _split_log(self, node: Node, sign: int) -> Proof:
        return self._rewritten(node, sign) if (node.op, node.text) == ("call", LOGARITHM) else None

    def _rewritten(self, node: Node, sign: int) -> Proof:
        expr = self.frame.meaning(node, self.budget)
        if expr.has(Select):
            return None
        other = self.frame.shown(rewritten(expr, self.frame.box, self.signs))
        if any(part.op == "call" and part.text not in FUNCTIONS for part in other.walk()):
            return None
        proof = self.shape(other, sign)
        return None if proof is None else [say("Rewrite:", formula=tree.equal(node, other)), *proof]

    def _hessian(self, node: Node, sign: int) -> Proof:
        variables = [symbol(tree.name(name)) for name in self.frame.names(node)]
        if not 1 < len(variables) <= (8 if all(n.op != "call" for n in node.walk()) else 3):
            return None
        expr, box = self.frame.meaning(node, self.budget), self.frame.box
        found = semidefinite(expr, variables, sign, box, self.signs)
        return found and wording.pivots(node, variables, *found, sign, self.frame)
