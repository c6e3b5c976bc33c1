"""Text split into rows, at the separator that makes the best table of its first lines."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from numeric.data import Place
from numeric.errors import InputError
from numeric.tables import comments
from numeric.tables.cells import number, quoted
from numeric.tables.layout import SAMPLE_ROWS, Layout, Row, Table, checked, find_layout
from numeric.tables.options import Options, give_decimal

SPACES = " "
GAPS = "  "
"""Two spaces or more, so that a cell may hold one."""
SAMPLE_CHARACTERS = 100_000
_SPLIT_NUMBERS = re.compile(r"\d,|,\d|^[\W\d]*\d\W*$")


def _without_stray_quotes(comment: str, separator: str) -> str:
    """A quotation mark that a comment leaves open must not swallow the lines below."""
    try:
        list(csv.reader([comment], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return comment.replace('"', "")
    return comment


def delimiter(separator: str) -> str:
    """The one character between the cells of `delimited` lines."""
    return "\t" if separator == GAPS else separator


def delimited(lines: Iterable[str], separator: str) -> Iterable[str]:
    """The lines, with each run of spaces that separates cells cut down to one character."""
    if separator == SPACES:
        return (" ".join(line.split()) for line in lines)
    if separator == GAPS:
        return (re.sub(r"\s{2,}", "\t", line.strip()) for line in lines)
    return lines


def split(text: str, separator: str, strict: bool) -> Iterator[Row]:
    lines = delimited(io.StringIO(text, newline=""), separator)
    separator = delimiter(separator)
    line = 1
    marked = False

    def noting_comments() -> Iterator[str]:
        nonlocal marked
        for count, content in enumerate(lines, 1):
            if count == line:  # Otherwise a quoted cell goes on here.
                marked = comments.is_marked(content)
            yield _without_stray_quotes(content, separator) if marked else content

    source = noting_comments() if comments.may_be_in(text) else lines
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                yield line, comments.Marked(cells) if marked else cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line} cannot be split into columns ({error}).\n  Look there for a stray quotation mark."
        ) from None


def _layout(head: str, separator: str, wanted: Sequence[str], headed: bool | None) -> Layout | None:
    sample: list[Row] = []
    marked: list[Row] = []
    with suppress(InputError):  # Reading the rows in full reports it, if this is the separator.
        for line, row in split(head, separator, strict=False):
            (marked if isinstance(row, comments.Marked) else sample).append((line, row))
            if len(sample) == SAMPLE_ROWS:
                break
    spaced = separator in (SPACES, GAPS)
    layout = find_layout(sample, wanted, headed, spaced)
    if marked and (layout is None or 0 not in layout.numeric):
        labelled = [(line, row) for line, row in marked if comments.may_be_example(row)]
        layout = find_layout(sorted(sample + labelled)[:SAMPLE_ROWS], wanted, headed, spaced)
    if layout is None or (layout.width == 1 and not spaced):
        return None
    if marked and layout.header and any(layout.data[0][1][layout.width :]):
        # Too narrow a header may be a title, with the real header in a comment below it.
        bare = find_layout(layout.data, wanted, False, spaced)
        if bare and (named := comments.with_commented_header(bare, marked, wanted, spaced)).header:
            return named
    return comments.with_commented_header(layout, marked, wanted, spaced)


def _merit(separator: str, layout: Layout) -> tuple[int, ...]:
    """A true separator leaves no other behind, suits the header, and gives even rows and whole numbers."""
    rows = [[str(cell) for cell in row] for _, row in layout.data]
    stray = sum(any(c.endswith((",", ";")) and number(c[:-1]) for c in row) for row in rows)
    even = [row for row in rows if len(row) >= layout.width and not any(row[layout.width :])]
    digits = [sum(sum(map(str.isdigit, cell)) for cell in row if number(cell)) for row in even]
    # A row of numbers that is split wrongly can pass for a header, as can any title that is split at spaces.
    named = layout.header and not any(map(_SPLIT_NUMBERS.search, layout.header))
    aloof = layout.start > layout.header_line + 1 and len(layout.numeric) < 2
    headed = 0
    if named and not aloof:
        headed = 1 if separator in (SPACES, GAPS) else 2
    numeric = sum(any(map(number, row)) for row in rows)
    return (
        2 * stray < len(rows) <= 2 * numeric,
        headed,
        2 * sum(map(bool, digits)) - len(rows),
        separator == "\t",
        sum(digits),
    )


def _separator(layouts: dict[str, Layout], decimal: str) -> str:
    merits = {separator: _merit(separator, layout) for separator, layout in layouts.items()}
    best = max(merits, key=merits.__getitem__, default="")
    if best != "," or merits.get(SPACES) != merits[","] or layouts[SPACES].width == 1:
        return best
    # 4,9 380.581 is two numbers whether it is split at the comma or at the space.
    if decimal:
        return SPACES if decimal == "," else ","
    line, row = layouts[SPACES].data[0]
    raise InputError(
        f"line {line}, {quoted(' '.join(map(str, row)))}, is ambiguous: "
        "commas may separate the columns, or spaces may, with decimal commas.\n"
        f"  Put a header above it, or {give_decimal()}."
    )


def _decode(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # With no chunk of text to judge by, valid UTF-8 is never passed over for a likelier-looking code page.
    match = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(
            "this is neither text nor a workbook.\n  Save the table as CSV in UTF-8, or as .xlsx."
        )
    return str(match)


def text_table(content: bytes, wanted: Sequence[str], options: Options) -> Table:
    text = _decode(content)
    if not text or text.isspace():
        raise InputError("it is empty.\n  Give a table with a row for each example.")
    head = text[:SAMPLE_CHARACTERS]
    if len(text) > len(head):  # Whole lines only.
        head = head[: max(head.rfind("\n"), head.rfind("\r"))]
    separators = [*(s for s in "\t;|," if s in head), SPACES, GAPS]
    layouts = {s: layout for s in separators if (layout := _layout(head, s, wanted, options.header))}
    separator = _separator(layouts, options.mark)
    place = Place("line")
    layout = checked(layouts.get(separator), place, options)

    def rows() -> Iterator[Row]:
        start = layout.start
        for line, row in split(text, separator, strict=True):
            if not isinstance(row, comments.Marked):
                if line >= start:
                    yield line, row
            elif line > (layout.header_line or start - 1) and comments.is_example(layout, line, row):
                yield line, row

    return Table(layout, rows, place, options.mark, separator, text)
