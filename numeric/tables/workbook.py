"""The sheet of a workbook that holds the table."""

import io
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from numeric.data import Place
from numeric.errors import InputError
from numeric.tables.cells import UNCALCULATED, Cell
from numeric.tables.layout import SAMPLE_ROWS, Layout, Row, Table, checked, find_layout, key
from numeric.tables.options import Options
from numeric.tables.source import require_size
from numeric.tables.xlsx import Xlsx
from numeric.wording import option

Grid = dict[int, list[Cell]]
"""The rows that are not empty, by their number."""


@contextmanager
def _opening() -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # The reader is in Rust, and its panics are not Exceptions.
        raise InputError(
            f"cannot open it as a workbook ({error}).\n  Save it again as .xlsx or CSV, with no password."
        ) from None


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    return str(getattr(value, "value", value)).strip()  # An error cell's value is text such as #DIV/0!.


def _filled(values: Sequence[object]) -> list[Cell]:
    """A row's cells, up to the last that is not empty."""
    if values.count("") == len(values):
        return []
    cells = list(map(_cell, values))
    while cells and cells[-1] == "":
        cells.pop()
    return cells


def _put(grid: Grid, row: int, column: int, cell: Cell) -> None:
    cells = grid.setdefault(row, [])
    cells.extend([""] * (column + 1 - len(cells)))
    cells[column] = cell


def _fill_down(grid: Grid, merged: Sequence[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A merged cell belongs to each row that it spans. A row with nothing of its own stays empty."""
    rows = sorted(grid)
    for (top, column), (bottom, _) in merged:  # These count from 0.
        first = grid.get(top + 1, [])
        if column < len(first):
            for row in rows[bisect_right(rows, top + 1) : bisect_right(rows, bottom + 1)]:
                _put(grid, row, column, first[column])


class _Workbook:
    def __init__(self, content: bytes) -> None:
        self._xlsx = None
        self._is_ods = False
        if content.startswith(b"PK"):
            archive = ZipFile(io.BytesIO(content))
            require_size(sum(part.file_size for part in archive.infolist()))
            self._is_ods = "content.xml" in archive.namelist()
            if "xl/workbook.xml" in archive.namelist():
                self._xlsx = Xlsx(archive)
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [about for about in self._book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        self.names = [about.name for about in sheets]
        self.visible = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]

    def named(self, name: str) -> str:
        """The sheet with this name, in any letter case, or else at this position from 1."""
        by_position = {str(k): title for k, title in enumerate(self.visible, 1)}
        by_name = {key(title): title for title in self.names}
        found = name if name in self.names else (by_position | by_name).get(key(name))
        if found is None:
            raise InputError(f"there is no sheet {name!r}.\n  The sheets are {_listed(self.visible)}.")
        return found

    @_opening()
    def rows(self, name: str) -> list[Row]:
        if self._xlsx:
            self._xlsx.require_compact(name)
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=not self._is_ods)
        stored: Sequence[Sequence[object]] = sheet.to_python(False, preserve_errors=True)
        grid: Grid = {}
        for row, values in enumerate(stored, 1):
            cells = _filled(values)
            if cells:
                grid[row] = cells
        if self._xlsx:
            for row, column in self._xlsx.uncalculated(name):
                _put(grid, row, column, UNCALCULATED)
        if not self._is_ods:
            _fill_down(grid, sheet.merged_cell_ranges)
        width = max(map(len, grid.values()), default=0)
        for cells in grid.values():
            cells.extend([""] * (width - len(cells)))
        return sorted(grid.items())


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))


def _merit(layout: Layout | None, has_columns: Callable[[Layout], bool]) -> tuple[bool, bool, int]:
    """Whether the sheet has the columns; whether it is a real table, as a cover sheet is not; its width."""
    if layout is None:
        return False, False, 0
    is_table = len(layout.data) > 1 and (bool(layout.header) or len(layout.numeric) > 1)
    return has_columns(layout), is_table, min(len(layout.numeric), 2)


def workbook_table(
    content: bytes, wanted: Sequence[str], options: Options, has_columns: Callable[[Layout], bool]
) -> Table:
    """The sheet that the options name, or else the first visible one that has the columns."""
    with _opening():
        book = _Workbook(content)
    names = book.visible if options.sheet is None else [book.named(options.sheet)]
    best: tuple[str, list[Row], Layout | None] = "", [], None
    for name in names:
        rows = book.rows(name)
        layout = find_layout(rows[:SAMPLE_ROWS], wanted, options.header)
        merit = _merit(layout, has_columns)
        if merit > _merit(best[2], has_columns):
            best = name, rows, layout
        if all(merit):
            break
    name, rows, layout = best
    place = Place("row", f" of sheet {name!r}")
    found = checked(layout, place, options)
    advice = f"This is sheet {name!r}."
    if len(book.visible) > 1:
        advice = f"This is sheet {name!r}, of {_listed(book.visible)}."
        advice += f" For another, give {option('sheet', 'NAME')}."
    return Table(
        found,
        lambda: (row for row in rows if row[0] >= found.start),
        place,
        options.mark,
        sheet=name,
        about_sheets=advice,
    )
