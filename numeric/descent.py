"""The descent loop, and why it stopped."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from numbers import Integral, Real
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from numeric import updates
from numeric.data import Array
from numeric.errors import InputError
from numeric.newton import Step
from numeric.objective import Objective
from numeric.path import Path
from numeric.rounding import rounded_down
from numeric.scaled import ArrayObjective
from numeric.step import alpha_limit
from numeric.wording import option

Status = Literal["converged", "unfinished", "diverged", "no minimum"]
Progress = Callable[[int, int, float], None]
"""Called with the steps taken, the most there will be, and the cost."""

CAP, QUADRATIC_CAP, BATCH_CAP = 100_000, 1_000_000, 20_000
"""The most steps of a run with no set length."""
MAX_STEPS = 25_000_000
"""Every cost is kept."""
_FEW_ENTRIES = 100
"""Up to here, a quadratic cost's Hessian is formed, and its powers take many steps at once."""
_PATIENCE_WITH_GROWTH = 100
"""Steps. A cost that is not quadratic may rise at first and still come down."""
_PATIENCE_WITH_STALLING = 24
"""Steps before a run that stands still is given up."""

Stop = tuple[Status, str]
_STALLED: Stop = "unfinished", "the steps no longer lower the cost, and this is not shown to be a minimum."
_OVERFLOW: Stop = "diverged", "the next step would overflow, or leave the region where the cost is defined."


class Guide(Protocol):
    """What the derivation knows and the loop cannot see."""

    most_steps: int
    """For a run with no set length, where the size of the problem allows fewer than the cap."""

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
    """The start, then the parameters after each step. If that is too much to keep, see `path_steps`."""
    costs: Array
    """The cost at the start, then after each step."""
    status: Status
    reason: str
    alpha: float
    alpha_max: float | None
    """2/λ_max in the original units, for a quadratic cost."""
    scaled: bool
    """Whether `alpha` was chosen. It is then the last step size, in the scaled parameters."""
    stride: int = 1
    """The path has one step in so many, and the last."""

    @property
    def path_steps(self) -> NDArray[np.intp]:
        """The number of the step at each row of `path`."""
        return np.append(np.arange(0, self.steps, self.stride), self.steps)

    @property
    def steps(self) -> int:
        return len(self.costs) - 1

    @property
    def theta(self) -> Array:
        return self.path[-1]

    @property
    def parameters(self) -> dict[str, Any]:
        return self.objective.layout.parameters(self.theta)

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


def _rises_ever_faster(costs: Array) -> bool:
    """Far above its start, the cost has risen by more at each of its last five to ten steps."""
    rises = np.diff(costs[-11:])
    far_above = costs[-1] > costs[0] + 10 * abs(costs[0])
    return bool(far_above and len(rises) >= 5 and rises[0] > 0 and (np.diff(rises) >= 0).all())


def _rises_tenfold(costs: Array) -> bool:
    """For a cost that jumps about: its lowest value grows tenfold with each quarter of the run."""
    if len(costs) <= 8:  # Too few to split.
        return False
    _, second, third, fourth = (quarter.min() for quarter in np.array_split(costs, 4))
    return bool(second > abs(costs[0]) and third > 10 * second and fourth > 10 * third)


def step_limit(hessian: Array) -> float | None:
    """2/λ_max: on a quadratic cost, descent converges from every start exactly when α is below it.

    For J = w² + 4b²:

    >>> step_limit(np.diag([2.0, 8.0]))
    0.25
    """
    steepest = float(np.linalg.eigvalsh(hessian)[-1])
    return alpha_limit(steepest) if steepest > 0 else None


def _limit_from_products(objective: ArrayObjective, theta: Array) -> float | None:
    """The same, with λ_max by Lanczos' method."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    times, p = partial(objective.hessian_times, theta), len(theta)
    first = times(np.random.default_rng(0).normal(size=p))
    if not 0 < np.abs(first).max() < np.inf:
        return None
    return step_limit(np.diag(eigsh(LinearOperator((p, p), times, dtype=float), 1, which="LA", v0=first)[0]))


class _Descent:
    """One run: the path so far, in stretches, and the tests that may end it."""

    def __init__(self, objective: Objective, start: Array, settings: Settings, guide: Guide) -> None:
        self.objective = objective
        self.settings = settings
        self.guide = guide
        self.path = Path(start)
        self.costs = [np.array([objective.cost(start)])]
        self.alpha = settings.alpha or 1.0
        self.batch_size = settings.batch_size
        """None if each step sees all the examples."""
        if self.batch_size and self.batch_size >= objective.data.m:
            self.batch_size = None
        self.hessian, self.alpha_max = None, None
        if objective.quadratic and isinstance(objective, ArrayObjective) and len(start) > _FEW_ENTRIES:
            self.alpha_max = _limit_from_products(objective, start)
        elif objective.quadratic:
            self.hessian = objective.hessian(start)
            self.alpha_max = step_limit(self.hessian)

    @property
    def taken(self) -> int:
        return self.path.taken

    @property
    def theta(self) -> Array:
        return self.path.latest[-1]

    @property
    def cost(self) -> float:
        return float(self.costs[-1][-1])

    def rule(self) -> tuple[Iterator[updates.Stretch], int]:
        """The rule for these settings, and the cap on its steps."""
        objective, theta = self.objective, self.theta
        alpha, steps = self.settings.alpha, self.settings.steps
        if self.batch_size:
            parts = updates.batches(objective, self.batch_size, self.settings.seed)
            if alpha is None:
                return updates.shrinking(objective, theta, parts, self.batch_size), BATCH_CAP
            return updates.textbook(objective, theta, float(alpha), parts), BATCH_CAP
        if alpha is None:
            start = Step(theta, self.cost, 1.0)
            return updates.chosen(self.guide.steps_from(theta), start, endless=steps is not None), CAP
        if self.hessian is None:
            return updates.textbook(objective, theta, float(alpha), repeat(objective)), CAP
        return updates.textbook_quadratic(objective, theta, float(alpha), self.hessian, steps), QUADRATIC_CAP

    def record(self, stretch: updates.Stretch, most: int) -> bool:
        """Keeps the steps that are wanted, up to any that is not finite. False if there is one."""
        wanted = most - self.taken
        thetas, costs = stretch.thetas[:wanted], stretch.costs[:wanted]
        # 0·θ is NaN unless θ is finite, and a product is quicker than testing each short row.
        finite = np.isfinite(costs + thetas @ np.zeros(thetas.shape[1]))
        kept = len(finite) if finite.all() else int(finite.argmin())
        if kept:
            self.path.extend(thetas[:kept])
            self.costs.append(costs[:kept])
        self.alpha = stretch.alpha
        return kept == len(finite)

    def is_above_limit(self) -> bool:
        """The limit holds for a given α on all the examples."""
        if self.settings.alpha is None or self.alpha_max is None or self.batch_size:
            return False
        return self.settings.alpha > self.alpha_max

    def is_diverging(self, final: bool) -> bool:
        """Only a given α can be too large, and the limit on it says so better than the costs do."""
        if self.settings.alpha is None:
            return False
        if self.alpha_max and not self.batch_size:
            return self.is_above_limit()
        if not final and self.taken < _PATIENCE_WITH_GROWTH:
            return False
        costs = np.concatenate(self.costs)
        return _rises_ever_faster(costs) or _rises_tenfold(costs)

    def is_stalled(self) -> bool:
        """Whether the last four points are the same."""
        if self.taken <= _PATIENCE_WITH_STALLING:
            return False
        return bool((self.path.latest == self.theta).all())

    def too_large(self) -> str:
        return f"alpha = {self.alpha:g} is too large for this data."

    def verdict(self, final: bool) -> Stop | None:
        if self.guide.at_minimum(self.theta):
            return "converged", "the parameters are at a minimum."
        if self.is_diverging(final):
            return "diverged", self.too_large()
        if self.settings.steps is None and not self.batch_size and self.is_stalled():
            return _STALLED
        return None

    def run(self, progress: Progress | None) -> Stop:
        open_ended = self.settings.steps is None
        if open_ended and self.guide.why_no_minimum:
            return "no minimum", self.guide.why_no_minimum
        rule, cap = self.rule()
        most = min(cap, self.guide.most_steps) if self.settings.steps is None else self.settings.steps
        ends_by_itself = self.settings.alpha is None and not self.batch_size
        next_test = 1
        while self.taken < most:
            stretch = next(rule, None)
            if stretch is None:
                return self.verdict(final=True) or _STALLED
            if not self.record(stretch, most):
                return _OVERFLOW
            if progress:
                progress(self.taken, most, self.cost)
            if open_ended and not ends_by_itself and self.taken >= next_test:
                stop = self.verdict(final=False)
                if stop:
                    return stop
                next_test = self.taken + 1 + self.taken // 8  # Tests cost more than steps do.
        return self.verdict(final=True) or ("unfinished", "the steps ran out before a minimum was reached.")

    def advice(self, reason: str) -> str:
        """For a run with a given α that diverged."""
        if self.is_above_limit():
            reason = self.too_large()
        if self.alpha_max:
            subject = "Batch descent" if self.batch_size else "It"
            reason += f"\n  {subject} converges for alpha < {rounded_down(self.alpha_max)}."
        return f"{reason} Leave {option('alpha')} out to have it chosen."


@np.errstate(all="ignore")
def descend(
    objective: Objective, start: Array, settings: Settings, guide: Guide, progress: Progress | None = None
) -> Run:
    """Takes exactly `steps` steps, short of overflow; or, given none, runs until a test stops it."""
    if (settings.steps or 0) > MAX_STEPS:
        raise InputError(f"every cost is kept, so a run may have {MAX_STEPS:,} steps at most.")
    descent = _Descent(objective, start, settings, guide)
    status, reason = descent.run(progress)
    if status == "diverged" and settings.alpha:
        reason = descent.advice(reason)
    path, costs = descent.path.whole(), np.concatenate(descent.costs)
    scaled = settings.alpha is None
    return Run(
        objective, path, costs, status, reason, descent.alpha, descent.alpha_max, scaled, descent.path.stride
    )
