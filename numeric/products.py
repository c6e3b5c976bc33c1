"""Products of a long table of examples with a small matrix.

BLAS is about twice as quick on a product that fits the innermost cache. So the examples are cut into tiles,
and one call goes through them all. Tables have a row for each example, and lie in memory column by column.
"""

import numpy as np

from numeric.data import Array

TILE = 500
"""Examples. With a few dozen columns, a tile and its product fit the cache."""
_SMALL = 1_000_000
"""Multiplications. For a larger product, BLAS first copies its operands, and tiles gain nothing."""


def _tiled(m: int, entries: int) -> int:
    """How many of m examples go in tiles, for a matrix with so many entries."""
    return m - m % TILE if entries * TILE <= _SMALL and m >= 8 * TILE else 0


def _tiles(table: Array) -> Array:
    """A view with the axes: tile, column, example."""
    return table.T.reshape(table.shape[1], -1, TILE).swapaxes(0, 1)


def each_example(table: Array, matrix: Array) -> Array:
    """table @ matrix."""
    cut = _tiled(len(table), matrix.size)
    if not cut:
        return (matrix.T @ table.T).T
    product = np.empty((len(table), matrix.shape[1]), order="F")
    np.matmul(matrix.T, _tiles(table[:cut]), out=_tiles(product[:cut]))
    if cut < len(table):
        product[cut:] = table[cut:] @ matrix
    return product


def over_examples(left: Array, right: Array) -> Array:
    """left.T @ right."""
    cut = _tiled(len(left), left.shape[1] * right.shape[1])
    if not cut:
        return left.T @ right
    total = (_tiles(left[:cut]) @ _tiles(right[:cut]).swapaxes(1, 2)).sum(axis=0)
    return total + left[cut:].T @ right[cut:] if cut < len(left) else total


def sum_of_products(u: Array, v: Array) -> np.float64:
    """(u * v).sum(), without making u * v."""
    if np.ndim(u) and np.shape(u) == np.shape(v):
        return np.vecdot(u.T, v.T).sum()
    return np.sum(u * v)
