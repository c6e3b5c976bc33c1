"""What a fit found."""

from dataclasses import dataclass

from derive.formula.tree import Node
from derive.kernels.summed import Summed
from numeric.data import Array
from numeric.descent import Status


@dataclass(frozen=True, eq=False)
class Fit:
    objective: Summed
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
    def parameters(self) -> dict[str, float]:
        return dict(zip(self.objective.names, self.theta.tolist(), strict=True))
