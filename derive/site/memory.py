"""What outlives a page: problems and finished text, so that `mkdocs serve` answers an edit at once."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from copy import deepcopy
from threading import RLock
from typing import Any, TypeVar

from derive.formula.functions import FUNCTIONS
from derive.formula.likelihoods import LIKELIHOODS
from derive.formula.losses import LOSSES

_MOST_KEPT = 4096
"""Several times the blocks and values of a large site."""

T = TypeVar("T")


class Memory:
    """Each thing is under a key that holds all it was made from, but for the tables that users may extend."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()
        self._tables: tuple[object, ...] = ()
        self._lock = RLock()

    def recall(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if self._tables != (FUNCTIONS, LOSSES, LIKELIHOODS):
                self._kept.clear()
                # A loss's constants can change in place.
                self._tables = dict(FUNCTIONS), deepcopy(LOSSES), deepcopy(LIKELIHOODS)
            if key not in self._kept:
                self._kept[key] = make()
            self._kept.move_to_end(key)
            if len(self._kept) > _MOST_KEPT:
                self._kept.popitem(last=False)
            return self._kept[key]
