"""The descent loop, and the tests that end it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import repeat
from numbers import Integral, Real
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from numeric import stops, updates
from numeric.data import Array
from numeric.errors import InputError
from numeric.limits import largest_eigenvalue, plain_limit
from numeric.linear import has_solution
from numeric.newton import Step
from numeric.objective import Objective
from numeric.path import Path
from numeric.quadratic import Quadratic
from numeric.rounding import rounded_down
from numeric.scaled import ArrayObjective
from numeric.stops import Status, Stop
from numeric.trends import has_stopped_falling, is_far_above_start, rises_ever_faster, rises_tenfold
from numeric.wording import option

Progress = Callable[[int, int, float], None]
"""Called with the steps taken, the most there will be, and the cost."""

CAP, QUADRATIC_CAP, BATCH_CAP = 100_000, 1_000_000, 20_000
"""The most steps of a run with no set length."""
MAX_STEPS = 25_000_000
"""Every cost is kept."""
FEW_ENTRIES = 100
"""Up to here, a quadratic cost's Hessian is formed, and its powers take many steps at once."""
_MOST_SINGLY = 3
"""Entries. An operation on a short array takes as long as about this many on single numbers."""
_PATIENCE_WITH_GROWTH = 100
"""Steps. A cost that is not quadratic may rise at first and still come down."""
_PATIENCE_WITH_STALLING = 24
"""Steps before a run that stands still is given up."""
_PATIENCE_WITH_CIRCLING = 1000
"""Steps. Momentum may carry a run uphill for hundreds."""


class Guide(Protocol):
    """What the derivation knows and the loop cannot see."""

    @property
    def most_steps(self) -> int:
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
    """NaN if the rule has none."""
    alpha_max: float | None
    """The rule's bound on α in the original units, for a quadratic cost. For the plain rule, 2/λ_max."""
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

    def deals_out(self, m: int) -> bool:
        """Whether a step sees only some of m examples."""
        return self.batch_size is not None and self.batch_size < m


class _Descent:
    """One run: the path so far, in stretches, and the tests that may end it."""

    def __init__(
        self,
        objective: Objective,
        start: Array,
        settings: Settings,
        guide: Guide,
        rule: updates.Rule | None,
        quadratic: Quadratic | None,
    ) -> None:
        self.objective = objective
        self.settings = settings
        self.guide = guide
        self.rule = rule
        self.is_plain = rule is None or rule.is_plain
        self.quadratic = quadratic
        self.start, self.path = start, Path(start)
        self.costs = [np.array([objective.evaluate(start)[0]])]
        self.alpha = rule.alpha if rule else 1.0
        self.batch_size = settings.batch_size if settings.deals_out(objective.data.m) else None
        """None if each step sees all the examples."""
        self.hessian, self.alpha_max = None, None
        limit = rule.limit if rule else plain_limit
        is_large = isinstance(objective, ArrayObjective) and len(start) > FEW_ENTRIES and not quadratic
        if objective.quadratic and isinstance(objective, ArrayObjective) and is_large:
            self.alpha_max = limit(largest_eigenvalue(objective, start))
        elif objective.quadratic:
            self.hessian = (quadratic or objective).hessian(start)
            self.alpha_max = limit(np.linalg.eigvalsh(self.hessian))

    @property
    def taken(self) -> int:
        return self.path.taken

    @property
    def theta(self) -> Array:
        return self.path.latest[-1]

    @property
    def cost(self) -> float:
        return float(self.costs[-1][-1])

    def stretches(self) -> tuple[Iterator[updates.Stretch], int]:
        """The steps for these settings, and the cap on their number."""
        objective, theta, rule, steps = self.objective, self.theta, self.rule, self.settings.steps
        if self.batch_size:
            parts = updates.batches(objective, self.batch_size, self.settings.seed)
            if rule is None:
                return updates.shrinking(objective, theta, parts, self.batch_size), BATCH_CAP
            return updates.textbook(objective, theta, rule, parts, steps), BATCH_CAP
        if rule is None:
            start = Step(theta, self.cost, 1.0)
            return updates.chosen(self.guide.steps_from(theta), start, endless=steps is not None), CAP
        if self.quadratic is None or self.hessian is None:
            return updates.textbook(objective, theta, rule, repeat(objective), steps), CAP
        if rule.is_plain and len(theta) <= FEW_ENTRIES:
            return updates.by_powers(self.quadratic, theta, rule, self.hessian, steps), QUADRATIC_CAP
        if rule.is_entrywise and len(theta) <= _MOST_SINGLY:
            return updates.entry_by_entry(self.quadratic, theta, rule, steps), CAP
        return updates.without_data(self.quadratic, theta, rule, steps), CAP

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
        if self.rule is None or self.alpha_max is None or self.batch_size:
            return False
        return self.alpha > self.alpha_max

    def is_diverging(self, final: bool) -> bool:
        """Only a given α can be too large, and the limit on it says so better than the costs do."""
        if self.rule is None:
            return False
        if self.alpha_max and not self.batch_size:
            return self.is_above_limit()
        if not final and self.taken < _PATIENCE_WITH_GROWTH:
            return False
        costs = np.concatenate(self.costs)
        # Another rule may speed uphill for a while and still come back.
        return rises_tenfold(costs) or (self.is_plain and rises_ever_faster(costs))

    def is_circling(self) -> bool:
        """As Adam does about a minimum. A rule that is below its limit will settle."""
        will_settle = self.alpha_max and not self.batch_size
        if self.is_plain or will_settle or self.taken < _PATIENCE_WITH_CIRCLING:
            return False
        return has_stopped_falling(np.concatenate(self.costs))

    def is_stalled(self) -> bool:
        """Whether the last four points are the same."""
        if self.taken <= _PATIENCE_WITH_STALLING:
            return False
        return bool((self.path.latest == self.theta).all())

    def stalled(self) -> Stop:
        if np.array_equal(self.theta, self.start) and not self.objective.evaluate(self.start)[1].any():
            return stops.level_at_start()
        return stops.STALLED

    def ran_out(self) -> Stop:
        if self.settings.steps is not None:
            return stops.RAN_OUT
        if self.batch_size:
            return stops.JITTERING
        if self.rule and self.alpha < (self.alpha_max or np.inf) / 2:
            return stops.crawling()
        return stops.RAN_OUT

    def too_large(self) -> str:
        if self.is_plain or self.is_above_limit():
            what = "function" if self.objective.data.is_placeholder else "data"
            return f"alpha = {self.alpha:g} is too large for this {what}."
        return "the cost keeps growing under this rule."

    def has_no_newton_step(self) -> bool:
        if not (self.rule and self.rule.uses_hessian):
            return False
        return not has_solution(self.objective.hessian(self.theta), self.objective.evaluate(self.theta)[1])

    def cut_short(self, stretch: updates.Stretch) -> Stop:
        """Why a step was not finite. At a minimum, g/‖g‖ is 0/0."""
        if self.is_plain:
            return stops.OVERFLOW
        if self.guide.at_minimum(self.theta):
            return stops.CONVERGED
        first = int(np.isfinite(stretch.costs).argmin())
        return stops.OVERFLOW if np.isfinite(stretch.thetas[first]).all() else stops.UNDEFINED

    def verdict(self, final: bool) -> Stop | None:
        if self.guide.at_minimum(self.theta):
            return stops.CONVERGED
        if self.is_diverging(final):
            return "diverged", self.too_large()
        if self.settings.steps is None and not self.batch_size and self.is_stalled():
            return self.stalled()
        if self.settings.steps is None and self.is_circling():
            return stops.CIRCLING
        return None

    def run(self, progress: Progress | None) -> Stop:
        open_ended = self.settings.steps is None
        if open_ended and self.guide.why_no_minimum:
            return "no minimum", self.guide.why_no_minimum
        stretches, cap = self.stretches()
        most = min(cap, self.guide.most_steps) if self.settings.steps is None else self.settings.steps
        ends_by_itself = self.rule is None and not self.batch_size
        next_test = 1
        while self.taken < most:
            stretch = next(stretches, None)
            if stretch is None:
                return self.verdict(final=True) or self.stalled()
            if not self.record(stretch, most):
                return self.cut_short(stretch)
            if progress:
                progress(self.taken, most, self.cost)
            if open_ended and not ends_by_itself and self.taken >= next_test:
                stop = self.verdict(final=False)
                if stop:
                    return stop
                next_test = self.taken + 1 + self.taken // 8  # Tests cost more than steps do.
        return self.verdict(final=True) or self.ran_out()

    def advice(self, reason: str) -> str:
        """For a run with a given α that diverged."""
        if self.is_above_limit():
            reason = self.too_large()
        if self.alpha_max:
            subject = "Batch descent" if self.batch_size else "It"
            reason += f"\n  {subject} converges for alpha < {rounded_down(self.alpha_max)}."
        if self.is_plain:
            return f"{reason} Leave {option('alpha')} out to have it chosen."
        return reason


@np.errstate(all="ignore")
def descend(
    objective: Objective,
    start: Array,
    settings: Settings,
    guide: Guide,
    progress: Progress | None = None,
    rule: updates.Rule | None = None,
    quadratic: Quadratic | None = None,
) -> Run:
    """Takes exactly `steps` steps, short of overflow; or, given none, runs until a test stops it.

    With no `rule`, the steps are chosen. `quadratic` is the same cost, if it has a form that needs no data.
    """
    if (settings.steps or 0) > MAX_STEPS:
        raise InputError(f"every cost is kept, so a run may have {MAX_STEPS:,} steps at most.")
    descent = _Descent(objective, start, settings, guide, rule, quadratic)
    status, reason = descent.run(progress)
    if status == "diverged" and rule:
        reason = descent.advice(reason)
    path, costs = descent.path.whole(), np.concatenate(descent.costs)
    if status == "unfinished" and descent.has_no_newton_step():
        status, reason = stops.THROWN if is_far_above_start(costs) else stops.SINGULAR
    scaled = rule is None
    return Run(
        objective, path, costs, status, reason, descent.alpha, descent.alpha_max, scaled, descent.path.stride
    )
