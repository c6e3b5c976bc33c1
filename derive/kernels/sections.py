"""The loss and the penalty along one variable, with their derived slopes."""

import numpy as np
import sympy as sp

from derive.calculus.differentiation import Backward
from derive.calculus.naming import structure
from derive.formula import tree
from derive.formula.program import Program
from derive.formula.spec import Spec, exact
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import Node
from derive.kernels.code import kernel
from derive.kernels.compiled import compiled
from derive.kernels.routine import Routine
from numeric.data import Array
from numeric.errors import InputError


def _after(spec: Spec, quantity: Node) -> Program:
    """The definitions that lead from a named quantity to the loss."""
    program = structure(spec).textbook
    names = list(program.definitions)
    earlier = names[: names.index(quantity)]
    for name in spec.loss.leaves():
        if name in earlier:
            raise InputError(f"the loss uses {name.text}, so it is not a function of {quantity.text} alone.")
    return program.without([*earlier, quantity]).needed_for(program.output)


def loss_section(spec: Spec, quantity: Node, y: float, values: Array) -> list[Array]:
    """The loss and its slope at these values of a named quantity. Any other input of the loss is 0.

    >>> from derive.formula.spec import specify
    >>> loss_section(specify(), tree.YHAT, 1, np.array([0.0, 3.0]))
    [array([0.5, 2. ]), array([-1.,  2.])]
    """
    spec.require_values()
    program = _after(spec, quantity).map(lambda formula: formula.substitute({tree.Y: tree.number(exact(y))}))
    slopes, variable = Backward(spec, program, [quantity]), symbol(quantity)
    steps: dict[sp.Symbol, sp.Expr] = {}
    for name, formula in slopes.derivative.definitions.items():
        expr = to_sympy(spec.valued(formula))
        others = dict.fromkeys(expr.free_symbols - {variable, *steps}, sp.S.Zero)
        steps[symbol(name)] = expr.xreplace(others | {spec.m: sp.S.One})
    results = [symbol(name) for name in (program.output, *slopes.outputs)]
    return kernel([variable], Routine(steps, results))(values)


def penalty_section(spec: Spec, k: int, values: Array) -> list[Array]:
    """The penalty and its slope at these values of parameter k, with the others at 0 and m = 1."""
    spec.require_values()
    theta = np.zeros((len(spec.parameters), len(values)))
    theta[k] = values
    penalty, *gradient = compiled(spec).penalty_first(*theta, 1.0)
    return [penalty, gradient[k]]
