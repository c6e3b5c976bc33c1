"""The site that we are a guest in.

Neither MkDocs nor Zensical tells extensions anything, but each adds a processor that holds its configuration.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from markdown import Markdown


class Site(NamedTuple):
    root: Path = Path()
    """The folder of the configuration file."""
    watched: frozenset[Path] | None = None
    """Under Zensical, the files that it watches."""
    page: str = ""
    loads_typesetter: bool = False
    """Whether its own scripts include MathJax or KaTeX."""
    plugins: Any = None
    """MkDocs' plugins, by name."""


def _loads_typesetter(config: Any) -> bool:
    scripts = " ".join(str(script) for script in config.get("extra_javascript") or [])
    return bool(re.search("mathjax|katex", scripts, re.IGNORECASE))


def site(md: Markdown) -> Site:
    processor: Any
    if "rendering_context" in md.preprocessors:  # Zensical
        processor = md.preprocessors["rendering_context"]
        config = processor.config
        watched = frozenset(Path(file).resolve() for file, _ in config["watched_files"])
        return Site(
            Path(config["root_dir"]).resolve(), watched, processor.page.path, _loads_typesetter(config)
        )
    if "relpath" in md.treeprocessors:  # MkDocs
        processor = md.treeprocessors["relpath"]
        config = processor.config
        root = Path(config.config_file_path or "mkdocs.yml").parent
        return Site(root, None, processor.file.src_uri, _loads_typesetter(config), config.plugins)
    return Site()


class Arithmatex:
    """Its own processors write the HTML, so that its options hold. Each is None where it is off."""

    def __init__(self, md: Markdown) -> None:
        self._md = md
        self.inline: Any = None
        self.block: Any = None
        if "arithmatex-inline" in md.inlinePatterns:
            self.inline = md.inlinePatterns["arithmatex-inline"]
        if "arithmatex-block" in md.parser.blockprocessors:
            self.block = md.parser.blockprocessors["arithmatex-block"]

    def html(self, tex: str, display: bool, alone: bool = False) -> str | None:
        """A display that is not `alone` in its paragraph must not be a block."""
        element = self._display(tex, alone) if display else self._inline(tex)
        return None if element is None else self._md.serializer(element)

    def _display(self, tex: str, alone: bool) -> Element | None:
        if self.block is None:
            return None
        parent = Element("div")
        write = self.block.generic_output if self.block.generic else self.block.mathjax_output
        write(parent, tex)
        if not alone:
            for element in parent.iter("div"):
                element.tag = "span"
        return parent[0]

    def _inline(self, tex: str) -> Element | None:
        if self.inline is None:
            return None
        for source in (rf"\({tex}\)", f"${tex}$"):  # Either may be switched off.
            found = self.inline.getCompiledRegExp().match(source)
            element = self.inline.handleMatch(found, source)[0] if found else None
            if element is not None:
                return element
        return None
