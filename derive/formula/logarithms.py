"""From a likelihood p to its loss: log p is split into terms, and those with no parameter are dropped.

Each logarithm is of something positive wherever p is. So a factor is split off only if it is never
negative, and those of unknown sign stay together: log(ab) is not log a + log b, nor is log u² 2 log u.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import sympy as sp

from derive.formula import tree
from derive.formula.arrays import is_array_operation, is_call, shape
from derive.formula.functions import NORMALISERS
from derive.formula.printing import formula_text
from derive.formula.program import Program
from derive.formula.symbolic import to_sympy
from derive.formula.tree import ONE, YHAT, Axes, Node
from numeric.errors import InputError

RULES = PRODUCT, QUOTIENT, POWER, EXP = (
    "log of a product",
    "log of a quotient",
    "log of a power",
    "log of exp",
)

_NEVER_NEGATIVE = ("exp", "sqrt", "abs", "relu", "cosh", "sigmoid", "softplus", "softmax", "norm")
_HALF = tree.div(ONE, tree.TWO)

Factor = tuple[int, Node]
"""With 1 if it stands above the line, and −1 if below."""


class Term(NamedTuple):
    """±(weights)·core, or the same with log(core). It is added up over the axes `over`."""

    sign: int
    weights: tuple[Node, ...]
    core: Node
    is_log: bool = True
    over: Axes = ()

    @property
    def size(self) -> Node:
        """Without the sign and the Σ."""
        return tree.mul(*self.weights, tree.call("log", self.core) if self.is_log else self.core)

    def with_core(self, sign: int, core: Node) -> "Term":
        """The sign joins the term's own."""
        return self._replace(sign=self.sign * sign, core=core)


def _signed(sign: int, size: Node) -> Node:
    return size if sign > 0 else tree.neg(size)


def added(terms: Iterable[Term], sign: int = 1) -> Node:
    """The sum of the terms, or its negative. Neighbours over the same axes share their Σ."""
    parts = []
    for over, run in groupby(terms, key=lambda term: term.over):
        group = list(run)
        signed = [_signed(sign * term.sign, term.size) for term in group]
        if not over:
            parts += signed
        elif len(group) == 1:
            parts.append(_signed(sign * group[0].sign, tree.call("sum", group[0].size)))
        else:
            parts.append(tree.call("sum", tree.add(*signed)))
    return tree.add(*parts)


def _factors(node: Node, deep: bool, side: int = 1) -> list[Factor]:
    if node.op not in ("mul", "div"):
        return [(side, node)]
    sides = (side, -side) if node.op == "div" else [side for _ in node.args]
    found = list(zip(sides, node.args, strict=True))
    return [f for s, arg in found for f in _factors(arg, deep, s)] if deep else found


def _as_one(factors: Sequence[Factor]) -> Factor:
    above = [node for side, node in factors if side > 0]
    below = [node for side, node in factors if side < 0]
    if above and below:
        return 1, tree.div(tree.mul(*above), tree.mul(*below))
    return (1, tree.mul(*above)) if above else (-1, tree.mul(*below))


class Splitter:
    """`positive` has the names that are never negative, and `values` the constants that have one."""

    def __init__(
        self,
        model: Program,
        parameters: Collection[str],
        positive: Collection[str],
        values: Mapping[Node, Node],
    ) -> None:
        self.values, self.positive = values, {"pi", *positive}
        self.moving = {*parameters, *(n.text for n, degree in model.degrees(parameters).items() if degree)}
        for name, formula in model.definitions.items():
            if self.is_never_negative(formula):
                self.positive.add(name.text)

    def moves(self, node: Node) -> bool:
        """Whether it holds a parameter."""
        return not self.moving.isdisjoint(node.names())

    def number(self, node: Node) -> sp.Expr | None:
        """Its value, if it is made of numbers and constants."""
        valued = node.substitute(self.values)
        is_plain = not any(is_array_operation(part) or is_call(part, *NORMALISERS) for part in valued.walk())
        return to_sympy(valued) if is_plain and not set(valued.names()) - {"pi"} else None

    def _whole_exponent(self, power: Node) -> int | None:
        """With any other exponent, a power is defined only if its base is not negative."""
        exponent = self.number(power.args[1])
        return int(exponent) if exponent is not None and exponent.is_Integer else None

    def is_never_negative(self, node: Node) -> bool:
        value = self.number(node)
        if value is not None:
            return bool(value.is_nonnegative)
        if not node.args:
            return node.text in self.positive
        if node.op in ("add", "mul", "div") or is_call(node, "sum", "prod"):
            return all(map(self.is_never_negative, node.args))
        if node.op == "pow":
            n = self._whole_exponent(node)
            return n is None or n % 2 == 0 or self.is_never_negative(node.args[0])
        return is_call(node, *_NEVER_NEGATIVE, *NORMALISERS)

    def _apart(self, node: Node, deep: bool) -> list[Factor]:
        """The factors that get a logarithm each. The fixed ones share one, as do those of unknown sign."""
        groups: dict[int | str, list[Factor]] = {}
        for k, (side, factor) in enumerate(_factors(node, deep)):
            if not self.is_never_negative(factor):
                groups.setdefault("unknown", []).append((side, factor))
            else:
                groups.setdefault(k if self.moves(factor) else "fixed", []).append((side, factor))
        return [_as_one(group) for group in groups.values()]

    def split(self, term: Term) -> tuple[str, list[Term]] | None:
        """The rule that applies to a term, if one does, and the terms that it gives."""
        u = term.core
        if not term.is_log:
            return None
        if u.op == "div" and u.args[0] == ONE:
            return QUOTIENT, [term.with_core(-1, u.args[1])]
        if not self.moves(u):
            return None
        if is_call(u, "prod") and not term.over:
            return PRODUCT, [term._replace(core=u.args[0], over=shape(u.args[0]))]
        if u.op in ("mul", "div"):
            for deep in (False, True):
                factors = self._apart(u, deep)
                if len(factors) > 1:
                    terms = [term.with_core(side, factor) for side, factor in factors if factor != ONE]
                    return PRODUCT if u.op == "mul" else QUOTIENT, terms
        if is_call(u, "sqrt"):
            return POWER, [term._replace(weights=(*term.weights, _HALF), core=u.args[0])]
        if u.op == "pow":
            n = self._whole_exponent(u)
            if n is None or n % 2 or self.is_never_negative(u.args[0]):
                sign, weight = _sign_and_size(u.args[1])
                return POWER, [term._replace(weights=(*term.weights, weight)).with_core(sign, u.args[0])]
        if is_call(u, "exp"):
            return EXP, [term._replace(is_log=False).with_core(*part) for part in self._summands(u.args[0])]
        return None

    def _summands(self, node: Node) -> list[tuple[int, Node]]:
        """Each with its sign. A fraction is taken apart only if that frees a term with no parameter."""
        sign, size = _sign_and_size(node)
        parts = [(1, size)]
        if size.op == "add":
            parts = [part for term in size.args for part in self._summands(term)]
        elif size.op == "div":
            apart = [(s, tree.div(top, size.args[1])) for s, top in self._summands(size.args[0])]
            if not all(self.moves(part) for _, part in apart):
                parts = apart
        return [(sign * s, part) for s, part in parts]


def _sign_and_size(node: Node) -> tuple[int, Node]:
    """−u, (−u)/v and (−u)v are all negatives."""
    if node.op == "neg":
        sign, size = _sign_and_size(node.args[0])
        return -sign, size
    if node.op in ("mul", "div"):
        sign, first = _sign_and_size(node.args[0])
        return sign, node._replace(args=(first, *node.args[1:]))
    return 1, node


@dataclass(frozen=True)
class Likelihood:
    """p(y | ŷ), and the way from it to the loss. Nothing here is checked: see `calculus.likelihood`."""

    density: Node
    lines: tuple[tuple[str, Node], ...]
    """A rule, and log p after it."""
    loss: Node
    whole: Node
    """−log p: the loss, and then the terms that it lacks."""
    dropped: tuple[Node, ...]
    """Those terms, without their signs. Under a Σ of `whole`, one may be an array."""
    name: str | None = None
    """In `LIKELIHOODS`. None for a formula."""
    defaults: tuple[str, ...] = ()
    """The constants that the author said nothing of, such as sigma when it is 1 by default."""


def _keeping_sums(terms: Sequence[Term], is_kept: Callable[[Term], bool]) -> list[Term]:
    """A Σ of scalars alone would not show how many it adds, so its arrays then stay too."""
    kept = [term for term in terms if is_kept(term)]
    bare = {term.over for term in kept} - {shape(term.size) for term in kept} - {()}
    return [term for term in terms if term in kept or term.over in bare]


def from_density(density: Node, splitter: Splitter) -> Likelihood:
    """
    >>> from derive.formula.parser import parse, parse_program
    >>> splitter = Splitter(parse_program("w*x"), ["w"], [], {})
    >>> formula_text(from_density(parse("exp(-y/yhat)/(2*yhat)"), splitter).loss)
    'y/yhat + log(yhat)'
    """
    terms, lines = [Term(1, (), density)], []
    while True:
        splits = [splitter.split(term) for term in terms]
        rule = next((rule for rule in RULES if any(s and s[0] == rule for s in splits)), None)
        if rule is None:
            break
        results = (s[1] if s and s[0] == rule else [term] for term, s in zip(terms, splits, strict=True))
        terms = [term for result in results for term in result]
        lines.append((rule, added(terms)))

    for term in terms:
        value = splitter.number(term.core)
        if term.is_log and value is not None and not value.is_positive:
            raise InputError(f"the likelihood must be positive, but {formula_text(term.core)} is not.")
    kept = _keeping_sums(terms, lambda term: splitter.moves(term.size))
    dropped = [term for term in terms if term not in kept]
    kept.sort(key=lambda term: (not term.over, YHAT.text not in term.size.names(), term.is_log))
    loss = added(kept, -1)
    for part in loss.walk():
        if is_call(part, "prod", *NORMALISERS):
            raise InputError(
                f"{formula_text(part)} would stay in the loss, where {part.text} cannot be used.\n"
                "  It must be a factor of the whole likelihood, and only prod may hold a parameter."
            )
    whole = added(sorted([*kept, *dropped], key=lambda term: not term.over), -1)
    return Likelihood(density, tuple(lines), loss, whole, tuple(term.size for term in dropped))
