"""What a check found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node
from derive.render import checks
from derive.render.document import Item
from derive.render.shown import Shown
from numeric.data import Array
from numeric.wording import entry_name


class Incomparable(Exception):
    """The result is no gradient, whatever its values."""

    call: "Call | None" = None


class WrongShape(Incomparable):
    def __init__(self, spec: Spec, name: str, yours: object, right: object) -> None:
        slope = f"∂{spec.cost_name}/∂{name}"
        message = f"{slope} is wrong. The shapes differ: yours has {yours}, and {name} has {right}."
        if isinstance(yours, tuple) and yours[::-1] == right:
            message += " Likely slip: a missing transpose."
        super().__init__(message)


class Argument(NamedTuple):
    """What one argument of your function was given."""

    name: str
    role: str
    """x, y, table, labels, count, constant, zero (for no penalty), parameters, dictionary or default."""
    holds: tuple[str, ...]
    """The problem's names for it, in order."""
    shape: tuple[int, ...]
    value: float | str | None
    """Of a constant; or a default, as text."""


@dataclass(frozen=True)
class Call:
    """How your function was called and read. The shapes are those for `m` examples."""

    arguments: tuple[Argument, ...]
    m: int
    examples_are_columns: bool
    ones: str | None
    """Whether the first or the last feature is 1."""
    transposed: bool
    """Whether the matrices were given as the transposes of the problem's."""
    returns: tuple[str, ...]
    """The order of the derivatives. Empty if they were read by key."""
    extra: str | None
    """Whether the first or the last result was set aside, as a cost is."""

    def __str__(self) -> str:
        return checks.call(self)


class Row(NamedTuple):
    quantity: Node
    values: tuple[float | None, ...]
    """One for each way of computing it; None where that way does not apply."""
    agrees: bool


def telling_entry(values: Array, agrees: NDArray[np.bool_]) -> int:
    """Which entry of an array to show: the first that disagrees, or else the largest."""
    return int(np.abs(values).argmax() if agrees.all() else agrees.argmin())


def entry_row(
    slope: Node, shape: tuple[int, ...], k: int, values: tuple[float | None, ...], agrees: bool
) -> Row:
    """For entry k, counted row by row, of a derivative in an array or a scalar."""
    cost, parameter = slope.args
    entry = tree.name(entry_name(parameter.text, tuple(map(int, np.unravel_index(k, shape)))))
    return Row(tree.partial(cost, entry), values, agrees)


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
    call: Call | None = None
    """How your function was called, if you gave one."""
    spec: Spec = field(kw_only=True)

    def __bool__(self) -> bool:
        return self.agrees

    def items(self) -> Iterator[Item]:
        return checks.check(self)
