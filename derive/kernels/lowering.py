"""A derived program, rewritten for floats. The kernels, the script and the JavaScript all print this."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import sympy as sp
from sympy.codegen.cfunctions import expm1, log1p

from derive.calculus.differentiation import Backward
from derive.calculus.naming import Index, structure
from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.special import LogPhi, Select
from derive.formula.symbolic import from_sympy, symbol, to_sympy
from derive.formula.tree import YHAT, Node
from derive.kernels import stable
from derive.kernels.routine import Routine, checked, safely
from derive.kernels.zero_powers import with_zero_powers

_SHORT, _SHALLOW = 40, 2
"""A rewrite looks through a name whose formula has at most this many operations and nested functions."""


def _depth(expr: sp.Expr) -> int:
    return isinstance(expr, sp.Function) + max(map(_depth, expr.args), default=0)


def _divides(formula: Node) -> bool:
    """By more than a number."""
    for node in formula.walk():
        if node.op == "div" and node.args[1].names():
            return True
        if node.op == "pow" and node.args[1].op == "neg":
            return True
    return False


def _as_program(routine: Routine, outputs: Sequence[Node]) -> Program | None:
    """Back in the formula language, unless it holds a function that the language cannot spell."""

    def plain(e: sp.Expr) -> sp.Expr:
        e = e.replace(log1p, lambda u: sp.log(1 + u)).replace(expm1, lambda u: sp.exp(u) - 1)
        return e.replace(LogPhi, lambda u: sp.log((1 + sp.erf(u / sp.sqrt(2))) / 2))

    formulas = {**routine.steps, **dict(zip(map(symbol, outputs), routine.results, strict=True))}
    program = Program({tree.data(name.name): from_sympy(plain(e)) for name, e in formulas.items()})
    calls = {node.text for f in program.definitions.values() for node in f.walk() if node.op == "call"}
    return program if calls <= FUNCTIONS.keys() else None


def _domain_of_dropped_logs(loss: sp.Expr, case: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    """0 or undefined. (1 − y)·log(1 − ŷ) drops out where y = 1, but the loss is still undefined for ŷ > 1."""
    kept, total = loss.xreplace(case), sp.S.Zero
    for log in sorted(loss.atoms(sp.log), key=str):
        argument = log.args[0].xreplace(case)
        if argument.free_symbols and not kept.has(log.xreplace(case)) and not stable.is_positive(argument):
            argument = safely(argument)
            total += Select(-argument, sp.log(argument), 0)
    return total


class Lowering:
    """Takes programs about one example to SymPy, a definition at a time.

    An index stands for its linear part, Σ feature·parameter, so that this is one product of matrices.
    With `readable`, a line that is safe as it was derived stays as it is, names and all.
    """

    def __init__(self, spec: Spec, readable: bool = False, of_penalty: bool = False) -> None:
        self.spec, self.readable, self.of_penalty, self.y = spec, readable, of_penalty, spec.columns[-1]
        self._rewritten: dict[tuple[sp.Expr, bool], sp.Expr] = {}

    @cached_property
    def indices(self) -> Sequence[Index]:
        """The inputs that move with the parameters."""
        if self.of_penalty:
            return [Index.of_parameter(p) for p in self.spec.symbols]
        return structure(self.spec).indices

    @cached_property
    def loss(self) -> Node | None:
        return structure(self.spec).program.output

    @cached_property
    def moving(self) -> dict[sp.Symbol, list[sp.Expr]]:
        return {index.symbol: list(index.features.values()) for index in self.indices}

    @cached_property
    def offsets(self) -> dict[sp.Symbol, sp.Expr]:
        return {} if self.readable else {i.symbol: i.symbol + i.offset for i in self.indices if i.offset != 0}

    def rewritten(self, expr: sp.Expr, is_slope: bool) -> sp.Expr:
        if (expr, is_slope) not in self._rewritten:
            after = stable.stable(stable.without_idle_kink(expr))
            if is_slope and not self.readable:
                after = stable.without_cancelling(after, self.y)
            self._rewritten[expr, is_slope] = checked(expr, after)
        return self._rewritten[expr, is_slope]

    def in_class(self, name: Node, expr: sp.Expr, value: int) -> sp.Expr:
        """For one value of y, which spares floats the likes of 0·log 0."""
        case = {self.y: sp.Integer(value)}
        if name == self.loss:
            return self.rewritten(expr.xreplace(case), False) + _domain_of_dropped_logs(expr, case)
        return self.rewritten(sp.signsimp(expr.xreplace(case)), tree.is_slope_name(name.text))

    def _line(self, name: Node, own: sp.Expr, opened: sp.Expr, y: int | None) -> sp.Expr:
        """`own` is the formula in the program's names. `opened` has the short ones written out."""
        is_slope, classes = tree.is_slope_name(name.text), self.spec.domain.values
        if y is not None:
            return self.in_class(name, opened, y)
        if self.readable:
            if not stable.is_delicate(own):
                return self.rewritten(own, is_slope)
            whole = self.rewritten(opened, is_slope)
            if not (classes and stable.is_delicate(whole) and whole.has(self.y)):
                return own if whole == opened else whole
        if classes and opened.has(self.y):
            low, high = (self.in_class(name, opened, value) for value in classes)
            return Select(self.y, high, low)  # The second class is the one with y > 0.
        return self.rewritten(opened, is_slope)

    def routine(self, program: Program, outputs: Sequence[Node], y: int | None = None) -> Routine:
        """For these names of the program. With `y`, for the examples of that class only."""
        return self._routine(program, outputs, y, self.offsets)

    def second(self, slopes: Backward, y: int | None = None) -> Routine:
        """For the entries of Hd.

        A quotient's derivative cancels worse than the quotient. So if the slopes have had to be rewritten,
        it is their stable form that is differentiated again.
        """
        derived = slopes.derivative.needed_for(*slopes.outputs).definitions.values()
        if any(map(_divides, derived)) and any(stable.has_tails(to_sympy(formula)) for formula in derived):
            program = _as_program(self.routine(slopes.derivative, slopes.outputs, y), slopes.outputs)
            if program:
                again = slopes.again(program)
                return self._routine(again.derivative, again.outputs, y, {})
        return self.routine(slopes.second.derivative, slopes.second.outputs, y)

    def _routine(
        self, program: Program, outputs: Sequence[Node], y: int | None, offsets: Mapping[sp.Symbol, sp.Expr]
    ) -> Routine:
        program = program.needed_for(*outputs)
        degrees = program.degrees([name.name for name in self.moving])
        moving: dict[sp.Symbol, list[sp.Expr]] = {symbol(name): [] for name in degrees if degrees[name]}
        moving |= self.moving
        short: dict[sp.Symbol, sp.Expr] = {}
        steps = {}
        for name, formula in program.definitions.items():
            own = to_sympy(self.spec.valued(formula)).xreplace(offsets)
            opened = own.xreplace(short)
            is_layer = formula.op == "add" and name != YHAT and not tree.is_slope_name(name.text)
            if not is_layer and sp.count_ops(opened) <= _SHORT and _depth(opened) <= _SHALLOW:
                short[symbol(name)] = opened
            if symbol(name) in short and not self.readable and name not in outputs:
                continue  # Later lines hold it written out.
            if tree.is_slope_name(name.text) and with_zero_powers(opened, moving) != opened:
                line = self._line(name, opened, opened, y)
                steps[symbol(name)] = checked(line, with_zero_powers(line, moving))
            else:
                steps[symbol(name)] = self._line(name, own, opened, y)
        if self.readable:
            return Routine(steps, [symbol(name) for name in outputs]).pruned()
        return Routine(steps, [steps[symbol(name)] for name in outputs]).pruned()
