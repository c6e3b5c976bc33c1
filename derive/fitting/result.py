"""What a fit or a descent found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from derive.formula.spec import Spec
from derive.formula.tree import Node
from derive.formula.updates import Rule
from derive.kernels.batched import Batched
from derive.kernels.summed import Summed
from derive.render import reports
from derive.render.document import Item
from derive.render.shown import Shown
from numeric import descent
from numeric.data import Array
from numeric.descent import Status

if TYPE_CHECKING:
    from numeric.figures import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Shown):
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

    @property
    def spec(self) -> Spec:
        return self.objective.spec

    def items(self) -> Iterator[Item]:
        return reports.fit(self)

    def plot(self, kind: str | None = None) -> "Figure":
        """A Matplotlib figure of the fit. An unknown `kind` lists the known ones."""
        from numeric.figures import plot

        return plot(self.objective, self.theta, kind)


@dataclass(frozen=True, eq=False, repr=False)
class Run(Shown, descent.Run):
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

    @property
    def spec(self) -> Spec:
        return self.objective.spec

    def items(self) -> Iterator[Item]:
        return reports.run(self)

    def plot(self, kind: str | None = None) -> "Figure":
        """A Matplotlib figure of the descent. An unknown `kind` lists the known ones."""
        from numeric.figures import plot

        return plot(self.objective, self.path, kind, self.costs)
