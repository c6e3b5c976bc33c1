"""The first visible sheet of a workbook that holds a table."""

import io
from collections.abc import Iterator, Sequence

from numeric.errors import InputError
from numeric.tables.cells import Cell
from numeric.tables.layout import SAMPLE_ROWS, Layout, Row, Table, checked, find_layout
from numeric.tables.source import require_size


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    return str(getattr(value, "value", value)).strip()  # An error cell's value is text such as #DIV/0!.


def _sheets(content: bytes) -> Iterator[tuple[str, list[Row]]]:
    import zipfile

    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if content.startswith(b"PK"):
            require_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                grid: Sequence[Sequence[object]] = sheet.to_python(False, preserve_errors=True)
                rows = ((i, list(map(_cell, row))) for i, row in enumerate(grid, 1))
                yield about.name, [(i, row) for i, row in rows if row.count("") < len(row)]
    except (InputError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # The reader is in Rust, and its panics are not Exceptions.
        raise InputError(
            f"cannot open it as a workbook ({error}).\n  Save it again as .xlsx or CSV, with no password."
        ) from None


def workbook_table(content: bytes, wanted: Sequence[str]) -> Table:
    chosen: tuple[str, list[Row], Layout | None] = "", [], None
    for name, rows in _sheets(content):
        layout = find_layout(rows[:SAMPLE_ROWS], wanted)
        # A cover sheet may hold a number or two, so look on for a real table.
        is_table = layout and len(layout.data) > 1 and (layout.header or len(layout.numeric) > 1)
        if is_table or not chosen[2]:
            chosen = name, rows, layout
        if is_table:
            break
    name, rows, layout = chosen

    def where(row: int) -> str:
        return f"row {row} of sheet {name!r}"

    found = checked(layout, where)
    return Table(found, lambda: (row for row in rows if row[0] >= found.start), where)
