"""Sums over the examples, taken in blocks that fit the processor's cache."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from numeric.data import Array

T = TypeVar("T")

_THREADS = min(4, os.cpu_count() or 1)
_lock, _limits = Lock(), list[Any]()


def slices(m: int, width: int = 1, multiple: int = 1) -> list[slice]:
    """Blocks of rows, shorter when each row needs `width` numbers at once.

    All but the last have a whole `multiple` of rows.
    """
    count = -(-m // max(1024, 2**18 // max(2, width)))
    if count == 1:
        return [slice(0, m)]
    size = -(-m // (count + count % 2))  # An even number of equal blocks shares out well.
    size += -size % multiple
    return [slice(start, min(start + size, m)) for start in range(0, m, size)]


def spread(m: int, count: int) -> slice:
    """About `count` of m rows, evenly spaced. The stride is odd, so alternating kinds are both seen."""
    return slice(0, m, m // count | 1)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, because a fork does not copy threads."""
    # Once glibc has freed a block this large, it reuses smaller ones instead of asking the system
    # for new pages each time. The memory is never touched.
    np.empty(2_000_000)
    return ThreadPoolExecutor(_THREADS)


@cache
def _libraries(with_scipy: bool) -> ThreadpoolController:
    """SciPy brings a BLAS of its own, so they are looked for again once it is loaded."""
    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """BLAS starts threads for small products too. They gain nothing, and on a busy machine lose tenfold."""
    with _lock:
        libraries = _libraries("scipy.linalg" in sys.modules)
        _limits.append(None if _limits else libraries.limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:  # The last one out restores them, whichever thread that is.
            if limit := _limits.pop():
                limit.restore_original_limits()


def side_by_side(columns: Sequence[Array]) -> Array:
    """A table that lies in memory column by column. Columns that are interleaved are read only once."""
    table = np.empty((len(columns[0]), len(columns)), order="F")
    blocks = slices(len(table), 2 * len(columns))

    def copy(k: int) -> None:
        np.stack([column[blocks[k]] for column in columns], out=table[blocks[k]].T)

    _in_threads(len(blocks), copy)
    return table


def _in_threads(count: int, part: Callable[[int], T]) -> list[T]:
    """part(0), part(1), …, in that order whichever thread works each one out."""
    if count == 1:
        return [part(0)]
    parts: dict[int, T] = {}
    waiting = iter(range(count))

    def work() -> None:
        for k in waiting:
            parts[k] = part(k)

    with serial_blas():
        extra = range(min(_THREADS, count) - 1)
        helpers = [_pool(os.getpid()).submit(copy_context().run, work) for _ in extra]
        work()
        for helper in helpers:
            helper.result()
    return [parts[k] for k in range(count)]


def add_up(count: int, part: Callable[[int], Array]) -> Array:
    """part(0) + part(1) + …, always in that order."""
    if count == 1:
        return part(0)
    return np.add.reduce(_in_threads(count, part))
