"""The functions of a script that run an update rule: one step, and the loop around it."""

import inspect
import keyword
import re

import sympy as sp

from derive.formula.symbolic import symbol
from derive.formula.tree import Node
from derive.formula.update_shapes import vector_names
from derive.formula.updates import ALPHA, GRADIENT, HESSIAN, STEP, THETA, Rule
from derive.kernels.stepping import SOLVE, on_vectors, require_runnable
from derive.render.python import PythonPrinter, function
from numeric.linear import solve

PACKING = """def flat(arrays):
    return np.concatenate([np.ravel(array) for array in arrays], dtype=float)


def shaped(theta, like):
    parts = np.split(theta, np.cumsum([np.size(array) for array in like])[:-1])
    return [part.reshape(np.shape(array)) for part, array in zip(parts, like)]"""


class _RulePrinter(PythonPrinter):
    def _print_Symbol(self, s: sp.Symbol) -> str:
        clashes = keyword.iskeyword(s.name) or re.fullmatch("np|scipy|len|solve|.*_", s.name)
        return f"{s.name}_" if clashes and s != SOLVE else s.name


class RuleScript:
    """θ is one vector here. `descend` takes the parameters apart for the cost and its derivatives."""

    def __init__(self, rule: Rule, data: str, names: list[str], has_arrays: bool) -> None:
        """`data` starts each list of arguments, and `names` are the parameters'."""
        require_runnable(rule)
        self.rule, self.data, self.names, self.has_arrays = rule, data, names, has_arrays
        self.print = _RulePrinter([name.text for name in (THETA, *rule.state, GRADIENT)]).doprint
        self.given = [name for name in (HESSIAN, STEP) if rule.uses(name)]
        if ALPHA in rule.hyper:
            self.given.append(ALPHA)

    def _listed(self, *names: Node) -> str:
        return ", ".join(self.print(symbol(name)) for name in names)

    def _update(self) -> str:
        rule, numbers = self.rule, self.rule.numbers()
        defaults = (f", {self._listed(name)}={numbers[name.text]}" for name in rule.hyper if name != ALPHA)
        head = f"update({self._listed(THETA, *rule.state, GRADIENT, *self.given)}{''.join(defaults)})"
        lines = (f"{self._listed(name)} = {self.print(on_vectors(formula))}" for name, formula in rule.lines)
        return function(head, *lines, f"return {self._listed(THETA, *rule.state)}")

    def _derivatives(self, at: str) -> list[str]:
        gradient = f"gradient({at})"
        if self.has_arrays:
            lines = [f"g = flat({gradient if self.names[1:] else f'[{gradient}]'})"]
            product = f"flat(hessian_times({at}, *shaped(d, start)))"
            hessian = f"np.array([{product} for d in np.eye(len(theta))])"
        else:
            lines, hessian = [f"g = np.ravel({gradient})"], f"hessian({at})"
        if self.rule.uses(HESSIAN):
            lines.append(f"H = {hessian}")
        return lines

    def _descend(self) -> str:
        rule, names = self.rule, ", ".join(self.names)
        if self.has_arrays:
            lines, parameters = [f"start = [{names}]", "theta = flat(start)"], "*shaped(theta, start)"
        else:
            lines, parameters = [f"theta = np.array([{names}], float)"], "*theta"
        at, carried = self.data + parameters, "theta"
        if rule.state:
            vectors, carried = vector_names(rule.lines), "theta, *state"
            zeros = ("np.zeros_like(theta)" if name in vectors else "np.float64(0)" for name in rule.state)
            lines.append(f"state = [{', '.join(zeros)}]  # {self._listed(*rule.state)}")
        step = f"{carried} = update({carried}, {self._listed(GRADIENT, *self.given)})"
        return function(
            f"descend({self.data}{names}, {'alpha, ' if ALPHA in rule.hyper else ''}steps)",
            *lines,
            f"costs = [cost({at})]",
            "for t in np.arange(1.0, steps + 1):" if rule.uses(STEP) else "for _ in range(steps):",
            *(f"    {line}" for line in (*self._derivatives(at), step, f"costs.append(cost({at}))")),
            f"return {parameters}, costs",
        )

    def functions(self) -> str:
        found = [self._update(), self._descend()]
        if "solve(" in found[0]:
            found.insert(0, re.sub("(:| ->) Array", "", inspect.getsource(solve)).strip())
        if self.has_arrays:
            found.insert(0, PACKING)
        return "\n\n\n".join(found)
