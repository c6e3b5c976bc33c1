"""The model at fitted parameters, with all the digits that the fit has."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from derive.fitting.testing import mean_loss
from derive.kernels.batched import Batched
from derive.kernels.rebased import Rebased, well_conditioned
from derive.kernels.summed import Summed, quietly
from numeric.data import Array, Data
from numeric.newton import last, newton_steps

_REFINEMENTS = 5
"""Newton steps, from a point that only rounding parts from the minimum."""


@dataclass(frozen=True)
class Predictor:
    objective: Summed | Batched
    point: Array
    """In the objective's own parameters."""

    def at(self, inputs: list[Array], count: int) -> Array:
        """The predictions for so many examples, given a column for each input."""
        if not inputs and isinstance(self.objective, Summed):
            return np.repeat(self.objective.predict(self.point, []), count)
        return self.objective.predict(self.point, inputs)

    def on(self, data: Data) -> Array:
        return self.at(list(data.inputs), data.m)

    def loss_on(self, data: Data) -> float:
        other = mean_loss(self.objective.spec, data)
        if isinstance(self.objective, Rebased) and isinstance(other, Summed):
            other = self.objective.likewise(other)
        return other.cost(self.point)


@quietly
def predictor(objective: Summed | Batched, theta: Array, at_minimum: bool) -> Predictor:
    """The weights of a year's powers cancel so far that a float has too few digits for them.

    So a minimum on such features is found again, in the parameters of features that do not cancel.
    """
    if not at_minimum or isinstance(objective, Batched) or objective.kinked:
        return Predictor(objective, theta)
    rebased = well_conditioned(objective)
    if rebased is objective or not rebased.whitening[1].all():
        return Predictor(objective, theta)
    start = rebased.own(theta)
    return Predictor(rebased, last(islice(newton_steps(rebased, start), _REFINEMENTS), start))
