"""A standalone NumPy script, printed from the derived programs that the kernels run."""

import builtins
import keyword
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from math import prod

import sympy as sp

from derive.calculus.derivation import loss_slopes, parameter_slopes, penalty_slopes
from derive.calculus.differentiation import Backward
from derive.calculus.naming import structure
from derive.formula import tree
from derive.formula.names import spelled
from derive.formula.printing import formula_text, program_text
from derive.formula.spec import Spec
from derive.formula.symbolic import symbol
from derive.formula.updates import ALPHA, HESSIAN, Rule
from derive.kernels.array_lowering import array_routine, is_zeros, size
from derive.kernels.flattening import PART
from derive.kernels.in_parameters import loss_and_penalty
from derive.kernels.lowering import Lowering
from derive.kernels.routine import Routine, safely
from derive.render.python import PythonPrinter, function
from derive.render.rule_script import RuleScript

_OURS = "np|scipy|cost|gradient|descend|update|solve|flat|shaped|hessian|hessian_times"
_OURS += "|alpha|steps|costs|rng|_.*|d\\w+_d.*"
_SIGMOID = """def sigmoid(z):
    return np.exp(-np.logaddexp(0, -z))  # 1 / (1 + np.exp(-z)), with no overflow"""


class _Printer(PythonPrinter):
    def _name(self, name: str) -> str:
        name = spelled(name)
        clashes = keyword.iskeyword(name) or hasattr(builtins, name) or re.fullmatch(_OURS, name.rstrip("_"))
        return f"{name}_" if clashes or name.endswith("_") else name

    def _print_Symbol(self, s: sp.Symbol) -> str:
        if slope := re.fullmatch("∂(.*?)'?/∂(.*)", s.name):
            return f"d{self._name(slope[1])}_d{self._name(slope[2])}"
        if s.name.startswith("d'"):  # A parameter's part of the d in Hd.
            return f"_d{s.name[2:]}"
        return self._name(s.name)


def with_helpers(source: str) -> str:
    """After the functions of ours that it calls."""
    return f"{_SIGMOID}\n\n\n{source}" if "sigmoid(" in source else source


def with_imports(source: str) -> str:
    imports = "import numpy as np\nimport scipy.special" if "scipy." in source else "import numpy as np"
    return f"{imports}\n\n\n{source}"


class Script(ABC):
    def __init__(self, spec: Spec, rule: Rule) -> None:
        self.spec, self.rule, self.print = spec, rule, _Printer(spec.order).doprint
        self.names = ", ".join(map(self.print, spec.symbols))
        self.data = "" if spec.is_plain else "x, y, "
        self.arguments = self.data + self.names
        self.slopes = [f"dJ_d{self.print(p)}" for p in spec.symbols]

    @abstractmethod
    def cost(self) -> str: ...

    @abstractmethod
    def gradient(self) -> str: ...

    @abstractmethod
    def hessian(self) -> str: ...

    @abstractmethod
    def example(self) -> list[str]:
        """Lines that make up data and a start."""

    def _made_up_target(self, shape: str) -> str:
        values = list(map(float, self.spec.domain.values))
        return f"rng.choice({values}, {shape})" if values else f"rng.uniform(1, 2, {shape})"

    def _assignments(self, routine: Routine, names: Mapping[sp.Symbol, sp.Symbol]) -> Iterator[str]:
        for name, formula in routine.steps.items():
            yield f"{self.print(name.xreplace(names))} = {self.print(formula.xreplace(names))}"

    def _plain_step(self, parameter: str, slope: str) -> str:
        step = self.rule.next_theta(tree.name(parameter), ALPHA, tree.name(slope))
        return formula_text(step).replace("*", " * ")

    def descend(self) -> str:
        """With any functions that only it calls."""
        names = [self.print(p) for p in self.spec.symbols]
        if not self.rule.is_plain:
            loop = RuleScript(self.rule, self.data, names, bool(self.spec.arrays)).functions()
            return f"{self.hessian()}\n\n\n{loop}" if self.rule.uses(HESSIAN) else loop
        moved = map(self._plain_step, names, self.slopes)
        return function(
            f"descend({self.arguments}, alpha, steps)",
            f"costs = [cost({self.arguments})]",
            "for _ in range(steps):",
            f"    {', '.join(self.slopes)} = gradient({self.arguments})",
            f"    {self.names} = {', '.join(moved)}  # all at once",
            f"    costs.append(cost({self.arguments}))",
            f"return {self.names}, costs",
        )

    def functions(self, descend: str | None = None) -> str:
        return with_helpers("\n\n\n".join([self.cost(), self.gradient(), descend or self.descend()]))

    def file(self, functions: str, main: str) -> str:
        """With a title and imports. `main` is indented already."""
        spec = self.spec
        shown = f"model: {program_text(spec.model.map(spec.valued))}"
        shown += f"; loss: {formula_text(spec.valued(spec.loss))}"
        if spec.penalty:
            shown += f"; penalty: {formula_text(spec.valued(spec.penalty))}"
        if spec.is_plain:
            shown = f"the cost {program_text(spec.model.map(spec.valued))}"
        title = (
            "Gradient descent" if self.rule.is_plain else f"Descent by {self.rule.name or 'an update rule'}"
        )
        return f'''"""{title} for {shown}"""

{with_imports(functions)}


if __name__ == "__main__":
{main}
'''

    def whole(self) -> str:
        """On made-up data."""
        spec = self.spec
        values = " ".join(
            f"{{{self.print(p)} = {'' if spec.leaf(p.name).axes else ':.6g'}}}," for p in spec.symbols
        )
        alpha = f"alpha={self.rule.numbers().get(ALPHA.text, 0.01)}, " if ALPHA in self.rule.hyper else ""
        made_up = "A made-up start." if spec.is_plain else "Made-up data: put your own float arrays here."
        main = [
            f"rng = np.random.default_rng(0)  # {made_up}",
            *self.example(),
            f"{self.names}, costs = descend({self.arguments}, {alpha}steps=1000)",
            f'print(f"{values} cost = {{costs[-1]:.6g}}")',
        ]
        return self.file(self.functions(), "\n".join(f"    {line}" for line in main))


class _InScalars(Script):
    def __init__(self, spec: Spec, rule: Rule) -> None:
        super().__init__(spec, rule)
        self.indices = structure(spec).indices
        self.loss, self.penalty = Lowering(spec, readable=True), Lowering(spec, of_penalty=True)

    def _times(self, left: str, feature: sp.Expr) -> str:
        if feature == 1:
            return left
        shown = self.print(safely(feature))
        return f"{left} * ({shown})" if feature.is_Add or shown[0] == "-" else f"{left} * {shown}"

    def _inputs(self, penalty: Routine) -> Iterator[str]:
        if self.spec.inputs not in ((), ("x",)):
            yield f"[{', '.join(map(self.print, self.spec.columns[:-1]))}] = x.reshape(len(y), -1).T"
        if penalty.has(self.spec.m):
            yield f"{self.spec.count} = len(y)"

    def _forward(self, loss: Routine, penalty: Routine) -> Iterator[str]:
        """The inputs, the indices, and then each step of the two routines."""
        yield from self._inputs(penalty)
        for index in self.indices:
            if index.symbol not in self.spec.symbols:
                terms = [self._times(self.print(p), feature) for p, feature in index.features.items()]
                if index.offset != 0:
                    terms.append(self.print(safely(index.offset)))
                yield f"{self.print(index.symbol)} = {' + '.join(terms)}"
        for name, formula in (*loss.steps.items(), *penalty.steps.items()):
            yield f"{self.print(name)} = {self.print(formula)}"

    def _mean(self, term: str, penalty: sp.Expr) -> str:
        if self.spec.is_plain:
            return term
        return f"np.mean({term})" if penalty == 0 else f"np.mean({term}) + {self.print(penalty)}"

    def cost(self) -> str:
        body, added = structure(self.spec).body, penalty_slopes(self.spec).program
        loss, penalty = self.loss.routine(body, [body.output]), self.penalty.routine(added, [added.output])
        *steps, (_, last) = loss.steps.items()
        lines = self._forward(Routine(dict(steps), []), penalty)
        return function(
            f"cost({self.arguments})", *lines, f"return {self._mean(self.print(last), penalty.results[0])}"
        )

    def gradient(self) -> str:
        of_loss, of_penalty = loss_slopes(self.spec), penalty_slopes(self.spec)
        loss = self.loss.routine(of_loss.derivative, of_loss.outputs)
        penalty = self.penalty.routine(of_penalty.derivative, of_penalty.outputs)
        lines = list(self._forward(loss, penalty))
        for name, p, penalty_slope in zip(self.slopes, self.spec.symbols, penalty.results, strict=True):
            paths = zip(self.indices, map(self.print, loss.results), strict=True)
            terms = [self._times(slope, index.features[p]) for index, slope in paths if p in index.features]
            lines.append(f"{name} = {self._mean(' + '.join(terms) or '0', penalty_slope)}")
        return function(f"gradient({self.arguments})", *lines, f"return {', '.join(self.slopes)}")

    def hessian(self) -> str:
        p = len(self.spec.symbols)
        routines = [part.hessian().pruned() for part in loss_and_penalty(self.spec)]
        lines, fresh = list(self._inputs(routines[1])), sp.numbered_symbols(self.spec.fresh("t r q"), start=1)
        results = []
        for routine in routines:
            numbered = {name: next(fresh) for name in routine.steps if isinstance(name, sp.Dummy)}
            lines += self._assignments(routine, numbered)
            results.append([result.xreplace(numbered) for result in routine.results])
        entries = [self._mean(self.print(term), added) for term, added in zip(*results, strict=True)]
        return function(
            f"hessian({self.arguments})",
            *lines,
            f"_upper = np.zeros(({p}, {p}))",
            f"_upper[np.triu_indices({p})] = [",
            *(f"    {entry}," for entry in entries),
            "]",
            "return _upper + np.triu(_upper, 1).T",
        )

    def example(self) -> list[str]:
        spec = self.spec
        start = f"[{self.names}] = rng.uniform(0.1, 0.3, {len(spec.symbols)})"
        if spec.is_plain:
            return [start]
        shape = "20" if len(spec.inputs) < 2 else f"(20, {len(spec.inputs)})"
        return [
            f"x, y = rng.uniform(0.1, 1, {shape}), {self._made_up_target('20')}",
            start,
        ]


class _InArrays(Script):
    """x has a row for each example, and so has each quantity that is computed from it."""

    def _routines(self, order: int) -> tuple[Routine, Routine]:
        """For the loss, summed over the examples, and for the penalty. Order 2 is the product Hd."""

        def routine(part: Backward, totals: bool) -> Routine:
            part = part.second if order == 2 else part
            outputs = part.outputs if order else [part.program.output]
            return array_routine(self.spec, part.derivative, outputs, totals, readable=True)

        loss = routine(parameter_slopes(self.spec), totals=True)
        if not self.spec.penalty:
            return loss, Routine({}, [sp.S.Zero] * len(loss.results))
        penalty = routine(penalty_slopes(self.spec), totals=False)
        return loss, Routine(penalty.steps, [sp.S.Zero if is_zeros(e) else e for e in penalty.results])

    def _size(self, axis: str) -> str:
        """From an array that has this axis."""
        spec = self.spec
        array = next(
            leaf for leaf in map(spec.leaf, (*spec.parameters, *spec.inputs, "y")) if axis in leaf.axes
        )
        return f"{self.print(symbol(array))}.shape[{array.axes.index(axis) + (array.op == 'data')}]"

    def _lines(self, order: int) -> tuple[list[str], list[str]]:
        """The assignments, and a formula for each result."""
        spec, (loss, penalty) = self.spec, self._routines(order)
        assert spec.arrays
        lines = [f"{spec.count} = len(y)"]
        inputs = [self.print(symbol(spec.leaf(name))) for name in spec.inputs]
        if spec.arrays.vector and inputs[1:]:
            others = len(inputs) - 1
            lines.append(f"{inputs[0]}, [{', '.join(inputs[1:])}] = x[:, :-{others}], x[:, -{others}:].T")
        elif spec.arrays.vector and inputs != ["x"]:
            lines.append(f"{inputs[0]} = x")
        elif not spec.arrays.vector:
            lines.append(f"[{', '.join(inputs)}] = x.reshape(len(y), -1).T")
        for axis in spec.arrays.axes:
            if loss.has(size(axis)) or penalty.has(size(axis)):
                lines.append(f"{self.print(size(axis))} = {self._size(axis)}")
        results, fresh = [], sp.numbered_symbols(spec.fresh("t r q"), start=1)
        for routine in (loss, penalty):
            unnamed = (
                name for name in routine.steps if PART in name.name or (order == 2 and "'" in name.name)
            )
            numbered = {name: next(fresh) for name in unnamed}
            lines += self._assignments(routine, numbered)
            results.append([result.xreplace(numbered) for result in routine.results])
        return lines, [self._mean(total, added) for total, added in zip(*results, strict=True)]

    def _mean(self, total: sp.Expr, penalty: sp.Expr) -> str:
        mean = f"({self.print(total)})" if total.is_Add else self.print(total)
        mean += f" / {self.spec.count}"
        return mean if penalty == 0 else f"{mean} + {self.print(penalty)}"

    def cost(self) -> str:
        lines, (cost,) = self._lines(order=0)
        return function(f"cost({self.arguments})", *lines, f"return {cost}")

    def gradient(self) -> str:
        lines, slopes = self._lines(order=1)
        lines += [f"{name} = {slope}" for name, slope in zip(self.slopes, slopes, strict=True)]
        return function(f"gradient({self.arguments})", *lines, f"return {', '.join(self.slopes)}")

    def hessian(self) -> str:
        lines, products = self._lines(order=2)
        direction = ", ".join(self.print(symbol(step)) for step in parameter_slopes(self.spec).direction)
        return function(
            f"hessian_times({self.arguments}, {direction})", *lines, f"return [{', '.join(products)}]"
        )

    def example(self) -> list[str]:
        spec = self.spec
        assert spec.arrays
        sizes = {axis: 3 + k for k, axis in enumerate(spec.arrays.axes)} | spec.arrays.known()

        def shape(name: str, *rows: int) -> tuple[int, ...]:
            return (*rows, *(sizes[axis] for axis in spec.leaf(name).axes))

        width = sum(prod(shape(name)) for name in spec.inputs)
        y = self._made_up_target(str(shape("y", 20)))
        if spec.target == "class":
            y = "np.eye({0})[rng.integers({0}, size=20)]".format(*shape("y"))
        starts = (f"{self.print(p)} = rng.uniform(0.1, 0.3, {shape(p.name) or None})" for p in spec.symbols)
        return [f"x, y = rng.uniform(0.1, 1, (20, {width})), {y}", *starts]


def script(spec: Spec, rule: Rule) -> Script:
    return _InArrays(spec, rule) if spec.arrays else _InScalars(spec, rule)
