"""Many cells of text as numbers. Cells such as 12.5 and 73.9 have one shape, which is judged only once."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from numeric.data import Array
from numeric.tables.cells import decimal_marks, is_missing, number

_CURRENCIES = "$£€"
_BARE = re.compile(r"[-+]?[01.]+([eE][-+]?[01]+)?")
_ONES = bytes.maketrans(b"023456789", b"111111111")
_ZEROS_AND_ONES = bytes.maketrans(b"23456789", b"11111111")


class Numbers(NamedTuple):
    values: Array
    """NaN stands for a missing value."""
    currencies: set[str]


def _undressed(text: str, mark: str) -> str:
    """As Python writes numbers: with a decimal point, and no currency or grouping."""
    for sign in _CURRENCIES + _grouping(mark):
        text = text.replace(sign, "")
    return text.replace(mark, ".")


def _grouping(mark: str) -> str:
    return "," if mark == "." else "."


def read_by_shape(cells: Sequence[str], assumed: set[str]) -> Numbers | None:
    """None unless each cell is missing or is a number beyond doubt. `assumed` is from `assumed_marks`.

    >>> read_by_shape(["$1,250.50", "NA", "$3"], {"."})
    Numbers(values=array([1250.5,    nan,    3. ]), currencies={'$'})
    >>> read_by_shape(["1,250"], {"."}) is None
    True
    """
    mark = "," if assumed == {","} else "."
    text = "\n".join(cells)
    if text.count("\n") != len(cells) - 1:
        return None  # A cell holds a line break.
    is_grouped = _grouping(mark) in text
    # Where digits are grouped, zeros matter: 0,250 cannot be a thousand. Elsewhere they only multiply shapes.
    digits = _ZEROS_AND_ONES if is_grouped else _ONES
    shapes = set(text.encode().translate(digits).decode().split("\n"))
    gaps = set(filter(is_missing, shapes))
    numbers = []
    for shape in shapes - gaps:
        found = number(shape)
        if found is None or not _BARE.fullmatch(_undressed(shape, mark)):
            return None
        numbers.append(found)
    shown = decimal_marks(numbers)
    if shown - {mark}:
        return None
    is_settled = shown or (assumed == {mark} and not is_grouped)
    if not is_settled and any(found.point != found.comma for found in numbers):
        return None
    bare = _undressed(text, mark).split("\n")
    if gaps:
        bare = ["nan" if cell in gaps else value for cell, value in zip(cells, bare, strict=True)]
    return Numbers(np.array(bare, float), {found.currency for found in numbers} - {""})
