"""Expressions to NumPy functions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy as sp
from sympy.codegen.cfunctions import log1p
from sympy.printing.numpy import SciPyPrinter

from derive.formula.functions import Select
from derive.kernels.stable import Sigmoid, Softplus

Kernel = Callable[..., list[Any]]


class ArrayPrinter(SciPyPrinter):
    def _call(self, function: str, *args: object) -> str:
        return f"{self._module_format(function)}({', '.join(map(self._print, args))})"

    def _print_Integer(self, n: sp.Integer) -> str:
        return str(n) if abs(n) < 2**53 else repr(float(n))

    def _print_Pow(self, e: sp.Expr, rational: bool = False) -> str:
        if e.base.is_Symbol and e.exp in range(3, 13):
            return f"({'*'.join([self._print(e.base)] * int(e.exp))})"  # Far quicker than pow().
        return super()._print_Pow(e, rational)

    def _print_Select(self, e: sp.Expr) -> str:
        t, a, b = e.args
        return self._call("numpy.where", f"{self._print(t)} > 0", a, b)

    def _print_Softplus(self, e: sp.Expr) -> str:
        return self._call("numpy.logaddexp", 0, *e.args)

    _print_Averaged = _print_Softplus

    def _print_Sigmoid(self, e: sp.Expr) -> str:
        return self._call("numpy.exp", -Softplus(-e.args[0]))

    def _print_LogPhi(self, e: sp.Expr) -> str:
        return self._call("scipy.special.log_ndtr", *e.args)

    def _print_Mills(self, e: sp.Expr) -> str:
        tail = self._call("scipy.special.erfcx", -e.args[0] / sp.sqrt(2))
        return f"({self._print(sp.sqrt(2 / sp.pi))}/{tail})"


def _select(t: Any, a: Any, b: Any) -> Any:
    """Where the test is undefined, so is the result."""
    if not isinstance(t, np.ndarray):
        return a if t > 0 else b if t <= 0 else t
    chosen = np.where(t > 0, a, b)
    return np.where(np.isnan(t), t, chosen) if t.size and np.isnan(t.max()) else chosen


class Averaged(Softplus):
    """A softplus that is only going to be added up, so its mean may stand for each of its values."""


def _mean_log(total: Any, small: Any) -> Any:
    """The mean of log(total), where total = 1 + small. The log of a product saves most of the logs."""
    if (count := np.size(total)) > 4096:
        whole = count - count % 8
        logs = np.log(np.multiply.reduce(total[:whole].reshape(8, -1))).sum() + np.log(total[whole:]).sum()
        if logs > 0.01 * count:  # Otherwise adding the 1 has cost digits that matter.
            return logs / count
    return np.log1p(small)


_HELPERS = {"select": _select, "mean_log": _mean_log}
_HELPERS |= {"size": np.abs, "side": np.sign, "larger": np.maximum, "smaller": np.minimum}  # type: ignore[dict-item]


def _without_branches(e: sp.Expr) -> sp.Expr:
    """The usual kinks as NumPy's own functions. Choosing row by row is several times slower."""
    if not e.has(Select):
        return e
    if not isinstance(e, Select):
        return e.func(*map(_without_branches, e.args))
    test, above, below = e.args
    if below == Select(-test, -above, 0) and (above == test or above.is_number):
        size, side = (sp.Function(name)(_without_branches(test)) for name in ("size", "side"))
        return above * side if above.is_number else size
    if above.is_number and below.is_number and above.is_finite and below.is_finite:
        return below + (above - below) * sp.Function("larger")(
            sp.Function("side")(_without_branches(test)), 0
        )
    for name, gap in (("larger", above - below), ("smaller", below - above)):
        if gap == test:
            return sp.Function(name)(_without_branches(above), _without_branches(below))
    return Select(*map(_without_branches, e.args))


class _KernelPrinter(ArrayPrinter):
    def _print_Select(self, e: sp.Expr) -> str:
        return f"select({', '.join(map(self._print, e.args))})"


def derivative(e: sp.Expr, s: sp.Symbol) -> sp.Expr:
    """Quicker than `diff` on a long sum in which few terms hold s."""
    return sp.Add(*(term.diff(s) for term in sp.Add.make_args(e) if term.has(s)))


def _lambdify(symbols: Sequence[sp.Symbol], exprs: Sequence[sp.Expr]) -> Kernel:
    # The author's names never reach the generated source.
    plain = {s: sp.Symbol(f"a{k}") for k, s in enumerate(symbols)}
    printer = _KernelPrinter(
        {"fully_qualified_modules": False, "user_functions": {name: name for name in _HELPERS}}
    )
    renamed = [_without_branches(sp.S(e)).xreplace(plain) for e in exprs]
    return sp.lambdify(
        list(plain.values()),
        renamed,
        [_HELPERS],
        printer,
        use_imps=False,
        cse=True,
        docstring_limit=0,
    )


def _quick_sigmoid(u: sp.Expr, shared: set[sp.Expr]) -> sp.Expr:
    flipped = -u in shared or (u not in shared and u.could_extract_minus_sign())
    return 1 / (1 + sp.exp(-u)) if flipped else sp.exp(u) / (1 + sp.exp(u))


def kernel(symbols: Sequence[sp.Symbol], exprs: Sequence[sp.Expr]) -> Kernel:
    """A function from arrays to the list of values. A constant comes back as a plain number.

    Softplus and sigmoid share one `exp` until that overflows; then the slower, safe forms run.
    """
    exprs = [sp.S(e) for e in exprs]
    if not any(e.has(Softplus, Sigmoid) for e in exprs):
        return _lambdify(symbols, exprs)
    shared = {f.args[0] for e in exprs for f in e.atoms(Softplus)}
    direct = [e.replace(Sigmoid, lambda u: _quick_sigmoid(u, shared)) for e in exprs]
    direct = [
        e.replace(Averaged, lambda u: sp.Function("mean_log")(1 + sp.exp(u), sp.exp(u))) for e in direct
    ]
    quick = _lambdify(symbols, [e.replace(Softplus, lambda u: log1p(sp.exp(u))) for e in direct])
    quick = np.errstate(over="raise")(quick)
    safe: list[Kernel] = []

    def either(*args: Any) -> list[Any]:
        try:
            return quick(*args)
        except FloatingPointError:
            safe[:] = safe or [_lambdify(symbols, exprs)]
            return safe[0](*args)

    return either
