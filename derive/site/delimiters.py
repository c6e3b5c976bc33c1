"""Finds the maths and the computed values in a paragraph. Markdown's own code, links and HTML come first."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from markdown import Markdown
from markdown.inlinepatterns import AUTOLINK_RE, AUTOMAIL_RE

VALUE = re.compile(r"`(derive: [^`]+)`(?!`)")
ENVIRONMENT = (
    r"(?:equation|align|alignat|flalign|gather|multline|eqnarray|[pbBvV]?matrix)\*?"
    "|aligned|alignedat|gathered|split|cases|array|displaymath|CD"
)
CODE = re.compile(r"(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)", re.DOTALL)
_ATTRIBUTE = r"""\s+[\w:@.-]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>$]+))?"""
_MARKDOWNS_OWN = re.compile(
    "|".join(
        [
            CODE.pattern,
            "<!--.*?-->",
            r"<(?P<raw>code|pre|kbd|samp|tt|script|style|textarea|math|svg)\b[^<>$]*>.*?</(?P=raw)>",
            AUTOLINK_RE,
            AUTOMAIL_RE,
            rf"<[A-Za-z][\w-]*(?:{_ATTRIBUTE})*\s*/?>",  # Any other tag.
            r"(?:https?|ftp)://[!-;=?-~]+",  # A bare address: ASCII, up to a space or an angle bracket.
            r"""\{[^{}$\n]*\w=["'][^{}\n]*["'][^{}$\n]*\}""",  # attr_list, as in { title="$x$" }.
        ]
    ),
    re.DOTALL,
)

_INSIDE = r"(?:\\.|`derive: [^`]+`|[^\\`])+?"
_DISPLAYS = [
    re.compile(rf"\$\$(?!\$)(?P<tex>{_INSIDE})\$\$", re.DOTALL),
    re.compile(rf"(?P<tex>\\begin\{{(?P<name>{ENVIRONMENT})\}}{_INSIDE}\\end\{{(?P=name)\}})", re.DOTALL),
]
_SQUARE = re.compile(rf"\\\[(?P<tex>{_INSIDE})\\\]", re.DOTALL)
_ROUND = re.compile(rf"\\\((?P<tex>{_INSIDE})\\\)", re.DOTALL)
_REFERENCE = re.compile(r"(?P<tex>\\eqref\{[^{}]+\})")
_DOLLARS = re.compile(rf"\$(?![\s$])(?P<tex>{_INSIDE})\$", re.DOTALL)

_SURELY_TEX = re.compile(r"\\[A-Za-z]|[=^]|_\{|`derive: ")
_OPERATOR = re.compile(r"[+<>]|(?<!\\)_| [-*/] ")
_WORD = re.compile(r"[^\W\d_]{3}|[a-z]{2} [a-z]{2}|\b[a-z]\.[a-z]\.")  # "see", "if so", "e.g."
_TWO_WORDS = re.compile(r"[A-Za-z]{3} [A-Za-z]{2}|[A-Za-z]{2} [A-Za-z]{3}")


class Found(NamedTuple):
    kind: str
    """inline, display, value, dollar (an escaped one), or doubtful (maths only to arithmatex)."""
    start: int
    end: int
    inside: str


def reads_as_words(tex: str) -> bool:
    uncommented = re.sub(r"(?<!\S)%.*", "", tex)
    return bool(_TWO_WORDS.search(uncommented)) and not _SURELY_TEX.search(tex)


def _is_formula(tex: str) -> bool:
    r"""Markdown reads \( and \[ as plain brackets, so what they hold must decide."""
    if _SURELY_TEX.search(tex):
        return True
    return bool(re.search("[A-Za-z]", tex) or _OPERATOR.search(tex)) and not _WORD.search(tex)


def has_round_maths(source: str) -> bool:
    paragraphs = (CODE.sub("", paragraph) for paragraph in source.split("\n\n"))
    return any(_is_formula(found["tex"]) for text in paragraphs for found in _ROUND.finditer(text))


def _is_square_maths(found: re.Match[str]) -> bool:
    r"""In a sentence, \[1\] and \[x\] are brackets."""
    tex = found["tex"]
    before, after = found.string[: found.start()], found.string[found.end() :]
    has_own_lines = not before.rpartition("\n")[2].strip() and not after.partition("\n")[0].strip()
    if tex.startswith("\n") or _SURELY_TEX.search(tex):
        return not tex.startswith("^")  # That is a footnote's mark, escaped.
    return _is_formula(tex) and bool(has_own_lines or _OPERATOR.search(tex))


def _is_dollar_maths(found: re.Match[str]) -> bool:
    """Rather than prices, or a shell's variables."""
    tex = found["tex"]
    before, after = found.string[: found.start()][-1:], found.string[found.end() :][:1]
    if re.match("[A-Za-z0-9]", before):
        return False
    if tex[0] in ").,;:" and not tex.startswith(":="):
        return False
    if tex[-1] == "(" or after.isdigit():
        return False
    if tex[-1] in "/:" and after.isalpha():  # $HOME/$USER
        return False
    if tex[0] == after == "{":  # ${name}-${version}
        return False
    if tex[0].isdigit() and " " in tex and re.match(r"[A-Za-z\\]", after):  # $5 for **$x$**
        return False
    is_price = re.match(r"[0-9][^\\`]*\s[A-Za-z]{2,}(?:[\s,.;]|$)", tex)  # A number and then a word.
    return not is_price or "=" in tex


class Finder:
    def __init__(self, md: Markdown, arithmatex: bool, round_maths: bool) -> None:
        self._md, self._arithmatex = md, arithmatex
        self._round_maths = round_maths
        r"""Whether the page has other maths in \( \). If so, \(2\) is maths too."""

    def _end_of_markdowns_own(self, text: str, at: int) -> int | None:
        """If code, HTML, alt text or a link's address starts here, where it ends."""
        links: Any = self._md.inlinePatterns["link"]
        if text.startswith("![", at):
            _, end, closed = links.getText(text, at + 2)
            return end if closed else None
        if text.startswith("](", at):
            *_, end, closed = links.getLink(text, at + 1)
            return end if closed else None
        found = _MARKDOWNS_OWN.match(text, at)
        return found.end() if found else None

    def _cuts_through_markdown(self, found: re.Match[str]) -> bool:
        if re.match(r"[^\[(]*\]\(", found["tex"]):  # It starts in a link's text, and runs out of it.
            return True
        starts = re.compile(r"<|\]\(|!\[").finditer(found.string, found.start(), found.end())
        ends = (self._end_of_markdowns_own(found.string, start.start()) for start in starts)
        return any(end is not None and end > found.end() for end in ends)

    def _candidate(self, text: str, at: int) -> tuple[str, re.Match[str]] | None:
        for pattern in _DISPLAYS:
            found = pattern.match(text, at)
            if found and found["tex"].strip() and not reads_as_words(found["tex"]):
                return "display", found
        found = _SQUARE.match(text, at)
        if found and _is_square_maths(found):
            return "display", found
        found = _ROUND.match(text, at)
        if found:
            is_number = re.fullmatch(r"[-0-9.,() \[\]]+", found["tex"])
            if _is_formula(found["tex"]) or (is_number and self._round_maths) or self._arithmatex:
                return "inline", found
        found = _REFERENCE.match(text, at)
        if found:
            return "inline", found
        found = _DOLLARS.match(text, at)
        if found and not found["tex"][-1].isspace():
            if _is_dollar_maths(found):
                return "inline", found
            if self._arithmatex:
                return "doubtful", found
        return None

    def _at(self, text: str, at: int) -> Found | None:
        value = VALUE.match(text, at)
        if value:
            return Found("value", at, value.end(), value[1])
        if text.startswith(r"\$", at):
            return Found("dollar", at, at + 2, "$")
        candidate = self._candidate(text, at)
        if candidate is None or self._cuts_through_markdown(candidate[1]):
            return None
        kind, found = candidate
        return Found(kind, at, found.end(), found["tex"])

    def find(self, text: str, at: int = 0) -> Iterator[Found]:
        marks = re.compile(r"\\.|\$+|`+|[<{]|\]\(|!\[|(?:https?|ftp)://", re.DOTALL)
        while mark := marks.search(text, at):
            found = self._at(text, mark.start())
            if found:
                yield found
                at = found.end
            else:
                at = self._end_of_markdowns_own(text, mark.start()) or mark.end()
