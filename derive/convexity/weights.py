"""Whether vᵀHv, written as a weighted sum of squares, proves that the cost is convex."""

import sympy as sp

from derive.calculus.hessian import loss_in_indices, symbolic
from derive.calculus.naming import structure
from derive.calculus.squares import Nonnegative, SumOfSquares, squares
from derive.calculus.tidy import factors
from derive.calculus.written import Means
from derive.convexity.algebra import OutOfBudget, TooHard
from derive.convexity.frame import Frame
from derive.convexity.intervals import Interval
from derive.convexity.prover import attempt
from derive.convexity.signs import Signs
from derive.convexity.smoothness import singularities
from derive.formula import tree
from derive.formula.spec import Spec, per_problem
from derive.formula.tree import Node

_WORK = 20_000
"""A fifth of the prover's, whose own proof stands if this one is not found."""


def _is_obvious(weight: Node) -> bool:
    return not weight.names() or (weight.op == "pow" and weight.args[1] == tree.TWO)


class _Weights:
    def __init__(self, spec: Spec, frame: Frame) -> None:
        self.spec, self.box, self.signs = spec, frame.box, Signs(_WORK)

    def sign(self, expr: sp.Expr, strict: bool = False) -> Interval:
        return self.signs.of(expr.xreplace(self.spec.values), self.box, strict)

    def is_smooth(self) -> bool:
        """At a kink or a cusp, the second derivative says nothing."""
        cost = loss_in_indices(self.spec) + self.spec.meaning(self.spec.penalty)
        variables = {*self.spec.symbols, *(index.symbol for index in structure(self.spec).indices)}
        for singularity in singularities(cost, variables):
            sign = self.sign(singularity.part, strict=True)
            if not (sign.positive if singularity.needs_positive else sign.nonzero):
                return False
        return True

    def nonnegative(self, found: SumOfSquares) -> Nonnegative | None:
        form, show = found.form, Means(symbolic(self.spec))
        scale, above, below = factors(form.weight)
        weights: dict[Node, sp.Expr] = {form.weight: form.in_index[form.weight]}
        if scale > 0 and all(self.sign(form.in_index[part]).lo >= 0 for part in (*above, *below)):
            weights = {part: form.in_index[part] for part in (*above, *below)}
        for weight in form.penalty.diagonal():
            scale, rest = weight.as_coeff_Mul()
            unscaled = rest if scale > 0 else weight  # A positive number does not change the sign.
            weights[show.with_sums(unscaled)] = unscaled
        if any(self.sign(weight).lo < 0 for weight in weights.values()):
            return None
        return Nonnegative(found, tuple(weight for weight in weights if not _is_obvious(weight)))


@per_problem
def nonnegative_squares(spec: Spec) -> Nonnegative | None:
    """None unless the prover has shown the cost convex, and the cost is smooth, and no weight is negative.

    >>> from derive.formula.printing import formula_text
    >>> from derive.formula.spec import specify
    >>> list(map(formula_text, nonnegative_squares(specify("sigmoid(w*x + b)", "cross-entropy")).weights))
    ['yhat', '1 - yhat']
    """
    frame = attempt(spec).frame
    if frame is None or spec.arrays or len(structure(spec).indices) != 1:
        return None
    weights = _Weights(spec, frame)
    try:
        found = squares(symbolic(spec)) if weights.is_smooth() else None
        return weights.nonnegative(found) if found else None
    except (TooHard, OutOfBudget):
        return None
