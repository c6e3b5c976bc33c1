"""What a check found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from derive.formula.spec import Spec
from derive.formula.tree import Node
from derive.render import reports
from derive.render.document import Item
from derive.render.shown import Shown


class Row(NamedTuple):
    quantity: Node
    values: tuple[float | None, ...]
    """One for each way of computing it; None where that way does not apply."""
    agrees: bool


@dataclass(frozen=True, eq=False, repr=False)
class Check(Shown):
    """A comparison: `agrees` and `diagnosis`. It is true in an `if` when it agrees."""

    agrees: bool
    diagnosis: list[str]
    """What disagrees and the likely reason. Empty if all is well."""
    setting: str
    """The data and the point on which the rows were computed."""
    ways: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    unreached: tuple[str, ...] = ()
    """The cases of the formula in which your gradient could not be compared."""
    spec: Spec = field(kw_only=True)

    def __bool__(self) -> bool:
        return self.agrees

    def items(self) -> Iterator[Item]:
        return reports.check(self)
