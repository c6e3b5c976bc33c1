"""Documents as terminal text, portable Markdown and LaTeX."""

import re
import textwrap
from collections.abc import Iterable

from derive.calculus.differentiation import Chain
from derive.calculus.verify import Checked
from derive.formula import tree
from derive.formula.arrays import BAR
from derive.formula.printing import formula_text
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement
from derive.render.document import CHECKED, Heading, Item, Table
from derive.render.tex import Tex
from derive.render.text import Text


class Writer:
    def __call__(self, items: Iterable[Item]) -> str:
        return "\n\n".join(getattr(self, type(item).__name__.lower())(item) for item in items)


class TextWriter(Writer):
    def __init__(self, spec: Spec, width: int = 100) -> None:
        self.text, self.width = Text(spec), max(50, width)

    def _wrapped(self, node: Node, first: str, width: int) -> list[str]:
        """Breaks only before a +, a − or an =. A matrix breaks between its entries instead."""
        has_rows = any(part.op == "matrix" and part.args[1:] for part in node.walk())
        glued = re.sub(r"(?<![,;]) (?!= )" if has_rows else r" (?![+−=] )", "\0", self.text(node))
        options = {"break_long_words": False, "break_on_hyphens": False}
        lines = textwrap.TextWrapper(width, first, " " * (len(first) + 2), **options).wrap(glued)  # type: ignore[arg-type]
        return [line.replace("\0", " ") for line in lines]

    def _kept(self, part: str | Node) -> str:
        """Words lose any control characters, and short maths stays on one line."""
        if isinstance(part, str):
            return "".join(c if c.isprintable() else " " for c in part)
        text = self.text(part)
        return text.replace(" ", "\0") if len(text) < 40 else text

    def heading(self, item: Heading) -> str:
        return f"{item.text}\n{'─' * len(item.text)}"

    def statement(self, item: Statement) -> str:
        parts = (self._kept(part) for part in item.words)
        wrapped = textwrap.wrap("".join(parts), self.width, break_long_words=False, break_on_hyphens=False)
        lines = [line.replace("\0", " ") for line in wrapped]
        return "\n".join(lines + (self._wrapped(item.formula, "  ", self.width) if item.formula else []))

    def chain(self, item: Chain) -> str:
        checks = [step.checked for step in item.steps]
        usual: Checked = "at small sizes" if "at small sizes" in checks else "proved"
        if len(checks) == 1:
            (step,) = item.steps
            lines = self._wrapped(tree.equal(item.left, step.formula), "", self.width)
            note = f"  {step.rule}; ✓ {CHECKED[step.checked]}"
            return "\n".join(lines) + (note if len(lines[-1] + note) <= self.width else f"\n{note}")
        notes = [s.rule + ("" if s.checked == usual else f" ({CHECKED[s.checked]})") for s in item.steps]
        blocks = [self._wrapped(step.formula, "  = ", self.width - 18) for step in item.steps]
        edge = min(self.width - 18, max(len(block[-1]) for block in blocks))
        lines = [self.text(item.left)]
        for (*upper, last), note in zip(blocks, notes, strict=True):
            lines += [*upper, f"{last:<{edge + last.count(BAR)}}  {note}"]
        how = "proved symbolically" if usual == "proved" else CHECKED[usual]
        return "\n".join([*lines, f"  ✓ {checks.count(usual)} of {len(checks)} steps {how}"])

    def _cell(self, cell: str | Node) -> str:
        return cell if isinstance(cell, str) else self.text(cell)

    def _value(self, value: str | Node) -> list[str]:
        """A matrix has a line for each row, with its columns aligned."""
        if isinstance(value, str) or value.op != "matrix":
            return [self._cell(value)]
        rows = [[formula_text(entry) for entry in row.args] for row in value.args]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return [f"[{'  '.join(map(str.rjust, row, widths))}]" for row in rows]

    def _equations(self, item: Table) -> str:
        width = max(len(self._cell(name)) for name, _ in item.rows)
        indent = "\n" + " " * (width + len("   = "))
        lines = (f"  {self._cell(name):>{width}} = {indent.join(self._value(v))}" for name, v in item.rows)
        return "\n".join(lines)

    def table(self, item: Table) -> str:
        if item.equations:
            return self._equations(item)
        rows = [list(map(self._cell, row)) for row in (item.header, *item.rows) if row]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


class _TexWriter(Writer):
    line_length = 330

    def __init__(self, spec: Spec) -> None:
        self.tex = Tex(spec)

    def words(self, text: str) -> str:
        raise NotImplementedError

    def cell(self, part: str | Node) -> str:
        return self.words(part) if isinstance(part, str) else self.tex.inline(part)

    def display(self, rows: list[str]) -> str:
        raise NotImplementedError

    def _broken(self, node: Node) -> str:
        lines = [""]
        for piece in self.tex.pieces(node):
            if lines[-1] and len(lines[-1] + piece) > self.line_length:
                has_sign = re.match(r"\{\}|[=<>]|\\(cdot|odot|big+r|le|ge|ne|leftarrow)\b", piece)
                lines.append("" if has_sign else r"\cdot")
            lines[-1] += f" {piece.removeprefix('{}') if lines[-1] else piece}"
        return " \\\\\n& \\qquad".join(lines).strip()

    def statement(self, item: Statement) -> str:
        sentence = "".join(map(self.cell, item.words))
        formula = item.formula and self.display([f"& {self._broken(item.formula)}"])
        return "\n\n".join(filter(None, [sentence, formula]))

    def chain(self, item: Chain) -> str:
        rows = [
            f"&= {self._broken(s.formula)} && \\text{{{s.rule} ({CHECKED[s.checked]})}}" for s in item.steps
        ]
        return self.display([f"{self.tex.tex(item.left)} {rows[0]}", *rows[1:]])


class MarkdownWriter(_TexWriter):
    """Maths between dollar signs, as GitHub, Jupyter and Pandoc read it."""

    def words(self, text: str) -> str:
        escaped = re.sub(r"[\\`*_\[\]<>$|&#\n]", lambda match: f"&#{ord(match[0])};", text)
        # MathJax reads the finished page, where it pairs any $ or \( that are not in elements of their own.
        return re.sub("&#(36|92);", r"<span>\g<0></span>", escaped)

    def heading(self, item: Heading) -> str:
        return f"## {item.text}"

    def display(self, rows: list[str]) -> str:
        if len(rows) == 1 and "\n" not in rows[0]:
            return f"$$\n{rows[0].removeprefix('& ')}\n$$"
        return "$$\n\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}\n$$"

    def table(self, item: Table) -> str:
        header = item.header or ("",) * len(item.cells()[0])
        rows = [header, ["---"] * len(header), *item.cells()]
        return "\n".join(f"| {' | '.join(map(self.cell, row))} |" for row in rows)


class LatexWriter(_TexWriter):
    """A derivation to paste into a document that loads amsmath."""

    def words(self, text: str) -> str:
        return text.replace("−", "$-$").replace("⊙", r"$\odot$")

    def heading(self, item: Heading) -> str:
        return f"\\subsection*{{{item.text}}}"

    def display(self, rows: list[str]) -> str:
        return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"
