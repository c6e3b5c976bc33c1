"""A table's target columns, which may hold labels."""

from collections.abc import Sequence

import numpy as np

from numeric.data import Array
from numeric.errors import InputError
from numeric.labels import Labelled, labelled
from numeric.roles import Roles
from numeric.tables.cells import Cell, number, quoted
from numeric.tables.columns import Columns
from numeric.tables.layout import Layout
from numeric.tables.options import give_header

_BOOLEANS = {"false": False, "true": True}


def _spelled(cell: Cell) -> str:
    """Among text, 1 and 1.0 are still one label."""
    found = number(cell)
    if found and found.point is not None and found.point == found.comma:
        return f"{found.point:.15g}"
    return str(cell)


def _labels(columns: Columns, j: int) -> Labelled:
    codes = columns.values[j].astype(np.intp)
    found = labelled(list(map(_spelled, columns.texts[j])), codes, columns.place)
    truths = [_BOOLEANS.get(str(label).lower()) for label in found.labels]
    return found if None in truths else labelled(truths, found.codes, columns.place)


def require_data_first(layout: Layout, columns: Columns, target: Array | Labelled) -> None:
    """Refuse a first row such as `0,1,2,species`, whose label is met once where the others repeat."""
    if layout.header or not isinstance(target, Labelled) or len(target.codes) <= 2 * len(target.labels):
        return
    first = target.codes[0]
    if np.count_nonzero(target.codes == first) == 1:
        raise InputError(
            f"{columns.place(0)} may be a header, or the only example of the class "
            f"{quoted(str(target.labels[first]))}.\n  To say which, {give_header()}."
        )


def read_target(layout: Layout, columns: Columns, targets: Sequence[int], roles: Roles) -> Array | Labelled:
    """One column of labels, or else numbers with a column for each target."""
    if len(targets) == 1:
        j = targets[0]
        return _labels(columns, j) if j in columns.texts else columns.values[j][:, None]
    parts = []
    for j in targets:
        if j not in columns.texts:
            parts.append(columns.values[j])
            continue
        found = _labels(columns, j)
        if not found.is_boolean:
            raise InputError(
                f"the column {quoted(layout.name(j))} holds text, and is one of several targets.\n"
                "  Give one column of labels, or several of numbers or of True and False."
            )
        no, yes = roles.pair or (0, 1)
        parts.append(np.where(found.truths(), float(yes), no))
    return np.column_stack(parts)
