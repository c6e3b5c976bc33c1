"""Columns that are written out as lists, each under its name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

from numeric.data import Data, from_arrays
from numeric.errors import InputError
from numeric.roles import Roles
from numeric.tables.binding import bind
from numeric.tables.cells import Cell
from numeric.tables.layout import SAMPLE_ROWS, Layout, numeric_columns

_UNEVEN = "each column of data must be a list, and all of one length."


def _cell(value: object) -> Cell:
    if isinstance(value, bool):
        return float(value)
    return value if isinstance(value, float) else str(value)


def inline_data(given: Mapping[str, Any], roles: Roles, x: Sequence[str], y: Sequence[str]) -> Data:
    """Columns take their roles as a file's do, and their values are read as arrays are."""
    columns = list(given.values())
    if not any(columns) or not all(isinstance(column, list) for column in columns):
        raise InputError(_UNEVEN)
    rows = [list(map(_cell, row)) for row in islice(zip_longest(*columns, fillvalue=""), SAMPLE_ROWS)]
    layout = Layout(list(given), 0, len(given), list(enumerate(rows, 1)), numeric_columns(rows), cased=True)
    bound = bind(layout, roles, x, y)
    if len({len(columns[j]) for j in bound.used}) > 1:
        raise InputError(_UNEVEN)

    def by_row(positions: Sequence[int]) -> list[tuple[Any, ...]]:
        return list(zip(*(columns[j] for j in positions), strict=True))

    data = from_arrays(by_row(bound.inputs), by_row(bound.targets), roles)
    if roles.classes and len(bound.targets) > 1:
        data = replace(data, classes=tuple(map(layout.name, bound.targets)))
    return replace(data, columns=bound.names, left_out=bound.left_out)
