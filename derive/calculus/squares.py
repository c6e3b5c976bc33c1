"""The cost's second derivative along any direction v, as a weighted sum of squares."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import sympy as sp

from derive.calculus.differentiation import Chain, Line
from derive.calculus.forward import extended
from derive.calculus.second import (
    MOST_SPELLED,
    OneIndex,
    SecondDerivatives,
    about_cost,
    averaged,
    one_index,
    second_derivatives,
    slope_of_cost,
)
from derive.calculus.tidy import tidy
from derive.calculus.written import Means, features_name, hessian_name, penalty_name
from derive.formula import tree
from derive.formula.spec import Spec, per_problem
from derive.formula.tree import Node


@dataclass(frozen=True)
class SumOfSquares:
    """vᵀHv = (1/m) Σ weight·(aᵀv)² + Σ Pₖₖvₖ². Nothing is known here of the signs of the weight and of P."""

    letter: Node
    """v."""
    direction: tuple[Node, ...]
    """Its entries, one for each parameter."""
    form: OneIndex
    chain: Chain


@dataclass(frozen=True)
class Nonnegative:
    """A sum of squares whose weights the prover has shown never to be negative."""

    squares: SumOfSquares
    weights: tuple[Node, ...]
    """They, or their factors, leaving out plain numbers and squares."""


def entry_names(spec: Spec) -> dict[tuple[int, int], Node]:
    """H₁₁, H₁₂ and so on, for the upper triangle. With one parameter, H is its own entry."""
    name, count = hessian_name(spec), len(spec.parameters)
    if count == 1:
        return {(0, 0): name}
    places = combinations_with_replacement(range(count), 2)
    return {(j, k): tree.name(f"{name.text}{j + 1}{k + 1}") for j, k in places}


def entry_meanings(spec: Spec) -> dict[Node, Node]:
    theta = [tree.name(name) for name in spec.parameters]
    return {name: slope_of_cost(spec, theta[j], theta[k]) for (j, k), name in entry_names(spec).items()}


def _squared(node: Node) -> Node:
    return tree.power(node, tree.TWO)


class _Lines:
    def __init__(self, spec: Spec, form: OneIndex, direction: tuple[Node, ...]) -> None:
        self.spec, self.form, self.v, self.show = spec, form, direction, Means(spec)
        weights = zip(direction, form.penalty.diagonal(), strict=True)
        self.penalty = [
            tidy(tree.mul(self.show.with_sums(weight), _squared(step)))
            for step, weight in weights
            if weight != 0
        ]

    def times(self, feature: sp.Expr, *steps: Node) -> Node:
        """2v₁v₂x: the number first, and the data last."""
        if feature.could_extract_minus_sign():
            return tree.neg(self.times(-feature, *steps))
        scale, rest = map(self.show.with_sums, feature.as_coeff_Mul())
        return tree.mul(*(factor for factor in (scale, *steps, rest) if factor != tree.ONE))

    def total(self, *term: Node, penalty: list[Node] | None = None) -> Node:
        return tree.add(averaged(self.spec, self.form.weight, *term), *(penalty or self.penalty))

    def square(self) -> Node:
        moves = zip(self.form.features, self.v, strict=True)
        return self.total(_squared(tree.add(*(self.times(a, step) for a, step in moves if a != 0))))

    def by_entries(self, second: SecondDerivatives) -> list[Line]:
        named, put_in, inside = [], [], []
        for (j, k), name in entry_names(self.spec).items():
            copies = sp.Integer(1 if j == k else 2)  # Hⱼₖ and Hₖⱼ are equal.
            steps = [_squared(self.v[j])] if j == k else [self.v[j], self.v[k]]
            named.append(self.times(copies, *steps, name))
            put_in.append(tree.mul(self.times(copies, *steps), second.entry(j, k).result))
            features = copies * self.form.features[j] * self.form.features[k]
            if features != 0:
                inside.append(self.times(features, *steps))
        lines = [("entries", tree.add(*named)), ("from above", tree.add(*put_in))]
        return extended(lines, ("one sum", self.total(tree.add(*inside))), ("square", self.square()))

    def by_vectors(self, v: Node) -> list[Line]:
        a = features_name(self.spec)
        moved = tree.mul(tree.transpose(a), v)
        penalty = [tree.mul(tree.transpose(v), penalty_name(self.spec), v)] if self.penalty else []
        return [
            ("from above", self.total(tree.mul(tree.transpose(v), a), moved, penalty=penalty)),
            ("square", self.total(_squared(moved), penalty=penalty)),
            ("entries", self.square()),
        ]


@per_problem
def squares(spec: Spec) -> SumOfSquares | None:
    """None unless H is plainly such a sum: with one index, and a penalty that keeps the parameters apart.

    >>> from derive.formula.spec import specify
    >>> [rule for rule, _ in squares(specify("w*x + b", penalty="w^2")).chain.lines]
    ['entries', 'from above', 'one sum', 'square']
    """
    form = one_index(spec)
    if form is None or form.weight == tree.ZERO or not form.penalty.is_diagonal():
        return None
    v, count = tree.name(spec.fresh("v u d")), len(spec.parameters)
    direction = (v,) if count == 1 else tuple(tree.name(f"{v.text}{k + 1}") for k in range(count))
    writer = _Lines(spec, form, direction)
    if count > MOST_SPELLED:
        lines = writer.by_vectors(v)
        stands_for = {
            v: tree.matrix([[step] for step in direction]),
            features_name(spec): writer.show.vector(list(form.features)),
            penalty_name(spec): writer.show.matrix(form.penalty),
        }
    elif second := second_derivatives(spec):
        lines, stands_for = writer.by_entries(second), entry_meanings(spec)
    else:
        return None
    rates = dict(zip(map(tree.name, spec.parameters), direction, strict=True))
    left = tree.mul(tree.transpose(v), hessian_name(spec), v)
    chain = Chain(left, slope_of_cost(spec, v, v), lines, about_cost(spec, stands_for, directions={v: rates}))
    return SumOfSquares(v, direction, form, chain)
