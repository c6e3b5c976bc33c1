"""Where the header and the data are, judged from a table's first rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode

from numeric.data import Place
from numeric.errors import InputError
from numeric.tables.cells import Cell, decimal_marks, is_missing, is_text, number
from numeric.tables.options import Options, give_header
from numeric.tables.units import is_unit, may_be_unit
from numeric.wording import option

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
    cased: bool = False
    """Whether T and t are two names."""

    @property
    def start(self) -> int:
        return self.data[0][0]

    def name(self, j: int) -> str:
        return (self.header[j] if self.header else "") or f"column {j + 1}"

    def decimal_marks(self) -> set[str]:
        return decimal_marks(number(cell) for _, row in self.data for cell in among(row, self.numeric))


@dataclass(frozen=True)
class Table:
    layout: Layout
    rows: Callable[[], Iterator[Row]]
    """Every row of data."""
    place: Place
    decimal: str
    """The decimal mark, if the user gave it."""
    separator: str = ""
    """Empty for a workbook, as is `text`."""
    text: str = ""
    sheet: str = ""
    about_sheets: str = ""
    """Tells a user who misses a column which sheet this is, and which others there are."""
    name: str = ""
    """The file's."""


def key(name: Cell) -> str:
    """A name without its letter case, odd spaces, or the `#` that NumPy puts before a header."""
    plain = " ".join(unicodedata.normalize("NFKC", _title(name)).casefold().split())
    return re.sub(r"^(# |#(?=[^\W\d]))", "", plain)


def short_key(name: Cell) -> str:
    """A name without its unit too: `size` for `Size (sq ft)`."""
    return without_unit(key(name))


def without_unit(name: str) -> str:
    return re.split(r" ?[(\[]", name)[0]


def _title(cell: Cell) -> str:
    return " ".join(cell.split()) if isinstance(cell, str) else f"{cell:.15g}"


def among(row: Sequence[Cell], columns: Sequence[int]) -> list[Cell]:
    return [row[j] for j in columns if j < len(row)]


def numeric_columns(rows: Sequence[Sequence[Cell]]) -> list[int]:
    numbers = Counter(j for row in rows for j, cell in enumerate(row) if number(cell))
    texts = Counter(j for row in rows for j, cell in enumerate(row) if is_text(cell))
    return sorted(j for j in numbers if numbers[j] >= texts[j])


def hits(names: Sequence[Cell], wanted: Sequence[str]) -> int:
    """How many of these names are wanted. A small whole number is wanted as a position, not as a name."""
    expected = {key(name) for name in wanted if not (name.isdecimal() and len(name) < 4)}
    return sum(key(name) in expected or short_key(name) in expected for name in names)


def find_layout(
    sample: Sequence[Row], wanted: Sequence[str], headed: bool | None, spaced: bool = False
) -> Layout | None:
    """None if no column holds numbers. `wanted` are names to expect in the header.

    The header is a row above the first full row of numbers: the one with the most wanted names, then not of
    units, then with the most names, then the lowest. `headed` says whether that row of numbers is itself the
    header. With `spaced`, the rows were split at spaces, and so were the titles.
    """
    rows = [row for _, row in sample]
    filled = [row for row in rows if any(map(number, row))]
    if not filled:
        return None
    width = mode(len(row) for row in reversed(filled))
    numeric = numeric_columns([row for row in filled if len(row) == width])

    def has_numbers(row: Sequence[Cell]) -> bool:
        return sum(bool(number(cell)) for cell in among(row, numeric)) >= min(2, len(numeric))

    def is_full(row: Sequence[Cell]) -> bool:
        return has_numbers(row) and not any(map(is_text, among(row, numeric)))

    def names(row: Sequence[Cell]) -> Sequence[Cell]:
        return [] if spaced and len(row) != width else row

    def holds_units(i: int, test: Callable[[Cell], bool]) -> bool:
        """Whether row i has only units, right under a name for each numeric column."""
        if i == 0 or sample[i][0] != sample[i - 1][0] + 1:
            return False
        named = sum(map(is_text, among(names(rows[i - 1]), numeric))) == len(numeric)
        cells = [cell for cell in among(rows[i], numeric) if not is_missing(cell)]
        return named and bool(cells) and all(map(test, cells))

    def merit(i: int) -> tuple[int, bool, int, int] | None:
        row = names(rows[i])
        cells = among(row, numeric)
        found = hits(cells, wanted)
        words = [cell for cell in row if is_text(cell) and re.search(r"\w", str(cell))]
        if not found and (any(map(number, cells)) or not set(words) & set(cells)):
            return None
        is_title = width > 1 and words == list(row[:1]) and not any(row[1:])
        return None if is_title else (found, not holds_units(i, is_unit), len(words), i)

    first = next((i for i, row in enumerate(rows) if is_full(row)), rows.index(filled[0]))
    candidates = range(first if headed is False else first + 1)
    best = max(filter(None, map(merit, candidates)), default=None)
    top = best[-1] if best else None
    if headed and top is None:
        is_mixed = first > 0 and has_numbers(rows[first - 1])  # As in 0,1,2,target.
        top = first - 1 if is_mixed else first
    header = [] if top is None else [_title(cell) for cell in names(rows[top])]
    start = 0 if top is None else top + 1
    # One stray word may be a mistyped example. A word in each of several columns is not.
    if header and start < first and holds_units(start, may_be_unit if len(numeric) > 1 else is_unit):
        start += 1
    while start < first and _is_decoration(rows[start], width, spaced, bool(header)):
        start += 1
    if start == len(rows):
        return None
    width = len(header) or width
    numeric = numeric_columns([row[:width] for row in rows[start:] if any(map(number, row))])
    return Layout(header, 0 if top is None else sample[top][0], width, sample[start:], numeric)


def _is_decoration(row: Sequence[Cell], width: int, spaced: bool, headed: bool) -> bool:
    """A ruled line, or a title over a table with no header."""
    if all(re.fullmatch(r"[-=:+]{3,}|", str(cell)) for cell in row):
        return True
    alone = len(row) != width if spaced else all(cell == "" for cell in row[1:])
    return not headed and alone and is_text(row[0])


def _may_be_years(layout: Layout) -> bool:
    """Whether the first row holds years, and no other row does."""
    top, *rest = (
        [bool(re.fullmatch(r"(19|20)\d\d", _title(cell))) for cell in among(row, layout.numeric)]
        for _, row in layout.data
    )
    return len(top) > 1 and all(top) and bool(rest) and not any(map(any, rest))


def _counts_evenly(column: Sequence[Cell]) -> bool:
    """Whether these are whole numbers in equal steps, and too many for that to be chance."""
    texts = list(map(_title, column))
    if len(texts) < 4 or not all(re.fullmatch(r"-?\d{1,15}", text) for text in texts):
        return False
    return len({b - a for a, b in pairwise(map(int, texts))}) == 1


def _mixes_formats(column: Sequence[Cell]) -> bool:
    """Whether this text has the likes of both 2 and 2.5. There pandas would write 2.0."""
    texts = [cell for cell in column if isinstance(cell, str) and number(cell)]
    return any(text.isdecimal() for text in texts) and any("." in text for text in texts)


def _may_be_column_numbers(layout: Layout) -> bool:
    """Whether the first row may be the 0, 1, 2 that pandas writes above columns with no names."""
    first = [_title(cell) for cell in layout.data[0][1]]
    counted = list(map(str, range(len(first))))
    if layout.start > 1 or len(layout.data) == 1 or first not in (counted, ["", *counted[:-1]]):
        return False
    columns = list(zip(*(row for _, row in layout.data), strict=False))
    if all(map(_counts_evenly, columns)):
        return False  # The row belongs to the pattern of the rest.
    return first[0] == "" or not any(_mixes_formats(column[1:]) for column in columns)


def checked(layout: Layout | None, place: Place, options: Options) -> Layout:
    """Refuse a table with no numbers, or one whose first row may as well be a header."""
    if layout is None:
        raise InputError(
            "found no rows of numbers.\n"
            "  Give a CSV, TSV, whitespace or .xlsx table, with numbers such as 12.5 or $1,200."
        )
    if layout.header or options.header is not None:
        return layout
    if _may_be_years(layout):
        a, b, *_ = map(_title, among(layout.data[0][1], layout.numeric))
        raise InputError(
            f"{place.name(layout.start)} may be a header of years, or data.\n"
            f"  Name the columns, as in {option('x', a)} {option('y', b)}, or {give_header()}."
        )
    if _may_be_column_numbers(layout):
        raise InputError(
            f"{place.name(layout.start)} may be data, or the header of column numbers that pandas writes.\n"
            f"  Give the columns names, or {give_header()}."
        )
    return layout
