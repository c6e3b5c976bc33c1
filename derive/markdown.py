"""The Python-Markdown extension: `derive` blocks, computed values in a sentence, and maths in prose."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from markdown import Markdown
from markdown.extensions import Extension
from markdown.preprocessors import Preprocessor
from markdown.treeprocessors import Treeprocessor
from markdown.util import ETX, STX, AtomicString

from derive.cli.reference import COMMANDS
from derive.site import fences, maths, page, search, settings, shields, typeset, worker
from derive.site.conversion import BlockError, Conversion, Place
from numeric.errors import InputError

__all__ = ["BlockError", "DeriveExtension", "makeExtension"]


class _Fences(Preprocessor):
    """Puts a placeholder where each block stands, before any other extension takes it for code."""

    def __init__(self, state: Conversion) -> None:
        self.state = state

    def run(self, lines: list[str]) -> list[str]:
        self.state.start()
        kept = []
        for part in fences.split(lines):
            if isinstance(part, str):
                kept.append(part)
            else:
                placeholder = self.state.store("")
                self.state.fences[placeholder] = part
                kept += part.standing_in(placeholder)
        return kept


class _Placeholders(Preprocessor):
    """Markdown has taken the control characters from around our placeholders. This puts them back."""

    def __init__(self, state: Conversion) -> None:
        self.state = state

    def run(self, lines: list[str]) -> list[str]:
        restored = []
        for line in lines:
            bare = line.lstrip(" >")
            placeholder = STX + bare + ETX
            restored.append(line.replace(bare, placeholder) if placeholder in self.state.fences else line)
        return restored


def _set_apart(root: Element, placeholder: str) -> None:
    """A block that ends a footnote shares a paragraph with the link back, and no paragraph can hold it."""
    for parent in list(root.iter()):
        for k, child in enumerate(list(parent)):
            if child.tag == "p" and len(child) and (child.text or "").startswith(placeholder):
                own = Element("p")
                own.text, child.text = placeholder, None
                parent.insert(k, own)


class _Blocks(Treeprocessor):
    """Fills the placeholders, now that it is known which of them are in indented code."""

    def __init__(self, state: Conversion) -> None:
        self.state = state

    def _parsed(self, root: Element) -> Iterator[tuple[str, settings.Settings, Place]]:
        for count, (placeholder, fence) in enumerate(self.state.fences.items(), 1):
            code = next((code for code in root.iter("code") if placeholder in (code.text or "")), None)
            if code is not None:
                code.text = AtomicString(fences.restored(str(code.text), placeholder, fence))
                continue
            where = Place(f"derive block {count}, at line {fence.line}", "\n".join(fence.source))
            with self.state.blaming(where):
                if not fence.closed:
                    raise InputError("its fence is never closed.")
                found = settings.block("\n".join(fence.source[1:-1]))
                if found.get("page"):
                    if self.state.page.shared:
                        raise InputError("page is set twice. Give a block's own keys in that block.")
                    self.state.page = replace(self.state.page, shared=found["page"])
                    self.state.page_block = where
            yield placeholder, found, where

    def _card(self, root: Element, placeholder: str, found: settings.Settings) -> None:
        card = next((p for p in root.iter("p") if p.text == placeholder), None)
        if card is None:
            raise InputError("a flashcard cannot stand inside raw HTML.")
        card.tag, card.text, card.attrib = "details", None, {"class": "dd-card"}
        SubElement(card, "summary").text = found["question"]
        SubElement(card, "p").text = placeholder
        answer = shields.added((found.get("answer") or "").split("\n"), only_with_values=False)
        self.state.md.parser.parseChunk(card, "\n".join(answer))

    def run(self, root: Element) -> None:
        for placeholder, found, where in list(self._parsed(root)):
            _set_apart(root, placeholder)
            with self.state.blaming(where):
                self.state[placeholder] = worker.call(self.state.page.block, found) or "<div hidden></div>"
                if found.get("question"):
                    self._card(root, placeholder, found)


class _Finish(Treeprocessor):
    """Keeps TeX out of the table of contents, and adds what the page needs once."""

    def __init__(self, state: Conversion) -> None:
        self.state = state

    def run(self, root: Element) -> None:
        state = self.state
        titles = "".join("".join(e.itertext()) for e in root.iter() if re.fullmatch("h[1-6]", str(e.tag)))
        for placeholder in (p for p in state.placed if p in titles):
            state[placeholder] = typeset.without_source(state[placeholder])
        html = "".join(state[placeholder] for placeholder in state.placed)
        if "<math" in html or 'class="dd-' in html:
            if state.site.plugins is not None:
                search.teach(state.site.plugins)
            needs = Element("p")
            needs.text = state.md.htmlStash.store(page.needs(html))
            root.insert(int(len(root) > 0 and root[0].tag == "h1"), needs)  # MkDocs wants the title first.


class DeriveExtension(Extension):
    def __init__(self, **options: Any) -> None:
        self.config = {
            "base": [".", "The folder of data files, relative to the configuration file."],
            "math": [True, "Whether to typeset the maths in prose."],
        }
        super().__init__(**options)

    def extendMarkdown(self, md: Markdown) -> None:
        state = Conversion(md, str(self.getConfig("base")), COMMANDS)
        # After snippets, and before fenced code, which SuperFences takes at 31.05 if it preserves tabs.
        md.preprocessors.register(_Fences(state), "derive_fences", 31.5)
        md.preprocessors.register(_Placeholders(state), "derive_placeholders", 29.5)  # After whitespace.
        # After footnotes join the tree, and before indented code is highlighted.
        md.treeprocessors.register(_Blocks(state), "derive_blocks", 35)
        maths.register(state, bool(self.getConfig("math")))
        md.treeprocessors.register(_Finish(state), "derive_finish", 15)  # Before the table of contents.


def makeExtension(**options: Any) -> DeriveExtension:
    return DeriveExtension(**options)
