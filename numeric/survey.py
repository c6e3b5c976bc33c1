"""What the gradient and the Hessian say about one point, in terms that have no units."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.data import Array
from numeric.objective import Objective

DIGITS = 1e-9
"""A step is negligible if it changes no parameter by more than this share."""
ROUNDING = 1e-13
"""What rounding may do to a long sum, as a share of its terms: some hundreds of last digits."""
_POORLY_CONDITIONED = 1e-8
"""With an eigenvalue this far below the diagonal, half of the digits of a Newton step are lost."""


class Survey(NamedTuple):
    theta: Array
    cost: float
    scaling: Array
    """S in θ = Su, for which the Hessian in u is diagonal with the entries `curvature`."""
    slope: Array
    """The gradient in u."""
    curvature: Array
    """−1, 0 or 1 for each direction. One with 0 is level, as far as floats can tell."""
    noise: float
    """How much of the slope rounding could explain."""
    conditioning: float
    """The smallest eigenvalue's size, once the Hessian is scaled to have 1s on its diagonal."""

    @property
    def step(self) -> Array:
        """Newton's step, turned downhill where the cost curves down."""
        return -self.scaling @ self.slope

    @property
    def decrement(self) -> float:
        """Twice the fall in the cost that Newton's step promises."""
        return float(self.slope @ self.slope)

    @property
    def level(self) -> int:
        """The number of level directions."""
        return len(self.curvature) - int(np.count_nonzero(self.curvature))

    @property
    def settled(self) -> bool:
        """Whether Newton's step is negligible, and no level direction slopes."""
        if not np.isfinite(self.noise):
            return False
        if self.level and np.abs(self.slope[self.curvature == 0]).max() > self.noise:
            return False
        uncertainty = self.noise * np.abs(self.scaling).sum(axis=1)
        return bool((np.abs(self.step) <= DIGITS * np.abs(self.theta) + uncertainty).all())


def _in_basis(objective: Objective, theta: Array, basis: Array | None) -> Survey:
    """`basis` holds some of the parameters' own axes. None stands for the objective's scaled ones."""
    cost, gradient, hessian = objective.local(theta, basis)
    if basis is None:
        basis, inverse = objective.basis, objective.inverse_basis
    else:
        inverse = basis.T
    if not np.isfinite(cost + gradient.sum() + hessian.sum()):
        return Survey(theta, cost, basis, gradient, np.zeros(len(gradient)), np.nan, 0)

    size = np.sqrt(np.abs(hessian.diagonal()))
    if not size.all():  # A direction with no curvature of its own borrows a size.
        length = np.abs(inverse @ theta).max() or 1.0
        size[size == 0] = size.max() or abs(cost) ** 0.5 / length or 1.0
    eigenvalues, vectors = np.linalg.eigh(hessian / size / size[:, None])
    # The slope is rounded in proportion to the parameters' terms, and to the errors that are left.
    reach = size @ np.abs(inverse) @ np.abs(theta) + abs(cost) ** 0.5
    noise = ROUNDING * reach

    strengths, floor = np.abs(eigenvalues), ROUNDING * max(1, eigenvalues[-1])
    if not objective.one_index:
        # Beside a bent valley of minima, as a·b·x has, the bend gives a curvature as large as the slope.
        floor = max(floor, min(1e-4, 10 * np.abs(gradient / size).max() / reach))
    curved = strengths > floor
    turn = vectors / size[:, None] / np.sqrt(np.where(curved, strengths, 1))
    curvature = np.sign(eigenvalues) * curved
    return Survey(theta, cost, basis @ turn, gradient @ turn, curvature, noise, strengths.min())


@np.errstate(all="ignore")
def survey(objective: Objective, theta: Array, free: NDArray[np.bool_] | None = None) -> Survey:
    """The cost's shape at θ. With `free`, only those parameters may move.

    The scaled parameters untangle features such as years and 1. But they hide a direction when one
    outlier, or a penalty, outweighs the rest, and the parameters' own axes then show it.
    """
    if free is not None:
        return _in_basis(objective, theta, np.eye(len(theta))[:, free])
    scaled = _in_basis(objective, theta, None)
    if scaled.conditioning > _POORLY_CONDITIONED or not np.isfinite(scaled.cost):
        return scaled
    plain = _in_basis(objective, theta, np.eye(len(theta)))
    if plain.level < scaled.level and plain.conditioning > 10 * ROUNDING:
        return plain
    return plain if plain.conditioning > _POORLY_CONDITIONED else scaled


def snapped(objective: Objective, theta: Array) -> Array:
    """With 0 for each tiny entry, if a plain function is level there.

    Steps toward the minimum of x² only ever shrink, so beside x itself none is negligible. With no data
    to set a scale, the scale is 1.
    """
    if not objective.data.is_placeholder:
        return theta
    point = np.where(np.abs(theta) < DIGITS, 0.0, theta)
    return point if (point != theta).any() and survey(objective, point).settled else theta
