"""The rules that prove a tree convex (sign 1) or concave (sign −1) in a frame's variables.

A rule returns the sentences of a proof, or None for "not by this rule". What is linear needs no sentence.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import sympy as sp

from derive.convexity import wording
from derive.convexity.algebra import TooHard
from derive.convexity.curve import Curve
from derive.convexity.elimination import semidefinite
from derive.convexity.frame import Frame
from derive.convexity.indices import entry_of
from derive.convexity.intervals import REALS, Interval, point
from derive.convexity.ranges import bounds, opposite
from derive.convexity.rewriting import rewritten
from derive.convexity.signs import Signs
from derive.convexity.wording import NEVER, SHAPE
from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.functions import FUNCTIONS, Lemma, entry_for
from derive.formula.program import degree
from derive.formula.special import Select
from derive.formula.symbolic import symbol
from derive.formula.tree import Node, Statement, Y, say

Proof = list[Statement] | None

CONVEX, CONCAVE = 1, -1
_ENVELOPES = {CONVEX: "the larger of convex functions", CONCAVE: "the smaller of concave functions"}
# The most variables in a Hessian. Its entries swell with each pivot, and faster if they hold functions.
_MAX_VARIABLES, _MAX_VARIABLES_WITH_CALLS = 8, 3


class Composition(NamedTuple):
    """A formula read as outer(u), where u = inner."""

    outer: Node
    u: Node
    inner: Node

    @property
    def whole(self) -> Node:
        return self.outer.replace({self.u: self.inner})


def _all_of(proofs: Iterable[Proof]) -> Proof:
    """It stops at the first that fails."""
    steps: list[Statement] = []
    for proof in proofs:
        if proof is None:
            return None
        steps += proof
    return steps


def _then(proof: Proof, *conclusion: str | Node) -> Proof:
    return None if proof is None else [*proof, say(*conclusion)]


def _without_repeats(steps: list[Statement]) -> list[Statement]:
    return list(dict.fromkeys(steps))


def _lemmas(expr: sp.Expr) -> list[Lemma]:
    """Those of the functions that it calls."""
    functions = filter(None, map(entry_for, expr.atoms(sp.Function)))
    return [lemma for function in functions for lemma in function.lemmas]


class Rules:
    def __init__(self, frame: Frame, signs: Signs) -> None:
        self.frame, self.signs, self.budget = frame, signs, signs.budget
        self._proofs: dict[tuple[Node, int], Proof] = {}
        self._curves: dict[tuple[Node, Node, Interval], Curve] = {}

    def prove(self, node: Node, sign: int) -> Proof:
        self.budget.spend(node.size() // 2)
        if self.frame.is_linear(node):
            return []
        if (node, sign) not in self._proofs:
            self._proofs[node, sign] = None  # A rule that comes back to the same question fails.
            self._proofs[node, sign] = self._by_any_rule(node, sign)
        return self._proofs[node, sign]

    def prove_for_every(self, y: Node, node: Node, sign: int) -> Proof:
        """For all values of y, or of its entry, at once; or else for each of its few values."""
        proof = self.prove(node, sign)
        if proof is not None:
            return _without_repeats(proof)
        if y not in node.walk() or not self.frame.spec.domain.values:
            return None
        steps = []
        for value in self.frame.spec.domain.values:
            proof = Rules(self.frame.given(point(value), y), self.signs).prove(node, sign)
            if proof is None:
                return None
            steps += [say("Take ", tree.equal(y, tree.number(value)), "."), *_without_repeats(proof)]
        return steps

    def _by_any_rule(self, node: Node, sign: int) -> Proof:
        """Those that give the shortest proofs come first."""
        for rule in (
            self._multiple,
            self._sum_of_entries,
            self._second_derivative,
            self._sum,
            self._cases,
            self._envelope,
            self._norm,
            self._log_sum_exp,
            self._split_log,
            self._composition,
            self._rewritten,
            self._hessian,
        ):
            with suppress(TooHard):
                proof = rule(node, sign)
                if proof is not None:
                    return proof
        return None

    def _bounds(self, node: Node) -> Interval:
        return bounds(node, self.frame.known)

    def sign(self, node: Node) -> Interval:
        """By intervals, and by algebra if they do not tell."""
        span = self._bounds(node)
        if span.lo < 0 < span.hi and node.args:
            return self.signs.of(self.frame.value(node, self.budget), self.frame.box)
        return span

    def _multiple(self, node: Node, sign: int) -> Proof:
        factor, rest = self.frame.scaled(node)
        if rest == node:
            return None
        span = self.sign(factor)
        if span.value == 0:
            return [say(node, " is 0.")]
        for side in (1, -1):
            if span.has_sign(side):
                reason = (", because its factor ", factor, f" is {NEVER[side]}") if factor.names() else ()
                return _then(self.prove(rest, side * sign), "So ", node, f" is {SHAPE[sign]}", *reason, ".")
        return None

    def _sum(self, node: Node, sign: int) -> Proof:
        if node.op != "add":
            return None
        terms = list(node.args)
        if any(self.prove(term, sign) is None for term in terms):
            terms = self._regrouped(node, sign)
            if not terms:
                return None
        conclusion = f" is a sum of {SHAPE[sign]} terms, so it is {SHAPE[sign]}."
        return _then(self._each(terms, sign), node, conclusion)

    def _sum_of_entries(self, node: Node, sign: int) -> Proof:
        """The term stands for every entry, so one proof serves for any number of them."""
        if node.op != "over":
            return None
        index, term = node.args
        proof = self.prove_for_every(entry_of(Y, (index,)), term, sign)
        return _then(proof, node, f" is a sum of {SHAPE[sign]} terms, so it is {SHAPE[sign]}.")

    def _regrouped(self, node: Node, sign: int) -> list[Node]:
        """Joins each term that fails with the others in the same variables. Empty if that fails too."""
        groups: list[Node] = []
        terms = self.frame.terms(node)
        while True:
            failed = [term for term in terms if self.prove(term, sign) is None]
            if not failed:
                return groups + terms
            variables = max((set(self.frame.variables_in(term)) for term in failed), key=len)
            joined = [term for term in terms if variables.issuperset(self.frame.variables_in(term))]
            terms = [term for term in terms if term not in joined]
            is_whole_sum = not terms and not groups
            if is_whole_sum or self.prove(tree.add(*joined), sign) is None:
                return []
            groups.append(tree.add(*joined))

    def _each(self, nodes: Iterable[Node], sign: int) -> Proof:
        """Parts that differ only in their variables' names share one proof."""
        alike: dict[Node, list[Node]] = {}
        for node in nodes:
            variables = enumerate(self.frame.variables_in(node))
            pattern = node.substitute({tree.name(name): tree.name(f"_{k}") for k, name in variables})
            alike.setdefault(pattern, []).append(node)
        steps = []
        for first, *others in alike.values():
            proof = self.prove(first, sign)
            if proof is None:
                return None
            steps += proof
            if proof and others:
                steps.append(say("The same holds for ", *wording.listed(others), "."))
        return steps

    def _cases(self, node: Node, sign: int) -> Proof:
        if not is_call(node, "where") or self.frame.variables_in(node.args[0]):
            return None
        condition, first, second = node.args
        proofs = (
            Rules(self.frame.assuming(case), self.signs).prove(branch, sign)
            for branch, case in ((first, condition), (second, opposite(condition)))
        )
        conclusion = f" is {SHAPE[sign]} in both cases, and the parameters do not choose the case."
        return _then(_all_of(proofs), node, conclusion)

    def _envelope(self, node: Node, sign: int) -> Proof:
        if node.op != "call" or FUNCTIONS[node.text].envelope != sign:
            return None
        return _then(
            self._each(node.args, sign), node, f" is {SHAPE[sign]}, as {_ENVELOPES[sign]} always is."
        )

    def as_power(self, node: Node) -> tuple[Node, Fraction | None]:
        """A base and its exponent, if that is one number."""
        if node.op == "mul" and len(set(node.args)) == 1:
            return node.args[0], Fraction(len(node.args))
        if node.op == "pow":
            return node.args[0], self._bounds(node.args[1]).value
        if is_call(node, "sqrt"):
            return node.args[0], Fraction(1, 2)
        return node, None

    def _positive_sum(self, node: Node, prove_part: Callable[[Node], Proof]) -> Proof:
        """Every term is a constant, or a multiple of what passes `prove_part`, and no factor is negative."""

        def prove_term(term: Node) -> Proof:
            if not self.frame.variables_in(term):
                return [] if self.sign(term).lo >= 0 else None
            factor, rest = self.frame.scaled(term)
            if self.sign(factor).lo < 0:
                return None
            return self._positive_sum(rest.args[1], prove_part) if rest.op == "over" else prove_part(rest)

        return _all_of(map(prove_term, self.frame.terms(node)))

    def _norm(self, node: Node, sign: int) -> Proof:
        """(Σ |u|^q)^(1/p) is convex for q ≥ p ≥ 1, by Minkowski's inequality."""
        base, root = self.as_power(node)
        if sign != CONVEX or root is None or not 0 < root < 1:
            return None
        if root >= Fraction(1, 2) and degree(base, self.frame.variables) == 2 and self.sign(base).lo >= 0:
            return [
                say(base, " is quadratic and never negative, so it is a sum of squares of linear functions."),
                say("Its square root is a norm of those functions, so ", node, " is convex."),
            ]
        proof = self._positive_sum(base, lambda term: self._convex_root(term, root))
        conclusion = " is convex by the triangle inequality: it is a norm of parts whose sizes are convex."
        return _then(proof, node, conclusion)

    def _convex_root(self, term: Node, root: Fraction) -> Proof:
        """That the term is never negative, and that term^root is convex."""
        base, power = self.as_power(term)
        if power is None or power * root < 1:
            if self._bounds(term).lo < 0:
                return None
            return self.prove(tree.power(term, tree.number(root)), CONVEX)
        if self.frame.is_linear(base) and power % 2 == 0:
            return []
        return self.prove(base, CONVEX) if self._bounds(base).lo >= 0 else None

    def _log_sum_exp(self, node: Node, sign: int) -> Proof:
        if sign != CONVEX or not is_call(node, "log"):
            return None
        first, *others = self.frame.terms(node.args[0])
        _, total = self.frame.scaled(first)
        if not others and total.op != "over":
            return None
        proof = self._positive_sum(node.args[0], self._convex_log)
        if proof is not None and not others:
            return [*proof, *wording.variance(node, total, self.frame, is_linear=not proof)]
        conclusion = (
            " is the log of a sum of exponentials of convex functions, so it is convex (log-sum-exp)."
        )
        return _then(proof, node, conclusion)

    def _convex_log(self, term: Node) -> Proof:
        if is_call(term, "exp"):
            return self.prove(term.args[0], CONVEX)
        return self.prove(tree.call("log", term), CONVEX) if self._bounds(term).positive else None

    def _compositions(self, node: Node) -> Iterator[Composition]:
        """Ways to read it as a function of one quantity, from the outside in. The last may be linear."""
        inner, letter = node, self.frame.fresh("v p g h")
        while inner.args:
            inner = next(arg for arg in inner.args if self.frame.variables_in(arg))
            self.budget.spend(node.size() // 2)
            u = letter if inner.args else inner
            outer = node.replace({inner: u})
            if inner.op in ("compare", "neg") or set(self.frame.variables_in(outer)) - {u.text}:
                continue
            yield Composition(outer, u, inner)
            if self.frame.is_linear(inner):
                return
            is_sum = inner.op == "over" or (inner.op == "add" and len(self.frame.variables_in(inner)) > 1)
            if is_sum and self._bounds(inner).lo >= 0:
                # A function of a sum of squares may be better read as a function of the norm.
                yield Composition(
                    outer.replace({u: tree.power(u, tree.number(2))}), u, tree.call("sqrt", inner)
                )

    def curve(self, outer: Node, u: Node, span: Interval = REALS) -> Curve:
        if (outer, u, span) not in self._curves:
            expr = self.frame.meaning(outer, self.budget)
            self._curves[outer, u, span] = Curve(expr, symbol(u), span, self.frame.box, self.signs)
        return self._curves[outer, u, span]

    def _curvature(self, outer: Node, curve: Curve, sign: int) -> Proof:
        for lemma in _lemmas(curve.expr):
            if lemma.sign == sign and lemma.curve(curve.u) == curve.expr:
                return [say(outer, f" is {SHAPE[sign]}, because {lemma.reason}.")]
        return wording.curvature(outer, curve, sign, self.frame) if curve.has_curvature(sign) else None

    def _of_linear(self, reading: Composition, sign: int) -> Proof:
        outer, u, inner = reading
        proof = self._curvature(outer, self.curve(outer, u), sign)
        if u == inner:
            return proof
        put_in = ("Put in ", tree.equal(u, inner), ", which is linear: ")
        return _then(proof, *put_in, reading.whole, f" is {SHAPE[sign]}.")

    def _second_derivative(self, node: Node, sign: int) -> Proof:
        """The textbook's proof, for a smooth function of one linear quantity."""
        readings = list(self._compositions(node))
        _, unscaled = self.frame.scaled(node)
        if not readings or not self.frame.is_linear(readings[-1].inner) or unscaled != node:
            return None
        expr = self.frame.meaning(readings[-1].outer, self.budget)
        if expr.has(Select) or _lemmas(expr):  # Algebra would spend much, where the other rules spend little.
            return None
        return self._of_linear(readings[-1], sign)

    def _of_curved(self, reading: Composition, sign: int) -> Proof:
        """A convex function that never falls, of a convex one, is convex; and the mirror images of that."""
        outer, u, inner = reading
        span = self._bounds(inner)
        if span.value is not None:
            return [say(inner, " does not depend on the parameters.")]
        curve = self.curve(outer, u, span)
        for direction, never in ((1, "It never falls"), (-1, "It never rises")):
            if not curve.is_monotone(direction):
                continue
            of_outer = self._curvature(outer, curve, sign)
            if of_outer is None:
                return None
            of_inner = self.prove(inner, direction * sign)
            premises = (never, *wording.where(curve, self.frame), ", and ", tree.equal(u, inner))
            conclusion = (f" is {SHAPE[direction * sign]}, so ", reading.whole, f" is {SHAPE[sign]}.")
            return _then(_all_of([of_inner, of_outer]), *premises, *conclusion)
        return None

    def _composition(self, node: Node, sign: int) -> Proof:
        for reading in self._compositions(node):
            rule = self._of_linear if self.frame.is_linear(reading.inner) else self._of_curved
            with suppress(TooHard):
                if proof := rule(reading, sign):
                    return proof
        return None

    def _split_log(self, node: Node, sign: int) -> Proof:
        """A log is rewritten before it is read as a composition, which is far more work."""
        return self._rewritten(node, sign) if is_call(node, "log") else None

    def _rewritten(self, node: Node, sign: int) -> Proof:
        expr = self.frame.value(node, self.budget)
        if expr.has(Select):
            return None
        other = self.frame.shown(rewritten(expr, self.frame.box, self.signs))
        if any(part.op == "call" and part.text not in FUNCTIONS for part in other.walk()):
            return None
        return _all_of([[say("Rewrite:", formula=tree.equal(node, other))], self.prove(other, sign)])

    def _hessian(self, node: Node, sign: int) -> Proof:
        variables = [symbol(tree.name(name)) for name in self.frame.variables_in(node)]
        has_calls = any(part.op == "call" for part in node.walk())
        if not 1 < len(variables) <= (_MAX_VARIABLES_WITH_CALLS if has_calls else _MAX_VARIABLES):
            return None
        found = semidefinite(
            self.frame.meaning(node, self.budget), variables, sign, self.frame.box, self.signs
        )
        return wording.pivots(node, found, sign, self.frame) if found else None
