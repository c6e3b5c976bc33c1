"""The same cost in parameters whose features are far from dependent.

Powers of a year agree in their first dozen digits, so floats lose what tells them apart. Here the
combinations that matter are formed once, with 32 digits, and take the features' place.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from operator import add

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy.polys.matrices import DomainMatrix

from derive.kernels.summed import Summed
from numeric.blocks import slices
from numeric.collapse import triangular, unit_rows
from numeric.data import Array, Data
from numeric.precise import Double, Exact
from numeric.survey import ROUNDING

_ILL_CONDITIONED = 1e-5
"""Below this ratio of singular values, cancellation eats into the cost's last 5 of 16 digits."""
_ONLY_ROUNDING = 1e-4
"""A feature is only rounding if a change in the data's last digit changes it by this share."""


def _combined(objective: Summed, columns: Sequence[Array], turn: Array) -> Array:
    """A row for each column of `turn`: that combination of the parameters' features."""
    table = np.empty((turn.shape[1], len(columns[0])))
    for rows in slices(len(columns[0]), 16):
        count = rows.stop - rows.start
        features = objective.code.precise_features(Double, [column[rows] for column in columns])
        for combination, weights in zip(table, turn.T, strict=True):
            pairs = zip(features, weights, strict=True)
            total = reduce(add, (f * Double.full(count, Fraction(w)) for f, w in pairs if w))
            combination[rows] = total.high + total.low
    return table


def _are_rounding(objective: Summed, turn: Array, combined: Array) -> NDArray[np.bool_]:
    """Which combinations are 0, as far as the data's own digits can tell."""
    columns = np.array(objective.columns(slice(None)))
    ends = np.random.default_rng(0).choice([-np.inf, np.inf], columns.shape)
    nudged = np.where(columns == 0, 0, np.nextafter(np.nextafter(columns, ends), ends))
    change = np.nan_to_num(np.abs(_combined(objective, list(nudged), turn) - combined)).max(axis=1)
    return change >= _ONLY_ROUNDING * np.abs(combined).max(axis=1)


def _follow_from_earlier(table: Array) -> list[int]:
    """The rows that are combinations of those above. Features that cancel leave such a row."""
    columns, kept = triangular(unit_rows(table).T), list[int]()
    for k in range(len(table)):
        if np.linalg.matrix_rank(columns[:, [*kept, k]], rtol=ROUNDING) > len(kept):
            kept.append(k)
    return [k for k in range(len(table)) if k not in kept]


def _exact_rank(objective: Summed) -> int:
    """Of the features on a sample of the examples, in rational arithmetic."""
    sample = objective.data.thinned(10 * len(objective.names) + 100)
    features = objective.code.precise_features(Exact, [*sample.inputs, sample.y])
    return int(DomainMatrix.from_list([feature.tops.tolist() for feature in features], sp.ZZ).rank())


def dependence_is_real(objective: Summed) -> bool:
    """Whether each direction that floats find to change no feature really changes none.

    Dependent columns of the data are a fact. Powers of one column may only look dependent.
    """
    basis, strength = objective.whitening
    if strength.all() or all(feature.is_Atom for feature in objective.code.features):
        return True
    if np.count_nonzero(strength) >= _exact_rank(objective):
        return True
    if isinstance(objective, Rebased):
        return np.count_nonzero(strength == 0) == objective.dead
    turn = basis[:, strength == 0]
    combined = _combined(objective, objective.columns(slice(None)), turn)
    return bool(_are_rounding(objective, turn, combined).all())


class Rebased(Summed):
    """A cost with one index, in the parameters u of θ = turn·u. Those in the penalty stay themselves."""

    def __init__(self, plain: Summed, data: Data, turn: Array, table: Array, dead: int) -> None:
        super().__init__(plain.code, data, int(plain.m))
        self.plain, self.turn, self.table, self.dead = plain, turn, table, dead
        self._places = [slice(0, len(turn))]
        self._ends = [0, len(turn)]

    def features(self, rows: slice) -> Sequence[Array]:
        return list(self.table[:, rows])

    def features_at(self, inputs: Sequence[Array], count: int) -> Sequence[Array]:
        return list(_combined(self.plain, [*inputs, np.ones(count)], self.turn))

    def likewise(self, other: Summed) -> "Rebased":
        """A cost on other data, in these parameters."""
        table = _combined(other, other.columns(slice(None)), self.turn)
        return Rebased(other, other.data, self.turn, table, dead=0)

    def on(self, rows: NDArray[np.intp] | slice) -> "Rebased":
        return Rebased(self.plain, self.data.take(rows), self.turn, self.table[:, rows], self.dead)

    def original(self, u: Array) -> Array:
        return self.turn @ u

    def own(self, theta: Array) -> Array:
        sizes = np.abs(self.turn).max(axis=1)
        return np.linalg.solve(self.turn / sizes[:, None], theta / sizes)


def well_conditioned(objective: Summed) -> Summed:
    """The objective itself, unless it has one index whose unpenalised features are nearly dependent."""
    code = objective.code
    if not objective.one_index or objective.whitening[1][-1] > _ILL_CONDITIONED * objective.whitening[1][0]:
        return objective
    free = [k for k in code.places[0] if k in code.unpenalised]
    if len(free) < 2:
        return objective
    rows = objective.feature_rows[:, free]
    sizes = np.abs(rows).max(axis=0)
    sizes[sizes == 0] = 1
    turn = np.eye(len(objective.names))
    turn[np.ix_(free, free)] = np.linalg.svd(rows / sizes)[2].T / sizes[:, None]
    table = _combined(objective, objective.columns(slice(None)), turn)
    rounding = _are_rounding(objective, turn, table)
    table[rounding] = 0
    table[np.array(free)[_follow_from_earlier(table[free])]] = 0
    return Rebased(objective, objective.data, turn, table, int(rounding.sum()))
