"""A row of totals or averages is not an example."""

import re
from collections import Counter

import numpy as np

from numeric.data import Array
from numeric.errors import InputError
from numeric.tables.cells import quoted
from numeric.tables.columns import Columns
from numeric.wording import option

_TOTAL = re.compile(r"(?i)((grand |sub-? ?)?tota(l|ls|le|al)|sum|summe|suma|somme|gesamt)\W*")


def _advice() -> str:
    return f"Remove it or, to keep it as an example, give {option('keep_totals', True)}."


def _near(a: float, b: float, tolerance: float) -> bool:
    return bool(abs(a - b) <= tolerance * abs(b) < np.inf)


def _ends_in_sum(column: Array) -> bool:
    """Within rounding, and not by chance, as in 0, 1, 2, 3 or in a doubling series."""
    if len(column) < 4 or not column[-1] or not _near(column[-1], column[:-1].sum(), 0.005):
        return False
    a, b, c = column[-3:]
    steady = _near(c - b, b - a, 1e-9)
    doubling = _near(b, 2 * a, 1e-9) and _near(c, 2 * b, 1e-9)
    return int(np.count_nonzero(column)) > 3 and not steady and not doubling


def _ends_in_mean(column: Array, tolerance: float) -> bool:
    return len(column) > 2 and _near(column[-1], column[:-1].mean(), tolerance)


def _ends_in_summary(columns: list[Array], labelled: bool) -> bool:
    if labelled:  # "Total Recall" and "Average" may be data, so the numbers must agree.
        return any(_near(c[-1], c[:-1].sum(), 0.02) or _ends_in_mean(c, 0.02) for c in columns)
    sums = [_ends_in_sum(column) for column in columns]
    return any(sums) and all(s or _ends_in_mean(c, 0.005) for s, c in zip(sums, columns, strict=True))


def refuse_totals(columns: Columns) -> None:
    """Refuse a row labelled as a total anywhere, or one at either end that sums up the others."""
    values = [column for j, column in columns.values.items() if j not in columns.texts]
    if not values:
        return
    labels = columns.labels
    m, counts = len(values[0]), Counter(labels.values())
    for i, label in labels.items():
        if _TOTAL.fullmatch(label) and counts[label] < m:
            raise InputError(
                f"{columns.place(i)} is a totals row: it is labelled {quoted(label)}.\n  {_advice()}"
            )
    ends = [(i, slice(i + 1)) for i in range(max(m - 3, 2), m)]
    if m > 2:
        ends.append((0, slice(None, None, -1)))  # The first row is the last, read backwards.
    for i, rows in ends:
        labelled = i in labels and counts[labels[i]] == 1
        with np.errstate(all="ignore"):
            found = (labelled or i in (0, m - 1)) and _ends_in_summary([v[rows] for v in values], labelled)
        if found:
            raise InputError(
                f"{columns.place(i)} looks like a totals row: it holds the sum or mean of the other rows.\n"
                f"  {_advice()}"
            )
