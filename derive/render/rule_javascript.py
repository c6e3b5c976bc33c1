"""An update rule as JavaScript, for any number of parameters. A scalar is a vector of equal entries."""

from collections.abc import Mapping

import sympy as sp

from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.symbolic import combine
from derive.formula.tree import Node
from derive.formula.update_shapes import MATRIX, rank
from derive.formula.updates import ALPHA, GRADIENT, HESSIAN, IDENTITY, STEP, THETA, Rule
from derive.render.javascript import printed


def _verbatim(code: str) -> sp.Symbol:
    return sp.Symbol(code, real=True)


class _Lines:
    """Each vector gets a line. Entry i of one, or entry i, j of a matrix, is a formula in SymPy."""

    def __init__(self, numbers: Mapping[Node, str], vectors: Mapping[Node, str]) -> None:
        self.numbers, self.vectors = numbers, dict(vectors)
        self.code: list[str] = []

    def _define(self, code: str) -> str:
        name = f"t{len(self.code)}"
        self.code.append(f"const {name} = {code}; ")
        return name

    def vector(self, node: Node) -> str:
        return self._define(f"theta.map((_, i) => {printed(self._entry(node))})")

    def _matrix(self, node: Node) -> str:
        return self._define(f"theta.map((_, i) => theta.map((_, j) => {printed(self._entry(node))}))")

    def _whole(self, node: Node) -> str | None:
        """For what mixes the entries, and so must be worked out beforehand."""
        if is_call(node, "solve"):
            matrix, vector = node.args
            return self._define(f"special.solve({self._matrix(matrix)}, {self.vector(vector)})") + "[i]"
        if is_call(node, "sum"):
            return self._define(f"special.sum({self.vector(node.args[0])})")
        if is_call(node, "norm"):
            return self._define(f"Math.hypot(...{self.vector(node.args[0])})")
        if node.op != "matmul":
            return None
        u, v = sorted(node.args, key=lambda arg: rank(arg, ()) == MATRIX)  # A matrix is symmetric.
        if rank(v, ()) == MATRIX:
            return self._define(f"{self._matrix(v)}.map((row) => special.dot(row, {self.vector(u)}))") + "[i]"
        return self._define(f"special.dot({self.vector(u)}, {self.vector(v)})")

    def _entry(self, node: Node) -> sp.Expr:
        if node in self.vectors:
            return _verbatim(f"{self.vectors[node]}[i]")
        code = self.numbers.get(node) or self._whole(node)
        return _verbatim(code) if code else combine(node, [self._entry(arg) for arg in node.args])


def rule_javascript(rule: Rule, sliding: Mapping[str, int]) -> str:
    """The expression `(special) => (alpha, t, g, H, [theta, ...state], values) => ({next, lines})`.

    `next` has θ and the state again, and `lines` the value of each line. `sliding` gives some of the rule's
    names a place in `values`. The others keep their numbers.
    """
    numbers = {tree.name(name): f"({value!r})" for name, value in rule.numbers().items()}
    numbers |= {tree.name(name): f"values[{place}]" for name, place in sliding.items()}
    numbers |= {ALPHA: "alpha", STEP: "t", HESSIAN: "H[i][j]", IDENTITY: "Number(i === j)"}
    state = {name: f"state[{k}]" for k, name in enumerate(rule.state)}
    lines = _Lines(numbers, {GRADIENT: "g", THETA: "theta", **state})
    program, after = rule.step()
    for name, formula in program.definitions.items():
        lines.vectors[name] = lines.vector(formula)
    following = ", ".join(lines.vectors[after[name]] for name in (THETA, *rule.state))
    each = ", ".join(lines.vectors[name] for name in program.definitions)
    body = f"{''.join(lines.code)}return {{next: [{following}], lines: [{each}]}};"
    return f"(special) => (alpha, t, g, H, [theta, ...state], values) => {{ {body} }}"
