"""Sums over the examples, taken in blocks that fit the processor's cache."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

from numeric.data import Array

_THREADS = min(4, os.cpu_count() or 1)


def slices(m: int, width: int = 1) -> list[slice]:
    """Blocks of rows, shorter when each row needs `width` numbers at once."""
    size = min(32_768, max(1024, 2**17 // width))
    return [slice(start, min(start + size, m)) for start in range(0, m, size)]


@cache
def _workers(process: int) -> tuple[ThreadPoolExecutor, ThreadpoolController, Lock]:
    """One set for each process, because a fork does not copy threads."""
    return ThreadPoolExecutor(_THREADS), ThreadpoolController(), Lock()


def add_up(count: int, part: Callable[[int], Array]) -> Array:
    """part(0) + part(1) + …, added in that order whichever thread works each one out."""
    if count == 1:
        return part(0)
    parts: dict[int, Array] = {}
    waiting = iter(range(count))

    def work() -> None:
        for k in waiting:
            parts[k] = part(k)

    pool, libraries, lock = _workers(os.getpid())
    # BLAS would start threads of its own for each small product, and they would fight with ours.
    with lock, libraries.limit(limits=1, user_api="blas"):
        helpers = [pool.submit(copy_context().run, work) for _ in range(min(_THREADS, count // 2) - 1)]
        work()
        for helper in helpers:
            helper.result()
    return np.add.reduce([parts[k] for k in range(count)])
