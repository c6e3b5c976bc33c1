"""The fast way through a large file with one row on each line. It agrees with `read_columns`, or declines.

NumPy reads the file in blocks, so a gap or a price slows down only the block that holds it.
"""

import csv
import io
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.data import Array
from numeric.labels import coded
from numeric.tables import comments
from numeric.tables.cells import is_text
from numeric.tables.columns import FAILED, SUMMARY, Columns, assumed_marks, complete_rows, text_codes
from numeric.tables.layout import Table
from numeric.tables.shapes import read_by_shape
from numeric.tables.text import SAMPLE_CHARACTERS, delimited, delimiter, split

MIN_CHARACTERS = 100_000
"""Below this, reading cell by cell takes only a few hundredths of a second."""
BLOCK_CHARACTERS = 20_000
"""For each column. That is a few thousand rows, enough to hide the cost of a call to NumPy."""


class _Declined(Exception):
    """Only `read_columns` can tell what this file says, or what is wrong with it."""


def _blocks(table: Table) -> Iterator[tuple[NDArray[np.intp], list[str]]]:
    """The lines of data, a block at a time, after their line numbers."""
    text, layout = table.text, table.layout
    above = list(islice(io.StringIO(text[:SAMPLE_CHARACTERS], newline=""), layout.start - 1))
    list(split("".join(above), table.separator, strict=True))  # Refuses a stray quotation mark up there.
    under_header = above[layout.header_line :] if layout.header else []
    if 0 not in layout.numeric and any(map(comments.is_marked, under_header)):
        raise _Declined  # Perhaps an example whose label starts like a comment.
    start = sum(map(len, above))
    first_line = layout.start
    while start < len(text):
        end = text.find("\n", start + BLOCK_CHARACTERS * layout.width) + 1 or len(text)
        block = text[start:end]
        if "\r" in block:
            block = block.replace("\r\n", "\n").replace("\r", "\n")
        lines = list(delimited(block.removesuffix("\n").split("\n"), table.separator))
        line_numbers = np.arange(first_line, first_line + len(lines))
        start = end
        first_line += len(lines)
        if comments.may_be_in(block) or not all(map(str.strip, lines)):
            kept = [i for i, line in enumerate(lines) if line.strip() and not _is_comment(table, line)]
            line_numbers = line_numbers[kept]
            lines = [lines[i] for i in kept]
        if lines:
            _require_simple(lines, delimiter(table.separator))
            yield line_numbers, lines


def _is_comment(table: Table, line: str) -> bool:
    if not comments.is_marked(line):
        return False
    if 0 not in table.layout.numeric and delimiter(table.separator) in line:
        raise _Declined  # Perhaps an example whose label starts like a comment.
    return True


def _require_simple(lines: Sequence[str], separator: str) -> None:
    """NumPy and `csv` split lines alike if quotation marks only enclose whole cells, each on one line."""
    text = "\n".join(lines)
    longest = csv.field_size_limit()
    if "\0" in text or (len(text) > longest and max(map(len, lines)) > longest):
        raise _Declined
    inside_a_cell = rf"[^{separator}\n]"
    quoted_cell = rf'(?<!{inside_a_cell})(?:"[^"\n]*+")++(?!{inside_a_cell})'
    if '"' in text and not re.fullmatch(rf'(?:[^"]*+{quoted_cell})*+[^"]*+', text):
        raise _Declined


def _load(table: Table, lines: Sequence[str], columns: Collection[int], kind: type) -> dict[int, Any]:
    """These columns as arrays. Raises ValueError for a cell of another kind, or a row of another width."""
    if not columns:
        return {}
    # Unlike `usecols`, a field for every column has NumPy check the width. One character is cheap to keep.
    fields = [(str(j), kind if j in columns else "U1") for j in range(table.layout.width)]
    rows = np.loadtxt(
        lines, fields, comments=None, delimiter=delimiter(table.separator), quotechar='"', ndmin=1
    )
    return {j: rows[str(j)] for j in columns}


def _bare_numbers(table: Table, lines: Sequence[str], marks: set[str]) -> dict[int, Array]:
    """The numeric columns, if every cell in them is a bare, finite number. Otherwise none."""
    if marks != {"."}:
        text = "\n".join(lines).replace(".", "?")  # A point may group thousands, so NumPy must not read it.
        if marks == {","} and table.separator != ",":
            text = text.replace(",", ".")
        lines = text.split("\n")
    try:
        values = _load(table, lines, set(table.layout.numeric), float)
    except ValueError:
        return {}
    return values if all(np.isfinite(column).all() for column in values.values()) else {}


def _cells(table: Table, lines: Sequence[str], columns: Collection[int]) -> dict[int, list[str]]:
    try:
        loaded = _load(table, lines, columns, object)
    except ValueError:
        raise _Declined from None
    return {j: list(map(str.strip, column.tolist())) for j, column in loaded.items()}


def _summary_labels(cells: Sequence[str], line_numbers: NDArray[np.intp]) -> Mapping[int, str]:
    found = set(filter(SUMMARY.match, set(cells)))
    if not found:
        return {}
    return {line: cell for line, cell in zip(line_numbers.tolist(), cells, strict=True) if cell in found}


def _read(table: Table, used: Sequence[int], classes: Collection[int]) -> Columns:
    layout, marks = table.layout, assumed_marks(table)
    unused = [j for j in range(layout.width) if j not in used]
    words: dict[int, list[str]] = {j: [] for j in classes if j not in layout.numeric}
    parts: dict[int, list[Array]] = {j: [] for j in used if j not in words}
    currencies: dict[int, set[str]] = defaultdict(set)
    labels: dict[int, str] = {}
    all_line_numbers = []
    for line_numbers, lines in _blocks(table):
        numbers = _bare_numbers(table, lines, marks)
        cells = _cells(table, lines, set(range(layout.width)) - set(numbers))
        if not numbers and all("" in column for column in cells.values()):
            filled = list(map(any, zip(*cells.values(), strict=True)))  # Bare separators are no row.
            line_numbers = line_numbers[filled]
            cells = {j: list(compress(column, filled)) for j, column in cells.items()}
        if not len(line_numbers):
            continue
        for j in parts:
            if j in numbers:
                parts[j].append(numbers[j])
                continue
            found = read_by_shape(cells[j], marks)
            if found is None:
                raise _Declined
            parts[j].append(found.values)
            currencies[j] |= found.currencies
        for j in words:
            words[j] += map(sys.intern, cells[j])  # One copy of each label, not one for each row.
        for j in [*unused, *words]:
            labels.update(_summary_labels(cells.get(j, []), line_numbers))
        all_line_numbers.append(line_numbers)

    if not all_line_numbers or any(len(signs) > 1 for signs in currencies.values()):
        raise _Declined
    values = {j: np.concatenate(blocks) for j, blocks in parts.items()}
    texts = {}
    for j in words:
        texts[j], codes = coded(words[j])
        if not any(map(is_text, texts[j])) or any(cell.startswith(FAILED) for cell in texts[j]):
            raise _Declined  # Numbers after all, or a formula that failed.
        values[j] = text_codes(texts[j], codes)
    if any(np.isinf(column).any() for column in values.values()):
        raise _Declined
    return complete_rows(table, {j: values[j] for j in used}, np.concatenate(all_line_numbers), labels, texts)


def read_plain(table: Table, used: Sequence[int], classes: Collection[int] = ()) -> Columns | None:
    """What `read_columns` would give, or None."""
    if len(table.text) < MIN_CHARACTERS or not table.separator:
        return None
    try:
        return _read(table, used, classes)
    except _Declined:
        return None
