"""Tables as people save them: CSV, TSV, whitespace columns and workbooks."""

from collections.abc import Sequence
from pathlib import Path

from numeric.data import Data
from numeric.errors import InputError
from numeric.tables.binding import bind
from numeric.tables.columns import read_columns
from numeric.tables.plain import read_plain
from numeric.tables.source import is_workbook, read_bytes
from numeric.tables.text import text_table
from numeric.tables.totals import refuse_totals
from numeric.tables.workbook import workbook_table

__all__ = ["read_table"]


def read_table(
    source: str | Path, inputs: Sequence[str], x: Sequence[str] = (), y: str | None = None
) -> Data:
    """Read the columns that play the roles `inputs` and y from a local file, or from "-", standard input.

    `x` and `y` choose columns by name, in any letter case, or by position from 1.
    """
    name = "standard input" if str(source) == "-" else Path(source).name or str(source)
    wanted = [*inputs, "y", *x, *([] if y is None else [y])]
    try:
        content = read_bytes(source)
        table = (workbook_table if is_workbook(content) else text_table)(content, wanted)
        bound = bind(table.layout, inputs, x, y)
        used = sorted(set(bound.values()))
        columns = read_plain(table, used) or read_columns(table, used)
        refuse_totals(columns)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return Data(
        inputs=tuple(columns.values[bound[role]] for role in inputs),
        y=columns.values[bound["y"]],
        columns={role: table.layout.name(j) for role, j in bound.items()},
        skipped=columns.skipped,
        source=name,
        place=columns.place,
    )
