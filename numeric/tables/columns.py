"""The used columns of any table, read cell by cell, and the number format of each."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

import numpy as np
from numpy.typing import NDArray

from numeric.data import Array, Place
from numeric.errors import InputError
from numeric.labels import coded
from numeric.tables.cells import (
    UNCALCULATED,
    Cell,
    Number,
    decimal_marks,
    is_missing,
    is_text,
    number,
    quoted,
)
from numeric.tables.layout import Layout, Table
from numeric.tables.options import give_decimal
from numeric.tables.shapes import read_by_shape

SUMMARY = re.compile(
    r"(?i)^\s*((grand |sub-? ?)?tota(l|ls|le|al)|sum|summe|suma|somme|gesamt|mean|average|avg)\b"
)
"""How the label of a summary row starts."""
FAILED = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")


@dataclass(frozen=True)
class Columns:
    values: Mapping[int, Array]
    """By position in the table."""
    skipped: int
    place: Place
    labels: Mapping[int, str]
    """By example: text in an unused column, or in a column of classes, that starts like `SUMMARY`."""
    texts: Mapping[int, Sequence[Cell]] = field(default_factory=dict)
    """For each column of classes that holds text, its distinct cells. Its values are positions in these."""


def text_codes(distinct: Sequence[Cell], codes: NDArray[np.integer]) -> Array:
    """NaN for a missing label. Among words, `none` is a class, and so is `-` beside `+`."""
    words = {str(cell).lower() for cell in distinct if not is_missing(cell)}
    classes = set() if words <= {"true", "false"} else {"none"}
    if "+" in words:
        classes.add("-")
    missing = np.array([is_missing(cell) and str(cell).lower() not in classes for cell in distinct])
    return np.where(missing[codes], np.nan, codes)


def _suggests_thousands(layout: Layout) -> bool:
    """Whether numbers such as 1.250 look more like whole amounts than like measurements to three places."""
    measured = False
    whole = False
    for j in layout.numeric:
        cells = [str(row[j]) for _, row in layout.data if j < len(row)]
        decimals = re.findall(r"\.(\d{3})\b", " ".join(cells))
        if not decimals:
            continue
        if any(re.fullmatch(r"-?\d{3}", cell) for cell in cells):
            return True  # 950 beside 1.250.
        zeros = sum(digits.endswith("0") for digits in decimals)
        if set(decimals) == {"000"}:
            whole = True  # 1.000, 2.000: round amounts, unless they are the settings for a measurement.
        elif 2 * zeros > len(decimals):  # Of measurements, only one in ten ends in 0.
            return True
        else:
            measured = True
    return whole and not measured


def assumed_marks(table: Table) -> set[str]:
    """The decimal mark, for numbers that do not show it: the user says, or other cells, or the separator."""
    if table.decimal:
        return {table.decimal}
    marks = table.layout.decimal_marks()
    if marks or table.separator in ("", ";"):
        return marks
    if table.separator != "," and _suggests_thousands(table.layout):
        return set()
    return {"."}


def read_columns(table: Table, used: Sequence[int], classes: Collection[int] = ()) -> Columns:
    """Those of the used columns that hold `classes` may hold text."""
    width = table.layout.width
    unused = [j for j in range(width) if j not in used]
    may_label = [*unused, *classes]
    # Only separators under a header show which cells a short row lacks.
    may_be_short = not unused or (table.layout.header and not table.separator.startswith(" "))
    cells: dict[int, list[Cell]] = {j: [] for j in used}
    lines: list[int] = []
    labels = {}
    for line, row in table.rows():
        if len(row) != width:
            if any(row[width:]) or (len(row) < width and not may_be_short):
                noun = "values" if len(row) > 1 else "value"
                raise InputError(
                    f"{table.place.name(line)} has {len(row)} {noun}, not {width}: "
                    f"{quoted(table.separator.join(map(str, row)))}.\n"
                    "  Quote a value that holds the separator, write NA for a gap, or remove the line."
                )
            row = [*row, *[""] * (width - len(row))]
        for j in used:
            cells[j].append(row[j])
        for j in may_label:
            if isinstance(label := row[j], str) and SUMMARY.match(label):
                labels[line] = label
        lines.append(line)
    values, texts = {}, {}
    for j in used:
        column = _Column(table, j, cells[j], lines)
        if j in classes and any(map(is_text, set(cells[j]))):
            column.require_results()
            texts[j], codes = coded(cells[j])
            values[j] = text_codes(texts[j], codes)
        else:
            values[j] = column.floats()
    return complete_rows(table, values, np.array(lines), labels, texts)


def complete_rows(
    table: Table,
    values: Mapping[int, Array],
    lines: NDArray[np.intp],
    labels: Mapping[int, str],
    texts: Mapping[int, Sequence[Cell]],
) -> Columns:
    """Skips each row that has a NaN. `labels` are by line number."""
    keep = ~np.any([np.isnan(column) for column in values.values()], axis=0)
    if not keep.any():
        names = ", ".join(quoted(table.layout.name(j)) for j in values)
        raise InputError(f"no row has a value in each of {names}.\n  Fill them in, or choose other columns.")
    rows = slice(None) if keep.all() else keep  # A slice copies nothing.
    kept = lines[rows]
    labelled = np.flatnonzero(np.isin(kept, list(labels))).tolist()
    return Columns(
        {j: column[rows] for j, column in values.items()},
        len(lines) - len(kept),
        table.place.at(kept),
        {i: labels[kept[i]] for i in labelled},
        texts,
    )


@dataclass(frozen=True)
class _Column:
    table: Table
    j: int
    cells: Sequence[Cell]
    lines: Sequence[int]

    def where(self, i: int) -> str:
        name = self.table.layout.name(self.j)
        column = name if name == f"column {self.j + 1}" else f"column {quoted(name)}"
        return f"{self.table.place.name(self.lines[i])}, {column}"

    def refusal(self, i: int, problem: str, advice: str) -> InputError:
        return InputError(f"{self.where(i)}: {quoted(self.cells[i])} {problem}.\n  {advice}")

    def require_results(self) -> None:
        """A formula that failed, or was never calculated, gives no label."""
        for i, cell in enumerate(self.cells):
            if cell is UNCALCULATED or str(cell).startswith(FAILED):
                raise InputError(
                    f"{self.where(i)}: its formula has no result.\n"
                    "  Correct it in a spreadsheet program, let it recalculate, and save it."
                )

    def floats(self) -> Array:
        """NaN stands for a missing value."""
        found = None
        if self.table.separator:  # Then every cell is text.
            found = read_by_shape(cast(Sequence[str], self.cells), assumed_marks(self.table))
        values = found.values if found and len(found.currencies) <= 1 else self.formatted()
        if np.isinf(values).any():
            raise self.refusal(int(np.isinf(values).argmax()), "is too large", "Use larger units.")
        return values

    def formatted(self) -> Array:
        numbers: dict[int, Number] = {}
        for i, cell in enumerate(self.cells):
            if cell is UNCALCULATED:
                raise InputError(
                    f"{self.where(i)}: its formula has never been calculated.\n"
                    "  Open the workbook in a spreadsheet program, let it recalculate, and save it."
                )
            if found := number(cell):
                numbers[i] = found
            elif str(cell).endswith("%"):
                raise self.refusal(i, "is not a number", "Write 12% as 12 or as 0.12, whichever you mean.")
            elif not is_missing(cell):
                raise self.refusal(
                    i,
                    "is not a number",
                    "Correct it, or leave it empty to skip the row. Remove rows of totals, units or notes.",
                )
        self.require_one("currency", {i: n.currency for i, n in numbers.items()})
        self.require_one("decimal mark", {i: n.mark for i, n in numbers.items()})
        reading = 1 if self.mark(numbers) == "," else 0
        values = np.full(len(self.cells), math.nan)
        values[list(numbers)] = [n[reading] for n in numbers.values()]
        return values

    def require_one(self, what: str, kinds: Mapping[int, str]) -> None:
        firsts = {kind: i for i, kind in reversed(list(kinds.items())) if kind}
        if len(firsts) > 1:
            a, b, *_ = sorted(firsts.values())
            other = f"{quoted(self.cells[a])} on {self.table.place.name(self.lines[a])}"
            raise self.refusal(b, f"has another {what} than {other}", f"Keep to one {what} in a column.")

    def mark(self, numbers: Mapping[int, Number]) -> str:
        """The decimal mark: the user gives it, or this column shows it, or the others, or the separator."""
        if self.table.decimal:
            for i, n in numbers.items():
                if n.mark not in ("", self.table.decimal):
                    problem = f"is not a number with the decimal mark {self.table.decimal!r}"
                    raise self.refusal(i, problem, "Correct it, or give the other mark.")
            return self.table.decimal
        if shown := decimal_marks(numbers.values()):
            return shown.pop()
        doubtful = [i for i, n in numbers.items() if n.point != n.comma]
        if not doubtful:
            return "."
        marks, separator = self.table.layout.decimal_marks(), self.table.separator
        with_comma = [str(self.cells[i]) for i in doubtful if "," in str(self.cells[i])]
        if not with_comma and separator == ",":
            marks.add(".")  # 1.234 is ordinary here, so decimal commas elsewhere only raise a doubt.
        elif not with_comma:
            marks = assumed_marks(self.table)
        elif not marks and separator == ",":
            # Beside a separating comma, one more hint will do: round amounts, or 950 next to 1,234.
            small = any(re.fullmatch(r"\d{1,3}", str(cell)) for cell in self.cells)
            marks = {"."} if small or all(cell.endswith("0") for cell in with_comma) else set()
        if len(marks) == 1:
            return marks.pop()
        n = numbers[doubtful[0]]
        raise self.refusal(
            doubtful[0],
            f"is ambiguous: it may be {n.point:g} or {n.comma:g}",
            f"To say which, {give_decimal()}.",
        )
