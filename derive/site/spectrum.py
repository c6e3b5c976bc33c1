"""What the Hessian's eigenvalues say about descent on a quadratic cost."""

from typing import NamedTuple

import numpy as np

from numeric.errors import InputError
from numeric.objective import Objective


class Spectrum(NamedTuple):
    gentlest: float
    steepest: float

    @property
    def condition(self) -> float:
        return self.steepest / self.gentlest if self.gentlest else np.inf

    @property
    def limit(self) -> float:
        """Descent converges from every start exactly when α is below this."""
        return 2 / self.steepest

    @property
    def best(self) -> float:
        """The α that makes `rate` least."""
        return 2 / (self.steepest + self.gentlest)

    def rate(self, alpha: float) -> float:
        """The most that one step multiplies the distance to the minimum by."""
        return max(abs(1 - alpha * curvature) for curvature in self)


def spectrum(objective: Objective) -> Spectrum:
    """An eigenvalue that rounding could have made counts as 0."""
    values = (
        np.linalg.eigvalsh(objective.hessian(np.zeros(len(objective.names)))) if objective.quadratic else [0]
    )
    if not values[-1] > 0 or values[0] < -1e-13 * values[-1]:
        raise InputError(
            "eigenvalues, best and limit need a quadratic bowl, as squared loss on w*x + b gives."
        )
    return Spectrum(float(values[0]) * bool(values[0] > 1e-13 * values[-1]), float(values[-1]))
