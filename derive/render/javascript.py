"""A problem's model, cost and derivatives as JavaScript, printed from the derived programs."""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy.printing.jscode import JavascriptCodePrinter

from derive.calculus.derivation import model_slopes
from derive.calculus.naming import structure
from derive.formula import tree
from derive.formula.functions import entry_for
from derive.formula.spec import Spec
from derive.formula.special import Stable
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import YHAT
from derive.kernels.in_parameters import InParameters, loss_and_penalty
from derive.kernels.lowering import Lowering
from derive.kernels.routine import Routine, safely

_FUNCTIONS = {"log1p": "Math.log1p", "expm1": "Math.expm1"}
"""The stable rewrites bring these in, and SymPy's printer does not know them."""


class _Printer(JavascriptCodePrinter):
    def _print_Select(self, e: sp.Expr) -> str:
        return "({} > 0 ? {} : {})".format(*map(self._print, e.args))

    def _print(self, e: Any, **options: Any) -> str:
        if isinstance(e, Stable):
            return e.javascript.format(self._print(e.args[0]))
        function = entry_for(e) if isinstance(e, sp.Function) else None
        if function and function.javascript:
            return f"{function.javascript}({', '.join(map(self._print, e.args))})"
        return super()._print(e, **options)


def printed(expr: sp.Expr) -> str:
    return _Printer({"user_functions": _FUNCTIONS}).doprint(expr)


def _function(inputs: Sequence[sp.Symbol], routine: Routine) -> str:
    """An arrow function that returns an array."""
    shared = routine.pruned().shared(inputs)
    lines = "".join(f"const {name} = {printed(value)}; " for name, value in shared.steps.items())
    arguments = ", ".join(f"a{k}" for k in range(len(inputs)))
    return f"({arguments}) => {{ {lines}return [{', '.join(map(printed, shared.results))}]; }}"


def _orders(part: InParameters, inputs: Sequence[sp.Symbol], with_hessian: bool) -> str:
    routines = [part.value(), part.gradient()]
    if with_hessian:
        routines.append(part.hessian())
    return f"[{', '.join(_function(inputs, routine) for routine in routines)}]"


def _prediction(spec: Spec) -> Routine:
    definitions = spec.model.definitions
    if YHAT in definitions:
        return InParameters(spec, model_slopes(spec), structure(spec).indices, Lowering(spec)).value()
    steps = {symbol(name): safely(to_sympy(spec.valued(formula))) for name, formula in definitions.items()}
    return Routine(steps, [symbol(name) for name in definitions if name.text.startswith(f"{YHAT.text}[")])


def javascript(spec: Spec, with_hessian: bool = True) -> str:
    """The expression `(special) => ({model, loss, penalty, features})`, for a problem in scalars.

    `special` holds the functions that Math lacks. `model` and `loss` take the parameters, the inputs and y.
    `penalty` takes the parameters, m, and the constants that have no value. These two are lists: the value,
    the gradient, and the Hessian's upper triangle by rows. `features` takes the inputs and y, and gives
    what multiplies each parameter, in one index after another.
    """
    of_loss, of_penalty = loss_and_penalty(spec)
    example, constants = [*spec.symbols, *spec.columns], [symbol(tree.name(name)) for name in spec.unvalued]
    parts = {
        "model": _function(example, _prediction(spec)),
        "loss": _orders(of_loss, example, with_hessian),
        "penalty": _orders(of_penalty, [*spec.symbols, spec.m, *constants], with_hessian),
        "features": _function(spec.columns, Routine({}, list(of_loss.features))),
    }
    return f"(special) => ({{{', '.join(f'{name}: {code}' for name, code in parts.items())}}})"
