"""What to say about a bowl: why it is one, when it has one lowest point, and where that is."""

from derive.calculus.closed_form import MOST_EXPLICIT, normal_equations
from derive.calculus.hessian import symbolic
from derive.calculus.solving import parameters_name, put_back, solution
from derive.calculus.squares import Nonnegative
from derive.calculus.variance import Divisor, determinant
from derive.calculus.written import Means, hessian_name
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement, say
from derive.render.phrases import joined

Words = tuple[str | Node, ...]

FLAT = "Some slice is flat exactly when the determinant is 0."


def never_negative(spec: Spec, found: Nonnegative) -> Words:
    """Why vᵀHv ≥ 0."""
    if not found.weights:
        return ("A square is never negative",)
    *others, last = found.weights
    weights = (*joined(others), " or ", last) if others else (last,)
    words: Words = ("A square is never negative, and neither is ", *weights)
    if spec.target != "real" and any(tree.Y in weight.leaves() for weight in found.weights):
        words += (", since ", tree.Y, f" is {spec.domain.words}")
    return words


def so_convex(spec: Spec) -> Words:
    return (
        "no slice curves down, and the cost is convex for every ",
        tree.name(spec.count),
        " and every data set.",
    )


def sum_of_squares(spec: Spec, found: Nonnegative) -> list[Statement]:
    """The proof without its steps."""
    chain = found.squares.chain
    formula = tree.equal(chain.left, tree.compare(chain.result, ">=", tree.ZERO))
    return [
        say(
            "Along any direction ", found.squares.letter, ", the cost's second derivative is", formula=formula
        ),
        say(*never_negative(spec, found), ". So ", *so_convex(spec)),
    ]


def about_bars(spec: Spec) -> Words:
    if spec.is_plain:
        return ()
    u = tree.data((*spec.inputs, "y")[0])
    return (
        " Write ",
        tree.mean(u),
        " for ",
        Means(symbolic(spec)).averaged(u),
        ", and likewise for other means.",
    )


def on_the_data(spec: Spec, value: Divisor) -> Words:
    """When it is not 0, if that can be said of one feature."""
    show = Means(symbolic(spec))
    if value.unless_constant is not None:
        return "the values of ", show.with_sums(value.unless_constant), " are not all the same"
    if value.unless_zero is not None:
        return "the values of ", show.with_sums(value.unless_zero), " are not all 0"
    return ()


def when_unique(spec: Spec, value: Divisor) -> Statement:
    """What follows from the determinant, for a cost that is convex."""
    condition = on_the_data(spec, value)
    if value.is_positive:
        always = "" if spec.is_plain else " on every data set"
        return say(f"This is positive{always}, so no slice is flat, and the minimum is unique.")
    if value.unless_constant is None:
        return say("The minimum is unique exactly when ", *(condition or ["this is not 0"]), ".")
    u = Means(symbolic(spec)).with_sums(value.unless_constant)
    what = "the variance" if value.is_variance else "a positive multiple of the variance"
    return say(f"This is {what} of ", u, ", so the minimum is unique exactly when ", *condition, ".")


def by_variance(spec: Spec) -> list[Statement]:
    """Uniqueness from the determinant, without its steps. It is empty unless that is a variance."""
    found = determinant(spec)
    if found is None or found.value.unless_constant is None:
        return []
    formula = tree.equal(found.chain.left, found.chain.result)
    return [say(FLAT, *about_bars(spec), " Then", formula=formula), when_unique(spec, found.value)]


def minimum(spec: Spec) -> list[Statement]:
    """Where a convex, quadratic cost is least, without the steps. It is empty for any other."""
    if normal_equations(spec) is None:
        return []
    equations, show = normal_equations(symbolic(spec)), Means(symbolic(spec))
    if equations and len(spec.parameters) > MOST_EXPLICIT:
        theta, name = parameters_name(spec), hessian_name(spec)
        formula = tree.equal(tree.mul(name, theta), show.vector(list(equations.right_side)))
        letters = (tree.equal(theta, show.vector(list(spec.symbols))), " and the Hessian ", name)
        return [
            say("With ", *letters, ", the gradient is 0 where the normal equations hold:", formula=formula)
        ]
    words: list[Statement] = []
    chains = [solved.parameter for solved in reversed(solution(spec))]
    if back := put_back(spec):
        chains[-1] = back
    for chain in chains:
        opening = "and" if words else "Where it is unique, setting the gradient to 0 gives"
        words.append(say(opening, formula=tree.equal(chain.left, chain.result)))
    return words
