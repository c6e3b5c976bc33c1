"""What one cell says: a number, nothing, or text."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

Cell = str | float
"""Text without the spaces around it, or a workbook's number."""

UNCALCULATED = math.nan
"""Stands for a formula with no result. It counts as a number until its column is used."""

MISSING = frozenset(["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "?", ".", "-", "–", "—"])

_CURRENCY = r"(?:[A-Z]{0,2}\$|[£¥\u20a0-\u20bf]|USD|EUR|GBP|CHF)"
_DRESSED = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<before>{_CURRENCY})\s?(?P<inner>-?))?"
    rf"(?P<digits>[\d.,][\d.,'’\s]*+(?:[eE][-+]?\d+)?)(?P<after>{_CURRENCY})?"
)
_OWED = re.compile(rf"({_CURRENCY}?)\s?\((.+)\)")
# Thousands come in threes, or as in India: 12,34,567.
_POINT = re.compile(
    r"(?:(?:\d+|[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
)
_COMMA = re.compile(r"(?:(?:\d+|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d+)?")
_POINT_GROUPS = re.compile(r"[,'’\s]")
_COMMA_GROUPS = re.compile(r"[.'’\s]")


class Number(NamedTuple):
    """A cell's value with a decimal point and with a decimal comma; None where it cannot be read so."""

    point: float | None
    comma: float | None
    currency: str = ""

    @property
    def mark(self) -> str:
        """The decimal mark that this number proves to be in use, if any."""
        if self.point is None:
            return ","
        return "." if self.comma is None else ""


@lru_cache(maxsize=4096)
def number(cell: Cell) -> Number | None:
    """`1.5` has one reading, `15` the same one twice, and `1,500` two. Text has none."""
    if not isinstance(cell, str):
        return Number(cell, cell)
    text = cell.replace("−", "-")
    if text.endswith(")") and (owed := _OWED.fullmatch(text)) and re.search(_CURRENCY, text):
        text = f"-{owed[1]}{owed[2]}"  # Accountants write ($5) for -5.
    parts = _DRESSED.fullmatch(text)
    if not parts or (parts["sign"] and parts["inner"]):
        return None
    sign, digits = parts["sign"] or parts["inner"] or "", parts["digits"].rstrip()
    point = float(sign + _POINT_GROUPS.sub("", digits)) if _POINT.fullmatch(digits) else None
    comma = None
    if _COMMA.fullmatch(digits):
        comma = float(sign + _COMMA_GROUPS.sub("", digits).replace(",", "."))
    if point is None and comma is None:
        return None
    if point is not None and "," in digits and parts["before"] in ("$", "US$", "£", "¥", "₹"):
        comma = None  # Where these signs lead, $1,500 is fifteen hundred.
    return Number(point, comma, parts["before"] or parts["after"] or "")


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.lower() in MISSING


def is_text(cell: Cell) -> bool:
    return not is_missing(cell) and not number(cell)


def decimal_marks(numbers: Iterable[Number | None]) -> set[str]:
    return {n.mark for n in numbers if n} - {""}


def quoted(cell: Cell) -> str:
    """A cell, short and printable, for a message."""
    text = str(cell)
    return repr(text if len(text) <= 40 else text[:39] + "…")
