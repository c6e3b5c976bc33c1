"""Why the cost is a bowl, or why not."""

from collections.abc import Iterator

from derive.calculus import variance
from derive.calculus.second import MOST_SPELLED
from derive.calculus.squares import SumOfSquares, entry_meanings
from derive.calculus.written import hessian_name
from derive.convexity import convexity
from derive.convexity.verdict import where_defined
from derive.convexity.weights import nonnegative_squares
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Statement, say
from derive.render import bowl, hessian
from derive.render.document import Item
from derive.render.phrases import joined
from numeric.errors import InputError
from numeric.wording import option


def _opening(spec: Spec, squares: SumOfSquares) -> Iterator[Statement]:
    v, form = squares.letter, squares.chain.left
    direction = (
        v if squares.direction == (v,) else tree.equal(v, tree.transpose(tree.matrix([[*squares.direction]])))
    )
    along = ("Along any direction ", direction, ", the cost's second derivative is ", form)
    if len(spec.parameters) > MOST_SPELLED:
        yield from hessian.statements(spec)
        yield say(*along, ".")
        return
    entries = [tree.equal(*pair) for pair in entry_meanings(spec).items()]
    if len(entries) == 1:
        yield say(*along, ", where ", *entries, ".")
    else:
        yield say(*along, ". The Hessian ", hessian_name(spec), " has ", *joined(entries[:2]), ", and so on.")


def curvature(spec: Spec) -> Iterator[Item]:
    """vᵀHv, down to a sum of squares."""
    found = nonnegative_squares(spec)
    if found is None:
        raise InputError(
            "this is derived only for a smooth, convex loss of one linear part, such as w*x + b.\n"
            f"  {option('show', 'proof')} gives the evidence for this cost."
        )
    chain = found.squares.chain
    yield from _opening(spec, found.squares)
    yield chain
    so = tree.compare(chain.left, ">=", tree.ZERO)
    yield say(*bowl.never_negative(spec, found), ". So ", so, ": ", *bowl.so_convex(spec))
    yield from where_defined(spec)


def determinant(spec: Spec) -> Iterator[Item]:
    """det H, down to a variance if it is one."""
    found = variance.determinant(spec)
    if found is None:
        raise InputError("the determinant is derived only for a quadratic cost of one or two parameters.")
    is_convex = convexity(spec).verdict == "convex"
    yield say(
        bowl.FLAT if is_convex else "The determinant is the product of the eigenvalues.",
        *bowl.about_bars(spec),
    )
    yield found.chain
    if is_convex:
        yield bowl.when_unique(spec, found.value)


def items(spec: Spec) -> Iterator[Item]:
    found = convexity(spec)
    if nonnegative_squares(spec) is None:
        yield from found.proof
        return
    yield from curvature(spec)
    if len(spec.parameters) > 1 and variance.determinant(spec):
        yield from determinant(spec)
    elif found.squares:
        yield from found.unique
