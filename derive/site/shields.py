"""Keeps Markdown from reading the lines of a displayed formula as list items, headings or new paragraphs.

Each such line gets a mark after its margin. Lists and quotes still see the margin, and where the lines
turn out to be code or raw HTML, taking the marks out gives back the source.
"""

import re

from markdown.util import ETX, STX

from derive.site.delimiters import CODE, ENVIRONMENT, VALUE, reads_as_words

_LINE, _BLANK = f"{STX}dd-line{ETX}", f"{STX}dd-blank{ETX}"
_MARGIN = re.compile(r"(?P<margin>[ >]*)(?P<bullet>(?:(?:[-*+:]|[0-9]+\.) +)*)")
_DELIMITER = re.compile(rf"\\(?:begin|end)\{{(?:{ENVIRONMENT})\}}|\\.|\$\$+")
_NOT_TEX = re.compile(rf"#+ |</?[a-z]+[ >]|<!--|.*(?:`|{STX})")
"""A heading, HTML, a code span, or the placeholder of a fence."""


def removed(text: str) -> str:
    return re.sub(f"{_LINE}| *{_BLANK}", "", text)


def _closer(opener: str) -> str | None:
    if opener.startswith(r"\begin"):
        return opener.replace("begin", "end", 1)
    return {"$$": "$$", r"\[": r"\]"}.get(opener)


def _left_open(line: str) -> str | None:
    """The delimiter that a formula on this line still waits for."""
    awaited = None
    for delimiter in _DELIMITER.findall(CODE.sub("", line)):
        if awaited is None:
            awaited = _closer(delimiter)
        elif delimiter == awaited:
            awaited = None
    return awaited


def _shielded(first: str, following: list[str]) -> list[str]:
    """The other lines of a formula that `first` opens, with their marks. Empty if it opens none."""
    awaited = _left_open(first)
    opening = _MARGIN.match(first)
    if awaited is None or opening is None:
        return []
    indent = opening["margin"] + " " * len(opening["bullet"])
    own_margin = re.compile(f"(?: *>){{0,{indent.count('>')}}} *")
    starts_line = _DELIMITER.match(first, opening.end())
    done: list[str] = []
    after_blank = False
    for line in following:
        tex = own_margin.sub("", line, count=1)
        margin = line.removesuffix(tex)
        if not tex:
            if not (starts_line or first.rstrip().endswith("$$")):
                return []
            after_blank = True
            done.append((margin or indent).ljust(len(indent)) + _BLANK)
            continue
        is_outside = len(margin) < len(opening["margin"].rstrip(" ") or indent[:4])
        is_next_item = opening["bullet"] and is_outside and re.match(r"(?:[-*+]|[0-9]+\.) ", tex)
        if is_next_item or (after_blank and is_outside):
            return []
        if _NOT_TEX.match(VALUE.sub("", tex).partition(awaited)[0]):
            return []
        done.append(margin + _LINE + tex)
        if awaited in _DELIMITER.findall(tex):
            return [] if reads_as_words(tex.partition(awaited)[0]) else done
        if after_blank and reads_as_words(tex):
            return []
    return []


def added(lines: list[str], only_with_values: bool) -> list[str]:
    lines = list(lines)
    k = 0
    while k < len(lines):
        marked = _shielded(lines[k], lines[k + 1 :])
        if not only_with_values or VALUE.search("".join([lines[k], *marked])):
            lines[k + 1 : k + 1 + len(marked)] = marked
        k += 1 + len(marked)
    return lines
