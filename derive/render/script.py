"""A standalone NumPy script, printed from the same stable expressions that the kernels run."""

import builtins
import keyword
import re
from collections.abc import Iterator

import sympy as sp

from derive.formula.functions import Select
from derive.formula.names import spelled
from derive.formula.printing import formula_text
from derive.formula.spec import Spec
from derive.kernels.code import ArrayPrinter, derivative
from derive.kernels.compiled import compiled
from derive.kernels.stable import joined

_OURS = "np|scipy|cost|gradient|descend|alpha|steps|costs|rng|_.*|d[JL]_d.*"


class _Printer(ArrayPrinter):
    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.ranks = {name: k for k, name in enumerate(spec.order)}

    def _module_format(self, fqn: str, register: bool = True) -> str:
        return str(super()._module_format(fqn, register)).replace("numpy.", "np.")

    def _print_Symbol(self, s: sp.Symbol) -> str:
        name = spelled(s.name)
        clashes = keyword.iskeyword(name) or hasattr(builtins, name) or re.fullmatch(_OURS, name.rstrip("_"))
        return name + "_" * bool(clashes or name.endswith("_"))

    def _as_ordered_terms(self, e: sp.Expr, order: object = None) -> list[sp.Expr]:
        def rank(term: sp.Expr) -> tuple[bool, int]:
            ranks = [self.ranks.get(s.name, -1) for s in term.free_symbols]
            return term.could_extract_minus_sign(), min(ranks, default=len(self.ranks))

        return sorted(e.as_ordered_terms(), key=rank)


class Script:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.code, self.print = spec, compiled(spec), _Printer(spec).doprint
        self.names = ", ".join(map(self.print, spec.symbols))
        self.arguments = f"x, y, {self.names}"
        self.slopes = [f"dJ_d{self.print(p)}" for p in spec.symbols]
        # An index that is only a parameter needs no name of its own.
        self.bare = {i.symbol: i.definition for i in self.code.form.indices if i.definition.is_Symbol}
        self.loss = joined(spec, self.code.classes)

    def _times(self, left: str, feature: sp.Expr) -> str:
        shown = self.print(feature)
        return (
            left
            if feature == 1
            else f"{left} * " + (f"({shown})" if feature.is_Add or shown[0] == "-" else shown)
        )

    def _forward(self) -> Iterator[str]:
        if self.spec.inputs not in ((), ("x",)):
            yield f"[{', '.join(self.spec.inputs)}] = x.reshape(len(y), -1).T"
        if self.code.penalty.has(self.spec.m):
            yield f"{self.spec.count} = len(y)"
        for index in self.code.form.indices:
            if index.symbol not in self.bare:
                terms = (self._times(self.print(p), feature) for p, feature in index.features.items())
                yield f"{self.print(index.symbol)} = {' + '.join(terms)}"

    def _mean(self, term: str, penalty: sp.Expr) -> str:
        return f"np.mean({term})" + (f" + {self.print(penalty)}" if penalty != 0 else "")

    def _function(self, head: str, *lines: str) -> str:
        quiet = '@np.errstate(all="ignore")  # np.where works out both cases\n'
        wasteful = "where" in "".join(lines) and self.loss.has(Select) and self.loss.has(sp.Pow, sp.log)
        return quiet * wasteful + "\n    ".join([f"def {head}:", *lines])

    def cost(self) -> str:
        value = self._mean(self.print(self.loss.xreplace(self.bare)), self.code.penalty)
        return self._function(f"cost({self.arguments})", *self._forward(), f"return {value}")

    def gradient(self) -> str:
        lines, terms = list(self._forward()), {p: list[str]() for p in self.spec.symbols}
        for index in self.code.form.indices:
            slope = f"dL_d{self.print(self.bare.get(index.symbol, index.symbol))}"
            lines.append(f"{slope} = {self.print(derivative(self.loss, index.symbol).xreplace(self.bare))}")
            for p, feature in index.features.items():
                terms[p].append(self._times(slope, feature))
        for name, parts, pull in zip(self.slopes, terms.values(), self.code.penalty_gradient, strict=True):
            lines.append(f"{name} = {self._mean(' + '.join(parts) or '0', pull)}")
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
        return "\n\n\n".join([self.cost(), self.gradient(), self.descend()])

    def whole(self) -> str:
        spec, functions = self.spec, self.functions()
        shape = "20" if spec.inputs in ((), ("x",)) else f"(20, {len(spec.inputs)})"
        y = (
            f"rng.choice({list(map(float, spec.domain.values))}, 20)"
            if spec.domain.values
            else "rng.uniform(1, 2, 20)"
        )
        shown = "; ".join(
            f"{role}: {formula_text(spec.valued(f))}"
            for role in ("model", "loss", "penalty")
            if (f := getattr(spec, role))
        )
        values = " ".join(f"{{{self.print(p)} = :.6g}}," for p in spec.symbols)
        imports = "import numpy as np" + "\nimport scipy.special" * ("scipy." in functions)
        return f'''"""Gradient descent for {shown}"""

{imports}


{functions}


if __name__ == "__main__":
    rng = np.random.default_rng(0)  # Made-up data: put your own float arrays here.
    x, y = rng.uniform(0.1, 1, {shape}), {y}
    {self.names}{"," * (len(spec.symbols) == 1)} = rng.uniform(0.1, 0.3, {len(spec.symbols)})
    {self.names}, costs = descend({self.arguments}, alpha=0.01, steps=1000)
    print(f"{values} cost = {{costs[-1]:.6g}}")
'''
