"""The Hessian for the board: each entry differentiated from the gradient, and the form that they share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, combinations_with_replacement

import sympy as sp

from derive.calculus.derivation import derivation, loss_slopes
from derive.calculus.differentiation import Chain
from derive.calculus.forward import Forward
from derive.calculus.given import Given
from derive.calculus.hessian import hessian
from derive.calculus.naming import structure
from derive.calculus.tidy import factors, product
from derive.formula import tree
from derive.formula.program import Program
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import to_sympy
from derive.formula.tree import Node

MOST_SPELLED = 3
"""The most parameters for which every entry is written out."""
_LONGEST_LINE, _LONGEST_IN_FULL = 60, 2000
"""In symbols. A longer first derivative, as shown or with its names written out, is not taken further."""


def slope_of_cost(spec: Spec, *variables: Node) -> Node:
    return tree.partial(tree.name(spec.cost_name), *variables)


def about_cost(
    spec: Spec,
    stands_for: Mapping[Node, Node],
    zeros: Sequence[tuple[Node, Node]] = (),
    directions: Mapping[Node, Mapping[Node, Node]] | None = None,
) -> Given:
    """A checker that knows J as it was written, and the checked steps back from the loss."""
    steps = derivation(spec)
    cost = {tree.name(spec.cost_name): steps.cost}
    given = Given(steps.program, spec.count, {**cost, **stands_for}, zeros, directions)
    for chain in steps.backward:
        given.learn(chain.left.args[1], chain.result)
    return given


@dataclass(frozen=True)
class SecondDerivatives:
    named: tuple[Chain, ...]
    """The derivatives of the named quantities that the entries use."""
    entries: dict[tuple[int, int], Chain]
    """By row and column: the upper triangle, or one typical entry if there are many parameters."""
    mirrored: tuple[Chain, ...]
    """The lower triangle."""

    def entry(self, j: int, k: int) -> Chain:
        return self.entries[min(j, k), max(j, k)]


def _is_short(slope: Node, program: Program) -> bool:
    has_long_parts = any(map(tree.is_slope_name, slope.names()))
    return not has_long_parts and slope.size() <= _LONGEST_LINE and program.size(slope) <= _LONGEST_IN_FULL


@per_problem
def second_derivatives(spec: Spec) -> SecondDerivatives | None:
    """None if the lines would be too long to read.

    >>> from derive.formula.printing import formula_text
    >>> from derive.formula.spec import specify
    >>> found = second_derivatives(specify("sigmoid(w*x + b)", "cross-entropy"))
    >>> formula_text(found.entry(0, 0).result.args[-1].args[0])
    'yhat*(1 - yhat)*x^2'
    """
    steps, theta = derivation(spec), [tree.name(name) for name in spec.parameters]
    if steps.program.size(steps.cost) > _LONGEST_IN_FULL:
        return None
    is_spelled = len(theta) <= MOST_SPELLED
    places = list(combinations_with_replacement(range(len(theta)), 2)) if is_spelled else [(0, 1)]
    slopes = {j: steps.gradient[theta[j].text].result for j, _ in places}
    if not all(_is_short(slope, steps.program) for slope in slopes.values()):
        return None

    forward = Forward(spec, steps.program, about_cost(spec, {}))
    entries = {
        (j, k): forward.chain(slope_of_cost(spec, theta[j], theta[k]), tree.partial(slopes[j], theta[k]))
        for j, k in places
    }
    mirrored = []
    for p, q in combinations(theta, 2) if is_spelled else ():
        left = slope_of_cost(spec, q, p)
        mirrored.append(Chain(left, left, [("symmetry", slope_of_cost(spec, p, q))], forward.checker))
    return SecondDerivatives(tuple(forward.chains.values()), entries, tuple(mirrored))


def averaged(spec: Spec, weight: Node, *others: Node) -> Node:
    """(1/m) Σ weight·others, with the weight's number in front."""
    scale, above, below = factors(weight)
    rest = product(Fraction(1), above, below)
    parts = rest.args if rest.op == "mul" else [rest]
    term = tree.mul(*(part for part in (*parts, *others) if part != tree.ONE))
    average = tree.mul(product(abs(scale), [], [tree.name(spec.count)]), tree.total(term))
    return tree.neg(average) if scale < 0 else average


@dataclass(frozen=True)
class OneIndex:
    """H = (1/m) Σ weight·aaᵀ + P, where the loss sees the parameters only through z = aᵀθ."""

    weight: Node
    """The loss's second derivative in z, in the names of the derivation."""
    in_index: dict[Node, sp.Expr]
    """The weight, and each of its factors, as a function of z."""
    features: tuple[sp.Expr, ...]
    """a."""
    penalty: sp.ImmutableMatrix
    """P."""


@per_problem
def one_index(spec: Spec) -> OneIndex | None:
    """None without data, with several indices, or if the second derivative is too long to read."""
    found = structure(spec)
    if spec.is_plain or len(found.indices) != 1 or found.body.size(found.body.output) > _LONGEST_IN_FULL:
        return None
    z, body = found.indices[0].name, found.body
    slope = loss_slopes(spec).slope(z)
    if not _is_short(slope, body):
        return None
    curvature = tree.partial(slope, z)
    weight = Forward(spec, body, Given(body, spec.count, {})).chain(curvature, curvature).result
    unnamed = found.program.without(derivation(spec).definitions)
    _, above, below = factors(weight)
    in_index = {unnamed.written_out(part): found.meaning(body, part) for part in (weight, *above, *below)}
    second = hessian(spec)
    features = tuple(second.columns.reveal(second.features))
    return OneIndex(unnamed.written_out(weight), in_index, features, second.penalty_hessian)


def _is_out_of_reach(spec: Spec, border: Node, condition: Node, holds: bool) -> bool:
    """Whether the border lies wholly in the other case, as r = 0 does for the case |r| > 1."""
    there = to_sympy(spec.valued(condition.replace({border.args[0]: border.args[1]})))
    return bool(there.is_number and (there > 0) != holds)


def borders(spec: Spec, node: Node) -> Iterator[Node]:
    """The equations that hold where a first derivative passes from one case to another."""
    if node.text != "where":
        for arg in node.args:
            yield from borders(spec, arg)
        return
    condition, *cases = node.args
    if derivation(spec).program.degree(condition, spec.parameters):
        yield tree.equal(*condition.args)
    for case, holds in zip(cases, (True, False), strict=True):
        yield from (one for one in borders(spec, case) if not _is_out_of_reach(spec, one, condition, holds))
