"""Examples as columns of floats, with what is known of where they came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numeric import labels
from numeric.errors import InputError
from numeric.labels import Label, Labelled
from numeric.roles import VECTOR_HINT, Roles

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
    classes: tuple[Label, ...] = ()
    """The labels in order, if y is a class or was given as labels. Of two for one output, the second is 1."""
    left_out: tuple[str, ...] = ()
    """The columns that a vector did not take, when it took all the others: text, and row numbers."""
    test: "Data | None" = None
    """More examples, which are held out of the fit."""

    is_placeholder: bool = False
    """Whether there is really no data, as for a plain function."""

    @staticmethod
    def placeholder() -> "Data":
        """One example with nothing in it. The mean over it of any function is that function."""
        return Data((), np.zeros(1), is_placeholder=True)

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


def floats(name: str, values: Any) -> Array:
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


def with_target(data: Data, y: Array | Labelled, roles: Roles) -> Data:
    """`y` is a column of labels, or has a column for each of the target's. `data.y` is not read."""
    if not isinstance(y, Labelled) and roles.classes and y.shape[1] == 1:
        y = labels.from_values(y[:, 0], data.place)
    if isinstance(y, Labelled):
        name = f"the column {data.columns['y']!r}" if "y" in data.columns else "y"
        numbers, classes = labels.encoded(y, roles, name, data.place)
        return replace(
            data, y=numbers.reshape(len(numbers), -1) if roles.outputs else numbers, classes=classes
        )
    if roles.classes:
        labels.require_one_hot(y, data.place)
        names = tuple(data.columns.get(role, k) for k, role in enumerate(roles.targets(y.shape[1])))
        return replace(data, y=y, classes=names)
    return replace(data, y=y if roles.outputs else y[:, 0])


def _is_label(value: object) -> bool:
    """Whether it is a boolean, or text that is no number."""
    if not isinstance(value, str | bytes):
        return isinstance(value, bool | np.bool_)
    try:
        float(value)
    except ValueError:
        return True
    return False


def _labels(y: Any, roles: Roles) -> Labelled | None:
    """None if y is to be read as numbers."""
    # Left to itself, NumPy would turn a NaN among text into the label "nan".
    values = np.array(y, object) if isinstance(y, list | tuple) else np.asanyarray(y)
    if not values.size or values.shape[1:] not in ((), (1,)) or not values.ndim:
        return None
    values = values.reshape(-1)
    if roles.classes or (values.dtype.kind in "bOSTU" and _is_label(values[0])):
        return labels.from_values(values, Place())
    return None


def _target(y: Any, roles: Roles) -> Array | Labelled:
    if roles.takes_labels and (found := _labels(y, roles)):
        return found
    target = floats("y", y)
    given = target.shape
    if target.ndim == 1:
        target = target[:, None]
    if target.ndim != 2 or not target.size or (target.shape[1] > 1 and not roles.outputs):
        each = "one row" if roles.outputs else "one number"
        raise InputError(f"y must hold {each} for each example, but its shape is {given}.")
    if roles.pair and roles.outputs and np.asarray(y).dtype == bool:
        return np.where(target, roles.pair[1], float(roles.pair[0]))
    return target


def _in_order(x: Any, roles: Roles) -> Any:
    """A data frame's columns, with each one that is named after a scalar input in that input's place."""
    names = list(getattr(x, "columns", ()))
    others = [name for name in names if name not in roles.scalars]
    unnamed = [role for role in roles.scalars if role not in names]
    if roles.vector and names and unnamed:
        raise InputError(f"x has no column {unnamed[0]!r}, which the formulas read.")
    if not unnamed:
        order = [*others, *roles.scalars] if roles.vector else list(roles.scalars)
    elif len(unnamed) == len(others) and roles.named:
        order = [role if role in names else others.pop(0) for role in roles.scalars]
    else:
        return x
    return x if order == names or not names else x[order]


def _input_table(x: Any, m: int, roles: Roles) -> Array:
    table = floats("x", x)
    given, count = table.shape, len(roles.scalars)
    if table.ndim == 1:
        table = table[:, None]
    if table.ndim == 2 and len(table) == m:
        fits = table.shape[1] > count if roles.vector else table.shape[1] == count
        if fits:
            return table
    names, width = list(roles.scalars), str(count)
    if roles.vector:
        names, width = [f"the vector {roles.vector}", *names], f"n + {count}" if count else "n"
    is_wide = count == 1 and not roles.vector and table.ndim == 2 and len(table) == m
    raise InputError(
        f"x has shape {given}, but y has {m} values and the model reads {', '.join(names)}.\n"
        f"  Give x the shape ({m}, {width}): a row for each example.{f' {VECTOR_HINT}' if is_wide else ''}"
    )


def _names(values: Any) -> list[Any]:
    """Of a data frame's columns, or of a series."""
    return list(getattr(values, "columns", [getattr(values, "name", None)]))


def from_arrays(x: ArrayLike | None, y: ArrayLike | None, roles: Roles | Sequence[str]) -> Data:
    """x is (m,) or (m, n), and y is (m,) or (m, K). Float64 input is not copied.

    >>> data = from_arrays([[1, 2], [3, 4]], ["dog", "cat"], Roles((), "x", outputs=True, classes=True))
    >>> data.classes, data.y.tolist()
    (('cat', 'dog'), [[0.0, 1.0], [1.0, 0.0]])
    """
    roles = Roles.of(roles)
    x = _in_order(x, roles) if roles.scalars else x
    if y is None and roles.reconstructs and not roles.scalars:
        y = x
    if y is None:
        raise InputError("give both x and y.")
    target = _target(y, roles)
    m, count = (len(target.codes), 1) if isinstance(target, Labelled) else target.shape
    if not roles.scalars and not roles.vector:
        return with_target(Data((), np.empty(0)), target, roles)
    inputs = tuple(_input_table(x, m, roles).T)
    _require_one_index(x, y)
    if len(_names(x)) == len(inputs):
        pairs = zip([*roles.inputs(len(inputs)), *roles.targets(count)], _names(x) + _names(y), strict=False)
    else:
        pairs = zip(roles.targets(count), _names(y), strict=False)
    names = {role: str(name) for role, name in pairs if isinstance(name, str)}
    return with_target(Data(inputs, np.empty(0), names), target, roles)


def require_finite(data: Data, roles: Sequence[str], rows: slice) -> None:
    """Refuse NaN and infinity in these rows, naming the first. `roles` has a name for each input column."""
    for role, column in zip([*roles, "y"], [*data.inputs, data.y], strict=True):
        finite = np.isfinite(column[rows])
        if not finite.all():
            row = rows.start + int(np.argwhere(~finite)[0, 0])
            value = column[rows][~finite][0]
            raise InputError(f"{role} is {value} in {data.place(row)}. Remove or fill in that example.")
