"""The layers of a model with arrays, read from its program: what multiplies what, and what is added."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from derive.calculus.textbook import textbook
from derive.formula import tree
from derive.formula.arrays import shape, varies
from derive.formula.spec import Spec, per_problem
from derive.formula.tree import Node
from numeric.layout import Layout


class Layer(NamedTuple):
    """weights @ operand + bias, in either order."""

    weights: str
    axis: int
    """The axis of the weights that the product sums over."""
    features: Node | None
    """The operand, if it is a vector that comes from the data alone."""
    bias: str | None
    is_last: bool
    """Whether the prediction is this layer, and so has its units."""

    def positions(self, layout: Layout) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """In θ: the weights, with a row for each output and a column for each feature; and the biases."""
        weights = np.atleast_2d(np.moveaxis(layout.positions[self.weights], self.axis, -1))
        return weights, layout.positions[self.bias].ravel() if self.bias else np.arange(0)


def terms_of(node: Node) -> list[Node]:
    return [term for arg in node.args for term in terms_of(arg)] if node.op == "add" else [node]


def _sums(node: Node) -> Iterator[list[Node]]:
    """The terms of each sum in a formula. What is no sum is its own only term."""
    terms = terms_of(node)
    yield terms
    for term in terms:
        for arg in term.args:
            yield from _sums(arg)


@per_problem
def layers(spec: Spec) -> list[Layer]:
    """One for each parameter that is an operand of a product, where it is first used.

    >>> from derive.formula.spec import specify
    >>> [(one.weights, one.axis, one.bias) for one in layers(specify("v @ tanh(W @ x + b)"))]
    [('W', 1, 'b'), ('v', 0, None)]
    """
    program, parameters = textbook(spec), set(map(spec.leaf, spec.parameters))
    degrees = program.degrees(spec.parameters)
    found: dict[str, Layer] = {}

    def is_features(node: Node) -> bool:
        moves = any(leaf in parameters or degrees.get(leaf) for leaf in node.leaves())
        return len(shape(node)) == 1 and varies(node) and not moves

    for name, formula in program.needed_for(spec.model.output).definitions.items():
        for terms in _sums(formula):
            for product in (term for term in terms if term.op == "matmul"):
                biases = (term.text for term in terms if term in parameters and term.axes == shape(product))
                bias, is_last = next(biases, None), name == spec.model.output and terms == terms_of(formula)
                left, right = product.args
                for weights, operand, axis in ((left, right, len(shape(left)) - 1), (right, left, 0)):
                    if weights.op == "transpose":
                        weights, axis = weights.args[0], len(shape(weights)) - 1 - axis
                    if weights in parameters:
                        features = operand if is_features(operand) else None
                        found.setdefault(weights.text, Layer(weights.text, axis, features, bias, is_last))
    # A bias that is also some layer's weights cannot make up for anything freely.
    return [one._replace(bias=None) if one.bias in found else one for one in found.values()]


@per_problem
def centres(spec: Spec) -> list[str]:
    """The parameters that are compared with x, as c is in norm(x - c)."""
    x = spec.x
    sums = [terms for formula in spec.model.definitions.values() for terms in _sums(formula)]

    def is_centre(c: Node) -> bool:
        pairs = ({x, tree.neg(c)}, {c, tree.neg(x)})
        return bool(c.axes) and c.axes == x.axes and any(set(terms) in pairs for terms in sums)

    return [name for name in spec.parameters if is_centre(spec.leaf(name))]
