"""The data sets that a gradient is compared on: everyday ones, some in each case, and the user's own."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from derive.check.cases import Cases, Mask
from derive.check.samples import made_up
from derive.check.search import Search, extremity, patterns, visible
from derive.check.sizes import at_sizes
from derive.formula.floats import rounded
from numeric.data import Array, Data

_EVERYDAY = 24
_FOR_PAIRS = 40  # Data sets spent on pairs of cases, once each single case has its own.
_OWN_ROWS = 50


class Sample(NamedTuple):
    rows: Array
    """They share m and the parameters."""
    is_own: bool = False


def _everyday(cases: Cases) -> Iterator[Array]:
    """Readable examples first. Then both signs and many sizes."""
    random, p = np.random.default_rng(0), cases.width - cases.theta.start
    spec = at_sizes(cases.spec, cases.sizes)
    decimals = 3 if cases.spec.arrays else 1  # Among many short numbers, one is nearly always 0.
    for k in range(3 * _EVERYDAY):
        plain, signed = k < 6, k >= 6 and k % 3 > 0
        spread = 1 if plain else 10.0 ** (k % 7 - 2)
        data = made_up(spec, 3 + k % 4, k, signed, spread, 1 if plain else 4)
        theta = random.uniform(-1 if signed or k % 2 else 0.1, 1, p)
        if not plain:
            theta *= min(spread, 2 / p**0.5 if k % 2 else 100)
        yield cases.rows(data, theta.round(decimals if plain else 6))


def _easy(cases: Cases, candidates: list[Array]) -> Iterator[Array]:
    survey = cases.survey(np.vstack(candidates))
    easy = survey.usable & (survey.strain <= 1)
    for rows, fine in zip(candidates, np.split(easy, np.cumsum(list(map(len, candidates)))), strict=False):
        if fine.all():
            yield rows


def _goals(search: Search) -> Mask:
    """For each row, the goals that it meets: each side of each kink, where it weighs most and close by."""
    survey, cases = search.survey, search.cases
    easy, seen = survey.strain <= 1, visible(cases, survey)
    # Close enough to tell x > 2013 from x > 2014, if the precision allows.
    near = survey.distance < max(2e-4, 50 * cases.eps)
    goals = []
    for k in range(len(cases.kinks)):
        influence = survey.influence[:, k]
        for sign in (-1, 0, 1):
            side = survey.usable & (survey.signs[:, k] == sign)
            goals.append(side & easy & near[:, k] & (influence > 0))
            # A case that cannot matter is tried all the same: it may matter to a faulty gradient.
            for preferred in (seen[:, k], easy):
                if (side & preferred).any():
                    side &= preferred
            goals.append(side & (influence >= min(0.01, influence[side].max(initial=0) / 2)))
    return np.array([goal for goal in goals if goal.any()], bool).reshape(-1, len(easy)).T


def _covering(search: Search) -> Iterator[int]:
    """Rows that meet every goal, and then pairs of goals: a greedy cover, by the plainest rows."""
    goals, oddness = _goals(search), extremity(search.rows, search.survey)
    if not goals.size:
        return
    needed = max(oddness[goal].min() for goal in goals.T)
    order = np.argsort(oddness, kind="stable")
    order = order[oddness[order] <= needed + 2]
    order = order[np.sort(np.unique(patterns(goals[order]), return_index=True)[1])]
    met = goals[order].astype(float)
    open_pairs = np.ones((goals.shape[1],) * 2)
    for_pairs = 0
    while for_pairs < _FOR_PAIRS:
        gain = met @ open_pairs.diagonal()
        if not gain.any():
            gain = ((met @ open_pairs) * met).sum(axis=1)
            for_pairs += 1
        if not gain.any():
            return
        best = gain.argmax()
        open_pairs *= 1 - np.outer(met[best], met[best])
        yield order[best]


def _around(search: Search, index: int, mixed: bool) -> Array:
    """A data set that starts with this row. The others are in the same cases, or else in `mixed` ones."""
    cases, random, row = search.cases, search.random, search.rows[index]
    data = slice(cases.m)
    rows = np.tile(row, (80, 1))
    if mixed:
        rows[1:, data] = random.choice(search.rows[:, data], len(rows) - 1)
    else:
        # Jitter the row by less and less. The last few stay copies, for a case that allows nothing else.
        for group, digits in zip(np.split(rows[1:77], 4), (2, 3, 5, 8), strict=True):
            jitter = random.uniform(-3, 3, group[:, data].shape) * 10.0 ** (1 - digits)
            moved = rounded(row[data] * (1 + jitter), digits + 1)
            group[:, data] = np.where(random.random(moved.shape) < 0.6, moved, row[data])
    survey = cases.survey(rows)
    oddness = extremity(rows, survey)
    fine = survey.usable & (survey.strain <= max(1, survey.strain[0]))
    fine &= oddness <= max(3, oddness[0] + 0.5)
    pattern = patterns(survey.signs, survey.usable)
    fine[1:] &= (pattern[1:] != pattern[0]) if mixed else (pattern[1:] == pattern[0])
    return np.resize(rows[fine], (int(row[cases.m]), cases.width))


def _own(search: Search, data: Data) -> Iterator[Array]:
    """Up to three samples of the user's data, with parameters at which the most rows are defined."""
    cases, random = search.cases, search.random
    columns = (*data.inputs, data.y)
    extremes = [pick(column) for column in columns for pick in (np.argmin, np.argmax)]
    # Parameters of many sizes, the plainest first, and then those that the search found in the domain.
    size = max(1, *(np.abs(column).max() for column in columns))
    found = search.rows[search.survey.usable, cases.theta]
    for _ in range(3):
        some = data.take(np.union1d(random.choice(data.m, min(data.m, _OWN_ROWS), replace=False), extremes))
        thetas = random.uniform(-1, 1, (60, len(cases.spec.parameters)))
        thetas[::2] = np.abs(thetas[::2])
        thetas[10:] *= size ** random.choice([-2, -1, -1, 0, 1], thetas[10:].shape)
        thetas[10:20] = random.uniform(-1, 1, thetas[10:20].shape) / size
        thetas = np.vstack([rounded(thetas, 3), random.permutation(found)[:60]])
        rows = np.stack([cases.rows(some, theta) for theta in thetas])
        survey = cases.survey(rows.reshape(-1, cases.width))
        usable = survey.usable.reshape(len(thetas), -1)
        strain = np.where(usable, survey.strain.reshape(usable.shape), 0).max(axis=1, initial=1)
        best = np.lexsort((strain, -usable.sum(axis=1)))[0]
        if usable[best].any():
            yield cases.rows(some.take(np.flatnonzero(usable[best])), thetas[best])


def samples(cases: Cases, data: Data | None) -> list[Sample]:
    search = Search(cases)
    sets = list(islice(_easy(cases, list(_everyday(cases))), _EVERYDAY))
    # Where the domain lies elsewhere, the plainest rows that the search found make up the number.
    usable = np.flatnonzero(search.survey.usable)
    order = np.lexsort((extremity(search.rows, search.survey)[usable], search.survey.strain[usable] > 1))
    plainest = usable[order][: 4 * (_EVERYDAY - len(sets)) : 4]
    sets += [_around(search, index, mixed=False) for index in plainest]
    for k, index in enumerate(_covering(search)):
        sets.append(_around(search, index, mixed=False))
        if k % 3 == 0:
            sets.append(_around(search, index, mixed=True))
    own = [] if data is None else [Sample(rows, is_own=True) for rows in _own(search, data)]
    return own + list(map(Sample, sets))
