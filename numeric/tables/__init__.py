"""Tables as people save them: CSV, TSV, whitespace columns and workbooks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from numeric.data import Data, with_target
from numeric.errors import InputError
from numeric.roles import Roles
from numeric.tables.binding import bind, has_columns, label_columns
from numeric.tables.columns import read_columns
from numeric.tables.layout import Layout, Table
from numeric.tables.options import Options
from numeric.tables.plain import read_plain
from numeric.tables.source import is_workbook, read_bytes
from numeric.tables.targets import read_target, require_data_first
from numeric.tables.text import text_table
from numeric.tables.totals import refuse_totals

__all__ = ["Options", "open_table", "read_table", "table_data"]


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def open_table(
    source: str | Path, wanted: Sequence[str], options: Options, suits: Callable[[Layout], bool]
) -> Table:
    """`wanted` are names to expect in the header. Of a workbook's sheets, the first that `suits` is taken."""
    name = "standard input" if str(source) == "-" else Path(source).name or str(source)
    with _naming(name):
        content = read_bytes(source)
        if is_workbook(content):
            from numeric.tables.workbook import workbook_table

            return replace(workbook_table(content, wanted, options, suits), name=name)
        if options.sheet is not None:
            raise InputError(f"there is no sheet {options.sheet!r}, as this is text and not a workbook.")
        return replace(text_table(content, wanted, options), name=name)


def table_data(table: Table, roles: Roles, x: Sequence[str], y: Sequence[str], options: Options) -> Data:
    layout = table.layout
    with _naming(table.name):
        try:
            bound = bind(layout, roles, x, y)
        except InputError as error:
            raise InputError(f"{error}\n  {table.about_sheets}".rstrip()) from None
        classes = label_columns(layout, roles, bound)
        columns = read_plain(table, bound.used, classes) or read_columns(table, bound.used, classes)
        if not options.keep_totals:
            refuse_totals(columns)
        target = read_target(layout, columns, bound.targets, roles)
        if options.header is None:
            require_data_first(layout, columns, target)
        data = Data(
            inputs=tuple(columns.values[j] for j in bound.inputs),
            y=np.empty(0),
            columns=bound.names,
            skipped=columns.skipped,
            source=f"{table.name}, sheet “{table.sheet}”" if table.sheet else table.name,
            place=columns.place,
            sheet=table.sheet,
            left_out=bound.left_out,
        )
        return with_target(data, target, roles)


def read_table(
    source: str | Path,
    roles: Roles | Sequence[str],
    x: Sequence[str] = (),
    y: str | Sequence[str] | None = None,
    options: Options | None = None,
) -> Data:
    """Read the columns that play these roles from a local file, or from "-", standard input.

    `x` and `y` choose columns by name, in any letter case, or by position from 1.
    """
    needs, options = Roles.of(roles), options or Options()
    targets = [y] if isinstance(y, str) else list(y or ())
    wanted = [*needs.scalars, needs.predicted, "y", *x, *targets]
    table = open_table(source, wanted, options, lambda layout: has_columns(layout, needs, x, targets))
    return table_data(table, needs, x, targets, options)
