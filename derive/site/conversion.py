"""What the extension's processors share while one page is converted, and whom they blame for a mistake."""

import logging
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from markdown import Markdown
from markdown.util import HTML_PLACEHOLDER_RE
from mkdocs.exceptions import PluginError

from derive.site import fences, host, settings
from derive.site.blocks import Page, PageKeyError
from derive.site.formulas import Formula
from derive.site.memory import Memory
from derive.site.scene import Command
from numeric.errors import CheckError, InputError
from numeric.wording import options_as

LOG = logging.getLogger("mkdocs.plugins.derive")
"""Under this name, MkDocs prints a warning, and `--strict` counts it."""

# MkDocs makes the extension anew for each page, so only the module lasts from one build to the next.
_MEMORY = Memory()
_REPORTED: set[str] = set()


class BlockError(PluginError, InputError):
    """A mistake on a page. As a `PluginError`, MkDocs reports it without a traceback."""


class Place(NamedTuple):
    name: str
    source: str

    def saying(self, reason: object) -> str:
        return f"{self.name}: {reason}\n\n{textwrap.indent(self.source, '    ')}"


class Conversion:
    def __init__(self, md: Markdown, base: str, commands: tuple[Command, ...]) -> None:
        self.md, self._base, self._commands = md, base, commands
        self.start()

    def start(self) -> None:
        self.site = host.site(self.md)
        self.arithmatex = host.Arithmatex(self.md)
        self.fences: dict[str, fences.Fence] = {}
        self.formulas: dict[str, Formula] = {}
        self.placed: list[str] = []
        """The placeholder of each piece of HTML that we made."""
        root = self.site.root
        self.page = Page(root, root / self._base, self._commands, _MEMORY, self.site.watched)
        self.page_block: Place | None = None
        """The block that set the page's keys."""

    def store(self, html: str) -> str:
        self.placed.append(self.md.htmlStash.store(html))
        return self.placed[-1]

    def _slot(self, placeholder: str) -> int:
        return int(HTML_PLACEHOLDER_RE.findall(placeholder)[0])

    def __getitem__(self, placeholder: str) -> str:
        return str(self.md.htmlStash.rawHtmlBlocks[self._slot(placeholder)])

    def __setitem__(self, placeholder: str, html: str) -> None:
        self.md.htmlStash.rawHtmlBlocks[self._slot(placeholder)] = html

    def stop(self, message: str) -> BlockError:
        """`mkdocs serve` prints no message twice, so we print one that has been seen before."""
        if self.site.plugins is not None:
            if message in _REPORTED:
                LOG.error("%s: %s", self.site.page, message)
            _REPORTED.add(message)
        return BlockError(message)

    @contextmanager
    def blaming(self, place: Place) -> Iterator[None]:
        """Messages from inside name options as keys, and an error quotes the source that caused it."""
        with options_as(settings.as_key):
            try:
                yield
            except PageKeyError as error:
                raise self.stop((self.page_block or place).saying(error)) from None
            except InputError as error:
                raise self.stop(place.saying(error)) from None
            except CheckError as error:
                raise self.stop(place.saying(f"a check failed: {error}")) from None
            except Exception as error:
                error.add_note(place.saying("it failed here."))
                raise
