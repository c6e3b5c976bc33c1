"""Finds the `derive` fences in Markdown source, and leaves alone those in a comment or in other code."""

import re
from collections.abc import Iterator
from textwrap import indent
from typing import NamedTuple

from markdown.util import code_escape

from derive.site.delimiters import CODE

_BULLET = r"(?:[-*+:]|[0-9]+\.) +|(?P<footnote>\[\^[^\]]*\]: *)"
_FENCE = re.compile(
    rf"(?P<margin>[ >]*)(?P<bullet>{_BULLET})?(?P<fence>`{{3,}}(?=[^`]*$)|~{{3,}}) *(?P<info>.*)"
)
_VERBATIM = re.compile(r"<!--|^ *<(pre|code|script|style|textarea)[ >]")
_INDENT = 4
"""Markdown's: the width of a tab, and the margin of a footnote."""


class Fence(NamedTuple):
    line: int
    margin: str
    """The indentation and quote marks in front of it."""
    source: list[str]
    """Its lines without the margin, fences included."""
    closed: bool
    touches_above: bool
    touches_below: bool
    """Whether no blank line parts it from its neighbours."""

    def standing_in(self, placeholder: str) -> list[str]:
        """Lines that make the placeholder a paragraph. A second blank line would end a footnote."""
        lines = [self.margin + placeholder]
        if self.touches_above:
            lines.insert(0, self.margin.rstrip())
        if self.touches_below:
            lines.append(self.margin.rstrip())
        return lines


def _verbatim_lines(lines: list[str], k: int) -> int:
    """How many lines belong to a comment, or to raw code, that opens at line k. At least that one."""
    line = CODE.sub("", lines[k])
    for opening in _VERBATIM.finditer(line):
        closing = f"</{opening[1]}>" if opening[1] else "-->"
        if closing not in line[opening.end() :]:
            return next((j - k + 1 for j in range(k + 1, len(lines)) if closing in lines[j]), 1)
    return 1


def _has_text(lines: list[str], k: int, margin: str) -> bool:
    return 0 <= k < len(lines) and lines[k].strip() not in ("", margin.strip())


def restored(code: str, placeholder: str, fence: Fence) -> str:
    """Indented code, with the fence back in place of its placeholder and the blank lines around that."""
    above = "\n?" if fence.touches_above else ""
    below = "(?:\n(?=\n))?" if fence.touches_below else ""
    place = re.compile(f"(?m)(?:^{above})?(?P<margin> *){placeholder}{below}")
    return place.sub(lambda found: indent(code_escape("\n".join(fence.source)), found["margin"]), code)


def split(typed: list[str]) -> Iterator[str | Fence]:
    """The lines as they are, but for one `Fence` in place of each block's."""
    lines = [line.rstrip("\r").expandtabs(_INDENT) for line in typed]
    k = 0
    while k < len(lines):
        opening = _FENCE.fullmatch(lines[k])
        if not opening:
            count = _verbatim_lines(lines, k)
            yield from typed[k : k + count]
            k += count
            continue
        hanging = _INDENT if opening["footnote"] else len(opening["bullet"] or "")
        margin, fence = opening["margin"] + " " * hanging, opening["fence"]
        closing = re.compile(f"[ >]{{0,{len(margin) + 3}}}{fence}{fence[0]}* *")
        end = next((j for j in range(k + 1, len(lines)) if closing.fullmatch(lines[j])), None)
        chunk = lines[k : (end or k) + 1]
        if opening["info"].strip("{}. ") == "derive":
            if opening["bullet"]:
                yield opening["margin"] + opening["bullet"]
            inside = (re.sub(f"^[ >]{{0,{len(margin)}}}", "", line) for line in chunk[1:])
            source = [chunk[0][opening.start("fence") :], *inside]
            above = bool(opening["bullet"]) or _has_text(lines, k - 1, margin)
            yield Fence(k + 1, margin, source, bool(end), above, _has_text(lines, k + len(chunk), margin))
        else:
            yield from typed[k : k + len(chunk)]
        k += len(chunk)
