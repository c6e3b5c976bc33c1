"""An update rule as NumPy code."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import sympy as sp

from derive.formula.arrays import is_call
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import combine, symbol
from derive.formula.tree import Node
from derive.formula.update_shapes import Lines, vector_names
from derive.formula.updates import GRADIENT, HESSIAN, IDENTITY, STEP, THETA, Rule
from derive.kernels.code import Kernel, kernel
from derive.kernels.routine import Routine
from derive.kernels.spelled import spelled
from numeric.errors import InputError
from numeric.linear import solve

SOLVE = sp.Symbol("solve")
"""It stands for `numeric.linear.solve`."""
_ON_VECTORS = {"norm": "numpy.linalg.norm({})", "sum": "numpy.sum({})"}


def _not_cancelled(expr: sp.Expr) -> sp.Expr:
    if expr.is_number:
        raise InputError(f"in the update rule, a vector's terms cancel and leave only {expr}.")
    return expr


def on_vectors(node: Node) -> sp.Expr:
    """A formula of a rule, for NumPy's arrays."""
    if node == IDENTITY:
        return spelled("numpy.eye(len({}))", symbol(THETA))
    args = [on_vectors(arg) for arg in node.args]
    if node.op == "matmul":
        return spelled("{} @ {}", *map(_not_cancelled, args))
    if is_call(node, "solve"):
        return spelled("{}({}, {})", SOLVE, *map(_not_cancelled, args))
    if is_call(node, *_ON_VECTORS):
        return spelled(_ON_VECTORS[node.text], *args)
    expr = combine(node, args)
    if expr.has(sp.zoo, sp.nan):
        raise InputError("the update rule divides by 0, or takes the log of 0.")
    return expr


def is_entrywise(rule: Rule) -> bool:
    parts = (part for _, formula in rule.lines for part in formula.walk())
    return not any(part.op == "matmul" or is_call(part, "solve", *_ON_VECTORS) for part in parts)


def require_runnable(rule: Rule) -> None:
    """SymPy works out such as g − g and g/0 as they are written."""
    vectors = vector_names(rule.lines)
    for name, formula in rule.lines:
        expr = on_vectors(formula)
        if name in vectors:
            _not_cancelled(expr)


@per_problem
def _kernels(spec: Spec) -> dict[Lines, Kernel]:
    """One for each rule that has run, whatever its hyperparameters were."""
    return {}


def _is_root(expr: sp.Expr) -> bool:
    return bool(expr.is_Pow and expr.exp == sp.S.Half)


def _compiled(rule: Rule) -> Kernel:
    require_runnable(rule)
    program, after = rule.step()
    steps = {symbol(name): on_vectors(formula) for name, formula in program.definitions.items()}
    arguments = map(symbol, (*rule.hyper, STEP, GRADIENT, HESSIAN, THETA, *rule.state))
    results = [symbol(after[name]) for name in (THETA, *rule.state)]
    # As a power, a root is as quick on a single number as on an array.
    routine = Routine(steps, results).map(lambda expr: expr.replace(_is_root, lambda u: u.base**0.5))
    return kernel([SOLVE, *arguments], routine)


def stepping(spec: Spec, rule: Rule, numbers: Mapping[str, float]) -> Kernel:
    """The function from (t, g, H, θ, *state) to the next [θ, *state].

    >>> from derive.formula.spec import specify
    >>> from derive.formula.updates import update_rule
    >>> step = stepping(specify(), update_rule("momentum"), {"alpha": 0.25, "beta": 0.5})
    >>> [float(value) for value in step(1, 2.0, None, 1.0, 4.0)]
    [0.0, 4.0]
    """
    kernels = _kernels(spec)
    if rule.lines not in kernels:
        kernels[rule.lines] = _compiled(rule)
    # NumPy's floats give infinity where Python's would raise an error.
    return partial(kernels[rule.lines], solve, *(np.float64(numbers[name.text]) for name in rule.hyper))
