"""The Python-Markdown extension: `derive` blocks, computed values in a sentence, and maths in prose."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from markdown import Markdown
from markdown.extensions import Extension
from markdown.inlinepatterns import InlineProcessor
from markdown.preprocessors import Preprocessor
from markdown.treeprocessors import Treeprocessor
from markdown.util import HTML_PLACEHOLDER_RE, AtomicString, code_escape
from mkdocs.exceptions import PluginError

from derive.cli.reference import COMMANDS
from derive.site import fences, page, prose, settings, typeset, worker
from derive.site.blocks import Page
from derive.site.memory import Memory
from numeric.errors import CheckError, InputError
from numeric.wording import options_as

_MEMORY = Memory()
"""MkDocs makes the extension anew for each page, so only the module lasts from one build to the next."""


class BlockError(PluginError, InputError):
    """A mistake on a page. As a `PluginError`, MkDocs reports it without a traceback."""


@contextmanager
def _blaming(what: str, source: str) -> Iterator[None]:
    """Messages from inside name options as keys, and an error quotes the source that caused it."""
    quote = f"\n\n{textwrap.indent(source, '    ')}"
    try:
        with options_as(settings.as_key):
            yield
    except InputError as error:
        raise BlockError(f"{what}: {error}{quote}") from None
    except CheckError as error:
        raise BlockError(f"{what}: a check failed: {error}{quote}") from None
    except Exception as error:
        error.add_note(f"{what}{quote}")
        raise


def _site(md: Markdown) -> tuple[Path, frozenset[Path] | None]:
    """The folder of the configuration file and, under Zensical, the files that it watches.

    Neither builder tells extensions anything, but each adds a processor that holds its configuration.
    """
    processor: Any
    if "rendering_context" in md.preprocessors:  # Zensical
        processor = md.preprocessors["rendering_context"]
        watched = frozenset(Path(file).resolve() for file, _ in processor.config["watched_files"])
        return Path(processor.config["root_dir"]).resolve(), watched
    if "relpath" in md.treeprocessors:  # MkDocs
        processor = md.treeprocessors["relpath"]
        return Path(processor.config.config_file_path or "mkdocs.yml").parent, None
    return Path(), None


class _State:
    """What the processors share while one page is converted."""

    def __init__(self, md: Markdown, base: str) -> None:
        self.md, self.base = md, base
        self.start()

    def start(self) -> None:
        self.fences: dict[str, fences.Fence] = {}
        self.placed: list[str] = []
        """The placeholder of each piece of HTML that we made."""
        root, watched = _site(self.md)
        self.page = Page(root, root / self.base, COMMANDS, _MEMORY, watched)

    def store(self, html: str) -> str:
        self.placed.append(self.md.htmlStash.store(html))
        return self.placed[-1]

    def _slot(self, placeholder: str) -> int:
        return int(HTML_PLACEHOLDER_RE.findall(placeholder)[0])

    def __getitem__(self, placeholder: str) -> str:
        return str(self.md.htmlStash.rawHtmlBlocks[self._slot(placeholder)])

    def __setitem__(self, placeholder: str, html: str) -> None:
        self.md.htmlStash.rawHtmlBlocks[self._slot(placeholder)] = html


class _Fences(Preprocessor):
    """Puts a placeholder where each block stands, before any other extension takes it for code."""

    def __init__(self, state: _State) -> None:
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
                kept += [part.margin.rstrip(), part.margin + placeholder, part.margin.rstrip()]
        return kept


class _Blocks(Treeprocessor):
    """Fills the placeholders, now that it is known which of them are in indented code."""

    def __init__(self, state: _State) -> None:
        self.state = state

    def _parsed(self, root: Element) -> Iterator[tuple[str, settings.Settings, tuple[str, str]]]:
        for count, (placeholder, fence) in enumerate(self.state.fences.items(), 1):
            source = "\n".join(fence.source)
            code = next((code for code in root.iter("code") if placeholder in (code.text or "")), None)
            if code is not None:
                code.text = AtomicString(str(code.text).replace(placeholder, code_escape(source)))
                continue
            where = f"derive block {count}, at line {fence.line}", source
            with _blaming(*where):
                if not fence.closed:
                    raise InputError("its fence is never closed.")
                found = settings.block("\n".join(fence.source[1:-1]))
                if found.get("page"):
                    if self.state.page.shared:
                        raise InputError("page is set twice. Give a block's own keys in that block.")
                    self.state.page = replace(self.state.page, shared=found["page"])
            yield placeholder, found, where

    def _card(self, root: Element, placeholder: str, found: settings.Settings) -> None:
        card = next((p for p in root.iter("p") if p.text == placeholder), None)
        if card is None:
            raise InputError("a flashcard cannot stand inside raw HTML.")
        card.tag, card.text, card.attrib = "details", None, {"class": "dd-card"}
        SubElement(card, "summary").text = found["question"]
        SubElement(card, "p").text = placeholder
        self.state.md.parser.parseChunk(card, found.get("answer") or "")

    def run(self, root: Element) -> None:
        for placeholder, found, where in list(self._parsed(root)):
            with _blaming(*where):
                self.state[placeholder] = worker.call(self.state.page.block, found) or "<div hidden></div>"
                if found.get("question"):
                    self._card(root, placeholder, found)


class _Prose(InlineProcessor):
    def __init__(self, state: _State) -> None:
        super().__init__(prose.PATTERN)
        self.state = state

    def handleMatch(self, m: re.Match[str], data: str) -> Any:  # type: ignore[override]
        with _blaming("in the prose", m[0]):
            html = worker.call(prose.rendered, m, self.state.page)
        return (None, None, None) if html is None else (self.state.store(html), m.start(), m.end())


class _Finish(Treeprocessor):
    """Keeps TeX out of the table of contents, and adds what the page needs once."""

    def __init__(self, state: _State) -> None:
        self.state = state

    def run(self, root: Element) -> None:
        state = self.state
        titles = "".join("".join(e.itertext()) for e in root.iter() if re.fullmatch("h[1-6]", str(e.tag)))
        for placeholder in (p for p in state.placed if p in titles):
            state[placeholder] = typeset.without_source(state[placeholder])
        html = "".join(state[placeholder] for placeholder in state.placed)
        if "<" in html:
            needs = Element("p")
            needs.text = state.md.htmlStash.store(page.needs(html))
            root.insert(int(len(root) > 0 and root[0].tag == "h1"), needs)  # MkDocs wants the title first.


class DeriveExtension(Extension):
    def __init__(self, **options: Any) -> None:
        self.config = {"base": [".", "The folder of data files, relative to the configuration file."]}
        super().__init__(**options)

    def extendMarkdown(self, md: Markdown) -> None:
        state = _State(md, str(self.getConfig("base")))
        md.ESCAPED_CHARS = [*md.ESCAPED_CHARS, "$"]
        md.preprocessors.register(_Fences(state), "derive_fences", 27)  # Before fenced code.
        md.treeprocessors.register(_Blocks(state), "derive_blocks", 25)  # Before inline patterns.
        md.inlinePatterns.register(_Prose(state), "derive_prose", 195)  # Before code spans.
        md.treeprocessors.register(_Finish(state), "derive_finish", 15)  # Before the table of contents.


def makeExtension(**options: Any) -> DeriveExtension:
    return DeriveExtension(**options)
