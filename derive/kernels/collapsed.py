"""A squared loss on a model that is linear in its parameters: no step depends on m."""

from copy import copy

import numpy as np

from derive.kernels.compiled import Compiled
from derive.kernels.summed import Summed, quietly
from numeric.blocks import slices
from numeric.collapse import collapse
from numeric.data import Array, Data
from numeric.objective import Local


class Collapsed(Summed):
    """The mean loss is |R(θ − anchor) − aims|² + rest, where R has only a few rows."""

    @quietly
    def __init__(self, code: Compiled, data: Data) -> None:
        super().__init__(code, data)
        assert code.square
        rows = collapse(lambda block: code.square_columns(*self.columns(block))[:-1], data.m)
        rows = rows * code.square_factor
        self.rows = self.feature_rows = np.zeros((len(rows), len(self.names)))
        self.rows[:, code.selectors[0]] = rows[:, :-1]
        self.aims = rows[:, -1]
        self.sizes = np.abs(self.rows).max(axis=0)
        """How large each parameter's feature is."""
        self.anchor = np.zeros(len(self.names))
        if code.square.rest.is_number:
            self.rest = code.square_columns(*self.columns(slice(0)))[-1]
        else:
            self.rest = sum(code.square_columns(*self.columns(b))[-1].sum() for b in slices(data.m)) / data.m

    def anchored(self, minimum: Array, cost: float) -> "Collapsed":
        """The same unpenalised cost, measured from its minimum, so that rounding cannot move it."""
        other = copy(self)
        other.anchor, other.aims, other.rest = minimum, 0 * self.aims, cost
        return other

    def thinned(self, most: int) -> Summed:
        return self

    def residuals(self, theta: Array) -> Array:
        return self.rows.dot(theta - self.anchor) - self.aims

    def _loss(self, theta: Array) -> tuple[float, Array]:
        residuals = self.residuals(theta)
        return float(residuals.dot(residuals) + self.rest), 2 * residuals.dot(self.rows)

    def _loss_local(self, theta: Array, basis: Array) -> Local:
        residuals, scaled = self.residuals(theta), self.rows.dot(basis)
        return Local(
            float(residuals.dot(residuals) + self.rest), 2 * residuals.dot(scaled), 2 * scaled.T.dot(scaled)
        )

    @quietly
    def costs(self, thetas: Array) -> Array:
        residuals = self.rows @ thetas.T
        residuals -= (self.rows @ self.anchor + self.aims)[:, None]
        costs = np.einsum("ij,ij->j", residuals, residuals) + self.rest
        if self.code.spec.penalty is None:
            return costs
        return costs + self.code.penalty_first(*thetas.T, self.m)[0]
