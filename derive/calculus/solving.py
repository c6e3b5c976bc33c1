"""From ∇J = 0 to the minimum of a quadratic cost, in steps."""

from dataclasses import dataclass

import sympy as sp

from derive.calculus.closed_form import NormalEquations, Unknown, closed_form
from derive.calculus.derivation import derivation
from derive.calculus.differentiation import Chain, Line
from derive.calculus.forward import extended
from derive.calculus.hessian import symbolic
from derive.calculus.means import Mean
from derive.calculus.second import MOST_SPELLED, about_cost, averaged, slope_of_cost
from derive.calculus.tidy import prune
from derive.calculus.variance import Divisor, divisor, in_covariances
from derive.calculus.written import Means, features_name, penalty_name
from derive.formula import tree
from derive.formula.spec import Spec, per_problem
from derive.formula.tree import Node


@dataclass(frozen=True)
class Solved:
    slope: Chain
    """The derivative in one parameter, until it is a multiple of that parameter and a rest."""
    divisor: Divisor
    """What must not be 0."""
    parameter: Chain
    """Its formula, given that this derivative and the earlier one are 0."""


def _about_means(show: Means, formula: sp.Expr) -> list[Line]:
    centred = in_covariances(formula)
    if centred == formula:
        return []
    sides = sp.fraction(centred)
    if all(isinstance(side, Mean) for side in sides):  # The two factors of 1/m cancel.
        return [("covariance", tree.div(*(tree.total(show.with_bars(side.args[0])) for side in sides)))]
    return [("covariance", show.with_sums(centred))]


def _slope_lines(spec: Spec, unknown: Unknown, earlier: dict[Node, Node]) -> list[Line]:
    show, steps, p = Means(spec), derivation(spec), tree.name(unknown.symbol.name)
    slope, in_means = steps.gradient[p.text].result, show.with_bars(unknown.slope)
    lines = extended(
        [("from above", slope)],
        ("definition", prune(steps.known.written_out(slope))),
        ("means" if unknown.slope.has(Mean) else "expand", in_means),
        ("substitute", in_means.substitute(earlier)),
    )
    if lines[-1][0] == "substitute" or unknown.factor.is_Add:
        collected = tree.add(
            tree.mul(p, show.with_bars(unknown.factor)), tree.neg(show.with_bars(unknown.rest))
        )
        lines = extended(lines, ("collect", prune(collected)))
    return lines


@per_problem
def solution(problem: Spec) -> tuple[Solved, ...]:
    """For one or two parameters, one after the other. It is empty where `closed_form` is.

    >>> from derive.formula.spec import specify
    >>> [rule for rule, _ in solution(specify("w*x + b"))[1].slope.lines]
    ['from above', 'means', 'substitute', 'collect']
    """
    if not closed_form(problem):
        return ()
    spec = symbolic(problem)
    show, found = Means(spec), []
    zeros: list[tuple[Node, Node]] = []
    earlier: dict[Node, Node] = {}
    for unknown in closed_form(spec):
        p, formula = tree.name(unknown.symbol.name), show.with_bars(unknown.formula)
        left = slope_of_cost(spec, p)
        slope = Chain(left, left, _slope_lines(spec, unknown, earlier), about_cost(spec, {}, zeros))
        zeros, earlier = [*zeros, (left, p)], {**earlier, p: formula}
        lines = [("solve", formula), *_about_means(show, unknown.formula)]
        parameter = Chain(p, p, lines, about_cost(spec, {}, zeros))
        found.append(Solved(slope, divisor(problem, unknown.divisor), parameter))
    return tuple(found)


def put_back(spec: Spec) -> Chain | None:
    """Without data, the second unknown is a short formula, and so is put back into the first one's."""
    steps = solution(spec)
    if not spec.is_plain or len(steps) < 2:
        return None
    first, second = closed_form(symbolic(spec))
    if not first.formula.has(second.symbol):
        return None
    earlier, later = (solved.parameter for solved in steps)
    value = sp.cancel(first.formula.xreplace({second.symbol: second.formula}))
    lines = [("substitute", earlier.result.substitute({later.left: later.result}))]
    lines = extended(lines, ("simplify", Means(symbolic(spec)).with_bars(value)))
    return Chain(earlier.left, earlier.left, lines, later.verifier)


def all_solved(spec: Spec, equations: NormalEquations) -> list[Chain]:
    """Without data, the normal equations hold only numbers. It is empty unless H is positive definite."""
    matrix = equations.hessian.matrix
    if not spec.is_plain or matrix.free_symbols or not matrix.is_positive_definite:
        return []
    names = [tree.name(name) for name in spec.parameters]
    checker, show = about_cost(spec, {}, [(slope_of_cost(spec, p), p) for p in names]), Means(spec)
    values = zip(names, matrix.LUsolve(equations.right_side), strict=True)
    return [Chain(p, p, [("solve", show.with_bars(value))], checker) for p, value in values]


@dataclass(frozen=True)
class System:
    """The gradient, brought to matrix·θ − right_side."""

    theta: Node
    letters: dict[Node, Node]
    """What θ stands for, and a and P if they are used."""
    gradient: Chain
    matrix: Node
    right_side: Node


def parameters_name(spec: Spec) -> Node:
    return tree.name(spec.fresh("theta beta omega"))


def system(spec: Spec, equations: NormalEquations) -> System:
    """The normal equations, for any number of parameters."""
    show, second, theta = Means(spec), equations.hessian, parameters_name(spec)
    letters = {theta: show.vector(list(spec.symbols))}
    lines: list[Line] = []
    if len(spec.parameters) <= MOST_SPELLED:
        lines.append(("from above", tree.matrix([[c.result] for c in derivation(spec).gradient.values()])))

    if len(second.indices) == 1 and not spec.is_plain and not any(equations.penalty_part):
        a, weight, target = features_name(spec), second.second_derivatives[0], equations.targets[0]
        letters[a] = show.vector(list(second.features))
        penalties = [penalty_name(spec)] if any(second.penalty_hessian) else []
        letters |= {name: show.matrix(second.penalty_hessian) for name in penalties}
        target_over_weight = sp.cancel(second.columns.reveal(target / weight)) if weight != 0 else None
        if target_over_weight is not None and not sp.denom(target_over_weight).free_symbols:
            error = prune(
                tree.add(tree.mul(tree.transpose(a), theta), tree.neg(show.with_sums(target_over_weight)))
            )
            pulls = (tree.mul(name, theta) for name in penalties)
            lines.append(("collected", tree.add(averaged(spec, show.with_sums(weight), error, a), *pulls)))
        matrix = tree.add(show.weighted(weight, a, tree.transpose(a)), *penalties)
        right_side = show.weighted(target, a)
    else:
        matrix, right_side = show.matrix(second.matrix), show.matrix(equations.right_side)
    lines.append(("collect", tree.add(tree.mul(matrix, theta), tree.neg(right_side))))

    left = tree.mul(tree.name("∇"), tree.name(spec.cost_name))
    start = tree.matrix([[slope_of_cost(spec, tree.name(name))] for name in spec.parameters])
    return System(theta, letters, Chain(left, start, lines, about_cost(spec, letters)), matrix, right_side)
