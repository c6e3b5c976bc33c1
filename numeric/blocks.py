"""Sums over the examples, taken in blocks that fit the processor's cache."""

from collections.abc import Callable

import numpy as np

from numeric.data import Array


def slices(m: int, width: int = 1) -> list[slice]:
    """Blocks of rows, shorter when each row needs `width` numbers at once."""
    size = min(32_768, max(1024, 2**17 // width))
    return [slice(start, min(start + size, m)) for start in range(0, m, size)]


def add_up(count: int, part: Callable[[int], Array]) -> Array:
    """part(0) + part(1) + …"""
    return part(0) if count == 1 else np.sum([part(k) for k in range(count)], axis=0)
