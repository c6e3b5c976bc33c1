"""The fast way through a large file of plain numbers. It declines anything else."""

import io
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from numeric.data import Array
from numeric.tables.cells import MISSING
from numeric.tables.columns import SUMMARY, Columns, assumed_marks
from numeric.tables.layout import Table
from numeric.tables.text import SAMPLE_CHARACTERS, SPACES

MIN_CHARACTERS = 100_000
"""Below this, importing Arrow takes longer than it saves."""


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


def _needs_a_look(column: Any, spaced: bool) -> bool:
    """Whether an unused column labels a summary row, or may have been split wrongly."""
    import pyarrow.compute as pc  # type: ignore[import-untyped]

    return bool(
        pc.any(pc.match_substring_regex(column, SUMMARY + (r"|\s|^$" if spaced else r"|[\r\n]"))).as_py()
    )


def read_plain(table: Table, used: Sequence[int]) -> Columns | None:
    """What `read_columns` would give, or None."""
    text, layout = table.text, table.layout
    if len(text) < MIN_CHARACTERS or len(table.separator) != 1 or len(marks := assumed_marks(table)) > 1:
        return None
    quotes = '"' in text
    edge = f"[{table.separator}\r\n]"
    if quotes and (text.count('"') % 2 or re.search(rf'"(?<=..)(?<!{edge}")(?!{edge}|$)', text, re.S)):
        return None  # Arrow would read "7"1 as 71.
    import pyarrow as pa
    from pyarrow import csv

    above = "".join(islice(io.StringIO(text[:SAMPLE_CHARACTERS], newline=""), layout.start - 1))
    spaced = table.separator == SPACES  # Then two separators in a row leave no empty cell between them.
    missing = MISSING - {""} if spaced else MISSING
    types = {str(j): pa.float64() if j in used else pa.string() for j in range(layout.width)}
    # A copy that Arrow owns: its threads can abort the process if they release Python's memory at exit.
    body = pa.BufferOutputStream()
    body.write(text.encode())
    try:
        read = csv.read_csv(
            body.getvalue().slice(len(above.encode())),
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
    values = {j: _floats(read.column(j)) for j in used}
    absent = np.array([~np.isfinite(values[j]) for j in used])
    keep = ~np.logical_or.reduce(absent)
    if (
        np.count_nonzero(absent) != sum(read.column(j).null_count for j in used)  # An infinity.
        or absent.all(axis=0).any()  # Perhaps an empty row, which does not count as skipped.
        or not keep.any()
        or any(_needs_a_look(read.column(j), spaced) for j in range(layout.width) if j not in used)
    ):
        return None

    def place(i: int) -> str:
        line, _ = next(islice(table.rows(), np.flatnonzero(keep)[i], None))
        return table.where(line)

    skipped = len(keep) - int(np.count_nonzero(keep))
    return Columns({j: v[keep] for j, v in values.items()} if skipped else values, skipped, place, {})
