"""A message names an option in its reader's terms: as a keyword, unless an interface spells it otherwise."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Spelling = Callable[[str, object], str]
"""Writes an option, given its keyword in Python and a value. With the value None, it writes the name."""


def _keyword(name: str, value: object) -> str:
    return f"`{name}=`" if value is None else f"`{name}={value!r}`"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=_keyword)


def option(name: str, value: object = None) -> str:
    """Call it as the message is made. On import, the reader is not yet known.

    >>> option("decimal", "comma")
    "`decimal='comma'`"
    """
    return _spelling.get()(name, value)


@contextmanager
def options_as(spelling: Spelling) -> Iterator[None]:
    """An interface runs its work inside this."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)


def entry_name(name: str, at: tuple[int, ...]) -> str:
    """Counted from 1, as on the board.

    >>> entry_name("W", (0, 1)), entry_name("b", ())
    ('W[1,2]', 'b')
    """
    return f"{name}[{','.join(str(k + 1) for k in at)}]" if at else name
