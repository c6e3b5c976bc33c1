"""What the Hessian's eigenvalues say about descent on a quadratic cost."""

from typing import NamedTuple

import numpy as np

from derive.calculus.update import step_multiplier
from numeric.descent import step_limit
from numeric.errors import InputError
from numeric.objective import Objective

_ROUNDING = 1e-13
"""Rounding can make an eigenvalue of this share of the largest. A smaller one counts as 0."""


class Spectrum(NamedTuple):
    gentlest: float
    steepest: float
    limit: float
    """Descent converges from every start exactly when α is below this."""

    @property
    def condition(self) -> float:
        return self.steepest / self.gentlest if self.gentlest else np.inf

    @property
    def best(self) -> float:
        """The α that makes `rate` least."""
        return 2 / (self.steepest + self.gentlest)

    def rate(self, alpha: float) -> float:
        """The most that one step multiplies the distance to the minimum by."""
        return max(abs(step_multiplier(alpha, eigenvalue)) for eigenvalue in (self.gentlest, self.steepest))


def bowl(objective: Objective) -> Spectrum | None:
    """None unless the cost is quadratic, curves up in some direction, and curves down in none."""
    if not objective.quadratic:
        return None
    hessian = objective.hessian(np.zeros(len(objective.names)))
    eigenvalues, limit = np.linalg.eigvalsh(hessian), step_limit(hessian)
    gentlest, steepest = float(eigenvalues[0]), float(eigenvalues[-1])
    if limit is None or gentlest < -_ROUNDING * steepest:
        return None
    return Spectrum(gentlest if gentlest > _ROUNDING * steepest else 0.0, steepest, limit)


def spectrum(objective: Objective) -> Spectrum:
    """The same, where there must be one."""
    found = bowl(objective)
    if found is None:
        raise InputError(
            "eigenvalues, best and limit need a quadratic bowl, as squared loss on w*x + b gives."
        )
    return found
