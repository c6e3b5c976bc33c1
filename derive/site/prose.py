"""Maths and computed values inside a sentence."""

import re

from derive.formula.tree import Node
from derive.site import settings, typeset
from derive.site.blocks import Page
from derive.site.writer import HtmlWriter
from numeric.errors import InputError

_VALUE = r"`(derive: [^`]+)`"
PATTERN = "|".join(
    [
        r"\\.|\]\([^)\s]*\)|<[a-z][^<>$]*=\"[^<>]*>",  # Escapes, addresses and tags are stepped over,
        rf"{_VALUE}(?!`)",
        r"(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)",  # and so is any other code.
        r"\$\$(?P<display>(?:\\.|[^$\\])+)\$\$",
        r"(?<![\w$])\$(?![\s).,;:$])"
        r"(?![0-9][^$\\`]*\s[A-Za-z]{2,}[\s,.;$])"  # A number and then a word: that is a price.
        r"(?P<inline>(?:\\.|`derive: [^`]+`|[^$\\`])+)(?<![\s(])\$(?![0-9])(?P<after>[.,;:?)]*)",
    ]
)


def _value(source: str, page: Page) -> tuple[str | Node, HtmlWriter]:
    """`derive: NAME, key: value` is the inside of a YAML mapping."""
    found = settings.load(f"{{{source}}}")
    if not isinstance(name := found.pop("derive"), str):
        raise InputError(f"expected the name of a value, such as fit.w, not {name!r}.")
    return page.value(name, settings.checked(found, nested=True))


def _as_tex(match: re.Match[str], page: Page) -> str:
    value, writer = _value(match[1], page)
    return f"\\text{{{value}}}" if isinstance(value, str) else writer.tex.tex(value)


def _as_html(source: str, page: Page) -> str:
    value, writer = _value(source, page)
    if isinstance(value, str):
        return typeset.text(value)
    tex = writer.tex.tex(value).replace(" ", "")
    return tex.replace("-", "−") if re.fullmatch("-?[0-9.]+", tex) else writer.inline(value)


def rendered(match: re.Match[str], page: Page) -> str | None:
    """The HTML for a match of `PATTERN`, or None if it is to be left as it is."""
    if match[1]:
        return _as_html(match[1], page)
    if not (source := match["display"] or match["inline"]):
        return None
    # The copied TeX is one line, where a comment would hide all that follows it.
    source = re.sub(r"(\\.)|%.*", r"\1", source)
    tex = re.sub(_VALUE, lambda value: _as_tex(value, page), source).strip()
    if match["inline"]:
        return typeset.inline([tex], tex, match["after"])
    pieces = [piece for piece in re.split(r"(?=\\qquad)", tex) if piece]
    whole = all(p.count("{") == p.count("}") and not re.search(r"\\(begin|left)\b", p) for p in pieces[:-1])
    return typeset.display(typeset.line(pieces if whole and pieces else [tex], tex))
