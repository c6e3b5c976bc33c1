"""Looks for rows in every case of a cost, by moving one variable at a time to the border of a kink."""

import numpy as np
from numpy.typing import NDArray

from derive.check.cases import Case, Cases, Mask, Survey
from derive.formula.floats import rounded
from numeric.data import Array

Indices = NDArray[np.intp]

_ROUNDS = 8
_LINES = 16  # Searched at once for each border.
_ZOOMS = 14  # Each narrows the interval at least eightfold, so together they give 12 digits.
_ENOUGH = 100  # Rows inside the domain.


def visible(cases: Cases, survey: Survey) -> Mask:
    """For each row and kink, whether a fault in its case would show above the tolerance."""
    return survey.usable[:, None] & (survey.influence > max(1e-5, 10 * cases.eps))


def inside(cases: Cases, survey: Survey, case: Case) -> Mask:
    return visible(cases, survey)[:, case.kink] & np.isin(survey.signs[:, case.kink], case.signs)


def extremity(rows: Array, survey: Survey) -> Array:
    """By how many powers of ten each row is from an everyday one."""
    sizes = np.abs(np.log10(np.where(rows == 0, 1, np.abs(rows)))).max(axis=1)
    closeness = -np.log10(survey.distance.min(axis=1, initial=1)) - 2
    return np.max([sizes, closeness, 4 * np.log10(survey.strain)], axis=0)


def patterns(*tables: Array | Mask) -> Indices:
    """Numbers the rows so that equal ones, in all of these tables, get the same number."""
    table = np.nan_to_num(np.column_stack(tables), nan=2).astype(np.int64)
    hashes = table @ np.random.default_rng(0).integers(2**40, size=table.shape[1])
    return np.unique(hashes, return_inverse=True)[1]


class Search:
    """`rows` holds all that was tried, and `survey` says where each stands."""

    def __init__(self, cases: Cases) -> None:
        self.cases, self.random = cases, np.random.default_rng(0)
        numbers = np.array([number for number in cases.numbers if number > 0])
        sizes = np.concatenate([10.0 ** np.arange(-12, 12.1, 0.5), numbers, 2 * numbers, numbers / 2])
        self._grid = np.unique([*-sizes, 0, *sizes])
        self.rows = np.vstack([self._drawn(100, decades) for decades in (0, 1, 3, 6)])
        self.survey = cases.survey(self.rows)

        limits = list(map(cases.tape.slot, cases.limits))
        for done in range(_ROUNDS):
            stuck = bool(self._missing()) or self._easy().sum() < _ENOUGH
            if done >= 2 and not stuck:  # Two rounds also reach most pairs of cases.
                break
            if stuck:
                self._add(self._mutated(self._seeds(200)))
                for k, limit in enumerate(limits):
                    if self.survey.broken[:, k].any():
                        self._cross(limit, border=False)
            for kink, gap in zip(cases.kinks, cases.gaps, strict=True):
                self._cross(gap, border=kink.call.text == "where" or kink.call.op == "data")

    def _drawn(self, count: int, decades: int) -> Array:
        """Random rows, whose sizes reach this many powers of ten either way."""
        cases, random = self.cases, self.random
        shape = (count, cases.width)
        own, shared = random.uniform(-1, 1, shape), random.uniform(-1, 1, (count, 1))
        rows = random.uniform(0.1, 2, shape) * 10 ** (
            decades * np.where(random.random(shape) < 0.5, own, shared)
        )
        share_negative = random.choice([0, 0.5], (count, 1))
        rows = rounded(np.where(random.random(shape) < share_negative, -rows, rows), 3)
        outputs = cases.y.stop - cases.y.start
        if cases.spec.target == "class":
            rows[:, cases.y] = random.choice(np.eye(outputs), count)
        elif cases.spec.domain.values:
            rows[:, cases.y] = random.choice(cases.spec.domain.values, (count, outputs))
        elif cases.spec.domain.holds:
            rows[:, cases.y] = np.abs(rows[:, cases.y])
        rows[:, cases.m] = random.integers(3, 7, count)
        return rows

    def _mutated(self, rows: Array) -> Array:
        redrawn = self.random.random(rows.shape) < 0.3
        return np.where(redrawn, self._drawn(len(rows), self.random.choice([1, 6])), rows)

    def _add(self, rows: Array) -> None:
        self.rows = np.vstack([self.rows, rows])
        self.survey = Survey._make(
            map(np.concatenate, zip(self.survey, self.cases.survey(rows), strict=True))
        )

    def _easy(self) -> Mask:
        return self.survey.usable & (self.survey.strain <= 1)

    def _missing(self) -> list[Case]:
        found = visible(self.cases, self.survey) & self._easy()[:, None]
        return [
            case
            for case in self.cases.all
            if not np.isin(self.survey.signs[found[:, case.kink], case.kink], case.signs).any()
        ]

    def _seeds(self, count: int) -> Array:
        """Rows to start from. Each pattern of cases gets its turn, and most of all a promising one."""
        survey = self.survey
        pattern = patterns(survey.signs, visible(self.cases, survey), survey.broken, survey.usable)
        weight = 2.0 ** -np.nan_to_num(extremity(self.rows, survey), nan=30).clip(max=30)
        weight /= np.bincount(pattern, weight)[pattern]
        weight *= 8.0 ** -survey.broken.sum(axis=1).clip(max=100)
        for case in self._missing():
            halfway = np.isin(survey.signs[:, case.kink], case.signs) | (survey.influence[:, case.kink] > 0)
            weight[halfway] *= 2
        return self.rows[self.random.choice(len(weight), count, p=weight / weight.sum())]

    def _cross(self, gap: int, border: bool) -> None:
        """Adds rows on both sides of a root of the gap, near and far; and on it, for a `border`."""
        cases = self.cases
        free = [k for k in range(cases.width) if k in cases.tape.sources[gap] and k != cases.m]
        if cases.spec.domain.values or cases.spec.target == "class":
            free = [k for k in free if k not in range(cases.width)[cases.y]]
        if not free:
            return
        seeds, variables = self._seeds(_LINES), self.random.choice(free, _LINES)
        roots = self._roots(gap, seeds, variables)
        is_zero = np.abs(roots) < 1e-6 * self._grid[self._grid > 0][0]
        size = np.where(is_zero, 1, np.abs(roots))
        places = [
            rounded(roots, digits, shift, size) for digits in (0, 1, 2, 3, 4, 5, 7, 10) for shift in (-1, 1)
        ]
        places += [rounded(roots, digits, 0, size) for digits in (4, 10)]
        rows = _along(seeds, variables, np.column_stack(places))
        self._add(rows if border else rows[cases.value(gap, rows) != 0])

    def _roots(self, gap: int, seeds: Array, variables: Indices) -> Array:
        """On each line, a place where the gap changes sign, or else comes closest to 0."""
        lines = np.arange(len(seeds))
        start = seeds[lines, variables]
        grid = np.sort(np.column_stack([np.tile(self._grid, (len(seeds), 1)), start]))
        for _ in range(_ZOOMS):
            values = self.cases.value(gap, _along(seeds, variables, grid)).reshape(grid.shape)
            signs = np.sign(values)
            crossings = (signs[:, :-1] != signs[:, 1:]) & ~np.isnan(signs[:, :-1] + signs[:, 1:])
            crossing = (crossings * self.random.random(crossings.shape)).argmax(axis=1)
            closest = np.nan_to_num(np.abs(values), nan=np.inf).argmin(axis=1).clip(1, grid.shape[1] - 2)
            crosses = crossings.any(axis=1)
            low = grid[lines, np.where(crosses, crossing, closest - 1)]
            high = grid[lines, np.where(crosses, crossing, closest) + 1]
            grid = np.linspace(low, high, 17, axis=1)
        return (low + high) / 2


def _along(seeds: Array, variables: Indices, places: Array) -> Array:
    """Each seed, with its variable set to each of its places in turn."""
    moves = np.arange(seeds.shape[1]) == variables[:, None]
    return np.where(moves[:, None, :], places[:, :, None], seeds[:, None, :]).reshape(-1, seeds.shape[1])
