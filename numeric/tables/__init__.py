"""Tables as people save them: CSV, TSV, whitespace columns and workbooks."""

from collections.abc import Sequence
from pathlib import Path

from numeric.data import Data
from numeric.errors import InputError
from numeric.tables.binding import bind, has_columns
from numeric.tables.columns import read_columns
from numeric.tables.layout import Table
from numeric.tables.options import Options
from numeric.tables.plain import read_plain
from numeric.tables.source import is_workbook, read_bytes
from numeric.tables.text import text_table
from numeric.tables.totals import refuse_totals

__all__ = ["Options", "read_table"]


def _table(content: bytes, inputs: Sequence[str], x: Sequence[str], y: str | None, options: Options) -> Table:
    wanted = [*inputs, "y", *x, *([] if y is None else [y])]
    if is_workbook(content):
        from numeric.tables.workbook import workbook_table

        return workbook_table(content, wanted, options, lambda layout: has_columns(layout, inputs, x, y))
    if options.sheet is not None:
        raise InputError(f"there is no sheet {options.sheet!r}, as this is text and not a workbook.")
    return text_table(content, wanted, options)


def read_table(
    source: str | Path,
    inputs: Sequence[str],
    x: Sequence[str] = (),
    y: str | None = None,
    options: Options | None = None,
) -> Data:
    """Read the columns that play the roles `inputs` and y from a local file, or from "-", standard input.

    `x` and `y` choose columns by name, in any letter case, or by position from 1.
    """
    name = "standard input" if str(source) == "-" else Path(source).name or str(source)
    options = options or Options()
    try:
        table = _table(read_bytes(source), inputs, x, y, options)
        try:
            bound = bind(table.layout, inputs, x, y)
        except InputError as error:
            raise InputError(f"{error}\n  {table.about_sheets}".rstrip()) from None
        used = sorted(set(bound.values()))
        columns = read_plain(table, used) or read_columns(table, used)
        if not options.keep_totals:
            refuse_totals(columns)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return Data(
        inputs=tuple(columns.values[bound[role]] for role in inputs),
        y=columns.values[bound["y"]],
        columns={role: table.layout.name(j) for role, j in bound.items()},
        skipped=columns.skipped,
        source=f"{name}, sheet “{table.sheet}”" if table.sheet else name,
        place=columns.place,
        sheet=table.sheet,
    )
