"""The playground in a notebook's cell."""

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from derive.site import page
from derive.site.blocks import items
from derive.site.scene import Scene
from derive.site.settings import unknown
from derive.site.study import Study
from derive.site.writer import HtmlWriter
from numeric.data import Data

if TYPE_CHECKING:
    from derive.problem import Problem

_KEYS = ("start", "alpha", "views", "update", "hyper", "rules")
_FIT_THE_FRAME = """<script>new ResizeObserver(() => {
  if (window.frameElement) window.frameElement.style.height = `${document.documentElement.offsetHeight}px`;
}).observe(document.documentElement);</script>"""
_HEIGHT = 720
"""In pixels, where a notebook does not let the frame set its own."""


@dataclass(frozen=True, repr=False)
class Widget:
    """A notebook displays it. `html` is a whole page, which also opens from a file."""

    html: str

    def __repr__(self) -> str:
        return "<A playground. Display it in a notebook, or save its .html as a file.>"

    def _repr_html_(self) -> str:
        """In a frame, its style, scripts and keys stay apart from the notebook's."""
        style = f"width:100%;max-width:48rem;height:{_HEIGHT}px;border:0"
        return f'<iframe title="Playground" style="{style}" srcdoc="{escape(self.html)}"></iframe>'


@np.errstate(all="ignore")
def widget(problem: "Problem", data: Data, keys: dict[str, Any]) -> Widget:
    for key in keys:
        if key not in _KEYS:
            raise unknown("keyword", key, _KEYS)
    scene = Scene(Study(problem, lambda: data), {k: value for k, value in keys.items() if value is not None})
    body = f'<div class="dd-block">{HtmlWriter(problem.spec)(items(scene, "playground"))}</div>'
    return Widget(page.whole("Playground", body + _FIT_THE_FRAME))
