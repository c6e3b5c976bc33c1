"""Computed values inside a sentence or a formula."""

import re
from collections.abc import Callable

from derive.site import settings, typeset, values
from derive.site.blocks import Page
from derive.site.delimiters import VALUE
from derive.site.scene import Scene
from derive.site.writer import HtmlWriter
from numeric.errors import InputError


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


def value_html(source: str, page: Page) -> str:
    return _value(source, page, _as_html)


def with_values(tex: str, page: Page) -> str:
    """A value in a TeX comment is not computed."""

    def computed(found: re.Match[str]) -> str:
        return _value(found[1], page, _as_tex) if found[1] else found[0]

    return re.sub(rf"\\.|%.*|{VALUE.pattern}", computed, tex)
