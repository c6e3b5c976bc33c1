"""Candidates for a witness, many at a time, judged in floats.

A trial is a row of numbers: the inputs, y, any constants that have no value, m, the midpoint, and the step
from it to either end.
"""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from derive.convexity.witness import Witness, target_names
from derive.formula import tree
from derive.formula.floats import Array, Evaluator, rounded
from derive.formula.spec import Spec

DIGITS = 12
"""The most that a witness's numbers have."""

_ROUNDING = 1e-14
"""A generous relative error for one operation: about 50 units in the last place."""
_CLEAR_OF_NOISE = 20
"""How many times larger than the effect of such errors a gap must be."""
_ENDS_AND_MIDDLE = np.array([-1.0, 0, 1])
_ALONG_CHORD = np.linspace(-1, 1, 13)
_PLAIN_SHARE = 0.3
"""A gap of this share of a figure's height is plain to see, and a larger one is no better."""
_READABLE_GAP, _READABLE_COST = 0.1, 100
"""A smaller gap, or a larger cost, takes more digits to print."""
_WORST = 200
"""The score of a curve that is undefined somewhere along its chord."""


def _reading_effort(values: Array) -> Array:
    """0 for 0, and 1 for 1. More for each further digit, for distance from 1, and a little for a minus."""
    further_digits = sum(abs(rounded(values, n) - values) > _ROUNDING * abs(values) for n in range(1, DIGITS))
    effort = 1 + 2 * further_digits + abs(np.log2(abs(values))) / 2 + (values < 0) / 8
    return np.where(values == 0, 0, effort)


class Trials:
    """The layout of one problem's trials, and its cost along them."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        targets = target_names(spec)
        self.columns = [*(name for name in spec.inputs if name not in targets), *targets]
        self.inputs = slice(len(self.columns) - len(targets))
        self.y = slice(self.inputs.stop, len(self.columns))
        self.m, self.n = len(self.columns) + len(spec.unvalued), len(spec.parameters)
        self.constants = slice(len(self.columns), self.m)
        self.width = self.m + 1 + 2 * self.n
        self.example = slice(self.m + 1)
        self.middle, self.step = slice(self.m + 1, -self.n), slice(-self.n, None)

        penalty = spec.penalty or tree.ZERO
        self.holds_m = spec.count in penalty.names()
        definitions = spec.model.map(spec.valued).definitions
        cost = spec.valued(tree.add(spec.loss, penalty))
        parts = [part for formula in (*definitions.values(), cost) for part in formula.walk()]
        self.parts = list(dict.fromkeys(parts))
        names = (*spec.unvalued, spec.count, *spec.parameters)
        variables = [*map(tree.data, self.columns), *map(tree.name, names)]
        self.size = len(parts) + 2 * len(variables)
        """About the work of evaluating one trial."""

        self.evaluator = Evaluator(variables, definitions)
        for name in definitions:  # In order, so that a long program needs no deep recursion.
            self.evaluator.slot(name)
        self._cost = self.evaluator.slot(cost)
        self._inexact = {
            self.evaluator.slot(part) for part in self.parts if part.op in ("call", "pow", "div")
        }
        self.random = np.random.RandomState(0)  # Its stream is frozen across NumPy's versions.

    def _variables(self, trials: Array, ts: Array) -> dict[int, Array]:
        """At middle + t·step, with a row for each trial and a column for each t."""
        fixed = [column[:, None] for column in trials[:, self.example].T]
        lines = zip(trials[:, self.middle].T, trials[:, self.step].T, strict=True)
        return dict(enumerate(fixed + [middle[:, None] + ts * step[:, None] for middle, step in lines]))

    def values(self, trials: Array, ts: Array, slots: list[int]) -> Array:
        """Of several of the evaluator's slots, one after another along the first axis."""
        needed = set().union(*(self.evaluator.sources[slot] for slot in slots))
        values = self.evaluator.run(self._variables(trials, ts), needed)
        return np.stack([np.broadcast_to(values[slot], (len(trials), ts.shape[-1])) for slot in slots])

    def cost(self, trials: Array, ts: Array) -> Array:
        return self.values(trials, ts, [self._cost])[0]

    def _cost_with_errors(self, trials: Array, ts: Array) -> Array:
        """With a random rounding error, exaggerated, in each call, power and quotient."""
        values = self._variables(trials, ts)
        for slot, (operation, args) in self.evaluator.steps.items():
            values[slot] = operation(*(values[arg] for arg in args))
            if slot in self._inexact:
                values[slot] = values[slot] * (
                    1 + _ROUNDING * self.random.uniform(-1, 1, np.shape(values[slot]))
                )
        return values[self._cost]

    def _allowed(self, trials: Array) -> NDArray[np.bool_]:
        allowed = np.all(np.isfinite(trials), axis=1)
        allowed &= np.all(trials[:, self.constants] > 0, axis=1)
        y = trials[:, self.y]
        if self.spec.target == "class":
            allowed &= (np.count_nonzero(y, axis=1) == 1) & (y.sum(axis=1) == 1)
        elif self.spec.domain.holds:
            allowed &= np.all(self.spec.domain.holds(y), axis=1)
        return allowed

    def promising(self, trials: Array, most: int) -> Array:
        """Those that are allowed, and whose midpoint is above the chord by more than rounding."""
        trials = trials[self._allowed(trials)]
        cost = self.cost(trials, _ENDS_AND_MIDDLE)
        left, middle, right = cost.T
        gap = middle - (left + right) / 2
        kept = np.flatnonzero(gap > _ROUNDING * abs(cost).max(axis=1))[:most]
        noise = abs(self._cost_with_errors(trials[kept], _ENDS_AND_MIDDLE) - cost[kept]).max(axis=1)
        return trials[kept[gap[kept] > _CLEAR_OF_NOISE * noise]]

    def obscurity(self, trials: Array) -> Array:
        """Low for short numbers and a curve that stands plainly above its whole chord.

        The weights are a matter of taste: they choose among witnesses, and decide no verdict.
        """
        cost = self.cost(trials, _ALONG_CHORD)
        chord = (cost[:, :1] * (1 - _ALONG_CHORD) + cost[:, -1:] * (1 + _ALONG_CHORD)) / 2
        above = cost - chord
        gap, largest = above[:, len(_ALONG_CHORD) // 2], abs(cost).max(axis=1)
        share_of_height = np.minimum(gap / np.ptp(cost, axis=1), _PLAIN_SHARE)
        dip_below_chord = np.clip(-above.min(axis=1) / gap, 0, 1)
        digits_to_print = np.log10(1 + largest / gap + _READABLE_GAP / gap + largest / _READABLE_COST)
        of_curve = -3 * np.log2(share_of_height) + 6 * dip_below_chord + digits_to_print

        middle, step = trials[:, self.middle], trials[:, self.step]
        printed = np.hstack([trials[:, self.example], middle - step, middle + step, middle])
        has_no_input = (trials[:, self.inputs] == 0).all(axis=1)
        of_numbers = _reading_effort(printed).sum(axis=1) / 2 + 2 * has_no_input
        return np.nan_to_num(of_curve, nan=_WORST, posinf=_WORST) + of_numbers

    def witness(self, trial: Array) -> Witness:
        """The trial in exact numbers. It is yet to be confirmed."""
        exact = [Fraction(f"{value:.{DIGITS}g}") for value in trial]
        example = dict(zip(self.columns, exact[: self.y.stop], strict=True))
        constants = dict(zip(self.spec.unvalued, exact[self.constants], strict=True))
        lines = list(zip(exact[self.middle], exact[self.step], strict=True))
        ends = sorted([middle + side * step for middle, step in lines] for side in (-1, 1))
        a, b = (dict(zip(self.spec.parameters, end, strict=True)) for end in ends)
        return Witness(example, a, b, int(exact[self.m]) if self.holds_m else None, self.spec, constants)
