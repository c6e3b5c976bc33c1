"""A routine on arrays in single operations, each of which writes over an array that is no longer needed.

The work then stays in the cache, where a fresh array for each result would push it out.
"""

from typing import Any

import numpy as np
import sympy as sp

from derive.kernels.routine import Routine
from derive.kernels.spelled import Spelled, spelled

_UFUNCS = {sp.exp: "exp", sp.log: "log", sp.tanh: "tanh", sp.sin: "sin", sp.cos: "cos"}
_FRESH = ("each_example(", "{}.sum(", "{}.max(", "{} @ {}", "sum_of_products(", "over_examples(")
"""These give a new array. Any other may give back an operand, or a view of one."""


def into(operation: np.ufunc, operands: tuple[Any, ...], spare: tuple[Any, ...]) -> Any:
    """The result is written over the largest spare operand, if that has its shape."""
    try:
        return operation(*operands, out=max(spare, key=np.size))
    except (TypeError, ValueError):
        return operation(*operands)


class _Operations:
    def __init__(self) -> None:
        self.named: dict[sp.Expr, sp.Symbol] = {}
        """Each operation, with the name of its result. One that comes twice is done once."""
        self.meaning: dict[sp.Expr, sp.Expr] = {}

    def _name(self, operation: sp.Expr) -> sp.Symbol:
        return self.named.setdefault(operation, sp.Symbol(f"u{len(self.named)}"))

    def _apply(self, ufunc: str, *operands: sp.Expr) -> sp.Symbol:
        return self._name(spelled(f"numpy.{ufunc}", *operands))

    def _sum(self, terms: list[sp.Expr]) -> sp.Expr:
        first, *rest = sorted(terms, key=lambda term: term.could_extract_minus_sign())
        total = self.split(first)
        for term in rest:
            if term.could_extract_minus_sign():
                total = self._apply("subtract", total, self.split(-term))
            else:
                total = self._apply("add", total, self.split(term))
        return total

    def _product(self, factors: list[sp.Expr]) -> sp.Expr:
        first, *rest = sorted(factors, key=lambda factor: factor.is_Pow and factor.exp == -1)
        product = self.split(first)
        for factor in rest:
            if factor.is_Pow and factor.exp == -1:
                product = self._apply("divide", product, self.split(factor.base))
            else:
                product = self._apply("multiply", product, self.split(factor))
        return product

    def split(self, expr: sp.Expr) -> sp.Expr:
        """A name or a number for it."""
        if expr.is_Atom or expr.is_number:
            return self.meaning.get(expr, expr)
        if expr.is_Add:
            return self._sum(list(expr.args))
        if expr.is_Mul:
            return self._product(list(expr.args))
        if expr.is_Pow and expr.exp == 2:
            return self._apply("square", self.split(expr.base))
        if expr.func in _UFUNCS:
            return self._apply(_UFUNCS[expr.func], self.split(expr.args[0]))
        parts = {arg: self.split(arg) for arg in expr.args if isinstance(arg, sp.Expr)}
        return self._name(expr.func(*(parts.get(arg, arg) for arg in expr.args)))


def _is_ufunc(operation: sp.Expr) -> bool:
    return isinstance(operation, Spelled) and "{}" not in operation.template


def _is_fresh(operation: sp.Expr) -> bool:
    if isinstance(operation, Spelled):
        return _is_ufunc(operation) or operation.template.startswith(_FRESH)
    return bool(operation.is_Pow) or str(operation.func) in ("larger", "smaller", "above_zero")


def in_place(routine: Routine) -> Routine:
    """
    >>> x, y = sp.symbols("x y")
    >>> [step.template for step in in_place(Routine({}, [sp.exp(x - y)])).steps.values()]
    ['numpy.subtract({}, {})', 'into(numpy.exp, ({}, ), ({}, ))']
    """
    operations = _Operations()
    for name, formula in routine.steps.items():
        operations.meaning[name] = operations.split(formula)
    results = [operations.split(result) for result in routine.results]

    # For each name, the arrays that it may be a view of, and for each array, the last step that needs it.
    arrays: dict[sp.Expr, set[sp.Expr]] = {}
    needed_until: dict[sp.Expr, int] = {}
    for k, (operation, name) in enumerate([*operations.named.items(), (sp.Tuple(*results), None)]):
        used = set().union(*(arrays.get(operand, ()) for operand in operation.free_symbols))
        needed_until |= dict.fromkeys(used, k)
        arrays[name] = {name} if _is_fresh(operation) else used

    steps = {}
    for k, (operation, name) in enumerate(operations.named.items()):
        steps[name] = operation
        if _is_ufunc(operation):
            operands = operation.args[1:]
            spare = [operand for operand in operands if needed_until.get(operand) == k]
            call = f"{operation.template}({', '.join(['{}'] * len(operands))})"
            if spare:
                call = f"into({operation.template}, ({'{}, ' * len(operands)}), ({'{}, ' * len(spare)}))"
            steps[name] = spelled(call, *operands, *spare)
    return Routine(steps, results)
