"""Collapses m rows into a few that have the same sums of squares and products."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from numeric.blocks import add_up, slices, spread
from numeric.data import Array

Columns = Callable[[slice], Sequence[Array | float]]
"""The columns of some rows. A float stands for a column that is the same in every row."""

_FEW_ROWS = 256
"""So few are factorised as they are. It is also about the size of a sample."""
_FEW_COLUMNS = 11
"""Up to here, single dot products are quicker than a product of matrices."""
_WELL_CONDITIONED = 1e-5
"""A smallest eigenvalue of the correlations that leaves 11 of a float's 16 digits."""
_DEAD = 1e-13
"""A singular value below this share of the largest may be only rounding."""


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
    mostly_offset = mean * mean * len(sample) > 0.95 * sample.dot(sample)
    return mean if mostly_offset else 0.0


def _gram(columns: list[Any], count: int, rotation: Array | None) -> Array:
    """The sums of products of the rows of rotation @ [1, columns]."""
    if rotation is None and len(columns) <= _FEW_COLUMNS:  # This way copies nothing.
        gram = np.empty((len(columns) + 1, len(columns) + 1))
        gram[0, 0] = count
        for j, column in enumerate(columns, 1):
            gram[j, 0] = gram[0, j] = np.einsum("i->", column)  # A quicker sum than `sum`.
            for k in range(j, 0, -1):
                gram[j, k] = gram[k, j] = column.dot(columns[k - 1])
        return gram
    table = stack([1, *columns], count)
    if rotation is not None:
        table = rotation @ table
    if len(table) <= _FEW_COLUMNS:
        return np.vecdot(table[:, None], table)
    return table @ table.T


def collapse(columns: Columns, m: int) -> Array:
    """A small matrix C with |Cv|² = the mean of (row · v)² over the rows, for every v.

    Raw sums of products cancel when x is a year or a fit is nearly perfect. So the columns are
    centred first, and if they are still nearly dependent they are turned onto their principal
    axes and summed again. A sample of the rows usually finds both in time for a single pass.
    Columns that are dependent even then are factorised. Data that is not finite gives NaN.

    >>> x = np.arange(1000.0)
    >>> few = collapse(lambda rows: [x[rows], 1.0], len(x))
    >>> few.shape, round(float(np.sum((few @ [2, 1]) ** 2)))  # The mean of (2x + 1)².
    ((2, 2), 1333333)
    """
    if m <= _FEW_ROWS:
        return triangular(stack(columns(slice(m)), m).T) / m**0.5
    sample = spread(m, _FEW_ROWS)
    sampled = columns(sample)
    blocks = slices(m, len(sampled))
    centres = list(map(_centre, sampled))
    varying = [j for j, column in enumerate(sampled) if isinstance(column, np.ndarray)]

    # At every pass, the columns are  restore.T @ rotation @ [1, varying columns less their centres].
    rotation: Array | None = None
    restore = np.zeros((len(varying) + 1, len(sampled)))
    restore[0] = centres
    for row, j in enumerate(varying, 1):
        restore[row, j] = 1

    unturned = restore

    def centred(rows: slice) -> list[Any]:
        values = columns(rows)
        return [values[j] - centres[j] if centres[j] else np.ascontiguousarray(values[j]) for j in varying]

    def gram_of(rows: slice) -> Array:
        return _gram(centred(rows), len(range(m)[rows]), rotation)

    first_pass = 0 if len(blocks) > 1 else 1  # Pass 0 reads only the sample, which pays on large data.
    for number in range(first_pass, 3):
        gram = gram_of(sample) if number == 0 else add_up(len(blocks), lambda k: gram_of(blocks[k]))
        if not np.isfinite(gram).all():
            return restore * np.nan
        norms = np.sqrt(gram.diagonal())
        divisors = np.where(norms > 0, norms, 1)
        correlations = gram / divisors / divisors[:, None]
        np.fill_diagonal(correlations, 1)
        eigenvalues, axes = np.linalg.eigh(correlations)
        collapsed = (axes.T * norms * np.sqrt(np.abs(eigenvalues) / m)[:, None]) @ restore
        if eigenvalues[0] >= _WELL_CONDITIONED:
            if number > 0:
                return collapsed
        elif rotation is None:
            rotation, restore = axes.T / divisors, (axes.T * divisors) @ restore
        else:
            break  # A second turn would scale up what is only rounding, and mix it into the other axes.
    factors = [triangular(stack([1, *centred(rows)], len(range(m)[rows])).T) for rows in blocks]
    return triangular(np.concatenate(factors)) @ unturned / m**0.5


def triangular(columns: Array) -> Array:
    """R of the QR factorisation: a few rows with the same sums of squares and products."""
    return np.asarray(np.linalg.qr(columns, mode="r"))


def whiten(rows: Array, dead: float = _DEAD) -> tuple[Array, Array]:
    """A basis T for which `rows @ T` has orthonormal columns, and the strength of each direction.

    The strengths are singular values after each column is brought to size 1, so they have no
    units. A direction in which the columns are dependent, up to the share `dead`, has strength 0.
    """
    sizes = np.abs(rows).max(axis=0)
    sizes[sizes == 0] = 1
    _, singular_values, directions = np.linalg.svd(rows / sizes)
    singular_values[singular_values <= dead * singular_values[0]] = 0
    strengths = np.zeros(len(sizes))  # With fewer rows than columns, the last ones stay 0.
    strengths[: len(singular_values)] = singular_values
    return directions.T / sizes[:, None] / np.where(strengths > 0, strengths, 1), strengths
