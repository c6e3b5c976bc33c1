"""Examples as columns of floats, with what is known of where they came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numeric.errors import InputError

Array = NDArray[np.float64]
_TIMES = (date, timedelta, np.datetime64, np.timedelta64)


@dataclass(frozen=True, eq=False)
class Place:
    """Names the example with an index in a message: `row 3`, or `line 7` of a file."""

    noun: str = "row"
    suffix: str = ""
    first: int = 1
    offsets: NDArray[np.intp] | None = None
    """How far each example is from the row numbered `first`. None stands for 0, 1, 2 and so on."""

    def __call__(self, index: int) -> str:
        offset = index if self.offsets is None else self.offsets[index]
        return self.name(self.first + int(offset))

    def name(self, number: int) -> str:
        return f"{self.noun} {number}{self.suffix}"

    def at(self, numbers: NDArray[np.intp]) -> "Place":
        """For examples in the rows with these numbers, which rise."""
        first = int(numbers[0])
        has_gaps = numbers[-1] - first >= len(numbers)
        return replace(self, first=first, offsets=numbers - first if has_gaps else None)

    def take(self, rows: NDArray[np.intp]) -> "Place":
        offsets = rows if self.offsets is None else self.offsets[rows]
        return Place(self.noun, self.suffix, self.first, offsets)


@dataclass(frozen=True, eq=False)
class Data:
    """m examples: one float64 vector for each input, and the target."""

    inputs: tuple[Array, ...]
    """If x is a vector, its entries come first, a column each."""
    y: Array
    """Of shape (m,), or (m, K) for K outputs or classes. A class is 1 in its column, and 0 in the others."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column that plays each role: `{"x": "size", "y": "price"}`."""
    skipped: int = 0
    """Rows left out because a used column had no value."""
    source: str = ""
    place: Place = field(default_factory=Place)
    sheet: str = ""
    """The sheet that was read, if the source is a workbook."""
    classes: tuple[str | int | float | bool, ...] = ()
    """The labels in order, if y was given as labels. Of two for one output, the second is y = 1."""

    @property
    def m(self) -> int:
        return len(self.y)

    def take(self, rows: NDArray[np.intp] | slice) -> "Data":
        """These examples, which messages still name by their original rows."""
        place = self.place.take(np.arange(*rows.indices(self.m)) if isinstance(rows, slice) else rows)
        inputs = tuple(x[rows] for x in self.inputs)
        return replace(self, inputs=inputs, y=self.y[rows], skipped=0, place=place)

    def sample(self, count: int) -> NDArray[np.intp]:
        """One row from each of `count` equal stretches, the same ones each time."""
        edges = np.arange(count + 1) * self.m // count
        return np.random.default_rng(0).integers(edges[:-1], edges[1:])

    def thinned(self, most: int) -> "Data":
        return self if self.m <= most else self.take(self.sample(most))


def _holds_times(array: NDArray[Any]) -> bool:
    kinds = set(map(type, array.flat)) if array.dtype == object else {array.dtype.type}
    return any(issubclass(kind, _TIMES) for kind in kinds)


def _require_numbers(name: str, array: NDArray[Any]) -> None:
    """Refuse the first entry that is no number, naming its row."""
    for index, value in np.ndenumerate(np.atleast_1d(array)):
        try:
            float(value)
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                f"{name} must be an array of real numbers, but it holds {str(value)[:40]!r} "
                f"in row {index[0] + 1}.\n  Correct or remove that example."
            ) from None


def _times_refusal(name: str, array: NDArray[Any]) -> InputError:
    """A date is a number only given an origin and a unit, and the parameters depend on both."""
    gaps = np.argwhere(np.atleast_1d(array.astype(str) == "NaT"))
    gap = f", and is NaT in row {gaps[0][0] + 1}. Remove or fill in that example" if len(gaps) else ""
    return InputError(
        f"{name} holds dates or durations, not numbers{gap}.\n"
        '  Choose an origin and a unit. For days since the first: (t - t.min()) / np.timedelta64(1, "D").'
    )


def _floats(name: str, values: Any) -> Array:
    try:
        array = np.asanyarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    if np.iscomplexobj(array):
        raise InputError(f"{name} must be an array of real numbers: they are complex")
    if _holds_times(array):
        raise _times_refusal(name, array)
    try:
        return np.ma.filled(array.astype(np.float64, copy=False), np.nan).view(np.ndarray)
    except (TypeError, ValueError, OverflowError) as error:
        _require_numbers(name, array)
        raise InputError(f"{name} must be an array of real numbers: {error}") from None


def _require_one_index(x: Any, y: Any) -> None:
    """pandas pairs rows by label and NumPy by position. Where the two differ, either may be meant."""
    indexes = [values.index for values in (x, y) if hasattr(values, "iloc")]
    if len(indexes) == 2 and not indexes[0].equals(indexes[1]) and list(indexes[0]) != list(indexes[1]):
        raise InputError(
            "x and y have different indexes, so it is unclear which rows belong together.\n"
            "  Pass y.loc[x.index] to match them by label, or y.to_numpy() to match them by position."
        )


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
    _require_one_index(x, y)
    labels = [*getattr(x, "columns", [getattr(x, "name", None)]), getattr(y, "name", None)]
    names = {r: str(n) for r, n in zip([*roles, "y"], labels, strict=False) if isinstance(n, str)}
    return Data(tuple(table.T), target, names if len(labels) == len(roles) + 1 else {})


def require_finite(data: Data, roles: Sequence[str], rows: slice) -> None:
    """Refuse NaN and infinity in these rows, naming the first."""
    for role, column in zip([*roles, "y"], [*data.inputs, data.y], strict=True):
        finite = np.isfinite(column[rows])
        if not finite.all():
            row = rows.start + int(finite.argmin())
            raise InputError(f"{role} is {column[row]} in {data.place(row)}. Remove or fill in that example.")
