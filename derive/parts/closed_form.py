"""The minimum as a formula."""

from collections.abc import Iterator

from derive.calculus.closed_form import MOST_EXPLICIT, NormalEquations, normal_equations
from derive.calculus.hessian import symbolic
from derive.calculus.naming import is_quadratic
from derive.calculus.solving import Solved, all_solved, put_back, solution, system
from derive.calculus.update import require_no_downward_curve
from derive.calculus.written import Means, features_name, penalty_name
from derive.convexity import proved_convex
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Statement, say
from derive.render import bowl, hessian
from derive.render.document import Item
from numeric.errors import InputError


def _equations(spec: Spec) -> NormalEquations:
    """Or the reason why the minimum has no formula."""
    if not is_quadratic(spec):
        raise InputError(
            "the cost is not quadratic in the parameters, so a gradient of 0 gives no linear equations.\n"
            "  fit and descend find a minimum in numbers."
        )
    require_no_downward_curve(spec)
    equations = normal_equations(symbolic(spec))
    if equations is None:
        raise InputError("the loss holds no parameter, so there is no formula in the data to derive.")
    return equations


def _why_least(spec: Spec) -> str:
    """With weights of either sign on the examples, the data decides whether the cost is a bowl."""
    if proved_convex(spec):
        return "The cost is a bowl, so it is least where the gradient is 0."
    return "If the Hessian is positive definite, the cost is least where the gradient is 0."


def _set_to_zero(spec: Spec, solved: Solved) -> Statement:
    """With the condition under which the division is allowed."""
    value, shown = solved.divisor, Means(symbolic(spec)).with_bars(solved.divisor.value)
    if value.is_positive and value.value.is_number:
        return say("Set this to 0:")
    if value.is_positive:
        return say("Set this to 0. Since ", tree.compare(shown, ">", tree.ZERO), ", we may divide by it:")
    condition = bowl.on_the_data(spec, value)
    that_is = (", that is, if ", *condition) if condition else ()
    return say("Set this to 0. We may divide if ", tree.compare(shown, "!=", tree.ZERO), *that_is, ":")


def _normal_equations(problem: Spec, equations: NormalEquations) -> Iterator[Item]:
    spec = symbolic(problem)
    found = system(spec, equations)
    yield say("Collect the parameters in", formula=tree.equal(found.theta, found.letters[found.theta]))
    if features_name(spec) in found.letters:
        yield hessian.about_features(spec)
    if penalty_name(spec) in found.letters:
        yield from hessian.about_penalty(spec)
    yield found.gradient
    formula = tree.equal(tree.mul(found.matrix, found.theta), found.right_side)
    yield say(f"{_why_least(problem)} These are the normal equations:", formula=formula)
    yield say("The matrix on the left is the Hessian. They have one solution exactly when it is invertible.")
    yield from all_solved(spec, equations)


def items(spec: Spec) -> Iterator[Item]:
    equations = _equations(spec)
    if len(spec.parameters) > MOST_EXPLICIT:
        yield from _normal_equations(spec, equations)
        return
    steps = solution(spec)
    if not steps:
        raise InputError("the Hessian is always singular, so there is never one single minimum.")
    yield say(_why_least(spec), *bowl.about_bars(spec))
    for k, solved in enumerate(steps):
        if k:
            uses_first = any(rule == "substitute" for rule, _ in solved.slope.lines)
            yield say("Put that into the other derivative." if uses_first else "Now the other derivative.")
        yield from (solved.slope, _set_to_zero(spec, solved), solved.parameter)
    if back := put_back(spec):
        yield from (say("Put that back into the first formula."), back)
