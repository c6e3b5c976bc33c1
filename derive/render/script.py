"""A standalone NumPy script, printed from the derived programs that the kernels run."""

import builtins
import keyword
import re
from collections.abc import Iterator

import sympy as sp

from derive.calculus.derivation import loss_slopes, penalty_slopes
from derive.calculus.naming import structure
from derive.formula.names import spelled
from derive.formula.printing import formula_text, program_text
from derive.formula.spec import Spec
from derive.formula.special import Sigmoid
from derive.kernels.code import ArrayPrinter
from derive.kernels.lowering import Lowering
from derive.kernels.routine import Routine, safely

_OURS = "np|scipy|cost|gradient|descend|alpha|steps|costs|rng|_.*|d\\w+_d.*"
_SIGMOID = """def sigmoid(z):
    return np.exp(-np.logaddexp(0, -z))  # 1 / (1 + np.exp(-z)), with no overflow"""


class _Printer(ArrayPrinter):
    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.ranks = {name: k for k, name in enumerate(spec.order)}

    def _module_format(self, fqn: str, register: bool = True) -> str:
        return str(super()._module_format(fqn, register)).replace("numpy.", "np.")

    def _print(self, e: object, **options: object) -> str:
        if isinstance(e, Sigmoid):
            return f"sigmoid({self._print(e.args[0])})"
        return super()._print(e, **options)

    def _name(self, name: str) -> str:
        name = spelled(name)
        clashes = keyword.iskeyword(name) or hasattr(builtins, name) or re.fullmatch(_OURS, name.rstrip("_"))
        return f"{name}_" if clashes or name.endswith("_") else name

    def _print_Symbol(self, s: sp.Symbol) -> str:
        if slope := re.fullmatch("∂(.*?)'?/∂(.*)", s.name):
            return f"d{self._name(slope[1])}_d{self._name(slope[2])}"
        return self._name(s.name)

    def _as_ordered_terms(self, e: sp.Expr, order: object = None) -> list[sp.Expr]:
        def rank(term: sp.Expr) -> tuple[bool, int]:
            ranks = [self.ranks.get(s.name, -1) for s in term.free_symbols]
            return term.could_extract_minus_sign(), min(ranks, default=len(self.ranks))

        return sorted(e.as_ordered_terms(), key=rank)


def with_helpers(source: str) -> str:
    """After the functions of ours that it calls."""
    return f"{_SIGMOID}\n\n\n{source}" if "sigmoid(" in source else source


class Script:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.print = spec, _Printer(spec).doprint
        self.indices = structure(spec).indices
        self.names = ", ".join(map(self.print, spec.symbols))
        self.arguments = f"x, y, {self.names}"
        self.slopes = [f"dJ_d{self.print(p)}" for p in spec.symbols]
        self.loss, self.penalty = Lowering(spec, readable=True), Lowering(spec, of_penalty=True)

    def _times(self, left: str, feature: sp.Expr) -> str:
        if feature == 1:
            return left
        shown = self.print(safely(feature))
        return f"{left} * ({shown})" if feature.is_Add or shown[0] == "-" else f"{left} * {shown}"

    def _forward(self, loss: Routine, penalty: Routine) -> Iterator[str]:
        """The inputs, the indices, and then each step of the two routines."""
        if self.spec.inputs not in ((), ("x",)):
            yield f"[{', '.join(self.spec.inputs)}] = x.reshape(len(y), -1).T"
        if penalty.has(self.spec.m):
            yield f"{self.spec.count} = len(y)"
        for index in self.indices:
            if index.symbol not in self.spec.symbols:
                terms = [self._times(self.print(p), feature) for p, feature in index.features.items()]
                if index.offset != 0:
                    terms.append(self.print(safely(index.offset)))
                yield f"{self.print(index.symbol)} = {' + '.join(terms)}"
        for name, formula in (*loss.steps.items(), *penalty.steps.items()):
            yield f"{self.print(name)} = {self.print(formula)}"

    def _mean(self, term: str, penalty: sp.Expr) -> str:
        return f"np.mean({term})" if penalty == 0 else f"np.mean({term}) + {self.print(penalty)}"

    def _function(self, head: str, *lines: str) -> str:
        source = "\n    ".join([f"def {head}:", *lines])
        if re.search(r"np.where.*(log|sqrt|/|\*\*)", source):
            return f'@np.errstate(all="ignore")  # np.where works out both cases\n{source}'
        return source

    def cost(self) -> str:
        body, added = structure(self.spec).body, penalty_slopes(self.spec).program
        loss, penalty = self.loss.routine(body, [body.output]), self.penalty.routine(added, [added.output])
        *steps, (_, last) = loss.steps.items()
        lines = self._forward(Routine(dict(steps), []), penalty)
        return self._function(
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
        return self._function(f"gradient({self.arguments})", *lines, f"return {', '.join(self.slopes)}")

    def descend(self) -> str:
        moved = (
            f"{self.print(p)} - alpha * {slope}"
            for p, slope in zip(self.spec.symbols, self.slopes, strict=True)
        )
        return self._function(
            f"descend({self.arguments}, alpha, steps)",
            f"costs = [cost({self.arguments})]",
            "for _ in range(steps):",
            f"    {', '.join(self.slopes)} = gradient({self.arguments})",
            f"    {self.names} = {', '.join(moved)}  # all at once",
            f"    costs.append(cost({self.arguments}))",
            f"return {self.names}, costs",
        )

    def functions(self) -> str:
        return with_helpers("\n\n\n".join([self.cost(), self.gradient(), self.descend()]))

    def whole(self) -> str:
        spec, functions = self.spec, self.functions()
        shape = "20" if spec.inputs in ((), ("x",)) else f"(20, {len(spec.inputs)})"
        y = (
            f"rng.choice({list(map(float, spec.domain.values))}, 20)"
            if spec.domain.values
            else "rng.uniform(1, 2, 20)"
        )
        shown = f"model: {program_text(spec.model.map(spec.valued))}"
        shown += f"; loss: {formula_text(spec.valued(spec.loss))}"
        if spec.penalty:
            shown += f"; penalty: {formula_text(spec.valued(spec.penalty))}"
        values = " ".join(f"{{{self.print(p)} = :.6g}}," for p in spec.symbols)
        imports = (
            "import numpy as np\nimport scipy.special" if "scipy." in functions else "import numpy as np"
        )
        return f'''"""Gradient descent for {shown}"""

{imports}


{functions}


if __name__ == "__main__":
    rng = np.random.default_rng(0)  # Made-up data: put your own float arrays here.
    x, y = rng.uniform(0.1, 1, {shape}), {y}
    [{self.names}] = rng.uniform(0.1, 0.3, {len(spec.symbols)})
    {self.names}, costs = descend({self.arguments}, alpha=0.01, steps=1000)
    print(f"{values} cost = {{costs[-1]:.6g}}")
'''
