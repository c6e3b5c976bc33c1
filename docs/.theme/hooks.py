"""Code on this site stays out of the search, and its copy button takes only what a reader would type."""

import re
from html import escape, unescape
from typing import Any

_LISTING = re.compile(r'<div class="highlight"(>.*?<code>(.*?)</code>)', re.DOTALL)
_TYPED = re.compile(r"^(?:\$|>>>) (.*(?:\n\.\.\. .*)*)", re.MULTILINE)


def _marked(listing: re.Match[str]) -> str:
    commands = _TYPED.findall(unescape(re.sub("<[^>]*>", "", listing[2])))
    typed = "\n".join(commands).replace("\n... ", "\n")
    copy = f' data-copy="{escape(typed)}"' if typed else ""
    return f'<div class="highlight" data-search-exclude{copy}{listing[1]}'


def on_page_content(html: str, **_: Any) -> str:
    return _LISTING.sub(_marked, html)
