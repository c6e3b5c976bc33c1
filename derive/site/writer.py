"""Documents as HTML."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from derive.calculus.differentiation import Chain, Step
from derive.calculus.rules import MEANINGS
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement
from derive.render import document
from derive.render.document import CHECKED, Heading, Table
from derive.render.tex import Tex
from derive.site import search, typeset
from derive.site.typeset import text
from numeric import figures


class Html(NamedTuple):
    markup: str


class Fold(NamedTuple):
    """Detail that opens on request."""

    title: str
    items: Sequence["Item"]


Item = document.Item | Html | Fold | figures.Panel
Items = Iterator[Item]

_NUMBER = re.compile(r"-?[0-9][0-9.,]*(e-?[0-9]+)?")
_HOW = {
    "proved": "SymPy showed by algebra that this line equals the one before.",
    "at small sizes": "Written out at small, distinct sizes, this line is proved to equal the one before.",
    "numerically": "This line and the one before agree to 30 digits at random points.",
}
_SHORT = CHECKED | {"at small sizes": "at small sizes"}


def _table(classes: str, head: str, body: str) -> str:
    table = f'<table class="{classes}">{head}<tbody>{body}</tbody></table>'
    return f'<div class="dd-scroll" data-search-exclude>{table}</div>'


def _is_one_step(item: Item) -> bool:
    return isinstance(item, Chain) and len(item.lines) == 1


def _joins(before: Item, item: Item) -> bool:
    """Panels that follow one another share a row, and formulas with no words between them a display."""
    if _is_one_step(before) and _is_one_step(item):
        return True
    if isinstance(before, Statement) and isinstance(item, Statement):
        return bool(before.formula and not item.words)
    return isinstance(before, figures.Panel) and isinstance(item, figures.Panel)


class HtmlWriter:
    def __init__(self, spec: Spec) -> None:
        self.tex, self.marked = Tex(spec), Tex(spec, typeset.MARK)
        self.explained: set[str] = set()
        """A rule's meaning is given only where this writer first uses it."""

    def __call__(self, items: Iterable[Item]) -> str:
        groups: list[list[Item]] = []
        for item in items:
            if groups and _joins(groups[-1][-1], item):
                groups[-1].append(item)
            else:
                groups.append([item])
        return "".join(getattr(self, type(group[0]).__name__.lower())(*group) for group in groups)

    def panel(self, *panels: figures.Panel) -> str:
        return f'<figure class="dd-figure" data-search-exclude>{figures.svg(panels)}</figure>'

    def inline(self, node: Node, punctuation: str = "") -> str:
        return typeset.inline(self.tex.pieces(node), self.tex.tex(node), punctuation)

    def html(self, item: Html) -> str:
        """Prose comes as paragraphs and lists. A div holds code or a playground."""
        return search.excluded(item.markup)

    def fold(self, item: Fold) -> str:
        return f'<details class="dd-fold"><summary>{text(item.title)}</summary>{self(item.items)}</details>'

    def heading(self, item: Heading) -> str:
        return f'<p class="dd-heading">{text(item.text)}</p>'

    def statement(self, item: Statement, *more: Statement) -> str:
        parts: list[str] = []
        for before, word in zip((None, *item.words), item.words, strict=False):
            if isinstance(word, Node):
                parts.append(self.inline(word))
            elif isinstance(before, Node) and word.startswith((".", ",", ";", ":")):
                parts[-1] = self.inline(before, word[0]) + text(word[1:])
            else:
                parts.append(text(word))
        formulas = (statement.formula for statement in (item, *more) if statement.formula)
        lines = (typeset.line(self.tex.pieces(formula), self.tex.tex(formula)) for formula in formulas)
        return f"<p>{''.join(parts)}{typeset.display(*lines)}</p>"

    def _row(self, line: str, step: Step) -> str:
        names = step.rule.split(", ")  # A brief line may bear two.
        new = [rule for rule in names if rule not in self.explained]
        meaning = f"<small>{text(' '.join(MEANINGS[rule] for rule in new))}</small>" if new else ""
        self.explained.update(new)
        return (
            f'<div class="dd-step" data-search-exclude>{line}<span class="dd-why"><b>{step.rule}</b> '
            f'<span class="dd-checked" title="{_HOW[step.checked]}">✓ {_SHORT[step.checked]}</span> '
            f"{meaning}</span></div>"
        )

    def _single_steps(self, chains: Sequence[Chain]) -> str:
        """Each on one row, with its left side."""
        rows = []
        for chain in chains:
            (step,) = chain.steps
            equation = tree.equal(chain.left, tree.unmarked(step.formula))
            line = typeset.line(self.tex.pieces(equation), self.tex.tex(equation))
            rows.append(self._row(typeset.display(line), step))
        return f'<div class="dd-chain dd-single">{"".join(rows)}</div>'

    def chain(self, item: Chain, *more: Chain) -> str:
        if _is_one_step(item):
            return self._single_steps([item, *more])
        left = self.tex.tex(item.left)
        rows = [f'<div class="dd-step" data-search-exclude>{typeset.line([left], left)}</div>']
        for step in item.steps:
            first, *rest = self.marked.pieces(step.formula)
            line = typeset.line([f"= {first}", *rest], f"= {self.tex.tex(tree.unmarked(step.formula))}")
            rows.append(self._row(line, step))
        return f'<div class="dd-chain">{"".join(rows)}{typeset.COPY}</div>'

    def _cell(self, tag: str, cell: str | Node, numeric: bool) -> str:
        if isinstance(cell, Node):
            shown = self.inline(cell)
        else:
            shown = cell.replace("-", "−") if _NUMBER.fullmatch(cell) else text(cell)
        return f'<{tag} class="dd-number">{shown}</{tag}>' if numeric else f"<{tag}>{shown}</{tag}>"

    def _equations(self, item: Table) -> str:
        def side(cell: str | Node) -> str:
            return self.inline(cell) if isinstance(cell, Node) else text(cell).replace("-", "−")

        rows = "".join(f"<tr><td>{'</td><td>'.join(map(side, row))}</td></tr>" for row in item.cells())
        return _table("dd-table dd-values", "", rows)

    def table(self, item: Table) -> str:
        if item.equations:
            return self._equations(item)
        numeric = [
            any(isinstance(cell, str) and _NUMBER.fullmatch(cell) for cell in column)
            for column in zip(*item.rows, strict=True)
        ]

        def row(tag: str, cells: Sequence[str | Node]) -> str:
            return f"<tr>{''.join(self._cell(tag, *pair) for pair in zip(cells, numeric, strict=True))}</tr>"

        head = f"<thead>{row('th', item.header)}</thead>" if item.header else ""
        body = "".join(row("td", cells) for cells in item.rows)
        return _table("dd-table", head, body)
