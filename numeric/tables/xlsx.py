"""Two things that only the XML of an .xlsx file tells: how far a sheet reaches, and what was calculated."""

import re
from collections import defaultdict
from xml.etree import ElementTree
from zipfile import ZipFile

from numeric.errors import InputError

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c (?P<attributes>[^>]*?\br="(?P<column>[A-Z]+)(?P<row>\d+)"[^>]*)>\s*'
    rb"<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[^>]*>)\s*"
    rb"(?:<(?:\w+:)?v\b[^>/]*>(?P<value>[^<]*))?"
)
_MOST_EMPTY_CELLS = 4_000_000
"""The reader keeps 32 bytes for each cell of a sheet's rectangle, filled or not: this is 128 MB."""


def _column(letters: bytes) -> int:
    """From 0: A is 0, and AA is 26."""
    count = 0
    for letter in letters:
        count = 26 * count + letter - ord("A") + 1
    return count - 1


class Xlsx:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        self._parts = {}
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            link = next(value for name, value in sheet.items() if name.endswith("}id"))
            self._parts[sheet.get("name")] = "xl/" + targets[link].lstrip("/").removeprefix("xl/")
        self._awaits_calculation = any(
            setting.get("fullCalcOnLoad") in ("1", "true") for setting in book.iterfind("{*}calcPr")
        )

    def _xml(self, sheet: str) -> bytes:
        return self._archive.read(self._parts[sheet])

    def require_compact(self, sheet: str) -> None:
        """Refuse a sheet that a stray cell stretches far beyond its table."""
        cells = _FILLED_CELL.findall(self._xml(sheet))
        if not cells:
            return
        lowest = max(cells, key=lambda cell: int(cell[1]))
        rightmost = max(cells, key=lambda cell: (len(cell[0]), cell[0]))
        area = int(lowest[1]) * (_column(rightmost[0]) + 1)
        # A large table may have gaps of its own, so allow ten for each filled cell.
        if area > _MOST_EMPTY_CELLS + 10 * len(cells):
            corners = dict.fromkeys(b"".join(cell).decode() for cell in (lowest, rightmost))
            raise InputError(
                f"sheet {sheet!r} is nearly empty, but reaches as far as {' and '.join(corners)}.\n"
                "  Delete the stray cell, which may hold only a space, or copy the table to a new workbook."
            )

    def uncalculated(self, sheet: str) -> list[tuple[int, int]]:
        """The row, from 1, and the column, from 0, of each formula that has no result.

        A program that writes formulas leaves their results out. Or it writes 0 for them all, and asks for the
        workbook to be calculated when it is opened.
        """
        xml = self._xml(sheet)
        if not re.search(rb"f[ >/]", xml):
            return []
        columns = defaultdict(list)
        for cell in _FORMULA_CELL.finditer(xml):
            columns[_column(cell["column"])].append(cell)
        found = []
        for j, cells in columns.items():
            placeholders = self._awaits_calculation and all(c["value"] in (None, b"", b"0") for c in cells)
            for cell in cells:
                has_result = cell["value"] or b't="str"' in cell["attributes"]  # Text may be empty.
                if placeholders or not has_result:
                    found.append((int(cell["row"]), j))
        return found
