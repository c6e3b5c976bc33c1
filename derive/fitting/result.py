"""What a fit or a descent found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from derive.fitting.testing import mean_loss
from derive.fitting.uncertainty import NOT_UNIQUE, Unknown, covariance_root
from derive.fitting.usable import Usable
from derive.formula.tree import Node
from derive.formula.updates import Rule
from derive.kernels.batched import Batched
from derive.kernels.summed import Summed, quietly
from derive.render import outcomes
from derive.render.document import Item
from derive.render.shown import Shown
from numeric import descent
from numeric.data import Array
from numeric.stops import Status

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from numeric.figures.overview import OwnAxes


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Usable, Shown):
    """A minimum: `parameters`, `cost`, `status`, `reason`, `method`, `unique`, `is_global`."""

    objective: Summed | Batched
    theta: Array
    cost: float
    status: Status
    method: str
    unique: bool | None = None
    """Whether no other parameters reach the global minimum. None where that is not known."""
    is_global: bool = False
    """Whether the minimum is proved to be global."""
    reason: str = ""
    """Why the status is not "converged"."""
    relations: tuple[Node, ...] = ()
    """Equations that describe every minimum, where there are many."""

    @property
    def parameters(self) -> dict[str, Any]:
        return self.objective.layout.parameters(self.theta)

    @cached_property
    def _root(self) -> Array | str:
        """S for which SSᵀ is the covariance, or why there is none."""
        if self.spec.is_plain:
            return "a plain function has no data."
        if self.status != "converged":
            return "no minimum was reached."
        if self.spec.penalty:
            return "a penalty biases the parameters, so the usual formulas do not hold."
        if self.unique is False:
            return NOT_UNIQUE
        try:
            return covariance_root(self._predictor)
        except Unknown as reason:
            return str(reason)

    @property
    @quietly
    def covariance(self) -> Array | None:
        """Of the parameters in order, and of an array's entries row by row. None if there are no errors."""
        return None if isinstance(self._root, str) else self._root @ self._root.T

    @property
    def standard_errors(self) -> dict[str, Any] | None:
        """Shaped like `parameters`. If it is None, `standard_errors_reason` says why."""
        if isinstance(self._root, str):
            return None
        return self.objective.layout.parameters(np.hypot.reduce(self._root, axis=1, initial=0))

    @property
    def standard_errors_reason(self) -> str:
        return self._root if isinstance(self._root, str) else ""

    def items(self) -> Iterator[Item]:
        return outcomes.fit(self)

    def plot(self, kind: str | None = None, ax: "OwnAxes | None" = None) -> "Figure":
        """A Matplotlib figure of the fit, on `ax` if given. An unknown `kind` lists the known ones."""
        from numeric.figures import plot

        return plot(self.objective, self.theta, kind, ax=ax)


@dataclass(frozen=True, eq=False, repr=False)
class Run(Shown, descent.Run, Usable):
    """A descent: `parameters`, `cost`, `status`, `reason`, `steps`, `alpha`, `alpha_max`, `path`, `costs`."""

    objective: Summed | Batched  # The loop's own record takes any objective, and knows no formulas.
    rule: Rule = field(kw_only=True)

    @property
    def update(self) -> str:
        """The rule's name, or else its formula."""
        return self.rule.name or self.rule.source.text

    @property
    def hyper(self) -> dict[str, float]:
        """The value of each of the rule's hyperparameters. A chosen α is not one."""
        return self.rule.numbers()

    @cached_property
    def test_costs(self) -> Array | None:
        """The mean loss on the examples that `test` held out, at each point of `path`."""
        test = self.objective.data.test
        if test is None:
            return None
        return np.append(mean_loss(self.spec, test).costs(self.path[:-1]), np.array([self.test_cost]))

    def items(self) -> Iterator[Item]:
        return outcomes.run(self)

    def plot(self, kind: str | None = None, ax: "OwnAxes | None" = None) -> "Figure":
        """A Matplotlib figure of the descent, on `ax` if given. An unknown `kind` lists the known ones."""
        from numeric.figures import plot

        test_costs = self.test_costs
        if test_costs is not None:  # A long path keeps only some of its steps.
            test_costs = np.interp(np.arange(len(self.costs)), self.path_steps, test_costs)
        return plot(self.objective, self.path, kind, self.costs, ax, test_costs)
