"""Whether a cell under a column's name is its unit."""

import re
import unicodedata

from numeric.tables.cells import Cell, is_text

_METRIC = r"[pnμumcdhkMG]?(?:m|g|s|l|L|N|Pa|J|W|Wh|V|A|Ah|K|Hz|mol|M|Ω|[Oo]hm|F|C|T|S|eV|bar|cal|rad|B)"
_NAMED = (
    r"(?i:(?:sec|second|min|minute|h|hr|hour|d|day|week|month|yr|year|in|inch|inches|ft|feet|mi|mile|lb|oz"
    r"|t|ton|tonne|(?:kilo|centi|milli)?(?:metre|meter|gram|litre|liter)|newton|volt|amp|watt|kelvin"
    r"|celsius|deg|degree|degc|degf|psi|atm|rpm|mph|mpg|ppm|ppb|db|nm|sq|sqft|sqm|percent|dollar|euro"
    r"|usd|eur|gbp|chf|a\.u\.)s?)"
)
_FACTOR = rf"(?:{_METRIC}|{_NAMED}|°[CF]?|k?[%$€£¥])(?:\^?[-−]?\d)?"
_QUANTITIES = frozenset("tdBFMST")
"""Alone, these letters name a quantity more often than a unit."""
_UNIT = re.compile(rf"\(.*\)|\[.*\]|(?:1/)?{_FACTOR}(?:[/·*. ]{_FACTOR})*")
_FAILED_VALUE = re.compile(r"(?i)\d|^#|^[-+]?inf")


def is_unit(cell: Cell) -> bool:
    """A common unit such as `mm` or `kg/m³`, or anything in brackets."""
    if cell in _QUANTITIES:
        return False
    return is_text(cell) and bool(_UNIT.fullmatch(unicodedata.normalize("NFKC", str(cell))))


def may_be_unit(cell: Cell) -> bool:
    """Any word too, but not what stands in for a number: `<0.1`, `#DIV/0!`, `inf`."""
    return is_unit(cell) or (is_text(cell) and not _FAILED_VALUE.search(str(cell)))
