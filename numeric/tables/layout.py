"""Where the header and the data are, judged from a table's first rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import mode

from numeric.errors import InputError
from numeric.tables.cells import Cell, decimal_marks, is_text, number

Row = tuple[int, Sequence[Cell]]
"""A line number and the cells there, not all empty."""

SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Layout:
    header: Sequence[str]
    """Empty if there is none."""
    header_line: int
    width: int
    data: Sequence[Row]
    """The first rows of data."""
    numeric: Sequence[int]
    """The columns that hold mostly numbers."""

    @property
    def start(self) -> int:
        return self.data[0][0]

    def name(self, j: int) -> str:
        return (self.header[j] if self.header else "") or f"column {j + 1}"

    def decimal_marks(self) -> set[str]:
        return decimal_marks(number(cell) for _, row in self.data for cell in _among(row, self.numeric))


@dataclass(frozen=True)
class Table:
    layout: Layout
    rows: Callable[[], Iterator[Row]]
    """Every row of data."""
    where: Callable[[int], str]
    """Names a line in a message."""
    separator: str = ""
    """Empty for a workbook, as is `text`."""
    text: str = ""


def key(name: Cell) -> str:
    """A name without its letter case, odd spaces, or the `#` that NumPy puts before a header."""
    return " ".join(unicodedata.normalize("NFKC", _title(name)).casefold().split()).removeprefix("# ")


def short_key(name: Cell) -> str:
    """A name without its unit too: `size` for `Size (sq ft)`."""
    return re.split(r" ?[(\[]", key(name))[0]


def _title(cell: Cell) -> str:
    return " ".join(cell.split()) if isinstance(cell, str) else f"{cell:.15g}"


def _among(row: Sequence[Cell], columns: Sequence[int]) -> list[Cell]:
    return [row[j] for j in columns if j < len(row)]


def _numeric(rows: Sequence[Sequence[Cell]]) -> list[int]:
    numbers = Counter(j for row in rows for j, cell in enumerate(row) if number(cell))
    texts = Counter(j for row in rows for j, cell in enumerate(row) if is_text(cell))
    return sorted(j for j in numbers if numbers[j] >= texts[j])


def _aligned(row: Sequence[Cell], width: int) -> Sequence[Cell]:
    """A header that was split at spaces, fitted to the data's width; empty if it does not fit."""
    if row[0] == "#" and len(row) == width + 1:
        return row[1:]
    return row if len(row) == width else []


def find_layout(sample: Sequence[Row], wanted: Sequence[str], spaced: bool = False) -> Layout | None:
    """None if no column holds numbers. `wanted` are names to expect in the header.

    The header is a row above the first full row of numbers: the one with the most wanted names, then with
    the most names, then the lowest. With `spaced`, the rows were split at spaces, and so were the titles.
    """
    rows = [row for _, row in sample]
    filled = [row for row in rows if any(map(number, row))]
    if not filled:
        return None
    width = mode(len(row) for row in reversed(filled))
    numeric = _numeric([row for row in filled if len(row) == width])
    expected = {key(name) for name in wanted if not (name.isdecimal() and len(name) < 4)}

    def is_full(row: Sequence[Cell]) -> bool:
        cells = _among(row, numeric)
        return sum(bool(number(c)) for c in cells) >= min(2, len(numeric)) and not any(map(is_text, cells))

    def names(row: Sequence[Cell]) -> Sequence[Cell]:
        return _aligned(row, width) if spaced else row

    def merit(i: int) -> tuple[int, int, int] | None:
        row = names(rows[i])
        cells = _among(row, numeric)
        hits = sum(key(cell) in expected or short_key(cell) in expected for cell in cells)
        words = [cell for cell in row if is_text(cell) and re.search(r"\w", str(cell))]
        if not hits and (any(map(number, cells)) or not set(words) & set(cells)):
            return None
        is_title = width > 1 and words == list(row[:1]) and not any(row[1:])
        return None if is_title else (hits, len(words), i)

    first = next((i for i, row in enumerate(rows) if is_full(row)), rows.index(filled[0]))
    best = max(filter(None, map(merit, range(first + 1))), default=None)
    header = [_title(cell) for cell in names(rows[best[2]])] if best else []
    start = best[2] + 1 if best else 0
    while start < first and _is_decoration(rows[start], width, spaced, bool(header)):
        start += 1
    if start == len(rows):
        return None
    width = len(header) or width
    numeric = _numeric([row[:width] for row in rows[start:] if any(map(number, row))])
    return Layout(header, sample[best[2]][0] if best else 0, width, sample[start:], numeric)


def _is_decoration(row: Sequence[Cell], width: int, spaced: bool, headed: bool) -> bool:
    """A ruled line, or a title over a table with no header."""
    if all(re.fullmatch(r"[-=:+]{3,}|", str(cell)) for cell in row):
        return True
    alone = len(row) != width if spaced else all(cell == "" for cell in row[1:])
    return not headed and alone and is_text(row[0])


def checked(layout: Layout | None, where: Callable[[int], str]) -> Layout:
    """Refuse a table with no numbers, or one whose first row may as well be a header."""
    if layout is None:
        raise InputError(
            "found no rows of numbers.\n"
            "  Give a CSV, TSV, whitespace or .xlsx table, with numbers such as 12.5 or $1,200."
        )
    if not layout.header:
        top, *rest = (
            [bool(re.fullmatch(r"(19|20)\d\d", _title(cell))) for cell in _among(row, layout.numeric)]
            for _, row in layout.data
        )
        if len(top) > 1 and all(top) and rest and not any(map(any, rest)):
            a, b, *_ = map(_title, _among(layout.data[0][1], layout.numeric))
            raise InputError(
                f"{where(layout.start)} may be a header of years, or data.\n"
                f"  If it is the header, name the columns: --x {a} --y {b}. If not, add a header."
            )
        first, *others = ([str(cell) for cell in row] for _, row in layout.data)
        counted = list(map(str, range(len(first))))
        decimal = any(all("." in cell for cell in column) for column in zip(*others, strict=False))
        if len(first) > 1 and first in (counted, ["", *counted[:-1]]) and decimal:
            raise InputError(
                f"{where(layout.start)} may be the column numbers that pandas writes, or data.\n"
                "  Put names in its place if it is a header, or above it if it is data."
            )
    return layout
