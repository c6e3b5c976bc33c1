"""The processors for maths and computed values in prose.

Markdown does not visit paragraphs in the order of the page, and macros and equation numbers need that
order. So each formula first becomes a placeholder, and all are typeset once the tree is complete.
"""

import re
from html import escape, unescape
from typing import Any
from xml.etree.ElementTree import Element

from markdown.blockprocessors import ParagraphProcessor
from markdown.extensions.toc import render_inner_html, strip_tags, unique
from markdown.inlinepatterns import InlineProcessor
from markdown.postprocessors import Postprocessor
from markdown.preprocessors import Preprocessor
from markdown.treeprocessors import Treeprocessor
from markdown.util import ETX, HTML_PLACEHOLDER_RE, STX

from derive.site import prose, shields, worker
from derive.site.conversion import LOG, Conversion, Place
from derive.site.delimiters import VALUE, Finder, Found, has_round_maths
from derive.site.formulas import Formula, typeset_all

_PUNCTUATION = re.compile(r"(?:[,;:?)]|\.(?!\.))*")  # Three dots are for smarty.


class _Maths:
    """One page's prose."""

    def __init__(self, state: Conversion, typesets: bool) -> None:
        self.state, self.typesets = state, typesets
        self.finder = Finder(state.md, False, False)

    def is_ours(self, found: Found) -> bool:
        """Maths that we do not typeset still needs its values."""
        if found.kind == "value" or VALUE.search(found.inside):
            return True
        if found.kind == "dollar":  # A site's own typesetter reads the backslash.
            return self.typesets and not self.state.site.loads_typesetter
        return self.typesets and found.kind != "doubtful"

    def as_the_site_would(self, formula: Formula, tex: str, alone: bool = False) -> str:
        """For arithmatex, or else as it was typed, for a script of the site's own to find."""
        html = self.state.arithmatex.html(tex, formula.display, alone)
        if html is None:
            html = escape(formula.source.replace(formula.tex, tex, 1), quote=False)
        return html + formula.punctuation

    def placeholders(self, element: Element) -> list[str]:
        """Those of formulas, in the order of the page."""
        found = HTML_PLACEHOLDER_RE.finditer("".join(element.itertext()))
        return [placeholder[0] for placeholder in found if placeholder[0] in self.state.formulas]


class _Shield(Preprocessor):
    def __init__(self, maths: _Maths) -> None:
        self.maths = maths

    def run(self, lines: list[str]) -> list[str]:
        state = self.maths.state
        arithmatex = state.arithmatex.inline is not None
        self.maths.finder = Finder(state.md, arithmatex, has_round_maths("\n".join(lines)))
        return shields.added(lines, only_with_values=not self.maths.typesets)


class _Unshield(Treeprocessor):
    """Markdown has now made its blocks."""

    def run(self, root: Element) -> None:
        for element in root.iter():
            # The type says whether Markdown is to leave the text alone.
            if element.text:
                element.text = type(element.text)(shields.removed(element.text))
            if element.tail:
                element.tail = type(element.tail)(shields.removed(element.tail))


class _UnshieldRawHtml(Postprocessor):
    def run(self, text: str) -> str:
        return shields.removed(text)


class _Display(ParagraphProcessor):
    """Keeps a formula that is a block of its own from arithmatex, until we know that it must go there."""

    def __init__(self, maths: _Maths) -> None:
        super().__init__(maths.state.md.parser)
        self.maths = maths

    def test(self, parent: Element, block: str) -> bool:
        if not block.startswith(("$$", r"\[", r"\begin")):
            return False
        text = shields.removed(block).rstrip()
        found = next(self.maths.finder.find(text), None)
        return found is not None and (found.start, found.end) == (0, len(text)) and self.maths.is_ours(found)


class _Inline(InlineProcessor):
    ANCESTOR_EXCLUDES = ("code", "pre")

    def __init__(self, maths: _Maths) -> None:
        super().__init__(".+")  # All the text that is still to be read.
        self.maths, self.state = maths, maths.state

    def _formula(self, found: Found, source: str, punctuation: str) -> str:
        tex = worker.call(prose.with_values, found.inside, self.state.page)
        source = source.replace(found.inside, tex, 1)
        formula = Formula(source, tex, found.kind == "display", punctuation, computed=tex != found.inside)
        placeholder = self.state.store(self.maths.as_the_site_would(formula, tex))
        self.state.formulas[placeholder] = formula
        return placeholder

    def handleMatch(self, m: re.Match[str], data: str) -> Any:  # type: ignore[override]
        found = next(filter(self.maths.is_ours, self.maths.finder.find(data, m.start())), None)
        if found is None:
            return None, None, None
        if found.kind == "dollar":
            return f"{STX}{ord('$')}{ETX}", found.start, found.end  # As Markdown writes any escape.
        source = data[found.start : found.end]
        with self.state.blaming(Place("in the prose", source)):
            if found.kind == "value":
                html = worker.call(prose.value_html, found.inside, self.state.page)
                return self.state.store(html), found.start, found.end
            following = _PUNCTUATION.match(data, found.end)
            punctuation = following[0] if following and found.kind == "inline" else ""
            return self._formula(found, source, punctuation), found.start, found.end + len(punctuation)


class _Typeset(Treeprocessor):
    def __init__(self, maths: _Maths) -> None:
        self.maths, self.state = maths, maths.state

    def _keep_anchors(self, root: Element) -> None:
        """A heading keeps the id that it has without us, so that links to it still work."""
        md = self.state.md
        if "toc" not in md.treeprocessors:
            return
        toc: Any = md.treeprocessors["toc"]
        used = {element.attrib["id"] for element in root.iter() if "id" in element.attrib}
        for heading in root.iter():
            if re.fullmatch("h[1-6]", str(heading.tag)) and self.maths.placeholders(heading):
                words = unescape(strip_tags(render_inner_html(heading, md)))
                words = re.sub(r" +\{[:#. ][^{}]*\}$", "", words)  # attr_list has yet to read these.
                heading.attrib.setdefault("id", unique(toc.slugify(words, toc.sep), used))

    def _report(self, formula: Formula, is_ours: bool) -> None:
        """No typesetter is known to follow us. What was written for us must be right."""
        message = Place("in the prose", formula.source).saying(formula.refusal)
        if is_ours:
            raise self.state.stop(message)
        advice = "It is left as typed. If the site typesets its own maths, turn on pymdownx.arithmatex."
        LOG.warning("%s", f"{self.state.site.page}: {message}\n\n{advice}".removeprefix(": "))

    def _definitions(self, formula: Formula) -> str:
        """For maths that reaches the site's typesetter without passing through us."""
        html = self.maths.as_the_site_would(formula, formula.tex)
        return f'<span hidden class="dd-macros" data-search-exclude>{html}</span>'

    def run(self, root: Element) -> None:
        state = self.state
        formulas = {key: state.formulas[key] for key in self.maths.placeholders(root)}
        alone = {p.text for p in root.iter("p") if not len(p)}
        if not self.maths.typesets:
            for key, formula in formulas.items():
                state[key] = self.maths.as_the_site_would(formula, formula.tex, key in alone)
            return
        self._keep_anchors(root)
        has_typesetter = state.site.loads_typesetter or bool(
            state.arithmatex.inline or state.arithmatex.block
        )
        typeset_all(list(formulas.values()), has_typesetter)
        cards = (card for card in root.iter("details") if card.get("class") == "dd-card")
        in_cards = {key for card in cards for key in self.maths.placeholders(card)}
        for key, formula in formulas.items():
            if formula.refusal:
                if not has_typesetter:
                    self._report(formula, is_ours=formula.computed or key in in_cards)
                tex = formula.tex if formula.whole == formula.tex.strip() else formula.whole
                state[key] = self.maths.as_the_site_would(formula, tex, key in alone)
            else:
                state[key] = formula.html
            if formula.defines and has_typesetter and self._has_other_maths(root, formulas):
                state[key] += self._definitions(formula)

    def _has_other_maths(self, root: Element, formulas: dict[str, Formula]) -> bool:
        """Such as a fence, or raw HTML, that arithmatex's script will find."""
        stash = self.state.md.htmlStash
        raw = (html for k, html in enumerate(stash.rawHtmlBlocks) if stash.get_placeholder(k) not in formulas)
        if any("arithmatex" in str(html) for html in raw):
            return True
        refused = any(formula.refusal for formula in formulas.values())
        return refused or any(element.get("class") == "arithmatex" for element in root.iter())


def register(state: Conversion, typesets: bool) -> None:
    md, maths = state.md, _Maths(state, typesets)
    md.preprocessors.register(_Shield(maths), "derive_shield", 22)  # After fenced code, before raw HTML.
    md.parser.blockprocessors.register(_Display(maths), "derive_display", 79.95)  # Just before arithmatex.
    md.treeprocessors.register(_Unshield(), "derive_unshield", 34)  # Before indented code is highlighted.
    md.inlinePatterns.register(_Inline(maths), "derive_prose", 195)  # Before code spans.
    md.treeprocessors.register(_Typeset(maths), "derive_typeset", 16)  # After inline patterns.
    md.postprocessors.register(_UnshieldRawHtml(), "derive_unshield", 29)  # Once raw HTML is back.
