"""The descent loop, and why it stopped."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, Protocol

import numpy as np

from numeric import updates
from numeric.data import Array
from numeric.errors import InputError
from numeric.objective import Objective
from numeric.rounding import rounded_down

Status = Literal["converged", "unfinished", "diverged", "no minimum"]
Progress = Callable[[int, int, float], None]
"""Called with the steps taken, the most there will be, and the cost."""

CAP, QUADRATIC_CAP, BATCH_CAP = 100_000, 1_000_000, 20_000
MAX_PATH = 50_000_000


class Judge(Protocol):
    """What the derivation knows and the loop cannot see."""

    def at_minimum(self, theta: Array) -> bool: ...

    @property
    def why_no_minimum(self) -> str:
        """Empty unless the cost is known to have no minimum on this data."""


@dataclass(frozen=True, eq=False)
class Run:
    objective: Objective
    path: Array
    """The start, then the parameters after each step."""
    costs: Array
    """The cost at each row of `path`."""
    status: Status
    reason: str
    alpha: float
    alpha_max: float | None
    """2/λ_max in the original units, for a quadratic cost."""
    scaled: bool
    """Whether `alpha` was chosen. It is then the last step size, in the scaled parameters."""

    @property
    def steps(self) -> int:
        return len(self.costs) - 1

    @property
    def theta(self) -> Array:
        return self.path[-1]

    @property
    def parameters(self) -> dict[str, float]:
        return dict(zip(self.objective.names, self.theta.tolist(), strict=True))

    @property
    def cost(self) -> float:
        return float(self.costs[-1])


@dataclass(frozen=True)
class Settings:
    alpha: float | None = None
    steps: int | None = None
    batch_size: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.alpha is not None and not (isinstance(self.alpha, Real) and 0 < self.alpha < np.inf):
            raise InputError(f"alpha must be a positive number, not {self.alpha!r}.")
        for name, least in (("steps", 0), ("batch_size", 1), ("seed", 0)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise InputError(
                    f"{name.replace('_', ' ')} must be a whole number from {least} up, not {value!r}."
                )


def _is_growing(costs: Array) -> bool:
    """Far above its start, the cost rises ever faster, or tenfold in each quarter of the run."""
    rises = np.diff(costs[-11:])
    far = costs[-1] > costs[0] + 10 * abs(costs[0])
    if far and len(rises) >= 5 and rises[0] > 0 and (np.diff(rises) >= 0).all():
        return True
    quarters = [part.min() for part in np.array_split(costs, 4)] if len(costs) > 8 else [0] * 4
    return bool(quarters[3] > 10 * quarters[2] > 100 * quarters[1] > 100 * abs(costs[0]))


def _is_stalled(path: list[Array]) -> bool:
    return not np.ptp(np.concatenate(path[-4:])[-4:], axis=0).any()


def _rule(
    objective: Objective, theta: Array, settings: Settings, size: int | None, hessian: Array | None
) -> tuple[Iterator[updates.Stretch], int]:
    """The rule for these settings, and the cap on its steps."""
    parts, cap = updates.batches(objective, size, settings.seed), BATCH_CAP if size else CAP
    if settings.alpha is None and (size or objective.kinked):
        return updates.shrinking(objective, theta, parts, size), cap
    if settings.alpha is None:
        return updates.searched(objective, theta), cap
    alpha = float(settings.alpha)
    if size or hessian is None:
        return updates.textbook(objective, theta, alpha, parts), cap
    return updates.textbook_quadratic(objective, theta, alpha, hessian, settings.steps), QUADRATIC_CAP


@np.errstate(all="ignore")
def descend(
    objective: Objective, start: Array, settings: Settings, judge: Judge, progress: Progress | None = None
) -> Run:
    """Takes exactly `steps` steps, short of overflow; or, given none, runs until a test stops it."""
    room = MAX_PATH // (len(start) + 1)
    if (settings.steps or 0) > room:
        raise InputError(f"the whole path is kept, so this model allows {room:,} steps at most.")
    size = settings.batch_size if (settings.batch_size or np.inf) < objective.data.m else None
    hessian = objective.hessian(start) if objective.quadratic else None
    sharpest = 0.0 if hessian is None else float(np.linalg.eigvalsh(hessian)[-1])
    bound = 2 / sharpest if sharpest > 0 else None
    too_large = bool(bound and settings.alpha and settings.alpha > bound and not size)
    rule, cap = _rule(objective, start, settings, size, hessian)
    most = min(cap, room) if settings.steps is None else settings.steps
    path, costs, alpha = [start[None]], [np.array([objective.cost(start)])], settings.alpha or 1.0

    def verdict(theta: Array) -> tuple[Status, str] | None:
        if judge.at_minimum(theta):
            return "converged", "the parameters are at a minimum."
        if too_large or (settings.alpha and (size or not bound) and _is_growing(np.concatenate(costs))):
            return "diverged", f"alpha = {alpha:g} is too large for this data."
        return None

    stop: tuple[Status, str] | None = None
    if settings.steps is None and (reason := judge.why_no_minimum):
        stop = "no minimum", reason
    taken, due, zeros = 0, 1, 0 * start
    while not stop and taken < most:
        thetas, values, alpha = next(rule)
        fine = np.isfinite(values + thetas @ zeros)[: most - taken]
        kept = len(fine) if fine.all() else int(fine.argmin())
        if kept:
            path.append(thetas[:kept])
            costs.append(values[:kept])
            taken += kept
        if kept < len(fine):
            stop = "diverged", "the next step would overflow, or leave the region where the cost is defined."
            break
        if progress:
            progress(taken, most, float(costs[-1][-1]))
        if settings.steps is None and taken >= due:
            stop, due = verdict(path[-1][-1]), taken + 1 + taken // 8
            if stop and stop[0] == "diverged" and not too_large and taken < 100:
                stop = None  # A cost that is not quadratic may rise at first and still come down.
            if not stop and not size and taken > 24 and _is_stalled(path):
                stop = "unfinished", "the steps no longer change the parameters, and this is not a minimum."
    status, reason = (
        stop or verdict(path[-1][-1]) or ("unfinished", "the steps ran out before a minimum was reached.")
    )
    if status == "diverged" and settings.alpha:
        reason = f"alpha = {alpha:g} is too large for this data." if too_large else reason
        if bound:
            reason += f"\n  {'Batch descent' if size else 'It'} converges for alpha < {rounded_down(bound)}."
        reason += " Leave --alpha out to have it chosen."
    return Run(
        objective,
        np.concatenate(path),
        np.concatenate(costs),
        status,
        reason,
        alpha,
        bound,
        not settings.alpha,
    )
