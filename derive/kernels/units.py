"""Takes the data's units out of the parameters of a model with arrays."""

from typing import TYPE_CHECKING

import numpy as np

from derive.kernels.layers import centres, layers
from numeric.data import Array
from numeric.scaled import Scaling

if TYPE_CHECKING:
    from derive.kernels.batched import Batched


def spread(table: Array, centred: bool = True) -> Array:
    """Of each column: the root mean square about its mean, or about 0. A constant has its size, or 1."""
    varies = centred & (np.ptp(table, axis=0) > 0)
    distances = (table - np.where(varies, table.mean(axis=0), 0)).T
    sizes = np.sqrt(np.vecdot(distances, distances) / len(table))
    return np.where((sizes > 0) & (sizes < np.inf), sizes, 1)


def scaling(objective: "Batched", penalty_curvature: Array | None = None) -> Scaling:
    """Weights that multiply the data are divided by its spread, and their bias makes up for its mean.

    With a `penalty_curvature` for each entry, those that it holds more firmly than the data move less.
    """
    from scipy import sparse

    spec, layout, p = objective.spec, objective.layout, objective.layout.size
    sizes, shifts = np.ones(p), sparse.csr_array((p, p))
    for name in centres(spec):
        sizes[layout.places[name]] = 1 / spread(objective.columns[0])
    for name in spec.outside:  # Most are the size of the noise, in the units of y.
        sizes[layout.places[name]] = 1 / spread(objective.data.y).max()
    for layer in layers(spec):
        weights, bias = layer.positions(layout)
        if layer.features:
            table = objective.values(layer.features, np.zeros(p))
            is_free = penalty_curvature is None or not objective.penalised[bias].any()
            centred = bool(layer.bias) and is_free
            sizes[weights] = spread(table, centred)
            if centred:
                means = np.tile(np.nan_to_num(table.mean(axis=0), posinf=0, neginf=0), len(bias))
                shifts += sparse.csr_array((means, (bias.repeat(weights.shape[1]), weights.ravel())), (p, p))
        if layer.is_last and spec.target == "real" and not objective.one_index:
            # The layers before it work with numbers near 1, so this one has all of y's units.
            sizes[np.r_[weights.ravel(), bias]] /= spread(objective.data.y).max()
    if penalty_curvature is not None:
        sizes = np.hypot(sizes, penalty_curvature**0.5)
    identity = sparse.eye_array(p)
    matrix = (identity - shifts) @ sparse.diags_array(1 / sizes)
    return Scaling(matrix.tocsr(), (sparse.diags_array(sizes) @ (identity + shifts)).tocsr())
