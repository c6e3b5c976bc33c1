"""The minimum of a quadratic cost with arrays, as a formula."""

from collections.abc import Iterator

from derive.calculus.array_squares import ridge
from derive.calculus.design import Design, design
from derive.calculus.naming import is_quadratic
from derive.calculus.normal_equations import NormalEquations
from derive.convexity import convexity, proved_convex
from derive.formula import tree
from derive.formula.arrays import inverse
from derive.formula.spec import Spec
from derive.formula.tree import Node, say
from derive.render import shapes
from derive.render.document import Item
from derive.render.matrix_form import column, in_blocks
from derive.render.phrases import equations
from numeric.errors import InputError

_INSTEAD = "\n  fit finds a minimum in numbers."


def _design(spec: Spec) -> Design:
    if not is_quadratic(spec):
        raise InputError(
            "there is no closed form here: the cost is not quadratic in the parameters, "
            f"so the equations for a gradient of 0 are not linear.{_INSTEAD}"
        )
    found = design(spec)
    if found is None or found.curvature == tree.ZERO:
        raise InputError(
            "the closed form is derived for a loss that is quadratic in one linear part, such as w @ x + b "
            f"or W @ x + b, and treats all outputs alike. This loss is not.{_INSTEAD}"
        )
    if found.hessian.z and found.hessian.z.axes and ridge(found.hessian) is None:
        raise InputError(
            "with several outputs, the closed form is derived only for a penalty such as lam*norm(W)^2."
            + _INSTEAD
        )
    return found


def items(spec: Spec) -> Iterator[Item]:
    normal = NormalEquations(_design(spec))
    found, centring = normal.equations, normal.centring
    shown = [*(chain.result for chain in found.gradients), *(centring.centred.values() if centring else ())]
    rows = shapes.stacking(spec, shown)
    if normal.names:
        rows = say(*rows.words, " Write ", *equations(normal.names), ".")
    yield say("At a minimum the gradient is 0. ", *rows.words)
    if centring:
        start: list[str | Node]
        start = ["Start with ", centring.solution.left, ", and the means ", *equations(centring.means), "."]
        if normal.design.names:
            start.append(" Their weights must not add up to 0.")
        yield say(*start)
        yield centring.gradient
        yield centring.solution
        yield say(
            "Put that into the other gradient, and centre the data: ", *equations(centring.centred), "."
        )
    yield from found.gradients
    matrix, unknowns, right = in_blocks(found.matrix), column(found.unknowns), column(found.right)
    yield say(
        "Setting this to 0" if found.solution else "Setting these to 0",
        " gives the normal equations:",
        formula=tree.equal(tree.matmul(matrix, unknowns), right),
    )
    if found.solution:
        yield say("If ", matrix, " has an inverse:")
        yield found.solution
    else:
        yield say(
            "If the matrix has an inverse:", formula=tree.equal(unknowns, tree.matmul(inverse(matrix), right))
        )
    if proved_convex(spec):
        yield say(
            "The cost is convex, so each solution is a minimum. "
            "The inverse exists exactly when there is just one."
        )
        yield from convexity(spec).unique
    else:
        yield say(
            "The cost was not shown to be convex. "
            "This point is a minimum only if the Hessian has no negative eigenvalue."
        )
