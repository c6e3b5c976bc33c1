"""A problem's model, cost and derivatives as JavaScript, printed from the derived programs."""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from sympy.printing.jscode import JavascriptCodePrinter

from derive.calculus.derivation import loss_slopes, model_slopes, penalty_slopes
from derive.calculus.differentiation import Backward
from derive.calculus.naming import Index, structure
from derive.formula.functions import entry_for
from derive.formula.spec import Spec
from derive.formula.special import Stable
from derive.formula.symbolic import symbol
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


def _function(inputs: Sequence[sp.Symbol], routine: Routine) -> str:
    """An arrow function that returns an array."""
    code, shared = _Printer({"user_functions": _FUNCTIONS}).doprint, routine.pruned().shared(inputs)
    lines = "".join(f"const {name} = {code(value)}; " for name, value in shared.steps.items())
    arguments = ", ".join(f"a{k}" for k in range(len(inputs)))
    return f"({arguments}) => {{ {lines}return [{', '.join(map(code, shared.results))}]; }}"


class _InParameters:
    """A program in some indices, and its derivatives, as routines in the parameters."""

    def __init__(self, spec: Spec, slopes: Backward, indices: Sequence[Index], lowering: Lowering) -> None:
        self.slopes, self.lowering = slopes, lowering
        self.features = sp.Matrix(
            len(indices),
            len(spec.symbols),
            lambda j, k: safely(indices[j].features.get(spec.symbols[k], sp.S.Zero)),
        )
        linear = zip(indices, self.features * sp.Matrix(spec.symbols), strict=True)
        self.definitions = {index.symbol: value for index, value in linear if index.symbol != value}

    def value(self) -> Routine:
        routine = self.lowering.routine(self.slopes.program, [self.slopes.program.output])
        return Routine({**self.definitions, **routine.steps}, routine.results)

    def gradient(self) -> Routine:
        routine = self.lowering.routine(self.slopes.derivative, self.slopes.outputs)
        gradient = self.features.T * sp.Matrix(routine.results)
        return Routine({**self.definitions, **routine.steps}, list(gradient))

    def hessian(self) -> Routine:
        """The upper triangle by rows. Row j is Hd, for the step d that parameter j gives the indices."""
        routine = self.lowering.second(self.slopes)
        steps, entries = dict(self.definitions), []
        for j in range(self.features.cols):
            names = dict(zip(map(symbol, self.slopes.direction), self.features[:, j], strict=True))
            names |= {name: sp.Dummy() for name in routine.steps}
            steps |= {names[name]: step.xreplace(names) for name, step in routine.steps.items()}
            entries += (self.features.T * sp.Matrix(routine.results).xreplace(names))[j:]
        return Routine(steps, entries)

    def orders(self, inputs: Sequence[sp.Symbol]) -> str:
        functions = (
            _function(inputs, routine) for routine in (self.value(), self.gradient(), self.hessian())
        )
        return f"[{', '.join(functions)}]"


def javascript(spec: Spec) -> str:
    """The expression `(special) => ({model, loss, penalty})`; `special` holds the functions that Math lacks.

    Each function takes the parameters first. Then `model` takes the inputs, `loss` the inputs and y,
    and `penalty` m. The last two are lists of three: the value, the gradient, and the Hessian's
    upper triangle by rows.
    """
    indices, lowering = structure(spec).indices, Lowering(spec)
    own = [Index.of_parameter(p) for p in spec.symbols]
    prediction = _InParameters(spec, model_slopes(spec), indices, lowering).value()
    model = _function([*spec.symbols, *spec.columns[:-1]], prediction)
    loss = _InParameters(spec, loss_slopes(spec), indices, lowering).orders([*spec.symbols, *spec.columns])
    penalty = _InParameters(spec, penalty_slopes(spec), own, Lowering(spec, of_penalty=True))
    return (
        f"(special) => ({{model: {model}, loss: {loss}, penalty: {penalty.orders([*spec.symbols, spec.m])}}})"
    )
