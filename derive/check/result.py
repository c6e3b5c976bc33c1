"""What a check found."""

from dataclasses import dataclass
from typing import NamedTuple

from derive.formula.tree import Node


class Row(NamedTuple):
    quantity: Node
    values: tuple[float | None, ...]
    """One for each way of computing it; None where that way does not apply."""
    agrees: bool


@dataclass(frozen=True, eq=False)
class Check:
    agrees: bool
    diagnosis: list[str]
    """What disagrees and the likely reason. Empty if all is well."""
    setting: str
    """The data and the point on which the rows were computed."""
    ways: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    unreached: tuple[str, ...] = ()
    """The cases of the formula in which your gradient could not be compared."""

    def __bool__(self) -> bool:
        return self.agrees
