"""Small pieces of sentences."""

from collections.abc import Iterable

from derive.formula.tree import Node


def joined(formulas: Iterable[Node], separator: str = ", ") -> list[str | Node]:
    words: list[str | Node] = []
    for formula in formulas:
        if words:
            words.append(separator)
        words.append(formula)
    return words


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
