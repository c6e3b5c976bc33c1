"""The descent loop, and why it stopped."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import repeat
from numbers import Integral, Real
from typing import Literal, Protocol

import numpy as np

from numeric import updates
from numeric.data import Array
from numeric.errors import InputError
from numeric.newton import Step
from numeric.objective import Objective
from numeric.rounding import rounded_down
from numeric.wording import option

Status = Literal["converged", "unfinished", "diverged", "no minimum"]
Progress = Callable[[int, int, float], None]
"""Called with the steps taken, the most there will be, and the cost."""

CAP, QUADRATIC_CAP, BATCH_CAP = 100_000, 1_000_000, 20_000
MAX_PATH = 50_000_000

Stop = tuple[Status, str]
_STALLED: Stop = "unfinished", "the steps no longer lower the cost, and this is not shown to be a minimum."
_OVERFLOW: Stop = "diverged", "the next step would overflow, or leave the region where the cost is defined."


class Guide(Protocol):
    """What the derivation knows and the loop cannot see."""

    def steps_from(self, theta: Array) -> Iterator[Step]:
        """The steps to take when no α is given. They end when no more can be gained."""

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


class _Descent:
    """One run: the path so far, and the tests that may end it."""

    def __init__(self, objective: Objective, start: Array, settings: Settings, guide: Guide) -> None:
        self.objective, self.settings, self.guide = objective, settings, guide
        self.path, self.costs = [start[None]], [np.array([objective.cost(start)])]
        self.alpha, self.taken = settings.alpha or 1.0, 0
        self.batch = settings.batch_size if (settings.batch_size or np.inf) < objective.data.m else None
        self.hessian = objective.hessian(start) if objective.quadratic else None
        self.bound = None if self.hessian is None else step_limit(self.hessian)
        self.too_large = bool(self.bound and not self.batch and (settings.alpha or 0) > self.bound)

    @property
    def theta(self) -> Array:
        return self.path[-1][-1]

    def rule(self) -> tuple[Iterator[updates.Stretch], int]:
        """The rule for these settings, and the cap on its steps."""
        objective, theta, alpha, steps = self.objective, self.theta, self.settings.alpha, self.settings.steps
        if self.batch:
            parts = updates.batches(objective, self.batch, self.settings.seed)
            if alpha is None:
                return updates.shrinking(objective, theta, parts, self.batch), BATCH_CAP
            return updates.textbook(objective, theta, float(alpha), parts), BATCH_CAP
        if alpha is None:
            start = Step(theta, self.costs[0][0], 1.0)
            return updates.chosen(self.guide.steps_from(theta), start, endless=steps is not None), CAP
        if self.hessian is None:
            return updates.textbook(objective, theta, float(alpha), repeat(objective)), CAP
        return updates.textbook_quadratic(objective, theta, float(alpha), self.hessian, steps), QUADRATIC_CAP

    def record(self, stretch: updates.Stretch, most: int) -> bool:
        """Keeps the steps that are wanted, up to any that is not finite. False if there is one."""
        thetas, costs = stretch.thetas[: most - self.taken], stretch.costs[: most - self.taken]
        finite = np.isfinite(costs + thetas @ np.zeros(thetas.shape[1]))
        kept = len(finite) if finite.all() else int(finite.argmin())
        if kept:
            self.path.append(thetas[:kept])
            self.costs.append(costs[:kept])
        self.alpha, self.taken = stretch.alpha, self.taken + kept
        return kept == len(finite)

    def is_growing(self) -> bool:
        """Only a given α can be too large, and a bound on it says so better than the costs do."""
        if self.settings.alpha is None or (self.bound and not self.batch):
            return False
        return _is_growing(np.concatenate(self.costs))

    def is_stalled(self) -> bool:
        return self.taken > 24 and not np.ptp(np.concatenate(self.path[-4:])[-4:], axis=0).any()

    def verdict(self, final: bool) -> Stop | None:
        if self.guide.at_minimum(self.theta):
            return "converged", "the parameters are at a minimum."
        # A cost that is not quadratic may rise at first and still come down.
        if self.too_large or ((final or self.taken >= 100) and self.is_growing()):
            return "diverged", f"alpha = {self.alpha:g} is too large for this data."
        if self.settings.steps is None and not self.batch and self.is_stalled():
            return _STALLED
        return None

    def run(self, room: int, progress: Progress | None) -> Stop:
        open_ended = self.settings.steps is None
        if open_ended and self.guide.why_no_minimum:
            return "no minimum", self.guide.why_no_minimum
        rule, cap = self.rule()
        most = min(cap, room) if self.settings.steps is None else self.settings.steps
        watched = open_ended and (self.settings.alpha or self.batch)  # Chosen steps end by themselves.
        next_test = 1
        while self.taken < most:
            stretch = next(rule, None)
            if stretch is None:
                return self.verdict(final=True) or _STALLED
            if not self.record(stretch, most):
                return _OVERFLOW
            if progress:
                progress(self.taken, most, float(self.costs[-1][-1]))
            if watched and self.taken >= next_test:
                if stop := self.verdict(final=False):
                    return stop
                next_test = self.taken + 1 + self.taken // 8  # Tests cost more than steps do.
        return self.verdict(final=True) or ("unfinished", "the steps ran out before a minimum was reached.")

    def advice(self, reason: str) -> str:
        """For a run with a given α that diverged."""
        if self.too_large:
            reason = f"alpha = {self.alpha:g} is too large for this data."
        if self.bound:
            subject = "Batch descent" if self.batch else "It"
            reason += f"\n  {subject} converges for alpha < {rounded_down(self.bound)}."
        return f"{reason} Leave {option('alpha')} out to have it chosen."


def step_limit(hessian: Array) -> float | None:
    """2/λ_max: on a quadratic cost, descent converges from every start exactly when α is below it."""
    steepest = float(np.linalg.eigvalsh(hessian)[-1])
    return 2 / steepest if steepest > 0 else None


@np.errstate(all="ignore")
def descend(
    objective: Objective, start: Array, settings: Settings, guide: Guide, progress: Progress | None = None
) -> Run:
    """Takes exactly `steps` steps, short of overflow; or, given none, runs until a test stops it."""
    room = MAX_PATH // (len(start) + 1)
    if (settings.steps or 0) > room:
        raise InputError(f"the whole path is kept, so this model allows {room:,} steps at most.")
    descent = _Descent(objective, start, settings, guide)
    status, reason = descent.run(room, progress)
    if status == "diverged" and settings.alpha:
        reason = descent.advice(reason)
    path, costs = np.concatenate(descent.path), np.concatenate(descent.costs)
    return Run(objective, path, costs, status, reason, descent.alpha, descent.bound, not settings.alpha)
