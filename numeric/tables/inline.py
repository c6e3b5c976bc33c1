"""Columns that each come under a name: a data frame, or lists in a dictionary."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np

from numeric.data import Data, floats, from_arrays
from numeric.errors import InputError
from numeric.roles import Roles
from numeric.tables.binding import bind
from numeric.tables.cells import Cell
from numeric.tables.layout import SAMPLE_ROWS, Layout, numeric_columns

_UNEVEN = "each column of data must be a list, and all of one length."


def named_columns(table: Any) -> dict[str, Any] | None:
    """Those of a data frame or a mapping. None for anything else."""
    if isinstance(table, Mapping):
        return {str(name): column for name, column in table.items()}
    if isinstance(table, Data) or not hasattr(table, "columns"):
        return None
    names = list(table.columns)
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"two columns are named {twice!r}. Rename one, or drop it.")
    return {str(name): table[name] for name in names}


def _cell(value: object) -> Cell:
    if isinstance(value, bool | np.bool_):
        return float(value)
    return value if isinstance(value, float) else str(value)


def _is_column(values: Any) -> bool:
    return isinstance(values, list | tuple | range) or len(getattr(values, "shape", ())) == 1


def inline_data(given: Mapping[str, Any], roles: Roles, x: Sequence[str], y: Sequence[str]) -> Data:
    """Columns take their roles as a file's do, and their values are read as arrays are."""
    columns = list(given.values())
    if not all(map(_is_column, columns)) or not any(map(len, columns)):
        raise InputError(_UNEVEN)
    rows = [list(map(_cell, row)) for row in islice(zip_longest(*columns, fillvalue=""), SAMPLE_ROWS)]
    layout = Layout(list(given), 0, len(given), list(enumerate(rows, 1)), numeric_columns(rows), cased=True)
    bound = bind(layout, roles, x, y)
    if len({len(columns[j]) for j in bound.used}) > 1:
        raise InputError(_UNEVEN)

    def table(positions: Sequence[int]) -> Any:
        if not positions:
            return None
        return np.array([floats(f"the column {layout.name(j)!r}", columns[j]) for j in positions]).T

    first, *others = bound.targets
    data = from_arrays(table(bound.inputs), table(bound.targets) if others else columns[first], roles)
    if roles.classes and others:
        data = replace(data, classes=tuple(map(layout.name, bound.targets)))
    return replace(data, columns=bound.names, left_out=bound.left_out)
