"""Operations on whole arrays, inside SymPy's formulas."""

import sympy as sp
from sympy.core.symbol import Str
from sympy.printing.precedence import PRECEDENCE


class Spelled(sp.Function):
    """An operation on whole arrays, of which SymPy knows only how NumPy spells it."""

    is_real = True

    @property
    def template(self) -> str:
        """With {} for each argument."""
        return self.args[0].name

    @property
    def precedence(self) -> int:
        """In Python, a*b @ c is (a*b) @ c. So among factors, a product of matrices needs brackets."""
        return PRECEDENCE["Mul"] - 1 if " @ " in self.template else PRECEDENCE["Atom"]


def spelled(template: str, *args: sp.Expr) -> Spelled:
    return Spelled(Str(template), *args)
