"""A loss that is quadratic in x and y sees only their means and covariances, which a few rows can have."""

import numpy as np

from derive.kernels.batched import Batched
from derive.kernels.summed import quietly
from numeric.blocks import slices
from numeric.collapse import stack, triangular
from numeric.data import Data

_MOST_COLUMNS = 1000
"""The work grows with their square."""
_FEW_ROWS = 256
"""So few take no longer to read than a handful."""


@quietly
def condensed(objective: Batched) -> Batched:
    """The same quadratic cost on about two made-up rows for each column. Any other cost stays as it is."""
    spec, data = objective.spec, objective.data
    columns = [*data.inputs, *objective.columns[-1].reshape(data.m, -1).T]
    pays = len(columns) <= _MOST_COLUMNS and data.m > _FEW_ROWS + 4 * len(columns)
    if not (objective.quadratic and pays):
        return objective
    if spec.model.map(spec.valued).degree(spec.valued(spec.loss), (*spec.inputs, "y")) > 2:
        return objective
    means = np.array([np.clip(c.mean(), c.min(), c.max()) for c in columns])  # A constant's is exact.
    factors = []
    for rows in slices(data.m, len(columns)):
        block = stack([column[rows] for column in columns], rows.stop - rows.start)
        factors.append(triangular(block.T - means))
    spread = triangular(np.concatenate(factors)) / data.m**0.5  # Its rows have the covariances as products.
    if not np.isfinite(spread).all():
        return objective
    table = means + np.concatenate([spread, -spread]) * len(spread) ** 0.5
    inputs, y = np.split(table, [len(data.inputs)], axis=1)
    few = Batched(spec, Data(tuple(inputs.T), y.reshape(len(y), *data.y.shape[1:])))
    few.m = objective.m  # A penalty still sees the full m.
    return few
