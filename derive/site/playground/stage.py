"""What one playground is about, and what follows from that for its views."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import prod
from numbers import Real

import numpy as np

from derive.calculus.linear_rule import linear_step
from derive.convexity import proved_convex
from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.spec import Spec
from derive.formula.tree import Node
from derive.formula.unrolled import unrolled
from derive.formula.updates import ALPHA, Rule
from derive.kernels.batched import Batched
from derive.kernels.layouts import sizes_on
from derive.kernels.stepping import require_runnable
from derive.kernels.summed import Summed
from derive.site.playground import sliders
from derive.site.playground.sliders import Slider
from derive.site.playground.views import FOR_MANY, USUAL, VIEWS
from numeric import figures
from numeric.data import Array
from numeric.descent import Settings
from numeric.errors import InputError
from numeric.objective import Vector

MOST_ROWS = 300
_MOST_PARAMETERS, _MOST_OUTPUTS = 60, 5
"""Arrays are written out entry by entry. Beyond these sizes, deriving that takes many seconds."""


def require_small(objective: Summed | Batched) -> None:
    size, outputs = objective.layout.size, prod(objective.data.y.shape[1:])
    if size > _MOST_PARAMETERS or outputs > _MOST_OUTPUTS:
        raise InputError(
            f"the playground takes at most {_MOST_PARAMETERS} parameters and {_MOST_OUTPUTS} outputs or "
            f"classes. This model has {size:,} and {outputs:,}."
        )


def _kinks(*formulas: Node) -> list[Node]:
    calls = (part for formula in formulas for part in formula.walk() if part.op == "call")
    return [call for call in calls if call.text in FUNCTIONS and FUNCTIONS[call.text].kink]


class Stage:
    def __init__(
        self,
        spec: Spec,
        objective: Summed | Batched,
        minimum: Vector | None,
        rules: Sequence[Rule],
        views: Sequence[str] | None,
        start: Vector | None,
    ) -> None:
        require_small(objective)
        for rule in rules:
            require_runnable(rule)
            Settings(rule.numbers().get(ALPHA.text))  # It checks α.
        self.spec = spec
        self.objective: Summed | Batched = objective
        self.rules: Sequence[Rule] = rules
        self.size: int = objective.layout.size
        self.data = objective.data.thinned(MOST_ROWS)
        self.strengths: list[Slider] = sliders.of_penalty(spec)
        self.views = self._views(views)
        self.descends = bool({"cost", "rule", "stability"} & set(self.views))
        self.follows = not self.descends and (self.size > 2 or bool({"weights", "test"} & set(self.views)))
        """Whether the parameters stay at the minimum. With neither, the reader sets them."""
        self.seeks = self.size <= 2 or self.is_convex
        """Whether minima are looked for. Among many parameters, a local one would say little."""
        if self.follows and not (self.seeks and (self.size <= 2 or self.is_sparse or not objective.kinked)):
            raise InputError(
                "the playground cannot follow this cost's minimum. Add the view cost, to descend."
            )
        self.minimum = np.array(minimum, float) if self.seeks and minimum is not None else None
        self.start = self._start(start)

    def _views(self, asked: Sequence[str] | None) -> list[str]:
        if asked is None:
            return [view for view in USUAL.get(self.size, FOR_MANY) if VIEWS[view].applies(self)]
        if not asked or not set(asked) <= set(VIEWS):
            raise InputError(f"the playground cannot show {asked!r}.\n  List some of: {', '.join(VIEWS)}.")
        for view in asked:
            if not VIEWS[view].applies(self):
                raise InputError(f"the playground's view {view} needs {VIEWS[view].needs}.")
        return list(dict.fromkeys(asked))

    def _start(self, start: Vector | None) -> Array:
        if start is None and "turn" in self.views and not self.descends:
            start = self.minimum
        if start is None:
            start = figures.vantage(self.objective, self.minimum) if self.size <= 2 else np.zeros(self.size)
        values = np.array(start, object)
        are_numbers = values.shape == (self.size,) and all(isinstance(value, Real) for value in values)
        if not (are_numbers and np.isfinite(self.objective.cost(values.astype(float)))):
            raise InputError(
                "the playground's start must be a number for each parameter, with a defined cost."
            )
        return values.astype(float)

    @property
    def is_curve(self) -> bool:
        return len(self.data.inputs) == 1 and self.data.y.ndim == 1

    @property
    def has_regions(self) -> bool:
        return len(self.data.inputs) == 2 and self.objective.threshold is not None

    @cached_property
    def sliding(self) -> Spec:
        """The problem with any positive number for each strength of the penalty."""
        names = tuple(slider.name for slider in self.strengths)
        if not names:
            return self.spec
        fixed = tuple(pair for pair in self.spec.constants if pair[0] not in names)
        return replace(self.spec, constants=fixed, unvalued=names)

    @cached_property
    def scalar(self) -> Spec:
        """The same, with any arrays written out."""
        return unrolled(self.sliding, sizes_on(self.spec, self.data)) if self.spec.arrays else self.sliding

    @cached_property
    def is_convex(self) -> bool:
        """Whether every local minimum is a global one, wherever the data and the sliders are moved."""
        return self.objective.quadratic or proved_convex(self.sliding)

    @cached_property
    def is_sparse(self) -> bool:
        """Whether the cost has kinks, and all are where a parameter is 0, as the lasso's are."""
        spec = self.scalar
        if spec.penalty is None or _kinks(*spec.model.definitions.values(), spec.loss):
            return False
        at_zeros = {tree.call("abs", tree.name(name)) for name in spec.parameters}
        kinks = set(_kinks(spec.penalty))
        return bool(kinks) and kinks <= at_zeros

    @cached_property
    def sliders(self) -> list[Slider]:
        """The penalty's come first."""
        of_rules = [slider for rule in self.rules for slider in sliders.of_rule(rule)]
        return self.strengths + (of_rules if self.descends else [])

    def is_linear(self, rule: Rule) -> bool:
        """Whether a step is one matrix, whose eigenvalues then tell if descent converges."""
        if not (self.objective.quadratic and ALPHA in rule.hyper):
            return False
        try:
            step = linear_step(rule.lines, {}, tree.name("lambda'"))
        except InputError:
            return False
        return len(step.names) == 1 + len(rule.state) and not any(step.constant)
