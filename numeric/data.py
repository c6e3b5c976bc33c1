"""Examples as columns of floats, with what is known of where they came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numeric.errors import InputError

Array = NDArray[np.float64]


def _row(index: int) -> str:
    return f"row {index + 1}"


@dataclass(frozen=True, eq=False)
class Data:
    """m examples: one float64 vector for each input, and the target."""

    inputs: tuple[Array, ...]
    y: Array
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column that plays each role: `{"x": "size", "y": "price"}`."""
    skipped: int = 0
    """Rows left out because a used column had no value."""
    source: str = ""
    place: Callable[[int], str] = _row
    """Names the example with this index in a message: `row 3`, or `line 7` of a file."""

    @property
    def m(self) -> int:
        return len(self.y)

    def take(self, rows: NDArray[np.intp] | slice) -> "Data":
        return Data(tuple(x[rows] for x in self.inputs), self.y[rows], self.columns, source=self.source)

    def sample(self, count: int) -> NDArray[np.intp]:
        """One row from each of `count` equal stretches, the same ones each time."""
        edges = np.arange(count + 1) * self.m // count
        return np.random.default_rng(0).integers(edges[:-1], edges[1:])

    def thinned(self, most: int) -> "Data":
        return self if self.m <= most else self.take(self.sample(most))


def _floats(name: str, values: Any) -> Array:
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        return np.ma.filled(np.asanyarray(values, dtype=np.float64), np.nan).view(np.ndarray)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None


def from_arrays(x: ArrayLike | None, y: ArrayLike, roles: Sequence[str]) -> Data:
    """Check the shapes of x, (m,) or (m, n), and y, (m,) or (m, 1). Float64 input is not copied."""
    target = _floats("y", y)
    if target.ndim == 2 and target.shape[1] == 1:
        target = target[:, 0]
    if target.ndim != 1 or not len(target):
        raise InputError(f"y must hold one number for each example, but its shape is {target.shape}.")
    if not roles:
        return Data((), target)
    if set(getattr(x, "columns", ())) == set(roles):  # A data frame may list x1 and x2 in any order.
        x = cast(Any, x)[list(roles)]
    table = _floats("x", x)
    given = table.shape
    if table.ndim == 1:
        table = table[:, None]
    if table.shape != (len(target), len(roles)):
        raise InputError(
            f"x has shape {given}, but y has {len(target)} values and the model reads {', '.join(roles)}.\n"
            f"  Give x the shape ({len(target)}, {len(roles)}): a row for each example."
        )
    labels = [*getattr(x, "columns", [getattr(x, "name", None)]), getattr(y, "name", None)]
    names = {r: str(n) for r, n in zip([*roles, "y"], labels, strict=False) if isinstance(n, str)}
    return Data(tuple(table.T), target, names if len(labels) == len(roles) + 1 else {})


def require_finite(data: Data, roles: Sequence[str], rows: slice) -> None:
    """Refuse NaN and infinity in these rows, naming the first."""
    for role, column in zip([*roles, "y"], [*data.inputs, data.y], strict=True):
        if not (finite := np.isfinite(column[rows])).all():
            row = rows.start + int(finite.argmin())
            raise InputError(f"{role} is {column[row]} in {data.place(row)}. Remove or fill in that example.")
