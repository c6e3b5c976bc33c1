"""What to say about a quadratic cost. Each function says nothing where its result does not apply."""

import sympy as sp

from derive.calculus import closed_form, update
from derive.calculus.closed_form import InMeans, NormalEquations
from derive.calculus.means import Mean
from derive.calculus.squares import SumOfSquares, squares
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy
from derive.formula.tree import Node, Statement, say
from derive.render.hessian import features_name, hessian_name, in_one_index
from derive.render.means import Means


def _both_ways(show: Means, value: InMeans) -> list[Node]:
    """In plain means, and about the means if that says more."""
    plain = show.with_bars(value.plain)
    if value.centred == value.plain:
        return [plain]
    sides = sp.fraction(value.centred)
    if all(isinstance(side, Mean) for side in sides):  # The two factors of 1/m cancel.
        top, bottom = (tree.total(show.with_bars(side.args[0])) for side in sides)
        return [plain, tree.div(top, bottom)]
    return [plain, show.with_sums(value.centred)]


def _times(show: Means, step: sp.Symbol, feature: sp.Expr) -> Node:
    if feature.could_extract_minus_sign():
        return tree.neg(_times(show, step, -feature))
    scale, rest = feature.as_coeff_Mul()
    return tree.mul(*(show.with_sums(factor) for factor in (scale, step, rest) if factor != 1))


def sum_of_squares(spec: Spec, found: SumOfSquares) -> list[Statement]:
    show, v = Means(spec), tree.name(found.letter)
    moves, penalty = [], []
    for step, feature, weight in zip(found.direction, found.features, found.penalty_weights, strict=True):
        if feature != 0:
            moves.append(_times(show, step, feature))
        if weight != 0:
            penalty.append(show.with_sums(weight * step**2))
    total = tree.add(show.weighted(found.weight, tree.power(tree.add(*moves), tree.TWO)), *penalty)
    form = tree.mul(tree.transpose(v), hessian_name(spec), v)
    formula = tree.equal(form, tree.compare(total, ">=", tree.ZERO))
    ending = ("the cost is convex for every ", tree.name(spec.count), " and every data set.")
    return [
        say("Along any direction ", v, ", the cost's second derivative is", formula=formula),
        say("A square is never negative, so no slice curves down, and ", *ending),
    ]


def curvature(spec: Spec) -> list[Statement]:
    found = squares(spec)
    return sum_of_squares(spec, found) if found else []


def determinant(spec: Spec) -> list[Statement]:
    found = closed_form.determinant(spec)
    if found is None:
        return []
    show = Means(spec)
    opening = "With a bar for the mean over the examples," if found.value.plain.has(Mean) else "Here"
    formula = tree.equal(tree.call("det", hessian_name(spec)), *_both_ways(show, found.value))
    words = [say(opening, formula=formula)]
    if found.variance_of is not None:
        u, scale = show.with_sums(found.variance_of), found.value.centred.as_coeff_Mul()[0]
        times = () if scale == 1 else (show.with_sums(scale), " times ")
        ending = (", so the minimum is unique exactly when the values of ", u, " are not all the same.")
        words.append(say("This is ", *times, "the variance of ", u, *ending))
    return words


def _at_the_minimum(spec: Spec) -> tuple[str | Node, ...]:
    return "If ", hessian_name(spec), " is positive definite, the one minimum is where the gradient is 0"


def _normal_equations(spec: Spec, equations: NormalEquations) -> list[Statement]:
    show, theta = Means(spec), tree.name(spec.fresh("theta beta omega"))
    if len(equations.hessian.indices) == 1 and not any(equations.penalty_part):
        matrix, letters = in_one_index(spec)
        right_side = show.weighted(equations.targets[0], features_name(spec))
    else:
        matrix, letters = hessian_name(spec), []
        right_side = show.matrix(equations.right_side)
    formula = tree.equal(tree.mul(matrix, theta), right_side)
    return [
        say("Collect the parameters in", formula=tree.equal(theta, show.vector(list(spec.symbols)))),
        *letters,
        say(*_at_the_minimum(spec), ". These are the normal equations:", formula=formula),
    ]


def solution(spec: Spec) -> list[Statement]:
    """A formula for each of one or two parameters, or else the normal equations."""
    equations = closed_form.normal_equations(spec)
    if equations is None:
        return []
    if len(spec.parameters) > closed_form.MOST_EXPLICIT:
        return _normal_equations(spec, equations)
    show = Means(spec)
    words: list[Statement] = []
    for parameter, value in closed_form.closed_form(spec).items():
        opening = ("and",) if words else (*_at_the_minimum(spec), ":")
        words.append(say(*opening, formula=tree.equal(show.with_sums(parameter), *_both_ways(show, value))))
    return words


def _eigenvalue(show: Means, value: sp.Expr | update.LargerRoot) -> Node:
    if not isinstance(value, update.LargerRoot):
        return show.with_sums(value)
    under_root = []
    if value.difference != 0:
        under_root.append(tree.power(show.with_bars(value.difference), tree.TWO))
    if value.coupling != 0:
        under_root.append(show.with_bars(value.coupling))
    return tree.div(tree.add(show.with_bars(value.trace), tree.call("sqrt", tree.add(*under_root))), tree.TWO)


def step_bound(spec: Spec) -> list[Statement]:
    found = update.step_bound(spec)
    if found is None:
        return []
    alpha, largest = from_sympy(found.alpha), from_sympy(found.eigenvalue)
    multiplier = from_sympy(found.multiplier, (alpha.text, largest.text))
    bound = tree.compare(tree.ZERO, "<", tree.compare(alpha, "<", from_sympy(found.limit)))
    words = [
        say("Let ", largest, " be the largest eigenvalue of ", hessian_name(spec), "."),
        say("Along its eigenvector, each step multiplies the distance to the minimum by ", multiplier, "."),
        say("So if there is a minimum, descent reaches one from every start exactly when", formula=bound),
    ]
    if found.largest is not None:
        words.append(say("Here", formula=tree.equal(largest, _eigenvalue(Means(spec), found.largest))))
    return words
