"""When a convex function with no data has one minimum, and when it has any."""

import sympy as sp

from derive.calculus import sums
from derive.calculus.naming import is_quadratic
from derive.convexity.claims import Claims
from derive.convexity.frame import Frame
from derive.convexity.wording import Words
from derive.formula.spec import Spec, per_problem


@per_problem
def _system(spec: Spec) -> tuple[sp.Matrix, sp.Matrix] | None:
    """H and c in ∇J = Hθ + c, if the function is quadratic and their entries are fractions."""
    if not is_quadratic(spec):
        return None
    origin = dict.fromkeys(map(sp.Symbol, spec.parameters), 0)
    hessian, at_origin = sums.hessian(spec), sp.Matrix(list(sums.gradient(spec).values())).subs(origin)
    return (hessian, at_origin) if all(entry.is_Rational for entry in (*hessian, *at_origin)) else None


def is_nowhere_level(spec: Spec) -> bool:
    """Whether it is a quadratic whose gradient is never 0, as x² + y is. It then falls without bound."""
    system = _system(spec)
    return system is not None and system[0].rank() < system[0].row_join(system[1]).rank()


class PlainClaims(Claims):
    """Like a penalty, the function sees no data. So it is judged as one is."""

    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        self.penalty = frame.written_out(frame.loss)

    def unique(self) -> Words:
        system = _system(self.spec)
        if system and system[0].rank() < len(self.spec.parameters):
            return ("The Hessian is singular, so some slices are straight. A minimum is never unique.",)
        if system:
            return ("The Hessian is positive definite, so there is at most one minimum.",)
        if self.strictly_penalised == set(self.spec.parameters):
            return ("It is strictly convex, so there is at most one minimum.",)
        return ()

    def exists(self) -> Words:
        if is_nowhere_level(self.spec):
            return ("The gradient is nowhere 0, so there is no minimum.",)
        if _system(self.spec):
            return ("The equations that set the gradient to 0 have a solution, so there is a minimum.",)
        if self.confined == set(self.spec.parameters):
            return ("It grows without bound in every direction, so there is a minimum.",)
        return ()
