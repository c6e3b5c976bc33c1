"""What the Hessian's eigenvalues say about descent on a quadratic cost."""

from typing import NamedTuple

import numpy as np

from derive.calculus.stability import alpha_max
from derive.calculus.update import step_multiplier
from derive.formula.updates import Rule, update_rule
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
        """The α that makes `rate` least, for plain descent."""
        return 2 / (self.steepest + self.gentlest)

    def rate(self, alpha: float) -> float:
        """The most that one step multiplies the distance to the minimum by."""
        return max(abs(step_multiplier(alpha, eigenvalue)) for eigenvalue in (self.gentlest, self.steepest))


def bowl(objective: Objective, rule: Rule | None = None) -> Spectrum | None:
    """None unless the cost is quadratic, curves up in some direction, and curves down in none.

    The limit is that of the rule, or else of plain descent. It is an error if the rule has none.
    """
    if not objective.quadratic:
        return None
    eigenvalues = np.linalg.eigvalsh(objective.hessian(np.zeros(len(objective.names))))
    gentlest, steepest = float(eigenvalues[0]), float(eigenvalues[-1])
    if not 0 < steepest < np.inf or gentlest < -_ROUNDING * steepest:
        return None
    limit = alpha_max(rule or update_rule(), eigenvalues.tolist())
    if limit is None:
        raise InputError("this update rule has no exact limit on alpha. The part step-bound says why.")
    return Spectrum(gentlest if gentlest > _ROUNDING * steepest else 0.0, steepest, limit)


def spectrum(objective: Objective, rule: Rule | None = None) -> Spectrum:
    """The same, where there must be one."""
    found = bowl(objective, rule)
    if found is None:
        raise InputError(
            "eigenvalues, best and limit need a quadratic bowl, as squared loss on w*x + b gives."
        )
    return found
