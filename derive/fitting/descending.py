"""`descend`: gives the loop a start, the steps to choose, and the judge's word on where it is."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property

from derive.convexity import proved_convex
from derive.fitting import direct, existence, starts, undefined
from derive.fitting.arrays import ArrayGuide
from derive.fitting.judge import Verdict, judge, not_reached
from derive.fitting.uniqueness import has_idle_direction
from derive.formula.updates import Rule
from derive.kernels.batched import Batched
from derive.kernels.collapsed import Collapsed
from derive.kernels.rebased import dependence_is_real, well_conditioned
from derive.kernels.summed import Summed
from numeric import descent
from numeric.blocks import serial_blas
from numeric.data import Array
from numeric.downhill import downhill, patience
from numeric.newton import Step


class _Guide:
    """The loop's `Guide` for one run."""

    most_steps = descent.MAX_STEPS

    def __init__(self, objective: Summed) -> None:
        self.objective = objective
        self.judged = objective
        """The judge sees the cost in the parameters in which the steps were taken."""
        self.latest: Array | None = None
        """The latest chosen step, in those parameters."""
        self.verdict: Verdict | None = None
        """The judge's latest word."""

    @cached_property
    def convex(self) -> bool:
        return self.objective.quadratic or proved_convex(self.objective.code.spec)

    @cached_property
    def solution(self) -> direct.Solution | None:
        if isinstance(self.objective, Collapsed) and self.objective.quadratic:
            return direct.solve(self.objective, precise=False)
        return None

    @cached_property
    def why_no_minimum(self) -> str:
        if self.solution:
            return existence.BOTTOMLESS if self.solution.unique is None else ""
        return existence.separation(self.objective)

    def _anchored(self) -> Summed | None:
        """A quadratic cost whose minimum is known, in the form in which floats come closest to that."""
        objective = self.objective
        if not (self.solution and isinstance(objective, Collapsed) and dependence_is_real(objective)):
            return None
        if objective.code.spec.penalty:
            return objective
        return objective.anchored(self.solution.theta, self.solution.cost)

    def steps_from(self, theta: Array) -> Iterator[Step]:
        stepped = self._anchored()
        if stepped is None:
            stepped = well_conditioned(self.objective)
            self.judged = stepped
        for step in downhill(stepped, stepped.own(theta), patience(self.convex)):
            self.latest = step.theta
            yield step._replace(theta=stepped.original(step.theta))

    def at_minimum(self, theta: Array) -> bool:
        point = self.judged.own(theta) if self.latest is None else self.latest
        self.verdict = judge(self.judged, point)
        if self.verdict.doubt:
            return False
        # Only the second-derivative test spares the search for evidence that there is no minimum.
        return self.verdict.strict or not self.why_no_minimum

    def has_idle_direction(self, theta: Array) -> bool:
        return has_idle_direction(self.judged)


def _start(guide: _Guide | ArrayGuide, values: starts.Given, settings: descent.Settings) -> Array:
    objective = guide.objective
    if isinstance(objective, Batched):
        return starts.for_arrays(objective, values, guide.convex, settings.seed)
    if settings.alpha is not None:
        zeros = starts.from_zeros(objective, values)
        if not objective.is_defined(zeros):
            raise undefined.at_start(objective, zeros)
        return zeros
    if guide.convex or guide.why_no_minimum:
        return starts.anywhere(objective, values)
    return starts.in_best_valley(objective, values, on_the_slope=True)


def _explained(run: descent.Run, guide: _Guide | ArrayGuide) -> descent.Run:
    """With what the loop could not know of where it ended."""
    verdict = guide.verdict
    if verdict is None:
        return run
    if run.status == "unfinished" and verdict.doubt not in ("", not_reached()):
        return replace(run, reason=verdict.doubt)  # It says more than that the steps ran out.
    if run.status != "converged":
        return run
    if not guide.convex:
        return replace(run, reason="the parameters are at a local minimum; a lower one may exist.")
    if not verdict.strict and guide.has_idle_direction(run.theta):
        return replace(run, reason="the parameters are at a minimum, but on this data it is not unique.")
    return run


def descend(
    objective: Summed | Batched,
    start: starts.Start,
    settings: descent.Settings,
    progress: descent.Progress | None = None,
    rule: Rule | None = None,
) -> descent.Run:
    guide = ArrayGuide(objective, settings.steps) if isinstance(objective, Batched) else _Guide(objective)
    with nullcontext() if isinstance(objective, Summed) and objective.quadratic else serial_blas():
        theta = _start(guide, starts.given(objective, start), settings)
        run = descent.descend(objective, theta, settings, guide, progress)
        run = _explained(run, guide)
    chosen_to_the_end = settings.alpha is None and settings.steps is None
    if run.status == "unfinished" and chosen_to_the_end:
        reason = existence.bottomless(objective, theta, run.theta)
        if reason:
            return replace(run, status="no minimum", reason=reason)
        advice = undefined.missing_link(objective.spec)
        if advice:
            return replace(run, reason=advice)
    return run
