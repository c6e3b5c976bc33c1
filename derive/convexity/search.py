"""The search for a witness. Floats only suggest; `Witness.confirmed` decides."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from derive.convexity.trials import DIGITS, Trials
from derive.convexity.witness import Witness
from derive.formula import tree
from derive.formula.floats import Array, rounded
from derive.formula.spec import Spec

Places = tuple[NDArray[np.intp], Array]
"""Points on lines: which line, and how many steps along it."""

# The work for each stage, in operations on one trial. A longer formula gets fewer trials.
_BATCH_WORK, _POLISH_WORK, _CONFIRM_WORK = 1_000_000, 200_000, 12_000
_FEWEST_ROWS, _MOST_ROWS = 50, 4000
_MOST_POLISHES = 150
_FEWEST_CHECKS, _CHECKS_PER_BATCH = 3, 6
_SCORE_DIGITS = 6
"""Scores are rounded, so that the last bits of a machine's floats do not choose the witness."""

_SIMPLEST = np.array([0, 1, -1, 2, -2, 3, -3], dtype=float)
_SIMPLE = np.array([*_SIMPLEST, 4, -4, 0.5, -0.5, 5, -5, 10, -10])
_COUNTS = np.array([1, 2, 10, 100, 1e4, 1e8])
_DECADES, _LAST_DECADES = (0, 1, 1, 2, 3, 8), 30
"""Over how many powers of ten each random batch is spread: plain numbers first."""
_FROM_FORMULA = 0.15
"""The share of numbers that are taken from the formula, whose thresholds they often are."""
_DENSITIES = (0.2, 0.6, 1)
"""The share of a trial's numbers that are not 0."""
_MANY = 20
"""From this many numbers on, polishing tries fewer changes to each."""

_OUTWARDS = np.concatenate([np.geomspace(1e-6, 0.1, 20), np.arange(1, 64) / 8, np.geomspace(8, 1e7, 120)])
_ALONG_LINE = np.concatenate([-_OUTWARDS[::-1], [0], _OUTWARDS])
_WIDTHS = np.outer(10.0 ** np.arange(1, -11, -1), [1, 0.3]).ravel()
"""The chords that are tried around a suspect place, from 10 steps down to a few parts in 10¹¹."""
_ZOOMS, _ZOOM_POINTS = 3, 17
_CURVATURE_ROUNDING = 1e-13
"""The relative error allowed for in the costs that make a second difference."""
_MOST_GAPS = 200
_BISECTIONS = 44
"""Enough for 13 digits."""


def _positive(values: Array) -> Array:
    return np.where(values == 0, 1, abs(values))


class _Search:
    def __init__(self, spec: Spec) -> None:
        self.trials = Trials(spec)
        self.random = self.trials.random
        self.rows = max(_FEWEST_ROWS, min(_MOST_ROWS, _BATCH_WORK // self.trials.size))
        numbers = {float(part.text) for part in self.trials.parts if part.op == "number"}
        self.numbers = np.array(sorted(numbers | {1.0}))

    def _random_numbers(self, rows: int, decades: int) -> Array:
        random, shape = self.random, (rows, self.trials.width)
        if decades == 0:
            return random.choice(_SIMPLEST[1:], shape)
        batch = random.choice(_SIMPLE[1:], shape)
        from_formula = random.rand(*shape) < _FROM_FORMULA
        batch = np.where(from_formula, np.sign(batch) * random.choice(self.numbers, shape), batch)
        powers = random.randint(-decades, decades + 1, shape)
        batch *= 10.0 ** np.where(random.rand(*shape) < 0.5, powers, 0)  # Half keep their size.
        batch[:, self.trials.step] *= 10.0 ** random.randint(
            -decades, 2, (rows, 1)
        )  # Steps tend to be short.
        return batch

    def _with_zeros(self, batch: Array) -> Array:
        """With many numbers set to 0. Half of the trials move one parameter only, and each moves some."""
        random, rows, n = self.random, len(batch), self.trials.n
        kept = random.rand(*batch.shape) < random.choice(_DENSITIES, (rows, 1))
        kept[:, self.trials.step] &= random.rand(rows, n) < random.choice([0, 1], (rows, 1))
        kept[np.arange(rows), random.randint(-n, 0, rows)] = True
        return np.where(kept, batch, 0)

    def _random_batch(self, rows: int, decades: int) -> Array:
        trials, domain = self.trials, self.trials.spec.domain
        batch = self._with_zeros(self._random_numbers(rows, decades))
        y = batch[:, trials.y]
        if trials.spec.target == "class":
            batch[:, trials.y] = np.eye(y.shape[1])[self.random.randint(y.shape[1], size=rows)]
        elif domain.values:
            batch[:, trials.y] = self.random.choice(domain.values, y.shape)
        elif domain.holds:
            batch[:, trials.y] = np.where(domain.holds(y), y, _positive(y))
        batch[:, trials.constants] = _positive(batch[:, trials.constants])
        batch[:, trials.m] = self.random.choice(_COUNTS, rows) if trials.holds_m else 1
        return batch

    def _least_curvature(self, lines: Array) -> Iterator[Places]:
        """On each line, where the second difference of J is lowest, found ever more closely."""
        rows, ts = np.arange(len(lines)), np.tile(_ALONG_LINE, (len(lines), 1))
        for _ in range(_ZOOMS):
            cost, spacing = self.trials.cost(lines, ts), np.diff(ts)
            curvature = np.diff(np.diff(cost) / spacing) / (ts[:, 2:] - ts[:, :-2])
            noise = _CURVATURE_ROUNDING * abs(cost[:, 1:-1]) / spacing[:, 1:] ** 2
            k = 1 + np.nan_to_num(curvature + noise, nan=np.inf).argmin(axis=1)
            yield rows, ts[rows, k]
            ts = np.linspace(ts[rows, k - 1], ts[rows, k + 1], _ZOOM_POINTS, axis=1)

    def _gaps(self) -> list[int]:
        """The slots of what is 0 at a kink or a pole: a parameter, sums, comparisons, and ties as in max."""
        parts = self.trials.parts
        gaps = [part for part in parts if part.op in ("add", "compare")]
        gaps += [tree.equal(*part.args) for part in parts if part.op == "call" and len(part.args) == 2]
        parameter = tree.name(self.trials.spec.parameters[-1])
        return [self.trials.evaluator.slot(gap) for gap in (parameter, *gaps[:_MOST_GAPS])]

    def _crossings(self, lines: Array) -> Places:
        """Some of the places where a gap changes sign, found by bisection."""
        gaps = self._gaps()
        signs = np.sign(self.trials.values(lines, _ALONG_LINE, gaps))
        before, after = signs[..., :-1], signs[..., 1:]
        crossings = np.argwhere((before * after <= 0) & (before != 0))
        gap, rows, k = self.random.permutation(crossings)[: self.rows // 8].T  # Each gives many trials.
        lo, hi = _ALONG_LINE[k], _ALONG_LINE[k + 1]
        for _ in range(_BISECTIONS):
            middle = (lo + hi) / 2
            values = self.trials.values(lines[rows], middle[:, None], gaps)[gap, np.arange(len(rows)), 0]
            not_crossed = np.sign(values) == before[gap, rows, k]
            lo, hi = np.where(not_crossed, middle, lo), np.where(not_crossed, hi, middle)
        return rows, hi

    def _around(self, lines: Array, places: Places) -> Iterator[Array]:
        """Chords of every width, centred on the places and then beside them."""
        (rows, ts), middle, step = places, self.trials.middle, self.trials.step
        batch = lines[rows]
        batch[:, middle] += ts[:, None] * batch[:, step]
        short = rounded(batch.round(DIGITS), DIGITS - 2)  # Two digits are left for the step.
        batch = np.repeat(short, len(_WIDTHS), axis=0)
        batch[:, step] *= np.tile(_WIDTHS, len(rows))[:, None]
        yield batch
        beside = batch.copy()  # A jump shows only from one side.
        beside[:, middle] += batch[:, step] / 2
        yield beside

    def batches(self) -> Iterator[Array]:
        for decades in _DECADES:
            yield self._random_batch(self.rows, decades)
        lines = self._random_batch(max(4, self.rows // 50), 0)  # Few, as each is followed at many points.
        for places in self._least_curvature(lines):
            yield from self._around(lines, places)
        yield from self._around(lines, self._crossings(lines))
        yield self._random_batch(self.rows, _LAST_DECADES)

    def _neighbours(self, trial: Array) -> Array:
        """The trial with one number changed, or with its whole step scaled."""
        columns = np.delete(np.arange(len(trial)), self.trials.m)
        if len(columns) >= _MANY:
            columns = columns[trial[columns] != 0]
        simple = _SIMPLEST if len(columns) < _MANY else _SIMPLEST[:2]
        changes = [np.full(len(columns), value) for value in simple]
        changes += [rounded(trial[columns], 1), rounded(trial[columns], 3), 2 * trial[columns]]
        changed = np.tile(trial, (len(changes) * len(columns), 1))
        changed[np.arange(len(changed)), np.tile(columns, len(changes))] = np.concatenate(changes)
        scales = np.array([[0.1], [2], [10]])
        scaled = np.tile(trial, (len(scales), 1))
        scaled[:, self.trials.step] *= scales
        return np.vstack([changed, scaled])

    def ranked(self, batch: Array) -> tuple[Array, Array]:
        """The promising trials, plainest first, and their scores."""
        batch = self.trials.promising(batch, self.rows)
        scores = self.trials.obscurity(batch).round(_SCORE_DIGITS)
        order = np.argsort(scores, kind="stable")
        return batch[order], scores[order]

    def polished(self, trial: Array, score: float) -> Array:
        """Moves to the plainest neighbour, for as long as that makes the witness plainer."""
        for _ in range(min(_MOST_POLISHES, _POLISH_WORK // self.trials.size)):
            neighbours, scores = self.ranked(self._neighbours(trial))
            if len(neighbours) == 0 or scores[0] >= score:
                break
            trial, score = neighbours[0], scores[0]
        return trial


def witnesses(spec: Spec) -> Iterator[Witness]:
    """The confirmed ones that a fixed amount of searching finds, for a problem in scalars."""
    search = _Search(spec)
    checks_left = max(_FEWEST_CHECKS, _CONFIRM_WORK // search.trials.size)
    with np.errstate(all="ignore"):
        for batch in search.batches():
            trials, scores = search.ranked(batch)
            for k in range(min(len(trials), checks_left, _CHECKS_PER_BATCH)):
                checks_left -= 1
                found = search.trials.witness(trials[k])
                if found.confirmed():
                    plainer = search.trials.witness(search.polished(trials[k], scores[k]))
                    yield plainer if plainer.confirmed() else found


def find_witness(spec: Spec) -> Witness | None:
    """
    >>> from derive.formula.spec import specify
    >>> find_witness(specify("c", "-abs(yhat)")).as_json()
    {'example': {'y': '0'}, 'a': {'c': '-1'}, 'b': {'c': '1'}}
    """
    return next(witnesses(spec), None)
