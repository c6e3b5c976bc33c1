"""Collapses m rows into a few that have the same sums of squares and products."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from numeric.blocks import add_up, slices
from numeric.data import Array

Columns = Callable[[slice], Sequence[Array | float]]
"""The columns of some rows. A float stands for a column that is the same in every row."""

_FEW = 256
_WELL_CONDITIONED = 1e-5
_DEAD = 1e-13


def stack(columns: Sequence[Array | float], rows: int) -> Array:
    """One column to a row of the result."""
    table = np.empty((len(columns), rows))
    for row, column in zip(table, columns, strict=True):
        row[:] = column
    return table


def unit_rows(table: Array) -> Array:
    """Each row divided by its largest size. A row of zeros stays."""
    sizes = np.abs(table).max(axis=-1, keepdims=True)
    return table / np.where(sizes > 0, sizes, 1)


def _centre(sample: Array | float) -> float:
    """The mean, or 0 where it is too small beside the spread to be worth taking off."""
    if not isinstance(sample, np.ndarray):
        return sample
    mean = float(np.add.reduce(sample)) / len(sample)
    return mean if mean * mean * len(sample) > 0.95 * sample.dot(sample) else 0.0


def _products(columns: list[Any], count: int, turn: Array | None) -> Array:
    """The sums of products of turn @ [1, columns]. For a few columns, single dot products are quickest."""
    if turn is not None or len(columns) > 11:
        table = stack([1, *columns], count) if turn is None else turn @ stack([1, *columns], count)
        return table @ table.T if len(table) > 11 else np.vecdot(table[:, None], table)
    gram = np.full((len(columns) + 1,) * 2, float(count))
    for j, column in enumerate(columns, 1):
        gram[j, 0] = gram[0, j] = np.einsum("i->", column)
        for k in range(j, 0, -1):
            gram[j, k] = gram[k, j] = column.dot(columns[k - 1])
    return gram


def collapse(columns: Columns, m: int) -> Array:
    """A small matrix C with |Cv|² = the mean of (row · v)² over the rows, for every v.

    Raw sums of products cancel when x is a year or a fit is nearly perfect. So the columns are
    centred first, and if they are still nearly dependent they are turned onto their principal
    axes and summed again. A sample of the rows usually finds both in time for a single pass.
    Data that is not finite gives NaN.
    """
    if m <= _FEW:
        return triangular(stack(columns(slice(m)), m).T) / m**0.5
    sample = slice(0, m, m // _FEW | 1)
    first = columns(sample)
    blocks = slices(m, len(first))
    varying = [j for j, column in enumerate(first) if isinstance(column, np.ndarray)]
    # The columns are  back.T @ turn @ [1, varying columns less their centres].
    back = np.zeros((len(varying) + 1, len(first)))
    back[0] = centres = list(map(_centre, first))
    for row, j in enumerate(varying, 1):
        back[row, j] = 1
    turn: Array | None = None

    def products(rows: slice) -> Array:
        values = columns(rows)
        centred = [values[j] - centres[j] if centres[j] else np.ascontiguousarray(values[j]) for j in varying]
        return _products(centred, len(range(m)[rows]), turn)

    for whole in [False] * (len(blocks) > 1) + [True] * 4:
        light = turn is None and len(varying) < 3
        gram = add_up(len(blocks), lambda k: products(blocks[k]), light) if whole else products(sample)
        if not np.isfinite(gram).all():
            return back * np.nan
        size = np.sqrt(gram.diagonal())
        unit = size + (size == 0)
        gram = gram / unit / unit[:, None]
        gram.flat[:: len(gram) + 1] = 1
        values, vectors = np.linalg.eigh(gram)
        result = (vectors.T * size * np.sqrt(np.abs(values) / m)[:, None]) @ back
        if values[0] < _WELL_CONDITIONED:
            turn = vectors.T / unit if turn is None else vectors.T / unit @ turn
            back = (vectors.T * unit) @ back
        elif whole:
            break
    return result


def triangular(columns: Array) -> Array:
    """R of the QR factorisation: a few rows with the same sums of squares and products."""
    return np.asarray(np.linalg.qr(columns, mode="r"))


def whiten(rows: Array, dead: float = _DEAD) -> tuple[Array, Array]:
    """A basis T for which `rows @ T` has orthonormal columns, and the strength of each direction.

    The strengths are singular values after each column is brought to size 1, so they have no
    units. A direction in which the columns are dependent, up to the share `dead`, has strength 0.
    """
    size = np.abs(rows).max(axis=0)
    size += size == 0
    _, found, directions = np.linalg.svd(rows / size)
    strength = np.zeros(len(size))
    strength[: len(found)] = found * (found > dead * found[0])
    return directions.T / size[:, None] / (strength + (strength == 0)), strength
