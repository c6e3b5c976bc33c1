"""The fast way through a large file of plain numbers. It declines anything else."""

import io
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.data import Array, Place
from numeric.tables.cells import MISSING, is_text
from numeric.tables.columns import SUMMARY, Columns, assumed_marks, text_codes
from numeric.tables.comments import SIGN, is_marked
from numeric.tables.layout import Table
from numeric.tables.text import SAMPLE_CHARACTERS, SPACES

MIN_CHARACTERS = 100_000
"""Below this, importing Arrow takes longer than it saves."""
_BLOCK = 1 << 18
"""This many bytes stay in the processor's cache."""


def _floats(column: Any) -> Array:
    """NaN for nulls. Arrow's own `to_numpy` would import pandas, which takes longer than the read."""
    parts = []
    for chunk in filter(len, column.chunks):
        valid, data = chunk.buffers()
        span = slice(chunk.offset, chunk.offset + len(chunk))
        values = np.frombuffer(data, np.float64, span.stop)[span]
        if chunk.null_count:
            present = np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")[span]
            values = np.where(present, values, np.nan)
        parts.append(values)
    return np.concatenate(parts)


def _labels(column: Any) -> tuple[list[str], Array]:
    """The distinct cells, and each row's position among them."""
    encoded = column.combine_chunks().dictionary_encode()
    distinct = [cell.strip() for cell in encoded.dictionary.to_pylist()]
    return distinct, text_codes(distinct, np.frombuffer(encoded.indices.buffers()[1], np.int32, len(encoded)))


def _needs_a_look(table: Table, j: int, column: Any) -> bool:
    """Whether a column of text labels a summary row, starts a comment, or may have been split wrongly."""
    import pyarrow.compute as pc  # type: ignore[import-untyped]

    patterns = [SUMMARY, r"\s|^$" if table.separator == SPACES else r"[\r\n]"]
    if j == 0:
        patterns.append(SIGN if 0 in table.layout.numeric else SIGN + r"([^\w#%]|$)")
    return bool(pc.any(pc.match_substring_regex(column, "|".join(patterns))).as_py())


def _copy(text: str, start: int) -> Any:
    """Bytes that Arrow owns: its threads can abort the process if they release Python's memory at exit."""
    import pyarrow as pa

    copy = pa.allocate_buffer(len(text) if text.isascii() else len(text.encode()))
    writer = pa.FixedSizeBufferWriter(copy)
    for i in range(start, len(text), _BLOCK):
        writer.write(text[i : i + _BLOCK].encode())
    return copy.slice(0, writer.tell())


def _count(body: NDArray[np.uint8], character: str) -> int:
    blocks = (body[i : i + _BLOCK] for i in range(0, len(body), _BLOCK))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def _place(table: Table, body: NDArray[np.uint8], rows: int) -> Place:
    """The line of each row in these bytes. Arrow passes over empty lines without a word."""
    while body[-1] in b"\r\n":
        body = body[:-1]
    returns = _count(body, "\r") if "\r" in table.text else 0
    if {_count(body, "\n"), returns} - {0} == {rows - 1}:
        return replace(table.place, first=table.layout.start)
    breaks = np.flatnonzero((body == ord("\n")) | (body == ord("\r")))
    following = body[breaks + 1]
    ends_line = (body[breaks] == ord("\n")) | (following != ord("\n"))  # \r\n ends one line, not two.
    next_is_filled = ~np.isin(following[ends_line], list(b"\r\n"))
    return table.place.at(table.layout.start + np.flatnonzero(np.append(True, next_is_filled)))


def read_plain(table: Table, used: Sequence[int], classes: Collection[int] = ()) -> Columns | None:
    """What `read_columns` would give, or None."""
    text, layout = table.text, table.layout
    if len(text) < MIN_CHARACTERS or len(table.separator) != 1:
        return None
    marks = assumed_marks(table)
    if len(marks) > 1:
        return None
    quotes = '"' in text
    edge = f"[{table.separator}\r\n]"
    if quotes and (text.count('"') % 2 or re.search(rf'"(?<=..)(?<!{edge}")(?!{edge}|$)', text, re.S)):
        return None  # Arrow would read "7"1 as 71.
    import pyarrow as pa
    from pyarrow import csv

    above = "".join(islice(io.StringIO(text[:SAMPLE_CHARACTERS], newline=""), layout.start - 1))
    if (
        0 not in layout.numeric
        and layout.header
        and any(map(is_marked, above.splitlines()[layout.header_line :]))
    ):
        return None  # Perhaps an example whose label starts like a comment.
    spaced = table.separator == SPACES  # Then two separators in a row leave no empty cell between them.
    missing = MISSING - {""} if spaced else MISSING
    worded = [j for j in classes if j not in layout.numeric]
    numbers = [j for j in used if j not in worded]
    types = {str(j): pa.float64() if j in numbers else pa.string() for j in range(layout.width)}
    body = _copy(text, len(above))
    try:
        read = csv.read_csv(
            body,
            csv.ReadOptions(column_names=list(types)),
            csv.ParseOptions(delimiter=table.separator, newlines_in_values=quotes),
            csv.ConvertOptions(
                column_types=types,
                null_values=["NaN", *missing, *map(str.upper, missing)],
                # With no mark known, one that cannot occur lets only whole numbers through.
                decimal_point=marks.pop() if marks else table.separator,
            ),
        )
    except pa.ArrowInvalid:
        return None
    values = {j: _floats(read.column(j)) for j in numbers}
    texts = {}
    for j in worded:
        texts[j], values[j] = _labels(read.column(j))
        if not any(map(is_text, texts[j])) or any(cell.startswith(("#", '"')) for cell in texts[j]):
            return None  # Perhaps numbers after all, a failed formula, or a quoted cell after a space.
    absent = np.array([~np.isfinite(values[j]) for j in used])
    keep = ~np.logical_or.reduce(absent)
    gaps = sum(read.column(j).null_count for j in numbers) + sum(np.isnan(values[j]).sum() for j in worded)
    if (
        np.count_nonzero(absent) != gaps  # An infinity.
        or absent.all(axis=0).any()  # Perhaps an empty row, which does not count as skipped.
        or not keep.any()
        or any(_needs_a_look(table, j, read.column(j)) for j in range(layout.width) if j not in numbers)
    ):
        return None

    place = _place(table, np.frombuffer(body, np.uint8), len(keep))
    skipped = len(keep) - int(np.count_nonzero(keep))
    if skipped:
        values = {j: column[keep] for j, column in values.items()}
        place = place.take(np.flatnonzero(keep))
    return Columns(values, skipped, place, {}, texts)
