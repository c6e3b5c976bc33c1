"""A problem's model, cost and derivatives as JavaScript, printed from the expressions that NumPy runs."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import sympy as sp
from sympy.printing.jscode import JavascriptCodePrinter

from derive.formula.spec import Spec
from derive.kernels.stable import stable, stable_loss

_FUNCTIONS = {name: f"Math.{name}" for name in ("log1p", "expm1")}
_FUNCTIONS |= {name: f"special.{name.lower()}" for name in ("Softplus", "Sigmoid", "LogPhi", "Mills", "erf")}


class _Printer(JavascriptCodePrinter):
    def _print_Select(self, e: sp.Expr) -> str:
        return "({} > 0 ? {} : {})".format(*map(self._print, e.args))


def _function(symbols: Sequence[sp.Symbol], exprs: Sequence[sp.Expr]) -> str:
    """An arrow function that returns an array. The author's names never reach it."""
    plain = {s: sp.Symbol(f"a{k}", real=True) for k, s in enumerate(symbols)}
    shared, values = sp.cse([e.xreplace(plain) for e in exprs], sp.numbered_symbols("t"))
    code = _Printer({"user_functions": _FUNCTIONS}).doprint
    lines = "".join(f"const {name} = {code(value)}; " for name, value in shared)
    return f"({', '.join(map(str, plain.values()))}) => {{ {lines}return [{', '.join(map(code, values))}]; }}"


def javascript(spec: Spec) -> str:
    """The expression `(special) => ({model, loss, penalty})`; `special` holds the functions that Math lacks.

    Each function takes the parameters first. Then `model` takes the inputs, `loss` the inputs and y,
    and `penalty` m. The last two are lists of three: the value, the gradient, and the Hessian's
    upper triangle by rows.
    """

    def orders(e: sp.Expr, rest: Sequence[sp.Symbol]) -> str:
        partials = (combinations_with_replacement(spec.symbols, order) for order in range(3))
        lists = ([e.diff(*by) if by else e for by in group] for group in partials)
        return f"[{', '.join(_function([*spec.symbols, *rest], exprs) for exprs in lists)}]"

    model = _function([*spec.symbols, *spec.columns[:-1]], [stable(spec.meaning(spec.model))])
    loss, penalty = (
        orders(stable_loss(spec), spec.columns),
        orders(stable(spec.meaning(spec.penalty)), [spec.m]),
    )
    return f"(special) => ({{model: {model}, loss: {loss}, penalty: {penalty}}})"
