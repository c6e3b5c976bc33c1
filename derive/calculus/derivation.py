"""A problem's derivatives: as chains of checked steps for the board, and as programs to run."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import sympy as sp

from derive.calculus.array_backward import ArrayBackward
from derive.calculus.differentiation import Backward, Chain
from derive.calculus.naming import structure
from derive.calculus.textbook import textbook
from derive.calculus.tidy import factors, product, prune, tidy
from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.program import Program
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import YHAT, Node

_SHORT = 16
"""A linear model of up to this many symbols is written into the cost, not named."""
_MOST_LISTED = 6


def cost_formula(spec: Spec, loss: Node) -> Node:
    """A fixed divisor of the loss goes in front, as in 1/(2m)."""
    coefficient = Fraction(1)
    if loss.op == "div" and not any(factors(loss.args[1])[1:]):
        coefficient, loss = 1 / factors(loss.args[1])[0], loss.args[0]
    average = product(coefficient, [tree.total(loss)], [tree.name(spec.count)])
    if not spec.penalty:
        return average
    return tree.add(average, *(spec.penalty.args if spec.penalty.op == "add" else [spec.penalty]))


def _fits_on_one_line(spec: Spec) -> bool:
    """As the straight line does, under a loss with no function in it."""
    if len(spec.model.definitions) > 1 or spec.model.size(YHAT) > _SHORT or spec.model.output.axes:
        return False
    parts = list(spec.loss.walk())
    plain = parts.count(YHAT) == 1 and not any(part.op == "call" for part in parts)
    return plain and spec.model.degree(YHAT, spec.parameters) == 1


def _in_parameters(spec: Spec, program: Program) -> Backward:
    engine = ArrayBackward if spec.arrays else Backward
    return engine(spec, program, [spec.leaf(name) for name in spec.parameters])


@per_problem
def parameter_slopes(spec: Spec) -> Backward:
    """The loss on one example, differentiated in each parameter, whether a scalar or an array."""
    return _in_parameters(spec, textbook(spec))


@dataclass(frozen=True)
class Derivation:
    """The gradient as a teacher writes it."""

    spec: Spec
    program: Program
    """The named quantities on one example, ending with the loss. Empty if the cost fits on one line."""
    label: Node
    """J(w, b)"""
    cost: Node

    @property
    def definitions(self) -> dict[Node, Node]:
        return dict(self.program.definitions)

    @cached_property
    def engine(self) -> Backward:
        if self.program.definitions:
            return parameter_slopes(self.spec)
        return _in_parameters(self.spec, self.program)

    @cached_property
    def backward(self) -> tuple[Chain, ...]:
        """∂L/∂ŷ, then ∂L by each earlier named quantity. The gradient reuses them."""
        return tuple(chain for name, chain in self.engine.chains.items() if name in self.program.definitions)

    @cached_property
    def gradient(self) -> dict[str, Chain]:
        cost = tree.name(self.label.text)
        return {
            v.text: self.engine.chain(tree.partial(cost, v), tree.partial(self.cost, v))
            for v in self.engine.variables
        }

    @cached_property
    def known(self) -> Program:
        """Every name that a line may use."""
        if self.spec.arrays:
            return parameter_slopes(self.spec).derivative
        return (self.program if self.program.definitions else self.spec.model).then(self.engine.named)

    def spelled_out(self, node: Node) -> Node:
        """With no named quantities, and values for the constants."""
        return self.spec.written_out(node, self.known)

    def example_gradient(self, name: str) -> Node:
        return self.spelled_out(self.example_term(name))

    def example_term(self, name: str) -> Node:
        """The loss's derivative on one example: the term inside (1/m) Σ."""
        if self.spec.arrays:
            return parameter_slopes(self.spec).slope(self.spec.leaf(name))
        result = self.gradient[name].result
        terms = result.args if result.op == "add" else [result]
        summed = [term for term in terms if tree.has_total(term)]
        if not summed:
            return tree.ZERO
        coefficient, above, _ = factors(summed[0])
        return tidy(tree.mul(tree.number(coefficient), above[0].args[0]))

    @property
    def kinks(self) -> list[str]:
        """Which subgradient is used, for each function with a kink that the steps went through."""
        chains = (*self.backward, *self.gradient.values())
        chains = (*chains, *self.engine.entry_chains.values())
        if not any(rule == "cases" for chain in chains for rule, _ in chain.lines):
            return []
        calls = (n for f in (self.cost, *self.definitions.values()) for n in f.walk() if n.op == "call")
        moving = (c for c in calls if c.text in FUNCTIONS and self.program.degree(c, self.spec.parameters))
        return list(dict.fromkeys(filter(None, (FUNCTIONS[call.text].kink for call in moving))))


class _OfFunction(Derivation):
    """A plain function has no Σ. If it names its parts, it is itself the program's output."""

    @cached_property
    def engine(self) -> Backward:
        return _in_parameters(self.spec, self.program)

    @cached_property
    def gradient(self) -> dict[str, Chain]:
        if not self.program.definitions:
            return super().gradient
        for v in self.engine.variables:
            self.engine.slope(v)
        return {v.text: self.engine.chains[v] for v in self.engine.variables}

    def example_term(self, name: str) -> Node:
        return self.gradient[name].result


@per_problem
def derivation(spec: Spec) -> Derivation:
    """
    >>> from derive.formula.printing import formula_text
    >>> from derive.formula.spec import specify
    >>> formula_text(derivation(specify("sigmoid(w*x + b)", "cross-entropy")).example_term("w"))
    '(yhat - y)*x'
    """
    label = tree.name(spec.cost_name)
    if len(spec.parameters) <= _MOST_LISTED:
        label = tree.call(spec.cost_name, *map(spec.leaf, spec.parameters))
    if spec.is_plain:
        program = spec.model.renamed({YHAT: tree.data(spec.cost_name)})
        *named, cost = program.definitions.values()
        return _OfFunction(spec, program if named else Program({}), label, cost)
    if _fits_on_one_line(spec):
        program, loss = Program({}), prune(spec.model.written_out(spec.loss))
    else:
        program = textbook(spec)
        loss = program.output
    return Derivation(spec, program, label, cost_formula(spec, loss))


@per_problem
def loss_slopes(spec: Spec) -> Backward:
    """The loss on one example, differentiated in each index. Its `second` gives the Hessian in them."""
    found = structure(spec)
    return Backward(spec, found.body, [index.name for index in found.indices], "code")


@per_problem
def model_slopes(spec: Spec) -> Backward:
    """The prediction, differentiated in each index."""
    found = structure(spec)
    program = found.body.needed_for(YHAT).then({tree.data("yhat'"): YHAT})
    return Backward(spec, program, [index.name for index in found.indices], "code")


@per_problem
def penalty_slopes(spec: Spec) -> Backward:
    """The penalty, differentiated in each parameter."""
    program = Program({tree.data("P'"): spec.penalty or tree.ZERO})
    return _in_parameters(spec, program)


def _matrix(products: list[sp.Expr], direction: list[Node]) -> sp.Matrix:
    """H, from the entries of Hd: its columns are those for a step of 1 along each axis."""
    still = dict.fromkeys(map(symbol, direction), sp.S.Zero)
    return sp.Matrix(
        len(products), len(products), lambda j, k: products[j].xreplace(still | {symbol(direction[k]): 1})
    )


@per_problem
def loss_hessian(spec: Spec) -> sp.Matrix:
    """The second derivatives of the loss in the indices, written out in SymPy."""
    first = loss_slopes(spec)
    products = [structure(spec).meaning(first.second.derivative, name) for name in first.second.outputs]
    return _matrix(products, first.direction)


@per_problem
def penalty_hessian(spec: Spec) -> sp.Matrix:
    """The second derivatives of the penalty in SymPy, with the constants by name."""
    first = penalty_slopes(spec)
    products = [to_sympy(first.second.derivative.written_out(name)) for name in first.second.outputs]
    return _matrix(products, first.direction)
