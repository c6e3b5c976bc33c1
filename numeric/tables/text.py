"""Text split into rows, at the separator that makes the best table of its first lines."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from numeric.errors import InputError
from numeric.tables.cells import number
from numeric.tables.layout import SAMPLE_ROWS, Layout, Row, Table, checked, find_layout

SPACES = " "
GAPS = "  "
"""Two spaces or more, so that a cell may hold one."""
SAMPLE_CHARACTERS = 100_000
_SPLIT_NUMBERS = re.compile(r"\d,|,\d|^[\W\d]*\d\W*$")


def _split(text: str, separator: str, strict: bool) -> Iterator[Row]:
    lines: Iterable[str] = io.StringIO(text, newline="")
    if separator == SPACES:
        lines = (" ".join(line.split()) for line in lines)
    elif separator == GAPS:
        lines, separator = (re.sub(r"\s{2,}", "\t", line.strip()) for line in lines), "\t"
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line} cannot be split into columns ({error}).\n  Look there for a stray quotation mark."
        ) from None


def _layout(head: str, separator: str, wanted: Sequence[str]) -> Layout | None:
    sample: list[Row] = []
    with suppress(InputError):  # Reading the rows in full reports it, if this is the separator.
        sample.extend(islice(_split(head, separator, strict=False), SAMPLE_ROWS))
    layout = find_layout(sample, wanted, spaced=separator in (SPACES, GAPS))
    if layout and layout.width == 1 and separator not in (SPACES, GAPS):
        return None
    return layout


def _merit(separator: str, layout: Layout) -> tuple[int, ...]:
    """A true separator leaves no other behind, suits the header, and gives even rows and whole numbers."""
    rows = [[str(cell) for cell in row] for _, row in layout.data]
    stray = sum(any(c.endswith((",", ";")) and number(c[:-1]) for c in row) for row in rows)
    even = [row for row in rows if len(row) >= layout.width and not any(row[layout.width :])]
    digits = [sum(sum(map(str.isdigit, cell)) for cell in row if number(cell)) for row in even]
    # A row of numbers that is split wrongly can pass for a header, as can any title that is split at spaces.
    named = layout.header and not any(map(_SPLIT_NUMBERS.search, layout.header))
    aloof = layout.start > layout.header_line + 1 and len(layout.numeric) < 2
    headed = 0 if not named or aloof else 1 if separator in (SPACES, GAPS) else 2
    numeric = sum(any(map(number, row)) for row in rows)
    return (
        2 * stray < len(rows) <= 2 * numeric,
        headed,
        2 * sum(map(bool, digits)) - len(rows),
        separator == "\t",
        sum(digits),
    )


def _decode(content: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if match is None:
        raise InputError(
            "this is neither text nor a workbook.\n  Save the table as CSV in UTF-8, or as .xlsx."
        )
    return str(match)


def text_table(content: bytes, wanted: Sequence[str]) -> Table:
    text = _decode(content)
    if not text or text.isspace():
        raise InputError("it is empty.\n  Give a table with a row for each example.")
    head = text[:SAMPLE_CHARACTERS]
    if len(text) > len(head):  # Whole lines only.
        head = head[: max(head.rfind("\n"), head.rfind("\r"))]
    separators = [*(s for s in "\t;|," if s in head), SPACES, GAPS]
    layouts = {s: layout for s in separators if (layout := _layout(head, s, wanted))}
    separator = max(layouts, key=lambda s: _merit(s, layouts[s]), default="")
    where = "line {}".format
    layout = checked(layouts.get(separator), where)

    def rows() -> Iterator[Row]:
        return (row for row in _split(text, separator, strict=True) if row[0] >= layout.start)

    return Table(layout, rows, where, separator, text)
