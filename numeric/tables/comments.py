"""Lines that start with #, % or //. Most are comments, but a header or a row's label may start so too."""

import re
from collections.abc import Sequence
from dataclasses import replace

from numeric.errors import InputError
from numeric.tables.cells import Cell, is_text, number, quoted
from numeric.tables.layout import Layout, Row, among, hits

SIGN = r"^\s*(#+|%+|//|```)"
"""The fence around a table that was pasted from Markdown is passed over too."""
_COMMENT = re.compile(SIGN + r"(?!(?i:N/A)|NV\b|[A-Z/0]+[!?])")  # #N/A and #DIV/0! are values.
_LABEL = re.compile(SIGN + r"\w")


class Marked(list[Cell]):
    """The cells of a line that starts like a comment."""


def may_be_in(text: str) -> bool:
    """Far quicker than a look at each line. One character is found many times sooner than two."""
    return any(sign[0] in text and sign in text for sign in ("#", "%", "//", "```"))


def is_marked(line: str) -> bool:
    # A spreadsheet shows ##### in place of a number that is too wide for its cell.
    return bool(_COMMENT.match(line)) and not re.match(r"#+[,;\t]\d", line)


def may_be_example(row: Sequence[Cell]) -> bool:
    """Whether this marked row starts with a label such as `#1` or `#ff0000`, and holds a number."""
    return bool(_LABEL.match(str(row[0]))) and any(map(number, row))


def is_example(layout: Layout, line: int, row: Marked) -> bool:
    """A marked row is an example only in a table whose first column holds labels."""
    if 0 in layout.numeric:
        return False
    numbers = [cell for cell in among(row, layout.numeric) if number(cell)]
    if _LABEL.match(str(row[0])):
        return bool(numbers) or (line > layout.start and len(row) == layout.width)
    if numbers and len(numbers) == len(layout.numeric):
        raise InputError(
            f"line {line} may be a comment, or an example labelled {quoted(row[0])}.\n"
            "  Remove the line if it is a comment. If not, put the label in quotation marks."
        )
    return False


def _names(comment: Sequence[Cell], width: int, spaced: bool) -> list[str]:
    """A name for each column, as in `# load stretch` or `# Columns: load stretch`; or none."""
    first, *rest = map(str, comment)
    if not spaced:
        names = [re.sub(SIGN + r"[\w ]+:\s*", "", first), *rest]
        return [*names, *[""] * (width - len(names))] if 1 < len(names) <= width else []
    first = re.sub(SIGN + r"\s*", "", first)
    names = [first, *rest] if first else rest
    if len(names) > width and names[0].endswith(":"):
        names = names[1:]
    return names if len(names) == width else []


def with_commented_header(
    layout: Layout, comments: Sequence[Row], wanted: Sequence[str], spaced: bool
) -> Layout:
    """A comment is the header if it has more of the wanted names, or is the last above a bare table."""
    above = [(line, row) for line, row in comments if line < layout.start and re.search(r"\w", str(row))]
    for line, row in reversed(above):
        names = _names(row, layout.width, spaced)
        if not names:
            continue
        only_words = all(map(is_text, among(names, layout.numeric)))
        is_last = line == above[-1][0]
        if hits(names, wanted) > hits(layout.header, wanted) or (
            is_last and only_words and not layout.header
        ):
            layout = replace(layout, header=names, header_line=line)
    return layout
