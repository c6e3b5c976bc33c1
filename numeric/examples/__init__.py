"""Small data sets that ship with the package."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from numeric.data import Data
from numeric.errors import InputError
from numeric.roles import Roles
from numeric.tables import read_table

__all__ = ["EXAMPLES", "Example", "credited", "example"]


@dataclass(frozen=True)
class Example:
    title: str
    credit: str
    path: Path


_MADE_UP = "Made up for teaching."
_ENGEL = (
    "Ernst Engel (1857): 235 Belgian households, as used by Koenker and Bassett (1982). "
    "Public domain, from statsmodels."
)

EXAMPLES: Mapping[str, Example] = {
    name: Example(title, credit, Path(__file__).with_name(f"{name}.csv"))
    for name, title, credit in [
        ("houses", "made-up house prices", _MADE_UP),
        ("houses-raw", "made-up house prices in square feet and dollars", _MADE_UP),
        ("houses-rooms", "made-up house prices by size and bedrooms", _MADE_UP),
        ("exams", "made-up exam results", _MADE_UP),
        ("fruit", "made-up sizes of three kinds of fruit", _MADE_UP),
        ("wave", "made-up noisy readings of a wave", _MADE_UP),
        ("ring", "made-up points inside and outside a ring", _MADE_UP),
        ("engel", "Engel's food spending by income (1857)", _ENGEL),
    ]
}


def credited(data: Data, name: str) -> Data:
    return replace(data, source=f"built-in example: {EXAMPLES[name].title}")


def example(name: str, roles: Roles | Sequence[str], x: Sequence[str] = (), y: Sequence[str] = ()) -> Data:
    """Read a built-in example, binding its columns as `read_table` does."""
    if name not in EXAMPLES:
        raise InputError(f"There is no built-in example {name!r}.\n  Choose from {', '.join(EXAMPLES)}.")
    path, roles = EXAMPLES[name].path, Roles.of(roles)
    if not (roles.scalars or roles.vector or y):
        # With no input, the target is still the last column.
        y = path.read_text(encoding="utf-8").splitlines()[0].split(",")[-1:]
    return credited(read_table(path, roles, x, y), name)
