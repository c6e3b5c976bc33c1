"""Keeps all but our prose out of a site's search index.

Material and Zensical skip an element that has `data-search-exclude`. MkDocs' own plugin skips nothing,
not even a style, so it is given an index that does.
"""

import re
from copy import copy
from typing import Any

from mkdocs.contrib.search.search_index import SearchIndex

_OURS = re.compile(r'<(?=math|annotation|\w+ [^>]*class="[^"]*\bdd-)(\w+)[^>]* data-search-exclude[^>]*>')


def excluded(html: str) -> str:
    """Material takes the end of any div for the end of the excluded one, so each div is marked."""
    return re.sub("<div(?: [^>]*)?(?=>)", r"\g<0> data-search-exclude", html)


def _end(html: str, opening: re.Match[str]) -> int:
    depth = 1
    for tag in re.compile(rf"<(/?){opening[1]}\b[^>]*>").finditer(html, opening.end()):
        depth += -1 if tag[1] else 1
        if depth == 0:
            return tag.end()
    return opening.end()


def searchable(html: str) -> str:
    """
    >>> searchable('<p>Hi<span class="dd-x" data-search-exclude><span>1</span>2</span></p>')
    '<p>Hi</p>'
    """
    kept = []
    at = 0
    while opening := _OURS.search(html, at):
        kept.append(html[at : opening.start()])
        at = _end(html, opening)
    return "".join([*kept, html[at:]])


class _ProseIndex(SearchIndex):
    def add_entry_from_context(self, page: Any) -> None:
        page = copy(page)
        page.content = searchable(page.content)
        super().add_entry_from_context(page)


def teach(plugins: Any) -> None:
    """MkDocs converts every page before it indexes any, so the index that is replaced is empty."""
    for plugin in plugins.values():
        if type(getattr(plugin, "search_index", None)) is SearchIndex:
            plugin.search_index = _ProseIndex(**plugin.search_index.config)
