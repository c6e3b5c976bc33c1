"""A column that numbers the rows is no feature."""

import re

from numeric.errors import InputError
from numeric.tables.cells import number
from numeric.tables.layout import Layout, key
from numeric.wording import option

_UNNAMED = re.compile(r"|unnamed: \d+(\.\d+)?|\.\.\.1")
"""What pandas and R write above an index, the first time and after reading it back."""
_TITLE = re.compile(
    r"(.*[ _.-])?id|id[ _.-].*|index|idx|#|(row|serial|sr|s)?[ _.]*(no|nr|num|number)\.?|row.?names|row"
)
_CAMEL_CASE = re.compile(r".*[a-z]I[dD]")
_COUNTERS = ("", "obs", "observation", "case", "sample", "subject", "record", "example")
"""Titles that mean a row's number only if the column counts."""
_LONG_COUNT = 20
"""A feature may well start 1, 2, 3, but it seldom counts as far as this."""


def is_row_number(layout: Layout, j: int) -> bool:
    """Judged by the column's title and its first values. Refuses a count that has no title to judge by."""
    found = [number(row[j]) if j < len(row) else None for _, row in layout.data]
    values = [n.point for n in found if n and n.point is not None and n.point.is_integer()]
    if len(values) < len(found):
        return False
    counts = values[0] in (0, 1) and all(value == values[0] + i for i, value in enumerate(values))
    if not layout.header:
        if j == 0 and counts and len(values) >= _LONG_COUNT:
            raise InputError(
                "column 1 counts the rows, so it may be a row number or a feature.\n"
                f"  Choose the features with {option('x')}, or add a header that calls it id."
            )
        return False
    title = layout.header[j]
    if j == 0 and _UNNAMED.fullmatch(key(title)):
        return True  # An index may be shuffled, or repeat.
    if _TITLE.fullmatch(key(title)) or _CAMEL_CASE.fullmatch(title):
        # Real identifiers have a few repeats. A code such as a group's has many.
        return 10 * len(set(values)) > 9 * len(values)
    return counts and (key(title) in _COUNTERS or bool(_UNNAMED.fullmatch(key(title))))
