"""What outlives a page: finished text, so that `mkdocs serve` answers an edit to prose at once."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from copy import deepcopy
from threading import Lock

from derive.formula.functions import FUNCTIONS
from derive.formula.losses import LOSSES

_MOST_TEXTS = 4096
"""Several times the blocks and values of a large site."""


class Memory:
    """Texts, each under a key that holds all it was made from, but for the tables that users may extend."""

    def __init__(self) -> None:
        self._texts: OrderedDict[Hashable, str] = OrderedDict()
        self._tables: tuple[object, ...] = ()
        self._lock = Lock()

    def recall(self, key: Hashable, make: Callable[[], str]) -> str:
        with self._lock:
            if self._tables != (FUNCTIONS, LOSSES):
                self._texts.clear()
                self._tables = dict(FUNCTIONS), deepcopy(LOSSES)  # A loss's constants can change in place.
            if key not in self._texts:
                self._texts[key] = make()
            self._texts.move_to_end(key)
            if len(self._texts) > _MOST_TEXTS:
                self._texts.popitem(last=False)
            return self._texts[key]
