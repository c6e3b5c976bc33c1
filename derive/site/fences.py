"""Finds the `derive` fences in Markdown source, and leaves alone those that another fence quotes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FENCE = re.compile(
    r"(?P<margin>[ >]*)(?P<bullet>(?:[-*+]|[0-9]+\.) +)?(?P<fence>`{3,}(?=[^`]*$)|~{3,}) *(?P<info>.*)"
)


class Fence(NamedTuple):
    line: int
    margin: str
    """The indentation and quote marks in front of it."""
    source: list[str]
    """Its lines without the margin, fences included."""
    closed: bool


def split(lines: list[str]) -> Iterator[str | Fence]:
    """The lines as they are, but for one `Fence` in place of each block's."""
    k = 0
    while k < len(lines):
        opening = _FENCE.fullmatch(lines[k])
        if not opening:
            yield lines[k]
            k += 1
            continue
        margin, fence = opening["margin"] + " " * len(opening["bullet"] or ""), opening["fence"]
        closing = re.compile(f"[ >]{{0,{len(margin) + 3}}}{fence}{fence[0]}* *")
        end = next((j for j in range(k + 1, len(lines)) if closing.fullmatch(lines[j])), None)
        chunk = lines[k : (end or k) + 1]
        if opening["info"].strip("{}. ") == "derive":
            if opening["bullet"]:
                yield opening["margin"] + opening["bullet"]
            inside = (re.sub(f"^[ >]{{0,{len(margin)}}}", "", line) for line in chunk[1:])
            yield Fence(k + 1, margin, [chunk[0][len(margin) :], *inside], bool(end))
        else:
            yield from chunk
        k += len(chunk)
