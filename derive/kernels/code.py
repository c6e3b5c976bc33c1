"""Routines to NumPy functions."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import sympy as sp
from sympy.codegen.cfunctions import log1p
from sympy.printing.numpy import SciPyPrinter
from sympy.printing.precedence import PRECEDENCE

from derive.formula.special import Select, Sigmoid, Softplus, Stable
from derive.kernels.in_place import in_place, into
from derive.kernels.routine import Routine
from derive.kernels.spelled import Spelled
from numeric import products

Kernel = Callable[..., list[Any]]


class ArrayPrinter(SciPyPrinter):
    def _with_modules(self, spelling: str) -> str:
        return re.sub(r"(numpy|scipy)[.\w]+", lambda name: self._module_format(name[0]), spelling)

    def _print_Spelled(self, e: Spelled) -> str:
        level = 0 if e.template[0].isalpha() else PRECEDENCE["Pow"]
        return self._with_modules(e.template).format(*(self.parenthesize(arg, level) for arg in e.args[1:]))

    def _print_Integer(self, n: sp.Integer) -> str:
        return str(n) if abs(n) < 2**53 else repr(float(n))  # NumPy takes a huge integer for an object.

    def _print_Pow(self, e: sp.Expr, rational: bool = False) -> str:
        if e.base.is_Symbol and e.exp in range(3, 13):
            return f"({'*'.join([self._print(e.base)] * int(e.exp))})"  # Far quicker than pow().
        return super()._print_Pow(e, rational)

    def _print_Select(self, e: sp.Expr) -> str:
        test, above, below = map(self._print, e.args)
        return f"{self._module_format('numpy.where')}({test} > 0, {above}, {below})"

    def _print(self, e: object, **options: Any) -> str:
        if not isinstance(e, Stable):
            return super()._print(e, **options)
        return self._with_modules(e.numpy).format(self._print(e.args[0]))


def _select(test: Any, above: Any, below: Any) -> Any:
    """Where the test is undefined, so is the result."""
    if not isinstance(test, np.ndarray):
        if np.isnan(test):
            return test
        return above if test > 0 else below
    chosen = np.where(test > 0, above, below)
    if test.size and np.isnan(test.max()):
        return np.where(np.isnan(test), test, chosen)
    return chosen


class Averaged(Softplus):
    """A softplus that is only going to be added up, so its mean may stand for each of its values."""


def _mean_log(total: Any, small: Any) -> Any:
    """The mean of log(total), where total = 1 + small. The log of a product of 8 saves 7 logs."""
    count = np.size(total)
    if count > 4096:  # With fewer, the extra calls cost more than the logs.
        whole = count - count % 8
        logs = np.log(np.multiply.reduce(total[:whole].reshape(8, -1))).sum() + np.log(total[whole:]).sum()
        if logs > 0.01 * count:  # Otherwise adding the 1 has cost digits that matter.
            return logs / count
    return np.log1p(small)


def _larger(u: Any, v: Any) -> Any:
    if np.ndim(u) == 2 and not np.ndim(v):
        v = np.full((len(u), 1), v)  # NumPy is four times as quick if neither side is a single number.
    return np.maximum(u, v)


def _above_zero(test: Any) -> Any:
    """1 or 0. Where the test is undefined, so is the result."""
    if np.ndim(test) and test.size and not np.isnan(test.max()):
        return (test > 0).astype(float)
    return np.maximum(np.sign(test), 0)


_HELPERS: dict[str, Any] = {
    "each_example": products.each_example,
    "over_examples": products.over_examples,
    "sum_of_products": products.sum_of_products,
    "into": into,
    "above_zero": _above_zero,
    "select": _select,
    "mean_log": _mean_log,
    "size": np.abs,
    "side": np.sign,
    "larger": _larger,
    "smaller": np.minimum,
}


def _helper(name: str, *args: sp.Expr) -> sp.Expr:
    return sp.Function(name)(*map(_without_branches, args))


def _without_branches(e: sp.Expr) -> sp.Expr:
    """The usual kinks as NumPy's own functions. Choosing row by row is several times slower."""
    if not e.has(Select):
        return e
    if not isinstance(e, Select):
        return e.func(*map(_without_branches, e.args))
    test, above, below = e.args
    if below == Select(-test, -above, 0) and above == test:
        return _helper("size", test)
    if below == Select(-test, -above, 0) and above.is_number:
        return above * _helper("side", test)
    if above.is_Rational and below.is_Rational:
        return below + (above - below) * _helper("above_zero", test)
    if above - below == test:
        return _helper("larger", above, below)
    if below - above == test:
        return _helper("smaller", above, below)
    return _helper("select", *e.args)


def _with_names_reused(routine: Routine) -> tuple[list[tuple[sp.Symbol, sp.Expr]], list[sp.Expr]]:
    """A step takes the name of one that is done with. That frees its array while it is still cached."""
    formulas = [*routine.steps.values(), sp.Tuple(*routine.results)]
    last_use = {name: k for k, formula in enumerate(formulas) for name in formula.free_symbols}
    names: dict[sp.Symbol, sp.Symbol] = {}
    steps, free = [], []
    for k, (name, formula) in enumerate(routine.steps.items()):
        free += [names[used] for used in names if last_use.get(used) == k]
        names[name] = free.pop() if free else name
        # Names that are alive together differ, so SymPy cannot merge any terms here.
        steps.append((names[name], formula.xreplace(names)))
    return steps, [result.xreplace(names) for result in routine.results]


def _lambdify(symbols: Sequence[sp.Symbol], routine: Routine, overwrites: bool) -> Kernel:
    shared = routine.map(_without_branches).shared(symbols)
    if overwrites:
        shared = in_place(shared)
    steps, results = _with_names_reused(shared)
    printer = ArrayPrinter({"fully_qualified_modules": False, "user_functions": {n: n for n in _HELPERS}})
    return sp.lambdify(
        sp.symbols(f"a:{len(symbols)}"),
        results,
        [_HELPERS],
        printer,
        use_imps=False,
        cse=lambda results: (steps, results),
        docstring_limit=0,
    )


def _with_one_exp(routine: Routine) -> Routine:
    """Softplus and sigmoid in terms of the same exp. That is quicker, until it overflows."""
    parts = sp.Tuple(*routine.steps.values(), *routine.results)
    exponents = {softplus.args[0] for softplus in parts.atoms(Softplus)}

    def sigmoid(u: sp.Expr) -> sp.Expr:
        if -u in exponents or (u not in exponents and u.could_extract_minus_sign()):
            return 1 / (1 + sp.exp(-u))
        return sp.exp(u) / (1 + sp.exp(u))

    def plain(e: sp.Expr) -> sp.Expr:
        e = e.replace(Sigmoid, sigmoid)
        e = e.replace(Averaged, lambda u: sp.Function("mean_log")(1 + sp.exp(u), sp.exp(u)))
        return e.replace(Softplus, lambda u: log1p(sp.exp(u)))

    return routine.map(plain)


def kernel(
    symbols: Sequence[sp.Symbol], routine: Routine | Sequence[sp.Expr], overwrites: bool = False
) -> Kernel:
    """A function from arrays to the list of results. A constant comes back as a plain number.

    One that `overwrites` reuses its own arrays, never its arguments. That pays only if they are large.

    >>> z = sp.Symbol("z", real=True)
    >>> kernel([z], [Softplus(z), sp.S.One])(np.array([-800.0, 800.0]))
    [array([  0., 800.]), 1]
    """
    if not isinstance(routine, Routine):
        routine = Routine({}, [sp.S(e) for e in routine])
    if not routine.has(Softplus, Sigmoid):
        return _lambdify(symbols, routine, overwrites)
    quick = np.errstate(over="raise")(_lambdify(symbols, _with_one_exp(routine), overwrites))
    safe = cache(lambda: _lambdify(symbols, routine, overwrites))

    def either(*args: Any) -> list[Any]:
        try:
            return quick(*args)
        except FloatingPointError:
            return safe()(*args)

    return either
