"""One lasting thread for the work that other threads ask for.

Zensical converts each page in a Python thread state that ends with the page. A pybind11 module, such
as SciPy's HiGHS, keeps the state that first imported it, and crashes the process on a later page.
Matplotlib's settings are global too, so two figures must not be drawn at once.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")

_WORKER = ThreadPoolExecutor(1)


def call(function: Callable[..., T], *arguments: Any) -> T:
    if threading.current_thread() is threading.main_thread():
        return function(*arguments)
    return _WORKER.submit(copy_context().run, function, *arguments).result()
