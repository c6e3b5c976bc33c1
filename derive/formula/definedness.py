"""Refuses a formula that SymPy's own arithmetic shows to be undefined, such as 1/(w − w)."""

from collections.abc import Iterable

import sympy as sp

from derive.formula.arrays import is_array_operation
from derive.formula.special import Select
from derive.formula.symbolic import combine, symbol
from derive.formula.tree import Node
from numeric.errors import InputError


def is_defined(expr: sp.Expr) -> bool:
    if expr is sp.nan or not all(map(is_defined, expr.args)):
        return False
    return not expr.is_number or (expr.is_real is not False and bool(abs(sp.N(expr, 5)) < 1e308))


def _with_kinks_closed(node: Node) -> sp.Expr:
    """In SymPy, with a symbol for each kink whose argument is defined: nested kinks would double its size."""
    parts = [_with_kinks_closed(arg) for arg in node.args]
    if is_array_operation(node):
        return sp.Symbol(f"array {hash(node)}", real=True) if all(map(is_defined, parts)) else sp.nan
    expr = combine(node, parts)
    if node.op == "call" and isinstance(expr, Select) and is_defined(expr):
        return sp.Symbol(f"kink {hash(expr)}", real=True)
    return expr


def require_defined(formulas: Iterable[tuple[str, Node | None, Node]]) -> None:
    """Each formula comes after its role, and the name that it defines if any."""
    numbers: dict[sp.Symbol, sp.Expr] = {}
    for role, name, formula in formulas:
        expr = _with_kinks_closed(formula).xreplace(numbers)
        if not is_defined(expr):
            raise InputError(
                f"the {role} is undefined: it divides by 0, or holds a number that is huge or not real."
            )
        if name and expr.is_number:
            numbers[symbol(name)] = expr
