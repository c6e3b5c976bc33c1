"""The cost for all the examples at once, and the problem in arrays that a problem in scalars amounts to."""

from dataclasses import replace
from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

import sympy as sp

from derive.calculus.algebra import is_zero
from derive.calculus.derivation import cost_formula, derivation
from derive.calculus.differentiation import Chain
from derive.calculus.naming import structure
from derive.calculus.small_sizes import Stacks
from derive.calculus.stacking import all_at_once
from derive.calculus.tidy import factors, product, prune, tidy
from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.inference import Typed
from derive.formula.names import fresh, spelled
from derive.formula.sizes import Arrays
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy, to_sympy
from derive.formula.tree import Node


def _with_norms(node: Node) -> Node:
    """sum(u²) is ‖u‖², and the sum of a matrix's row sums is that of its entries."""
    node = node.map(_with_norms)
    if is_call(node, "sum") and node.args[0].op == "matmul" and node.args[0].args[1].op == "ones":
        node = tree.call("sum", node.args[0].args[0])
    if is_call(node, "sum") and node.args[0].op == "pow" and node.args[0].args[1] == tree.TWO:
        return tree.power(tree.call("norm", node.args[0].args[0]), tree.TWO)
    return node


def stacked_cost(spec: Spec) -> Chain:
    """
    >>> from derive.formula.spec import specify
    >>> from derive.render.text import Text
    >>> spec = specify("theta^T x")
    >>> Text(spec)(stacked_cost(spec).result)
    '(1/(2m)) ‖Xθ − y‖²'
    """
    steps = derivation(spec)
    cost = steps.cost
    if steps.definitions:
        loss = steps.definitions[steps.program.output]
        if is_call(loss, "sum"):  # Its numbers go in front.
            coefficient, above, below = factors(loss.args[0])
            loss = tree.mul(tree.number(coefficient), tree.call("sum", product(Fraction(1), above, below)))
        cost = tidy(cost_formula(spec, loss))
    return Chain(
        tree.name(spec.cost_name), cost, [("stacked", _with_norms(all_at_once(spec, cost)))], Stacks(spec)
    )


class Obstacle(Enum):
    """Why a problem in scalars is none in θᵀx."""

    NOT_ONE_INDEX = auto()
    PENALTY = auto()


class InArrays(NamedTuple):
    spec: Spec
    theta: Node
    features: list[Node]
    """The entries of x, in the order of the parameters."""
    offset: dict[Node, Node]
    """The name for the term with no parameter, if there is one, with its formula."""
    shares: dict[Node, list[Node]]
    """The name for the parameters' shares in the penalty, if they differ, with its entries."""


def _ridge(spec: Spec, theta: Node) -> tuple[Node | None, dict[Node, list[Node]]] | None:
    """The penalty in θ, if it is a sum of multiples of the parameters' squares."""
    if not spec.penalty:
        return None, {}
    penalty = to_sympy(spec.penalty)
    multiples = [sp.factor(penalty.diff(p, 2) / 2) for p in spec.symbols]
    squares = sp.Add(*(multiple * p**2 for multiple, p in zip(multiples, spec.symbols, strict=True)))
    if sp.Tuple(*multiples).has(*spec.symbols) or not is_zero(penalty - squares):
        return None
    common = next((multiple for multiple in multiples if multiple != 0), sp.S.One)
    factor = from_sympy(common, spec.order)
    if set(multiples) == {common}:
        return prune(tree.mul(factor, tree.power(tree.call("norm", theta), tree.TWO))), {}
    shares = tree.name(spec.fresh("u s q"), theta.axes)
    entries = [from_sympy(multiple / common, spec.order) for multiple in multiples]
    return prune(tree.mul(factor, tree.matmul(shares, tree.power(theta, tree.TWO)))), {shares: entries}


def in_arrays(spec: Spec) -> InArrays | Obstacle:
    """With θᵀx for the one part of the model that is linear in the parameters.

    >>> from derive.formula.printing import program_text
    >>> from derive.formula.spec import specify
    >>> program_text(in_arrays(specify("sigmoid(w*x + b)")).spec.model)
    'z = theta @ x; yhat = sigmoid(z)'
    """
    found = structure(spec)
    if len(found.indices) != 1 or found.indices[0].name not in found.program.definitions:
        return Obstacle.NOT_ONE_INDEX
    (index,), axis = found.indices, fresh("n d p", (*spec.order, spec.count))
    theta = tree.name(fresh("theta beta phi", list(map(spelled, spec.order))), (axis,))
    ridge = _ridge(spec, theta)
    if ridge is None:
        return Obstacle.PENALTY
    (penalty, shares), x = ridge, tree.data("x", (axis,))
    offset = (
        {tree.data(spec.fresh("c o k")): from_sympy(index.offset, spec.order)} if index.offset != 0 else {}
    )
    program = found.program.then({index.name: tree.add(tree.matmul(theta, x), *offset)})
    loss = program.definitions[program.output]
    model = program.without([program.output])
    leaves = {leaf.text: leaf for leaf in (theta, x)}
    typed = Typed(model, {"loss": loss}, {}, [theta.text], x.text, (axis, spec.fresh("K C Q")))
    same = replace(
        spec,
        model=model,
        loss=loss,
        penalty=penalty,
        parameters=(theta.text,),
        inputs=tuple(dict.fromkeys((x.text, *spec.inputs))),
        unvalued=(
            *spec.unvalued,
            *spec.parameters,
        ),  # No formula holds these now, but their letters stay taken.
        arrays=Arrays(typed, {}, leaves, {}),
    )
    features = [from_sympy(index.features.get(p, sp.S.Zero), spec.order) for p in spec.symbols]
    return InArrays(same, theta, features, offset, shares)
