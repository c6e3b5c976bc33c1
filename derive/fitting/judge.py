"""Says whether a descent is at a minimum, and whether there is one."""

from functools import cached_property

import numpy as np

from derive.convexity import proved_convex
from derive.fitting import direct, existence, kinks
from derive.fitting.result import Fit
from derive.kernels.collapsed import Collapsed
from derive.kernels.summed import Summed
from numeric.data import Array
from numeric.newton import is_minimum, line_search, survey


class Judge:
    def __init__(self, objective: Summed) -> None:
        self.objective = objective
        self.floor: Fit | None = None
        self.last_cost = np.inf

    @cached_property
    def convex(self) -> bool:
        return self.objective.quadratic or proved_convex(self.objective.code.spec)

    @cached_property
    def solution(self) -> Fit:
        assert isinstance(self.objective, Collapsed)
        return direct.solve(self.objective, precise=False)

    @cached_property
    def why_no_minimum(self) -> str:
        if self.objective.quadratic:
            return self.solution.reason
        return existence.why_no_minimum(self.objective)

    def is_flat(self) -> bool:
        if self.objective.quadratic:
            return not self.solution.unique
        return self.objective.code.penalty == 0 and not self.objective.whitening[1].all()

    def at_minimum(self, theta: Array) -> bool:
        objective = self.objective
        if objective.kinked:
            return self._at_floor(theta)
        if isinstance(objective, Collapsed) and objective.quadratic and self.solution.unique:
            return direct.is_close(objective, theta, self.solution.theta)
        return (
            is_minimum(objective, theta, survey(objective, theta), lambda: self.convex)
            and not self.why_no_minimum
        )

    def _at_floor(self, theta: Array) -> bool:
        """A kink has no slope to test, so the cost is compared with what `fit` reaches from here."""
        cost, gradient = self.objective.evaluate(theta)
        resting, self.last_cost = abs(cost - self.last_cost) <= 1e-7 * abs(cost), cost
        slack = 1e-8 * abs(cost) + 1e-13 * abs(np.nan_to_num(self.objective.cost(0 * theta), posinf=0))
        if not self.floor and self.convex:  # One step down, if there is one, saves solving the whole problem.
            slope = gradient @ self.objective.basis
            found = line_search(
                self.objective, theta, cost, -self.objective.basis @ slope, float(slope @ slope)
            )
            if found and found[1] < cost - slack:
                return False
        if not self.floor or (not self.convex and (resting or cost <= self.floor.cost + slack)):
            self.floor = kinks.solve(self.objective, [theta], self.convex, None if self.convex else 1e-6)
        return self.floor.status == "converged" and cost <= self.floor.cost + slack
