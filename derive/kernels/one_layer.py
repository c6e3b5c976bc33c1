"""The whole Hessian of a loss that sees the parameters through one layer, z = Wx + b.

With D for the Hessian in z of one example's loss, the entry for Wₖₐ and Wₗ꜀ is the mean of Dₖₗ xₐ x꜀.
That is one pass over the data, where products with the Hessian would take one for each entry of θ.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from derive.calculus.linear_layer import linear_layer
from derive.calculus.textbook import textbook
from derive.formula.spec import Spec, per_problem
from derive.kernels.layers import Layer, layers, terms_of
from numeric.data import Array
from numeric.layout import Layout
from numeric.products import over_examples


@per_problem
def only_layer(spec: Spec) -> Layer | None:
    """
    >>> from derive.formula.spec import specify
    >>> only_layer(specify("softmax(W @ x + b)")).weights, only_layer(specify("softmax(W @ x + 2*b)"))
    ('W', None)
    """
    z = linear_layer(spec)
    if z is None or len(layers(spec)) != 1:
        return None
    (layer,) = layers(spec)
    own = {layer.weights, layer.bias} - {None}
    terms = terms_of(textbook(spec).definitions[z])
    products = [term for term in terms if term.op == "matmul" and layer.features in term.args]
    biases = [term for term in terms if term.op == "name" and term.text == layer.bias]
    is_all_of_z = len(products) == 1 and len(terms) == len(own) == 1 + len(biases)
    return layer if is_all_of_z and own == set(spec.parameters) else None


def places(layer: Layer, layout: Layout) -> NDArray[np.intp]:
    """Where in θ each weight is: a row for each output, and a column for each feature and for the bias."""
    weights, bias = layer.positions(layout)
    return np.column_stack([weights, bias] if layer.bias else [weights])


def _pairs(table: Array) -> Array:
    """The product of each column with itself and with each later one."""
    n = table.shape[1]
    products = np.empty((len(table), n * (n + 1) // 2), order="F")
    ends = np.cumsum(np.arange(n, 0, -1))
    for a, end in enumerate(ends):
        np.multiply(table[:, a : a + 1], table[:, a:], out=products[:, end - n + a : end])
    return products


def _in_triangle(n: int) -> NDArray[np.intp]:
    """For each entry of a symmetric matrix, its place among those of the upper triangle."""
    places = np.zeros((n, n), np.intp)
    places[np.triu_indices(n)] = np.arange(n * (n + 1) // 2)
    return np.maximum(places, places.T)


def summed_products(features: Array, curvatures: Sequence[Array]) -> Array:
    """Σ Dₖₗ xₐ x꜀ for k ≤ l and a ≤ c. Row k of each example's D is a row of `curvatures[k]`."""
    m, n = features.shape
    weights = np.vstack([curvature.reshape(m, -1).T[k:] for k, curvature in enumerate(curvatures)]).T
    if n < 2 * weights.shape[1]:
        return over_examples(weights, _pairs(features))
    # With many features and few outputs, it is less work to weigh the features.
    return np.array([over_examples(features * w[:, None], features)[np.triu_indices(n)] for w in weights.T])


def unfolded(products: Array, at: NDArray[np.intp]) -> Array:
    """The matrix that `summed_products` is a quarter of. `at` has the `places`."""
    output, feature = np.unravel_index(np.argsort(at, axis=None), at.shape)
    outputs, features = map(_in_triangle, at.shape)
    return products[outputs[np.ix_(output, output)], features[np.ix_(feature, feature)]]
