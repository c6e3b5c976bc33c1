"""`descend`: gives the loop a start, the steps to choose, and the judge's word on where it is."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from derive.calculus import stability
from derive.convexity import proved_convex
from derive.fitting import direct, existence, starts, undefined
from derive.fitting.arrays import ArrayGuide
from derive.fitting.judge import Verdict, judge, not_reached
from derive.fitting.uniqueness import has_idle_direction
from derive.formula.update_shapes import vector_names
from derive.formula.updates import ALPHA, HESSIAN, Rule
from derive.kernels.batched import Batched
from derive.kernels.collapsed import Collapsed
from derive.kernels.condensed import condensed
from derive.kernels.rebased import dependence_is_real, well_conditioned
from derive.kernels.stepping import is_entrywise, stepping
from derive.kernels.summed import Summed
from numeric import descent, updates
from numeric.blocks import serial_blas
from numeric.data import Array
from numeric.downhill import downhill, patience
from numeric.errors import InputError
from numeric.limits import plain_limit
from numeric.newton import Step
from numeric.quadratic import Expansion, Quadratic
from numeric.survey import snapped
from numeric.wording import option

_MOST_FOR_EXPANSION = 1000
"""Entries of θ. The Hessian takes two passes over the data for each."""
_FEWEST_NEWTON_STEPS = 30
"""Enough to converge, where Newton's method does."""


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
            self.latest = snapped(stepped, step.theta)
            if self.latest is not step.theta:
                yield step._replace(theta=stepped.original(self.latest), cost=stepped.cost(self.latest))
                return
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


def _guide(objective: Summed | Batched, rule: Rule, steps: int | None) -> _Guide | ArrayGuide:
    if isinstance(objective, Summed):
        return _Guide(objective)
    guide = ArrayGuide(condensed(objective), steps)
    if rule.uses(HESSIAN):  # Each step then makes a pass for each entry.
        guide.most_steps = max(_FEWEST_NEWTON_STEPS, guide.most_steps // objective.layout.size)
    return guide


def _limit(rule: Rule, size: int, eigenvalues: Array) -> float | None:
    """A large Hessian gives only its largest eigenvalue. That will do if 0 would change nothing."""
    found = stability.alpha_max(rule, eigenvalues.tolist())
    if len(eigenvalues) < size and found != stability.alpha_max(rule, [0.0, *eigenvalues]):
        return None
    return found if found and np.isfinite(found) else None


def _runnable(objective: Summed | Batched, rule: Rule) -> updates.Rule | None:
    """None for gradient descent with no α, whose steps are chosen."""
    numbers = rule.numbers()
    descent.Settings(numbers.get(ALPHA.text))  # It checks α, however that was given.
    if ALPHA in rule.hyper and ALPHA.text not in numbers:
        if rule.is_plain:
            return None
        raise InputError(
            f"{rule.name or 'this update rule'} has no usual learning rate. "
            f"Give one, as in {option('alpha', 0.01)}."
        )
    size = objective.layout.size
    state = [np.zeros(size if name in vector_names(rule.lines) else ()) for name in rule.state]
    return updates.Rule(
        stepping(objective.spec, rule, numbers),
        state,
        numbers.get(ALPHA.text, np.nan),
        rule.is_plain,
        rule.uses(HESSIAN),
        plain_limit if rule.is_plain else partial(_limit, rule, size),
        is_entrywise(rule),
    )


def _without_data(objective: Summed | Batched, theta: Array, steps: int | None) -> Quadratic | None:
    """A quadratic cost in a form that needs no data, unless making that would take longer than the run."""
    if not objective.quadratic:
        return None
    if isinstance(objective, Collapsed):
        return objective
    p = len(theta)
    is_long = objective.data.m > p and (steps is None or steps > 2 * p)
    if p <= descent.FEW_ENTRIES or (p <= _MOST_FOR_EXPANSION and is_long):
        return Expansion(objective, theta)
    return None


def _start(
    objective: Summed | Batched, guide: _Guide | ArrayGuide, values: starts.Given, seed: int, chosen: bool
) -> Array:
    if isinstance(objective, Batched):
        is_given = len(values) == objective.layout.size  # Then no proof of convexity is waited for.
        return starts.for_arrays(objective, values, not is_given and guide.convex, seed)
    if not chosen:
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
    progress: descent.Progress | None,
    rule: Rule,
) -> descent.Run:
    """α is the rule's, and not that of the `settings`."""
    runnable = _runnable(objective, rule)
    with nullcontext() if isinstance(objective, Summed) and objective.quadratic else serial_blas():
        guide = _guide(objective, rule, settings.steps)
        in_batches = settings.deals_out(objective.data.m)
        stepped = objective if in_batches else guide.objective
        theta = _start(stepped, guide, starts.given(objective, start), settings.seed, chosen=runnable is None)
        quadratic = _without_data(stepped, theta, settings.steps) if runnable and not in_batches else None
        run = descent.descend(stepped, theta, settings, guide, progress, runnable, quadratic)
        run = _explained(run, guide)
    if stepped is not objective:
        run = replace(run, objective=objective)
    chosen_to_the_end = runnable is None and settings.steps is None
    if run.status == "unfinished" and chosen_to_the_end:
        reason = existence.bottomless(objective, theta, run.theta)
        if reason:
            return replace(run, status="no minimum", reason=reason)
        advice = undefined.missing_link(objective.spec)
        if advice:
            return replace(run, reason=advice)
    return run
