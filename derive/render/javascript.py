"""A problem's model, cost, derivatives and update rule as JavaScript, printed from the derived programs."""

from collections.abc import Collection, Sequence
from typing import Any

import sympy as sp
from sympy.printing.jscode import JavascriptCodePrinter

from derive.calculus.derivation import model_slopes
from derive.calculus.naming import structure
from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.functions import entry_for
from derive.formula.spec import Spec
from derive.formula.special import Stable
from derive.formula.symbolic import combine, symbol
from derive.formula.tree import Node
from derive.formula.update_shapes import MATRIX, rank
from derive.formula.updates import ALPHA, GRADIENT, HESSIAN, IDENTITY, STEP, THETA, Rule
from derive.kernels.in_parameters import InParameters, loss_and_penalty
from derive.kernels.lowering import Lowering
from derive.kernels.routine import Routine

_FUNCTIONS = {"log1p": "Math.log1p", "expm1": "Math.expm1"}
"""The stable rewrites bring these in, and SymPy's printer does not know them."""
_PAIR, _TRIANGLE = (0, 1), ((0, 0), (0, 1), (1, 1))
"""The entries of a vector, and of a symmetric matrix, for two parameters."""


class _Printer(JavascriptCodePrinter):
    def _print_Select(self, e: sp.Expr) -> str:
        return "({} > 0 ? {} : {})".format(*map(self._print, e.args))

    def _print(self, e: Any, **options: Any) -> str:
        if isinstance(e, Stable):
            return e.javascript.format(self._print(e.args[0]))
        function = entry_for(e) if isinstance(e, sp.Function) else None
        if function and function.javascript:
            return f"{function.javascript}({', '.join(map(self._print, e.args))})"
        return super()._print(e, **options)


def _function(inputs: Sequence[sp.Symbol], routine: Routine) -> str:
    """An arrow function that returns an array."""
    code, shared = (
        _Printer({"user_functions": _FUNCTIONS | {"solve": "special.solve"}}).doprint,
        routine.pruned().shared(inputs),
    )
    lines = "".join(f"const {name} = {code(value)}; " for name, value in shared.steps.items())
    arguments = ", ".join(f"a{k}" for k in range(len(inputs)))
    return f"({arguments}) => {{ {lines}return [{', '.join(map(code, shared.results))}]; }}"


def _orders(part: InParameters, inputs: Sequence[sp.Symbol]) -> str:
    functions = (_function(inputs, routine) for routine in (part.value(), part.gradient(), part.hessian()))
    return f"[{', '.join(functions)}]"


def _entry(node: Node, at: tuple[int, ...], numbers: Collection[Node]) -> sp.Expr:
    """Of a formula of a rule. Any name but the `numbers` has two entries, which are equal for a scalar."""
    if node == IDENTITY:
        return sp.Integer(at[0] == at[1])
    if node.op == "name" and node not in numbers:
        return symbol(tree.name(f"{node.text}{sorted(at) if node == HESSIAN else [at[0]]}"))

    def vector(u: Node) -> sp.Matrix:
        return sp.Matrix([_entry(u, (k,), numbers) for k in _PAIR])

    if is_call(node, "solve"):
        matrix = (_entry(node.args[0], place, numbers) for place in _TRIANGLE)
        return sp.Function("solve", real=True)(*matrix, *vector(node.args[1]), at[0])
    if is_call(node, "sum"):
        return sp.Add(*vector(node.args[0]))
    if is_call(node, "norm"):
        return sp.sqrt(sp.Add(*(entry**2 for entry in vector(node.args[0]))))
    if node.op == "matmul":
        u, v = sorted(node.args, key=lambda arg: rank(arg, ()) == MATRIX)  # A matrix is symmetric.
        row = [_entry(v, (k, at[0]), numbers) for k in _PAIR]
        return vector(u).dot(row)
    return combine(node, [_entry(arg, at, numbers) for arg in node.args])


def rule_javascript(rule: Rule) -> str:
    """The expression `(special) => step`, for two parameters.

    `step` takes α, t, g, the upper triangle of H if the rule uses it, θ and the state. It returns the next θ
    and state, and then the value of each line. Each of these is two numbers.
    """
    program, after = rule.step()
    values = {tree.name(name): Node("number", text=str(value)) for name, value in rule.numbers().items()}
    fixed = {name: value for name, value in values.items() if name != ALPHA}
    program, numbers = program.map(lambda formula: formula.substitute(fixed)), (ALPHA, STEP, tree.name("pi"))

    def pairs(*nodes: Node) -> list[sp.Expr]:
        return [_entry(node, (k,), numbers) for node in nodes for k in _PAIR]

    hessian = [_entry(HESSIAN, place, numbers) for place in _TRIANGLE] if rule.uses(HESSIAN) else []
    inputs = [symbol(ALPHA), symbol(STEP), *pairs(GRADIENT), *hessian, *pairs(THETA, *rule.state)]
    steps = dict(zip(pairs(*program.definitions), pairs(*program.definitions.values()), strict=True))
    results = pairs(*(after[name] for name in (THETA, *rule.state)), *program.definitions)
    return f"(special) => {_function(inputs, Routine(steps, results))}"


def javascript(spec: Spec) -> str:
    """The expression `(special) => ({model, loss, penalty})`; `special` holds the functions that Math lacks.

    Each function takes the parameters first. Then `model` takes the inputs, `loss` the inputs and y,
    and `penalty` m. The last two are lists of three: the value, the gradient, and the Hessian's
    upper triangle by rows.
    """
    prediction = InParameters(spec, model_slopes(spec), structure(spec).indices, Lowering(spec)).value()
    model = _function([*spec.symbols, *spec.columns[:-1]], prediction)
    of_loss, of_penalty = loss_and_penalty(spec)
    loss, penalty = (
        _orders(of_loss, [*spec.symbols, *spec.columns]),
        _orders(of_penalty, [*spec.symbols, spec.m]),
    )
    return f"(special) => ({{model: {model}, loss: {loss}, penalty: {penalty}}})"
