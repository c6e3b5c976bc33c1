"""Maths and computed values inside a sentence."""

import re
from collections.abc import Callable

from derive.site import settings, typeset, values
from derive.site.blocks import Page
from derive.site.scene import Scene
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


def _as_tex(scene: Scene, name: str) -> str:
    value = values.value(scene, name)
    return f"\\text{{{value}}}" if isinstance(value, str) else HtmlWriter(scene.spec).tex.tex(value)


def _as_html(scene: Scene, name: str) -> str:
    value = values.value(scene, name)
    if isinstance(value, str):
        return typeset.text(value)
    writer = HtmlWriter(scene.spec)
    tex = writer.tex.tex(value).replace(" ", "")
    return tex.replace("-", "−") if re.fullmatch("-?[0-9.]+", tex) else writer.inline(value)


def _value(source: str, page: Page, write: Callable[[Scene, str], str]) -> str:
    """`derive: NAME, key: value` is the inside of a YAML mapping."""
    found = settings.load(f"{{{source}}}")
    name = found.pop("derive")
    if not isinstance(name, str):
        raise InputError(f"expected the name of a value, such as fit.w, not {name!r}.")
    return page.written(write, settings.checked(found, nested=True), name)


def rendered(match: re.Match[str], page: Page) -> str | None:
    """The HTML for a match of `PATTERN`, or None if it is to be left as it is."""
    if match[1]:
        return _value(match[1], page, _as_html)
    source = match["display"] or match["inline"]
    if not source:
        return None
    # The copied TeX is one line, where a comment would hide all that follows it.
    source = re.sub(r"(\\.)|%.*", r"\1", source)
    tex = re.sub(_VALUE, lambda value: _value(value[1], page, _as_tex), source).strip()
    if match["inline"]:
        return typeset.inline([tex], tex, match["after"])
    pieces = [piece for piece in re.split(r"(?=\\qquad)", tex) if piece]
    whole = all(p.count("{") == p.count("}") and not re.search(r"\\(begin|left)\b", p) for p in pieces[:-1])
    return typeset.display(typeset.line(pieces if whole and pieces else [tex], tex))
