"""Small pieces of sentences."""

from collections.abc import Iterable, Mapping, Sequence

from derive.formula.tree import Node, equal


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


def listed(nodes: Sequence[Node]) -> list[str | Node]:
    """a, b and c"""
    return [*joined(nodes[:-1]), " and ", nodes[-1]] if nodes[1:] else [*nodes]


def equations(names: Mapping[Node, Node]) -> list[str | Node]:
    return listed([equal(*pair) for pair in names.items()])
